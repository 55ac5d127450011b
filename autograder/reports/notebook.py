"""The result of `grader.check` in a notebook."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from autograder.reports.text import NOT_FULL_MARKS, describe_question, printable
from autograder.results import Feedback, QuestionResult

_COLOURS = {"✓": "#2e9e4f", "✗": "#d9480f", "○": "#888"}


class Checked:
    """Shows our results, and otherwise acts as Otter's result for the same checks."""

    def __init__(self, results: Sequence[QuestionResult], has_hidden: bool, otter_result: Any) -> None:
        self.questions = tuple(results)
        self._caveat = NOT_FULL_MARKS if has_hidden and all(result.passed for result in results) else ""
        self._otter_result = otter_result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._otter_result, name)

    def __repr__(self) -> str:
        rows = [f"{result.id}: {describe_question(result)}" for result in self.questions]
        return "\n".join([*rows, self._caveat]).strip()

    def _repr_html_(self) -> str:
        boxes = [_box(result, opened=len(self.questions) == 1) for result in self.questions]
        return "".join(boxes) + (f"<p><small>{self._caveat}</small></p>" if self._caveat else "")


def _box(result: QuestionResult, opened: bool) -> str:
    count = f"{sum(check.passed for check in result.checks)} of {len(result.checks)} checks pass"
    sign, state = (
        ("✓", "passes") if result.passed else ("✗", count) if result.started else ("○", "not started")
    )
    parts = [f"<div><strong>{sign} {escape(result.id)}</strong>: {state}</div>"]
    if opened:
        parts += _details(result)
    style = f"border-left:4px solid {_COLOURS[sign]};padding:.2em .8em;margin:.2em 0"
    return f'<div style="{style}">{"".join(parts)}</div>'


def _details(result: QuestionResult) -> list[str]:
    parts = []
    if result.lines:
        from autograder.reports.derivation_html import derivation_html

        parts.append(str(derivation_html(result.lines)))
        for check in result.checks:
            cause = f": {_prose(check.feedback.message)}" if check.feedback else ""
            parts.append(f"<div>{'✓' if check.passed else '✗'} {_prose(check.name)}{cause}</div>")
    elif result.started and (failed := next((check for check in result.checks if check.feedback), None)):
        assert failed.feedback
        parts.append(f"<p><em>{_prose(failed.name)}</em></p>{_feedback(failed.feedback)}")
    if result.note:
        parts.append(f"<p>{_prose(result.note)}</p>")
    if result.started and not result.passed:
        parts.append(f'<p><small>For a hint, run <code>grader.hint("{escape(result.id)}")</code></small></p>')
    return parts


def _feedback(feedback: Feedback) -> str:
    facts = {"Called": feedback.call, "Returned": feedback.returned, "Expected": feedback.expected}
    if feedback.place:
        facts = {"Your line": feedback.place.code.strip(), **facts}
    rows = "\n".join(
        f"{heading + ':':<11}{escape(printable(fact))}" for heading, fact in facts.items() if fact
    )
    return f"<p>{_prose(feedback.message)}</p>" + (
        f'<pre style="white-space:pre-wrap;font-family:monospace">{rows}</pre>' if rows else ""
    )


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(printable(text))).replace("\n", "<br>")
