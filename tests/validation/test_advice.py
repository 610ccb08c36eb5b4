"""Validations that could mislead, comparisons with what one has, and the same in a study."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import ttest_rel
from sklearn.metrics import roc_auc_score

from gapfit import InputError, compare, validate
from gapfit.advice.study.methods import methods, sample_size
from gapfit.cli import main
from gapfit.metrics.sample_size import rows_needed
from tests.conftest import work_in
from tests.helpers import QUICK, QUICK_KEYS
from tests.simulated import cohort

(TRAINING, _), (NEW, TRUTH) = cohort(6000, 0), cohort(4000, 1)


def fitted(frame, **keys):
    return compare(frame, "died", **QUICK_KEYS, method="mean", indicator=False, **keys)


@pytest.fixture(scope="module")
def model():
    return fitted(TRAINING).model


@pytest.mark.parametrize("by", ["age", None])
def test_a_model_of_matched_controls_is_not_saved_by_recalibration(by):
    matched = TRAINING.groupby(["age", "died"]).head(15)
    result = validate(fitted(matched).model, NEW, by=by, recalibrate=True)
    assert "Use neither model" in result.verdict and result.scores["recalibrated"]["holds"] is False
    again = validate(result.recalibrated, NEW, by=by)
    assert again.scores["holds"] is False and "Train a new model" in again.verdict
    assert again.subgroups["risks"].iloc[[0, -1]].tolist() == ["too high", "too low"]


def test_oversampled_deaths_of_women_make_their_risks_too_high_and_no_others():
    is_dropped = (TRAINING["sex"] == "F") & (TRAINING["died"] == 0) & (TRAINING.index % 3 > 0)
    result = validate(fitted(TRAINING[~is_dropped]).model, NEW, by=["sex", "site"])
    women = result.subgroups.iloc[0]
    rates = f"{women['expected_rate']:.0%} expected, {women['observed_rate']:.0%} observed"
    assert f"too high for F ({rates}); right for M" in result.verdict
    assert result.subgroups["by"].unique().tolist() == ["sex", "site"]
    answers = result.model.predict(NEW[NEW["sex"] == "F"])
    assert women["positive_rate"] == pytest.approx(answers.mean(), abs=1e-6)


def test_swapped_labels_are_named_and_no_model_is_recommended(model):
    result = validate(model, NEW.assign(died=1 - NEW["died"]), recalibrate=True)
    assert result.findings[0].kind == "reversed" and result.usable is None


def test_a_plain_shift_of_the_rate_is_mended(model):
    result = validate(model, NEW[(NEW["died"] == 0) | (NEW.index % 2 == 0)], "sex", True)
    assert result.usable == "copy" and "Use the recalibrated model" in result.verdict


def test_rows_without_a_target_get_the_checks_that_need_none(model):
    rows = NEW.drop(columns="died").assign(marker=NEW["marker"].where(NEW.index % 2 == 0))
    with pytest.warns(UserWarning):
        p = model.predict_proba(rows)[:, 1]
    for frame in rows, rows.assign(died=np.nan):
        result = validate(model, frame, by="sex")
        assert result.scores["holds"] is None and '"marker" has far more gaps' in result.verdict
        assert result.scores["expected_rate"] == pytest.approx(p.mean(), abs=1e-6)
        assert result.subgroups["subgroup"].tolist() == ["(all)", "F", "M"]
    with pytest.raises(InputError, match='no values of "died"'):
        validate(model, rows, recalibrate=True)


def test_the_differences_are_students_paired_interval_and_scikit_learns_auc(model):
    older = fitted(TRAINING.drop(columns="marker"), positive="0").model
    result, labels = validate(model, NEW, against=older), NEW["died"].to_numpy()
    ours, theirs = model.predict_proba(NEW), older.predict_proba(NEW)
    losses = (-np.log(p[np.arange(len(p)), labels]) for p in (ours, theirs))
    ends = [result.scores[f"log_loss_difference_{end}"] for end in ("low", "high")]
    np.testing.assert_allclose(ends, ttest_rel(*losses).confidence_interval(), atol=2e-5)
    gain = roc_auc_score(labels, ours[:, 1]) - roc_auc_score(labels, theirs[:, 1])
    assert result.scores["auc_difference"] == pytest.approx(gain, abs=1e-6)
    assert "Yes: it predicts better than the other model" in result.verdict


def test_a_score_may_be_a_risk_or_falling_points_with_gaps(model):
    points = (600 - 40 * TRUTH).round()
    frame = NEW.assign(risk=expit(TRUTH), points=np.where(NEW.index % 4, points, np.nan))
    as_risk, as_points = (validate(model, frame, against=name) for name in ("risk", "points"))
    assert as_risk.comparison.answer == as_points.comparison.answer == "as good"
    assert "logistic curve" in as_points.verdict and "logistic curve" not in as_risk.verdict
    assert "leave out 1,000 rows" in as_points.verdict
    assert validate(model, frame[:60], against="age").comparison.answer == "cannot tell"


def test_the_command_printed_is_that_of_the_model_to_use(
    model, tmp_path, monkeypatch, capsys, empty_store
):
    work_in(tmp_path, monkeypatch)
    (tmp_path / "mlflow.db").write_bytes(empty_store.read_bytes())
    model.save("old")
    NEW.to_csv("new.csv", index=False)
    NEW.drop(columns="died").to_csv("open.csv", index=False)
    options = ["--by", "sex", "--by", "age", "--recalibrate", "--against", "old", "--out", "out"]
    assert main(["validate", "old", "new.csv", *options]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "keep the old one" in printed and "gapfit predict old TABLE" in printed
    assert json.loads((tmp_path / "out/metrics.json").read_text())["auc_difference_high"] == 0
    assert main(["validate", "old", "open.csv", "--out", "open"]) == 0
    assert "The spread of the risks" in (tmp_path / "open/report.html").read_text()


def test_a_study_validates_across_centres_against_a_score(tmp_path, monkeypatch, empty_store):
    work_in(tmp_path, monkeypatch)
    (tmp_path / "mlflow.db").write_bytes(empty_store.read_bytes())
    frame = NEW.assign(
        old=NEW["age"] + 0.5, died=NEW["died"].where((NEW["site"] != "e") | (NEW.index % 2 == 0), 0)
    )
    frame.to_csv("all.csv", index=False)
    keys = ["data.group=site", "evaluate.against=old", *QUICK, "split.folds=5"]
    assert main(["run", "all.csv", "--target", "died", "--by", "site", "--out", "out", *keys]) == 0
    assert pd.read_csv("out/subgroups.csv")["risks"].iloc[-1] == "too high"
    assert json.loads((tmp_path / "out/metrics.json").read_text())["log_loss_difference_high"] < 0
    assert "old" not in pd.read_csv("out/model/columns.csv")["column"].tolist()
    assert "site" not in pd.read_csv("out/out_of_fold.csv")
    assert (tmp_path / "out/figures/subgroups_auc.svg").exists()


def test_the_card_counts_the_candidates_and_says_what_was_done():
    study = fitted(TRAINING[:400], max_columns=1, rising="age", test=NEW)
    events = TRAINING["died"][:400].sum()
    assert f"7 candidate parameters: {events / 7:.1f} events" in sample_size(study, study.choice)
    for words in "3-fold", "kept 1 of 4", 'rise with "age"', "4,000 rows was only scored":
        assert words in methods(study, study.choice)
    assert "On the test table's 4,000 rows" in study.verdict


def test_rileys_sample_size():
    assert rows_needed(30, 0.2, [0.5]) == 1194
    assert rows_needed(1, 0.2, [0.5]) == 385
