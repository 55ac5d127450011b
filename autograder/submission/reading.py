"""Finds the work among what a student handed in, by its content."""

import json
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from autograder.files import decode
from autograder.submission.archives import (
    MAX_MEMBERS,
    Member,
    archive_members,
    is_archive,
    is_litter,
    refuse_if_large,
)
from autograder.submission.splitting import split
from autograder.submission.work import Cell, UnreadableWork, Work

__all__ = ["UnreadableWork", "Work", "archive_members", "read_files", "read_work"]

MAX_TOTAL_BYTES = 128 << 20
MAX_CODE_CHARACTERS = 500_000
MAX_NESTING = 4
MAX_CANDIDATES = 40
MAX_JSON_CONTAINERS = 1_000_000

_CODE_SUFFIXES = (".py", ".ipynb")
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_IMPORT_LINE = re.compile(r"^[ \t]*(?:import|from)[ \t].*", re.MULTILINE)
_WRITEFILE = re.compile(r"\s*%%(?:writefile|file)[ \t]+(?:\./)?(\w+)\.py[ \t]*\n")


@dataclass(frozen=True)
class _Source:
    path: str
    cells: tuple[Cell, ...]

    @property
    def is_script(self) -> bool:
        return bool(self.cells) and self.cells[0].number is None


def read_work(path: Path, names: Collection[str] = (), *, beside: bool = False) -> Work:
    """The work in a script, notebook, zip or folder. `names` are the question ids.

    With `beside`, a lone file may import the scripts next to it. That is for a student's own folder:
    in a class's folder they are other people's.
    """
    if path.is_dir():
        return _choose(*_sources(_folder_members(path)), names)
    if not path.is_file():
        raise UnreadableWork(f"There is no file at {path}.")
    work = _choose(*_sources([_file_member(path, path.name)]), names)
    if beside:
        scripts = [_file_member(file, file.name) for file in path.parent.glob("*.py") if file != path]
        scripts += [
            _file_member(file, f"{file.parent.name}/{file.name}") for file in _in_packages(path, work)
        ]
        modules = _helpers(_Source(path.name, work.cells), _sources(scripts)[0])
        work = replace(work, modules={**modules, **work.modules})
    return work


def read_files(files: Sequence[tuple[str, bytes]], names: Collection[str] = ()) -> Work:
    """The work among one student's files, given as (name, content)."""
    members = [Member(name, len(data), partial(bytes, data)) for name, data in files if not is_litter(name)]
    return _choose(*_sources(members), names)


def _in_packages(path: Path, work: Work) -> Iterator[Path]:
    for word in _imported_words(cell.source for cell in work.cells) - {"autograder"}:
        yield from (path.parent / word).glob("*.py")


def _file_member(path: Path, name: str) -> Member:
    def read() -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise UnreadableWork(f"{name} cannot be read: {error.strerror}.") from error

    return Member(name, path.stat().st_size if path.exists() else 0, read)


def _folder_members(folder: Path) -> Iterator[Member]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_litter(f"{name}/"))
        for path in (Path(parent, file) for file in sorted(files)):
            name = path.relative_to(folder).as_posix()
            # A link could point at the solutions or at a classmate's work.
            if path.is_file() and not path.is_symlink() and not is_litter(name):
                yield _file_member(path, name)


def _sources(members: Iterable[Member]) -> tuple[list[_Source], list[tuple[str, str]]]:
    """The scripts and notebooks among some files, and the path and reason of each file that is neither."""
    sources, refused = [], []
    count = total = 0
    pending = [(members, "", 0)]
    while pending:
        batch, prefix, depth = pending.pop()
        for member in batch:
            path = prefix + member.name
            count += 1
            if count > MAX_MEMBERS:
                raise UnreadableWork(f"The submission holds more than the limit of {MAX_MEMBERS:,} files.")
            try:
                refuse_if_large(path, member.size)
                refuse_if_large(f"With {path}, the submission", total + member.size, MAX_TOTAL_BYTES)
                total += member.size
                data = member.read()
                if not is_archive(data):
                    sources.append(_Source(path, _cells(path, data)))
                elif depth == MAX_NESTING:
                    raise UnreadableWork(f"{path} lies more than {MAX_NESTING} zips deep.")
                else:
                    inner = sorted(archive_members(data, path), key=lambda m: not _named_as_code(m.name))
                    pending.append((inner, f"{path}/", depth + 1))
            except UnreadableWork as error:
                refused.append((path, str(error)))
    return sources, refused


def _named_as_code(path: str) -> bool:
    return path.lower().endswith(_CODE_SUFFIXES)


def _cells(path: str, data: bytes) -> tuple[Cell, ...]:
    head = data[:2048]
    wide = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    if head.startswith((b"%PDF", b"{\\rtf")) or (not wide and len(_CONTROL.findall(head)) > len(head) / 50):
        raise UnreadableWork(f"{path} is not a Python script or a notebook.")
    text = decode(data).replace("\0", "").strip("\ufeff\x1a") if data else ""
    if not text.strip():
        raise UnreadableWork(f"{path} is empty.")
    cells = _notebook_cells(path, text) if re.match(r'\s*\{\s*("|$)', text) else (Cell(text),)
    if sum(len(cell.source) for cell in cells) > MAX_CODE_CHARACTERS:
        raise UnreadableWork(
            f"{path} holds more than the limit of {MAX_CODE_CHARACTERS:,} characters of code."
        )
    return cells


def _notebook_cells(path: str, text: str) -> tuple[Cell, ...]:
    if text.count("[") + text.count("{") > MAX_JSON_CONTAINERS:
        raise UnreadableWork(f"{path} is too large a notebook: clear its outputs and save it again.")
    try:
        notebook = json.loads(text, strict=False)
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        code = tuple(
            Cell(_cell_source(cell), number)
            for number, cell in enumerate(cells, 1)
            if cell.get("cell_type", "code") == "code"
        )
    except json.JSONDecodeError as error:
        raise UnreadableWork(
            f"{path} is a damaged notebook: it breaks off or is garbled at line {error.lineno}."
        ) from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UnreadableWork(f"{path} is not a notebook: it has no cells that can be read.") from error
    if not any(cell.source.strip() for cell in code):
        raise UnreadableWork(f"{path} is a notebook without any code.")
    return code


def _cell_source(cell: dict[str, Any]) -> str:
    source = "".join(cell.get("source") or cell.get("input") or "")
    return re.sub(r"\r\n?", "\n", source.encode(errors="replace").decode()).replace("\0", "")


def _imported_words(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(line for text in texts for line in _IMPORT_LINE.findall(text))))


def _helpers(main: _Source, sources: Sequence[_Source]) -> dict[str, str]:
    """The student's own modules that the main file imports, directly or through one another."""
    folder = posixpath.dirname(main.path)
    available: dict[str, str] = {}
    for source in sorted(sources, key=lambda source: -source.path.count("/")):
        if source.is_script and source.path != main.path and source.path.endswith(".py"):
            inside = source.path.removeprefix(f"{folder}/").removesuffix(".py").removesuffix("/__init__")
            parts = inside.split("/")
            if "autograder" not in parts[:-1]:
                # The bare name too, since a student may have put the folder on `sys.path`.
                available[".".join(parts)] = available[parts[-1]] = source.cells[0].source
    for cell in main.cells:
        if written := _WRITEFILE.match(cell.source):
            available[written[1]] = cell.source[written.end() :]
    modules: dict[str, str] = {}
    words: set[str] = set()
    found = {"": "\n".join(cell.source for cell in main.cells)}
    while available and found:
        words |= _imported_words(found.values())
        found = {name: available.pop(name) for name in list(available) if words.issuperset(name.split("."))}
        modules |= found
        if sum(map(len, modules.values())) > MAX_CODE_CHARACTERS:
            raise UnreadableWork(f"{main.path} imports more than {MAX_CODE_CHARACTERS:,} characters of code.")
    return modules


def _started(work: Work, names: Collection[str]) -> set[str]:
    """The answers that are more than stubs. With no names to go by, all such definitions."""
    bound = {
        name
        for piece in split([*work.cells, *map(Cell, work.modules.values())])
        for statement in piece.statements
        if not (statement.is_stub or statement.is_import)
        for name in statement.binds
    }
    return bound.intersection(names) if names else bound


def _candidates(sources: Sequence[_Source], names: Collection[str]) -> list[_Source]:
    """The files that speak of an answer; failing those, the ones that are named as code."""
    named = [source for source in sources if _named_as_code(source.path) or not source.is_script]
    if len(sources) == len(named) == 1:
        return named
    if not names:
        own = [source for source in named if not re.search(r"(^|/)(autograder|tests)/", source.path)]
        return own or named or list(sources)
    any_name = "|".join(map(re.escape, names))
    answer = re.compile(rf"^[ \t]*(?:def[ \t]+(?:{any_name})\b|(?:{any_name})[ \t]*[=:])", re.MULTILINE)
    return [source for source in sources if any(answer.search(cell.source) for cell in source.cells)] or named


def _choose(sources: Sequence[_Source], refused: Sequence[tuple[str, str]], names: Collection[str]) -> Work:
    """Most started answers; then no checkpoint; then a notebook or `.py`; then the most code."""
    lost = [why for path, why in refused if path.lower().endswith((*_CODE_SUFFIXES, ".zip"))]
    lost = [why for why in lost if not why.endswith("__init__.py is empty.")]
    candidates = _candidates(sources, names)
    if not candidates:
        reasons = lost or [why for _, why in refused if len(refused) == 1 and not sources]
        raise UnreadableWork(reasons[0] if reasons else "No Python script or notebook was handed in.")
    if len(candidates) > MAX_CANDIDATES:
        raise UnreadableWork(f"More than {MAX_CANDIDATES} files could be the work: hand in only one.")
    works = [Work(source.path, source.cells, _helpers(source, sources)) for source in candidates]
    notes = [f"Left out: {why}" for why in lost[:5]]
    if len(works) == 1:
        return replace(works[0], notes=tuple(notes))

    def merit(work: Work) -> tuple[Any, ...]:
        code = "".join(cell.source for cell in work.cells) + "".join(work.modules.values())
        is_checkpoint = ".ipynb_checkpoints/" in work.file
        return len(_started(work, names)), not is_checkpoint, _named_as_code(work.file), len(code), code

    best, *others = sorted(works, key=merit, reverse=True)
    started = _started(best, names)
    listed = ", ".join(work.file for work in others[:5]) + (" and others" if others[5:] else "")
    notes.append(f"Marked {best.file} (answers started: {len(started)}), and not {listed}.")
    for other in others[:5] if names else ():
        if only_there := _started(other, names) - started:
            notes.append(
                f"Only {other.file} answers {', '.join(sorted(only_there))}: keep all answers in one file."
            )
    return replace(best, notes=tuple(notes))
