import numpy as np
import pandas as pd
import pytest

from gapfit import InputError, compare
from tests.helpers import QUICK_KEYS, clinic
from tests.simulated import claims, noise_table, redundant_table


def findings(frame, test=None, **keys):
    keys = QUICK_KEYS | {"method": "mean", "indicator": False} | keys
    return {
        finding.kind: finding.seen for finding in compare(frame, "outcome", test, **keys).findings
    }


def test_noise_earns_no_claim():
    study = compare(noise_table(0), "y", boosting=False, repeats=2)
    assert not claims(study)
    assert study.verdict.startswith("The model shows no skill")


def test_a_real_difference_is_named():
    study = compare(
        redundant_table(0), "y", boosting=False, repeats=2, indicator=False, form="linear"
    )
    standings = {contrast.name: contrast.standing for contrast in study.choice.strategies}
    assert study.leaderboard["impute"][0] in ("model", "knn")
    assert standings["mean"] == "worse"
    assert "clearly worse" in study.verdict
    assert "beat guessing" in study.verdict


def test_boosting_shows_what_straight_lines_miss_and_curves_earn_their_place():
    x = np.random.default_rng(0).normal(size=(600, 2))
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": (x**2).sum(axis=1) > 1.4})
    assert (
        " earned their place"
        in compare(frame, "y", **QUICK_KEYS | {"form": ["linear", "curves"]}).verdict
    )
    study = compare(frame, "y", repeats=1, form="linear")
    assert "misses a pattern that is found by gradient boosting" in study.verdict
    assert "has no gaps" in study.verdict


def test_solvers_that_tie_are_ranked_by_rule_whatever_their_last_digits():
    for seed in range(3):
        keys = {"solver": ["sgd", "bgd", "sag", "newton"], "method": "mean", "indicator": False}
        board = compare(clinic(seed=seed), "outcome", l2=5, **keys, **QUICK_KEYS).leaderboard
        assert board["solver"].tolist() == ["newton", "sag", "bgd", "sgd"]


def test_candidates_that_fail_get_a_status_and_a_reason_and_the_rest_go_on():
    keys = {"method": ["mean", "drop"], "solver": ["sgd", "newton"], "indicator": False}
    study = compare(clinic(40, gaps=0.6), "outcome", learning_rate=1e9, **keys, **QUICK_KEYS)
    board = study.leaderboard
    assert board["status"].tolist() == ["converged", "diverged", "not_fitted", "not_fitted"]
    assert board["reason"][1:].str.contains("learning_rate|max_column_missing").all()
    # drop was not chosen, so its reason stands in the leaderboard alone.
    assert {"diverged", "not_fitted"} & {finding.kind for finding in study.findings} == {"diverged"}


def test_a_model_that_stopped_short_is_not_credited_with_the_optimums_skill():
    keys = {"solver": "bgd", "learning_rate": 1e-6, "max_epochs": 1, "method": "mean"}
    study = compare(clinic(400), "outcome", boosting=False, **keys)
    assert "beat guessing" not in study.verdict
    assert "No solver reached an optimum" in study.verdict


def test_without_a_usable_candidate_there_is_no_model():
    study = compare(clinic(40, gaps=0.6), "outcome", method="drop", **QUICK_KEYS)
    assert study.model is None
    assert study.verdict.startswith("No candidate")
    assert not study.has_scores
    assert study.findings[0].kind == "not_fitted"


def test_a_sound_table_raises_no_alarm_even_when_sorted_by_class():
    assert findings(clinic().sort_values("outcome")) == {}


@pytest.mark.parametrize(
    ("kind", "column"),
    [
        ("mostly_empty", lambda f: f["weight"].where(f.index % 4 == 0)),
        ("telling_gaps", lambda f: f["weight"].mask((f["outcome"] == "yes") & (f.index % 2 == 0))),
    ],
)
def test_a_troubling_column_is_named(kind, column):
    assert '"extra"' in findings(clinic(300).assign(extra=column))[kind]


def test_three_copies_of_leakage_are_all_named():
    frame = clinic(300)
    is_case = frame["outcome"] == "yes"
    frame = frame.assign(a=is_case * 100 + frame.index % 7, b=is_case, c=is_case.map(str) + "!")
    assert 'rests on "a", "b" and "c"' in compare(frame, "outcome", **QUICK_KEYS).verdict


def test_a_code_that_tells_the_class_of_its_other_rows_earns_no_skill():
    frame = clinic(60).loc[np.arange(300) // 5].assign(pulse=clinic(300)["pulse"].to_numpy())
    frame["chart"] = "C" + frame.index.astype(str)
    found, told = (
        compare(frame, "outcome", **keys, **QUICK_KEYS) for keys in ({}, {"group": "chart"})
    )
    assert found.leaderboard.equals(told.leaderboard)


def test_findings_about_rows_and_fits():
    frame = clinic()
    assert "4 duplicates" in findings(frame, pd.concat([clinic(20, seed=3), frame[:4]]))["overlap"]
    rare = frame.assign(outcome=["odd"] * 4 + frame["outcome"].tolist()[4:])
    assert 'only 4 are of "odd"' in findings(rare)["rare_class"]
    assert (
        f"lost {150 - len(frame.dropna())} of 150" in findings(frame, method="drop")["rows_dropped"]
    )
    assert "mean/bgd" in findings(frame, solver="bgd", max_epochs=2)["max_epochs"]
    assert "no penalty" in findings(frame.assign(copy=frame["outcome"]), l2=0)["separation"]
    assert "sample of 50" in findings(frame, method="knn", max_donors=50)["sampled_donors"]


@pytest.mark.parametrize("gaps", [0, 2])
def test_new_rows_do_not_get_a_special_value_that_training_has_hardly_tested(gaps):
    frame = clinic()
    frame["temperature"] = frame["temperature"].fillna(37).mask(frame.index < gaps)
    model = compare(frame, "outcome", method="special", **QUICK_KEYS).model
    typical = frame.assign(temperature=frame["temperature"].mean(), pulse=0)
    unknown = frame.assign(temperature=np.nan, pulse=0)
    np.testing.assert_allclose(model.predict_proba(unknown), model.predict_proba(typical))


def test_labels_in_place_of_a_name_get_a_remedy():
    frame = clinic()
    with pytest.raises(InputError, match="name of a column"):
        compare(frame, frame.pop("outcome"))
