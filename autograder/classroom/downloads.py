"""Sorts a folder, an LMS download or a single file into students' submissions."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from autograder.classroom.listing import File, Reader, list_file, list_folder, readable_name
from autograder.classroom.lms_names import Layout, Origin, origin
from autograder.errors import GraderError, InputError
from autograder.reports.overview import some
from autograder.submission.reading import MAX_TOTAL_BYTES, UnreadableWork, read_members

WORK_SUFFIXES = (".py", ".ipynb", ".zip")
HANDOUT_MARKER = "autograder/__init__.py"
# Only one student's work has these at its top: a handout, and Otter's export.
ONE_STUDENT_MARKERS = {HANDOUT_MARKER, "__zip_filename__", ".OTTER_LOG"}
MOST_FILES_OF_ONE_STUDENT = 8


@dataclass(frozen=True, slots=True)
class Submission:
    id: str
    files: tuple[File, ...]
    layout: Layout = Layout.PLAIN
    name: str = ""
    late: bool = False


@dataclass(frozen=True)
class Intake:
    kind: str  # what the input was taken for, in words
    submissions: list[Submission]
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by file name


def find_submissions(
    source: Path, names: Collection[str], leave_out: Collection[Path] = (), layout: Layout | None = None
) -> Intake:
    """`names` are the assignment's answers. Without a `layout`, it is told from the files' names."""
    if not (source.is_dir() or source.is_file()):
        raise InputError(f"{source}: there is no such file or folder")
    reader, is_zip = Reader(), source.is_file() and source.suffix.lower() == ".zip"
    if source.is_dir():
        files = list_folder(source, leave_out)
    else:
        files = _unwrapped(reader.list_archive(source)) if is_zip else [list_file(source)]
    if not files:
        raise InputError(f"{source} is empty: it holds no submission")
    if layout is not Layout.PLAIN:
        files = _with_downloads_opened(files, reader)
    if layout is None and (layout := _layout(files)) is Layout.PLAIN:
        if source.is_dir() and any(file.name == HANDOUT_MARKER for file in files):
            return Intake(
                "one student's work", [Submission(readable_name(source.resolve().name), tuple(files))]
            )
        if is_zip and any(map(_is_work, files)) and _is_one_student(files, names, reader):
            layout = _layout(files := [list_file(source)])
    intake = _sorted_out(files, layout, names, reader)
    if intake.submissions:
        return intake
    if source.is_dir() or is_zip:
        raise InputError(f"{source} holds no script, notebook or zip, only {some(list(intake.skipped))}")
    raise InputError(f"{source} is not a submission: it is no Python script, notebook or zip")


def _is_work(file: File) -> bool:
    return file.name.lower().endswith(WORK_SUFFIXES) and not file.name.startswith(".")


def _layout(files: Sequence[File]) -> Layout:
    """Moodle's names are unmistakable. Canvas's count when at least half of the work bears them."""
    if any(origin(file.name, Layout.MOODLE) for file in files):
        return Layout.MOODLE
    canvas = {file.parts[0]: found for file in files if (found := origin(file.name, Layout.CANVAS))}
    others = {file.parts[0] for file in files if _is_work(file)} - canvas.keys()
    return Layout.CANVAS if len(canvas) >= len(others) and _are_canvas_ids(canvas.values()) else Layout.PLAIN


def _are_canvas_ids(origins: Collection[Origin]) -> bool:
    """People's own names have numbers too, as `exercise_1_1_ada.py` and `ada_2026_1_hw.py` do."""
    people = {(found.student, found.name) for found in origins}
    students = {student for student, _ in people}
    attachments = [found.order for found in origins if found.order]
    if len(students) == 1 and (
        len(attachments) > MOST_FILES_OF_ONE_STUDENT or min(attachments, default=100) < 100
    ):
        return False
    return 0 < len(students) == len(people) and len(attachments) == len(set(attachments))


def _with_downloads_opened(files: list[File], reader: Reader) -> list[File]:
    """A folder may hold LMS downloads, zipped or not, and no other work. Later ones add to earlier ones."""
    entries = defaultdict(list)
    for file in files:
        entries[file.parts[0]].append(file)
    holders = {name for name, inside in entries.items() if any(map(_is_work, inside))}
    if any(_is_lms_name(entries[name][0].name) for name in holders):
        return files
    opened: dict[tuple[str, int], File] = {}
    for name, inside in entries.items():
        if name in holders:
            if name.lower().endswith(".zip") and inside[0].name == name and inside[0].size:
                with suppress(UnreadableWork):
                    inside = reader.list_archive(Path(inside[0].path)) if inside[0].member is None else inside
            layout = _layout(inside := _unwrapped(inside))
            students = {found.student for file in inside if (found := origin(file.name, layout))}
            if len(students) < min(len(holders), 2):
                return files
        opened |= {(file.name, file.size): file for file in inside}
    return list(opened.values())


def _is_lms_name(path: str) -> bool:
    return any(origin(path, layout) for layout in Layout)


def _unwrapped(files: list[File]) -> list[File]:
    """Zipping a folder puts the folder in."""
    while files and not _is_lms_name(files[0].name):
        if not all(file.name.startswith(f"{files[0].parts[0]}/") for file in files):
            break
        files = [replace(file, name=file.name.partition("/")[2]) for file in files]
    return files


def _is_one_student(files: Sequence[File], names: Collection[str], reader: Reader) -> bool:
    """A zip is one student's when all else in it is scripts that are imported, or that answer nothing."""
    work = [file for file in files if _is_work(file) and not file.name.startswith("tests/")]
    owners = {_plain_owner(file) for file in work}
    if len(owners) <= 1 or any(file.name in ONE_STUDENT_MARKERS for file in files):
        return True
    if len(owners) > MOST_FILES_OF_ONE_STUDENT or sum(file.size for file in work) > MAX_TOTAL_BYTES:
        return False
    imported, answering, scripts = set(), set(), set()
    for file in work:
        try:
            text = reader.read(file).decode(errors="replace")
        except GraderError:
            return False
        imported.update(re.findall(r"(?:import|from) +(\w+)", text))
        if any(name in text for name in names):
            answering.add(_plain_owner(file))
        elif text and re.fullmatch(r"[^/]+\.py", file.name):
            scripts.add(_plain_owner(file))
    return len(answering - imported) == 1 and owners <= answering | imported | scripts


def _sorted_out(files: Sequence[File], layout: Layout, names: Collection[str], reader: Reader) -> Intake:
    owned: defaultdict[str, list[tuple[Origin, File]]] = defaultdict(list)
    skipped = {}
    for file in files:
        found = origin(file.name, layout)
        if found is None and file.name.startswith("."):
            skipped[file.parts[0]] = "Its name starts with a dot, which hides it."
        else:
            found = found or Origin(_plain_owner(file), file.name)
            owned[found.student].append((found, file))
    spellings = Counter(unicodedata.normalize("NFC", id) for id in owned)
    submissions = []
    for id, own in sorted(owned.items()):
        # The last of equally complete files is marked: the latest upload, or one that the teacher added.
        own.sort(key=lambda pair: (pair[0].layout is Layout.PLAIN, pair[0].order, _naturally(pair[0].file)))
        own_files = _as_handed_in(own)
        latest = next((found for found, _ in reversed(own) if found.layout is not Layout.PLAIN), own[0][0])
        looks_like_work = any("/" in file.name or _is_work(file) for file in own_files)
        if latest.layout is not Layout.PLAIN or looks_like_work or _holds_work(own_files, names, reader):
            # macOS stores accents and Hangul in pieces, which Excel would show as pieces.
            id = composed if spellings[composed := unicodedata.normalize("NFC", id)] == 1 else id
            name = unicodedata.normalize("NFC", latest.name)
            submissions.append(Submission(id, own_files, latest.layout, name, latest.late))
        else:
            skipped |= {file.name: "It is no Python script, notebook or zip." for file in own_files}
    if layout is not Layout.PLAIN:
        return Intake(f"a {layout.title()} download", submissions, skipped)
    return Intake("plain files and folders" if len(files) > 1 else "one student's work", submissions, skipped)


def _naturally(name: str) -> list[str]:
    """Sorts `hw.py`, `hw (2).py` and `hw (10).py` in that order."""
    return [
        part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name.rpartition(".")[0])
    ]


def _as_handed_in(own: Sequence[tuple[Origin, File]]) -> tuple[File, ...]:
    """Under the student's own names, so that one can import another. The latest keeps a shared name."""
    latest = {found.file: file for found, file in own}
    return tuple(
        replace(file, name=found.file) if found.file and latest[found.file] is file else file
        for found, file in own
    )


def _plain_owner(file: File) -> str:
    return file.parts[0] if len(file.parts) > 1 else PurePosixPath(file.name).stem


def _holds_work(files: Sequence[File], names: Collection[str], reader: Reader) -> bool:
    """Whether files with other endings hold answers all the same, as `ada.ipynb.txt` may."""
    try:
        read_members(reader.members(files), names)
    except (UnreadableWork, GraderError):
        return False
    return True
