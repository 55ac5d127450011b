"""Points worth trying: small ones, arbitrary ones, and ones on and between the borders of the domain.

Symbols get their values in turn. Equations and borders are first projected onto the earlier symbols, so that
a far-off circle or a lone point is not missed.
"""

import contextlib
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import islice, pairwise

from sympy import Expr, S, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import Budget, TooLarge
from autograder.symbolic.algebra.domain import Condition, Need
from autograder.symbolic.algebra.evaluation import Evaluation, Point, at_point
from autograder.symbolic.algebra.reading import SIGNS
from autograder.symbolic.algebra.reals import (
    EXACT_BITS,
    ZERO,
    Undefined,
    Unsure,
    approximate,
    bits,
    magnitude,
    sign,
)
from autograder.symbolic.algebra.zeros import Solver, Zeros

SMALL = [S(0), S(1), S(-1), S(2), S(-2), S(3), S.Half]
_SCALES = ((1, 1), (-1, 1), (1, 30), (-1, 30), (1, Fraction(1, 20)))
_MAX_BORDERS = 12
_MAX_SYMBOLS = 60
_SIMPLEST = 5
_MAX_RARE = 36
_WIDTH = 24  # about how many partial points go on to the next symbol


def ordered(symbols: Iterable[Symbol]) -> list[Symbol]:
    return sorted(symbols, key=lambda symbol: (symbol.name, sorted(symbol.assumptions0.items())))


@lru_cache(core.CACHE)
def _signs(symbol: Symbol) -> set[int]:
    return {-1, 0, 1}.intersection(*(signs for fact, signs in SIGNS.items() if getattr(symbol, f"is_{fact}")))


def allows(symbol: Symbol, value: Fraction) -> bool:
    if sign(value) not in _signs(symbol):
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


def _inside(marks: list[Fraction]) -> list[Fraction]:
    """Two values in each gap between the marks, and two beyond each end."""
    found = []
    for low, high in pairwise([marks[0] - 3, *marks, marks[-1] + 3] if marks else []):
        simple = _simple_between(low, high)
        found += [simple, _simple_between((2 * simple + high) / 3, (simple + high) / 2)]
    return found


def _simplest_first(values: dict[Fraction, Expr]) -> list[Expr]:
    return [values[at] for at in sorted(values, key=lambda at: (min(bits(at), 12), abs(at), at < 0))]


def is_met(condition: Condition, value: Evaluation) -> bool:
    need, expr = condition
    way = sign(value(expr))
    return {Need.NONZERO: way != 0, Need.NONNEGATIVE: way >= 0, Need.POSITIVE: way > 0}.get(need, True)


class Search:
    """Points at which `equations` are zero and `conditions` hold."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.solver = Solver(budget, scanning=Budget(budget.left // 2, budget))
        self.border_solver = Solver(budget, scanning=Budget(budget.left // 5, budget))
        self._constants: dict[Expr, tuple[Fraction, Expr]] = {}
        self.chance = random.Random(0)
        self.complete = True  # the points so far were provably all that there are
        self.unsure = False  # some points were out of reach

    def points(
        self,
        symbols: Sequence[Symbol],
        equations: Sequence[Expr],
        conditions: Sequence[Condition],
        borders: Sequence[Expr],
    ) -> Iterator[Point]:
        if not symbols:
            yield from [{}] if self._fits({}, equations, conditions) else []
            return
        if len(symbols) > _MAX_SYMBOLS:
            raise TooLarge
        *earlier, x = symbols
        own = sorted((e for e in equations if x in core.symbols_in(e)), key=lambda e: core.degree(e, x) or 9)
        own_borders = [border for border in borders if x in core.symbols_in(border)][:_MAX_BORDERS]
        own_conditions = [condition for condition in conditions if x in core.symbols_in(condition[1])]
        below = [equation for equation in equations if equation not in own]
        below_borders = [border for border in borders if x not in core.symbols_in(border)]
        if earlier:
            for other in own[1:]:
                parts = self.solver.meeting(own[0], other, x)
                self.unsure |= parts is None  # where the two meet is then left to chance
                if parts is not None and S.Zero not in parts:
                    below.append(core.mul(*parts))
            below_borders += self._projected(own, own_borders, x)
        rest = [condition for condition in conditions if condition not in own_conditions]
        bases = list(self.points(earlier, below, rest, list(dict.fromkeys(below_borders))))
        # The simplest go first, and the rest in no order, since the work may run out.
        rare = bases[_SIMPLEST:]
        bases = bases[:_SIMPLEST] + self.chance.sample(rare, min(len(rare), _MAX_RARE))
        self.complete &= len(rare) <= _MAX_RARE
        for base in bases:
            taken = set()
            for group, (values, least) in enumerate(self._candidates(x, base, own, own_borders)):
                if base is not bases[0]:
                    self.chance.shuffle(values)
                points = ({**base, x: value} for value in values if value not in taken)
                fitting = (
                    point for point in points if self._fits(point, own, own_conditions, bool(own and group))
                )
                for point in islice(fitting, max(least, _WIDTH // len(bases))):
                    taken.add(point[x])
                    yield point

    def _projected(self, equations: list[Expr], borders: list[Expr], x: Symbol) -> list[Expr]:
        found = [part for expr in equations[:1] or borders for part in self.solver.turning(expr, x)]
        pairs = [(equations[0], border) for border in borders] if equations else list(pairwise(borders[:4]))
        found += [part for pair in pairs for part in self.solver.meeting(*pair, x) or []]
        return [part for part in found if core.symbols_in(part)]

    def _candidates(
        self, x: Symbol, base: Point, equations: list[Expr], borders: list[Expr]
    ) -> Iterator[tuple[list[Expr], int]]:
        """Groups of values for `x`, each with how many of them to try at least."""
        found = Zeros(complete=False)
        for equation in equations:
            zeros = self.solver.zeros(equation, x, base)
            found = zeros if zeros.complete else Zeros(found.values + zeros.values, complete=False)
            if found.complete:
                break
        self.unsure |= self.solver.gave_up
        yield _simplest_first(self._placed(x, base, found.values)), len(found.values)
        if found.complete:
            return
        self.complete = False
        marks = self._positions(
            base, [v for b in borders for v in self.border_solver.zeros(b, x, base).values]
        )
        inside = _inside(sorted(marks))
        if x.is_integer:
            inside += [Fraction(math.floor(mark) + step) for mark in marks for step in (-1, 0, 1, 2)]
        counts = range(4, 40 if equations else 7) if x.is_integer else ()
        groups = [
            ([*SMALL, *map(S, counts)], 1),
            (list(marks.values()), 3),
            (list(map(core.number, inside)), 3),
            ([arbitrary(x, self.chance, *scale) for scale in _SCALES], 1),
        ]
        for values, least in groups:
            yield _simplest_first(self._placed(x, base, values)), least

    def _positions(self, base: Point, values: Iterable[Expr]) -> dict[Fraction, Expr]:
        """The real values, once each, by their position on the line."""

        def place(value: Expr, at: Evaluation) -> tuple[Fraction, Expr]:
            number = at(value)
            if not isinstance(number, Fraction) and abs(magnitude(number)) > EXACT_BITS // 2:
                far = Fraction(2) ** (EXACT_BITS if magnitude(number) > 0 else -EXACT_BITS)
                return sign(number) * far, value
            exact = at.reals.rational(number)
            self.complete &= not at.reals.guessed  # a proof may not rest on a number that only looks simple
            return (_rounded(approximate(number)), value) if exact is None else (exact, core.number(exact))

        found: dict[Fraction, Expr] = {}
        for value in values:
            if value.is_Rational:
                found.setdefault(Fraction(value.p, value.q), value)
                continue
            with self._skipping():
                placed = self._constants.get(value) or at_point(base, self.budget, partial(place, value))
                found.setdefault(*placed)
                if not core.symbols_in(value):
                    self._constants[value] = placed
        return found

    def _placed(self, x: Symbol, base: Point, values: Iterable[Expr]) -> dict[Fraction, Expr]:
        return {at: value for at, value in self._positions(base, values).items() if allows(x, at)}

    def _fits(
        self,
        point: Point,
        equations: Sequence[Expr],
        conditions: Sequence[Condition],
        is_a_guess: bool = False,
    ) -> bool:
        def ask(value: Evaluation) -> bool:
            return all(is_met(c, value) for c in conditions) and all(value(e) == ZERO for e in equations)

        with contextlib.suppress(Undefined, Unsure) if is_a_guess else self._skipping():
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
