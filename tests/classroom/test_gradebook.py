import csv
import io

import openpyxl
import pytest

from autograder.classroom.downloads import Submission
from autograder.classroom.gradebook import Gradebook, read_gradebook
from autograder.classroom.lms_names import Layout
from autograder.errors import InputError
from tests.classroom.support import PAPER, cells

CANVAS = [
    ["Student", "ID", "SIS User ID", "Section", "Essay (7)", "Sums and squares (8)", "Current Score"],
    ["", "", "", "", "", "Manual Posting", ""],
    ["    Points Possible", "", "", "", "20.00", "10.00", "(read only)"],
    ["Østergård, Sample", "101", "00042", "A", "17.50", "", "=1"],
    ["Sample, Sam", "102", "00043", "A", "", "1.00", ""],
    ["Sample, Sam", "103", "00044", "B", "", "EX", ""],
    ["Example, Eve", "104", "00045", "B", "", "4.00", ""],
]
TOTALS = {"101": 3.3333, "102": 5.0, "103": 1.0, "999": 2.0}


def text_of(rows, separator=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(rows)
    return buffer.getvalue()


def book(tmp_path, content, ids, layout=Layout.PLAIN, column=None):
    path = tmp_path / "sheet.csv"
    path.write_bytes(content if isinstance(content, bytes) else text_of(content).encode())
    return Gradebook(read_gradebook(path), column, PAPER, [Submission(id, (), layout) for id in ids])


def with_marks(rows, column, marks):
    return [
        [marks[r] if c == column and r in marks else cell for c, cell in enumerate(row)]
        for r, row in enumerate(rows)
    ]


def workbook_of(rows):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append([42 if cell == "00042" else cell for cell in row])
    workbook.active["C4"].number_format = "00000"
    workbook.active["G4"].data_type = "s"
    workbook.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CANVAS,
        text_of(CANVAS, ";").encode("cp1252"),
        text_of(CANVAS, "\t").encode("utf-16"),
        text_of([["Marks, week 1"], [], *CANVAS[:4], [""] * 7, *CANVAS[4:]]).encode("utf-8-sig"),
        workbook_of(CANVAS),
    ],
    ids=["clean", "semicolons", "tabs", "title", "xlsx"],
)
def test_canvas_gets_one_scaled_column_and_nothing_else(tmp_path, content):
    gradebook = book(tmp_path, content, TOTALS, Layout.CANVAS)
    data, account = gradebook.filled(TOTALS)
    assert cells(data) == with_marks(CANVAS, 5, {3: "6.67", 4: "10"})
    assert data.startswith(b"\xef\xbb\xbf")
    assert list(gradebook.unmatched) == ["999"]
    assert [entry.label for entry in gradebook.absent] == ["Example, Eve (104)"]
    assert "Changed 1 mark" in account and "1 excused student" in account


def test_no_mark_leaves_the_cell_alone(tmp_path):
    assert cells(book(tmp_path, CANVAS, ["102"], Layout.CANVAS).filled({"102": None})[0]) == CANVAS


def test_without_a_maximum_the_marks_are_unscaled(tmp_path):
    data, account = book(tmp_path, [CANVAS[0], CANVAS[3]], ["101"], Layout.CANVAS).filled({"101": 3.125})
    assert cells(data)[1][5] == "3.125"
    assert "unscaled" in account


def test_plain_files_match_any_id_or_a_unique_name(tmp_path):
    gradebook = book(tmp_path, CANVAS, ["42", "eve_example", "Sam Sample"])
    assert {id: entry.lms_id for id, entry in gradebook.entries.items()} == {
        "42": "101",
        "eve_example": "104",
    }
    assert gradebook.unmatched == {"Sam Sample": "Fits rows 5, 6 of the sheet."}


def test_two_submissions_for_one_row_fill_nothing(tmp_path):
    gradebook = book(tmp_path, CANVAS, ["101", "00042"])
    assert not gradebook.entries
    assert set(gradebook.unmatched) == {"101", "00042"}


def test_ids_from_another_lms_match_nobody(tmp_path):
    assert not book(tmp_path, CANVAS, ["101"], Layout.MOODLE).entries


def test_the_column_is_asked_for_when_several_could_fit(tmp_path):
    rows = with_marks(CANVAS, 5, {0: "Homework 1 (8)"})
    with pytest.raises(InputError, match=r"--column one of “Essay \(7\)”, “Homework 1 \(8\)”"):
        book(tmp_path, rows, ["101"])
    with pytest.raises(InputError, match="no column for marks is called 'Current Score'"):
        book(tmp_path, rows, ["101"], column="Current Score")
    for column in ("homework 1", "Homework 1 (8)"):
        assert cells(book(tmp_path, rows, ["101"], column=column).filled({"101": 5})[0])[3][4:6] == [
            "17.50",
            "10",
        ]


@pytest.mark.parametrize(
    ("header", "word", "late", "maximum", "mark"),
    [
        (
            "Identifier,Full name,ID number,Status,Grade,Maximum Grade,Changeable,Last modified (grade)",
            "Participant ",
            "Submitted for grading - 2 hours 5 mins late",
            "25.00",
            "12.5",
        ),
        (
            "ID,Vollständiger Name,ID-Nummer,Status,Bewertung,Bestwertung,Änderbar,Zuletzt geändert",
            "Teilnehmer/in",
            "Zur Bewertung abgegeben - 2 Stunden später",
            "25,00",
            "12,5",
        ),
        (
            "식별자,이름,학번,상태,성적,최고 성적,변경 가능,최종 수정",
            "참가자 ",
            "제출 - 2 시간 늦음",
            "25",
            "12.5",
        ),
    ],
)
@pytest.mark.parametrize("earlier", ["", "25"])
def test_moodle_in_any_language(tmp_path, header, word, late, maximum, mark, earlier):
    rows = [
        header.split(","),
        [f"{word}11", "김민준", "0012", late, earlier, maximum, "Yes", "-"],
        [f"{word}12", "Sam Late", "0011", "Submitted - Extended to 4 May 2027", earlier, maximum, "Yes", "-"],
    ]
    gradebook = book(tmp_path, rows, ["11", "12"], Layout.MOODLE)
    assert cells(gradebook.filled({"11": 2.5, "12": 0})[0]) == with_marks(rows, 4, {1: mark, 2: "0"})
    assert [(entry.name, entry.late) for entry in gradebook.entries.values()] == [
        ("김민준", True),
        ("Sam Late", False),
    ]


def test_a_moodle_sheet_with_its_columns_turned_round(tmp_path):
    rows = [
        ["Bestwertung", "Bewertung", "Status", "ID"],
        ["10", "", "Abgegeben – 1 Tag später", "Teilnehmer 11"],
    ]
    gradebook = book(tmp_path, rows, ["11"], Layout.MOODLE)
    assert cells(gradebook.filled({"11": 2})[0]) == with_marks(rows, 1, {1: "4"})
    assert gradebook.entries["11"].late


def test_brightspace(tmp_path):
    item = "Week 1 Points Grade <Numeric MaxPoints:12.5 Weight:10>"
    rows = [
        ["OrgDefinedId", "Username", item, "Week 1 Weighted Grade <Numeric>", "End-of-Line Indicator"],
        ["#00123", "#sample1", "", "", "#"],
        ["#00124", "#sample2", "", "", "#"],
    ]
    data, _ = book(tmp_path, rows, ["00123", "Sample2"]).filled({"00123": 5, "Sample2": 1})
    assert data == text_of(with_marks(rows, 2, {1: "12.5", 2: "2.5"})).encode()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["name", "mark"], ["Sam", "1"]], "found no header row of a Canvas gradebook"),
        ([CANVAS[0]], "lists no student"),
        ([row[:4] for row in CANVAS], "create the assignment in Canvas"),
        (with_marks(CANVAS, 5, {2: "0.00"}), "must be a number above 0"),
        ([["Identifier", "Grade", "Scale"], ["Participant 1", "", "Fail\nPass"]], "graded on a scale"),
    ],
)
def test_an_unusable_sheet_names_the_cause(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        book(tmp_path, rows, ["101"])
