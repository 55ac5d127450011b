"""The student's commands."""

import sys
from pathlib import Path

import click

from autograder.cli.options import PATH, course_option, json_option


@click.command()
@click.argument("file", type=PATH, required=False)
@click.option("--question", "-q", metavar="ID", help="Check this question alone.")
@click.option("--watch", is_flag=True, help="Check again at every save.")
@json_option
@course_option
def check(file: Path | None, question: str | None, watch: bool, as_json: bool, course: Path | None) -> None:
    """Run the public checks on a script or notebook.

    Inside a handout, FILE defaults to the lesson file that you have worked in.
    """
    from autograder.student.check import check, check_at_every_save

    passed = (check_at_every_save if watch else check)(file, question, as_json, course)
    sys.exit(0 if passed else 1)


@click.command()
@click.argument("question")
@course_option
def hint(question: str, course: Path | None) -> None:
    """Show the next hint for a question."""
    from autograder.student.hints import next_hint

    click.echo(next_hint(question, course))


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE...")
@click.option(
    "--question", "-q", metavar="ID", help="Mark them as answers to this question, or ASSIGNMENT/ID."
)
@click.option("--student", default="", metavar="ID", help="Whose variant of the question to use.")
@json_option
@course_option
def derive(
    files: tuple[Path, ...], question: str | None, student: str, as_json: bool, course: Path | None
) -> None:
    """Judge derivations line by line.

    Each FILE holds LaTeX, Markdown or plain text; - reads standard input.
    """
    from autograder.student.derive import derive

    sys.exit(0 if derive(files, question, student, as_json, course) else 1)
