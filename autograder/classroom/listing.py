"""The files in a folder or a class's zip: listed at once, and read later by whichever process grades them."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder.classroom.output import STATE
from autograder.errors import GraderError
from autograder.files import decode
from autograder.submission.archives import MAX_FILE_BYTES, Member, archive_members, is_litter
from autograder.submission.reading import MAX_TOTAL_BYTES, UnreadableWork


@dataclass(frozen=True, slots=True)
class File:
    name: str  # relative, with forward slashes; an empty folder's ends in one
    size: int
    path: str
    member: int | None = None  # its place in the zip at `path`
    problem: str = ""  # why it will not be read

    @property
    def parts(self) -> list[str]:
        return self.name.split("/")


class Reader:
    """Keeps zips open. A forked process needs its own, since an open file's position is shared."""

    def __init__(self) -> None:
        self._archives: dict[str, list[Member]] = {}

    def list_archive(self, path: Path) -> list[File]:
        members = self._archive(str(path))
        return [File(member.name, member.size, str(path), index) for index, member in enumerate(members)]

    def members(self, files: Sequence[File]) -> list[Member]:
        return [Member(file.name, file.size, partial(self.read, file)) for file in files]

    def read(self, file: File) -> bytes:
        if file.problem:
            raise UnreadableWork(f"{file.name} {file.problem}.")
        try:
            if file.member is not None:
                return self._archive(file.path)[file.member].read()
            with open(file.path, "rb") as opened:
                return opened.read(MAX_FILE_BYTES)
        except (UnreadableWork, OSError) as error:
            # The teacher's disk or download is at fault, so the student must not get a zero for it.
            raise GraderError(f"Could not read from {readable_name(file.path)}: {error}") from error

    def digest(self, files: Sequence[File]) -> str:
        """Changes whenever anything that could bear on the marks does."""
        digest, total = hashlib.sha256(), 0
        for file in files:
            digest.update(ascii((file.name, file.size)).encode())
            if file.size <= MAX_FILE_BYTES and total + file.size <= MAX_TOTAL_BYTES:
                total += file.size
                try:
                    digest.update(self.read(file))
                except (UnreadableWork, GraderError) as error:
                    digest.update(ascii(error).encode())
        return digest.hexdigest()

    def _archive(self, path: str) -> list[Member]:
        if path not in self._archives:
            self._archives[path] = list(archive_members(Path(path), path))
        return self._archives[path]


def list_file(path: Path) -> File:
    return File(readable_name(path.name), path.stat().st_size, str(path))


def list_folder(folder: Path, leave_out: Collection[Path]) -> list[File]:
    """Everything below a folder but litter, output folders and the teacher's own inputs."""
    return list(_walk(str(folder.resolve()), "", {str(path.resolve()) for path in leave_out}))


def readable_name(name: str) -> str:
    """A file's name as text, even where its bytes are not in this system's encoding."""
    return decode(os.fsencode(name)) if any("\udc80" <= character <= "\udcff" for character in name) else name


def _walk(folder: str, prefix: str, leave_out: Collection[str]) -> Iterator[File]:
    try:
        with os.scandir(folder) as scan:
            entries = {e.name: e for e in scan if not is_litter(f"{e.name}/" if e.is_dir() else e.name)}
    except PermissionError:
        if not prefix:
            raise
        yield File(prefix, 0, folder)  # reading it fails in turn, for this student alone
        return
    if prefix and not entries:
        yield File(prefix, 0, folder, problem="is an empty folder")
    for _, entry in sorted(entries.items()):
        name = prefix + readable_name(entry.name)
        if entry.path in leave_out:
            continue
        # A link at the top is the teacher's. A student's could point at the solutions or at a classmate.
        if entry.is_symlink() and prefix:
            yield File(name, 0, entry.path, problem="is a link, and links are not followed")
        elif entry.is_file():
            yield File(name, entry.stat().st_size, entry.path)
        elif not entry.is_dir():
            yield File(name, 0, entry.path, problem="is not an ordinary file")
        elif not os.path.exists(os.path.join(entry.path, STATE)):
            yield from _walk(entry.path, f"{name}/", leave_out)
