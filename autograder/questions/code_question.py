"""Runs a student's function through a question's checks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from autograder.errors import AuthorError
from autograder.questions.call import Call, Wrong
from autograder.questions.checks import Check, Function, Judge, Trial
from autograder.questions.compare import NOT_RIGHT, compare
from autograder.questions.diagnosis import Diagnosis, Outcome
from autograder.questions.question import Attempt, Case, all_failed
from autograder.results import Feedback, Label, QuestionResult
from autograder.submission.answers import AnswerError

NOTHING_TO_CALL = (Label.NOT_STARTED, Label.MISSING, Label.SYNTAX_ERROR)
UNEXPLAINED = (Label.EXCEPTION, Label.WRONG_SHAPE, Label.WRONG_VALUE)
COSTLY = (Label.TIMED_OUT, Label.CRASHED, Label.TOO_LARGE)
ARRAYS_NOT_LISTS = (
    "This would work if the arguments were lists, but they are NumPy arrays: `+` adds arrays rather than "
    "joining them, and they lack methods such as `.count`. `list(...)` turns one into a list."
)


@dataclass(frozen=True)
class CodeQuestion:
    id: str
    points: float
    hints: tuple[str, ...]
    parameters: tuple[str, ...]
    custom_judge: Judge | None
    tolerance: float
    floor: float
    seconds: float
    reference: Function | None = None  # absent from a handout
    checks: tuple[Check, ...] = ()
    mistakes: Mapping[str, str] = field(default_factory=dict)  # messages, by label

    @property
    def cases(self) -> list[Case]:
        return [check.case for check in self.checks]

    def assess(self, call: Call, returned: Any, expected: Any) -> None:
        if self.custom_judge is None:
            return compare(returned, expected, tolerance=self.tolerance, floor=self.floor)
        with np.errstate(all="ignore"):
            return self.custom_judge(call, returned, expected)

    def judge(self, attempt: Attempt) -> QuestionResult:
        runs: list[list[Outcome]] = []
        for check in self.checks:
            runs.append(
                self._try_property(check, attempt) if check.holds else self._try_trials(check, attempt)
            )
            last = runs[-1][-1]
            if len(runs) == 1 and last.label in NOTHING_TO_CALL and isinstance(last.fault, AnswerError):
                return all_failed(self, last.fault.feedback)
            # An answer that hangs on one odd input keeps its other marks; one that always hangs is let go.
            timeouts = sum(run[-1].label == Label.TIMED_OUT for run in runs)
            if timeouts >= min(2, len(runs)):
                break
        if not any(outcome.fault for run in runs for outcome in run):
            return QuestionResult(self.id, tuple(case.result(None) for case in self.cases))
        diagnosis = Diagnosis(self.id, self.parameters, self.mistakes, self.tolerance, self.floor)
        feedback = diagnosis.explain(self.checks, runs)
        untried = Feedback(Label.TIMED_OUT, "Not tried, because the answer had already run out of time.")
        feedback += [untried] * (len(self.checks) - len(runs))
        result = QuestionResult(self.id, tuple(map(Case.result, self.cases, feedback)))
        if result.feedback and result.feedback.label in UNEXPLAINED and self._suits_lists(runs, attempt):
            return replace(result, note=ARRAYS_NOT_LISTS)
        return result

    def _suits_lists(self, runs: Sequence[Sequence[Outcome]], attempt: Attempt) -> bool:
        """Whether the first check that failed would pass with lists in place of its arrays."""
        check = next(
            check for check, run in zip(self.checks, runs, strict=False) if any(o.fault for o in run)
        )
        if not any(isinstance(value, np.ndarray) for trial in check.trials for value in trial.call.args):
            return False
        for trial in check.trials:
            args = [value.tolist() if isinstance(value, np.ndarray) else value for value in trial.call.args]
            try:
                returned = self._call(attempt, Call(*args, **trial.call.kwargs))
                self._assess_students(trial.call, returned, trial.expected)
            except (Wrong, AnswerError):
                return False
        return True

    def _call(self, attempt: Attempt, call: Call) -> Any:
        return attempt.answers.call(
            self.id, call.args, call.kwargs, substitutes=attempt.substitutes, seconds=self.seconds
        )

    def _try_trials(self, check: Check, attempt: Attempt) -> list[Outcome]:
        outcomes = []
        for trial in check.trials:
            returned = None
            try:
                returned = self._call(attempt, trial.call)
                self._assess_students(trial.call, returned, trial.expected)
                outcomes.append(Outcome(trial, returned))
            except (Wrong, AnswerError) as fault:
                outcomes.append(Outcome(trial, returned, fault.with_traceback(None)))
                if outcomes[-1].label in COSTLY:
                    break
        return outcomes

    def _assess_students(self, call: Call, returned: Any, expected: Any) -> None:
        try:
            self.assess(call, returned, expected)
        except Wrong:
            raise
        except Exception:
            # A judge that trips over a value of the wrong kind has found a wrong answer. If the
            # kind is right, the fault is the judge's, and must not become a mark.
            self._refuse_wrong_kind(returned, expected)
            raise

    def _refuse_wrong_kind(self, returned: Any, expected: Any) -> None:
        try:
            compare(returned, expected)
        except Wrong as wrong:
            if wrong.label != Label.WRONG_VALUE or returned is None or wrong.message != NOT_RIGHT:
                raise

    def _try_property(self, check: Check, attempt: Attempt) -> list[Outcome]:
        assert check.holds
        last = Outcome(Trial(Call(), None))

        def answer(*args: Any, **kwargs: Any) -> Any:
            nonlocal last
            last = Outcome(Trial(Call(*args, **kwargs), None))
            last = replace(last, returned=self._call(attempt, last.trial.call))
            return last.returned

        try:
            check.holds(answer)
        except (Wrong, AnswerError) as fault:
            return [replace(last, fault=fault.with_traceback(None))]
        except Exception:
            # As with a judge: the examples say which kind of value a property may count on.
            if not any(o.fault for c in self.checks if c.trials for o in self._try_trials(c, attempt)[:1]):
                raise
            return [replace(last, fault=Wrong("The result is not of the kind that the task asks for."))]
        return [last]

    def public(self) -> dict[str, Any]:
        checks = [
            {
                "name": check.case.name,
                "points": check.case.points,
                "trials": [trial.to_json(_public_name) for trial in check.trials],
                "holds": check.holds and _public_name(check.holds),
            }
            for check in self.checks
            if not check.case.hidden
        ]
        return {
            "kind": "code",
            "id": self.id,
            "points": self.points,
            "hints": self.hints,
            "parameters": self.parameters,
            "judge": self.custom_judge and _public_name(self.custom_judge),
            "tolerance": self.tolerance,
            "floor": self.floor,
            "seconds": self.seconds,
            "checks": checks,
            "mistakes": self.mistakes,
        }

    @classmethod
    def from_public(cls, data: Mapping[str, Any], find_function: Callable[[str], Function]) -> Self:
        checks = tuple(
            Check(
                Case(check["name"], check["points"]),
                tuple(Trial.from_json(trial, find_function) for trial in check["trials"]),
                check["holds"] and find_function(check["holds"]),
            )
            for check in data["checks"]
        )
        return cls(
            id=data["id"],
            points=data["points"],
            hints=tuple(data["hints"]),
            parameters=tuple(data["parameters"]),
            custom_judge=data["judge"] and find_function(data["judge"]),
            tolerance=data["tolerance"],
            floor=data["floor"],
            seconds=data["seconds"],
            checks=checks,
            mistakes=data["mistakes"],
        )


def _public_name(function: Function) -> str:
    """The name under which a handout finds a function that a public check needs."""
    if not function.__module__.endswith(".public") or not function.__qualname__.isidentifier():
        message = (
            "public checks use this function, so students need it; move it to the top level of public.py"
        )
        raise AuthorError(message, function.__code__.co_filename, function.__code__.co_firstlineno)
    return function.__name__
