"""Real arithmetic: exact while the numbers are rational and small, and in enclosing intervals after that."""

import math
from fractions import Fraction
from typing import Any

from mpmath import libmp
from mpmath.libmp import libmpi
from sympy import integer_nthroot

from autograder.symbolic.algebra.budget import Budget

Interval = tuple[Any, Any]  # two of mpmath's raw floats
Value = Fraction | Interval

ZERO, ONE, HALF = Fraction(0), Fraction(1), Fraction(1, 2)
EXACT_BITS = 16_384
_MARGIN = 96  # bits that must cancel, beyond the spread, before a difference counts as zero
_BOUNDLESS = 1 << 60


class Undefined(Exception):
    """There is no real value here."""


class Unsure(Exception):
    """The value cannot be worked out here."""


class Imprecise(Unsure):
    """More precision may help."""


def bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _scale(end: Any) -> int:
    return int(end[2] + end[3]) if end[1] else -_BOUNDLESS if end == libmp.fzero else _BOUNDLESS


def magnitude(value: Value) -> int:
    """About log₂ of the absolute value."""
    if isinstance(value, Fraction):
        return value.numerator.bit_length() - value.denominator.bit_length()
    return max(map(_scale, value))


def sign(value: Value) -> int:
    if isinstance(value, Fraction):
        return (value.numerator > 0) - (value.numerator < 0)
    low, high = map(libmp.mpf_sign, value)
    if low != high or not low:
        raise Imprecise
    return int(low)


def approximate(value: Value) -> Fraction:
    if isinstance(value, Fraction):
        return value
    if any(abs(_scale(end)) > EXACT_BITS for end in value):
        raise Unsure
    return Fraction(*libmp.to_rational(value[0]))


def is_whole(value: Value) -> bool:
    return isinstance(value, Fraction) and value.denominator == 1


class Reals:
    """The operations at one precision.

    Intervals cannot show that a value is zero. One that cancels far below every scale met so far (the
    `spread`) is taken for zero, and `guessed` records that this happened.
    """

    def __init__(self, precision: int, budget: Budget) -> None:
        self.precision, self.budget = precision, budget
        self.spread = 0
        self.guessed = False
        self._step = 12 + precision**2 // 100_000
        self._series = 40 + precision // 3 + precision**2 // 3_000

    def enclose(self, value: Value) -> Interval:
        if not isinstance(value, Fraction):
            return value
        self.budget.spend(self._step + bits(value) // 64)
        self.spread = max(self.spread, bits(value))
        return self.between(value, value)

    def between(self, low: Fraction, high: Fraction) -> Interval:
        return (
            libmp.from_rational(low.numerator, low.denominator, self.precision, libmp.round_floor),
            libmp.from_rational(high.numerator, high.denominator, self.precision, libmp.round_ceiling),
        )

    def _exact(self, number: Fraction) -> Value:
        length = bits(number)
        self.budget.spend(4 + length // 64 + length**2 // 200_000)
        return number if length <= EXACT_BITS else self.enclose(number)

    def _settled(self, result: Interval, scale: int) -> Value:
        if libmp.mpf_sign(result[0]) * libmp.mpf_sign(result[1]) > 0:
            return result
        if magnitude(result) > scale - _MARGIN - 2 * self.spread:
            raise Imprecise
        self.guessed = True
        return ZERO

    def add(self, *terms: Value) -> Value:
        exact, inexact = ZERO, []
        for term in terms:
            if isinstance(term, Fraction):
                term = self._exact(exact + term)
                exact = term if isinstance(term, Fraction) else ZERO
            if not isinstance(term, Fraction):
                inexact.append(term)
        if not inexact:
            return exact
        if exact:
            inexact.append(self.enclose(exact))
        self.budget.spend(self._step * len(inexact))
        scales = [magnitude(term) for term in inexact]
        self.spread = max(self.spread, max(scales) - min(scales))
        total = inexact[0]
        for term in inexact[1:]:
            total = libmpi.mpi_add(total, term, self.precision)
        return self._settled(total, max(scales))

    def subtract(self, left: Value, right: Value) -> Value:
        return self.add(left, self.negate(right))

    def negate(self, value: Value) -> Value:
        return -value if isinstance(value, Fraction) else libmpi.mpi_neg(value)

    def absolute(self, value: Value) -> Value:
        return self.negate(value) if sign(value) < 0 else value

    def multiply(self, *factors: Value) -> Value:
        if not all(factors):
            return ZERO
        result, *others = factors or [ONE]
        for factor in others:
            if isinstance(result, Fraction) and isinstance(factor, Fraction):
                result = self._exact(result * factor)
            else:
                self.budget.spend(self._step)
                result = libmpi.mpi_mul(self.enclose(result), self.enclose(factor), self.precision)
        return result

    def divide(self, top: Value, bottom: Value) -> Value:
        return self.multiply(top, self.power(bottom, -ONE))

    def power(self, base: Value, exponent: Value) -> Value:
        """0⁰ is 1, and a negative number has the odd roots only."""
        if exponent == ZERO or base == ONE:
            return ONE
        if base == ZERO:
            if sign(exponent) < 0:
                raise Undefined
            return ZERO
        if sign(base) < 0:
            return self._power_of_negative(base, exponent)
        if isinstance(exponent, Fraction) and bits(exponent) < 64:
            if exponent.denominator > 1:
                base = self._root(base, exponent.denominator)
            count = exponent.numerator
            if isinstance(base, Fraction) and bits(base) * abs(count) <= EXACT_BITS:
                return self._exact(base**count)
            self.budget.spend(self._step * count.bit_length())
            result: Interval = libmpi.mpi_pow_int(self.enclose(base), count, self.precision)
            return result
        return self.exp(self.multiply(exponent, self.log(base)))

    def _power_of_negative(self, base: Value, exponent: Value) -> Value:
        if not isinstance(exponent, Fraction):
            if magnitude(exponent) > self.precision // 4:
                raise Unsure
            exponent = self.rational(exponent) or exponent
        if not isinstance(exponent, Fraction) or exponent.denominator % 2 == 0:
            raise Undefined
        result = self.power(self.negate(base), exponent)
        return self.negate(result) if exponent.numerator % 2 else result

    def rational(self, value: Value) -> Fraction | None:
        """The simple fraction that the value seems to be."""
        if isinstance(value, Fraction):
            return value
        if abs(magnitude(value)) > self.precision // 4:
            return None
        self.budget.spend(60)
        near = approximate(value).limit_denominator(10_000)
        if libmp.mpf_lt(self.enclose(near)[1], value[0]) or libmp.mpf_lt(value[1], self.enclose(near)[0]):
            return None
        return near if self.subtract(value, near) == ZERO else None

    def _root(self, base: Value, order: int) -> Value:
        if isinstance(base, Fraction) and order < max(bits(base), 3):
            self.budget.spend(10 + bits(base) ** 2 // 50_000)
            top, bottom = (integer_nthroot(part, order) for part in base.as_integer_ratio())
            if top[1] and bottom[1]:
                return Fraction(top[0], bottom[0])
        if order > 2:
            return self.exp(self.multiply(Fraction(1, order), self.log(base)))
        self.budget.spend(3 * self._step)
        result: Interval = libmpi.mpi_sqrt(self.enclose(base), self.precision)
        return result

    def _apply(self, function: Any, value: Value) -> Value:
        self.budget.spend(self._series)
        self.spread = max(self.spread, abs(magnitude(value)))
        return self._settled(function(self.enclose(value), self.precision), 0)

    def pi(self) -> Value:
        result: Interval = libmpi.mpi_pi(self.precision)
        return result

    def exp(self, value: Value) -> Value:
        if value == ZERO:
            return ONE
        if magnitude(value) < 64:
            return self._apply(libmpi.mpi_exp, value)
        if libmp.mpf_lt(self.enclose(value)[0], libmp.from_int(_BOUNDLESS)):
            raise Unsure
        return libmp.from_man_exp(1, _BOUNDLESS), libmp.finf

    def log(self, value: Value) -> Value:
        if sign(value) <= 0:
            raise Undefined
        return ZERO if value == ONE else self._apply(libmpi.mpi_log, value)

    def sin(self, value: Value) -> Value:
        return ZERO if value == ZERO else self._apply(libmpi.mpi_sin, self._angle(value))

    def cos(self, value: Value) -> Value:
        return ONE if value == ZERO else self._apply(libmpi.mpi_cos, self._angle(value))

    def _angle(self, value: Value) -> Value:
        if abs(magnitude(value)) > self.precision:
            self.spread = max(self.spread, abs(magnitude(value)))
            raise Imprecise
        return value

    def atan(self, value: Value) -> Value:
        return ZERO if value == ZERO else self._apply(libmpi.mpi_atan, value)

    def asin(self, value: Value) -> Value:
        cosine = self.power(self.subtract(ONE, self.multiply(value, value)), HALF)
        return self.multiply(Fraction(2), self.atan(self.divide(value, self.add(ONE, cosine))))

    def floor(self, value: Value) -> Value:
        value = self.rational(value) or value
        if isinstance(value, Fraction):
            return Fraction(math.floor(value))
        low, high = (libmp.mpf_floor(end) for end in value)
        if low != high:
            raise Imprecise
        return ZERO if low == libmp.fzero else approximate((low, high))

    def factorial(self, value: Value) -> Value:
        if isinstance(value, Fraction) and value.denominator == 1:
            if value < 0:
                raise Undefined
            if value < 1500:
                return self._exact(Fraction(math.factorial(value.numerator)))
        if magnitude(value) > 64 or approximate(value) < -50 or self.precision > 1024:
            raise Unsure
        self.budget.spend(20 * self._series)
        return self._apply(libmpi.mpi_factorial, value)

    def binomial(self, top: Value, bottom: Value) -> Value:
        rest = self.subtract(top, bottom)
        counts = [int(approximate(part)) for part in (bottom, rest) if is_whole(part)]
        if is_whole(top) and sign(top) < 0:
            counts = counts[:1]  # a negative top has no symmetry
        if counts and min(counts) < 0:
            return ZERO
        if counts and min(counts) < 1500:
            falling = [self.subtract(top, Fraction(step)) for step in range(min(counts))]
            return self.divide(self.multiply(*falling), self.factorial(Fraction(min(counts))))
        return self.divide(self.factorial(top), self.multiply(self.factorial(bottom), self.factorial(rest)))
