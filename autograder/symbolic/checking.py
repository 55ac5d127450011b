"""From a student's text to a report."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from autograder.results import CheckResult, Feedback, Label, LineVerdict, Verdict
from autograder.symbolic.calculus.work import own_meter
from autograder.symbolic.judging.diagnosis import Diagnoser
from autograder.symbolic.judging.findings import Findings
from autograder.symbolic.judging.marks import mark
from autograder.symbolic.judging.milestones import Progress
from autograder.symbolic.judging.setting import Setting, compiled
from autograder.symbolic.judging.walk import Walk
from autograder.symbolic.meaning.scope import Scope
from autograder.symbolic.notation.chains import read_chains
from autograder.symbolic.notation.source import MAX_CHARACTERS, MAX_LINES, MAX_SIDES, Source
from autograder.symbolic.problem import EVERY_LINE_HOLDS, Mistake, Variant
from autograder.symbolic.report import DeclarationError, Report

CHECKER_FAULT = "checker_fault"
_TOO_LONG = (
    f"A derivation may have up to {MAX_LINES} lines, {MAX_CHARACTERS:,} characters and "
    f"{MAX_SIDES:,} expressions. Shorten this one."
)


class Examined(NamedTuple):
    lines: tuple[LineVerdict, ...]
    progress: Progress
    first_fingerprint: str


def examine(
    text: str, variant: Variant | None, known: Callable[[], Mapping[str, Mistake]] = dict
) -> Examined:
    setting = compiled(variant) if variant else Setting(Scope(is_free=True))
    is_too_long = len(text) > MAX_CHARACTERS or text.strip().count("\n") >= MAX_LINES
    source = Source("" if is_too_long else text)
    chains = read_chains(source)
    is_too_long |= sum(len(chain.sides) for chain in chains) > MAX_SIDES
    walk = Walk([] if is_too_long else chains, setting)
    judged = walk.run()
    diagnoser = Diagnoser(walk.judge, known)
    lines = Findings(source, diagnoser).lines(judged)
    if is_too_long:
        lines = (LineVerdict(1, Verdict.UNREADABLE, _TOO_LONG, Label.TOO_LARGE),)
    elif not lines and variant is None:
        lines = (
            LineVerdict(
                1, Verdict.UNREADABLE, "No formula was found.", Label.UNREADABLE_LINE, source.lines[0]
            ),
        )
    return Examined(
        lines, Progress(judged, diagnoser.near_misses, setting, walk.scope), diagnoser.first_fingerprint
    )


def check(text: str, variant: Variant | None) -> Report:
    try:
        return _report(text, variant)
    except DeclarationError:
        raise
    except Exception as error:
        # A bug of ours must cost neither this student's other answers nor the files after this one.
        message = f"The checker itself failed on this derivation ({type(error).__name__}). Ask your teacher."
        feedback = Feedback(Label.UNDECIDED, message)
        shares = [(m.name, m.points) for m in variant.milestones] if variant else []
        shares += [(EVERY_LINE_HOLDS, variant.holds_points)] if variant else []
        parts = tuple(CheckResult(name, points, feedback=feedback) for name, points in shares)
        return Report((LineVerdict(1, Verdict.UNDECIDED, message, CHECKER_FAULT),), parts)


def _report(text: str, variant: Variant | None) -> Report:
    if variant is None:
        return Report(examine(text, None).lines)
    lines, progress, _ = examine(
        text, variant, lambda: dict(zip(fingerprints(variant), variant.mistakes, strict=True))
    )
    return Report(lines, mark(progress, lines, variant.holds_points, is_blank=not text.strip(" \t\r\n.")))


@lru_cache(512)
def fingerprints(variant: Variant) -> tuple[str, ...]:
    """For each known mistake, a digest of the values of its first wrong link."""
    with own_meter():
        return tuple(m.fingerprint or examine(m.answer, variant).first_fingerprint for m in variant.mistakes)
