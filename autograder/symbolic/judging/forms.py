"""The vocabulary of forms that milestones are declared in."""

from collections.abc import Iterator, Sequence

import sympy
from sympy import Expr

from autograder.symbolic.algebra import core
from autograder.symbolic.algebra.budget import TooLarge
from autograder.symbolic.calculus.expressions import Delta, Entry, Index, Inverse, Total, free, free_indices
from autograder.symbolic.calculus.normal import factors, normal, tidy
from autograder.symbolic.judging.setting import Form
from autograder.symbolic.judging.steps import Term
from autograder.symbolic.meaning.names import DERIVATIVE, HIDDEN
from autograder.symbolic.meaning.scope import Scope

_MAX_FACTORED_DEGREE = 24


def describe(form: Form) -> str:
    """What a student is told to do."""
    return {
        "no derivative": "Leave no derivative in it.",
        "in terms of": f"Write it in terms of {form.text} only.",
        "without": f"Write it without {form.text}.",
        "linear in": f"Multiply out, so that {form.text} stands apart from all that multiplies it.",
        "solved for": f"Solve it for {form.text}.",
        "expanded": "Multiply it out, and gather like terms.",
        "factored": "Factorise it fully.",
        "completed square in": f"Let {form.text} appear only once, inside a square.",
    }[form.kind]


def fits(forms: Sequence[Form], sides: Sequence[Term], scope: Scope) -> bool:
    """Whether one expression, or the two sides of an equation, have all the forms."""
    bodies = [side.value.body for side in sides if side.value is not None]
    uses = frozenset[str]().union(*(side.uses for side in sides))
    solved_for = frozenset[str]().union(*(form.names for form in forms if form.kind == "solved for"))
    names = {name for name in uses if name in scope.given and not scope.is_size(name)}

    def has(form: Form) -> bool:
        subject = form.subject.body if form.subject else sympy.S.Zero
        variable = subject.args[0] if type(subject) is Entry or subject.is_Pow else subject
        match form.kind:
            case "no derivative":
                return DERIVATIVE not in uses
            case "without":
                return not uses & form.names
            case "in terms of":
                return names <= form.names | solved_for and DERIVATIVE not in uses
            case "linear in":
                return not any(HIDDEN + name in uses for name in form.names) and all(
                    _is_separated(body, variable) for body in bodies
                )
            case "solved for":
                orders = (bodies, bodies[::-1]) if len(bodies) == 2 else ()
                return (
                    any(_is_alone(a, subject, variable) and variable not in free(b) for a, b in orders)
                    and DERIVATIVE not in uses
                )
            case "completed square in":
                holding = [body for body in bodies if variable in free(body)]
                return len(holding) == 1 and _is_one_square(holding[0], variable)
            case "expanded":
                return DERIVATIVE not in uses and all(map(_is_expanded, bodies))
        return DERIVATIVE not in uses and all(map(_is_factored, bodies))

    return len(bodies) == len(sides) and all(map(has, forms))


def _is_alone(side: Expr, subject: Expr, variable: Expr) -> bool:
    return side in (subject, variable) or (
        type(side) is Entry and side.args[0] == variable and all(type(at) is Index for at in side.args[1:])
    )


def _is_separated(
    expr: Expr, variable: Expr, has_data: bool = False, crossed: frozenset[Expr] = frozenset()
) -> bool:
    """Whether each term is the variable times a coefficient that is all inside the sum over its index.

    `has_data` says that a factor stands outside (for an array, an indexed one), and `crossed`
    has the sums entered since then.
    """
    if variable not in free(expr) or expr == variable:
        return True
    if type(expr) is Entry:
        return all(crossed.isdisjoint(free(subscript)) for subscript in expr.args[1:])
    if type(expr) is Total:
        body, bound = expr.args
        return _is_separated(body, variable, has_data, crossed | {bound} if has_data else crossed - {bound})
    holding = [part for part in expr.args if variable in free(part)]
    if expr.is_Add:
        is_mixed = has_data and len(holding) < len(expr.args)
        return not is_mixed and all(_is_separated(term, variable, has_data, crossed) for term in holding)
    if not expr.is_Mul or len(holding) > 1:
        return False
    others = core.mul(*(factor for factor in expr.args if factor is not holding[0]))
    has_data |= bool(free(others) if variable.is_Symbol else free_indices(others))
    return _is_separated(holding[0], variable, has_data, crossed)


def _is_one_square(expr: Expr, variable: Expr) -> bool:
    holding = [arg for arg in expr.args if variable in free(arg)]
    if expr.is_Pow and expr.exp == 2:
        degrees = {dict(monomial).get(variable, 0) for monomial in normal(expr.base)}
        return 1 in degrees and degrees <= {0, 1}
    return (expr.is_Add or expr.is_Mul) and len(holding) == 1 and _is_one_square(holding[0], variable)


def _flat(expr: Expr, kind: type[Expr]) -> Iterator[Expr]:
    if type(expr) is kind:
        for arg in expr.args:
            yield from _flat(arg, kind)
    else:
        yield expr


def _is_expanded(expr: Expr) -> bool:
    """No bracket is left to multiply out, no logarithm to split, and no like terms to gather."""

    def is_single(part: Expr) -> bool:
        if type(part) is Total:
            return is_single(part.args[0])
        if part.is_Pow and part.exp.is_Integer and part.exp > 0:
            return is_single(part.base)
        return all(map(is_single, part.args)) if part.is_Mul else not part.is_Add and len(normal(part)) < 2

    terms = list(_flat(expr, sympy.Add))
    return all(map(is_single, terms)) and len(terms) <= max(len(normal(expr)), 1)


def _is_factored(expr: Expr) -> bool:
    """Whether no factor splits further over the rationals."""
    for factor in _flat(expr, sympy.Mul):
        if factor.is_Pow and factor.exp.is_Integer:
            if not _is_factored(factor.base):
                return False
        elif factor.is_Add and not _is_irreducible(factor):
            return False
    return True


def _is_irreducible(expr: Expr) -> bool:
    poly = normal(expr)
    atoms = list(dict.fromkeys(atom for monomial in poly for atom, _ in factors(monomial)))
    if not atoms or any(own < 0 or own.denominator > 1 for monomial in poly for _, own in monomial):
        return not any(type(node) in (Delta, Inverse) for node in core.nodes(tidy(expr)))
    if (
        len(atoms) > 4
        or len(poly) > 40
        or max(sum(own for _, own in monomial) for monomial in poly) > _MAX_FACTORED_DEGREE
    ):
        raise TooLarge
    table = {
        tuple(int(dict(monomial).get(atom, 0)) for atom in atoms): sympy.Rational(number)
        for monomial, number in poly.items()
    }
    _, parts = sympy.Poly.from_dict(table, *sympy.symbols(f"u:{len(atoms)}")).factor_list()
    return [count for _, count in parts] == [1]
