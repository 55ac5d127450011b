"""What a run of letters is: prose, a function, a Greek name, or letters to multiply."""

import re
import unicodedata

from autograder.symbolic.notation.source import Token
from autograder.symbolic.notation.vocabulary import (
    ACRONYMS,
    BAR,
    BIG_WORDS,
    CALLS,
    COMMON_WORDS,
    FUNCTIONS,
    GREEK,
    HAT,
    MARK_WORDS,
    OPERATOR_WORDS,
    TILDE,
    marked,
)

_SPELLED = {name: ("NAME", letter) for name, letter in GREEK.items()}
_SPELLED |= {word: ("FUNC", name) for word, name in FUNCTIONS.items()}
_SPELLED |= {"nabla": ("NAME", "∇"), "grad": ("NAME", "∇"), "partial": ("NAME", "∂"), "oo": ("NAME", "∞")}
_SPELLED |= dict.fromkeys(("argmin", "argmax"), ("EXTREME", "min")) | {"lim": ("BEYOND", "a limit")}
_SPELLED |= dict.fromkeys(("Integral", "integrate"), ("BEYOND", "an integral"))
_SPELLED |= {word: ("NAME", word) for word in ("True", *ACRONYMS)}
_INSIDE_RUNS = sorted((word for word in [*_SPELLED, "sum"] if len(word) > 2), key=len, reverse=True)
_PART = re.compile(
    rf"((?<=d)mu|{'|'.join(_INSIDE_RUNS)}|[A-Za-zα-ωΑ-Ωℓ])([{TILDE}{HAT}{BAR}]*)({'|'.join(MARK_WORDS)})?"
)
_OPERATORS = frozenset({"=", "==", ":=", "+", "*", "**", "/", "^", "_", "·", "×", "@"})


def is_spelled(word: str) -> bool:
    """Whether the word spells one function or letter."""
    return word in _SPELLED


def read_run(run: Token, before: Token | None, after: Token, in_prose: bool) -> list[Token]:
    """The tokens of a run of letters. `before` is the last token of the row, and `after` the next piece."""
    word = run.text

    def one(kind: str, text: str) -> list[Token]:
        return [Token(kind, text, run.start, run.end)]

    touches_next = after.start == run.end
    follows_operator = before is not None and before.kind in ("REL", "ADD", "MUL", "BIG", "FUNC")
    if word in CALLS and after.text == "(" and touches_next:
        return one("FUNC", CALLS[word])
    if word in BIG_WORDS and (follows_operator or (touches_next and after.text in ("_", "^", "(", "{", "["))):
        return one("BIG", BIG_WORDS[word])
    is_between_operands = before is not None and before.kind in ("NAME", "NUM", "CLOSE", "END_ARG")
    if (
        word in OPERATOR_WORDS
        and is_between_operands
        and (after.kind == "NUM" or len(after.text) == 1 or after.text in _SPELLED)
    ):
        return one(*OPERATOR_WORDS[word])
    is_among_words = in_prose and not follows_operator and after.kind == "RUN" and len(after.text) > 1
    if word in _SPELLED and not (is_among_words and after.text in COMMON_WORDS):
        return one(*_SPELLED[word])

    letters = _letters(run)
    if letters is None:
        return one("PROSE", word)
    if len(letters) == 1 and word not in ("what", "that", "What", "That", "chat"):
        return letters
    touches_operand = (
        before is not None and before.end == run.start and before.kind in ("NUM", "NAME", "END_ARG")
    )
    is_operand = follows_operator or touches_operand or after.text in _OPERATORS
    is_operand |= touches_next and after.kind in ("NUM", "SUBSCRIPT", "SUPERSCRIPT")
    if word.lower() in COMMON_WORDS and word[1:].islower():
        is_operand |= len(word) == 2 and touches_next and after.text in ("-", "(", ")")
        is_prose = not is_operand and (in_prose or len(word) > 2 or word in ("or", "if", "so"))
        return one("PROSE", word) if is_prose else letters
    if not (
        re.search("[aeiouy]", word.lower()) and (word[1:].islower() or (word.isupper() and len(word) > 3))
    ):
        return letters
    if len(letters) > 3:
        is_name = (follows_operator and before is not None and before.text != "-") or after.text in _OPERATORS
        if touches_operand or (not in_prose and len(word) < 5):
            return letters
        return one("NAME", word) if is_name else one("PROSE", word)
    is_operand |= after.text == "-" or (touches_next and after.text in ("(", "[", "'"))
    starts_or_continues_prose = (
        before is None or before.kind in ("PROSE", "COMMA") or after.kind in ("RUN", "WORD")
    )
    if in_prose and not is_operand and (len(word) > 2 or (starts_or_continues_prose and word.islower())):
        return one("PROSE", word)
    return letters


def _letters(run: Token) -> list[Token] | None:
    """The run as names and functions side by side; None if it holds a letter that no formula would."""
    text = unicodedata.normalize("NFD", run.text)
    exact = len(text) == run.end - run.start
    tokens, position = [], 0
    while position < len(text):
        if (part := _PART.match(text, position)) is None:
            return None
        kind, name = ("BIG", "Σ") if part[1] == "sum" else _SPELLED.get(part[1], ("NAME", part[1]))
        start, end = (run.start + position, run.start + part.end()) if exact else (run.start, run.end)
        tokens.append(Token(kind, marked(name, part[2] + MARK_WORDS.get(part[3], "")), start, end))
        position = part.end()
    # "using" and "cost" are words, though sin and cos hide in them; "sinx" and "dsigma" are formulas.
    spelled = [token for token in tokens if token.kind != "NAME" or not token.text[0].isascii()]
    is_word = len(tokens) - len(spelled) > 1 and text.isascii() and text[1:].islower()
    if spelled and len(tokens) > 1 and is_word:
        return [Token("NAME", letter, run.start, run.end) for letter in text]
    return tokens
