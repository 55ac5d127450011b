"""A whole text, chain by chain: which is a definition, a remark, a step in solving, or a claim to check."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sympy import Expr

from autograder.results import Verdict
from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import is_scalar
from autograder.symbolic.calculus.work import allowance
from autograder.symbolic.judging import links
from autograder.symbolic.judging.conditions import is_multiple, renamings
from autograder.symbolic.judging.definitions import find_definitions, is_premise, is_remark, supposition_in
from autograder.symbolic.judging.links import UNDECIDED, Link, Role, Statement
from autograder.symbolic.judging.setting import Setting
from autograder.symbolic.judging.solving import Solver, numbered_root
from autograder.symbolic.judging.steps import (
    DEFINED,
    EQUALS,
    REMARK,
    Step,
    StepJudge,
    Supposition,
    Term,
    failure,
    parsed,
)
from autograder.symbolic.meaning.names import Reading
from autograder.symbolic.meaning.reader import Reader
from autograder.symbolic.meaning.scope import Definition
from autograder.symbolic.notation.chains import Chain, Side
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import Token, Unreadable
from autograder.symbolic.notation.vocabulary import shown

_CHAIN_WORK = 700_000
_TEXT_WORK = 1_000_000  # and so much again for each hundred sides
_INEQUALITIES = ("<", ">", "≤", "≥")
_NO_INEQUALITIES = Link(Verdict.UNDECIDED, message="The checker does not solve inequalities.")


@dataclass
class Judged:
    """A chain in its best reading, with the other readings that fared no worse."""

    step: Step
    rivals: list[Step] = field(default_factory=list)
    is_remark: bool = False
    statement: Statement | None = None  # the whole `or` list that this chain is part of
    premise: Statement | None = None
    equation: int | None = None  # the link that belongs to the statement
    fellows: list["Judged"] = field(default_factory=list)  # the other chains of the statement


class Walk:
    def __init__(self, chains: Sequence[Chain], setting: Setting) -> None:
        self.setting, self.scope = setting, setting.scope.for_one_text()
        conditions = setting.conditions
        is_solving = self.scope.is_free or (conditions is not None and conditions.are_scalar)
        self.judge = StepJudge(self.scope, None if is_solving else conditions)
        self.solver = Solver(self.judge, conditions) if is_solving else None
        self.chains = _joined_expressions(chains) if self.scope.is_free else list(chains)
        self.definitions: dict[tuple[int, int], Definition] = {}
        self.remarks: list[bool] = []

    def run(self) -> list[Judged]:
        sides = sum(len(chain.sides) for chain in self.chains)
        with allowance(_TEXT_WORK + sides * _TEXT_WORK // 100):
            try:
                with allowance(_CHAIN_WORK):
                    self.definitions = find_definitions(self.chains, self.scope)
            except (TooLarge, Undefined):
                self.scope.own.clear()
            self.remarks = [
                is_remark(c, self.scope) or (self.scope.is_free and is_premise(c)) for c in self.chains
            ]
            self._make_answer_of_bare_expression()
            judged, number = [], 0
            while number < len(self.chains):
                group = self._group(number)
                try:
                    with allowance(_CHAIN_WORK):
                        judged += self._judged(group)
                except (TooLarge, Undefined, RecursionError):
                    judged += [self._given_up(self.chains[each]) for each in group]
                number = group[-1] + 1
        with allowance(_CHAIN_WORK), contextlib.suppress(TooLarge):
            self._refuse_unannounced_case(judged)
        return judged

    def _refuse_unannounced_case(self, judged: list[Judged]) -> None:
        """Cancelling x_n^i inside a sum leaves the case i = 0. That is true, but a slip unless it is meant."""
        cases = [
            (each.step, at)
            for each in judged
            for at, link in enumerate(each.step.links)
            if link and link.role is Role.INSTANCE
        ]
        if not cases or any(step.supposition for step, _ in cases):
            return
        gaps = [links.sides_of(*(term.value for term in step.pair(at) if term.value)) for step, at in cases]
        nodes = [part for step, _ in cases for term in step.terms if term.node for part in term.node.walk()]
        indexed = [
            node for node in nodes if node.kind == "sub" and not self.scope.unknown_behind(node.kids[0].text)
        ]
        scripts = [kid for node in nodes if node.kind == "diff" for kid in node.kids[1:]] + indexed
        is_named = any(
            leaf.kind == "num" or self.scope.is_size(leaf.text) for node in scripts for leaf in node.walk()
        )
        if (
            not is_named
            and not any(node.kind == "pow" and node.kids[1].text == "0" for node in nodes)
            and _are_one_case(gaps)
        ):
            for step, at in cases:
                step.links[at] = links.SAYS_LESS

    def _given_up(self, chain: Chain) -> Judged:
        terms = [Term(node) if isinstance(node, Node) else Term(None, error=node) for node in parsed(chain)]
        step = Step(chain, terms, (Reading(), Reading()), set())
        step.links = [failure(term.error) if term.error else UNDECIDED for term in terms[1:]]
        return Judged(step)

    def _make_answer_of_bare_expression(self) -> None:
        """If nothing is claimed, the last expression is the answer: as though `= ` stood in front of it."""
        defining = {number for number, _ in self.definitions}
        others = [
            n
            for n, remark in enumerate(self.remarks)
            if not remark and n not in defining and not self._is_extra(n)
        ]
        if not self.setting.goals or not self.setting.goals[0].milestone.value_of:
            return
        if others and all(len(self.chains[n].sides) == 1 for n in others):
            number = max(others, key=lambda n: (not self.chains[n].is_in_prose, n))
            chain = self.chains[number]
            start = chain.sides[0].tokens[0].start
            if not chain.is_in_prose or len(others) == 1:
                self.chains[number] = replace(
                    chain,
                    sides=[Side((), None), Side(chain.sides[0].tokens, Token("REL", "=", start, start))],
                )

    def _is_extra(self, number: int) -> bool:
        """Whether the chain is a bare item after a comma or an "or"."""
        return (
            number > 0
            and len(self.chains[number].sides) == 1
            and bool(self.chains[number].joiner)
            and not self.chains[number].starts_row
        )

    def _group(self, first: int) -> list[int]:
        """The chains that make one statement with this one."""
        last = first
        while (
            self.solver
            and not self.remarks[first]
            and last + 1 < len(self.chains)
            and not self.remarks[last + 1]
        ):
            following, root = self.chains[last + 1], numbered_root(self.chains[first])
            if not (
                following.joiner
                or (
                    root
                    and root == numbered_root(following)
                    and self.solver.has_variable(root)
                    and following.sides[0].tokens[3].text != self.chains[last].sides[0].tokens[3].text
                    and following.sides[0].tokens[3].text != "1"
                )
            ):
                break
            last += 1
        return list(range(first, last + 1))

    def _judged(self, group: list[int]) -> list[Judged]:
        if self.remarks[group[0]]:
            step = self.judge.read(self.chains[group[0]])
            step.links = [REMARK] * (len(step.terms) - 1)
            return [Judged(step, is_remark=True)]
        steps = [self._read(number) for number in group]
        settled = [self._settled(number, step) for number, step in zip(group, steps, strict=True)]
        results = [Judged(step) for step in steps]
        if self.solver is not None:
            self._solve(
                self.solver,
                results,
                settled,
                is_last=not any(
                    len(c.sides) > 1 and not r
                    for c, r in itertools.islice(
                        zip(self.chains, self.remarks, strict=True), group[-1] + 1, None
                    )
                ),
            )
        for number, result, known in zip(group, results, settled, strict=True):
            result.step, *result.rivals = self.judge.attempts(result.step, known, self._supposition(number))
            for at, link in enumerate(result.step.links):  # in "we set this $= 0$", what is "this"?
                side = result.step.chain.sides[at + 1]
                if side.is_loose and [t.text for t in side.tokens] == ["0"] and link and not link.holds:
                    result.step.links[at] = REMARK
        return results

    def _read(self, number: int) -> Step:
        chain = self.chains[number]
        if self.solver and (root := numbered_root(chain)) and self.solver.has_variable(root):
            return self.judge.read(chain, head=Node("name", root))
        if chain.sides[0].tokens or not (
            heads := [goal for goal in self.setting.goals if goal.milestone.value_of]
        ):
            return self.judge.read(chain)
        # The answer is for the first thing asked, or for another that it equals, under any name for its index.
        steps = [self.judge.read(chain, head=goal.target_node) for goal in heads]
        for step in steps:
            head, answer = step.terms[:2]
            if head.value is not None and answer.value is not None and not head.value.axes:
                for target in renamings(head.value.body, answer.value.body):
                    step.terms[0] = replace(head, value=replace(answer.value, body=target, solves=None))
                    if links.is_proved_equal(target, answer.value.body):
                        return step
        return steps[0]

    def _settled(self, number: int, step: Step) -> dict[int, Link]:
        """The links that are not claims: definitions, and relations that are not checked."""
        settled = {}
        for at in range(len(step.terms) - 1):
            if (definition := self.definitions.get((number, at))) is not None:
                outcome = Reader(self.scope, [], Reading()).outcome(definition)
                message = f"This defines {shown(definition.pattern.name)}."
                settled[at] = (
                    failure(outcome) if isinstance(outcome, Unreadable) else replace(DEFINED, message=message)
                )
                if isinstance(outcome, Unreadable):
                    name_at = at + (definition.body is not None and definition.body is step.terms[at].node)
                    step.terms[name_at] = Term(step.terms[name_at].node)
            elif step.relation(at) not in (*EQUALS, *_INEQUALITIES):
                settled[at] = REMARK
            elif step.relation(at) in _INEQUALITIES and self.solver is not None:
                values = [term.value for term in step.pair(at)]
                is_open = any(
                    value is None or (is_scalar(value.body) and value.body.free_symbols) for value in values
                )
                if is_open and not (self.setting.conditions is None and len(step.terms) > 2):
                    settled[at] = _NO_INEQUALITIES
        return settled

    def _solve(
        self, solver: Solver, results: list[Judged], settled: list[dict[int, Link]], is_last: bool
    ) -> None:
        members: list[tuple[Judged, dict[int, Link]]] = []
        for result, known in zip(results, settled, strict=True):
            step = result.step
            if len(step.terms) > 1:
                result.equation = solver.equation_link(step, known, is_last and len(results) == 1)
            value = step.terms[0].value
            is_extra = (
                len(step.terms) == 1
                and bool(members)
                and value is not None
                and value.is_scalar
                and is_scalar(value.body)
            )
            if result.equation is not None or is_extra:
                members.append((result, known))
        if not members:
            return
        statement = solver.statement([(result.step, result.equation) for result, _ in members])
        premise = solver.premise
        link = solver.verdict(statement, one_way=results[0].step.chain.arrow == "⇒")
        for result, known in members:
            result.statement, result.premise, result.fellows = (
                statement,
                premise,
                [fellow for fellow, _ in members],
            )
            if result.equation is not None:
                known[result.equation] = link
                self._choose_sign(result, known, has_extras=members[-1][0].equation is None)

    def _choose_sign(self, result: Judged, known: dict[int, Link], has_extras: bool) -> None:
        """In `x = 1 ± 2 = 3 or −1`, the 3 need only be one of the two values."""
        for at in range(len(result.step.terms) - 1):
            left, right = result.step.pair(at)
            if has_extras and at not in known and left.other_sign and right.value and not right.other_sign:
                found = [
                    self.judge.between(Term(left.node, value), right)
                    for value in (left.value, left.other_sign)
                ]
                known[at] = next((link for link in found if link and link.holds), found[0] or UNDECIDED)

    def _supposition(self, number: int) -> Supposition | None:
        """The special case announced on this chain's row, or just before it with no other prose in between."""
        near = list(
            itertools.takewhile(
                lambda n: n < len(self.chains) and not self.chains[n].starts_row,
                range(number + 1, number + 3),
            )
        )
        for earlier in range(number - 1, max(number - 8, -1), -1):
            if self.remarks[earlier]:
                is_trailing = (
                    earlier > 0
                    and not self.chains[earlier].starts_row
                    and not self.remarks[earlier - 1]
                    and self.chains[earlier + 1].starts_row
                    and not self.chains[earlier - 1].is_in_prose
                )
                near += [earlier] * (not is_trailing)
                break
            if self.chains[earlier + 1].words and self.chains[earlier + 1].starts_row:
                break
        for each in near:
            is_range = each + 1 < len(self.chains) and self._is_extra(each + 1)
            if (
                self.remarks[each]
                and not is_range
                and (found := supposition_in(self.chains[each], self.judge.read(self.chains[each]).terms))
            ):
                return found
        return None


def _are_one_case(equations: Sequence[tuple[Expr, Expr]]) -> bool:
    first, *others = (core.subtract(*sides) for sides in equations)
    try:
        with allowance(_CHAIN_WORK):
            return all(is_multiple(other, first) for other in others)
    except (TooLarge, Undefined):
        return False


def _joined_expressions(chains: Sequence[Chain]) -> list[Chain]:
    """With no question, one bare expression under another continues it, as though `=` stood between them."""
    joined: list[Chain] = []
    is_open = False
    for chain in chains:
        is_bare = len(chain.sides) == 1 and chain.starts_row and not chain.is_in_prose
        if is_bare and is_open and not chain.joiner:
            start = chain.sides[0].tokens[0].start
            side = Side(chain.sides[0].tokens, Token("REL", "=", start, start), starts_row=True)
            joined[-1] = replace(joined[-1], sides=[*joined[-1].sides, side])
        else:
            joined.append(chain)
            is_open = is_bare
    return joined
