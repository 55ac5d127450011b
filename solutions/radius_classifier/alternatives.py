"""Right answers in other styles, all owed full marks."""

import math
import statistics
from typing import Any

import numpy as np

from .questions import Array, error_rate, loo_error_rate, radius_predict, select_radius


@radius_predict.alternative
def with_a_dictionary(points: Array, labels: Array, query: Array, radius: float) -> Any:
    votes = dict.fromkeys(labels, 0)
    for i in range(len(points)):
        if math.sqrt((points[i][0] - query[0]) ** 2 + (points[i][1] - query[1]) ** 2) <= radius:
            votes[labels[i]] += 1
    best, most = None, 0
    for label, count in votes.items():
        if count > most:
            best, most = label, count
        elif count == most:
            best = None
    return best


@radius_predict.alternative
def with_unique(points: Array, labels: Array, query: Array, radius: float) -> Any:
    near = ((np.asarray(points) - query) ** 2).sum(axis=1) <= radius**2
    names, counts = np.unique(np.asarray(labels)[near], return_counts=True)
    if len(names) == 0 or np.sum(counts == counts.max()) > 1:
        return None
    return names[counts.argmax()]


@radius_predict.alternative
def with_multimode(points: Array, labels: Array, query: Array, radius: float) -> Any:
    near = [label for point, label in zip(points, labels, strict=True) if math.dist(point, query) <= radius]
    modes = statistics.multimode(near)
    print("votes:", near)
    return modes[0] if len(modes) == 1 else None


@error_rate.alternative
def with_a_counter(predicted: list[Any], actual: Array) -> Any:
    mistakes = 0
    for i in range(len(actual)):
        if predicted[i] is None or predicted[i] != actual[i]:
            mistakes += 1
    return mistakes / len(actual)


@error_rate.alternative
def with_arrays(predicted: list[Any], actual: Array) -> Any:
    return np.mean(np.array(predicted) != np.array(actual))


@error_rate.alternative
def one_minus_the_accuracy(predicted: list[Any], actual: Array) -> Any:
    return 1 - [p == a for p, a in zip(predicted, actual, strict=True)].count(True) / len(predicted)


@loo_error_rate.alternative
def with_a_mask(points: Array, labels: Array, radius: float) -> Any:
    wrong = 0
    for i in range(len(points)):
        others = np.arange(len(points)) != i
        wrong += radius_predict(points[others], labels[others], points[i], radius) != labels[i]
    return wrong / len(points)


@loo_error_rate.alternative
def with_lists(points: Array, labels: Array, radius: float) -> Any:
    rows, names = list(points), list(labels)
    guesses = [
        radius_predict(rows[:i] + rows[i + 1 :], names[:i] + names[i + 1 :], row, radius)
        for i, row in enumerate(rows)
    ]
    return error_rate(guesses, labels)


@loo_error_rate.alternative
def with_a_distance_matrix(points: Array, labels: Array, radius: float) -> Any:
    x, y = points.T
    near = np.hypot(x[:, None] - x, y[:, None] - y) <= radius
    np.fill_diagonal(near, False)
    member = labels[:, None] == np.unique(labels)
    votes = near.astype(int) @ member
    best_rival = np.where(member, 0, votes).max(axis=1)
    return np.mean(votes[member] <= best_rival)


@select_radius.alternative
def best_so_far(points: Array, labels: Array, radii: list[float]) -> Any:
    best, lowest = math.inf, math.inf
    for radius in radii:
        error = loo_error_rate(points, labels, radius)
        if error < lowest or (error == lowest and radius < best):
            best, lowest = radius, error
    return best


@select_radius.alternative
def sorted_then_argmin(points: Array, labels: Array, radii: list[float]) -> Any:
    radii.sort()
    return radii[np.argmin([loo_error_rate(points, labels, radius) for radius in radii])]


@select_radius.alternative
def smallest_of_the_winners(points: Array, labels: Array, radii: list[float]) -> Any:
    errors = np.array([loo_error_rate(points, labels, radius) for radius in radii])
    return np.array(radii)[errors == errors.min()].min()
