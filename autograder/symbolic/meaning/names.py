"""The half of the reader that knows names: which meaning one has here, its subscripts and its arguments."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import sympy
from sympy import Expr, S, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.calculus.derivative import derivative
from autograder.symbolic.calculus.expressions import Array, Entry, Index, free, index
from autograder.symbolic.meaning import values
from autograder.symbolic.meaning.calls import called, variable_of
from autograder.symbolic.meaning.indices import family, range_of, split_subscripts
from autograder.symbolic.meaning.scope import Definition, Meaning, Scope, is_named
from autograder.symbolic.meaning.values import Faulty, Value, array_value, fault
from autograder.symbolic.notation.grammar import Beyond, Node
from autograder.symbolic.notation.printer import plain
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.syntax import bare
from autograder.symbolic.notation.vocabulary import BAR, BOLD, HAT, PRIME, STAR, shown

# Marks among the names that a side uses. The last two are followed by a name.
DERIVATIVE, STARRED, UNDEFINED, HIDDEN = "a derivative", "a star", "undefined ", "hidden "
EULER = core.call(sympy.exp, S.One)
FUNCTION_LETTERS = ("f", "g", "h", "F", "G")
_MAX_DEFINITION_DEPTH = 12  # of names that wait for later definitions


@dataclass(frozen=True)
class Reading:
    """A way to take notation that has more than one sense. The others are tried if the default fails."""

    aliases: bool = False  # plain E stands for Ẽ
    vectors: bool = False  # plain y is the vector of the y_n, and an undefined letter is any vector
    entries: bool = False  # plain y is y_n, and E′ is ∂E/∂w_i
    any_unknown: bool = False  # next to w*, plain w is any weights
    short_operators: bool = False  # d/dx reaches over one factor only
    other_fractions: bool = False  # 2½ is 2 + ½ in a question, or 2·½ outside one
    other_calls: bool = False  # u(2) is u at 2, or a product if u is a function of the unknown
    chain_rule: bool = True  # False only to recognise the mistake


class Names(ABC):
    def __init__(self, scope: Scope, context: Sequence[Node] = (), reading: Reading | None = None) -> None:
        self.scope, self.reading = scope, reading or Reading()
        self.context = context  # the sides whose use of a free index tells its range
        self.bound: dict[str, Value] = {}
        self.free_letters: dict[str, Index | None] = {}
        self.uses: set[str] = set()
        self.derivatives: list[Value] = []
        self.least_sizes: dict[Expr, Expr] | None = None  # if set, dots with no pattern are left out
        self.doubts: set[str] = set()  # fields of `Reading` that would make a difference

    @abstractmethod
    def value(self, node: Node) -> Value: ...

    def scalar(self, node: Node) -> Expr:
        value = self.value(node)
        if not value.is_scalar:
            raise fault(f"{plain(node)} is {value.noun}, but a number is needed here.", node)
        return value.body

    def meanings(self, name: str) -> list[Meaning]:
        """What the name may mean, the student's own definitions first."""
        if name in self.scope.aliases:
            self.doubts.add("aliases")
            name = self.scope.aliases[name] if self.reading.aliases else name
        light = name.replace(BOLD, "")
        given = self.scope.given.get(light, [])
        keys = dict.fromkeys([name, light] if given or BOLD in name else [name, light + BOLD])
        own = [each for key in keys for each in self.scope.own.get(key, ()) if not each.is_under_way]
        if own or given:
            return [*map(self._defined, own), *given]
        if unknown := self.scope.unknown_behind(name):
            return self.scope.given[unknown]
        if mean := self.scope.mean_behind(light):
            return [mean]
        plain_name = light.rstrip(HAT + BAR + STAR)  # ŷ is y, but x̄ is not x
        return (
            [each for each in self.meanings(plain_name) if each.parameters or each.is_shorthand]
            if plain_name in self.scope.given
            else []
        )

    def _defined(self, definition: Definition) -> Meaning:
        if isinstance(outcome := self.outcome(definition), Unreadable):
            name = shown(definition.pattern.name)
            raise Beyond(f"This depends on the definition of {name}, which is not understood.")
        return outcome

    def outcome(self, definition: Definition) -> Meaning | Unreadable:
        """What a definition means. It is worked out when first needed, so it may follow its use."""
        if definition.outcome is None:
            definition.is_under_way = True
            self.scope.depth += 1
            try:
                try:
                    definition.outcome = self._define(definition, Reading())
                except Faulty:
                    definition.outcome = self._define(definition, Reading(vectors=True))
            except Unreadable as error:
                definition.outcome = error
            finally:
                definition.is_under_way = False
                self.scope.depth -= 1
        return definition.outcome

    def _define(self, definition: Definition, reading: Reading) -> Meaning:
        (name, letters, arguments), body = definition.pattern, definition.body
        if body is None or self.scope.depth > _MAX_DEFINITION_DEPTH:
            raise Beyond("This definition rests on too many later ones.")
        reader = type(self)(self.scope, [body], reading)
        reader.bound = {plain(node): reader._parameter(node) for node in arguments}
        parameters = tuple(map(variable_of, reader.bound.values()))
        axes = [reader.free_index(letter) for letter in letters]
        value = reader.value(body)
        if UNDEFINED + name in reader.uses:
            raise fault(f"This does not define {shown(name)}: it needs {shown(name)} itself.", body)
        if len(set(letters)) < len(letters):
            raise fault(f"This defines only some entries of {shown(name)}.", body, Beyond)
        value = values.tensor(value.body, *axes, *value.axes) if letters else family(value, body)
        return Meaning(value, frozenset(reader.uses), parameters, derivatives=tuple(reader.derivatives))

    def _parameter(self, node: Node) -> Value:
        """A parameter with the name of a declared symbol is that symbol, so that it can be left out."""
        meanings = self.scope.given.get(node.text.replace(BOLD, "") if node.kind == "name" else "", ())
        known = [meaning.value for meaning in meanings if meaning.is_symbol]
        if not known and (unknown := self.scope.unknown_behind(node.text)):
            known = [self.scope.given[unknown][-1].value]
        return known[-1 if BOLD in node.text else 0] if known else Value(Symbol(plain(node), real=True))

    def range_of(self, letter: str, nodes: Sequence[Node]) -> Index | None:
        def axes_of(name: str) -> list[tuple[Index, ...]]:
            if (array := self.scope.arrays.get(name.replace(BOLD, ""))) is not None:
                return [array.args[1:]]
            return [meaning.value.axes for meaning in self.meanings(name) if meaning.value.axes]

        return range_of(letter, nodes, self.scope, axes_of)

    def free_index(self, letter: str) -> Index:
        if letter not in self.free_letters:
            self.free_letters[letter] = self.range_of(letter, self.context)
        return self.free_letters[letter] or any_index(letter)

    def _subscript(self, node: Node) -> Expr:
        """An undeclared letter in a subscript is an index from then on, if there is a range for it."""
        for letter in (leaf.text for leaf in node.walk() if leaf.kind == "name"):
            if letter not in self.bound and letter not in self.free_letters and not self.meanings(letter):
                self.free_index(letter)
        return self.scalar(node)

    def subscripted(self, value: Value, subscripts: Sequence[Node]) -> Value:
        is_identity = value.kind == "identity"
        parts = split_subscripts(subscripts, 2 if is_identity else len(value.axes))
        if not parts or (is_identity and len(parts) == 1):  # I_{M+1} gives only the size
            return value
        return value.at(*map(self._subscript, parts))

    def named(self, node: Node, arguments: Sequence[Node] | None = None) -> Value:
        """The value of a name, with its subscripts and, if it is called, its arguments."""
        if self.bound and arguments is None and (text := plain(node)) in self.bound:
            self.uses |= {text} & self.scope.given.keys()
            return self.bound[text]
        name, subscripts = self.scope.split_label(node)
        if self.free_letters.get(name) is not None and not subscripts:
            return Value(self.free_letters[name])
        meaning = self._chosen(name, subscripts, arguments is not None)
        if meaning is None:
            return self._undeclared(name, subscripts, node, arguments)
        self.uses |= meaning.uses
        self.derivatives += meaning.derivatives
        value = meaning.value
        if unknown := self.scope.unknown_behind(name):
            if len(name.replace(BOLD, "")) > len(unknown):
                self.uses.add(STARRED)
                self.doubts.add("any_unknown")
            elif self.reading.any_unknown:
                value = _any_other(value)
        if arguments is not None and (parameters := meaning.parameters or self._implied(meaning, arguments)):
            value = self._called(value, parameters, arguments)
        if self.reading.entries and meaning.is_shorthand and node.kind == "name" and len(value.axes) == 1:
            return value.at(self._index_along(value.axes[0]))
        return self.subscripted(value, subscripts)

    def _implied(self, meaning: Meaning, arguments: Sequence[Node]) -> tuple[Expr, ...]:
        """The variable that a name such as P = 2x + 2A/x is a function of, if P(…) gives it a value."""
        if meaning.is_symbol or not meaning.value.is_scalar or len(arguments) != 1:
            return ()
        try:
            variable = self.sole_variable(meaning.value, (), arguments[0])
        except Beyond:
            return ()
        names = (part.text for part in arguments[0].walk() if part.kind == "name")
        parts = (each.value.body for name in names for each in self.meanings(name))
        is_fixed = not any(variable.body in free(part) for part in parts)
        is_function = variable.is_scalar and variable.body in free(meaning.value.body)
        return (variable.body,) if is_function and is_fixed else ()

    def _called(self, function: Value, parameters: Sequence[Expr], arguments: Sequence[Node]) -> Value:
        return called(function, parameters, [self.value(node) for node in arguments if node.kind != "dots"])

    def _index_along(self, axis: Index) -> Expr:
        """The innermost bound index with the axis's range, or else the usual free one."""
        bound = (each.body for each in reversed(self.bound.values()) if type(each.body) is Index)
        return next(
            (each for each in (*bound, *self.scope.indices.values()) if each.range == axis.range), axis
        )

    def _chosen(self, name: str, subscripts: Sequence[Node], is_called: bool) -> Meaning | None:
        found = self.meanings(name)
        if len(found) < 2:
            return found[0] if found else None
        is_plain = not subscripts and not is_called and BOLD not in name
        has_shorthand = any(meaning.is_shorthand for meaning in found)
        if is_plain:
            self.doubts |= {"vectors", "entries"} if has_shorthand else {"vectors"}
        wants_axes = (
            self.reading.vectors or (self.reading.entries and has_shorthand) if is_plain else not is_called
        )
        needed = len(split_subscripts(subscripts, None))

        def misfit(meaning: Meaning) -> tuple[bool, ...]:
            axes = len(meaning.value.axes)
            return (
                axes < needed,
                bool(meaning.parameters) < is_called,
                bool(axes) != (wants_axes or needed > 0),
                bool(meaning.parameters) != is_called,
            )

        is_own_bold = BOLD in name and any(not each.is_under_way for each in self.scope.own.get(name, ()))
        return found[0] if is_own_bold and not misfit(found[0])[0] else min(found, key=misfit)

    def _undeclared(
        self, name: str, subscripts: Sequence[Node], node: Node, arguments: Sequence[Node] | None
    ) -> Value:
        """A built-in name, an index, or something arbitrary, for which a claim must hold whatever it is."""
        light, is_index = name.replace(BOLD, ""), self.scope.is_index_letter(name)
        if name.endswith(PRIME) and not is_index and (primed := self._primed(node, arguments)):
            return primed
        if arguments is None:
            if light in ("π", "e") and not subscripts:
                self.uses |= {"exp"} if light == "e" else set()
                return Value(S.Pi if light == "π" else EULER)
            if light == "∞":
                raise fault("The checker cannot judge infinite sums and limits.", node, Beyond)
            if (light == "I" and not self.scope.is_free) or (light == "δ" and subscripts):
                return self.subscripted(Value(S.One, kind="identity"), subscripts)
            if self.scope.indices and is_index and not subscripts:
                return Value(self.free_index(name))
        self.uses.add(UNDEFINED + name)
        if arguments is not None:
            return Value(sympy.Function(plain(node).replace(PRIME, "′"))(*map(self.scalar, arguments)))
        return self._arbitrary(name, subscripts)

    def _arbitrary(self, name: str, subscripts: Sequence[Node]) -> Value:
        light = name.replace(BOLD, "")
        symbol, array = Symbol(shown(light), real=True), self.scope.arrays.get(light)
        if subscripts:
            positions = [self._subscript(part) for part in split_subscripts(subscripts, None)]
            if array is None and not self.scope.is_free and all(type(each) is Index for each in positions):
                array = self.scope.arrays[light] = Array(symbol, *(each.called("@") for each in positions))
            return Value(Entry(array or Array(symbol), *positions))
        if self.scope.free_index is None:
            return Value(symbol)
        self.doubts.add("vectors")
        if array is None and (BOLD in name or (self.reading.vectors and light.isascii())):
            array = Array(symbol, *[self._usual_axis(self.scope.free_index)] * (1 + light[0].isupper()))
        return Value(symbol) if array is None else array_value(array)

    def _usual_axis(self, default: Index) -> Index:
        """An arbitrary vector is as long as the one that is differentiated by, or else as the unknown."""
        names = (part.kids[1].text for node in self.context for part in node.walk() if part.kind == "diff")
        given = (each for name in names for each in self.scope.given.get(name.replace(BOLD, ""), ()))
        return next((axis for each in given for axis in each.value.axes), default).called("@")

    def _primed(self, node: Node, arguments: Sequence[Node] | None) -> Value | None:
        """X′ is a transpose, and f′ a derivative."""
        head = node if node.kind == "name" else bare(node.kids[0])
        primes = head.text.count(PRIME)
        unprimed = node.replaced(head, head._replace(text=head.text.rstrip(PRIME)))
        name, subscripts = self.scope.split_label(unprimed)
        if (meaning := self._chosen(name, subscripts, arguments is not None)) is None:
            return None
        if meaning.value.axes and not meaning.parameters and primes == 1 and not subscripts:
            return values.transposed(self.named(unprimed))
        value = meaning.value
        for _ in range(primes):
            value = self.primed(value, meaning.parameters, node)
        self.uses |= meaning.uses
        if arguments and len(value.axes) == 1 and (at := self.value(arguments[0])).is_scalar:
            return value.at(*at.body.args[1:]) if type(at.body) is Entry else None  # E′(w_i)
        parameters = meaning.parameters or self._implied(meaning, arguments or ())
        return self.subscripted(self._called(value, parameters, arguments or ()), subscripts)

    def primed(self, value: Value, parameters: Sequence[Expr], node: Node) -> Value:
        """By a vector, a prime is the gradient, or else the derivative by the question's usual entry."""
        by = self.sole_variable(value, parameters, node)
        if by.axes and self.scope.free_index is not None:
            self.doubts.add("entries")
            by = by.at(self.scope.free_index) if self.reading.entries else by
        return self.differentiated(value, by)

    def sole_variable(self, value: Value, parameters: Sequence[Expr], node: Node) -> Value:
        """What a prime or a bare ∇ differentiates by."""
        symbols = [part for part in free(value.body) if part.is_Symbol and not part.is_integer]
        unknowns = [unknown for unknown in self.scope.unknowns.values() if unknown in free(value.body)]
        usual = [symbol for symbol in symbols if symbol.name == "x"]
        for choices in (parameters, unknowns, symbols if free(value.body) else [Symbol("x")], usual):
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
        inside, *others = bracket.kids
        if meaning is not None and meaning.parameters:
            terms = [term.kids[0] if term.kind == "sign" else term for term in inside.kids]
            return inside.kind != "add" or all(plain(term) != plain(head) for term in terms)  # y(1 − y)
        if others:
            return all(item.kind != "dots" for item in others) and not (meaning and meaning.is_symbol)
        if meaning is None:
            is_usual = name.rstrip(PRIME) in FUNCTION_LETTERS or name.endswith(PRIME)
            return is_usual and bracket.text == "(" and (name != "h" or inside.kind == "name")
        if bracket.text == "(" and inside.kind != "add" and (implied := self._implied(meaning, [inside])):
            self.doubts.add("other_calls")
            is_usual = name.rstrip(PRIME) in FUNCTION_LETTERS or implied[0] in self.scope.unknowns.values()
            return is_usual != self.reading.other_calls
        if meaning.is_symbol or inside.kind != "name" or not (meaning.value.is_scalar or subscripts):
            return False
        variables = (variable_of(each.value) for each in self.meanings(inside.text) if each.is_symbol)
        return not free(meaning.value.body).isdisjoint(variables)  # e_n(w) only says what e_n depends on


def any_index(letter: str) -> Index:
    """The index of a sum whose range nothing tells."""
    return index(letter, S.One, Symbol("N", real=True))


def _any_other(unknown: Value) -> Value:
    """An arbitrary value of the unknown's shape."""
    if not unknown.axes:
        return Value(Symbol(f"any {unknown.body.name}", **unknown.body.assumptions0))
    symbol, *axes = unknown.body.args[0].args
    return array_value(Array(Symbol(f"any {symbol.name}", real=True), *axes))
