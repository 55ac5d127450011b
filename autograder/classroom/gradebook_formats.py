"""Where Canvas, Moodle and Brightspace keep students, marks and maxima in their sheets."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.classroom.sheets import Cells, Table, letters, parse_number, plain
from autograder.errors import InputError

EXPECTED = "header row of a Canvas gradebook, a Moodle grading worksheet or a Brightspace export"

_CANVAS_ASSIGNMENT = re.compile(r"(.*?)\s*\(\d+\)\s*", re.DOTALL)
_CANVAS_IDS = ("id", "sisuserid", "sisloginid", "integrationid")
_BRIGHTSPACE_IDS = ("orgdefinedid", "username")
_BRIGHTSPACE_ITEM = re.compile(r"(.*?) points grade(?: ?<(?:.*?max ?points: ?([\d.,]+))?.*)?")
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")
# In any language, a late submission's status has a duration as its second part: "… - 2 hours 5 mins late".
# The only other part with numbers that can stand there is the date of an extension, which has a year.
_MOODLE_LATE = re.compile(r"(?!.*(\d{4}|early)).*\d")


@dataclass(frozen=True)
class Entry:
    """A student's row."""

    row: int
    lms_id: str  # the id in this LMS's download
    ids: tuple[str, ...]  # what else a teacher might name a file by
    name: str
    late: bool = False

    @property
    def label(self) -> str:
        id = next(filter(None, self.ids))
        return f"{self.name} ({id})" if self.name else id


@dataclass(frozen=True)
class Column:
    index: int
    title: str  # the heading without the LMS's additions
    maximum: str  # as the sheet writes it; empty where it does not say


@dataclass(frozen=True)
class Format:
    lms: str
    entries: list[Entry]
    columns: list[Column]  # those that could take marks


def is_header(row: Cells, below: Cells) -> bool:
    return _is_canvas(row) or _is_brightspace(row) or _is_moodle(row, below)


def read_format(table: Table) -> Format:
    if _is_canvas(table.header):
        return _canvas(table)
    return _brightspace(table) if _is_brightspace(table.header) else _moodle(table)


def _is_canvas(row: Cells) -> bool:
    headings = set(map(letters, row))
    return "id" in headings and bool(headings & {"student", "lastname"})


def _is_brightspace(row: Cells) -> bool:
    headings = set(map(letters, row))
    has_items = "endoflineindicator" in headings or any("pointsgrade" in heading for heading in headings)
    return has_items and not headings.isdisjoint(_BRIGHTSPACE_IDS)


def _is_moodle(row: Cells, below: Cells) -> bool:
    """The headings are in any language, so go by the first student: "Participant 12" and a maximum."""
    if {"identifier", "grade"} <= set(map(letters, row)):
        return True
    return (
        sum(bool(cell.strip()) for cell in row) >= 4
        and all(parse_number(cell) is None for cell in row)
        and any(_PARTICIPANT.fullmatch(plain(cell)) for cell in below)
        and any(map(parse_number, below))
    )


def _canvas(table: Table) -> Format:
    entries, maxima = [], [""] * len(table.header)
    for index, row in enumerate(table.rows):
        if any(ids := _cells(table, row, *_CANVAS_IDS)):
            name = " ".join(_cells(table, row, "student", "firstname", "lastname"))
            entries.append(Entry(index, _cells(table, row, "id")[0], ids, name))
        elif any(letters(cell) == "pointspossible" for cell in row):
            maxima = row
    section = table.column("section") or 0
    # A column that a teacher added has no id yet; Canvas creates the assignment from it.
    columns = [
        Column(index, match[1] if match else heading, maximum.strip())
        for index, (heading, maximum) in enumerate(zip(table.header, maxima, strict=True))
        if (match := _CANVAS_ASSIGNMENT.fullmatch(plain(heading)))
        or (index > section and parse_number(maximum))
        if "readonly" not in letters(maximum)
    ]
    return Format("Canvas", entries, columns)


def _brightspace(table: Table) -> Format:
    entries = [
        Entry(
            index,
            "",
            ids + _cells(table, row, "email"),
            " ".join(_cells(table, row, "firstname", "lastname")),
        )
        for index, row in enumerate(table.rows)
        if any(ids := tuple(cell.removeprefix("#") for cell in _cells(table, row, *_BRIGHTSPACE_IDS)))
    ]
    columns = [
        Column(index, match[1], match[2] or "")
        for index, heading in enumerate(table.header)
        if (match := _BRIGHTSPACE_ITEM.fullmatch(plain(heading)))
    ]
    return Format("Brightspace", entries, columns)


def _moodle(table: Table) -> Format:
    identifier, participants = _participants(table)
    rows = [table.rows[index] for index in participants]
    columns = _moodle_grades(table, rows)
    # The sheet starts with the identifier, the name unless marking is blind, more ids, and the status.
    grade = columns[-1].index
    about = range(min(identifier, grade + 1), max(identifier + 1, grade))
    name = table.column("fullname")
    if name is None and grade > identifier + 2:
        name = identifier + 1
    status = table.column("status", "statut", "estado") or grade - 1
    entries = [
        Entry(
            index,
            participant,
            (participant, *(row[column].strip() for column in about if column != name)),
            "" if name is None else row[name].strip(),
            any(map(_MOODLE_LATE.match, re.split(" [-–—] ", plain(row[status]))[1:2])),
        )
        for (index, participant), row in zip(participants.items(), rows, strict=True)
    ]
    return Format("Moodle", entries, columns)


def _moodle_grades(table: Table, rows: Sequence[Cells]) -> list[Column]:
    """The grade column; in another language than English, those that could be it."""
    numbers = [
        {parse_number(cell) if cell.strip() else 0.0 for cell in cells} for cells in zip(*rows, strict=True)
    ]
    maxima = [index for index, found in enumerate(numbers) if len(found) == 1 and all(found)]
    grade, maximum = table.column("grade"), table.column("maximumgrade")
    if grade is not None and maximum is None and grade + 1 in maxima:
        maximum = grade + 1
    if grade is not None and maximum is None and table.column("scale") is None:
        return [Column(grade, table.header[grade], "")]
    if grade is not None:
        pairs = [(grade, index) for index in maxima if index == maximum]
    else:
        # Moodle puts the grade just before its maximum. Equal grades can look like a maximum themselves.
        beside = [(index + step, index) for step in (-1, 1) for index in maxima if index - step not in maxima]
        pairs = [
            (near, index) for near, index in beside if 0 <= near < len(numbers) and None not in numbers[near]
        ]
        pairs = [(near, index) for near, index in pairs if near < index] or pairs
    if not pairs:
        raise InputError(
            f"{table.source}: a Moodle worksheet needs one maximum grade, the same number in every row; "
            "an assignment that is graded on a scale has none"
        )
    return [Column(near, table.header[near], rows[0][index].strip()) for near, index in pairs]


def _participants(table: Table) -> tuple[int, dict[int, str]]:
    """The identifier column, and the participant id of each student's row."""
    named = table.column("identifier")
    for column in range(len(table.header)) if named is None else [named]:
        matches = {
            index: match
            for index, row in enumerate(table.rows)
            if (match := _PARTICIPANT.fullmatch(plain(row[column])))
        }
        words = Counter(match[1] for match in matches.values())
        if 2 * max(words.values(), default=0) >= max(len(table.rows), 1):
            return column, {index: match[2] for index, match in matches.items()}
    raise InputError(f"{table.source}: found no student with an identifier such as “Participant 12”")


def _cells(table: Table, row: Cells, *headings: str) -> tuple[str, ...]:
    return tuple(row[column].strip() for heading in headings if (column := table.column(heading)) is not None)
