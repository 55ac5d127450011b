"""What went wrong in a false link: a mistake that the author knows, or one found by general means."""

import contextlib
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from sympy import Expr

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.reals import Undefined, Unsure, approximate
from autograder.symbolic.calculus.expressions import free, free_indices, order
from autograder.symbolic.calculus.normal import constant, normal, written
from autograder.symbolic.calculus.proof import ratio
from autograder.symbolic.calculus.sampling import Sample, World, sizes_in
from autograder.symbolic.calculus.work import allowance, remembered
from autograder.symbolic.judging import links
from autograder.symbolic.judging.conditions import Conditions, is_multiple
from autograder.symbolic.judging.edits import Diagnosis, by_single_edit, unindexed_in_sum
from autograder.symbolic.judging.links import Role
from autograder.symbolic.judging.steps import Step, StepJudge, Term, entries, read_terms
from autograder.symbolic.judging.walk import Judged
from autograder.symbolic.meaning.names import DERIVATIVE, UNDEFINED
from autograder.symbolic.meaning.values import Mismatch
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.vocabulary import EQUALS, shown
from autograder.symbolic.problem import Mistake

_LINK_WORK = 1_000_000
_IN_FRONT = (
    "The equation that follows is right, but the derivative equals neither side of it. Take it off the front."
)


class Diagnoser:
    def __init__(self, judge: StepJudge, known: Callable[[], Mapping[str, Mistake]]) -> None:
        self.scope, self.conditions = judge.scope, judge.conditions
        self.known = known  # by fingerprint; worked out only if a line is wrong
        self.slips: list[tuple[int, Expr]] = []  # each wrong line so far, with what it takes to be zero
        self.near_misses: list[tuple[Term, Term]] = []  # wrong links that one named slip explains
        self.first_fingerprint = ""

    def of_expression(self, node: Node) -> Diagnosis | None:
        return unindexed_in_sum(node, self.scope)

    def of_link(self, judged: Judged, at: int, line: int) -> Diagnosis | None:
        steps = [
            step for step in (judged.step, *judged.rivals) if not ((link := step.links[at]) and link.holds)
        ]
        seen = general = None
        with contextlib.suppress(TooLarge, Undefined, RecursionError), allowance(_LINK_WORK):
            seen = None if self.scope.is_free else self._seen_before(judged, steps, at, line)
            general = next(filter(None, (self._general(judged, step, at) for step in steps)), None)
        if general is not None or (seen is not None and seen.label != "carried_over"):
            self.near_misses.append(judged.step.pair(at))
        if seen is not None:  # an edit still shows the place
            return general._replace(label=seen.label, message=seen.message) if general else seen
        left, right = judged.step.pair(at)
        return general or (right.node and self.of_expression(right.node)) or self._undefined_name(left, right)

    def _seen_before(self, judged: Judged, steps: list[Step], at: int, line: int) -> Diagnosis | None:
        """A mistake that the author foresaw, or an earlier slip carried on."""
        if judged.solved is not None and at == judged.equation:
            gaps = [core.mul(*(core.subtract(*system[0]) for system in judged.solved.statement))]
        else:
            gaps = [core.subtract(*sides) for step in steps if (sides := _entries(*step.pair(at)))]
        earlier = (number for number, slip in self.slips[-3:] for gap in gaps if is_multiple(gap, slip))
        carried = next(earlier, None)
        left, right = judged.step.pair(at)
        is_derivative = DERIVATIVE in left.uses | right.uses
        self.slips += [(line, gap) for gap in ([right.body] if is_derivative and right.value else gaps[:1])]
        is_reversed = DERIVATIVE in right.uses - left.uses
        for digests in filter(None, (_fingerprints(core.minus(gap) if is_reversed else gap) for gap in gaps)):
            self.first_fingerprint = self.first_fingerprint or digests[not is_derivative]
            if mistake := next(filter(None, map(self.known().get, digests)), None):
                return Diagnosis(mistake.label, mistake.message)
        return (
            None
            if carried is None
            else Diagnosis("carried_over", f"This carries on from the slip in line {carried}.")
        )

    def _general(self, judged: Judged, step: Step, at: int) -> Diagnosis | None:
        left, right = step.pair(at)
        if left.node is None or right.node is None or step.relation(at) not in EQUALS:
            return None
        nodes, conditions = [left.node, right.node], self.conditions
        is_equation = judged.solved is not None and at == judged.equation
        if judged.solved is not None and is_equation:
            premise = judged.solved.premise
            if premise is None or len(premise) > 1 or len(judged.solved.statement) > 1:
                return None
            gaps = tuple(core.subtract(*equation) for equation in premise[0])
            conditions = Conditions(gaps, tuple(sorted(free(gaps[0]), key=order)))

        def holds(nodes: Sequence[Node], chain_rule: bool = True) -> bool:
            first, others = (replace(each, chain_rule=chain_rule) for each in step.readings)
            readings = others if step.origins.get(at, at) else first, others
            sides = _entries(*read_terms(nodes, self.scope, readings)[0])
            return sides is not None and links.is_plainly_true(*sides, conditions)

        if left.node.kind == "diff" and _leads_to_equation(step, at):
            return Diagnosis("derivative_left_in_front", _IN_FRONT, 0, left.node)
        if DERIVATIVE in left.uses | right.uses and holds(nodes, chain_rule=False):
            return Diagnosis("no_chain_rule", "The chain rule is unfinished: an inner derivative is missing.")
        return (None if is_equation else _by_ratio(left, right)) or by_single_edit(nodes, self.scope, holds)

    def _undefined_name(self, left: Term, right: Term) -> Diagnosis | None:
        names = sorted(
            name.removeprefix(UNDEFINED) for name in left.uses | right.uses if name.startswith(UNDEFINED)
        )
        if not names or self.scope.is_free:
            return None
        return Diagnosis(
            "undefined_name", f"{shown(names[0])} is not defined, so it is read as any value at all."
        )


def _entries(left: Term, right: Term) -> tuple[Expr, Expr] | None:
    try:
        return entries(left, right) if left.value and right.value else None
    except (Mismatch, Unreadable):
        return None


def _leads_to_equation(step: Step, at: int) -> bool:
    """Whether the next link is the condition, rearranged so that neither side is zero."""
    following = step.links[at + 1] if at + 1 < len(step.links) else None
    return following is not None and following.role is Role.CONDITION and step.terms[at + 2].body != 0


def _by_ratio(left: Term, right: Term) -> Diagnosis | None:
    sides = _entries(left, right)
    if sides is None or not free(sides[0]) or (factor := ratio(*map(normal, sides))) is None:
        return None
    if constant(factor) in (1, -1):
        return (
            Diagnosis("wrong_sign", "The two sides differ by their sign.") if constant(factor) == -1 else None
        )
    if not all(part.is_Symbol and part.is_integer for part in free(written(factor))):
        return None
    return Diagnosis("constant_factor", "The two sides differ by a constant factor.")


@remembered
def _fingerprints(gap: Expr) -> tuple[str, str] | None:
    """Digests of the gap's values at fixed points: as it is, and up to any constant factor."""
    # A lost δ shows only where the indices agree.
    return _digests(gap, spacing=1) or (_digests(gap, spacing=0) if len(free_indices(gap)) > 1 else None)


def _digests(gap: Expr, spacing: int) -> tuple[str, str] | None:
    numbers = []
    indices = sorted(free_indices(gap), key=lambda each: (*map(order, each.range), order(each)))
    for seed in (1001, 1002, 1003):
        world = World(seed, {(size, ()): Fraction(4 if size.is_positive else 3) for size in sizes_in(gap)})
        sample = Sample(world)
        try:
            for rank, each in enumerate(indices):
                span = sample.span(each)
                sample = Sample(world, {each: span[-1 - spacing * rank % len(span)]}, sample)
            numbers.append(float(approximate(sample(gap))))
        except (Undefined, Unsure, ArithmeticError, KeyError):
            continue
    if not numbers or not numbers[0]:
        return None

    def digest(scale: float) -> str:
        text = " ".join(f"{number / scale + 0.0:.8e}" for number in numbers)
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    return digest(1), digest(numbers[0] / 7)
