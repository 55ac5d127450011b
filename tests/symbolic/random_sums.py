"""Random indexed sums as nested tuples: how they are written, rewritten, corrupted and exactly evaluated.

Nothing here uses the checker. A subscript is (letter, shift), and a limit is (size or "", shift).
"""

import math
from fractions import Fraction

DATA, WEIGHTS = "nmpq", "jklr"  # the letters that run over 1..N and over 0..M
RANGES = {**dict.fromkeys(DATA, (("", 1), ("N", 0))), **dict.fromkeys(WEIGHTS, (("", 0), ("M", 0)))}
ZERO, ONE = ("number", 0), ("number", 1)


def summed(letter, body):
    return ("sum", letter, *RANGES[letter], body)


def random_sum(chance, depth=4, letters="i"):
    def inner(more=""):
        return random_sum(chance, depth - 1, letters + more)

    unused = [letter for letter in "nmjk" if letter not in letters]
    if depth == 0:
        return _leaf(chance, letters)
    if letters == "i" or (len(unused) > 1 and chance.random() < 0.3):
        letter = chance.choice(unused)
        return summed(letter, inner(letter))
    return (chance.choice(["+", "-", "*", "*"]), inner(), chance.choice([inner(), _leaf(chance, letters)]))


def _leaf(chance, letters):
    data = [(letter, 0) for letter in letters if letter in DATA]
    weights = [(letter, 0) for letter in letters if letter not in DATA]
    leaves = [("number", chance.randrange(1, 4)), *[("w", at) for at in weights] * 2]
    leaves += [("delta", *chance.sample(weights, 2))] if len(weights) > 1 else []
    for at in data:
        leaves += [
            ("x", at),
            ("t", at),
            ("power", at, tuple(chance.choices(weights, k=chance.randrange(1, 3)))),
        ]
    return chance.choice(leaves)


def _place(at):
    letter, shift = at
    return f"{letter}{shift:+}" if letter and shift else letter or str(shift)


def written(tree, latex):
    match tree:
        case ("number", number):
            return str(number)
        case ("x" | "t" | "w" as name, at):
            return f"{name}_{{{_place(at)}}}" if latex else f"{name}[{_place(at)}]"
        case ("power", at, terms):
            exponent = "+".join(map(_place, terms))
            return written(("x", at), latex) + (f"^{{{exponent}}}" if latex else f"**({exponent})")
        case ("delta", a, b):
            return (r"\delta_{%s,%s}" if latex else "KroneckerDelta(%s, %s)") % (_place(a), _place(b))
        case ("sum", letter, low, high, body):
            if latex:
                return (
                    rf"\left[\sum_{{{letter}={_place(low)}}}^{{{_place(high)}}} {written(body, latex)}\right]"
                )
            return f"Sum({written(body, latex)}, ({letter}, {_place(low)}, {_place(high)}))"
        case ("slope", body):
            return (r"(\frac{\partial}{\partial w_i}(%s))" if latex else "diff(%s, w[i])") % written(
                body, latex
            )
    sign, left, right = tree
    return f"({written(left, latex)} {' ' if latex and sign == '*' else sign} {written(right, latex)})"


def random_point(chance):
    sizes = {"N": chance.randrange(1, 5), "M": chance.randrange(4)}
    point = {**sizes, "i": chance.randrange(sizes["M"] + 1)}
    for name, places in (
        ("x", range(1, sizes["N"] + 1)),
        ("t", range(1, sizes["N"] + 1)),
        ("w", range(sizes["M"] + 1)),
    ):
        point |= {(name, at): Fraction(chance.randrange(1, 99), chance.choice([-7, 1, 3])) for at in places}
    return point


def value(tree, point):
    def place(at):
        return point.get(at[0], 0) + at[1]

    match tree:
        case ("number", number):
            return number
        case ("x" | "t" | "w" as name, at):
            return point[name, place(at)]
        case ("power", at, terms):
            return point["x", place(at)] ** sum(map(place, terms))
        case ("delta", a, b):
            return int(place(a) == place(b))
        case ("sum", letter, low, high, body):
            return sum(value(body, point | {letter: at}) for at in range(place(low), place(high) + 1))
        case ("slope", body):
            return _slope_by_differences(body, point)
    sign, left, right = tree
    a, b = value(left, point), value(right, point)
    return a + b if sign == "+" else a - b if sign == "-" else a * b


def _slope_by_differences(body, point):
    """Exact for a polynomial, whose degree is at most the number of times that w is written."""
    degree, key = written(body, latex=False).count("w"), ("w", point["i"])
    start, *later = (value(body, point | {key: point[key] + step}) for step in range(degree + 1))
    return sum(
        Fraction((-1) ** (step + 1) * math.comb(degree, step), step) * (height - start)
        for step, height in enumerate(later, 1)
    )


def differentiated(tree):
    match tree:
        case ("w", at):
            return ("delta", at, ("i", 0))
        case ("sum", *head, body):
            return ("sum", *head, differentiated(body))
        case ("+" | "-" as sign, left, right):
            return (sign, differentiated(left), differentiated(right))
        case ("*", left, right):
            return ("+", ("*", differentiated(left), right), ("*", left, differentiated(right)))
    return ZERO


def _moved(tree, letter, new, shift=0):
    """With `new + shift` for the index `letter`."""
    if not isinstance(tree, tuple):
        return tree
    if len(tree) == 2 and tree[0] == letter:
        return (new, tree[1] + shift)
    if tree[:2] == ("sum", letter):
        return tree
    return tuple(_moved(part, letter, new, shift) for part in tree)


def _rewrites(tree, fresh):
    match tree:
        case ("*", left, ("+" | "-" as sign, a, b)):
            yield (sign, ("*", left, a), ("*", left, b))
        case ("*", left, ("sum", letter, low, high, body)) if repr(letter) not in repr(left):
            yield ("sum", letter, low, high, ("*", left, body))
        case ("+" | "*" as sign, left, right):
            yield (sign, right, left)
        case ("power", at, (first, second)):
            yield ("*", ("power", at, (first,)), ("power", at, (second,)))
        case ("w", at) if fresh[WEIGHTS]:
            letter = fresh[WEIGHTS][0]
            yield summed(letter, ("*", ("delta", (letter, 0), at), ("w", (letter, 0))))
        case ("sum", letter, low, high, body):
            yield (
                "sum",
                letter,
                (low[0], low[1] + 1),
                (high[0], high[1] + 1),
                _moved(body, letter, letter, -1),
            )
            for new in fresh[DATA if letter in DATA else WEIGHTS][:1]:
                yield ("sum", new, low, high, _moved(body, letter, new))
            if body[0] == "sum":
                yield (*body[:4], ("sum", letter, low, high, body[4]))
            if body[0] in "+-":
                yield (body[0], *(("sum", letter, low, high, part) for part in body[1:]))
            if (low, high) == RANGES[letter]:
                yield ("+", _moved(body, letter, *high), ("sum", letter, low, (high[0], -1), body))


def _corruptions(tree):
    match tree:
        case ("number", number):
            yield ("number", number + 1)
        case ("x" | "t" as name, at):
            yield ("t" if name == "x" else "x", at)
        case ("w", _):
            yield ("w", ("i", 0))
        case ("power", at, terms):
            yield ("power", at, (*terms, ("", 1)))
        case ("delta", _, _):
            yield ONE
        case ("sum", letter, low, high, body):
            yield ("sum", letter, (low[0], low[1] + 1), high, body)
            yield ("sum", letter, low, (high[0], high[1] - 1), body)
        case (sign, left, right):
            yield ("-" if sign == "+" else "+", left, right)


def _anywhere(tree, changes):
    yield from changes(tree)
    for at in {"sum": [4], "+": [1, 2], "-": [1, 2], "*": [1, 2]}.get(tree[0], []):
        for changed in _anywhere(tree[at], changes):
            yield (*tree[:at], changed, *tree[at + 1 :])


def rewritten(tree, chance, steps=4):
    for _ in range(steps):
        fresh = {
            kind: [letter for letter in kind if repr(letter) not in repr(tree)] for kind in (DATA, WEIGHTS)
        }
        tree = chance.choice(list(_anywhere(tree, lambda part, fresh=fresh: _rewrites(part, fresh))))
    return tree


def corrupted(tree, chance):
    return chance.choice(list(_anywhere(tree, _corruptions)))
