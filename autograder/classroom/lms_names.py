"""What Canvas and Moodle say in the file names of their bulk downloads."""

import re
from dataclasses import dataclass
from enum import StrEnum


class Layout(StrEnum):
    PLAIN = "plain"
    CANVAS = "canvas"
    MOODLE = "moodle"


@dataclass(frozen=True)
class Origin:
    """Whose a file is."""

    student: str
    file: str  # its name as the student gave it
    layout: Layout = Layout.PLAIN
    name: str = ""
    late: bool = False
    order: int = 0  # higher for a later upload


# Canvas strips `_digits_` from people's names, so the first such pair holds the ids.
_CANVAS = re.compile(
    r"(?:(?:LATE_)?anon_(?P<code>[A-Za-z0-9]+)|(?P<name>[^/]*?)(?:_LATE)?_(?P<user>[1-9][0-9]*))"
    r"_(?:(?P<attachment>[1-9][0-9]{0,20})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))",
    re.DOTALL,
)
_MOODLE = re.compile(r"([^/]*?)_([0-9]+)_assignsubmission_[a-z]+(?:_?/|_)(.*)", re.DOTALL)


def origin(path: str, layout: Layout) -> Origin | None:
    """Read a path as this LMS writes it. Only its first part counts: students choose the rest."""
    if layout is Layout.MOODLE and (match := _MOODLE.fullmatch(path)):
        return Origin(match[2], match[3], layout, match[1])
    if layout is Layout.CANVAS and (match := _CANVAS.fullmatch(path)):
        return Origin(
            student=match["code"] or match["user"],
            file=match["file"] or match["entry"],
            layout=layout,
            name=match["name"] or "",
            late="_LATE_" in "_" + path[: match.start("code" if match["code"] else "user")],
            order=int(match["attachment"] or 0),
        )
    return None


def moodle_feedback_name(name: str, participant: str) -> str:
    """Moodle splits the folder's name at underscores, and takes the second part for the id."""
    name = re.sub(r'[_<>:"/\\|?*\x00-\x1f]', " ", name).strip(" .~") or "Participant"
    return f"{name}_{participant}_assignsubmission_file_/feedback.html"
