"""Points worth trying: small ones, arbitrary ones, and ones on and between the borders of the domain.

Symbols get their values in turn. Equations and borders are first projected onto the earlier symbols, so that a
far-off circle or a lone point is not missed.
"""

import contextlib
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

import sympy
from sympy import Expr, Product, S, Sum, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import Budget
from autograder.symbolic.algebra.domain import Condition, Need
from autograder.symbolic.algebra.evaluation import Evaluation, Point, at_point
from autograder.symbolic.algebra.reals import ZERO, Undefined, Unsure, bits, sign
from autograder.symbolic.algebra.zeros import Solver, Zeros

SMALL = [S(0), S(1), S(-1), S(2), S(-2), S(3), S.Half]
_MAX_BORDERS = 12
_WIDTH = 16  # partial points kept for the next symbol
_SIGNS = {
    "positive": (1,),
    "negative": (-1,),
    "nonnegative": (0, 1),
    "nonpositive": (-1, 0),
    "nonzero": (-1, 1),
}


def ordered(symbols: Iterable[Symbol]) -> list[Symbol]:
    return sorted(symbols, key=lambda symbol: (symbol.name, sorted(symbol.assumptions0.items())))


def whole_numbers(exprs: Sequence[Expr]) -> dict[Symbol, Symbol]:
    """Stand-ins for the symbols that count: those in limits, factorials and powers of a negative number."""
    counts: set[Symbol] = set()
    integers: set[Symbol] = set()
    for node in core.nodes(*exprs):
        if isinstance(node, Sum | Product):
            counts.update(*(core.symbols_in(limit) for _, *limits in node.limits for limit in limits))
        elif node.func in (sympy.factorial, sympy.binomial):
            counts.update(core.symbols_in(node))
        elif node.is_Pow and (base := core.lower(node.base)).is_Rational and base.p < 0:
            integers.update(core.symbols_in(node))
    found = {}
    for symbol in ordered(counts | integers):
        facts = {fact: True for fact in _SIGNS if getattr(symbol, f"is_{fact}")}
        if symbol in counts and not symbol.is_nonpositive:
            facts["nonnegative"] = True
        if symbol.is_integer is None:
            found[symbol] = Symbol(symbol.name, integer=True, **facts)
    return found


def allows(symbol: Symbol, value: Fraction) -> bool:
    if not all(sign(value) in signs for fact, signs in _SIGNS.items() if getattr(symbol, f"is_{fact}")):
        return False
    if symbol.is_integer:
        return value.denominator == 1 and not (symbol.is_even if value.numerator % 2 else symbol.is_odd)
    return True


def arbitrary(symbol: Symbol, chance: random.Random, way: int = 1, scale: Fraction | int = 1) -> Expr:
    """A value that is unlikely to be special, of the sign `way` if the symbol allows that."""
    if symbol.is_integer:
        value = Fraction(chance.randrange(4, 14 if scale <= 1 else 60))
    else:
        value = Fraction(chance.randrange(20, 300), chance.choice((97, 101, 103, 107))) * scale
    choices = (way * value, way * (value + 1), -way * value, -way * (value + 1))
    return core.number(next((choice for choice in choices if allows(symbol, choice)), ZERO))


def _simple_between(low: Fraction, high: Fraction) -> Fraction:
    for bottom in (1, 2, 10, 1000, 10**6):
        if (value := Fraction(math.floor(low * bottom) + 1, bottom)) < high:
            return value
    return (low + high) / 2


def _is_met(condition: Condition, value: Evaluation) -> bool:
    need, expr = condition
    way = sign(value(expr))
    return {Need.NONZERO: way != 0, Need.NONNEGATIVE: way >= 0, Need.POSITIVE: way > 0}.get(need, True)


class Search:
    """Points at which `equations` are zero and `conditions` hold."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.solver = Solver(budget)
        self.chance = random.Random(0)
        self.complete = True  # the points so far were all that there are
        self.unsure = False  # a point was passed over because it could not be evaluated

    def points(
        self,
        symbols: Sequence[Symbol],
        equations: Sequence[Expr],
        conditions: Sequence[Condition],
        borders: Sequence[Expr],
        width: int,
    ) -> Iterator[Point]:
        if not symbols:
            yield {}
            return
        *earlier, x = symbols
        own = sorted((e for e in equations if x in core.symbols_in(e)), key=lambda e: core.degree(e, x) or 9)
        own_borders = [border for border in borders if x in core.symbols_in(border)][:_MAX_BORDERS]
        own_conditions = [condition for condition in conditions if x in core.symbols_in(condition[1])]
        below = [equation for equation in equations if equation not in own]
        below_borders = [border for border in borders if x not in core.symbols_in(border)]
        if earlier:
            for other in own[1:]:
                if (parts := self.solver.meeting(own[0], other, x)) is not None and S.Zero not in parts:
                    below.append(core.mul(*parts))
            below_borders += self._projected(own, own_borders, x)
        rest = [condition for condition in conditions if condition not in own_conditions]
        bases = list(self.points(earlier, below, rest, list(dict.fromkeys(below_borders)), _WIDTH))
        share = max(width // max(len(bases), 1), 1) if earlier else width
        for base in bases:
            values, solved = self._candidates(x, base, own, own_borders)
            if len(bases) > 1 and not solved:
                values = values[:1] * (base is bases[0]) + self.chance.sample(values, len(values))
            points = ({**base, x: value} for value in values)
            fitting = (point for point in points if self._fits(point, own, own_conditions))
            for count, point in enumerate(fitting, 1):
                yield point
                if count >= share and not solved and len(bases) > 1:
                    break

    def _projected(self, equations: list[Expr], borders: list[Expr], x: Symbol) -> list[Expr]:
        found = [part for expr in equations[:1] or borders for part in self.solver.turning(expr, x)]
        pairs = [(equations[0], border) for border in borders] if equations else list(pairwise(borders[:4]))
        found += [part for pair in pairs for part in self.solver.meeting(*pair, x) or []]
        return [part for part in found if core.symbols_in(part)]

    def _candidates(
        self, x: Symbol, base: Point, equations: list[Expr], borders: list[Expr]
    ) -> tuple[list[Expr], bool]:
        """Values for `x`, and whether they come from solving."""
        found = Zeros(complete=False)
        for equation in equations:
            zeros = self.solver.zeros(equation, x, base)
            found = zeros if zeros.complete else Zeros(found.values + zeros.values, complete=False)
            if found.complete:
                break
        values = self._placed(x, base, found.values)
        solved = found.complete or bool(values)
        if not found.complete:
            self.complete = False
            values = self._placed(x, base, self._free(x, base, borders, bool(equations))) | values
        return [values[at] for at in sorted(values, key=lambda at: (bits(at), abs(at), at < 0))], solved

    def _placed(self, x: Symbol, base: Point, values: Iterable[Expr]) -> dict[Fraction, Expr]:
        """The values that `x` may take, once each, by their position on the line."""
        found: dict[Fraction, Expr] = {}
        for value in values:
            with self._skipping():
                exact = at_point(
                    base, self.budget, lambda at: at.reals.rational(at(value)) if x.is_integer else at(value)
                )
                if isinstance(exact, Fraction):
                    position, value = exact, core.number(exact)
                elif exact is None:
                    continue
                else:
                    position = (
                        Fraction(sign(exact)) / 3
                        if (near := self.solver.position(value, base)) is None
                        else near
                    )
                    position = _rounded(position)
                if allows(x, position):
                    found.setdefault(position, value)
        return found

    def _free(self, x: Symbol, base: Point, borders: list[Expr], solving: bool) -> list[Expr]:
        zeros = [zero for border in borders for zero in self.solver.zeros(border, x, base).values]
        marks = sorted(
            {_rounded(at) for zero in zeros if (at := self.solver.position(zero, base)) is not None}
        )
        inside: list[Fraction] = []
        if marks:
            for low, high in pairwise([marks[0] - 3, *marks, marks[-1] + 3]):
                simple = _simple_between(low, high)
                inside += [
                    simple,
                    _simple_between(simple + (high - simple) / 3, simple + (high - simple) / 2),
                ]
        if x.is_integer:
            inside += [Fraction(math.floor(mark) + step) for mark in marks for step in (-1, 0, 1, 2)]
            inside += map(Fraction, range(4, 40 if solving else 8))
        scales = ((1, 1), (-1, 1), (1, 30), (-1, 30), (1, Fraction(1, 20)))
        return [
            *SMALL,
            *zeros,
            *map(core.number, inside),
            *(arbitrary(x, self.chance, *scale) for scale in scales),
        ]

    def _fits(self, point: Point, equations: list[Expr], conditions: list[Condition]) -> bool:
        def ask(value: Evaluation) -> bool:
            return all(_is_met(c, value) for c in conditions) and all(value(e) == ZERO for e in equations)

        with self._skipping():
            return at_point(point, self.budget, ask)
        return False

    @contextlib.contextmanager
    def _skipping(self) -> Iterator[None]:
        try:
            yield
        except Undefined:
            pass
        except Unsure:
            self.complete, self.unsure = False, True


def _rounded(value: Fraction) -> Fraction:
    """To 200 bits, so that two ways of writing one number meet."""
    unit = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - 200)
    return value if bits(value) < 200 else round(value / unit) * unit
