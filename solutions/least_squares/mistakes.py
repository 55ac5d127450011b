"""Wrong answers that learners hand in, each with the message that names its cause."""

from typing import Any

import numpy as np

from .questions import Array, fit_polynomial, normal_equations, predict, residuals, sum_of_squares_error

DESCENDING = (
    "The weights are read in descending order, as `np.polyval` and `np.vander` do by default. "
    "Here w[0] is the constant and the last weight goes with the highest power."
)


@predict.mistake(DESCENDING)
def descending_weights(w: Array, x: Array) -> Any:
    return np.polyval(w, x)


@predict.mistake("The last weight is never used. Degree M has M + 1 weights, for the powers 0 to M.")
def last_weight_dropped(w: Array, x: Array) -> Any:
    degree = len(w) - 1
    y = np.zeros(len(x))
    for j in range(degree):
        y = y + w[j] * x**j
    return y


@predict.mistake("The constant w[0] is left out. The sum starts at j = 0, where x to the power 0 is 1.")
def constant_dropped(w: Array, x: Array) -> Any:
    return [sum(w[j] * value**j for j in range(1, len(w))) for value in x]


@predict.mistake("Every power is one too high. w[0] goes with x to the power 0, not with x.")
def powers_start_at_one(w: Array, x: Array) -> Any:
    return sum(w[j] * x ** (j + 1) for j in range(len(w)))


@predict.mistake("x is multiplied by j instead of being raised to the power j. A power is written `x**j`.")
def times_for_power(w: Array, x: Array) -> Any:
    return sum(w[j] * x * j for j in range(len(w)))


@predict.mistake("The weight is raised to the power too. Only x is: take the power first, then multiply.")
def weight_inside_the_power(w: Array, x: Array) -> Any:
    return sum((w[j] * x) ** j for j in range(len(w)))


@predict.mistake("Only the last term is kept. Add each term to the total (`+=`) instead of replacing it.")
def only_the_last_term(w: Array, x: Array) -> Any:
    for j in range(len(w)):
        y = w[j] * x**j
    return y


@predict.mistake(
    "The result is a column, of shape (N, 1). Keep it flat: a column minus a flat array "
    "broadcasts to a square, which would spoil your residuals."
)
def column_returned(w: Array, x: Array) -> Any:
    return np.vander(x, len(w), increasing=True) @ w.reshape(-1, 1)


@residuals.mistake("The sign is the wrong way round. A residual is the target minus the prediction.")
def prediction_minus_target(w: Array, x: Array, t: Array) -> Any:
    return predict(w, x) - t


@residuals.mistake("The signs are lost. A point below the curve has a negative residual; leave out `abs`.")
def absolute_residuals(w: Array, x: Array, t: Array) -> Any:
    return np.abs(t - predict(w, x))


@residuals.mistake("The residuals are squared. Squaring belongs to the error; here keep them as they are.")
def squared_residuals(w: Array, x: Array, t: Array) -> Any:
    return (t - predict(w, x)) ** 2


@residuals.mistake()
def broadcast_to_a_square(w: Array, x: Array, t: Array) -> Any:
    return t.reshape(-1, 1) - predict(w, x)


@residuals.mistake(DESCENDING)
def residuals_of_descending_weights(w: Array, x: Array, t: Array) -> Any:
    return t - np.polyval(w, x)


@sum_of_squares_error.mistake("The factor 1/2 is missing, so the result is twice E.")
def half_lost(w: Array, x: Array, t: Array) -> Any:
    return np.sum(np.square(residuals(w, x, t)))


@sum_of_squares_error.mistake("The factor 1/2 is applied twice, or is squared along with the residuals.")
def half_squared(w: Array, x: Array, t: Array) -> Any:
    return sum((0.5 * r) ** 2 for r in residuals(w, x, t))


@sum_of_squares_error.mistake("This takes the mean of the squares. E is their sum: do not divide by N.")
def mean_for_sum(w: Array, x: Array, t: Array) -> Any:
    return 0.5 * np.mean(np.square(residuals(w, x, t)))


@sum_of_squares_error.mistake(
    "This is the mean squared error. E takes the sum instead of the mean, and has a factor 1/2."
)
def mean_squared_error(w: Array, x: Array, t: Array) -> Any:
    return np.mean(np.square(residuals(w, x, t)))


@sum_of_squares_error.mistake(
    "This adds first and squares afterwards, so misses above and below cancel. Square each, then add."
)
def square_of_the_sum(w: Array, x: Array, t: Array) -> Any:
    return 0.5 * np.sum(residuals(w, x, t)) ** 2


@sum_of_squares_error.mistake("This adds the sizes of the residuals. E adds their squares.")
def absolute_for_squared(w: Array, x: Array, t: Array) -> Any:
    return 0.5 * np.sum(np.abs(residuals(w, x, t)))


@sum_of_squares_error.mistake("`np.linalg.norm` is the root of the sum of squares. E has no square root.")
def norm_not_squared(w: Array, x: Array, t: Array) -> Any:
    return 0.5 * np.linalg.norm(residuals(w, x, t))


@sum_of_squares_error.mistake(
    "A column minus a flat array broadcasts to a square, so every target is compared with every "
    "prediction. Keep both arrays flat."
)
def summed_over_a_square(w: Array, x: Array, t: Array) -> Any:
    y = np.vander(x, len(w), increasing=True) @ w[:, None]
    return 0.5 * np.sum((y - t) ** 2)


@sum_of_squares_error.mistake(DESCENDING)
def error_of_descending_weights(w: Array, x: Array, t: Array) -> Any:
    return 0.5 * np.sum((np.polyval(w, x) - t) ** 2)


@normal_equations.mistake(
    "A and T are one row short. Degree M has M + 1 weights, so i and j run from 0 to M, with M included."
)
def one_equation_short(x: Array, t: Array, degree: int) -> Any:
    A, T = np.zeros((degree, degree)), np.zeros(degree)
    for i in range(degree):
        T[i] = np.sum(x**i * t)
        for j in range(degree):
            A[i, j] = np.sum(x ** (i + j))
    return A, T


@normal_equations.mistake(
    "The powers are in descending order, as `np.vander` has them by default. Row 0 belongs to the power 0."
)
def descending_powers(x: Array, t: Array, degree: int) -> Any:
    X = np.vander(x, degree + 1)
    return X.T @ X, X.T @ t


@normal_equations.mistake("The exponent in A is i times j. It should be i plus j.")
def exponents_multiplied(x: Array, t: Array, degree: int) -> Any:
    powers = range(degree + 1)
    return [[sum(x ** (i * j)) for j in powers] for i in powers], [sum(t * x**i) for i in powers]


@normal_equations.mistake(
    "Only i is in the exponent, and j is added afterwards. `**` binds tighter than `+`, so use brackets."
)
def brackets_missing(x: Array, t: Array, degree: int) -> Any:
    powers = range(degree + 1)
    return [[sum(x**i + j) for j in powers] for i in powers], [sum(t * x**i) for i in powers]


@normal_equations.mistake("The powers start at 1. They start at 0, so A[0, 0] counts the points.")
def equations_start_at_one(x: Array, t: Array, degree: int) -> Any:
    X = np.column_stack([x ** (j + 1) for j in range(degree + 1)])
    return X.T @ X, X.T @ t


@normal_equations.mistake("A and T hold means. They are sums over the points: do not divide by N.")
def means_for_sums(x: Array, t: Array, degree: int) -> Any:
    X = np.vander(x, degree + 1, increasing=True)
    return X.T @ X / len(x), X.T @ t / len(x)


@normal_equations.mistake("In T, the target is raised to the power too. Only x is.")
def target_inside_the_power(x: Array, t: Array, degree: int) -> Any:
    powers = range(degree + 1)
    return [[sum(x ** (i + j)) for j in powers] for i in powers], [sum((x * t) ** i) for i in powers]


@normal_equations.mistake("The two results are swapped. Return A first, then T.")
def results_swapped(x: Array, t: Array, degree: int) -> Any:
    X = np.vander(x, degree + 1, increasing=True)
    return X.T @ t, X.T @ X


@fit_polynomial.mistake()
def one_weight_short(x: Array, t: Array, degree: int) -> Any:
    X = np.vander(x, degree, increasing=True)
    return np.linalg.solve(X.T @ X, X.T @ t)


@fit_polynomial.mistake(
    "The weights are in descending order, as `np.polyfit` and `np.vander` give them. "
    "Here the constant comes first."
)
def descending_fit(x: Array, t: Array, degree: int) -> Any:
    return np.polyfit(x, t, degree)


@fit_polynomial.mistake("There is one weight too many. Degree M has M + 1 weights; was the 1 added twice?")
def one_weight_too_many(x: Array, t: Array, degree: int) -> Any:
    A, T = normal_equations(x, t, degree + 1)
    return np.linalg.pinv(A) @ T


@fit_polynomial.mistake("This multiplies T by A. The weights are the unknowns in A w = T: solve for them.")
def multiplied_not_solved(x: Array, t: Array, degree: int) -> Any:
    A, T = normal_equations(x, t, degree)
    return np.dot(A, T)


@fit_polynomial.mistake("`*` multiplies entry by entry. A matrix times a vector is written with `@`.")
def entrywise_product(x: Array, t: Array, degree: int) -> Any:
    A, T = normal_equations(x, t, degree)
    return np.linalg.inv(A) * T


@fit_polynomial.mistake(
    "These weights belong to a shifted and rescaled x, which `Polynomial.fit` uses inside. "
    "Call `.convert()` before you take `.coef`."
)
def weights_of_rescaled_x(x: Array, t: Array, degree: int) -> Any:
    return np.polynomial.Polynomial.fit(x, t, degree).coef
