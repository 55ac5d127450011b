"""Do two statements, each an `or` of systems of equations, have the same real solutions?"""

import contextlib
import random
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain, count, islice, zip_longest

from sympy import Expr, Symbol
from sympy.core.function import AppliedUndef

from autograder.results import Verdict
from autograder.symbolic.algebra import core, domain
from autograder.symbolic.algebra.budget import Budget, TooLarge, charged_to
from autograder.symbolic.algebra.domain import Condition, Need
from autograder.symbolic.algebra.evaluation import Evaluation, Point, at_point, value_at
from autograder.symbolic.algebra.finding import UNDECIDED, Finding, describe
from autograder.symbolic.algebra.normal import NormalForm, normalise
from autograder.symbolic.algebra.points import Search, allows, is_met, ordered
from autograder.symbolic.algebra.ratios import Poly, Ratio
from autograder.symbolic.algebra.reading import Reading, without_turn_counts
from autograder.symbolic.algebra.reals import ZERO, Undefined, Unsure, approximate
from autograder.symbolic.algebra.zeros import Solver

Statement = Sequence[Sequence[tuple[Expr, Expr]]]
Systems = list[list[Expr]]  # each expression is to be zero

_PROOF_WORK = 100_000
_SEARCH_WORK = 500_000
_SIMPLE = 5  # a counterexample of this height ends the search for a simpler one
_ENOUGH = 8  # solutions that carry over, if the search could not finish


@dataclass
class _Outcome:
    """Whether the solutions of one statement solve another."""

    stray: Point | None = None
    verdict: Verdict = Verdict.PROVED


@dataclass(frozen=True)
class _Frame:
    """What a question fixes: where solutions count, and which symbols are given rather than sought."""

    given: tuple[Condition, ...] = ()
    parameters: frozenset[Symbol] = frozenset()

    def is_mere_coefficient(self, expr: Expr) -> bool:
        """Whether it is a polynomial in the parameters, and so is zero only at special values of them."""
        symbols = core.symbols_in(expr)
        return bool(symbols) and all(
            x in self.parameters and core.degree(expr, x) is not None for x in symbols
        )


def same_solutions(
    before: Statement,
    after: Statement,
    *,
    one_way: bool = False,
    unknowns: Sequence[Symbol] = (),
    given: Sequence[Condition] = (),
    within: Budget | None = None,
) -> Finding:
    """With `one_way`, `after` may have more solutions than `before`. The rest is as for `same_value`.

    Only points that meet `given` count. With `unknowns`, the other symbols are parameters, and a difference
    at special values of them alone, such as a leading coefficient of 0, is none.
    """
    with charged_to(within) as meter:
        return _compare(before, after, one_way, unknowns, given, meter)


def _compare(
    before: Statement,
    after: Statement,
    one_way: bool,
    unknowns: Sequence[Symbol],
    given: Sequence[Condition],
    meter: Budget,
) -> Finding:
    sides = [side for system in (*before, *after) for equation in system for side in equation]
    reading = Reading(sides + [expr for _, expr in given])
    old, new = (
        [[core.subtract(*map(reading, equation)) for equation in system] for system in statement]
        for statement in (before, after)
    )
    if all(len(system) == 1 for system in old + new):
        general = without_turn_counts([gap for [gap] in old + new])
        old, new = ([[general.get(gap, gap)] for [gap] in systems] for systems in (old, new))
    given = tuple((need, reading(expr)) for need, expr in given)
    present = core.symbols_in(core.add(*chain(*old, *new), *(expr for _, expr in given)))
    frame = _Frame(given, present.difference(map(reading, unknowns)) if unknowns else frozenset())
    with contextlib.suppress(TooLarge):
        if old == new or normalise(
            Budget(_PROOF_WORK, meter), lambda form: _same_factors(form, old, new, one_way, frame)
        ):
            return Finding(Verdict.PROVED)
    lost = _follows(old, new, frame, meter)
    gained = _Outcome() if one_way else _follows(new, old, frame, meter)
    if lost.stray is not None or gained.stray is not None:
        return _refutation(lost.stray, gained.stray, reading.originals)
    verdicts = {lost.verdict, gained.verdict}
    if Verdict.UNDECIDED in verdicts:
        return UNDECIDED
    return Finding(Verdict.TESTED if Verdict.TESTED in verdicts else Verdict.PROVED)


def _refutation(lost: Point | None, gained: Point | None, originals: dict[Symbol, Symbol]) -> Finding:
    described = [describe(point, originals) for point in (lost, gained) if point is not None]
    if len(described) == 2 and described[0][0] == described[1][0]:
        described = [describe(point or {}, originals, digits=25) for point in (lost, gained)]
    (first, point), (last, _) = described[0], described[-1]
    if lost is None:
        label = "gained_solution"
        message = f"This step gains the solution {first}, which does not solve the line before."
    elif gained is None:
        label, message = "lost_solution", f"This step loses the solution {first}."
    else:
        label, message = "changed_solutions", f"This step loses the solution {first} and gains {last}."
    if not point:
        message = f"This line is {'true' if lost is None else 'false'}, but the one before is not."
    return Finding(Verdict.WRONG, message, label, point)


def _vanishing(form: NormalForm, ratio: Ratio, frame: _Frame) -> frozenset[Poly]:
    """The factors that can make a ratio zero."""
    found: set[Poly] = set()
    for poly in form.factored(ratio).above:
        generator, meaning = form.generator(poly), form.expression(poly)
        if frame.is_mere_coefficient(meaning):
            continue
        if generator and generator.kind == "root":
            found |= _vanishing(form, generator.args[0], frame)
        elif not (generator and generator.kind == "sign") and not domain.is_always_met(Need.NONZERO, meaning):
            found.add(poly)
    return frozenset(found)


def _domain(form: NormalForm, system: list[Expr], frame: _Frame) -> frozenset[Hashable]:
    found: set[Hashable] = set()
    for need, expr in (*domain.conditions(core.add(*system)), *frame.given):
        ratio = form(expr)
        if need is Need.NONZERO and ratio.number:
            found |= _vanishing(form, ratio, frame)
        else:
            found.add((need, expr))
    return frozenset(found)


def _same_factors(form: NormalForm, old: Systems, new: Systems, one_way: bool, frame: _Frame) -> bool:
    """On one domain, the statements say that the same factors are zero."""
    domains = [_domain(form, system, frame) for system in old + new]
    shared = domains[0] if domains else frozenset()
    if any(own != shared for own in (domains[: len(old)] if one_way else domains)):
        return False
    if not all(own <= shared for own in domains):
        return False

    def cases(systems: Systems) -> set[frozenset[frozenset[Poly]]]:
        found: set[frozenset[frozenset[Poly]]] = set()
        for system in systems:
            ratios = [ratio for ratio in map(form, system) if not form.is_zero(ratio)]
            case = {frozenset(_vanishing(form, ratio, frame) - shared) for ratio in ratios}
            if len(case) == 1:
                found |= {frozenset([frozenset([poly])]) for poly in case.pop()}
            elif frozenset() not in case:
                found.add(frozenset(case))
        return found

    def multiplied(found: set[frozenset[frozenset[Poly]]]) -> Ratio | None:
        if any(len(case) != 1 for case in found):
            return None
        polys = sorted(
            (poly for case in found for polys in case for poly in polys), key=lambda poly: poly.terms()
        )
        return Ratio.of(form.expanded(dict.fromkeys(polys, 1)))

    ours, theirs = cases(old), cases(new)
    if form.generic:
        return False
    if ours == theirs or (one_way and (ours <= theirs or frozenset() in theirs)):
        return True
    # x² − 2 has the factors x ± √2, which show only when they are multiplied.
    left, right = multiplied(ours - theirs), multiplied(theirs - ours)
    if left is None or right is None or not (left.number and right.number):
        return False
    return _vanishing(form, left, frame) == _vanishing(form, right, frame)


def _solves(systems: Systems, value: Evaluation) -> bool:
    for system in systems:
        with contextlib.suppress(Undefined):
            if all(value(gap) == ZERO for gap in system):
                return True
    return False


def _shown_to_solve(systems: Systems, point: Point, budget: Budget) -> bool:
    def solves(system: list[Expr], form: NormalForm) -> bool:
        for symbol in reversed(list(point)):
            system = [core.substitute(gap, {symbol: point[symbol]}) for gap in system]
        return all(form.is_zero(form(gap)) for gap in system)

    for system in systems:
        with contextlib.suppress(TooLarge, Undefined, Unsure):
            holds = at_point(point, budget, partial(_solves, [system]))
            if holds and normalise(Budget(_PROOF_WORK // 20, budget), partial(solves, system)):
                return True
    return False


def _ease(system: list[Expr], solver: Solver, x: Symbol) -> tuple[bool, bool, bool, int]:
    """The last symbol is the one solved for, so the easiest goes there."""
    uses = [gap for gap in system if x in core.symbols_in(gap)]
    pieces = [piece for gap in uses for piece in solver.pieces(gap, x)]
    degree = sum(max(piece.by_power) if piece.inner == x else 9 for piece in pieces)
    return bool(uses), not x.is_integer, all(piece.is_solvable for piece in pieces), -degree


def _solutions(source: Systems, target: Systems, frame: _Frame, search: Search) -> Iterator[Point]:
    everything = [gap for system in source + target for gap in system]
    limits = [expr for _, expr in frame.given if core.symbols_in(expr)]
    symbols = ordered(core.symbols_in(core.add(*everything, *limits)))
    borders = list(dict.fromkeys(limits + domain.borders(*everything)))
    streams = []
    for system in source:
        whole = core.add(*system)
        order = sorted(symbols, key=partial(_ease, system, search.solver))
        streams.append(search.points(order, system, (*domain.conditions(whole), *frame.given), borders))
    return (point for points in zip_longest(*streams) for point in points if point is not None)


def _height(point: Point) -> int:
    """How awkward a point is to read and to check by hand."""
    return max((max(abs(x.p), x.q) if x.is_Rational else 50 for x in point.values()), default=0)


def _neighbours(point: Point, frame: _Frame, budget: Budget) -> list[Point]:
    """Ordinary values of the parameters on either side of the point, within their ranges."""
    chance = random.Random(0)
    places = {x: approximate(value_at(x, point, budget)) for x in ordered(frame.parameters)}
    facts = [fact for fact in frame.given if core.symbols_in(fact[1]) <= frame.parameters]

    def moved(way: int, scale: int, stride: int) -> Point:
        values = {}
        for x, place in places.items():
            step = chance.randrange(9, 99) * (way * stride if x.is_integer else Fraction(way, 9973 * scale))
            near = place.limit_denominator(1000 * scale)
            values[x] = core.number(next((v for v in (near + step, near - step) if allows(x, v)), place))
        return values

    def is_inside(values: Point) -> bool:
        with contextlib.suppress(Undefined, Unsure):
            return at_point(values, budget, lambda value: all(is_met(fact, value) for fact in facts))
        return False

    for stride in (1, 0):  # a whole number in a short range has no special values, and stays
        tries = ((moved(way, 30**power, stride) for power in range(8)) for way in (1, -1))
        if found := [values for each in tries for values in islice(filter(is_inside, each), 1)]:
            return found
    return []


def _is_typical(point: Point, source: Systems, target: Systems, frame: _Frame, budget: Budget) -> bool:
    """Whether there is still a stray solution when the parameters are moved a little from this point."""
    near = _neighbours(point, frame, budget)
    verdicts = (_follows_at(values, source, target, frame, budget).verdict for values in near)
    return not near or any(verdict in (Verdict.WRONG, Verdict.UNDECIDED) for verdict in verdicts)


def _plainer(stray: Point, source: Systems, target: Systems, frame: _Frame, meter: Budget) -> Point:
    """A stray solution at parameters that are not 0, since a student would dismiss such a case."""
    for way in (1, -1) if any(stray[x] == 0 for x in frame.parameters) else ():
        sizes = zip(
            ordered(frame.parameters), (Fraction(2 + k * (k + 1) // 2) for k in count()), strict=False
        )
        moved = {x: core.number(way * size if allows(x, way * size) else size) for x, size in sizes}
        if (found := _follows_at(moved, source, target, frame, meter).stray) is not None:
            return {**moved, **found}
    return stray


def _follows_at(values: Point, source: Systems, target: Systems, frame: _Frame, meter: Budget) -> _Outcome:
    old, new = ([[core.substitute(gap, values) for gap in system] for system in s] for s in (source, target))
    given = tuple((need, core.substitute(expr, values)) for need, expr in frame.given)
    return _follows(old, new, _Frame(given), meter)


def _follows(source: Systems, target: Systems, frame: _Frame, meter: Budget) -> _Outcome:
    budget = Budget(_SEARCH_WORK, meter)
    search, agreed, guessed = Search(budget), 0, False
    strays: list[Point] = []

    def ask(value: Evaluation) -> tuple[bool, bool]:
        return _solves(target, value), value.reals.guessed

    try:
        for point in _solutions(source, target, frame, search):
            try:
                carries_over, guess = at_point(point, budget, ask)
            except Unsure:
                search.unsure = True
                continue
            if (
                not carries_over
                and frame.parameters
                and not _is_typical(point, source, target, frame, budget)
            ):
                guessed = True
                continue
            if not carries_over:
                strays.append(point)
                if _height(point) <= _SIMPLE or len(strays) > _ENOUGH:
                    break
            agreed += 1
            guessed = guessed or not search.complete or (guess and not _shown_to_solve(target, point, budget))
    except TooLarge:
        search.unsure = True
    if strays:
        return _Outcome(_plainer(min(strays, key=_height), source, target, frame, meter), Verdict.WRONG)
    opaque = any(isinstance(node, AppliedUndef) for system in source for node in core.nodes(*system))
    if opaque or (search.unsure and agreed < _ENOUGH):
        return _Outcome(verdict=Verdict.UNDECIDED)
    return _Outcome(
        verdict=Verdict.PROVED if search.complete and not (guessed or search.unsure) else Verdict.TESTED
    )
