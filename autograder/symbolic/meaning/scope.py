"""The names in force: those that the question gives, and those that the student defines."""

from dataclasses import dataclass, field, replace
from string import ascii_lowercase
from typing import NamedTuple

from sympy import Expr

from autograder.symbolic.algebra import core
from autograder.symbolic.calculus.expressions import Array, Index, Total, fresh
from autograder.symbolic.calculus.normal import count, written
from autograder.symbolic.calculus.region import EVERYWHERE, Region
from autograder.symbolic.meaning.values import Value
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.printer import plain
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.syntax import bare
from autograder.symbolic.notation.vocabulary import (
    BAR,
    BEST,
    BOLD,
    HAT,
    INDEX_LETTERS,
    MARKS,
    STAR,
    TILDE,
    marked,
)


@dataclass(frozen=True)
class Meaning:
    """One meaning of a name. A name may have several: x and x_n, or y(x, w) and y_n."""

    value: Value
    uses: frozenset[str]  # what a milestone sees in it; a student's own name hides nothing
    parameters: tuple[Expr, ...] = ()
    is_symbol: bool = False
    is_shorthand: bool = False
    derivatives: tuple[Value, ...] = ()


class Pattern(NamedTuple):
    """What stands on the left of a definition: `B_{ij}`, `f(x)`, `S_{xx}`."""

    name: str
    letters: tuple[str, ...]
    parameters: tuple[Node, ...]


@dataclass(eq=False)
class Definition:
    pattern: Pattern
    body: Node | None  # None if it could not be read
    outcome: Meaning | Unreadable | None = None
    is_under_way: bool = False

    @property
    def may_have_axes(self) -> bool:
        if isinstance(self.outcome, Meaning):
            return bool(self.outcome.value.axes)
        parts = self.body.walk() if self.body else ()
        return bool(self.pattern.letters) or any(
            p.kind == "matrix" or p.text == "I" or (p.kind == "group" and len(p.kids) > 2) for p in parts
        )


@dataclass
class Scope:
    indices: dict[str, Index] = field(default_factory=dict)
    given: dict[str, list[Meaning]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    unknowns: dict[str, Expr] = field(default_factory=dict)
    sizes: set[str] = field(default_factory=set)  # the names in the ranges of indices
    region: Region = EVERYWHERE
    free_index: Index | None = None  # the index of the question's condition, which other letters stand in for
    is_free: bool = False  # there is no question, so every letter is a variable
    own: dict[str, list[Definition]] = field(default_factory=dict)
    arrays: dict[str, Array | None] = field(default_factory=dict)  # undeclared, with the axes first seen
    summed: set[str] = field(default_factory=set)  # letters that the text sums over
    depth: int = 0  # how many definitions are being worked out

    def for_one_text(self) -> "Scope":
        return replace(self, given=dict(self.given), own={}, arrays={})

    def is_index_letter(self, name: str) -> bool:
        letter = name.rstrip("'")
        is_usual = letter in INDEX_LETTERS or letter in self.summed
        return letter in self.indices or (is_usual and letter not in self.given and letter not in self.own)

    def is_size(self, name: str) -> bool:
        return name in self.sizes

    def unknown_behind(self, name: str) -> str | None:
        """The unknown that a name such as w*, ŵ or W stands for."""
        letters = name.rstrip(STAR + HAT + TILDE + BOLD)
        base, _, label = letters.rpartition("_")
        letters = base if label in BEST or (label in self.given and base in self.unknowns) else letters
        if letters not in self.unknowns and letters not in self.given and letters not in self.own:
            alike = letters.lower().replace("ω", "w")
            letters = alike if type(self.unknowns.get(alike)) is Array else letters
        return letters if letters in self.unknowns else None

    def mean_behind(self, name: str) -> Meaning | None:
        """A bar on a vector of data, unless it is defined otherwise, is its mean."""
        base = name.removesuffix(BAR)
        for each in self.given.get(base, ()) if base != name and base not in self.unknowns else ():
            if each.is_symbol and len(each.value.axes) == 1:
                bound = fresh(*each.value.axes[0].range, ())
                mean = core.divide(Total(each.value.at(bound).body, bound), written(count(bound)))
                return Meaning(Value(mean), each.uses)
        return None

    def split_label(self, node: Node) -> tuple[str, tuple[Node, ...]]:
        """The name in a `name` or `sub` node, with any label as in S_xx, and the subscripts that remain."""
        if node.kind == "name":
            return node.text, ()
        name, first = bare(node.kids[0]).text, node.kids[1]
        letters = name.rstrip(MARKS)
        labelled = marked(f"{letters}_{plain(first).replace(' ', '')}", name[len(letters) :])
        is_known = any(key in self.given or key in self.own for key in (labelled, labelled.rstrip(MARKS)))
        is_label = is_known or not (self._is_position(name, first) or (name == "δ" and len(node.kids) > 2))
        return (labelled, node.kids[2:]) if is_label else (name, node.kids[1:])

    def _is_position(self, name: str, subscript: Node) -> bool:
        """Whether a subscript picks an entry, rather than being part of the name."""
        if self.is_free:
            return name.rstrip(MARKS) in (*self.arrays, "δ")
        letters = [part.text for part in subscript.walk() if part.kind == "name"]
        others = [each for each in letters if not self.is_index_letter(each) and not self.is_size(each)]
        if not others and any(map(self.is_index_letter, letters)):
            return True
        base = self.unknown_behind(name) or name.replace(BOLD, "")
        has_axes = (
            base in ("I", *self.arrays)
            or (base == "δ" and len(letters) + len(subscript.kids) > 1)
            or any(meaning.value.axes for meaning in self.given.get(base, ()))
            or any(each.may_have_axes for each in self.own.get(name) or self.own.get(base) or ())
        )
        return has_axes and all(each in ascii_lowercase and each not in self.given for each in others)

    def pattern(self, node: Node) -> Pattern | None:
        """The name that the node would define, if it has the look of one."""
        parameters: tuple[Node, ...] = ()
        if node.kind == "mul" and len(node.kids) == 2 and node.kids[1][:2] == ("group", "("):
            node, parameters = (
                node.kids[0],
                tuple(p.kids[0] if p.kind == "pow" else p for p in node.kids[1].kids),
            )
        if not all(is_named(part) for part in (node, *parameters)):
            return None
        name, subscripts = self.split_label(node)
        letters = [part for each in subscripts for part in (each.kids if each.kind == "mul" else [each])]
        if any(letter.kind != "name" or self.is_size(letter.text) for letter in letters) or name[0] in "∂∇∞π":
            return None
        return Pattern(name, tuple(letter.text for letter in letters), parameters)


def is_named(node: Node) -> bool:
    return node.kind == "name" or (node.kind == "sub" and bare(node.kids[0]).kind == "name")
