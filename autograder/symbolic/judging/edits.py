"""Naming a mistake by general means: which single edit makes the line true?"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from autograder.symbolic.meaning.indices import bound_letter, unbound
from autograder.symbolic.meaning.scope import Scope
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.printer import plain
from autograder.symbolic.notation.syntax import NONE, bare
from autograder.symbolic.notation.vocabulary import BOLD, shown

_MAX_EDITS = 120
_MAX_NODES = 400
_ZERO, _ONE, _TWO = (Node("num", digit) for digit in "012")


class Diagnosis(NamedTuple):
    label: str
    message: str
    side: int = 1  # 0 for the left
    place: Node | None = None


class _Edit(NamedTuple):
    label: str
    message: str
    place: Node
    result: Node  # the whole side, edited


def by_single_edit(
    sides: Sequence[Node], scope: Scope, holds: Callable[[Sequence[Node]], bool]
) -> Diagnosis | None:
    """The likeliest edit of one side after which the link holds."""
    nodes = [node for side in sides for node in side.walk()]
    if len(nodes) > _MAX_NODES:
        return None
    names = {node.text for node in nodes if node.kind == "name"}
    letters = sorted(filter(scope.is_index_letter, names)) if scope.indices else []
    by_side = [_Editor(side, scope, letters).kinds() for side in sides]
    edits = ((at, edit) for pair in zip(*by_side, strict=True) for at in (1, 0) for edit in pair[at])
    for at, edit in itertools.islice(edits, _MAX_EDITS):
        if holds([edit.result if position == at else side for position, side in enumerate(sides)]):
            return Diagnosis(edit.label, edit.message, at, edit.place)
    return None


def unindexed_in_sum(side: Node, scope: Scope) -> Diagnosis | None:
    """A plain x inside a sum over n that has no x_n. That is a slip even in a line that is true."""
    for big in (node for node in side.walk() if node.kind == "big" and bound_letter(node) in scope.indices):
        along = scope.indices[bound_letter(big)].range
        upper = (part.kids[1] for part in big.walk() if part.kind == "pow" and part.kids[1].kind == "group")
        is_numbered_above = any(bare(each).text == bound_letter(big) for each in upper)  # x^{(n)}
        for name, places in () if is_numbered_above else _unindexed(big).items():
            symbols = [each.value for each in scope.given.get(name, ()) if each.is_symbol]
            shapes = [[axis.range for axis in value.axes] for value in symbols]
            if (
                [] in shapes
                and [along] in shapes
                and sum(part.text == name for part in big.walk()) == len(places)
            ):
                return Diagnosis("missing_index", _needs_index(name, bound_letter(big)), 1, places[0])
    return None


def _needs_index(name: str, letter: str) -> str:
    return f"{shown(name)} needs its index: did you mean {shown(name)}_{letter}?"


def _unindexed(side: Node) -> dict[str, list[Node]]:
    """Where each name stands with no subscript and no list of arguments."""
    nodes = list(side.walk())
    taken = {id(bare(node.kids[0])) for node in nodes if node.kind == "sub"}
    for head, bracket in (
        pair for node in nodes if node.kind == "mul" for pair in itertools.pairwise(node.kids)
    ):
        if bracket.kind == "group" and len(bracket.kids) > 1:
            taken.add(id(head))
    places: dict[str, list[Node]] = {}
    for node in nodes:
        if node.kind == "name" and id(node) not in taken and BOLD not in node.text:
            places.setdefault(node.text, []).append(node)
    return places


def _node(kind: str, *kids: Node) -> Node:
    return Node(kind, {"sign": "-", "big": "Σ"}.get(kind, ""), kids)


def _name(text: str) -> Node:
    return Node("name", text)


def _shifted(node: Node) -> list[Node]:
    return [_node("add", node, _ONE), _node("add", node, _node("sign", _ONE))]


class _Editor:
    def __init__(self, side: Node, scope: Scope, letters: Sequence[str]) -> None:
        self.side, self.scope, self.letters = side, scope, letters
        self.everything = list(side.walk())
        scripts = [kid for node in self.everything if node.kind in ("sub", "pow") for kid in node.kids[1:]]
        scripts += [kid for node in self.everything if node.kind == "big" for kid in node.kids[:3]]
        in_scripts = {id(part) for script in scripts for part in script.walk()}
        self.nodes = [node for node in self.everything if id(node) not in in_scripts]
        self.summands = [kid for node in self._of_kind("add") for kid in node.kids]
        self.terms = self.summands + [side] * (side.kind != "add" and side[:2] != _ZERO[:2])

    def kinds(self) -> list[Iterator[_Edit]]:
        """The edits, kind by kind, the commonest mistakes first."""
        return [
            self._missing_index(),
            self._wrong_variable(),
            self._limits(),
            self._outside_sum(),
            self._lost_sum(),
            self._inside_sum(),
            self._squares(),
            self._lost_delta(),
            self._signs(),
            self._wrong_index(),
            self._factors(),
            self._exponents(),
            self._extra_terms(),
        ]

    def _of_kind(self, *kinds: str) -> list[Node]:
        return [node for node in self.nodes if node.kind in kinds]

    def _edit(self, label: str, message: str, old: Node, new: Node, place: Node | None = None) -> _Edit:
        return _Edit(label, message, place or old, self.side.replaced(old, new))

    def _free_letters(self, node: Node) -> list[str]:
        return [
            each for each in self.letters if any(part[:2] == ("name", each) for part in unbound(node, each))
        ]

    def _missing_index(self) -> Iterator[_Edit]:
        for name, places in _unindexed(self.side).items():
            for axis in {m.value.axes[0] for m in self.scope.given.get(name, ()) if len(m.value.axes) == 1}:
                usual = [letter for letter, each in self.scope.indices.items() if each.range == axis.range]
                for letter in sorted(
                    {*self.letters, *usual[:1]}, key=lambda letter: (letter not in usual, letter)
                ):
                    for chosen in [places, *([place] for place in places if len(places) > 1)]:
                        result = self.side
                        for place in chosen:
                            result = result.replaced(place, _node("sub", _name(name), _name(letter)))
                        yield _Edit("missing_index", _needs_index(name, letter), chosen[0], result)

    def _limits(self) -> Iterator[_Edit]:
        for node in self._of_kind("big"):
            letter, low, high, body = node.kids
            if "none" in (low.kind, high.kind):
                continue
            place = node._replace(last=max(low.last, high.last))
            message = f"Check the limits of this {node.text} over {bound_letter(node)}."
            nearby = [*((end, high) for end in _shifted(low)), *((low, end) for end in _shifted(high))]
            for ends in [(NONE, NONE)] if self.scope.indices else nearby:
                yield self._edit(
                    "wrong_limits", message, node, node._replace(kids=(letter, *ends, body)), place
                )
        for node in self._of_kind("add"):
            first = node.kids[0]
            for one in first.walk() if any(kid.kind == "dots" for kid in node.kids) else ():
                if one[:2] == _ONE[:2]:
                    earlier = _node("add", first.replaced(one, _ZERO), *node.kids)
                    yield self._edit("wrong_limits", "Check where this sum starts.", node, earlier, first)

    def _outside_sum(self) -> Iterator[_Edit]:
        loose = self._free_letters(self.side)
        for node in self._of_kind("add"):
            for at, (term, following) in enumerate(itertools.pairwise(node.kids)):
                big = term.kids[-1] if term.kind == "mul" else term
                if big.kind == "big" and (letter := bound_letter(big)) in loose:
                    wide = term.replaced(
                        big, big._replace(kids=(*big.kids[:3], _node("add", big.kids[3], following)))
                    )
                    message = f"This term stands outside the sum over {letter}. Is a bracket missing?"
                    new = _node("add", *node.kids[:at], wide, *node.kids[at + 2 :])
                    yield self._edit("lost_sum", message, node, new, following)

    def _lost_sum(self) -> Iterator[_Edit]:
        for letter in self._free_letters(self.side):
            for term in {
                id(each): each for each in (self.side, *self.terms, *self._of_kind("mul", "pow"))
            }.values():
                if letter in self._free_letters(term):
                    summed = _node("big", _name(letter), NONE, NONE, term)
                    message = f"Nothing sums over {letter} here. Is a Σ missing?"
                    yield self._edit("lost_sum", message, term, summed)
                    if term is self.side:  # one value stands for the mean
                        mean = _node("frac", summed, _node("big", _name(letter), NONE, NONE, _ONE))
                        yield self._edit("lost_sum", message, term, mean)

    def _inside_sum(self) -> Iterator[_Edit]:
        for node in self._of_kind("big"):
            letter, inside = bound_letter(node), node.kids[3]
            for bracket in (part for part in inside.walk() if part.kind == "add" and node.text == "Σ"):
                for term in (
                    kid for kid in bracket.kids if letter and letter not in {p.text for p in kid.walk()}
                ):
                    rest = node.replaced(term, _ZERO)
                    message = f"This term is inside the sum, so it is counted once for every {letter}."
                    yield self._edit(
                        "term_inside_sum",
                        message,
                        node,
                        _node("add", rest, inside.replaced(bracket, term)),
                        term,
                    )
            yield self._edit("extra_sum", f"Should there be a sum over {letter} here?", node, inside)

    def _squares(self) -> Iterator[_Edit]:
        raised = {id(node.kids[0]) for node in self._of_kind("pow")}
        for node in self.nodes:
            is_bracket = (node.kind == "group" and bare(node).kind == "add") or node[:2] == ("apply", "norm")
            if is_bracket and id(node) not in raised:
                yield self._edit(
                    "lost_square", "Has this bracket lost its square?", node, _node("pow", node, _TWO)
                )
            elif node.kind == "pow" and node.kids[1][:2] == _TWO[:2]:
                yield self._edit("extra_square", "Should this still be squared?", node, node.kids[0])

    def _lost_delta(self) -> Iterator[_Edit]:
        deltas = [
            _node("sub", _name("δ"), *map(_name, pair)) for pair in itertools.combinations(self.letters, 2)
        ]
        for term in self.summands if self.scope.indices else ():
            if not any(part.kind in ("sub", "big") for part in term.walk()):
                message = f"{plain(term)} is added to every entry here. Does it belong to all of them?"
                for factor in (*deltas, _name("I")):
                    yield self._edit("lost_delta", message, term, _node("mul", term, factor))

    def _signs(self) -> Iterator[_Edit]:
        for term in self.terms + [self.side] * (self.side.kind == "add"):
            yield self._edit("wrong_sign", "Check the sign here.", term, _node("sign", term))

    def _other_letters(self, nodes: Iterable[Node]) -> Iterator[tuple[Node, str]]:
        places = (node for node in nodes if node.kind == "name" and node.text in self.letters)
        return ((node, letter) for node in places for letter in self.letters if letter != node.text)

    def _wrong_variable(self) -> Iterator[_Edit]:
        variables = (part for node in self._of_kind("diff") for kid in node.kids[1:] for part in kid.walk())
        for node, letter in self._other_letters(variables):
            message = f"The derivative is taken at index {node.text}, but the result is for {letter}."
            yield self._edit("wrong_variable", message, node, _name(letter))

    def _wrong_index(self) -> Iterator[_Edit]:
        binders = {id(node.kids[0]) for node in self._of_kind("big")}
        for node, letter in self._other_letters(node for node in self.everything if id(node) not in binders):
            yield self._edit(
                "wrong_index", f"Check this index: is it really {node.text}?", node, _name(letter)
            )

    def _factors(self) -> Iterator[_Edit]:
        sizes = [_name(name) for name in self.scope.given if self.scope.is_size(name)][:1]
        for term, factor in itertools.product(self.terms, (_TWO, *sizes)):
            for new in (_node("mul", factor, term), _node("frac", term, factor)):
                is_summed = any(part.kind in ("big", "sub") for part in term.walk())
                if term is self.side:
                    yield self._edit("constant_factor", "This is off by a constant factor.", term, new)
                elif factor is _TWO or is_summed:
                    yield self._edit("constant_factor", "Check the factor of this term.", term, new)
                else:
                    message = "How often is this term counted? A sum adds it once for each of its terms."
                    yield self._edit("miscounted_term", message, term, new)

    def _exponents(self) -> Iterator[_Edit]:
        for node in self._of_kind("pow"):
            base, exponent = node.kids
            changed = _shifted(exponent) + [_node("add", exponent, _name(letter)) for letter in self.letters]
            if bare(exponent).kind == "mul":
                changed.append(
                    _node("add", *(p.kids[0] if p.kind == "op" else p for p in bare(exponent).kids))
                )
            for new in changed:
                yield self._edit(
                    "wrong_exponent", "Check this exponent.", node, _node("pow", base, new), exponent
                )

    def _extra_terms(self) -> Iterator[_Edit]:
        for term in self.summands:
            yield self._edit("extra_term", "Where does this term come from?", term, _ZERO)
