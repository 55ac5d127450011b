"""A syntax tree shown back, in plain Unicode and in LaTeX, with every reach made visible by brackets."""

import re
import unicodedata
from functools import lru_cache

from autograder.symbolic.notation import vocabulary as known
from autograder.symbolic.notation.grammar import Node
from autograder.symbolic.notation.source import SUBSCRIPTS, SUPERSCRIPTS

_COMMANDS = {letter: rf"\{name}" for name, letter in known.LETTER_NAMES.items() if name != "omicron"}
_COMMANDS |= {"ℓ": r"\ell", "∂": r"\partial", "∇": r"\nabla", "∞": r"\infty", known.TRANSPOSE: r"\top"}
_SIGNS = {"-": "-", "±": r"\pm", "∓": r"\mp", "·": r"\cdot", "×": r"\times", "Σ": r"\sum", "Π": r"\prod"}
_SIGNS |= {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "∝": r"\propto", "∈": r"\in", "∼": r"\sim"}
_SIGNS |= {
    "≻": r"\succ",
    "←": r"\leftarrow",
    "⇒": r"\Rightarrow",
    "⇔": r"\Leftrightarrow",
    "<": r"\lt",
    ">": r"\gt",
}
_SIGNS |= {word: rf"\quad \text{{{word}}} \quad" for word in ("or", "and")} | {"…": r"\cdots"}
_ACCENTS = {known.BOLD: r"\boldsymbol", known.TILDE: r"\tilde", known.HAT: r"\hat", known.BAR: r"\overline"}
_FENCES = {
    "abs": ("|", "|", "|", "|"),
    "norm": ("‖", "‖", r"\|", r"\|"),
    "floor": ("⌊", "⌋", r"\lfloor", r"\rfloor"),
    "ceiling": ("⌈", "⌉", r"\lceil", r"\rceil"),
    "inner": ("⟨", "⟩", r"\langle", r"\rangle"),
    "(": ("(", ")", "(", ")"),
    "[": ("[", "]", "[", "]"),
    "{": ("{", "}", r"\{", r"\}"),
}
_RAISED = {unicodedata.normalize("NFKC", c): c for c in "⁰¹²³⁴⁵⁶⁷⁸⁹⁻" if c in SUPERSCRIPTS} | {
    known.TRANSPOSE: "ᵀ"
}
_LOWERED = {unicodedata.normalize("NFKC", c): c for c in SUBSCRIPTS[:10]}
_TIGHT = ("num", "name", "dots", "group", "sub", "matrix")


@lru_cache(1024)
def plain(node: Node) -> str:
    return _Printer(tex=False).show(node)


@lru_cache(1024)
def latex(node: Node) -> str:
    return _Printer(tex=True).show(node)


def latex_sign(sign: str) -> str:
    return _SIGNS.get(sign, sign)


class _Printer:
    def __init__(self, tex: bool) -> None:
        self.tex = tex

    def sign(self, text: str) -> str:
        return latex_sign(text) if self.tex else text.replace("-", "−")

    def fenced(self, fence: str, inside: str) -> str:
        left, right, tex_left, tex_right = _FENCES[fence]
        return rf"\left{tex_left} {inside} \right{tex_right}" if self.tex else f"{left}{inside}{right}"

    def listed(self, nodes: tuple[Node, ...]) -> str:
        return ", ".join(map(self.show, nodes))

    def bracketed(self, node: Node, loose: tuple[str, ...] = ("add", "sign", "rel")) -> str:
        return self.fenced("(", self.show(node)) if node.kind in loose else self.show(node)

    def tight(self, node: Node) -> str:
        is_tight = node.kind in _TIGHT or (node.kind == "apply" and node.text in _FENCES)
        return self.show(node) if is_tight else self.fenced("(", self.show(node))

    def script(self, sign: str, text: str) -> str:
        if self.tex:
            return f"{sign}{{{text}}}"
        small = _RAISED if sign == "^" else _LOWERED
        if all(character in small for character in text):
            return "".join(map(small.__getitem__, text))
        return f"{sign}{text}" if len(text) == 1 else f"{sign}{{{text.replace(' ', '')}}}"

    def name(self, text: str) -> str:
        if not self.tex:
            return known.shown(text)
        letters = text.rstrip(known.MARKS)
        if "_" in letters:
            base, _, label = letters.partition("_")
            return f"{{{self.name(base + text[len(letters) :])}_{{{self.name(label)}}}}}"
        result = " ".join(
            _COMMANDS.get(letter, letter) for letter in letters if letter.isalnum() or letter in _COMMANDS
        )
        result = rf"\mathrm{{{letters}}}" if len(letters) > 1 and letters.isascii() else result
        for mark, command in _ACCENTS.items():
            result = f"{command}{{{result}}}" if mark in text else result
        raised = "*" * (known.STAR in text) + r"\prime" * text.count(known.PRIME)
        return f"{{{result}^{{{raised}}}}}" if raised else result

    def show(self, node: Node) -> str:
        kids = node.kids
        match node.kind:
            case "name":
                return self.name(node.text)
            case "add":
                terms = (
                    f"{self.sign(t.text)} {self.bracketed(t.kids[0])}"
                    if t.kind == "sign"
                    else f"+ {self.bracketed(t)}"
                    for t in kids[1:]
                )
                return " ".join([self.show(kids[0]), *terms])
            case "sign":
                return self.sign(node.text) + " " * self.tex + self.bracketed(kids[0])
            case "mul":
                return self.product(kids)
            case "op":
                loose = ("add", "sign", "rel", "mul", "frac") if node.text == "/" else ("add", "sign", "rel")
                return f"{self.sign(node.text)} {self.bracketed(kids[0], loose)}"
            case "frac" if self.tex:
                return rf"\frac{{{self.show(kids[0])}}}{{{self.show(kids[1])}}}"
            case "frac":
                return "/".join(
                    self.bracketed(kid, ("add", "sign", "mul", "frac", "big", "diff")) for kid in kids
                )
            case "pow":
                return self.tight(kids[0]) + self.script("^", self.show(kids[1]))
            case "sub":
                base = self.fenced("(", self.show(kids[0])) if kids[0].kind == "sub" else self.tight(kids[0])
                return base + self.script("_", self.listed(kids[1:]))
            case "group":
                return self.fenced(node.text, self.listed(kids))
            case "apply":
                return self.application(node.text, kids)
            case "big":
                index, low, high = map(self.show, kids[:3])
                below = f"{index}={low}" if low and kids[0].kind != "rel" else index
                limits = (self.script("_", below) if below else "") + (
                    f"^{{{high}}}" if self.tex and high else f"^{self.tight(kids[2])}" if high else ""
                )
                return f"{self.sign(node.text)}{limits} {self.bracketed(kids[3])}"
            case "diff":
                return self.derivative(node.text, kids[0], kids[1:])
            case "rel":
                rest = (
                    f"{self.sign(sign)} {self.show(side)}"
                    for sign, side in zip(node.text, kids[1:], strict=True)
                )
                return " ".join([self.show(kids[0]), *rest])
            case "at":
                return f"{self.bracketed(kids[0])} |{self.script('_', self.listed(kids[1:]))}"
            case "matrix" | "cases" if self.tex:
                rows = r" \\ ".join(" & ".join(map(self.show, row.kids)) for row in kids)
                environment = "bmatrix" if node.kind == "matrix" else "cases"
                return rf"\begin{{{environment}}} {rows} \end{{{environment}}}"
            case "matrix" | "cases":
                return self.fenced(
                    "[" if node.kind == "matrix" else "{", "; ".join(self.listed(row.kids) for row in kids)
                )
        if node.kind == "dots":
            return self.sign("…")
        return re.sub(r"\\\w+\{(\d+)\}", r"\\overline{\1}" if self.tex else r"\1\1\1…", node.text)

    def product(self, factors: tuple[Node, ...]) -> str:
        text = ""
        for position, factor in enumerate(factors):
            loose: tuple[str, ...] = ("add", "sign", "rel", *(() if self.tex else ("frac",)))
            reaches_on = (
                factor.kids[0] if factor.kind == "op" else factor
            ).kind == "big" and position + 1 < len(factors)
            shown = self.bracketed(factor, (*loose, "big") if reaches_on else loose)
            if (
                position
                and factor.kind != "op"
                and shown[0].isdigit()
                and factors[position - 1].kind != "name"
            ):
                shown = f"{self.sign('·')} {shown}"
            touches = (
                position and factors[position - 1].kind == "name" and factor.kind == "group" and not self.tex
            )
            text += shown if touches or not position else f" {shown}"
        return text

    def application(self, name: str, arguments: tuple[Node, ...]) -> str:
        if name in _FENCES:
            return self.fenced(name, self.listed(arguments))
        if name in ("factorial", known.PRIME) and len(arguments) == 1:
            return self.tight(arguments[0]) + ("!" if name == "factorial" else name)
        if name == "sqrt" or (name == "root" and arguments[-1][:2] == ("num", "2")):
            return rf"\sqrt{{{self.show(arguments[0])}}}" if self.tex else f"√{self.tight(arguments[0])}"
        if self.tex and name in ("root", "binomial") and len(arguments) == 2:
            first, second = map(self.show, arguments)
            return rf"\sqrt[{second}]{{{first}}}" if name == "root" else rf"\binom{{{first}}}{{{second}}}"
        return (rf"\operatorname{{{name}}}" if self.tex else name) + self.fenced("(", self.listed(arguments))

    def derivative(self, sign: str, body: Node, variables: tuple[Node, ...]) -> str:
        order = self.script("^", str(len(variables))) if len(variables) > 1 else ""
        is_call = body.kind == "mul" and [kid.kind for kid in body.kids] == ["name", "group"]
        operand = self.show(body) if is_call or body.kind == "none" else self.tight(body)
        if sign == "∇" or variables[0].kind == "none":
            by = self.script("_", self.show(variables[0])) if variables[0].kind != "none" else ""
            return f"{self.name('∇')}{by}{order} {operand}"
        d = self.name(sign) + " " * self.tex
        names = [d + self.bracketed(each, ("add", "sign", "mul", "frac")) for each in variables]
        below = names[0] + order if len(set(names)) == 1 else " ".join(names)
        is_short = is_call or body.kind in ("name", "sub")
        above = f"{self.name(sign)}{order}{' ' * self.tex}{operand if is_short else ''}"
        fraction = rf"\frac{{{above}}}{{{below}}}" if self.tex else f"{above}/{below}"
        return fraction if is_short else f"{fraction} {operand}"
