import csv
import json

from autograder.authoring import cells
from autograder.authoring.handout import write_handout
from autograder.authoring.samples import write_sample
from autograder.course import Course
from tests.support import ROOT, autograder

COURSE = ROOT / "examples/statistics"
QUADRATICS = Course.at(COURSE).assignment("quadratics")


def test_a_variant_is_the_same_under_check_and_grade_and_cannot_be_copied(tmp_path):
    own = cells.solutions(QUADRATICS, "sample_a")
    assert own["complete_the_square"] != cells.solutions(QUADRATICS, "sample_b")["complete_the_square"]
    write_handout(QUADRATICS, tmp_path / "handout")
    write_sample(QUADRATICS, tmp_path / "handout/quadratics.py", own)
    assert json.loads(autograder("check", "--json", cwd=tmp_path / "handout").stdout)["passed"]

    write_sample(QUADRATICS, tmp_path / "class/sample_a.py", own)
    write_sample(QUADRATICS, tmp_path / "class/sample_b.py", own)
    write_sample(QUADRATICS, tmp_path / "class/renamed.py", cells.solutions(QUADRATICS, "sample_c"))
    blank = cells.solutions(QUADRATICS, "sample_d") | {"student_id": ""}
    write_sample(QUADRATICS, tmp_path / "class/sample_d.py", blank)
    done = autograder(
        "grade", "quadratics", "class", "--out", "out", "--course", COURSE, "--unconfined", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    with (tmp_path / "out/grades.csv").open(encoding="utf-8-sig") as file:
        totals = {row["student"]: float(row["total"]) for row in csv.DictReader(file)}
    assert totals == {"sample_a": 3, "sample_b": 0, "renamed": 3, "sample_d": 3}
    assert "classmate" in (tmp_path / "out/feedback/sample_b.html").read_text(encoding="utf-8")
    assert "sample_b" in done.stdout


def test_an_untouched_variant_asks_for_the_id_and_then_shows_the_task(tmp_path):
    write_handout(QUADRATICS, tmp_path)
    assert "student_id" in autograder("check", cwd=tmp_path).stdout
    write_sample(QUADRATICS, tmp_path / "quadratics.py", cells.stubs(QUADRATICS) | {"student_id": "sample_a"})
    assert QUADRATICS.derivations[0].problem.prompt("sample_a") in autograder("check", cwd=tmp_path).stdout
