"""Says what differs from the last finished run: whose marks moved, who is new and who has gone."""

from collections.abc import Mapping
from typing import TypedDict

from autograder.reports.marks import Concern
from autograder.reports.overview import Flag, Move, Overview, some


class Published(TypedDict):
    total: float | None
    scores: dict[str, float | None]
    overridden_work: str  # the digest of the work that the teacher's overrides were given for


def note_changes(
    overview: Overview, earlier: Mapping[str, Published], digests: Mapping[str, str], overrides_given: bool
) -> dict[str, Published]:
    """Add the changes to the overview, and give what the next run compares with."""
    now: dict[str, Published] = {}
    for row in overview.rows:
        scores = dict(row.scores)
        work = digests[row.student.id] if row.overridden else ""
        if before := earlier.get(row.student.id):
            moved = tuple(id for id, score in scores.items() if score != before["scores"].get(id))
            if moved or row.total != before["total"]:
                overview.moves.append(Move(row.student, before["total"], row.total, moved))
            if work and before["overridden_work"] not in ("", work):
                detail = "The work has changed since you gave the override, which still applies."
                overview.flag(Flag(Concern.OLD_OVERRIDE, detail, row.student))
                work = work if overrides_given else before["overridden_work"]
        now[row.student.id] = Published(total=row.total, scores=scores, overridden_work=work)
    if earlier and (new := sorted(now.keys() - earlier.keys())):
        overview.notices.append(f"New since the last run: {some(new)}.")
    if gone := sorted(earlier.keys() - now.keys()):
        overview.notices.append(
            f"No longer among the submissions, so taken out of the results: {some(gone)}."
        )
    if earlier and not overview.moves:
        overview.notices.append("No mark moved.")
    return now
