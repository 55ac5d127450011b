"""One student's marks: what the checks gave, and what the teacher decided on top of that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from autograder.reports.text import number
from autograder.results import Label, QuestionResult, Verdict

LATE_PENALTY = "late_penalty"  # stands in an override's question column for one student's own percentage


class Status(StrEnum):
    GRADED = "graded"
    UNDECIDED = "undecided"
    NOT_STARTED = "not_started"
    NO_ANSWERS = "no_answers"
    UNREADABLE = "unreadable"
    GRADER_FAULT = "grader_fault"


class Concern(StrEnum):
    """The kinds of thing that need the teacher's eye, the most pressing first."""

    FAULT = "Grader fault, no mark"
    UNDECIDED = "Undecided derivation"
    UNREADABLE = "Unreadable file"
    UNMATCHED = "Submission without a student"
    SKIPPED = "File not graded"
    OLD_OVERRIDE = "Override of earlier work"
    OTHER_ASSIGNMENT = "Perhaps another assignment"
    SHARED_VARIANT = "Same variant"
    TIMED_OUT = "Timed out"
    UNREADABLE_LINE = "Unreadable line"
    NOT_STARTED = "Nothing started"
    ABSENT = "Student without a submission"


@dataclass(frozen=True)
class Paper:
    """What the reports need to know of an assignment."""

    name: str
    title: str
    points: Mapping[str, float]  # by question id, in the assignment's order

    @property
    def possible(self) -> float:
        return sum(self.points.values())


@dataclass(frozen=True)
class Student:
    id: str
    stem: str  # the id made safe as a file name
    name: str = ""
    late: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id

    @property
    def feedback_path(self) -> str:
        return f"feedback/{self.stem}.html"

    @property
    def results_path(self) -> str:
        return f"results/{self.stem}.json"


@dataclass(frozen=True)
class Override:
    score: float
    comment: str = ""


@dataclass(frozen=True)
class Listing:
    """An answer as the student wrote it. Lines count as in `Place`."""

    source: str
    first_line: int
    cell: int | None = None


@dataclass(frozen=True)
class Outcome:
    """What grading gave for a submission. After a fault of the grader it has no questions."""

    questions: tuple[QuestionResult, ...] = ()
    gradescope: Mapping[str, Any] = field(default_factory=dict)
    file: str = ""
    notes: tuple[str, ...] = ()  # on the choice of the file
    mishaps: tuple[str, ...] = ()  # at the file's top level, where they cost nothing
    variant: str = ""
    listings: Mapping[str, Listing] = field(default_factory=dict)  # of the answers that lost marks
    unreadable: str = ""
    fault: str = ""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        questions = tuple(map(QuestionResult.from_dict, data["questions"]))
        texts = {"notes": tuple(data["notes"]), "mishaps": tuple(data["mishaps"])}
        listings = {id: Listing(**listing) for id, listing in data["listings"].items()}
        return cls(**{**data, "questions": questions, "listings": listings, **texts})


@dataclass(frozen=True)
class Terms:
    """All that shapes a student's files apart from their work."""

    student: Student
    overrides: Mapping[str, Override] = field(default_factory=dict)  # by question id, or LATE_PENALTY
    late_percent: float = 0.0  # the class's penalty


@dataclass(frozen=True)
class Marksheet:
    paper: Paper
    terms: Terms
    outcome: Outcome

    @property
    def student(self) -> Student:
        return self.terms.student

    @cached_property
    def results(self) -> dict[str, QuestionResult]:
        return {question.id: question for question in self.outcome.questions}

    @cached_property
    def scores(self) -> dict[str, float | None]:
        """By question, overrides included. None is no mark, which is not a zero."""
        marks = {id: self.terms.overrides.get(id) or self.results.get(id) for id in self.paper.points}
        return {id: mark.score if mark else None for id, mark in marks.items()}

    @cached_property
    def earned(self) -> float | None:
        known = [score for score in self.scores.values() if score is not None]
        return sum(known) if len(known) == len(self.scores) else None

    @property
    def late_percent(self) -> float:
        if own := self.terms.overrides.get(LATE_PENALTY):
            return own.score
        return self.terms.late_percent if self.student.late else 0.0

    @property
    def late(self) -> bool:
        return self.student.late or self.late_percent > 0

    @property
    def penalty(self) -> float:
        return round((self.earned or 0) * self.late_percent / 100, 4)

    @property
    def total(self) -> float | None:
        return None if self.earned is None else round(self.earned - self.penalty, 5)

    @cached_property
    def status(self) -> Status:
        if self.outcome.fault:
            return Status.GRADER_FAULT
        if self.outcome.unreadable:
            return Status.UNREADABLE
        if not any(question.started for question in self.outcome.questions):
            return Status.NO_ANSWERS if self._mostly_missing else Status.NOT_STARTED
        return Status.UNDECIDED if any(map(_undecided, self._open_questions)) else Status.GRADED

    def concerns(self) -> list[tuple[Concern, str]]:
        """What the teacher should look at. An override settles its question."""
        if not self.paper.points.keys() - self.terms.overrides.keys():
            return []
        if self.outcome.fault:
            return [(Concern.FAULT, self.outcome.fault)]
        if self.outcome.unreadable:
            return [(Concern.UNREADABLE, self.outcome.unreadable)]
        found = []
        if self._mostly_missing:
            found.append((Concern.OTHER_ASSIGNMENT, f"{self.outcome.file} lacks most of the answers' names."))
        elif self.status is Status.NOT_STARTED:
            found.append((Concern.NOT_STARTED, f"{self.outcome.file} has no answer in it."))
        for question in self._open_questions:
            for concern, detail in [
                (Concern.UNDECIDED, _undecided(question)),
                (Concern.UNREADABLE_LINE, _first_line(question, Verdict.UNREADABLE)),
                (Concern.TIMED_OUT, _first_message(question, Label.TIMED_OUT)),
            ]:
                if detail:
                    found.append((concern, f"{question.id}: {detail}"))
        return found

    @property
    def _open_questions(self) -> list[QuestionResult]:
        return [question for question in self.outcome.questions if question.id not in self.terms.overrides]

    @property
    def _mostly_missing(self) -> bool:
        failures = (question.feedback for question in self.outcome.questions)
        missing = sum(failure.label == Label.MISSING for failure in failures if failure)
        return 2 * missing > len(self.paper.points)


def _undecided(question: QuestionResult) -> str:
    return _first_line(question, Verdict.UNDECIDED) or _first_message(question, Label.UNDECIDED)


def _first_line(question: QuestionResult, verdict: Verdict) -> str:
    return next(
        (f"line {line.line}. {line.message}" for line in question.lines if line.verdict is verdict), ""
    )


def _first_message(question: QuestionResult, label: Label) -> str:
    failures = (check.feedback for check in question.checks if check.feedback)
    return next((failure.message for failure in failures if failure.label == label), "")


def shown(mark: float | None, digits: int = 4) -> str:
    """A mark for people to read, or a dash for no mark."""
    return "–" if mark is None else number(round(mark, digits))
