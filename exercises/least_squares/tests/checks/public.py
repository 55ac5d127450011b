"""How curves and fits are judged."""

from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from autograder.questions import Call, Wrong, compare
from autograder.questions.compare import as_numbers

# A share of the largest target. Sound methods can differ widely in the weights, but not in the curve.
CURVE_TOLERANCE = 1e-5


def same_values(call: Call, returned: Any, expected: Any) -> None:
    """A lone number may stand for an array of one, which is what `squeeze` makes of it."""
    compare([returned] if isinstance(returned, int | float) and len(expected) == 1 else returned, expected)


def same_residuals(call: Call, returned: Any, expected: Any) -> None:
    values = as_numbers(returned)
    if values is not None and values.shape == (len(expected), len(expected)):
        message = (
            "A column minus a flat array broadcasts to a square, which pairs every target with every "
            "prediction. Keep both arrays flat."
        )
        raise Wrong(message, label="broadcast_to_a_square")
    same_values(call, returned, expected)


def same_curve(call: Call, returned: Any, expected: Any) -> None:
    x, t, degree = call.args
    weights = as_numbers([returned] if isinstance(returned, float) and degree == 0 else returned)
    if weights is not None and weights.shape == (degree,):
        message = "One weight is missing. Degree M has M + 1 weights, for the powers 0 to M."
        raise Wrong(message, label="one_weight_short")
    if weights is not None and weights.shape == expected.shape:
        gap = Polynomial(weights - expected)(x)
        if np.abs(gap).max() <= CURVE_TOLERANCE * np.abs(t).max():
            return
    compare(returned, expected, tolerance=0, floor=0)
