"""Fragments → chains such as `a = b = c`, put together across rows, wrappers and prose."""

from dataclasses import dataclass, field
from typing import NamedTuple

from autograder.symbolic.notation.fragments import OPERATORS, Between, Fragment, read_fragments
from autograder.symbolic.notation.lexer import read_regions
from autograder.symbolic.notation.regions import Setting
from autograder.symbolic.notation.source import Source, Token
from autograder.symbolic.notation.vocabulary import AND_WORDS, OR_WORDS

_ASIDE_WORDS = frozenset({"(", "because", "since", "using", "where", "with", "as", "by", "for", "if", "when"})
_LOOK_BACK = 12  # chains that may come between a chain and its continuation


class Side(NamedTuple):
    tokens: tuple[Token, ...]
    relation: Token | None = None  # the sign in front of it
    before: Between = Between()  # what stands between that sign and the side before

    @property
    def sign(self) -> str:
        return self.relation.text if self.relation else ""

    @property
    def texts(self) -> list[str]:
        return [token.text for token in self.tokens]


@dataclass
class Chain:
    setting: Setting
    before: Between
    is_in_prose: bool = False
    after: Between = field(default_factory=Between)
    is_aside: bool = False  # said in passing, as in "(since y = …)"
    sides: list[Side] = field(default_factory=lambda: [Side(())])

    @property
    def starts_row(self) -> bool:
        return all(token.kind == "GAP" for token in self.before) or self.before.has("BREAK")

    @property
    def arrow(self) -> str:
        return next((token.text for token in reversed(self.before) if token.kind == "ARROW"), "")

    @property
    def joiner(self) -> str:
        """The "or", "and" or "," by which this chain and the one before make one statement."""
        words = [word for word in self.before.words if word.isalnum()]
        breaks = [token.text for token in self.before if token.kind == "BREAK"]
        if self.arrow or len(words) > 1:
            return ""
        if OR_WORDS.intersection(words):
            return "or"
        if AND_WORDS.intersection(words) or breaks[-1:] == ["and"]:
            return "and"
        is_sentence_end = any(token.text in (".", "(") for token in self.before)
        return "" if words or breaks or is_sentence_end or not self.before else ","


def read_chains(source: Source) -> list[Chain]:
    """The text's chains, in order. One with a single side is a bare expression."""
    regions = read_regions(source)
    chains: list[Chain] = []
    latest: Chain | None = None  # the last to be added to, leaving asides out
    for fragment in read_fragments(regions):
        last = (
            latest
            if fragment.before.has("BREAK") or not chains[-1:] or not chains[-1].is_aside
            else chains[-1]
        )
        if chains and fragment.first.kind == "REL":
            chain = _continued(chains, fragment)
        elif last is not None and _extends_side(last, fragment):
            chain = last
        else:
            chain = Chain(fragment.setting, fragment.before, fragment.is_in_prose)
            chain.is_aside = bool(chains) and _is_aside(chain, chains[-1])
            chains.append(chain)
        _add(chain, fragment)
        chain.after = fragment.after
        latest = latest if chain.is_aside else chain
    has_wrappers = any(region.setting != "bare" for region in regions)
    return [chain for chain in chains if len(chain.sides) > 1 or _stands_alone(chain, has_wrappers)]


def _is_aside(chain: Chain, previous: Chain) -> bool:
    words = chain.before.words
    stays_aside = previous.is_aside and ")" not in words and not chain.arrow
    return (
        not chain.starts_row and chain.joiner != "or" and (stays_aside or not _ASIDE_WORDS.isdisjoint(words))
    )


def _add(chain: Chain, fragment: Fragment) -> None:
    side = chain.sides.pop()
    tokens = list(side.tokens)
    dangling = tokens[-1] if tokens else side.relation
    is_repeated = dangling is not None and dangling.kind in OPERATORS and dangling[:2] == fragment.first[:2]
    for token, depth in fragment.tokens[is_repeated:]:  # some write the sign on both rows
        if token.kind == "REL" and depth == 0:
            chain.sides.append(side._replace(tokens=tuple(tokens)))
            side, tokens = Side((), token, fragment.before if token is fragment.first else Between()), []
        else:
            tokens.append(token)
    chain.sides.append(side._replace(tokens=tuple(tokens)))


def _continued(chains: list[Chain], fragment: Fragment) -> Chain:
    """The chain that a leading `=` carries on: not a remark that came in between."""
    recent = [chain for chain in chains[:-_LOOK_BACK:-1] if not chain.is_aside] or chains[-1:]
    if not fragment.before.has("BREAK"):
        return recent[0] if ")" in fragment.before.words else chains[-1]
    if fragment.setting == "inline" or not (fragment.before.words or recent[0].is_in_prose):
        return recent[0]
    steps = (c for c in recent if c.setting != "inline" and (len(c.sides) > 1 or not c.is_in_prose))
    return next(steps, recent[0])


def _extends_side(chain: Chain, fragment: Fragment) -> bool:
    """Whether the fragment is the rest of the chain's last side."""
    first, side, before = fragment.first, chain.sides[-1], fragment.before
    has_relation = len(chain.sides) > 1
    if before.has("ARROW"):
        return False
    if not side.tokens:
        return not before.has("PROSE", "COMMA") or (before.has("BREAK") and not fragment.has_relation)
    if side.tokens[-1].kind in OPERATORS or (has_relation and _ends_in_sum_sign(side.tokens)):
        return not before.has("PROSE", "COMMA")
    if before.has("COMMA") or "ERROR" in (first.kind, side.tokens[-1].kind):
        return False
    if not before.has("PROSE", "BREAK") and chain.setting == fragment.setting != "inline":
        # Only wide space: two equations on a row, a range such as "i = 0…M", or one formula spaced out.
        if not fragment.has_relation or (side.tokens[-1].kind == "CLOSE" and _is_last_factor(fragment)):
            return True
        return not has_relation and fragment.tokens[1][0].kind != "REL"
    if first.kind not in OPERATORS or first.text in "±∓" or (chain.is_in_prose and not has_relation):
        return False
    if words := before.last_row.words:
        return (
            first.text != "-" and len(words) == 1 and words[0] not in OR_WORDS and not fragment.has_relation
        )
    if Between(before[len(before.first_row) :]).words or (chain.setting, fragment.setting) == (
        "inline",
        "bare",
    ):
        return False
    if first.text != "-":
        return True
    # A row that starts with a minus may be a new equation.
    is_indented = before.has("BREAK") and before[-1].kind == "GAP" and before[-1].text != "\n"
    if fragment.setting == "bare" and before[-1].text != "&":  # it may be indented only to line up its =
        is_indented &= first.end < fragment.tokens[1][0].start and fragment.tokens[-1][0].text == "0"
    is_unfinished = not (has_relation and fragment.has_relation) or is_indented
    return is_unfinished and side.texts != ["0"]


def _ends_in_sum_sign(tokens: tuple[Token, ...]) -> bool:
    depth = 0
    for token in reversed(tokens):
        depth += (token.kind == "END_ARG") - (token.kind == "ARG")
        if not depth and token.kind not in ("ARG", "SUB", "SUP"):
            return token.kind == "BIG"
    return False


def _is_last_factor(fragment: Fragment) -> bool:
    """Whether the fragment is one such as `x_n^i = 0`, which after a bracket is the end of a product."""
    outside = [token for token, depth in fragment.tokens if not depth]
    is_factor = all(token.kind in ("NAME", "SUB", "SUP", "ARG", "END_ARG") for token in outside[:-2])
    return (
        is_factor
        and any(t.kind == "SUB" for t in outside)
        and [token.text for token in outside[-2:]] == ["=", "0"]
    )


def _stands_alone(chain: Chain, has_wrappers: bool) -> bool:
    """Whether an expression with no relation is a step or a further value, and not merely mentioned."""
    kinds = {token.kind for token in chain.sides[0].tokens}
    if "EXTREME" in kinds:
        return False
    if "ERROR" in kinds or kinds >= {"BIG", "NAME"} or (chain.joiner and kinds & {"NUM", "DOTS"}):
        return True
    if chain.setting == "bare":
        return "FRAC" in kinds if has_wrappers else not chain.is_in_prose
    return not chain.is_in_prose or len(chain.sides[0].tokens) > 1
