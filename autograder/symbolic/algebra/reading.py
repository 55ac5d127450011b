"""What the letters of a claim stand for: whole numbers, unknown functions and counts of turns."""

from collections.abc import Sequence

import sympy
from sympy import Expr, Product, S, Sum, Symbol
from sympy.core.function import AppliedUndef

from autograder.symbolic.algebra import core

SIGNS = {
    "positive": (1,),
    "negative": (-1,),
    "nonnegative": (0, 1),
    "nonpositive": (-1, 0),
    "nonzero": (-1, 1),
}


class Reading:
    """Call it on any of the expressions, to get their core form with stand-ins for such letters."""

    def __init__(self, exprs: Sequence[Expr]) -> None:
        self._wholes = _whole_numbers(exprs)
        self._unknowns = _unknown_functions(
            [core.substitute(core.lower(expr), self._wholes) for expr in exprs]
        )
        self.originals = {stand_in: symbol for symbol, stand_in in self._wholes.items()}

    def __call__(self, expr: Expr) -> Expr:
        return core.substitute(core.substitute(core.lower(expr), self._wholes), self._unknowns)


def _whole_numbers(exprs: Sequence[Expr]) -> dict[Symbol, Symbol]:
    """Symbols in limits and factorials count from 0. Those in a power of a negative number are integers."""
    counts: set[Symbol] = set()
    integers: set[Symbol] = set()
    for node in core.nodes(*exprs):
        if isinstance(node, Sum | Product):
            counts.update(*(core.symbols_in(limit) for _, *limits in node.limits for limit in limits))
        elif node.func in (sympy.factorial, sympy.binomial):
            counts.update(core.symbols_in(node))
        elif node.is_Pow and (base := core.lower(node.base)).is_Rational and base.p < 0:
            integers.update(core.symbols_in(node))
    found = {}
    for symbol in counts | integers:
        facts = {fact: True for fact in SIGNS if getattr(symbol, f"is_{fact}")}
        if symbol in counts and not symbol.is_nonpositive:
            facts["nonnegative"] = True
        if symbol.is_integer is None:
            found[symbol] = Symbol(symbol.name, integer=True, **facts)
    return found


def _unknown_functions(exprs: list[Expr]) -> dict[Expr, Expr]:
    """f(x) and f(y) are just two more unknowns, unless something else could make x and y equal."""
    applied = [node for node in core.nodes(*exprs) if isinstance(node, AppliedUndef)]
    if not applied:
        return {}
    free = core.symbols_in(core.add(*exprs))
    elsewhere = core.symbols_in(core.substitute(core.add(*exprs), dict.fromkeys(applied, S.One)))
    found: dict[Expr, Expr] = {}
    for name in dict.fromkeys(node.name for node in applied):
        uses = [node for node in applied if node.name == name]
        args = {arg for use in uses for arg in use.args}
        if all(arg.is_Rational or arg in free for arg in args) and (
            len(uses) == 1 or args.isdisjoint(elsewhere)
        ):
            found |= {use: Symbol(str(use)) for use in uses}
    return found


def without_turn_counts(gaps: list[Expr]) -> dict[Expr, Expr]:
    """Read x = a + kπ as "for some integer k", which is to say sin(x − a) = 0. Maps each gap that changes."""
    found: dict[Expr, Expr] = {}
    for count in sorted(core.symbols_in(core.add(*gaps)), key=str):
        uses = [gap for gap in gaps if count in core.symbols_in(gap)]
        if count.name in ("k", "m", "n") and not count.is_nonnegative:
            readings = {gap: _for_some_integer(gap, count) for gap in uses}
            if None not in readings.values():
                found |= readings
    return found


def _for_some_integer(gap: Expr, count: Symbol) -> Expr | None:
    signs = [node for node in core.nodes(gap) if node.is_Pow and node.base == -1 and node.exp == count]
    if signs:  # x = nπ + (−1)ⁿa, for even and for odd n
        cases = [{signs[0]: S(1 - 2 * odd), count: core.add(core.mul(S(2), count), S(odd))} for odd in (0, 1)]
        readings = [_for_some_integer(core.substitute(gap, case), count) for case in cases]
        return None if None in readings else core.mul(*readings)
    if core.degree(gap, count) != 1 or len(core.symbols_in(gap)) != 2:
        return None
    step = core.differentiate(gap, count)
    if core.symbols_in(step) or S.Pi not in core.nodes(step):
        return None
    return core.call(sympy.sin, core.mul(S.Pi, core.divide(core.substitute(gap, {count: S.Zero}), step)))
