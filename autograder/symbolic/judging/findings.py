"""Judged chains → the verdicts that a student reads, with the mistake named and its place marked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.results import LineVerdict, Verdict
from autograder.symbolic.calculus.work import allowance
from autograder.symbolic.judging import links
from autograder.symbolic.judging.diagnosis import Diagnoser
from autograder.symbolic.judging.links import Link
from autograder.symbolic.judging.solving import START
from autograder.symbolic.judging.steps import NOTHING_TO_COMPARE, REMARK, WRONG_ENTRY, Step, failure
from autograder.symbolic.judging.walk import Judged
from autograder.symbolic.notation import printer
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import Source, Token

_DIAGNOSIS_WORK = 2_500_000  # for all the wrong lines of a text
_ALONE = Link(Verdict.DEFINED, message="An expression on its own claims nothing.")
_Shown = list[Node | str | None]


class Findings:
    def __init__(self, source: Source, diagnoser: Diagnoser) -> None:
        self.source, self.diagnoser = source, diagnoser

    def lines(self, judged: Sequence[Judged]) -> tuple[LineVerdict, ...]:
        with allowance(_DIAGNOSIS_WORK):
            found = [line for each in judged for line in self._of_chain(each)]
        return tuple(sorted(found, key=lambda line: line.line))

    def _of_chain(self, judged: Judged) -> Iterator[LineVerdict]:
        step, chain = judged.step, judged.step.chain
        if len(step.terms) == 1:
            yield from self._of_expression(step)
        elif judged.is_remark:
            if chain.starts_row and not chain.is_in_prose and all(term.value for term in step.terms):
                yield self._verdict(
                    REMARK, _link_shown(step, 0), chain.sides[0].tokens or chain.sides[1].tokens
                )
        else:
            error = step.terms[0].error
            if error is not None and not (step.links[0] and step.links[0].label == WRONG_ENTRY):
                yield self._of_link(judged, 0, failure(error), side=0)
            is_first = judged.solved is None or judged.solved.members[0][0].chain is chain
            for at, link in enumerate(step.links):
                is_said = error is not None and link in (NOTHING_TO_COMPARE, failure(error))
                if link and (is_first or at != judged.equation) and not is_said:
                    yield self._of_link(judged, at, link, side=1)

    def _of_expression(self, step: Step) -> Iterator[LineVerdict]:
        """A bare expression has a verdict only if it is set out as a step."""
        chain, [term] = step.chain, step.terms
        tokens = chain.sides[0].tokens
        is_item = bool(chain.joiner) and not chain.starts_row and (len(tokens) < 3 or not term.error)
        if (chain.is_in_prose or is_item) and tokens[0].kind != "ERROR":
            return
        if term.error is not None:
            yield self._verdict(
                failure(term.error), [term.node], tokens, tokens[term.error.first : term.error.last + 1]
            )
        elif term.node and (found := self.diagnoser.of_expression(term.node)) and found.place:
            link = Link(Verdict.WRONG, message=found.message, label=found.label)
            yield self._verdict(link, [term.node], tokens, tokens[found.place.first : found.place.last + 1])
        else:
            yield self._verdict(START if self.diagnoser.scope.is_free else _ALONE, [term.node], tokens)

    def _of_link(self, judged: Judged, at: int, link: Link, side: int) -> LineVerdict:
        """`side` is the one that the verdict belongs to: the right, unless the chain's first has an error."""
        step = judged.step
        left, right = step.chain.sides[step.origins.get(at, at)], step.chain.sides[at + 1]
        tokens = (left, right)[side].tokens or tuple(filter(None, [right.relation]))
        error = step.pair(at)[side].error
        marked = tokens[error.first : error.last + 1] if error else ()
        if (
            at == 0
            and error is None
            and step.terms[0].node
            and step.terms[0].node.kind != "diff"
            and left.tokens
            and not right.before.has("BREAK")
        ):
            marked = (*left.tokens, *right.tokens)  # either side may be at fault
        if link.verdict is Verdict.WRONG and link is not links.SAYS_LESS and link.label != WRONG_ENTRY:
            found = self.diagnoser.of_link(judged, at, self.source.line_of(tokens[0].start))
            if found is not None:
                is_news = link.message != found.message and (error is None or found.place is None)
                evidence = link.message * is_news
                link = replace(link, label=found.label, message=f"{found.message} {evidence}".strip())
                if found.place is not None:
                    marked = (left, right)[found.side].tokens[found.place.first : found.place.last + 1]
        if link.verdict.fails and re.fullmatch(
            r"\d,\d", self.source.text[tokens[-1].end - 1 : tokens[-1].end + 2]
        ):
            link = replace(
                link, message=f"{link.message} A comma separates values: write decimals with a point."
            )
        is_statement = judged.solved is not None and at == judged.equation
        return self._verdict(
            link, _statement_shown(judged) if is_statement else _link_shown(step, at), tokens, marked
        )

    def _verdict(
        self, link: Link, parts: _Shown, tokens: Sequence[Token], marked: Sequence[Token] = ()
    ) -> LineVerdict:
        first = marked[0] if marked and link.verdict is Verdict.UNREADABLE else tokens[0]
        line = self.source.line_of(first.start)
        places = [(min(t.start for t in part), max(t.end for t in part)) for part in (marked, tokens) if part]
        source, span = self.source.excerpt(line, places)
        span = span if link.verdict.fails else None
        shown = [part for part in parts if part] if None not in parts else []
        plain = " ".join(printer.plain(part) if isinstance(part, Node) else part for part in shown)
        latex = " ".join(
            printer.latex(part) if isinstance(part, Node) else printer.latex_sign(part) for part in shown
        )
        return LineVerdict(
            line, link.verdict, link.message, link.label, source, span, plain.replace(" , ", ", "), latex
        )


def _link_shown(step: Step, at: int) -> _Shown:
    """A later link of a chain is shown as it is written on paper, with nothing on its left."""
    left: _Shown = [step.chain.arrow, step.terms[0].node] if at == 0 else []
    return [*left, step.relation(at), step.terms[at + 1].node]


def _statement_shown(judged: Judged) -> _Shown:
    parts: _Shown = []
    for step, at in judged.solved.members if judged.solved else ():
        parts += [step.chain.joiner or "or"] * bool(parts)
        parts += [step.terms[0].node] if at is None else _link_shown(step, at)
    return parts
