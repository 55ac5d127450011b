"""Wrong answers that learners hand in, each with the message that names its cause."""

from collections import Counter
from typing import Any

import numpy as np

from .public import GUESSED, LABELS_ASSUMED, TIE_BROKEN
from .questions import Array, error_rate, loo_error_rate, radius_predict, select_radius

ON_THE_CIRCLE = "A point exactly on the circle does not get to vote. Compare with `<=`, not `<`."
SQUARED = "The squared distance is compared with the radius. Take the square root, or square the radius too."
MANHATTAN = "This is the Manhattan distance, |dx| + |dy|. Use the Euclidean one, by Pythagoras."
ACCURACY = "This is the accuracy, the share that is right. The error rate is the share that is wrong."
COUNT = "This is the number of wrong predictions. Divide by the number of predictions to get a share."
NONE_DROPPED = "Predictions of None are skipped. They count as wrong, and stay in the total."
NONE_FORGIVEN = "Predictions of None are not counted as wrong. They should be."


def winner(votes: Any) -> Any:
    ranking = Counter(votes).most_common()
    if not ranking or (len(ranking) > 1 and ranking[0][1] == ranking[1][1]):
        return None
    return ranking[0][0]


def distances(points: Array, query: Array) -> Any:
    return np.sqrt(((points - query) ** 2).sum(axis=1))


def loo_predictions(points: Array, labels: Array, radius: float) -> Any:
    return [
        radius_predict(np.delete(points, i, axis=0), np.delete(labels, i), points[i], radius)
        for i in range(len(points))
    ]


def loo_votes(labels: Array, near: Array) -> Any:
    np.fill_diagonal(near, False)
    return [winner(labels[row]) for row in near]


@radius_predict.mistake(ON_THE_CIRCLE)
def circle_left_out(points: Array, labels: Array, query: Array, radius: float) -> Any:
    return winner(labels[distances(points, query) < radius])


@radius_predict.mistake(SQUARED)
def squared_distance(points: Array, labels: Array, query: Array, radius: float) -> Any:
    return winner(labels[((points - query) ** 2).sum(axis=1) <= radius])


@radius_predict.mistake(MANHATTAN)
def manhattan_distance(points: Array, labels: Array, query: Array, radius: float) -> Any:
    return winner(labels[np.abs(points - query).sum(axis=1) <= radius])


@radius_predict.mistake("Each coordinate is tested by itself, which gives a square. Use the distance.")
def square_for_circle(points: Array, labels: Array, query: Array, radius: float) -> Any:
    return winner(labels[(np.abs(points - query) <= radius).all(axis=1)])


@radius_predict.mistake("The radius is squared but the distance is not. Square both, or neither.")
def radius_squared(points: Array, labels: Array, query: Array, radius: float) -> Any:
    return winner(labels[distances(points, query) <= radius**2])


@radius_predict.mistake("A point at distance 0 from the query does not get to vote. Here it should.")
def distance_zero_left_out(points: Array, labels: Array, query: Array, radius: float) -> Any:
    d = distances(points, query)
    return winner(labels[(d > 0) & (d <= radius)])


@radius_predict.mistake("Every point votes, however far away. Keep only those within the radius.")
def radius_ignored(points: Array, labels: Array, query: Array, radius: float) -> Any:
    return winner(labels)


@radius_predict.mistake("The nearest point decides alone. All the points within the radius should vote.")
def nearest_point_decides(points: Array, labels: Array, query: Array, radius: float) -> Any:
    d = distances(points, query)
    return labels[d.argmin()] if d.min() <= radius else None


@radius_predict.mistake(TIE_BROKEN)
def tie_broken_silently(points: Array, labels: Array, query: Array, radius: float) -> Any:
    votes = Counter(labels[distances(points, query) <= radius])
    return votes.most_common(1)[0][0] if votes else None


@radius_predict.mistake(GUESSED)
def guess_without_neighbours(points: Array, labels: Array, query: Array, radius: float) -> Any:
    d = distances(points, query)
    return winner(labels[d <= max(radius, d.min())])


@radius_predict.mistake("The winner is required to have over half of the votes. The most votes are enough.")
def majority_required(points: Array, labels: Array, query: Array, radius: float) -> Any:
    near = list(labels[distances(points, query) <= radius])
    for label in near:
        if near.count(label) > len(near) / 2:
            return label
    return None


@radius_predict.mistake("A tie between two losing labels gives None. Only a tie for first place should.")
def any_tie_counts(points: Array, labels: Array, query: Array, radius: float) -> Any:
    names, counts = np.unique(labels[distances(points, query) <= radius], return_counts=True)
    return names[counts.argmax()] if len(set(counts)) == len(counts) > 0 else None


@radius_predict.mistake("The label 0 is taken for no label, since `if 0` is false. Test with `is None`.")
def label_zero_lost(points: Array, labels: Array, query: Array, radius: float) -> Any:
    best = winner(labels[distances(points, query) <= radius])
    return best if best else None


@radius_predict.mistake("This is the largest label, not the one with most votes. Compare the counts.")
def largest_label(points: Array, labels: Array, query: Array, radius: float) -> Any:
    return max(Counter(labels[distances(points, query) <= radius]), default=None)


@radius_predict.mistake()
def labels_assumed_0_to_k(points: Array, labels: Array, query: Array, radius: float) -> Any:
    counts = np.bincount(labels[distances(points, query) <= radius], minlength=2)
    return counts.argmax() if np.sum(counts == counts.max()) == 1 else None


@radius_predict.mistake()
def negative_label_lost(points: Array, labels: Array, query: Array, radius: float) -> Any:
    best = winner(labels[distances(points, query) <= radius])
    return None if best == -1 else best


@error_rate.mistake(ACCURACY)
def accuracy_for_error_rate(predicted: list[Any], actual: Array) -> Any:
    return np.mean([p == a for p, a in zip(predicted, actual, strict=True)])


@error_rate.mistake(COUNT)
def count_for_share(predicted: list[Any], actual: Array) -> Any:
    return len([i for i in range(len(actual)) if predicted[i] != actual[i]])


@error_rate.mistake("This is a percentage. Return a share from 0 to 1.")
def percentage(predicted: list[Any], actual: Array) -> Any:
    return 100 * np.mean([p != a for p, a in zip(predicted, actual, strict=True)])


@error_rate.mistake(NONE_DROPPED)
def none_skipped(predicted: list[Any], actual: Array) -> Any:
    return np.mean([p != a for p, a in zip(predicted, actual, strict=True) if p is not None])


@error_rate.mistake(NONE_FORGIVEN)
def none_counted_as_right(predicted: list[Any], actual: Array) -> Any:
    return np.mean([p is not None and p != a for p, a in zip(predicted, actual, strict=True)])


@error_rate.mistake("The label 0 is treated like None, since `not 0` is true. Test with `is None`.")
def zero_counted_as_wrong(predicted: list[Any], actual: Array) -> Any:
    return np.mean([not p or p != a for p, a in zip(predicted, actual, strict=True)])


@loo_error_rate.mistake("The point that is left out still votes for itself. Predict it from the others only.")
def votes_for_itself(points: Array, labels: Array, radius: float) -> Any:
    return error_rate([radius_predict(points, labels, point, radius) for point in points], labels)


@loo_error_rate.mistake(
    "Every point at distance 0 is left out, so twins cannot vote for each other. "
    "Leave out just the one point, by its index."
)
def twins_left_out(points: Array, labels: Array, radius: float) -> Any:
    predicted = []
    for point in points:
        others = distances(points, point) > 0
        predicted.append(radius_predict(points[others], labels[others], point, radius))
    return error_rate(predicted, labels)


@loo_error_rate.mistake("The point is left out but its label is not, so the later labels shift by one.")
def label_not_left_out(points: Array, labels: Array, radius: float) -> Any:
    predicted = [
        radius_predict(np.delete(points, i, axis=0), labels[:-1], points[i], radius)
        for i in range(len(points))
    ]
    return error_rate(predicted, labels)


@loo_error_rate.mistake(ACCURACY)
def loo_accuracy(points: Array, labels: Array, radius: float) -> Any:
    return np.mean(loo_predictions(points, labels, radius) == labels)


@loo_error_rate.mistake(COUNT)
def loo_count(points: Array, labels: Array, radius: float) -> Any:
    return np.sum(loo_predictions(points, labels, radius) != labels)


@loo_error_rate.mistake("This divides by N - 1. All N points are predicted, so divide by N.")
def divided_by_one_less(points: Array, labels: Array, radius: float) -> Any:
    return np.sum(loo_predictions(points, labels, radius) != labels) / (len(points) - 1)


@loo_error_rate.mistake(NONE_DROPPED)
def loo_none_skipped(points: Array, labels: Array, radius: float) -> Any:
    predicted = loo_predictions(points, labels, radius)
    return np.mean([p != a for p, a in zip(predicted, labels, strict=True) if p is not None])


@loo_error_rate.mistake(NONE_FORGIVEN)
def loo_none_counted_as_right(points: Array, labels: Array, radius: float) -> Any:
    predicted = loo_predictions(points, labels, radius)
    return np.mean([p is not None and p != a for p, a in zip(predicted, labels, strict=True)])


@loo_error_rate.mistake(ON_THE_CIRCLE)
def loo_circle_left_out(points: Array, labels: Array, radius: float) -> Any:
    near = np.linalg.norm(points[:, None] - points, axis=2) < radius
    return error_rate(loo_votes(labels, near), labels)


@loo_error_rate.mistake(SQUARED)
def loo_squared_distance(points: Array, labels: Array, radius: float) -> Any:
    near = ((points[:, None] - points) ** 2).sum(axis=2) <= radius
    return error_rate(loo_votes(labels, near), labels)


@loo_error_rate.mistake(MANHATTAN)
def loo_manhattan_distance(points: Array, labels: Array, radius: float) -> Any:
    near = np.abs(points[:, None] - points).sum(axis=2) <= radius
    return error_rate(loo_votes(labels, near), labels)


@loo_error_rate.mistake(TIE_BROKEN)
def loo_tie_broken_silently(points: Array, labels: Array, radius: float) -> Any:
    predicted = []
    for i in range(len(points)):
        near = np.delete(labels, i)[np.delete(distances(points, points[i]), i) <= radius]
        predicted.append(Counter(near).most_common(1)[0][0] if len(near) else None)
    return error_rate(predicted, labels)


@loo_error_rate.mistake(LABELS_ASSUMED)
def loo_labels_assumed_0_to_k(points: Array, labels: Array, radius: float) -> Any:
    wrong = 0
    for i in range(len(points)):
        near = np.delete(labels, i)[np.delete(distances(points, points[i]), i) <= radius]
        counts = np.bincount(near, minlength=2)
        wrong += np.sum(counts == counts.max()) > 1 or counts.argmax() != labels[i]
    return wrong / len(points)


@select_radius.mistake("This is the index of the best radius in the list. Return the radius at that index.")
def index_for_value(points: Array, labels: Array, radii: list[float]) -> Any:
    return np.argmin([loo_error_rate(points, labels, radius) for radius in radii])


@select_radius.mistake("This is the best radius's index after sorting. Return the radius at that index.")
def index_after_sorting(points: Array, labels: Array, radii: list[float]) -> Any:
    return np.argmin([loo_error_rate(points, labels, radius) for radius in sorted(radii)])


@select_radius.mistake("This is the lowest error rate itself. Return the radius that has it.")
def error_for_radius(points: Array, labels: Array, radii: list[float]) -> Any:
    return min(loo_error_rate(points, labels, radius) for radius in radii)


@select_radius.mistake("Each point seems to vote for itself, which makes the smallest radius look perfect.")
def chosen_with_own_votes(points: Array, labels: Array, radii: list[float]) -> Any:
    errors = {r: error_rate([radius_predict(points, labels, p, r) for p in points], labels) for r in radii}
    return min(sorted(radii), key=lambda radius: errors[radius])


@select_radius.mistake("This takes the highest error rate, as if it were the accuracy. The lowest is best.")
def worst_radius(points: Array, labels: Array, radii: list[float]) -> Any:
    return max(sorted(radii), key=lambda radius: loo_error_rate(points, labels, radius))


@select_radius.mistake("A tie goes to whichever radius is listed first. It should go to the smallest.")
def tie_to_the_first(points: Array, labels: Array, radii: list[float]) -> Any:
    return radii[np.argmin([loo_error_rate(points, labels, radius) for radius in radii])]


@select_radius.mistake("A tie goes to whichever radius is listed last. It should go to the smallest.")
def tie_to_the_last(points: Array, labels: Array, radii: list[float]) -> Any:
    radius_by_error = {loo_error_rate(points, labels, radius): radius for radius in radii}
    return radius_by_error[min(radius_by_error)]


@select_radius.mistake("A tie goes to the largest radius. It should go to the smallest.")
def tie_to_the_largest(points: Array, labels: Array, radii: list[float]) -> Any:
    return min(radii, key=lambda radius: (loo_error_rate(points, labels, radius), -radius))
