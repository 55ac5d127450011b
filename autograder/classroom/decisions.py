"""What the teacher has decided: overrides, the late penalty and the gradebook. A regrade remembers them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.downloads import Submission
from autograder.classroom.gradebook import Gradebook, read_gradebook
from autograder.classroom.lms_names import Layout
from autograder.classroom.output import OutputFolder
from autograder.classroom.overrides import Overrides, check_remembered, read_overrides
from autograder.classroom.request import GradeRequest
from autograder.classroom.sheets import Table
from autograder.classroom.stems import file_stems
from autograder.errors import InputError
from autograder.reports.marks import Override, Paper, Student, Terms
from autograder.reports.overview import some
from autograder.reports.text import counted, number


@dataclass(frozen=True)
class Decisions:
    terms: dict[str, Terms]  # by student id
    gradebook: Gradebook | None
    memory: dict[str, object]  # for the output folder to remember
    notices: list[str]


def decide(
    request: GradeRequest, paper: Paper, submissions: Sequence[Submission], output: OutputFolder
) -> Decisions:
    """Read and check all of the teacher's inputs. Each stays in force until it is given again."""
    notices: list[str] = []
    gradebook = _gradebook(request, paper, submissions, output, notices)
    students = _students(submissions, gradebook, request.out)
    overrides = _overrides(request.overrides, paper, students, output, notices)
    percent = output.recall("late_percent", 0.0) if request.late_percent is None else request.late_percent
    if not 0 <= percent <= 100:
        raise InputError(f"--late-penalty takes a percentage from 0 to 100, not {percent}")
    if late := [student.label for student in students if student.late]:
        cost = f"{number(percent)}% off" if percent else "no penalty; see --late-penalty"
        kept = ", as in the last run" if percent and request.late_percent is None else ""
        notices.append(f"Late ({cost}{kept}): {some(late)}.")
    elif percent:
        notices.append("The late penalty applies to nobody, as no submission is flagged late.")
    terms = {student.id: Terms(student, overrides.get(student.id, {}), percent) for student in students}
    memory: dict[str, object] = {"overrides": overrides, "late_percent": percent}
    if gradebook:
        memory |= {"gradebook": gradebook.table, "column": gradebook.heading}
    return Decisions(terms, gradebook, memory, notices)


def _gradebook(
    request: GradeRequest,
    paper: Paper,
    submissions: Sequence[Submission],
    output: OutputFolder,
    notices: list[str],
) -> Gradebook | None:
    earlier_column = output.recall("column")
    if request.gradebook:
        table = read_gradebook(request.gradebook)
        column = request.column or (
            earlier_column if earlier_column in map(str.strip, table.header) else None
        )
    elif earlier := output.recall("gradebook"):
        table, column = Table(**earlier), request.column or earlier_column
        notices.append(f"Used {table.source} as it was when last given; pass --gradebook for a newer export.")
    elif request.column:
        raise InputError("--column names a column of the sheet in --gradebook, which is not given")
    else:
        return None
    gradebook = Gradebook(table, column, paper, submissions)
    if not gradebook.claimed:
        cure = "is it this class's sheet?" if request.gradebook else "give another class an --out of its own"
        raise InputError(
            f"{table.source}: none of the students in this {gradebook.lms} sheet matches a submission "
            f"({some([submission.id for submission in submissions], 3)}); {cure}"
        )
    return gradebook


def _students(submissions: Sequence[Submission], gradebook: Gradebook | None, out: Path) -> list[Student]:
    stems = file_stems([submission.id for submission in submissions], out)
    students = []
    for submission in submissions:
        entry = gradebook.entries.get(submission.id) if gradebook else None
        name = entry.name if entry and entry.name else submission.name
        # Work that did not come through Moodle has a status that says nothing about it.
        late = submission.late or bool(entry and entry.late and submission.layout is Layout.MOODLE)
        students.append(Student(submission.id, stems[submission.id], name, late))
    return students


def _overrides(
    file: Path | None, paper: Paper, students: Sequence[Student], output: OutputFolder, notices: list[str]
) -> Overrides:
    earlier: Overrides = {
        student: {question: Override(**override) for question, override in own.items()}
        for student, own in output.recall("overrides", {}).items()
    }
    overrides = read_overrides(file, paper, students) if file else earlier
    present = {student.id for student in students}
    if not file:
        check_remembered({student: own for student, own in earlier.items() if student in present}, paper)
    if count := sum(len(own) for student, own in overrides.items() if student in present):
        notices.append(f"Applied {counted(count, 'override')} from {file or 'an earlier run'}.")
    if dropped := [f"{s} ({q})" for s, own in earlier.items() for q in own if q not in overrides.get(s, {})]:
        notices.append(f"No longer overridden, as {file} leaves them out: {some(dropped)}.")
    if dormant := sorted(overrides.keys() - present):
        notices.append(f"Kept the overrides of {some(dormant)}, who are not in this run.")
    return overrides
