"""How a fit is judged."""

from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from autograder.questions import Call, Wrong, compare
from autograder.questions.compare import as_numbers

# A share of the curve's height. Sound methods can differ widely in the weights, but not in the curve.
CURVE_TOLERANCE = 1e-4


def same_curve(call: Call, returned: Any, expected: Any) -> None:
    x, _, degree, *_ = call.args
    weights = as_numbers([returned] if isinstance(returned, float) and degree == 0 else returned)
    if weights is not None and weights.shape == (degree,):
        message = "One weight is missing. Degree M has M + 1 weights, for the powers 0 to M."
        raise Wrong(message, label="one_weight_short")
    if weights is not None and weights.shape == expected.shape:
        # Between the points too, since there may be fewer points than weights.
        grid = np.linspace(x.min(), x.max(), 25)
        gap, height = (np.abs(Polynomial(w)(grid)).max() for w in (weights - expected, expected))
        if gap <= CURVE_TOLERANCE * height:
            return
    compare(returned, expected, tolerance=0, floor=0)
