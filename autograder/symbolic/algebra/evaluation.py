"""The value of a core expression at a point."""

import math
import zlib
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import TypeVar

import sympy
from sympy import Expr, Product, S, Sum, Symbol
from sympy.core.function import AppliedUndef

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import Budget, TooLarge
from autograder.symbolic.algebra.reals import (
    ZERO,
    Imprecise,
    Reals,
    Undefined,
    Unsure,
    Value,
    approximate,
    is_whole,
    sign,
)

Point = Mapping[Symbol, Expr]  # a coordinate may be an expression in those before it
T = TypeVar("T")

PRECISION = 256
MAX_PRECISION = 12_000
MAX_TERMS = 20_000

_METHODS: dict[object, Callable[..., Value]] = {
    sympy.Add: Reals.add,
    sympy.Mul: Reals.multiply,
    sympy.Pow: Reals.power,
    sympy.exp: Reals.exp,
    sympy.log: Reals.log,
    sympy.sin: Reals.sin,
    sympy.cos: Reals.cos,
    sympy.asin: Reals.asin,
    sympy.atan: Reals.atan,
    sympy.Abs: Reals.absolute,
    sympy.sign: lambda _, value: Fraction(sign(value)),
    sympy.floor: Reals.floor,
    sympy.factorial: Reals.factorial,
    sympy.binomial: Reals.binomial,
    core.Between: Reals.between,
}


def newton_weights(count: int, degree: int) -> list[int]:
    """Weights on a polynomial's first `degree + 1` values that give the sum of its first `count`."""
    return [
        sum(
            (-1) ** (order - at) * math.comb(order, at) * math.comb(count, order + 1)
            for order in range(at, degree + 1)
        )
        for at in range(degree + 1)
    ]


class Evaluation:
    """Values at one point and precision. Raises `Undefined` outside the domain, or else `Unsure`."""

    def __init__(self, point: Point, reals: Reals, outer: "Evaluation | None" = None) -> None:
        self.point, self.reals, self.outer = point, reals, outer
        self.known: dict[Expr, Value] = {}
        self.applied: dict[tuple[str, tuple[Fraction, ...]], Fraction] = outer.applied if outer else {}

    def __call__(self, expr: Expr) -> Value:
        if expr not in self.known:
            self.reals.budget.spend(4)
            self.known[expr] = self._value(expr)
        return self.known[expr]

    def _value(self, expr: Expr) -> Value:
        if expr.is_Rational:
            return Fraction(expr.p, expr.q)
        if (
            self.outer
            and core.symbols_in(expr).isdisjoint(self.point)
            and not isinstance(expr, Sum | Product)
        ):
            return self.outer(expr)
        if expr.is_Symbol and expr in self.point:
            return self(self.point[expr])
        if self._is_a_convention(expr):
            raise Undefined
        if expr.func in _METHODS:
            return _METHODS[expr.func](self.reals, *map(self, expr.args))
        if expr is S.Pi:
            return self.reals.pi()
        if isinstance(expr, Sum | Product) and len(expr.limits) == 1:
            return self._series(expr)
        if isinstance(expr, AppliedUndef):
            return self._unknown_function(expr)
        raise Undefined if expr in (S.ImaginaryUnit, S.ComplexInfinity, S.NaN) else Unsure

    def _is_a_convention(self, expr: Expr) -> bool:
        """A claim about x^a or (n choose k) is not refuted by 0⁰, or by a negative whole n."""
        if expr.is_Pow and not self.outer and core.symbols_in(expr.exp):
            return self(expr.exp) == ZERO == self(expr.base)
        if expr.func is sympy.binomial and core.symbols_in(expr.args[0]) and core.symbols_in(expr.args[1]):
            return is_whole(top := self(expr.args[0])) and sign(top) < 0
        return False

    def _unknown_function(self, expr: Expr) -> Value:
        """Any values will do, since some polynomial takes them all."""
        args = tuple(approximate(self(arg)).limit_denominator(10**15) for arg in expr.args)
        seed = zlib.crc32(f"{expr.name}{[hash(arg) * 2 + (arg == -1) for arg in args]}".encode())
        return self.applied.setdefault((expr.name, args), Fraction(seed % 89 - 30))

    def _series(self, expr: Expr) -> Value:
        term, (index, *ends) = expr.args
        low, high = map(self, ends)
        if not (is_whole(low) and is_whole(high)):
            raise Undefined if isinstance(low, Fraction) and isinstance(high, Fraction) else Unsure
        first, count = approximate(low), int(approximate(high) - approximate(low)) + 1
        if count < 1 and not self.outer and any(map(core.symbols_in, ends)):
            raise Undefined  # whoever sums from 1 to n means n ≥ 1

        def terms(number: int) -> list[Value]:
            if number > MAX_TERMS:
                raise Unsure
            return [
                Evaluation({index: core.number(first + step)}, self.reals, self)(term)
                for step in range(number)
            ]

        if isinstance(expr, Product):
            return self.reals.multiply(*terms(count))
        degree = core.degree(term, index)
        if degree is None or degree > 60 or count <= degree + 1:
            return self.reals.add(*terms(count))
        self.reals.budget.spend(degree**2 * (4 + count.bit_length() ** 2 // 500))
        weights = map(Fraction, newton_weights(count, degree))
        return self.reals.add(*map(self.reals.multiply, weights, terms(degree + 1)))


def at_point(point: Point, budget: Budget, ask: Callable[[Evaluation], T]) -> T:
    """Ask a question about the values at a point, with as much precision as it turns out to need."""
    precision = PRECISION
    while True:
        reals = Reals(precision, budget)
        try:
            return ask(Evaluation(point, reals))
        except Imprecise:
            precision = max(2 * precision, 2 * reals.spread + PRECISION)
            if precision > MAX_PRECISION:
                raise Unsure from None


def value_at(expr: Expr, point: Point, budget: Budget) -> Value:
    return at_point(point, budget, lambda value: value(expr))


def constant(expr: Expr) -> Value | None:
    """The value of an expression without symbols, if that is beyond doubt."""

    def ask(value: Evaluation) -> Value | None:
        result = value(expr)
        return None if value.applied or (value.reals.guessed and result == ZERO) else result

    try:
        return at_point({}, Budget(5_000), ask)
    except (Undefined, Unsure, TooLarge):
        return None
