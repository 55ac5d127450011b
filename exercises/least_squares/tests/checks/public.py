"""How a fit is judged."""

from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from autograder.questions import Call, Wrong, compare
from autograder.questions.compare import as_numbers

# A share of the largest target. Sound methods can differ widely in the weights, but not in the curve.
CURVE_TOLERANCE = 1e-5


def same_curve(call: Call, returned: Any, expected: Any) -> None:
    x, t, degree = call.args
    weights = as_numbers(returned)
    if weights is not None and weights.shape == (degree,):
        message = "One weight is missing. Degree M has M + 1 weights, for the powers 0 to M."
        raise Wrong(message, label="one_weight_short")
    if weights is not None and weights.shape == expected.shape:
        gap = Polynomial(weights - expected)(x)
        if np.abs(gap).max() <= CURVE_TOLERANCE * np.abs(t).max():
            return
    compare(returned, expected, tolerance=0, floor=0)
