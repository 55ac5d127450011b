"""The question's own equations, such as "the gradient is zero", and how another equation stands to them."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from sympy import Expr, Integer

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.reals import Undefined, Unsure, Value
from autograder.symbolic.calculus.expressions import Array, Index, free, free_indices, is_scalar, substitute
from autograder.symbolic.calculus.normal import Number, Poly, is_positive, normal, tidy, written
from autograder.symbolic.calculus.proof import numerator, ratio, vanishes
from autograder.symbolic.calculus.region import EVERYWHERE, Region
from autograder.symbolic.calculus.sampling import (
    Sample,
    Slot,
    World,
    assignments,
    eliminate,
    exact,
    sizes_in,
    worlds,
)
from autograder.symbolic.calculus.work import own_meter, remembered

_SMALL_WORLDS = 12
_SHARED_SIZE = 7


def renamings(expr: Expr, model: Expr) -> Iterator[Expr]:
    """The expression with its free indices named as the model's are, in each way that the ranges allow."""
    ours, theirs = free_indices(expr), free_indices(model)
    if len(ours) == len(theirs) < 4:
        for names in itertools.permutations(theirs):
            if all(own.range == name.range for own, name in zip(ours, names, strict=True)):
                yield substitute(expr, dict(zip(ours, names, strict=True)))


def is_multiple(expr: Expr, model: Expr) -> bool:
    """Whether the expression is the model times something that is never zero."""
    for renamed in renamings(expr, model):
        top, bottom = normal(renamed), normal(model)
        if ratio(top, bottom) or ratio(numerator(top), numerator(bottom)):
            return True
    return False


@dataclass(frozen=True)
class Conditions:
    gaps: tuple[Expr, ...]  # each is zero, for every value of its free indices
    unknowns: tuple[Expr, ...]  # symbols and arrays
    are_declared: bool = False  # as the author gave them, and not under a student's supposition
    region: Region = EVERYWHERE

    @property
    def are_scalar(self) -> bool:
        return all(map(is_scalar, self.gaps))

    @cached_property
    def sizes(self) -> list[Expr]:
        return sizes_in(*self.gaps)

    def supposing(self, values: Mapping[Expr, Expr]) -> "Conditions":
        gaps, unknowns = (tuple(substitute(e, values) for e in part) for part in (self.gaps, self.unknowns))
        return Conditions(gaps, unknowns, region=self.region)

    def bear_on(self, *exprs: Expr) -> bool:
        return any(unknown in free(expr) for expr in exprs for unknown in self.unknowns)

    def matching(self, expr: Expr) -> int | None:
        """Which condition the expression is a multiple of."""
        return next((at for at, gap in enumerate(self.gaps) if is_multiple(expr, gap)), None)

    def are_two_of(self, first: Expr, second: Expr) -> bool:
        return len(self.gaps) > 1 and len({self.matching(first), self.matching(second)} - {None}) == 2

    def has_instance(self, expr: Expr) -> bool:
        """Whether the expression is a multiple of a condition at one value of its index."""
        for gap in self.gaps:
            for each in free_indices(gap):
                low, high = each.range
                places = [core.add(low, Integer(step)) for step in range(4)] + [
                    high,
                    core.add(high, Integer(-1)),
                ]
                if any(ratio(normal(expr), normal(substitute(gap, {each: place}))) for place in places):
                    return True
        return False

    def imply(self, expr: Expr) -> bool:
        """Whether the expression is proved to vanish where the conditions hold."""
        solution = _solution(self)
        return bool(solution) and vanishes(normal(substitute(expr, dict(solution))))

    def has_one_root(self, expr: Expr) -> bool:
        return all(_solved_for(normal(expr), unknown) for unknown in self.unknowns)

    def imply_apart(self, gap: Expr, side: Expr) -> bool:
        """Whether one condition, put in on its own, makes `gap` vanish and not `side`."""
        solved = (_solved_for(normal(each), unknown) for each in self.gaps for unknown in self.unknowns)
        for values in (dict([pair]) for pair in solved if pair):
            if vanishes(normal(substitute(gap, values))) and not vanishes(normal(substitute(side, values))):
                return True
        return False

    def settle(self, world: World) -> World:
        """A world with its unknowns solved for. Raises `Undefined` if the solution there is not unique."""
        return self.region.placing(lambda drawn: drawn.with_values(self._solution_in(drawn)))(world)

    def _solution_in(self, world: World) -> dict[Slot, Value]:
        """Small solutions of the declared conditions serve every student, so none is charged for them."""
        sizes = frozenset(((size, ()), world.value((size, ()))) for size in self.sizes)
        is_shared = self.are_declared and all(exact(value) <= _SHARED_SIZE for _, value in sizes)
        with own_meter() if is_shared else contextlib.nullcontext():
            if (solution := _solved_world(self, world.seed, sizes)) is None:
                raise Undefined
        return solution

    def are_implied_by(self, gap: Expr) -> bool:
        """Whether a linear equation, for all values of its indices, leaves the unknowns no freedom."""
        outcomes: list[bool] = []
        for world in reversed(list(itertools.islice(worlds([gap], self.sizes), _SMALL_WORLDS))):
            try:
                world.limits = self.region.limits
                slots = list(self._solution_in(world))
                if len(slots) > 1 or not outcomes:
                    rows, slots = _linear_system((gap,), self.unknowns, world)
                    outcomes.append(eliminate(rows, len(slots)) == len(slots))
            except Undefined:
                continue
            if len(outcomes) == 3 or outcomes in ([True] * 2, [False] * 2):
                break
        return outcomes.count(True) > outcomes.count(False)  # one chance coincidence decides nothing


def _solved_for(poly: Poly, unknown: Expr) -> tuple[Expr, Expr] | None:
    """The unknown's value, if it stands in the equation at two powers only."""
    if not unknown.is_Symbol:
        return None
    by_power: dict[Number, dict[frozenset[tuple[Expr, Number]], Number]] = {}
    for monomial, number in numerator(poly).items():
        rest = frozenset(factor for factor in monomial if factor[0] != unknown)
        if any(unknown in free(factor) for factor, _ in rest):
            return None
        by_power.setdefault(dict(monomial).get(unknown, 0), {})[rest] = number
    if len(by_power) != 2 or not (is_positive(unknown) or max(by_power) == min(by_power) + 1 <= 1):
        return None
    (low, constant), (high, slope) = sorted(by_power.items(), key=lambda item: item[0])
    value = core.divide(core.minus(written(constant)), written(slope))
    return unknown, tidy(core.power(value, core.number(1 / Fraction(high - low))))


@remembered
def _solution(conditions: Conditions) -> tuple[tuple[Expr, Expr], ...]:
    """Scalar unknowns in terms of the data, found one at a time. Empty if that fails."""
    gaps, values = list(conditions.gaps), dict[Expr, Expr]()
    while len(values) < len(conditions.unknowns):
        tries = (
            (gap, _solved_for(normal(substitute(gap, values)), u))
            for gap in gaps
            for u in conditions.unknowns
            if u not in values
        )
        gap, pair = next((found for found in tries if found[1]), (None, None))
        if pair is None or free_indices(gap):
            return ()
        gaps.remove(gap)
        values = {unknown: tidy(substitute(value, dict([pair]))) for unknown, value in values.items()} | dict(
            [pair]
        )
    return tuple(values.items())


@remembered
def _solved_world(
    conditions: Conditions, seed: int, fixed: frozenset[tuple[Slot, Value]]
) -> dict[Slot, Value] | None:
    world = World(seed, dict(fixed), conditions.region.limits)
    if solution := _solution(conditions):
        return {(unknown, ()): Sample(world)(value) for unknown, value in solution}
    rows, slots = _linear_system(conditions.gaps, conditions.unknowns, world)
    if eliminate(rows, len(slots)) < len(slots) or any(row[-1] for row in rows[len(slots) :]):
        return None
    return {slot: -row[-1] for slot, row in zip(slots, rows, strict=False)}


def _linear_system(
    gaps: tuple[Expr, ...], unknowns: tuple[Expr, ...], world: World
) -> tuple[list[list[Fraction]], list[Slot]]:
    """Each equation's coefficients and constant, from its values. Raises `Unsure` if it is not linear."""
    slots: list[Slot] = []
    for unknown in unknowns:
        axes: tuple[Index, ...] = unknown.args[1:] if type(unknown) is Array else ()
        slots += [(unknown, at) for at in itertools.product(*map(Sample(world).span, axes))]

    def residuals(point: list[int]) -> list[Fraction]:
        sample = Sample(world.with_values(dict(zip(slots, map(Fraction, point), strict=True))))
        return [exact(each(gap)) for gap in gaps for each in assignments(sample, free_indices(gap))]

    constants = residuals([0] * len(slots))
    columns = [residuals([int(slot == other) for other in slots]) for slot in slots]
    rows = [
        [column[at] - constant for column in columns] + [constant] for at, constant in enumerate(constants)
    ]
    probe = [3 + 2 * at for at in range(len(slots))]
    if residuals(probe) != [sum(a * b for a, b in zip(row, [*probe, 1], strict=True)) for row in rows]:
        raise Unsure
    return rows, slots
