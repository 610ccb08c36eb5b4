"""A guess about a table may add a term, a constraint or a note. It never takes anything away."""

import numpy as np
import pandas as pd
import pytest

import gapfit
from gapfit.impute.settings import DEFAULT_METHODS
from gapfit.report.outputs import write_outputs
from gapfit.report.page import write_report
from gapfit.tables.load import from_frame
from gapfit.tables.settings import DataSettings
from tests.helpers import clinic

QUICK = {"boosting": False, "repeats": 1, "method": "mean", "indicator": False}


def typed(frame, **keys):
    return from_frame(frame, DataSettings(target="y", **keys))


def predictors(data):
    return [column.name for column in data.schema.columns]


def written(study, folder):
    write_outputs(study, folder)
    write_report(study, folder)
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode(
        "latin-1"
    )


@pytest.mark.parametrize("form", ["linear", "curves"])
@pytest.mark.parametrize("method", DEFAULT_METHODS)
def test_two_codes_keep_their_two_meanings(method, form):
    random = np.random.default_rng(0)
    kind = random.integers(3, size=900)
    wait = np.choose(kind, [random.integers(1, 80, 900), -4, -8])
    y = random.random(900) < np.choose(kind, [0.5, 0.1, 0.9])
    frame = pd.DataFrame({"wait": wait, "z": random.normal(size=900), "y": y})
    model = gapfit.compare(frame, "y", **QUICK | {"method": method, "form": form}).model
    table = model.predict_table(pd.DataFrame({"wait": [40, -4, -8], "z": 0}))
    np.testing.assert_allclose(table["p_True"], [0.5, 0.1, 0.9], atol=0.08)
    assert table["note"].tolist() == ["", *["wait was read as a gap"] * 2]


def test_a_code_of_one_column_is_suspected_in_the_others():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"narrow": random.normal(20, 3, 600), "wide": random.uniform(9, 3000, 600)}
    )
    frame[:30] = -150
    data = typed(frame.round(1).assign(y=np.arange(600) % 2))
    assert [column.gap_codes for column in data.schema.columns] == [(-150,), (-150,)]


def test_a_marker_that_is_very_high_in_the_ill_keeps_its_order_and_its_range(tmp_path):
    random = np.random.default_rng(0)
    marker = np.r_[random.integers(1, 40, 960), 777, random.lognormal(7, 0.9, 39).round()]
    frame = pd.DataFrame({"marker": marker, "z": random.normal(size=1000), "y": marker > 40})
    study = gapfit.compare(frame, "y", **QUICK, form="linear")
    risks = study.model.predict_proba(pd.DataFrame({"marker": [777, 887, 888, 999], "z": 0}))[:, 1]
    assert risks[0] > 0.9 and (np.diff(risks) > 0).all()
    with pytest.warns(UserWarning, match="shifted"):
        ill = study.model.predict_table(frame[frame["y"]])
    assert ill["p_True"].min() > 0.5 and set(ill["note"]) == {""}
    write_outputs(study, tmp_path)
    card = (tmp_path / "model/card.md").read_text("utf-8")
    assert f"from 1 to {marker.max():.0f}" in card
    assert f"| {np.median(marker[marker > 40]):.4g} (" in card


def test_notes_name_what_is_odd_in_each_row():
    model = gapfit.compare(clinic(), "outcome", **QUICK, form="linear").model
    rows = (
        clinic(gaps=0)
        .head(4)
        .assign(ward=["east", "moon", "east", "moon"], pulse=[70, 70, None, 130])
    )
    with pytest.warns(UserWarning):
        notes = model.predict_table(rows, explain=True).iloc[:, -1].tolist()
    unseen = "ward has an unseen level"
    assert notes == ["", unseen, "", f"pulse is out of range; {unseen}"]


def test_ten_weights_in_pounds_are_refused_with_both_causes():
    model = gapfit.compare(clinic(), "outcome", **QUICK, form="linear").model
    rows = clinic(gaps=0).head(10)
    with pytest.raises(gapfit.InputError, match=r'"weight".*another unit, or come from other cond'):
        model.predict(rows.assign(weight=rows["weight"] * 2.2))


def test_names_and_single_cells_reach_no_file(tmp_path):
    random = np.random.default_rng(0)
    frame = clinic(300).assign(
        who=[f"Kx{chr(97 + n % 25)}{chr(97 + n // 25)} Zed" for n in range(50)] * 6
    )
    frame = frame.assign(outcome=random.permutation(frame["outcome"]))
    frame.loc[7, "weight"] = 71234
    study = gapfit.compare(frame, "outcome", **QUICK, form="linear")
    assert study.cv.data.grouped_by == ("who",)
    assert "Zed" not in written(study, tmp_path)
    assert "71234" not in (tmp_path / "report.html").read_text("utf-8")
    assert any("71234" in finding.in_terminal for finding in study.findings)
    assert "who" in gapfit.compare(frame, "outcome", **QUICK, use=["who", "pulse"]).model.columns


def test_a_name_takes_no_category_of_large_groups_away():
    route = np.random.default_rng(0).integers(30, size=3000)
    frame = pd.DataFrame({"route_id": route, "y": route % 3 + np.arange(3000) % 2 > 1})
    assert predictors(typed(frame)) == ["route_id"]


def test_patients_are_found_in_a_wide_table_whichever_column_they_share():
    random = np.random.default_rng(0)
    case = random.integers(2500, size=4000)
    frame = pd.DataFrame(random.normal(size=(4000, 45)).round(1)).add_prefix("m")
    frame.insert(0, "k", random.integers(10**4, 10**8, 2500)[case])
    frame.insert(1, "years", random.integers(20, 90, 2500)[case])
    data = typed(frame.assign(y=random.integers(2, size=4000)))
    assert data.grouped_by == ("k",) and "k" not in predictors(data)


def test_a_kept_column_of_unique_values_is_no_predictor():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"ticket": random.normal(size=99), "age": np.arange(99) % 9, "y": np.arange(99) % 2}
    )
    assert predictors(typed(frame, keep=("ticket", "age"))) == ["age"]


def test_counts_give_the_study_of_the_rows_that_they_stand_for():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"a": random.choice(list("pqr"), 2000), "b": random.integers(4, size=2000)})
    rows["y"] = rows["b"] - 2 * (rows["a"] == "p") > random.logistic(size=2000)
    table = rows.value_counts().rename("n").reset_index()
    counted = gapfit.compare(table, "y", count="n", keep="a", test=table, **QUICK)
    whole = table.loc[table.index.repeat(table["n"])].drop(columns="n")
    expanded = gapfit.compare(whole, "y", test=whole, **QUICK)
    pd.testing.assert_frame_equal(
        *(own.leaderboard.filter(like="_loss") for own in (counted, expanded))
    )
    assert gapfit.validate(counted.model, table).performance.rows == 2000
    with pytest.raises(gapfit.InputError, match=r"data\.count=n"):
        gapfit.compare(table, "y", weight="n")
    with pytest.raises(gapfit.InputError, match="whole number"):
        gapfit.compare(table.assign(n=table["n"] / 7), "y", count="n")


def test_a_fill_learns_from_each_row_by_its_count():
    frame = pd.DataFrame(
        {"kind": [*"aaabb", None], "z": [1, 2, 1, 2, 1, 2], "n": [1, 1, 1, 50, 50, 1]}
    )
    assert gapfit.fill(frame, count="n", method="mean")["kind"][5] == "b"
    assert gapfit.fill(frame, ignore="n", method="mean")["kind"][5] == "a"


def test_a_score_near_perfect_is_questioned_however_many_columns_it_rests_on():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 5))).add_prefix("x")
    frame["y"] = frame.sum(axis=1) > 0
    verdict = gapfit.compare(frame, "y", **QUICK, form="linear").verdict
    assert "will be known when you predict" in verdict and "then use it" not in verdict


def test_a_strong_predictor_is_questioned_with_the_cases_found_without_it():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(900, 2)), columns=["strong", "weak"])
    frame["y"] = 5 * frame["strong"] + 2 * frame["weak"] > random.logistic(size=900)
    verdict = gapfit.compare(frame, "y", **QUICK, form="linear").verdict
    assert (
        'leans most on "strong" and "weak"' in verdict or 'rests on "strong" and "weak"' in verdict
    )
    assert verdict.count("it finds") == 2 and "then use it" in verdict
