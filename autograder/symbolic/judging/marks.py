"""Marks: a share for each milestone that counts, and one for every line holding."""

import re
from collections.abc import Iterable, Sequence

from autograder.results import CheckResult, Feedback, Label, LineVerdict, Verdict
from autograder.symbolic.judging.forms import describe
from autograder.symbolic.judging.milestones import Progress
from autograder.symbolic.judging.setting import Goal
from autograder.symbolic.notation.printer import plain
from autograder.symbolic.notation.vocabulary import shown
from autograder.symbolic.problem import EVERY_LINE_HOLDS


def mark(
    progress: Progress, lines: Sequence[LineVerdict], holds_points: float, is_blank: bool
) -> tuple[CheckResult, ...]:
    goals = progress.setting.goals
    reached = [progress.reaches(number) for number in range(len(goals))]
    has_begun = reached[0] or (any(reached) and progress.has_begun())
    wrong = next((line for line in lines if line.verdict.fails), None)
    undecided = next((line for line in lines if line.verdict is Verdict.UNDECIDED), None)
    slip = None
    if wrong is not None:
        cause = re.split(r"(?:^| )At ", wrong.message)[0]  # the line's own verdict has the counterexample
        slip = Feedback(
            wrong.label or Label.WRONG_LINE, f"Line {wrong.line} is {wrong.verdict}. {cause}".strip()
        )

    def missed(goal: Goal) -> Feedback:
        if is_blank:
            return Feedback(Label.NOT_STARTED, "Nothing is written yet.")
        if wrong and slip:
            return Feedback(slip.label, f"Mend line {wrong.line} first.")
        if undecided or progress.gave_up:
            what = f"Line {undecided.line}" if undecided else "Some of the work"
            return Feedback(Label.UNDECIDED, f"{what} could not be checked, so a teacher should look at it.")
        wanted = _wanted(goal, progress.scope.unknowns)
        return Feedback(Label.MILESTONE_MISSED, wanted if lines else f"No formula was found. {wanted}")

    def waiting(goal: Goal, what: str) -> Feedback:
        why = missed(goal)
        message = f"{what} only with the step “{goal.milestone.name}”, which is missing. {why.message}"
        return why if is_blank else Feedback(why.label, message)

    parts = []
    for number, goal in enumerate(goals):
        # A result that the question states could have been copied, so it needs all that leads to it.
        before = range(number if goal.milestone.given else min(number, 1))
        lacking = [goals[at] for at in before if not (reached[at] or (at == 0 and has_begun))]
        early = waiting(lacking[0], "You have this result, but it counts") if lacking else None
        feedback = early if reached[number] else missed(goal)
        parts.append(CheckResult(goal.milestone.name, goal.milestone.points, feedback=feedback))
    holds = slip or (None if reached[0] else waiting(goals[0], "This counts"))
    return (*parts, CheckResult(EVERY_LINE_HOLDS, holds_points, feedback=holds))


def _wanted(goal: Goal, unknowns: Iterable[str]) -> str:
    what = (
        plain(goal.target_node) if goal.target_node else f"the equation for {', '.join(map(shown, unknowns))}"
    )
    what = f"the terms of {what}" if goal.milestone.terms_of else what
    return " ".join([f"Add a line that gives {what}.", *map(describe, goal.forms)])
