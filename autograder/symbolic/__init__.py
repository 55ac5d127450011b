"""The derivation checker: text → claims → verdicts → milestones.

Importing this package is cheap. SymPy and Lark load when the first derivation is judged.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from autograder.symbolic.problem import Problem, read_problems
from autograder.symbolic.report import DeclarationError, Report

if TYPE_CHECKING:
    from sympy import Basic

__all__ = ["DeclarationError", "Problem", "Report", "check_derivation", "read_problems", "warm_up"]


def check_derivation(
    work: "str | Basic | Sequence[str | Basic]", problem: Problem | None = None, *, student: str = ""
) -> Report:
    """Judge every line of `work`, and mark it if there is a `problem`. `student` picks the variant."""
    from autograder.symbolic.checking import check

    text = "\n".join(map(str, work)) if isinstance(work, list | tuple) else str(work)
    return check(text, problem.for_student(student) if problem else None)


def warm_up(problems: Iterable[Problem]) -> None:
    """Load and compile everything now, so that processes forked later need not."""
    for problem in problems:
        for text in (problem.answer() or "0 = 0", *(text for _, text in problem.wrong_answers())):
            check_derivation(text, problem)
