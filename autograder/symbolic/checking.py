"""From a student's text to a report."""

from autograder.results import CheckResult, Feedback, Label
from autograder.symbolic.problem import EVERY_LINE_HOLDS, Variant
from autograder.symbolic.report import Report


def check(text: str, variant: Variant | None) -> Report:
    if variant is None:
        return Report(())
    parts = [*((m.name, m.points) for m in variant.milestones), (EVERY_LINE_HOLDS, variant.holds_points)]
    feedback = Feedback(Label.UNDECIDED, "Lines are not judged yet.")
    return Report((), tuple(CheckResult(name, points, feedback=feedback) for name, points in parts))


def fingerprints(variant: Variant) -> tuple[str, ...]:
    return tuple(mistake.fingerprint for mistake in variant.mistakes)
