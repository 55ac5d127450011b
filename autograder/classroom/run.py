"""Grades a class: finds the submissions, redoes what has changed, and writes the output folder."""

import hashlib
import io
import json
import zipfile
from collections.abc import Sequence
from contextlib import closing

from autograder.classroom.changes import note_changes
from autograder.classroom.decisions import decide
from autograder.classroom.downloads import WORK_SUFFIXES, Submission, find_submissions
from autograder.classroom.listing import Reader
from autograder.classroom.lms_names import Layout, moodle_feedback_name
from autograder.classroom.marking import Job, Marked, student_files
from autograder.classroom.output import OutputFolder
from autograder.classroom.request import GradeRequest
from autograder.classroom.workers import Pool, Setup, default_workers
from autograder.course import Assignment, Course
from autograder.errors import InputError
from autograder.reports.class_summary import Summary, progress
from autograder.reports.marks import Concern, Marksheet, Outcome, Paper, Terms
from autograder.reports.overview import Flag, Overview, some
from autograder.reports.pages import report_page, template
from autograder.reports.tables import grades_csv

__all__ = ["GradeRequest", "grade_class"]

GRADES, REPORT, GRADEBOOK, FEEDBACK_ZIP = "grades.csv", "report.html", "gradebook.csv", "feedback.zip"
MANY_FILES = 4


def grade_class(request: GradeRequest) -> Summary:
    """Raises `InputError`, before anything is written, when an input cannot be used."""
    course = Course.at(request.course)
    assignment = course.assignment(request.assignment)
    if request.out.resolve() == request.submissions.resolve():
        raise InputError(
            f"--out is the same as SUBMISSIONS ({request.out}); give the results a folder of their own"
        )
    with closing(OutputFolder(request.out, request.assignment)) as output:
        return _Run(request, course, assignment, output).run()


class _Run:
    def __init__(
        self, request: GradeRequest, course: Course, assignment: Assignment, output: OutputFolder
    ) -> None:
        self._request, self._output = request, output
        paper = Paper(assignment.name, assignment.title, {q.id: q.points for q in assignment.declared})
        self._sheets = [path for path in (request.gradebook, request.overrides) if path]
        self._intake = find_submissions(
            request.submissions,
            list(paper.points),
            [request.out, *self._sheets],
            Layout(request.layout) if request.layout else None,
        )
        self._decisions = decide(request, paper, self._intake.submissions, output)
        classmates = frozenset(self._decisions.terms if assignment.has_variants else ())
        hidden = (course.root, request.submissions, request.out, *self._sheets)
        self._setup = Setup(assignment, paper, request.confine, hidden, classmates)
        # All that an outcome depends on, apart from the work itself.
        self._grader_key = _hash(assignment.fingerprint, request.confine, sorted(classmates))
        self._overview = Overview(paper)
        self._digests: dict[str, str] = {}
        self._participants = self._moodle_participants()

    def run(self) -> Summary:
        names = self._output_names()
        self._refuse_to_overwrite(names)
        unchanged, jobs = self._split()
        with Pool(self._setup, jobs, self._request.jobs or default_workers()) as pool:
            self._output.start()
            self._output.remember(**self._decisions.memory)
            for job in unchanged:
                self._reuse(job.terms)
            template(REPORT)  # compiled while the workers start
            for marked in progress(pool, len(jobs)):
                self._keep(marked)
        self._note_intake(len(unchanged))
        files = self._class_files()
        marks = note_changes(
            self._overview, self._output.recall("marks", {}), self._digests, bool(self._request.overrides)
        )
        self._output.write(files)
        self._output.remove_all_but(names)
        if edited := self._output.set_aside:
            self._overview.notices.append(f"Kept the outputs that you had edited, as {some(edited)}.")
        self._output.write({REPORT: report_page(self._overview)})
        self._output.remember(marks=marks)
        return Summary(self._overview, self._request.out, (*files, REPORT))

    def _output_names(self) -> list[str]:
        students = [terms.student for terms in self._decisions.terms.values()]
        return [
            *(GRADES, REPORT),
            *([GRADEBOOK] if self._decisions.gradebook else []),
            *([FEEDBACK_ZIP] if self._participants else []),
            *(name for student in students for name in (student.results_path, student.feedback_path)),
        ]

    def _refuse_to_overwrite(self, names: Sequence[str]) -> None:
        outputs = {
            self._output.path(name).resolve() for name in (GRADES, GRADEBOOK, FEEDBACK_ZIP) if name in names
        }
        for path in (*self._sheets, self._request.submissions):
            if path.resolve() in outputs:
                raise InputError(
                    f"{path} would be overwritten by an output; move it, or choose another --out"
                )
        self._output.refuse_others_files(names)

    def _split(self) -> tuple[list[Job], list[Job]]:
        """The jobs whose stored outcome still stands, and those to grade."""
        keys = {} if self._request.fresh else self._output.keys()
        reader = Reader()
        unchanged: list[Job] = []
        changed: list[Job] = []
        for submission in self._intake.submissions:
            grader_key, _, digest = keys.get(submission.id, "").partition(" ")
            stands = grader_key == self._grader_key and digest == reader.digest(submission.files)
            if stands:
                self._digests[submission.id] = digest
            (unchanged if stands else changed).append(Job(submission, self._decisions.terms[submission.id]))
        return unchanged, changed

    def _reuse(self, terms: Terms) -> None:
        student, stamp = terms.student, self._stamp(terms)
        outcome = Outcome.from_dict(json.loads(self._output.outcome(student.id)))
        sheet = Marksheet(self._setup.paper, terms, outcome)
        if not all(
            self._output.is_current(name, stamp) for name in (student.results_path, student.feedback_path)
        ):
            self._output.write(student_files(sheet), stamp)
        self._overview.add(sheet)

    def _keep(self, marked: Marked) -> None:
        id = marked.sheet.student.id
        self._digests[id] = marked.digest
        self._output.write(marked.files, self._stamp(marked.sheet.terms))
        if marked.digest:
            self._output.store_outcome(id, f"{self._grader_key} {marked.digest}", marked.stored)
        self._overview.add(marked.sheet)

    def _stamp(self, terms: Terms) -> str:
        return _hash(self._grader_key, self._digests[terms.student.id], terms)

    def _note_intake(self, unchanged: int) -> None:
        overview, submissions = self._overview, self._intake.submissions
        read = f"Read {self._request.submissions} as {self._intake.kind}."
        if unchanged:
            read += (
                f" Graded {len(submissions) - unchanged:,} anew; {unchanged:,} unchanged since the last run."
            )
        overview.notices.append(read)
        if len(submissions) == 1 and _holds_many(submissions[0]):
            overview.notices.append(
                f"All the files were taken for {submissions[0].id}'s. If they are a class's, "
                "give the folder that holds them directly, with --layout plain."
            )
        if several := [row.student.label for row in overview.rows if row.chosen]:
            overview.notices.append(
                f"Not every file was marked for {some(several)}; the notes say which was."
            )
        overview.notices += self._decisions.notices
        for name, reason in self._intake.skipped.items():
            overview.flag(Flag(Concern.SKIPPED, reason, subject=name))

    def _class_files(self) -> dict[str, bytes]:
        files = {GRADES: grades_csv(self._overview)}
        if gradebook := self._decisions.gradebook:
            files[GRADEBOOK], account = gradebook.filled(
                {row.student.id: row.total for row in self._overview.rows}
            )
            self._overview.notices.append(account)
            for id, reason in gradebook.unmatched.items():
                self._overview.flag(Flag(Concern.UNMATCHED, reason, self._decisions.terms[id].student))
            for entry in gradebook.absent:
                self._overview.flag(Flag(Concern.ABSENT, "", subject=entry.label))
        if self._participants:
            files[FEEDBACK_ZIP] = self._feedback_zip()
        return files

    def _moodle_participants(self) -> dict[str, str]:
        """Moodle's participant id for each student who has one, from the download or from the worksheet."""
        gradebook = self._decisions.gradebook
        listed = gradebook.entries if gradebook and gradebook.lms == "Moodle" else {}
        downloaded = {s.id: s.id for s in self._intake.submissions if s.layout is Layout.MOODLE}
        return {id: entry.lms_id for id, entry in listed.items()} | downloaded

    def _feedback_zip(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for row in self._overview.rows:
                if row.total is not None and (participant := self._participants.get(row.student.id)):
                    info = zipfile.ZipInfo(moodle_feedback_name(row.student.name, participant))
                    page = self._output.path(row.student.feedback_path).read_bytes()
                    archive.writestr(info, page, zipfile.ZIP_DEFLATED, compresslevel=1)
        return buffer.getvalue()


def _holds_many(submission: Submission) -> bool:
    own = [file for file in submission.files if not {"autograder", "tests"} & set(file.parts)]
    return sum(file.name.lower().endswith(WORK_SUFFIXES) for file in own) >= MANY_FILES


def _hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
