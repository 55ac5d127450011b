"""Which milestones the true lines reach. What is merely copied, restated or padded reaches none."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

from sympy import Expr, S

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import Array, Total, free, free_indices, substitute
from autograder.symbolic.calculus.normal import normal, written
from autograder.symbolic.calculus.sampling import sizes_in
from autograder.symbolic.calculus.work import allowance, spend
from autograder.symbolic.judging import links
from autograder.symbolic.judging.conditions import is_multiple, renamings
from autograder.symbolic.judging.forms import fits
from autograder.symbolic.judging.links import Role
from autograder.symbolic.judging.setting import Goal, Setting
from autograder.symbolic.judging.steps import Term, entries
from autograder.symbolic.judging.walk import Judged
from autograder.symbolic.meaning import values
from autograder.symbolic.meaning.names import DERIVATIVE
from autograder.symbolic.meaning.scope import Scope
from autograder.symbolic.meaning.values import Mismatch
from autograder.symbolic.notation.source import Unreadable

_GOAL_WORK = 1_000_000
_CHECK_WORK = 300_000
_MAX_PIECES = 12
_Check = Callable[[], bool]


@dataclass(eq=False)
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


def _factors_if_split(expr: Expr, model: Expr) -> list[Expr]:
    """What the expression may be the model times, if it splits a sum at an index, which no proof undoes."""
    bounds = (node.args[1] for node in core.nodes(expr) if type(node) is Total)
    if not any(free_indices(*bound.range) for bound in bounds):
        return []
    ratios = {Fraction(own) / other for own in normal(expr).values() for other in normal(model).values()}
    scales = [S.One, *(core.power(size, -1) for size in sizes_in(model) if size.is_positive)]
    return [core.mul(core.number(ratio), scale) for scale in scales for ratio in sorted(ratios)]


class Progress:
    def __init__(
        self,
        judged: Sequence[Judged],
        near_misses: Sequence[tuple[Term, Term]],
        setting: Setting,
        scope: Scope,
    ) -> None:
        self.setting, self.scope, self.near_misses = setting, scope, near_misses
        self.classes: list[_Equals] = []
        self.equations: dict[object, _Equation] = {}
        self.has_spoilt_derivative = False
        self.gave_up = False
        for each in judged:
            if not each.is_remark and each.step.supposition is None:
                self._gather(each)
        for equals in self.classes:
            equals.terms = [term for term in equals.terms if term.value is not None]
        self.sound = [
            each for each in self.classes if each.is_backed and not each.follows_slip and each.terms
        ]

    def _gather(self, judged: Judged) -> None:
        step = judged.step
        of_side = [_Equals([step.terms[0]], is_backed=len(step.terms) == 1)]
        if judged.equation is None and (listed := self.equations.get(judged.solved)):
            listed.pairs.append((listed.pairs[-1][0], of_side[0]))
        for at, link in enumerate(step.links):
            (left, right), before = step.pair(at), of_side[step.origins.get(at, at)]
            if link and link.role is Role.IDENTITY:
                before.terms.append(right)
                before.is_backed |= (left.value, left.uses) != (right.value, right.uses)
                of_side.append(before)
                continue
            after = _Equals(
                [right], is_backed=bool(link and link.holds), follows_slip=bool(link and link.verdict.fails)
            )
            of_side.append(after)
            self.has_spoilt_derivative |= after.follows_slip and DERIVATIVE in left.uses
            if link and link.holds:
                before.is_backed = True
                key = judged.solved if at == judged.equation else after
                self.equations.setdefault(key, _Equation([], link.role)).pairs.append((before, after))
        self.classes += dict.fromkeys(of_side)

    def reaches(self, number: int) -> bool:
        """Whether the true lines show this milestone, leaving aside whether it counts."""
        goal = self.setting.goals[number]
        if goal.target is None:
            return self._any(partial(self._is_wanted, equation, goal) for equation in self.equations.values())
        if goal.milestone.terms_of:
            backed = (term for each in self.classes if each.is_backed for term in each.terms)
            return self._any(partial(self._has_terms, term, goal) for term in backed)
        return self._any(self._value_checks(number))

    def has_begun(self) -> bool:
        """Whether there is real work on the first milestone, although a slip spoilt it."""
        goal = self.setting.goals[0]

        def is_attempt(wanted: Term, given: Term) -> bool:
            return (
                bool(wanted.value and given.value)
                and self._fits(goal, given)
                and bool(free(given.body))
                and is_multiple(wanted.body, goal.target)
            )

        attempts = (partial(is_attempt, *pair) for pair in self.near_misses)
        return bool(goal.milestone.value_of) and self._any(
            itertools.chain(attempts, self._equation_checks(0))
        )

    def _any(self, checks: Iterable[_Check]) -> bool:
        with allowance(_GOAL_WORK + 2_000 * len(self.classes)) as meter:
            for check in checks:
                try:
                    with allowance(_CHECK_WORK):
                        spend(100)
                        if check():
                            return True
                except (TooLarge, RecursionError):
                    self.gave_up = True
                    if meter.left < 100:
                        break
                except (Undefined, Mismatch, Unreadable):
                    continue
        return False

    def _fits(self, goal: Goal, *sides: Term) -> bool:
        spend(20)
        return fits(goal.forms, sides, self.scope)

    def _is_wanted(self, equation: _Equation, goal: Goal) -> bool:
        is_system = self.setting.conditions is not None and len(self.setting.conditions.gaps) > 1
        is_solved = any(form.kind == "solved for" for form in goal.forms)
        if equation.role is not Role.CONDITION and not (is_system and is_solved):
            return False
        fitting = (
            any(self._fits(goal, a, b) for a in left.terms for b in right.terms)
            for left, right in equation.pairs
        )
        return any(fitting) if is_system else all(fitting)

    def _has_terms(self, term: Term, goal: Goal) -> bool:
        unknowns = set(self.scope.unknowns.values())

        def with_unknowns(expr: Expr) -> Expr:
            terms = normal(expr).items()
            return written(
                {key: number for key, number in terms if any(free(atom) & unknowns for atom, _ in key)}
            )

        body = term.body
        if (
            term.value
            and len(term.value.axes) == 2
            and len(unknowns) == 1
            and type(vector := min(unknowns)) is Array
        ):
            body = values.product(
                term.value, values.array_value(vector)
            ).body  # the coefficients, as in ΦᵀΦ = A
        if unknowns.isdisjoint(free(body)) or not self._fits(goal, term):
            return False
        ours, theirs = with_unknowns(body), with_unknowns(goal.target)
        return is_multiple(ours, theirs) or any(
            self._agree(each, core.mul(factor, theirs))
            for each in renamings(ours, theirs)
            for factor in _factors_if_split(each, theirs)
        )

    def _value_checks(self, number: int) -> Iterator[_Check]:
        """The cheap ways first."""
        yield from (partial(self._has_value, each, number, links.is_proved_equal) for each in self.sound)
        yield partial(self._is_assembled, self.setting.goals[number])
        if not self.has_spoilt_derivative:
            yield from self._equation_checks(number)
        yield from (partial(self._has_value, each, number, self._agree) for each in self.sound)

    def _has_value(self, equals: _Equals, number: int, are_equal: Callable[[Expr, Expr], bool]) -> bool:
        goal = self.setting.goals[number]
        fitting = (term for term in equals.terms if self._fits(goal, term))
        if not any(equals.has_derivative or not self._may_be_copied(number, term) for term in fitting):
            return False
        body = equals.terms[0].body
        if len(free(body)) == len(free(goal.target)) == 1 and not self.scope.unknowns:  # σ′(x) answers σ′(a)
            body = substitute(body, dict(zip(free(body), free(goal.target), strict=True)))
        return any(are_equal(each, goal.target) for each in renamings(body, goal.target))

    def _later_equations(self, number: int) -> list[Goal]:
        return [goal for goal in self.setting.goals[number + 1 :] if goal.target is None]

    def _has_later_form(self, number: int, *sides: Term) -> bool:
        return any(goal.forms and self._fits(goal, *sides) for goal in self._later_equations(number))

    def _may_be_copied(self, number: int, *sides: Term) -> bool:
        """Whether this could be a later result, rearranged, with no sign of where it came from."""
        return self._has_later_form(number, *sides) and not self._states_condition

    @cached_property
    def _states_condition(self) -> bool:
        return any(
            side.has_derivative for each in self.equations.values() for pair in each.pairs for side in pair
        )

    def _equation_checks(self, number: int) -> Iterator[_Check]:
        """Where an equation is asked for, "setting the derivative to zero gives …" shows it too."""
        for equation in self.equations.values() if self._later_equations(number) else ():
            for left, right in equation.pairs:
                for pair in itertools.product(left.terms, right.terms):
                    yield partial(self._shows_value, number, *pair)

    def _shows_value(self, number: int, left: Term, right: Term) -> bool:
        goal = self.setting.goals[number]
        if not self._fits(goal, left, right) or self._may_be_copied(number, left, right):
            return False
        is_rearranged = S.Zero not in (left.body, right.body)
        is_result = self._has_later_form(number, left, right) and not self._is_partly_worked(goal)
        if is_rearranged and (is_result or not self._states_condition):
            return False
        return is_multiple(core.subtract(*entries(left, right)), goal.target)

    def _is_partly_worked(self, goal: Goal) -> bool:
        """Whether a line takes the derivative inside, leaving only derivatives of its parts."""
        terms = (term for each in self.sound for term in each.terms if term.derivatives)
        partly = (t for t in terms if not any(is_multiple(part.body, goal.target) for part in t.derivatives))
        return any(is_multiple(term.body, goal.target) for term in partly)

    def _is_assembled(self, goal: Goal) -> bool:
        """Whether the target is made of derivatives that are each worked out, or known already."""
        worked = (
            each
            for each in self.sound
            if each.has_derivative and any(self._fits(goal, t) for t in each.terms)
        )
        pieces = [each.terms[0].body for each in itertools.islice(worked, _MAX_PIECES)]
        usable = [*goal.known, *pieces]
        other_forms = [form for form in goal.forms if form.kind != "no derivative"]
        for term in (term for each in self.sound for term in each.terms if term.derivatives):
            is_worked = all(
                any(is_multiple(part.body, piece) for piece in usable) for part in term.derivatives
            )
            is_target = (
                links.is_proved_equal(each, goal.target) for each in renamings(term.body, goal.target)
            )
            if is_worked and fits(other_forms, [term], self.scope) and any(is_target):
                return True
        rests = [
            core.subtract(goal.target, each) for piece in usable for each in renamings(piece, goal.target)
        ]
        return any(is_multiple(piece, rest) for rest in rests for piece in pieces if free(piece))

    def _agree(self, left: Expr, right: Expr) -> bool:
        return links.identity(left, right, self.scope.region).holds
