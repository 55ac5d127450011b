"""Do marks depend on the run? Grades one class, a tenth of it misbehaving, in four ways and compares.

python -m tests.benchmarks.steadiness [--students 1000] [--assignment least_squares]
"""

import argparse
import csv
import itertools
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from autograder.authoring import cells
from autograder.authoring.samples import write_sample, write_sample_class
from autograder.course import Course
from autograder.files import PARTIAL_SUFFIX
from autograder.submission.sandbox import confinement_problem

MISBEHAVIOURS = {
    "loop": "while True:\n        pass",
    "exit": "import sys\n    sys.exit(0)",
    "hard_exit": "import os\n    os._exit(0)",
    "abort": "import os\n    os.abort()",
    "interrupt": "raise KeyboardInterrupt",
    "recursion": "return (lambda f: f(f))(lambda f: f(f))",
    "memory": "return bytearray(1 << 40)",
    "input": "return input()",
    "syntax": "return (",
    "corrupt": None,
}


def write_class(assignment, folder, students, seed):
    """Each misbehaving student spoils one code answer, or hands in a notebook that breaks off."""
    unruly = students // 10
    write_sample_class(assignment, folder, students - unruly, seed)
    solutions = cells.solutions(assignment)
    kinds, questions = itertools.cycle(MISBEHAVIOURS.items()), list(assignment.code)
    for number, (kind, body) in zip(range(unruly), kinds, strict=False):
        file = folder / f"sample_{kind}_{number}{('.py', '.ipynb')[number // len(MISBEHAVIOURS) % 2]}"
        question = questions[number // len(MISBEHAVIOURS) % len(questions)]
        if body is None:
            file.with_suffix(".ipynb").write_text(
                cells.notebook(assignment, solutions)[:300], encoding="utf-8"
            )
        else:
            answer = f"def {question}(*arguments, **options):\n    {body}"
            write_sample(assignment, file, solutions | {question: answer})


def start(assignment, submissions, out, jobs=2):
    """Start `grade` in a process group of its own, as a shell would."""
    command = [sys.executable, "-m", "autograder", "grade", assignment.name, submissions, "--out", out]
    command += ["--course", assignment.folder.parents[1], "--jobs", str(jobs)]
    command += ["--unconfined"] if confinement_problem() else []
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", start_new_session=True
    )


def finish(run, out):
    """The rows of grades.csv, once the run has ended well."""
    errors = run.communicate()[1]
    assert run.returncode == 0, errors
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def interrupt(run, out, after, stop):
    """Call `stop` once so many students are done. Gives the run's processes that outlive it."""
    while len(list(out.glob("results/*.json"))) < after:
        assert run.poll() is None, "the run ended before it could be interrupted"
        time.sleep(0.02)
    family = psutil.Process(run.pid).children(recursive=True)
    stop()
    run.wait()
    deadline = time.monotonic() + 10
    while (strays := list(filter(_is_running, family))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return strays


def _is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def cpu_load():
    burners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        yield
    finally:
        for burner in burners:
            burner.kill()
            burner.wait()


def graded_four_ways(assignment, submissions, scratch):
    """Yields the name of each way and its rows."""
    for jobs in (1, 2):
        out = scratch / f"jobs-{jobs}"
        yield f"--jobs {jobs}", finish(start(assignment, submissions, out, jobs), out)
    out = scratch / "loaded"
    with cpu_load():
        rows = finish(start(assignment, submissions, out), out)
    yield "under CPU load", rows
    out = scratch / "killed"
    run = start(assignment, submissions, out)
    assert not interrupt(run, out, len(rows) // 2, run.kill), "processes outlived the kill"
    run.communicate()
    rows = finish(start(assignment, submissions, out), out)
    assert not list(out.rglob(f"*{PARTIAL_SUFFIX}"))
    yield "killed half-way and run again", rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--assignment", default="least_squares")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    assignment = Course.at(None).assignment(options.assignment)
    first, steady = None, True
    with tempfile.TemporaryDirectory() as folder:
        submissions = Path(folder, "submissions")
        write_class(assignment, submissions, options.students, options.seed)
        began = time.monotonic()
        for way, rows in graded_four_ways(assignment, submissions, Path(folder)):
            first = first or rows
            differing = [(a, b) for a, b in zip(first, rows, strict=True) if a != b]
            faults = sum(row["status"] == "grader_fault" for row in rows)
            seconds, began = time.monotonic() - began, time.monotonic()
            print(
                f"{way:<30} {len(rows)} rows, {len(differing)} differ, {faults} faults, {seconds:.0f} s",
                flush=True,
            )
            for pair in differing[:5]:
                print(*pair, sep="\n")
            steady = steady and not differing and not faults
    sys.exit(0 if steady else 1)


if __name__ == "__main__":
    main()
