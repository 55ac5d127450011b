"""The verdict on one `=`: an identity, the question's condition in another form, or neither."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction

from sympy import Expr, S

from autograder.results import Verdict
from autograder.symbolic import algebra
from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.finding import show
from autograder.symbolic.algebra.reals import Undefined, Unsure, sign
from autograder.symbolic.calculus.expressions import Array, as_scalar, free, is_scalar, order
from autograder.symbolic.calculus.normal import normal
from autograder.symbolic.calculus.proof import are_equal
from autograder.symbolic.calculus.region import EVERYWHERE, Region
from autograder.symbolic.calculus.sampling import Counterexample, counterexample
from autograder.symbolic.calculus.work import allowance, budget, remembered
from autograder.symbolic.judging.conditions import Conditions
from autograder.symbolic.meaning import values
from autograder.symbolic.meaning.values import Value

_PROOF_WORK = 100_000
_LOWERED = str.maketrans("0123456789-", "₀₁₂₃₄₅₆₇₈₉₋")
Statement = tuple[tuple[tuple[Expr, Expr], ...], ...]  # an `or` of systems of equations


class Role(Enum):
    IDENTITY = auto()  # a definition too: its sides are the same thing
    CONDITION = auto()  # says as much as one of the question's conditions
    INSTANCE = auto()  # a condition at one value of its index
    CONSEQUENCE = auto()  # true where they hold
    NONE = auto()


@dataclass(frozen=True)
class Link:
    verdict: Verdict
    role: Role = Role.NONE
    message: str = ""
    label: str = ""

    @property
    def holds(self) -> bool:
        return self.role is not Role.NONE


UNDECIDED = Link(Verdict.UNDECIDED, message="This step is too large or too unusual to check automatically.")
NO_VALUE = Link(
    Verdict.WRONG, message="This has no value: look for a division by zero.", label="no_real_value"
)
SAYS_LESS = Link(
    Verdict.WRONG,
    message="This says less than the question's condition: other values satisfy it too. "
    "Was a factor cancelled that is not the same in every term?",
    label="gained_solution",
)
_TESTED = "No proof was found, but it holds at every point tried."


def holding(verdict: Verdict, role: Role) -> Link:
    return Link(verdict, role, _TESTED if verdict is Verdict.TESTED else "")


def sides_of(left: Value, right: Value) -> tuple[Expr, Expr]:
    """The entries to compare. `u = B⁻¹v` says the same as `Bu = v`, which can be proved."""
    matrix, rest = right.solves or (None, None)
    own_matrix, own_rest = left.solves or (None, None)
    if rest and own_rest and matrix == own_matrix:
        left, right = own_rest, rest
    elif matrix and rest and left.axes and not left.kind:
        left, right = values.product(matrix, left), rest
    elif own_matrix and own_rest and right.axes and not right.kind:
        left, right = own_rest, values.product(own_matrix, right)
    first, second = values.aligned(left, right)[0]
    return first, second


def is_proved_equal(left: Expr, right: Expr) -> bool:
    try:
        with allowance(_PROOF_WORK):
            return are_equal(left, right)
    except (TooLarge, Undefined):
        return False


def differ_by_constants(left: Expr, right: Expr, constant: Expr, unknowns: Iterable[Expr]) -> bool:
    """Whether the sides differ by `constant` and by further terms, none of which holds an unknown."""
    try:
        with allowance(_PROOF_WORK):
            gap = normal(core.subtract(left, right))
    except (TooLarge, Undefined):
        return False
    present = frozenset[Expr]().union(*(free(atom) for monomial in gap for atom, _ in monomial))
    return len(gap) > 1 and frozenset([(constant, 1)]) in gap and present.isdisjoint(unknowns)


@remembered
def prove(left: Expr, right: Expr, conditions: Conditions | None) -> Link | None:
    """The verdict, if the normal form alone shows that the link holds."""
    if is_proved_equal(left, right):
        return Link(Verdict.PROVED, Role.IDENTITY)
    if conditions is None or not conditions.bear_on(left, right):
        return None
    gap = core.subtract(left, right)
    try:
        with allowance(_PROOF_WORK):
            if _must_be_identity(left, right, conditions):
                return None
            if conditions.matching(gap) is not None:
                return Link(Verdict.PROVED, Role.CONDITION)
            if conditions.has_instance(gap):
                return Link(Verdict.PROVED, Role.INSTANCE)
            if not conditions.are_scalar and conditions.imply(gap):
                if len(conditions.gaps) > 1:
                    return Link(Verdict.PROVED, Role.CONSEQUENCE)
                return Link(Verdict.PROVED, Role.CONDITION) if conditions.has_one_root(gap) else None
    except (TooLarge, Undefined):
        pass
    return None


def is_plainly_true(left: Expr, right: Expr, conditions: Conditions | None) -> bool:
    """A quicker `prove`, for trying many edits: an identity, or a multiple of a condition."""
    if is_proved_equal(left, right):
        return True
    is_multiple = conditions is not None and conditions.matching(core.subtract(left, right)) is not None
    return conditions is not None and is_multiple and not must_be_identity(left, right, conditions)


@remembered
def _must_be_identity(left: Expr, right: Expr, conditions: Conditions) -> bool:
    """`∂E/∂w_i = ½·Σ…` is true where the gradient is zero, and is a wrong derivative all the same."""
    if any(not free(side) and not normal(side) for side in (left, right)):
        return False
    which = [conditions.matching(side) for side in (left, right)]
    if which == [None, None]:
        return False
    if len(conditions.gaps) == 1:
        return True
    side = left if which[0] is not None else right
    return not conditions.imply_apart(core.subtract(left, right), side)


def must_be_identity(left: Expr, right: Expr, conditions: Conditions) -> bool:
    try:
        with allowance(_PROOF_WORK):
            return _must_be_identity(left, right, conditions)
    except (TooLarge, Undefined):
        return False


@remembered
def judge(left: Expr, right: Expr, conditions: Conditions | None, may_weaken: bool, region: Region) -> Link:
    """With `may_weaken`, which is for claims about w*, an equation need only follow from the conditions."""
    if link := prove(left, right, conditions):
        return link
    link = identity(left, right, region)
    if link.verdict is not Verdict.WRONG or conditions is None or not conditions.bear_on(left, right):
        return link
    if must_be_identity(left, right, conditions):
        return link
    try:
        return _as_condition(left, right, conditions, may_weaken) or link
    except (Undefined, Unsure):
        return link if _looks_like_identity(left, right, conditions) else UNDECIDED


def _looks_like_identity(left: Expr, right: Expr, conditions: Conditions) -> bool:
    arrays = [{part for part in free(side) if type(part) is Array} for side in (left, right)]
    return arrays[0] == arrays[1] and all(map(conditions.bear_on, (left, right)))


def identity(left: Expr, right: Expr, region: Region = EVERYWHERE) -> Link:
    """What holds everywhere needs no region, and a proof is likelier without one."""
    link = _identity(left, right, EVERYWHERE)
    if link.label == "not_equal" and (region := region.about(left, right)).facts:
        return _identity(left, right, region)
    return link


@remembered
def _identity(left: Expr, right: Expr, region: Region) -> Link:
    if is_scalar(left) and is_scalar(right):
        finding = algebra.same_value(as_scalar(left), as_scalar(region.guarded(right)), within=budget())
        return _from_finding(finding, Role.IDENTITY)
    if is_proved_equal(left, right):
        return Link(Verdict.PROVED, Role.IDENTITY)
    try:
        found = counterexample(left, right, region.placing(), region.sizes)
    except Undefined:
        return NO_VALUE
    return holding(Verdict.TESTED, Role.IDENTITY) if found is None else _refuted(found)


@remembered
def same_solutions(before: Statement, after: Statement, one_way: bool, question: Conditions | None) -> Link:
    old, new = (
        [[(as_scalar(a), as_scalar(b)) for a, b in system] for system in each] for each in (before, after)
    )
    facts = question.region.about(*question.gaps).scalar_facts if question else []
    finding = algebra.same_solutions(
        old,
        new,
        one_way=one_way,
        unknowns=question.unknowns if question else (),
        given=[(need, as_scalar(expr)) for need, expr in facts],
        within=budget(),
    )
    return _from_finding(finding, Role.CONSEQUENCE if one_way else Role.CONDITION)


def inequality(smaller: Expr, larger: Expr, conditions: Conditions | None, region: Region) -> Link:
    """An inequality is only tested, and a strict one only as ≤: people leave out "unless v = 0"."""

    def found(at_solution: bool) -> Counterexample | None:
        if at_solution and conditions:
            return counterexample(
                smaller, larger, conditions.settle, conditions.sizes, lambda gap: sign(gap) > 0
            )
        return counterexample(smaller, larger, region.placing(), region.sizes, lambda gap: sign(gap) > 0)

    try:
        point = found(False)
        if point is not None and conditions and conditions.bear_on(smaller, larger):
            point = found(True)
    except (Undefined, Unsure):
        return UNDECIDED
    if point is None:
        return Link(Verdict.TESTED, message=_TESTED)
    message = f"{_place(point)}this would say that {show(point.left)} is less than {show(point.right)}."
    return Link(Verdict.WRONG, message=message[0].upper() + message[1:], label="not_equal")


def _from_finding(finding: algebra.Finding, role: Role) -> Link:
    if finding.verdict in (Verdict.PROVED, Verdict.TESTED):
        return holding(finding.verdict, role)
    return Link(finding.verdict, Role.NONE, finding.message, finding.label)


def _as_condition(left: Expr, right: Expr, conditions: Conditions, may_weaken: bool) -> Link | None:
    """The link judged as an equation for the unknowns. None if it has to be an identity after all."""
    if (found := counterexample(left, right, conditions.settle, conditions.sizes)) is not None:
        if _looks_like_identity(left, right, conditions):
            return None
        return _refuted(found, ", which solves the question's condition,")
    gap = core.subtract(left, right)
    if len(conditions.gaps) > 1:
        return holding(Verdict.TESTED, Role.CONSEQUENCE)
    is_zero_there = S.Zero not in (left, right) and not counterexample(
        left, S.Zero, conditions.settle, conditions.sizes
    )
    if is_zero_there and all(map(conditions.bear_on, (left, right))):
        return None
    try:
        if conditions.are_implied_by(gap):
            return holding(Verdict.TESTED, Role.CONDITION)
        otherwise = SAYS_LESS
    except Unsure:
        otherwise = UNDECIDED
    return holding(Verdict.TESTED, Role.CONSEQUENCE) if may_weaken else otherwise


def _refuted(point: Counterexample, note: str = "") -> Link:
    place = _place(point)
    sides = f"left side is {show(point.left)} and the right {show(point.right)}."
    return Link(
        Verdict.WRONG,
        message=f"{place.rstrip()}{note} the {sides}" if place else f"The {sides}",
        label="not_equal",
    )


def _place(point: Counterexample) -> str:
    sizes, others = list[str](), list[str]()
    arrays: dict[Expr, dict[tuple[int, ...], str]] = {}
    for (owner, at), value in point.values.items():
        if at:
            arrays.setdefault(owner, {})[at] = show(value)
        else:
            is_size = owner.is_integer or any(owner in free(each) for each in point.indices)
            (sizes if is_size and isinstance(value, Fraction) else others).append(
                f"{owner.name} = {show(value)}"
            )
    for each, at_index in point.indices.items():
        sizes.append(f"entry {at_index}" if each.letter[0] == "@" else f"{each.letter} = {at_index}")
    for array in sorted(arrays, key=order):
        name, entries = array.args[0].name, sorted(arrays[array].items())
        shown = [f"{name}{','.join(map(str, at)).translate(_LOWERED)} = {value}" for at, value in entries]
        others += shown if len(shown) < 9 else [*shown[:6], "…"]
    return f"At {', '.join(sizes + others)} ".replace("= about", "≈") if sizes or others else ""
