"""General help for errors that no author foresaw: how do the wrong values relate to the right ones?"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from autograder.questions.compare import as_numbers, close

Pair = tuple[np.ndarray, np.ndarray]


def pattern(results: Sequence[tuple[Any, Any]]) -> str:
    """Describe what all these (returned, expected) pairs have in common, or give an empty string."""
    pairs = [pair for returned, expected in results for pair in _wrong_parts(returned, expected)]
    if not pairs:
        return ""
    got, wanted = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    # One number is always some multiple of another, so a pattern needs at least two.
    if len(np.unique(wanted[wanted != 0])) < 2:
        return ""
    with np.errstate(all="ignore"):
        return _reordering(pairs) or _rescaling(pairs, got, wanted)


def _wrong_parts(returned: Any, expected: Any) -> list[Pair]:
    got, wanted = as_numbers(returned), as_numbers(expected)
    if got is not None and wanted is not None:
        comparable = got.shape == wanted.shape and np.isfinite(got).all() and not close(got, wanted)
        return [(got, wanted)] if comparable else []
    if isinstance(returned, list | tuple) and isinstance(expected, list | tuple):
        return [pair for items in zip(returned, expected, strict=False) for pair in _wrong_parts(*items)]
    return []


def _reordering(pairs: Sequence[Pair]) -> str:
    if all(close(np.flip(got), wanted) for got, wanted in pairs):
        return "The values are right, but in reverse order."
    if all(got.ndim == 2 and got.T.shape == got.shape and close(got.T, wanted) for got, wanted in pairs):
        return "The values are right, but rows and columns are swapped."
    if all(close(np.sort(got, axis=None), np.sort(wanted, axis=None)) for got, wanted in pairs):
        return "The values are right, but in the wrong order."
    return ""


def _rescaling(pairs: Sequence[Pair], got: np.ndarray, wanted: np.ndarray) -> str:
    def always(relation: Callable[[np.ndarray, np.ndarray], Pair]) -> bool:
        # Pair by pair, or one huge result would make all the others look like rounding.
        return all(close(*relation(*pair)) for pair in pairs)

    factor, shift = float(got @ wanted / (wanted @ wanted)), float((got - wanted)[np.abs(wanted).argmin()])
    if not got.any():
        return "The result is always zero."
    if always(lambda g, w: (-g, w)):
        return "The size is right, but the sign is wrong."
    if np.isfinite(factor) and factor and always(lambda g, w: (g / factor, w)):
        return f"The result is always {_tidy(factor)} times the right one: look for a constant factor."
    if always(lambda g, w: (g - shift, w)):
        return f"The result is always {_tidy(abs(shift))} too {'high' if shift > 0 else 'low'}."
    if always(lambda g, w: (g, np.abs(w))):
        return "The sizes are right, but the signs are lost."
    if always(lambda g, w: (g, w**2)):
        return "The result is the square of the right one: is a square root missing?"
    if always(lambda g, w: (g**2, w)):
        return "The result is the square root of the right one."
    return ""


def _tidy(number: float) -> str:
    fraction = Fraction(number).limit_denominator(12)
    return str(fraction) if abs(fraction - number) < 1e-6 * abs(number) else f"{number:.4g}"
