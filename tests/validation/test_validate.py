"""A saved model on new labelled rows."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics

from gapfit import InputError, compare, load_model, validate
from gapfit.cli import main
from tests.helpers import QUICK_KEYS, ROOT, clinic, logged_runs

KEYS = QUICK_KEYS | {"method": "mean", "indicator": False, "form": "linear"}


def cohort(rows, seed, intercept=-1.0, slope=1.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["marker", "dose"])
    frame["age"] = random.integers(40, 90, rows)
    odds = intercept + slope * (frame["marker"] + (frame["age"] - 65) / 12)
    frame["dose"] = frame["dose"].mask(random.random(rows) < 0.1)
    return frame.assign(outcome=np.where(random.random(rows) < expit(odds), "died", "lived"))


@pytest.fixture(scope="module")
def model():
    return compare(cohort(1500, 0), "outcome", positive="died", **KEYS).model


def risks(model, frame):
    return model.predict_table(frame)["p_died"].to_numpy()


def kinds(result):
    return [finding.kind for finding in result.findings]


def test_on_rows_from_its_own_source_the_model_holds_with_the_scores_of_other_libraries(model):
    frame = cohort(1000, 1)
    result, p, died = validate(model, frame), risks(model, frame), frame["outcome"] == "died"
    offset = sm.GLM(died, np.ones(len(p)), sm.families.Binomial(), offset=logit(p))
    expected = {
        "log_loss": metrics.log_loss(died, p),
        "auc": metrics.roc_auc_score(died, p),
        "observed_rate": died.mean(),
        "expected_rate": p.mean(),
        "calibration_intercept": offset.fit().params.iloc[0],
        "calibration_slope": sm.Logit(died, sm.add_constant(logit(p))).fit(disp=0).params.iloc[1],
    }
    assert {name: result.scores[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert result.verdict.startswith("The model still holds")
    assert result.scores["holds"] and result.findings == []


def test_risks_that_are_too_high_lead_the_verdict_and_recalibration_mends_them(model):
    frame = cohort(800, 1, intercept=-3.2)
    result, died = validate(model, frame, recalibrate=True), frame["outcome"] == "died"
    excess = 100 * (risks(model, frame).mean() - died.mean())
    first = result.verdict.split(". ")[0]
    assert '"died" are too high' in first and f"by {excess:.1f} percentage points" in first
    assert result.scores["recalibrated"]["slope"] == 1  # there are under 100 deaths
    assert risks(result.recalibrated, frame).mean() == pytest.approx(died.mean())
    # The score is cross-validated, so it is a little worse than that on the rows themselves.
    apparent = metrics.log_loss(died, risks(result.recalibrated, frame))
    assert apparent < result.scores["recalibrated"]["log_loss"] < result.scores["log_loss"]
    assert validate(result.recalibrated, cohort(800, 2, intercept=-3.2)).holds
    # Lower risks raise fewer alarms, which whoever switches to the copy must know.
    before, after = map(int, re.findall(r"finds (\d+) of the", result.verdict))
    assert before == (died & (risks(model, frame) >= 0.5)).sum()
    assert after == pytest.approx((died & (risks(result.recalibrated, frame) >= 0.5)).sum(), abs=2)


def test_a_weaker_relation_breaks_the_promise_and_gets_a_new_slope(model):
    frame = cohort(1500, 1, intercept=-0.8, slope=0.4)
    result = validate(model, frame, recalibrate=True)
    assert {"outside_promise", "slope_differs"} <= set(kinds(result))
    odds = sm.add_constant(logit(risks(model, frame)))
    expected = sm.Logit(frame["outcome"] == "died", odds).fit(disp=0).predict()
    np.testing.assert_allclose(risks(result.recalibrated, frame), expected, atol=1e-6)


def test_many_classes_are_recalibrated_each_to_its_rate():
    classes = ("a", "b", "c")
    model = compare(clinic(600, classes=classes), "outcome", **KEYS).model
    frame = clinic(900, 1, classes=classes)
    frame = frame[(frame["outcome"] != "b") | (frame.index % 5 == 0)]
    result = validate(model, frame, by="ward", recalibrate=True)
    assert result.verdict.startswith('Predicted risks of "b" are too high')
    shares = frame["outcome"].value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(result.recalibrated.predict_proba(frame).mean(axis=0), shares)
    assert result.subgroups["subgroup"].tolist() == ["east", "west", "(missing)"]


def test_bands_of_a_number_have_their_own_scores_and_flags(model):
    frame = cohort(2000, 1)
    table, answers = validate(model, frame, by="age").subgroups, model.predict(frame)
    assert len(table) == 4 and table["rows"].sum() == 2000
    for band in table.itertuples():
        rows = frame["age"].between(*map(int, band.subgroup.split(" to ")))
        recall = metrics.recall_score(frame["outcome"][rows], answers[rows], pos_label="died")
        assert (band.rows, band.sensitivity) == (rows.sum(), pytest.approx(recall, abs=1e-6))
    assert "sensitivity" in table["differs_in"][0]
    assert 'share of "died" that is found differs' in validate(model, frame, by="age").verdict


def test_only_the_site_that_differs_is_flagged_and_a_tiny_one_is_blank(model):
    sites = {"a": cohort(900, 1), "b": cohort(900, 2), "c": cohort(120, 3, 1), "d": cohort(3, 4)}
    result = validate(model, pd.concat(sites, names=["site"]).reset_index("site"), by="site")
    table = result.subgroups.set_index("subgroup")
    assert table["differs"].to_dict() == {"a": False, "b": False, "c": True, "d": False}
    assert table.loc["d", "rows"] == 3 and table.loc["d", "log_loss":].isna().all()
    assert "small_subgroup" in kinds(result)
    assert f"{table.loc['c', 'observed_rate']:.0%} observed); right for a and b" in result.verdict


def test_dates_are_cut_into_periods(model):
    days = pd.date_range("2024-01-01", periods=200).strftime("%d.%m.%Y")
    table = validate(model, cohort(200, 1).assign(seen=days), by="seen").subgroups
    assert table["subgroup"][0] == "2024-01-01 to 2024-02-19"
    assert table["rows"].tolist() == [50] * 4


def test_related_rows_widen_the_intervals_and_weights_count(model):
    frame = cohort(300, 1).assign(patient=[f"P{n}" for n in range(300)])
    visits = frame.loc[frame.index.repeat(4)]
    visits = visits.assign(dose=np.random.default_rng(0).normal(size=1200))
    once, often = (validate(model, rows).scores for rows in (frame, visits))
    for score in "log_loss", "auc", "observed_rate":
        widths = [own[f"{score}_high"] - own[f"{score}_low"] for own in (once, often)]
        assert widths[1] == pytest.approx(widths[0], rel=0.05)
    frame["w"] = np.where(frame["outcome"] == "died", 1, 3)
    loss = metrics.log_loss(
        frame["outcome"] == "died", risks(model, frame), sample_weight=frame["w"]
    )
    assert validate(model, frame, weight="w").scores["log_loss"] == pytest.approx(loss, abs=1e-6)


def test_the_verdict_names_columns_that_are_missing_or_changed(model):
    frame = cohort(400, 1).drop(columns="marker")
    verdict = validate(model, frame.assign(age=frame["age"] * 365)).verdict
    assert '"marker" is wholly missing' in verdict
    assert '"age" seems to be in another unit' in verdict


def test_subgroups_by_a_pair_need_one_of_its_halves():
    frame = cohort(200, 1)
    frame["pressure"] = [f"{100 + row % 50}/{60 + row % 31}" for row in frame.index]
    model = compare(frame, "outcome", **KEYS).model
    with pytest.raises(InputError, match='by "pressure/1" or "pressure/2"'):
        validate(model, frame, by="pressure")
    assert len(validate(model, frame, by="pressure/1").subgroups) == 4


def test_a_single_class_gives_blanks_and_no_claim(model):
    frame = cohort(200, 1).query("outcome == 'lived'")
    result = validate(model, frame, by="age")
    assert result.holds is None and "cannot show" in result.verdict
    assert result.scores["auc"] is result.scores["calibration_intercept"] is None
    with pytest.raises(InputError, match='"died" has 0'):
        validate(model, frame, recalibrate=True)


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (lambda frame: frame.drop(columns="outcome"), {"recalibrate": True}, '"outcome"'),
        (lambda frame: frame.replace({"died": "dead"}), {}, '"dead" is not among'),
        (lambda frame: frame, {"by": "agee"}, 'Did you mean "age"'),
        (lambda frame: frame.assign(code="P" + frame.index.astype(str)), {"by": "code"}, "no sub"),
        (lambda frame: frame, {"l2": 1}, "was fixed when the model was fitted"),
    ],
)
def test_bad_input_names_its_cause(model, change, keys, message):
    with pytest.raises(InputError, match=message):
        validate(model, change(cohort(50, 1)), **keys)


def test_a_model_without_a_promise_is_validated_all_the_same(model):
    old = load_model(ROOT / "tests/model/format_1/four_classes/mean")
    frame = pd.read_csv(ROOT / "tests/model/format_1/four_classes/rows.csv")
    frame[old.schema.target] = old.predict(frame)
    scores = validate(old, frame).scores
    assert (scores["error_rate"], scores["promised_log_loss"]) == (0, None)
    assert validate(replace(model, promise=None), cohort(800, 1, intercept=-3)).holds is False


def test_the_command_writes_and_logs_its_files_and_replaces_nothing_else(
    model, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    model.save("study/model")
    frame = cohort(400, 1, intercept=-2.5)
    frame.to_csv("new.csv", index=False)
    command = ["validate", "study/model", "new.csv", "--by", "age", "--recalibrate", "--out"]
    assert main([*command, "out"]) == 0
    result = validate(model, frame, by="age", recalibrate=True)
    assert json.loads((tmp_path / "out/metrics.json").read_text())["auc"] == result.scores["auc"]
    assert len(pd.read_csv("out/subgroups.csv")) == 4
    assert load_model("out/model").recalibrated_from == model.digest
    [run], _ = logged_runs(tmp_path)
    assert run.data.metrics["auc"] == result.scores["auc"]

    assert main(["validate", "study/model", "new.csv", "--out", "out"]) == 0
    assert load_model("out/model").recalibrated_from == model.digest

    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/report.html").write_text("my own")
    for out in "study", "study/model", "mine":
        assert main([*command, out]) == 2
    assert main(["validate", "out/model", "new.csv", "--out", "out"]) == 2
    assert capsys.readouterr().err.count("another --out") == 4
    assert (tmp_path / "mine/report.html").read_text() == "my own"
    assert load_model("study/model").digest == model.digest
    assert main([*command, "mine", "--force"]) == 0
