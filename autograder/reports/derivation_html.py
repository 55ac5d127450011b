"""A derivation typeset as MathML with a verdict on each line, for feedback pages and notebooks."""

import html
from collections.abc import Sequence
from functools import lru_cache
from xml.etree.ElementTree import Element

from markupsafe import Markup

from autograder.results import LineVerdict, Verdict

SIGNS = {
    Verdict.PROVED: "✓",
    Verdict.TESTED: "≈",
    Verdict.DEFINED: "≔",
    Verdict.WRONG: "✗",
    Verdict.UNREADABLE: "?",
    Verdict.UNDECIDED: "…",
}
# Layout only: LaTeX can also ask for links and styles, which a page must not take from it.
MATHML_ATTRIBUTES = frozenset(
    {"accent", "columnalign", "fence", "form", "linethickness", "lspace", "mathvariant"}
    | {"maxsize", "minsize", "movablelimits", "rspace", "stretchy", "width"}
)
# Text takes the colour around it and the tints are translucent, so that dark notebook themes work.
STYLE = Markup("""<style>
.derivation{list-style:none;margin:.6em 0;padding:0;border:1px solid #8884;border-radius:6px}
.derivation>li{display:grid;grid-template-columns:3.6em minmax(0,1fr) auto;gap:.2em .8em;align-items:center;
margin:0;padding:.5em .8em;border-left:4px solid transparent;break-inside:avoid}
.derivation>li+li{border-top:1px solid #8883}
.derivation .at{font-size:.8em;opacity:.75;white-space:nowrap}
.derivation .claim{overflow-x:auto;overflow-y:hidden;padding:.2em 0}
.derivation math{font-size:1.15em;math-style:normal}
.derivation .verdict{font-size:.85em;font-weight:600;white-space:nowrap}
.derivation .why,.derivation pre{grid-column:2/-1;margin:0;overflow-wrap:anywhere}
.derivation pre{padding:.4em .6em;background:#8881;border-radius:4px;font-size:.85em;white-space:pre-wrap}
.derivation mark{background:#fc36;color:inherit;font-weight:700;text-decoration:underline wavy #c22}
.derivation>.wrong,.derivation>.unreadable{border-left-color:#c22;background:#cc22220d}
.derivation>.undecided{border-left-color:#c80;background:#cc88000d}
.derivation>.proved .verdict,.derivation>.tested .verdict{color:color-mix(in srgb,#0a4 65%,currentColor)}
.derivation>.wrong .verdict,.derivation>.unreadable .verdict{color:color-mix(in srgb,#e22 75%,currentColor)}
@media(max-width:34em){.derivation .verdict{grid-area:1/3}.derivation .claim,.derivation .why,
.derivation pre{grid-column:1/-1}.derivation math{font-size:1em}}
</style>""")
LINE = Markup(
    '<li class="{verdict}"><span class="at">line {line}</span><div class="claim">{claim}</div>'
    '<span class="verdict">{sign} {verdict}</span>{why}{source}</li>'
)


def derivation_html(lines: Sequence[LineVerdict]) -> Markup:
    """The lines as they were understood. It brings its own style and needs no script, font or network."""
    if not lines:
        return Markup()
    return STYLE + Markup('<ol class="derivation">{}</ol>').format(Markup().join(map(_line_html, lines)))


def claim_html(line: LineVerdict) -> Markup:
    """One claim: typeset where that is possible, else as text."""
    return mathml(line.latex) or Markup("<code>{}</code>").format(line.understood or _marked_source(line))


@lru_cache(maxsize=2048)
def _line_html(line: LineVerdict) -> Markup:
    needs_source = line.verdict.fails and line.source and (line.latex or line.understood)
    return LINE.format(
        verdict=line.verdict.value,
        line=line.line,
        claim=claim_html(line),
        sign=SIGNS[line.verdict],
        why=Markup('<p class="why">{}</p>').format(line.message) if line.message else "",
        source=Markup("<pre>{}</pre>").format(_marked_source(line)) if needs_source else "",
    )


def _marked_source(line: LineVerdict) -> Markup:
    if line.span is None:
        return Markup.escape(line.source)
    start, end = line.span
    marked = line.source[start:end] or "‸"  # something is missing at this place
    return Markup("{}<mark>{}</mark>{}").format(line.source[:start], marked, line.source[end:])


@lru_cache(maxsize=2048)
def mathml(latex: str) -> Markup:
    """The formula typeset, or nothing where that cannot be done."""
    if not latex:
        return Markup()
    from latex2mathml.converter import convert_to_element

    try:
        return Markup(_serialise(convert_to_element(latex, display="block")))
    except Exception:  # the converter's errors share no base class, and the plain form serves as well
        return Markup()


def _serialise(element: Element) -> str:
    """The converter's own writer unescapes all text, which would let `\\text{<b>}` become a tag."""
    attributes = "".join(
        f' {name}="{html.escape(value)}"' for name, value in element.items() if name in MATHML_ATTRIBUTES
    )
    text = html.escape(html.unescape(element.text or ""))
    return f"<{element.tag}{attributes}>{text}{''.join(map(_serialise, element))}</{element.tag}>"
