"""Tokens → chains such as `a = b = c`, put together across rows, wrappers and prose."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from autograder.symbolic.notation.brackets import settle_brackets
from autograder.symbolic.notation.lexer import Setting, read_regions
from autograder.symbolic.notation.source import Source, Token
from autograder.symbolic.notation.vocabulary import AND_WORDS, OR_WORDS

_SEPARATORS = ("BREAK", "PROSE", "ARROW", "COMMA", "GAP")
_OPERATORS = ("REL", "ADD", "MUL")
_ASIDE_WORDS = frozenset({"(", "because", "since", "using", "where", "with", "as", "by", "for", "if", "when"})


class Side(NamedTuple):
    tokens: tuple[Token, ...]
    relation: Token | None  # the sign in front of it
    is_loose: bool = False  # prose stands between it and the side before, as in "set this $= 0$"
    starts_row: bool = False  # its sign is the first thing on a row


@dataclass
class Chain:
    setting: Setting
    lead_in: list[Token]  # the prose, arrows and breaks since the chain before
    sides: list[Side] = field(default_factory=list)
    is_in_prose: bool = False
    is_aside: bool = False

    @property
    def words(self) -> list[str]:
        return re.findall(r"\w+|\(", " ".join(t.text for t in self.lead_in if t.kind == "PROSE").lower())

    @property
    def starts_row(self) -> bool:
        return not self.lead_in or any(token.kind == "BREAK" for token in self.lead_in)

    @property
    def arrow(self) -> str:
        return next((token.text for token in reversed(self.lead_in) if token.kind == "ARROW"), "")

    @property
    def joiner(self) -> str:
        """ "or", "and" or "," if this chain and the one before make one statement."""
        words = self.words
        if self.arrow or len(words) > 1:
            return ""
        if OR_WORDS.intersection(words):
            return "or"
        if AND_WORDS.intersection(words) or [t.text for t in self.lead_in if t.kind == "BREAK"][-1:] == [
            "and"
        ]:
            return "and"
        return "" if words or self.starts_row or any(t.text == "." for t in self.lead_in) else ","


class _Fragment(NamedTuple):
    tokens: list[tuple[Token, int]]  # each with its depth in brackets
    lead_in: list[Token]
    setting: Setting

    @property
    def has_relation(self) -> bool:
        return any(token.kind == "REL" and depth == 0 for token, depth in self.tokens)


def read_chains(source: Source) -> list[Chain]:
    """The text's chains, in order. One with a single side is a bare expression."""
    regions = read_regions(source)
    fragments, lead_in = [], []
    for setting, tokens in regions:
        edge = [Token("BREAK", "", 0, 0)] * (setting == "display")
        lead_in += edge
        current: list[tuple[Token, int]] = []
        for token, depth in [*_without_idle_gaps(settle_brackets(tokens)), (Token("GAP", "", 0, 0), 0)]:
            if depth or token.kind not in _SEPARATORS:
                current.append((token, depth))
                continue
            if current := _without_number(current, lead_in, token):
                fragments.append(_Fragment(current, lead_in, setting))
                current, lead_in = [], []
            lead_in.append(token)
        lead_in += edge

    chains: list[Chain] = []
    has_wrappers = any(region.setting != "bare" for region in regions)
    carried: list[Token] = []
    for fragment, after in zip(fragments, [*(f.lead_in for f in fragments[1:]), lead_in], strict=False):
        fragment = _without_dash(fragment, after)
        if _is_noise(fragment, after, has_wrappers):
            carried += fragment.lead_in
            continue
        _attach(chains, fragment._replace(lead_in=carried + fragment.lead_in), after)
        carried = []
    return [chain for chain in chains if len(chain.sides) > 1 or _stands_alone(chain, has_wrappers)]


def _without_idle_gaps(tokens: list[tuple[Token, int]]) -> list[tuple[Token, int]]:
    """Wide space next to an operator is only layout."""
    result: list[tuple[Token, int]] = []
    for token, depth in tokens:
        if token.kind == "GAP" and result and (result[-1][0].kind in _OPERATORS or token.text == "right."):
            continue
        if token.kind in _OPERATORS:
            gaps = next((n for n, (last, _) in enumerate(reversed(result)) if last.kind != "GAP"), 0)
            starts_row = gaps and (result[-gaps - 1][0].kind == "BREAK" or result[-gaps][0].text == "\n")
            if gaps and not (starts_row and token.text == "-"):
                del result[-gaps:]
        result.append((token, depth))
    return result


def _without_number(
    tokens: list[tuple[Token, int]], lead_in: list[Token], after: Token
) -> list[tuple[Token, int]]:
    """The fragment without an equation number such as `(1.2)` or `⋯ (*)` at its end."""
    inside = next((n for n, (_, depth) in enumerate(reversed(tokens[:-1])) if depth == 0), 0)
    if not inside or tokens[-1][0].kind != "CLOSE":
        return tokens
    label = "".join(token.text for token, _ in tokens[-inside - 2 :])
    rest = tokens[: -inside - 2]
    if not rest:
        is_apart = any(token.kind in ("GAP", "PROSE") for token in lead_in[-2:]) and after.kind != "COMMA"
        is_label = re.fullmatch(r"[(\[](\d+([.-]\d+)*[a-z]?|·+|[ivx]+|[a-h]|[A-Z]·?\d+)[)\]]", label)
        return [] if is_label and (is_apart or "." in label) else tokens
    if not re.fullmatch(r"\((\d+(\.\d+)*[a-z]?|·+)\)", label):
        return tokens
    last = rest[-1][0]
    if last.kind == "DOTS" or [token.text for token, _ in rest[-2:]] == ["-", "-"]:
        while rest and (rest[-1][0].kind == "DOTS" or rest[-1][0].text == "-"):
            rest.pop()
        return rest
    is_spaced = last.end < tokens[-inside - 2][0].start and last.kind not in (*_OPERATORS, "FUNC")
    is_factor = last.kind in ("NUM", "CLOSE") and last.text != "0" and all(t.kind != "BIG" for t, _ in rest)
    return rest if is_spaced and not is_factor else tokens


def _same_row(separators: list[Token]) -> list[Token]:
    end = next((n for n, token in enumerate(separators) if token.kind == "BREAK"), len(separators))
    return separators[:end]


def _prose(separators: list[Token]) -> list[str]:
    return [token.text for token in separators if token.kind == "PROSE" and token.text != "."]


def _without_dash(fragment: _Fragment, after: list[Token]) -> _Fragment:
    """A dash between a formula and a sentence is punctuation."""
    tokens = list(fragment.tokens)
    while tokens and tokens[-1][0].text == "-" and len(_prose(_same_row(after))) > 1:
        tokens.pop()
    return fragment._replace(tokens=tokens)


def _is_noise(fragment: _Fragment, after: list[Token], has_wrappers: bool) -> bool:
    """Stray signs of prose and Markdown, which must not be glued to a formula."""
    kinds = {token.kind for token, _ in fragment.tokens}
    if kinds & {"NAME", "NUM", "ERROR", "BEGIN", "BEYOND"}:
        return False
    is_in_prose = fragment.setting == "inline" or _prose(_same_row(after) + _same_row(fragment.lead_in[::-1]))
    if "REL" in kinds:
        return bool(is_in_prose) and not (fragment.setting == "bare" and has_wrappers and not _prose(after))
    return "BAD" not in kinds or fragment.setting != "display"


def _stands_alone(chain: Chain, has_wrappers: bool) -> bool:
    """Whether an expression with no relation is meant as a step, and not merely mentioned."""
    kinds = {token.kind for token in chain.sides[0].tokens}
    if (
        kinds & {"ERROR"}
        or ("BIG" in kinds and "NAME" in kinds)
        or (chain.joiner and kinds & {"NUM", "DOTS"})
    ):
        return True
    if chain.setting == "bare" and has_wrappers:
        return "FRAC" in kinds
    return not chain.is_in_prose or (chain.setting != "bare" and bool(kinds & {"ADD", "FRAC"}))


def _attach(chains: list[Chain], fragment: _Fragment, after: list[Token]) -> None:
    first = fragment.tokens[0][0]
    row_before = _same_row(fragment.lead_in[::-1])
    if chains and first.kind == "REL":
        chain = _continued(chains, fragment)
    elif chains and _extends_side(chains[-1], fragment):
        chain = chains[-1]
    else:
        chain = Chain(fragment.setting, fragment.lead_in, [Side((), None)])
        chain.is_in_prose = bool(_prose(row_before + _same_row(after)))
        words = " ".join(_prose(row_before[::-1])).lower().split()
        follows_aside = chains and chains[-1].is_aside and ")" not in words and not chain.arrow
        chain.is_aside = not chain.starts_row and bool(_ASIDE_WORDS.intersection(words) or follows_aside)
        chains.append(chain)

    side = chain.sides.pop()
    tokens = list(side.tokens)
    if (
        first.kind in _OPERATORS
        and (tokens[-1:] or [side.relation or Token("", "", 0, 0)])[0][:2] == first[:2]
    ):
        fragment = fragment._replace(tokens=fragment.tokens[1:])  # the sign is repeated on the new row
    for token, depth in fragment.tokens:
        if token.kind == "REL" and depth == 0:
            chain.sides.append(side._replace(tokens=tuple(tokens)))
            side, tokens = (
                Side(
                    (),
                    token,
                    token is first and bool(_prose(row_before)),
                    token is first and len(row_before) < len(fragment.lead_in),
                ),
                [],
            )
        else:
            tokens.append(token)
    chain.sides.append(side._replace(tokens=tuple(tokens)))


def _continued(chains: list[Chain], fragment: _Fragment) -> Chain:
    """The chain that a leading `=` carries on: not a remark that came in between."""
    if not any(token.kind == "BREAK" for token in fragment.lead_in):
        return next(
            (chain for chain in chains[:-4:-1] if not chain.is_aside or ")" not in _prose(fragment.lead_in)),
            chains[-1],
        )
    recent = [chain for chain in chains[:-12:-1] if not chain.is_aside] or chains[-1:]
    if len(recent[0].sides) == 1 and not _prose(fragment.lead_in):
        return recent[0]
    steps = [c for c in recent if c.setting != "inline" and (len(c.sides) > 1 or not c.is_in_prose)]
    is_latest = fragment.setting == "inline" or (len(recent[0].sides) > 1 and not _prose(fragment.lead_in))
    return recent[0] if is_latest or not steps else steps[0]


def _extends_side(chain: Chain, fragment: _Fragment) -> bool:
    """Whether the fragment is the rest of the chain's last side."""
    first, last = fragment.tokens[0][0], chain.sides[-1].tokens[-1:]
    kinds = {token.kind for token in fragment.lead_in}
    has_relation = len(chain.sides) > 1
    if not last or last[0].kind in ("ADD", "MUL"):
        return "ARROW" not in kinds and (
            not kinds & {"PROSE", "COMMA"}
            or (has_relation and not fragment.has_relation and not last and "BREAK" in kinds)
        )
    if kinds & {"ARROW", "COMMA"} or first.kind == "ERROR" or last[0].kind == "ERROR":
        return False
    if kinds == {"GAP"} and chain.setting == fragment.setting != "inline":
        is_range = fragment.has_relation and any(token.kind == "DOTS" for token, _ in fragment.tokens[:5])
        is_range |= fragment.has_relation and fragment.tokens[1][0].kind == "REL"
        return not (fragment.has_relation and (has_relation or is_range))
    if first.kind not in ("ADD", "MUL") or first.text in "±∓" or (chain.is_in_prose and not has_relation):
        return False
    words = _prose(_same_row(fragment.lead_in[::-1]))
    if words or chain.is_aside:
        return (
            len(_prose(fragment.lead_in)) == 1
            and not fragment.has_relation
            and not OR_WORDS & {*words}
            and first.text != "-"
        )
    is_indented = (
        fragment.lead_in[-1].kind == "GAP" and fragment.lead_in[-1].text != "\n" and "BREAK" in kinds
    )
    ends_in_zero = [token.text for token in chain.sides[-1].tokens] == ["0"]
    if first.text != "-":
        return True
    return (
        not ends_in_zero
        and not _prose(fragment.lead_in)
        and (not fragment.has_relation or not has_relation or is_indented)
    )
