"""Questions about normal forms: is this zero, and is this a multiple of that?"""

from fractions import Fraction

from sympy import Expr, S

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.reals import Undefined
from autograder.symbolic.calculus.expressions import Delta, Index, Total, free, fresh, order, substitute
from autograder.symbolic.calculus.normal import (
    Number,
    Poly,
    atom,
    count,
    factors,
    is_positive,
    minus,
    normal,
    plus,
    raised,
    terms,
    times,
    written,
)


def are_equal(left: Expr, right: Expr) -> bool:
    """Whether the two are proved equal for all sizes. False means only that there is no proof."""
    return vanishes(minus(normal(left), normal(right)))


def vanishes(poly: Poly) -> bool:
    poly = numerator(poly)
    if not poly:
        return True
    atoms = sorted({factor for monomial in poly for factor, _ in monomial}, key=order)
    for delta in atoms:
        if type(delta) is Delta and (fixed := [arg for arg in delta.args if type(arg) is Index]):
            other = delta.args[delta.args[0] == fixed[0]]
            apart = {monomial: number for monomial, number in poly.items() if (delta, 1) not in monomial}
            if fixed[0] not in free(other):
                return vanishes(apart) and vanishes(normal(substitute(written(poly), {fixed[0]: other})))
    for total in atoms:
        if type(total) is Total and (bound := _with_denominator(total)) is not None:
            return vanishes(_under_one_sum(poly, bound))
    return False


def numerator(poly: Poly) -> Poly:
    """The normal form times the brackets that it divides by."""
    while True:
        below = [(own, factor) for monomial in poly for factor, own in monomial if own < 0 and factor.is_Add]
        if not below:
            return poly
        exponent, bracket = min(below, key=lambda pair: (-len(order(pair[1])), order(pair[1]), pair[0]))
        if vanishes(normal(bracket)):
            raise Undefined
        poly = plus(
            times({monomial - own: number}, raised(normal(bracket), sum(e for _, e in own) - exponent))
            for monomial, number in poly.items()
            for own in [{factor for factor in monomial if factor[0] == bracket}]
        )


def _with_denominator(total: Expr) -> Index | None:
    """The index of a sum whose terms are divided by a bracket that depends on it."""
    bounds = []
    while type(total) is Total:
        total, bound = total.args
        bounds.append(bound)
    below = (
        [part.base for part in total.args or () if part.is_Pow and part.base.is_Add] if total.is_Mul else []
    )
    below += [total.base] if total.is_Pow and total.base.is_Add else []
    return next((bound for bound in bounds if any(bound in free(bracket) for bracket in below)), None)


def _under_one_sum(poly: Poly, like: Index) -> Poly:
    """A term whose sum over a range like this index's is the whole of `poly`, so that fractions can meet."""
    shared = fresh(
        *like.range, free(written(poly)) | {n for n in core.nodes(written(poly)) if type(n) is Index}
    )
    parts = []
    for monomial, number in poly.items():
        opened = (
            (factor, body)
            for factor, own in sorted(factors(monomial), key=lambda pair: _with_denominator(pair[0]) is None)
            if isinstance(own, int) and own > 0 and (body := _without_sum(factor, shared)) is not None
        )
        total, body = next(opened, (S.One, None))
        inner = raised(count(like), -1) if body is None else times(atom(total, -1), normal(body))
        parts.append(times({monomial: number}, inner))
    return plus(parts)


def _without_sum(total: Expr, shared: Index) -> Expr | None:
    if type(total) is not Total:
        return None
    body, bound = total.args
    if bound.range == shared.range:
        return substitute(body, {bound: shared})
    inner = _without_sum(body, shared)
    return None if inner is None else Total(inner, bound)


def ratio(top: Poly, bottom: Poly) -> Poly | None:
    """The factor, one term that is surely not zero, by which `bottom` gives `top`."""
    if len(top) != len(bottom) or not top:
        return None
    first, number = terms(bottom)[0]
    for monomial, own in terms(top):
        exponents: dict[Expr, Number] = dict(monomial)
        for factor, exponent in first:
            exponents[factor] = exponents.get(factor, 0) - exponent
        quotient = frozenset(item for item in exponents.items() if item[1])
        factor_poly = {quotient: Fraction(own) / number}
        if all(is_positive(factor) for factor, _ in quotient) and times(factor_poly, bottom) == top:
            return factor_poly
    return None
