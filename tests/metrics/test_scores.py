from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import log_softmax
from sklearn import metrics
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from gapfit import compare
from gapfit.metrics.calibration import corrected, correction
from gapfit.metrics.performance import estimates, performance
from gapfit.metrics.uncertainty import Sampling, holm
from gapfit.study.ranking.evidence import expected_scores, paired
from gapfit.study.trial import Losses
from gapfit.tables.table import Schema, Table
from tests.helpers import QUICK_KEYS, clinic


def predictions(seed, classes, rows=150):
    random = np.random.default_rng(seed)
    scores = random.normal(size=(rows, classes)).round(1)  # rounded, so that AUC meets ties
    labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return log_softmax(scores, axis=1).round(12), labels


def scored(log_p, labels, positive=1, threshold=0.5, weights=None, groups=None):
    schema = Schema((), "y", tuple("abcd"[: log_p.shape[-1]]), positive)
    rows = np.arange(len(labels))
    table = Table(None, labels, rows if groups is None else groups, rows + 1, weights=weights)
    return performance(schema, table, log_p, threshold)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([0, 1]), st.sampled_from([0.3, 0.51]))
def test_two_class_scores_match_scikit_learn_and_statsmodels(seed, positive, threshold):
    log_p, labels = predictions(seed, 2)
    odds = log_p[:, positive] - log_p[:, 1 - positive]
    p, case = np.exp(log_p[:, positive]), labels == positive
    slope = sm.Logit(case, sm.add_constant(odds)).fit(disp=0)
    shift = sm.GLM(case, np.ones(len(p)), sm.families.Binomial(), offset=odds).fit(tol=1e-12)
    expected = {
        "log_loss": metrics.log_loss(case, p),
        "error_rate": np.mean((p >= threshold) != case),
        "auc": metrics.roc_auc_score(case, odds),
        "brier": metrics.brier_score_loss(case, p),
        "balanced_accuracy": metrics.balanced_accuracy_score(case, p >= threshold),
        "sensitivity": metrics.recall_score(case, p >= threshold),
        "specificity": metrics.recall_score(~case, p < threshold),
        "calibration_slope": slope.params[1],
        "ppv": metrics.precision_score(case, p >= threshold),
        "npv": metrics.precision_score(~case, p < threshold),
        "average_precision": metrics.average_precision_score(case, odds),
        "positive_rate": np.mean(p >= threshold),
        "observed_rate": case.mean(),
        "expected_rate": p.mean(),
        "calibration_intercept": shift.params[0],
    }
    found = scored(log_p, labels, positive, threshold).estimates
    assert {name: score.value for name, score in found.items()} == pytest.approx(expected)
    assert found["calibration_slope"].error == pytest.approx(slope.bse[1])
    assert found["calibration_intercept"].error == pytest.approx(shift.bse[0], rel=1e-4)


def test_many_class_scores_match_scikit_learn():
    log_p, labels = predictions(0, 4)
    p, found = np.exp(log_p), scored(log_p, labels)
    assert found["log_loss"].value == pytest.approx(metrics.log_loss(labels, p))
    assert found["brier"].value == pytest.approx(metrics.brier_score_loss(labels, p))
    auc = metrics.roc_auc_score(labels, p, multi_class="ovr")
    assert found["auc"].value == pytest.approx(auc, abs=1e-3)
    recall = metrics.recall_score(labels, p.argmax(axis=1), average="macro")
    assert found["sensitivity"].value == found["balanced_accuracy"].value == pytest.approx(recall)


@pytest.mark.parametrize("wrong", [0, 13, 67])
def test_an_error_rate_has_wilsons_interval(wrong):
    labels = (np.arange(67) < wrong).astype(int)
    score = scored(np.log(np.tile([0.8, 0.2], (67, 1))), labels)["error_rate"]
    expected = proportion_confint(wrong, 67, method="wilson")
    assert (score.low, score.high) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("visits", [1, 4])
def test_errors_match_the_spread_over_samples_of_weighted_and_related_rows(visits):
    found = []
    for seed in range(300):
        log_p, labels = predictions(seed, 2, 300)
        groups = np.arange(300).repeat(visits)
        weights = np.random.default_rng(seed).uniform(0.2, 3, 300)[groups] if visits > 1 else None
        own = estimates(log_p[None, groups], labels[groups], Sampling(groups, weights), 1, 0.5)
        del own["average_precision"]  # its interval does not come from an error
        found.append([(score.value, score.error) for score in own.values()])
    values, errors = np.transpose(found, (2, 0, 1))
    np.testing.assert_allclose(errors.mean(axis=0), values.std(axis=0), rtol=0.1)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_weight_is_a_repeated_row_and_its_scale_changes_no_interval(classes):
    log_p, labels = predictions(0, classes)
    weights = np.arange(len(labels)) % 3 + 1.0
    rows = np.arange(len(labels)).repeat(weights.astype(int))
    weighted, repeated = scored(log_p, labels, weights=weights), scored(log_p[rows], labels[rows])
    np.testing.assert_allclose(weighted.scores["value"], repeated.scores["value"], atol=2e-6)
    np.testing.assert_allclose(weighted.confusion["rows"], repeated.confusion["rows"] / 2, atol=1)
    pd.testing.assert_frame_equal(weighted.roc, repeated.roc)
    scaled = scored(log_p, labels, weights=1000 * weights)
    pd.testing.assert_frame_equal(weighted.scores, scaled.scores)


def test_each_threshold_matches_a_count_by_hand():
    log_p, labels = predictions(0, 2)
    p, case = np.exp(log_p[:, 0]), labels == 0
    found = scored(log_p, labels, positive=0, threshold=1 / 6)
    assert found.at_threshold["found"] == found.confusion["rows"][0] == (p[case] >= 1 / 6).sum()
    for row in found.thresholds.iloc[10:80:7].itertuples():
        clear, false, missed, hits = metrics.confusion_matrix(case, p >= row.threshold).ravel()
        assert (row.found, row.missed, row.false_alarms) == (hits, missed, false)
        assert row.ppv == pytest.approx(hits / (hits + false), abs=1e-6)
        assert row.npv == pytest.approx(clear / (clear + missed), abs=1e-6)
        benefit = (hits - false * row.threshold / (1 - row.threshold)) / len(p)
        assert row.net_benefit == pytest.approx(benefit, abs=1e-5)


def test_the_correction_of_many_classes_is_a_conditional_logit():
    log_p, labels = predictions(0, 3)
    log_p = corrected(log_p, np.array([0, 3, -2]), 4)
    terms = np.column_stack([np.tile(np.eye(3)[:, 1:], (150, 1)), log_p.ravel()])
    expected = ConditionalLogit(np.eye(3)[labels].ravel(), terms, groups=np.arange(150).repeat(3))
    intercepts, slope = correction(log_p, labels, np.ones(150), with_slope=True)
    assert abs(expected.score(np.array([*intercepts[1:], slope]))).max() < 1e-6


@given(st.lists(st.floats(0, 1), min_size=1, max_size=10))
def test_holm_matches_statsmodels(p_values):
    with patch("gc.collect"):  # statsmodels calls it each time, which is slow in a large process
        expected = multipletests(p_values, method="holm")[1]
    np.testing.assert_allclose(holm(p_values), expected)


def test_the_paired_test_is_students_with_nadeau_and_bengios_variance():
    a, b = np.random.default_rng(0).normal([[0.6], [0.5]], 0.1, (2, 25))
    t = stats.ttest_rel(a, b).statistic * np.sqrt((1 / 25) / (1 / 25 + 1 / 4))
    _, _, p_value = paired(Losses(a.mean(), a, None), Losses(b.mean(), b, None), test_ratio=1 / 4)
    assert p_value == pytest.approx(2 * stats.t.sf(abs(t), 24))


def test_the_correction_undoes_the_luck_of_picking_the_best_of_many_equals():
    random, raw, fair = np.random.default_rng(0), [], []
    for seed in range(20):
        losses = random.exponential(size=(30, 100))  # every contender truly has a loss of 1
        losses = losses[losses.mean(axis=1).argsort()]
        contenders = [Losses(0, None, np.array([np.ones(100), row, row])) for row in losses]
        raw.append(losses[0].mean())
        fair.append(expected_scores(contenders, np.full(2, raw[-1]), seed)["value"][0])
    assert np.mean(raw) < 0.85
    assert np.mean(fair) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("classes", [("no", "yes"), (1, 2, 10)])
def test_the_leaderboard_can_be_recomputed_from_the_predictions_and_the_model(classes):
    frame, test = clinic(classes=classes), clinic(60, seed=1, classes=classes)
    study = compare(frame, "outcome", test, **QUICK_KEYS | {"repeats": 2})
    best, held_out, model = study.leaderboard.iloc[0], study.choice.out_of_fold, study.model
    p = held_out.filter(like="p_").to_numpy()
    loss = -np.log(p[np.arange(len(p)), held_out["actual"].cat.codes]).mean()
    assert best["cv_log_loss"] == pytest.approx(loss, abs=1e-5)
    assert model.classes_.tolist() == list(classes)
    loss = metrics.log_loss(test["outcome"], model.predict_proba(test))
    assert best["test_log_loss"] == pytest.approx(loss, abs=1e-5)
    errors = np.mean(model.predict(frame) != frame["outcome"])
    assert best["train_error_rate"] == pytest.approx(errors, abs=1e-5)
    curve = study.choice.held_out.roc.query(f"`class` == '{classes[-1]}'")
    area = metrics.auc(curve["false_positive_rate"], curve["true_positive_rate"])
    auc = metrics.roc_auc_score(held_out["actual"] == str(classes[-1]), p[:, -1])
    assert area == pytest.approx(auc, abs=0.005)
