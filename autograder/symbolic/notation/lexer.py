"""Raw pieces → the grammar's tokens. Decoration is dropped, and every TeX argument gets explicit bounds."""

import itertools
import re
import unicodedata
from typing import NamedTuple

from autograder.symbolic.notation import arguments
from autograder.symbolic.notation import vocabulary as known
from autograder.symbolic.notation.macros import Stream, expand
from autograder.symbolic.notation.regions import CLOSERS, Setting, cut_regions
from autograder.symbolic.notation.source import MAX_NESTING, TOO_DEEP, Source, Token, Unreadable
from autograder.symbolic.notation.vocabulary import BOLD, PRIME, STAR, marked
from autograder.symbolic.notation.words import is_spelled, read_run

_STARS = frozenset({"*", "∗", "⋆", "★", r"\*", r"\ast", r"\star"})
_OPERANDS = ("NAME", "NUM", "CLOSE", "END_ARG")
_NOTHING = Token("END", "", 0, 0)


class Region(NamedTuple):
    setting: Setting
    tokens: list[Token]


def read_regions(source: Source) -> list[Region]:
    """The text's formulas, and the bare text between them, which may hold formulas too."""
    regions = []
    for setting, pieces in cut_regions(expand(source.pieces())):
        labelled: list[list[Token]] = []
        try:
            regions.append(Region(setting, _Lexer(pieces, setting == "bare", 0, labelled).run()))
        except Unreadable as error:
            at = next((piece for piece in pieces if piece.start >= error.first), pieces[0])
            regions.append(Region(setting, [Token("ERROR", error.message, at.start, at.end)]))
        regions += [Region("inline", tokens) for tokens in labelled]
    return regions


class _Lexer:
    def __init__(self, pieces: list[Token], in_prose: bool, depth: int, labelled: list[list[Token]]) -> None:
        if depth > MAX_NESTING:
            raise Unreadable(TOO_DEEP, pieces[0].start if pieces else 0)
        self.stream, self.in_prose, self.depth = Stream(pieces), in_prose, depth
        self.labelled = labelled  # what each \underbrace claims
        self.out: list[Token] = []
        self.newlines_matter = in_prose or (depth == 0 and _is_column_of_equations(pieces))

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
                if self.newlines_matter:
                    self._emit("BREAK" if self.in_prose else "GAP", "\n", piece)
            case "RUN":
                self._letters(piece)
            case "NUM" if self.in_prose and self._last.kind == "NAME" and self._touches(piece):
                self._script("SUB", [piece], piece)
            case "NUM" if (
                self._last[:2] == ("FUNC", "log") and self._touches(piece) and self.stream.ahead(1) == "("
            ):
                self._script("SUB", [piece], piece)
            case "NUM" if (
                self._last[:2] == ("FUNC", "atan") and self._touches(piece) and self.stream.ahead(1) == "("
            ):
                self._emit("BEYOND", "atan2", piece)
            case "CODE":
                self._emit("BAD", "This is NumPy code. Write it as a formula.", piece)
            case "WORD":
                self._emit("NAME" if self._is_label(piece.text) else "PROSE", piece.text, piece)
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
        is_continued = self.stream.ahead(4).lstrip()[:1] == "=" and before is None
        after = self.stream.peek()._replace(text="=") if is_continued else self.stream.peek()
        self.out += read_run(run, before, after, self.in_prose)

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
        elif text in ("%", r"\%", "°", r"\degree") and last.kind == "NUM":
            self._unit(piece, is_percent="%" in text)
        elif text == "?" and self.stream.peek().kind == "NUM":
            self._emit("BAD", "The sign '?' cannot be read here.", piece)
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
                r"\[-?[\d.]+(pt|mm|em|ex|cm)\]", self.stream.ahead(5).partition("]")[0] + "]"
            ):
                self.stream.group("[", "]")
        elif text in known.SPACES:
            if self.stream.peek().text in known.SPACES:
                self._emit("GAP", "", piece)
        elif text[0] == "\\":
            self._command(piece)
        elif text == "}":
            self._emit("BAD", "This } closes nothing.", piece)
        elif text in CLOSERS or unicodedata.category(text[0]) in ("So", "No", "Pd", "Mn") or text > "\u2fff":
            self._emit("PROSE", "", piece)
        else:
            self._emit("BAD", f"The sign {text!r} cannot be read here.", piece)

    def _unit(self, piece: Token, is_percent: bool) -> None:
        """Make the number just read a percentage, or degrees."""
        spelled = Source("/100" if is_percent else "π/180").pieces()
        number = self.out.pop()
        self._emit_argument(
            [number, *self._inner([part._replace(start=piece.start, end=piece.end) for part in spelled])],
            number,
        )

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
        joins = self._last.end == piece.start and self._last.kind in _OPERANDS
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
        if not re.match(r"(?:\s*(?:[i-npqrMN](?![A-Za-z])|\d|[-+,]))+\s*\]", self.stream.ahead(12)):
            return []
        self.stream.appendleft(opener)
        return self._inner(self.stream.group("[", "]") or [])

    def _bracketed_limits(self, opener: Token) -> list[Token]:
        if not re.match(r"\s*[a-z]\s*=[^=]*[])]", self.stream.ahead(16)):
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
            self.stream.popleft()  # E_tilde
            return
        if (pieces := self.stream.group()) == []:
            return
        if pieces is None and kind == "SUB":
            pieces = arguments.subscript(self.stream, self._last, self.in_prose)
        elif pieces is None:
            pieces = arguments.exponent(self.stream, is_python=piece.text == "**")
        if [part.text for part in pieces] == [r"\circ"] and self._last.kind == "NUM":
            self._unit(piece, is_percent=False)
            return
        if kind == "SUP" and pieces and not (pieces := self._after_marks(pieces)):
            return
        word = arguments.label(pieces, is_subscript=kind == "SUB")
        if word and kind == "SUP" and (at := self._name_at_end()) is not None:  # A_{ij}^{new}
            letters = self.out[at].text.rstrip(known.MARKS)
            self.out[at] = self.out[at]._replace(text=f"{letters}_{word}{self.out[at].text[len(letters) :]}")
        elif word:
            self._script("SUB", [Token("NAME", word, pieces[0].start, pieces[-1].end)], piece)
        else:
            self._script(kind, self._limits(pieces), piece)

    def _after_marks(self, pieces: list[Token]) -> list[Token]:
        """Put the stars and primes that an exponent starts with on its base, and return the rest."""
        for at, mark in enumerate(pieces):
            if mark.text in (PRIME, r"\prime"):
                self._prime(mark)
            elif mark.text in _STARS and not self._mark_name(STAR, mark):
                self._emit("BAD", "A star can mark only a name.", mark)
            elif mark.text not in _STARS and mark.kind != "SPACE":
                return pieces[at:]
        return []

    def _command(self, piece: Token) -> None:
        text, name = piece.text, piece.text[1:]
        if name == "Gamma" and self.stream.peek().text in ("(", r"\left"):
            self._emit("FUNC", "gamma", piece)
        elif name in known.GREEK:
            self._emit("NAME", known.GREEK[name], piece)
        elif text in known.FRACTIONS:
            self._emit("FRAC", known.FRACTIONS[text], piece)
            for _ in range(2):
                self._emit_argument(self._inner(arguments.argument(self.stream)), piece)
        elif name == "sqrt" and self.stream.peek().text != "(":
            degree = self._inner(self.stream.group("[", "]") or [])
            self._emit("FRAC", "root", piece)
            self._emit_argument(self._inner(arguments.argument(self.stream)), piece)
            self._emit_argument(degree or [Token("NUM", "2", piece.start, piece.end)], piece)
        elif name in known.FUNCTIONS:
            self._emit("FUNC", known.FUNCTIONS[name], piece)
        elif text in known.SIZES:
            if self.stream.take(".") and name == "right":
                self._emit("GAP", "right.", piece)
        elif text in known.ACCENTS:
            self._accent(known.ACCENTS[text], piece)
        elif name == "mathbb" and self.stream.ahead(3).lstrip("{ ")[:1] == "1":
            arguments.argument(self.stream)
            self._emit("NAME", "I", piece)
        elif text in known.BOLD_FONTS:
            tokens = _with_mark(self._inner(arguments.argument(self.stream), self.in_prose), BOLD)
            self._emit_group(self._widened(tokens, piece), piece)
        elif name == "substack":
            self.out += [
                t._replace(kind="COMMA") if t.kind == "BREAK" else t
                for t in self._inner(arguments.argument(self.stream))
            ]
        elif name == "overset" and self.stream.ahead(3) == r"{\sim}":
            self.stream.group()
            self._accent(known.TILDE, piece)
        elif text in known.PLAIN_FONTS or text in known.WRAPPERS:
            self._emit_group(self._inner(arguments.argument(self.stream)), piece)
        elif text in known.TEXTS or text in known.UPRIGHT:
            self._text(piece)
        elif name in ("underbrace", "overbrace"):
            self._brace_with_label(piece)
        elif name in ("begin", "end"):
            self._environment(piece)
        elif (
            text in known.IGNORED_WITH_ARGUMENT
            or text in known.PROSE_WITH_ARGUMENT
            or name in ("hspace", "xrightarrow")
        ):
            self.stream.take("*")
            self.stream.group("[", "]")
            if self.stream.group("(", ")") is None:
                arguments.argument(self.stream)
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
        tokens = self._inner(arguments.argument(self.stream))
        names = [token for token in tokens if token.kind in ("NAME", "NUM")]
        if not tokens or tokens[0].kind != "NAME":
            self._emit("BAD", f"{piece.text} needs a letter.", piece)
        elif mark == known.BAR and len(names) > 1 and tokens[1].kind != "SUB":  # a mean, as in \overline{xy}
            self._emit("NAME", marked("".join(token.text for token in names), mark), piece)
        else:
            self.out += self._widened(
                [tokens[0]._replace(text=marked(tokens[0].text, mark)), *tokens[1:]], piece
            )

    def _widened(self, tokens: list[Token], command: Token) -> list[Token]:
        """A lone name takes the place of its command and braces too, so that a mark covers them."""
        if len(tokens) != 1:
            return tokens
        is_braced = tokens[0].start == command.end + 1 and not (
            self.stream and self.stream[0].start == tokens[0].end
        )
        return [tokens[0]._replace(start=min(command.start, tokens[0].start), end=tokens[0].end + is_braced)]

    def _text(self, piece: Token) -> None:
        """`\\text` and `\\mathrm` hold prose, or a symbol set upright."""
        self.stream.take("*")
        pieces = arguments.argument(self.stream)
        is_upright = piece.text in known.UPRIGHT and all(part.kind != "SPACE" for part in pieces)
        content = "".join(part.text for part in pieces if not (is_upright and part.text in known.SPACES))
        following = self.stream.peek().text
        is_symbol = len(content) == 1 and (content.isalnum() or content in "=+-") and pieces[0].kind != "WORD"
        is_symbol |= is_upright and not re.fullmatch("[a-zA-Z]{3,}|or|if", content)
        if content in known.CALLS and following in ("(", r"\left"):
            self._emit("FUNC", known.CALLS[content], piece)
        elif is_upright and not is_symbol and not is_spelled(content) and following in ("(", r"\left"):
            self._emit("BEYOND", content, piece)
        elif content.strip() in known.OPERATOR_WORDS and self._last.kind in _OPERANDS and self.stream:
            self._emit(*known.OPERATOR_WORDS[content.strip()], piece)
        elif is_spelled(content):
            self._letters(Token("RUN", content, piece.start, pieces[-1].end))
        elif is_symbol:
            tokens = self._inner(pieces)
            self._emit_group(_with_mark(tokens, BOLD) if piece.text == r"\textbf" else tokens, piece)
        elif content.isalpha() and (self._last.kind in ("REL", "ADD", "MUL") or self._is_label(content)):
            self._emit("NAME", content, piece)
        elif not content.strip():
            self._emit("GAP", "", piece)
        elif self.in_prose or "$" in content:
            self._emit("PROSE", "", piece)
            for setting, part in cut_regions(pieces):
                self.out += self._inner(part, setting == "bare")
                self._emit("PROSE", "", piece)
        else:
            self._emit("PROSE", content.strip(), piece)

    def _is_label(self, word: str) -> bool:
        """Whether the word starts a row and names what follows it, as in "LHS = …"."""
        last = next((token for token in self.out[:-3:-1] if token.kind != "GAP"), _NOTHING)
        following = self.stream.ahead(4).replace("&", "").strip()
        starts_row = last.kind == "BREAK" or (last is _NOTHING and not self.in_prose)
        return (
            starts_row
            and following[:1] in ("=", "-", "+")
            and following[:2] != "=>"
            and word.lower() not in known.COMMON_WORDS
            and (following[0] == "=" or word in known.ACRONYMS)
        )

    def _brace_with_label(self, piece: Token) -> None:
        tokens = self._inner(arguments.argument(self.stream))
        self._emit_group(tokens, piece)
        if self.stream.take("_") or self.stream.take("^"):
            label = [token for token in self._inner(arguments.argument(self.stream)) if token.kind != "REL"]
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


def _is_column_of_equations(pieces: list[Token]) -> bool:
    """TeX ignores newlines, but some write one equation a line in a display, with no `\\\\`."""
    text = "".join(piece.text for piece in pieces)
    rows = [row.strip() for row in text.split("\n") if row.strip() and not row.strip().startswith(r"\begin")]
    return all("=" in row for row in rows) and "\\\\" not in text and "&" not in text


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
    for previous, token in itertools.pairwise(tokens):
        if depth == 0 and token.kind not in ("SUB", "SUP") and previous.kind not in ("SUB", "SUP"):
            return False
        depth += (token.kind == "ARG") - (token.kind == "END_ARG")
    return True
