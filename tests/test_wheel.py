"""The built wheel works on its own, away from the checkout."""

import csv
import shutil
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from autograder.course import Course
from tests.support import ROOT, autograder


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with zipfile.ZipFile(
        next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))
    ) as wheel:
        wheel.extractall(folder)
    return folder


def grades(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def test_the_demo_grades_a_varied_class(site, tmp_path):
    done = autograder("demo", "--out", "out", cwd=tmp_path, env={"PYTHONPATH": str(site)})
    assert done.returncode == 0, done.stderr
    assert "report.html" in done.stdout
    rows = grades(tmp_path / "out")
    assert len({row["total"] for row in rows.values()}) > 5
    assert rows["sample_01"]["total"] == rows["sample_01"]["possible"]
    loop = rows["sample_endless_loop"]
    assert (
        float(loop["possible"]) - float(loop["total"])
        == Course.at(None).assignment("least_squares").code["normal_equations"].points
    )


@pytest.mark.parametrize("name", Course.at(None).names())
def test_solutions_get_full_marks_and_stubs_none(site, tmp_path, name):
    (tmp_path / "class").mkdir()
    for kind in ("solutions", "exercises"):
        for suffix in ("py", "ipynb"):
            file = site / "autograder/builtin" / kind / name / f"{name}.{suffix}"
            shutil.copy(file, tmp_path / "class" / f"{kind}_{suffix}.{suffix}")
    arguments = ["grade", name, "class", "--out", "out", "--unconfined", "--jobs", 1]
    done = autograder(*arguments, cwd=tmp_path, env={"PYTHONPATH": str(site)})
    assert done.returncode == 0, done.stderr
    shares = {
        student: float(row["total"]) / float(row["possible"])
        for student, row in grades(tmp_path / "out").items()
    }
    assert shares == {"solutions_py": 1, "solutions_ipynb": 1, "exercises_py": 0, "exercises_ipynb": 0}
