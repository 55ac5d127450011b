"""Right answers in other styles, all owed full marks."""

import math
import random
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from numpy.random import Generator

from .public import Fit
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


@k_fold_indices.alternative
def dealt_like_cards(n: int, k: int, rng: Generator) -> Any:
    indices = list(range(n))
    rng.shuffle(indices)
    return [indices[start::k] for start in range(k)]


@k_fold_indices.alternative
def one_fold_at_a_time(n: int, k: int, rng: Generator) -> Any:
    order = np.argsort(rng.random(n))
    for i in range(k):
        yield order[i * n // k : (i + 1) * n // k]


@k_fold_indices.alternative
def a_fold_number_for_each_point(n: int, k: int, rng: Generator) -> Any:
    numbers = rng.permuted(np.arange(n) % k)
    return tuple(np.flatnonzero(numbers == number) for number in range(k))


@k_fold_indices.alternative
def a_table_when_it_fits(n: int, k: int, rng: Generator) -> Any:
    order = np.array(random.Random(int(rng.integers(10**9))).sample(range(n), n))
    return order.reshape(k, -1) if n % k == 0 else np.array_split(order, k)


@cv_loss.alternative
def with_a_mask(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    losses = []
    for fold in folds:
        train = np.ones(len(x), dtype=bool)
        train[fold] = False
        curve = Polynomial.fit(x[train], t[train], degree)
        losses.append(((curve(x[~train]) - t[~train]) ** 2).sum())
    return sum(losses)


@cv_loss.alternative
def other_folds_joined(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    X = np.vander(x, degree + 1)
    total = 0
    for i, test in enumerate(folds):
        train = np.concatenate(folds[:i] + folds[i + 1 :])
        w = np.linalg.inv(X[train].T @ X[train]) @ X[train].T @ t[train]
        total += np.linalg.norm(X[test] @ w - t[test]) ** 2
    return total


@cv_loss.alternative
def point_by_point(x: Array, t: Array, degree: int, folds: Folds) -> Any:
    total = 0
    for fold in folds:
        others = [n for n in range(len(x)) if n not in fold]
        w = np.polyfit([x[n] for n in others], [t[n] for n in others], degree)
        for n in fold:
            total += (np.polyval(w, x[n]) - t[n]) ** 2
    return total


@select_degree.alternative
def best_so_far(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    best, lowest = None, math.inf
    for degree in sorted(degrees):
        loss = cv_loss(x, t, degree, folds)
        print("degree", degree, "loss", loss)
        if loss < lowest:
            best, lowest = degree, loss
    return best


@select_degree.alternative
def sorted_then_argmin(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    degrees.sort()
    return degrees[np.argmin([cv_loss(x, t, degree, folds) for degree in degrees])]


@select_degree.alternative
def smallest_of_the_winners(x: Array, t: Array, degrees: list[int], folds: Folds) -> Any:
    losses = np.array([cv_loss(x, t, degree, folds) for degree in degrees])
    return np.array(degrees)[np.isclose(losses, losses.min())].min()


@cross_validate.alternative
def with_set_difference(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    losses = []
    for test in folds:
        train = np.setdiff1d(np.arange(len(x)), test)
        model = fit(x[train], t[train])
        losses.append(loss(model(x[test]), t[test]))
    return np.sum(losses)


@cross_validate.alternative
def with_lists(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    total = 0.0
    for i in range(len(folds)):
        train = [n for j in range(len(folds)) if j != i for n in folds[j]]
        predictor = fit([x[n] for n in train], [t[n] for n in train])
        total = total + loss([predictor(x[n]) for n in folds[i]], [t[n] for n in folds[i]])
    return total


@cross_validate.alternative
def with_masks(fit: Fit, loss: Loss, x: Array, t: Array, folds: Folds) -> Any:
    masks = [np.isin(np.arange(len(t)), fold) for fold in folds]
    return math.fsum(loss(fit(x[~mask], t[~mask])(x[mask]), t[mask]) for mask in masks)


@select_network.alternative
def smallest_first(network: Network, loss: Loss, x: Array, t: Array, sizes: list[Size], folds: Folds) -> Any:
    sizes.sort(key=lambda size: (size[0] * size[1], size[0]))
    return sizes[np.argmin([cross_validate(network(*size), loss, x, t, folds) for size in sizes])]


@select_network.alternative
def a_sorted_table(network: Network, loss: Loss, x: Array, t: Array, sizes: list[Size], folds: Folds) -> Any:
    rows = []
    for layers, neurons in sizes:
        fit = network(layers, neurons)
        rows.append([cross_validate(fit, loss, x, t, folds), layers * neurons, layers, neurons])
    return sorted(rows)[0][2:]


@select_network.alternative
def with_lexsort(network: Network, loss: Loss, x: Array, t: Array, sizes: list[Size], folds: Folds) -> Any:
    table = np.array(sizes)
    losses = [cross_validate(network(row[0], row[1]), loss, x, t, folds) for row in table]
    return table[np.lexsort((table[:, 0], table.prod(axis=1), losses))[0]]
