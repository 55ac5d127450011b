"""Calls such as y(x_n, w): arguments are matched to parameters by their shape, and may be left out."""

from collections.abc import Sequence

from sympy import Expr

from autograder.symbolic.algebra import core
from autograder.symbolic.calculus.expressions import Array, Entry, bounded, free, substitute, with_entries
from autograder.symbolic.meaning.values import Mismatch, Value, aligned, array_value


def called(function: Value, parameters: Sequence[Expr], arguments: Sequence[Value]) -> Value:
    rest, body = list(arguments), function.body
    for array in (parameter for parameter in parameters if type(parameter) is Array):
        # E(w_i) and E(w_0, …, w_M) are loose ways of writing E(w).
        rest = [each for each in rest if not (each.is_scalar and variable_of(each) == array)]
        axes = array_value(array).axes
        fitting = [each for each in rest if len(each.axes) == len(axes)]
        if fitting:
            rest.remove(chosen := min(fitting, key=lambda each: each.axes != axes))
            body = with_array(body, array, chosen)

    symbols = [parameter for parameter in parameters if parameter.is_Symbol]
    if len(parameters) == len(symbols) == len(rest) == 1 and rest[0].axes and function.is_scalar:
        return rest[0].with_body(substitute(body, {symbols[0]: rest[0].body}))  # entry by entry
    scalars = [each for each in rest if each.is_scalar]
    # Further arguments, as in E(w, λ) or E(w; x, t), only say what the function depends on.
    surplus = [*scalars[len(symbols) :], *(each for each in rest if not each.is_scalar)]
    if not all(map(variable_of, surplus)) or (scalars[len(symbols) :] and len(arguments) <= len(parameters)):
        raise Mismatch("These arguments do not fit the function.")
    values = {symbol: each.body for symbol, each in zip(symbols, scalars, strict=False)}
    if len(symbols) > 1:  # L(μ, σ²) is L(μ, σ)
        values = {symbol: value for symbol, value in values.items() if value != core.power(symbol, 2)}
    return function.with_body(bounded(substitute(body, values)))


def variable_of(value: Value) -> Expr | None:
    """The symbol or array that the value is, or is an entry of."""
    body = value.body
    return body.args[0] if type(body) is Entry else body if body.is_Symbol else None


def with_array(body: Expr, array: Array, value: Value) -> Expr:
    """The expression with a vector or matrix put for the array."""
    own = array_value(array)
    entries = own.with_body(aligned(own, value)[0][1])
    if entries.body == own.body:
        return body
    return with_entries(body, array, lambda *subscripts: entries.at(*subscripts).body, free(entries.body))
