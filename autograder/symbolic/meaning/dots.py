"""Ellipses: the pattern behind `w₀ + w₁x + … + w_M x^M`, and behind a vector or matrix written with dots."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from sympy import Expr, Integer, S

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import (
    Array,
    Chained,
    Delta,
    Index,
    Inverse,
    Total,
    free,
    free_indices,
    fresh,
    index,
    order,
    substitute,
)
from autograder.symbolic.calculus.normal import tidy
from autograder.symbolic.calculus.proof import are_equal
from autograder.symbolic.calculus.work import spend
from autograder.symbolic.meaning.values import Mismatch, Value, aligned, tensor
from autograder.symbolic.notation.grammar import Beyond, Node
from autograder.symbolic.notation.printer import plain

_STARTS = (1, 0, 2, 3, 4, 5, -1)
_MAX_MIXED = 3  # places of the last index that may each follow the pattern in a way of their own
_NO_PATTERN = "The terms before the dots and the term after them do not follow one pattern."


class Run(NamedTuple):
    """`term`, for each value of `position`, with the items on either side that are not part of it."""

    term: Expr
    position: Index
    before: Sequence[Expr]
    after: Sequence[Expr]


def _places(expr: Expr, change: Callable[[Expr], Expr], bound: frozenset[Expr] = frozenset()) -> Expr:
    """The expression with each leaf changed, except for bound indices and the ranges of indices."""
    spend(10)
    if type(expr) in (Array, Inverse) or expr in bound:
        return expr
    if type(expr) is Index or not expr.args:
        return change(expr)
    bound = bound | {expr.args[1]} if type(expr) in (Total, Chained) else bound
    return core.with_args(expr, [_places(arg, change, bound) for arg in expr.args])


def _patterns(last: Expr, position: Index) -> Iterator[tuple[Expr, Expr]]:
    """Each guess at the general term, with the position of the last one."""
    leaves: list[Expr] = []
    _places(last, lambda leaf: leaves.append(leaf) or leaf)  # type: ignore[func-returns-value]
    ends = {
        leaf
        for leaf in leaves
        if (leaf in free(last) and "@" not in order(leaf)) or (leaf.is_Integer and leaf > 2)
    }
    for end in sorted(ends, key=lambda leaf: (leaf.is_Integer, not leaf.is_integer, order(leaf))):
        ways = (position, end, core.mul(S.Half, core.add(position, end)))
        places = leaves.count(end)
        for choice in itertools.product(ways, repeat=places) if places <= _MAX_MIXED else [ways[:1] * places]:
            chosen = iter(choice)
            term = _places(last, lambda leaf: next(chosen) if leaf == end else leaf)  # noqa: B023
            if position in free(term):
                yield term, end


def find_run(items: Sequence[Expr | None]) -> Run:
    """The run that the dots, given as None, stand for. Items between two sets of dots are samples from it."""
    groups = [
        [item for item in group if item is not None]
        for _, group in itertools.groupby(items, lambda item: item is None)
    ]
    before, after, samples = groups[0], groups[-1], [item for group in groups[1:-1] for item in group]
    if not before or not after:
        raise Beyond("The checker can follow dots only between a first and a last term.")
    position = index("#dots", S.Zero, S.Zero)

    def fits(term: Expr, at: Expr, item: Expr) -> bool:
        try:
            return are_equal(substitute(term, {position: at}), item)
        except Undefined:
            return False

    def streak(term: Expr, start: Expr, step: int, among: Sequence[Expr]) -> int:
        places = (core.add(start, Integer(step * number)) for number in itertools.count())
        return next(
            (n for n, (at, item) in enumerate(zip(places, among, strict=False)) if not fits(term, at, item)),
            len(among),
        )

    best: tuple[int, int, Expr, Expr] | None = None
    for term, end in _patterns(after[0], position):
        for start in _STARTS:
            length = streak(term, Integer(start), -1, before[::-1])
            if length > (best[0] if best else 0):
                best = length, start, term, end
        if best and best[0] >= min(len(before), 2):
            break
    if best is None:
        raise Mismatch(_NO_PATTERN)
    length, start, term, end = best
    for sample in samples:
        places = (core.add(at, Integer(step)) for at in free_indices(sample) for step in (0, -1, 1))
        if not any(fits(term, at, sample) for at in places):
            raise Beyond("The checker cannot follow so many dots.")
    extra = streak(term, end, 1, after) - 1
    bound = fresh(Integer(start - length + 1), tidy(core.add(end, Integer(extra))), free(term))
    return Run(substitute(term, {position: bound}), bound, before[:-length], after[extra + 1 :])


def stacked(items: Sequence[Value | None]) -> Value:
    """The vector with these entries, or the matrix with these rows. None stands for dots."""
    if not any(items):
        raise Beyond("The checker can follow dots only between a first and a last term.")
    bodies, model = aligned(*filter(None, items))
    if all(body is S.Zero for body in bodies):
        return Value(S.Zero)
    if None not in items:
        return _listed(bodies, S.One, Integer(len(items)), model)
    remaining = iter(bodies)
    try:
        run = find_run([item and next(remaining) for item in items])
    except Mismatch:
        raise Beyond(_NO_PATTERN) from None
    if run.before or run.after:
        raise Beyond(_NO_PATTERN)
    return tensor(run.term, run.position, *model.axes)


def _listed(bodies: Sequence[Expr], low: Expr, high: Expr, model: Value) -> Value:
    position = fresh(low, high, frozenset[Expr]().union(*map(free, bodies)))
    picked = (core.mul(Delta(position, Integer(at)), body) for at, body in enumerate(bodies, int(low)))
    return tensor(core.add(*picked), position, *model.axes)


def _outside_limits(node: Node) -> Iterator[str]:
    yield node.text
    for kid in node.kids[3:] if node.kind == "big" else node.kids:
        yield from _outside_limits(kid)


def written_out(
    nodes: Sequence[Node], items: Sequence[Value | None], axes: Iterable[Index]
) -> tuple[Value, Expr, Expr] | None:
    """Items at the size where their dots stand for nothing: their value, and that size's name and number."""
    if items.count(None) != 1 or None in (items[0], items[-1]):
        return None
    first, last = (Counter(_outside_limits(nodes[at])) for at in (0, -1))
    named = {axis.range for axis in axes if order(axis.range[1]) in last}
    ranges = {ends for ends in named if order(ends[1]) in last - first} or named
    if len(ranges) != 1:
        return None
    [(low, size)], (bodies, model) = ranges, aligned(*filter(None, items))
    return _listed(bodies, low, size, model), size, low + len(bodies) - 1


def without_diagonal_term(rows: Sequence[Node]) -> tuple[list[Node], Node] | None:
    """A square matrix's rows without a term that is added all along its diagonal, and that term."""
    if any(len(row.kids) != len(rows) for row in rows if any(cell.kind != "dots" for cell in row.kids)):
        return None
    diagonal = {
        at: row.kids[at]
        for at, row in enumerate(rows)
        if row.kids[at : at + 1] and row.kids[at].kind != "dots"
    }
    if len(diagonal) < 2 or any(cell.kind != "add" for cell in diagonal.values()):
        return None
    for end, rest in ((-1, slice(-1)), (0, slice(1, None))):
        if len({plain(cell.kids[end]) for cell in diagonal.values()}) == 1:
            bare = {
                at: rows[at].replaced(cell, cell._replace(kids=cell.kids[rest]))
                for at, cell in diagonal.items()
            }
            return [bare.get(at, row) for at, row in enumerate(rows)], next(iter(diagonal.values())).kids[end]
    return None
