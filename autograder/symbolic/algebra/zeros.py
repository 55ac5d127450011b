"""Candidates for the real zeros of a core expression in one symbol, the other symbols being fixed."""

import contextlib
import math
from dataclasses import dataclass, field
from fractions import Fraction

import sympy
from sympy import QQ, ZZ, Expr, S, Symbol
from sympy.polys import rootisolation, sqfreetools

from autograder.symbolic.algebra import core, domain
from autograder.symbolic.algebra.budget import Budget, TooLarge
from autograder.symbolic.algebra.evaluation import Point, value_at
from autograder.symbolic.algebra.normal import NormalForm, normalise
from autograder.symbolic.algebra.ratios import Poly, Ratio, coefficients, generators_in, ring
from autograder.symbolic.algebra.reals import ZERO, Undefined, Unsure, approximate
from autograder.symbolic.algebra.scanning import ROOT_BITS, scan

_MAX_DEGREE = 40
_ALGEBRA_WORK = 60_000
_ISOLATION_WORK = 150_000
_INVERTIBLE = (sympy.exp, sympy.log, sympy.sin, sympy.cos, sympy.asin, sympy.atan)
_TURNS = (0, -1, 1, 17)


@dataclass(frozen=True)
class Piece:
    """A factor of `source`. It may be a polynomial in `inner`, which is the symbol or a function of it."""

    source: Expr  # as it was written, it is kinder to floats
    inner: Expr | None = None
    by_power: dict[int, Expr] = field(default_factory=dict)

    @property
    def is_solvable(self) -> bool:
        inner = self.inner
        return inner is not None and (
            inner.is_Symbol or inner.func in _INVERTIBLE or (inner.is_Pow and inner.exp.is_Integer)
        )


@dataclass
class Zeros:
    values: list[Expr] = field(default_factory=list)
    complete: bool = True  # no zero is missing

    def extend(self, other: "Zeros") -> None:
        self.values += other.values
        self.complete &= other.complete


def _moving(form: NormalForm, poly: Poly, x: Symbol) -> list[int]:
    return [at for at in generators_in(poly) if x in core.symbols_in(form.generators[at].meaning)]


def _without_radicals(form: NormalForm, ratio: Ratio, x: Symbol) -> list[Poly]:
    """Polynomials free of roots, signs and sines of `x`, one of which is zero wherever the ratio is."""
    if not ratio.number:
        return [ring().zero]
    found = []
    for poly in form.factored(Ratio(ratio.number, ratio.above)).factors:
        moving = _moving(form, poly, x)
        related = [at for at in moving if at in form.relations]
        if not related and len(moving) == 1 and poly.degree(moving[0]) > 2:
            # Beyond the quadratic formula, roots are isolated exactly only for rational coefficients.
            related = [at for at in generators_in(poly) if form.generators[at].kind == "root"]
        if not related or (len(moving) == 1 and form.generators[moving[0]].kind is sympy.sin):
            found.append(poly)
            continue
        at = related[-1]
        order, value = form.relations[at]
        if form.generators[at].kind == "sign" and order == 2:
            branches = [poly.subs(at, 1), poly.subs(at, -1)]
        else:
            branches = [form.eliminate(ring().gens[at] ** order - value, poly, at)]
        for branch in branches:
            found += _without_radicals(form, Ratio.of(form.reduced(branch)), x)
    return list(dict.fromkeys(found))


def _rational_roots(by_power: dict[int, Fraction], budget: Budget) -> list[Expr]:
    bottom = math.lcm(*(number.denominator for number in by_power.values()))
    poly = [ZZ(int(by_power.get(k, 0) * bottom)) for k in reversed(range(max(by_power) + 1))]
    budget.spend(len(poly) ** 3 * (2 + max(abs(number) for number in poly).bit_length() ** 2 // 2_000))
    poly = sqfreetools.dup_sqf_part(poly, ZZ)
    slope = [number * k for k, number in zip(range(len(poly) - 1, 0, -1), poly, strict=False)]

    def side(numbers: list[int], at: Fraction) -> int:
        total, scale = 0, 1
        for number in numbers:
            total, scale = total * at.numerator + number * scale, scale * at.denominator
        budget.spend(6 + len(numbers) * (1 + total.bit_length() // 1500))
        return (total > 0) - (total < 0)

    found = []
    for ends in rootisolation.dup_isolate_real_roots_sqf(poly, ZZ, fast=True):
        low, high = (Fraction(QQ.numer(end), QQ.denom(end)) for end in ends)
        start = side(poly, low) or side(slope, low)  # an end may be the next root
        for step in range(4 * ROOT_BITS):
            middle = (low + high) / 2
            if (high - low) * 2**ROOT_BITS <= abs(middle):
                break
            # A rational root's denominator divides the leading coefficient.
            if step % 32 == 0 and low < (simple := middle.limit_denominator(abs(poly[0]))) < high:
                middle = middle if side(poly, simple) else simple
            way = side(poly, middle) * start
            low, high = middle if way >= 0 else low, middle if way <= 0 else high
        found.append(core.number(low) if low == high else core.Between(core.number(low), core.number(high)))
    return found


def _inverses(function: Expr, value: Expr) -> list[Expr]:
    """Arguments at which the function may take the value."""
    match function.func:
        case sympy.exp:
            return [core.call(sympy.log, value)]
        case sympy.Pow:
            root = core.power(value, 1 / function.exp)
            return [root, core.minus(root)]
        case sympy.log:
            return [core.call(sympy.exp, value)]
        case sympy.asin:
            return [core.call(sympy.sin, value)]
        case sympy.atan:
            return [core.divide(core.call(sympy.sin, value), core.call(sympy.cos, value))]
    angle = core.call(sympy.asin, value)
    angles = [angle, core.subtract(S.Pi, angle)]
    shift = -S.Half if function.func is sympy.cos else S.Zero
    return [core.add(angle, core.mul(2 * turn + shift, S.Pi)) for turn in _TURNS for angle in angles]


class Solver:
    """`scanning` pays for the numerical search, where algebra fails. When it runs out, zeros are missed."""

    def __init__(self, budget: Budget, scanning: Budget) -> None:
        self.budget, self.scanning = budget, scanning
        self.gave_up = False
        self._fixed: dict[Expr, Zeros] = {}  # of the expressions that have no other symbol
        self._pieces: dict[tuple[Expr, Symbol], list[Piece]] = {}

    def pieces(self, expr: Expr, x: Symbol) -> list[Piece]:
        """Factors, one of which is zero wherever the expression is."""

        def split(form: NormalForm) -> list[Piece]:
            found = []
            for poly in _without_radicals(form, form(expr), x):
                moving = _moving(form, poly, x)
                if not poly:
                    found.append(Piece(S.Zero))
                elif len(moving) > 1:
                    found.append(Piece(expr))
                else:
                    inner = form.generators[moving[0]].meaning if moving else x
                    parts = coefficients(poly, moving[0]) if moving else {0: poly}
                    by_power = {k: form.expression(part) for k, part in parts.items()}
                    found.append(Piece(expr, inner, by_power))
            distinct = [piece for at, piece in enumerate(found) if piece not in found[:at]]
            return distinct + [Piece(S.Zero)] * form.generic

        if expr.is_Mul or expr.func is sympy.Abs:
            return [piece for factor in expr.args for piece in self.pieces(factor, x)]
        if (expr, x) not in self._pieces:
            try:
                self._pieces[expr, x] = normalise(Budget(_ALGEBRA_WORK, self.budget), split)
            except TooLarge:
                self._pieces[expr, x] = [Piece(expr)]
        return self._pieces[expr, x]

    def meeting(self, first: Expr, second: Expr, x: Symbol) -> list[Expr] | None:
        """Expressions without `x`, one of which is zero wherever both of these are."""

        def eliminate(form: NormalForm) -> list[Expr] | None:
            form(x)  # so that it is generator 0
            ours, theirs = (_without_radicals(form, form(expr), x) for expr in (first, second))
            found = []
            for one in ours:
                for other in theirs:
                    moving = {*_moving(form, one, x), *_moving(form, other, x)}
                    if len(moving) > 1 or form.generic:
                        return None
                    rest = form.reduced(form.eliminate(one, other, max(moving, default=0)))
                    found.append(form.expression(rest))
            return found

        with contextlib.suppress(TooLarge):
            if (found := normalise(Budget(_ALGEBRA_WORK, self.budget), eliminate)) is not None:
                return found
        for one, other in ((first, second), (second, first)):
            match self.pieces(one, x):
                case [Piece(inner=inner, by_power=parts)] if inner == x and max(parts) == 1:
                    root = core.minus(core.divide(parts.get(0, S.Zero), parts[1]))
                    return [parts[1], core.substitute(other, {x: root})]
        return None

    def turning(self, expr: Expr, x: Symbol) -> list[Expr]:
        """Expressions without `x`, at whose zeros the number of this one's zeros may change."""
        found = []
        for piece in self.pieces(expr, x):
            parts = piece.by_power
            if parts:
                found += [parts[max(parts)]] + [parts.get(0, S.Zero)] * (piece.inner != x)
            if piece.inner == x and max(parts) > 1:
                whole = core.add(*(core.mul(c, core.power(x, k)) for k, c in parts.items()))
                slope = core.add(*(core.mul(S(k), c, core.power(x, k - 1)) for k, c in parts.items() if k))
                found += self.meeting(whole, slope, x) or []
        return found

    def zeros(self, expr: Expr, x: Symbol, point: Point) -> Zeros:
        if core.symbols_in(expr) != {x}:
            return self._zeros(expr, x, point)
        if expr not in self._fixed:
            self._fixed[expr] = self._zeros(expr, x, {})
        return self._fixed[expr]

    def _zeros(self, expr: Expr, x: Symbol, point: Point) -> Zeros:
        found = Zeros()
        for piece in self.pieces(expr, x):
            try:
                found.extend(self._of_piece(piece, x, point))
            except Undefined:
                found.complete = False
            except (Unsure, OverflowError, TooLarge):
                found.complete = False
                self.gave_up |= not x.is_integer  # the small integers are tried in any case
        return found

    def _of_piece(self, piece: Piece, x: Symbol, point: Point) -> Zeros:
        if piece.is_solvable and (roots := self._roots(piece.by_power, point)) is not None:
            return roots if piece.inner == x else self._inverted(piece.inner, roots, x, point)
        if piece.source is S.Zero:
            return Zeros(complete=False)
        borders = []
        for border in domain.borders(piece.source):
            for zero in self.zeros(border, x, point).values if core.degree(border, x) else []:
                with contextlib.suppress(Undefined):
                    borders.append(float(approximate(value_at(zero, point, self.budget))))
        return Zeros(scan(piece.source, x, point, borders, self.scanning), complete=False)

    def _roots(self, by_power: dict[int, Expr], point: Point) -> Zeros | None:
        values = {k: value_at(part, point, self.budget) for k, part in by_power.items()}
        values = {k: value for k, value in values.items() if value != ZERO}
        if not values:
            return Zeros(complete=False)
        least = min(values)
        found = Zeros([S.Zero] * (least > 0))
        exact = {k - least: value for k, value in values.items() if isinstance(value, Fraction)}
        parts = {k - least: by_power[k] for k in values} | {
            k: core.number(value) for k, value in exact.items()
        }
        top, step = max(parts), math.gcd(*parts)
        if top and len(parts) == 2:
            powers = [core.minus(core.divide(parts[0], parts[top]))]
        elif top and top == 2 * step:
            a, b, c = parts[top], parts[step], parts[0]
            root = core.power(core.subtract(core.power(b, 2), core.mul(S(4), a, c)), S.Half)
            powers = [
                core.divide(core.subtract(way, b), core.mul(S(2), a)) for way in (root, core.minus(root))
            ]
        elif not top:
            return found
        elif len(exact) == len(parts) and top <= _MAX_DEGREE:
            try:
                return Zeros(found.values + _rational_roots(exact, Budget(_ISOLATION_WORK, self.budget)))
            except TooLarge:
                return None
        else:
            return None
        roots = [core.power(power, S.One / step) for power in powers]
        found.values += roots + [core.minus(root) for root in roots if step % 2 == 0]
        return found

    def _inverted(self, function: Expr, roots: Zeros, x: Symbol, point: Point) -> Zeros:
        found = Zeros(complete=roots.complete and function.func not in (sympy.sin, sympy.cos))
        target = Symbol(f"target {len(point)}")
        for argument in (inverse for root in roots.values for inverse in _inverses(function, root)):
            try:
                value_at(argument, point, self.budget)
            except Undefined:
                continue
            inner = self.zeros(core.subtract(function.args[0], target), x, {**point, target: argument})
            found.extend(
                Zeros([core.substitute(v, {target: argument}) for v in inner.values], inner.complete)
            )
        return found
