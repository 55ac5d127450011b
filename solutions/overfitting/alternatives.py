"""Right answers in other styles, all owed full marks."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from numpy.polynomial import polynomial as P
from numpy.random import Generator

from .questions import Array, best_degree, error_curves, final_fit, random_split, rms_error


def solve_normal_equations(x: Array, t: Array, degree: int) -> Any:
    X = np.vander(x, degree + 1, increasing=True)
    return np.linalg.inv(X.T @ X) @ X.T @ t


@rms_error.alternative
def from_the_formula(w: Array, x: Array, t: Array) -> Any:
    E = 0.0
    for n in range(len(x)):
        y = sum(w[j] * x[n] ** j for j in range(len(w)))
        E += 0.5 * (y - t[n]) ** 2
    return math.sqrt(2 * E / len(x))


@rms_error.alternative
def norm_over_root_n(w: Array, x: Array, t: Array) -> Any:
    return np.linalg.norm(t - np.polyval(w[::-1], x)) / len(t) ** 0.5


@rms_error.alternative
def with_a_design_matrix(w: Array, x: Array, t: Array) -> Any:
    r = np.vander(x, len(w), increasing=True) @ w - t
    return (r @ r / r.size) ** 0.5


@random_split.alternative
def with_a_mask(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    held_out = np.zeros(len(x), dtype=bool)
    held_out[rng.choice(len(x), size=n_test, replace=False)] = True
    return x[~held_out], t[~held_out], x[held_out], t[held_out]


@random_split.alternative
def drawn_one_by_one(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    x_train, t_train = list(x), list(t)
    x_test, t_test = [], []
    for _ in range(n_test):
        i = rng.integers(len(x_train))
        x_test.append(x_train.pop(i))
        t_test.append(t_train.pop(i))
    return [x_train, t_train, x_test, t_test]


@random_split.alternative
def rows_shuffled(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    table = np.column_stack([x, t])
    rng.shuffle(table)
    return table[:-n_test, 0], table[:-n_test, 1], table[-n_test:, 0], table[-n_test:, 1]


@error_curves.alternative
def two_comprehensions(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    fits = [solve_normal_equations(x_train, t_train, degree) for degree in degrees]
    return [rms_error(w, x_train, t_train) for w in fits], [rms_error(w, x_test, t_test) for w in fits]


@error_curves.alternative
def one_table(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    errors = np.empty((2, len(degrees)))
    for i, degree in enumerate(degrees):
        w = np.polyfit(x_train, t_train, degree)[::-1]
        errors[:, i] = rms_error(w, x_train, t_train), rms_error(w, x_test, t_test)
    return errors


@error_curves.alternative
def pairs_unzipped(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    pairs = []
    for degree in degrees:
        curve = Polynomial.fit(x_train, t_train, degree)
        pairs.append([np.mean((curve(x) - t) ** 2) ** 0.5 for x, t in [(x_train, t_train), (x_test, t_test)]])
    return list(zip(*pairs, strict=True))


@best_degree.alternative
def best_so_far(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    best, lowest = None, math.inf
    for degree in sorted(degrees):
        error = rms_error(P.polyfit(x_train, t_train, degree), x_test, t_test)
        if error < lowest:
            best, lowest = degree, error
    return best


@best_degree.alternative
def sorted_then_argmin(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    degrees.sort()
    return degrees[np.argmin(error_curves(x_train, t_train, x_test, t_test, degrees)[1])]


@best_degree.alternative
def by_summed_squares(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    fits = [solve_normal_equations(x_train, t_train, degree) for degree in degrees]
    losses = np.array([np.sum((P.polyval(x_test, w) - t_test) ** 2) for w in fits])
    return np.array(degrees)[np.isclose(losses, losses.min())].min()


@final_fit.alternative
def with_the_inverse(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    degree = best_degree(x_train, t_train, x_test, t_test, degrees)
    return solve_normal_equations(np.hstack([x_test, x_train]), np.hstack([t_test, t_train]), degree)


@final_fit.alternative
def lists_joined(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    x, t = list(x_train) + list(x_test), list(t_train) + list(t_test)
    w = np.polyfit(x, t, best_degree(x_train, t_train, x_test, t_test, degrees))
    return list(reversed(w))


@final_fit.alternative
def with_a_polynomial_object(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    degree = best_degree(x_train, t_train, x_test, t_test, degrees)
    print("chosen degree:", degree)
    return Polynomial.fit(np.r_[x_train, x_test], np.r_[t_train, t_test], degree).convert().coef
