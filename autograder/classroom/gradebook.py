"""Fills the teacher's own LMS sheet: one column, scaled to its maximum, and nothing else."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from autograder.classroom.downloads import Submission
from autograder.classroom.gradebook_formats import EXPECTED, Column, Entry, is_header, read_format
from autograder.classroom.identities import Directory
from autograder.classroom.lms_names import Layout
from autograder.classroom.sheets import Table, letters, parse_number, plain, read_table
from autograder.errors import InputError
from autograder.reports.marks import Paper
from autograder.reports.overview import some
from autograder.reports.tables import csv_bytes
from autograder.reports.text import counted, number


def read_gradebook(path: Path) -> Table:
    return read_table(path, is_header, EXPECTED)


class Gradebook:
    def __init__(
        self, table: Table, column: str | None, paper: Paper, submissions: Sequence[Submission]
    ) -> None:
        self.table, self._paper = table, paper
        self._format = read_format(table)
        self.lms = self._format.lms
        if not self._format.entries:
            raise InputError(f"{table.source} lists no student")
        self._column = self._named_column(column) if column else self._fitting_column()
        self.heading = self._heading(self._column)
        self._maximum = parse_number(self._column.maximum)
        if self._column.maximum and (self._maximum or 0) <= 0:
            raise InputError(
                f"{table.source}: the maximum of “{self.heading}” is "
                f"{self._column.maximum!r}; it must be a number above 0"
            )
        self.entries: dict[str, Entry] = {}  # by student id
        self.unmatched: dict[str, str] = {}  # the reason, by student id
        self.claimed: set[int] = set()  # the rows that some submission fits
        self._match(submissions)

    @property
    def absent(self) -> list[Entry]:
        """The students who handed nothing in."""
        return [e for e in self._format.entries if e.row not in self.claimed and not self._excused(e)]

    def filled(self, totals: Mapping[str, float | None]) -> tuple[bytes, str]:
        """The sheet to upload, and a sentence on what was done to it."""
        rows, index = [list(row) for row in self.table.rows], self._column.index
        filled = replaced = excused = 0
        for student, entry in self.entries.items():
            if self._excused(entry):
                excused += 1
            elif (total := totals[student]) is not None:
                old, rows[entry.row][index] = rows[entry.row][index], self._cell(total)
                filled += 1
                replaced += bool(old.strip()) and parse_number(old) != parse_number(rows[entry.row][index])
        scale = (
            f"scaled to {number(self._maximum)}"
            if self._maximum
            else "unscaled, as the sheet gives no maximum"
        )
        account = f"Filled {counted(filled, 'mark')} into {self.lms}'s “{self.heading}”, {scale}."
        account += f" Changed {counted(replaced, 'mark')} that the sheet already had." if replaced else ""
        account += f" Left {counted(excused, 'excused student')} as EX." if excused else ""
        return csv_bytes([self.table.header, *rows]), account

    def _cell(self, total: float) -> str:
        if not self._maximum:
            return number(total)
        # The nudge sends halves up, and Moodle silently skips a mark above the maximum.
        mark = number(min(round(total / self._paper.possible * self._maximum + 1e-9, 2), self._maximum))
        return mark.replace(".", ",") if self._column.maximum.rstrip("0123456789").endswith(",") else mark

    def _excused(self, entry: Entry) -> bool:
        return plain(self.table.rows[entry.row][self._column.index]) == "ex"

    def _heading(self, column: Column) -> str:
        return self.table.header[column.index].strip()

    def _named_column(self, name: str) -> Column:
        columns = self._format.columns
        found = [column for column in columns if plain(self._heading(column)) == plain(name)]
        found = found or [column for column in columns if letters(column.title) == letters(name)]
        if len(found) != 1:
            cause = f"{'several columns are' if found else 'no column for marks is'} called {name!r}"
            raise self._ask_for_column(cause, found or columns)
        return found[0]

    def _fitting_column(self) -> Column:
        columns = self._format.columns
        names = {letters(self._paper.name), letters(self._paper.title)} - {""}
        found = [column for column in columns if letters(column.title) in names]
        found = found or [
            column for column in columns if any(name in letters(column.title) for name in names)
        ]
        if len(found := found or columns) != 1:
            raise self._ask_for_column(f"{len(found)} columns could take the marks", found)
        return found[0]

    def _ask_for_column(self, cause: str, columns: Sequence[Column]) -> InputError:
        if not columns:
            return InputError(
                f"{self.table.source} has no column that takes points; "
                f"create the assignment in {self.lms}, and export the sheet again"
            )
        choices = some([f"“{self._heading(column)}”" for column in columns], limit=12)
        return InputError(f"{self.table.source}: {cause}; give --column one of {choices}")

    def _match(self, submissions: Sequence[Submission]) -> None:
        entries = self._format.entries
        by_lms_id = Directory((entry.lms_id, entry) for entry in entries)
        by_any = Directory(
            ((text, entry) for entry in entries for id in entry.ids for text in (id, id.partition("@")[0])),
            ((entry.name, entry) for entry in entries),
        )
        claims: defaultdict[Entry, list[str]] = defaultdict(list)
        for submission in submissions:
            if submission.layout is Layout.PLAIN:
                found = by_any.find(submission.id)
            else:  # one LMS's ids mean nothing in another, and names are not unique
                found = by_lms_id.find(submission.id) if submission.layout == self.lms.lower() else []
            self.claimed.update(entry.row for entry in found)
            if len(found) == 1:
                claims[found[0]].append(submission.id)
            else:
                rows = some([str(self.table.numbers[entry.row]) for entry in found])
                self.unmatched[submission.id] = (
                    f"Fits rows {rows} of the sheet." if found else "Not in the sheet."
                )
        for entry, ids in claims.items():
            if len(ids) == 1:
                self.entries[ids[0]] = entry
            else:
                clash = f"{some(ids)} all fit row {self.table.numbers[entry.row]} of the sheet."
                self.unmatched.update(dict.fromkeys(ids, clash))
