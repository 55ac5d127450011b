"""What lessons import."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from traceback import extract_tb
from typing import Any

from autograder.course.course import unknown
from autograder.otter_bridge.cases import MARKER, public_questions
from autograder.questions.marker import Marker
from autograder.questions.question import Question, has_hidden_checks
from autograder.reports.notebook import Checked
from autograder.student.hints import hints_so_far
from autograder.submission.local import LocalAnswers


@contextmanager
def needs(*questions: str) -> Iterator[None]:
    """Wraps a part of a lesson that uses the student's answers, so that it waits without a traceback."""
    names = " and ".join(questions)
    try:
        yield
    except Exception as error:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")
        frames = extract_tb(error.__traceback__)
        own = next((frame for frame in reversed(frames) if frame.name in questions), None)
        if isinstance(error, NotImplementedError):
            print(f"This part appears once you have written {frames[-1].name}.")
            return
        where = f" in {own.name}, at `{own.line}`" if own else ""
        print(f"This part could not run: {type(error).__name__}{where}: {error}")
        print(f"It uses {names}. Run the cells above it, and see what their checks say." if names else "")


class Grader:
    """Otter's notebook checker, with its results laid out for a beginner."""

    def __init__(self, tests_dir: str = "tests") -> None:
        from otter import Notebook

        self._tests = Path(tests_dir).resolve()
        self._otter = Notebook(tests_dir=str(self._tests))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._otter, name)

    def check(self, question: str, global_env: Mapping[str, Any] | None = None) -> Checked:
        """Run one task's public checks."""
        return self._check([self._question(question)], global_env or sys._getframe(1).f_globals)

    def check_all(self) -> Checked:
        return self._check(list(public_questions(self._tests)), sys._getframe(1).f_globals)

    def hint(self, question: str) -> None:
        """Show the next hint."""
        print(hints_so_far(self._question(question), self._tests.parent))

    def _question(self, id: str) -> Question:
        questions = {question.id: question for question in public_questions(self._tests)}
        if id not in questions:
            raise unknown("task", id, questions)
        return questions[id]

    def _check(self, questions: list[Question], namespace: Mapping[str, Any]) -> Checked:
        from otter.test_files import GradingResults

        marker = Marker(public_questions(self._tests), LocalAnswers(namespace))
        # A warning would be repeated for every input, and is about inputs that the student cannot see.
        with warnings.catch_warnings(action="ignore"):
            results = [marker.result(question.id) for question in questions]
        files = [self._otter.check(question.id, {MARKER: marker}) for question in questions]
        otter_result = files[0] if len(files) == 1 else GradingResults(files)
        return Checked(results, has_hidden_checks(questions), otter_result)
