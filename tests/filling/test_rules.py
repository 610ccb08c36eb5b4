import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gapfit

BOTH = pytest.mark.parametrize("draws", [None, 2])


def hide(whole, share=0.2, but=()):
    is_hidden = np.random.default_rng(9).random(whole.shape) < share
    return whole.mask(is_hidden & ~whole.columns.isin(but))


def filled(frame, draws=None, **keys):
    """The filled tables, one below the other, and the notes."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tables = gapfit.fill(frame, draws=draws, **keys)
    return pd.concat(tables if draws else [tables]), " ".join(str(own.message) for own in caught)


def visits(random, patients=150):
    patient = np.arange(4 * patients) // 4
    countries = random.choice([*"aaaaaaaabbbbbb", *(f"rare {n}" for n in range(9))], patients)
    return pd.DataFrame(
        {
            "who": patient,
            "country": countries[patient],
            "stature": random.integers(150, 195, patients)[patient],
            "marker": (random.normal(size=patients)[patient] + random.normal(0, 0.3, len(patient))),
        }
    )


@BOTH
def test_what_never_varies_in_a_group_is_copied_and_the_rest_leans_on_it(draws):
    whole = visits(np.random.default_rng(0))
    frame = hide(whole, 0.35, but=["who"])
    table, notes = filled(frame, draws, group="who")
    first = table.iloc[: len(whole)]
    assert (first.groupby("who")[["country", "stature"]].nunique(dropna=False) == 1).all(axis=None)
    is_gap = frame["marker"].isna()
    assert first["marker"][is_gap].corr(whole["marker"][is_gap]) > 0.7
    assert 'within a group, one value of "country" and "stature"' in notes


@BOTH
@pytest.mark.parametrize("none", [["no"], ["never", "former"]])
def test_an_amount_is_zero_exactly_where_a_flag_says(draws, none):
    random = np.random.default_rng(1)
    habit = random.choice([*none, "yes"], 500)
    amount = np.where(habit == "yes", random.integers(1, 40, 500), 0)
    whole = pd.DataFrame({"age": random.normal(50, 9, 500), "habit": habit, "amount": amount})
    table, notes = filled(hide(whole, 0.3), draws)
    assert ((table["habit"] == "yes") == (table["amount"] > 0)).all()
    assert "exactly where" in notes


@BOTH
def test_a_zero_far_from_the_other_values_is_real_if_a_flag_says_so(draws):
    random = np.random.default_rng(1)
    works = random.random(500) < 0.7
    whole = pd.DataFrame({"works": works, "hours": works * random.integers(30, 50, 500)})
    table, notes = filled(hide(whole), draws)
    assert (table["works"] == (table["hours"] > 0)).all() and "codes" not in notes


@BOTH
def test_totals_ratios_and_orders_hold(draws):
    random = np.random.default_rng(2)
    whole = pd.DataFrame(random.integers(10, 90, (600, 3)), columns=["rent", "food", "start"])
    whole = whole.assign(
        total=whole["rent"] + whole["food"], end=whole["start"] + random.integers(40, size=600)
    )
    whole = whole.assign(
        metres=random.uniform(1.5, 2, 600).round(2), kilos=random.uniform(50, 99, 600).round(1)
    )
    whole["index"] = (whole["kilos"] / whole["metres"] ** 2).round(1)
    table, notes = filled(hide(whole), draws)
    assert (table["total"] == table["rent"] + table["food"]).all()
    assert (table["start"] <= table["end"]).all()
    assert (table["index"] - table["kilos"] / table["metres"] ** 2).abs().max() < 0.25
    for rule in ('"total" = "rent" + "food"', '"index" = "kilos" / "metres"²', '"start" ≤ "end"'):
        assert rule in notes


@BOTH
def test_a_count_is_the_sum_of_its_flags_however_rare(draws):
    random = np.random.default_rng(5)
    whole = pd.DataFrame(1 * (random.random((900, 5)) < [0.2, 0.1, 0.05, 0.01, 0.005])).add_prefix(
        "has"
    )
    frame = whole.assign(count=whole.sum(axis=1), age=random.normal(size=900))
    frame.iloc[::7, :6] = np.nan
    table, _ = filled(frame, draws)
    assert (table[whole.columns].sum(axis=1) == table["count"]).all()


@BOTH
@pytest.mark.parametrize("cause", ["sex", "age"])
def test_gaps_that_do_not_apply_stay_empty_among_ordinary_ones(draws, cause):
    random = np.random.default_rng(3)
    whole = pd.DataFrame(
        {"sex": random.choice(["f", "m"], 500), "age": random.integers(80, size=500)}
    )
    is_void = whole["sex"] == "m" if cause == "sex" else whole["age"] < 16
    frame = hide(whole.assign(births=random.poisson(2, 500)), but=["sex", "age"])
    frame["births"] = frame["births"].mask(is_void)
    table, notes = filled(frame, draws)
    assert table["births"].isna().tolist() == is_void.tolist() * (draws or 1)
    assert f'Left {is_void.sum()} gaps empty in "births", never observed where "{cause}"' in notes
    assert filled(frame, draws, doubtful=True)[0].notna().all(axis=None)


def test_no_cell_is_derived_from_gaps_that_do_not_apply():
    random = np.random.default_rng(6)
    born, is_married = random.integers(1940, 2000, 900), random.random(900) < 0.5
    whole = pd.DataFrame(
        {"born": born, "married": is_married, "grey": born + random.normal(0, 2, 900)}
    )
    whole["age_then"] = pd.Series(random.integers(18, 40, 900)).where(is_married)
    whole["year"] = whole["born"] + whole["age_then"]
    table, notes = filled(hide(whole, but=["married", "grey"]))
    assert '"year" = "born" + "age_then"' in notes
    assert (table["born"] - born).abs().max() < 12


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([30, 200, 1000]), st.floats(0, 1.5))
def test_mere_associations_give_no_rule(seed, rows, strength):
    random = np.random.default_rng(seed)
    latent = random.normal(size=(rows, 8)) + strength * random.normal(size=(rows, 1))
    whole = pd.DataFrame(latent[:, :3].round(2)).add_prefix("x")
    whole[["a", "b", "c"]] = latent[:, 3:6] > 0.3
    whole[["d", "e"]] = np.digitize(latent[:, 6:], [-1, 0, 1])
    notes = filled(hide(whole), method="mean")[1]
    assert "obey" not in notes
    assert "does not apply" not in notes


@BOTH
def test_a_category_of_many_levels_is_no_identifier(draws):
    random = np.random.default_rng(4)
    now = random.integers(70, size=2400)
    later = np.where(random.random(2400) < 0.9, now, random.integers(70, size=2400))
    whole = pd.DataFrame({"now": now, "later": later}).map("kind {}".format)
    table, _ = filled(
        hide(whole.assign(cost=random.normal(size=2400)), 0.5, ["now", "cost"]), draws
    )
    assert (table["now"] == table["later"]).mean() == pytest.approx(
        0.9 if draws else 0.95, abs=0.03
    )
