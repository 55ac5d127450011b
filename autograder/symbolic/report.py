"""What the checker hands back: a report on a student's work, or an error in an author's declaration."""

from dataclasses import dataclass

from autograder.results import CheckResult, LineVerdict


@dataclass(frozen=True)
class Report:
    lines: tuple[LineVerdict, ...]
    parts: tuple[CheckResult, ...] = ()  # the milestones, then "Every line holds"; empty without a problem

    @property
    def first_wrong(self) -> int | None:
        return min((line.line for line in self.lines if line.verdict.fails), default=None)

    @property
    def score(self) -> float | None:
        """The share of the marks that was earned."""
        if not self.parts:
            return None
        return sum(part.points for part in self.parts if part.passed) / sum(p.points for p in self.parts)


class DeclarationError(Exception):
    """A fault under `key` of a question's table. `text` is the offending piece, where there is one."""

    def __init__(self, key: str, message: str, text: str = "", question: str = "") -> None:
        super().__init__(key, message, text)
        self.key, self.message, self.text, self.question = key, message, text, question

    def __str__(self) -> str:
        return f"{'.'.join(filter(None, (self.question, self.key)))}: {self.message}"
