"""Judged chains → the verdicts that a student reads, with the mistake named and its place marked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from sympy import Expr

from autograder.results import LineVerdict, Verdict
from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.normal import constant, normal
from autograder.symbolic.calculus.proof import ratio
from autograder.symbolic.calculus.work import allowance
from autograder.symbolic.judging import links
from autograder.symbolic.judging.conditions import Conditions, is_multiple
from autograder.symbolic.judging.links import Link, Role
from autograder.symbolic.judging.mistakes import Diagnosis, by_single_edit, fingerprints
from autograder.symbolic.judging.solving import START, gap_of
from autograder.symbolic.judging.steps import EQUALS, REMARK, Step, Term, failure, read_terms
from autograder.symbolic.judging.walk import Judged, Walk
from autograder.symbolic.meaning.names import DERIVATIVE, UNDEFINED
from autograder.symbolic.meaning.values import Mismatch
from autograder.symbolic.notation import printer
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import Source, Token, Unreadable
from autograder.symbolic.notation.vocabulary import shown
from autograder.symbolic.problem import Mistake

_DIAGNOSIS_WORK = 150_000
_TEXT_WORK = 450_000
_ALONE = Link(Verdict.DEFINED, message="An expression on its own claims nothing.")


class Findings:
    def __init__(self, source: Source, walk: Walk, known: Callable[[], Mapping[str, Mistake]]) -> None:
        self.source, self.walk = source, walk
        self.known = known  # by fingerprint; worked out only if a line is wrong
        self.slips: list[tuple[int, Expr]] = []  # each wrong line so far, with what it takes to be zero
        self.first_fingerprint = ""

    def lines(self, judged: Sequence[Judged]) -> tuple[LineVerdict, ...]:
        with allowance(_TEXT_WORK):
            found = [line for each in judged for line in self._of_chain(each)]
        return tuple(sorted(found, key=lambda line: line.line))

    def _of_chain(self, judged: Judged) -> Iterator[LineVerdict]:
        step, chain = judged.step, judged.step.chain
        head, head_tokens = step.terms[0], chain.sides[0].tokens
        if judged.is_remark:
            if chain.starts_row and not chain.is_in_prose and all(term.value for term in step.terms):
                yield self._verdict(REMARK, step, 0, head_tokens or chain.sides[1].tokens)
            return
        if len(step.terms) == 1:
            is_mentioned = chain.is_in_prose or (
                not chain.starts_row and bool(chain.joiner) and (len(head_tokens) < 3 or not head.error)
            )
            if head.error and (not is_mentioned or head_tokens[0].kind == "ERROR"):
                yield self._verdict(failure(head.error), step, -1, head_tokens, head.error)
            elif not is_mentioned:
                yield self._verdict(START if self.walk.scope.is_free else _ALONE, step, -1, head_tokens)
            return
        if head.error is not None:
            yield self._explained(judged, 0, failure(head.error), faulty_side=0)
        for at, link in enumerate(step.links):
            is_repeat = at == judged.equation and judged is not judged.fellows[0]
            if (
                link is not None
                and not is_repeat
                and not (
                    step.terms[at + 1].error is None
                    and not any(term.value for term in step.terms[: at + 1])
                    and head.error
                )
            ):
                yield self._explained(judged, at, link, faulty_side=1)

    def _explained(self, judged: Judged, at: int, link: Link, faulty_side: int) -> LineVerdict:
        step = judged.step
        sides = step.chain.sides
        places = [sides[step.origins.get(at, at)].tokens, sides[at + 1].tokens]
        sign = sides[at + 1].relation
        own = places[faulty_side] or ((sign,) if sign else places[1])
        error = step.pair(at)[faulty_side].error
        if link.verdict is not Verdict.WRONG or link is links.SAYS_LESS:
            return self._verdict(link, step, at, own, error, judged)
        try:
            with allowance(_DIAGNOSIS_WORK):
                diagnosis = self._diagnosis(judged, at, self.source.line_of(own[0].start))
        except (TooLarge, Undefined, RecursionError):
            diagnosis = None
        if diagnosis is None:
            return self._verdict(link, step, at, own, error, judged)
        evidence = link.message if error is None and link.label != "wrong_shape" else ""
        link = replace(link, label=diagnosis.label, message=f"{diagnosis.message} {evidence}".strip())
        marked = (
            places[diagnosis.side][diagnosis.place.first : diagnosis.place.last + 1]
            if diagnosis.place
            else ()
        )
        return self._verdict(link, step, at, own, error, judged, marked)

    def _verdict(
        self,
        link: Link,
        step: Step,
        at: int,
        tokens: Sequence[Token],
        error: Unreadable | None = None,
        judged: Judged | None = None,
        marked: Sequence[Token] = (),
    ) -> LineVerdict:
        line = self.source.line_of(tokens[0].start)
        if not marked and error is not None:
            marked = tokens[error.first : error.last + 1]
            if marked and link.verdict is Verdict.UNREADABLE:
                line = self.source.line_of(marked[0].start)
        span = None
        if link.verdict.fails:
            spans = (
                self.source.columns(line, min(t.start for t in part), max(t.end for t in part))
                for part in (marked, tokens)
                if part
            )
            span = next(filter(None, spans), None)
        understood, latex = _shown_back(step, at, judged)
        return LineVerdict(
            line, link.verdict, link.message, link.label, self.source.lines[line - 1], span, understood, latex
        )

    def _diagnosis(self, judged: Judged, at: int, line: int) -> Diagnosis | None:
        steps = [
            step for step in (judged.step, *judged.rivals) if not ((link := step.links[at]) and link.holds)
        ]
        gaps = [gap for step in steps if (gap := self._gap(judged, step, at)) is not None]
        carried = next(
            (earlier for earlier, slip in self.slips[-3:] for gap in gaps if is_multiple(gap, slip)), None
        )
        self._note_slip(judged.step, at, line, gaps)
        is_derivative = any(DERIVATIVE in term.uses for term in judged.step.pair(at))
        for digests in filter(None, map(fingerprints, () if self.walk.scope.is_free else gaps)):
            self.first_fingerprint = self.first_fingerprint or digests[0 if is_derivative else 2]
            if found := next(filter(None, map(self.known().get, digests)), None):
                return Diagnosis(found.label, found.message)
        if carried is not None:
            return Diagnosis("carried_over", f"This carries on from the slip in line {carried}.")
        for step in steps:
            if diagnosis := self._general(judged, step, at):
                return diagnosis
        left, right = judged.step.pair(at)
        undefined = sorted(name for name in left.uses | right.uses if name.startswith(UNDEFINED))
        if undefined and not self.walk.scope.is_free:
            name = shown(undefined[0].removeprefix(UNDEFINED))
            return Diagnosis("undefined_name", f"{name} is not defined, so it is read as any value at all.")
        return None

    def _gap(self, judged: Judged, step: Step, at: int) -> Expr | None:
        left, right = step.pair(at)
        if judged.statement and at == judged.equation:
            return gap_of(judged.statement)
        try:
            return (
                core.subtract(*links.sides_of(left.value, right.value))
                if left.value and right.value
                else None
            )
        except (Mismatch, Unreadable):
            return None

    def _note_slip(self, step: Step, at: int, line: int, gaps: list[Expr]) -> None:
        left, right = step.pair(at)
        if DERIVATIVE in left.uses and right.value is not None:
            self.slips.append((line, right.value.body))
        elif gaps and not self.walk.scope.is_free:
            self.slips.append((line, gaps[0]))

    def _general(self, judged: Judged, step: Step, at: int) -> Diagnosis | None:
        left, right = step.pair(at)
        if left.node is None or right.node is None or step.relation(at) not in EQUALS:
            return None
        scope, conditions = self.walk.scope, self.walk.judge.conditions
        readings = step.readings[step.origins.get(at, at) > 0], step.readings[1]
        if judged.statement and at == judged.equation:
            if len(judged.statement) > 1 or not judged.premise or len(judged.premise) > 1:
                return None
            gaps = tuple(core.subtract(*pair) for pair in judged.premise[0])
            conditions = Conditions(gaps, tuple(sorted(gaps[0].free_symbols, key=str)))

        def holds(nodes: Sequence[Node], chain_rule: bool = True) -> bool:
            ways = replace(readings[0], chain_rule=chain_rule), replace(readings[1], chain_rule=chain_rule)
            first, second = (term.value for term in read_terms(nodes, scope, ways)[0])
            try:
                return bool(first and second and links.prove(*links.sides_of(first, second), conditions))
            except (Mismatch, Unreadable):
                return False

        nodes = [left.node, right.node]
        if DERIVATIVE in left.uses | right.uses:
            following = step.links[at + 1] if at + 1 < len(step.links) else None
            is_equation = (
                following is not None
                and following.role is Role.CONDITION
                and (term := step.terms[at + 2]).node is not None
                and term.node[:2] != ("num", "0")
            )
            if is_equation and left.node.kind == "diff":
                message = "The equation that follows is right, but the derivative does not equal either of its sides. Take the derivative off the front."
                return Diagnosis("derivative_left_in_front", message, 0, left.node)
            if holds(nodes, chain_rule=False):
                return Diagnosis(
                    "no_chain_rule", "The chain rule is unfinished: an inner derivative is missing."
                )
        return _by_ratio(left, right, judged.equation == at) or by_single_edit(nodes, scope, holds)


def _by_ratio(left: Term, right: Term, is_equation: bool) -> Diagnosis | None:
    if left.value is None or right.value is None or is_equation:
        return None
    try:
        factor = ratio(*map(normal, links.sides_of(left.value, right.value)))
    except (Mismatch, Unreadable):
        return None
    if factor is None or not any(map(any, normal(left.value.body))):
        return None
    if constant(factor) == -1:
        return Diagnosis("wrong_sign", "The two sides differ by their sign.")
    return Diagnosis("constant_factor", "The two sides differ by a constant factor.")


def _shown_back(step: Step, at: int, judged: Judged | None) -> tuple[str, str]:
    """The claim as it was read, in plain text and in LaTeX. Link -1 is the first side alone."""
    parts: list[Node | str | None]
    if at < 0:
        parts = [step.terms[0].node]
    elif judged is not None and at == judged.equation:
        parts = []
        for fellow in judged.fellows:
            parts += [fellow.step.chain.joiner or "or"] * bool(parts)
            parts += (
                _link_parts(fellow.step, fellow.equation)
                if fellow.equation is not None
                else [fellow.step.terms[0].node]
            )
    else:
        parts = _link_parts(step, at)
    if None in parts:
        return "", ""
    parts = [step.chain.arrow] * bool(step.chain.arrow and at <= 0) + parts
    plain = " ".join(printer.plain(part) if isinstance(part, Node) else str(part) for part in parts)
    latex = " ".join(
        printer.latex(part) if isinstance(part, Node) else printer.latex_sign(str(part)) for part in parts
    )
    return plain.replace(" , ", ", "), latex


def _link_parts(step: Step, at: int) -> list[Node | str | None]:
    """A later link of a chain is shown as it is written on paper, with nothing on its left."""
    left = [step.terms[0].node] if at == 0 else []
    return [*left, step.relation(at), step.terms[at + 1].node]
