"""The half of the reader that knows names: which meaning one has here, its subscripts and its arguments."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy
from sympy import Expr, S, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.calculus.derivative import derivative
from autograder.symbolic.calculus.expressions import (
    Array,
    Entry,
    Index,
    bounded,
    free,
    index,
    substitute,
    with_entries,
)
from autograder.symbolic.meaning import values
from autograder.symbolic.meaning.indices import range_of, split_subscripts
from autograder.symbolic.meaning.scope import Definition, Meaning, Scope, is_named
from autograder.symbolic.meaning.values import Faulty, Mismatch, Value, fault
from autograder.symbolic.notation.grammar import Beyond, Node
from autograder.symbolic.notation.printer import plain
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.syntax import bare
from autograder.symbolic.notation.vocabulary import BOLD, HAT, PRIME, STAR, shown

# Marks among the names that a side uses.
DERIVATIVE, STARRED, UNDEFINED, HIDDEN = "a derivative", "a star", "undefined ", "hidden "
EULER = core.call(sympy.exp, S.One)
_FUNCTION_LETTERS = ("f", "g", "h", "F", "G")


@dataclass(frozen=True)
class Reading:
    """A way to take notation that has more than one sense. The default comes first, the others if it fails."""

    aliases: bool = False  # plain E stands for Ẽ
    vectors: bool = False  # plain y is the vector of the y_n, and an undefined letter is any vector
    any_unknown: bool = False  # next to w*, plain w is any weights
    short_operators: bool = False  # d/dx reaches over one factor only
    chain_rule: bool = True  # False only to recognise the mistake


def array_value(array: Array) -> Value:
    return values.tensor(Entry(array, *array.args[1:]), *array.args[1:])


class Names:
    def __init__(self, scope: Scope, context: Sequence[Node], reading: Reading) -> None:
        self.scope, self.context, self.reading = scope, context, reading
        self.bound: dict[str, Value] = {}
        self.free_letters: dict[str, Index | None] = {}
        self.uses: set[str] = set()
        self.derivatives: list[Value] = []
        self.doubts: set[str] = set()  # fields of `Reading` that would make a difference

    def value(self, node: Node) -> Value:
        raise NotImplementedError

    def scalar(self, node: Node) -> Expr:
        value = self.value(node)
        if not value.is_scalar:
            raise fault(f"{plain(node)} is {value.noun}, but a number is needed here.", node)
        return value.body

    def meanings(self, name: str) -> list[Meaning]:
        if name in self.scope.aliases:
            self.doubts.add("aliases")
            name = self.scope.aliases[name] if self.reading.aliases else name
        light = name.replace(BOLD, "")
        given = self.scope.given.get(light, [])
        found = []
        for key in dict.fromkeys([name, light] if given or BOLD in name else [name, light + BOLD]):
            found += [self.defined(each) for each in self.scope.own.get(key, ()) if not each.is_under_way]
        found += given
        if found:
            return found
        if unknown := self.scope.unknown_behind(name):
            return self.scope.given[unknown]
        return [m for m in self.scope.given.get(light.rstrip(HAT + STAR), ()) if not m.is_symbol]

    def defined(self, definition: Definition) -> Meaning:
        if isinstance(outcome := self.outcome(definition), Unreadable):
            raise Beyond(
                f"This depends on the definition of {shown(definition.pattern.name)}, which is not understood."
            )
        return outcome

    def outcome(self, definition: Definition) -> Meaning | Unreadable:
        if definition.outcome is None:
            definition.is_under_way = True
            try:
                if definition.body is None:
                    raise Unreadable("The definition cannot be read.")
                try:
                    definition.outcome = self._define(definition, definition.body, Reading())
                except Faulty:
                    definition.outcome = self._define(definition, definition.body, Reading(vectors=True))
            except Unreadable as error:
                definition.outcome = error
            finally:
                definition.is_under_way = False
        return definition.outcome

    def _define(self, definition: Definition, body: Node, reading: Reading) -> Meaning:
        name, letters, nodes = definition.pattern
        reader = type(self)(self.scope, [body], reading)
        parameters = []
        for node in nodes:
            known = (
                [m.value for m in reader.meanings(node.text) if m.is_symbol] if node.kind == "name" else []
            )
            value = (
                (known[-1] if BOLD in node.text else known[0])
                if known
                else Value(Symbol(plain(node), real=True))
            )
            reader.bound[plain(node)] = value
            parameters.append(value.body.args[0] if value.axes else value.body)
        axes = [reader.free_index(letter, body) for letter in letters]
        value = reader.value(body)
        if UNDEFINED + name in reader.uses or len(set(letters)) < len(letters):
            raise fault(f"This does not define {shown(name)}: it needs {shown(name)} itself.", body)
        if letters:
            value = values.tensor(value.body, *axes, *value.axes)
        return Meaning(
            value, frozenset(reader.uses), tuple(parameters), derivatives=tuple(reader.derivatives)
        )

    def range_of(self, letter: str, nodes: Sequence[Node]) -> Index | None:
        def axes_of(name: str) -> list[tuple[Index, ...]]:
            if (array := self.scope.arrays.get(name.replace(BOLD, ""))) is not None:
                return [array.args[1:]]
            return [meaning.value.axes for meaning in self.meanings(name) if meaning.value.axes]

        return range_of(letter, nodes, self.scope, axes_of)

    def free_index(self, letter: str, at: Node) -> Index:
        if letter not in self.free_letters:
            self.free_letters[letter] = self.range_of(letter, self.context)
        return self.free_letters[letter] or index(letter, S.One, Symbol("N", real=True))

    def _subscript(self, node: Node) -> Expr:
        for leaf in node.walk():
            if leaf.kind == "name" and leaf.text not in self.bound and not self.meanings(leaf.text):
                found = (
                    self.range_of(leaf.text, self.context)
                    if self.scope.is_free
                    else self.free_index(leaf.text, leaf)
                )
                self.free_letters.setdefault(leaf.text, found)
        return self.scalar(node)

    def subscripted(self, value: Value, subscripts: Sequence[Node]) -> Value:
        if not subscripts:
            return value
        parts = split_subscripts(subscripts, 2 if value.kind == "identity" else len(value.axes))
        if value.kind == "identity" and len(parts) == 1:  # I_{M+1}
            return value
        return value.at(*map(self._subscript, parts))

    def named(self, node: Node, arguments: Sequence[Node] | None = None) -> Value:
        """The value of a name, with its subscripts and, if it is called, its arguments."""
        if self.bound and (shown_name := plain(node)) in self.bound and arguments is None:
            self.uses |= {shown_name} & self.scope.given.keys()
            return self.bound[shown_name]
        name, subscripts = self.scope.split_label(node)
        if self.free_letters.get(name) is not None and not subscripts:
            return Value(self.free_letters[name])
        if name in self.bound and self.bound[name].axes:
            self.uses.add(name)
            return self.subscripted(self.bound[name], subscripts)
        meaning = self._chosen(name, subscripts, arguments is not None)
        if meaning is None:
            return self._undeclared(name, subscripts, node, arguments)
        self.uses |= meaning.uses
        self.derivatives += meaning.derivatives
        value = meaning.value
        if unknown := self.scope.unknown_behind(name):
            is_starred = name.replace(BOLD, "").lower() != unknown.lower()
            self.uses |= {STARRED} if is_starred else set()
            self.doubts |= {"any_unknown"} if is_starred else set()
            if self.reading.any_unknown and not is_starred:
                value = _any_other(value)
        if arguments is not None and meaning.parameters:
            value = self._called(meaning, arguments, node)
        return self.subscripted(value, subscripts)

    def _chosen(self, name: str, subscripts: Sequence[Node], is_called: bool) -> Meaning | None:
        found = self.meanings(name)
        if len(found) < 2:
            return found[0] if found else None
        if not subscripts and not is_called and BOLD not in name:
            self.doubts.add("vectors")
        wants_axes = bool(subscripts) or (not is_called and (BOLD in name or self.reading.vectors))

        def misfit(meaning: Meaning) -> tuple[bool, ...]:
            axes = len(meaning.value.axes)
            is_short = len(split_subscripts(subscripts, None)) > axes
            return is_short, bool(axes) != wants_axes, bool(meaning.parameters) != is_called

        own_bold = BOLD in name and name in self.scope.own and not self.scope.own[name][0].is_under_way
        return found[0] if own_bold and not misfit(found[0])[0] else min(found, key=misfit)

    def _undeclared(
        self, name: str, subscripts: Sequence[Node], node: Node, arguments: Sequence[Node] | None
    ) -> Value:
        light = name.replace(BOLD, "")
        if (
            name.endswith(PRIME)
            and not self.scope.is_index_letter(name)
            and (primed := self._primed(node, arguments))
        ):
            return primed
        if arguments is not None:
            self.uses.add(UNDEFINED + name)
            return Value(sympy.Function(plain(node).replace(PRIME, "′"))(*map(self.scalar, arguments)))
        if light in ("π", "e") and not subscripts:
            self.uses |= {"exp"} if light == "e" else set()
            return Value(S.Pi if light == "π" else EULER)
        if light == "∞":
            raise fault("The checker cannot judge infinite sums and limits.", node, Beyond)
        if (light == "I" and not self.scope.is_free) or (light == "δ" and subscripts):
            return self.subscripted(Value(S.One, kind="identity"), subscripts)
        if self.scope.indices and self.scope.is_index_letter(name) and not subscripts:
            return Value(self.free_index(name, node))
        self.uses.add(UNDEFINED + name)
        symbol = Symbol(shown(light), real=True)
        if subscripts:
            positions = [self._subscript(part) for part in split_subscripts(subscripts, None)]
            array = self.scope.arrays.get(light) or Array(symbol)
            if (
                len(array.args) == 1
                and all(type(position) is Index for position in positions)
                and not self.scope.is_free
            ):
                array = self.scope.arrays[light] = Array(symbol, *(p.called("@") for p in positions))
            return Value(Entry(array, *positions))
        if self.scope.free_index is not None:
            self.doubts.add("vectors")
            if (
                (known := self.scope.arrays.get(light))
                or BOLD in name
                or (self.reading.vectors and light.isascii())
            ):
                axes = [self.scope.free_index.called("@")] * (1 + light[0].isupper())
                array = self.scope.arrays[light] = known or Array(symbol, *axes)
                placed = [axis.called(f"@{at}") for at, axis in enumerate(array.args[1:])]
                return Value(Entry(array, *placed), tuple(placed))
        return Value(symbol)

    def _primed(self, node: Node, arguments: Sequence[Node] | None) -> Value | None:
        """X′ is a transpose, and f′ a derivative."""
        head = node if node.kind == "name" else bare(node.kids[0])
        base = head.text.rstrip(PRIME)
        primes = len(head.text) - len(base)
        unprimed = node.replaced(head, head._replace(text=base))
        meaning = self._chosen(*self.scope.split_label(unprimed), arguments is not None)
        if meaning is None:
            return None
        if meaning.value.axes and not meaning.parameters and primes == 1 and node.kind == "name":
            return values.transposed(self.named(unprimed))
        value = meaning.value
        for _ in range(primes):
            value = self.differentiated(value, self.sole_variable(value, meaning.parameters, node))
        self.uses |= {*meaning.uses}
        if arguments and len(value.axes) == 1 and (argument := self.value(arguments[0])).is_scalar:
            return value.at(*argument.body.args[1:]) if type(argument.body) is Entry else None
        if arguments and meaning.parameters:
            value = self._called(Meaning(value, meaning.uses, meaning.parameters), arguments, node)
        return self.subscripted(value, self.scope.split_label(unprimed)[1])

    def sole_variable(self, value: Value, parameters: Sequence[Expr], node: Node) -> Value:
        """What a prime or a bare ∇ differentiates by."""
        symbols = [part for part in free(value.body) if part.is_Symbol and not part.is_integer]
        unknowns = list(self.scope.unknowns.values())
        for choices in (
            parameters,
            unknowns,
            symbols or [Symbol("x")],
            [s for s in symbols if s.name == "x"],
        ):
            if len(choices) == 1:
                return array_value(choices[0]) if type(choices[0]) is Array else Value(choices[0])
        raise fault("Say what this derivative is taken with respect to.", node, Beyond)

    def differentiated(self, value: Value, by: Value) -> Value:
        axes = [axis.called(f"@{len(value.axes) + at}") for at, axis in enumerate(by.axes)]
        body = derivative(value.body, by.at(*axes).body, self.reading.chain_rule)
        self.uses.add(DERIVATIVE)
        self.derivatives.append(result := Value(body, (*value.axes, *axes)))
        return result

    def is_call(self, head: Node, bracket: Node) -> bool:
        """Whether `head(…)` is a call rather than a product."""
        if not is_named(head) or plain(head) in self.bound:
            return False
        name, subscripts = self.scope.split_label(head)
        meaning = self._chosen(name if self.meanings(name) else name.rstrip(PRIME), subscripts, True)
        if len(bracket.kids) > 1:
            return all(item.kind != "dots" for item in bracket.kids) or bool(meaning and meaning.parameters)
        [inside] = bracket.kids
        if meaning is None:
            is_usual = name.rstrip(PRIME) in _FUNCTION_LETTERS or name.endswith(PRIME)
            return (
                is_usual
                and bracket.text == "("
                and not self.scope.is_index_letter(name)
                and (name != "h" or inside.kind == "name")
            )
        if meaning.parameters:
            parts = (
                [kid.kids[0] if kid.kind == "sign" else kid for kid in inside.kids]
                if inside.kind == "add"
                else []
            )
            return not any(is_named(part) and plain(part) == plain(head) for part in parts)
        return (
            not meaning.is_symbol
            and inside.kind == "name"
            and (meaning.value.is_scalar or bool(subscripts))
            and self._depends_on(meaning, inside)
        )

    def _depends_on(self, meaning: Meaning, node: Node) -> bool:
        variables = [
            part.args[0] if type(part) is Entry else part
            for m in self.meanings(node.text)
            if m.is_symbol
            for part in [m.value.body]
        ]
        return any(variable in free(meaning.value.body) for variable in variables)

    def _called(self, meaning: Meaning, nodes: Sequence[Node], head: Node) -> Value:
        arguments = [self.value(node) for node in nodes if node.kind != "dots"]
        scalars: dict[Expr, Expr] = {}
        body = meaning.value.body
        for parameter in sorted(meaning.parameters, key=lambda parameter: type(parameter) is not Array):
            if type(parameter) is not Array:
                if arguments and (chosen := next((a for a in arguments if a.is_scalar), None)):
                    arguments.remove(chosen)
                    is_own_square = chosen.body == core.power(parameter, 2) and len(meaning.parameters) > 1
                    scalars[parameter] = parameter if is_own_square else chosen.body
                continue
            own = array_value(parameter)
            arguments = [
                a
                for a in arguments
                if not (type(a.body) is Entry and a.is_scalar and a.body.args[0] == parameter)
            ]
            fitting = [a for a in arguments if len(a.axes) == len(own.axes)]
            if chosen := next((a for a in fitting if a.axes == own.axes), next(iter(fitting), None)):
                arguments.remove(chosen)
                if chosen.body != own.body:
                    entries = own.with_body(values.aligned(own, chosen)[0][1])
                    body = with_entries(
                        body, parameter, lambda *at, v=entries: v.at(*at).body, free(entries.body)
                    )
        for extra in arguments:
            if (
                len(meaning.parameters) == 1
                and meaning.value.is_scalar
                and extra.axes
                and meaning.parameters[0].is_Symbol
                and not scalars
            ):
                return extra.with_body(
                    substitute(body, {meaning.parameters[0]: extra.body})
                )  # entry by entry
            if not (extra.body.is_Symbol or type(extra.body) is Entry) or len(nodes) <= len(
                meaning.parameters
            ):
                if not (type(extra.body) is Entry and extra.axes):
                    raise Mismatch(f"{plain(head)} cannot take these arguments.")
        return meaning.value.with_body(bounded(substitute(body, scalars)))


def _any_other(unknown: Value) -> Value:
    """An arbitrary value of the unknown's shape."""
    if not unknown.axes:
        return Value(Symbol(f"{unknown.body.name} (any)", **unknown.body.assumptions0))
    symbol, *axes = unknown.body.args[0].args
    return unknown.with_body(Entry(Array(Symbol(f"any {symbol.name}", real=True), *axes), *unknown.axes))
