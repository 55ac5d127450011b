"""Right answers in other styles, all owed full marks."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import polynomial as P

from .questions import Array, fit_ridge, regularized_error, ridge_curves, select_lambda


def root_mean_square(w: Array, x: Array, t: Array) -> Any:
    return np.linalg.norm(P.polyval(x, w) - t) / math.sqrt(len(x))


@regularized_error.alternative
def with_loops(w: Array, x: Array, t: Array, lam: float) -> Any:
    total = 0
    for n in range(len(x)):
        total += (sum(w[j] * x[n] ** j for j in range(len(w))) - t[n]) ** 2
    for weight in w:
        total += lam * weight**2
    return total / 2


@regularized_error.alternative
def with_dot_products(w: Array, x: Array, t: Array, lam: float) -> Any:
    r = np.vander(x, len(w), increasing=True) @ w - t
    return 0.5 * (r @ r + lam * np.dot(w, w))


@regularized_error.alternative
def with_norms(w: Array, x: Array, t: Array, lam: float) -> Any:
    return np.linalg.norm(t - np.polyval(w[::-1], x)) ** 2 / 2 + lam * np.linalg.norm(w) ** 2 / 2


@fit_ridge.alternative
def entry_by_entry(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = np.zeros((degree + 1, degree + 1)), np.zeros(degree + 1)
    for i in range(degree + 1):
        T[i] = np.sum(x**i * t)
        for j in range(degree + 1):
            A[i, j] = np.sum(x ** (i + j))
        if i > 0 or penalize_bias:
            A[i, i] += lam
    return np.linalg.inv(A) @ T


@fit_ridge.alternative
def with_extra_rows(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    rows = math.sqrt(lam) * np.eye(degree + 1)[0 if penalize_bias else 1 :]
    X = np.vstack([P.polyvander(x, degree), rows])
    return np.linalg.lstsq(X, np.concatenate([t, np.zeros(len(rows))]))[0]


@fit_ridge.alternative
def with_the_pseudoinverse(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    X = x[:, None] ** np.arange(degree + 1)
    strengths = [lam if penalize_bias else 0] + [lam] * degree
    return (np.linalg.pinv(X.T @ X + np.diag(strengths)) @ X.T @ t).tolist()


@fit_ridge.alternative
def by_centring(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    X = P.polyvander(x, degree)
    if penalize_bias:
        U, s, Vt = np.linalg.svd(X, full_matrices=False)
        return Vt.T @ (s / (s**2 + lam) * (U.T @ t))
    means = X[:, 1:].mean(axis=0)
    C = X[:, 1:] - means
    slopes = np.linalg.solve(C.T @ C + lam * np.eye(degree), C.T @ (t - t.mean()))
    return np.append(t.mean() - means @ slopes, slopes)


@ridge_curves.alternative
def with_a_helper(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    fits = [fit_ridge(x_train, t_train, degree, lam) for lam in lams]
    train = [root_mean_square(w, x_train, t_train) for w in fits]
    return train, [root_mean_square(w, x_test, t_test) for w in fits]


@ridge_curves.alternative
def with_the_penalty_at_zero(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    errors = np.zeros((2, len(lams)))
    for i, lam in enumerate(lams):
        w = np.array(fit_ridge(x_train, t_train, degree, lam, penalize_bias=True))
        errors[0, i] = 2 * regularized_error(w, x_train, t_train, 0) / len(x_train)
        errors[1, i] = 2 * regularized_error(w, x_test, t_test, 0) / len(x_test)
    return np.sqrt(errors)


@ridge_curves.alternative
def all_fits_at_once(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    W = np.array([fit_ridge(x_train, t_train, degree, lam) for lam in lams])
    sets = [(x_train, t_train), (x_test, t_test)]
    return [np.sqrt(((W @ P.polyvander(x, degree).T - t) ** 2).mean(axis=1)) for x, t in sets]


@select_lambda.alternative
def best_so_far(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    best, lowest = None, math.inf
    for lam in sorted(lams):
        error = root_mean_square(fit_ridge(x_train, t_train, degree, lam), x_test, t_test)
        if error <= lowest:
            best, lowest = lam, error
    return best


@select_lambda.alternative
def sorted_then_argmin(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    lams.sort(reverse=True)
    return lams[np.argmin(ridge_curves(x_train, t_train, x_test, t_test, degree, lams)[1])]


@select_lambda.alternative
def by_summed_squares(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    fits = {lam: fit_ridge(x_train, t_train, degree, lam) for lam in lams}
    return min(lams, key=lambda lam: (np.sum((P.polyval(x_test, fits[lam]) - t_test) ** 2), -lam))
