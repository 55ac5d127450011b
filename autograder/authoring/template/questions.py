"""The code questions. Students get each function's signature and docstring, never its body."""

from collections.abc import Iterator

import numpy as np

from autograder.questions import Call, code


@code(points=2, hints=["Take each value's distance from c first, then square, then add."])
def squared_distance(x: np.ndarray, c: float) -> float:
    """Return the sum of the squared distances from the values in the array x to the number c."""
    return float(np.sum((x - c) ** 2))


@squared_distance.example
def three_values() -> Call:
    return Call(np.array([1.0, 2.0, 6.0]), 2.0)


@squared_distance.hidden
def many_values_of_either_sign(rng: np.random.Generator) -> Iterator[Call]:
    for size in (1, 5, 40):
        yield Call(rng.normal(size=size), rng.normal())


@squared_distance.mistake("This adds first and squares afterwards. Square each distance, then add.")
def square_of_the_sum(x: np.ndarray, c: float) -> float:
    return float(np.sum(x - c) ** 2)
