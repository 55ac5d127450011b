"""Judges a student's function, and names what is wrong with it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from autograder.errors import AuthorError
from autograder.questions.call import Call, Wrong, show
from autograder.questions.checks import Check, Function, Judge, Raised, Trial
from autograder.questions.compare import NOT_RIGHT, compare
from autograder.questions.patterns import pattern
from autograder.questions.question import Attempt, Case, all_failed
from autograder.results import Feedback, Label, QuestionResult
from autograder.submission.answers import AnswerError

NOTHING_TO_CALL = (Label.NOT_STARTED, Label.MISSING, Label.SYNTAX_ERROR)
COSTLY = (Label.TIMED_OUT, Label.CRASHED, Label.TOO_LARGE)
ENGINE_LABELS = frozenset(Label)
# Two versions of one mistake may part ways on an odd input, so naming it does not take every trial.
LIKENESS_NEEDED = 0.7


@dataclass(frozen=True)
class _Outcome:
    trial: Trial
    returned: Any = None
    fault: Wrong | AnswerError | None = None

    @property
    def label(self) -> str:
        if isinstance(self.fault, AnswerError):
            return self.fault.feedback.label
        return self.fault.label if self.fault else ""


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
        runs: list[list[_Outcome]] = []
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
        feedback = self._explain(runs)
        untried = Feedback(Label.TIMED_OUT, "Not tried, because the answer had already run out of time.")
        feedback += [untried] * (len(self.checks) - len(runs))
        return QuestionResult(self.id, tuple(map(Case.result, self.cases, feedback)))

    def _call(self, attempt: Attempt, call: Call) -> Any:
        return attempt.answers.call(
            self.id, call.args, call.kwargs, substitutes=attempt.substitutes, seconds=self.seconds
        )

    def _try_trials(self, check: Check, attempt: Attempt) -> list[_Outcome]:
        outcomes = []
        for trial in check.trials:
            returned = None
            try:
                returned = self._call(attempt, trial.call)
                self._assess_students(trial.call, returned, trial.expected)
                outcomes.append(_Outcome(trial, returned))
            except (Wrong, AnswerError) as fault:
                outcomes.append(_Outcome(trial, returned, fault.with_traceback(None)))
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

    def _try_property(self, check: Check, attempt: Attempt) -> list[_Outcome]:
        assert check.holds
        last = _Outcome(Trial(Call(), None))

        def answer(*args: Any, **kwargs: Any) -> Any:
            nonlocal last
            last = _Outcome(Trial(Call(*args, **kwargs), None))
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

    def _explain(self, runs: Sequence[Sequence[_Outcome]]) -> list[Feedback | None]:
        if not any(outcome.fault for run in runs for outcome in run):
            return [None] * len(runs)
        trials = [
            (check, o) for check, run in zip(self.checks, runs, strict=False) if check.trials for o in run
        ]
        everything = [outcome for _, outcome in trials]
        public = [outcome for check, outcome in trials if not check.case.hidden]
        matches = {
            label: [self._matches(outcome, label) for outcome in everything] for label in self.mistakes
        }
        suspects = _suspects(everything, matches)
        # What `check` told the student still holds under `grade`.
        public_suspects = suspects + _suspects(public, matches)
        general = pattern([(o.returned, o.trial.expected) for o in everything if isinstance(o.fault, Wrong)])

        def explain(check: Check, run: Sequence[_Outcome]) -> Feedback | None:
            failures = [outcome for outcome in run if outcome.fault]
            if not failures:
                return None
            smallest = min(failures, key=lambda outcome: len(self._written(outcome)))
            labels = suspects if check.case.hidden else public_suspects
            known = next((label for label in labels if self._matches(smallest, label)), "")
            return self._feedback(check, smallest, known, general)

        return list(map(explain, self.checks, runs))

    def _matches(self, outcome: _Outcome, label: str) -> bool:
        """Whether the student fails this trial in the very way that the mistake does."""
        if not outcome.fault or label not in outcome.trial.mistaken:
            return False
        output = outcome.trial.mistaken[label]
        if isinstance(outcome.fault, AnswerError) or isinstance(output, Raised):
            return isinstance(output, Raised) and outcome.label == Label.EXCEPTION
        try:
            compare(outcome.returned, output, tolerance=max(self.tolerance, 1e-4), floor=self.floor)
        except Wrong:
            return False
        return True

    def _written(self, outcome: _Outcome) -> str:
        return outcome.trial.call.written(self.id, self.parameters)

    def _feedback(self, check: Check, outcome: _Outcome, known: str, general: str) -> Feedback:
        fault = outcome.fault
        if isinstance(fault, AnswerError):
            feedback = fault.feedback
            if known:
                message = f"{feedback.message}\nA likely cause: {self.mistakes[known]}"
                feedback = replace(feedback, label=known, message=message)
            return feedback if check.case.hidden else replace(feedback, call=self._written(outcome))
        assert fault
        if known and fault.label in ENGINE_LABELS:
            feedback = Feedback(known, self.mistakes[known])
        elif general and fault.label == Label.WRONG_VALUE:
            feedback = Feedback(
                fault.label, general if fault.message == NOT_RIGHT else f"{fault.message} {general}"
            )
        else:
            feedback = Feedback(fault.label, fault.message)
        if check.case.hidden:
            return feedback
        expected = fault.expected or ("" if check.holds else show(outcome.trial.expected))
        return replace(
            feedback, call=self._written(outcome), returned=show(outcome.returned), expected=expected
        )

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


def _suspects(outcomes: Sequence[_Outcome], matches: Mapping[str, Sequence[bool]]) -> list[str]:
    """The known mistakes that explain these outcomes, likeliest first."""
    likeness = {}
    for label, matched in matches.items():
        alike = [outcome for outcome, match in zip(outcomes, matched, strict=False) if match]
        telling = sum(1 for outcome in outcomes if outcome.fault or label in outcome.trial.mistaken)
        if any(isinstance(outcome.fault, Wrong) for outcome in alike):
            likeness[label] = len(alike) / telling
        elif alike and len(alike) == telling < len(outcomes):
            # Exceptions alone say little, unless they come on just the same inputs and not on others.
            likeness[label] = LIKENESS_NEEDED
    return sorted(
        (label for label in likeness if likeness[label] >= LIKENESS_NEEDED), key=lambda x: -likeness[x]
    )


def _public_name(function: Function) -> str:
    """The name under which a handout finds a function that a public check needs."""
    if not function.__module__.endswith(".public") or not function.__qualname__.isidentifier():
        message = (
            "public checks use this function, so students need it; move it to the top level of public.py"
        )
        raise AuthorError(message, function.__code__.co_filename, function.__code__.co_firstlineno)
    return function.__name__
