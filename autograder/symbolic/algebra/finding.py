"""What a comparison found, and how its numbers are put to a student."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

from mpmath import libmp
from sympy import Expr, Float, Mul, Pow, Product, S, Sum, Symbol

from autograder.results import Verdict
from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import Budget
from autograder.symbolic.algebra.evaluation import Evaluation, Point, at_point
from autograder.symbolic.algebra.reals import Reals, Unsure, Value, bits, magnitude, sign

_MAX_WRITTEN = 18  # characters of an exact number; a longer one is shown in decimals
_SPELLINGS = {"sqrt": "√", "**": "^", "*pi": "π", "*": "·", "pi": "π", "-": "−", "E": "e", "log": "ln"}


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    message: str = ""  # the smallest counterexample, or the solution that was lost or gained
    label: str = ""
    point: Mapping[Symbol, Expr] = field(default_factory=dict)


UNDECIDED = Finding(Verdict.UNDECIDED, "This step is too large or too unusual to check automatically.")


def show(value: Value, digits: int = 6) -> str:
    if isinstance(value, Fraction) and bits(value) <= 50:
        if value.denominator > 9 and 10**15 % value.denominator == 0 and bits(value) < 40:
            return f"{Decimal(value.numerator) / value.denominator:f}".replace("-", "−")
        if value.denominator < 10_000:
            return str(value).replace("-", "−")
    low, high = Reals(1024, Budget(10**6)).enclose(value)
    if abs(magnitude((low, high))) > 10**9:
        return "too large to write out" if magnitude((low, high)) > 0 else "almost 0"
    mantissa, _, exponent = libmp.to_str(low, digits).removesuffix(".0").partition("e")
    text = f"{mantissa.removesuffix('.0')} × 10^{int(exponent)}" if exponent else mantissa
    return f"about {text}".replace("-", "−")


def _exactly(value: Evaluation, expr: Expr) -> Expr:
    """A coordinate as a plain SymPy number: exact if that can be had, and else to 60 digits."""
    number = value(expr)
    if isinstance(number, Fraction):
        return core.number(number)
    for unit in (S.One, S.Pi):
        with contextlib.suppress(Unsure):
            if abs(magnitude(number)) < 30 and (
                ratio := value.reals.rational(value.reals.divide(number, value(unit)))
            ):
                return core.number(ratio) * unit
    if core.size(expr) < 100 and (tidy := _tidied(value, expr)) is not None:
        return tidy
    return Float(libmp.to_str(number[0], 60), 60) if abs(magnitude(number)) < 10**5 else S.NaN


def _tidied(value: Evaluation, expr: Expr) -> Expr | None:
    """The number after SymPy's automatic evaluation, which is trusted with small real numbers only."""
    number = value(expr)
    if isinstance(number, Fraction):
        return core.number(number) if bits(number) < 24 else None
    if abs(magnitude(number)) > 24 or isinstance(expr, core.Between | Sum | Product):
        return None
    args = [_tidied(value, arg) for arg in expr.args]
    if expr.is_Pow and None not in args:
        base, exponent = map(value, expr.args)
        if not isinstance(exponent, Fraction) or bits(exponent) > 3:
            return None
        if sign(base) < 0:
            return (-1) ** (exponent.numerator % 2) * Pow(Mul(-1, args[0]), args[1])
    return None if None in args else expr.func(*args)


def _written(number: Expr) -> str:
    text = re.sub(r"sqrt\((\d+)\)", r"√\1", str(number))
    for python, written in _SPELLINGS.items():
        text = text.replace(python, written)
    return text


def describe(
    point: Point, originals: Mapping[Symbol, Symbol], digits: int = 6
) -> tuple[str, dict[Symbol, Expr]]:
    """A point in words and as SymPy numbers. `originals` undoes the stand-ins for whole numbers."""
    numbers: dict[Symbol, Expr] = {}
    closed: dict[Symbol, Expr] = {}
    words = {}

    def ask(value: Evaluation) -> None:
        for symbol, expr in point.items():
            closed[symbol] = core.substitute(expr, closed)
            numbers[originals.get(symbol, symbol)] = exact = _exactly(value, closed[symbol])
            if exact.is_Number or len(text := _written(exact)) > _MAX_WRITTEN:
                text = show(value(exact if exact.is_Rational else expr), digits)
            words[symbol.name] = f"{symbol.name} = {text}".replace("= about", "≈")

    at_point(point, Budget(10**7), ask)
    return ", ".join(words[name] for name in sorted(words)), numbers
