"""Reads the questions that are declared as data, and places an author's errors in their files."""

import re
import tomllib
from pathlib import Path
from typing import Any

from autograder.errors import AuthorError
from autograder.files import decode
from autograder.questions.choice import ChoiceQuestion, Option
from autograder.questions.derivation import DerivationQuestion
from autograder.symbolic import DeclarationError, read_problems

DERIVATIONS = "derivations.toml"
CHOICES = "choices.toml"
_CHOICE_KEYS = {"prompt": str, "options": list, "points": int | float, "hints": list}
_OPTION_KEYS = {"text": str, "why": str, "right": bool}


def read_toml(file: Path) -> dict[str, Any]:
    text = decode(file.read_bytes()) if file.is_file() else ""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).partition(" (at ")
        line = int(found[1]) if (found := re.search(r"line (\d+)", where)) else text.count("\n") + 1
        cure = "write LaTeX in 'single quotes'" if "\\" in cause or "hex" in cause else "mend the TOML here"
        raise AuthorError(f"{cause}; {cure}", file, line) from None


def read_derivations(file: Path) -> list[DerivationQuestion]:
    try:
        return [DerivationQuestion(problem) for problem in read_problems(_tables(file))]
    except DeclarationError as error:
        raise placed(error, file, error.question) from None


def placed(error: DeclarationError, file: Path, question: str) -> AuthorError:
    return fault_at(file, question, error.message, error.key, error.text)


def read_choices(file: Path) -> list[ChoiceQuestion]:
    return [_choice(file, id, table) for id, table in _tables(file).items()]


def fault_at(file: Path, question: str, message: str, key: str = "", text: str = "") -> AuthorError:
    """TOML parsers keep no positions, so find the table, then the key in it, then the text after that."""
    source, offset = decode(file.read_bytes()), 0
    table = re.escape(question)
    end = len(source)
    for step, pattern in enumerate(
        [
            rf"^\s*\[+\s*[\"']?{table}\b|^\s*{table}\s*=",
            key and rf"\b{re.escape(key.split('.')[-1])}[\"']?\s*[=\]]",
            text.strip() and re.escape(text.strip().splitlines()[0]),
        ]
    ):
        if pattern and (found := re.compile(pattern, re.MULTILINE).search(source, offset, end)):
            offset = found.end() - 1 if step == 0 else found.start()
            if step == 0 and (following := re.compile(rf"^\[(?!\[?{table}\b)", re.M).search(source, offset)):
                end = following.start()
    return AuthorError(f"{question}: {message}", file, source.count("\n", 0, offset) + 1)


def _tables(file: Path) -> dict[str, Any]:
    tables = read_toml(file)
    for id, table in tables.items():
        if not isinstance(table, dict):
            raise fault_at(file, id, "this key is outside any question; put a [question_id] line above it")
    return tables


def _choice(file: Path, id: str, table: dict[str, Any]) -> ChoiceQuestion:
    def require(given: Any, kinds: dict[str, Any], needed: tuple[str, str]) -> None:
        if not isinstance(given, dict) or not all(key in given for key in needed):
            raise fault_at(file, id, f"something is missing; give both {needed[0]} and {needed[1]}")
        for key, value in given.items():
            if key not in kinds:
                raise fault_at(file, id, f"unknown key {key!r}; use {', '.join(kinds)}", key)
            if not isinstance(value, kinds[key]):
                raise fault_at(file, id, f"{key} has the wrong type; see the author's guide", key)

    require(table, _CHOICE_KEYS, ("prompt", "options"))
    for option in table["options"]:
        require(option, _OPTION_KEYS, ("text", "why"))
    options = tuple(Option(**option) for option in table["options"])
    if not 2 <= len(options) <= 26 or sum(option.right for option in options) != 1:
        raise fault_at(file, id, "give 2 to 26 options, and mark just one with right = true", "options")
    if not 0 < table.get("points", 1) < 1e6:
        raise fault_at(file, id, "points must be a number above 0", "points")
    hints = tuple(map(str, table.get("hints", ())))
    return ChoiceQuestion(id, table.get("points", 1), hints, table["prompt"].strip(), options)
