"""Lays out a lesson with given answers, as a script and as a notebook."""

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from autograder.authoring import source
from autograder.course import Assignment
from autograder.questions import Code
from autograder.questions.choice import ChoiceQuestion
from autograder.questions.derivation import STUDENT_ID, DerivationQuestion
from autograder.questions.question import Question
from autograder.reports.terminal import COMMAND
from autograder.reports.text import number

NUMPY = "import numpy as np"
SAMPLE_STUDENT = "sample"
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


@dataclass(frozen=True)
class Cell:
    kind: Literal["markdown", "code"]
    text: str
    id: str = ""


def stubs(assignment: Assignment) -> dict[str, str]:
    return {question.id: _stub(question) for question in assignment.declared}


def solutions(assignment: Assignment, student: str = SAMPLE_STUDENT) -> dict[str, str]:
    answers = {question.id: _solution(question, assignment, student) for question in assignment.declared}
    return {**answers, STUDENT_ID: student}


def derivation_answer(id: str, text: str) -> str:
    if '"""' in text:
        return f"{id} = {text!r}"
    return f'{id} = r"""\n{text.strip()}\n"""'


def _stub(question: Code | Question) -> str:
    if isinstance(question, Code):
        return source.stub(question)
    return (
        f'{question.id} = ""' if isinstance(question, ChoiceQuestion) else derivation_answer(question.id, "")
    )


def _solution(question: Code | Question, assignment: Assignment, student: str) -> str:
    if isinstance(question, Code):
        return source.as_answer(question.reference, question, assignment.names)
    if isinstance(question, DerivationQuestion):
        return derivation_answer(question.id, question.problem.answer(student))
    assert isinstance(question, ChoiceQuestion)
    return next(f'{question.id} = "{letter}"' for letter, option in question.lettered.items() if option.right)


def script(assignment: Assignment, answers: Mapping[str, str], notice: str = "") -> str:
    import jupytext
    import nbformat

    document = _document(_cells(assignment, answers, notice, in_notebook=False))
    document["metadata"] = {"jupytext": {"notebook_metadata_filter": "-all", "cell_metadata_filter": "-all"}}
    for cell in document["cells"]:
        cell["source"] = "".join(cell["source"])
    return str(jupytext.writes(nbformat.from_dict(document), fmt="py:percent"))  # type: ignore[no-untyped-call]


def notebook(assignment: Assignment, answers: Mapping[str, str], notice: str = "") -> str:
    document = _document(_cells(assignment, answers, notice, in_notebook=True))
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _document(cells: Iterator[Cell]) -> dict[str, Any]:
    entries: dict[str, dict[str, Any]] = {}
    for cell in cells:
        # Ids come from the content, so that a rebuild changes only the cells that changed.
        id = cell.id[:60] or f"{zlib.crc32(cell.text.encode()):08x}"
        while id in entries:
            id = f"{zlib.crc32(id.encode()):08x}"
        entry = {
            "cell_type": cell.kind,
            "id": id,
            "metadata": {},
            "source": cell.text.splitlines(keepends=True),
        }
        entries[id] = entry | ({"execution_count": None, "outputs": []} if cell.kind == "code" else {})
    return {"cells": list(entries.values()), "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}


def _cells(
    assignment: Assignment, answers: Mapping[str, str], notice: str, in_notebook: bool
) -> Iterator[Cell]:
    blocks = list(assignment.lesson.blocks)
    questions = {question.id: question for question in assignment.declared}
    if notice:
        yield Cell("markdown", notice, "notice")
    yield Cell(
        "markdown", blocks.pop(0).text if assignment.lesson.title else f"# {assignment.title}", "title"
    )
    yield from _setup(assignment, answers, in_notebook)
    for block in blocks:
        if block.kind == "question":
            yield from _question(questions.pop(block.text), answers, in_notebook)
        else:
            yield Cell("code" if block.kind == "code" else "markdown", block.text)
    for question in questions.values():
        yield from _question(question, answers, in_notebook)
    yield Cell(
        "markdown",
        "## Before you hand in\n\nSave this file, check everything once more, and hand in this file alone.",
    )
    yield Cell(
        "code", "grader.check_all()" if in_notebook else f"# In a terminal: {COMMAND} check", "check-all"
    )


def _setup(assignment: Assignment, answers: Mapping[str, str], in_notebook: bool) -> Iterator[Cell]:
    lesson_code = "\n".join(block.text for block in assignment.lesson.blocks if block.kind == "code")
    libraries = ["import matplotlib.pyplot as plt"] * ("plt." in lesson_code)
    libraries += [NUMPY] * bool(assignment.code or "np." in lesson_code)
    helpers = ["Grader"] * in_notebook + ["needs"] * ("needs(" in lesson_code)
    groups = [
        "\n".join(libraries),
        f"from autograder.student.lesson import {', '.join(helpers)}" * bool(helpers),
    ]
    if setup := "\n\n".join(filter(None, [*groups, "grader = Grader()" * in_notebook])):
        yield Cell("code", setup, "setup")
    if assignment.has_variants:
        yield Cell(
            "markdown", "Some tasks have numbers of your own, drawn from your student id. Fill it in first."
        )
        yield Cell("code", f"{STUDENT_ID} = {json.dumps(answers.get(STUDENT_ID, ''))}", "student-id")


def _question(question: Code | Question, answers: Mapping[str, str], in_notebook: bool) -> Iterator[Cell]:
    id = question.id
    heading = f"**Task `{id}`** ({number(question.points)} point{'s' * (question.points != 1)})"
    yield Cell("markdown", "\n\n".join([heading, *_statement(question)]), f"task-{id}")
    yield Cell("code", answers[id].replace(f"{NUMPY}\n\n\n", ""), f"answer-{id}")
    if in_notebook:
        yield Cell("code", f'grader.check("{id}")', f"check-{id}")


def _statement(question: Code | Question) -> list[str]:
    if isinstance(question, ChoiceQuestion):
        options = "\n".join(f"- ({letter}) {option.text}" for letter, option in question.lettered.items())
        return [question.prompt, options, "Put the letter of your choice between the quotes."]
    if isinstance(question, DerivationQuestion):
        own = f"Fill in `{STUDENT_ID}` above, then check this task to see your version of it."
        how = "Write between the triple quotes, one step a line, in LaTeX or plain text."
        return [own if question.problem.has_variants else question.problem.prompt().strip(), how]
    return []
