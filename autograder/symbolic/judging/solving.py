"""Equation solving: chains gathered into statements such as `x = 1 or x = −5`, each set against a premise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sympy import Expr, S

from autograder.results import Verdict
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.calculus.expressions import free, is_scalar
from autograder.symbolic.judging import links
from autograder.symbolic.judging.conditions import Conditions
from autograder.symbolic.judging.links import UNDECIDED, Link, Role, Statement
from autograder.symbolic.judging.steps import Step, StepJudge, Term
from autograder.symbolic.meaning.names import DERIVATIVE
from autograder.symbolic.notation.chains import Chain
from autograder.symbolic.notation.vocabulary import EQUALS

START = Link(Verdict.DEFINED, message="This is the starting point.")
_MAX_ALTERNATIVES = 16


@dataclass(eq=False)
class Solved:
    """One statement. A member with no link is one more value, as the 3 is in `x = 2, 3`."""

    members: list[tuple[Step, int | None]]
    statement: Statement
    premise: Statement | None

    def link_of(self, step: Step) -> int | None:
        return next((at for member, at in self.members if member.chain is step.chain), None)


def numbered_root(chain: Chain) -> str:
    """The x of a chain that starts `x_1 =` or `x_{1,2} =`."""
    tokens = chain.sides[0].tokens
    if len(chain.sides) < 2 or len(tokens) < 5 or (tokens[1].kind, tokens[-1].kind) != ("SUB", "END_ARG"):
        return ""
    return (
        tokens[0].text
        if all(t.kind in ("NUM", "COMMA") or t.text in ("±", "/") for t in tokens[3:-1])
        else ""
    )


def _is_plain(term: Term) -> bool:
    return term.value is not None and term.value.is_scalar and is_scalar(term.value.body)


def _is_unknown_alone(term: Term) -> bool:
    return bool(term.value and term.body.is_Symbol and term.node and term.node.kind in ("name", "sub"))


class Solver:
    """With conditions, each statement must have their solutions. With none, those of the statement before."""

    def __init__(self, judge: StepJudge, conditions: Conditions | None) -> None:
        self.judge, self.conditions = judge, conditions
        self.premise: Statement | None = (
            (tuple((gap, S.Zero) for gap in conditions.gaps),) if conditions else None
        )

    def root_of(self, chain: Chain) -> str:
        """The unknown of which the chain gives a numbered value."""
        if not (name := numbered_root(chain)):
            return ""
        sides = (side for system in self.premise or () for pair in system for side in pair)
        names = {symbol.name for side in sides for symbol in free(side) if symbol.is_Symbol}
        return name if name in names and not any(other.startswith(f"{name}_") for other in names) else ""

    def joins(self, chain: Chain, following: Chain) -> bool:
        """Whether the two belong to one statement."""
        if following.joiner:
            return True
        is_next_root = bool(self.root_of(chain)) and self.root_of(chain) == self.root_of(following)
        return is_next_root and chain.sides[0].texts < following.sides[0].texts

    def solve(self, steps: Sequence[Step], is_last: bool) -> Solved | None:
        """Settle the links of these chains that are equations. `is_last` says that no claim follows."""
        members: list[tuple[Step, int | None]] = []
        for step in steps:
            at = self._equation_link(step, is_last and len(steps) == 1)
            if at is not None or (members and len(step.terms) == 1 and _is_plain(step.terms[0])):
                members.append((step, at))
        if not members:
            return None
        solved = Solved(members, _statement(members), self.premise)
        link = self._verdict(solved.statement, one_way=steps[0].chain.arrow == "⇒")
        if link.role is Role.CONDITION and (value := self._impossible_value(solved.statement)):
            message = f"{value} lies outside what the question allows. Keep only the values that it does."
            is_answer = is_last and steps[0].chain.arrow != "⇒"
            link = (
                Link(Verdict.WRONG, message=message, label="gained_solution")
                if is_answer
                else replace(link, role=Role.CONSEQUENCE, message=message)
            )
        for step, at in members:
            if at is not None:
                step.settled[at] = link
                if members[-1][1] is None:
                    self._choose_signs(step)
        return solved

    def _equation_link(self, step: Step, is_last: bool) -> int | None:
        """Which link of the chain is an equation for the unknowns. The others must be identities."""
        for at in range(len(step.terms) - 1):
            left, right = step.pair(at)
            if at in step.settled or step.relation(at) not in EQUALS:
                continue
            if not (_is_plain(left) and _is_plain(right)):
                return None
            if self.conditions is None and self._is_next_equation(step, is_last):
                return at
            if not links.identity(left.body, right.body, self.judge.scope.region).holds or (
                left.other_sign and right.other_sign
            ):
                if self.conditions is None:
                    return at if self._is_free_equation(step, at, is_last) else None
                is_equation = self.conditions.bear_on(left.body, right.body)
                return (
                    at
                    if is_equation and not links.must_be_identity(left.body, right.body, self.conditions)
                    else None
                )
        return None

    def _is_named(self, step: Step) -> bool:
        return any(
            name == DERIVATIVE or name in self.judge.scope.own for term in step.terms for name in term.uses
        )

    def _is_next_equation(self, step: Step, is_last: bool) -> bool:
        """Whether the chain is in a column of equations, where even `1 = 1` must keep the solutions."""
        chain = step.chain
        is_in_column = (
            len(chain.sides) == 2 and not chain.sides[1].before.has("BREAK") and not any(chain.before.words)
        )
        return is_in_column and not self._is_named(step) and (self.premise is not None or not is_last)

    def _is_free_equation(self, step: Step, at: int, is_last: bool) -> bool:
        """Whether a link that is no identity is meant as an equation, and is not a slip in a calculation."""
        left, right = step.pair(at)
        has_premise, is_solved = self.premise is not None, at == 0 and _is_unknown_alone(left)
        if step.chain.sides[1].before.has("BREAK"):
            return is_solved and has_premise
        if not free(left.body) | free(right.body):
            return has_premise and not self._is_named(step)
        is_solving = has_premise or not is_last
        is_set_to_number = not free(right.body) and at == len(step.terms) - 2
        is_name = left.node is not None and self.judge.scope.pattern(left.node) is not None
        if DERIVATIVE in left.uses | right.uses or (is_name and self._is_named(step) and not is_solved):
            return is_set_to_number and is_solving
        if len(step.terms) == 2:
            return is_solving or is_solved or (is_set_to_number and "sum" not in left.uses)
        return is_solved or (has_premise and at == 0) or (is_set_to_number and is_solving)

    def _verdict(self, statement: Statement, one_way: bool) -> Link:
        premise = self.premise
        if self.conditions is None:
            self.premise = statement
        if premise is None:
            equations = [equation for system in statement for equation in system]
            is_identity = len(equations) == 1 and links.is_proved_equal(*equations[0])
            return Link(Verdict.PROVED, Role.IDENTITY) if is_identity else START
        link = links.same_solutions(premise, statement, False, self.conditions)
        is_system = self.conditions is not None and len(self.conditions.gaps) > 1
        if not link.holds and link.label != "lost_solution" and (one_way or is_system):
            link = links.same_solutions(premise, statement, True, self.conditions)
        if self.conditions is None:
            return link
        message = link.message.replace("the one before", "the question's")
        return replace(link, message=message.replace("The line before", "The question's equation"))

    def _impossible_value(self, statement: Statement) -> str:
        """A listed value of an unknown that is out of range. Equations are compared only within the range."""
        if self.conditions is None or not (len(statement) > 1 or self.conditions.region.facts):
            return ""
        for system in statement:
            named = [side for pair in system for side in pair if side in self.conditions.unknowns]
            if named and links.same_solutions((system,), (), True, self.conditions).holds:
                return f"{'One' if len(statement) > 1 else 'This'} value of {named[0].name}"
        return ""

    def _choose_signs(self, step: Step) -> None:
        """In `x = 1 ± 2 = 3 or −1`, the 3 need only be one of the two values."""
        for at in range(len(step.terms) - 1):
            left, right = step.pair(at)
            if at not in step.settled and left.other_sign and right.value and not right.other_sign:
                found = [self.judge.between(each, right) or UNDECIDED for each in left.by_sign()]
                step.settled[at] = next((link for link in found if link.holds), found[0])


def _statement(members: Sequence[tuple[Step, int | None]]) -> Statement:
    """Equations joined by "or", or that give values of one unknown, are alternatives; others a system."""
    alternatives: list[list[tuple[tuple[Expr, Expr], ...]]] = []
    last = members[0][0].terms[0]
    for step, at in members:
        left, right = (last, step.terms[0]) if at is None else step.pair(at)
        equations = dict.fromkeys(
            (a.body, b.body) for a, b in zip(left.by_sign(), right.by_sign(), strict=True)
        )
        is_same_unknown = _is_unknown_alone(left) and last.value == left.value
        if not alternatives or step.chain.joiner == "or" or is_same_unknown or at is None:
            alternatives.append([()])
        alternatives[-1] = [(*system, equation) for system in alternatives[-1] for equation in equations]
        if len(alternatives[-1]) > _MAX_ALTERNATIVES:
            raise TooLarge
        last = left
    return tuple(system for systems in alternatives for system in systems)
