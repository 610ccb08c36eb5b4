import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import log_softmax
from sklearn import metrics
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from gapfit import compare
from gapfit.study.ranking.evidence import expected_scores, holm, paired
from gapfit.study.scoring.metrics import all_scores, interval
from gapfit.study.scoring.score import Losses
from tests.helpers import QUICK_KEYS, clinic


def predictions(seed, classes, rows=150):
    random = np.random.default_rng(seed)
    scores = random.normal(size=(rows, classes)).round(1)  # rounded, so that AUC meets ties
    labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return log_softmax(scores, axis=1).round(12), labels


@given(st.integers(0, 1000), st.sampled_from([0, 1]), st.sampled_from([0.3, 0.51]))
def test_two_class_scores_match_scikit_learn_and_statsmodels(seed, positive, threshold):
    log_p, labels = predictions(seed, 2)
    odds = log_p[:, positive] - log_p[:, 1 - positive]
    p, case = np.exp(log_p[:, positive]), labels == positive
    slope = sm.Logit(case, sm.add_constant(odds)).fit(disp=0)
    expected = {
        "log_loss": metrics.log_loss(case, p),
        "error_rate": np.mean((p >= threshold) != case),
        "auc": metrics.roc_auc_score(case, odds),
        "brier": metrics.brier_score_loss(case, p),
        "balanced_accuracy": metrics.balanced_accuracy_score(case, p >= threshold),
        "sensitivity": metrics.recall_score(case, p >= threshold),
        "specificity": metrics.recall_score(~case, p < threshold),
        "calibration_slope": slope.params[1],
    }
    found = all_scores(log_p, labels, positive, threshold)
    assert {name: score.value for name, score in found.items()} == pytest.approx(expected)
    assert found["calibration_slope"].error == pytest.approx(slope.bse[1])


def test_many_class_scores_match_scikit_learn():
    log_p, labels = predictions(0, 4)
    p, found = np.exp(log_p), all_scores(log_p, labels, 1, 0.5)
    assert found["log_loss"].value == pytest.approx(metrics.log_loss(labels, p))
    assert found["brier"].value == pytest.approx(metrics.brier_score_loss(labels, p))
    auc = metrics.roc_auc_score(labels, p, multi_class="ovr")
    assert found["auc"].value == pytest.approx(auc, abs=1e-3)
    recall = metrics.recall_score(labels, p.argmax(axis=1), average="macro")
    assert found["sensitivity"].value == found["balanced_accuracy"].value == pytest.approx(recall)


@pytest.mark.parametrize("wrong", [0, 13, 67])
def test_an_error_rate_has_wilsons_interval(wrong):
    labels = (np.arange(67) < wrong).astype(int)
    score = all_scores(np.log(np.tile([0.8, 0.2], (67, 1))), labels, 1, 0.5)["error_rate"]
    expected = proportion_confint(wrong, 67, method="wilson")
    assert interval("error_rate", score) == pytest.approx(expected, abs=1e-6)


def test_the_error_of_auc_matches_its_spread_over_samples():
    found = [all_scores(*predictions(seed, 2), 1, 0.5)["auc"] for seed in range(300)]
    values, errors, _ = np.array(found).T
    assert errors.mean() == pytest.approx(values.std(), rel=0.1)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=10))
def test_holm_matches_statsmodels(p_values):
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])


def test_the_paired_test_is_students_with_nadeau_and_bengios_variance():
    a, b = np.random.default_rng(0).normal([[0.6], [0.5]], 0.1, (2, 25))
    t = stats.ttest_rel(a, b).statistic * np.sqrt((1 / 25) / (1 / 25 + 1 / 4))
    _, _, p_value = paired(Losses(a.mean(), a, None), Losses(b.mean(), b, None), folds=5)
    assert p_value == pytest.approx(2 * stats.t.sf(abs(t), 24))


def test_the_correction_undoes_the_luck_of_picking_the_best_of_many_equals():
    random, raw, corrected = np.random.default_rng(0), [], []
    for seed in range(20):
        losses = random.exponential(size=(30, 100))  # every contender truly has a loss of 1
        losses = losses[losses.mean(axis=1).argsort()]
        contenders = [Losses(0, None, np.array([np.ones(100), row, row])) for row in losses]
        raw.append(losses[0].mean())
        corrected.append(expected_scores(contenders, np.full(2, raw[-1]), seed)["value"][0])
    assert np.mean(raw) < 0.85
    assert np.mean(corrected) == pytest.approx(1, abs=0.03)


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
    curve = study.choice.roc[study.choice.roc["class"] == str(classes[-1])]
    area = metrics.auc(curve["false_positive_rate"], curve["true_positive_rate"])
    auc = metrics.roc_auc_score(held_out["actual"] == str(classes[-1]), p[:, -1])
    assert area == pytest.approx(auc, abs=0.005)
