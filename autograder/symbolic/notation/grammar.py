"""The grammar of one side of an equation. It finds brackets and scripts; `syntax` shapes the rest."""

import operator
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Transformer, UnexpectedToken
from lark import Token as Terminal
from lark.lexer import Lexer

from autograder.symbolic.notation.source import MAX_NESTING, TOO_DEEP, Unreadable

_GRAMMAR = """
?run: item+
?item: atom | SIGN -> leaf | item SCRIPT atom -> script | item POSTFIX -> postfix
?atom: LEAF -> leaf | OPEN run CLOSE -> bracket | FRAC atom atom -> fraction
%declare LEAF SIGN SCRIPT POSTFIX OPEN CLOSE FRAC
"""
_TERMINALS = {
    **dict.fromkeys(("NAME", "NUM", "FUNC", "BIG", "DOTS"), "LEAF"),
    **dict.fromkeys(("ADD", "MUL", "COMMA", "REL", "OVER", "CELL", "ROW"), "SIGN"),
    **dict.fromkeys(("OPEN", "ARG", "BEGIN"), "OPEN"),
    **dict.fromkeys(("CLOSE", "END_ARG", "FINISH"), "CLOSE"),
    **dict.fromkeys(("SUB", "SUP"), "SCRIPT"),
    "POSTFIX": "POSTFIX",
    "FRAC": "FRAC",
}
_PARTNERS = dict(zip("([{⟨⌊⌈|‖", ")]}⟩⌋⌉|‖", strict=True))
_ENDS_OPERAND = ("NAME", "NUM", "CLOSE", "END_ARG", "FINISH", "POSTFIX", "DOTS")


class Node(NamedTuple):
    """A piece of syntax. `first` and `last` count tokens, so that a tree fits every copy of its text."""

    kind: str
    text: str = ""
    kids: tuple["Node", ...] = ()
    first: int = 0
    last: int = 0

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.kids)

    def replaced(self, old: "Node", new: "Node") -> "Node":
        """The tree with one node changed. Parts that do not hold it stay the same objects."""
        if self is old:
            return new
        kids = tuple(kid.replaced(old, new) for kid in self.kids)
        return self if all(map(operator.is_, kids, self.kids)) else self._replace(kids=kids)


class Beyond(Unreadable):
    """Mathematics that is well written, but that the checker cannot judge."""


def _items(run: Node) -> tuple[Node, ...]:
    return run.kids if run.kind == "run" else (run,)


class _Builder(Transformer[Terminal, Node]):
    def run(self, items: list[Node]) -> Node:
        return Node("run", "", tuple(items), items[0].first, items[-1].last)

    def leaf(self, parts: list[Terminal]) -> Node:
        return parts[0].value  # type: ignore[no-any-return]

    def script(self, parts: list[Any]) -> Node:
        base, sign, script = parts
        return Node(sign.value.kind, "", (base, script), base.first, script.last)

    def postfix(self, parts: list[Any]) -> Node:
        base, sign = parts
        return Node("POSTFIX", sign.value.text, (base,), base.first, sign.value.last)

    def bracket(self, parts: list[Any]) -> Node:
        opener, run, closer = parts
        return Node(opener.value.kind, opener.value.text, _items(run), opener.value.first, closer.value.last)

    def fraction(self, parts: list[Any]) -> Node:
        sign, above, below = parts
        return Node("FRAC", sign.value.text, (above, below), sign.value.first, below.last)


class _Ready(Lexer):
    def __init__(self, _configuration: object) -> None:
        pass

    def lex(self, leaves: Sequence[Node]) -> Iterator[Terminal]:  # type: ignore[override]
        return (Terminal(_TERMINALS[leaf.kind], leaf) for leaf in leaves)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="run", parser="lalr", lexer=_Ready, transformer=_Builder())


def parse_items(tokens: Sequence[tuple[str, str]]) -> tuple[Node, ...]:
    """The side's items in a row: operands, with their brackets and scripts, and the signs between them."""
    leaves = _paired([Node(kind, text, (), at, at) for at, (kind, text) in enumerate(tokens)])
    if not leaves:
        raise Unreadable("Something is missing on this side of the sign.")
    try:
        return _items(_parser().parse(leaves))  # type: ignore[arg-type]
    except UnexpectedToken as error:
        leaf = error.token.value if error.token.type != "$END" else leaves[-1]
        raise Unreadable("Something is missing here.", leaf.first) from None


def _paired(leaves: list[Node]) -> list[Node]:
    """The leaves with each bar made an opening or a closing bracket, and every bracket checked."""
    for leaf in leaves:
        if leaf.kind in ("BAD", "ERROR"):
            raise Unreadable(leaf.text, leaf.first)
        if leaf.kind in ("BEYOND", "EXTREME"):
            raise Beyond(f"The checker cannot judge {leaf.text}.", leaf.first)
        if leaf.kind not in _TERMINALS and leaf.kind != "BAR":
            raise Unreadable("This cannot stand inside a formula.", leaf.first)
    doubled: list[Node] = []
    for leaf in leaves:
        if leaf[:2] == ("BAR", "|") and doubled and doubled[-1][:2] == ("BAR", "|"):
            doubled[-1] = doubled[-1]._replace(text="‖", last=leaf.last)
        else:
            doubled.append(leaf)
    if len(doubled) < len(leaves):
        try:
            return _matched(doubled)
        except Unreadable:
            pass  # ||x| - 1| and |a||b| hold no norm
    return _matched(leaves)


def _matched(leaves: list[Node]) -> list[Node]:
    result: list[Node] = []
    stack: list[int] = []
    for at, leaf in enumerate(leaves):
        if leaf.kind == "BAR":
            after_operand = bool(result) and result[-1].kind in _ENDS_OPERAND
            if after_operand and stack and result[stack[-1]][:2] == ("OPEN", leaf.text):
                leaf = leaf._replace(kind="CLOSE")
            elif after_operand and leaf.text == "|" and [n.kind for n in leaves[at + 1 : at + 2]] == ["SUB"]:
                leaf = leaf._replace(kind="NAME")  # "evaluated at"
            else:
                leaf = leaf._replace(kind="OPEN")
        if _TERMINALS[leaf.kind] == "OPEN":
            stack.append(len(result))
            if len(stack) > MAX_NESTING:
                raise Unreadable(TOO_DEEP, leaf.first)
        elif _TERMINALS[leaf.kind] == "CLOSE":
            if (
                len(stack) > 1
                and leaf.text == ")"
                and result[stack[-1]].text == "|"
                and stack[-1] > stack[-2] + 1
            ):
                result[stack[-1]] = result[stack[-1]]._replace(kind="COMMA")  # as in p(x | μ)
                stack.pop()
            opener = result[stack.pop()] if stack else None
            if opener is not None and opener.kind == "OPEN" and leaf.kind != "CLOSE":
                raise Unreadable(f"This {opener.text} is never closed.", opener.first)
            if leaf.kind == "CLOSE" and (opener is None or opener.kind != "OPEN"):
                raise Unreadable(f"This {leaf.text} closes nothing.", leaf.first)
            if opener is not None and leaf.kind == "CLOSE" and _PARTNERS[opener.text] != leaf.text:
                raise Unreadable(f"This {leaf.text} does not match the {opener.text} before it.", leaf.first)
        result.append(leaf)
    if stack:
        raise Unreadable(
            f"This {result[stack[-1]].text or 'bracket'} is never closed.", result[stack[-1]].first
        )
    return result
