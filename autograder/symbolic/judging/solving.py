"""Equation solving: chains gathered into statements such as `x = 1 or x = −5`, each set against a premise."""

from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, S

from autograder.results import Verdict
from autograder.symbolic.algebra import core
from autograder.symbolic.calculus.expressions import free, is_scalar
from autograder.symbolic.judging import links
from autograder.symbolic.judging.conditions import Conditions
from autograder.symbolic.judging.links import Link, Role, Statement
from autograder.symbolic.judging.steps import EQUALS, Step, StepJudge, Term
from autograder.symbolic.meaning.names import DERIVATIVE
from autograder.symbolic.meaning.values import Value
from autograder.symbolic.notation.chains import Chain

START = Link(Verdict.DEFINED, message="This is the starting point.")


def numbered_root(chain: Chain) -> str:
    """The x of a chain that starts `x_1 =` or `x_{1,2} =`."""
    tokens = chain.sides[0].tokens
    is_numbered = (
        len(tokens) > 1 and tokens[1].kind == "SUB" and tokens[-1].kind == "END_ARG" and len(chain.sides) > 1
    )
    return (
        tokens[0].text
        if is_numbered and all(t.kind in ("NUM", "COMMA") or t.text in ("±", "/") for t in tokens[3:-1])
        else ""
    )


def _variables(term: Term) -> frozenset[Expr]:
    return free(term.value.body) if term.value else frozenset()


def _is_unknown_alone(term: Term) -> bool:
    return (
        term.value is not None
        and term.node is not None
        and bool(term.value.body.is_Symbol)
        and term.node.kind in ("name", "sub")
    )


class Solver:
    """With conditions, each statement must have their solutions. With none, it must have those of the one before."""

    def __init__(self, judge: StepJudge, conditions: Conditions | None) -> None:
        self.judge, self.conditions = judge, conditions
        self.premise: Statement | None = conditions and (tuple((gap, S.Zero) for gap in conditions.gaps),)

    def has_variable(self, name: str) -> bool:
        sides = (side for system in self.premise or () for pair in system for side in pair)
        names = {symbol.name for side in sides for symbol in free(side) if symbol.is_Symbol}
        return name in names and not any(other.startswith(f"{name}_") for other in names)

    def equation_link(self, step: Step, settled: dict[int, Link], is_last: bool) -> int | None:
        """Which link of the chain is an equation for the unknowns. The others must be identities."""
        for at in range(len(step.terms) - 1):
            left, right = step.pair(at)
            if at in settled or step.relation(at) not in EQUALS or left.value is None or right.value is None:
                continue
            if not all(value.is_scalar and is_scalar(value.body) for value in (left.value, right.value)):
                return None
            sides = left.value.body, right.value.body
            if self.conditions is not None:
                if self.conditions.bear_on(*sides) and not links.identity(*sides).holds:
                    return None if links.must_be_identity(*sides, self.conditions) else at
            elif (verdict := self._is_free_equation(step, at, is_last)) is not None:
                return at if verdict else None
        return None

    def _is_free_equation(self, step: Step, at: int, is_last: bool) -> bool | None:
        """None if the link is an identity that holds, so that a later link may be the equation."""
        left, right = step.pair(at)
        assert left.value is not None and right.value is not None
        chain, uses = step.chain, left.uses | right.uses
        if chain.sides[1].starts_row and not (_is_unknown_alone(step.terms[0]) and self.premise):
            return False
        is_named = any(name in self.judge.scope.own for name in uses) or DERIVATIVE in uses
        is_plain = len(step.terms) == 2 and not is_named and not chain.words and not chain.is_aside
        if is_plain and (self.premise or not is_last):
            return True
        if links.identity(left.value.body, right.value.body).holds:
            return None
        if not _variables(left) | _variables(right):
            return self.premise is not None and not is_named
        is_solved = _is_unknown_alone(left) and not at
        is_set_to_number = not _variables(right) and at == len(step.terms) - 2
        if DERIVATIVE in uses or (is_named and left.node is not None and self.judge.scope.pattern(left.node)):
            return is_set_to_number and (not is_last or self.premise is not None)
        if len(step.terms) == 2:
            return (
                not is_last
                or self.premise is not None
                or is_solved
                or (is_set_to_number and "sum" not in uses)
            )
        return (
            is_solved
            or (self.premise is not None and not at)
            or (is_set_to_number and (not is_last or self.premise is not None))
        )

    def statement(self, members: Sequence[tuple[Step, int | None]]) -> Statement:
        """The members' equations. A member with no link is one more value, as the 3 in `x = 2, 3`."""
        alternatives: list[list[list[tuple[Expr, Expr]]]] = []
        last: Term | None = None
        for step, at in members:
            left, right = step.pair(at) if at is not None else (last, step.terms[0])
            assert left is not None and left.value is not None and right.value is not None
            values: list[tuple[Value, Value]] = [(left.value, right.value)]
            if left.other_sign or right.other_sign:
                values.append((left.other_sign or left.value, right.other_sign or right.value))
            equations = [(a.body, b.body) for a, b in values]
            is_same_unknown = last is not None and _is_unknown_alone(left) and last.value == left.value
            if not alternatives or step.chain.joiner == "or" or is_same_unknown or at is None:
                alternatives.append([[]])
            alternatives[-1] = [[*system, equation] for system in alternatives[-1] for equation in equations][
                :16
            ]
            last = left
        return tuple(tuple(system) for systems in alternatives for system in systems)

    def verdict(self, statement: Statement, one_way: bool) -> Link:
        premise = self.premise
        if self.conditions is None:
            self.premise = statement
        if premise is None:
            [first, *_], *others = statement
            return (
                links.holding(Verdict.PROVED, Role.IDENTITY)
                if not others and len(statement[0]) == 1 and links.is_proved_equal(*first)
                else START
            )
        link = links.same_solutions(premise, statement, False)
        is_system = self.conditions is not None and len(self.conditions.gaps) > 1
        if not link.holds and link.label != "lost_solution" and (one_way or is_system):
            link = links.same_solutions(premise, statement, True)
        if self.conditions is not None:
            link = replace(
                link,
                message=link.message.replace("the one before", "the question's equation").replace(
                    "The line before", "The question's equation"
                ),
            )
        return link


def gap_of(statement: Statement) -> Expr:
    """An expression that is zero where the statement's first equations hold."""
    return core.mul(*(core.subtract(*system[0]) for system in statement))
