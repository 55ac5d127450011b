"""A declared question, compiled: its names, its conditions, and what each milestone asks for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from sympy import Expr, Integer, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.domain import Condition, Need, is_always_met
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import Array, as_scalar, free, free_indices, index, is_scalar
from autograder.symbolic.calculus.normal import is_positive
from autograder.symbolic.calculus.region import Region, needs_of
from autograder.symbolic.calculus.work import allowance
from autograder.symbolic.judging import ranges
from autograder.symbolic.judging.conditions import Conditions
from autograder.symbolic.meaning.indices import split_subscripts
from autograder.symbolic.meaning.names import HIDDEN, UNDEFINED
from autograder.symbolic.meaning.reader import Reader
from autograder.symbolic.meaning.scope import Definition, Meaning, Scope, is_named
from autograder.symbolic.meaning.values import Mismatch, Value, aligned, array_value
from autograder.symbolic.notation.chains import Chain, read_chains
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import Source, Unreadable
from autograder.symbolic.notation.syntax import parse
from autograder.symbolic.notation.vocabulary import BOLD, FUNCTIONS, PRIME, shown
from autograder.symbolic.problem import Milestone, Variant
from autograder.symbolic.report import DeclarationError

_WORK = 2_000_000
_OPERATIONS = {"sum": "sum", "product": "product", "division": "division", "ln": "log", "abs": "Abs"}


@dataclass(frozen=True)
class Form:
    kind: str
    names: frozenset[str] = frozenset()
    subject: Value | None = None  # what "solved for", "linear in" and "completed square in" are about
    text: str = ""


@dataclass(frozen=True)
class Goal:
    milestone: Milestone
    forms: tuple[Form, ...]
    target: Expr | None  # None asks for an equation that says what the conditions say
    target_node: Node | None
    known: tuple[Expr, ...]


@dataclass(frozen=True)
class Setting:
    scope: Scope
    conditions: Conditions | None = None
    goals: tuple[Goal, ...] = ()


@lru_cache(512)
def compiled(variant: Variant) -> Setting:
    with allowance(_WORK):
        return _Compiler().setting(variant)


@contextmanager
def _blaming(key: str, text: str) -> Iterator[None]:
    try:
        yield
    except (Unreadable, Mismatch) as error:
        raise DeclarationError(key, f"In “{text}”: {error}", text) from None
    except (TooLarge, Undefined):
        raise DeclarationError(key, f"“{text}” is too large, or has no value. Simplify it.", text) from None


def _chains(text: str) -> list[Chain]:
    chains = read_chains(Source(text))
    if not chains or any(chain.is_in_prose for chain in chains):
        raise Unreadable(
            "Write only a formula here. A name is one letter, a Greek name or a letter with a subscript."
        )
    return chains


def _sides(text: str, count: int, shape: str) -> list[Node]:
    chains = _chains(text)
    if len(chains) > 1 or len(chains[0].sides) != count:
        raise Unreadable(f"Write {shape}, and make a list if there are several.")
    return [parse(side.tokens) for side in chains[0].sides]


class _Compiler:
    def __init__(self) -> None:
        self.scope = Scope()
        self.bounds: list[tuple[str, ranges.Bound]] = []  # each with the text that declares it

    def setting(self, variant: Variant) -> Setting:
        steps = (
            ("indices", variant.indices, self._declare_indices),
            ("symbols", variant.symbols, self._declare_symbols),
            ("unknowns", variant.unknowns, self._declare_unknowns),
            ("definitions", variant.definitions, lambda text: self._define(text, is_shorthand=False)),
            ("shorthands", variant.shorthands, lambda text: self._define(text, is_shorthand=True)),
        )
        for key, texts, declare in steps:
            for text in texts:
                with _blaming(key, text):
                    declare(text)
        for short, full in variant.aliases:
            with _blaming("aliases", full):
                self.scope.aliases[self._known_name(short)] = self._known_name(full)

        gaps, differentiated = [], set()
        for text in variant.conditions:
            with _blaming("conditions", text):
                nodes = _sides(text, 2, "one equation")
                gaps.append(core.subtract(*aligned(*self._values(nodes))[0]))
                differentiated |= _differentiated(nodes)
        unknowns = tuple(self.scope.unknowns.values())
        self.scope.region = self._region(self._needs(gaps, differentiated) if unknowns else [])
        conditions = Conditions(tuple(gaps), unknowns, True, self.scope.region) if gaps else None
        if conditions and not all(map(conditions.bear_on, gaps)):
            raise DeclarationError(
                "conditions", "Each condition must hold an unknown. Name them in `unknowns`."
            )
        goals = tuple(map(self._goal, variant.milestones))
        targets = [*gaps, *(goal.target for goal in goals if goal.target is not None)]
        self.scope.free_index = next((each for target in targets for each in free_indices(target)), None)
        return Setting(self.scope, conditions, goals)

    def _values(self, nodes: list[Node]) -> list[Value]:
        reader = Reader(self.scope.for_one_text(), nodes)
        values = [reader.value(node) for node in nodes]
        _refuse_undeclared(reader.uses)
        return values

    def _give(self, name: str, meaning: Meaning) -> None:
        name = name.replace(BOLD, "")
        shape = len(meaning.value.axes), len(meaning.parameters)
        if any((len(m.value.axes), len(m.parameters)) == shape for m in self.scope.given.get(name, ())):
            raise Unreadable(f"{shown(name)} is declared twice. Take one out.")
        hidden = {
            HIDDEN + key
            for key, unknown in self.scope.unknowns.items()
            if unknown in free(meaning.value.body)
        }
        uses = frozenset({name} | (set() if meaning.is_symbol else hidden))
        self.scope.given.setdefault(name, []).append(replace(meaning, uses=uses, derivatives=()))

    def _declare_indices(self, text: str) -> None:
        match = re.fullmatch(r"([a-z](?:\s*,\s*[a-z])*)\s*=\s*(\d+)\s*,?\s*(?:\.\.+|…)\s*,?\s*(.+)", text)
        if match is None:
            raise Unreadable("Write one range an item, as in “n = 1..N” or “i, j = 0..M”.")
        [high] = _sides(match[3], 1, "a last value")
        for node in high.walk():
            if node.kind == "name" and node.text not in self.scope.given:
                is_positive = int(match[2]) > 0 or high.kind != "name"
                size = Symbol(node.text, integer=True, **{"positive" if is_positive else "nonnegative": True})
                self._give(node.text, Meaning(Value(size), frozenset(), is_symbol=True))
                self.scope.sizes.add(node.text)
        last = self._values([high])[0].body
        for letter in re.findall("[a-z]", match[1]):
            self.scope.indices[letter] = index(letter, Integer(match[2]), last)

    def _declare_symbols(self, text: str) -> None:
        for item, is_whole in ranges.items(text):
            for chain in _chains(item):
                nodes, bounds = ranges.read_range(chain)
                names = [node for node in nodes if is_named(node)]
                if bounds:  # a range may mention earlier symbols and constants
                    subject = nodes[1] if nodes[0].kind == "num" else nodes[0]
                    names = [node for node in names if not self._is_declared(node)]
                    names = [node for node in names if node.text not in ("π", "e") or node is subject]
                if not names and not bounds:
                    raise Unreadable(ranges.HOW_TO_LIST)
                for node in names:
                    self._declare_symbol(node, ranges.sign_of(node, bounds), is_whole)
                self.bounds += [(text, bound) for bound in bounds]

    def _is_declared(self, node: Node) -> bool:
        if not is_named(node):
            return False
        name, subscripts = self.scope.split_label(node)
        return any(bool(each.value.axes) == bool(subscripts) for each in self.scope.given.get(name, ()))

    def _declare_symbol(self, node: Node, sign: str, is_whole: bool) -> None:
        name, subscripts = self.scope.split_label(node)
        symbol = Symbol(shown(name), **dict.fromkeys([sign, *["integer"] * is_whole], True))
        letters = [part.text for part in split_subscripts(subscripts, None)]
        if missing := [letter for letter in letters if letter not in self.scope.indices]:
            raise Unreadable(f"{missing[0]} has no range. Add it to `indices`, as in “{missing[0]} = 1..N”.")
        axes = [self.scope.indices[letter].called(f"@{at}") for at, letter in enumerate(letters)]
        value = array_value(Array(symbol, *axes)) if axes else Value(symbol)
        self._give(name, Meaning(value, frozenset(), is_symbol=True))

    def _region(self, needs: list[Condition]) -> Region:
        """The declared ranges, and `needs`. A sign that a symbol carries is kept only beside other facts."""
        facts = []
        for text, (need, smaller, larger) in self.bounds:
            with _blaming("symbols", text):
                low, high = aligned(*self._values([smaller, larger]))[0]
                facts.append((need, core.subtract(high, low)))
        bounded = Region(tuple(fact for fact in facts + needs if not _is_carried(*fact)))
        names = frozenset[Expr]().union(*(free(expr) for _, expr in bounded.facts))
        region = Region(tuple(dict.fromkeys([*bounded.facts, *(f for f in facts if names & free(f[1]))])))
        for owner, (least, most) in region.limits.items():
            if least is not None and most is not None and least > most:
                name = (owner.args[0] if owner.args else owner).name
                raise DeclarationError("symbols", f"No value of {name} lies in its range. Widen it.", name)
        return region

    def _needs(self, gaps: list[Expr], differentiated: set[str]) -> list[Condition]:
        """What the conditions and definitions need. A function counts only if it is differentiated."""
        bodies = (
            each.value.body
            for name, meanings in self.scope.given.items()
            for each in meanings
            if not (each.is_symbol or each.is_shorthand) and (name in differentiated or not each.parameters)
        )
        return [need for body in (*gaps, *bodies) for need in needs_of(body)]

    def _known_name(self, text: str) -> str:
        [node] = _sides(text, 1, "one name")
        name = self.scope.split_label(node)[0].replace(BOLD, "") if is_named(node) else text
        if name not in self.scope.given:
            raise Unreadable(f"{shown(name)} is not declared. Add it to `symbols` or `definitions`.")
        return name

    def _declare_unknowns(self, text: str) -> None:
        for part in text.split(","):
            name = self._known_name(part)
            value = self.scope.given[name][-1].value
            self.scope.unknowns[name] = value.body.args[0] if value.axes else value.body

    def _define(self, text: str, is_shorthand: bool) -> None:
        left, body = _sides(text, 2, "one definition, as in “f(x) = x^2”")
        if (pattern := self.scope.pattern(left)) is None:
            raise Unreadable("The left side must be a name, with its subscripts and arguments.")
        outcome = Reader(self.scope.for_one_text(), [body]).outcome(Definition(pattern, body))
        if isinstance(outcome, Unreadable):
            raise outcome
        _refuse_undeclared(outcome.uses)
        if loose := [
            each.letter for each in free_indices(outcome.value.body) if each not in outcome.value.axes
        ]:
            raise Unreadable(
                f"The index {loose[0]} is neither summed over nor on the left. Is a bracket missing?"
            )
        self._give(pattern.name, replace(outcome, is_shorthand=is_shorthand))

    def _goal(self, milestone: Milestone) -> Goal:
        def expression(text: str) -> tuple[Expr, Node]:
            with _blaming("milestones", text):
                nodes = _sides(text, 1, "one expression")
                return self._values(nodes)[0].body, nodes[0]

        text = milestone.value_of or milestone.terms_of
        target, node = expression(text) if text else (None, None)
        forms = tuple(self._form(kind, names) for kind, names in milestone.forms)
        return Goal(milestone, forms, target, node, tuple(expression(text)[0] for text in milestone.known))

    def _form(self, kind: str, texts: tuple[str, ...]) -> Form:
        names, subject = set(), None
        for text in texts:
            with _blaming("milestones", text):
                if kind in ("in terms of", "without"):
                    operation = _OPERATIONS.get(text, FUNCTIONS.get(text))
                    names.add(operation or self._known_name(text))
                    continue
                if len(texts) > 1:
                    raise Unreadable(f"“{kind}” takes one name. Write the form once for each.")
                [node] = _sides(text, 1, "one name")
                subject = self._values([node])[0]
                names.add(self._known_name(text.partition("^")[0].rstrip("²")))
        return Form(kind, frozenset(names), subject, ", ".join(texts))


def _differentiated(nodes: list[Node]) -> set[str]:
    parts = [part for node in nodes for part in node.walk()]
    above = {leaf.text for part in parts if part.kind == "diff" for leaf in part.kids[0].walk()}
    return above | {part.text.rstrip(PRIME) for part in parts if part.text.endswith(PRIME)}


def _is_carried(need: Need, expr: Expr) -> bool:
    """Whether the signs of the symbols say as much."""
    return is_positive(expr) or (is_scalar(expr) and is_always_met(need, as_scalar(expr)))


def _refuse_undeclared(uses: frozenset[str] | set[str]) -> None:
    for name in sorted(uses):
        if name.startswith(UNDEFINED):
            raise Unreadable(
                f"{shown(name.removeprefix(UNDEFINED))} is not declared. Add it to `symbols`, or define it."
            )
