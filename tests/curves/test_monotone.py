from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from gapfit import InputError, compare, load_model
from tests.helpers import QUICK_KEYS, clinic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # some rows are out of range
HELD = {"rising": ["amount"], "falling": ["income"]}


def loans(rows=900, seed=0):
    """The truth turns back in both columns, in a pair, and at a common amount."""
    random = np.random.default_rng(seed)
    amount = np.where(random.random(rows) < 0.15, 0, random.normal(1000, 400, rows).round())
    income, plan = random.lognormal(3, 0.5, rows).round(1), random.choice(["a", "b"], rows)
    term = (amount / 50 + random.normal(0, 2, rows)).round(1)
    turn = np.where(plan == "a", 1.5, -1) * (amount - 1000) / 300
    score = np.sin(amount / 200) + turn + np.cos(income / 6) - term / 8 + 2 * (amount == 0) + 2
    frame = pd.DataFrame({"amount": amount, "income": income, "term": term, "plan": plan})
    return frame.mask(random.random(frame.shape) < 0.15).assign(
        y=score + random.logistic(size=rows) > 0
    )


@cache
def model_of(form, method, solver, positive):
    keys = QUICK_KEYS | {"form": form, "method": method, "solver": solver, "positive": positive}
    return compare(loans(), "y", **keys, **HELD, indicator=True, max_epochs=20).model


def maybe(values):
    return st.one_of(st.just(np.nan), values)


@pytest.mark.parametrize(
    "keys",
    [
        ("curves", "model", "newton", "True"),
        ("curves", "knn", "sgd", "False"),
        ("curves", "special", "sag", "True"),
        ("linear", "trees", "bgd", "True"),
        ("linear", "drop", "newton", "False"),
    ],
)
@given(
    amount=maybe(st.floats(-500, 3000)),
    income=maybe(st.floats(0, 150)),
    term=maybe(st.floats(-20, 60)),
    plan=st.sampled_from(["a", "b", "unseen", None]),
)
def test_the_probability_never_turns_back(keys, amount, income, term, plan):
    model, row = model_of(*keys), {"amount": amount, "income": income, "term": term, "plan": plan}
    grids = {
        "amount": np.union1d(np.arange(-600.5, 3000, 7), 0),
        "income": np.arange(0.05, 150, 0.3)[::-1],
    }
    for name, grid in grids.items():
        rows = pd.DataFrame(row | {name: grid})
        p = model.predict_table(rows, allow_shift=[*row])[f"p_{keys[3]}"]
        assert np.diff(p).min() > -1e-13


def test_without_the_constraint_it_does_turn_back_and_a_saved_model_keeps_it(tmp_path):
    free = compare(loans(), "y", **QUICK_KEYS | {"form": "curves"}, method="model").model
    model_of("curves", "model", "newton", "True").save(tmp_path)
    rows = pd.DataFrame({"amount": np.arange(1.0, 2000), "income": 20, "term": np.nan, "plan": "b"})
    assert np.diff(free.predict_proba(rows)[:, 1]).min() < -1e-4
    assert np.diff(load_model(tmp_path).predict_proba(rows)[:, 1]).min() > -1e-13


def test_the_fit_is_scipys_under_the_same_bounds():
    frame = clinic(300, gaps=0)[["pulse", "temperature", "weight", "outcome"]]
    model = compare(
        frame, "outcome", **QUICK_KEYS, l2=2, falling="pulse", rising="temperature"
    ).model
    x, signs = frame.iloc[:, :3].to_numpy(), np.where(frame["outcome"] == "yes", -1, 1)
    x = (x - x.mean(axis=0)) / x.std(axis=0)

    def cost(theta):
        return np.logaddexp(0, signs * (theta[0] + x @ theta[1:])).sum() + theta[1:] @ theta[1:]

    best = minimize(cost, np.zeros(4), bounds=[(None, None), (None, 0), (0, None), (None, None)])
    np.testing.assert_allclose(model.theta[0], best.x, atol=1e-4)


def test_one_column_that_goes_the_wrong_way_ends_flat():
    frame = clinic(200, gaps=0)[["pulse", "outcome"]]
    model = compare(frame, "outcome", **QUICK_KEYS, falling="pulse", solver=["newton", "sgd"]).model
    np.testing.assert_allclose(model.predict_proba(frame), 0.5, atol=1e-4)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rising": "puls"}, 'Did you mean "pulse"'),
        ({"rising": "pain"}, "is a category"),
        ({"rising": "pulse", "falling": "Pulse"}, "cannot both"),
    ],
)
def test_a_wrong_entry_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        compare(clinic(), "outcome", **keys)
