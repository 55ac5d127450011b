"""Build SymPy values from students' text without SymPy's automatic evaluation doing harm.

Ordinary input gives ordinary SymPy expressions. A part that SymPy would blow up (9^9^9) or turn complex (√-4)
is wrapped in `Held`, and one whose domain it would forget (x/x, √x²) in `Kept`. Both mean just their argument.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sympy
from sympy import Add, Expr, Mul, Pow, S

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.core import Held, Kept
from autograder.symbolic.algebra.domain import conditions, least_sign
from autograder.symbolic.algebra.evaluation import constant
from autograder.symbolic.algebra.reals import magnitude

__all__ = ["FUNCTIONS", "Held", "Kept", "function", "plain", "power", "product", "rebuild", "total"]

_MAX_BITS = 8_000  # Python refuses to print numbers that are much longer
_MAX_DEGREE = 64
_MAX_TERMS = 500
_MAX_DEPTH = 7
_MAX_FACTORIAL = 900

_CIRCULAR = ["sin", "cos", "tan", "cot", "sec", "csc"]
_HYPERBOLIC = [f"{name}h" for name in _CIRCULAR]
_OTHERS = ["exp", "log", "sqrt", "cbrt", "root", "sign", "floor", "ceiling", "factorial", "binomial", "gamma"]

# Each spelling, with the name that SymPy has for it.
FUNCTIONS: dict[str, str] = {
    **{name: name for name in [*_CIRCULAR, *_HYPERBOLIC, *_OTHERS, "Abs", "Max", "Min", "Mod"]},
    **{prefix + name: f"a{name}" for name in _CIRCULAR + _HYPERBOLIC for prefix in ("a", "arc")},
    **{f"ar{name}": f"a{name}" for name in _HYPERBOLIC},
    "ln": "log", "lg": "log10", "log10": "log10", "log2": "log2", "cosec": "csc", "cosech": "csch",
    "arccosec": "acsc", "abs": "Abs", "sgn": "sign", "ceil": "ceiling", "binom": "binomial",
    "max": "Max", "min": "Min",
}
_ARITIES = {
    "log": (1, 2),
    "root": (2,),
    "binomial": (2,),
    "Mod": (2,),
    "Max": range(1, 9),
    "Min": range(1, 9),
}
_NOT_REAL = (S.ImaginaryUnit, S.ComplexInfinity, S.NaN, sympy.re, sympy.im, sympy.arg, sympy.AccumBounds)


class _Bulk(NamedTuple):
    """What SymPy would meet if it multiplied an expression out. It cannot see into what is held."""

    terms: int = 1
    degree: int = 1
    depth: int = 0
    bits: int = 0


@lru_cache(core.CACHE)
def _bulk(expr: Expr) -> _Bulk:
    if expr.is_Rational:
        return _Bulk(degree=0, bits=max(abs(expr.p), expr.q).bit_length())
    if not expr.args or isinstance(expr, Held):
        return _Bulk()
    terms, degrees, depths, lengths = zip(*map(_bulk, expr.args), strict=True)
    if expr.is_Add:
        return _Bulk(sum(terms), max(degrees), max(depths), max(lengths))
    if expr.is_Mul:
        return _Bulk(math.prod(terms), sum(degrees), max(depths), max(lengths))
    if expr.is_Pow and expr.exp.is_Rational:
        count = min(abs(expr.exp.p), _MAX_DEGREE + 1)
        return _Bulk(math.comb(terms[0] + count - 1, count), degrees[0] * count, depths[0] + 1, lengths[0])
    return _Bulk(max(terms), max(*degrees, 1), max(depths) + 1, max(lengths))


def _hold(expr: Expr) -> Expr:
    return expr if type(expr) is Held else Held(expr)


def _tamed(expr: Expr, bits: int = _MAX_BITS) -> Expr:
    """The expression, held if SymPy's questions about it (is it positive? is it zero?) could be costly."""
    bulk = _bulk(expr)
    if bulk.terms > _MAX_TERMS or bulk.degree > _MAX_DEGREE or bulk.depth > _MAX_DEPTH or bulk.bits > bits:
        return _hold(expr)
    if expr.args and expr.is_number:
        value = constant(core.lower(expr))
        if (
            value is None
            or abs(magnitude(value)) > 64
            or bulk.depth > 2
            or expr.has(sympy.Sum, sympy.Product)
        ):
            return _hold(expr)
    return expr


def _keeping_domain(build: Callable[..., Expr], operands: Sequence[Expr]) -> Expr:
    result = build(*operands)
    needed = [conditions(core.lower(operand)) for operand in operands]
    if not any(needed) or set().union(*needed) <= set(conditions(core.lower(result))):
        return result
    if any(operand.has(sympy.Indexed) for operand in operands):
        return result
    pairs = zip(operands, needed, strict=True)
    return build(*(Kept(operand) if needs or operand is S.Zero else operand for operand, needs in pairs))


def _directly(build: Callable[..., Expr], operands: Sequence[Expr]) -> Expr:
    return build(*operands)


def _real(build: Callable[..., Expr]) -> Callable[..., Expr]:
    def checked(*operands: Expr) -> Expr:
        result = build(*operands)
        return build(*map(_hold, operands)) if result.has(*_NOT_REAL) or result.is_infinite else result

    return checked


def _combine(operation: Any, operands: Iterable[Expr], evaluate: Callable[..., Expr]) -> Expr:
    operands = list(operands)
    if sum(_bulk(operand).bits for operand in operands) > _MAX_BITS:
        operands = [_tamed(operand, bits=_MAX_BITS // len(operands)) for operand in operands]
    return evaluate(operation, operands)


def _power(base: Expr, exponent: Expr, evaluate: Callable[..., Expr]) -> Expr:
    if base is S.Exp1:
        return _apply(sympy.exp, [exponent], evaluate)
    base = _tamed(base, bits=_MAX_BITS if exponent.is_Integer else 64)
    if not exponent.is_Rational:
        exponent = _tamed(exponent, bits=10)
    elif _bulk(base).bits * abs(exponent.p) > _MAX_BITS or exponent.q > 4 or (abs(exponent.p) > _MAX_DEGREE and not base.is_Rational):
        exponent = Held(exponent)
    elif exponent.q == 3 and least_sign(base) < 0:
        # SymPy's cube root of a negative number is complex.
        if base.is_Rational:
            return (-1) ** abs(exponent.p) * Pow(-base, exponent)
        exponent = Held(exponent)
    if not exponent.is_Integer and conditions(core.lower(base)) and not base.has(sympy.Indexed):
        base = evaluate(Kept, [base]) if evaluate is _keeping_domain else base
    return evaluate(_real(Pow), [base, exponent])


def _apply(head: Any, args: Sequence[Expr], evaluate: Callable[..., Expr]) -> Expr:
    args = [_tamed(arg, bits=64) for arg in args]
    if head is sympy.exp:
        # exp(a·log(b)) becomes b^a
        args = [_tamed(arg, bits=6) if arg.has(sympy.log) else arg for arg in args]
    elif head in (sympy.factorial, sympy.gamma, sympy.binomial):
        small = [arg.is_Rational and max(abs(arg.p), arg.q**3) <= _MAX_FACTORIAL for arg in args]
        args = [_hold(arg) if arg.is_number and not ok else arg for arg, ok in zip(args, small, strict=True)]
    elif head is sympy.Abs and evaluate is _keeping_domain and conditions(core.lower(args[0])):
        args = [Kept(args[0])]  # or SymPy would take the modulus of a complex number
    if head in (sympy.exp, sympy.log, sympy.Abs) or all(arg.is_number and core.size(arg) < 9 for arg in args):
        return evaluate(_real(head), args)
    return core.call(head, *args)


def total(terms: Iterable[Expr]) -> Expr:
    return _combine(Add, terms, _keeping_domain)


def product(factors: Iterable[Expr]) -> Expr:
    return _combine(Mul, factors, _keeping_domain)


def power(base: Expr, exponent: Expr) -> Expr:
    return _power(S(base), S(exponent), _keeping_domain)


def function(name: str, *args: Expr) -> Expr:
    """Apply one of `FUNCTIONS`. The wrong number of arguments raises `ValueError`, in a student's words."""
    known = FUNCTIONS[name]
    if len(args) not in _ARITIES.get(known, (1,)):
        raise ValueError(f"{name} cannot take {len(args)} argument{'s' * (len(args) != 1)}.")
    match known, args:
        case "sqrt" | "cbrt", [radicand]:
            return power(radicand, S.One / (2 if known == "sqrt" else 3))
        case "root", [radicand, order]:
            return power(radicand, power(order, S.NegativeOne))
        case "log10" | "log2", [number]:
            return function("log", number, S(int(known.removeprefix("log"))))
        case "log", [number, base]:
            return product([function("log", number), power(function("log", base), S.NegativeOne)])
    return _apply(getattr(sympy, known), args, _keeping_domain)


def _rebuild(expr: Expr, evaluate: Callable[..., Expr]) -> Expr:
    if not expr.args:
        return expr
    args = [_rebuild(arg, evaluate) for arg in expr.args]
    if isinstance(expr, Held):
        return args[0]
    if expr.is_Add or expr.is_Mul:
        return _combine(expr.func, args, evaluate)
    if expr.is_Pow:
        return _power(args[0], args[1], evaluate)
    if (
        expr.is_Function
        and expr.func.__name__ in FUNCTIONS
        and expr.func is getattr(sympy, expr.func.__name__, None)
    ):
        return _apply(expr.func, args, evaluate)
    return expr if args == list(expr.args) else expr.func(*args)


def rebuild(expr: Expr) -> Expr:
    """Evaluate an unevaluated expression safely."""
    return _rebuild(expr, _keeping_domain)


def plain(expr: Expr) -> Expr:
    """The expression with nothing `Kept`, for work in which the domain does not matter. `Held` may remain."""
    return _rebuild(expr, _directly) if expr.has(Kept) else expr
