"""The verdict claims only what is true, on tables that tempt it to claim more."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from gapfit import InputError, compare
from gapfit.study.evaluate import evaluate
from gapfit.study.fitting.train import train
from gapfit.study.forward import forward_splits
from gapfit.study.ranking.evidence import is_equivalent, paired, paired_by_group
from gapfit.study.settings import Settings
from gapfit.study.splits import prepare
from gapfit.study.trial import Losses, score
from gapfit.tables.load import from_frame
from gapfit.tables.table import Table
from tests.helpers import QUICK_KEYS, clinic
from tests.simulated import redundant_table

PLAIN = QUICK_KEYS | {"method": "mean", "indicator": False, "form": "linear"}


def dated(frame, spelling="%Y-%m-%d"):
    days = pd.date_range("2021-01-01", periods=len(frame)).strftime(spelling)
    return frame.assign(taken=days).sample(frac=1, random_state=0)


def wandering(rows=900):
    """Columns and a class that each drift slowly, and have nothing to do with each other."""
    random = np.random.default_rng(1)
    walks = pd.DataFrame(random.normal(size=(rows + 80, 9))).rolling(80).mean()[80:]
    return walks.iloc[:, 1:].add_prefix("gauge ").assign(y=walks[0] > 0).reset_index(drop=True)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y"])
def test_drift_leads_to_forward_splits_and_no_claim_of_skill(spelling):
    frame = dated(wandering(), spelling)
    study = compare(frame, "y", **PLAIN)
    assert study.cv.is_forward
    assert study.verdict.startswith("The model shows no skill")
    assert "data.time=null" in study.findings[0].remedy
    shuffled = compare(frame, "y", time=None, **PLAIN)
    assert shuffled.choice.expected["high"][0] < study.choice.expected["value"][0]


def test_a_class_that_appears_late_does_not_hide_the_drift():
    frame = wandering().astype({"y": str})
    frame.loc[850:, "y"] = "new"
    study = compare(dated(frame), "y", **PLAIN)
    assert study.cv.is_forward
    assert study.verdict.startswith("The model shows no skill")


def test_a_date_alone_changes_nothing_unless_it_is_named():
    frame = dated(clinic(300))
    assert not compare(frame, "outcome", **PLAIN).cv.is_forward
    study = compare(frame, "outcome", time="taken", **PLAIN)
    assert "later rows from earlier ones" in study.verdict
    assert len(study.choice.out_of_fold) == 200


@given(st.integers(0, 1000), st.sampled_from([5, 40, 400]), st.sampled_from([30, 200]))
def test_forward_splits_keep_the_future_and_related_rows_out_of_training(seed, moments, patients):
    random = np.random.default_rng(seed)
    times, groups = random.integers(moments, size=200) * 1.0, random.integers(patients, size=200)
    table = Table(np.zeros((200, 1)), np.arange(200) % 2, groups, np.arange(200))
    splits = forward_splits(table, times, 4)
    assert len(splits) >= 2
    assert np.sum([held_out for _, held_out in splits], axis=0).max() == 1
    for training, held_out in splits:
        assert times[training].max() < times[held_out].min()
        assert not set(groups[training]) & set(groups[held_out])


def test_a_time_that_cannot_be_split_is_refused():
    with pytest.raises(InputError, match=r"data\.time=null"):
        compare(clinic().assign(year=[2020] * 140 + [2021] * 10), "outcome", time="year", **PLAIN)


def leaks(frame, kind):
    random, is_case = np.random.default_rng(0), frame["outcome"] == "yes"
    noisy = is_case ^ (random.random(len(frame)) < 0.03)
    if kind == "gaps":
        return {"stay": frame["weight"].fillna(70).where(is_case & (frame.index % 9 > 0))}
    if kind == "copies":
        return {"sent": np.where(noisy, "ward", "home"), "bill": 900 * is_case + frame.index % 7}
    return {"sent": np.where(noisy, "ward", "home")}


@pytest.mark.parametrize("kind", ["noisy", "gaps", "copies"])
def test_the_verdict_names_leakage_and_the_score_without_it(kind):
    frame = clinic(400).drop(columns=["pulse", "temperature"])
    added, keys = leaks(frame, kind), PLAIN | {"indicator": True}
    study, clean = (
        compare(frame.assign(**added), "outcome", **keys),
        compare(frame, "outcome", **keys),
    )
    names = [study.cv.data.schema.columns[place].name for place in study.choice.leakage.columns]
    assert set(names) == set(added)
    assert f"data.ignore=[{','.join(names)}]" in study.verdict
    assert f"(log loss {clean.leaderboard['cv_log_loss'][0]:.3f})" in study.verdict
    assert clean.choice.leakage is None


def test_a_very_good_score_from_many_columns_is_no_leakage():
    x = np.random.default_rng(0).normal(size=(400, 12))
    frame = pd.DataFrame(x + 0.5 * np.sign(x[:, :1].cumsum(axis=0) % 2 - 1)).add_prefix("x")
    study = compare(frame.assign(y=x[:, 0].cumsum() % 2 > 1), "y", **PLAIN)
    assert study.leaderboard["cv_log_loss"][0] < 0.2
    assert study.choice.leakage is None


def test_a_rare_class_that_is_never_found_is_said_to_be():
    frame = clinic(400).assign(outcome=np.where(np.arange(400) % 10, "survived", "died"))
    verdict = compare(frame, "outcome", **PLAIN).verdict
    assert 'It finds none of the 40 rows of "died"' in verdict
    assert 'Always answering "survived" gives 10.0%' in verdict
    with pytest.raises(InputError, match=r'"died".*"survived".*data\.positive'):
        compare(frame, "outcome", threshold=0.2, **PLAIN)
    assert compare(frame, "outcome", threshold=0.2, positive="died", **PLAIN).model.threshold == 0.2


@pytest.mark.parametrize(
    ("low", "high", "expected"), [(0.004, 0.018, False), (-0.02, 0.02, False), (0.001, 0.003, True)]
)
def test_equivalence_needs_the_whole_interval_inside_the_margin(low, high, expected):
    noise = np.resize([-1.0, 1.0], 24) * np.sqrt(23 / 24)  # of mean 0 and variance 1
    error = (high - low) / 2 / 2.0687  # Student's t for 23 degrees of freedom
    other = 0.4 + (low + high) / 2 + noise * error / np.sqrt(1 / 24 + 1 / 4)
    best = Losses(0.4, np.full(24, 0.4), None)
    assert is_equivalent(paired(Losses(other.mean(), other, None), best, 1 / 4), 0.4) == expected


def test_the_prior_is_tested_over_rows_as_students_paired_test_would():
    a, b = np.random.default_rng(0).normal([[0.6], [0.55]], 0.3, (2, 200))
    prior, own = (Losses(v.mean(), None, np.array([np.ones(200), v])) for v in (a, b))
    assert paired_by_group(prior, own).p_value == pytest.approx(ttest_rel(a, b).pvalue)


def test_the_simplest_equivalent_candidate_is_handed_over():
    frame = clinic(1500, gaps=0)
    frame.loc[7::100, "pulse"] = np.nan
    study = compare(frame, "outcome", **PLAIN | {"method": ["model", "mean"], "repeats": 3})
    assert study.leaderboard["impute"].tolist() == ["model", "mean"]
    assert study.model.method == "mean"
    assert "1 would also do" in study.verdict


def test_a_model_that_holds_rows_is_saved_only_with_leave():
    frame, keys = redundant_table(0), PLAIN | {"method": ["mean", "knn"]}
    study = compare(frame, "y", **keys)
    assert (study.leaderboard["impute"][0], study.model.method) == ("knn", "mean")
    assert "impute.save_rows=true" in study.verdict
    assert study.choice.expected["value"][0] >= study.leaderboard["cv_log_loss"][1]
    assert compare(frame, "y", save_rows=True, **keys).model.method == "knn"
    assert compare(frame, "y", **keys | {"method": "knn"}).model.method == "knn"


def test_the_cost_of_a_miss_sets_the_threshold_and_is_compared_with_treating_all_or_none():
    study = compare(clinic(400), "outcome", miss_cost=5, **PLAIN)
    rows = study.choice.out_of_fold
    is_case, is_called = rows["actual"] == "yes", rows["p_yes"] >= 1 / 6
    cost = 100 * (5 * (is_case & ~is_called) + (~is_case & is_called)).mean()
    assert study.model.threshold == pytest.approx(1 / 6)
    assert (
        f"{cost:.1f} for 100 rows; treating all costs 50.0, and treating none 250" in study.verdict
    )
    with pytest.raises(InputError, match="needs two classes"):
        compare(clinic(classes=(1, 2, 3)), "outcome", miss_cost=5)


@pytest.mark.parametrize(("miss_cost", "best"), [(None, 0.45), (9, 0.1)])
def test_a_sweep_of_thresholds_is_ranked_by_its_mistakes(miss_cost, best):
    keys = {"data.target": "outcome", "impute.method": "mean", "train.solver": "newton"}
    keys |= {"evaluate.boosting": False, "inference.imputations": 0, "split.repeats": 1}
    base = Settings().updated(keys | {"evaluate.miss_cost": miss_cost})
    cv = prepare(from_frame(clinic(400), base.data), base)
    [fit] = train(cv, base)
    trials = [score(cv, base.updated({"evaluate.threshold": t}), fit) for t in (0.95, 0.45, 0.1)]
    assert evaluate(trials, lambda _: cv, ("evaluate.threshold",)).model.threshold == best


def test_boosting_stops_before_it_overfits_noise():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(3200, 8))).add_prefix("x")
    study = compare(frame.assign(y=random.random(3200) < 0.3), "y", **PLAIN | {"boosting": True})
    prior, boosting = study.choice.baselines
    assert boosting.log_loss < 1.02 * prior.log_loss
    assert "boosting" not in study.verdict


def test_boosting_survives_a_predictor_that_is_nearly_empty():
    frame = pd.DataFrame({"x": [5.0, np.nan, 6.0] + [np.nan] * 37, "y": [0, 1] * 20})
    assert "no skill" in compare(frame, "y", repeats=1, form="linear").verdict


def test_a_users_baseline_is_scored_on_the_same_folds():
    frame = clinic(gaps=0).drop(columns=["pain", "ward"])
    own = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10))
    study = compare(frame, "outcome", baselines={"mine": own}, **PLAIN)
    x, y, p = frame.drop(columns="outcome"), frame["outcome"], np.empty((150, 2))
    for split in study.cv.splits:
        own.fit(x[split.training], y[split.training])
        p[split.held_out] = own.predict_proba(x[split.held_out])
    assert study.choice.baselines[-1].name == "mine"
    assert study.choice.baselines[-1].log_loss == pytest.approx(log_loss(y, p), abs=1e-6)


@pytest.mark.parametrize(
    "target", ["linear_model.LogisticRegression", "tree.DecisionTreeClassifier"]
)
def test_a_baseline_works_on_gaps_and_words_whether_or_not_it_takes_gaps(target):
    baselines = {"mine": {"_target_": f"sklearn.{target}", "random_state": 0}}
    study = compare(clinic(), "outcome", baselines=baselines, **PLAIN)
    assert 0.3 < study.choice.baselines[-1].log_loss < 20


def test_a_baseline_without_probabilities_is_named():
    with pytest.raises(InputError, match=r"evaluate\.baselines\.svm .*predict_proba"):
        compare(clinic(), "outcome", baselines={"svm": LinearSVC()}, **PLAIN)


def test_a_test_table_that_breaks_the_promise_leads_the_findings():
    test = clinic(600, seed=1)
    test = test[(test["outcome"] == "no") | (test.index % 5 == 0)]
    study = compare(clinic(400), "outcome", test, **PLAIN)
    assert study.findings[0].kind == "rates_differ"
    assert study.verdict.startswith('Predicted risks of "yes" are too high in the test table')
