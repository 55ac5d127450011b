"""Marks for other programs: `grades.csv`, and each student's results in Gradescope's format."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from autograder.reports.marks import LATE_PENALTY, Marksheet
from autograder.reports.overview import Overview
from autograder.reports.text import number, printable

FORMULA_STARTS = ("=", "+", "-", "@")
NO_MARK = "The grader failed on this submission, so it has no mark yet. That is not the student's fault."


def csv_bytes(rows: Iterable[Sequence[str]]) -> bytes:
    """Comma-separated UTF-8, with the byte-order mark that Excel needs wherever the text is not ASCII."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    text = buffer.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")


def as_text(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell


def grades_csv(overview: Overview) -> bytes:
    paper = overview.paper
    extras = ["name", "late", LATE_PENALTY, "file", "feedback", "notes"]
    extras = [f"{extra}_" if extra in paper.points else extra for extra in extras]
    rows = [["student", *paper.points, "total", "possible", "status", *extras]]
    for row in overview.rows:
        overridden = [f"Overridden: {', '.join(row.overridden)}."] if row.overridden else []
        rows.append(
            [
                as_text(row.student.id),
                *(
                    "" if mark is None else number(mark)
                    for mark in (*row.scores.values(), row.total, paper.possible)
                ),
                row.status,
                as_text(row.student.name),
                "yes" if row.late else "",
                number(row.penalty) if row.penalty else "",
                as_text(row.file),
                row.student.feedback_path,
                as_text(" ".join([*row.notes, *overridden])),
            ]
        )
    return csv_bytes(rows)


def results_json(sheet: Marksheet) -> bytes:
    """Otter's results, with the teacher's overrides and the late penalty put in."""
    results: dict[str, Any] = dict(sheet.outcome.gradescope)
    remarks = [results.get("output"), sheet.outcome.unreadable]
    if sheet.outcome.fault:
        results["tests"] = [
            {"name": id, "max_score": points, "output": NO_MARK} for id, points in sheet.paper.points.items()
        ]
        remarks.append(NO_MARK)
    results["tests"] = [_overridden(test, sheet) for test in results["tests"]]
    if sheet.penalty:
        remarks.append(f"Late: {number(sheet.late_percent)}% off, which is {number(sheet.penalty)}.")
    if sheet.total is not None:
        results["score"] = sheet.total
    if any(remarks):
        results["output"] = "\n".join(dict.fromkeys(filter(None, remarks)))
    return json.dumps(results).encode()


def _overridden(test: dict[str, Any], sheet: Marksheet) -> dict[str, Any]:
    override = sheet.terms.overrides.get(test["name"])
    if override is None:
        return test
    remark = f"Your teacher set this mark to {number(override.score)}. {override.comment}".rstrip()
    status = "passed" if override.score >= test["max_score"] else "failed"
    return {**test, "score": override.score, "status": status, "output": f"{remark}\n\n{test['output']}"}
