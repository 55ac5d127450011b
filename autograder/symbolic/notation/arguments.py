"""How far a script or a command's argument reaches when no braces say so."""

import re

from autograder.symbolic.notation import vocabulary as known
from autograder.symbolic.notation.macros import Stream
from autograder.symbolic.notation.source import MAX_NESTING, TOO_DEEP, Token, Unreadable
from autograder.symbolic.notation.vocabulary import BEST, INDEX_LETTERS
from autograder.symbolic.notation.words import is_spelled

_TAKE_ONE = known.BOLD_FONTS | known.UPRIGHT | known.TEXTS | known.PLAIN_FONTS | {r"\sqrt", *known.ACCENTS}
_POSITIONS = INDEX_LETTERS | {*"MND"}
_AROUND_LABELS = {"{", "}", r"\rm"} | known.TEXTS | known.UPRIGHT


def argument(stream: Stream, depth: int = 0) -> list[Token]:
    if depth > MAX_NESTING:
        raise Unreadable(TOO_DEEP)
    if not stream.peek().text.startswith("\\"):
        return stream.argument()
    stream.skip_spaces()
    return _one_item(stream, depth)


def _one_item(stream: Stream, depth: int = 0) -> list[Token]:
    """One piece, with the arguments that it takes if it is a command."""
    if not stream or stream[0].kind == "NEWLINE":
        return []
    head = stream.popleft()
    pieces = [head]
    for _ in range(2 if head.text in known.FRACTIONS else head.text in _TAKE_ONE):
        pieces += [head._replace(text="{"), *argument(stream, depth + 1), head._replace(text="}")]
    return pieces


def subscript(stream: Stream, base: Token, in_prose: bool) -> list[Token]:
    """What follows `_`: both letters of `A_ij`, but only the j of `w_jx_n`."""
    if (group := stream.group("(", ")")) is not None:
        return group
    if (
        base.kind == "FUNC"
        and re.fullmatch(r"\d\d+ ?([-+=)\n].*)?", stream.ahead(3), re.DOTALL)
        and stream[0].text != "10"
    ):
        return [stream.split_first(1)]  # \log_28
    if not stream or stream[0].kind != "RUN":
        return _one_item(stream)
    if base.kind == "BIG" and (limits := re.match(r"[a-z]=\d+(?:\^|(\.\.+\w))", stream.ahead(5))):
        return [stream.popleft() for _ in range(5 if limits[1] else 3)]
    run = stream[0].text
    if run in BEST or is_spelled(run):
        length = len(run)
    elif run[0] in _POSITIONS:
        length = 1 + (run[1:2] in _POSITIONS and base.kind != "BIG" and not is_spelled(run[1:]))
    else:
        length = 1 if len(run) == 2 and stream.ahead(2)[2:] in ("_", "(") else len(run)
    pieces = [stream.split_first(length)]
    if (
        in_prose
        and base.text.isupper()
        and base.kind == "NAME"
        and re.match(r",[i-n](?![\w(])", stream.ahead(3))
    ):
        pieces += [stream.popleft(), stream.popleft()]
    return pieces


def exponent(stream: Stream, is_python: bool) -> list[Token]:
    """What follows `^` or `**`: a sign, then a bracket, a call, a number or one letter."""
    pieces = [stream.popleft()] if stream.peek().text in ("-", "+") else []
    stream.skip_spaces()
    first = stream.peek()
    if first.text == "(":
        return pieces + _with_brackets(stream, "(", ")")
    if first.text in known.FUNCTIONS or first.text in known.CALLS:
        return [*pieces, stream.popleft(), *_with_brackets(stream, "(", ")")]
    pieces += (
        [stream.split_first(1)] if first.kind == "RUN" and not is_spelled(first.text) else _one_item(stream)
    )
    if stream.ahead(1) == "!":
        pieces.append(stream.popleft())
    if is_python and stream.ahead(1) in ("[", "_"):
        pieces += _with_brackets(stream, "[", "]") or [stream.popleft(), *_one_item(stream)]
    return pieces


def _with_brackets(stream: Stream, opener: str, closer: str) -> list[Token]:
    first = stream.peek()
    if (group := stream.group(opener, closer)) is None:
        return []
    end = group[-1].end if group else first.end
    return [first, *group, Token("SIGN", closer, end, end + 1)]


def label(pieces: list[Token], is_subscript: bool) -> str:
    """The word that a script is, as in `E_{\\text{reg}}` or `w^{ML}`, if it is no run of indices."""
    if not is_subscript and [piece.text for piece in pieces] == ["(", r"\lambda", ")"]:
        return "λ"
    words = [piece.text for piece in pieces if piece.kind == "RUN"]
    if len(words) != 1 or not all(
        piece.kind in ("RUN", "SPACE") or piece.text in _AROUND_LABELS for piece in pieces
    ):
        return ""
    is_word = len(words[0]) > 1 and not is_spelled(words[0]) and not set(words[0]) <= _POSITIONS
    is_set_as_text = any(piece.text[0] == "\\" for piece in pieces) or words[0] in ("new", "old")
    return words[0] if words[0] in BEST or (is_word and (is_subscript or is_set_as_text)) else ""
