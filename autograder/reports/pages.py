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

from autograder.reports.derivation_html import claim_html, derivation_html
from autograder.reports.marks import LATE_PENALTY, Marksheet, Status, counted, shown
from autograder.reports.overview import Overview, by_name
from autograder.reports.text import printable
from autograder.results import CheckResult, Feedback, QuestionResult

TEMPLATES = Path(__file__).with_name("templates")
STATUS_WORDS = {
    Status.GRADED: "graded",
    Status.UNDECIDED: "undecided",
    Status.NOT_STARTED: "not started",
    Status.NO_ANSWERS: "no answers",
    Status.UNREADABLE: "unreadable",
    Status.GRADER_FAULT: "grader fault",
}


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
            causes.setdefault((failure.label, failure.message, failure.place), (failure, []))[1].append(check)
    return [Loss(*cause) for cause in causes.values()]


def prose(text: str) -> Markup:
    """A message, with its `quoted code` set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(Markup.escape(text))))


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
        prose=prose,
        share=lambda part, whole: f"{100 * part / whole if whole else 0:.0f}%",
    )
    environment.globals.update(LATE_PENALTY=LATE_PENALTY, STATUS_WORDS=STATUS_WORDS)
    return environment


def _encoded(page: str) -> bytes:
    return printable(page).encode(errors="replace")
