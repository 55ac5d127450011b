"""The teacher's own marks and comments, from a sheet with `student,question,score,comment`."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from autograder.classroom.identities import Directory
from autograder.classroom.sheets import Cells, letters, parse_number, plain, read_table
from autograder.course.course import unknown
from autograder.errors import InputError
from autograder.reports.marks import LATE_PENALTY, Override, Paper, Student
from autograder.reports.overview import some
from autograder.reports.text import number

REQUIRED = ("student", "question", "score")

Overrides = dict[str, dict[str, Override]]  # by student id, then by question id


def read_overrides(path: Path, paper: Paper, students: Sequence[Student]) -> Overrides:
    """All of the file's overrides, or an `InputError` for the first row that is wrong."""
    table = read_table(path, _is_header, "header row with the columns student, question, score and comment")
    for heading in (*REQUIRED, "comment"):
        if list(map(letters, table.header)).count(heading) > 1:
            raise InputError(f"{path}: there are two {heading} columns")
    columns = [table.column(heading) for heading in REQUIRED] + [table.column("comment", "comments")]
    directory = Directory(((s.id, s) for s in students), ((s.name, s) for s in students))
    maxima = _maxima(paper)
    overrides: Overrides = {}
    for index, row in enumerate(table.rows):
        who, what, score, comment = ("" if column is None else row[column].strip() for column in columns)
        try:
            student, question = _student(who, directory), _question(what, list(maxima))
            override = Override(
                _score(score, question, maxima[question]), unicodedata.normalize("NFC", comment)
            )
            if overrides.setdefault(student.id, {}).setdefault(question, override) != override:
                raise InputError(f"an earlier row already overrides {question} for {student.label}")
        except InputError as error:
            raise InputError(f"{table.where(index)}: {error}") from None
    return overrides


def check_remembered(overrides: Overrides, paper: Paper) -> None:
    """The assignment may have changed since the overrides were given."""
    maxima = _maxima(paper)
    for student, own in overrides.items():
        for question, override in own.items():
            if override.score > maxima.get(question, -1):
                raise InputError(
                    f"the earlier override of {question} for {student} no longer fits the assignment; "
                    "give --overrides again"
                )


def _maxima(paper: Paper) -> dict[str, float]:
    return {**paper.points, LATE_PENALTY: 100.0}


def _is_header(row: Cells, _below: Cells) -> bool:
    return set(map(letters, row)).issuperset(REQUIRED)


def _student(text: str, directory: Directory[Student]) -> Student:
    found = directory.find(text)
    if not found:
        raise InputError(f"there is no submission from the student {text!r}; use the ids in grades.csv")
    if len(found) > 1:
        raise InputError(
            f"{text!r} could be {some([student.label for student in found])}; write the exact id"
        )
    return found[0]


def _question(text: str, ids: Sequence[str]) -> str:
    for id in ids:
        if plain(id) == plain(text).replace(" ", "_"):
            return id
    raise unknown("question", text, ids)


def _score(text: str, question: str, maximum: float) -> float:
    score = parse_number(text.removesuffix("%") if question == LATE_PENALTY else text)
    if score is None:
        raise InputError(f"the score {text!r} is not a number" if text else "the score is empty")
    if not 0 <= score <= maximum:
        raise InputError(f"the score {text} is out of range: {question} takes 0 to {number(maximum)}")
    return round(abs(score), 5)
