"""Rational functions on SymPy's sparse polynomials, kept in factors and paid for from a budget."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from typing import TypeAlias

from sympy import ZZ
from sympy.polys.rings import PolyElement, PolyRing

from autograder.symbolic.algebra.budget import Budget, TooLarge
from autograder.symbolic.algebra.core import CACHE
from autograder.symbolic.algebra.reals import EXACT_BITS, ONE, bits

Poly: TypeAlias = PolyElement
GENERATORS = 32


@cache
def ring(count: int = GENERATORS) -> PolyRing:
    return PolyRing(f"g:{count}", ZZ)


@dataclass(frozen=True)
class Ratio:
    """A number times powers of polynomials, so that (x − a)^6000 is never multiplied out."""

    number: Fraction
    factors: dict[Poly, int] = field(default_factory=dict)

    @classmethod
    def of(cls, poly: Poly) -> "Ratio":
        if not poly:
            return cls(Fraction(0))
        content = math.gcd(*poly.values()) * (1 if poly.LC > 0 else -1)
        common = tuple(map(min, zip(*poly, strict=True)))
        factors = {ring().gens[at]: count for at, count in enumerate(common) if count}
        if len(poly) > 1:
            factors[poly.quo_term((common, content))] = 1
        return cls(Fraction(content), factors)

    def __mul__(self, other: "Ratio") -> "Ratio":
        if bits(self.number) + bits(other.number) > 2 * EXACT_BITS:
            raise TooLarge
        number, factors = self.number * other.number, dict(self.factors)
        for poly, count in other.factors.items():
            factors[poly] = factors.get(poly, 0) + count
        return Ratio(number, {poly: count for poly, count in factors.items() if count and number})

    def __pow__(self, count: int) -> "Ratio":
        if (bits(self.number) - 1) * abs(count) > EXACT_BITS or (count < 0 and not self.number):
            raise TooLarge
        return Ratio(self.number**count, {poly: own * count for poly, own in self.factors.items() if count})

    def __neg__(self) -> "Ratio":
        return Ratio(-self.number, self.factors)

    @property
    def above(self) -> dict[Poly, int]:
        return {poly: count for poly, count in self.factors.items() if count > 0}

    @property
    def below(self) -> dict[Poly, int]:
        return {poly: -count for poly, count in self.factors.items() if count < 0}


UNIT = Ratio(ONE)


def generators_in(poly: Poly) -> list[int]:
    return [at for at, count in enumerate(poly.degrees()) if count > 0]


def coefficients(poly: Poly, at: int) -> dict[int, Poly]:
    """The polynomial by powers of one generator."""
    parts: dict[int, Poly] = {}
    for monomial, number in poly.items():
        parts.setdefault(monomial[at], ring().zero)[(*monomial[:at], 0, *monomial[at + 1 :])] = number
    return parts


def _length(poly: Poly) -> int:
    return max((int(number).bit_length() for number in poly.values()), default=0)


def _factoring_cost(poly: Poly) -> int | None:
    """None for a polynomial that is too large, or plainly has no factors."""
    degree, used = max(map(sum, poly)), generators_in(poly)
    if (
        not 1 < degree <= (20 if len(used) == 1 else 10)
        or len(used) > 5
        or len(poly) > 40
        or _length(poly) > 96
    ):
        return None
    if any(sum(monomial[at] for monomial in poly) == 1 for at in used):
        return None  # it is linear in a generator that only one term has
    return int(60 * degree * len(used) ** 2 * (1 + len(poly) // 3))


@lru_cache(CACHE)
def _irreducibles(poly: Poly) -> list[tuple[Poly, int]]:
    # SymPy factors dense polynomials, so it gets only the generators that occur.
    used = generators_in(poly)
    small = ring(len(used)).from_dict({tuple(monomial[at] for at in used): n for monomial, n in poly.items()})

    def widened(monomial: tuple[int, ...]) -> tuple[int, ...]:
        counts = dict(zip(used, monomial, strict=True))
        return tuple(counts.get(at, 0) for at in range(GENERATORS))

    found = [
        (ring().from_dict({widened(m): n for m, n in part.items()}), k) for part, k in small.factor_list()[1]
    ]
    return [(part if part.LC > 0 else -part, count) for part, count in found]


class Arithmetic:
    """Arithmetic modulo `relations`, each of which rewrites a power of a generator in earlier generators."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._split: dict[Poly, list[tuple[Poly, int]]] = {}
        self.relations: dict[int, tuple[int, Poly]] = {}

    def times(self, left: Poly, right: Poly) -> Poly:
        length = _length(left) + _length(right)
        self.budget.spend(10 + len(left) * len(right) * (3 + length // 200 + length**2 // 1_000_000))
        return left * right

    def raised(self, poly: Poly, count: int) -> Poly:
        if count < 2:
            return poly if count else ring().one
        if count.bit_length() > 64:
            raise TooLarge
        half = self.raised(poly, count // 2)
        return self.times(half, self.times(half, poly) if count % 2 else half)

    def reduced(self, poly: Poly) -> Poly:
        for at, (order, value) in sorted(self.relations.items(), reverse=True):
            if poly.degree(at) >= order:
                parts, poly = coefficients(poly, at), ring().zero
                for count, part in parts.items():
                    rest = self.times(part, ring().gens[at] ** (count % order))
                    poly += self.times(rest, self.raised(value, count // order))
        return poly

    def expanded(self, factors: dict[Poly, int]) -> Poly:
        result = ring().one
        for poly, count in factors.items():
            result = self.reduced(self.times(result, self.raised(poly, count)))
        return result

    def add(self, terms: Iterable[Ratio]) -> Ratio:
        terms = [term for term in terms if term.number]
        if len(terms) < 2:
            return terms[0] if terms else Ratio(Fraction(0))
        polys = dict.fromkeys(poly for term in terms for poly in term.factors)
        self.budget.spend(30 + len(terms) * (len(polys) + 10))
        common = {poly: min(term.factors.get(poly, 0) for term in terms) for poly in polys}
        bottom = 1
        for term in terms:
            self.budget.spend(bottom.bit_length() // 50)
            bottom = math.lcm(bottom, term.number.denominator)
        total = ring().zero
        for term in terms:
            rest = {poly: left for poly in polys if (left := term.factors.get(poly, 0) - common[poly])}
            self.budget.spend(len(total) // 8)
            total += self.expanded(rest) * int(term.number * bottom)
        return Ratio.of(total) * Ratio(Fraction(1, bottom), common)

    def value(self, ratio: Ratio) -> Fraction | None:
        """The number, if the ratio is plainly one."""
        if self.relations and ratio.factors and not ratio.below and sum(ratio.factors.values()) < 32:
            ratio = Ratio(ratio.number) * Ratio.of(self.expanded(ratio.factors))
        return None if ratio.factors else ratio.number

    def is_zero(self, ratio: Ratio) -> bool:
        return not ratio.number or (bool(self.relations) and not self.expanded(dict.fromkeys(ratio.above, 1)))

    def factored(self, ratio: Ratio) -> Ratio:
        """Split every factor that is small enough to be split quickly."""
        result = Ratio(ratio.number)
        for poly, count in ratio.factors.items():
            if poly not in self._split:
                cost = _factoring_cost(poly)
                worthwhile = cost is not None and cost < self.budget.left // 2
                self.budget.spend(cost if cost and worthwhile else 20 + 2 * len(poly))
                self._split[poly] = _irreducibles(poly) if worthwhile else [(poly, 1)]
            result *= Ratio(ONE, {part: own * count for part, own in self._split[poly]})
        return result

    def eliminate(self, first: Poly, second: Poly, at: int) -> Poly:
        """A polynomial without one generator that is zero wherever both are. It is 0 for a common factor."""
        while (order := second.degree(at)) > 0:
            lead = coefficients(second, at)[order]
            while (own := first.degree(at)) >= order:
                shifted = self.times(coefficients(first, at)[own], ring().gens[at] ** (own - order))
                first = self.times(first, lead) - self.times(second, shifted)
            first, second = second, first.primitive()[1]
        return second
