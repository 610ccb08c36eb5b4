import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import gapfit
from tests.analyses import EIGHT
from tests.helpers import clinic


@pytest.mark.parametrize("name", EIGHT)
def test_draws_keep_what_the_analysis_looks_at(name):
    analysis = EIGHT[name]
    tables = (analysis.table(seed, rows=3000) for seed in range(10))
    draws = [gapfit.fill(table, draws=2, **analysis.keys) for table in tables]
    estimates = [gapfit.pool(map(analysis.fit, own))["estimate"].iloc[0] for own in draws]
    assert np.mean(estimates) == pytest.approx(analysis.truth, rel=0.05)


def test_the_draws_spread_as_the_posterior_of_a_mean_does():
    """With 100 of 400 cells observed, Rubin's total variance must be that of 100 cells."""
    x = pd.Series(np.random.default_rng(0).normal(size=400))
    draws = gapfit.fill(pd.DataFrame({"x": x.mask(x.index >= 100)}), draws=200)
    found = gapfit.pool(smf.ols("x ~ 1", own).fit() for own in draws).iloc[0]
    assert found["std_error"] == pytest.approx(x[:100].std() / 10, rel=0.12)
    assert found["missing_information"] == pytest.approx(0.75, abs=0.06)


def test_draws_heed_the_weights():
    random = np.random.default_rng(0)
    weight = random.choice([1.0, 9.0], 1000)
    x = pd.Series(random.normal(weight / 4))
    frame = pd.DataFrame({"x": x.mask(random.random(1000) < 0.5), "w": weight})
    means = [np.average(own["x"], 0, weight) for own in gapfit.fill(frame, draws=5, weight="w")]
    assert np.mean(means) == pytest.approx(np.average(x, 0, weight), abs=0.1)


def test_separation_and_a_nearly_empty_column_are_drawn():
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    side = pd.Series(np.where(x > 0, "right", "left"))
    frame = pd.DataFrame({"x": x, "side": side.mask(side.index % 3 == 0)})
    frame["seldom"] = pd.Series([1.5, 2.25, 7.0, 3.1])
    for own in gapfit.fill(frame, draws=3):
        assert (own["side"] == side).mean() > 0.95
        assert set(own["seldom"]) == {1.5, 2.25, 7.0, 3.1}


def test_many_levels_that_vary_within_groups_lean_on_the_other_rows():
    random = np.random.default_rng(0)
    home = random.integers(60, size=300).repeat(4)
    shop = pd.Series(np.where(random.random(1200) < 0.9, home, random.integers(60, size=1200)))
    frame = pd.DataFrame({"shop": shop.map("s{}".format), "who": shop.index // 4})
    is_gap = random.random(1200) < 0.2
    [drawn] = gapfit.fill(
        frame.assign(shop=frame["shop"].mask(is_gap)), draws=1, group="who", categorical="shop"
    )
    assert (drawn["shop"] == frame["shop"])[is_gap].mean() > 0.5


def test_a_shift_moves_numbers_by_its_amount_and_multiplies_a_levels_odds():
    frame = clinic(2000, gaps=0.3)

    def in_gaps(name, **keys):
        draws = gapfit.fill(frame, draws=4, **keys)
        return pd.concat(own[name][frame[name].isna()] for own in draws)

    moved = in_gaps("pulse", shift={"pulse": 2.5})
    assert moved.mean() - in_gaps("pulse").mean() == pytest.approx(2.5, abs=0.05)
    assert (moved % 1 == 0).all()
    usual, tilted = ((in_gaps("ward", shift=own) == "west").mean() for own in ([], "ward=west:3"))
    assert tilted / (1 - tilted) * (1 - usual) / usual == pytest.approx(3, rel=0.15)
    with pytest.raises(gapfit.InputError, match="moves draws"):
        gapfit.fill(frame, shift="pulse:1")
    with pytest.raises(gapfit.InputError, match="no gap that gets filled"):
        gapfit.fill(frame, draws=2, target="outcome", shift="outcome=yes:2")


def test_chains_that_did_not_mix_are_named():
    random = np.random.default_rng(0)
    x = random.normal(size=1500)
    frame = pd.DataFrame(
        {"a": x, "b": x + random.normal(0, 0.05, 1500), "c": random.normal(size=1500)}
    )
    frame.loc[:900, ["a", "b"]] = np.nan
    with pytest.warns(UserWarning, match='did not mix in .*"b"'):
        gapfit.fill(frame, draws=1, rounds=1)


def test_pool_equals_mice():
    """The figures are from summary(pool(...)) of mice 3.19, for lm(y ~ x) on these tables."""
    y = [2.1, 3.9, 6.2, 7.8, 10.4, 11.5, 14.9, 15.2]
    xs = [[1, 2, 3, 4, 5, 6, 7, 8], [1, 2, 4, 4, 5, 5, 7, 8], [1, 2, 2, 4, 5, 7, 7, 8]]
    found = gapfit.pool(smf.ols("y ~ x", pd.DataFrame({"x": x, "y": y})).fit() for x in xs)
    assert found.index.tolist() == ["Intercept", "x"]
    expected = {
        "estimate": 1.919625731,
        "std_error": 0.2269394279,
        "df": 1.648463049,
        "ci_low": 0.7137982585,
        "ci_high": 3.125453204,
        "p_value": 0.02371125802,
        "missing_information": 0.73606506,
    }
    assert found.loc["x"].to_dict() == pytest.approx(expected, rel=1e-6)


def test_pool_takes_pairs():
    found = gapfit.pool([(pd.Series({"b": q}), [[0.5]]) for q in (1.0, 2.0, 3.0)]).loc["b"]
    # Between 4/3 and total 11/6, so the share is 8/11 and the freedom 2 / (8/11)².
    assert found[["estimate", "std_error", "df"]].tolist() == pytest.approx(
        [2, (11 / 6) ** 0.5, 121 / 32]
    )


FITS = {
    "Poisson": lambda t: smf.poisson("pulse ~ weight", t).fit(disp=0),
    "Cox": lambda t: smf.phreg("temperature ~ weight", t, status=t.index % 2).fit(),
    "GEE": lambda t: smf.gee("pulse ~ weight", t.index // 3, t).fit(),
    "classes": lambda t: sm.MNLogit(t["pain"], t[["weight", "pulse"]]).fit(disp=0),
}


@pytest.mark.parametrize("kind", FITS)
def test_pool_of_equal_fits_is_that_fit(kind):
    fit = FITS[kind](clinic(gaps=0))
    found = gapfit.pool([fit] * 3)
    assert "weight" in found.index
    np.testing.assert_allclose(found["estimate"], np.ravel(fit.params))
    np.testing.assert_allclose(found["std_error"], np.ravel(fit.bse))


def test_pool_refuses_what_it_cannot_pool():
    one, other = ((pd.Series({name: 1.0}), [[1.0]]) for name in "ab")
    for fits, message in ([one], "two fits"), ([one, other], "differ in"), ([one, 3], "Fit 2 is"):
        with pytest.raises(gapfit.InputError, match=message):
            gapfit.pool(fits)
