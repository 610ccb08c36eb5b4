import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import gapfit
from gapfit.impute.domain import Domain
from tests.helpers import PAIN, clinic


def assert_only_gaps_changed(filled, frame):
    assert filled.index.equals(frame.index)
    assert filled.columns.equals(frame.columns)
    for place in range(frame.shape[1]):
        old, new = frame.iloc[:, place], filled.iloc[:, place]
        assert new[old.notna()].tolist() == old.dropna().tolist()


@pytest.mark.filterwarnings("ignore:The fills obey")
def test_a_frame_comes_back_in_its_own_types():
    frame = clinic().drop(columns="outcome")
    frame = frame.astype({"pulse": "Int64", "temperature": "float32", "pain": "category"})
    frame["awake"] = frame["ward"].map({"east": True, "west": False}).astype("boolean")
    frame["stay"] = pd.to_timedelta(frame["weight"].round(), "h").dt.as_unit("s")
    frame["fee"] = frame["weight"].map("${:.2f}".format, na_action="ignore").astype("str")
    frame.index = [f"bed {number % 100}" for number in range(len(frame))]
    before = frame.copy()
    filled = gapfit.fill(frame)
    pd.testing.assert_frame_equal(frame, before)
    assert_only_gaps_changed(filled, frame)
    assert filled.notna().all(axis=None)
    assert filled.dtypes.equals(frame.dtypes)
    assert set(filled["pain"]) == set(PAIN)
    assert filled["fee"].str.fullmatch(r"\$\d+(\.\d\d?)?").all()


@pytest.mark.parametrize(
    ("cells", "wanted", "nearest"),
    [
        ([1, 2, 2, 1, 1], 1.16, 1),
        ([1, 2, 9, 1, 2, 9], 6, 9),
        ([3, 17, 40, 41], 20.4, 20),
        ([36.5, 37.25, 38.11], 36.987, 36.99),
        ([1000, 7000, 12000], 4321, 4000),
        ([1.5, 2.5, 7], -3, 1.5),
        (np.float32([0.221, 0.3, 0.475]), 0.33333, 0.333),
        ([1e-20 / 3, 2e-20], 1.2345678e-20, 1.2346e-20),
        (np.repeat(np.arange(30) ** 2, 9), 180, 169),
    ],
)
def test_a_number_is_one_that_its_column_could_hold(cells, wanted, nearest):
    found = Domain.of(np.array(cells, float)).nearest(np.array([wanted]))
    assert found[0] == pytest.approx(nearest, rel=1e-14, abs=0)


def test_what_cannot_be_filled_is_left_alone_and_named():
    frame = clinic()
    frame["case"] = [f"C-{number:04}" for number in range(len(frame))]
    frame["seen"] = pd.date_range("2020-01-01", periods=len(frame))
    frame["never"], frame["species"] = np.nan, "horse"
    frame.loc[3:5, ["case", "seen", "outcome", "species"]] = None
    frame.loc[7, "pain"] = "Unheard-of "
    with pytest.warns(UserWarning) as caught:
        filled = gapfit.fill(frame, target="outcome")
    assert [str(own.message) for own in caught] == [
        'Left alone, as identifiers: "case" (3 gaps).',
        'Left alone, as dates: "seen" (3 gaps).',
        'Left alone, as empty: "never" (150 gaps).',
    ]
    assert_only_gaps_changed(filled, frame)
    assert list(filled.columns[filled.isna().any()]) == ["outcome", "case", "seen", "never"]
    assert set(filled["pain"].drop(7)) == set(PAIN)


def test_the_target_does_not_leak_into_the_best_guesses():
    frame = clinic()
    shuffled = frame.assign(outcome=frame["outcome"].to_numpy()[::-1])
    first, second = (gapfit.fill(own, target="outcome") for own in (frame, shuffled))
    pd.testing.assert_frame_equal(first.iloc[:, :-1], second.iloc[:, :-1])


@pytest.mark.parametrize("rows", [1, 2, 5])
@pytest.mark.filterwarnings("ignore:Left alone")
def test_a_tiny_frame_and_one_without_gaps(rows):
    frame = pd.DataFrame({"a": [1.5, None, 2.5, 4, 1], "b": [None, "x", "y", "x", "y"]}).head(rows)
    for filled in (gapfit.fill(frame), *gapfit.fill(frame, draws=1)):
        assert_only_gaps_changed(filled, frame)
        assert filled["a"].notna().all()
    pd.testing.assert_frame_equal(gapfit.fill(clinic(gaps=0)), clinic(gaps=0))


def test_a_method_can_be_named():
    frame = clinic()
    filled = gapfit.fill(frame, method="mean")
    assert set(filled["pulse"][frame["pulse"].isna()]) == {round(frame["pulse"].mean())}
    with pytest.raises(gapfit.InputError, match="cannot be drop"):
        gapfit.fill(frame, method="drop")
    with pytest.raises(gapfit.InputError, match="draws cannot be 0"):
        gapfit.fill(frame, draws=0)


def test_draws_keep_the_slope_on_the_target_and_the_share_of_rare_levels():
    random = np.random.default_rng(0)
    x = random.normal(size=1000)
    kind = np.r_[random.choice(["a", "b"], 800), np.repeat([f"r{n}" for n in range(50)], 4)]
    whole = pd.DataFrame(
        {"x": x, "kind": random.permutation(kind), "y": x + random.normal(size=1000)}
    )
    frame = whole.mask((random.random(whole.shape) < 0.4) & [True, True, False])
    draws = gapfit.fill(frame, draws=5, target="y")
    slopes = [sm.OLS(own["y"], sm.add_constant(own["x"])).fit().params["x"] for own in draws]
    assert len(set(slopes)) == 5
    assert np.mean(slopes) == pytest.approx(np.polyfit(x, whole["y"], 1)[0], abs=0.06)
    for own in draws:
        assert_only_gaps_changed(own, frame)
        assert set(own["kind"]) <= set(kind)
        assert own["kind"].str.startswith("r").mean() == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize("odd", [[-9] * 40, [-9] * 3, [7100, 8250, 6400, 9010, 7777]])
@pytest.mark.parametrize("draws", [None, 1])
def test_suspected_codes_and_slips_stay_and_are_not_learned_from(odd, draws):
    frame = clinic(300)
    frame.loc[: len(odd) - 1, "weight"] = odd

    def weights(note, **keys):
        with pytest.warns(UserWarning, match=rf'{note}.* in "weight" \({len(odd)} rows\)'):
            filled = gapfit.fill(frame, draws=draws, **keys)
        return (filled[0] if draws else filled)["weight"]

    kept = weights("Left as written")
    assert kept[: len(odd)].tolist() == odd
    assert kept[len(odd) :].between(30, 130).all()
    assert weights("Filled as gaps", doubtful=True).between(30, 130).all()


def test_the_blanks_of_a_checkbox_stay_unless_they_are_as_many_as_the_gaps_elsewhere():
    frame = clinic().assign(smokes=[1, None, None] * 50, alive=[1, 1, 1, 1, 1, None] * 25)
    with pytest.warns(UserWarning, match=r'ticks and blanks: "smokes" \(100 gaps\)\.'):
        filled = gapfit.fill(frame)
    assert filled[["smokes", "alive"]].sum().tolist() == [50, 150]


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)])
def test_the_tree_imputer_takes_any_random_state(state):
    numbers = clinic()[["pulse", "weight"]]
    assert not np.isnan(gapfit.TreeImputer(random_state=state).fit_transform(numbers)).any()
