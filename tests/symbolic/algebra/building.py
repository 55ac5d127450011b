"""Build test inputs from Python's syntax the way the parser does: through `guarded`."""

import ast

import sympy

from autograder.symbolic.algebra import guarded, same_solutions, same_value

CONSTANTS = {"pi": sympy.pi, "e": sympy.E}
UNEVALUATED = {"Sum": sympy.Sum, "Product": sympy.Product, "diff": sympy.Derivative}


def _negated(expr):
    return guarded.product([sympy.S.NegativeOne, expr])


OPERATORS = {
    ast.Add: lambda a, b: guarded.total([a, b]),
    ast.Sub: lambda a, b: guarded.total([a, _negated(b)]),
    ast.Mult: lambda a, b: guarded.product([a, b]),
    ast.Div: lambda a, b: guarded.product([a, guarded.power(b, -1)]),
    ast.Pow: guarded.power,
}


def _build(node):
    match node:
        case ast.Constant(value):
            return sympy.Rational(str(value))
        case ast.Name(name):
            return CONSTANTS.get(name) or sympy.Symbol(name, real=True)
        case ast.Tuple(items):
            return tuple(map(_build, items))
        case ast.UnaryOp(ast.USub(), operand):
            return _negated(_build(operand))
        case ast.BinOp(left, operator, right):
            return OPERATORS[type(operator)](_build(left), _build(right))
        case ast.Call(ast.Name(name), args) if name in guarded.FUNCTIONS:
            return guarded.function(name, *map(_build, args))
        case ast.Call(ast.Name(name), args):
            return (UNEVALUATED.get(name) or sympy.Function(name))(*map(_build, args))
    raise ValueError(ast.dump(node))


def expression(text):
    return _build(ast.parse(text.strip().replace("^", "**"), mode="eval").body)


def statement(text):
    return [
        [tuple(map(expression, equation.split("="))) for equation in system.split(" and ")]
        for system in text.split(" or ")
    ]


def judge(claim):
    """Judge `a = b`, `equations <=> equations` or `equations => equations`."""
    for arrow in ("<=>", "=>"):
        if arrow in claim:
            return same_solutions(*map(statement, claim.split(arrow)), one_way=arrow == "=>")
    return same_value(*map(expression, claim.split("=")))
