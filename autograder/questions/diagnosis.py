"""Turns failed trials into feedback, naming a known mistake when the outputs are that mistake's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autograder.questions.call import Wrong, show
from autograder.questions.checks import Check, Raised, Trial
from autograder.questions.compare import NOT_RIGHT, compare
from autograder.questions.patterns import pattern
from autograder.results import Feedback, Label
from autograder.submission.answers import AnswerError

ENGINE_LABELS = frozenset(Label)
# Two versions of one mistake may part ways on an odd input, so naming it does not take every trial.
LIKENESS_NEEDED = 0.7
# A mistake is often ill-conditioned, so its versions agree less closely than right answers do.
MISTAKE_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    returned: Any = None
    fault: Wrong | AnswerError | None = None

    @property
    def label(self) -> str:
        if isinstance(self.fault, AnswerError):
            return self.fault.feedback.label
        return self.fault.label if self.fault else ""


@dataclass(frozen=True)
class Diagnosis:
    function: str
    parameters: tuple[str, ...]
    mistakes: Mapping[str, str]
    tolerance: float
    floor: float

    def explain(self, checks: Sequence[Check], runs: Sequence[Sequence[Outcome]]) -> list[Feedback | None]:
        """For each check that was run, the feedback on its smallest failing input."""
        tried = list(zip(checks, runs, strict=False))
        everything = [outcome for check, run in tried if check.trials for outcome in run]
        public = [
            outcome for check, run in tried if check.trials and not check.case.hidden for outcome in run
        ]
        matches = {
            label: [self._matches(outcome, label) for outcome in everything] for label in self.mistakes
        }
        suspects = _suspects(everything, matches)
        # What `check` told the student still holds under `grade`. Public checks come first in `matches`.
        public_suspects = suspects + _suspects(public, matches)
        general = pattern([(o.returned, o.trial.expected) for o in everything if isinstance(o.fault, Wrong)])

        def explain(check: Check, run: Sequence[Outcome]) -> Feedback | None:
            failures = [outcome for outcome in run if outcome.fault]
            if not failures:
                return None
            smallest = (
                failures[0] if check.case.hidden else min(failures, key=lambda o: len(self._written(o)))
            )
            labels = suspects if check.case.hidden else public_suspects
            known = next((label for label in labels if self._matches(smallest, label)), "")
            feedback = self._cause(smallest, known, general)
            return feedback if check.case.hidden else self._with_values(feedback, check, smallest)

        return [explain(check, run) for check, run in tried]

    def _matches(self, outcome: Outcome, label: str) -> bool:
        """Whether the student fails this trial in the very way that the mistake does."""
        if not outcome.fault or label not in outcome.trial.mistaken:
            return False
        output = outcome.trial.mistaken[label]
        if isinstance(outcome.fault, AnswerError) or isinstance(output, Raised):
            return isinstance(output, Raised) and outcome.label == Label.EXCEPTION
        try:
            compare(
                outcome.returned, output, tolerance=max(self.tolerance, MISTAKE_TOLERANCE), floor=self.floor
            )
        except Wrong:
            return False
        return True

    def _cause(self, outcome: Outcome, known: str, general: str) -> Feedback:
        fault = outcome.fault
        assert fault
        if isinstance(fault, AnswerError):
            if not known:
                return fault.feedback
            message = f"{fault.feedback.message}\nA likely cause: {self.mistakes[known]}"
            return replace(fault.feedback, label=known, message=message)
        if known and fault.label in ENGINE_LABELS:
            return Feedback(known, self.mistakes[known])
        if general and fault.label == Label.WRONG_VALUE:
            return Feedback(
                fault.label, general if fault.message == NOT_RIGHT else f"{fault.message} {general}"
            )
        return Feedback(fault.label, fault.message)

    def _with_values(self, feedback: Feedback, check: Check, outcome: Outcome) -> Feedback:
        feedback = replace(feedback, call=self._written(outcome))
        if not isinstance(outcome.fault, Wrong):
            return feedback
        expected = outcome.fault.expected or ("" if check.holds else show(outcome.trial.expected, self.floor))
        return replace(feedback, returned=show(outcome.returned, self.floor), expected=expected)

    def _written(self, outcome: Outcome) -> str:
        return outcome.trial.call.written(self.function, self.parameters)


def _suspects(outcomes: Sequence[Outcome], matches: Mapping[str, Sequence[bool]]) -> list[str]:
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
    likely = [label for label in likeness if likeness[label] >= LIKENESS_NEEDED]
    return sorted(likely, key=lambda label: -likeness[label])
