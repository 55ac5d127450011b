"""Wrong answers that learners hand in, each with the message that names its cause."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import polynomial as P
from numpy.random import Generator

from .public import Fit, squared_loss
from .questions import (
    Array,
    Folds,
    Loss,
    Network,
    Size,
    cross_validate,
    cv_loss,
    k_fold_indices,
    select_degree,
    select_network,
)

TRAINED_ON_EVERYTHING = "The model is trained on all the points, the test fold included. Leave that fold out."
TRAINED_ON_THE_FOLD = "The model is trained on the test fold itself. Train on all the points outside it."
ROLES_SWAPPED = "This trains on the test fold and tests on the rest. Train on the rest, and test on the fold."
TESTED_ON_THE_TRAINING_SET = "The loss is measured on the training points. Measure it on the fold left out."
LAST_FOLD = "Only the last fold is counted. Add each fold's loss to the total (`+=`), inside the loop."
FIRST_FOLD = "Only the first fold is counted. Is the `return` inside the loop?"
MEAN_OF_FOLDS = "This is the mean over the folds. The task asks for their sum."
BY_VALUE = (
    "The training set is picked by the value of x, which also drops other points with the same x. "
    "Leave the fold out by its indices."
)
OWN_FOLDS = "This cuts the data into blocks of its own. Use the indices that are in `folds`."


def fold_misses(x: Array, t: Array, degree: int, fold: Array) -> Any:
    w = P.polyfit(np.delete(x, fold), np.delete(t, fold), degree)
    return P.polyval(x[fold], w) - t[fold]


@k_fold_indices.mistake()
def points_untested(n: int, k: int, rng: Generator) -> Any:
    order, size = rng.permutation(n), n // k
    return [order[i * size : (i + 1) * size] for i in range(k)]


@k_fold_indices.mistake()
def too_many_folds(n: int, k: int, rng: Generator) -> Any:
    order, size = rng.permutation(n), n // k
    return [order[start : start + size] for start in range(0, n, size)]


@k_fold_indices.mistake()
def too_few_folds(n: int, k: int, rng: Generator) -> Any:
    order = rng.permutation(n)
    return [order[start : start + k] for start in range(0, n, k)]


@k_fold_indices.mistake()
def uneven_folds(n: int, k: int, rng: Generator) -> Any:
    order, size = rng.permutation(n), math.ceil(n / k)
    return [order[i * size : (i + 1) * size] for i in range(k)]


@k_fold_indices.mistake()
def folds_overlap(n: int, k: int, rng: Generator) -> Any:
    return [rng.choice(n, n // k, replace=False) for _ in range(k)]


@k_fold_indices.mistake()
def index_out_of_range(n: int, k: int, rng: Generator) -> Any:
    return np.array_split(rng.permutation(range(1, n + 1)), k)


@k_fold_indices.mistake()
def no_shuffle(n: int, k: int, rng: Generator) -> Any:
    return np.array_split(np.arange(n), k)


@k_fold_indices.mistake()
def rng_ignored(n: int, k: int, rng: Generator) -> Any:
    return np.array_split(np.random.permutation(n), k)


@cv_loss.mistake("A factor 1/2 has been added. This loss is the plain sum of the squared errors.")
def half_added(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    return sum(0.5 * np.sum(fold_misses(x, t, degree, fold) ** 2) for fold in folds)


@cv_loss.mistake(MEAN_OF_FOLDS)
def mean_over_the_folds(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    return np.mean([np.sum(fold_misses(x, t, degree, fold) ** 2) for fold in folds])


@cv_loss.mistake("Each fold adds the mean of its squared errors. It should add their sum.")
def mean_within_each_fold(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    return sum(np.mean(fold_misses(x, t, degree, fold) ** 2) for fold in folds)


@cv_loss.mistake("This takes the mean within each fold and the mean over the folds. Both should be sums.")
def mean_of_means(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    return np.mean([np.mean(fold_misses(x, t, degree, fold) ** 2) for fold in folds])


@cv_loss.mistake("This is the mean over all the points. The loss is the sum: do not divide by N.")
def mean_over_the_points(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    return sum(np.sum(fold_misses(x, t, degree, fold) ** 2) for fold in folds) / len(x)


@cv_loss.mistake("This adds up RMS errors. The loss is the sum of the squared errors: no mean, no root.")
def rms_for_each_fold(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    return sum(np.sqrt(np.mean(fold_misses(x, t, degree, fold) ** 2)) for fold in folds)


@cv_loss.mistake(LAST_FOLD)
def only_the_last_fold(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    total = 0
    for fold in folds:
        total = np.sum(fold_misses(x, t, degree, fold) ** 2)
    return total


@cv_loss.mistake(FIRST_FOLD)
def only_the_first_fold(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    return np.sum(fold_misses(x, t, degree, folds[0]) ** 2)


@cv_loss.mistake("The last fold is never tested. Check where the loop ends.")
def last_fold_skipped(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    return sum(np.sum(fold_misses(x, t, degree, folds[i]) ** 2) for i in range(len(folds) - 1))


@cv_loss.mistake(TRAINED_ON_EVERYTHING)
def trained_on_everything(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    w = P.polyfit(x, t, degree)
    return sum(np.sum((P.polyval(x[fold], w) - t[fold]) ** 2) for fold in folds)


@cv_loss.mistake(TRAINED_ON_THE_FOLD)
def trained_on_the_test_fold(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    total = 0
    for fold in folds:
        w = P.polyfit(x[fold], t[fold], degree)
        total += np.sum((P.polyval(x[fold], w) - t[fold]) ** 2)
    return total


@cv_loss.mistake(ROLES_SWAPPED)
def roles_swapped(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    total = 0
    for fold in folds:
        w = P.polyfit(x[fold], t[fold], degree)
        total += np.sum((P.polyval(np.delete(x, fold), w) - np.delete(t, fold)) ** 2)
    return total


@cv_loss.mistake(TESTED_ON_THE_TRAINING_SET)
def tested_on_the_training_set(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    total = 0
    for fold in folds:
        x_train, t_train = np.delete(x, fold), np.delete(t, fold)
        total += np.sum((P.polyval(x_train, P.polyfit(x_train, t_train, degree)) - t_train) ** 2)
    return total


@cv_loss.mistake("Each fit is tested on all the points. Test it only on the fold that it has not seen.")
def tested_on_everything(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    fits = [P.polyfit(np.delete(x, fold), np.delete(t, fold), degree) for fold in folds]
    return sum(np.sum((P.polyval(x, w) - t) ** 2) for w in fits)


@cv_loss.mistake(BY_VALUE)
def left_out_by_value(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    total = 0
    for fold in folds:
        train = ~np.isin(x, x[fold])
        total += np.sum((P.polyval(x[fold], P.polyfit(x[train], t[train], degree)) - t[fold]) ** 2)
    return total


@cv_loss.mistake(OWN_FOLDS)
def folds_ignored(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    blocks = np.array_split(np.arange(len(x)), len(folds))
    return sum(np.sum(fold_misses(x, t, degree, block) ** 2) for block in blocks)


@cv_loss.mistake("The fit is one degree too low. Degree M has M + 1 weights, so M + 1 columns.")
def one_weight_short(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    X = np.vander(x, degree, increasing=True)
    total = 0
    for fold in folds:
        w = np.linalg.lstsq(np.delete(X, fold, axis=0), np.delete(t, fold))[0]
        total += np.sum((X[fold] @ w - t[fold]) ** 2)
    return total


@cv_loss.mistake(
    "The weights are made in one order and read in the other. `np.polyfit` and `np.polyval` are "
    "descending, while `P.polyfit` and `P.polyval` are ascending: do not mix them."
)
def descending_weights(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    total = 0
    for fold in folds:
        w = np.polyfit(np.delete(x, fold), np.delete(t, fold), degree)
        total += np.sum((P.polyval(x[fold], w) - t[fold]) ** 2)
    return total


@cv_loss.mistake(
    "A column minus a flat array broadcasts to a square, so every target is compared with every "
    "prediction. Keep both arrays flat."
)
def summed_over_a_square(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    total = 0
    for fold in folds:
        w = P.polyfit(np.delete(x, fold), np.delete(t, fold), degree)
        total += np.sum((P.polyval(x[fold], w).reshape(-1, 1) - t[fold]) ** 2)
    return total


@select_degree.mistake("This is the index of the best degree in the list. Return the degree at that index.")
def index_for_value(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    return np.argmin([cv_loss(x, t, degree, folds) for degree in degrees])


@select_degree.mistake("This is the best degree's index after sorting. Return the degree at that index.")
def index_after_sorting(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    return np.argmin([cv_loss(x, t, degree, folds) for degree in sorted(degrees)])


@select_degree.mistake("This is the lowest loss itself. Return the degree that has it.")
def loss_for_degree(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    return min(cv_loss(x, t, degree, folds) for degree in degrees)


@select_degree.mistake("This picks the degree with the highest loss. The best one has the lowest.")
def highest_loss(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    return max(sorted(degrees), key=lambda degree: cv_loss(x, t, degree, folds))


@select_degree.mistake(
    "This seems to choose by the error on the training points, which favours the highest degree. "
    "Use `cv_loss`, which leaves the test fold out of each fit."
)
def chosen_by_training_error(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    return min(sorted(degrees), key=lambda degree: np.sum((P.polyval(x, P.polyfit(x, t, degree)) - t) ** 2))


@select_degree.mistake("A tie goes to whichever degree is listed first. It should go to the smallest.")
def tie_to_the_first(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    return degrees[np.argmin([cv_loss(x, t, degree, folds) for degree in degrees])]


@select_degree.mistake("A tie goes to whichever degree is listed last. It should go to the smallest.")
def tie_to_the_last(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    best, lowest = None, math.inf
    for degree in degrees:
        loss = cv_loss(x, t, degree, folds)
        if loss <= lowest:
            best, lowest = degree, loss
    return best


@select_degree.mistake("A tie goes to the largest degree. It should go to the smallest.")
def tie_to_the_largest(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    return min(degrees, key=lambda degree: (cv_loss(x, t, degree, folds), -degree))


@cross_validate.mistake(MEAN_OF_FOLDS)
def mean_of_the_losses(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    return np.mean([loss(fit(np.delete(x, f), np.delete(t, f))(x[f]), t[f]) for f in folds])


@cross_validate.mistake("This is the mean over all the points. Return the sum: do not divide by N.")
def loss_per_point(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    return sum(loss(fit(np.delete(x, f), np.delete(t, f))(x[f]), t[f]) for f in folds) / len(x)


@cross_validate.mistake(LAST_FOLD)
def only_the_last_loss(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    for fold in folds:
        predictor = fit(np.delete(x, fold), np.delete(t, fold))
    return loss(predictor(x[fold]), t[fold])


@cross_validate.mistake(FIRST_FOLD)
def only_the_first_loss(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    for fold in folds:
        predictor = fit(np.delete(x, fold), np.delete(t, fold))
        return loss(predictor(x[fold]), t[fold])
    return 0


@cross_validate.mistake(TRAINED_ON_EVERYTHING)
def fitted_to_everything(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    predictor = fit(x, t)
    return sum(loss(predictor(x[fold]), t[fold]) for fold in folds)


@cross_validate.mistake(TRAINED_ON_THE_FOLD)
def fitted_to_the_test_fold(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    return sum(loss(fit(x[fold], t[fold])(x[fold]), t[fold]) for fold in folds)


@cross_validate.mistake(ROLES_SWAPPED)
def fit_and_test_swapped(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    return sum(loss(fit(x[f], t[f])(np.delete(x, f)), np.delete(t, f)) for f in folds)


@cross_validate.mistake(TESTED_ON_THE_TRAINING_SET)
def loss_on_the_training_set(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    total = 0.0
    for fold in folds:
        x_train, t_train = np.delete(x, fold), np.delete(t, fold)
        total += loss(fit(x_train, t_train)(x_train), t_train)
    return total


@cross_validate.mistake("The arguments of `loss` are swapped. The predictions come first.")
def loss_arguments_swapped(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    return sum(loss(t[f], fit(np.delete(x, f), np.delete(t, f))(x[f])) for f in folds)


@cross_validate.mistake("This always uses the squared error. Call the `loss` that is passed in.")
def loss_ignored(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    return sum(squared_loss(fit(np.delete(x, f), np.delete(t, f))(x[f]), t[f]) for f in folds)


@cross_validate.mistake("`loss` is called once, on all the folds together. Call it for each fold, and add.")
def folds_pooled(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    predicted = np.zeros(len(x))
    for fold in folds:
        predicted[fold] = fit(np.delete(x, fold), np.delete(t, fold))(x[fold])
    return loss(predicted, t)


@cross_validate.mistake("`loss` is called for each point. Call it once for each fold, on the whole fold.")
def loss_point_by_point(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    total = 0.0
    for fold in folds:
        predictor = fit(np.delete(x, fold), np.delete(t, fold))
        total += sum(loss(predictor(x[[i]]), t[[i]]) for i in fold)
    return total


@cross_validate.mistake(BY_VALUE)
def training_set_by_value(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    total = 0.0
    for fold in folds:
        train = ~np.isin(x, x[fold])
        total += loss(fit(x[train], t[train])(x[fold]), t[fold])
    return total


@cross_validate.mistake(OWN_FOLDS)
def blocks_for_folds(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    blocks = np.array_split(np.arange(len(x)), len(folds))
    return sum(loss(fit(np.delete(x, b), np.delete(t, b))(x[b]), t[b]) for b in blocks)


@select_network.mistake("This is the index of the best size in the list. Return the pair at that index.")
def index_for_size(network: Network, loss: Loss, x: Array, t: Array, sizes: list[Size], folds: Folds) -> Any:
    return np.argmin([cross_validate(network(*size), loss, x, t, folds) for size in sizes])


@select_network.mistake("Layers and neurons are swapped in the call of `network`. Layers come first.")
def layers_and_neurons_swapped(
    network: Network, loss: Loss, x: Array, t: Array, sizes: list[Size], folds: Folds
) -> Any:
    return min((cross_validate(network(b, a), loss, x, t, folds), a * b, (a, b)) for a, b in sizes)[2]


@select_network.mistake("This chooses by the training loss, which favours large networks. Use the folds.")
def chosen_by_training_loss(
    network: Network, loss: Loss, x: Array, t: Array, sizes: list[Size], folds: Folds
) -> Any:
    return min((loss(network(a, b)(x, t)(x), t), a * b, (a, b)) for a, b in sizes)[2]


@select_network.mistake("A tie goes to whichever size is listed first. It should go to the smallest network.")
def tie_to_the_first_size(
    network: Network, loss: Loss, x: Array, t: Array, sizes: list[Size], folds: Folds
) -> Any:
    return min(sizes, key=lambda size: cross_validate(network(*size), loss, x, t, folds))


@select_network.mistake(
    "A tie goes to the fewest layers. First compare the neurons in all: layers * neurons."
)
def tie_to_the_fewest_layers(
    network: Network, loss: Loss, x: Array, t: Array, sizes: list[Size], folds: Folds
) -> Any:
    return min((cross_validate(network(*size), loss, x, t, folds), size) for size in sizes)[1]


@select_network.mistake("Of tied networks with equally many neurons in all, the fewest layers should win.")
def tie_on_neurons_unsettled(
    network: Network, loss: Loss, x: Array, t: Array, sizes: list[Size], folds: Folds
) -> Any:
    return min(sizes, key=lambda size: (cross_validate(network(*size), loss, x, t, folds), size[0] * size[1]))
