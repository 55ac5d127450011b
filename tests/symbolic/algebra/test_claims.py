from pathlib import Path

import pytest
import sympy

from autograder.results import Verdict
from autograder.symbolic.algebra import same_solutions, same_value
from autograder.symbolic.algebra.budget import Budget, TooLarge
from tests.symbolic.algebra.building import judge

LINES = Path(__file__).with_name("claims.txt").read_text(encoding="utf-8").splitlines()
CLAIMS = [line.split(maxsplit=1) for line in LINES if line and not line.startswith("#")]
TRUE, FALSE = {Verdict.PROVED, Verdict.TESTED}, {Verdict.WRONG}
FAIR = {
    "true": TRUE,
    "false": FALSE,
    "true?": {*TRUE, Verdict.UNDECIDED},
    "false?": {*FALSE, Verdict.UNDECIDED},
}


@pytest.mark.parametrize(("truth", "claim"), CLAIMS)
def test_verdict(truth, claim):
    assert judge(claim).verdict in FAIR[truth]


@pytest.mark.parametrize(
    "claim",
    [
        "(x^3-1)/(x-1) = x^2+x+1",
        "(y-x)^9000 = (x-y)^9000",
        "sqrt(x^2-4*x+4) = abs(2-x)",
        "12^x = 4^x*3^x",
        "log(x^2-9) = log(x-3)+log(x+3)",
        "cos(3*x) = 4*cos(x)^3-3*cos(x)",
        "binomial(n+1,k) = binomial(n,k)*(n+1)/(n+1-k)",
        "Sum(k^4,(k,1,n)) = n*(n+1)*(2*n+1)*(3*n^2+3*n-1)/30",
        "Sum(k*2^k,(k,1,n)) = (n-1)*2^(n+1)+2",
        "Product(k/(k+2),(k,1,n)) = 2/((n+1)*(n+2))",
        "diff(atan(x/a),x) = a/(x^2+a^2)",
        "x^2=3 <=> x=sqrt(3) or x=-sqrt(3)",
        "sqrt(x+2)=x <=> x=2",
        "exp(x)=5 <=> x=log(5)",
        "a*x=a <=> a=0 or x=1",
        "x+y=5 and x-y=1 <=> x=3 and y=2",
    ],
)
def test_is_proved(claim):
    assert judge(claim).verdict is Verdict.PROVED


@pytest.mark.parametrize(
    "claim", ["atan(1/2)+atan(1/3) = pi/4", "sin(x)=x <=> x=0", "x=4*atan(1/2)/pi+4*atan(1/3)/pi <=> x=1"]
)
def test_numerical_agreement_is_not_called_proof(claim):
    assert judge(claim).verdict is Verdict.TESTED


@pytest.mark.parametrize(
    ("claim", "label", "message"),
    [
        ("(a+b)^2 = a^2+b^2", "not_equal", "At a = 1, b = 1 the left side is 4 and the right 2."),
        ("sqrt(x^2) = x", "not_equal", "At x = −1 the left side is 1 and the right −1."),
        ("0.67 = 2/3", "not_equal", "The left side is 0.67 and the right 2/3."),
        ("x+1+10^(-30) = x+1", "not_equal", "At x = 0 the two sides differ by about 1 × 10^−30."),
        ("f(2*x) = 2*f(x)", "not_equal", "At x = 0, f(0) = 1 the left side is 1 and the right 2."),
        ("x^2=3 <=> x=sqrt(3)", "lost_solution", "This step loses the solution x = −√3."),
        ("cos(x)=1 <=> x=0", "lost_solution", "This step loses the solution x = 2π."),
        ("2^x=x^2 <=> x=2 or x=4", "lost_solution", "This step loses the solution x ≈ −0.766665."),
        ("2*x=6 <=> x=4", "changed_solutions", "This step loses the solution x = 3 and gains x = 4."),
        (
            "sqrt(x+2)=x <=> x+2=x^2",
            "gained_solution",
            "This step gains the solution x = −1, which does not solve the line before.",
        ),
        ("2=2 <=> 2=3", "lost_solution", "This line is false, but the one before is not."),
        ("log(x) = log(-x)", "no_real_value", "The two sides never have a real value at the same time."),
    ],
)
def test_message(claim, label, message):
    finding = judge(claim)
    assert (finding.label, finding.message) == (label, message)


def test_assumptions_are_honoured():
    p, n = sympy.Symbol("p", positive=True), sympy.Symbol("n", integer=True)
    assert same_value(sympy.sqrt(p**2 + 2 * p + 1), p + 1).verdict is Verdict.PROVED
    assert same_value(sympy.floor(n / 2) + sympy.floor((n + 1) / 2), n).verdict is Verdict.TESTED
    assert same_solutions([[(p**2, sympy.S(4))]], [[(p, sympy.S(2))]]).verdict is Verdict.PROVED
    assert same_solutions([[(2 * n**2, n)]], [[(n, sympy.S(0))]]).verdict is Verdict.PROVED


def test_the_point_is_in_the_callers_own_symbols():
    n = sympy.Symbol("n")
    assert same_value(sympy.factorial(n), n).point == {n: 0}


def test_no_solution_is_an_empty_statement():
    x = sympy.Symbol("x")
    assert same_solutions([[(x**2, sympy.S(-1))]], []).verdict is Verdict.PROVED
    assert same_solutions([[(x**2, sympy.S(0))]], []).point == {x: 0}


def test_floats_are_read_as_the_decimals_that_were_written():
    x = sympy.Symbol("x")
    assert same_value(0.1 * x, x / 10).verdict is Verdict.PROVED


def test_work_is_charged_until_the_payer_has_nothing_left():
    x, payer = sympy.Symbol("x"), Budget(30_000)
    with pytest.raises(TooLarge):
        for _ in range(100):
            assert (
                same_value(sympy.sin(x) ** 2, 1 - sympy.cos(x) ** 2, within=payer).verdict is Verdict.PROVED
            )
    assert payer.left == 0


def test_what_cannot_be_evaluated_is_undecided():
    x = sympy.Symbol("x")
    assert same_value(sympy.besselj(0, x), x).verdict is Verdict.UNDECIDED
    assert same_solutions([[(sympy.erf(x), sympy.S.Half)]], []).verdict is Verdict.UNDECIDED
