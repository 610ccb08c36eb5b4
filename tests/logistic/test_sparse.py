import numpy as np
import pytest
from sklearn import linear_model

from gapfit.logistic import sparse
from gapfit.logistic.curvature import Hessian, information
from gapfit.logistic.fit import fit_optimum
from gapfit.logistic.newton import Start
from gapfit.logistic.objective import Problem
from gapfit.logistic.settings import TrainSettings
from gapfit.logistic.steps import Options


def one_hot_table(rows=2000):
    """Two numbers and five categories of 12 levels, centred as the design matrix is."""
    random = np.random.default_rng(0)
    levels = [np.eye(12)[random.geometric(share, rows) % 12] for share in (0.1, 0.1, 0.2, 0.3, 0.6)]
    x = np.hstack([random.normal(size=(rows, 2)), *levels])
    x -= x.mean(axis=0)
    return x, (x @ random.normal(size=62) + random.logistic(size=rows) > 0).astype(int)


@pytest.mark.parametrize("weights", [None, 1.0 + np.arange(2000) % 3], ids=["plain", "weighted"])
def test_sparse_sums_equal_dense_ones(weights):
    x, y = one_hot_table()
    rows, medians = sparse.sparse_form(x)
    np.testing.assert_array_equal(rows.toarray(), x - medians)
    theta, found = np.random.default_rng(1).normal(size=(1, 63)), []
    for matrix in (rows, x - medians):
        problem = Problem(matrix, y, 2, 3.0, weights)
        leverages = Hessian(problem, theta).leverages(matrix)
        found.append(
            (*problem.cost_and_gradient(theta), information(matrix, theta, weights), leverages)
        )
    for ours, dense in zip(*found, strict=True):
        np.testing.assert_allclose(ours, dense, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("l2", ["auto", 3.0])
def test_a_one_hot_table_reaches_scikit_learns_optimum_in_its_own_units(l2):
    x, y = one_hot_table(9000)
    options = Options(TrainSettings(l2=l2), wants_curve=False)
    problem, optimum = fit_optimum(x, y, 2, options, start=Start(np.full((1, 63), 0.01)))
    theirs = linear_model.LogisticRegression(C=1 / problem.l2, solver="newton-cholesky", tol=1e-12)
    theirs.fit(x, y)
    assert problem.x is x
    np.testing.assert_allclose(optimum.theta[0], [*theirs.intercept_, *theirs.coef_[0]], atol=1e-6)


def test_a_table_stays_dense_if_the_surveyed_rows_mislead():
    x = np.random.default_rng(0).normal(size=(20 * sparse.SURVEYED_ROWS, 50))
    assert sparse.sparse_form(x) is None
    x[::20] = 0
    assert sparse.sparse_form(x) is None
