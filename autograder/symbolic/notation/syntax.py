"""Items in a row → a syntax tree: what each sign, Σ, function and derivative reaches over.

The kinds of node, with their kids:

    num, name, dots, none       leaves                      sub      base, subscript…
    add      term…                                          pow      base, exponent
    sign     term (text: - ± ∓)                             mul      factor…
    op       factor (text: · × /), inside a `mul`           frac     above, below
    group    item… (text: the bracket)                      apply    argument… (text: the function)
    big      index, low, high, body (text: Σ Π)             diff     body, variable… (text: ∂ d ∇)
    rel      side… (text: the relations, one each)          at       body, rel…
    matrix   row… (each a `row` of cells)                   cases    row… (value, then conditions)
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

from autograder.symbolic.notation.grammar import Beyond, Node, parse_items
from autograder.symbolic.notation.source import MAX_NESTING, MAX_SIDE_TOKENS, TOO_DEEP, Token, Unreadable
from autograder.symbolic.notation.vocabulary import INVERSES, MARKS, PRIME

Items = Sequence[Node]
NONE = Node("none")
_ORDERS = frozenset(map(str, range(1, MAX_NESTING + 1)))  # of derivatives
_DIFFERENTIALS = ("d", "∂", "δ")
_BRACKET_FUNCTIONS = {"|": "abs", "‖": "norm", "⌊": "floor", "⌈": "ceiling", "⟨": "inner"}


def parse(tokens: Sequence[Token], short_operators: bool = False) -> Node:
    """The tree of one side. With `short_operators`, d/dx reaches over one factor, not the product."""
    if len(tokens) > MAX_SIDE_TOKENS:
        raise Unreadable("This formula is too long. Break it into steps.")
    return _parse(tuple(token[:2] for token in tokens), short_operators)


@lru_cache(1024)
def _parse(tokens: tuple[tuple[str, str], ...], short_operators: bool) -> Node:
    return _Shaper(short_operators).expression(parse_items(tokens))


def made(kind: str, text: str, kids: Sequence[Node], *around: Node) -> Node:
    """A node that spans its kids and the nodes `around` them."""
    placed = [node for node in (*kids, *around) if node.kind != "none"]
    return Node(kind, text, tuple(kids), min(n.first for n in placed), max(n.last for n in placed))


def bare(node: Node) -> Node:
    """The node without brackets around it."""
    while node.kind == "group" and len(node.kids) == 1:
        node = node.kids[0]
    return node


def _split(items: Items, kind: str) -> list[list[Node]]:
    parts: list[list[Node]] = [[]]
    for item in items:
        if item.kind == kind:
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def _unscripted(item: Node) -> tuple[Node, dict[str, Node]]:
    """What the item's scripts hang on, and the scripts."""
    scripts = {}
    while item.kind in ("SUB", "SUP") and item.kind not in scripts:
        scripts[item.kind] = item.kids[1]
        item = item.kids[0]
    return item, scripts


def _is_differential(item: Node) -> bool:
    base, scripts = _unscripted(item)
    return base.kind == "NAME" and base.text in _DIFFERENTIALS and "SUB" not in scripts


def _awaits_operand(item: Node) -> bool:
    return _unscripted(item)[0].kind in ("ADD", "MUL", "FUNC", "BIG")


def _spread(items: Items) -> list[Node]:
    """The items, with braces around a differential opened: `{\\partial E}` is `\\partial E`."""
    opened = (i.kids if i.kind == "ARG" and _is_differential(i.kids[0]) else (i,) for i in items)
    return [item for group in opened for item in group]


class _Shaper:
    def __init__(self, short_operators: bool) -> None:
        self.short_operators = short_operators
        self.depth = 0

    def _deeper(self, shape: Callable[[Items], Node], items: Items, at: Node) -> Node:
        if not items:
            raise Unreadable("Something is missing here.", at.first, at.last)
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unreadable(TOO_DEEP, at.first)
        try:
            return shape(items)
        finally:
            self.depth -= 1

    def _inside(self, bracket: Node) -> Node:
        return self._deeper(self.expression, bracket.kids, bracket)

    def _listed(self, bracket: Node) -> list[Node]:
        return [self._deeper(self.expression, part, bracket) for part in _split(bracket.kids, "COMMA")]

    def expression(self, items: Items) -> Node:
        if len(items) == 1:
            return self._product(items)
        for at, item in enumerate(items):
            if item.kind == "OVER":
                above, below = (
                    Node("ARG", "", tuple(part), item.first, item.last)
                    for part in (items[:at], items[at + 1 :])
                )
                return self._product(
                    [Node("FRAC", item.text, (above, below), items[0].first, items[-1].last)]
                )
        if relations := [item for item in items if item.kind == "REL"]:
            sides = [self._deeper(self.expression, part, relations[0]) for part in _split(items, "REL")]
            return made("rel", "".join(relation.text[0] for relation in relations), sides)
        starts = [
            0,
            *(
                n
                for n in range(1, len(items))
                if items[n].kind == "ADD" and not _awaits_operand(items[n - 1])
            ),
        ]
        terms = [
            self._term(items[start:end]) for start, end in zip(starts, [*starts[1:], len(items)], strict=True)
        ]
        return terms[0] if len(terms) == 1 else made("add", "", terms)

    def _term(self, items: Items) -> Node:
        if items[0].kind != "ADD":
            return self._product(items)
        term = self._deeper(self._term, items[1:], items[0])
        return term if items[0].text == "+" else made("sign", items[0].text, [term], items[0])

    def _product(self, items: Items) -> Node:
        items = self._slash_derivatives(items) if len(items) > 3 else items
        factors: list[Node] = []
        at = 0
        while at < len(items):
            item = items[at]
            if item.kind == "MUL" and factors and at + 1 < len(items):
                factor, at = self._factor(items, at + 1)
                factors.append(made("op", item.text, [factor], item))
            elif _unscripted(item)[0][:2] == ("NAME", "|") and factors:
                body = factors[0] if len(factors) == 1 else made("mul", "", factors)
                factors, at = (
                    [made("at", "", [body, *self._listed(_unscripted(item)[1]["SUB"])], item)],
                    at + 1,
                )
            else:
                factor, at = self._factor(items, at)
                factors.append(factor)
        return factors[0] if len(factors) == 1 else made("mul", "", factors)

    def _factor(self, items: Items, at: int) -> tuple[Node, int]:
        """The factor that starts at `at`, and where the next one starts."""
        item = items[at]
        base, scripts = _unscripted(item)
        if item.kind == "ADD":
            end = next((n for n in range(at + 1, len(items)) if items[n].kind == "MUL"), len(items))
            return self._deeper(self._term, items[at:end], item), end
        if base.kind == "BIG":
            return self._big(base, scripts, items, at)
        if base.kind == "FUNC":
            return self._function(base, scripts, items, at)
        if (derivative := self._derivative(item)) is None:
            return self._operand(item), at + 1
        if derivative.kids[0] is not NONE:
            return derivative, at + 1
        start = at + 1 + (at + 2 < len(items) and items[at + 1].kind == "MUL")
        end = next(
            (n for n in range(start, len(items)) if _unscripted(items[n])[0][:2] == ("NAME", "|")), len(items)
        )
        if self.short_operators and start < end:
            end = (
                start
                + 1
                + (
                    _unscripted(items[start])[0].kind in ("NAME", "FUNC")
                    and start + 1 < end
                    and _unscripted(items[start + 1])[0].kind == "OPEN"
                )
            )
        body = self._deeper(self._term, items[start:end], item) if start < end else NONE
        return made("diff", derivative.text, [body, *derivative.kids[1:]], item), end

    def _operand(self, item: Node) -> Node:
        match item.kind:
            case "NAME" | "NUM" | "DOTS" if item.text != "|":
                return item._replace(kind=item.kind.lower())
            case "ARG":
                return self._inside(item)
            case "OPEN" if item.text in _BRACKET_FUNCTIONS:
                return made("apply", _BRACKET_FUNCTIONS[item.text], self._listed(item), item)
            case "OPEN":
                return made("group", item.text, self._listed(item), item)
            case "FRAC":
                parts = [self._inside(part) for part in item.kids]
                return (
                    made("frac", "", parts, item)
                    if item.text == "frac"
                    else made("apply", item.text, parts, item)
                )
            case "POSTFIX":
                name = "factorial" if item.text == "!" else PRIME
                return made("apply", name, [self._deeper(self._product, item.kids, item)], item)
            case "SUB" | "SUP":
                return self._scripted(item)
            case "BEGIN":
                rows = [[cell for cell in _split(row, "CELL") if cell] for row in _split(item.kids, "ROW")]
                shaped = [
                    made("row", "", [self._deeper(self.expression, c, item) for c in row])
                    for row in rows
                    if row
                ]
                return made(item.text, "", shaped, item)
        raise Unreadable(f"Something is missing next to this {item.text or 'sign'}.", item.first)

    def _scripted(self, item: Node) -> Node:
        inner, script = item.kids
        if inner.kind == "SUP" == item.kind:  # a^b^c is a^(b^c)
            tower = made("ARG", "", [made("SUP", "", [inner.kids[1], script])])
            return self._deeper(self._product, [made("SUP", "", [inner.kids[0], tower])], item)
        base = self._deeper(self._product, [inner], item)
        if item.kind == "SUP":
            return made("pow", "", [base, self._inside(script)], item)
        indices = self._listed(script)
        if base.kind == "apply" and base.text == "norm" and indices[0].text in ("2", "F"):
            return base._replace(last=item.last)
        if indices[0].kind == "mul" and any(kid[:2] == ("op", "×") for kid in indices[0].kids):  # X_{N×M}
            return base._replace(last=item.last)
        if inner.kind == "SUP" and base.kind == "pow":  # x^i_n is x_n^i
            lowered = self._scripted(made("SUB", "", [inner.kids[0], script]))
            return made("pow", "", [lowered, base.kids[1]], item)
        if indices[0].kind == "rel":
            return made("at", "", [base, *indices], item)
        return made(
            "sub",
            "",
            [*(base.kids if inner.kind == "SUB" and base.kind == "sub" else [base]), *indices],
            item,
        )

    def _big(self, sign: Node, scripts: dict[str, Node], items: Items, at: int) -> tuple[Node, int]:
        if not scripts and at + 1 < len(items):
            call, outside = _unscripted(items[at + 1])
            if call[:2] == ("OPEN", "(") and len(parts := self._listed(call)) > 1:
                body, *ranges = parts
                for limits in ranges if ranges[0].kind == "group" else [made("group", "(", ranges)]:
                    if len(limits.kids) != 3 or limits.kids[0].kind != "name":
                        raise Unreadable("Write the limits as (k, first, last).", limits.first, limits.last)
                    body = made("big", sign.text, [*limits.kids, body], sign, call)
                return self._raised(body, outside), at + 2
        start = at + 1 + (at + 2 < len(items) and items[at + 1].kind == "MUL")
        body = self._deeper(self._term, items[start:], items[at])
        high = self._inside(scripts["SUP"]) if "SUP" in scripts else NONE
        if high.kind == "rel":
            high = high.kids[-1]
        for index, low, own_high in reversed(
            self._limits(scripts["SUB"]) if "SUB" in scripts else [(NONE,) * 3]
        ):
            body = made(
                "big", sign.text, [index, low, high if own_high is NONE else own_high, body], items[at]
            )
        return body, len(items)

    def _limits(self, script: Node) -> list[tuple[Node, Node, Node]]:
        """Index, first and last value for each index under a Σ. An index `j ≠ i` keeps its relation."""
        items = [
            item._replace(kind="COMMA") if item.kind in ("DOTS", "ROW") else item for item in script.kids
        ]
        limits: list[tuple[Node, Node, Node]] = []
        for part in (self._deeper(self.expression, p, script) for p in _split(items, "COMMA") if p):
            sides, is_open = part.kids, bool(limits) and limits[-1][1] is not NONE
            if part.kind == "rel" and part.text == "=":
                limits = [(i, sides[1] if low is NONE else low, high) for i, low, high in limits]
                limits.append((sides[0], sides[1], NONE))
            elif part.kind == "rel" and part.text == "≤≤":
                limits.append((sides[1], sides[0], sides[2]))
            elif part.kind == "rel" and part.text == "≠":
                known = limits.pop() if limits and limits[-1][0][:2] == sides[0][:2] else (NONE,) * 3
                limits.append((part, known[1], known[2]))
            elif part.kind == "rel":
                raise Beyond("The checker cannot judge a sum over such a range.", part.first, part.last)
            elif is_open:
                limits[-1] = (*limits[-1][:2], part)
            else:
                limits += [(name, NONE, NONE) for name in (part.kids if part.kind == "mul" else [part])]
        for index, _, _ in limits:
            if (index.kids[0] if index.kind == "rel" else index).kind != "name":
                raise Unreadable("The index of a sum must be one letter.", index.first, index.last)
        return limits or [(NONE,) * 3]

    def _raised(self, node: Node, scripts: dict[str, Node]) -> Node:
        if "SUB" in scripts:
            node = made("sub", "", [node, *self._listed(scripts["SUB"])], scripts["SUB"])
        return (
            made("pow", "", [node, self._inside(scripts["SUP"])], scripts["SUP"])
            if "SUP" in scripts
            else node
        )

    def _function(self, sign: Node, scripts: dict[str, Node], items: Items, at: int) -> tuple[Node, int]:
        following, outside = _unscripted(items[at + 1]) if at + 1 < len(items) else (NONE, {})
        if following.kind == "ARG" and len(following.kids) == 1 and following.kids[0].kind == "OPEN":
            following = following.kids[0]
        is_factorial = following.kind == "POSTFIX" and following.kids[0].kind == "OPEN"
        end = at + 2
        if following.kind == "OPEN" and following.text in "([{":
            arguments = self._listed(following)
        else:
            while (
                end < len(items) and not is_factorial and self._is_more_argument(items[end - 1], items[end])
            ):
                end += 1
            arguments, outside = [self._deeper(self._term, items[at + 1 : end], items[at])], {}
        name = sign.text
        if "SUB" in scripts:
            arguments.append(self._inside(scripts.pop("SUB")))
        if "SUP" in scripts and name in INVERSES and [kid.text for kid in scripts["SUP"].kids] == ["-", "1"]:
            name, scripts = INVERSES[name], {}
        node = _sympy_call(
            made(
                "apply", name, arguments, items[at], *[following] * (not outside or following.kind == "OPEN")
            )
        )
        return self._raised(self._raised(node, scripts), outside), end

    @staticmethod
    def _is_more_argument(last: Node, item: Node) -> bool:
        """Whether `item` still belongs to the unbracketed argument of a function, as x does in `sin 2x`."""
        before, base = _unscripted(last)[0], _unscripted(item)[0]
        if before.kind in ("BIG", "FUNC", "ADD"):
            return True
        if base.kind == "OPEN":
            return last.kind == "NAME" and (
                last.text.rstrip(MARKS) not in "abxyztθ" or len(_split(base.kids, "COMMA")) > 1
            )
        return (
            base.kind in ("NAME", "NUM") and before.kind in ("NAME", "NUM", "FRAC") and base.text not in "∂∇"
        )

    def _slash_derivatives(self, items: Items) -> Items:
        """The items with each `dy/dx` and `d/dx` made a fraction."""
        result: list[Node] = []
        at = 0
        while at < len(items):
            item, end = items[at], at + 1
            while item[:2] == ("MUL", "/") and end + 1 < len(items) and _is_differential(items[end]):
                if items[end + 1].kind in ("MUL", "ADD"):
                    break
                end += 2
            start = (
                next((n for n in reversed(range(len(result))) if _is_differential(result[n])), None)
                if end > at + 1
                else None
            )
            if start is not None and not any(n.kind == "MUL" for n in result[start : start + 2]):
                is_second = result[start].kind == "SUP"
                end = end if is_second else at + 3
                parts = [made("ARG", "", part) for part in (result[start:], items[at + 1 : end])]
                result[start:] = [made("FRAC", "frac", parts)]
                at = end
            else:
                result.append(item)
                at += 1
        return result

    def _derivative(self, item: Node) -> Node | None:
        """The derivative that the item spells, with no body if it is an operator."""
        base, scripts = _unscripted(item)
        if base.kind == "NAME" and (base.text == "∇" or (base.text == "∂" and "SUB" in scripts)):
            variables = self._listed(scripts["SUB"]) if "SUB" in scripts else [NONE]
            return made("diff", "∇", [NONE, *variables * (1 + ("SUP" in scripts))], item)
        if item.kind in ("OPEN", "ARG") and item.text in ("", "(") and len(item.kids) in (1, 4):
            inner = self._slash_derivatives(item.kids)
            if len(inner) == 1 and inner[0].kind == "FRAC" and len(inner[0].kids[0].kids) == 1:
                return self._derivative(inner[0])
        if item.kind == "ARG" and len(parts := _split(item.kids, "OVER")) == 2 and all(parts):
            return self._derivative(made("FRAC", "frac", [made("ARG", "", part) for part in parts]))
        if item[:2] != ("FRAC", "frac"):
            return None
        above, below = (_spread(part.kids) for part in item.kids)
        if not (above and len(below) > 1 and _is_differential(above[0]) and _is_differential(below[0])):
            return None
        if any(part.kind == "ADD" for part in below) or below[1].kind == "MUL":
            return None
        starts = [at for at, part in enumerate(below) if _is_differential(part) and at + 1 < len(below)]
        variables = [
            self._deeper(self._product, below[s + 1 : e], item)
            for s, e in zip(starts, [*starts[1:], len(below)], strict=True)
        ]
        if above[0].kind == "SUP":
            repeated = [
                (bare(v.kids[0]), v.kids[1].text) if v.kind == "pow" and v.kids[1].kind == "num" else (v, "1")
                for v in variables
            ]
            order = self._inside(above[0].kids[1])
            if order.text not in _ORDERS or any(count not in _ORDERS for _, count in repeated):
                raise Beyond("The checker cannot judge a derivative of this order.", item.first, item.last)
            variables = [variable for variable, count in repeated for _ in range(int(count))]
            if str(len(variables)) != order.text:
                raise Unreadable("The orders above and below the line differ.", item.first, item.last)
        body = self._deeper(self.expression, above[1:], item) if above[1:] else NONE
        return made("diff", "d" if below[0].text == "d" else "∂", [body, *map(bare, variables)], item)


def _sympy_call(call: Node) -> Node:
    """SymPy's spelling of a construct, as the node that the usual notation gives."""
    arguments = call.kids
    match call.text:
        case "Rational" if len(arguments) == 2:
            return call._replace(kind="frac", text="")
        case "δ":
            return made("sub", "", [call._replace(kind="name", kids=()), *arguments])
        case "Identity":
            return call._replace(kind="name", text="I", kids=())
        case "Subs" if len(arguments) == 3:
            return made("at", "", [arguments[0], made("rel", "=", arguments[1:])], call)
        case "Matrix" if arguments[0].kind == "group":
            rows = [
                made("row", "", row.kids if row[:2] == ("group", "[") else [row]) for row in arguments[0].kids
            ]
            return made("matrix", "", rows, call)
        case "Piecewise" if all(piece.kind == "group" and len(piece.kids) == 2 for piece in arguments):
            return made("cases", "", [piece._replace(kind="row", text="") for piece in arguments], call)
        case "diff":
            variables: list[Node] = []
            for part in (kid for a in arguments[1:] for kid in (a.kids if a.kind == "group" else [a])):
                is_order = bool(variables) and part.kind == "num" and part.text in _ORDERS
                variables += variables[-1:] * (int(part.text) - 1) if is_order else [part]
            return made("diff", "∂", [arguments[0], *(variables or [NONE])], call)
    return call
