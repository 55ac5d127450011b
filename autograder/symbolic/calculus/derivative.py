"""Derivatives by a symbol, by an entry of an array, or by a quantity that an expression is built from."""

from functools import lru_cache
from typing import Any

from sympy import Expr, S, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.calculus.expressions import (
    Array,
    Chained,
    Delta,
    Entry,
    Index,
    Inverse,
    Total,
    away_from,
    bounded,
    free,
    free_indices,
    substitute,
)
from autograder.symbolic.calculus.normal import normal
from autograder.symbolic.calculus.work import remembered, spend


class NoDerivative(Exception):
    """It is not clear what this derivative means."""


def derivative(expr: Expr, by: Expr, chain_rule: bool = True) -> Expr:
    """Without `chain_rule`, the mistaken result of leaving out each inner derivative."""
    if by.is_Symbol or type(by) is Entry:
        return bounded(_slope(expr, by, chain_rule))
    variables = _variables(by)
    if len(variables) == 1 and (only := next(iter(variables))).is_Symbol and by.is_Pow and by.base == only:
        return core.divide(derivative(expr, only, chain_rule), derivative(by, only))  # as by σ²
    slope = _slope(expr, by, chain_rule) if variables else S.Zero
    if slope is S.Zero and (not variables or variables & free(expr)):
        raise NoDerivative
    return bounded(slope)


def _variables(expr: Expr) -> set[Expr]:
    return {part for part in free(expr) if type(part) is Array or (part.is_Symbol and not part.is_integer)}


def _match(expr: Expr, by: Expr) -> Expr | None:
    """If `expr` is the variable, perhaps at other indices, the δs that say when the two are one."""
    if by.is_Symbol:
        return S.One if expr == by else None
    if type(by) is Entry:
        is_same = type(expr) is Entry and expr.args[0] == by.args[0]
        return core.mul(*map(Delta, expr.args[1:], by.args[1:])) if is_same else None
    theirs, ours = free_indices(expr), free_indices(by)
    if len(theirs) != len(ours) or _variables(expr) != _variables(by):
        return None
    is_same = normal(substitute(by, dict(zip(ours, theirs, strict=True)))) == normal(expr)
    return core.mul(*map(Delta, theirs, ours)) if is_same else None


@remembered
def _slope(expr: Expr, by: Expr, chain_rule: bool) -> Expr:
    spend(10 + 5 * len(expr.args))
    if not ({by} if by.is_Symbol else _variables(by)) <= free(expr):
        return S.Zero
    if (same := _match(expr, by)) is not None:
        return same
    kind, args = type(expr), expr.args
    if kind in (Total, Chained):
        if any(by in free(end) for end in args[1].range):
            raise NoDerivative
        body, bound = away_from(expr, free(by))
        if (slope := _slope(body, by, chain_rule)) is S.Zero:
            return slope
        return (
            Total(slope, bound) if kind is Total else core.mul(expr, Total(core.divide(slope, body), bound))
        )
    if kind is Inverse:
        raise NoDerivative
    if kind in (Entry, Index, Delta):
        return S.Zero
    parts = []
    for at, arg in enumerate(args):
        if (inner := _slope(arg, by, chain_rule)) is S.Zero:
            continue
        if expr.is_Add or expr.is_Mul:
            spend(len(args) * expr.is_Mul)
            parts.append(core.mul(*args[:at], inner, *args[at + 1 :]) if expr.is_Mul else inner)
        elif expr.is_Pow and expr.exp.is_Rational:
            outer = core.mul(expr.exp, core.power(arg, expr.exp - 1))
            parts.append(core.mul(outer, inner) if chain_rule or _match(arg, by) else outer)
        else:
            slots, rule = _rule(expr.func, len(args), at)
            outer = substitute(rule, dict(zip(slots, args, strict=True)))
            parts.append(core.mul(outer, inner) if chain_rule or _match(arg, by) else outer)
    return core.add(*parts)


@lru_cache(256)
def _rule(function: Any, arguments: int, at: int) -> tuple[list[Symbol], Expr]:
    slots = [Symbol(f"#argument {number}") for number in range(arguments)]
    return slots, core.differentiate(core.lower(core.call(function, *slots)), slots[at])
