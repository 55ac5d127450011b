"""Build test inputs from Python's syntax, unevaluated, as the parser hands them over."""

import ast

import sympy

from autograder.symbolic.algebra import core, same_solutions, same_value

CONSTANTS = {"pi": sympy.pi, "e": sympy.E}
SPELLINGS = {"abs": "Abs", "max": "Max", "min": "Min", "ceil": "ceiling"}
OPERATORS = {
    ast.Add: core.add,
    ast.Sub: core.subtract,
    ast.Mult: core.mul,
    ast.Div: core.divide,
    ast.Pow: core.power,
}
BUILDERS = {
    "sqrt": lambda radicand: core.power(radicand, sympy.S.Half),
    "cbrt": lambda radicand: core.power(radicand, sympy.Rational(1, 3)),
    "diff": sympy.Derivative,
    "Sum": lambda term, limits: core.series(sympy.Sum, term, limits),
    "Product": lambda term, limits: core.series(sympy.Product, term, limits),
    "f": sympy.Function("f"),
    "g": sympy.Function("g"),
}


def _build(node):
    match node:
        case ast.Constant(value):
            return sympy.Rational(str(value))
        case ast.Name(name):
            return CONSTANTS.get(name) or sympy.Symbol(name, real=True)
        case ast.Tuple(items):
            return sympy.Tuple(*map(_build, items))
        case ast.UnaryOp(ast.USub(), operand):
            return core.minus(_build(operand))
        case ast.BinOp(left, operator, right):
            return OPERATORS[type(operator)](_build(left), _build(right))
        case ast.Call(ast.Name(name), args) if name in BUILDERS:
            return BUILDERS[name](*map(_build, args))
        case ast.Call(ast.Name(name), args):
            return core.call(getattr(sympy, SPELLINGS.get(name, name)), *map(_build, args))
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
