"""Turn a core expression into a rational function of generators, where equal expressions tend to meet.

Roots, absolute values, logarithms and powers all go through the sizes |p| and signs of irreducible factors,
so each rule holds over the reals wherever the expression is defined. Exponents and angles are split by terms.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeVar

import sympy
from sympy import Expr, Product, S, Sum, Symbol
from sympy.core.function import AppliedUndef

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import Budget, TooLarge
from autograder.symbolic.algebra.domain import least_sign
from autograder.symbolic.algebra.evaluation import constant
from autograder.symbolic.algebra.ratios import GENERATORS, UNIT, Arithmetic, Poly, Ratio, generators_in, ring
from autograder.symbolic.algebra.reals import EXACT_BITS, HALF, ONE, ZERO, Unsure, bits, sign

T = TypeVar("T")
Turn = tuple[Ratio, Ratio]  # an angle's cosine and sine

_MAX_SHIFT = 200  # of terms written out, in a sum or between two factorials
_MAX_POWER = 100
_POSITION = Symbol("position", integer=True, nonnegative=True)
_SMALL_PRIMES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37]


@dataclass(frozen=True)
class Generator:
    kind: Any  # "root", "sign", "sign power", or a SymPy class
    meaning: Expr
    args: tuple[Ratio, ...] = ()
    order: int = 1  # of a root


class _Finer(Exception):
    """exp(x/2) has turned up after exp(x) was made a generator, so the work must start again."""


def normalise(budget: Budget, work: Callable[["NormalForm"], T]) -> T:
    step_lengths: dict[Hashable, Fraction] = {}
    while True:
        try:
            return work(NormalForm(budget, step_lengths))
        except _Finer:
            continue


def _primes(number: int) -> dict[int, int]:
    found = {prime: count for prime in _SMALL_PRIMES if (count := sympy.multiplicity(prime, number))}
    rest = number // math.prod(prime**count for prime, count in found.items())
    return found | (sympy.factorint(rest) if rest < 10**9 else {rest: 1})


class NormalForm(Arithmetic):
    """Call it on core expressions. Results hold where all the expressions met so far are defined."""

    def __init__(self, budget: Budget, step_lengths: dict[Hashable, Fraction]) -> None:
        super().__init__(budget)
        self.generators: list[Generator] = []
        self.generic = False  # a rule was used that may fail at isolated points, such as 0^x
        self._step_lengths = step_lengths
        self._used: set[Hashable] = set()
        self._places: dict[Hashable, int] = {}
        self._known: dict[Expr, Ratio] = {}

    def __call__(self, expr: Expr) -> Ratio:
        if expr not in self._known:
            self.budget.spend(10 + 4 * len(expr.args))
            self._known[expr] = self._convert(expr)
        return self._known[expr]

    def expression(self, poly: Poly) -> Expr:
        self.budget.spend(30 * len(poly))
        meanings = [generator.meaning for generator in self.generators]
        return core.add(
            *(
                core.mul(S(number), *(core.power(m, k) for m, k in zip(meanings, counts, strict=False) if k))
                for counts, number in poly.terms()
            )
        )

    def meaning(self, ratio: Ratio) -> Expr:
        powers = (core.power(self.expression(poly), count) for poly, count in ratio.factors.items())
        return core.mul(core.number(ratio.number), *powers)

    def generator(self, poly: Poly) -> Generator | None:
        return self.generators[generators_in(poly)[0]] if poly.is_generator else None

    def least_sign(self, poly: Poly) -> int:
        """As `domain.least_sign`."""
        return least_sign(self.expression(poly))

    def raised(self, poly: Poly, count: int) -> Poly:
        """Most of a power that is too large to multiply out becomes a generator."""
        huge = count > _MAX_POWER if len(poly) > 1 else (int(poly.LC).bit_length() - 1) * count > EXACT_BITS
        if not huge:
            return super().raised(poly, count)
        bulk = count - count % 16 if poly.is_ground else count
        at = self._place((poly, bulk), lambda: Generator(Symbol, core.power(self.expression(poly), bulk)))
        return self.times(ring().gens[at], super().raised(poly, count - bulk))

    def _convert(self, expr: Expr) -> Ratio:
        if expr.is_Rational:
            return Ratio(Fraction(expr.p, expr.q))
        if expr.is_Add:
            return self.add(map(self, expr.args))
        if expr.is_Mul:
            return math.prod(map(self, expr.args), start=UNIT)
        if expr.is_Pow:
            return self._power(self(expr.base), self(expr.exp))
        if isinstance(expr, Sum | Product) and len(expr.limits) == 1:
            return self._series(expr)
        match expr.func:
            case sympy.exp:
                return self._exp(self(expr.args[0]))
            case sympy.log:
                self._learn(self(expr.args[0]), strictly=True)
                return self._log_size(self(expr.args[0]))
            case sympy.Abs:
                return self._size(self(expr.args[0]), ONE)
            case sympy.cos | sympy.sin:
                return self._turn(self(expr.args[0]))[expr.func is sympy.sin]
            case sympy.asin | sympy.atan | sympy.sign:
                inner = self(expr.args[0])
                return -self._odd(expr.func, -inner) if inner.number < 0 else self._odd(expr.func, inner)
            case sympy.factorial:
                return self._factorial(self(expr.args[0]))
            case sympy.binomial:
                return self._binomial(*map(self, expr.args))
        if isinstance(expr, AppliedUndef) or expr.func is sympy.floor:
            return self._atom(expr.func, *map(self, expr.args))
        if expr.has(S.Infinity, S.NegativeInfinity, S.ComplexInfinity, S.NaN) and not expr.args:
            raise TooLarge
        return self._generator(expr, lambda: Generator(Symbol, expr))

    def _place(self, key: Hashable, make: Callable[[], Generator]) -> int:
        if key not in self._places:
            self.generators.append(make())
            if len(self.generators) > GENERATORS:
                raise TooLarge
            self._places[key] = len(self.generators) - 1
        return self._places[key]

    def _generator(self, key: Hashable, make: Callable[[], Generator]) -> Ratio:
        return Ratio(ONE, {ring().gens[self._place(key, make)]: 1})

    def _gap(self, left: Ratio, right: Ratio) -> Fraction | None:
        return self.value(self.add([left, -right]))

    def _atom(self, kind: Any, *args: Ratio) -> Ratio:
        for at, other in enumerate(self.generators):
            pairs = zip(args, other.args, strict=True)
            if other.kind == kind and len(args) == len(other.args) and all(self._gap(*p) == 0 for p in pairs):
                return Ratio(ONE, {ring().gens[at]: 1})
        meaning = core.call(kind, *map(self.meaning, args))
        return self._generator(meaning, lambda: Generator(kind, meaning, args))

    def _steps(self, key: Hashable, amount: Fraction, also: int = 0) -> tuple[int, Fraction]:
        """The amount in steps, with the longest step that measures `also` and all amounts of this key."""
        known = self._step_lengths.get(key, Fraction(also))
        step = Fraction(
            math.gcd(known.numerator, amount.numerator), math.lcm(known.denominator, amount.denominator)
        )
        self._step_lengths[key] = step
        if step != known and key in self._used:
            raise _Finer
        self._used.add(key)
        return int(amount / step), step

    def _terms(self, ratio: Ratio) -> list[tuple[Fraction, Ratio]]:
        """The ratio as numbers times units."""
        below = Ratio(ONE, self.factored(Ratio(ONE, ratio.below)).factors) ** -1
        return [
            (ratio.number * number, Ratio.of(ring().term_new(monomial, 1)) * below)
            for monomial, number in (self.expanded(ratio.above).terms() if ratio.number else [])
        ]

    # Sizes and signs

    def _parts(self, ratio: Ratio) -> dict[Poly, Fraction]:
        """|ratio| as a product of powers of |p|, for primes and irreducible polynomials p."""
        self.budget.spend(40 + bits(ratio.number))
        found: dict[Poly, Fraction] = {}

        def gather(poly: Poly, count: Fraction) -> None:
            generator = self.generator(poly)
            if generator and generator.kind == "root":
                gather(next(iter(generator.args[0].factors)), count / generator.order)
            elif not generator or generator.kind not in ("sign", "sign power"):
                found[poly] = found.get(poly, ZERO) + count

        for whole, way in zip(abs(ratio.number).as_integer_ratio(), (ONE, -ONE), strict=True):
            for prime, count in _primes(whole).items():
                gather(ring()(prime), way * count)
        for poly, count in self.factored(ratio).factors.items():
            gather(poly, Fraction(count))
        return found

    def _sign_of(self, poly: Poly) -> Ratio:
        """±1, and either of them where the polynomial is zero."""
        generator = self.generator(poly)
        if generator and generator.kind == "sign":
            return Ratio(ONE, {poly: 1})
        if any(self.generators[at].kind == "sign power" for at in generators_in(poly)):
            raise TooLarge  # (−1)^a and (−1)^b need not be real just because (−1)^(a+b) is
        meaning = self.expression(poly)
        if least_sign(meaning) >= 0:
            return UNIT
        if not core.symbols_in(meaning) and (value := constant(meaning)) is not None:
            try:
                return Ratio(Fraction(sign(value) or 1))
            except Unsure:
                raise TooLarge from None
        at = self._place(("sign", poly), lambda: Generator("sign", core.call(sympy.sign, meaning)))
        self.relations.setdefault(at, (2, ring().one))
        return Ratio(ONE, {ring().gens[at]: 1})

    def _sign(self, ratio: Ratio) -> Ratio:
        odd = [self._sign_of(poly) for poly, count in self.factored(ratio).factors.items() if count % 2]
        result = math.prod(odd, start=Ratio(ONE if ratio.number >= 0 else -ONE))
        return Ratio(result.number) * Ratio.of(self.expanded(result.factors))

    def _learn(self, ratio: Ratio, *, strictly: bool) -> None:
        """Use the fact that the ratio is not negative, because the expression would be undefined."""
        vanishing = [poly for poly in self.factored(ratio).above if self.least_sign(poly) < 1]
        signs = self._sign(ratio)
        if signs.factors and (
            strictly or not vanishing or (len(vanishing) == 1 and self._is_sign(vanishing[0], signs))
        ):
            last = max(signs.factors, key=generators_in)
            rest = self.expanded({poly: 1 for poly in signs.factors if poly != last})
            self.relations[generators_in(last)[0]] = (1, rest * int(signs.number))

    def _is_sign(self, poly: Poly, signs: Ratio) -> bool:
        return self._sign_of(poly).factors == signs.factors

    def _size(self, ratio: Ratio, exponent: Fraction) -> Ratio:
        """|ratio| to a power."""
        if not ratio.number:
            return ratio ** (1 if exponent > 0 else -1)
        return math.prod((self._root(p, k * exponent) for p, k in self._parts(ratio).items()), start=UNIT)

    def _root(self, poly: Poly, exponent: Fraction) -> Ratio:
        """|poly| to a power."""
        generator = self.generator(poly)
        if generator and generator.kind is sympy.exp:
            return self._exp(generator.args[0] * Ratio(exponent))
        if exponent < 0:
            return self._root(poly, -exponent) ** -1
        whole, part = divmod(exponent, 1)
        base = Ratio(ONE, {poly: 1})
        signed = self._sign_of(poly) if part or whole % 2 else UNIT
        if poly.is_ground and int(poly.LC).bit_length() * whole < EXACT_BITS // 2:
            result = Ratio.of(poly) ** whole
        else:
            result = base**whole * signed ** (whole % 2)
        if not part:
            return result
        count, step = self._steps(("root", poly), part, also=1)
        order = step.denominator
        meaning = core.power(core.call(sympy.Abs, self.expression(poly)), S.One / order)
        at = self._place(("root", poly), lambda: Generator("root", meaning, (base,), order))
        self.relations[at] = (order, self.expanded((base * signed).factors) * int(signed.number))
        return result * Ratio(ONE, {ring().gens[at]: count})

    # Powers and logarithms

    def _power(self, base: Ratio, exponent: Ratio) -> Ratio:
        fixed = self.value(exponent)
        if fixed is None:
            return self._variable_power(base, exponent)
        if fixed.denominator == 1 and bits(base.number) * abs(fixed) < EXACT_BITS:
            return base**fixed.numerator
        if fixed.denominator % 2 == 0:
            self._learn(base, strictly=fixed < 0)
            return self._size(base, fixed)
        return self._size(base, fixed) * self._sign(base) ** (fixed.numerator % 2)

    def _variable_power(self, base: Ratio, exponent: Ratio) -> Ratio:
        self.generic |= any(self.least_sign(poly) < 1 for poly in base.factors)
        result = self._exp(exponent * self._log_size(base))
        signs, terms = self._sign(base), self._terms(exponent)
        each = [Ratio(signs.number), *(Ratio(ONE, {poly: 1}) for poly in signs.factors)]
        whole = all(amount.denominator == 1 and self._is_whole(unit) for amount, unit in terms)
        for one in each if whole else [signs]:
            for amount, unit in terms if one != UNIT else []:
                result *= self._sign_power(one, amount, unit)
        return result

    def _is_whole(self, unit: Ratio) -> bool:
        found = [self.generator(poly) for poly in unit.factors]
        return not unit.below and all(g and g.meaning.is_Symbol and g.meaning.is_integer for g in found)

    def _sign_power(self, signs: Ratio, amount: Fraction, unit: Ratio) -> Ratio:
        if not unit.factors and amount.denominator % 2:
            return signs ** (amount.numerator % 2)
        key = ("sign power", signs.number, frozenset(signs.factors), frozenset(unit.factors.items()))
        count, step = self._steps(key, amount, also=1)
        meaning = core.power(self.meaning(signs), self.meaning(unit * Ratio(step)))
        at = self._place(key, lambda: Generator("sign power", meaning))
        if self._is_whole(unit):
            self.relations[at] = (2 * step.denominator, ring().one)
            count %= 2 * step.denominator
        return Ratio(ONE, {ring().gens[at]: 1}) ** count

    def _log_size(self, ratio: Ratio) -> Ratio:
        if not ratio.number:
            raise TooLarge
        return self.add(self._log_of(poly) * Ratio(count) for poly, count in self._parts(ratio).items())

    def _log_of(self, poly: Poly) -> Ratio:
        generator = self.generator(poly)
        if generator and generator.kind is sympy.exp:
            return generator.args[0]
        meaning = core.call(sympy.log, core.call(sympy.Abs, self.expression(poly)))
        return self._generator(("log", poly), lambda: Generator(sympy.log, meaning, (Ratio(ONE, {poly: 1}),)))

    def _lone(self, unit: Ratio) -> Generator | None:
        return self.generator(next(iter(unit.factors))) if list(unit.factors.values()) == [1] else None

    def _exp(self, exponent: Ratio) -> Ratio:
        return math.prod((self._exp_term(*term) for term in self._terms(exponent)), start=UNIT)

    def _exp_term(self, amount: Fraction, unit: Ratio) -> Ratio:
        if (lone := self._lone(unit)) and lone.kind is sympy.log:
            return self._root(next(iter(lone.args[0].factors)), amount)
        key = ("exp", frozenset(unit.factors.items()))
        count, length = self._steps(key, amount)
        step = unit * Ratio(length)
        meaning = core.call(sympy.exp, self.meaning(step))
        return self._generator(key, lambda: Generator(sympy.exp, meaning, (step,))) ** count

    # Angles

    def _odd(self, kind: Any, inner: Ratio) -> Ratio:
        """asin, atan or sign, with the familiar angles recognised."""
        if not inner.number:
            return inner
        if kind is not sympy.sign and not core.symbols_in(self.meaning(inner)):
            for part in (6, 4, 3, 2):
                angle = self(S.Pi) * Ratio(Fraction(1, part))
                cosine, sine = self._turn(angle)
                if self._gap(inner * (cosine if kind is sympy.atan else UNIT), sine) == 0:
                    return angle
        return self._atom(kind, inner)

    def _turn(self, angle: Ratio) -> Turn:
        result = UNIT, Ratio(ZERO)
        for amount, unit in self._terms(angle):
            result = self._compose(result, self._repeat(*self._step(amount, unit)))
        return result

    def _step(self, amount: Fraction, unit: Ratio) -> tuple[Turn, int]:
        lone = self._lone(unit)
        if lone and lone.meaning is S.Pi and amount.denominator in (1, 2, 3, 4, 5, 6, 8, 10, 12):
            angle = core.number(amount % 2) * S.Pi
            return (self(core.lower(sympy.cos(angle))), self(core.lower(sympy.sin(angle)))), 1
        if lone and lone.kind in (sympy.asin, sympy.atan) and amount.denominator == 1:
            [inner] = lone.args
            if lone.kind is sympy.asin:
                return (self._size(self.add([UNIT, -(inner**2)]), HALF), inner), int(amount)
            cosine = self._size(self.add([UNIT, inner**2]), -HALF)
            return (cosine, inner * cosine), int(amount)
        key = frozenset(unit.factors.items())
        count, length = self._steps(("angle", key), amount)
        step = unit * Ratio(length)

        def place(kind: Any) -> int:
            return self._place(
                (kind, key), lambda: Generator(kind, core.call(kind, self.meaning(step)), (step,))
            )

        across, up = place(sympy.cos), place(sympy.sin)
        self.relations[up] = (2, 1 - ring().gens[across] ** 2)
        return (Ratio(ONE, {ring().gens[across]: 1}), Ratio(ONE, {ring().gens[up]: 1})), count

    def _compose(self, first: Turn, second: Turn) -> Turn:
        (a, b), (c, d) = first, second
        return self.add([a * c, -(b * d)]), self.add([a * d, b * c])

    def _repeat(self, turn: Turn, count: int) -> Turn:
        if abs(count) > _MAX_SHIFT:
            raise TooLarge
        if count < 0:
            return self._repeat((turn[0], -turn[1]), -count)
        if count == 1:
            return turn
        half = self._repeat(turn, count // 2)
        return self._compose(half, self._compose(half, turn) if count % 2 else half)

    # Factorials, sums and products

    def _shifted(self, ratio: Ratio, shift: int) -> Ratio:
        return self.add([ratio, Ratio(Fraction(shift))])

    def _shift(self, left: Ratio, right: Ratio) -> int | None:
        gap = self._gap(left, right)
        return int(gap) if gap is not None and gap.denominator == 1 and abs(gap) <= _MAX_SHIFT else None

    def _falling(self, top: Ratio, count: int) -> Ratio:
        return math.prod((self._shifted(top, -step) for step in range(count)), start=UNIT)

    def _factorial(self, top: Ratio) -> Ratio:
        if (small := self._shift(top, Ratio(ZERO))) is not None and small >= 0:
            return Ratio(Fraction(math.factorial(small)))
        for at, other in enumerate(self.generators):
            if other.kind is sympy.factorial and (shift := self._shift(top, other.args[0])) is not None:
                rest = self._falling(top, shift) * self._falling(other.args[0], -shift) ** -1
                return Ratio(ONE, {ring().gens[at]: 1}) * rest
        return self._atom(sympy.factorial, top)

    def _binomial(self, top: Ratio, bottom: Ratio) -> Ratio:
        rest = self.add([top, -bottom])
        for part in (bottom,) if (self.value(top) or 0) < 0 else (bottom, rest):
            if (count := self._shift(part, Ratio(ZERO))) is not None:
                return self._falling(top, count) * self._factorial(part) ** -1 if count >= 0 else Ratio(ZERO)
        self.generic = True  # the factorials below need 0 ≤ k ≤ n
        return self._factorial(top) * (self._factorial(bottom) * self._factorial(rest)) ** -1

    def _series(self, expr: Expr) -> Ratio:
        term, (index, low, high) = expr.args
        adding, count = isinstance(expr, Sum), self._shifted(self(core.subtract(high, low)), 1)

        def at(position: Expr) -> Ratio:
            self.budget.spend(20 * core.size(term))
            return self(core.substitute(term, {index: core.add(low, position)}))

        def combined(start: Expr, number: int) -> Ratio:
            terms = [at(core.add(start, S(step))) for step in range(number)]
            return self.add(terms) if adding else math.prod(terms, start=UNIT)

        if (fixed := self._shift(count, Ratio(ZERO))) is not None:
            return combined(S.Zero, fixed)
        if any(
            isinstance(node, Sum | Product) and index in core.symbols_in(node) for node in core.nodes(term)
        ):
            raise TooLarge  # an inner range may run backwards
        self.generic |= self.value(count) is None or count.number < 0
        degree = core.degree(term, index)
        if adding and degree is not None and degree <= 30:
            # Newton's formula: the sum of differences at the start, times binomials of the count.
            row, parts = [at(S(step)) for step in range(degree + 1)], []
            for order in range(1, degree + 2):
                parts.append(row[0] * self._binomial(count, Ratio(Fraction(order))))
                row = [self.add([after, -before]) for before, after in pairwise(row)]
            return self.add(parts)
        general = at(_POSITION)
        if (
            adding
            and general.number
            and (growth := self.value(at(_POSITION + 1) * general**-1)) not in (None, 1)
        ):
            return self.add([at(self.meaning(count)), -at(S.Zero)]) * Ratio(1 / (growth - 1))
        for place, other in enumerate(self.generators):
            shift = self._shift(count, other.args[1]) if other.kind is expr.func else None
            if shift is not None and self._gap(general, other.args[0]) == 0:
                extra = combined(self.meaning(other.args[1] if shift > 0 else count), abs(shift))
                known = Ratio(ONE, {ring().gens[place]: 1})
                if adding:
                    return self.add([known, extra if shift > 0 else -extra])
                return known * extra ** (1 if shift > 0 else -1)
        return self._generator(expr, lambda: Generator(expr.func, expr, (general, count)))
