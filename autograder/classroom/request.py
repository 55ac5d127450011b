"""What a teacher asks of `grade`."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class GradeRequest:
    assignment: str
    submissions: Path
    out: Path
    course: Path | None = None
    confine: bool = True
    jobs: int | None = None
    gradebook: Path | None = None
    column: str | None = None
    overrides: Path | None = None
    late_percent: float | None = None
    layout: str | None = None
    fresh: bool = False
