"""One chain, read and judged: its sides as values, and a verdict on each link between them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sympy import Expr, Symbol

from autograder.results import Label, Verdict
from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import substitute
from autograder.symbolic.judging import links
from autograder.symbolic.judging.conditions import Conditions
from autograder.symbolic.judging.links import UNDECIDED, Link, Role
from autograder.symbolic.judging.remarks import Supposition
from autograder.symbolic.meaning.indices import family
from autograder.symbolic.meaning.names import DERIVATIVE, STARRED, UNDEFINED, Reading
from autograder.symbolic.meaning.reader import Reader
from autograder.symbolic.meaning.scope import Scope
from autograder.symbolic.meaning.values import Faulty, Mismatch, Value
from autograder.symbolic.notation.chains import Chain
from autograder.symbolic.notation.grammar import Beyond, Node
from autograder.symbolic.notation.source import Unreadable
from autograder.symbolic.notation.syntax import parse
from autograder.symbolic.notation.vocabulary import EQUALS

REMARK = Link(Verdict.DEFINED, message="Read as a remark: it is not checked, and earns nothing.")
NOTHING_TO_COMPARE = Link(Verdict.UNDECIDED, message="The other side of this step is not understood.")
WRONG_ENTRY = "wrong_entry"
Readings = tuple[Reading, Reading]  # of a chain's first side, and of the others
_CONSTANTS = ("const", "constant", "C", "c")
PLAINLY: Readings = Reading(), Reading()


@dataclass(frozen=True)
class Term:
    """One side, as far as it could be read."""

    node: Node | None
    value: Value | None = None
    error: Unreadable | None = None
    uses: frozenset[str] = frozenset()
    derivatives: tuple[Value, ...] = ()
    other_sign: Value | None = None  # with each ± read as −

    @property
    def body(self) -> Expr:
        assert self.value is not None
        return self.value.body

    def as_written(self) -> "Term":
        return replace(self, value=self.value and replace(self.value, solves=None))

    def by_sign(self) -> tuple["Term", "Term"]:
        return Term(self.node, self.value), Term(self.node, self.other_sign or self.value)


@dataclass(eq=False)
class Step:
    chain: Chain
    terms: list[Term]
    readings: Readings = PLAINLY
    doubts: set[str] = field(default_factory=set)
    head: Node | None = None  # what stands for the first side, if not its own text
    settled: dict[int, Link] = field(default_factory=dict)  # links that are not judged on their own
    supposition: Supposition | None = None
    links: list[Link | None] = field(default_factory=list)  # links[k] leads to terms[k + 1]
    origins: dict[int, int] = field(default_factory=dict)  # the side that a link starts from, if not k

    def relation(self, at: int) -> str:
        return self.chain.sides[at + 1].sign

    def pair(self, at: int) -> tuple[Term, Term]:
        return self.terms[self.origins.get(at, at)], self.terms[at + 1]

    @property
    def failures(self) -> int:
        unread = sum(term.error is not None for term in self.terms)
        return 2 * unread + sum(
            link is None or link.verdict.fails or link.verdict is Verdict.UNDECIDED for link in self.links
        )


def failure(error: Unreadable) -> Link:
    if isinstance(error, Beyond):
        return Link(Verdict.UNDECIDED, message=error.message)
    if isinstance(error, Faulty):
        return Link(Verdict.WRONG, message=error.message, label="meaningless")
    return Link(Verdict.UNREADABLE, message=error.message, label=Label.UNREADABLE_LINE)


def parsed(chain: Chain, short_operators: bool = False) -> list[Node | Unreadable]:
    nodes: list[Node | Unreadable] = []
    for side in chain.sides:
        try:
            nodes.append(parse(side.tokens, short_operators))
        except Unreadable as error:
            nodes.append(error)
    return nodes


def read_terms(
    nodes: Sequence[Node | Unreadable], scope: Scope, readings: Readings
) -> tuple[list[Term], set[str]]:
    """The sides' values, and the ways in which they could be read otherwise."""
    reader = Reader(scope, [node for node in nodes if isinstance(node, Node)])
    terms = []
    for at, node in enumerate(nodes):
        reader.reading = readings[at > 0]
        terms.append(_read_term(reader, node) if isinstance(node, Node) else Term(None, error=node))
    return terms, reader.doubts


def _read_term(reader: Reader, node: Node) -> Term:
    reader.uses, reader.derivatives, reader.plus_or_minus = set(), [], 1
    try:
        term = Term(node, reader.value(node), None, frozenset(reader.uses), tuple(reader.derivatives))
        reader.plus_or_minus = -1
        return replace(term, other_sign=reader.value(node)) if "±" in term.uses else term
    except Unreadable as error:
        return Term(node, error=error, uses=frozenset(reader.uses))
    except TooLarge:
        return Term(node, error=Beyond(UNDECIDED.message))
    except Undefined:
        return Term(node, error=Faulty(links.NO_VALUE.message, node.first, node.last))


def entries(left: Term, right: Term) -> tuple[Expr, Expr]:
    """What to compare, entry by entry. Raises `Mismatch` if the shapes differ."""
    assert left.value and left.node and right.value and right.node
    first = family(left.value, left.node) if right.value.axes else left.value
    return links.sides_of(first, family(right.value, right.node) if first.axes else right.value)


class StepJudge:
    """Judges chains in one scope, against one set of conditions."""

    def __init__(self, scope: Scope, conditions: Conditions | None, is_solving: bool) -> None:
        self.scope = scope
        # Equations for scalars are the solver's to judge. Only inequalities need their conditions here.
        self.conditions = None if is_solving else conditions
        self.at_solution = conditions

    def read(self, chain: Chain, readings: Readings = PLAINLY, head: Node | None = None) -> Step:
        first, *others = parsed(chain, readings[0].short_operators)
        terms, doubts = read_terms([head or first, *others], self.scope, readings)
        return Step(chain, terms, readings, doubts, head)

    def attempts(self, first: Step, supposition: Supposition | None) -> list[Step]:
        """The chain judged in the readings that fare best. Proofs are cheap, so they come first."""
        self.fill(first, proof_only=True)
        if not first.failures:
            is_instance = any(link and link.role is Role.INSTANCE for link in first.links)
            return [replace(first, supposition=supposition) if is_instance else first]
        steps = {tuple(term.value for term in first.terms): first}
        for readings in _other_readings(first.doubts):
            step = replace(self.read(first.chain, readings, first.head), settled=first.settled)
            steps.setdefault(tuple(term.value for term in step.terms), step)
        ranked = [*steps.values(), *[replace(first, supposition=supposition)] * (supposition is not None)]
        for step in ranked[1:]:
            self.fill(step, proof_only=True)
        ranked.sort(key=lambda step: step.failures)
        for step in ranked:
            self.fill(step, proof_only=False)
            if not step.failures:
                return [step]
        least = min(step.failures for step in ranked)
        best = [step for step in ranked if step.failures == least]
        return [step for step in best if step.supposition is None] or best

    def fill(self, step: Step, proof_only: bool) -> None:
        step.links, step.origins = [], {}
        may_weaken = any(STARRED in term.uses for term in step.terms)
        origin = 0 if step.terms[0].value else None  # the latest side that could be read
        slip = None  # the side before the latest link that failed

        def judged(start: int, at: int, proof_only: bool) -> Link | None:
            pair = step.terms[start], step.terms[at + 1]
            return self.between(*pair, step.relation(at), may_weaken, step.supposition, proof_only)

        for at, term in enumerate(step.terms[1:]):
            link = step.settled.get(at)
            if term.error is not None and link is not REMARK:
                link = failure(term.error)
            elif link is None and (origin is None or term.value is None):
                link = NOTHING_TO_COMPARE
            elif link is None and origin is not None:
                link, step.origins[at] = judged(origin, at, proof_only), origin
                if not (link and link.holds) and step.relation(at) in EQUALS:
                    # A side that is right again follows from the one before the slip.
                    again = None if slip is None else judged(slip, at, True)
                    if slip is not None and again and again.holds:
                        link, step.origins[at], slip = again, slip, None
                    elif slip is None:
                        slip = origin
            if link and link.verdict is Verdict.UNDECIDED and not (proof_only or at in step.settled):
                link = self._wrong_entry(step, at if origin is None else origin, at) or link
            step.links.append(link)
            origin = at + 1 if term.value else origin
            slip = slip if step.relation(at) in EQUALS else None

    def _wrong_entry(self, step: Step, start: int, at: int) -> Link | None:
        """Dots that follow no pattern can still be refuted, at the size where every entry is written."""
        nodes = [term.node for term in (step.terms[start], step.terms[at + 1]) if term.node]
        has_dots = any(part.kind == "dots" for node in nodes for part in node.walk())
        if len(nodes) < 2 or not has_dots or step.supposition or step.relation(at) not in EQUALS:
            return None
        found = None
        for reading, _ in (PLAINLY, *_other_readings(step.doubts)):
            reader = Reader(self.scope, nodes, reading)
            reader.least_sizes = sizes = dict[Expr, Expr]()
            left, right = (_read_term(reader, node) for node in nodes)
            if not (sizes and left.value and right.value):
                continue
            link = self.between(left, right, may_weaken=True, supposition=Supposition(sizes))
            if link and link.holds:
                return None
            if link and link.label == "not_equal" and found is None:
                size = " and ".join(f"{name} = {number}" for name, number in sizes.items())
                message = f"An entry breaks the pattern of the dots. Take {size}, where all are written."
                found = Link(Verdict.WRONG, message=f"{message} {link.message}", label=WRONG_ENTRY)
        return found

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
        if left.other_sign or right.other_sign:
            return self._with_both_signs(left, right, proof_only)
        conditions = self.conditions
        try:
            sides = entries(left, right)
            if supposition is not None:
                first, second = (
                    core.mul(supposition.weight, substitute(e, supposition.values)) for e in sides
                )
                sides, conditions = (first, second), conditions and conditions.supposing(supposition.values)
            if relation not in EQUALS:
                smaller, larger = sides if relation in "<≤" else sides[::-1]
                return (
                    None
                    if proof_only
                    else links.inequality(smaller, larger, conditions or self.at_solution, self.scope.region)
                )
            if conditions and DERIVATIVE in left.uses & right.uses and conditions.are_two_of(*sides):
                return Link(Verdict.PROVED, Role.CONSEQUENCE)  # ∂S/∂a = ∂S/∂b = 0
            if (excused := self._excused(left.uses | right.uses, *sides)) is not None:
                return excused
            if self.scope.is_free:
                return None if proof_only else links.identity(*sides)
            if (link := links.prove(*sides, conditions)) or proof_only:
                return link
            if supposition is None:  # a counterexample must give the values of the sides as they are written
                sides = entries(left.as_written(), right.as_written())
            return links.judge(*sides, conditions, may_weaken, self.scope.region)
        except Mismatch:
            nouns = [term.value.noun for term in (left, right) if term.value]
            other = "one of another size" if nouns[0] == nouns[1] else nouns[1]
            message = f"The left side is {nouns[0]} and the right {other}."
            return Link(Verdict.WRONG, message=message, label=Label.WRONG_SHAPE)
        except Beyond as error:
            return failure(error)
        except Undefined:
            return links.NO_VALUE
        except TooLarge:
            return UNDECIDED

    def _excused(self, uses: frozenset[str], left: Expr, right: Expr) -> Link | None:
        """Undefined names that are no slip: the d of a differential, and "+ const"."""
        if self.scope.is_free or not self.scope.unknowns:
            return None
        if UNDEFINED + "d" in uses and not links.is_proved_equal(left, right):
            return Link(
                Verdict.UNDECIDED, message="The checker cannot judge differentials. Write derivatives."
            )
        for name in (name for name in _CONSTANTS if UNDEFINED + name in uses and DERIVATIVE not in uses):
            if links.differ_by_constants(left, right, Symbol(name, real=True), self.scope.unknowns.values()):
                return Link(Verdict.DEFINED, message=f"{name} stands for the terms that hold no unknown.")
        return None

    def _with_both_signs(self, left: Term, right: Term, proof_only: bool) -> Link | None:
        """Sides with ± must have the same two values, in either order."""
        failed: list[Link | None] = []
        for rights in (right.by_sign(), right.by_sign()[::-1]):
            pair = [
                self.between(a, b, proof_only=proof_only) for a, b in zip(left.by_sign(), rights, strict=True)
            ]
            if all(link and link.holds for link in pair):
                return next((link for link in pair if link and link.verdict is Verdict.TESTED), pair[0])
            failed += [link for link in pair if not (link and link.holds)]
        return failed[0]


def _other_readings(doubts: set[str]) -> Iterator[Readings]:
    for count in (1, 2):
        for chosen in itertools.combinations(sorted(doubts), count):
            reading = Reading(**dict.fromkeys(chosen, True))
            yield reading, reading
    if "aliases" in doubts:  # E = E + the penalty
        yield Reading(aliases=True), Reading()
