"""The pages in a real browser, and the figures behind them."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from autograder.reports.marks import (
    Concern,
    Listing,
    Marksheet,
    Outcome,
    Override,
    Paper,
    Status,
    Student,
    Terms,
)
from autograder.reports.overview import Overview
from autograder.reports.pages import feedback_page, report_page, with_formulas
from autograder.results import CheckResult, Feedback, Label, LineVerdict, Place, QuestionResult, Verdict

PAPER = Paper("week", "Week one", {"fit_line": 8.0, "slope": 4.0})
HOSTILE = '<img src=x onerror="document.title=1"></script>#?%'
LONG = r"\frac{\partial E}{\partial w} = " + " + ".join(rf"\sum_{{n=1}}^N x_n^{{{k}}}" for k in range(20))

HALF_LOST = Feedback("half_lost", "The `1/2` is missing.", call="fit_line([1])", returned="2", expected="1")
RAISED = Feedback(Label.EXCEPTION, HOSTILE, Place(7, f"return {HOSTILE} + {'x' * 200}", cell=3))
LISTING = Listing(f"def fit_line(x):\n    {RAISED.place.code}", first_line=6, cell=3)
PROVED = LineVerdict(1, Verdict.PROVED, latex=LONG)
WRONG = LineVerdict(2, Verdict.WRONG, "A sign is lost.", "sign", HOSTILE, (0, 4), latex="a = -b")
UNDECIDED = LineVerdict(2, Verdict.UNDECIDED, "Too long to decide.", latex="a = b")


def sheet(id, name="", code=(None, None), line=PROVED, variant="", **overrides):
    checks = (CheckResult("a line", 2, False, code[0]), CheckResult("many points", 6, True, code[1]))
    failure = Feedback(Label.WRONG_LINE, "Line 2 does not hold.") if line is WRONG else None
    derivation = QuestionResult(
        "slope", (CheckResult("every line holds", 4, False, failure),), (PROVED, line)
    )
    outcome = Outcome(
        (QuestionResult("fit_line", checks), derivation),
        file=f"{name}.py",
        variant=variant,
        listings={"fit_line": LISTING},
    )
    return Marksheet(PAPER, Terms(Student(id, f"{id} #%", name), overrides), outcome)


SHEETS = [
    sheet("1", "Østergård", variant="same"),
    sheet("2", "Sample Émile", (HALF_LOST, HALF_LOST), variant="same"),
    sheet("3", HOSTILE, (RAISED, None), WRONG, slope=Override(0.5, HOSTILE)),
    sheet("10", "김민준", (None, HALF_LOST), UNDECIDED, variant="own"),
    Marksheet(PAPER, Terms(Student("5", "5")), Outcome(fault="A bug.")),
]


def overview_of(sheets):
    overview = Overview(PAPER)
    for each in sheets:
        overview.add(each)
    return overview


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, tmp_path):
    """The report, offline. Any error in a page, or a request for anything but the pages, fails the test."""
    (tmp_path / "feedback").mkdir()
    (tmp_path / "report.html").write_bytes(report_page(overview_of(SHEETS)))
    for each in SHEETS:
        (tmp_path / each.student.feedback_path).write_bytes(feedback_page(each))
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    yield page
    page.close()
    assert problems == []


def column(page, index):
    return page.locator(f"#students tbody tr:visible > :nth-child({index})").all_inner_texts()


def open_feedback(page, name):
    page.locator("#students").get_by_role("link", name=name).click()
    page.wait_for_url("**/feedback/**")


def test_the_figures():
    overview = overview_of(SHEETS)
    assert overview.totals == [12, 4, 6.5, 6]
    assert (overview.mean, overview.median, overview.full_marks) == (7.125, 6.25, 1)
    assert overview.histogram == [0, 0, 0, 1, 0, 2, 0, 0, 0, 1]
    tally = overview.questions["fit_line"]
    assert (tally.full, tally.partial, tally.zero) == (1, 2, 1)
    assert [check.passed for check in tally.checks.values()] == [2, 2]
    assert [[student.id for student in m.students] for m in overview.mistakes] == [["2", "10"], ["3"]]
    assert {concern: [flag.student.id for flag in flags] for concern, flags in overview.flags.items()} == {
        Concern.FAULT: ["5"],
        Concern.UNDECIDED: ["10"],
        Concern.SHARED_VARIANT: ["2", "1"],
    }


def test_the_report_does_not_depend_on_the_order_of_grading():
    assert report_page(overview_of(SHEETS)) == report_page(overview_of(SHEETS[::-1]))


def test_an_override_settles_an_undecided_line():
    assert sheet("1", line=UNDECIDED).status is Status.UNDECIDED
    settled = sheet("1", line=UNDECIDED, slope=Override(4))
    assert (settled.status, settled.concerns()) == (Status.GRADED, [])


def test_a_notes_formulas_are_typeset_and_the_rest_stays_text():
    note = with_formulas("Solve $x^2 = 4$ for <x> in `f`.")
    assert note.startswith("Solve <math>") and "<msup>" in note
    assert note.endswith("</math> for &lt;x&gt; in <code>f</code>.")


def test_the_table_sorts_by_number_and_searches(page):
    page.get_by_role("button", name="Total").click()
    assert column(page, 3) == ["–", "4", "6", "6.5", "12"]
    page.get_by_role("button", name="Total").press("Enter")
    assert column(page, 3) == ["12", "6.5", "6", "4", "–"]
    for words, found in [("emile", "Sample Émile (2)"), ("김민", "김민준 (10)"), ("fault", "5")]:
        page.get_by_role("searchbox").fill(words)
        assert column(page, 1) == [found]
    expect(page.get_by_role("status")).to_have_text("1 of 5 shown")


def test_the_report_says_what_to_explain_again_and_to_whom(page):
    first = page.locator("#mistakes li").first
    expect(first).to_contain_text("fit_line The 1/2 is missing.")
    assert first.get_by_role("link", include_hidden=True).all_text_contents() == [
        "Sample Émile (2)",
        "김민준 (10)",
    ]
    expect(page.locator("#steps math")).to_have_text("a=−b")
    expect(page.locator("#eye")).to_contain_text("slope: line 2. Too long to decide.")
    page.locator("#questions summary").first.click()
    expect(page.locator("#questions li", has_text="many points")).to_contain_text("50%")


def test_feedback_shows_each_cause_and_keeps_text_as_text(page):
    assert page.locator("img").count() == 0
    open_feedback(page, "img src")
    assert page.locator("img, script").count() == 0
    expect(page.locator(".total")).to_have_text("6.5 / 12")
    expect(page.locator("#q-fit_line")).to_contain_text("Your cell 3, line 7")
    assert page.locator(".listing span").all_inner_texts() == ["6", "▶ 7"]
    expect(page.locator(".listing .fails")).to_contain_text(f"return {HOSTILE}")
    expect(page.locator(".comment")).to_have_text(HOSTILE)
    assert page.locator(".verdict").all_inner_texts() == ["✓ proved", "✗ wrong"]
    above, below = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
    assert above["y"] + above["height"] <= below["y"]  # it is typeset, not a row of letters


def test_one_cause_of_several_failures_is_told_once(page):
    open_feedback(page, "Émile")
    expect(page.locator(".loss")).to_have_count(1)
    expect(page.locator(".loss li")).to_have_count(2)


def test_pages_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    open_feedback(page, "img src")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_print_unfolds_the_report(page):
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.get_by_role("searchbox")).to_be_hidden()
    expect(page.get_by_text("many points")).to_be_visible()
