"""Faults that are not a student's, kept apart so that none is ever shown as a lost mark."""

from pathlib import Path


class InputError(Exception):
    """A wrong call or unusable input. The message is one line that names the cause."""


class AuthorError(InputError):
    """A fault in a course's own files. The message says what is wrong and how to cure it."""

    def __init__(self, message: str, file: Path | str, line: int | None = None) -> None:
        super().__init__(message, file, line)
        self.message, self.file, self.line = message, file, line

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        return f"{where}: {self.message}"


class GraderError(Exception):
    """The grader itself failed, so the work at hand has no mark."""
