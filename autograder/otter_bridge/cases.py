"""What the generated test files call."""

import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from autograder.course import Assignment
from autograder.course.public import CHECKS, PublicAssignment
from autograder.questions.marker import Marker
from autograder.questions.question import Question
from autograder.reports.text import describe, describe_lines
from autograder.results import QuestionResult
from autograder.submission.local import LocalAnswers

MARKER = "__autograder_marker__"


class NotYet(AssertionError):
    """A failed check. Otter shows the class's name in front of the message."""


class Escape(BaseException):
    """Carries a fault of the grader past Otter, which would count any `Exception` as a lost mark."""


class Cases:
    """One question's test cases. The question is judged once, and each case reads its own part."""

    def __init__(self, question: str, solutions: str | None = None) -> None:
        self._question, self._solutions = question, solutions
        self._result: QuestionResult | None = None

    def require(self, number: int, env: Mapping[str, Any]) -> None:
        if MARKER in env:
            try:
                self._result = env[MARKER].result(self._question)
            except Exception as fault:
                raise Escape from fault
        elif number == 1 or self._result is None:
            # Otter gives a test file no `__file__`, but compiles it under its path.
            tests = Path(sys._getframe(1).f_code.co_filename).parent
            questions = _secret_questions(self._solutions) if self._solutions else public_questions(tests)
            self._result = None
            self._result = Marker(questions, LocalAnswers(env)).result(self._question)
        assert self._result
        feedback = self._result.checks[number - 1].feedback
        if feedback:
            more = [describe_lines(self._result.lines), self._result.note]
            parts = [describe(feedback), *(more if feedback is self._result.feedback else [])]
            raise NotYet("\n".join(filter(None, parts)) + "\n")


def public_questions(tests: Path) -> Sequence[Question]:
    file = (tests / CHECKS).resolve()
    return _public_questions(file.parents[1], file.stat().st_mtime_ns if file.exists() else 0)


@lru_cache(maxsize=8)
def _public_questions(tests: Path, modified: int) -> Sequence[Question]:
    return PublicAssignment.read(tests).questions


@lru_cache(maxsize=8)
def _secret_questions(folder: str) -> Sequence[Question]:
    return Assignment(Path(folder)).questions
