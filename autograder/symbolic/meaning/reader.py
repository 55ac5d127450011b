"""A syntax tree → its value."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

import sympy
from sympy import Expr, S, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.calculus.derivative import NoDerivative
from autograder.symbolic.calculus.expressions import (
    Array,
    Chained,
    Delta,
    Entry,
    Index,
    Total,
    bounded,
    free,
    index,
    substitute,
)
from autograder.symbolic.calculus.normal import never_negative, tidy
from autograder.symbolic.calculus.work import spend
from autograder.symbolic.meaning import values
from autograder.symbolic.meaning.calls import with_array
from autograder.symbolic.meaning.dots import find_run, stacked, without_diagonal_term, written_out
from autograder.symbolic.meaning.indices import bound_letter, family, implied_letter
from autograder.symbolic.meaning.names import EULER, UNDEFINED, Names, any_index
from autograder.symbolic.meaning.scope import is_named
from autograder.symbolic.meaning.values import Mismatch, Value, array_value, fault
from autograder.symbolic.notation.grammar import Beyond, Node
from autograder.symbolic.notation.printer import plain
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.syntax import bare, made
from autograder.symbolic.notation.vocabulary import BOLD, FUNCTIONS, PRIME, TRANSPOSE, marked

_MAX_DIGITS = 1000
_SCALAR_FUNCTIONS = {
    *FUNCTIONS.values(),
    "Abs",
    "norm",
    "root",
    "factorial",
    "binomial",
    "gamma",
    "floor",
    "ceiling",
    "Max",
    "Min",
    "Mod",
} - {"det"}
_ARGUMENTS = {
    "log": (1, 2),
    "root": (2,),
    "binomial": (2,),
    "inner": (2,),
    "Mod": (2,),
    "Max": range(2, 9),
    "Min": range(2, 9),
}


class Reader(Names):
    """Reads the sides of one chain, which share their free indices."""

    plus_or_minus = 1  # the sign that ± has in this reading

    def value(self, node: Node) -> Value:
        spend(15)
        try:
            value = self._value(node)
        except Mismatch as error:
            raise fault(str(error), node) from None
        except NoDerivative:
            raise fault("The checker cannot tell what this derivative means.", node, Beyond) from None
        bounded(value.body)
        return value

    def _value(self, node: Node) -> Value:
        kids = node.kids
        match node.kind:
            case "num":
                return Value(_number(node.text))
            case "name" | "sub" if is_named(node):
                return self.named(node)
            case "sub":
                return self.subscripted(self.value(kids[0]), kids[1:])
            case "add":
                return self._sum(kids)
            case "sign":
                value = self.value(kids[0])
                self.uses |= {"±"} if node.text != "-" else set()
                sign = {"±": self.plus_or_minus, "∓": -self.plus_or_minus}.get(node.text, -1)
                return value if sign > 0 else value.with_body(core.minus(value.body))
            case "mul":
                return self._product(kids)
            case "frac":
                return values.product(self.value(kids[0]), self._inverted(self.value(kids[1]), kids[1]))
            case "pow":
                return self._power(kids[0], kids[1])
            case "group" if len(kids) == 1:
                return self.value(kids[0])
            case "group":
                return self._stacked(kids)
            case "matrix":
                return self._matrix(kids)
            case "apply":
                return self._apply(node)
            case "big":
                return self._big(node)
            case "diff":
                return self._derivative(node)
            case "cases":
                return self._cases(kids)
            case "at":
                return self._evaluated(kids[0], kids[1:])
            case "rel" if len(kids) == 2 and node.text in "=≠":
                return Value(self._indicator(node))
            case "dots":
                raise fault("The checker cannot tell what these dots stand for.", node, Beyond)
        raise fault("A relation cannot stand inside a formula.", node, Unreadable)

    def _with_dots(self, nodes: Sequence[Node], kind: type[Expr], combine: Callable[..., Expr]) -> Value:
        items = [None if _is_dots(node) else self.value(node) for node in nodes]
        bodies, model = values.aligned(*filter(None, items), Value(S.Zero))
        remaining = iter(bodies)
        run = find_run([item and next(remaining) for item in items])
        return model.with_body(combine(*run.before, kind(run.term, run.position), *run.after))

    def _sum(self, terms: Sequence[Node]) -> Value:
        dots = [at for at, term in enumerate(terms) if _is_dots(term)]
        if not dots:
            return values.total([self.value(term) for term in terms])
        for first, second in itertools.pairwise(dots):  # two runs side by side, or one with a sample term
            for cut in range(first + 2, second):
                try:
                    return values.total([self._sum(terms[:cut]), self._sum(terms[cut:])])
                except Mismatch:
                    spend(5000)
        return self._with_dots(terms, Total, core.add)

    def _product(self, factors: Sequence[Node]) -> Value:
        if any(map(_is_dots, factors)):
            operands = [each.kids[0] if each.kind == "op" and each.text != "/" else each for each in factors]
            return self._with_dots(operands, Chained, core.mul)
        parts: list[Value] = []
        at = 0
        if len(factors) > 1 and _is_mixed_number(*factors[:2]):
            self.doubts.add("other_fractions")
            if self.scope.is_free != self.reading.other_fractions:
                parts, at = [self._sum(factors[:2])], 2
        while at < len(factors):
            factor, at = factors[at], at + 1
            head = factor.kids[0] if factor.kind == "op" else factor
            value = self._call(head, factors[at]) if at < len(factors) else None
            at += value is not None
            value = value or self.value(head)
            value = self._inverted(value, head) if factor[:2] == ("op", "/") else value
            if parts and len(parts[-1].axes) == len(value.axes) == 2:  # wᵀΦᵀΦ is wᵀ(ΦᵀΦ)
                value = values.product(parts.pop(), value)
            parts.append(value)
        if all(part.is_scalar for part in parts):
            return Value(core.mul(*(part.body for part in parts)))
        return functools.reduce(values.product, parts)

    def _call(self, head: Node, following: Node) -> Value | None:
        """The value of `head following`, if that is a call such as `y(x_n, w)^2` or `φ^T(x)`."""
        bracket = following
        while bracket.kind in ("pow", "sub") or bracket[:2] == ("apply", "factorial"):
            bracket = bracket.kids[0]
        if bracket.kind != "group" or bracket.text == "{":
            return None
        if bracket.kids[0].kind == "rel" and head.text.replace(BOLD, "") == "I":
            return self.value(following)
        if head.kind == "diff":  # ∂E/∂w_i (w)
            is_point = all(kid.kind == "name" and self.scope.unknown_behind(kid.text) for kid in bracket.kids)
            return self.value(head) if is_point and bracket is following and is_named(head.kids[0]) else None
        name = head.kids[0] if head.kind == "pow" else head
        if not self.is_call(name, bracket):
            return None
        value = self.named(name, bracket.kids)
        if head.kind == "pow":
            value = self._raised(value, head.kids[1])
        if bracket is following:
            return value
        stand_in = Node("name", "the call", (), bracket.first, bracket.last)
        self.bound[plain(stand_in)] = value
        return self.value(following.replaced(bracket, stand_in))

    def _inverted(self, value: Value, node: Node) -> Value:
        if value.axes:
            raise fault(f"{plain(node)} is {value.noun}, and one cannot divide by {value.noun}.", node)
        self.uses |= {"division"} if free(value.body) else set()
        return values.inverse(value)

    def _is_transpose(self, exponent: Node) -> bool:
        letter = exponent.text.replace(BOLD, "")
        return exponent.kind == "name" and (letter == TRANSPOSE or (letter == "T" and not self.scope.is_free))

    def _power(self, base: Node, exponent: Node) -> Value:
        """A superscript, which is not always a power."""
        if self._is_transpose(exponent):
            if base.kind == "group" and len(base.kids) > 1:  # a list is a column already
                return self.value(base)
            if base.kind == "name" and base.text + BOLD not in self.scope.own and self.meanings(base.text):
                base = base._replace(text=marked(base.text, BOLD))  # yᵀ is the vector's
        elif base.kind == "name" and self._is_upper_index(base, exponent):
            return self.named(made("sub", "", [base, *exponent.kids]))
        elif base.kind == "sub" and base.kids[0].text == "δ" and base.kids[1].kind == exponent.kind == "name":
            if len(base.kids) == 2 and not self.meanings("δ"):
                return self.named(base._replace(kids=(*base.kids, exponent)))
        elif base.kind == "at" and base.kids[0].kind == "group":  # {w_i}_{i=0}^M
            return self.value(base)
        elif base[:2] == ("apply", "norm") and exponent[:2] == ("num", "2"):
            return Value(values.squared_norm(self.value(base.kids[0])))
        return self._raised(self.value(base), exponent)

    def _raised(self, base: Value, exponent: Node) -> Value:
        if self._is_transpose(exponent) or (exponent[:2] == ("name", "t") and base.axes):
            return values.transposed(base)
        power = self.scalar(exponent)
        if base.body == EULER:
            return Value(core.call(sympy.exp, power))
        self.uses |= {"division"} if free(base.body) and power.is_Rational and power < 0 else set()
        return values.power(base, power)

    def _is_upper_index(self, base: Node, bracket: Node) -> bool:
        """x^{(n)}, as some courses number their data."""
        position = self.bound.get(bracket.kids[0].text) if bracket[:2] == ("group", "(") else None
        if position is None or type(position.body) is not Index:
            return False
        return any(each.value.axes[:1] == (position.body.called("@0"),) for each in self.meanings(base.text))

    def _stacked(self, items: Sequence[Node]) -> Value:
        return self._stack(items, [None if _is_dots(item) else self.value(item) for item in items])

    def _stack(self, nodes: Sequence[Node], items: Sequence[Value | None]) -> Value:
        try:
            return stacked(items)
        except Beyond:
            if self.least_sizes is None or not (
                found := written_out(nodes, items, self.scope.indices.values())
            ):
                raise
            value, size, number = found
            if self.least_sizes.setdefault(size, number) != number:
                raise
            return value

    def _matrix(self, rows: Sequence[Node]) -> Value:
        if not rows:
            raise Mismatch("This matrix is empty.")
        if len(rows) == 1:
            return (
                self.value(rows[0].kids[0])
                if len(rows[0].kids) == 1
                else replace(self._stacked(rows[0].kids), kind="row")
            )
        if all(len(row.kids) == 1 for row in rows):
            return self._stacked([row.kids[0] for row in rows])
        if (split := without_diagonal_term(rows)) is not None:
            return values.total([self._matrix(split[0]), Value(self.scalar(split[1]), kind="identity")])
        return self._stack(
            rows, [None if all(map(_is_dots, row.kids)) else self._stacked(row.kids) for row in rows]
        )

    def _apply(self, node: Node) -> Value:
        name = {"ln": "log", "abs": "Abs"}.get(node.text, node.text)
        if len(node.kids) not in _ARGUMENTS.get(name, (1,)):
            raise fault(
                f"{node.text} cannot take {len(node.kids)} argument{'s' * (len(node.kids) > 1)}.",
                node,
                Unreadable,
            )
        first, *others = map(self.value, node.kids)
        self.uses.add({"root": "sqrt"}.get(name, name))
        match name:
            case "inner":
                return values.product(replace(first, kind=""), replace(others[0], kind=""))
            case "inv":
                return values.inverse(first)
            case "transpose" | "'" if first.axes or name != PRIME:
                return values.transposed(first)
            case "'":
                return self.primed(first, (), node)
            case "norm" | "Abs" if first.axes:
                return Value(core.power(values.squared_norm(first), S.Half))
        if (
            name not in _SCALAR_FUNCTIONS
            or not all(each.is_scalar for each in others)
            or first.kind == "identity"
        ):
            raise fault(f"The checker cannot judge {node.text} here.", node, Beyond)
        return first.with_body(_function(name, [first.body, *(other.body for other in others)]))

    def _big(self, node: Node) -> Value:
        letter_node, low, high, body = node.kids
        letter = bound_letter(node) or implied_letter(body, self.scope, list(self.bound))
        if letter is None and self.scope.indices:
            letter = next(iter(self.scope.indices))
        if letter is None:
            raise fault("Say which index this runs over.", node, Unreadable)
        usual = self.range_of(letter, [body]) if "none" in (low.kind, high.kind) else None
        ends = (
            end if limit.kind == "none" else tidy(self.scalar(limit))
            for limit, end in zip((low, high), (usual or any_index(letter)).range, strict=True)
        )
        bound = index(letter, *ends)
        if self.scope.is_free:
            self._learn_axes(body, bound)
        left_out = self.scalar(letter_node.kids[1]) if letter_node.kind == "rel" else None
        outer, self.bound = self.bound, {**self.bound, letter: Value(bound)}
        try:
            value = self.value(body)
        finally:
            self.bound = outer
        term = value.body
        if left_out is not None:
            kept = core.subtract(S.One, Delta(bound, left_out))
            term = core.mul(kept, term) if node.text == "Σ" else core.power(term, kept)
        self.uses.add("sum" if node.text == "Σ" else "product")
        return value.with_body((Total if node.text == "Σ" else Chained)(term, bound))

    def _learn_axes(self, body: Node, bound: Index) -> None:
        """With no question to say so, an array has the range of the first sum over it."""
        for node in body.walk():
            if (
                node.kind == "sub"
                and node.kids[1:]
                and node.kids[1][:2] == ("name", bound.letter)
                and len(node.kids) == 2
            ):
                name = bare(node.kids[0]).text.replace(BOLD, "")
                if (
                    name in self.scope.arrays
                    and self.scope.arrays[name] is None
                    and not any(type(part) is Index for end in bound.range for part in free(end))
                ):
                    self.scope.arrays[name] = Array(Symbol(name, real=True), bound.called("@"))

    def _derivative(self, node: Node) -> Value:
        body, *variables = node.kids
        if body.kind == "none":
            raise fault("This derivative has nothing to act on. The derivative of what?", node)
        self.doubts |= {"short_operators"} if body.kind == "mul" else set()
        value = self.value(body)
        if value.body.is_Symbol and UNDEFINED + body.text in self.uses and variables[0].text != body.text:
            raise fault(
                f"{plain(body)} is not defined, so its derivative cannot be worked out.", body, Beyond
            )
        for variable in variables:
            unknowns = list(self.scope.unknowns.values())
            if (
                variable.kind == "none"
                and len(unknowns) > 1
                and all(unknown.is_Symbol for unknown in unknowns)
            ):
                value = stacked([self.differentiated(value, Value(unknown)) for unknown in unknowns])
                continue
            by = self.sole_variable(value, (), node) if variable.kind == "none" else self.value(variable)
            if type(by.body) is Index and node.text == "∇" and unknowns and type(unknowns[0]) is Array:
                by = array_value(unknowns[0]).at(by.body)
            value = self.differentiated(value, by)
        return value

    def _cases(self, rows: Sequence[Node]) -> Value:
        terms, remaining = [], S.One
        for value, *conditions in (row.kids for row in rows):
            relations = [part for condition in conditions for part in condition.walk() if part.kind == "rel"]
            applies = core.mul(*map(self._indicator, relations))
            terms.append(core.mul(remaining, applies, self.scalar(value)))
            remaining = core.mul(remaining, core.subtract(S.One, applies))
        return Value(core.add(*terms))

    def _indicator(self, relation: Node) -> Expr:
        """1 where a relation between indices holds, and 0 elsewhere."""
        left, right = map(self.scalar, relation.kids[:2])
        if relation.text in ("=", "≠") and all(
            type(part) is Index or part.is_integer for part in free(left) | free(right)
        ):
            return Delta(left, right) if relation.text == "=" else core.subtract(S.One, Delta(left, right))
        if relation.text in ("≤", "≥") and never_negative(
            core.subtract(*(left, right)[:: 1 if relation.text == "≥" else -1])
        ):
            return S.One
        raise fault("The checker can judge only cases of the kind i = j and i ≠ j.", relation, Beyond)

    def _evaluated(self, body: Node, points: Sequence[Node]) -> Value:
        """An expression with a subscript such as `w = w*`."""
        if body.text.replace(BOLD, "") in ("1", "I") and points[0].kind == "rel":
            return Value(self._indicator(points[0]))
        value = self.value(body)
        if body.kind == "group" and self.scope.indices and self.scope.is_index_letter(points[0].text):
            return family(value, body)
        for point in points:
            if point.kind != "rel":
                if not self.scope.unknown_behind(point.text):
                    raise fault("Say what takes this value, as in x = 2.", point, Beyond)
                continue
            variable, place = map(self.value, point.kids[:2])
            if body.kind == "group" and type(variable.body) is Index and place.body == variable.body.range[0]:
                return family(value, body)
            if variable.axes and type(variable.body) is Entry:
                value = value.with_body(with_array(value.body, variable.body.args[0], place))
            elif (variable.body.is_Symbol or type(variable.body) is Index) and place.is_scalar:
                value = value.with_body(substitute(value.body, {variable.body: place.body}))
            elif variable.body != place.body:
                raise fault("The checker cannot put this value in.", point, Beyond)
        return value


def _function(name: str, arguments: list[Expr]) -> Expr:
    if name in ("sqrt", "cbrt", "root"):
        degree = {"sqrt": S(2), "cbrt": S(3)}.get(name, arguments[-1])
        return core.power(
            arguments[0], 1 / degree if degree.is_Integer and degree else core.power(degree, -1)
        )
    if name == "lg":
        return _function("log", [*arguments, S(10)])
    function = getattr(sympy, "Abs" if name == "norm" else name)
    return core.lower(
        Expr.__new__(function, *arguments) if name in ("Max", "Min") else core.call(function, *arguments)
    )


def _is_dots(node: Node) -> bool:
    return node.kind == "dots" or (node.kind in ("sign", "op") and node.kids[0].kind == "dots")


def _number(text: str) -> Expr:
    digits, _, recurring = text.partition("\\")
    if len(text) > _MAX_DIGITS or len(digits.lower().partition("e")[2].lstrip("+-")) > 3:
        raise TooLarge
    number = Fraction(digits)
    if period := recurring.partition("{")[2].rstrip("}"):  # 0.1\overline{6}
        number += Fraction(int(period), (10 ** len(period) - 1) * 10 ** len(digits.partition(".")[2]))
    return core.number(number)


def _is_mixed_number(whole: Node, part: Node) -> bool:
    digits = [node.text for node in (whole, *part.kids) if node.kind == "num" and node.text.isdigit()]
    return (
        part.kind == "frac" and len(digits) == 3 and (len(digits[1]), digits[1]) < (len(digits[2]), digits[2])
    )
