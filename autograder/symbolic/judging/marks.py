"""Marks: which milestones the true lines reach, and whether every line holds."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sympy import Expr, S

from autograder.results import CheckResult, Feedback, Label, LineVerdict, Verdict
from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import free
from autograder.symbolic.calculus.normal import normal, written
from autograder.symbolic.calculus.work import allowance
from autograder.symbolic.judging import links
from autograder.symbolic.judging.conditions import is_multiple, renamings
from autograder.symbolic.judging.forms import describe, fits
from autograder.symbolic.judging.links import Role
from autograder.symbolic.judging.setting import Goal, Setting
from autograder.symbolic.judging.steps import Term
from autograder.symbolic.judging.walk import Judged
from autograder.symbolic.meaning.names import DERIVATIVE
from autograder.symbolic.meaning.scope import Scope
from autograder.symbolic.meaning.values import Mismatch
from autograder.symbolic.notation.printer import plain
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.problem import EVERY_LINE_HOLDS

_GOAL_WORK = 1_500_000
_FACT_WORK = 150_000
_MAX_PIECES = 12


@dataclass
class _Equals:
    """Sides of a chain that are shown to be the same thing."""

    terms: list[Term]
    is_backed: bool = False  # it stands alone, or a true link that says something touches it
    follows_slip: bool = False

    @property
    def has_derivative(self) -> bool:
        return any(DERIVATIVE in term.uses for term in self.terms)


@dataclass
class _Equation:
    """A true equation for the unknowns. An `or` list has a pair of sides for each alternative."""

    pairs: list[tuple[_Equals, _Equals]]
    role: Role


def _body(term: Term) -> Expr:
    assert term.value is not None
    return term.value.body


class Marker:
    def __init__(self, judged: Sequence[Judged], setting: Setting, scope: Scope) -> None:
        self.setting, self.scope = setting, scope
        self.classes: list[_Equals] = []
        self.equations: list[_Equation] = []
        self.gave_up = False
        lists: dict[int, _Equation] = {}
        for each in judged:
            if not each.is_remark and each.step.supposition is None:
                self._gather(each, lists)

    def _gather(self, judged: Judged, lists: dict[int, _Equation]) -> None:
        step = judged.step
        of_side = [_Equals([step.terms[0]], is_backed=len(step.terms) == 1)]
        self.classes.append(of_side[0])
        if judged.fellows and judged.equation is None and (first := lists.get(id(judged.fellows[0]))):
            first.pairs.append((first.pairs[-1][0], of_side[0]))
        for at, link in enumerate(step.links):
            (left, right), before = step.pair(at), of_side[step.origins.get(at, at)]
            if link is not None and link.role is Role.IDENTITY:
                before.terms.append(right)
                before.is_backed |= left.value != right.value or left.uses != right.uses
                of_side.append(before)
                continue
            holds = link is not None and link.holds
            of_side.append(_Equals([right], holds, follows_slip=link is not None and link.verdict.fails))
            self.classes.append(of_side[-1])
            if link is not None and holds:
                before.is_backed = True
                key = id(judged.fellows[0]) if at == judged.equation else -len(self.classes)
                if key not in lists:
                    self.equations.append(lists.setdefault(key, _Equation([], link.role)))
                lists[key].pairs.append((before, of_side[-1]))
        for each in of_side:
            each.terms = [term for term in each.terms if term.value is not None]

    def reached(self, number: int) -> bool:
        """Whether the true lines show this milestone, leaving aside whether it counts."""
        goal = self.setting.goals[number]
        if goal.target is None:
            checks = (lambda e=equation: self._is_wanted_equation(e, goal) for equation in self.equations)
        elif goal.milestone.terms_of:
            checks = (
                lambda t=term: self._has_terms(t, goal)
                for each in self.classes
                if each.is_backed
                for term in each.terms
            )
        else:
            checks = self._value_checks(number, after_slip=False)
        return self._any(checks)

    def has_begun(self) -> bool:
        """Whether true lines go on from real work on the first milestone, although a slip spoilt it."""
        return bool(self.setting.goals[0].milestone.value_of) and self._any(
            self._as_equations(0, after_slip=True)
        )

    def _any(self, checks: Iterator[object]) -> bool:
        with allowance(_GOAL_WORK):
            for check in checks:
                try:
                    with allowance(_FACT_WORK):
                        if check():  # type: ignore[operator]
                            return True
                except (TooLarge, RecursionError):
                    self.gave_up = True
                except (Undefined, Mismatch, Unreadable):
                    continue
        return False

    def _fits(self, goal: Goal, *sides: Term) -> bool:
        return fits(goal.forms, sides, self.scope)

    def _is_wanted_equation(self, equation: _Equation, goal: Goal) -> bool:
        is_solved = any(form.kind == "solved for" for form in goal.forms)
        is_system = self.setting.conditions is not None and len(self.setting.conditions.gaps) > 1
        if equation.role is not Role.CONDITION and not (is_solved and is_system):
            return False
        pairs = [
            any(self._fits(goal, a, b) for a in left.terms for b in right.terms)
            for left, right in equation.pairs
        ]
        return any(pairs) if is_system else all(pairs)

    def _has_terms(self, term: Term, goal: Goal) -> bool:
        unknowns = set(self.scope.unknowns.values())

        def with_unknowns(expr: Expr) -> Expr:
            return written(
                {
                    m: number
                    for m, number in normal(expr).items()
                    if any(free(atom) & unknowns for atom, _ in m)
                }
            )

        return (
            bool(free(_body(term)) & unknowns)
            and self._fits(goal, term)
            and is_multiple(with_unknowns(_body(term)), with_unknowns(goal.target))
        )

    def _value_checks(self, number: int, after_slip: bool) -> Iterator[object]:
        goal = self.setting.goals[number]
        classes = [each for each in self.classes if each.is_backed and not each.follows_slip]
        for is_tested in (False, True):
            for each in classes:
                yield lambda e=each, t=is_tested: self._has_value(e, number, t)
            if not is_tested:
                yield lambda: self._is_assembled(classes, goal)
                yield from self._as_equations(number, after_slip)

    def _is_copy(self, number: int, *sides: Term) -> bool:
        """Whether this could be a later result, copied and rearranged, with no sign of where it came from."""
        later = self.setting.goals[number + 1 :]
        is_later_form = any(goal.target is None and goal.forms and self._fits(goal, *sides) for goal in later)
        return is_later_form and not self._mentions_condition()

    def _mentions_condition(self) -> bool:
        return any(
            side.has_derivative for equation in self.equations for pair in equation.pairs for side in pair
        )

    def _is_target(self, expr: Expr, target: Expr, is_tested: bool) -> bool:
        if is_tested:
            return any(links.identity(renamed, target).holds for renamed in renamings(expr, target))
        return any(links.is_proved_equal(renamed, target) for renamed in renamings(expr, target))

    def _has_value(self, equals: _Equals, number: int, is_tested: bool) -> bool:
        goal = self.setting.goals[number]
        fitting = [
            t
            for t in equals.terms
            if self._fits(goal, t) and (equals.has_derivative or not self._is_copy(number, t))
        ]
        candidates = fitting[:1] if is_tested else equals.terms
        return bool(fitting) and any(
            self._is_target(_body(term), goal.target, is_tested) for term in candidates
        )

    def _as_equations(self, number: int, after_slip: bool) -> Iterator[object]:
        """ "Differentiating and setting to zero gives …" shows the derivative, if an equation is asked for."""
        goal = self.setting.goals[number]
        if not any(later.target is None for later in self.setting.goals[number + 1 :]):
            return

        def shows(left: Term, right: Term) -> bool:
            assert left.value is not None and right.value is not None
            is_rearranged = S.Zero not in (left.value.body, right.value.body)
            later = self.setting.goals[number + 1 :]
            if not self._fits(goal, left, right) or self._is_copy(number, left, right):
                return False
            if is_rearranged and (
                not self._mentions_condition()
                or any(g.target is None and self._fits(g, left, right) for g in later)
            ):
                return False
            return is_multiple(core.subtract(*links.sides_of(left.value, right.value)), goal.target)

        has_slip = any(each.follows_slip for each in self.classes)
        for equation in (
            self.equations if after_slip or not has_slip or not self._has_spoilt_derivative() else ()
        ):
            for left, right in equation.pairs:
                for pair in itertools.product(left.terms, right.terms):
                    yield lambda p=pair: shows(*p)

    def _has_spoilt_derivative(self) -> bool:
        return any(
            a.has_derivative and b.follows_slip and len(a.terms) == 1
            for a, b in itertools.pairwise(self.classes)
        )

    def _is_assembled(self, classes: list[_Equals], goal: Goal) -> bool:
        """Whether the target is made of derivatives that are each worked out, here or in an earlier exercise."""
        pieces = [
            _body(e.terms[0])
            for e in classes
            if e.has_derivative and any(self._fits(goal, t) for t in e.terms)
        ]
        pieces = [piece for piece in pieces if normal(piece)][:_MAX_PIECES]
        others = [form for form in goal.forms if form.kind != "no derivative"]
        for each in classes:
            for term in each.terms:
                is_backed = all(
                    any(is_multiple(part.body, piece) for piece in (*pieces, *goal.known))
                    for part in term.derivatives
                )
                if (
                    term.derivatives
                    and is_backed
                    and fits(others, [term], self.scope)
                    and self._is_target(_body(term), goal.target, False)
                ):
                    return True
        parts = [renamed for piece in (*goal.known, *pieces) for renamed in renamings(piece, goal.target)]
        return any(is_multiple(piece, core.subtract(goal.target, part)) for part in parts for piece in pieces)


def mark(
    marker: Marker, lines: Sequence[LineVerdict], holds_points: float, is_blank: bool
) -> tuple[CheckResult, ...]:
    goals = marker.setting.goals
    reached = [marker.reached(number) for number in range(len(goals))]
    has_begun = reached[0] or (any(reached) and marker.has_begun())
    wrong = next((line for line in lines if line.verdict.fails), None)
    slip = wrong and Feedback(wrong.label or Label.WRONG_LINE, f"Line {wrong.line}: {wrong.message}")
    undecided = next((line for line in lines if line.verdict is Verdict.UNDECIDED), None)

    def missed(goal: Goal) -> Feedback:
        message = f"No true line gives {_wanted(goal)}."
        if is_blank:
            return Feedback(Label.NOT_STARTED, "Nothing is written yet.")
        if slip:
            return Feedback(slip.label, f"{message} {slip.message}")
        if undecided or marker.gave_up:
            what = f"Line {undecided.line}" if undecided else "Some of the work"
            return Feedback(
                Label.UNDECIDED,
                f"{message} {what} could not be checked automatically, so a teacher should look at it.",
            )
        return Feedback(
            Label.MILESTONE_MISSED,
            message if lines else f"No formula was found. The marks start with {_wanted(goal)}.",
        )

    def waiting(goal: Goal) -> Feedback:
        return Feedback(missed(goal).label, f"This counts only after “{goal.milestone.name}”.")

    parts = []
    for number, goal in enumerate(goals):
        needed = [
            g
            for g, ok in zip(goals[:number], [has_begun, *reached[1:]], strict=False)
            if not ok and (goal.milestone.given or g is goals[0])
        ]
        feedback = missed(goal) if not reached[number] else waiting(needed[0]) if needed else None
        parts.append(CheckResult(goal.milestone.name, goal.milestone.points, feedback=feedback))
    return (
        *parts,
        CheckResult(
            EVERY_LINE_HOLDS, holds_points, feedback=slip or (None if reached[0] else waiting(goals[0]))
        ),
    )


def _wanted(goal: Goal) -> str:
    what = plain(goal.target_node) if goal.target_node else "the question's condition as an equation"
    what = f"the terms of {what}" if goal.milestone.terms_of else what
    return ", ".join([what, *map(describe, goal.forms)])
