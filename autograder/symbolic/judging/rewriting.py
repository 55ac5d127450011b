"""Chains put in standard form where the question, or the lack of one, tells what a shorthand means."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.symbolic.meaning.scope import Scope
from autograder.symbolic.notation.chains import Chain, Side
from autograder.symbolic.notation.fragments import Between
from autograder.symbolic.notation.source import Token


def standard_chains(chains: Sequence[Chain], scope: Scope, is_solving: bool) -> list[Chain]:
    if scope.indices:
        return [replace(c, sides=[_with_subscripts(side, scope) for side in c.sides]) for c in chains]
    chains = [part for chain in chains for part in _without_set(chain)] if is_solving else chains
    return _joined_expressions(chains) if scope.is_free else list(chains)


def as_continuation(chain: Chain) -> Side:
    """A bare expression, with `=` put in front of it."""
    tokens = chain.sides[0].tokens
    return Side(tokens, Token("REL", "=", tokens[0].start, tokens[0].start), chain.before)


def _with_subscripts(side: Side, scope: Scope) -> Side:
    """`Aij` and `xn` as `A_{ij}` and `x_n`."""
    tokens, result, at = side.tokens, [], 0
    while at < len(tokens):
        name, start = tokens[at], at + 1
        result.append(name)
        axes = max((len(meaning.value.axes) for meaning in scope.given.get(name.text, ())), default=0)
        at = start
        while at < min(start + axes, len(tokens)) and tokens[at - 1].end == tokens[at].start:
            if not scope.is_index_letter(tokens[at].text) or any(
                t.kind == "SUB" for t in tokens[at + 1 : at + 2]
            ):
                break
            at += 1
        if at > start:
            opening = (name._replace(kind=kind, text="") for kind in ("SUB", "ARG"))
            result += [*opening, *tokens[start:at], tokens[at - 1]._replace(kind="END_ARG", text="")]
    return side._replace(tokens=tuple(result))


def _without_set(chain: Chain) -> Iterator[Chain]:
    """`x ∈ {1, 2}` as `x = 1 or 2`."""
    left, right = chain.sides[0], chain.sides[-1]
    is_set = (
        right.sign == "∈"
        and len(right.tokens) > 2
        and right.tokens[0].text in ("{", "")
        and "…" not in right.texts
    )
    if len(chain.sides) != 2 or not is_set or right.relation is None:
        yield chain
        return
    items: list[list[Token]] = [[]]
    depth = 0
    for token in right.tokens[1:-1]:
        depth += (token.kind in ("OPEN", "ARG")) - (token.kind in ("CLOSE", "END_ARG"))
        if token.kind == "COMMA" and not depth:
            items.append([])
        else:
            items[-1].append(token)
    yield replace(chain, sides=[left, Side(tuple(items[0]), right.relation._replace(text="="))])
    for item in filter(None, items[1:]):
        yield replace(
            chain, before=Between([item[0]._replace(kind="PROSE", text="or")]), sides=[Side(tuple(item))]
        )


def _joined_expressions(chains: Sequence[Chain]) -> list[Chain]:
    """One bare expression under another continues it."""
    joined: list[Chain] = []
    is_open = False
    for chain in chains:
        is_bare = len(chain.sides) == 1 and chain.starts_row and not chain.is_in_prose
        if is_bare and is_open and not chain.joiner:
            joined[-1].sides.append(as_continuation(chain))
        else:
            joined.append(chain)
            is_open = is_bare
    return joined
