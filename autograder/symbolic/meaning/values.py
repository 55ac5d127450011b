"""Scalars, vectors and matrices. Each is one expression for its entries, so matrix and index forms agree."""

from dataclasses import dataclass, replace
from typing import Literal

from sympy import Expr, Integer, S

from autograder.symbolic.algebra import core
from autograder.symbolic.calculus.expressions import (
    Array,
    Delta,
    Entry,
    Index,
    Inverse,
    Total,
    free,
    fresh,
    substitute,
)
from autograder.symbolic.calculus.normal import constant, count, minus, tidy
from autograder.symbolic.notation.grammar import Beyond, Node
from autograder.symbolic.notation.source import Unreadable

_MAX_MATRIX_POWER = 4


class Faulty(Unreadable):
    """Notation that can be read, but that means nothing: a vector added to a number, say."""


def fault(message: str, node: Node, kind: type[Unreadable] = Faulty) -> Unreadable:
    return kind(message, node.first, node.last)


class Mismatch(Exception):
    """Shapes that do not fit. Whoever knows the place turns it into a `Faulty`."""


@dataclass(frozen=True)
class Value:
    body: Expr
    axes: tuple[Index, ...] = ()  # stand in `body` for the position of an entry
    kind: Literal["", "row", "identity"] = ""  # an identity is `body` times I, of whatever size is needed
    solves: "tuple[Value, Value | None] | None" = None  # B and v, if this was written as B⁻¹v

    @property
    def is_scalar(self) -> bool:
        return not self.axes and self.kind != "identity"

    @property
    def noun(self) -> str:
        return "a number" if self.is_scalar else "a vector" if len(self.axes) == 1 else "a matrix"

    def at(self, *subscripts: Expr) -> "Value":
        if self.kind == "identity":
            if len(subscripts) != 2:
                raise Mismatch("The identity matrix takes two subscripts.")
            return Value(core.mul(self.body, Delta(*subscripts)))
        if len(subscripts) > len(self.axes):
            raise Mismatch(f"This is {self.noun}, so it has too many subscripts.")
        rest = self.axes[len(subscripts) :]
        return Value(
            substitute(self.body, dict(zip(self.axes, (*subscripts, *_placed(rest)), strict=True))),
            _placed(rest),
        )

    def with_body(self, body: Expr) -> "Value":
        return Value(body, self.axes, self.kind)


def _placed(axes: tuple[Index, ...]) -> tuple[Index, ...]:
    return tuple(axis.called(f"@{position}") for position, axis in enumerate(axes))


def tensor(body: Expr, *axes: Index) -> Value:
    """The vector or matrix whose entry at these indices is `body`."""
    return Value(substitute(body, dict(zip(axes, _placed(axes), strict=True))), _placed(axes))


def array_value(array: Array) -> Value:
    axes = _placed(array.args[1:])
    return Value(Entry(array, *axes), axes)


def _along(position: Index, axis: Index) -> Expr:
    """Where on `axis` the entry is that stands at `position` on another axis."""
    if position.range == axis.range:
        return position
    if minus(count(position), count(axis)):
        if (constant(count(position)) is None) != (constant(count(axis)) is None):
            raise Beyond("The checker cannot match a size written out in full with a general one.")
        raise Mismatch("The sizes of these vectors or matrices do not fit together. Is a transpose missing?")
    return tidy(core.add(position, core.subtract(axis.range[0], position.range[0])))


def _shaped_like(value: Value, model: Value) -> Expr:
    """The entries of `value` on the axes of `model`."""
    if value.body is S.Zero or (value.kind == model.kind and value.axes == model.axes):
        return value.body
    if value.kind == "identity" and len(model.axes) == 2:
        return value.at(_along(model.axes[0], model.axes[1]), model.axes[1]).body
    if len(value.axes) != len(model.axes) or "identity" in (value.kind, model.kind):
        raise Mismatch(f"One part is {model.noun} and the other {value.noun}.")
    return value.at(*map(_along, model.axes, value.axes)).body


def aligned(*values: Value) -> tuple[list[Expr], Value]:
    """The values' entries on common axes, and the value that has those axes."""
    model = max(values, key=lambda value: (len(value.axes), value.body is not S.Zero))
    return [_shaped_like(value, model) for value in values], model


def total(terms: list[Value]) -> Value:
    bodies, model = aligned(*terms)
    return model.with_body(core.add(*bodies))


def transposed(value: Value) -> Value:
    if len(value.axes) == 2:
        return tensor(value.body, *reversed(value.axes))
    return replace(value, kind="" if value.kind else "row") if value.axes else value


def product(left: Value, right: Value) -> Value:
    """The matrix product. Two vectors give their dot product, unless they are a column and then a row."""
    result = _product(left, right)
    if left.solves and right.axes:
        matrix, rest = left.solves
        return replace(result, solves=(matrix, right if rest is None else _product(rest, right)))
    return result


def _product(left: Value, right: Value) -> Value:
    if not left.axes or not right.axes:
        model = max(left, right, key=lambda value: (len(value.axes), not value.is_scalar))
        return model.with_body(core.mul(left.body, right.body))
    shape = len(left.axes), len(right.axes)
    if shape == (1, 1) and (left.kind, right.kind) == ("", "row"):
        axes = _placed((*left.axes, *right.axes))
        return Value(core.mul(left.body, right.at(axes[1]).body), axes)
    if max(shape) > 2 or (shape, left.kind) == ((1, 2), "") or (shape, right.kind) == ((2, 1), "row"):
        raise Mismatch("These cannot be multiplied in this order. Is a transpose missing, or one too many?")
    inner = fresh(*left.axes[-1].range, free(left.body) | free(right.body))
    axes = _placed((*left.axes[:-1], *right.axes[1:]))
    own, other = axes[: shape[0] - 1], axes[shape[0] - 1 :]
    term = core.mul(left.at(*own, inner).body, right.at(_along(inner, right.axes[0]), *other).body)
    return Value(Total(term, inner), axes, "row" if shape == (1, 2) else "")


def squared_norm(value: Value) -> Expr:
    body = core.power(value.body, 2)
    for axis in value.axes:
        inner = fresh(*axis.range, free(body))
        body = Total(substitute(body, {axis: inner}), inner)
    return body


def inverse(value: Value) -> Value:
    if not value.axes:
        return value.with_body(core.power(value.body, -1))
    if len(value.axes) != 2 or minus(*map(count, value.axes)):
        raise Mismatch("Only a number or a square matrix has an inverse.")
    row = fresh(*value.axes[0].range, free(value.body))
    column = fresh(*value.axes[1].range, free(value.body) | {row})
    axes = _placed(value.axes[::-1])
    return Value(Inverse(value.at(row, column).body, row, column, *axes), axes, solves=(value, None))


def power(base: Value, exponent: Expr) -> Value:
    if not base.axes:
        return base.with_body(core.power(base.body, exponent))
    if exponent == S.NegativeOne:
        return inverse(base)
    if len(base.axes) == 1 and exponent == Integer(2):
        return Value(squared_norm(base))
    if len(base.axes) == 2 and exponent.is_Integer and 0 < exponent <= _MAX_MATRIX_POWER:
        return base if exponent == 1 else product(base, power(base, exponent - 1))
    raise Mismatch(f"This is {base.noun}, so it has no such power.")
