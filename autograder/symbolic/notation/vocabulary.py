"""The words, commands and signs of the notation, and the token that each stands for."""

import unicodedata

# A name is its letters, then its marks in this order, so `\hat{\mathbf w}` is `\mathbf{\hat w}`.
TILDE, HAT, BAR, BOLD, STAR, PRIME = "\u0303", "\u0302", "\u0304", "\u20d7", "*", "'"
MARKS = TILDE + HAT + BAR + BOLD + STAR + PRIME
TRANSPOSE = "⊤"
EQUALS, INEQUALITIES = ("=", ":=", "=:"), ("<", ">", "≤", "≥")
INDEX_LETTERS = frozenset("ijklmnpq")


def marked(name: str, marks: str) -> str:
    letters = name.rstrip(MARKS)
    present = name[len(letters) :] + marks
    return letters + "".join(
        mark * (present.count(mark) if mark == PRIME else mark in present) for mark in MARKS
    )


def shown(name: str) -> str:
    """A name as messages show it."""
    return unicodedata.normalize("NFC", name.replace(BOLD, ""))


def _each(value: tuple[str, str], keys: str) -> dict[str, tuple[str, str]]:
    return dict.fromkeys(keys.split(), value)


_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho varsigma sigma "
    "tau upsilon phi chi psi omega"
)
LETTER_NAMES = dict(zip(_GREEK_NAMES.split(), map(chr, range(ord("α"), ord("ω") + 1)), strict=True))
LETTER_NAMES |= {
    name.title(): letter.upper() for name, letter in LETTER_NAMES.items() if letter in "γδθλξπσφψω"
}
GREEK = LETTER_NAMES | {f"var{name}": letter for name, letter in LETTER_NAMES.items()}
GREEK |= {"lamda": "λ", "lam": "λ", "ell": "ℓ"}

_CIRCULAR = ("sin", "cos", "tan", "cot", "sec", "csc")
_TRIGONOMETRIC = (*_CIRCULAR, *(f"{name}h" for name in _CIRCULAR))
INVERSES = {name: f"a{name}" for name in _TRIGONOMETRIC}
FUNCTIONS = {name: name for name in (*_TRIGONOMETRIC, *INVERSES.values(), "exp", "log", "ln", "sqrt", "cbrt")}
FUNCTIONS |= {prefix + name: inverse for name, inverse in INVERSES.items() for prefix in ("arc", "ar")}
FUNCTIONS |= {name.replace("csc", "cosec"): function for name, function in FUNCTIONS.items()}
FUNCTIONS |= {"lg": "lg", "sgn": "sign", "Abs": "abs", "abs": "abs", "det": "det"}
# These are ordinary words too, so they count only in front of a bracket.
CALLS = {name: name for name in ("factorial", "binomial", "sign", "floor", "ceiling", "root", "norm", "diff")}
CALLS |= {name: name for name in ("Eq", "Or", "And", "Ne", "Rational", "Matrix", "Piecewise", "Max", "Min")}
CALLS |= {"Derivative": "diff", "KroneckerDelta": "δ", "ceil": "ceiling", "binom": "binomial", "Subs": "Subs"}
CALLS |= {
    "inv": "inv",
    "Inverse": "inv",
    "transpose": "transpose",
    "Transpose": "transpose",
    "Equality": "Eq",
}
CALLS |= {
    "gamma": "gamma",
    "Gamma": "gamma",
    "Mod": "Mod",
    "max": "Max",
    "min": "Min",
    "Identity": "Identity",
    "diag": "diag",
}
BIG_WORDS = {
    "sum": "Σ",
    "Sum": "Σ",
    "SUM": "Σ",
    "summation": "Σ",
    "prod": "Π",
    "Product": "Π",
    "product": "Π",
}
MARK_WORDS = {"tilde": TILDE, "hat": HAT, "bar": BAR, "star": STAR}

# Short words that would otherwise read as products of letters.
COMMON_WORDS = frozenset(
    "so is we to of if it as in at on be or and for all the let get set now but put use has are was its not "  # noqa: SIM905
    "any one two see via iff our can by i.e og er vi af en et el la le de du un se si es da um zu ist "
    "und der die das mit con que por les des donc soit met dus och att "
    "hence thus then therefore which this".split()
)
OPERATOR_WORDS = {"plus": ("ADD", "+"), "minus": ("ADD", "-"), "times": ("MUL", "×")}
ACRONYMS = frozenset({"LHS", "RHS", "SSE", "SSR", "RSS", "MSE", "RMS"})
OR_WORDS = frozenset({"or", "oder", "ou", "eller", "或", "或者", "または", "또는", "или"})
AND_WORDS = frozenset({"and", "und", "et", "og", "och"})

SIGNS: dict[str, tuple[str, str]] = {
    **_each(("ADD", "+"), "+"),
    **_each(("ADD", "-"), "-"),
    **_each(("ADD", "±"), r"± +/- \pm"),
    **_each(("ADD", "∓"), r"∓ \mp"),
    **_each(("MUL", "·"), r"* · ⋅ ∙ • ∗ ・ @ \cdot \ast \bullet \cdotp \* \centerdot"),
    **_each(("MUL", "×"), r"× \times"),
    **_each(("MUL", "/"), r"/ ÷ ∕ ⁄ \div \slash"),
    **_each(("REL", "="), r"= == ≡ \equiv"),
    **_each(("REL", ":="), r":= ≔ ≜ ≝ \coloneqq \triangleq \coloneq \defeq"),
    **_each(("REL", "=:"), r"=: ≕ \eqqcolon"),
    **_each(("REL", "≤"), r"<= ≤ ≦ ⩽ \le \leq \leqslant \leqq"),
    **_each(("REL", "≥"), r">= ≥ ≧ ⩾ \ge \geq \geqslant \geqq"),
    **_each(("REL", "<"), r"< \lt \ll"),
    **_each(("REL", ">"), r"> \gt \gg"),
    **_each(("REL", "≠"), r"!= ≠ \ne \neq"),
    **_each(("REL", "≈"), r"≈ ≃ ≒ \approx \simeq \cong"),
    **_each(("REL", "∝"), r"∝ \propto"),
    **_each(("REL", "∼"), r"∼ \sim"),
    **_each(("REL", "∈"), r"∈ ∉ ⊂ \in \notin \subset \subseteq"),
    **_each(("REL", "≻"), r"≻ ⪰ \succ \succeq"),
    **_each(("REL", "←"), r"← ↦ \leftarrow \gets \mapsto"),
    **_each(("ARROW", "⇒"), r"=> ==> -> --> ⇒ ⟹ → ⟶ ∴ \Rightarrow \implies \Longrightarrow \therefore \to"),
    **_each(("ARROW", "⇒"), r"\rightarrow \longrightarrow \leadsto \Downarrow \downarrow \rArr \rarr"),
    **_each(("ARROW", "⇔"), r"<=> <==> <-> ⇔ ⟺ ↔ \Leftrightarrow \iff \Longleftrightarrow \leftrightarrow"),
    **_each(("ARROW", "⇔"), r"\longleftrightarrow \Updownarrow \Leftarrow \impliedby \Longleftarrow ⇐ ⟸"),
    **_each(("DOTS", "…"), r"… ⋯ ⋮ ⋱ \dots \ldots \cdots \vdots \ddots \dotsb \dotsc \dotsm \hdots"),
    **_each(("OPEN", "("), r"( \lparen \lgroup"),
    **_each(("CLOSE", ")"), r") \rparen \rgroup"),
    **_each(("OPEN", "["), r"[ \lbrack"),
    **_each(("CLOSE", "]"), r"] \rbrack"),
    **_each(("OPEN", "{"), r"\{ \lbrace"),
    **_each(("CLOSE", "}"), r"\} \rbrace"),
    **_each(("OPEN", "⟨"), r"⟨ \langle"),
    **_each(("CLOSE", "⟩"), r"⟩ \rangle"),
    **_each(("OPEN", "⌊"), r"⌊ \lfloor"),
    **_each(("CLOSE", "⌋"), r"⌋ \rfloor"),
    **_each(("OPEN", "⌈"), r"⌈ \lceil"),
    **_each(("CLOSE", "⌉"), r"⌉ \rceil"),
    **_each(("BAR", "|"), r"| ∣ \vert \lvert \rvert \mid"),
    **_each(("BAR", "‖"), r"‖ ∥ \| \Vert \lVert \rVert \parallel"),
    **_each(("BIG", "Σ"), r"∑ Σ \sum \Sigma"),
    **_each(("BIG", "Π"), r"∏ Π \prod \Pi"),
    **_each(("NAME", "∂"), r"∂ \partial \part"),
    **_each(("NAME", "∇"), r"∇ ▽ \nabla \triangledown \bigtriangledown"),
    **_each(("NAME", "∞"), r"∞ \infty"),
    **_each(("NAME", TRANSPOSE), r"⊤ \top \intercal \dagger"),
    **_each(("FUNC", "sqrt"), "√"),
    **_each(("FUNC", "cbrt"), "∛"),
    **_each(("POSTFIX", "!"), "!"),
    **_each(("OVER", "frac"), r"\over"),
    **_each(("OVER", "binomial"), r"\choose"),
    **_each(("COMMA", ","), ", 、"),
    **_each(("COMMA", ";"), ";"),
    **_each(("PROSE", "or"), r"∨ \lor \vee"),
    **_each(("PROSE", "and"), r"∧ \land \wedge"),
    **_each(("PROSE", "for"), r"∀ ∃ \forall \exists"),
    **_each(("PROSE", "because"), r"∵ \because"),
    **_each(
        ("PROSE", ""),
        r': ? " “ ” ‘ « » 。 # \# \colon \item \blacksquare \square \Box \qed \qedhere \checkmark',
    ),
    **_each(("GAP", ""), r"\quad \qquad \hfill"),
    **_each(("GAP", "&"), "&"),
    **_each(("BREAK", "\\\\"), r"\\ \cr \newline \par"),
    **_each(("BEYOND", "an integral"), r"∫ \int \iint \oint"),
    **_each(("BEYOND", "a limit"), r"\lim"),
    **_each(("EXTREME", "min"), r"\arg \argmin \argmax \min \max \inf \sup"),
}

FRACTIONS = {"\\binom": "binomial", "\\dbinom": "binomial", "\\tbinom": "binomial"}
FRACTIONS |= dict.fromkeys((r"\frac", r"\dfrac", r"\tfrac", r"\cfrac", r"\nicefrac", r"\sfrac"), "frac")
ACCENTS = {
    r"\tilde": TILDE,
    r"\widetilde": TILDE,
    r"\hat": HAT,
    r"\widehat": HAT,
    r"\bar": BAR,
    r"\overline": BAR,
}


def _commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


BOLD_FONTS = _commands(
    "bf mathbf boldsymbol bm pmb vec mathbb bold Bbb underline overrightarrow symbf mathbfit"
)
PLAIN_FONTS = _commands(
    "mathcal mathscr mathfrak mathit mathnormal mathop mathrel mathbin mathord ensuremath"
)
WRAPPERS = _commands("boxed fbox cancel bcancel xcancel smash lefteqn mathclap shoveleft shoveright Aboxed")
TEXTS = _commands(
    "text textrm textit textbf textsf texttt textnormal mbox hbox emph intertext shortintertext"
)
UPRIGHT = _commands("mathrm mathsf mathtt operatorname")
SPACES = _commands(", ; : ! > thinspace enspace space medspace thickspace") | {"\\ ", "~"}
SIZES = _commands("left right middle") | {
    f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")
}
IGNORED = _commands(
    "displaystyle textstyle scriptstyle limits nolimits nonumber notag rm it cal sf mathstrut strut small "
    "large Large LARGE huge Huge normalsize footnotesize tiny noindent centering hline allowbreak "
    "relax medskip bigskip smallskip maketitle displaybreak allowdisplaybreaks newpage boldmath"
)
IGNORED_WITH_ARGUMENT = _commands(
    "tag label color phantom vphantom hphantom vspace textcolor colorbox require"
)
IGNORED_WITH_ARGUMENT |= _commands("overset stackrel underset cancelto")
PROSE_WITH_ARGUMENT = _commands(
    "ref eqref cref autoref cite documentclass usepackage title author date section subsection subsubsection "
    "paragraph chapter url includegraphics newtheorem setlength pagestyle geometry eqno"
)

# Commands of common packages, and those that people define in a preamble which they do not paste.
USUAL_MACROS = r"""
\def\norm#1{\|#1\|} \def\abs#1{|#1|} \def\pdv#1#2{\frac{\partial #1}{\partial #2}}
\def\dv#1#2{\frac{d #1}{d #2}} \def\vect#1{\mathbf{#1}} \def\vb#1{\mathbf{#1}}
\def\T{\top} \def\R{R} \def\dd{d} \def\d{d} \def\grad{\nabla}
"""

DISPLAYS = frozenset(
    "equation align aligned alignat alignedat eqnarray gather gathered multline split flalign "  # noqa: SIM905
    "displaymath math IEEEeqnarray".split()
)
MATRICES = frozenset({"matrix", "pmatrix", "bmatrix", "Bmatrix", "smallmatrix"})

# Labels that mark an unknown's best value, as in w_{ML}.
BEST = frozenset("ML MLE MAP LS OLS WLS ls ols ml mle opt min max best ridge reg".split())  # noqa: SIM905
