"""Raw pieces → the grammar's tokens. Decoration is dropped, and every TeX argument gets explicit bounds."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from autograder.symbolic.notation import vocabulary as known
from autograder.symbolic.notation.macros import Stream, expand
from autograder.symbolic.notation.source import MAX_NESTING, TOO_DEEP, Source, Token, Unreadable
from autograder.symbolic.notation.vocabulary import BOLD, INDEX_LETTERS, PRIME, STAR, marked
from autograder.symbolic.notation.words import is_spelled, read_run

Setting = Literal["display", "inline", "bare"]
_CLOSERS = {"$$": "$$", "$": "$", r"\[": r"\]", r"\(": r"\)"}
_STARS = frozenset({"*", "∗", "⋆", "★", r"\*", r"\ast", r"\star"})
_NOTHING = Token("END", "", 0, 0)


class Region(NamedTuple):
    setting: Setting
    tokens: list[Token]


def read_regions(source: Source) -> list[Region]:
    """The text's formulas, and the bare text between them, which may hold formulas too."""
    regions = []
    for setting, pieces in _cut(expand(source.pieces())):
        labelled: list[list[Token]] = []
        try:
            regions.append(Region(setting, _Lexer(pieces, setting == "bare", 0, labelled).run()))
        except Unreadable as error:
            at = next((piece for piece in pieces if piece.start >= error.first), pieces[0])
            regions.append(Region(setting, [Token("ERROR", error.message, at.start, at.end)]))
        regions += [Region("inline", tokens) for tokens in labelled]
    return regions


def _environment(pieces: list[Token], at: int) -> str:
    return "".join(piece.text for piece in pieces[at + 1 : at + 4] if piece.kind == "RUN")


def _cut(pieces: list[Token]) -> Iterator[tuple[Setting, list[Token]]]:
    start = at = 0
    unclosed = set()
    while at < len(pieces):
        opener = pieces[at].text
        is_environment = opener == r"\begin" and _environment(pieces, at) in known.DISPLAYS - {
            "array",
            "cases",
        }
        end = None
        if (is_environment or opener in _CLOSERS) and opener not in unclosed:
            end = _closing(pieces, at)
            if end is None and opener != "$":
                unclosed.add(opener)
        if end is not None:
            yield "bare", pieces[start:at]
            setting: Setting = "inline" if opener in ("$", r"\(") else "display"
            yield setting, pieces[at:end] if is_environment else pieces[at + 1 : end]
            start = end + 1
            if is_environment:
                start += next(
                    (n + 1 for n, piece in enumerate(pieces[start : start + 5]) if piece.text == "}"), 0
                )
            elif opener == "$" and pieces[end].text == "$$":  # $a$$b$
                pieces[end], start = pieces[end]._replace(text="$"), end
            at = start - 1
        at += 1
    yield "bare", pieces[start:]


def _closing(pieces: list[Token], at: int) -> int | None:
    opener, depth = pieces[at].text, 0
    for end in range(at + 1, len(pieces)):
        text = pieces[end].text
        if opener == r"\begin":
            depth += (text == r"\begin") - (text == r"\end")
            if depth < 0:
                return end
        elif text == _CLOSERS[opener] or (opener == "$" and text == "$$"):
            return end
        elif opener == "$" and text == "\n" == pieces[end - 1].text:
            break
    return None


class _Lexer:
    def __init__(self, pieces: list[Token], in_prose: bool, depth: int, labelled: list[list[Token]]) -> None:
        if depth > MAX_NESTING:
            raise Unreadable(TOO_DEEP, pieces[0].start if pieces else 0)
        self.stream, self.in_prose, self.depth = Stream(pieces), in_prose, depth
        self.labelled = labelled  # what each \underbrace claims
        self.out: list[Token] = []
        self.bold = False
        self.has_rows = any(piece.text in ("\\\\", "&") for piece in pieces)

    def run(self) -> list[Token]:
        while self.stream:
            piece = self.stream.popleft()
            try:
                self._step(piece)
            except Unreadable as error:
                raise Unreadable(error.message, error.first or piece.start) from None
        return self.out

    @property
    def _last(self) -> Token:
        return self.out[-1] if self.out else _NOTHING

    def _emit(self, kind: str, text: str, at: Token) -> None:
        self.out.append(Token(kind, text, at.start, at.end))

    def _inner(self, pieces: list[Token], in_prose: bool = False) -> list[Token]:
        return _Lexer(pieces, in_prose, self.depth + 1, self.labelled).run()

    def _emit_argument(self, tokens: list[Token], at: Token) -> None:
        tokens = [token for token in tokens if token.kind != "GAP"]
        end = max(at.end, tokens[-1].end) if tokens else at.end
        end += bool(self.stream) and self.stream[0].start == end + 1  # its closing brace
        self.out += [Token("ARG", "", at.start, at.end), *tokens, Token("END_ARG", "", end - 1, end)]

    def _step(self, piece: Token) -> None:
        match piece.kind:
            case "SPACE":
                if self.in_prose and (len(piece.text) > 1 or piece.text == "\t"):
                    self._emit("GAP", "", piece)
            case "NEWLINE":
                if self.in_prose or not self.has_rows:
                    self._emit("BREAK" if self.in_prose else "GAP", "\n", piece)
            case "RUN":
                self._letters(piece)
            case "NUM" if self.in_prose and self._last.kind == "NAME" and self._touches(piece):
                self._script("SUB", [piece], piece)
            case "WORD":
                self._emit("PROSE", piece.text, piece)
            case "SUPERSCRIPT" | "SUBSCRIPT" | "FRACTION":
                self._unicode(piece)
            case "SIGN":
                self._sign(piece)
            case _:
                self.out.append(piece)

    def _touches(self, piece: Token) -> bool:
        return self._last.end == piece.start and self._last.text not in ("∂", "∇") and piece.text.isdigit()

    def _letters(self, run: Token) -> None:
        before = next((token for token in self.out[:-3:-1] if token.kind != "GAP"), None)
        before = None if before is None or before.kind == "BREAK" else before
        tokens = read_run(run, before, self.stream.peek(), self.in_prose)
        self.out += _with_mark(tokens, BOLD) if self.bold else tokens

    def _unicode(self, piece: Token) -> None:
        plain = Source(unicodedata.normalize("NFKC", piece.text)).pieces()
        tokens = self._inner([part._replace(start=piece.start, end=piece.end) for part in plain])
        if piece.kind == "FRACTION":
            self._emit("FRAC", "frac", piece)
            self._emit_argument(tokens[:1], piece)
            self._emit_argument(tokens[2:], piece)
        else:
            self._script("SUP" if piece.kind == "SUPERSCRIPT" else "SUB", tokens, piece)

    def _sign(self, piece: Token) -> None:
        text, last, following = piece.text, self._last, self.stream[0] if self.stream else _NOTHING
        ends_name = last.kind == "NAME" and last.end == piece.start
        if text in ("^", "**", "_"):
            self._read_script(piece)
        elif text == "{":
            self._braces(piece)
        elif text in (PRIME, r"\prime"):
            self._prime(piece)
        elif text in _STARS and ends_name and self._is_star():
            self._mark_name(STAR, piece)
        elif text == "~" and ends_name and self.in_prose and following.kind != "RUN":
            self._mark_name(known.TILDE, piece)
        elif text == "[" and (ends_name or last.text == "]") and (index := self._bracketed_index(piece)):
            self._script("SUB", index, piece, "]")
        elif text in "([" and last.kind == "BIG" and (limits := self._bracketed_limits(piece)):
            self._script("SUB", limits, piece)
        elif text == ".":
            self._full_stop(piece, following)
        elif text == "+" and following.text == "-" and (last.kind == "REL" or self._spaced_after(1)):
            self._emit("ADD", "±", self.stream.popleft())
        elif text == "\\\n" or (text == "\\ " and self.stream.peek().text == "&"):
            self._emit("BREAK", "\\\\", piece)  # what Python or Markdown leaves of \\
        elif text == r"\not" and self.stream.take("="):
            self._emit("REL", "≠", piece)
        elif text in (r"\min", r"\max") and self.stream.peek().text == "(":
            self._emit("FUNC", text[1:].title(), piece)
        elif text in known.SIGNS:
            self._emit(*known.SIGNS[text], piece)
            if text == "\\\\" and re.fullmatch(
                r"\[-?[\d.]+(pt|mm|em|ex|cm)\]", self._ahead(5).partition("]")[0] + "]"
            ):
                self.stream.group("[", "]")
        elif text in known.SPACES:
            if self.stream.peek().text in known.SPACES:
                self._emit("GAP", "", piece)
        elif text[0] == "\\":
            self._command(piece)
        elif text == "}":
            self._emit("BAD", "This } closes nothing.", piece)
        elif text in _CLOSERS or unicodedata.category(text[0]) in ("So", "No", "Pd", "Mn") or text > "\u2fff":
            self._emit("PROSE", "", piece)
        else:
            self._emit("BAD", f"The sign {text!r} cannot be read here.", piece)

    def _ahead(self, count: int) -> str:
        return "".join(self.stream[n].text for n in range(min(count, len(self.stream))))

    def _spaced_after(self, count: int) -> bool:
        return len(self.stream) > count and self.stream[count].kind == "SPACE"

    def _is_star(self) -> bool:
        """Whether a * that touches a name marks it, as in `w* = …`, rather than multiplies it."""
        after = self.stream.peek()
        return (
            after.kind in ("END", "NEWLINE")
            or after.text in ("=", ")", "]", ",", "_", ".", "+", "|", "‖", "^")
            or (
                self._spaced_after(0)
                and (after.text == "-" or (after.kind == "RUN" and after.text in known.COMMON_WORDS))
            )
        )

    def _full_stop(self, piece: Token, following: Token) -> None:
        joins = self._last.end == piece.start and self._last.kind in ("NAME", "NUM", "CLOSE", "END_ARG")
        if joins and following.text == "T":
            self._script("SUP", [self.stream.popleft()._replace(kind="NAME", text=known.TRANSPOSE)], piece)
        elif joins and (following.text == "(" or (following.kind == "RUN" and len(following.text) == 1)):
            self._emit("MUL", "·", piece)
        else:
            self._emit("PROSE", ".", piece)

    def _braces(self, piece: Token) -> None:
        self.stream.appendleft(piece)
        if (group := self.stream.group()) is None:
            self._emit("BAD", "This { is never closed.", self.stream.popleft())
        else:
            self._emit_group(self._inner(group, self.in_prose), piece)

    def _emit_group(self, tokens: list[Token], at: Token) -> None:
        """Invisible braces matter only around a whole expression."""
        depth = 0
        for token in tokens:
            depth += (token.kind in ("ARG", "OPEN")) - (token.kind in ("END_ARG", "CLOSE"))
            if depth == 0 and token.kind in ("REL", "PROSE", "ARROW", "BREAK"):
                depth = -1
                break
        is_operator = any(token.kind == "BIG" for token in tokens[:1]) and _is_scripted(tokens)
        if depth or len(tokens) < 2 or is_operator:
            self.out += tokens
        else:
            self._emit_argument(tokens, at)

    def _name_at_end(self) -> int | None:
        """Where the name is that the latest subscript, if any, hangs on."""
        at, depth = len(self.out) - 1, 0
        if self._last.kind == "END_ARG":
            for at in range(len(self.out) - 1, max(len(self.out) - 30, 0), -1):
                depth += (self.out[at].kind == "END_ARG") - (self.out[at].kind == "ARG")
                if depth == 0:
                    break
            at = at - 2 if depth == 0 and self.out[at - 1].kind == "SUB" else -1
        return at if at >= 0 and self.out[at].kind == "NAME" else None

    def _mark_name(self, mark: str, piece: Token) -> bool:
        if (at := self._name_at_end()) is None:
            return False
        name = self.out[at]
        self.out[at] = name._replace(
            text=marked(name.text, mark), end=piece.end if name is self._last else name.end
        )
        return True

    def _prime(self, piece: Token) -> None:
        if not self._mark_name(PRIME, piece):
            self._emit("POSTFIX", PRIME, piece)

    def _bracketed_index(self, opener: Token) -> list[Token]:
        if not re.match(r"(?:\s*(?:[i-npqrMN](?![A-Za-z])|\d|[-+,]))+\s*\]", self._ahead(12)):
            return []
        self.stream.appendleft(opener)
        return self._inner(self.stream.group("[", "]") or [])

    def _bracketed_limits(self, opener: Token) -> list[Token]:
        if not re.match(r"\s*[a-z]\s*=[^=]*[])]", self._ahead(16)):
            return []
        self.stream.appendleft(opener)
        group = self.stream.group(opener.text, ")" if opener.text == "(" else "]")
        return self._limits(group) if group else self._inner([self.stream.popleft()])

    def _limits(self, pieces: list[Token]) -> list[Token]:
        return self._inner([p._replace(kind="DOTS") if p.text in ("to", ":") else p for p in pieces])

    def _script(self, kind: str, tokens: list[Token], at: Token, closer: str = "") -> None:
        if not tokens:
            self._emit("BAD", f"Something is missing after {at.text}.", at)
            return
        self._emit(kind, "", at)
        self._emit_argument(tokens, at)
        self.out[-1] = self._last._replace(text=closer)

    def _read_script(self, piece: Token) -> None:
        kind = "SUB" if piece.text == "_" else "SUP"
        self.stream.skip_spaces()
        first = self.stream.peek()
        if first.text in known.MARK_WORDS and self._mark_name(known.MARK_WORDS[first.text], first):
            self.stream.popleft()
            return
        pieces = self.stream.group()
        if pieces is None and kind == "SUB":
            pieces = self.stream.group("(", ")")
        if pieces is None:
            pieces = self._unbraced_subscript() if kind == "SUB" else self._unbraced_exponent(piece)
        elif not pieces:
            return
        pieces = [part for part in pieces if part.kind != "SPACE"] if len(pieces) < 5 else pieces
        while kind == "SUP" and pieces and (pieces[0].text in _STARS or pieces[0].text in (PRIME, r"\prime")):
            mark = pieces.pop(0)
            if mark.text not in _STARS:
                self._prime(mark)
            elif not self._mark_name(STAR, mark):
                self._emit("BAD", "A star can mark only a name.", mark)
            if not pieces:
                return
        words = [part.text for part in pieces if part.kind == "RUN"]
        is_label = len(words) == 1 and len(words[0]) > 1
        is_label = is_label and (words[0] in known.BEST or not set(words[0]) <= INDEX_LETTERS | {*"MND"})
        is_label &= all(
            p.kind == "RUN" or p.text in {"{", "}", r"\rm"} | known.TEXTS | known.UPRIGHT for p in pieces
        )
        if is_label and not is_spelled(words[0]) and (kind == "SUB" or words[0] in known.BEST):
            self._script("SUB", [Token("NAME", words[0], pieces[0].start, pieces[-1].end)], piece)
        else:
            self._script(kind, self._limits(pieces), piece)

    def _unbraced_subscript(self) -> list[Token]:
        if not self.stream or self.stream[0].kind != "RUN":
            return self._one_item()
        run = self.stream[0].text
        if self._last.kind == "BIG" and (limits := re.match(r"[a-z]=\d+(?:\^|(\.\.+\w))", self._ahead(5))):
            return [self.stream.popleft() for _ in range(5 if limits[1] else 3)]
        has_script = len(self.stream) > 1 and self.stream[1].text in ("_", "(")
        if run[0] in INDEX_LETTERS and run not in known.BEST and not is_spelled(run):
            length = (
                2 if run[1:2] in INDEX_LETTERS and self._last.kind != "BIG" and not is_spelled(run[1:]) else 1
            )
        else:
            is_short = len(run) == 2 and run not in known.BEST and not is_spelled(run)
            length = 1 if is_short and has_script else len(run)
        pieces = [self.stream.split_first(length)]
        if (
            self.in_prose
            and length == 1
            and re.match(r",[i-n](?![\w(])", self._ahead(3))
            and self._last.text.isupper()
        ):
            pieces += [self.stream.popleft(), self.stream.popleft()]
        return pieces

    def _unbraced_exponent(self, operator: Token) -> list[Token]:
        pieces = [self.stream.popleft()] if self.stream.peek().text in ("-", "+") else []
        self.stream.skip_spaces()
        is_python = operator.text == "**"
        if self.stream.peek().text != "(":
            first = self.stream.peek()
            is_whole = first.kind != "RUN" or is_spelled(first.text) or first.text in known.CALLS
            pieces += self._one_item() if is_whole else [self.stream.split_first(1)]
            if first.text not in known.FUNCTIONS and first.text not in known.CALLS:
                if is_python and self._ahead(1) in ("[", "_"):
                    pieces += self._with_brackets("[", "]") or [self.stream.popleft(), *self._one_item()]
                return pieces
        return pieces + self._with_brackets("(", ")")

    def _with_brackets(self, opener: str, closer: str) -> list[Token]:
        first = self.stream.peek()
        if (group := self.stream.group(opener, closer)) is None:
            return []
        end = group[-1].end if group else first.end
        return [first, *group, Token("SIGN", closer, end, end + 1)]

    def _one_item(self) -> list[Token]:
        """One piece, with the arguments that it takes if it is a command."""
        if not self.stream or self.stream[0].kind == "NEWLINE":
            return []
        pieces = [self.stream.popleft()]
        takes_one = (
            known.BOLD_FONTS | known.UPRIGHT | known.TEXTS | known.PLAIN_FONTS | {r"\sqrt", *known.ACCENTS}
        )
        for _ in range(2 if pieces[0].text in known.FRACTIONS else pieces[0].text in takes_one):
            argument = self._argument()
            pieces += [pieces[0]._replace(text="{"), *argument, pieces[0]._replace(text="}")]
        return pieces

    def _argument(self) -> list[Token]:
        if not self.stream.peek().text.startswith("\\"):
            return self.stream.argument()
        self.stream.skip_spaces()
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unreadable(TOO_DEEP)
        pieces = self._one_item()
        self.depth -= 1
        return pieces

    def _command(self, piece: Token) -> None:
        text, name = piece.text, piece.text[1:]
        if name in known.GREEK:
            self._emit("NAME", marked(known.GREEK[name], BOLD * self.bold), piece)
        elif text in known.FRACTIONS:
            self._emit("FRAC", known.FRACTIONS[text], piece)
            for _ in range(2):
                self._emit_argument(self._inner(self._argument()), piece)
        elif name == "sqrt" and self.stream.peek().text != "(":
            degree = self._inner(self.stream.group("[", "]") or [])
            self._emit("FRAC", "root", piece)
            self._emit_argument(self._inner(self._argument()), piece)
            self._emit_argument(degree or [Token("NUM", "2", piece.start, piece.end)], piece)
        elif name in known.FUNCTIONS:
            self._emit("FUNC", known.FUNCTIONS[name], piece)
        elif text in known.SIZES:
            if self.stream.take(".") and name == "right":
                self._emit("GAP", "right.", piece)
        elif text in known.ACCENTS:
            self._accent(known.ACCENTS[text], piece)
        elif text in known.BOLD_FONTS:
            self._emit_group(_with_mark(self._inner(self._argument(), self.in_prose), BOLD), piece)
        elif text in known.PLAIN_FONTS or text in known.WRAPPERS:
            self._emit_group(self._inner(self._argument()), piece)
        elif text in known.TEXTS or text in known.UPRIGHT:
            self._text(piece)
        elif name in ("underbrace", "overbrace"):
            self._brace_with_label(piece)
        elif name in ("begin", "end"):
            self._environment(piece)
        elif name == "bf":
            self.bold = True
        elif (
            text in known.IGNORED_WITH_ARGUMENT
            or text in known.PROSE_WITH_ARGUMENT
            or name in ("hspace", "xrightarrow")
        ):
            self.stream.take("*")
            self.stream.group("[", "]")
            if self.stream.group("(", ")") is None:
                self._argument()
            if text not in known.IGNORED_WITH_ARGUMENT:
                self._emit(
                    *{"hspace": ("GAP", ""), "xrightarrow": ("ARROW", "⇒")}.get(name, ("PROSE", "")), piece
                )
        elif text in (r"\[", r"\]", r"\(", r"\)", r"\%", r"\&", r"\$") and (self.in_prose or name != "%"):
            self._emit("PROSE", "", piece)
        elif text not in known.IGNORED:
            self._emit(
                "BAD",
                f"The command {text} is not known. Define it with \\newcommand, or write it out.",
                piece,
            )

    def _accent(self, mark: str, piece: Token) -> None:
        tokens = self._inner(self._argument())
        names = [token for token in tokens if token.kind in ("NAME", "NUM")]
        if not tokens or tokens[0].kind != "NAME":
            self._emit("BAD", f"{piece.text} needs a letter.", piece)
        elif mark == known.BAR and len(names) > 1 and tokens[1].kind != "SUB":  # a mean, as in \overline{xy}
            self._emit("NAME", marked("".join(token.text for token in names), mark), piece)
        else:
            end = tokens[0].end + (
                len(tokens) == 1 and bool(self.stream) and self.stream[0].start > tokens[0].end
            )
            self.out += [
                Token("NAME", marked(tokens[0].text, mark), min(piece.start, tokens[0].start), end),
                *tokens[1:],
            ]

    def _text(self, piece: Token) -> None:
        self.stream.take("*")
        pieces = self._argument()
        content = "".join(part.text for part in pieces)
        is_upright = piece.text in known.UPRIGHT and not any(part.kind == "SPACE" for part in pieces)
        is_symbol = len(content) == 1 and (content.isalnum() or content in "=+-") and pieces[0].kind != "WORD"
        if content in known.CALLS and self.stream.peek().text in ("(", r"\left"):
            self._emit("FUNC", known.CALLS[content], piece)
        elif (
            is_symbol
            or is_spelled(content)
            or (is_upright and not re.fullmatch("[a-zA-Z]{3,}|or|if", content))
        ):
            tokens = self._inner(pieces)
            self._emit_group(_with_mark(tokens, BOLD) if piece.text == r"\textbf" else tokens, piece)
        elif content.isalpha() and self._last.kind in ("REL", "ADD", "MUL") and content.isascii():
            self._emit("NAME", content, piece)
        elif not content.strip():
            self._emit("GAP", "", piece)
        elif self.in_prose or "$" in content:
            self._emit("PROSE", "", piece)
            for setting, part in _cut(pieces):
                self.out += self._inner(part, setting == "bare")
                self._emit("PROSE", "", piece)
        else:
            self._emit("PROSE", content.strip(), piece)

    def _brace_with_label(self, piece: Token) -> None:
        tokens = self._inner(self._argument())
        self._emit_group(tokens, piece)
        if self.stream.take("_") or self.stream.take("^"):
            label = [token for token in self._inner(self._argument()) if token.kind != "REL"]
            if label and label[0].kind == "NAME" and _is_scripted(label) and tokens:
                self.labelled.append(
                    [
                        label[0]._replace(kind="PROSE", text="where"),
                        *label,
                        piece._replace(kind="REL", text="="),
                        *tokens,
                    ]
                )

    def _environment(self, piece: Token) -> None:
        name = "".join(part.text for part in self.stream.argument()).rstrip("*")
        if piece.text == r"\begin" and name in ("array", "alignat", "alignedat", "tabular", "IEEEeqnarray"):
            self.stream.group()
        if name in known.MATRICES or name in ("array", "cases", "dcases"):
            self._emit("BEGIN" if piece.text == r"\begin" else "FINISH", name, piece)
        elif name == "vmatrix":
            self._emit("BEYOND", "a determinant", piece)
        else:
            self._emit("PROSE" if self.in_prose else "GAP", "", piece)


def _with_mark(tokens: list[Token], mark: str) -> list[Token]:
    """The tokens with their names marked, but not those in subscripts and exponents."""
    result, depth = [], 0
    for token in tokens:
        depth += (token.kind == "ARG") - (token.kind == "END_ARG")
        is_name = token.kind == "NAME" and depth == 0 and token.text not in ("∂", "∇", known.TRANSPOSE)
        result.append(token._replace(text=marked(token.text, mark)) if is_name else token)
    return result


def _is_scripted(tokens: list[Token]) -> bool:
    """Whether all that follows the first token is its subscript and exponent."""
    depth = 0
    for previous, token in zip(tokens, tokens[1:], strict=False):
        if depth == 0 and token.kind not in ("SUB", "SUP") and previous.kind not in ("SUB", "SUP"):
            return False
        depth += (token.kind == "ARG") - (token.kind == "END_ARG")
    return True
