"""Brackets that hold statements rather than expressions: `Eq(…)`, systems, and remarks in parentheses."""

from autograder.symbolic.notation.source import Token
from autograder.symbolic.notation.vocabulary import MATRICES

OPENERS = ("OPEN", "ARG", "BEGIN")
CLOSERS = ("CLOSE", "END_ARG", "FINISH")
_STATEMENT_CALLS = {"Eq": ("REL", "="), "Ne": ("REL", "≠"), "Or": ("PROSE", "or"), "And": ("PROSE", "and")}


class _Pair:
    """An open bracket, with the positions of the tokens directly inside it."""

    def __init__(self, at: int) -> None:
        self.at = at
        self.inside: list[int] = []


def settle_brackets(tokens: list[Token]) -> list[tuple[Token, int]]:
    """Each token with its depth in brackets, after those that only gather statements are taken away."""
    tokens = list(tokens)
    partners: dict[int, int] = {}
    stack = [_Pair(-1)]
    for at, token in enumerate(tokens):
        if token.kind in OPENERS:
            stack.append(_Pair(at))
        elif token.kind in CLOSERS:
            opener = OPENERS[CLOSERS.index(token.kind)]
            while opener != "OPEN" and len(stack) > 1 and tokens[stack[-1].at].kind == "OPEN":
                stack.pop()
            if len(stack) > 1 and tokens[stack[-1].at].kind == opener:
                pair = stack.pop()
                outer = stack[-1]
                is_nested = outer.at >= 0 and all(tokens[n].kind != "BREAK" for n in outer.inside[-50:])
                if opener == "BEGIN":
                    stays = _settle_environment(tokens, pair, at)
                elif (
                    pair.at
                    and tokens[pair.at - 1].kind == "FUNC"
                    and tokens[pair.at - 1].text in _STATEMENT_CALLS
                ):
                    stays = False
                    _open_statement_call(tokens, pair, at)
                    outer.inside += [n for n in pair.inside if tokens[n].kind in ("REL", "PROSE")][:1]
                else:
                    stays = opener == "ARG" or is_nested or _settle(tokens, pair, at)
                if stays:
                    partners[pair.at] = at
        else:
            stack[-1].inside.append(at)

    result, ends = [], [len(tokens)]
    for at, token in enumerate(tokens):
        if at == ends[-1]:
            ends.pop()
        if token.kind != "GONE" and not (len(ends) > 1 and token.kind in ("GAP", "BREAK")):
            result.append((token, len(ends) - 1))
        if at in partners:
            ends.append(partners[at])
    return result


def _become(tokens: list[Token], at: int, kind: str, text: str = "") -> None:
    tokens[at] = tokens[at]._replace(kind=kind, text=text)


def _open_statement_call(tokens: list[Token], pair: _Pair, end: int) -> None:
    """`Eq(a, b)` becomes `a = b`."""
    sign = _STATEMENT_CALLS[tokens[pair.at - 1].text]
    for at in pair.inside:
        if tokens[at].kind in ("COMMA", "BREAK"):
            _become(tokens, at, *(sign if tokens[at].kind == "COMMA" else ("GONE", "")))
    for at in (pair.at - 1, pair.at, end):
        _become(tokens, at, "GONE")
    if [token.text for token in tokens[end + 1 : end + 3]] in (["|", "Eq"], ["&", "Eq"]):
        _become(tokens, end + 1, "PROSE", "or" if tokens[end + 1].text == "|" else "and")


def _settle(tokens: list[Token], pair: _Pair, end: int) -> bool:
    """Take the brackets off a remark or a list of equations. Returns whether they stay."""
    opener, before = tokens[pair.at], tokens[pair.at - 1] if pair.at else None
    kinds = {tokens[at].kind for at in pair.inside}
    if not kinds & {"REL", "PROSE", "ARROW"}:
        return True
    if kinds >= {"BREAK", "REL"} and opener.text != "[":
        return False  # a stray bracket must not swallow the lines below
    is_test = [tokens[at].kind for at in pair.inside] == ["NAME", "REL", "NAME"]
    if (
        is_test
        and before
        and (
            opener.text == "["
            or (before.end + 1 >= opener.start and before.text[:1] in ("1", "I") and before.text)
        )
    ):
        return True  # an indicator, as in 1[i = j]
    is_remark = opener.text == "(" and before is not None and before.kind not in ("BREAK", "ARROW")
    _become(tokens, pair.at, "PROSE", "(" if is_remark else "")
    _become(tokens, end, "PROSE", ")" if is_remark else "")
    return False


def _settle_environment(tokens: list[Token], pair: _Pair, end: int) -> bool:
    """A matrix, a definition by cases, or rows of statements."""
    start = pair.at
    if start and tokens[start - 1][:2] == ("OPEN", "{"):
        start -= 1
        _become(tokens, start, "GONE")
    before = next((token for token in tokens[max(start - 3, 0) : start][::-1] if token.kind != "GAP"), None)
    is_value = before is not None and before.kind in ("REL", "ADD", "MUL")
    has_relation = any(tokens[at].kind == "REL" for at in pair.inside)
    is_braced = start < pair.at or "cases" in tokens[pair.at].text
    if has_relation and not (is_value and is_braced):
        for at in (pair.at, end):
            _become(tokens, at, "BREAK", "\\\\")
        for at in pair.inside:
            if is_braced and tokens[at].kind == "BREAK":
                _become(tokens, at, "BREAK", "and")
        return False
    if not (is_braced or tokens[pair.at].text in MATRICES or (before is not None and before.kind == "OPEN")):
        for at in (pair.at, end):
            _become(tokens, at, "BREAK", "\\\\")
        return False

    _become(tokens, pair.at, "BEGIN", "cases" if is_braced else "matrix")
    for at in pair.inside:
        token = tokens[at]
        if token.kind == "BREAK" and token.text != "\n":
            _become(tokens, at, "ROW")
        elif (
            token[:2] == ("GAP", "&")
            or token.kind == "COMMA"
            or (is_braced and token.kind in ("PROSE", "GAP"))
        ):
            _become(tokens, at, "CELL")
    for at in range(pair.at, end) if is_braced else ():
        if tokens[at].kind == "PROSE":  # "(i = j)" was taken for a remark
            _become(tokens, at, "CELL")
    return True
