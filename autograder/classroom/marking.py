"""One submission from its files to the student's outputs. This is what a worker does."""

import json
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.classroom.downloads import Submission
from autograder.classroom.listing import Reader
from autograder.errors import AuthorError, GraderError
from autograder.reports.marks import Listing, Marksheet, Outcome, Paper, Terms
from autograder.reports.pages import feedback_page
from autograder.reports.tables import results_json
from autograder.results import QuestionResult
from autograder.submission.reading import UnreadableWork, Work, read_members
from autograder.submission.splitting import split

if TYPE_CHECKING:
    from autograder.otter_bridge.grader import OtterGrader
    from autograder.submission.sandbox import Sandbox

MAX_LISTING_CHARACTERS = 6000


@dataclass(frozen=True)
class Job:
    submission: Submission
    terms: Terms


@dataclass(frozen=True)
class Marked:
    sheet: Marksheet
    files: dict[str, bytes]
    digest: str = ""  # of the work; empty after a fault of the grader, which is never stored
    stored: str = ""  # the outcome as JSON


def student_files(sheet: Marksheet) -> dict[str, bytes]:
    return {
        sheet.student.results_path: results_json(sheet),
        sheet.student.feedback_path: feedback_page(sheet),
    }


def faulted(paper: Paper, job: Job, cause: str) -> Marked:
    sheet = Marksheet(paper, job.terms, Outcome(fault=cause))
    return Marked(sheet, student_files(sheet))


class Desk:
    def __init__(
        self, paper: Paper, grader: "OtterGrader", sandbox: "Sandbox", classmates: frozenset[str]
    ) -> None:
        self._paper, self._grader, self._sandbox, self._classmates = paper, grader, sandbox, classmates
        self._reader = Reader()

    def mark(self, job: Job) -> Marked:
        try:
            digest = self._reader.digest(job.submission.files)
            outcome = self._grade(job.submission)
            sheet = Marksheet(self._paper, job.terms, outcome)
            files, stored = student_files(sheet), json.dumps(outcome, default=vars)
        except Exception as error:  # whatever it is, it is not the student's, and the class goes on
            return faulted(self._paper, job, cause_of(error))
        return Marked(replace(sheet, outcome=replace(outcome, gradescope={})), files, digest, stored)

    def _grade(self, submission: Submission) -> Outcome:
        try:
            work = read_members(self._reader.members(submission.files), self._grader.names)
        except UnreadableWork as error:
            graded = self._grader.grade_unreadable(str(error))
            file = submission.files[0].name if len(submission.files) == 1 else ""
            return Outcome(graded.questions, graded.gradescope, file, unreadable=str(error))
        with self._sandbox.open(work, self._grader.names) as answers:
            graded = self._grader.grade(answers, submission.id, self._classmates)
            mishaps = tuple(answers.notes)
        listings = _listings(work, graded.questions)
        return Outcome(
            graded.questions, graded.gradescope, work.file, work.notes, mishaps, graded.variant, listings
        )


def _listings(work: Work, questions: Sequence[QuestionResult]) -> dict[str, Listing]:
    """The last definition of each answer that failed. A derivation is shown by its lines instead."""
    failed = {
        question.id for question in questions if question.started and not (question.passed or question.lines)
    }
    return {
        id: Listing(piece.source[:MAX_LISTING_CHARACTERS].rstrip(), piece.first_line, piece.cell)
        for piece in (split(work.cells) if failed else ())
        for statement in piece.statements
        for id in sorted(failed & statement.binds)
    }


def cause_of(error: Exception) -> str:
    if isinstance(error, GraderError | AuthorError | OSError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (at {Path(frame.filename).name}:{frame.lineno})"
