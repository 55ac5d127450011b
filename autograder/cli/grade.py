"""The `grade` command."""

import signal
from pathlib import Path
from typing import Any

import click

from autograder.cli.options import PATH, course_option


def _percentage(text: str) -> float:
    try:
        return float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        raise ValueError(f"{text!r} is not a percentage") from None


@click.command()
@click.argument("assignment")
@click.argument("submissions", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder for the results.")
@click.option(
    "--gradebook", type=PATH, metavar="FILE", help="A Canvas, Moodle or Brightspace sheet to fill in."
)
@click.option("--column", metavar="NAME", help="The gradebook's column to fill, where several could fit.")
@click.option("--overrides", type=PATH, metavar="FILE", help="A sheet with student,question,score,comment.")
@click.option(
    "--late-penalty",
    "late_percent",
    type=_percentage,
    metavar="PERCENT",
    help="Take this share off the marks of work that the LMS flags late.",
)
@click.option(
    "--layout",
    type=click.Choice(["plain", "canvas", "moodle"], case_sensitive=False),
    help="How files are named. Default: tell from the names.",
)
@click.option(
    "--jobs", type=click.IntRange(1, 256), metavar="N", help="Processes. Default: one a core, up to 8."
)
@click.option("--fresh", is_flag=True, help="Grade everything again, changed or not.")
@click.option("--unconfined", is_flag=True, help="Let students' code reach your files and the network.")
@course_option
def grade(assignment: str, submissions: Path, unconfined: bool, **options: Any) -> None:
    """Grade a folder, an LMS zip or one file.

    Run it again with the same --out to regrade. Only what has changed is redone, and --overrides,
    --gradebook and --late-penalty stay in force until you give them again.
    """
    from autograder.classroom.run import GradeRequest, grade_class
    from autograder.reports.class_summary import print_summary

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    print_summary(grade_class(GradeRequest(assignment, submissions, confine=not unconfined, **options)))
