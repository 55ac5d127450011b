"""Do two statements, each an `or` of systems of equations, have the same real solutions?"""

import contextlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import sympy
from sympy import Expr, Symbol
from sympy.core.function import AppliedUndef

from autograder.results import Verdict
from autograder.symbolic.algebra import core, domain
from autograder.symbolic.algebra.budget import Budget, TooLarge
from autograder.symbolic.algebra.domain import Need
from autograder.symbolic.algebra.evaluation import Evaluation, Point, at_point
from autograder.symbolic.algebra.finding import UNDECIDED, Finding, describe
from autograder.symbolic.algebra.normal import NormalForm, normalise
from autograder.symbolic.algebra.points import Search, ordered, whole_numbers
from autograder.symbolic.algebra.ratios import Poly, Ratio
from autograder.symbolic.algebra.reals import ZERO, Undefined, Unsure

Statement = Sequence[Sequence[tuple[Expr, Expr]]]
Systems = list[list[Expr]]  # each expression is to be zero

_PROOF_WORK = 100_000
_SEARCH_WORK = 400_000
_ENOUGH = 12  # solutions that carry over, if the search could not finish


@dataclass
class _Outcome:
    """Whether the solutions of one statement solve another."""

    stray: Point | None = None
    verdict: Verdict = Verdict.PROVED


def same_solutions(before: Statement, after: Statement, *, one_way: bool = False) -> Finding:
    """With `one_way`, `after` may have more solutions than `before`."""
    sides = [side for system in (*before, *after) for equation in system for side in equation]
    wholes = whole_numbers(sides)
    stand_ins = _unknown_functions([core.substitute(core.lower(side), wholes) for side in sides])

    def lowered(statement: Statement) -> Systems:
        gaps = [[core.subtract(*map(core.lower, equation)) for equation in system] for system in statement]
        return [
            [core.substitute(core.substitute(gap, wholes), stand_ins) for gap in system] for system in gaps
        ]

    old, new = lowered(before), lowered(after)
    with contextlib.suppress(TooLarge):
        if old == new or normalise(Budget(_PROOF_WORK), lambda form: _same_factors(form, old, new, one_way)):
            return Finding(Verdict.PROVED)
    lost, gained = _follows(old, new), _Outcome() if one_way else _follows(new, old)
    if lost.stray is not None or gained.stray is not None:
        return _refutation(lost.stray, gained.stray, {whole: symbol for symbol, whole in wholes.items()})
    verdicts = {lost.verdict, gained.verdict}
    if Verdict.UNDECIDED in verdicts:
        return UNDECIDED
    return Finding(Verdict.TESTED if Verdict.TESTED in verdicts else Verdict.PROVED)


def _unknown_functions(exprs: list[Expr]) -> dict[Expr, Expr]:
    """f(x) is just one more unknown, if f is applied to nothing else."""
    applied = [node for node in core.nodes(*exprs) if isinstance(node, AppliedUndef)]
    names = [node.name for node in applied]
    free = frozenset().union(*map(core.symbols_in, exprs))
    return {
        node: Symbol(str(node))
        for node in applied
        if names.count(node.name) == 1
        and all(arg.is_Atom for arg in node.args)
        and core.symbols_in(node) <= free
    }


def _refutation(lost: Point | None, gained: Point | None, originals: dict[Symbol, Symbol]) -> Finding:
    sentences, points = [], []
    for point, text, bare in (
        (lost, "This step loses the solution {}.", "The line before is true, but this one is not."),
        (
            gained,
            "{} solves this line but not the one before.",
            "This line is true, but the one before is not.",
        ),
    ):
        if point is not None:
            where, numbers = describe(point, originals)
            if point is gained and lost is None:
                text = "This step gains a solution: " + text
            sentences.append(text.format(where) if where else bare)
            points.append(numbers)
    label = "gained_solution" if lost is None else "lost_solution" if gained is None else "changed_solutions"
    return Finding(Verdict.WRONG, " ".join(sentences), label, points[0])


def _vanishing(form: NormalForm, ratio: Ratio) -> frozenset[Poly]:
    """The factors that can make a ratio zero."""
    found: set[Poly] = set()
    for poly in form.factored(ratio).above:
        generator, meaning = form.generator(poly), form.expression(poly)
        if generator and generator.kind == "root":
            found |= _vanishing(form, generator.args[0])
        elif not (generator and generator.kind == "sign") and not domain.is_met(Need.NONZERO, meaning):
            found.add(poly)
    return frozenset(found)


def _domain(form: NormalForm, system: list[Expr]) -> frozenset[Hashable]:
    found: set[Hashable] = set()
    for need, expr in domain.conditions(core.add(*system)):
        ratio = form(expr)
        if need is Need.NONZERO and ratio.number:
            found |= _vanishing(form, ratio)
        else:
            found.add((need, expr))
    return frozenset(found)


def _same_factors(form: NormalForm, old: Systems, new: Systems, one_way: bool) -> bool:
    """On one domain, the statements say that the same factors are zero."""
    domains = [_domain(form, system) for system in old + new]
    shared = domains[0] if domains else frozenset()
    if any(own != shared for own in (domains[: len(old)] if one_way else domains)):
        return False
    if not all(own <= shared for own in domains):
        return False

    def cases(systems: Systems) -> set[frozenset[frozenset[Poly]]]:
        found: set[frozenset[frozenset[Poly]]] = set()
        for system in systems:
            ratios = [ratio for ratio in map(form, system) if not form.is_zero(ratio)]
            case = {frozenset(_vanishing(form, ratio) - shared) for ratio in ratios}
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
    return _vanishing(form, left) == _vanishing(form, right)


def _solves(systems: Systems, value: Evaluation) -> bool:
    for system in systems:
        with contextlib.suppress(Undefined):
            if all(value(gap) == ZERO for gap in system):
                return True
    return False


def _solutions(source: Systems, target: Systems, search: Search) -> Iterator[Point]:
    everything = [gap for system in source + target for gap in system]
    symbols, borders = (
        ordered(frozenset().union(*map(core.symbols_in, everything))),
        domain.borders(*everything),
    )
    streams = []
    for system in source:
        whole = core.add(*system)
        # The last symbol is the one solved for, so the simplest goes there.
        order = sorted(
            symbols,
            key=lambda x: (not x.is_integer, x in core.symbols_in(whole), -(core.degree(whole, x) or 9)),
        )
        streams.append(search.points(order, system, domain.conditions(whole), borders, 32))
    return (point for points in zip_longest(*streams) for point in points if point is not None)


def _follows(source: Systems, target: Systems) -> _Outcome:
    budget = Budget(_SEARCH_WORK)
    search, agreed, guessed = Search(budget), 0, False

    def ask(value: Evaluation) -> tuple[bool, bool]:
        return not _solves(source, value) or _solves(target, value), value.reals.guessed

    try:
        for point in _solutions(source, target, search):
            try:
                carries_over, guess = at_point(point, budget, ask)
            except Unsure:
                search.unsure = True
                continue
            if not carries_over:
                return _Outcome(point, Verdict.WRONG)
            agreed, guessed = agreed + 1, guessed or guess
    except TooLarge:
        search.unsure = True
    opaque = any(isinstance(node, AppliedUndef) for system in source for node in core.nodes(*system))
    if opaque or (search.unsure and agreed < _ENOUGH):
        return _Outcome(verdict=Verdict.UNDECIDED)
    return _Outcome(
        verdict=Verdict.PROVED if search.complete and not (guessed or search.unsure) else Verdict.TESTED
    )
