"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

course_option = click.option(
    "--course",
    type=PATH,
    metavar="DIR",
    help="A folder with solutions/ and exercises/. Default: the built-in course.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
