import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import norm

from gapfit.inference import profile
from gapfit.inference.pooling import pooled_ratios
from gapfit.inference.unpenalised import estimate
from gapfit.logistic.objective import Problem
from tests.helpers import classification


def fitted(x, y, firth, **keys):
    return estimate(Problem(x, y, y.max() + 1, 0.0), firth, **keys)


def negative_firth(theta, x, y):
    rows = np.column_stack([np.ones(len(y)), x])
    scores = rows @ theta.reshape(-1, rows.shape[1]).T
    log_p = log_softmax(np.column_stack([scores, np.zeros(len(y))]), axis=1)
    p = np.exp(log_p[:, :-1])
    curvature = p[:, :, None] * (np.eye(p.shape[1]) - p[:, None, :])
    information = np.einsum("ikl,ia,ib->kalb", curvature, rows, rows).reshape(theta.size, -1)
    return -log_p[np.arange(len(y)), y].sum() - np.linalg.slogdet(information)[1] / 2


def signed_root(x, y, place, value):
    """Of the likelihood ratio for one coefficient's value, by a general optimiser."""
    best = minimize(negative_firth, np.zeros(y.max() * (x.shape[1] + 1)), (x, y))
    held = minimize(
        lambda free: negative_firth(np.insert(free, place, value), x, y), np.delete(best.x, place)
    )
    return np.sign(value - best.x[place]) * np.sqrt(2 * (held.fun - best.fun))


def nearly_separated(classes, seed=0, rows=50):
    x, y = classification(rows, 3, classes, seed)
    x[:, 0] = (y == 0) & (np.arange(rows) < 20)
    return x, y


def test_firth_adds_a_half_to_each_cell_of_a_separated_two_by_two_table():
    x, y = np.repeat([0.0, 0, 1], [7, 3, 5])[:, None], np.repeat([1, 0, 0], [7, 3, 5])
    assert fitted(x, y, firth=False) is None
    expected = np.log((5.5 / 0.5) / (3.5 / 7.5))
    assert fitted(x, y, firth=True).coefficients[0, 0] == pytest.approx(expected, abs=1e-3)


def test_firth_maximises_the_penalised_likelihood_of_many_classes():
    x, y = classification(40, 2, 3)
    expected = minimize(negative_firth, np.zeros(6), (x, y)).x.reshape(2, 3)[:, 1:]
    np.testing.assert_allclose(fitted(x, y, firth=True).coefficients, expected, atol=1e-3)


def test_terms_that_repeat_each_other_have_no_estimate():
    x, y = classification(200, 3)
    found = fitted(np.column_stack([x, 2 * x[:, 0]]), y, firth=False).coefficients[0]
    assert np.isnan(found).tolist() == [True, False, False, True]
    np.testing.assert_allclose(found[1:3], fitted(x, y, firth=False).coefficients[0, 1:])


@pytest.mark.parametrize("classes", [2, 3])
def test_firth_limits_and_p_values_lie_on_the_profile_likelihood(classes):
    x, y = nearly_separated(classes)
    table = pooled_ratios([fitted(x, y, firth=True)], np.inf)
    for place, row in enumerate(table[:2].itertuples(), 1):
        low, high, zero = (
            signed_root(x, y, place, np.log(v)) for v in (row.ci_low, row.ci_high, 1)
        )
        assert (low, high) == pytest.approx((-1.96, 1.96), abs=1e-3)
        assert row.p_value == pytest.approx(2 * norm.sf(abs(zero)), rel=1e-3)


def test_pooled_limits_leave_the_right_mean_tail_area():
    tables = [nearly_separated(2, seed) for seed in range(3)]
    estimates = [fitted(x, y, firth=True, tables=3) for x, y in tables]
    # Many copies of each, so that the number of imputations adds no width of its own.
    row = pooled_ratios(estimates * 60, 1e9).iloc[0]
    for limit, area in ((row.ci_low, 0.025), (row.ci_high, 0.975)):
        found = np.mean([norm.cdf(signed_root(x, y, 1, np.log(limit))) for x, y in tables])
        assert found == pytest.approx(area, abs=0.002)


def test_a_large_table_gets_nearly_the_same_profile_from_fixed_pseudo_counts(monkeypatch):
    x, y = nearly_separated(2, rows=400)
    exact = fitted(x, y, firth=True).profile
    monkeypatch.setattr(profile, "ONE_TABLE", (0.01, 0))
    rough = fitted(x, y, firth=True).profile
    assert not np.array_equal(rough.half_width, exact.half_width)
    assert (
        rough.half_width[..., 0] > exact.half_width[..., 0]
    ).all()  # the separated term errs wide
    np.testing.assert_allclose(rough.half_width, exact.half_width, rtol=0.15)
    np.testing.assert_allclose(rough.half_width[..., 1:], exact.half_width[..., 1:], rtol=0.01)
