import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.metrics import log_loss

from gapfit.logistic.bgd import smoothness
from gapfit.logistic.curvature import Hessian, KroneckerHessian, information
from gapfit.logistic.newton import find_optimum
from gapfit.logistic.objective import Problem, log_probabilities, scores
from gapfit.logistic.penalty import leave_one_out_loss
from tests.helpers import classification

seeds, class_counts = st.integers(0, 1000), st.integers(2, 4)


def point(seed, classes, l2=2.0, rows=300):
    problem = Problem(*classification(rows, 3, classes, seed), classes, l2)
    return problem, np.random.default_rng(seed).normal(size=problem.shape)


@given(seeds, class_counts)
def test_cost_is_the_mean_log_loss_plus_a_penalty_that_spares_the_intercept(seed, classes):
    problem, theta = point(seed, classes)
    p = np.exp(log_probabilities(scores(problem.x, theta)))
    expected = log_loss(problem.y, p, labels=range(classes)) + (theta[:, 1:] ** 2).sum() / 300
    assert problem.cost(theta) == pytest.approx(expected, abs=1e-12)


@given(seeds, class_counts)
def test_gradient_and_hessian_match_numerical_derivatives(seed, classes):
    problem, theta = point(seed, classes)
    numerical = approx_fprime(theta.ravel(), lambda t: problem.cost(t.reshape(theta.shape)), 1e-7)
    np.testing.assert_allclose(problem.cost_and_gradient(theta)[1].ravel(), numerical, atol=1e-6)

    plain, _ = point(seed, classes, l2=0.0)
    numerical = approx_fprime(
        theta.ravel(), lambda t: plain.cost_and_gradient(t.reshape(theta.shape))[1].ravel(), 1e-7
    )
    hessian = information(plain.x, theta) / 300
    np.testing.assert_allclose(hessian, numerical, atol=1e-6)
    assert np.linalg.eigvalsh(hessian)[-1] <= smoothness(plain)


def test_hessian_solves_its_own_system():
    problem, theta = point(0, 2)
    matrix = information(problem.x, theta) / 300 + np.diag([0, 1, 1, 1]) * problem.decay
    np.testing.assert_allclose(matrix @ Hessian(problem, theta).solve(theta)[0], theta[0])


@pytest.mark.parametrize("classes", [2, 3])
def test_huge_scores_do_not_overflow(classes):
    problem, theta = point(0, classes)
    cost, gradient = problem.cost_and_gradient(theta * 1e6)
    assert np.isfinite([cost, *gradient.ravel()]).all()
    assert np.isfinite(log_probabilities(scores(problem.x, theta * 1e6))).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_leave_one_out_estimate_matches_really_leaving_each_row_out(classes):
    problem, _ = point(1, classes, rows=60)
    losses = []
    for row in range(60):
        theta = find_optimum(problem.subset(np.delete(np.arange(60), row), problem.l2)).theta
        losses.append(problem.subset(np.array([row]), 0.0).cost(theta))
    optimum = find_optimum(problem).theta
    in_sample = problem.subset(np.arange(60), 0.0).cost(optimum)
    error = abs(leave_one_out_loss(problem, optimum, Hessian(problem, optimum)) - np.mean(losses))
    assert error < 0.05 * (np.mean(losses) - in_sample)


@pytest.mark.parametrize("form", [Hessian, KroneckerHessian])
def test_a_hessian_moves_to_another_penalty_as_if_built_there(form):
    problem, theta = point(0, 3, l2=2.0)
    other, gradient = point(0, 3, l2=50.0)[0], problem.cost_and_gradient(theta)[1]
    moved = form(problem, theta).under(other.decay)
    np.testing.assert_allclose(moved.solve(gradient), form(other, theta).solve(gradient), atol=1e-9)
