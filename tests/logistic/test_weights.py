import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from gapfit import InputError, LogisticRegression
from gapfit.logistic.bgd import smoothness
from gapfit.logistic.curvature import Hessian, KroneckerHessian, ScalarHessian
from gapfit.logistic.fit import fit_optimum
from gapfit.logistic.newton import find_optimum
from gapfit.logistic.objective import Problem
from gapfit.logistic.penalty import leave_one_out_loss
from gapfit.logistic.settings import SOLVERS, TrainSettings
from gapfit.logistic.steps import Options
from tests.helpers import classification


def skewed(rows):
    return np.random.default_rng(1).lognormal(sigma=1.5, size=rows)


@given(st.integers(0, 1000), st.integers(2, 4))
def test_a_weight_is_a_number_of_copies_in_the_cost_and_in_every_hessian(seed, classes):
    x, y = classification(300, 3, classes, seed)
    random = np.random.default_rng(seed)
    copies = random.integers(4, size=300)
    weighted = Problem(x, y, classes, 2.0, copies * 1.0)
    repeated = Problem(x.repeat(copies, axis=0), y.repeat(copies), classes, 2.0)
    theta = random.normal(size=weighted.shape)
    cost, gradient = repeated.cost_and_gradient(theta)
    for problem in (weighted, weighted.evened()):
        assert problem.cost(theta) == pytest.approx(cost, abs=1e-12)
        np.testing.assert_allclose(problem.cost_and_gradient(theta)[1], gradient, atol=1e-12)
    assert smoothness(weighted) == pytest.approx(smoothness(repeated))
    for form in [Hessian, ScalarHessian] + [KroneckerHessian] * (classes > 2):
        steps = [form(problem, theta).solve(gradient) for problem in (weighted, repeated)]
        np.testing.assert_allclose(*steps, atol=1e-8)


@pytest.mark.parametrize(
    ("rows", "columns", "classes"), [(200, 5, 2), (200, 5, 4), (70_000, 40, 2), (80, 600, 2)]
)
def test_weighted_fits_match_scikit_learn(rows, columns, classes):
    x, y = classification(rows, columns, classes)
    ours = LogisticRegression(standardize=False).fit(x, y, skewed(rows))
    theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12)
    theirs.fit(x, y, skewed(rows))
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-6)


@pytest.mark.parametrize("unit", [1e-3, 1e4])
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_converges_under_skewed_weights_of_any_size(solver, unit):
    x, y = classification(classes=3)
    model = LogisticRegression(solver, 10 * unit).fit(x, y, unit * skewed(200))
    assert model.status_ == "converged"


def test_a_weight_of_two_equals_a_repeated_row_in_the_scaling_too():
    x, y = classification()
    copies = np.arange(200) % 3
    weighted = LogisticRegression(l2=30).fit(x, y, copies)
    repeated = LogisticRegression(l2=30).fit(x.repeat(copies, axis=0), y.repeat(copies))
    np.testing.assert_allclose(weighted.predict_proba(x), repeated.predict_proba(x), atol=1e-9)


@pytest.mark.parametrize("groups", [None, np.arange(200) // 2])
def test_the_automatic_penalty_does_not_depend_on_the_unit_of_the_weights(groups):
    x, y = classification(200, 30)
    weights, options = np.arange(200.0) % 3, Options(TrainSettings())
    small, large = (fit_optimum(x, y, 2, options, groups, unit * weights) for unit in (1, 1e4))
    assert large[0].l2 == pytest.approx(1e4 * small[0].l2)
    np.testing.assert_allclose(large[1].theta, small[1].theta, atol=1e-8)


@pytest.mark.parametrize("classes", [2, 3])
def test_leaving_out_a_row_leaves_out_all_of_its_weight(classes):
    weights = 1.0 + np.arange(60) % 3
    problem, losses = Problem(*classification(60, 3, classes, 1), classes, 4.0, weights), []
    for row in range(60):
        theta = find_optimum(problem.subset(np.delete(np.arange(60), row), problem.l2)).theta
        losses.append(problem.subset(np.array([row]), 0.0).cost(theta))
    exact, optimum = np.average(losses, weights=weights), find_optimum(problem).theta
    error = abs(leave_one_out_loss(problem, optimum, Hessian(problem, optimum)) - exact)
    assert error < 0.05 * (exact - problem.subset(np.arange(60), 0.0).cost(optimum))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -2, 1], r"sample_weight\[2\] is -2"),
        ([1, None, 1, 1], r"sample_weight\[1\] is nan"),
        ([np.inf, 1, 1, 1], r"sample_weight\[0\] is inf"),
        ([1, 1, 1], "one number for each of 4 rows"),
        (list("abcd"), "must hold numbers"),
        ([0, 0, 0, 0], "Every sample_weight is zero"),
        ([1, 0, 1, 0], "Where sample_weight is above 0, y holds only one class"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        LogisticRegression().fit(np.eye(4), [0, 1, 0, 1], weights)


def test_takes_the_sparse_output_of_a_one_hot_encoder():
    x, y = classification()
    levels = x.round().astype(str)
    ours = make_pipeline(OneHotEncoder(), LogisticRegression(standardize=False)).fit(levels, y)
    theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12)
    expected = make_pipeline(OneHotEncoder(), theirs).fit(levels, y).predict_proba(levels)
    np.testing.assert_allclose(ours.predict_proba(levels), expected, atol=1e-6)


def test_a_sparse_table_too_large_to_hold_is_refused():
    with pytest.raises(InputError, match="Merge rare levels"):
        LogisticRegression().fit(sparse.eye(20_000), np.arange(20_000) % 2)
