"""Do two expressions have the same value wherever both are defined over the reals?"""

import contextlib
import random
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product, takewhile

from sympy import Expr, Product, S, Sum, Symbol

from autograder.results import Verdict
from autograder.symbolic.algebra import core, domain
from autograder.symbolic.algebra.budget import Budget, TooLarge, charged_to
from autograder.symbolic.algebra.domain import Need
from autograder.symbolic.algebra.evaluation import Evaluation, Point, at_point, value_at
from autograder.symbolic.algebra.finding import UNDECIDED, Finding, describe, show
from autograder.symbolic.algebra.normal import NormalForm, normalise
from autograder.symbolic.algebra.points import SMALL, Search, allows, arbitrary, is_met, ordered
from autograder.symbolic.algebra.reading import Reading
from autograder.symbolic.algebra.reals import ZERO, Undefined, Unsure, Value, sign

_PROOF_WORK = 150_000
_POINT_WORK = 150_000
_SEARCH_WORK = 400_000
_ENOUGH = 8  # points that agree, if others could not be evaluated
_ARBITRARY = 12
_SCATTERED = (Fraction(-3), Fraction(2), Fraction(1, 2), Fraction(5))
_MAX_SHOWN = 12


def same_value(left: Expr, right: Expr, *, within: Budget | None = None) -> Finding:
    """Symbols are real unless they say otherwise; those in limits and factorials are whole numbers.

    The work has a limit of its own. It is charged to `within`, which raises `TooLarge` once it is used up.
    """
    with charged_to(within) as meter:
        return _Comparison(left, right, meter).finding()


class _Comparison:
    def __init__(self, left: Expr, right: Expr, meter: Budget) -> None:
        self.meter = meter
        self.reading = Reading([left, right])
        self.left, self.right = self.reading(left), self.reading(right)
        self.gap = core.subtract(self.left, self.right)
        self.symbols = ordered(core.symbols_in(self.gap))
        self.chance = random.Random(0)
        self.budget = Budget(_SEARCH_WORK, self.meter)
        self.agreed = 0
        self.unsure = False

    def finding(self) -> Finding:
        # Most false steps fail at the first point, which costs less than a proof.
        first = {symbol: arbitrary(symbol, self.chance) for symbol in self.symbols}
        if self._differs(first):
            return self._refutation(first)
        proved, everywhere = self._proof()
        if proved and everywhere and (self.agreed or self.unsure):
            return Finding(Verdict.PROVED)
        try:
            for point in self._special_points() if proved else self._points():
                if self._differs(point):
                    return self._refutation(point)
                if proved and self.agreed >= (1 if everywhere else 2 * _ENOUGH):
                    break
        except TooLarge:
            self.unsure = True
        if proved and (self.agreed or self.unsure):
            return Finding(Verdict.PROVED)
        if self.agreed >= (_ENOUGH if self.unsure else 1):
            return Finding(Verdict.TESTED)
        return self._by_remainder(first) if self.unsure else self._never_defined(first)

    def _points(self) -> Iterator[Point]:
        if not self.symbols:
            return
        for turn in range(_ARBITRARY):
            ways, scale = (1, -1) if turn % 3 else (1,), (1, 1, Fraction(1, 4), 5)[turn % 4]
            yield {x: arbitrary(x, self.chance, self.chance.choice(ways), scale) for x in self.symbols}
        if any(expr.is_Pow for need, expr in domain.conditions(self.gap) if need is Need.DEFINED):
            # A negative number has powers at scattered exponents only, where (aᵇ)ᶜ need not be aᵇᶜ.
            for values in islice(product(_SCATTERED, repeat=len(self.symbols)), 81):
                if all(map(allows, self.symbols, values)):
                    yield dict(zip(self.symbols, map(core.number, values), strict=True))
        yield from self._special_points()

    def _special_points(self) -> Iterator[Point]:
        search = Search(self.budget)
        yield from search.points(self.symbols, [], domain.conditions(self.gap), domain.borders(self.gap))
        self.unsure |= search.unsure

    def _differs(self, point: Point) -> bool:
        try:
            if sign(value_at(self.gap, point, Budget(_POINT_WORK, self.budget))):
                return True
            self.agreed += 1
        except Undefined:
            pass
        except (Unsure, TooLarge):
            self.unsure = True
        return False

    def _proof(self) -> tuple[bool, bool]:
        """Whether the sides are shown equal, and whether that needs no check at special points."""

        def directly(form: NormalForm) -> tuple[bool, bool]:
            return form.is_zero(form(self.gap)), not form.generic

        budget = Budget(_PROOF_WORK, self.meter)
        with contextlib.suppress(TooLarge):
            if self.left == self.right:
                return True, True
            if (result := normalise(budget, directly))[0]:
                return result
            return any(self._by_induction(x, budget) for x in self.symbols if x.is_integer), False
        return False, False

    def _by_induction(self, n: Symbol, budget: Budget) -> bool:
        series = [node for node in core.nodes(self.gap) if isinstance(node, Sum | Product)]
        ranges = [core.subtract(*node.limits[0][:0:-1]) for node in series]
        if not series or not n.is_nonnegative or any(core.symbols_in(span) != {n} for span in ranges):
            return False

        def at(value: Expr, expr: Expr) -> Expr:
            return core.substitute(expr, {n: value})

        def holds(form: NormalForm) -> bool:
            if any(
                form.value(form(core.subtract(at(n + 1, span), span))) not in (1, 2, 3) for span in ranges
            ):
                return False
            start = next(
                (S(k) for k in range(9) if all(form(at(S(k), span)).number >= 0 for span in ranges)), None
            )
            if start is None or not form.is_zero(form(at(start, self.gap))):
                return False
            if form.is_zero(form(core.subtract(at(n + 1, self.gap), self.gap))):
                return True
            if form.is_zero(form(at(start, self.left))):
                return False
            # Or both sides grow by the same factor.
            left, right = (form(at(n + 1, side)) * form(side) ** -1 for side in (self.left, self.right))
            return form.is_zero(form.add([left, -right]))

        return normalise(budget, holds)

    def _refutation(self, point: Point) -> Finding:
        self.budget = Budget(_SEARCH_WORK // 4, self.meter)
        # An irrational coordinate may hang on the others, so such a point stays as it is.
        for symbol in self.symbols * 2 if all(x.is_Rational for x in point.values()) else []:
            for small in takewhile(point[symbol].__ne__, SMALL):
                if allows(symbol, Fraction(small.p, small.q)) and self._differs({**point, symbol: small}):
                    point = {**point, symbol: small}
                    break
        return self._wrong(point, *at_point(point, Budget(10 * _POINT_WORK, self.meter), self._sides))

    def _sides(self, value: Evaluation) -> list[str]:
        """What the two sides come to, and then the values that unknown functions were given."""
        left, right, gap = show(value(self.left)), show(value(self.right)), value(self.gap)
        text = f"the left side is {left} and the right {right}"
        if left.removeprefix("about ") == right.removeprefix("about "):
            text = f"the two sides differ by {show(value.reals.absolute(gap), digits=2)}"
        applied = value.applied.items()
        return [text, *(f"{name}({', '.join(map(show, args))}) = {show(v)}" for (name, args), v in applied)]

    def _wrong(self, point: Point, clause: str, *functions: str) -> Finding:
        where, numbers = describe(point, self.reading.originals)
        where = ", ".join(filter(None, [where, *functions[:_MAX_SHOWN]]))
        message = f"At {where} {clause}." if where else f"{clause[0].upper()}{clause[1:]}."
        return Finding(Verdict.WRONG, message, "not_equal", numbers)

    def _by_remainder(self, point: Point) -> Finding:
        """The sides are out of reach, but what is left once they have cancelled may not be."""

        def remainder(form: NormalForm) -> Expr:
            ratio = form(self.gap)
            return S.Zero if form.generic else form.meaning(ratio)

        def difference(value: Evaluation) -> Value:
            needs = (*domain.conditions(self.gap), *((Need.NONZERO, b) for b in domain.borders(self.gap)))
            return value.reals.absolute(value(rest)) if all(is_met(need, value) for need in needs) else ZERO

        with contextlib.suppress(TooLarge, Undefined, Unsure):
            rest = normalise(Budget(_PROOF_WORK, self.meter), remainder)
            if (gap := at_point(point, Budget(_POINT_WORK, self.meter), difference)) != ZERO:
                return self._wrong(point, f"the two sides differ by {show(gap)}")
        return UNDECIDED

    def _never_defined(self, point: Point) -> Finding:
        """No point gave both sides a value. That is a fault if one plainly has none."""

        def is_defined(side: Expr, where: Point) -> bool:
            with contextlib.suppress(Undefined):
                value_at(side, where, self.budget)
                return True
            return False

        with contextlib.suppress(Unsure, TooLarge):
            for name, side in (("right", self.right), ("left", self.left)):
                search = Search(self.budget)
                points = search.points(self.symbols, [], domain.conditions(side), domain.borders(side))
                if not any(is_defined(side, where) for where in (point, *points)):
                    message = (
                        f"The {name} side has no real value: look at its divisions, roots and logarithms."
                    )
                    return Finding(Verdict.WRONG, message, "no_real_value")
            return Finding(
                Verdict.WRONG, "The two sides never have a real value at the same time.", "no_real_value"
            )
        return UNDECIDED
