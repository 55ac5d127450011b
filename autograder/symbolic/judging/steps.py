"""One chain, read and judged: its sides as values, and a verdict on each link between them."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sympy import Expr, S

from autograder.results import Verdict
from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import substitute
from autograder.symbolic.judging import links
from autograder.symbolic.judging.conditions import Conditions
from autograder.symbolic.judging.links import UNDECIDED, Link, Role
from autograder.symbolic.meaning.names import DERIVATIVE, STARRED, Reading
from autograder.symbolic.meaning.reader import Reader
from autograder.symbolic.meaning.scope import Scope
from autograder.symbolic.meaning.values import Faulty, Mismatch, Value
from autograder.symbolic.notation.chains import Chain
from autograder.symbolic.notation.grammar import Beyond, Node
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.syntax import parse

EQUALS = ("=", ":=", "=:")
DEFINED = Link(Verdict.DEFINED, Role.IDENTITY)
REMARK = Link(Verdict.DEFINED, message="Read as a remark: it is not checked, and earns nothing.")
TOO_LARGE = Beyond(UNDECIDED.message)


@dataclass(frozen=True)
class Term:
    """One side, as far as it could be read."""

    node: Node | None
    value: Value | None = None
    error: Unreadable | None = None
    uses: frozenset[str] = frozenset()
    derivatives: tuple[Value, ...] = ()
    other_sign: Value | None = None  # with each ± read as −


@dataclass(frozen=True)
class Supposition:
    """A special case that the text has announced: "for M = 1", "when j ≠ i"."""

    values: Mapping[Expr, Expr] = field(default_factory=dict)
    weight: Expr = S.One  # zero outside the case


@dataclass
class Step:
    chain: Chain
    terms: list[Term]
    readings: tuple[Reading, Reading]  # of the first side, and of the others
    doubts: set[str]
    links: list[Link | None] = field(default_factory=list)  # links[k] leads to terms[k + 1]
    origins: dict[int, int] = field(
        default_factory=dict
    )  # the side that a link starts from, if not the one before
    supposition: Supposition | None = None

    def relation(self, at: int) -> str:
        sign = self.chain.sides[at + 1].relation
        return sign.text if sign else "="

    @property
    def failures(self) -> int:
        unread = sum(term.error is not None for term in self.terms)
        return 2 * unread + sum(
            link is None or link.verdict.fails or link is UNDECIDED for link in self.links
        )

    def pair(self, at: int) -> tuple[Term, Term]:
        return self.terms[self.origins.get(at, at)], self.terms[at + 1]


def failure(error: Unreadable) -> Link:
    if isinstance(error, Beyond):
        return Link(Verdict.UNDECIDED, message=error.message)
    if isinstance(error, Faulty):
        return Link(Verdict.WRONG, message=error.message, label="meaningless")
    return Link(Verdict.UNREADABLE, message=error.message, label="unreadable_line")


def parsed(chain: Chain, short_operators: bool = False) -> list[Node | Unreadable]:
    nodes: list[Node | Unreadable] = []
    for side in chain.sides:
        try:
            nodes.append(parse(side.tokens, short_operators))
        except Unreadable as error:
            nodes.append(error)
    return nodes


def read_terms(
    nodes: Sequence[Node | Unreadable], scope: Scope, readings: tuple[Reading, Reading]
) -> tuple[list[Term], set[str]]:
    """The sides' values, and the ways in which they could be read otherwise."""
    reader = Reader(scope, [node for node in nodes if isinstance(node, Node)], readings[0])
    terms = []
    for at, node in enumerate(nodes):
        reader.reading, reader.uses, reader.derivatives = readings[at > 0], set(), []
        if isinstance(node, Unreadable):
            terms.append(Term(None, error=node))
            continue
        try:
            reader.plus_or_minus = 1
            term = Term(node, reader.value(node), None, frozenset(reader.uses), tuple(reader.derivatives))
            if "±" in reader.uses:
                reader.plus_or_minus = -1
                term = replace(term, other_sign=reader.value(node))
        except Unreadable as error:
            term = Term(node, error=error, uses=frozenset(reader.uses))
        except TooLarge:
            term = Term(node, error=TOO_LARGE)
        except Undefined:
            term = Term(node, error=Faulty(links.NO_VALUE.message, node.first, node.last))
        terms.append(term)
    return terms, reader.doubts


class StepJudge:
    """Judges chains in one scope, against one set of conditions."""

    def __init__(self, scope: Scope, conditions: Conditions | None) -> None:
        self.scope, self.conditions = scope, conditions

    def read(
        self,
        chain: Chain,
        readings: tuple[Reading, Reading] = (Reading(), Reading()),
        head: Node | None = None,
    ) -> Step:  # noqa: B008
        nodes = parsed(chain, readings[0].short_operators)
        terms, doubts = read_terms([head or nodes[0], *nodes[1:]], self.scope, readings)
        return Step(chain, terms, readings, doubts)

    def attempts(
        self, first: Step, settled: Mapping[int, Link], supposition: Supposition | None
    ) -> list[Step]:
        """The chain judged in the readings that fare best. `settled` has the links that need no judging."""
        self.fill(first, settled, proof_only=True)
        if not first.failures:
            first.supposition = (
                supposition if any(link and link.role is Role.INSTANCE for link in first.links) else None
            )
            return [first]
        head = first.terms[0].node if not first.chain.sides[0].tokens else None
        steps = [first]
        for step in (self.read(first.chain, readings, head) for readings in _other_readings(first.doubts)):
            if [(t.value, t.error is None) for t in step.terms] not in (
                [(t.value, t.error is None) for t in s.terms] for s in steps
            ):
                steps.append(step)
        if supposition is not None:
            steps.append(replace(first, supposition=supposition, origins={}))
        for step in steps[1:]:
            self.fill(step, settled, proof_only=True)
        steps.sort(key=lambda step: step.failures)
        for step in steps:
            self.fill(step, settled, proof_only=False)
            if not step.failures:
                return [step]
        least = min(step.failures for step in steps)
        return [step for step in steps if step.failures == least and not step.supposition] or steps[:1]

    def fill(self, step: Step, settled: Mapping[int, Link], proof_only: bool) -> None:
        step.links, step.origins = [], {}
        for at, term in enumerate(step.terms[1:]):
            link = settled.get(at)
            if term.error is not None and link is not REMARK:
                link = failure(term.error)
            elif link is None:
                link = self._link(step, at, proof_only)
            step.links.append(link)

    def _link(self, step: Step, at: int, proof_only: bool) -> Link | None:
        right = step.terms[at + 1]
        readable = [origin for origin in range(at, -1, -1) if step.terms[origin].value is not None]
        if not readable:
            return Link(Verdict.UNDECIDED, message="The other side of this step is not understood.")
        if readable[0] != at:
            step.origins[at] = readable[0]
        may_weaken = step.chain.arrow == "⇒" or any(STARRED in term.uses for term in step.terms)
        link = self.between(
            step.terms[readable[0]], right, step.relation(at), may_weaken, step.supposition, proof_only
        )
        # After a slip, a side that is right again follows from the one before the slip.
        slip = next(
            (k for k in range(at - 1, -1, -1) if not (earlier := step.links[k]) or not earlier.holds), None
        )
        if (
            slip is not None
            and not (link and link.holds)
            and step.relation(at) in EQUALS
            and step.relation(slip) in EQUALS
            and step.terms[slip].value
        ):
            again = self.between(step.terms[slip], right, "=", may_weaken, step.supposition, proof_only=True)
            if again is not None and again.holds:
                step.origins[at] = slip
                return again
        return link

    def between(
        self,
        left: Term,
        right: Term,
        relation: str = "=",
        may_weaken: bool = False,
        supposition: Supposition | None = None,
        proof_only: bool = False,
    ) -> Link | None:
        """The verdict on one link. With `proof_only`, None unless it is proved."""
        assert left.value is not None and right.value is not None
        if left.other_sign or right.other_sign:
            return self._with_both_signs(left, right, proof_only)
        conditions = self.conditions
        try:
            sides = links.sides_of(left.value, right.value)
            if supposition is not None:
                sides = (
                    core.mul(supposition.weight, substitute(sides[0], supposition.values)),
                    core.mul(supposition.weight, substitute(sides[1], supposition.values)),
                )
                conditions = conditions and conditions.supposing(supposition.values)
            if relation not in EQUALS:
                return (
                    None
                    if proof_only
                    else links.inequality(*sides[:: 1 if relation in "<≤" else -1], conditions)
                )
            if conditions and all(DERIVATIVE in term.uses for term in (left, right)):
                which = {conditions.matching(side) for side in sides}
                if len(which) == 2 and None not in which:  # ∂S/∂a = ∂S/∂b = 0
                    return Link(Verdict.PROVED, Role.CONSEQUENCE)
            if self.scope.is_free:
                return None if proof_only else links.identity(*sides)
            return (
                links.prove(*sides, conditions) if proof_only else links.judge(*sides, conditions, may_weaken)
            )
        except Mismatch:
            message = f"The left side is {left.value.noun} and the right {right.value.noun}"
            message += ", of different sizes." if left.value.noun == right.value.noun else "."
            return Link(Verdict.WRONG, message=message, label="wrong_shape")
        except Beyond as error:
            return failure(error)
        except Undefined:
            return links.NO_VALUE
        except TooLarge:
            return UNDECIDED

    def _with_both_signs(self, left: Term, right: Term, proof_only: bool) -> Link | None:
        """Sides with ± must have the same two values, in either order."""
        lefts, rights = (
            [Term(t.node, t.value), Term(t.node, t.other_sign or t.value)] for t in (left, right)
        )
        found: Link | None = None
        for ordered in (rights, rights[::-1]):
            pair = [self.between(a, b, proof_only=proof_only) for a, b in zip(lefts, ordered, strict=True)]
            if all(link is not None and link.holds for link in pair):
                return max(pair, key=lambda link: link is not None and link.verdict is Verdict.TESTED)
            found = found or next(link for link in pair if link is None or not link.holds)
        return found


def _other_readings(doubts: set[str]) -> Iterator[tuple[Reading, Reading]]:
    for count in (1, 2):
        for chosen in itertools.combinations(sorted(doubts), count):
            reading = Reading(**dict.fromkeys(chosen, True))
            yield reading, reading
    if "aliases" in doubts:  # E = E + the penalty
        yield Reading(aliases=True), Reading()
