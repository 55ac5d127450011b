"""The `symbols` of a declaration: names with ranges, as in `0 < p < 1`, `a ≠ 0` or `whole k_n ≥ 0`."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from autograder.symbolic.algebra.domain import Need
from autograder.symbolic.notation.chains import Chain
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.syntax import parse

HOW_TO_LIST = "List names with commas, as in “a, x_n, λ > 0, 0 < p < 1, whole k ≥ 0”."
_ITEM = re.compile(r"(?:\{[^{}]*\}|\([^()]*\)|\[[^][]*\]|[^,])+")
_WHOLE = re.compile(r"\b(?:whole(?: number)?|integer)\b|(?:∈|\\in)\s*(?:ℤ|Z\b|\\mathbb\s*\{?Z\}?)")
_NEEDS = {
    "<": Need.POSITIVE,
    ">": Need.POSITIVE,
    "≤": Need.NONNEGATIVE,
    "≥": Need.NONNEGATIVE,
    "≠": Need.NONZERO,
}


class Bound(NamedTuple):
    """`larger − smaller` is as `need` says."""

    need: Need
    smaller: Node
    larger: Node


def items(text: str) -> Iterator[tuple[str, bool]]:
    """Each item of the list, and whether it is said to be a whole number."""
    for item in filter(str.strip, _ITEM.findall(text)):
        formula, count = _WHOLE.subn("", item)
        yield formula.strip(), count > 0


def read_range(chain: Chain) -> tuple[list[Node], list[Bound]]:
    """The sides of an item, and what it says of them."""
    nodes = [parse(side.tokens) for side in chain.sides]
    bounds = []
    for side, (left, right) in zip(chain.sides[1:], itertools.pairwise(nodes), strict=True):
        if side.sign not in _NEEDS:
            raise Unreadable(HOW_TO_LIST)
        bounds.append(Bound(_NEEDS[side.sign], *((left, right) if side.sign in "<≤" else (right, left))))
    return nodes, bounds


def sign_of(name: Node, bounds: list[Bound]) -> str:
    """What SymPy can be told of the name, so that proofs may use it."""
    for need, smaller, larger in bounds:
        if larger is name and smaller.kind == "num" and need is not Need.NONZERO:
            is_zero = not smaller.text.strip("0.")
            return "nonnegative" if is_zero and need is Need.NONNEGATIVE else "positive"
    return "real"
