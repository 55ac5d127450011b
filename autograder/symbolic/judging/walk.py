"""A whole text, chain by chain: which is a definition, a remark, a step in solving, or a claim to check."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from autograder.results import Verdict
from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import free
from autograder.symbolic.calculus.work import allowance, own_meter
from autograder.symbolic.judging import links, remarks
from autograder.symbolic.judging.conditions import is_multiple, renamings
from autograder.symbolic.judging.definitions import Place, find_definitions
from autograder.symbolic.judging.edits import unindexed_in_sum
from autograder.symbolic.judging.links import UNDECIDED, Link, Role
from autograder.symbolic.judging.rewriting import as_continuation, standard_chains
from autograder.symbolic.judging.setting import Setting
from autograder.symbolic.judging.solving import Solved, Solver
from autograder.symbolic.judging.steps import REMARK, Step, StepJudge, Term, entries, failure, parsed
from autograder.symbolic.meaning.names import DERIVATIVE
from autograder.symbolic.meaning.reader import Reader
from autograder.symbolic.meaning.scope import Definition
from autograder.symbolic.notation.chains import Chain, Side
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.vocabulary import EQUALS, INEQUALITIES, MARKS, shown

_CHAIN_WORK = 1_500_000
_TEXT_WORK = 3_000_000
_WORK_PER_SIDE = 1_000
_PROOF_WORK = 25_000  # for a side, out of a reserve
_PARTS_OF_EQUATIONS = re.compile(r"\b(side|terms?|left|right|lhs|rhs|seite|membre)\b|[左右辺边項项]|[좌우]변")
_NO_INEQUALITIES = Link(Verdict.UNDECIDED, message="The checker does not solve inequalities.")


@dataclass
class Judged:
    """A chain in its best reading, with the other readings that fared no worse."""

    step: Step
    rivals: list[Step] = field(default_factory=list)
    is_remark: bool = False
    solved: Solved | None = None  # the statement that the chain is part of

    @property
    def equation(self) -> int | None:
        """The link that belongs to the statement."""
        return self.solved.link_of(self.step) if self.solved else None


class Walk:
    def __init__(self, chains: Sequence[Chain], setting: Setting) -> None:
        self.setting, self.scope = setting, setting.scope.for_one_text()
        conditions = setting.conditions
        is_solving = self.scope.is_free or (conditions is not None and conditions.are_scalar)
        self.judge = StepJudge(self.scope, conditions, is_solving)
        self.solver = Solver(self.judge, conditions) if is_solving else None
        self.chains = standard_chains(chains, self.scope, is_solving)
        self.definitions: dict[Place, Definition] = {}
        self.are_remarks: list[bool] = []
        self.reserve = _TEXT_WORK

    def run(self) -> list[Judged]:
        judged: list[Judged] = []
        with allowance(_TEXT_WORK + _WORK_PER_SIDE * sum(len(chain.sides) for chain in self.chains)) as meter:
            try:
                with allowance(_CHAIN_WORK):
                    self.definitions = find_definitions(self.chains, self.scope)
            except (TooLarge, Undefined, RecursionError):
                self.scope.own.clear()
            self.are_remarks = [remarks.is_remark(chain, self.scope) for chain in self.chains]
            self._make_answer_of_bare_expression()
            claims = [
                n for n, chain in enumerate(self.chains) if len(chain.sides) > 1 and not self.are_remarks[n]
            ]
            while len(judged) < len(self.chains):
                group = self._group(len(judged))
                found = []
                with contextlib.suppress(TooLarge, Undefined, RecursionError), allowance(_CHAIN_WORK):
                    found = self._judged(group, is_last=not claims or claims[-1] <= group[-1])
                judged += found if found and meter.left >= 0 else map(self._given_up, group)
        with allowance(_CHAIN_WORK), contextlib.suppress(TooLarge):
            self._refuse_unannounced_case([each.step for each in judged])
        return judged

    def _make_answer_of_bare_expression(self) -> None:
        """If nothing is claimed, the last expression is the answer, as though `=` stood in front of it."""
        definitions = {number for number, _ in self.definitions if len(self.chains[number].sides) == 2}
        candidates = []
        for number, chain in enumerate(self.chains):
            if (
                self.are_remarks[number]
                or number in definitions
                or remarks.is_further_item(self.chains, number)
            ):
                continue
            if len(chain.sides) > 1:
                return
            if not chain.is_in_prose or any(
                token.kind in ("BIG", "ADD", "FRAC") for token in chain.sides[0].tokens
            ):
                candidates.append((not chain.is_in_prose, number))
        if candidates and self.setting.goals and self.setting.goals[0].milestone.value_of:
            is_set_out, number = max(candidates)
            if is_set_out or len(candidates) == 1:
                chain = self.chains[number]
                self.chains[number] = replace(chain, sides=[Side(()), as_continuation(chain)])

    def _group(self, first: int) -> range:
        """The chains that make one statement with this one."""
        end = first + 1
        while self.solver and end < len(self.chains) and not any(self.are_remarks[end - 1 : end + 1]):
            if not self.solver.joins(self.chains[end - 1], self.chains[end]):
                break
            end += 1
        return range(first, end)

    def _judged(self, group: range, is_last: bool) -> list[Judged]:
        steps = [self._read(number) for number in group]
        if self.are_remarks[group[0]]:
            return [Judged(replace(steps[0], links=[REMARK] * (len(steps[0].terms) - 1)), is_remark=True)]
        for number, step in zip(group, steps, strict=True):
            self._settle(number, step)
        solved = self.solver.solve(steps, is_last) if self.solver else None
        results = []
        for number, step in zip(group, steps, strict=True):
            best, *rivals = self.judge.attempts(step, self._supposition(number))
            best.links = [link and self._reviewed(best, at, link) for at, link in enumerate(best.links)]
            is_member = solved is not None and any(member is step for member, _ in solved.members)
            results.append(Judged(best, rivals, solved=solved if is_member else None))
        return results

    def _given_up(self, number: int) -> Judged:
        """A chain for which the work has run out. A quick proof is still tried, so late true lines count."""
        chain = self.chains[number]
        if self.solver is None and self.reserve > 0 and not self.are_remarks[number]:
            work = min(self.reserve, _PROOF_WORK * len(chain.sides))
            self.reserve -= work
            with contextlib.suppress(TooLarge, Undefined, RecursionError), own_meter(), allowance(work):
                step = self._read(number)
                self._settle(number, step)
                self.judge.fill(step, proof_only=True)
                return Judged(replace(step, links=[link or UNDECIDED for link in step.links]))
        terms = [Term(node) if isinstance(node, Node) else Term(None, error=node) for node in parsed(chain)]
        links = [failure(term.error) if term.error else UNDECIDED for term in terms[1:]]
        return Judged(Step(chain, terms, links=list(links)), is_remark=self.are_remarks[number])

    def _reviewed(self, step: Step, at: int, link: Link) -> Link:
        if not link.holds:
            return REMARK if self._is_vague(step, at) else link
        sides = step.terms[at + (at > 0) : at + 2]
        slips = (
            unindexed_in_sum(term.node, self.scope) for term in sides if term.node and "sum" in term.uses
        )
        slip = next(filter(None, slips), None)
        return link if slip is None else Link(Verdict.WRONG, message=slip.message, label=slip.label)

    def _is_vague(self, step: Step, at: int) -> bool:
        """Whether words leave a claim open, so that it is no slip if it fails as it was read."""
        left, right = step.chain.sides[at : at + 2]
        words = " ".join(right.before.last_row.words)
        if words and (right.texts == ["0"] or _PARTS_OF_EQUATIONS.search(words)):
            return True  # "set this $= 0$", "the left side $= …$"
        if self.scope.is_free or step.terms[at + 1].error:
            return False
        if right.texts in (["0"], ["1"]) and (
            "otherwise" in step.chain.after.first_row.words or left.texts[:1] == ["δ"]
        ):
            return True
        head = "".join(left.texts) if at == 0 else ""
        is_reused_word = len(left.tokens) == 1 and len(head.rstrip(MARKS)) > 1 and head in self.scope.own
        return is_reused_word or bool(re.fullmatch(r"\([1-9][\d.]*\)", head))  # LHS again, or equation (3)

    def _read(self, number: int) -> Step:
        chain = self.chains[number]
        if self.solver and (root := self.solver.root_of(chain)):
            return self.judge.read(chain, head=Node("name", root))
        goals = [goal for goal in self.setting.goals if goal.milestone.value_of]
        if chain.sides[0].tokens or not goals:
            return self.judge.read(chain)
        # An answer with no left side is for the first thing asked or another that it equals, in any index.
        steps = [self.judge.read(chain, head=goal.target_node) for goal in goals]
        for step in steps:
            head, answer = step.terms[:2]
            if head.value and answer.value and not head.value.axes:
                for target in renamings(head.body, answer.body):
                    step.terms[0] = replace(head, value=answer.value.with_body(target))
                    if links.is_proved_equal(target, answer.body):
                        return step
        return steps[0]

    def _settle(self, number: int, step: Step) -> None:
        """Mark the links that are not claims: definitions, and relations that are not checked."""
        for at in range(len(step.terms) - 1):
            relation, pair = step.relation(at), step.pair(at)
            is_open = any(term.value and free(term.body) for term in pair)
            if (definition := self.definitions.get((number, at))) is not None:
                outcome = Reader(self.scope).outcome(definition)
                message = f"This defines {shown(definition.pattern.name)}."
                step.settled[at] = Link(Verdict.DEFINED, Role.IDENTITY, message)
                if isinstance(outcome, Unreadable):
                    step.settled[at] = failure(outcome)
                    name_at = at + (definition.body is pair[0].node)
                    step.terms[name_at] = Term(step.terms[name_at].node)  # one verdict is enough
            elif relation not in EQUALS + INEQUALITIES:
                step.settled[at] = REMARK
            elif relation in INEQUALITIES and self.solver and len(step.terms) == 2 and is_open:
                # A question's ranges and solution may bear it out, but a failure may be a case under study.
                is_testable = not self.scope.is_free and all(term.value for term in pair)
                link = self.judge.between(*pair, relation) if is_testable else None
                is_sign_test = DERIVATIVE in pair[0].uses | pair[1].uses
                step.settled[at] = (
                    link if link and (is_sign_test or not link.verdict.fails) else _NO_INEQUALITIES
                )

    def _supposition(self, number: int) -> remarks.Supposition | None:
        for each in remarks.remarks_over(self.chains, self.are_remarks, number):
            step = self.judge.read(self.chains[each])
            left, right = step.pair(0)
            if (
                left.value
                and right.value
                and (found := remarks.supposition(left.body, step.relation(0), right.body))
            ):
                return found if len(step.terms) == 2 else None
        return None

    def _refuse_unannounced_case(self, steps: list[Step]) -> None:
        """Cancelling x_n^i inside a sum leaves the case i = 0: true, but a slip unless it is meant."""
        cases = [
            (s, at) for s in steps for at, link in enumerate(s.links) if link and link.role is Role.INSTANCE
        ]
        nodes = (part for step, _ in cases for term in step.terms if term.node for part in term.node.walk())
        if not cases or any(step.supposition for step, _ in cases) or any(map(self._names_a_case, nodes)):
            return
        first, *others = (core.subtract(*entries(*step.pair(at))) for step, at in cases)
        if all(is_multiple(other, first) for other in others):
            for step, at in cases:
                step.links[at] = links.SAYS_LESS

    def _names_a_case(self, node: Node) -> bool:
        """Whether the node is one such as T_0, ∂/∂w_M or x^0."""
        if node.kind == "pow":
            return node.kids[1][:2] == ("num", "0")
        is_indexed = node.kind == "diff" or (
            node.kind == "sub" and not self.scope.unknown_behind(node.kids[0].text)
        )
        leaves = (leaf for kid in node.kids[1:] for leaf in kid.walk())
        return is_indexed and any(leaf.kind == "num" or self.scope.is_size(leaf.text) for leaf in leaves)
