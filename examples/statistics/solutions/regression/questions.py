from collections.abc import Iterator

import numpy as np

from autograder.questions import Call, code


@code(points=2, hints=["Both sums are sums of squares: one around the predictions, one around the mean."])
def r_squared(y: np.ndarray, predicted: np.ndarray) -> float:
    """Return the share of y's variation around its mean that the predictions explain.

    Both are flat arrays of one length, and y is not constant. The result may be negative.
    """
    return float(1 - np.sum((y - predicted) ** 2) / np.sum((y - y.mean()) ** 2))


@r_squared.example
def a_close_fit() -> Iterator[Call]:
    yield Call(np.array([1.0, 2.0, 3.0]), np.array([1.0, 2.0, 4.0]))
    yield Call(np.array([0.0, 2.0, 4.0]), np.array([1.0, 2.0, 3.0]))


@r_squared.hidden
def good_and_bad_predictions(rng: np.random.Generator) -> Iterator[Call]:
    for noise in (0.0, 0.3, 5.0):
        y = rng.normal(size=20)
        yield Call(y, y + rng.normal(scale=noise, size=20))


@r_squared.mistake("This is the share that is left unexplained.")
def unexplained_share(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean((y - predicted) ** 2) / np.var(y))


@r_squared.mistake("The squared correlation equals R² only for a line fitted to these very points.")
def squared_correlation(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.corrcoef(y, predicted)[0, 1] ** 2)
