"""The teacher's commands, other than `grade`."""

from pathlib import Path

import click

from autograder.cli.options import PATH, course_option


@click.command()
@click.option("--out", type=PATH, default=Path("demo-results"), show_default=True, metavar="DIR")
def demo(out: Path) -> None:
    """Grade a sample class, and say where the report is."""
    from autograder.demo import run_demo

    run_demo(out)


@click.command("list")
@course_option
def list_assignments(course: Path | None) -> None:
    """Show the assignments, their questions and their points."""
    from autograder.course import Course
    from autograder.reports.terminal import assignment_table

    click.echo("\n\n".join(map(assignment_table, Course.at(course).assignments())))


@click.command()
@click.argument("assignment")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder to write.")
@course_option
def handout(assignment: str, out: Path, course: Path | None) -> None:
    """Write the folder that students get. Never overwrites work."""
    from autograder.authoring.handout import write_handout
    from autograder.course import Course

    write_handout(Course.at(course).assignment(assignment), out)
    click.echo(f"Wrote the handout to {out}. Students start with its README.md.")


@click.command()
@click.argument("assignment")
@click.option("--out", type=PATH, required=True, metavar="FILE.zip", help="The zip to write.")
@course_option
def bundle(assignment: str, out: Path, course: Path | None) -> None:
    """Write Otter's autograder zip, for Gradescope and `otter run`."""
    from autograder.authoring.bundle import write_bundle
    from autograder.course import Course

    write_bundle(Course.at(course).assignment(assignment), out)
    click.echo(f"Wrote {out}. It holds the solutions, so keep it from students.")
