from bs4 import BeautifulSoup

from autograder.reports.derivation_html import derivation_html
from autograder.results import LineVerdict, Verdict


def parsed(*lines):
    return BeautifulSoup(derivation_html(lines), "html.parser")


def test_each_verdict_is_given_in_words():
    page = parsed(*(LineVerdict(3, verdict, latex=r"\frac{a}{b} < c") for verdict in Verdict))
    assert [span.text.split()[1] for span in page.select(".verdict")] == list(Verdict)
    assert len(page.select("math mfrac")) == len(Verdict)
    assert page.select_one("math").text == "ab<c"


def test_a_wrong_line_shows_its_message_and_marks_the_place():
    line = LineVerdict(
        2, Verdict.WRONG, "x needs its index", source="E = x^i", span=(4, 5), latex="E = x^{i}"
    )
    page = parsed(line)
    assert (page.pre.text, page.mark.text, page.select_one(".why").text) == ("E = x^i", "x", line.message)


def test_a_line_that_cannot_be_typeset_is_shown_as_text():
    page = parsed(
        LineVerdict(1, Verdict.PROVED, understood="x²", latex=r"\left( x^"),
        LineVerdict(2, Verdict.UNREADABLE, source="a +", span=(3, 4)),
    )
    assert [code.text for code in page.select("code")] == ["x²", "a +‸"]


def test_no_text_becomes_markup():
    tag = "<img src=x>"
    latex = rf"\text{{{tag} &lt;img&gt;}} \href{{https://example.org}}{{a}} \style{{position:fixed}}{{b}}"
    page = parsed(LineVerdict(1, Verdict.WRONG, tag, source=tag, span=(1, 4), understood=tag, latex=latex))
    assert page.math and not page.select("img, [href], [style]")
