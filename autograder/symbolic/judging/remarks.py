"""Chains that claim nothing: ranges such as "i = 0, …, M", and special cases such as "for λ = 0"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sympy import Expr, S

from autograder.symbolic.algebra import core
from autograder.symbolic.calculus.expressions import Delta, Index
from autograder.symbolic.meaning.scope import Scope
from autograder.symbolic.notation.chains import Chain
from autograder.symbolic.notation.vocabulary import EQUALS, INDEX_LETTERS, INEQUALITIES, MARKS, PRIME

_CASE_WORDS = frozenset(
    {"for", "if", "when", "case", "with", "take", "taking", "setting", "für", "pour", "si"}
)
_MAX_SHORT = 8  # tokens in a remark about one name
_REACH = 8  # chains over which a special case stays in force


@dataclass(frozen=True)
class Supposition:
    values: Mapping[Expr, Expr] = field(default_factory=dict)
    weight: Expr = S.One  # zero outside the case


def is_remark(chain: Chain, scope: Scope) -> bool:
    tokens = [token for side in chain.sides for token in side.tokens]
    kinds, signs = {token.kind for token in tokens}, {side.sign for side in chain.sides[1:]}
    if not signs or "ERROR" in kinds:
        return False
    if signs.isdisjoint(EQUALS + INEQUALITIES) or "EXTREME" in kinds or any(t.text == "det" for t in tokens):
        return True
    if "BEYOND" in kinds and chain.setting == "inline" and not scope.is_free:
        return True
    if scope.is_free:
        is_index = len(chain.sides[0].tokens) == 1 and tokens[0].text in INDEX_LETTERS
        is_range = (
            is_index and "DOTS" in kinds and all(token.kind not in ("ADD", "MUL") for token in tokens[:5])
        )
        return is_range or is_premise(chain)
    names = [token.text for token in tokens if token.kind == "NAME"]
    if not names or kinds & {"BIG", "FRAC", "POSTFIX"}:
        return False
    if all(scope.is_index_letter(name) or scope.is_size(name) for name in names):
        return True
    is_listed = signs.isdisjoint(EQUALS) and len(tokens) == len(chain.sides)
    if is_listed and all(_is_scalar_symbol(name, scope) for name in names):
        return True  # 0 ≤ h ≤ m
    # What is left is one name against a number: "λ > 0", "ln λ = −18", "the derivative = 0".
    name, *others = names
    if (
        others
        or len(tokens) > _MAX_SHORT
        or len(chain.sides) > 2
        or name not in chain.sides[0].texts
        or kinds & {"SUB", "SUP"}
    ):
        return False
    if name in scope.own or scope.unknown_behind(name):
        return False
    if name in scope.given:
        return _is_scalar_symbol(name, scope)
    is_of_one_unknown = [unknown.is_Symbol for unknown in scope.unknowns.values()] == [True]
    if is_of_one_unknown and name.rstrip(PRIME) in scope.given:  # L″ < 0
        return False
    return signs.isdisjoint(EQUALS) or (len(name.rstrip(MARKS)) > 1 and chain.sides[1].texts == ["0"])


def _is_scalar_symbol(name: str, scope: Scope) -> bool:
    return any(meaning.is_symbol and not meaning.value.axes for meaning in scope.given.get(name, ()))


def is_premise(chain: Chain) -> bool:
    """Whether the chain is `x > 0` or `x ≥ 0`, said in passing or at the start."""
    if len(chain.sides) != 2 or [token.kind for token in chain.sides[0].tokens] != ["NAME"]:
        return False
    is_step = chain.before.has("BREAK", "ARROW") and not chain.is_in_prose
    return chain.sides[1].sign in (">", "≥") and chain.sides[1].texts == ["0"] and not is_step


def is_further_item(chains: Sequence[Chain], number: int) -> bool:
    """Whether the chain is a bare item after a comma or an "or", as the 3 is in `x = 2, 3`."""
    chain = chains[number] if 0 < number < len(chains) else None
    return chain is not None and len(chain.sides) == 1 and bool(chain.joiner) and not chain.starts_row


def remarks_over(chains: Sequence[Chain], are_remarks: Sequence[bool], number: int) -> list[int]:
    """The remarks that may announce a special case for a chain: on its row, or before it in one passage."""
    near = []
    for later in range(number + 1, min(number + 3, len(chains))):
        if chains[later].starts_row:
            break
        near.append(later)
    for earlier in range(number - 1, max(number - _REACH, -1), -1):
        chain, following = chains[earlier], chains[earlier + 1]
        if are_remarks[earlier]:
            near += [earlier] * (not following.starts_row or _is_heading(chains, are_remarks, earlier))
            break
        if following.starts_row and (chain.is_in_prose or any(following.before.words)):
            break
    return [each for each in near if are_remarks[each] and not is_further_item(chains, each + 1)]


def _is_heading(chains: Sequence[Chain], are_remarks: Sequence[bool], number: int) -> bool:
    """Whether a remark at the end of a row opens a case for the rows below, as "For M = 1:" does."""
    chain = chains[number]
    if number and not chain.starts_row and not are_remarks[number - 1] and not chains[number - 1].is_in_prose:
        return False  # it belongs to the formula beside it
    return not _CASE_WORDS.isdisjoint(chain.before.words[-3:]) or sum(map(bool, chain.after.words)) < 2


def supposition(left: Expr, sign: str, right: Expr) -> Supposition | None:
    """The special case that a remark announces."""
    if type(left) is Index and sign == "≠":
        return Supposition(weight=core.subtract(S.One, Delta(left, right)))
    if sign != "=":
        return None
    if type(left) is Index and type(right) is Index:
        return Supposition(weight=Delta(left, right))
    return Supposition({left: right}) if type(left) is Index or left.is_Symbol else None
