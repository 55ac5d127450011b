"""Wrong answers that learners hand in, each with the message that names its cause."""

from typing import Any

import numpy as np
from numpy.polynomial import polynomial as P
from numpy.random import Generator

from .questions import Array, best_degree, error_curves, final_fit, random_split, rms_error


@rms_error.mistake("The square root is missing: this is the mean squared error.")
def root_missing(w: Array, x: Array, t: Array) -> Any:
    return np.mean((P.polyval(x, w) - t) ** 2)


@rms_error.mistake("A factor 1/2 is left under the root. The 2 in sqrt(2 E / N) cancels the 1/2 in E.")
def half_added(w: Array, x: Array, t: Array) -> Any:
    E = 0.5 * np.sum((P.polyval(x, w) - t) ** 2)
    return np.sqrt(E / len(x))


@rms_error.mistake("There is a factor 2 too many under the root. E has a factor 1/2, which the 2 cancels.")
def half_lost(w: Array, x: Array, t: Array) -> Any:
    E = np.sum((P.polyval(x, w) - t) ** 2)
    return np.sqrt(2 * E / len(x))


@rms_error.mistake("This is the root of the sum, not of the mean. Divide by the number of points first.")
def sum_for_mean(w: Array, x: Array, t: Array) -> Any:
    return np.linalg.norm(P.polyval(x, w) - t)


@rms_error.mistake("The division by N is outside the square root. It belongs inside.")
def divided_after_the_root(w: Array, x: Array, t: Array) -> Any:
    return np.sqrt(np.sum((P.polyval(x, w) - t) ** 2)) / len(x)


@rms_error.mistake("This divides by the number of weights. N is the number of points.")
def divided_by_the_weights(w: Array, x: Array, t: Array) -> Any:
    return np.sqrt(np.sum((P.polyval(x, w) - t) ** 2) / len(w))


@rms_error.mistake("This divides by N - 1, as a sample variance does. Here the divisor is N.")
def divided_by_one_less(w: Array, x: Array, t: Array) -> Any:
    return np.sqrt(np.sum((P.polyval(x, w) - t) ** 2) / (len(x) - 1))


@rms_error.mistake("This is the mean size of the misses. Take the mean of the squares, and the root last.")
def root_before_the_mean(w: Array, x: Array, t: Array) -> Any:
    return np.mean(np.sqrt((P.polyval(x, w) - t) ** 2))


@rms_error.mistake("`np.std` first subtracts the mean miss, so it overlooks a curve that is too high.")
def standard_deviation(w: Array, x: Array, t: Array) -> Any:
    return np.std(P.polyval(x, w) - t)


@rms_error.mistake(
    "The weights are read in descending order, as `np.polyval` does. `P.polyval(x, w)` takes them ascending."
)
def descending_weights(w: Array, x: Array, t: Array) -> Any:
    return np.sqrt(np.mean((np.polyval(w, x) - t) ** 2))


@rms_error.mistake("The last weight is never used. Degree M has M + 1 weights, for the powers 0 to M.")
def last_weight_dropped(w: Array, x: Array, t: Array) -> Any:
    y = sum(w[j] * x**j for j in range(len(w) - 1))
    return np.sqrt(np.mean((y - t) ** 2))


@rms_error.mistake(
    "A column minus a flat array broadcasts to a square, so every target is compared with every "
    "prediction. Keep both arrays flat."
)
def mean_over_a_square(w: Array, x: Array, t: Array) -> Any:
    return np.sqrt(np.mean((P.polyval(x, w).reshape(-1, 1) - t) ** 2))


@rms_error.mistake(
    "A column minus a flat array broadcasts to a square, so N times N misses are added up. "
    "Keep both arrays flat."
)
def summed_over_a_square(w: Array, x: Array, t: Array) -> Any:
    E = 0.5 * np.sum((P.polyval(x, w) - t[:, None]) ** 2)
    return np.sqrt(2 * E / len(x))


@random_split.mistake()
def no_shuffle(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    return x[n_test:], t[n_test:], x[:n_test], t[:n_test]


@random_split.mistake()
def rng_ignored(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    order = np.random.permutation(len(x))
    x, t = x[order], t[order]
    return x[n_test:], t[n_test:], x[:n_test], t[:n_test]


@random_split.mistake()
def pairs_broken(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    rng.shuffle(x)
    rng.shuffle(t)
    return x[n_test:], t[n_test:], x[:n_test], t[:n_test]


@random_split.mistake()
def points_lost_or_repeated(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    test = rng.choice(len(x), n_test)
    return np.delete(x, test), np.delete(t, test), x[test], t[test]


@random_split.mistake()
def test_points_kept(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    test = rng.choice(len(x), n_test, replace=False)
    return x, t, x[test], t[test]


@random_split.mistake()
def sets_swapped(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    train, test = np.split(rng.permutation(len(x)), [n_test])
    return x[train], t[train], x[test], t[test]


@random_split.mistake()
def parts_out_of_order(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    test, train = np.split(rng.permutation(len(x)), [n_test])
    return x[train], x[test], t[train], t[test]


@random_split.mistake()
def wrong_sizes(x: Array, t: Array, n_test: int, rng: Generator) -> Any:
    test = rng.random(len(x)) < n_test / len(x)
    return x[~test], t[~test], x[test], t[test]


@error_curves.mistake("The two lists are swapped. Return the training errors first.")
def curves_swapped(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    fits = [P.polyfit(x_train, t_train, degree) for degree in degrees]
    return [rms_error(w, x_test, t_test) for w in fits], [rms_error(w, x_train, t_train) for w in fits]


@error_curves.mistake(
    "The test error comes from a second fit, to the test points. Fit once, to the training points, "
    "and measure that same curve on both sets."
)
def fitted_to_the_test_set(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    train = [rms_error(P.polyfit(x_train, t_train, degree), x_train, t_train) for degree in degrees]
    test = [rms_error(P.polyfit(x_test, t_test, degree), x_test, t_test) for degree in degrees]
    return train, test


@error_curves.mistake("The fit sees the test points too. Fit to the training points alone.")
def fitted_to_both_sets(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    fits = [P.polyfit(np.append(x_train, x_test), np.append(t_train, t_test), m) for m in degrees]
    return [rms_error(w, x_train, t_train) for w in fits], [rms_error(w, x_test, t_test) for w in fits]


@error_curves.mistake(
    "`np.polyfit` gives the weights in descending order, but they are read as ascending. Use `P.polyfit`."
)
def descending_fit(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    fits = [np.polyfit(x_train, t_train, degree) for degree in degrees]
    return [rms_error(w, x_train, t_train) for w in fits], [rms_error(w, x_test, t_test) for w in fits]


@error_curves.mistake("This fits the degrees 0, 1, 2, ..., the positions in the list. Use its entries.")
def positions_for_degrees(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    fits = [P.polyfit(x_train, t_train, i) for i in range(len(degrees))]
    return [rms_error(w, x_train, t_train) for w in fits], [rms_error(w, x_test, t_test) for w in fits]


@error_curves.mistake("Each fit is one degree too low. Degree M has M + 1 weights, so M + 1 columns.")
def one_weight_short(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    fits = [np.linalg.lstsq(np.vander(x_train, m, increasing=True), t_train)[0] for m in degrees]
    return [rms_error(w, x_train, t_train) for w in fits], [rms_error(w, x_test, t_test) for w in fits]


@error_curves.mistake("This gives one pair for each degree. Return two lists, each with one entry a degree.")
def list_of_pairs(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    fits = [P.polyfit(x_train, t_train, degree) for degree in degrees]
    return [(rms_error(w, x_train, t_train), rms_error(w, x_test, t_test)) for w in fits]


@best_degree.mistake("This is the index of the best degree in the list. Return the degree at that index.")
def index_for_value(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    return np.argmin(error_curves(x_train, t_train, x_test, t_test, degrees)[1])


@best_degree.mistake("This is the lowest error itself. Return the degree that has it.")
def error_for_degree(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    return min(error_curves(x_train, t_train, x_test, t_test, degrees)[1])


@best_degree.mistake(
    "This chooses by the training error, which always favours the highest degree. Use the test error."
)
def chosen_by_training_error(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    train_errors, _ = error_curves(x_train, t_train, x_test, t_test, degrees)
    return min(zip(train_errors, degrees, strict=True))[1]


@best_degree.mistake("This picks the degree with the highest test error. The best one has the lowest.")
def highest_error(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    return degrees[np.argmax(error_curves(x_train, t_train, x_test, t_test, degrees)[1])]


@best_degree.mistake("A tie goes to whichever degree is listed first. It should go to the smallest.")
def tie_to_the_first(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    return degrees[np.argmin(error_curves(x_train, t_train, x_test, t_test, degrees)[1])]


@best_degree.mistake("A tie goes to whichever degree is listed last. It should go to the smallest.")
def tie_to_the_last(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    _, errors = error_curves(x_train, t_train, x_test, t_test, degrees)
    return [degrees[i] for i in range(len(degrees)) if errors[i] == min(errors)][-1]


@best_degree.mistake("A tie goes to the largest degree. It should go to the smallest.")
def tie_to_the_largest(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    _, errors = error_curves(x_train, t_train, x_test, t_test, degrees)
    return max(degrees[i] for i in range(len(degrees)) if errors[i] == min(errors))


@final_fit.mistake("These weights come from the training points alone. Refit on both sets together.")
def not_refitted(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    return P.polyfit(x_train, t_train, best_degree(x_train, t_train, x_test, t_test, degrees))


@final_fit.mistake("These weights come from the test points alone. Refit on both sets together.")
def refitted_to_the_test_set(
    x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]
) -> Any:
    return P.polyfit(x_test, t_test, best_degree(x_train, t_train, x_test, t_test, degrees))


@final_fit.mistake("The weights are in descending order, as `np.polyfit` gives them. Use `P.polyfit`.")
def descending_refit(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    degree = best_degree(x_train, t_train, x_test, t_test, degrees)
    return np.polyfit(np.append(x_train, x_test), np.append(t_train, t_test), degree)


@final_fit.mistake("The degree is chosen with the test points in the fit. Join the sets only afterwards.")
def joined_too_early(x_train: Array, t_train: Array, x_test: Array, t_test: Array, degrees: list[int]) -> Any:
    x, t = np.append(x_train, x_test), np.append(t_train, t_test)
    return P.polyfit(x, t, best_degree(x, t, x, t, degrees))
