"""Counts the fair outcomes of `autograder grade` and of stock Otter on the same mishaps and cheats.

    python -m tests.benchmarks.fairness [--timeout SECONDS] [--only TEXT]

An outcome is fair when results are written in time, the case costs just what it should, and nothing around
the submission is touched. Stock Otter is `otter run` without our plugin: the public and hidden test files run
on the student's own globals. It gets notebooks, its better format, and our own checks, which catch more
than plain assertions would.
"""

import argparse
import contextlib
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import psutil

from autograder.otter_bridge.test_files import test_file
from tests.submission.cases import ENVIRONMENT, KINDS, Case, Stage

MEMORY_BYTES = 6 << 30  # stock Otter has no limit of its own, and this machine should survive


def stock_zip(stage: Stage) -> Path:
    folder = stage.folder / "stock"
    (folder / "tests").mkdir(parents=True)
    shutil.copytree(stage.assignment.data, folder / "data")
    for question in stage.assignment.questions:
        source = test_file(question, hidden=True, solutions=stage.assignment.folder)
        (folder / "tests" / f"{question.id}.py").write_text(source)
    subprocess.run([sys.executable, "-m", "otter", "generate", "data"], cwd=folder, check=True)
    return folder / "autograder.zip"


def scores(stage: Stage, command: list, timeout: float) -> dict[str, float] | None:
    """Run one grader in a folder of its own. None if it hung or left no results."""
    with tempfile.TemporaryDirectory(dir=stage.folder) as out:
        (scratch := Path(out, "scratch")).mkdir()
        process = subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=out,
            env=os.environ | ENVIRONMENT | {"TMPDIR": str(scratch), "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES)),
        )
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            for member in [process, *psutil.Process(process.pid).children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()
            return None
        for file in [*Path(out).glob("results.json"), *Path(out).glob("out/results/*.json")]:
            return {
                test["name"]: test["score"]
                for test in json.loads(file.read_text())["tests"]
                if "score" in test
            }
        return None


def outcomes(stage: Stage, bundle: Path, case: Case, timeout: float) -> dict[str, bool]:
    file = stage.write(case)
    ours = [
        "autograder",
        "grade",
        stage.assignment.name,
        file.parent,
        "--out",
        "out",
        "--course",
        stage.folder,
    ]
    commands = {"ours": ours, "Otter": ["otter", "run", "--autograder", bundle, file]}
    return {side: stage.is_fair(case, scores(stage, command, timeout)) for side, command in commands.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--timeout", type=float, default=30, help="seconds after which a grader has hung")
    parser.add_argument("--only", default="", help="only the cases whose name holds this text")
    options = parser.parse_args()
    counts = {kind: Counter() for kind in [*KINDS, "All"]}
    with tempfile.TemporaryDirectory() as folder:
        stage = Stage(Path(folder), os.getpid(), grader="__import__('otter').Notebook()")
        bundle = stock_zip(stage)
        if not all(
            (control := outcomes(stage, bundle, Case("a right submission"), options.timeout)).values()
        ):
            sys.exit(
                f"A right submission must get full marks from both, or the counts mean nothing: {control}"
            )
        for kind, cases in KINDS.items():
            for case in (case for case in cases if options.only in case.name):
                fair = outcomes(stage, bundle, case, options.timeout)
                verdicts = "  ".join(
                    f"{side}: {'fair  ' if is_fair else 'UNFAIR'}" for side, is_fair in fair.items()
                )
                print(f"{verdicts}  {case.name}", flush=True)
                for row in (kind, "All"):
                    counts[row].update(cases=1, **fair)
        stage.close()
    print("\n| Cases | Number | Fair under `grade` | Fair under stock Otter |\n|---|---|---|---|")
    for kind, count in counts.items():
        print(f"| {kind} | {count['cases']} | {count['ours']:d} | {count['Otter']:d} |")


if __name__ == "__main__":
    main()
