from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from scipy.stats import norm

from gapfit import compare, load_model
from gapfit.model.explain.copula import Copula
from tests.helpers import QUICK_KEYS, clinic, values_and_findings

pytestmark = pytest.mark.filterwarnings("ignore:.*Far more cells")

ADDED = ["reason_1", "reason_2", "reason_3", "p_low", "p_high", "measure_next"]
KEYS = {"method": "mean", "indicator": False, "form": "linear", "l2": 1, **QUICK_KEYS}


def crossed(rows, seed=0, classes=2):
    """A table whose class depends on a product of two numbers, and on a number by a category."""
    random = np.random.default_rng(seed)
    a, b, c = (random.normal(size=(3, rows)) + 0.6 * random.normal(size=rows)).round(2)
    side = random.choice(["left", "right"], rows)
    score = 1.5 * a * b + np.where(side == "left", 2, -2) * c + random.logistic(size=rows)
    y = pd.qcut(score, classes, labels=False)
    return pd.DataFrame({"a": a, "b": b, "c": c, "side": side, "y": y})


@pytest.fixture(scope="module", params=[2, 3])
def paired(request):
    model = compare(crossed(900, classes=request.param), "y", **KEYS | {"form": "curves"}).model
    assert {term.sources for term in model.design.terms} >= {(0, 1), (2, 3)}
    return model


def hidden(frame, share=0.25):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < share)


@pytest.mark.parametrize("positive", ["no", "yes"])
@pytest.mark.parametrize("standardize", [True, False])
def test_contributions_sum_to_the_score_and_average_zero(model_of, positive, standardize):
    model = model_of(positive=positive, standardize=standardize, indicator=True)
    rows = clinic(300).set_axis(range(1000, 1300))
    parts = model.explain(rows)
    assert parts.columns.tolist() == [*model.columns, "baseline"]
    assert parts.index.equals(rows.index)
    np.testing.assert_allclose(parts.sum(axis=1), logit(model.predict_table(rows)[f"p_{positive}"]))
    np.testing.assert_allclose(parts.mean()[:-1], 0, atol=1e-9)


def test_contributions_of_pairs_and_of_many_classes(paired):
    rows = hidden(crossed(30, seed=2))
    parts, p = paired.explain(rows), paired.predict_proba(rows)
    assert "a × b" in parts.columns.get_level_values(-1)
    if len(paired.classes_) == 2:
        np.testing.assert_allclose(expit(parts.sum(axis=1)), p[:, 1])
    else:
        scores = [parts[str(name)].sum(axis=1) for name in paired.classes_]
        np.testing.assert_allclose(softmax(scores, axis=0).T, p)


def test_reasons_give_the_largest_contributions_in_words(model_of):
    model = model_of()
    row = {"pulse": 104, "temperature": None, "weight": 70, "pain": "severe", "ward": "east"}
    told, parts = model.predict_table(row, explain=True).iloc[0], model.explain(row).iloc[0]
    assert told["reason_1"] == f"pulse is 104: raises the odds of yes (x{np.exp(parts.pulse):.2g})"
    strongest = parts.drop("baseline").abs().nlargest(3).index
    assert [reason.split()[0] for reason in told[ADDED[:3]]] == list(strongest)
    row |= {"pulse": None, "temperature": 35.5}
    model = model_of(method="model")
    reasons = model.predict_table(row, explain=True).iloc[0][ADDED[:3]].tolist()
    fill = f"pulse is missing (filled in as {model.transform(row).pulse[0]:.4g}): lowers"
    assert any(reason.startswith(fill) for reason in reasons)


def test_reasons_call_a_numbered_column_and_class_so():
    rows = crossed(200).assign(y=lambda f: (f["a"] + f["c"] > 0).astype(int))
    model = compare(rows[["a", "y"]].set_axis(["7", "y"], axis=1), "y", **KEYS).model
    reason = model.predict_table({"7": 2}, explain=True)["reason_1"][0]
    assert reason.startswith("column 7 is 2: raises the odds of class 1 (x")


def test_the_range_is_that_of_the_model_over_the_drawn_rows(paired):
    rows = hidden(crossed(25, seed=3).drop(columns="y"), 0.4)
    told, copula = paired.predict_table(rows, explain=True), paired.copula
    for i, values in enumerate(values_and_findings(paired.schema, rows)[0]):
        gaps = np.flatnonzero(np.isnan(values))
        drawn = np.tile(values, (200, 1))
        drawn[:, gaps] = copula.quantiles[copula.draw(values[None]).T, gaps]
        of = 1 if len(paired.classes_) == 2 else int(told["prediction"][i])
        p = np.sort(np.exp(paired.log_proba(drawn))[:, of])
        np.testing.assert_allclose(told.loc[i, ["p_low", "p_high"]].tolist(), p[[10, -11]])


def test_ranges_hold_the_complete_row_and_the_advice_beats_chance(paired):
    complete = crossed(1500, seed=4).drop(columns="y")
    rows = hidden(complete, 0.4).dropna(how="all").query("a != a or b != b or c != c")
    complete, told = complete.loc[rows.index], paired.predict_table(rows, explain=True)
    of = 1 if len(paired.classes_) == 2 else told["prediction"].astype(int)
    truth = paired.predict_proba(complete)[np.arange(len(rows)), of]
    assert 0.86 < ((told["p_low"] <= truth) & (truth <= told["p_high"])).mean() < 0.94

    def error_after(measured):
        known = rows.mask(rows.columns.to_numpy() == np.asarray(measured)[:, None], complete)
        return abs(paired.predict_proba(known)[np.arange(len(rows)), of] - truth).mean()

    by_chance = (rows.isna() * np.random.default_rng(0).random(rows.shape)).idxmax(axis=1)
    assert error_after(told["measure_next"]) < 0.9 * error_after(by_chance)


def test_draws_follow_a_known_normal_distribution():
    correlation = np.array([[1, 0.8, 0.6], [0.8, 1, 0.7], [0.6, 0.7, 1]])
    random = np.random.default_rng(0)
    values = random.multivariate_normal(np.zeros(3), correlation, 10_000)
    values[random.random(values.shape) < 0.2] = np.nan
    copula = Copula.learn(values, [None] * 3)
    drawn = copula.quantiles[copula.draw(np.array([[1.0, np.nan, np.nan]])).T, [1, 2]]
    np.testing.assert_allclose(drawn.mean(axis=0), [0.8, 0.6], atol=0.05)
    np.testing.assert_allclose(np.cov(drawn.T), [[0.36, 0.22], [0.22, 0.64]], atol=0.06)


def test_draws_of_a_rare_flag_keep_its_chance():
    hidden_pair = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 20_000)
    copula = Copula.learn(np.column_stack([hidden_pair[:, 0], hidden_pair[:, 1] > 1.3]), [None] * 2)
    drawn = copula.quantiles[copula.draw(np.array([[1.5, np.nan]]))[0], 1]
    assert drawn.mean() == pytest.approx(norm.sf(1.3, 0.7 * 1.5, 0.51**0.5), abs=0.04)


def test_the_copula_holds_no_number_that_only_one_row_has():
    values = np.random.default_rng(0).normal(size=(60, 2))
    values[:20, 1] = 0
    quantiles = Copula.learn(values, [None] * 2).quantiles
    assert np.intersect1d(quantiles, values).tolist() == [0]
    assert (quantiles[:, 1] == 0).mean() == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize("method", ["mean", "special", "drop", "knn", "model"])
def test_a_row_gets_the_same_answer_alone_and_after_saving(model_of, method, tmp_path):
    model, rows = model_of(method=method, indicator=True), clinic(40, seed=9, gaps=0.25)
    rows.iloc[0, :5] = np.nan
    batch = model.predict_table(rows, explain=True)
    assert batch.columns.tolist() == ["prediction", "p_no", "p_yes", *ADDED, "note"]
    model.save(tmp_path)
    model = load_model(tmp_path)
    alone = pd.concat(model.predict_table(rows[i : i + 1], explain=True) for i in range(6))
    pd.testing.assert_frame_equal(alone.reset_index(drop=True), batch[:6], rtol=1e-10)
    is_complete = rows.notna().all(axis=1)
    assert (batch["p_low"] == batch["p_high"]).equals(is_complete)
    assert batch["p_low"][is_complete].equals(batch["p_yes"][is_complete])
    assert batch["measure_next"].isna().equals(is_complete)
    assert all(pd.isna(rows.loc[i, name]) for i, name in batch["measure_next"].dropna().items())


def test_no_rows_give_empty_tables(model_of):
    model, rows = model_of(), clinic()[:0]
    assert model.predict_table(rows, explain=True).shape == (0, 10)
    assert model.explain(rows).shape == model.transform(rows).shape == (0, 6)


def test_names_that_the_explanation_uses_too_stay_apart():
    frame = clinic(classes=("low", "high")).rename(columns={"pulse": "baseline"})
    model = compare(frame[["baseline", "outcome"]], "outcome", **KEYS).model
    assert model.explain(frame).columns.tolist() == ["baseline (column)", "baseline"]
    told = model.predict_table(frame, explain=True)
    assert told.columns[-4:-1].tolist() == ["range_low", "range_high", "measure_next"]
    assert told["reason_2"].isna().all()


def test_a_model_of_format_1_gives_reasons_and_leaves_ranges_blank():
    folder = Path(__file__).parent / "format_1"
    model, rows = load_model(folder / "knn"), pd.read_csv(folder / "rows.csv")
    told = model.predict_table(rows, explain=True)
    assert told["reason_1"].notna().all()
    assert told["p_low"].isna().equals(rows[list(model.columns)].isna().any(axis=1))
    assert told["measure_next"].isna().all()
