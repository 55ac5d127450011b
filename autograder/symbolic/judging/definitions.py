"""Which links define a name. A name may be defined before or after its use, on either side of the `=`."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sympy import Function, Symbol

from autograder.symbolic.calculus.expressions import free
from autograder.symbolic.judging.remarks import is_premise, is_remark
from autograder.symbolic.judging.solving import numbered_root
from autograder.symbolic.judging.steps import parsed
from autograder.symbolic.meaning.indices import bound_letter
from autograder.symbolic.meaning.names import EULER, FUNCTION_LETTERS
from autograder.symbolic.meaning.reader import Reader
from autograder.symbolic.meaning.scope import Definition, Meaning, Pattern, Scope
from autograder.symbolic.meaning.values import Value
from autograder.symbolic.notation.chains import Chain
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.syntax import NONE, bare
from autograder.symbolic.notation.vocabulary import (
    BOLD,
    EQUALS,
    INDEX_LETTERS,
    MARKS,
    PRIME,
    TRANSPOSE,
    shown,
)

_DEFINING_WORDS = frozenset(
    {"let", "put", "set", "define", "where", "with", "substitute", "substituting", "write"}
)
Place = tuple[int, int]  # a chain, and one of its links


class _Candidate(NamedTuple):
    """A link with a lone name on one side. Of several for one name, the one that sorts first defines it."""

    is_on_right: bool
    is_plain_equals: bool
    place: Place
    definition: Definition


def _rank(candidate: _Candidate) -> tuple[object, ...]:
    """Primed names come last: whether u′ is new depends on u."""
    return candidate.definition.pattern.name.count(PRIME), *candidate[:3]


def find_definitions(chains: Sequence[Chain], scope: Scope) -> dict[Place, Definition]:
    """Enter the text's own names in the scope. Returns the links that define them."""
    return _Finder(chains, scope).run()


def _names_in(nodes: Iterable[Node | None]) -> set[str]:
    return {part.text for node in nodes if node for part in node.walk() if part.kind == "name"}


class _Finder:
    def __init__(self, chains: Sequence[Chain], scope: Scope) -> None:
        self.chains, self.scope = chains, scope
        self.trees = [
            [node if isinstance(node, Node) else None for node in parsed(chain)] for chain in chains
        ]
        self.found: dict[Place, Definition] = {}
        self.chain_of: dict[Definition, int] = {}

    @cached_property
    def _parts(self) -> list[Node]:
        return [part for tree in self.trees for node in tree if node for part in node.walk()]

    def run(self) -> dict[Place, Definition]:
        if self.scope.is_free:
            self._note_arrays()
            self._note_letters()
        self.scope.summed = {bound_letter(part) for part in self._parts if part.kind == "big"} - {""}
        restated = []
        for candidate in sorted(self._candidates(), key=_rank):
            pattern, own = candidate.definition.pattern, self.scope.own
            earlier = next(
                (each for each in own.get(pattern.name, ()) if _is_same(each.pattern, pattern)), None
            )
            if candidate.place in self.found:
                continue
            if earlier is not None:
                self._join_cases(earlier, candidate)
            elif (
                self._is_free_definition(candidate)
                if self.scope.is_free
                else self._is_new(candidate.definition)
            ):
                self._enter(candidate)
            elif not candidate.is_on_right:
                restated.append(candidate)
        for candidate in restated:  # these may need the new names
            if candidate.place not in self.found and self._takes_name_over(candidate.definition):
                self._enter(candidate)
        return self.found

    def _enter(self, candidate: _Candidate) -> None:
        self.scope.own.setdefault(candidate.definition.pattern.name, []).append(candidate.definition)
        self.found[candidate.place] = candidate.definition
        self.chain_of[candidate.definition] = candidate.place[0]

    def _candidates(self) -> Iterator[_Candidate]:
        for number, (chain, nodes) in enumerate(zip(self.chains, self.trees, strict=True)):
            is_root = numbered_root(chain) in self.scope.unknowns and not self.scope.indices
            for at, side in enumerate(() if is_root or is_remark(chain, self.scope) else chain.sides[1:]):
                pairs = [(nodes[at], nodes[at + 1])] * (at == 0) + [(nodes[at + 1], nodes[at])]
                for name, body in pairs if side.sign in EQUALS else ():
                    is_on_right = name is not nodes[at]
                    if (
                        name
                        and body
                        and name.kind == "pow"
                        and name.kids[1].text in ("T", TRANSPOSE)
                        and self.scope.indices
                    ):
                        name, body = (
                            name.kids[0],
                            body._replace(kind="pow", text="", kids=(body, name.kids[1])),
                        )
                    is_zero = body is not None and body[:2] == ("num", "0") and side.sign == "="
                    if name is not None and not is_zero and (pattern := self.scope.pattern(name)):
                        yield _Candidate(
                            is_on_right, side.sign == "=", (number, at), Definition(pattern, body)
                        )

    def _is_new(self, definition: Definition) -> bool:
        scope, pattern = self.scope, definition.pattern
        light = pattern.name.replace(BOLD, "")
        if pattern.name in _names_in([definition.body]):  # ∇(bᵀw) = b is a claim about any b
            return False
        if light in scope.given or light == "I" or (light == "δ" and len(pattern.letters) == 2):
            return False
        if light.endswith(PRIME):
            return not self._has_derivative(light.rstrip(PRIME), bool(pattern.letters))
        if scope.mean_behind(light) and any(map(scope.unknown_behind, _names_in([definition.body]))):  # λ = k̄
            return False
        return not scope.unknown_behind(pattern.name)

    def _has_derivative(self, name: str, is_entry: bool) -> bool:
        """Whether a prime on the name is its derivative, and so makes no new name as A′ does."""
        given, own = self.scope.given.get(name, []), self.scope.own.get(name, [])
        if any(each.parameters or not each.value.axes for each in given):
            return True
        if any(each.pattern.parameters for each in own):
            return True
        reader = Reader(self.scope)
        outcomes = [reader.outcome(each) for each in own]
        for each in itertools.chain(*self.scope.own.values()):
            each.outcome = None  # names that are entered later may change it
        for value in (each.value for each in (*given, *outcomes) if isinstance(each, Meaning)):
            with contextlib.suppress(Unreadable):
                by = reader.sole_variable(value, (), NONE)
                is_sought = by.body in self.scope.unknowns.values()
                if by.is_scalar and (value.is_scalar or (is_entry and is_sought)):
                    return True
        return False

    def _takes_name_over(self, definition: Definition) -> bool:
        """Whether the student gives a name of the question a meaning of their own, rather than restating it.

        That is allowed for a shorthand, and for a shape that the name lacks: E_n, A(λ), or a bold vector x_n.
        """
        name, letters, parameters = definition.pattern
        known = self.scope.given.get(name.replace(BOLD, ""), [])
        if not known or self.scope.unknown_behind(name) or name in self.scope.own:
            return False
        firm = [each.value for each in known if not each.is_shorthand]
        is_open = len(firm) < len(known) or all(len(value.axes) < len(letters) for value in firm)
        is_new_function = bool(parameters) and not any(each.parameters for each in known)
        if not (is_open or is_new_function or BOLD in name):
            return False
        outcome = Reader(self.scope).outcome(definition)
        if isinstance(outcome, Unreadable):
            return False
        if is_new_function and all(free(value.body).isdisjoint(outcome.parameters) for value in firm):
            return True
        shape = [axis.range for axis in outcome.value.axes]
        if any(shape == [axis.range for axis in value.axes] for value in firm):
            return False
        is_also_scalar = any(value.is_scalar for value in firm) and len(firm) > 1
        return is_open or (is_also_scalar and len(shape) > len(letters))

    def _join_cases(self, first: Definition, second: _Candidate) -> None:
        """Make one definition of two such as "B_ij = A_ij for i ≠ j" and "B_ii = A_ii + λ"."""
        cases = {self._case(first, self.chain_of[first]): first}
        cases[self._case(second.definition, second.place[0])] = second.definition
        diagonal, rest = cases.get("="), cases.get("≠") or cases.get("")
        if not (diagonal and diagonal.body and rest and rest.body) or len(rest.pattern.letters) != 2:
            return
        if set(diagonal.pattern.letters) <= set(rest.pattern.letters) and rest.body.kind != "cases":
            same = Node("rel", "=", tuple(Node("name", letter) for letter in rest.pattern.letters))
            rows = Node("row", "", (diagonal.body, same)), Node("row", "", (rest.body,))
            first.pattern, first.body = rest.pattern, Node("cases", "", rows)
            self.found[second.place] = first

    def _case(self, definition: Definition, number: int) -> str:
        """The relation between its two indices that a definition is for, if it says."""
        letters = definition.pattern.letters
        if len(letters) == 2 and letters[0] == letters[1]:
            return "="
        for near in (number + 1, number - 1):
            is_same_row = 0 <= near < len(self.chains) and not self.chains[max(near, number)].starts_row
            if is_same_row and sorted(node.text for node in self.trees[near] if node) == sorted(letters):
                return self.chains[near].sides[-1].sign
        return ""

    def _is_free_definition(self, candidate: _Candidate) -> bool:
        """With no question, `y = …` is an equation to solve, unless the text treats y as a name for it."""
        (name, letters, parameters), body = candidate.definition.pattern, candidate.definition.body
        inside, number = _names_in([body]), candidate.place[0]
        if not candidate.is_plain_equals:
            return True
        if candidate.is_on_right or body is None or name.endswith(PRIME) or name in inside:
            return False
        if parameters:
            return _names_in(parameters) <= inside or (name in ("f", "g") and self._first_use[name] == number)
        if letters or name in self._differentiated:
            return True
        if self._first_use[name] < number:
            return False
        chain = self.chains[number]
        if _DEFINING_WORDS.intersection(chain.before.words):
            return True
        # A new name in the middle of the work, such as u = x² or D = b² − 4ac, that later lines go on to use.
        later = (
            node
            for tree in self.trees[number + 1 : number + 6]
            for node in tree
            if node and node.kind != "name"
        )
        is_after_start = any(each.starts_row for each in self.chains[1 : number + 1])
        return is_after_start and not chain.arrow and body.kind != "name" and name in _names_in(later)

    @cached_property
    def _differentiated(self) -> set[str]:
        primed = {part.text.rstrip(PRIME) for part in self._parts if part.text.endswith(PRIME)}
        above = (
            _names_in(part.kids[:1]) - _names_in(part.kids[1:]) for part in self._parts if part.kind == "diff"
        )
        return primed.union(*above)

    @cached_property
    def _first_use(self) -> dict[str, int]:
        uses: dict[str, int] = defaultdict(lambda: len(self.trees))
        for number, tree in reversed(list(enumerate(self.trees))):
            uses.update(dict.fromkeys(_names_in(tree), number))
        return uses

    def _note_arrays(self) -> None:
        """With no question: a name is an array if a sum or dots run over its subscript."""
        running = {part.kids[0].text for part in self._parts if part.kind == "big"}
        if "" in running or any(part.kind == "dots" for part in self._parts):
            running |= INDEX_LETTERS | {"N", "M"}
        for part in self._parts:
            if part.kind == "sub" and running & _names_in(part.kids[1:]):
                self.scope.arrays.setdefault(bare(part.kids[0]).text.rstrip(MARKS), None)

    def _note_letters(self) -> None:
        """With no question, the text itself must tell what E and f are, and `x > 0` is a premise."""
        variables = {tree[0].text for tree in self.trees if len(tree) > 1 and tree[0]} | self._differentiated
        if "E" not in variables and any(
            part.text in ("exp", "log") for part in self._parts
        ):  # as SymPy prints e
            self.scope.given["E"] = [Meaning(Value(EULER), frozenset())]
        pairs = (pair for part in self._parts if part.kind == "mul" for pair in itertools.pairwise(part.kids))
        heads = {
            id(head) for head, rest in pairs if (rest.kids[0] if rest.kind == "pow" else rest).kind == "group"
        }
        for part in self._parts:  # f(x + 1) is a product if f also stands alone
            if (
                part.kind == "name"
                and part.text in FUNCTION_LETTERS
                and id(part) not in heads
                and part.text not in variables
            ):
                self.scope.given[part.text] = [
                    Meaning(Value(Symbol(part.text, real=True)), frozenset(), is_symbol=True)
                ]
        for part in self._parts:  # in dy/dx, y is some function of x
            if (
                part.kind == "diff"
                and [kid.kind for kid in part.kids[:2]] == ["name"] * 2
                and part.kids[0].text != part.kids[1].text
            ):
                name, variable = (shown(kid.text) for kid in part.kids[:2])
                function = Value(Function(name)(Symbol(variable, real=True)))
                self.scope.given.setdefault(part.kids[0].text, [Meaning(function, frozenset())])
        for chain in filter(is_premise, self.chains):
            [name], sign = chain.sides[0].texts, "positive" if chain.sides[1].sign == ">" else "nonnegative"
            value = Value(Symbol(shown(name), **{sign: True}))
            self.scope.given[name] = [Meaning(value, frozenset([name]), is_symbol=True)]


def _is_same(first: Pattern, second: Pattern) -> bool:
    """e_n and e are one name, but φ_j(x) and φ_nj are two."""
    differ = bool(first.parameters) != bool(second.parameters) and len(first.letters) != len(second.letters)
    return not (differ and first.letters and second.letters)
