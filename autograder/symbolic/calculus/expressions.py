"""SymPy nodes for indexed mathematics. Unlike in `Sum`, an index knows its range and is never captured."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any, cast

import sympy
from sympy import Expr, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.calculus.work import remembered, spend

MAX_NODES = 20_000
MAX_DEPTH = 130
_CACHE = 16384


class _Node(Expr):  # type: ignore[misc]
    is_commutative = True
    is_number = False

    def __new__(cls, *args: Expr) -> Any:
        return _shared(cast(Hashable, cls), args)


@lru_cache(_CACHE)
def _shared(kind: Hashable, args: tuple[Expr, ...]) -> Expr:
    return Expr.__new__(kind, *args)


class Index(_Node):
    """A whole number in a range: (letter, low, high)."""

    @property
    def letter(self) -> str:
        return str(self.args[0].name)

    @property
    def range(self) -> tuple[Expr, Expr]:
        return self.args[1], self.args[2]

    def called(self, letter: str) -> "Index":
        return index(letter, *self.range)


class Array(_Node):
    """Data or unknowns with subscripts: (symbol, axis…). The symbol says whether the entries are positive."""


class Entry(_Node):
    """(array, subscript…)"""


class Delta(_Node):
    """Kronecker's δ of its two arguments."""


class Total(_Node):
    """(term, index): a sum over the index's range."""


class Chained(_Node):
    """(factor, index): a product over the index's range."""


class Inverse(_Node):
    """(entry, row, column, i, j): entry i, j of the inverse of the matrix with the given entries."""


_BINDS = {Total: slice(1, 2), Chained: slice(1, 2), Inverse: slice(1, 3)}


@lru_cache(_CACHE)
def index(letter: str, low: Expr, high: Expr) -> Index:
    return cast(Index, Index(Symbol(letter), low, high))


@lru_cache(_CACHE)
def free(expr: Expr) -> frozenset[Expr]:
    """The symbols, arrays and unbound indices that the expression depends on."""
    kind = type(expr)
    if kind is Symbol:
        return frozenset([expr])
    if kind is Index:
        return frozenset([expr]).union(*map(free, expr.range))
    if kind is Array:
        return frozenset([expr]).union(*(free(end) for axis in expr.args[1:] for end in axis.range))
    if kind in _BINDS:
        bound = expr.args[_BINDS[kind]]
        outside = [*(end for each in bound for end in each.range), *expr.args[_BINDS[kind].stop :]]
        return free(expr.args[0]).difference(bound).union(*map(free, outside))
    return frozenset[Expr]().union(*map(free, expr.args))


def free_indices(*exprs: Expr) -> list[Index]:
    return sorted({part for expr in exprs for part in free(expr) if type(part) is Index}, key=order)


@lru_cache(_CACHE)
def order(expr: Expr) -> str:
    """A key that sorts expressions alike in every process."""
    if expr.is_Symbol:
        return str(expr.name)
    if expr.is_Rational:
        return f"{expr.p:x}/{expr.q:x}"
    return f"{type(expr).__name__}({','.join(map(order, expr.args))})"


@lru_cache(_CACHE)
def _extent(expr: Expr) -> tuple[int, int]:
    if type(expr) is Array or not expr.args:
        return 1, 1
    sizes, depths = zip(*map(_extent, expr.args), strict=True)
    return 1 + sum(sizes), 1 + max(depths)


def bounded(expr: Expr) -> Expr:
    size, depth = _extent(expr)
    if size > MAX_NODES or depth > MAX_DEPTH:
        raise TooLarge
    return expr


def fresh(low: Expr, high: Expr, taken: Iterable[Expr]) -> Index:
    """The first index of the engine's own over this range that is not taken."""
    taken = set(taken)
    return next(made for number in itertools.count() if (made := index(f"#{number}", low, high)) not in taken)


def substitute(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Put values for symbols and indices, renaming any bound index that would capture one."""
    present = free(expr)
    changes = frozenset(item for item in values.items() if item[0] in present and item[0] != item[1])
    return _substitute(expr, changes) if changes else expr


@remembered
def _substitute(expr: Expr, changes: frozenset[tuple[Expr, Expr]]) -> Expr:
    spend(15)
    values = dict(changes)
    if expr in values:
        return values[expr]
    kind = type(expr)
    if kind is Index:
        return Index(expr.args[0], *(substitute(end, values) for end in expr.range))
    if kind is Array:
        return Array(
            expr.args[0],
            *(index(axis.letter, *(substitute(end, values) for end in axis.range)) for axis in expr.args[1:]),
        )
    if kind not in _BINDS:
        return core.with_args(expr, [substitute(arg, values) for arg in expr.args])
    incoming = frozenset[Expr]().union(*map(free, values.values()))
    inner, bound = dict(values), list[Index]()
    for old in expr.args[_BINDS[kind]]:
        new = index(old.letter, *(substitute(end, values) for end in old.range))
        inner[old] = fresh(*new.range, [*incoming, *free(expr.args[0]), *bound]) if new in incoming else new
        bound.append(inner[old])
    outside = (substitute(arg, values) for arg in expr.args[_BINDS[kind].stop :])
    return kind(substitute(expr.args[0], inner), *bound, *outside)


def away_from(expr: Expr, taken: frozenset[Expr]) -> tuple[Expr, Index]:
    """The term and index of a sum or product, the index renamed if it is among `taken`."""
    body: Expr = expr.args[0]
    bound: Index = expr.args[1]
    if bound not in taken:
        return body, bound
    renamed = fresh(*bound.range, taken | free(body))
    return substitute(body, {bound: renamed}), renamed


def with_entries(expr: Expr, array: Array, entry: Callable[..., Expr], incoming: frozenset[Expr]) -> Expr:
    """Put `entry(*subscripts)`, which depends on `incoming`, for each entry of the array."""
    spend(10)
    if array not in free(expr):
        return expr
    if type(expr) is Entry and expr.args[0] == array:
        return entry(*expr.args[1:])
    args = away_from(expr, incoming) if type(expr) in (Total, Chained) else expr.args
    return core.with_args(expr, [with_entries(arg, array, entry, incoming) for arg in args])


@lru_cache(_CACHE)
def is_scalar(expr: Expr) -> bool:
    """Whether the expression is plain algebra, with no array and no free index."""
    return not free_indices(expr) and not any(
        type(node) in (Entry, Delta, Inverse) for node in core.nodes(expr)
    )


@remembered
def as_scalar(expr: Expr) -> Expr:
    """A scalar expression in SymPy's own nodes."""
    spend(10)
    if type(expr) is Index:
        return Symbol(f"{expr.letter} in {order(expr)}", integer=True)
    if type(expr) in (Total, Chained):
        body, bound = expr.args
        limits = sympy.Tuple(*map(as_scalar, (bound, *bound.range)))
        return core.series(sympy.Sum if type(expr) is Total else sympy.Product, as_scalar(body), limits)
    args = [as_scalar(arg) for arg in expr.args]
    return expr if args == list(expr.args) else core.with_args(expr, args)
