"""The two HTML pages: a student's feedback and the teacher's report. Each is one file that works offline."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from autograder.reports.derivation_html import claim_html, derivation_html, mathml
from autograder.reports.marks import LATE_PENALTY, Listing, Marksheet, shown
from autograder.reports.overview import Overview, by_name
from autograder.reports.text import counted, printable
from autograder.results import CheckResult, Feedback, QuestionResult

TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Loss:
    """One cause, with all the checks that it failed."""

    feedback: Feedback
    checks: Sequence[CheckResult]

    @property
    def points(self) -> float:
        return sum(check.points for check in self.checks)


def feedback_page(sheet: Marksheet) -> bytes:
    return _encoded(template("feedback.html").render(sheet=sheet))


def report_page(overview: Overview) -> bytes:
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _encoded(template("report.html").render(overview=overview, script=Markup(script), digest=digest))


def losses(question: QuestionResult) -> list[Loss]:
    """Checks that failed for one cause are told once, with the first one's example."""
    causes: dict[object, tuple[Feedback, list[CheckResult]]] = {}
    for check in question.checks:
        if failure := check.feedback:
            causes.setdefault((failure.label, failure.place or failure.message), (failure, []))[1].append(
                check
            )
    return [Loss(*cause) for cause in causes.values()]


def numbered(listing: Listing, question: QuestionResult) -> list[tuple[int, str, bool]]:
    """Each line of an answer with its number, and whether a failure points at it."""
    places = [check.feedback.place for check in question.checks if check.feedback and check.feedback.place]
    failing = {(place.cell, place.line, place.code.strip()[:20]) for place in places}
    return [
        (number, text, (listing.cell, number, text.strip()[:20]) in failing)
        for number, text in enumerate(listing.source.split("\n"), listing.first_line)
    ]


def prose(text: str) -> Markup:
    """A message, with its `quoted code` set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(Markup.escape(text))))


def with_formulas(note: str) -> Markup:
    """An author's text, with its $formulas$ typeset."""
    parts = re.split(r"\$\$?([^$]+)\$\$?", note)
    return Markup().join((index % 2 and mathml(part)) or prose(part) for index, part in enumerate(parts))


def template(name: str) -> Template:
    return _environment().get_template(name)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        by_name=lambda students: sorted(students, key=by_name),
        claim=claim_html,
        counted=counted,
        derivation=derivation_html,
        losses=losses,
        mark=shown,
        numbered=numbered,
        prose=prose,
        with_formulas=with_formulas,
        share=lambda part, whole: f"{100 * part / whole if whole else 0:.0f}%",
    )
    environment.globals.update(LATE_PENALTY=LATE_PENALTY)
    return environment


def _encoded(page: str) -> bytes:
    return printable(page).encode(errors="replace")
