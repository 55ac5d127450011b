"""Where a core expression is defined, and where it may change its form."""

from enum import Enum
from functools import lru_cache

import sympy
from sympy import Expr, S

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.evaluation import constant


class Need(Enum):
    NONZERO = "nonzero"
    NONNEGATIVE = "nonnegative"
    POSITIVE = "positive"
    DEFINED = "defined"  # for what no sign describes


Condition = tuple[Need, Expr]


@lru_cache(core.CACHE)
def least_sign(expr: Expr) -> int:
    """1 for what is plainly positive, 0 for what is plainly not negative, and otherwise -1."""
    if expr.is_Atom:
        return 1 if expr.is_positive else 0 if expr.is_nonnegative else -1
    if expr.func is sympy.exp:
        return 1
    if expr.func is sympy.Abs:
        return max(least_sign(expr.args[0]), 0)
    if expr.is_Pow:
        even = expr.exp.is_Rational and expr.exp.p * expr.exp.q % 2 == 0
        return max(least_sign(expr.base), 0 if even else -1)
    if expr.is_Add or expr.is_Mul:
        signs = [least_sign(arg) for arg in expr.args]
        return max(signs) if expr.is_Add and min(signs) >= 0 else min(signs)
    return -1


def _needs(expr: Expr) -> list[Condition]:
    if expr.is_Pow:
        base, exponent = expr.args
        if not exponent.is_Rational:
            harmless = least_sign(base) > 0 or (
                exponent.is_Symbol and exponent.is_integer and least_sign(exponent) >= 0
            )
            return [] if harmless else [(Need.DEFINED, expr)]
        return [(Need.NONZERO, base)] * (exponent.p < 0) + [(Need.NONNEGATIVE, base)] * (exponent.q % 2 == 0)
    if expr.func is sympy.log:
        return [(Need.POSITIVE, expr.args[0])]
    if expr.func is sympy.asin:
        return [(Need.NONNEGATIVE, core.subtract(S.One, core.power(expr.args[0], 2)))]
    if expr.func in (sympy.factorial, sympy.binomial) and least_sign(expr.args[0]) < 0:
        return [(Need.DEFINED, expr)]
    if expr in (S.ImaginaryUnit, S.ComplexInfinity, S.NaN):
        return [(Need.DEFINED, expr)]
    return []


def is_always_met(need: Need, expr: Expr) -> bool:
    if need is not Need.DEFINED and least_sign(expr) >= (need is not Need.NONNEGATIVE):
        return True
    if core.symbols_in(expr):
        return False
    if need is Need.DEFINED:
        return constant(expr) is not None
    return constant(core.call(sympy.log, core.power(expr, 2) if need is Need.NONZERO else expr)) is not None


@lru_cache(core.CACHE)
def conditions(expr: Expr) -> tuple[Condition, ...]:
    """What must hold for the expression to have a real value."""
    inner = [condition for arg in expr.args for condition in conditions(arg)]
    return tuple(dict.fromkeys(inner + [need for need in _needs(expr) if not is_always_met(*need)]))


def borders(*exprs: Expr) -> list[Expr]:
    """Expressions at whose zeros the domain ends, or an identity may stop holding."""
    found = []
    for node in core.nodes(*exprs):
        if node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            found.append(node.base)
            if node.base.is_Pow and not node.exp.is_Rational:
                found.append(core.add(node.exp, -S.Half))  # (x²)^a is not x^(2a) there
        elif node.func in (sympy.log, sympy.Abs, sympy.sign, sympy.atan, sympy.factorial):
            found.append(node.args[0])
        elif node.func is sympy.asin:
            found += [core.add(node.args[0], end) for end in (S.One, S.NegativeOne)]
        elif node.func is sympy.floor:
            found += [core.add(node.args[0], end) for end in (S.One, S.Zero, S.NegativeOne)]
        elif node.func is sympy.binomial:
            found.append(core.subtract(*node.args))
        elif isinstance(node, sympy.Sum | sympy.Product):
            found.append(core.subtract(*node.limits[0][1:]))
    free = frozenset().union(*map(core.symbols_in, exprs))
    return [
        border
        for border in dict.fromkeys(found)
        if core.symbols_in(border) and core.symbols_in(border) <= free and least_sign(border) < 1
    ]
