"""The output folder, which knows the files that it wrote and remembers what a regrade needs.

A file's digest is recorded before the file is replaced, so after a kill at any moment both the old and
the new version are still known to be ours. Anything else at an output's path is the teacher's.
"""

import hashlib
import itertools
import json
import os
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from autograder.errors import InputError
from autograder.files import PARTIAL_SUFFIX, write_whole

STATE = ".grading-state.sqlite"
FORMAT_VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE memory (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE outcomes (student TEXT PRIMARY KEY, key TEXT, outcome TEXT);
CREATE TABLE files (name TEXT PRIMARY KEY, digest TEXT, previous TEXT, stamp TEXT);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class _Written(NamedTuple):
    digest: str
    previous: str | None
    stamp: str  # stands for all that the file was made from


class OutputFolder:
    """Nothing on disk changes before `start`."""

    def __init__(self, root: Path, assignment: str) -> None:
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is a file; --out takes a folder")
        self.root, self._assignment = root, assignment
        self.set_aside: list[str] = []  # the new names of outputs that the teacher had edited
        self._on_disk = (root / STATE).exists()
        self._open()

    def close(self) -> None:
        self._state.close()

    def refuse_others_files(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._written and os.path.lexists(self.path(name)):
                raise InputError(
                    f"{self.path(name)} is not from an earlier run in this folder and would be overwritten; "
                    "move it, or choose another --out"
                )

    def start(self) -> None:
        if not self._on_disk:
            self.root.mkdir(parents=True, exist_ok=True)
            self.close()
            self._on_disk = True
            self._open()
        self.remember(assignment=self._assignment)
        for folder in (self.root, self.root / "results", self.root / "feedback"):
            for partial in folder.glob(f".[0-9]*{PARTIAL_SUFFIX}"):
                partial.unlink()

    def path(self, name: str) -> Path:
        return self.root / os.fsdecode(name.encode())  # UTF-8 whatever the locale

    def recall(self, name: str, default: Any = None) -> Any:
        row = self._state.execute("SELECT value FROM memory WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def remember(self, **values: Any) -> None:
        with self._state:
            rows = [(name, json.dumps(value, default=vars)) for name, value in values.items()]
            self._state.executemany("REPLACE INTO memory VALUES (?, ?)", rows)

    def keys(self) -> dict[str, str]:
        """What each stored outcome was graded from, by student."""
        return dict(self._state.execute("SELECT student, key FROM outcomes"))

    def outcome(self, student: str) -> str:
        query = "SELECT outcome FROM outcomes WHERE student = ?"
        return str(self._state.execute(query, [student]).fetchone()[0])

    def store_outcome(self, student: str, key: str, outcome: str) -> None:
        with self._state:
            self._state.execute("REPLACE INTO outcomes VALUES (?, ?, ?)", [student, key, outcome])

    def is_current(self, name: str, stamp: str) -> bool:
        written = self._written.get(name)
        return written is not None and written.stamp == stamp and written.digest == self._digest(name)

    def write(self, files: Mapping[str, bytes], stamp: str = "") -> None:
        self.refuse_others_files(files)
        for name, content in files.items():
            previous = self._digest(name)
            if previous and not self._is_ours(name, previous):
                self._set_aside(name)
                previous = None
            self._written[name] = _Written(hashlib.sha256(content).hexdigest(), previous, stamp)
        with self._state:
            rows = [(name, *self._written[name]) for name in files]
            self._state.executemany("REPLACE INTO files VALUES (?, ?, ?, ?)", rows)
        for name, content in files.items():
            if self._written[name].digest != self._written[name].previous:
                write_whole(self.path(name), content)

    def remove_all_but(self, names: Iterable[str]) -> None:
        """Take away earlier outputs that no longer belong, so that none is handed back by mistake."""
        for name in self._written.keys() - set(names):
            if digest := self._digest(name):
                if self._is_ours(name, digest):
                    self.path(name).unlink()
                else:
                    self._set_aside(name)
            with self._state:
                self._state.execute("DELETE FROM files WHERE name = ?", [name])
            del self._written[name]

    def _open(self) -> None:
        try:
            self._state = sqlite3.connect(self.root / STATE if self._on_disk else ":memory:", timeout=1)
            # The lock lasts until the connection closes, and keeps a second run out of the folder.
            self._state.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "BEGIN EXCLUSIVE; COMMIT;"
            )
            version = self._state.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                self._state.executescript(SCHEMA)
            elif version != FORMAT_VERSION:
                raise sqlite3.DatabaseError("another version of autograder wrote it")
            self._written = {
                name: _Written(*row) for name, *row in self._state.execute("SELECT * FROM files")
            }
            assignment = self.recall("assignment", self._assignment)
        except sqlite3.Error as error:
            if hasattr(self, "_state"):
                self.close()
            if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                raise InputError(f"another run is grading into {self.root}; wait for it to end") from error
            raise InputError(
                f"cannot use {self.root / STATE} ({error}); "
                "choose another --out, and give any --overrides again"
            ) from error
        if assignment != self._assignment:
            self.close()
            raise InputError(f"{self.root} holds the results of {assignment}; choose another --out")
        # The folder may have come from someone else, and only its own files may ever be removed.
        self._written = {
            name: written
            for name, written in self._written.items()
            if not Path(name).anchor and ".." not in Path(name).parts
        }

    def _digest(self, name: str) -> str | None:
        try:
            return hashlib.sha256(self.path(name).read_bytes()).hexdigest()
        except FileNotFoundError:
            return None

    def _is_ours(self, name: str, digest: str) -> bool:
        return digest in self._written[name][:2]

    def _set_aside(self, name: str) -> None:
        stem, suffix = os.path.splitext(name)
        candidates = (f"{stem}.edited-{count}{suffix}" for count in itertools.count(1))
        free = next(candidate for candidate in candidates if not os.path.lexists(self.path(candidate)))
        self.path(name).rename(self.path(free))
        self.set_aside.append(free)
