"""The normal form: a sum of monomials, with sums split apart, δ collapsed and bound indices canonical.

Two expressions with one normal form are equal, for all sizes, wherever both are defined. The atoms of a
monomial are SymPy expressions: symbols, entries, powers with a symbolic exponent, functions, brackets that
cannot be multiplied out, and sums that do not fall into factors.
"""

import itertools
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction

import sympy
from sympy import Expr, Integer, Rational, S

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import (
    Chained,
    Delta,
    Entry,
    Index,
    Inverse,
    Total,
    away_from,
    free,
    fresh,
    index,
    order,
    substitute,
)
from autograder.symbolic.calculus.work import remembered, spend

Number = int | Fraction
Monomial = frozenset[tuple[Expr, Number]]
Poly = Mapping[Monomial, Number]

UNIT: Monomial = frozenset()
ONE: Poly = {UNIT: 1}
_MAX_BITS = 4000
_MAX_POWER = 20  # of a bracket that is multiplied out
_MAX_WRITTEN_OUT = 12  # terms of a sum between two numbers
_MAX_BOUND = 6  # indices of one sum, whose every order is tried


def plus(polys: Iterable[Poly]) -> Poly:
    total: dict[Monomial, Number] = {}
    for poly in polys:
        spend(1 + len(poly))
        for monomial, number in poly.items():
            total[monomial] = total.get(monomial, 0) + number
    return {monomial: number for monomial, number in total.items() if number}


def scaled(poly: Poly, factor: Number) -> Poly:
    return poly if factor == 1 else {monomial: _small(number * factor) for monomial, number in poly.items()}


def minus(left: Poly, right: Poly) -> Poly:
    return plus([left, scaled(right, -1)])


def times(left: Poly, right: Poly) -> Poly:
    spend(8 * len(left) * len(right))
    return plus(scaled(_product(a, b), m * n) for a, m in left.items() for b, n in right.items())


def _small(number: Number) -> Number:
    if number.numerator.bit_length() + number.denominator.bit_length() > _MAX_BITS:
        raise TooLarge
    return number.numerator if number.denominator == 1 else number


def _product(left: Monomial, right: Monomial) -> Poly:
    if not left or not right:
        return {left or right: 1}
    spend(len(left) + len(right))
    exponents = dict(left)
    for factor, exponent in right:
        exponents[factor] = exponents.get(factor, 0) + exponent
    return {left | right: 1} if len(exponents) == len(left) + len(right) else _from_exponents(exponents)


def _from_exponents(exponents: Mapping[Expr, Number]) -> Poly:
    """The product of atoms' powers, with whole powers of numbers and brackets multiplied out."""
    kept, whole = [], []
    for factor, exponent in exponents.items():
        if factor.is_Integer or (factor.is_Add and exponent >= 1):
            whole.append(raised(normal(factor), math.floor(exponent)))
            exponent -= math.floor(exponent)
        if exponent:
            kept.append((factor, 1 if type(factor) is Delta and exponent > 0 else _small(exponent)))
    result: Poly = {frozenset(kept): 1}
    for poly in whole:
        result = times(result, poly)
    return result


def atom(expr: Expr, exponent: Number = 1) -> Poly:
    return {frozenset([(expr, exponent)]): 1}


def constant(poly: Poly) -> Number | None:
    return poly.get(UNIT, 0) if poly.keys() <= {UNIT} else None


def factors(monomial: Monomial) -> list[tuple[Expr, Number]]:
    return sorted(monomial, key=lambda factor: order(factor[0]))


def terms(poly: Poly) -> list[tuple[Monomial, Number]]:
    return sorted(poly.items(), key=lambda term: order(_written(term[0])))


def _number(number: Number) -> Expr:
    return Rational(number.numerator, number.denominator)


@remembered
def _written(monomial: Monomial) -> Expr:
    spend(15 * len(monomial))
    return core.mul(*(core.power(factor, _number(exponent)) for factor, exponent in factors(monomial)))


def written(poly: Poly) -> Expr:
    """The normal form as an expression, the same one however it was reached."""
    spend(15 * len(poly))
    return core.add(*(core.mul(_number(number), _written(monomial)) for monomial, number in terms(poly)))


def is_positive(expr: Expr) -> bool:
    """Whether the form of the expression shows it to be positive."""
    kind = type(expr)
    if kind is Entry:
        return is_positive(expr.args[0].args[0])
    if expr.is_Add:
        unsure = [term for term in expr.args if not is_positive(term)]
        return len(unsure) < len(expr.args) and all(term.is_Symbol and term.is_nonnegative for term in unsure)
    if expr.is_Mul:
        return all(map(is_positive, expr.args))
    if expr.is_Pow or kind is Chained:
        return is_positive(expr.args[0])
    return kind is sympy.exp or (not expr.args and bool(expr.is_positive))


def _is_whole(factor: Expr) -> bool:
    return type(factor) is Index or bool(factor.is_Symbol and factor.is_integer)


@remembered
def normal(expr: Expr) -> Poly:
    spend(5)
    kind, args = type(expr), expr.args
    if expr.is_Rational:
        return {UNIT: _small(Fraction(expr.p, expr.q))} if expr.p else {}
    if kind is Index or not args:
        return atom(expr)
    if expr.is_Add:
        return plus(map(normal, args))
    if expr.is_Mul:
        result = ONE
        for arg in args:
            result = times(result, normal(arg))
        return result
    if expr.is_Pow:
        return _power(normal(args[0]), normal(args[1]))
    if kind is Total:
        return plus(scaled(_sum(monomial, args[1]), number) for monomial, number in normal(args[0]).items())
    if kind is Chained:
        return _chained(normal(args[0]), args[1])
    if kind is sympy.exp:
        return _exponential(normal(args[0]))
    if kind is sympy.log:
        return _logarithm(normal(args[0]))
    if kind is Delta:
        gap = constant(minus(normal(args[0]), normal(args[1])))
        return atom(Delta(*sorted(map(tidy, args), key=order))) if gap is None else {} if gap else ONE
    kept = {Entry: (0,), Inverse: (1, 2)}.get(kind, ())
    return atom(core.with_args(expr, [arg if at in kept else tidy(arg) for at, arg in enumerate(args)]))


def tidy(expr: Expr) -> Expr:
    return expr if type(expr) is Index or not expr.args else written(normal(expr))


def raised(base: Poly, exponent: Number) -> Poly:
    if exponent in (0, 1):
        return base if exponent else ONE
    if not base:
        if exponent < 0:
            raise Undefined
        return base
    if len(base) > 1 and exponent.denominator == 1 and exponent > 0:
        if exponent > _MAX_POWER:
            raise TooLarge
        result = base
        for _ in range(exponent.numerator - 1):
            result = times(result, base)
        return result
    (monomial, number), *rest = terms(base) if len(base) > 1 else list(base.items())
    if rest:
        content = -number if number < 0 and exponent.denominator > 1 else number
        bracket = written(scaled(base, 1 / Fraction(content)))
        return times(raised({UNIT: content}, exponent), _from_exponents({bracket: exponent}))
    if exponent.denominator == 1:
        if (
            number not in (1, -1)
            and abs(exponent.numerator) * max(abs(number.numerator), number.denominator).bit_length()
            > _MAX_BITS
        ):
            raise TooLarge
        powers = {factor: own * exponent for factor, own in monomial}
        return scaled(_from_exponents(powers), Fraction(number) ** exponent.numerator)
    # A root may be taken of each positive factor, but √(x²) is not x.
    positive, rest_expr = _positive_part(monomial, number)
    powers = {factor: own * exponent for factor, own in positive}
    if rest_expr is not S.One:
        is_simple = not (rest_expr.is_Pow or rest_expr.is_Mul or rest_expr.is_Integer)
        powers |= {rest_expr: exponent} if is_simple else {core.power(rest_expr, _number(exponent)): 1}
    return _from_exponents(powers)


def _positive_part(monomial: Monomial, number: Number) -> tuple[list[tuple[Expr, Number]], Expr]:
    """The factors that are surely positive, the number's primes among them, and the product of the others."""
    positive = [factor for factor in monomial if is_positive(factor[0])]
    rest = written({monomial.difference(positive): 1 if number > 0 else -1})
    for whole, sign in ((abs(number.numerator), 1), (number.denominator, -1)):
        primes = sympy.factorint(whole) if 1 < whole < 10**6 else {whole: 1}
        positive += [(Integer(prime), sign * count) for prime, count in primes.items() if prime > 1]
    return positive, rest


def _power(base: Poly, exponent: Poly) -> Poly:
    if (number := constant(exponent)) is not None:
        return raised(base, number)
    is_whole = all(
        number.denominator == 1
        and all(_is_whole(factor) and own.denominator == 1 and own > 0 for factor, own in monomial)
        for monomial, number in exponent.items()
    )
    if len(base) != 1:
        parts: list[tuple[Expr, Number]] = [(written(base), 1)]
    else:
        [(monomial, number)] = base.items()
        parts, rest = _positive_part(monomial, number)
        if is_whole:
            parts += [*monomial.difference(parts), *[(S.NegativeOne, 1)] * (number < 0)]
        elif rest is not S.One:
            parts.append((rest, 1))
    result = ONE
    for factor, own in parts:
        if type(factor) is sympy.exp:
            part = _exponential(times(scaled(normal(factor.args[0]), own), exponent))
        elif factor.is_Pow and (
            is_positive(factor.base)
            or (
                is_whole
                and own.denominator == 1
                and all(map(_is_whole, free(factor.exp)))
                and not factor.exp.is_Rational
            )
        ):
            part = _power(normal(factor.base), times(scaled(normal(factor.exp), own), exponent))
        elif factor.is_Pow or not base or not (is_positive(factor) or (is_whole and own.denominator == 1)):
            part = atom(core.power(core.power(factor, _number(own)), written(exponent)))
        else:
            powers = {
                core.power(factor, _written(monomial)): own * number
                for monomial, number in exponent.items()
                if monomial
            }
            part = times(_from_exponents(powers), raised(normal(factor), own * exponent.get(UNIT, 0)))
        result = times(result, part)
    return result


def _exponential(exponent: Poly) -> Poly:
    result = ONE
    for monomial, number in exponent.items():
        logs = [
            f for f, own in factors(monomial) if type(f) is sympy.log and own == 1 and is_positive(f.args[0])
        ]
        if logs:
            part = _power(normal(logs[0].args[0]), {monomial - {(logs[0], 1)}: number})
        else:
            part = atom(core.call(sympy.exp, _written(monomial)), number)
        result = times(result, part)
    return result


def _logarithm(argument: Poly) -> Poly:
    """An atom log(u) stands for log|u|, which is what makes log(uv) = log(u) + log(v) always true."""
    if not argument:
        raise Undefined
    (monomial, number), *rest = argument.items()
    if rest or number < 0:
        return atom(core.call(sympy.log, written(argument)))
    parts = []
    for factor, own in [*_positive_part(UNIT, number)[0], *monomial]:
        if type(factor) is sympy.exp:
            part = normal(factor.args[0])
        elif type(factor) is Chained:
            part = normal(Total(core.call(sympy.log, factor.args[0]), factor.args[1]))
        elif factor.is_Pow:
            part = times(normal(factor.exp), _logarithm(normal(factor.base)))
        else:
            part = atom(core.call(sympy.log, factor))
        parts.append(scaled(part, own))
    return plus(parts)


def count(bound: Index) -> Poly:
    low, high = bound.range
    return plus([minus(normal(high), normal(low)), ONE])


def _chained(body: Poly, bound: Index) -> Poly:
    def kept(expr: Expr) -> Expr:
        name = fresh(*bound.range, free(expr) - {bound})
        return Chained(tidy(substitute(expr, {bound: name})), name)

    if len(body) != 1:
        return atom(kept(written(body)))
    [(monomial, number)] = body.items()
    outside = frozenset(factor for factor in monomial if bound not in free(factor[0]))
    result = _power({outside: number}, count(bound))
    for factor, own in monomial - outside:
        if type(factor) is sympy.exp:
            result = times(result, _exponential(scaled(normal(Total(factor.args[0], bound)), own)))
        else:
            result = times(
                result,
                atom(kept(factor), own)
                if own.denominator == 1
                else atom(kept(core.power(factor, _number(own)))),
            )
    return result


@remembered
def _sum(monomial: Monomial, bound: Index) -> Poly:
    spend(20)
    inside = frozenset(factor for factor in monomial if bound in free(factor[0]))
    if inside != monomial or not inside:
        return times({monomial - inside: 1}, _sum(inside, bound) if inside else count(bound))
    body = _written(monomial)
    low, high = (constant(normal(end)) for end in bound.range)
    if isinstance(low, int) and isinstance(high, int) and high - low < _MAX_WRITTEN_OUT:
        return plus(normal(substitute(body, {bound: Integer(value)})) for value in range(low, high + 1))
    if (moved := _on_usual_range(body, bound)) is not None:
        return normal(moved)
    bounds, flat = _opened(monomial, bound)
    for factor, own in factors(flat):
        if type(factor) is Delta and own > 0 and (found := _picked_value(factor, bounds)):
            body = substitute(_written(flat - {(factor, own)}), dict([found]))
            return normal(_summed(body, [each for each in bounds if each != found[0]]))
    return atom(_canonical(_written(flat), bounds))


def _summed(body: Expr, bounds: Iterable[Index]) -> Expr:
    for bound in bounds:
        body = Total(body, bound)
    return body


def _on_usual_range(body: Expr, bound: Index) -> Expr | None:
    """The sum shifted, and its end terms split off, so that it has the range of the array it indexes."""
    slots = []
    for entry in core.nodes(body):
        if type(entry) is Entry:
            for subscript, axis in zip(entry.args[1:], entry.args[0].args[1:], strict=False):
                offset = constant(minus(normal(subscript), atom(bound))) if bound in free(subscript) else None
                slots += [(offset, order(axis), axis)] * isinstance(offset, int)
    if slots:
        offset, _, axis = min(slots, key=lambda slot: slot[:2])
    else:
        start = constant(normal(bound.range[0]))
        offset, axis = -start if isinstance(start, int) else 0, None
    shifted = index(bound.letter, *(tidy(core.add(end, _number(offset or 0))) for end in bound.range))
    if shifted != bound:
        shifted = fresh(*shifted.range, free(body))
        return Total(substitute(body, {bound: core.subtract(shifted, _number(offset or 0))}), shifted)
    if axis is None or axis.range == bound.range:
        return None
    gaps = [constant(minus(normal(a), normal(b))) for a, b in zip(bound.range, axis.range, strict=True)]
    late, beyond = gaps
    if (
        not (isinstance(late, int) and isinstance(beyond, int))
        or max(abs(late), abs(beyond)) > _MAX_WRITTEN_OUT
    ):
        return None

    def at(end: Expr, step: int, sign: int) -> Expr:
        return core.mul(Integer(sign), substitute(body, {bound: core.add(end, Integer(step))}))

    first, last = axis.range
    usual = fresh(first, last, free(body))
    ends = [at(first, step, -1) for step in range(late)] + [at(first, step, 1) for step in range(late, 0)]
    ends += [at(last, step + 1, 1) for step in range(beyond)] + [
        at(last, step + 1, -1) for step in range(beyond, 0)
    ]
    return core.add(Total(substitute(body, {bound: usual}), usual), *ends)


def _opened(monomial: Monomial, bound: Index) -> tuple[list[Index], Monomial]:
    """All the indices summed over, and the term, once the sums inside are drawn out in front."""
    bounds, parts = [bound], []
    taken = free(_written(monomial))
    for factor, own in factors(monomial):
        inner = factor
        while type(inner) is Total and not any(
            type(part) is Index for end in inner.args[1].range for part in free(end)
        ):
            inner = inner.args[0]
        if inner is factor or type(inner) is Total or not (isinstance(own, int) and 0 < own <= _MAX_BOUND):
            parts.append(core.power(factor, _number(own)))
            continue
        for _ in range(own):
            body = factor
            while type(body) is Total:
                body, opened = away_from(body, taken.union(bounds))
                bounds.append(opened)
            parts.append(body)
    flat = normal(core.mul(*parts))
    if len(bounds) > _MAX_BOUND or list(flat.values()) != [1]:
        return [bound], monomial
    return bounds, next(iter(flat))


def _picked_value(delta: Expr, bounds: list[Index]) -> tuple[Index, Expr] | None:
    """A summed index that the δ fixes at a value within its range."""
    gap = minus(*map(normal, delta.args))
    for bound in bounds:
        slope = gap.get(frozenset([(bound, 1)]), 0)
        value = written(minus(atom(bound), scaled(gap, slope))) if slope in (1, -1) else bound
        low, high = bound.range
        # Whoever writes w₂ means that there is one.
        is_below = (value.is_Integer and not high.is_Integer) or never_negative(core.subtract(high, value))
        if bound not in free(value) and is_below and never_negative(core.subtract(value, low)):
            return bound, value
    return None


def never_negative(expr: Expr) -> bool:
    least: Number = 0
    for monomial, number in terms(normal(expr)):
        (factor, own), *others = monomial or [(None, 1)]
        if others or own != 1 or number.denominator != 1:
            return False
        if type(factor) is Index:
            return never_negative(substitute(expr, {factor: factor.range[number < 0]}))
        if factor is None or (_is_whole(factor) and number > 0 and factor.is_nonnegative):
            least += number if factor is None or factor.is_positive else 0
        elif not any(type(part) is Index for part in free(expr)):
            return False
    return least >= 0


def _canonical(body: Expr, bounds: list[Index]) -> Expr:
    """The sum with its indices named and ordered in the one way that sorts first."""
    bounds = sorted(bounds, key=lambda bound: [order(end) for end in bound.range])
    names: list[Index] = []
    for bound in bounds:
        names.append(fresh(*bound.range, [*free(body).difference(bounds), *names]))
    alike = [list(group) for _, group in itertools.groupby(bounds, key=lambda bound: bound.range)]
    choices = (itertools.chain(*choice) for choice in itertools.product(*map(itertools.permutations, alike)))
    renamed = (tidy(substitute(body, dict(zip(choice, names, strict=True)))) for choice in choices)
    return _summed(min(renamed, key=order), names)
