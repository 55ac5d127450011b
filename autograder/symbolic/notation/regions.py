"""Where the formulas are: `$…$`, `$$…$$`, `\\(…\\)`, `\\[…\\]` and environments, and bare text."""

from collections.abc import Iterator
from typing import Literal

from autograder.symbolic.notation.source import Token
from autograder.symbolic.notation.vocabulary import DISPLAYS

Setting = Literal["display", "inline", "bare"]
CLOSERS = {"$$": "$$", "$": "$", r"\[": r"\]", r"\(": r"\)"}


def cut_regions(pieces: list[Token]) -> Iterator[tuple[Setting, list[Token]]]:
    """The pieces of each region. A wrapper that is never closed is left in the bare text."""
    pieces = list(pieces)
    start = at = 0
    unclosed = set()  # looking again would take quadratic time
    while at < len(pieces):
        opener = pieces[at].text
        is_environment = opener == r"\begin" and any(p.text in DISPLAYS for p in pieces[at + 1 : at + 4])
        if not (is_environment or opener in CLOSERS) or opener in unclosed:
            at += 1
        elif (end := _closing(pieces, at)) is None:
            unclosed |= {opener} - {"$"}
            at += 1
        else:
            yield "bare", pieces[start:at]
            yield "inline" if opener in ("$", r"\(") else "display", pieces[at + (not is_environment) : end]
            start = end + 1
            if is_environment:
                start += next((n + 1 for n, p in enumerate(pieces[start : start + 5]) if p.text == "}"), 0)
            elif opener == "$" and pieces[end].text == "$$":  # $a$$b$
                pieces[end], start = pieces[end]._replace(text="$"), end
            at = start
    yield "bare", pieces[start:]


def _closing(pieces: list[Token], at: int) -> int | None:
    opener, depth = pieces[at].text, 0
    for end in range(at + 1, len(pieces)):
        text = pieces[end].text
        if opener == r"\begin":
            depth += (text == r"\begin") - (text == r"\end")
            if depth < 0:
                return end
        elif text == CLOSERS[opener] or (opener == "$" and text == "$$"):
            return end
        elif opener == "$" and text == "\n" == pieces[end - 1].text:
            break
    return None
