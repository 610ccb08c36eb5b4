import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from gapfit.inference.unpenalised import estimate
from tests.helpers import classification


def test_firth_adds_a_half_to_each_cell_of_a_separated_two_by_two_table():
    x, y = np.repeat([0.0, 0, 1], [7, 3, 5])[:, None], np.repeat([1, 0, 0], [7, 3, 5])
    assert estimate(x, y, 2, firth=False) is None
    expected = np.log((5.5 / 0.5) / (3.5 / 7.5))
    assert estimate(x, y, 2, firth=True).coefficients[0, 0] == pytest.approx(expected, abs=1e-3)


def test_firth_maximises_the_penalised_likelihood_of_many_classes():
    x, y = classification(40, 2, 3)
    rows = np.column_stack([np.ones(40), x])

    def negative(theta):
        log_p = log_softmax(np.column_stack([rows @ theta.reshape(2, 3).T, np.zeros(40)]), axis=1)
        information = sum(
            np.kron(np.diag(p) - np.outer(p, p), np.outer(row, row))
            for p, row in zip(np.exp(log_p[:, :2]), rows, strict=True)
        )
        return -log_p[np.arange(40), y].sum() - np.linalg.slogdet(information)[1] / 2

    expected = minimize(negative, np.zeros(6)).x.reshape(2, 3)[:, 1:]
    np.testing.assert_allclose(estimate(x, y, 3, firth=True).coefficients, expected, atol=1e-3)


def test_terms_that_repeat_each_other_have_no_estimate():
    x, y = classification(200, 3)
    found = estimate(np.column_stack([x, 2 * x[:, 0]]), y, 2, firth=False).coefficients[0]
    assert np.isnan(found).tolist() == [True, False, False, True]
    np.testing.assert_allclose(found[1:3], estimate(x, y, 2, firth=False).coefficients[0, 1:])
