"""A small language of unevaluated SymPy nodes, with the meaning that they have over the reals.

SymPy's automatic evaluation works over the complex numbers and has no bound on its cost, so everything is
lowered to sums, products, powers and a few functions, and is built with `evaluate=False` from then on.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import sympy
from sympy import Add, Expr, Mul, Pow, Product, Rational, S, Sum, Symbol
from sympy.core.function import AppliedUndef

from autograder.symbolic.algebra.budget import TooLarge

MAX_NODES = 20_000
MAX_ORDER = 50
CACHE = 4096
_FOLDED_BITS = 2_000


class Between(sympy.Function):  # type: ignore[misc]
    """A number that is known only to lie between two very close fractions."""


def number(value: Fraction | int) -> Expr:
    return Rational(value.numerator, value.denominator)


def add(*terms: Expr) -> Expr:
    return Add(*(term for term in terms if term is not S.Zero), evaluate=False)


def mul(*factors: Expr) -> Expr:
    return Mul(*(factor for factor in factors if factor is not S.One), evaluate=False)


def power(base: Expr, exponent: Expr | int) -> Expr:
    return base if exponent == 1 else Pow(base, exponent, evaluate=False)


def call(function: Any, *args: Expr) -> Expr:
    return function(*args, evaluate=False)


def minus(expr: Expr) -> Expr:
    return -expr if expr.is_Rational else mul(S.NegativeOne, expr)


def subtract(left: Expr, right: Expr) -> Expr:
    return add(left, minus(right))


def divide(top: Expr, bottom: Expr) -> Expr:
    return mul(top, power(bottom, -1))


def series(kind: Any, *args: Expr) -> Expr:
    node = Expr.__new__(kind, *args)  # SymPy's own constructor works on the term
    node.is_commutative = True
    return node


def with_args(expr: Expr, args: list[Expr]) -> Expr:
    """A node of the same kind on other arguments."""
    if expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Function:
        return call(expr.func, *args)
    if isinstance(expr, Sum | Product):
        return series(expr.func, *args)
    return expr.func(*args)


@lru_cache(CACHE)
def size(expr: Expr) -> int:
    return 1 + sum(map(size, expr.args))


@lru_cache(CACHE)
def symbols_in(expr: Expr) -> frozenset[Symbol]:
    """As `free_symbols`, but a subexpression that is shared is visited once."""
    if expr.is_Symbol:
        return frozenset([expr])
    found = frozenset[Symbol]().union(*map(symbols_in, expr.args))
    if isinstance(expr, Sum | Product) and len(expr.limits) == 1:
        index, *ends = expr.limits[0]
        return (found - {index}).union(*map(symbols_in, ends))
    return found


def nodes(*exprs: Expr) -> list[Expr]:
    """Each distinct subexpression, inner ones first."""
    seen: dict[Expr, None] = {}

    def visit(expr: Expr) -> None:
        if expr not in seen:
            for arg in expr.args:
                visit(arg)
            seen[expr] = None

    for expr in exprs:
        visit(expr)
    return list(seen)


def substitute(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Put in values. Lowering gives every sum an index of its own, so none can be captured."""
    done = dict(values)
    for node in nodes(expr):
        if node not in done:
            args = [done[arg] for arg in node.args]
            done[node] = node if args == list(node.args) else with_args(node, args)
    return done[expr]


def _exp(u: Expr) -> Expr:
    return call(sympy.exp, u)


def _sinh(u: Expr) -> Expr:
    return mul(S.Half, subtract(_exp(u), _exp(minus(u))))


def _cosh(u: Expr) -> Expr:
    return mul(S.Half, add(_exp(u), _exp(minus(u))))


def _acos(u: Expr) -> Expr:
    return subtract(mul(S.Half, S.Pi), call(sympy.asin, u))


def _area(u: Expr, shift: Expr) -> Expr:
    return call(sympy.log, add(u, power(add(power(u, 2), shift), S.Half)))


def _atanh(u: Expr) -> Expr:
    return mul(S.Half, call(sympy.log, divide(add(S.One, u), subtract(S.One, u))))


def _max(a: Expr, b: Expr) -> Expr:
    return mul(S.Half, add(a, b, call(sympy.Abs, subtract(a, b))))


_REWRITES: dict[Any, Callable[..., Expr]] = {
    sympy.tan: lambda u: divide(call(sympy.sin, u), call(sympy.cos, u)),
    sympy.cot: lambda u: divide(call(sympy.cos, u), call(sympy.sin, u)),
    sympy.sec: lambda u: power(call(sympy.cos, u), -1),
    sympy.csc: lambda u: power(call(sympy.sin, u), -1),
    sympy.acos: _acos,
    sympy.acot: lambda u: mul(S.Half, S.Pi) if u == 0 else call(sympy.atan, power(u, -1)),
    sympy.asec: lambda u: _acos(power(u, -1)),
    sympy.acsc: lambda u: call(sympy.asin, power(u, -1)),
    sympy.sinh: _sinh,
    sympy.cosh: _cosh,
    sympy.tanh: lambda u: divide(_sinh(u), _cosh(u)),
    sympy.coth: lambda u: divide(_cosh(u), _sinh(u)),
    sympy.sech: lambda u: power(_cosh(u), -1),
    sympy.csch: lambda u: power(_sinh(u), -1),
    sympy.asinh: lambda u: _area(u, S.One),
    sympy.acosh: lambda u: _area(u, S.NegativeOne),
    sympy.atanh: _atanh,
    sympy.acoth: lambda u: _atanh(power(u, -1)),
    sympy.asech: lambda u: _area(power(u, -1), S.NegativeOne),
    sympy.acsch: lambda u: _area(power(u, -1), S.One),
    sympy.log: lambda u, *base: reduce(divide, [call(sympy.log, part) for part in (u, *base)]),
    sympy.ceiling: lambda u: minus(call(sympy.floor, minus(u))),
    sympy.gamma: lambda u: call(sympy.factorial, add(u, S.NegativeOne)),
    sympy.Mod: lambda a, b: subtract(a, mul(b, call(sympy.floor, divide(a, b)))),
    sympy.Max: lambda *args: reduce(_max, args),
    sympy.Min: lambda *args: minus(reduce(_max, map(minus, args))),
}


@lru_cache(CACHE)
def lower(expr: Expr) -> Expr:
    """The expression in the core language. A part that has no such form stays as it is."""
    try:
        return _sized(_lower(expr))
    except TooLarge:
        return expr


def _sized(expr: Expr) -> Expr:
    if size(expr) > MAX_NODES:
        raise TooLarge
    return expr


def _lower(expr: Expr) -> Expr:
    if expr is S.Exp1:
        return _exp(S.One)
    if expr.is_Float:
        return Rational(str(expr))
    if isinstance(expr, sympy.Derivative):
        return _lower_derivative(expr)
    if isinstance(expr, sympy.Subs):
        return substitute(lower(expr.expr), dict(zip(expr.variables, map(lower, expr.point), strict=True)))
    if isinstance(expr, Sum | Product):
        return _lower_series(expr)
    if expr.func in _REWRITES:
        return _REWRITES[expr.func](*map(lower, expr.args))
    if expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Function:
        args = [lower(arg) for arg in expr.args]
        if _is_small_arithmetic(expr, args):
            return expr.func(*args)
        return expr if args == list(expr.args) else with_args(expr, args)
    return expr


def _is_small_arithmetic(expr: Expr, args: list[Expr]) -> bool:
    if expr.is_Function or not all(arg.is_Rational for arg in args):
        return False
    length = sum(max(abs(arg.p), arg.q).bit_length() for arg in args)
    if expr.is_Pow:
        return bool(args[0].p and args[1].q == 1 and length * abs(args[1].p) <= _FOLDED_BITS)
    return bool(length <= _FOLDED_BITS)


def _lower_series(expr: Expr) -> Expr:
    result = lower(expr.function)
    for index, low, high in expr.limits:
        depth = sum(isinstance(node, Sum | Product) for node in nodes(result))
        own = Symbol(f"index {depth}", integer=True)
        limits = sympy.Tuple(own, lower(low), lower(high))
        result = with_args(expr, [substitute(result, {index: own}), limits])
    return result


def _lower_derivative(expr: Expr) -> Expr:
    result = function = lower(expr.expr)
    for variable, order in expr.variable_count:
        if not (variable.is_Symbol and order.is_Integer and order <= MAX_ORDER):
            return expr
        for _ in range(order):
            result = _sized(differentiate(result, variable))
    # Zero times the function: the derivative exists only where the function does.
    return add(result, mul(S.Zero, function))


_SLOPES: dict[Any, Callable[[Expr], Expr]] = {
    sympy.exp: _exp,
    sympy.log: lambda u: power(u, -1),
    sympy.sin: lambda u: call(sympy.cos, u),
    sympy.cos: lambda u: minus(call(sympy.sin, u)),
    sympy.asin: lambda u: power(subtract(S.One, power(u, 2)), -S.Half),
    sympy.atan: lambda u: power(add(S.One, power(u, 2)), -1),
    sympy.Abs: lambda u: divide(u, call(sympy.Abs, u)),
    sympy.sign: lambda u: divide(S.Zero, u),
}


@lru_cache(CACHE)
def differentiate(expr: Expr, x: Symbol) -> Expr:
    """The derivative over the reals. Raises `TooLarge` where there is none in the core language."""
    if x not in symbols_in(expr):
        return S.Zero
    if expr == x:
        return S.One
    args = expr.args
    if expr.is_Add:
        return add(*(differentiate(term, x) for term in args))
    if expr.is_Mul:
        if len(args) * size(expr) > MAX_NODES:
            raise TooLarge
        return add(*(_chain(mul(*args[:at], *args[at + 1 :]), arg, x) for at, arg in enumerate(args)))
    if expr.is_Pow:
        base, exponent = args
        lowered = exponent - 1 if exponent.is_Rational else add(exponent, S.NegativeOne)
        by_base = _chain(mul(exponent, power(base, lowered)), base, x)
        return add(by_base, _chain(mul(expr, call(sympy.log, base)), exponent, x))
    if expr.func in _SLOPES:
        return _chain(_SLOPES[expr.func](args[0]), args[0], x)
    if isinstance(expr, AppliedUndef):
        return add(*(_chain(_partial(expr, at), arg, x) for at, arg in enumerate(args)))
    if isinstance(expr, Sum | Product) and x not in symbols_in(args[1]):
        term, limits = args
        slope = differentiate(term, x)
        if isinstance(expr, Sum):
            return with_args(expr, [slope, limits])
        return mul(expr, series(Sum, divide(slope, term), limits))
    raise TooLarge


def _chain(outer: Expr, inner: Expr, x: Symbol) -> Expr:
    slope = differentiate(inner, x)
    return S.Zero if slope is S.Zero else mul(outer, slope)


def _partial(applied: Expr, at: int) -> Expr:
    """An unknown function's derivative is another unknown function: f′, or f′1′2 with several arguments."""
    name, *marks = applied.name.split("′")
    marks.append(str(at + 1) if len(applied.args) > 1 else "")
    return sympy.Function("′".join([name, *sorted(marks)]))(*applied.args)


@lru_cache(CACHE)
def degree(expr: Expr, x: Symbol) -> int | None:
    """A bound on the degree in `x`, or None for what is not plainly a polynomial."""
    if x not in symbols_in(expr):
        return 0
    if expr == x:
        return 1
    if expr.is_Pow and expr.exp.is_Integer and expr.exp >= 0:
        inner = degree(expr.base, x)
        return None if inner is None else inner * int(expr.exp)
    if not (expr.is_Add or expr.is_Mul):
        return None
    parts = [part for arg in expr.args if (part := degree(arg, x)) is not None]
    if len(parts) < len(expr.args):
        return None
    return max(parts) if expr.is_Add else sum(parts)
