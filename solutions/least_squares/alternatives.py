"""Right answers in other styles, all owed full marks."""

from typing import Any

import numpy as np

from .questions import Array, fit_polynomial, normal_equations, predict, residuals, sum_of_squares_error


def design_matrix(x: Array, degree: int) -> Any:
    return np.column_stack([x**power for power in range(degree + 1)])


@predict.alternative
def point_by_point(w: Array, x: Array) -> Any:
    values = []
    for point in x:
        total = 0
        for j in range(len(w)):
            total += w[j] * point**j
        values.append(total)
    return values


@predict.alternative
def horners_rule(w: Array, x: Array) -> Any:
    y = 0 * x
    for weight in reversed(w):
        y = y * x + weight
    return y


@predict.alternative
def matrix_times_weights(w: Array, x: Array) -> Any:
    return design_matrix(x, len(w) - 1) @ w


@predict.alternative
def reversed_for_polyval(w: Array, x: Array) -> Any:
    return tuple(np.polyval(w[::-1], x))


@residuals.alternative
def pair_by_pair(w: Array, x: Array, t: Array) -> Any:
    return [target - value for target, value in zip(t, predict(w, x), strict=True)]


@residuals.alternative
def subtracted_in_place(w: Array, x: Array, t: Array) -> Any:
    for j in range(len(w)):
        t -= w[j] * x**j
    return t


@residuals.alternative
def with_a_polynomial_object(w: Array, x: Array, t: Array) -> Any:
    curve = np.polynomial.Polynomial(w)
    print("residuals of", w)
    return t - curve(x)


@sum_of_squares_error.alternative
def running_total(w: Array, x: Array, t: Array) -> Any:
    y = predict(w, x)
    total = 0
    for n in range(len(x)):
        total += (y[n] - t[n]) ** 2
    return total / 2


@sum_of_squares_error.alternative
def dot_product(w: Array, x: Array, t: Array) -> Any:
    r = residuals(w, x, t)
    return 0.5 * np.dot(r, r)


@sum_of_squares_error.alternative
def squared_norm(w: Array, x: Array, t: Array) -> Any:
    return np.linalg.norm(design_matrix(x, len(w) - 1) @ w - t) ** 2 / 2


@normal_equations.alternative
def entry_by_entry(x: Array, t: Array, degree: int) -> Any:
    size = degree + 1
    A, T = np.zeros((size, size)), np.zeros(size)
    for i in range(size):
        T[i] = np.sum(x**i * t)
        for j in range(size):
            A[i, j] = np.sum(x ** (i + j))
    return A, T


@normal_equations.alternative
def lists_of_power_sums(x: Array, t: Array, degree: int) -> Any:
    sums = [sum(value**power for value in x) for power in range(2 * degree + 1)]
    A = [sums[i : i + degree + 1] for i in range(degree + 1)]
    T = [sum(x[n] ** i * t[n] for n in range(len(x))) for i in range(degree + 1)]
    return [A, T]


@normal_equations.alternative
def with_einsum(x: Array, t: Array, degree: int) -> Any:
    powers = x[:, None] ** np.arange(degree + 1)
    return np.einsum("ni,nj->ij", powers, powers), np.einsum("ni,n->i", powers, t)


@fit_polynomial.alternative
def with_solve(x: Array, t: Array, degree: int) -> Any:
    A, T = normal_equations(x, t, degree)
    return np.linalg.solve(A, T)


@fit_polynomial.alternative
def with_the_inverse(x: Array, t: Array, degree: int) -> Any:
    A, T = normal_equations(x, t, degree)
    return np.linalg.inv(A) @ T


@fit_polynomial.alternative
def with_the_pseudoinverse(x: Array, t: Array, degree: int) -> Any:
    X = design_matrix(x, degree)
    return list(np.linalg.pinv(X.T @ X) @ X.T @ t)


@fit_polynomial.alternative
def with_qr(x: Array, t: Array, degree: int) -> Any:
    Q, R = np.linalg.qr(design_matrix(x, degree))
    return np.linalg.solve(R, Q.T @ t)


@fit_polynomial.alternative
def with_polyfit(x: Array, t: Array, degree: int) -> Any:
    return np.polyfit(x, t, degree)[::-1]
