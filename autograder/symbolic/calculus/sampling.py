"""Exact evaluation at chosen sizes, smallest first. It refutes quickly, and proves nothing."""

import itertools
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import sympy
from sympy import Expr, S

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.evaluation import MAX_TERMS, PRECISION, Evaluation
from autograder.symbolic.algebra.reals import ZERO, Reals, Undefined, Unsure, Value
from autograder.symbolic.calculus.expressions import (
    Chained,
    Delta,
    Entry,
    Index,
    Inverse,
    Total,
    free,
    free_indices,
    order,
)
from autograder.symbolic.calculus.normal import is_positive
from autograder.symbolic.calculus.work import budget, spend

Slot = tuple[Expr, tuple[int, ...]]  # a symbol, or an array with subscripts
Limits = tuple[Fraction | None, Fraction | None]
_SMALL_SEEDS = range(-8, 0)
_FAR_SEEDS = range(500, 504)  # these give values beyond the numbers that a claim is likely to hold
_SIZES_TRIED = 4
_LARGEST_SIZE = 300
_ENOUGH_POINTS = 6
_STEPS = (sympy.floor, sympy.factorial, sympy.binomial, sympy.Abs, sympy.sign, Chained)


@dataclass
class World:
    """A value for everything, made up on demand from the seed. Negative seeds give small whole numbers."""

    seed: int
    values: dict[Slot, Value] = field(default_factory=dict)
    limits: Mapping[Expr, Limits] = field(default_factory=dict)

    def value(self, slot: Slot) -> Value:
        if slot not in self.values:
            symbol = slot[0].args[0] if slot[0].args else slot[0]
            draw = zlib.crc32(f"{self.seed} {symbol.name} {slot[1]}".encode()) * 2654435761 >> 13
            sign = 1 if is_positive(symbol) or draw >> 12 & 3 else -1
            small = Fraction(1 + draw % (2 + abs(self.seed) // 2 + max((0, *slot[1])) // 2))
            unit = 1 if symbol.is_integer else 8
            value = small if self.seed < 0 else Fraction(sign * (1 + draw % (6 * unit - 1)), unit)
            value *= 199 if self.seed in _FAR_SEEDS else 1
            self.values[slot] = _within(value, self.limits.get(slot[0], (None, None)), unit == 1)
        return self.values[slot]

    def with_values(self, values: Mapping[Slot, Value]) -> "World":
        return World(self.seed, {**self.values, **values}, self.limits)


def _within(value: Fraction, limits: Limits, is_whole: bool) -> Fraction:
    """A drawn value, moved between the limits. Only whole numbers may lie on them."""
    (low, high), step = limits, abs(value) - is_whole
    if low is not None and high is not None:
        return low + (step % (abs(high - low) + 1) if is_whole else (high - low) * (step % 6 or 3) / 6)
    return low + step if low is not None else high - step if high is not None else value


class Sample(Evaluation):
    """Values in one world, with some indices fixed."""

    def __init__(
        self, world: World, indices: Mapping[Expr, int] | None = None, outer: "Sample | None" = None
    ) -> None:
        super().__init__({}, outer.reals if outer else Reals(2 * PRECISION, budget()))
        self.world, self.own, self.parent = world, indices or {}, outer
        self.indices: dict[Expr, int] = {**(outer.indices if outer else {}), **self.own}
        self.used: dict[Slot, Value] = outer.used if outer else {}
        self.inverses: dict[tuple[Expr, ...], list[list[Fraction]]] = {}

    def whole(self, expr: Expr) -> int:
        value = self(expr)
        if not isinstance(value, Fraction) or value.denominator != 1:
            raise Undefined
        return value.numerator

    def span(self, bound: Index) -> range:
        low, high = map(self.whole, bound.range)
        if high < low - 1:
            raise Undefined
        if high - low > MAX_TERMS:
            raise TooLarge
        spend(high - low + 1)
        return range(low, high + 1)

    def _value(self, expr: Expr) -> Value:
        kind, args = type(expr), expr.args
        if kind is Index:
            return Fraction(self.indices[expr])
        if self.parent and args and free(expr).isdisjoint(self.own):
            return self.parent(expr)
        if kind is Entry or expr.is_Symbol:
            slot = (args[0], tuple(map(self.whole, args[1:]))) if args else (expr, ())
            return self.used.setdefault(slot, self.world.value(slot))
        if kind is Delta:
            return Fraction(self.whole(args[0]) == self.whole(args[1]))
        if kind in (Total, Chained):
            parts = [Sample(self.world, {args[1]: at}, self)(args[0]) for at in self.span(args[1])]
            return self.reals.add(*parts) if kind is Total else self.reals.multiply(*parts)
        if kind is Inverse:
            rows, columns = self.span(args[1]), self.span(args[2])
            row, column = self.whole(args[3]), self.whole(args[4])
            if row not in columns or column not in rows:
                raise Undefined
            return self._inverse(*args[:3])[columns.index(row)][rows.index(column)]
        return super()._value(expr)

    def _inverse(self, entry: Expr, row: Index, column: Index) -> list[list[Fraction]]:
        if self.parent and (free(entry) - {row, column}).isdisjoint(self.own):
            return self.parent._inverse(entry, row, column)
        if (entry, row, column) not in self.inverses:
            rows, columns = self.span(row), self.span(column)
            beside = [
                [exact(Sample(self.world, {row: r, column: c}, self)(entry)) for c in columns]
                + [Fraction(r == other) for other in rows]
                for r in rows
            ]
            if len(rows) != len(columns) or eliminate(beside, len(columns)) < len(columns):
                raise Undefined
            self.inverses[entry, row, column] = [line[len(columns) :] for line in beside]
        return self.inverses[entry, row, column]


def exact(value: Value) -> Fraction:
    if not isinstance(value, Fraction):
        raise Unsure
    return value


def eliminate(rows: list[list[Fraction]], columns: int) -> int:
    """Gauss-Jordan elimination of the first `columns` columns, in place. Returns their rank."""
    rank = 0
    for column in range(columns):
        pivot = next((at for at in range(rank, len(rows)) if rows[at][column]), None)
        if pivot is None:
            continue
        rows[rank], rows[pivot] = rows[pivot], rows[rank]
        lead = rows[rank][column]
        spend(len(rows) * len(rows[0]) * (4 + lead.numerator.bit_length() // 40))
        rows[rank] = [number / lead for number in rows[rank]]
        for at, row in enumerate(rows):
            if at != rank and row[column]:
                rows[at] = [own - row[column] * number for own, number in zip(row, rows[rank], strict=True)]
        rank += 1
    return rank


def assignments(sample: Sample, indices: Sequence[Index]) -> Iterator[Sample]:
    """The sample at every value of the indices."""
    if not indices:
        yield sample
        return
    first = min(indices, key=lambda each: len(free_indices(each)))
    for at in sample.span(first):
        yield from assignments(Sample(sample.world, {first: at}, sample), [i for i in indices if i != first])


def sizes_in(*exprs: Expr) -> list[Expr]:
    """The symbols that count something."""
    found = {part for expr in exprs for part in free(expr) if part.is_Symbol and part.is_integer}
    for node in core.nodes(*exprs):
        counted = node.range if type(node) is Index else node.args[1:] if type(node) is Entry else ()
        found |= {part for each in counted for part in free(each) if part.is_Symbol}
    return sorted(found, key=lambda size: (not size.is_positive, order(size)))


def _least(size: Expr) -> int:
    return 0 if size.is_nonnegative and not size.is_positive else 1


def worlds(exprs: Sequence[Expr], more_sizes: Sequence[Expr] = ()) -> Iterator[World]:
    """Worlds in order of size. The last are larger than any number in the claim, which could hide a fault."""
    nodes = core.nodes(*exprs)
    sizes = sizes_in(*exprs, *more_sizes)
    least = {size: _least(size) for size in sizes}
    for node in nodes:  # whoever writes w₂ means that there is one
        if type(node) is Entry:
            for subscript, axis in zip(node.args[1:], node.args[0].args[1:], strict=False):
                if subscript.is_Integer and axis.range[1] in least:
                    least[axis.range[1]] = max(least[axis.range[1]], int(subscript))
    spend(_SIZES_TRIED ** min(len(sizes), 12))
    steps = sorted(
        itertools.product(range(_SIZES_TRIED), repeat=len(sizes)), key=lambda step: (sum(step), step[::-1])
    )
    steps = (steps * _ENOUGH_POINTS)[: max(min(len(steps), 20), 2 * _ENOUGH_POINTS if len(sizes) < 2 else 0)]
    largest = max(
        (abs(node.p) for node in nodes if node.is_Rational and abs(node.p) <= _LARGEST_SIZE), default=0
    )
    for large in sorted({7, max(largest + 1, 7)}):
        steps += [tuple(large - least[size] if other == size else 1 for other in sizes) for size in sizes]
    seeded = list(enumerate(steps))
    if any(
        isinstance(node, sympy.Abs | sympy.sign) or (node.is_Pow and node.exp is S.Half) for node in nodes
    ):
        seeded += [(seed, (1,) * len(sizes)) for seed in _FAR_SEEDS]  # |x − 100| turns far out
    for seed, step in seeded:
        yield World(
            seed, {(size, ()): Fraction(least[size] + more) for size, more in zip(sizes, step, strict=True)}
        )


@dataclass(frozen=True)
class Counterexample:
    values: Mapping[Slot, Value]
    indices: Mapping[Expr, int]
    left: Value
    right: Value


def counterexample(
    left: Expr,
    right: Expr,
    settle: Callable[[World], World] = lambda world: world,
    more_sizes: Sequence[Expr] = (),
    refutes: Callable[[Value], bool] = lambda gap: gap != ZERO,
) -> Counterexample | None:
    """The smallest point at which the sides differ, in worlds as `settle` adjusts them.

    None means that they agree at many points. Raises `TooLarge` or `Undefined` if that could not be shown.
    """
    indices = free_indices(left, right)

    def differing(world: World) -> Counterexample | None:
        world = settle(world)
        for sample in assignments(Sample(world), indices):
            if refutes(sample.reals.subtract(sample(left), sample(right))):
                alone = Sample(world, sample.indices)
                sides = alone(left), alone(right)
                return Counterexample({**sized, **alone.used}, sample.indices, *sides)
        return None

    agreed = unsure = 0
    for world in worlds([left, right], more_sizes):
        sized = dict(world.values)
        try:
            found = differing(world)
        except Undefined:
            continue
        except Unsure:
            unsure += 1
            continue
        if found is None:
            agreed += 1
            continue
        for seed in reversed(_SMALL_SEEDS):
            try:
                if neater := differing(World(seed, dict(sized))):
                    return neater
            except (Undefined, Unsure):
                continue
        return found
    if not agreed and not unsure:
        raise Undefined
    if agreed < _ENOUGH_POINTS or _may_change_with_size(left, right):
        raise TooLarge
    return None


def _may_change_with_size(*exprs: Expr) -> bool:
    """Whether a step, as in ⌊N/1000⌋, could lie beyond every size that was tried."""
    sizes = set(sizes_in(*exprs))
    for node in core.nodes(*exprs):
        argument = node.args[:1] if isinstance(node, _STEPS) else ()
        if any(
            free(part) & sizes and all(type(each) is Index or each in sizes for each in free(part))
            for part in argument
        ):
            return True
    return False
