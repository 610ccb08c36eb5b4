from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapfit import InputError, compare
from gapfit.impute.settings import DEFAULT_METHODS
from gapfit.metrics.folds import stratified_folds
from gapfit.study.fitting.train import train
from gapfit.study.settings import Settings
from gapfit.study.splits import prepare
from gapfit.tables.load import from_frame
from tests.helpers import QUICK_KEYS, clinic


@given(st.lists(st.integers(0, 3), min_size=10, max_size=200), st.integers(2, 6))
def test_folds_share_out_every_class_evenly(labels, folds):
    labels = np.array(labels)
    fold = stratified_folds(labels, np.arange(len(labels)), folds, np.random.default_rng(0))
    for rows in (*(labels == k for k in range(4)), labels >= 0):
        assert np.ptp(np.bincount(fold[rows], minlength=folds)) <= 1


@given(st.integers(0, 1000))
def test_a_group_stays_in_one_fold(seed):
    random = np.random.default_rng(seed)
    groups = random.integers(30, size=100)
    fold = stratified_folds(random.integers(2, size=100), groups, 5, random)
    assert len(set(zip(groups, fold, strict=True))) == len(set(groups))
    assert set(fold) == set(range(5))


def test_changing_held_out_rows_changes_nothing_fitted():
    changes = {"data.target": "outcome", "split.repeats": 1, "impute.indicator": [False, True]}
    settings = Settings().updated(changes | {"train.solver": ["newton", "sgd"]})
    cv = prepare(from_frame(clinic(), settings.data), settings)
    table = cv.data.train
    # A few held-out rows stay as they are. Anything learned from the rest would show in them.
    witnesses, others = np.split(np.flatnonzero(cv.splits[0].held_out), [8])
    values, labels = table.values.copy(), table.labels.copy()
    values[others] = [900, np.nan, -50, np.nan, 0]
    labels[others] = 1 - labels[others]
    altered = replace(table, values=values, labels=labels)
    changed = replace(cv, data=replace(cv.data, train=altered))
    pairs = list(zip(train(cv, settings), train(changed, settings), strict=True))
    assert {fit.candidate.method for fit, _ in pairs} == set(DEFAULT_METHODS)
    for before, after in pairs:
        np.testing.assert_array_equal(
            before.out_of_fold[0, witnesses], after.out_of_fold[0, witnesses]
        )
        assert not np.array_equal(before.out_of_fold[0], after.out_of_fold[0])


def test_the_test_table_and_the_odds_ratios_change_neither_choice_nor_model():
    frame = clinic()
    plain = compare(frame, "outcome", **QUICK_KEYS)
    full = compare(frame, "outcome", clinic(40, seed=5), imputations=3, **QUICK_KEYS)
    assert full.odds_ratios is not None
    assert set(plain.verdict.split(". ")[:-1]) < set(full.verdict.split(". "))  # and its result
    assert full.leaderboard["cv_log_loss"].equals(plain.leaderboard["cv_log_loss"])
    np.testing.assert_array_equal(full.model.predict_proba(frame), plain.model.predict_proba(frame))


def test_folds_that_cannot_be_made_are_refused_with_a_remedy():
    frame = clinic(60)
    with pytest.raises(InputError, match=r"3 groups .* lower split\.folds"):
        compare(frame.assign(site=np.arange(60) % 3), "outcome", group="site")
    sites = np.where(frame["outcome"] == "yes", 0, np.arange(1, 61))
    with pytest.raises(InputError, match=r'class "yes" falls into one fold.*"site".*data\.ignore'):
        compare(frame.assign(site=sites), "outcome", group="site")


def noise(rows, columns=40):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=random.integers(2, size=rows))


def test_duplicate_rows_earn_no_skill():
    study = compare(noise(80).loc[np.arange(240) % 80], "y", **QUICK_KEYS)
    assert study.leaderboard["cv_log_loss"][0] > 0.65
    assert any("160 duplicate rows" in finding.seen for finding in study.findings)


@pytest.mark.parametrize(("name", "code"), [("patient", "P{}".format), ("Subject No", int)])
def test_an_identifier_that_repeats_keeps_its_rows_together(name, code):
    visits = noise(60).loc[np.arange(240) % 60]
    visits["x0"] = np.random.default_rng(1).normal(size=240)
    visits[name] = visits.index.map(code)
    study = compare(visits, "y", **QUICK_KEYS)
    assert study.leaderboard["cv_log_loss"][0] > 0.65
    assert study.leaderboard.equals(compare(visits, "y", group=name, **QUICK_KEYS).leaderboard)


def test_copies_are_found_in_a_narrow_table():
    narrow = noise(300, 3).mul([8, 8, 8, 1]).round().drop_duplicates(ignore_index=True)
    groups = compare(pd.concat([narrow, narrow[:60]]), "y", **QUICK_KEYS).cv.data.train.groups
    assert groups.tolist() == [*range(len(narrow)), *range(60)]


@pytest.mark.parametrize("code", [int, "A{}".format])
@pytest.mark.parametrize(("name", "groups"), [("id", 30), ("cow_id", 30), ("store_id", 900)])
def test_many_rows_for_each_identifier_make_a_category_only_of_a_place(name, groups, code):
    frame = noise(900, 3).assign(**{name: [code(row // 30) for row in range(900)]})
    data = from_frame(frame, replace(Settings().data, target="y"))
    assert len(set(data.train.groups)) == groups
    assert data.schema.levels.sum() == (30 if name == "store_id" else 0)


def test_a_patient_outranks_a_doctor():
    rows = np.random.default_rng(0).permutation(300)
    frame = noise(300, 3).assign(doctor_id=np.arange(300) % 30, patient_id=rows // 3)
    study = compare(frame, "y", **QUICK_KEYS)
    assert len(set(study.cv.data.train.groups)) == 100
    [left_out] = [own for own in study.findings if own.seen.startswith("Did not keep rows")]
    assert '"doctor_id"' in left_out.seen and "data.group" in left_out.remedy


def test_rows_that_coincide_by_chance_are_no_duplicates():
    few_kinds, often_zero = noise(300, 5) > 0, noise(300).mul(np.arange(300) % 3 > 0, axis=0)
    ages, cells = noise(300, 1).mul([20, 1]).round(), noise(300, 17)
    party_lines = cells.add(2 * np.sign(cells.pop("x0")) - 0.5, axis=0) > 0
    often_empty = noise(300, 2).mul([4, 4, 1]).round()
    often_empty.loc[:99, ["x0", "x1"]] = np.nan
    for frame in (few_kinds, often_zero, party_lines, ages, often_empty):
        groups = compare(frame, "y", **QUICK_KEYS).cv.data.train.groups
        assert len(set(groups)) == 300


def test_a_fraction_that_is_fixed_for_each_patient_groups_their_visits_and_stays_a_predictor():
    random = np.random.default_rng(0)
    visits = noise(80, 6).loc[np.arange(400) % 80]
    visits.iloc[:, 1:6] += random.normal(0, 0.3, (400, 5))
    data = from_frame(visits.round(3), replace(Settings().data, target="y"))
    assert data.grouped_by == ("x0",)
    assert len(data.schema.columns) == 6
