"""Naming a mistake by general means: which single edit makes the line true?"""

import hashlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from sympy import Expr

from autograder.symbolic.algebra.reals import Undefined, Unsure, approximate
from autograder.symbolic.calculus.expressions import free_indices, order
from autograder.symbolic.calculus.sampling import Sample, World, sizes_in
from autograder.symbolic.meaning.indices import bound_letter, unbound
from autograder.symbolic.meaning.scope import Scope
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.printer import plain
from autograder.symbolic.notation.syntax import NONE, bare
from autograder.symbolic.notation.vocabulary import BOLD, shown

_MAX_EDITS = 120


class Edit(NamedTuple):
    label: str
    message: str
    place: Node
    result: Node  # the whole side, edited


class Diagnosis(NamedTuple):
    label: str
    message: str
    side: int = 1  # 0 for the left
    place: Node | None = None


def by_single_edit(
    sides: Sequence[Node], scope: Scope, holds: Callable[[Sequence[Node]], bool]
) -> Diagnosis | None:
    """The likeliest edit of one side after which the link holds."""
    letters = sorted(
        {
            node.text
            for side in sides
            for node in side.walk()
            if node.kind == "name" and scope.indices and scope.is_index_letter(node.text)
        }
    )
    editors = [_Editor(side, scope, letters) for side in sides]
    kinds = (
        _Editor.missing_index,
        _Editor.limits,
        _Editor.sums,
        _Editor.squares,
        _Editor.lost_delta,
        _Editor.signs,
        _Editor.wrong_index,
        _Editor.factors,
        _Editor.exponents,
        _Editor.extra_terms,
    )
    edits = ((at, edit) for kind in kinds for at in (1, 0) for edit in kind(editors[at]))
    for at, edit in itertools.islice(edits, _MAX_EDITS):
        if holds([edit.result if position == at else side for position, side in enumerate(sides)]):
            return Diagnosis(edit.label, edit.message, at, edit.place)
    return None


def _node(kind: str, text: str, *kids: Node) -> Node:
    return Node(kind, text, kids)


def _name(text: str) -> Node:
    return Node("name", text)


def _everywhere(node: Node, olds: Sequence[Node], change: Callable[[Node], Node]) -> Node:
    if any(node is old for old in olds):
        return change(node)
    return node._replace(kids=tuple(_everywhere(kid, olds, change) for kid in node.kids))


class _Editor:
    def __init__(self, side: Node, scope: Scope, letters: Sequence[str]) -> None:
        self.side, self.scope, self.letters = side, scope, letters
        self.nodes = list(side.walk())
        self.scripts = {
            id(part)
            for node in self.nodes
            for kid in (
                node.kids[:3] if node.kind == "big" else node.kids[1:] if node.kind in ("sub", "pow") else ()
            )
            for part in kid.walk()
        }
        self.terms = [
            kid
            for node in self.nodes
            if node.kind == "add" and id(node) not in self.scripts
            for kid in node.kids
        ]
        self.terms += [side] * (side.kind != "add" and side[:2] != ("num", "0"))

    def _edit(self, label: str, message: str, place: Node, new: Node) -> Edit:
        return Edit(label, message, place, _everywhere(self.side, [place], lambda _: new))

    def _free_letters(self, node: Node) -> list[str]:
        return [
            letter
            for letter in self.letters
            if any(part[:2] == ("name", letter) for part in unbound(node, letter))
        ]

    def missing_index(self) -> Iterator[Edit]:
        indexed = {id(bare(node.kids[0])) for node in self.nodes if node.kind == "sub"}
        indexed |= {
            id(a)
            for node in self.nodes
            if node.kind == "mul"
            for a, b in itertools.pairwise(node.kids)
            if b.kind == "group" and len(b.kids) > 1
        }
        loose: dict[str, list[Node]] = {}
        for node in self.nodes:
            if node.kind == "name" and id(node) not in indexed and BOLD not in node.text:
                loose.setdefault(node.text, []).append(node)
        for name, places in loose.items():
            for axes in {m.value.axes for m in self.scope.given.get(name, ()) if len(m.value.axes) == 1}:
                usual = [letter for letter, each in self.scope.indices.items() if each.range == axes[0].range]
                for letter in sorted(
                    {*self.letters, *usual[:1]}, key=lambda letter: (letter not in usual, letter)
                ):
                    message = f"{shown(name)} needs its index: did you mean {shown(name)}_{letter}?"
                    for chosen in [places, *([place] for place in places if len(places) > 1)]:
                        result = _everywhere(
                            self.side, chosen, lambda old: _node("sub", "", old, _name(letter))
                        )  # noqa: B023
                        yield Edit("missing_index", message, chosen[0], result)

    def limits(self) -> Iterator[Edit]:
        for node in self.nodes:
            if node.kind == "big" and node.kids[1].kind != "none":
                letter, low, high, body = node.kids
                place = node._replace(last=max(low.last, high.last))
                message = f"Check the limits of this {'sum' if node.text == 'Σ' else 'product'} over {bound_letter(node)}."
                shifted = [
                    _node("add", "", end, step)
                    for end in (low, high)
                    for step in (Node("num", "1"), _node("sign", "-", Node("num", "1")))
                ]
                ends = (
                    [(NONE, NONE)]
                    if self.scope.indices
                    else [(shifted[0], high), (shifted[1], high), (low, shifted[2]), (low, shifted[3])]
                )
                for first, last in ends:
                    yield self._edit(
                        "wrong_limits", message, node, node._replace(kids=(letter, first, last, body))
                    )._replace(place=place)
        for node in self.nodes:
            if node.kind == "add" and any(kid.kind == "dots" for kid in node.kids) and self.scope.indices:
                for one in (part for part in node.kids[0].walk() if part[:2] == ("num", "1")):
                    zero = _everywhere(node.kids[0], [one], lambda old: old._replace(text="0"))
                    edit = self._edit(
                        "wrong_limits",
                        "Check where this sum starts.",
                        node,
                        node._replace(kids=(zero, *node.kids)),
                    )
                    yield edit._replace(place=node.kids[0])

    def sums(self) -> Iterator[Edit]:
        loose = self._free_letters(self.side)
        for node in self.nodes:
            if node.kind == "add":
                for at, kid in enumerate(node.kids[:-1]):
                    big = kid.kids[-1] if kid.kind == "mul" else kid
                    if big.kind == "big" and bound_letter(big) in loose:
                        inner = big
                        wide = inner._replace(
                            kids=(*inner.kids[:3], _node("add", "", inner.kids[3], node.kids[at + 1]))
                        )
                        terms = (
                            *node.kids[:at],
                            _everywhere(kid, [big], lambda _: wide),
                            *node.kids[at + 2 :],
                        )  # noqa: B023
                        message = f"This term has {bound_letter(big)} in it, but stands outside the sum over {bound_letter(big)}. Is a bracket or a Σ missing?"
                        yield self._edit("lost_sum", message, node, node._replace(kids=terms))._replace(
                            place=node.kids[at + 1]
                        )
        products = [
            node for node in self.nodes if node.kind in ("mul", "pow") and id(node) not in self.scripts
        ]
        for term in [self.side, *(t for t in self.terms + products if t is not self.side)]:
            for letter in set(loose) & set(self._free_letters(term)):
                message = f"Nothing sums over {letter} here. Is a Σ missing?"
                yield self._edit(
                    "lost_sum", message, term, _node("big", "Σ", _name(letter), NONE, NONE, term)
                )
        for node in self.nodes:
            if node.kind != "big" or node.text != "Σ":
                continue
            letter, body = bound_letter(node), bare(node.kids[3])
            for term in body.kids if body.kind == "add" else ():
                if letter not in self._free_letters(term):
                    rest = node._replace(
                        kids=(
                            *node.kids[:3],
                            body._replace(kids=tuple(k for k in body.kids if k is not term)),
                        )
                    )
                    message = f"This term is inside the sum over {letter}, so it is counted once for every {letter}."
                    yield self._edit("term_inside_sum", message, node, _node("add", "", rest, term))._replace(
                        place=term
                    )
            yield self._edit("extra_sum", f"Should there be a sum over {letter} here?", node, body)

    def squares(self) -> Iterator[Edit]:
        squared = {id(node.kids[0]) for node in self.nodes if node.kind == "pow"}
        for node in self.nodes:
            is_bracket = (node.kind == "group" and len(node.kids) == 1) or node[:2] == ("apply", "norm")
            if is_bracket and id(node) not in squared and id(node) not in self.scripts:
                yield self._edit(
                    "lost_square",
                    "Has this bracket lost its square?",
                    node,
                    _node("pow", "", node, Node("num", "2")),
                )
            elif node.kind == "pow" and node.kids[1][:2] == ("num", "2"):
                yield self._edit("extra_square", "Should this still be squared?", node, node.kids[0])

    def lost_delta(self) -> Iterator[Edit]:
        for term in self.terms:
            if (
                self.scope.indices
                and term is not self.side
                and not any(part.kind in ("sub", "big") for part in term.walk())
            ):
                message = f"{plain(term)} is added to every entry here. Does it belong to all of them, or only to some?"
                deltas = (
                    _node("sub", "", _name("δ"), *map(_name, pair))
                    for pair in itertools.combinations(self.letters, 2)
                )
                for factor in (*deltas, _name("I")):
                    yield self._edit("lost_delta", message, term, _node("mul", "", term, factor))

    def signs(self) -> Iterator[Edit]:
        for term in [self.side] * (self.side.kind == "add") + self.terms:
            yield self._edit("wrong_sign", "Check the sign of this.", term, _node("sign", "-", term))

    def wrong_index(self) -> Iterator[Edit]:
        variables = {
            id(part)
            for node in self.nodes
            if node.kind == "diff"
            for kid in node.kids[1:]
            for part in kid.walk()
        }
        binders = {id(node.kids[0]) for node in self.nodes if node.kind == "big"}
        for node in self.nodes:
            if node.kind == "name" and node.text in self.letters and id(node) not in binders:
                for letter in (letter for letter in self.letters if letter != node.text):
                    if id(node) in variables:
                        yield self._edit(
                            "wrong_variable",
                            f"The derivative is taken at index {node.text}, but the other side is worked out for {letter}.",
                            node,
                            _name(letter),
                        )
                    else:
                        yield self._edit(
                            "wrong_index", f"Check this index: is it really {node.text}?", node, _name(letter)
                        )

    def factors(self) -> Iterator[Edit]:
        two = Node("num", "2")
        sizes = [_name(name) for name in self.scope.given if self.scope.is_size(name)][:1]
        for term in self.terms:
            for factor in (two, *sizes):
                for new in (_node("mul", "", factor, term), _node("frac", "", term, factor)):
                    yield self._edit("constant_factor", "This is off by a constant factor.", term, new)

    def exponents(self) -> Iterator[Edit]:
        one = Node("num", "1")
        for node in self.nodes:
            if node.kind == "pow" and id(node) not in self.scripts:
                base, exponent = node.kids
                parts = bare(exponent).kids
                changed = [
                    _node("add", "", exponent, one),
                    _node("add", "", exponent, _node("sign", "-", one)),
                ]
                changed += [_node("add", "", *(p.kids[0] if p.kind == "op" else p for p in parts))] * (
                    bare(exponent).kind == "mul"
                )
                changed += [
                    _node("add", "", exponent, _name(letter))
                    for letter in self.letters
                    if letter not in self._free_letters(exponent)
                ]
                for new in changed:
                    yield self._edit(
                        "wrong_exponent", "Check this exponent.", node, _node("pow", "", base, new)
                    )._replace(place=exponent)

    def extra_terms(self) -> Iterator[Edit]:
        for term in self.terms:
            if term is not self.side:
                yield self._edit("extra_term", "Where does this term come from?", term, Node("num", "0"))


def fingerprints(gap: Expr) -> tuple[str, str, str] | None:
    """Digests of the gap's values at fixed points: as it is, negated, and up to any constant factor."""
    numbers = []
    for seed in (1001, 1002, 1003):
        world = World(seed, {(size, ()): Fraction(4 if size.is_positive else 3) for size in sizes_in(gap)})
        sample = Sample(world)
        try:
            for rank, each in enumerate(
                sorted(free_indices(gap), key=lambda each: ([order(e) for e in each.range], order(each)))
            ):
                span = sample.span(each)
                sample = Sample(world, {each: span[-1 - rank % len(span)]}, sample)
            numbers.append(float(approximate(sample(gap))))
        except (Undefined, Unsure, ArithmeticError, KeyError):
            continue
    if not numbers or not numbers[0]:
        return None

    def digest(scale: float) -> str:
        return hashlib.sha256(
            " ".join(f"{number / scale + 0.0:.8e}" for number in numbers).encode()
        ).hexdigest()[:12]

    return digest(1), digest(-1), digest(numbers[0] / 7)
