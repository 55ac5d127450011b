"""Numerical zeros of a core expression in one symbol: found in floats, then enclosed at high precision."""

import contextlib
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise

import sympy
from sympy import Expr, S, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import Budget, TooLarge
from autograder.symbolic.algebra.evaluation import Evaluation, Point, value_at
from autograder.symbolic.algebra.reals import ZERO, Imprecise, Reals, Undefined, Unsure, approximate, sign

ROOT_BITS = 448
_MAX_ZEROS = 8
_EVEN = [step / 7.3 for step in range(-80, 81)]
_SPREAD = [
    way * 1.7**step
    for step in (-200, -90, -64, -56, -48, -40, *range(-30, 31), 40, 60, 120, 400)
    for way in (1, -1)
]


def _power(base: float, exponent: float) -> float:
    if base < 0 and exponent % 1:
        near = Fraction(exponent).limit_denominator(99)
        if near.denominator % 2 and math.isclose(near, exponent, rel_tol=1e-14):
            return math.pow(-base, exponent) * math.pow(-1, near.numerator)
    return math.pow(base, exponent)


_FLOATS: dict[object, Callable[..., float]] = {
    sympy.Add: lambda *terms: math.fsum(terms),
    sympy.Mul: lambda *factors: math.prod(factors),
    sympy.Pow: _power,
    sympy.Abs: abs,
    sympy.sign: lambda value: math.copysign(1, value),
    sympy.factorial: lambda value: math.gamma(value + 1),
    **{
        getattr(sympy, name): getattr(math, name)
        for name in ("exp", "log", "sin", "cos", "asin", "atan", "floor")
    },
}


def _in_floats(expr: Expr, x: Symbol, point: Point, budget: Budget) -> Callable[[float], float]:
    def compiled(node: Expr) -> Callable[[float], float]:
        if node == x:
            return float
        if x not in core.symbols_in(node):
            fixed = float(approximate(value_at(node, point, budget)))
            return lambda _: fixed
        if node.func not in _FLOATS:
            raise Unsure
        function, parts = _FLOATS[node.func], [compiled(arg) for arg in node.args]
        return lambda at: function(*[part(at) for part in parts])

    cost, whole = 1 + core.size(expr) // 2, compiled(expr)

    def value(at: float) -> float:
        budget.spend(cost)
        try:
            return whole(at)
        except (ValueError, OverflowError):
            return math.nan

    return value


def _crossings(function: Callable[[float], float], grid: Sequence[float]) -> list[float]:
    values = [(at, function(at)) for at in sorted(grid)]
    pairs = pairwise(pair for pair in values if pair[1])
    brackets = [(a, b) for (a, left), (b, right) in pairs if left < 0 < right or right < 0 < left]
    found = []
    for low, high in sorted(brackets, key=lambda ends: abs(sum(ends)))[:_MAX_ZEROS]:
        rising, worst = function(low) < 0, max(abs(function(low)), abs(function(high)))
        for _ in range(60):
            middle = (low + high) / 2
            low, high = (middle, high) if (function(middle) < 0) == rising else (low, middle)
        if abs(function(low)) <= worst:  # not a pole
            found.append(low)
    return found


def _refined(expr: Expr, x: Symbol, point: Point, near: float, budget: Budget) -> Expr | None:
    for unit, size in ((S.One, 1), (S.Pi, math.pi)):
        ratio = Fraction(near / size).limit_denominator(1000)
        guess = core.mul(core.number(ratio), unit)
        if math.isclose(ratio * size, near, rel_tol=1e-7, abs_tol=1e-9):
            with contextlib.suppress(Undefined, Unsure):
                if value_at(expr, {**point, x: guess}, budget) == ZERO:
                    return guess

    def height(at: Fraction) -> Fraction:
        value = Evaluation({**point, x: core.number(at)}, Reals(ROOT_BITS + 128, budget))(expr)
        return approximate(value) if sign(value) else ZERO

    width = Fraction(2) ** (math.frexp(near)[1] - ROOT_BITS)
    last, now = Fraction(near) * (1 + Fraction(1, 2**40)), Fraction(near)
    with contextlib.suppress(Imprecise, ZeroDivisionError):  # the secant has arrived
        before = height(last)
        for _ in range(12):
            here = height(now)
            last, before, now = (
                now,
                here,
                round((now - here * (now - last) / (here - before)) / width) * width,
            )
            if now == last or abs(now - last) > abs(last):
                break
    low, high = now - 4 * width, now + 4 * width
    return core.Between(core.number(low), core.number(high)) if height(low) * height(high) < 0 else None


def scan(expr: Expr, x: Symbol, point: Point, borders: Sequence[float], budget: Budget) -> list[Expr]:
    """Candidates for the zeros nearest to 0. Where a zero only touches the axis, it is a derivative's too."""
    chain = [expr]
    with contextlib.suppress(TooLarge):
        while len(chain) < 3 and core.size(slope := core.differentiate(chain[-1], x)) < 300:
            chain.append(slope)
    grid = _EVEN + [border + offset for border in {0.0, *borders[:4]} for offset in _SPREAD]
    function, found = _in_floats(expr, x, point, budget), []
    turns: list[float] = []
    for link in reversed(chain):
        crossings = _crossings(
            _in_floats(link, x, point, budget), turns + (grid if link is expr else grid[::3])
        )
        turns += crossings  # two close zeros lie on either side of a turning point
        for near in crossings:
            step = 0.01 * max(abs(near), 1e-3)
            if link is expr or abs(function(near)) <= 1e-4 * abs(function(near + step)):
                with contextlib.suppress(Undefined, Unsure):
                    found.append(_refined(link, x, point, near, budget))
    return [zero for zero in found if zero is not None]
