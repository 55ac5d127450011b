"""`new`: starts an assignment that already works."""

import re
from pathlib import Path

from autograder.course.modules import MODULES
from autograder.errors import InputError
from autograder.files import write_whole

TEMPLATE = Path(__file__).with_name("template")


def scaffold(name: str, course: Path) -> Path:
    if not re.fullmatch(r"[^\W_][\w-]{0,63}", name) or name in (*MODULES, "public", "autograder"):
        raise InputError(f"{name!r} cannot name an assignment; use letters, digits, _ and -, as in week_6")
    folder = course / "solutions" / name
    if folder.exists():
        raise InputError(f"{folder} already exists; choose another name")
    title = re.sub("[_-]", " ", name).capitalize()
    for file in sorted(TEMPLATE.glob("*.*")):
        write_whole(folder / file.name, file.read_text(encoding="utf-8").replace("# Title", f"# {title}"))
    return folder
