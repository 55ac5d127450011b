"""The reference solutions give the figures of the aimat.dk note and of PRML, section 1.1."""

import numpy as np
import pytest
from pytest import approx

from tests.lessons.marking import assignment, references

least_squares, overfitting = references("least_squares"), references("overfitting")
fit_polynomial, fit_ridge = least_squares["fit_polynomial"], references("regularization")["fit_ridge"]


def load(name):
    return np.loadtxt(assignment("overfitting").data / f"{name}.csv", delimiter=",", skiprows=1, unpack=True)


TRAIN, TEST, SINE = load("parabola_train"), load("parabola_test"), load("sine_train")


@pytest.mark.parametrize(
    ("points", "degree", "published", "exact"),
    [
        (TRAIN, 2, 1.14, 1.1419),
        (TRAIN, 3, 1.10, 1.0946),
        (TRAIN, 7, 0.90, 0.9007),
        (TEST, 2, 1.82, 1.8243),
        (TEST, 7, 2.29, 2.2970),
    ],
)
def test_the_losses_on_the_parabola(points, degree, published, exact):
    w = fit_polynomial(*TRAIN, degree)
    loss = 2 * least_squares["sum_of_squares_error"](w, *points)
    assert loss == approx(published, abs=0.01)
    assert loss == approx(exact, abs=5e-5)
    assert 20 * overfitting["rms_error"](w, *points) ** 2 == approx(exact, abs=5e-5)


def test_the_best_degree_and_its_refit_on_all_forty_points():
    degrees = list(range(10))
    assert overfitting["best_degree"](*TRAIN, *TEST, degrees) == 2
    w = overfitting["final_fit"](*TRAIN, *TEST, degrees)
    assert w == approx([1.36, 1.72, -0.87], abs=0.01)
    assert w == approx([1.3586, 1.7168, -0.8720], abs=5e-5)


@pytest.mark.parametrize("published", [[0.19], [0.82, -1.27], [0.31, 7.99, -25.43, 17.37]])
def test_table_1_1_at_low_degrees(published):
    assert fit_polynomial(*SINE, len(published) - 1) == approx(published, abs=0.005)


def test_table_1_1_at_degree_nine():
    low = [0.35, 232.37, -5321.83, 48568.31, -231639.30]
    high = [640042.26, -1061800.52, 1042400.18, -557682.99, 125201.43]
    w = fit_polynomial(*SINE, 9)
    assert w == approx(low + high, abs=0.125)
    assert least_squares["residuals"](w, *SINE) == approx(0, abs=1e-6)


def test_the_normal_equations_at_degree_nine_are_ill_conditioned():
    A, _ = least_squares["normal_equations"](*SINE, 9)
    assert np.linalg.cond(A) == approx(2e14, rel=0.25)


@pytest.mark.parametrize(
    ("heading", "really", "column", "within"),
    [
        (-18, np.exp(-16.08), [0.35, 4.74, -0.77, -31.97, -3.89, 55.28, 41.32, -45.95, -91.53, 72.68], 0.5),
        (0, 10, [0.13, -0.05, -0.06, -0.05, -0.03, -0.02, -0.01, 0.00, 0.00, 0.01], 0.01),
    ],
)
def test_table_1_2_belongs_to_other_lambdas_than_its_headings(heading, really, column, within):
    assert fit_ridge(*SINE, 9, really) == approx(column, abs=within)
    assert fit_ridge(*SINE, 9, np.exp(heading)) != approx(column, abs=10 * within)


def test_the_training_error_never_rises_with_the_degree():
    train_errors, test_errors = overfitting["error_curves"](*TRAIN, *TEST, list(range(10)))
    assert (np.diff(train_errors) <= 0).all()
    assert (np.diff(test_errors) > 0).any()
