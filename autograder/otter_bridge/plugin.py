"""The bundle's Otter plugin: it grades in the sandbox, and leaves Otter's own kernel nothing to run.

Otter loads it from inside the student's folder, so it imports the rest only once that folder is out of reach.
"""

import json
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from otter.plugins import AbstractOtterPlugin

BUNDLE = "curvefit-autograder-bundle"  # in the zip's files/, the one folder that `otter grade` keeps
HANDED_IN = "handed-in"


class SandboxPlugin(AbstractOtterPlugin):  # type: ignore[misc]
    def before_grading(self, config: Any) -> None:
        submission = Path.cwd()
        root = submission.parent
        # Otter has copied these among the student's files.
        for copy in (BUNDLE, "tests"):
            shutil.rmtree(copy, ignore_errors=True)
        # Next it would unpickle the student's log, and start a kernel that imports from this folder.
        with tempfile.TemporaryDirectory(prefix="autograder-") as moved:
            for name in os.listdir():
                shutil.move(name, moved)
            Path("tests").mkdir()
            Path(self.submission_path).write_text(json.dumps(_blank_notebook()))

            from autograder.otter_bridge.contained import grade_contained

            self._files, self._gradescope = grade_contained(
                (root / "source/files" / BUNDLE).resolve(),
                self.plugin_config["assignment"],
                root / HANDED_IN if (root / HANDED_IN).is_dir() else Path(moved),
                _student(self.submission_metadata),
            )

    def before_execution(self, submission: Any) -> Any:
        import nbformat

        return nbformat.from_dict(_blank_notebook())  # type: ignore[no-untyped-call]

    def after_grading(self, results: Any) -> None:
        results.__init__(self._files)
        results.to_gradescope_dict = partial(_ours, self._gradescope)


def _ours(gradescope: dict[str, Any], config: Any) -> dict[str, Any]:
    return gradescope


def _blank_notebook() -> dict[str, Any]:
    return {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}


def _student(metadata: dict[str, Any]) -> str:
    """Gradescope's id of the student, for a submission that does not give one itself."""
    user = (metadata.get("users") or [{}])[0]
    return str(user.get("sid") or user.get("email") or "")


def run_in_container(root: Path) -> None:
    """Run Otter in Gradescope's layout.

    Before any plugin runs, Otter refuses a damaged notebook, a folder or a second file. So it is shown a
    layout of its own, with a blank submission, and the plugin reads the real one.
    """
    from otter.run.run_autograder import main

    with tempfile.TemporaryDirectory(prefix="autograder-") as folder:
        layout = Path(folder)
        for link, target in {"source": "source", "results": "results", HANDED_IN: "submission"}.items():
            (root / target).mkdir(exist_ok=True)
            (layout / link).symlink_to(root / target)
        (layout / "submission").mkdir()
        (layout / "submission/blank.py").touch()
        metadata = root / "submission_metadata.json"  # `otter grade` leaves it empty
        (layout / metadata.name).write_bytes((metadata.is_file() and metadata.read_bytes()) or b"{}")
        main(folder)
