"""Wrong answers that learners hand in, each with the message that names its cause.

Students can read the messages, so none of them states the result of `exercise_1_2`.
"""

from typing import Any

import numpy as np
from numpy.polynomial import polynomial as P

from .questions import Array, fit_ridge, regularized_error, ridge_curves, select_lambda


def sums(x: Array, t: Array, degree: int) -> Any:
    X = np.vander(x, degree + 1, increasing=True)
    return X.T @ X, X.T @ t


def penalized(degree: int, penalize_bias: bool) -> Any:
    return np.diag([float(penalize_bias)] + [1.0] * degree)


def rms(w: Array, x: Array, t: Array) -> Any:
    return np.sqrt(np.mean((P.polyval(x, w) - t) ** 2))


@regularized_error.mistake("The penalty's factor 1/2 is missing: it is lam / 2 times the squared weights.")
def penalty_half_lost(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.sum((P.polyval(x, w) - t) ** 2) + lam * np.sum(w**2)


@regularized_error.mistake("The factor 1/2 in E is missing. The penalty is right.")
def error_half_lost(w: Array, x: Array, t: Array, lam: float) -> Any:
    return np.sum((P.polyval(x, w) - t) ** 2) + lam / 2 * np.sum(w**2)


@regularized_error.mistake("The factor 1/2 is missing from both E and the penalty.")
def both_halves_lost(w: Array, x: Array, t: Array, lam: float) -> Any:
    return np.sum((P.polyval(x, w) - t) ** 2) + lam * np.sum(w**2)


@regularized_error.mistake("The penalty gets the factor 1/2 twice. Check how far your brackets reach.")
def penalty_halved_twice(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * (np.sum((P.polyval(x, w) - t) ** 2) + lam / 2 * np.sum(w**2))


@regularized_error.mistake("This takes the mean of the squared misses. E is half their sum.")
def mean_for_sum(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.mean((P.polyval(x, w) - t) ** 2) + lam / 2 * np.sum(w**2)


@regularized_error.mistake("This takes the mean squared error. E is half the sum, not the mean.")
def mean_squared_error(w: Array, x: Array, t: Array, lam: float) -> Any:
    return np.mean((P.polyval(x, w) - t) ** 2) + lam / 2 * np.sum(w**2)


@regularized_error.mistake("The penalty is scaled by N, as if it were inside the sum over the points.")
def penalty_for_every_point(w: Array, x: Array, t: Array, lam: float) -> Any:
    return np.sum(0.5 * (P.polyval(x, w) - t) ** 2 + lam / 2 * np.sum(w**2))


@regularized_error.mistake("The penalty is divided by N. It does not depend on the number of points.")
def penalty_divided_by_n(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.sum((P.polyval(x, w) - t) ** 2) + lam / (2 * len(x)) * np.sum(w**2)


@regularized_error.mistake("The norm of w is not squared. `np.linalg.norm` takes a square root.")
def norm_not_squared(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.sum((P.polyval(x, w) - t) ** 2) + lam / 2 * np.linalg.norm(w)


@regularized_error.mistake("The weights are added and then squared. Square each weight, then add.")
def weights_summed_first(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.sum((P.polyval(x, w) - t) ** 2) + lam / 2 * np.sum(w) ** 2


@regularized_error.mistake("The penalty adds the sizes of the weights. It should add their squares.")
def absolute_weights(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.sum((P.polyval(x, w) - t) ** 2) + lam / 2 * np.sum(np.abs(w))


@regularized_error.mistake("w[0] is left out of the penalty. In this task every weight is penalized.")
def constant_not_in_the_penalty(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.sum((P.polyval(x, w) - t) ** 2) + lam / 2 * np.sum(w[1:] ** 2)


@regularized_error.mistake("The penalty is missing: this is E alone, and lam has no effect.")
def penalty_forgotten(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.sum((P.polyval(x, w) - t) ** 2)


@regularized_error.mistake(
    "The weights are read in descending order, as `np.polyval` does. `P.polyval(x, w)` takes them ascending."
)
def descending_weights(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.sum((np.polyval(w, x) - t) ** 2) + lam / 2 * np.sum(w**2)


@regularized_error.mistake(
    "A column minus a flat array broadcasts to a square, so every target is compared with every "
    "prediction. Keep both arrays flat."
)
def summed_over_a_square(w: Array, x: Array, t: Array, lam: float) -> Any:
    return 0.5 * np.sum((P.polyval(x, w)[:, None] - t) ** 2) + lam / 2 * np.sum(w**2)


@fit_ridge.mistake(
    "lam is added to every entry of the matrix A: that is what a matrix plus a number does. "
    "In equation i, which weights does the penalty touch?"
)
def lambda_on_every_entry(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    A = A + lam
    if not penalize_bias:
        A[0, 0] -= lam
    return np.linalg.solve(A, T)


@fit_ridge.mistake(
    "lam is scaled by N, the number of points. This also happens if A and T are means instead of sums."
)
def lambda_times_n(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A + len(x) * lam * penalized(degree, penalize_bias), T)


@fit_ridge.mistake("lam is scaled by 1/N. The penalty does not depend on the number of points.")
def lambda_over_n(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A + lam / len(x) * penalized(degree, penalize_bias), T)


@fit_ridge.mistake("The penalty is half as strong as it should be. Does its 1/2 survive differentiating?")
def lambda_halved(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A + lam / 2 * penalized(degree, penalize_bias), T)


@fit_ridge.mistake("The penalty is twice as strong as it should be. Its factor 1/2 has been lost.")
def lambda_doubled(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A + 2 * lam * penalized(degree, penalize_bias), T)


@fit_ridge.mistake("This is the fit for lam squared. Least squares squares any rows that you add to it.")
def lambda_squared(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    X = np.vstack([np.vander(x, degree + 1, increasing=True), lam * penalized(degree, penalize_bias)])
    return np.linalg.lstsq(X, np.append(t, np.zeros(degree + 1)))[0]


@fit_ridge.mistake("The penalty has the wrong sign, so it rewards large weights.")
def lambda_subtracted(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A - lam * penalized(degree, penalize_bias), T)


@fit_ridge.mistake("This is the plain least-squares fit: lam has no effect.")
def lambda_ignored(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.lstsq(A, T)[0]


@fit_ridge.mistake("lam is treated as ln(lambda). It is lambda itself, so leave out `exp`.")
def lambda_as_a_logarithm(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A + np.exp(lam) * penalized(degree, penalize_bias), T)


@fit_ridge.mistake("penalize_bias=False has no effect: the bias w[0] is still penalized.")
def bias_always_penalized(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A + lam * np.identity(degree + 1), T)


@fit_ridge.mistake(
    "The bias w[0] is left out of the penalty even when penalize_bias is True, which is its default."
)
def bias_never_penalized(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A + lam * penalized(degree, False), T)


@fit_ridge.mistake("penalize_bias works the wrong way round. True keeps w[0] in the penalty.")
def bias_switch_reversed(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A + lam * penalized(degree, not penalize_bias), T)


@fit_ridge.mistake("penalize_bias=False frees the last weight. The bias is the first one, w[0].")
def wrong_weight_freed(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree)
    return np.linalg.solve(A + lam * np.flip(penalized(degree, penalize_bias)), T)


@fit_ridge.mistake(
    "The weights are in descending order, as `np.vander` has them by default. Here the constant comes first."
)
def descending_fit(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    X = np.vander(x, degree + 1)
    return np.linalg.solve(X.T @ X + lam * penalized(degree, penalize_bias), X.T @ t)


@fit_ridge.mistake()
def one_weight_short(x: Array, t: Array, degree: int, lam: float, penalize_bias: bool = True) -> Any:
    A, T = sums(x, t, degree - 1)
    return np.linalg.solve(A + lam * penalized(degree - 1, penalize_bias), T)


@ridge_curves.mistake("The penalty is counted in the RMS error. Measure the misses alone.")
def penalty_in_the_error(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    train, test = [], []
    for lam in lams:
        w = np.array(fit_ridge(x_train, t_train, degree, lam))
        train.append(np.sqrt(2 * regularized_error(w, x_train, t_train, lam) / len(x_train)))
        test.append(np.sqrt(2 * regularized_error(w, x_test, t_test, lam) / len(x_test)))
    return train, test


@ridge_curves.mistake("The two lists are swapped. Return the training errors first.")
def curves_swapped(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    fits = [fit_ridge(x_train, t_train, degree, lam) for lam in lams]
    return [rms(w, x_test, t_test) for w in fits], [rms(w, x_train, t_train) for w in fits]


@ridge_curves.mistake(
    "The test error comes from a second fit, to the test points. Fit once, to the training points, "
    "and measure that same curve on both sets."
)
def fitted_to_the_test_set(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    train = [rms(fit_ridge(x_train, t_train, degree, lam), x_train, t_train) for lam in lams]
    test = [rms(fit_ridge(x_test, t_test, degree, lam), x_test, t_test) for lam in lams]
    return train, test


@ridge_curves.mistake("The entries of lams are treated as ln(lambda). They are lambda itself.")
def lambdas_as_logarithms(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    fits = [fit_ridge(x_train, t_train, degree, np.exp(lam)) for lam in lams]
    return [rms(w, x_train, t_train) for w in fits], [rms(w, x_test, t_test) for w in fits]


@ridge_curves.mistake("A factor 1/2 is left under the root. The 2 in sqrt(2 E / N) cancels the 1/2 in E.")
def half_added(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    train, test = [], []
    for lam in lams:
        w = np.array(fit_ridge(x_train, t_train, degree, lam))
        train.append(np.sqrt(regularized_error(w, x_train, t_train, 0) / len(x_train)))
        test.append(np.sqrt(regularized_error(w, x_test, t_test, 0) / len(x_test)))
    return train, test


@ridge_curves.mistake("The test error is divided by the number of training points. Each set has its own N.")
def one_n_for_both_sets(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    N = len(x_train)
    fits = [fit_ridge(x_train, t_train, degree, lam) for lam in lams]
    train = [np.sqrt(np.sum((P.polyval(x_train, w) - t_train) ** 2) / N) for w in fits]
    test = [np.sqrt(np.sum((P.polyval(x_test, w) - t_test) ** 2) / N) for w in fits]
    return train, test


@select_lambda.mistake("This is the index of the best lambda in the list. Return the lambda at that index.")
def index_for_value(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    return np.argmin(ridge_curves(x_train, t_train, x_test, t_test, degree, lams)[1])


@select_lambda.mistake("This is the lowest error itself. Return the lambda that has it.")
def error_for_lambda(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    return min(ridge_curves(x_train, t_train, x_test, t_test, degree, lams)[1])


@select_lambda.mistake("This is the logarithm of the best lambda. Return the entry of lams itself.")
def logarithm_returned(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    lams = sorted(lams, reverse=True)
    return np.log(lams[np.argmin(ridge_curves(x_train, t_train, x_test, t_test, degree, lams)[1])])


@select_lambda.mistake(
    "This chooses by the training error, which always favours the smallest lambda. Use the test error."
)
def chosen_by_training_error(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    lams = sorted(lams, reverse=True)
    return lams[np.argmin(ridge_curves(x_train, t_train, x_test, t_test, degree, lams)[0])]


@select_lambda.mistake("A tie goes to whichever lambda is listed first. It should go to the largest.")
def tie_to_the_first(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    return lams[np.argmin(ridge_curves(x_train, t_train, x_test, t_test, degree, lams)[1])]


@select_lambda.mistake("A tie goes to the smallest lambda. It should go to the largest: the tamest curve.")
def tie_to_the_smallest(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    _, errors = ridge_curves(x_train, t_train, x_test, t_test, degree, lams)
    return min(zip(errors, lams, strict=True))[1]


@select_lambda.mistake("A tie goes to whichever lambda is listed last. It should go to the largest.")
def tie_to_the_last(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degree: int, lams: list[float]
) -> Any:
    _, errors = ridge_curves(x_train, t_train, x_test, t_test, degree, lams)
    return [lams[i] for i in range(len(lams)) if errors[i] == min(errors)][-1]
