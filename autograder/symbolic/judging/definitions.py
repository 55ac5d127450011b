"""Which links define a name, and which chains are only remarks about indices, sizes and special cases."""

from collections.abc import Sequence

from sympy import S, Symbol

from autograder.symbolic.algebra import core
from autograder.symbolic.calculus.expressions import Delta, Index
from autograder.symbolic.judging.solving import numbered_root
from autograder.symbolic.judging.steps import EQUALS, Supposition, Term, parsed
from autograder.symbolic.meaning.names import Reading
from autograder.symbolic.meaning.reader import Reader
from autograder.symbolic.meaning.scope import Definition, Meaning, Pattern, Scope
from autograder.symbolic.meaning.values import Value
from autograder.symbolic.notation.chains import Chain
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.syntax import bare
from autograder.symbolic.notation.vocabulary import BOLD, HAT, INDEX_LETTERS, MARKS, PRIME, STAR, shown

_DEFINING_WORDS = frozenset(
    {"let", "put", "set", "define", "where", "with", "substitute", "substituting", "write"}
)
Place = tuple[int, int]  # a chain, and one of its links


def is_remark(chain: Chain, scope: Scope) -> bool:
    """Whether the chain is about ranges or a special case, as "i = 0, …, M" and "λ = 0" are."""
    tokens = [token for side in chain.sides for token in side.tokens]
    relations = {side.relation.text for side in chain.sides if side.relation}
    names = [token.text for token in tokens if token.kind == "NAME"]
    if not relations or any(token.kind == "ERROR" for token in tokens):
        return False
    if not relations & {*EQUALS, "<", ">", "≤", "≥"} or any(
        t.kind == "EXTREME" or t.text == "det" for t in tokens
    ):
        return True
    if scope.is_free:
        is_range = len(chain.sides[0].tokens) == 1 and chain.sides[0].tokens[0].text in INDEX_LETTERS
        return (
            is_range
            and any(t.kind == "DOTS" for t in tokens)
            and all(t.kind not in ("ADD", "MUL") for t in tokens[:5])
        )
    if not names or any(token.kind == "BIG" for token in tokens):
        return False
    if all(scope.is_index_letter(name) or scope.is_size(name) for name in names):
        return True
    if len(chain.sides) > 2 or len(names) > 1 or names[0] in scope.own or scope.unknown_behind(names[0]):
        return False
    known = scope.given.get(names[0], ())
    is_word = len(names[0].rstrip(MARKS)) > 1 and [token.text for token in tokens[1:]] == ["0"]
    is_bare = (
        not any(token.kind in ("SUB", "SUP") for token in tokens)
        and sum(t.kind == "NAME" for t in chain.sides[0].tokens) == 1
    )
    return is_word or (
        is_bare
        and (
            any(m.is_symbol and not m.value.axes for m in known) or (not known and not relations & {*EQUALS})
        )
    )


def supposition_in(chain: Chain, terms: Sequence[Term]) -> Supposition | None:
    """The special case that a remark announces."""
    if len(terms) != 2 or terms[0].value is None or terms[1].value is None or chain.sides[1].relation is None:
        return None
    left, right, relation = terms[0].value.body, terms[1].value.body, chain.sides[1].relation.text
    if type(left) is Index and (relation == "≠" or (relation == "=" and type(right) is Index)):
        return Supposition(
            weight=Delta(left, right) if relation == "=" else core.subtract(S.One, Delta(left, right))
        )
    return Supposition({left: right}) if relation == "=" and (type(left) is Index or left.is_Symbol) else None


def find_definitions(chains: Sequence[Chain], scope: Scope) -> dict[Place, Definition]:
    """Enter the text's own names in the scope. Returns the links that define them."""
    trees = [parsed(chain) for chain in chains]
    if scope.is_free:
        _note_arrays_and_signs(chains, trees, scope)
    candidates = []
    for number, (chain, nodes) in enumerate(zip(chains, trees, strict=True)):
        if is_remark(chain, scope) or (numbered_root(chain) in scope.unknowns and not scope.indices):
            continue
        for at, side in enumerate(chain.sides[1:]):
            if side.relation is None or side.relation.text not in EQUALS:
                continue
            for is_on_right, name, body in ((False, *nodes[at : at + 2]), (True, nodes[at + 1], nodes[at])):
                if isinstance(name, Node) and (is_on_right or not at) and (pattern := scope.pattern(name)):
                    body_node = body if isinstance(body, Node) else None
                    rank = (
                        body_node is not None and body_node[:2] == ("num", "0"),
                        is_on_right,
                        side.relation.text == "=",
                    )
                    candidates.append((rank, (number, at), Definition(pattern, body_node)))

    found: dict[Place, Definition] = {}
    first_place: dict[str, Place] = {}
    doubtful = []
    for rank, place, definition in sorted(candidates, key=lambda candidate: candidate[:2]):
        name = definition.pattern.name
        earlier = [
            each for each in scope.own.get(name, ()) if _is_same_name(each.pattern, definition.pattern)
        ]
        if place in found or (rank[0] and rank[2]):
            continue
        if earlier:
            if _join_cases(earlier[0], first_place[name][0], definition, place[0], trees, chains):
                found[place] = earlier[0]
        elif scope.is_free:
            if not rank[2] or (not rank[1] and _is_free_definition(definition, place[0], chains, trees)):
                scope.own[name], found[place], first_place[name] = [definition], definition, place
        elif _is_new(name, scope):
            scope.own.setdefault(name, []).append(definition)
            found[place], first_place[name] = definition, place
        elif not rank[1]:
            doubtful.append((place, definition))
    for place, definition in doubtful:
        if (
            place not in found
            and definition.pattern.name not in scope.own
            and _takes_name_over(definition, scope)
        ):
            scope.own[definition.pattern.name], found[place] = [definition], definition
    return found


def _is_same_name(first: Pattern, second: Pattern) -> bool:
    """e_n and e are one name, but φ_j(x) and φ_n may be two."""
    return (
        bool(first.parameters) == bool(second.parameters)
        or len(first.letters) == len(second.letters)
        or not (first.letters and second.letters)
    )


def _is_new(name: str, scope: Scope) -> bool:
    light = name.replace(BOLD, "")
    if light in scope.given or (scope.unknown_behind(name) and light.islower()) or light in ("I", "∞"):
        return False
    if light.endswith(PRIME) and any(
        m.parameters or not m.value.axes for m in scope.given.get(light.rstrip(PRIME), ())
    ):
        return False  # a derivative
    if light.endswith(PRIME) and any(
        each.pattern.parameters for each in scope.own.get(light.rstrip(PRIME), ())
    ):
        return False
    return not scope.unknown_behind(name) or not (light.rstrip(STAR + HAT) != light or len(light) == 1)


def _takes_name_over(definition: Definition, scope: Scope) -> bool:
    """Whether the student gives a name of the question a meaning of their own, rather than restating it."""
    name, letters, _ = definition.pattern
    known = scope.given.get(name.replace(BOLD, ""), [])
    firm = [meaning.value for meaning in known if not meaning.is_shorthand]
    is_plainly_restated = (
        BOLD not in name and len(firm) == len(known) and any(len(v.axes) >= len(letters) for v in firm)
    )
    if not known or scope.unknown_behind(name) or is_plainly_restated or definition.body is None:
        return False
    outcome = Reader(scope, [], Reading()).outcome(definition)
    if isinstance(outcome, Unreadable):
        return False
    shape = [axis.range for axis in outcome.value.axes]
    if BOLD in name and len(firm) == len(known) and not shape:
        return False
    return all(shape != [axis.range for axis in value.axes] for value in firm) and not (
        BOLD in name and len(shape) == len(letters) and len(firm) == len(known)
    )


def _join_cases(
    first: Definition,
    at: int,
    second: Definition,
    other_at: int,
    trees: Sequence[Sequence[Node | Unreadable]],
    chains: Sequence[Chain],
) -> bool:
    """Make one definition of two such as "B_ij = A_ij for i ≠ j" and "B_ii = A_ii + λ"."""

    def case(definition: Definition, number: int) -> str:
        letters = definition.pattern.letters
        if len(letters) != 2 or letters[0] == letters[1]:
            return "=" if len(letters) == 2 else ""
        for near in (number + 1, number - 1):
            is_same_row = 0 <= near < len(chains) and not chains[max(near, number)].starts_row
            if (
                is_same_row
                and {getattr(node, "text", "") for node in trees[near]} == set(letters)
                and (sign := chains[near].sides[1].relation)
            ):
                return sign.text
        return ""

    cases = {case(first, at): first, case(second, other_at): second}
    diagonal, rest = cases.get("="), cases.get("≠", cases.get(""))
    if (
        diagonal is None
        or rest is None
        or diagonal.body is None
        or rest.body is None
        or first.body is None
        or first.body.kind == "cases"
    ):
        return False
    if not set(diagonal.pattern.letters) <= set(rest.pattern.letters) or len(rest.pattern.letters) != 2:
        return False
    same = Node("rel", "=", tuple(Node("name", letter) for letter in rest.pattern.letters))
    first.body = Node("cases", "", (Node("row", "", (diagonal.body, same)), Node("row", "", (rest.body,))))
    first.pattern = rest.pattern
    return True


def _names_in(nodes: Sequence[Node | Unreadable]) -> set[str]:
    return {
        part.text for node in nodes if isinstance(node, Node) for part in node.walk() if part.kind == "name"
    }


def _is_free_definition(
    definition: Definition, number: int, chains: Sequence[Chain], trees: Sequence[Sequence[Node | Unreadable]]
) -> bool:
    """With no question, `y = …` is an equation to solve, unless the text treats y as a name for it."""
    name, letters, parameters = definition.pattern
    if definition.body is None or name.endswith(PRIME) or name in _names_in([definition.body]):
        return False
    if parameters:
        return {part.text for part in parameters} <= _names_in([definition.body]) or name in ("f", "g")
    nodes = (
        [part for tree in trees for node in tree if isinstance(node, Node) for part in node.walk()]
        if len(trees) < 60
        else []
    )
    if letters or any(
        part.text == name + PRIME
        or (part.kind == "diff" and name in _names_in(part.kids[:1]) and name not in _names_in(part.kids[1:]))
        for part in nodes
    ):
        return True
    is_announced = bool(_DEFINING_WORDS.intersection(chains[number].words))
    is_unseen = not any(name in _names_in(tree) for tree in trees[:number])
    return is_unseen and (
        is_announced
        or (
            number > 0
            and bool(_names_in([definition.body]))
            and any(name in _names_in(tree) for tree in trees[number + 1 : number + 3])
            and not chains[number].joiner
            and not chains[number].arrow
            and _names_in([definition.body]) <= _names_in(trees[number - 1])
            and definition.body.kind != "name"
        )
    )


def _note_arrays_and_signs(
    chains: Sequence[Chain], trees: Sequence[Sequence[Node | Unreadable]], scope: Scope
) -> None:
    """With no question: a name is an array if a sum or dots run over its subscript, and `x > 0` is a premise."""
    parts = [part for tree in trees for node in tree if isinstance(node, Node) for part in node.walk()]
    running = {part.kids[0].text for part in parts if part.kind == "big"}
    if "" in running or any(part.kind == "dots" for part in parts):
        running |= INDEX_LETTERS | {"N", "M"}
    for part in parts:
        if part.kind == "sub" and running & _names_in(part.kids[1:]):
            scope.arrays.setdefault(bare(part.kids[0]).text.rstrip(MARKS), None)
    for chain, tree in zip(chains, trees, strict=True):
        if is_premise(chain):
            name, is_strict = tree[0].text, chain.sides[1].relation.text == ">"  # type: ignore[union-attr]
            symbol = Symbol(shown(name), **{"positive" if is_strict else "nonnegative": True})
            scope.given[name] = [Meaning(Value(symbol), frozenset([name]), is_symbol=True)]


def is_premise(chain: Chain) -> bool:
    """Whether the chain is `x > 0` or `x ≥ 0`, said in passing or at the start."""
    shape = [
        token.text if token.kind != "NAME" else "x"
        for side in chain.sides
        for token in (side.relation, *side.tokens)
        if token
    ]
    return shape in (["x", ">", "0"], ["x", "≥", "0"]) and (
        chain.is_in_prose or not chain.lead_in or bool(chain.joiner)
    )
