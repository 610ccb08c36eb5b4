"""What becomes of predictors, the target and the groups."""

import json
import shlex
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st

from gapfit import InputError
from gapfit.support import archive
from gapfit.support.keys import override
from gapfit.tables import limits
from gapfit.tables.cells.spelling import level_key
from gapfit.tables.new_rows.encode import class_values

SHUFFLED = np.random.default_rng(1).permutation(40)


def column(data, name):
    return next((own for own in data.schema.columns if own.name == name), None)


def said(data):
    return " ".join(finding.seen for finding in data.findings)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", np.nan, "empty"),
        ("x", "?", "empty"),
        ("x", 7, "constant"),
        ("x", ["Ward A", "ward a "] * 20, "constant"),
        ("x", range(100, 140), "row numbers"),
        ("x", SHUFFLED, "row numbers"),
        ("x", [*range(27), *range(13)], "row numbers"),
        ("PatientID", SHUFFLED * 37, "identifiers"),
        ("subject_id", SHUFFLED % 12, "identifiers"),
        ("x", 4_100_000_000 + SHUFFLED * 7919, "identifiers"),
        ("x", [f"P{row // 3 * 2 + row % 2}" for row in range(40)], "identifiers"),
        ("x", [f"NA-{row}" for row in range(40)], "identifiers"),
        ("x", pd.date_range("2024-01-01", periods=40, tz="UTC"), "dates"),
        ("x", ["1/2/2024", "3 Feb 2024"] * 20, "dates"),
        ("visit date", 45_000 + SHUFFLED % 9, "dates"),
        ("x", [f"seen by the vet on day {row}" for row in range(40)], "free text"),
    ],
)
def test_useless_columns_are_set_aside(clinic, typed, name, cells, reason):
    data = typed(clinic.assign(**{name: cells}))
    assert column(data, name) is None
    assert f"Set aside as {reason}" in said(data)


@pytest.mark.parametrize(
    ("name", "cells", "levels"),
    [
        ("income", 20_000 + SHUFFLED * 997, 0),
        ("income", 20_000 + np.sort(SHUFFLED) ** 2, 0),
        ("weight", np.linspace(50.5, 90.5, 40), 0),
        ("body mass index", 18 + SHUFFLED % 15, 0),
        ("month", np.arange(40) % 12 + 1, 0),
        ("household", 20_000 + SHUFFLED // 2 * 997 + SHUFFLED % 3, 0),
        ("ward_id", [3, 7, 8, 20] * 10, 4),
        ("lipid", 100 + SHUFFLED * 3, 0),
        ("grade", [1, 2, 3, 4] * 10, 0),
        ("stay", pd.to_timedelta(SHUFFLED % 7, "D"), 0),
        ("length", [f"{row % 17}.5 mm" for row in range(40)], 0),
        ("dose", ["1.5", "-", "2", "None"] * 10, 0),
        ("grade", pd.Categorical([1, 2] * 20), 2),
        ("children", ["0", "1", "2", "3+"] * 10, 4),
        ("smokes", [True, False] * 20, 2),
        ("ticked", ["x", None] * 20, 2),
        ("answer", ["Neither agree nor disagree", "I do not agree"] * 20, 2),
    ],
)
def test_real_predictors_are_kept(clinic, typed, name, cells, levels):
    assert len(column(typed(clinic.assign(**{name: cells})), name).levels) == levels


def test_a_constant_with_a_few_gaps_is_no_box(clinic, typed):
    frame = clinic.assign(country=["Peru"] * 36 + [None] * 4, dose=[5, None] * 20)
    assert len(typed(frame).schema.columns) == 3


def test_columns_of_many_levels_share_the_spare_ones(typed):
    rows, random = np.arange(6000), np.random.default_rng(0)
    names = np.array([f"{a}{b}x" for a in ascii_lowercase for b in ascii_lowercase])[rows % 400]
    frame = pd.DataFrame({name: random.permutation(names) for name in ("town", "job", "car")})
    data = typed(frame.assign(outcome=rows % 3))
    assert data.schema.levels.tolist() == [400, 300, 100]


def test_the_users_word_overrides_a_guess(clinic, typed):
    frame = clinic.assign(day=range(40), grade=[10, 2] * 20)
    data = typed(frame, numeric="DAY", categorical="grade", ignore="pulse")
    assert [own.name for own in data.schema.columns] == ["temperature", "pain", "day", "grade"]
    assert column(data, "grade").levels == ("2", "10")
    with pytest.raises(InputError, match=r'data.ignore.*Did you mean "pulse"'):
        typed(frame, ignore="puls")
    with pytest.raises(InputError, match="both"):
        typed(frame, numeric="day", categorical="day")


def test_spellings_merge_and_one_off_levels_are_not_stored(clinic, typed):
    towns = ["Zürich"] * 20 + ["ZÜRICH ", "Zu\u0308rich", "Zürich."] + ["Bern"] * 15 + ["Ab", "Cd"]
    data = typed(clinic.assign(town=towns))
    assert column(data, "town").levels == ("Bern", "Zürich", "(other)")
    assert np.bincount(data.train.values[:, -1].astype(int)).tolist() == [15, 23, 2]
    assert "Ab" not in json.dumps(archive.split(data.schema)[0])
    assert "Merged" in said(data) and "Pooled" in said(data)


def test_alike_decisions_make_one_finding(clinic, typed):
    constants = pd.DataFrame(1, clinic.index, [f"c{place}" for place in range(100)])
    assert len(typed(clinic.join(constants)).findings) == 1


@pytest.mark.parametrize("missing", [{"dose": [0]}, {"Dose": 0}, ["dose:0"]])
def test_a_gap_code_for_one_column(clinic, typed, missing):
    data = typed(clinic.assign(dose=[0, 1, 2, 3] * 10, births=[0, 1] * 20), missing=missing)
    assert np.isnan(data.train.values[:, -2:]).sum(axis=0).tolist() == [10, 0]


def test_a_general_gap_code_spares_one_of_two_classes(clinic, typed):
    data = typed(clinic.assign(dose=[0, 1, 2, 3] * 10, outcome=[0, 1] * 20), missing=[0])
    assert np.isnan(data.train.values[:, -1]).sum() == 10
    assert len(data.train.labels) == 40


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ([10, 9], [9, 10]),
        ([1.0, 0.0], [0, 1]),
        ([1.5, -2], [-2.0, 1.5]),
        ([True, False], [False, True]),
    ],
)
def test_classes_sort_by_value_and_keep_their_type(clinic, typed, cells, classes):
    values = class_values(typed(clinic.assign(outcome=cells * 20)).schema)
    assert repr(values.tolist()) == repr(classes)


def test_positive_picks_a_class_or_sets_it_against_the_rest(clinic, typed):
    assert typed(clinic, positive="DIED").schema.positive == 0
    data = typed(clinic, "pain", clinic, positive="Severe")
    assert (data.schema.classes, data.schema.positive) == (("not Severe", "Severe"), 1)
    assert data.train.labels.sum() == data.test.labels.sum() == 10


def test_rows_without_a_target_are_left_out_and_counted(clinic, typed):
    data = typed(clinic, "pain")
    assert data.train.rows[4:6].tolist() == [5, 7]
    assert [finding.kind for finding in data.findings] == ["rows"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (np.linspace(0, 1, 40), "continuous"),
        ("lived", "only the class"),
        (["x", None] * 20, "20 gaps.*If a blank means the other class"),
        (np.nan, "no value"),
        ([f"P{row}" for row in range(40)], "classes must repeat"),
    ],
)
def test_unfit_targets(clinic, typed, cells, message):
    with pytest.raises(InputError, match=message):
        typed(clinic.assign(outcome=cells))


@pytest.mark.parametrize("label", ["sold", "7", 'l\'été, "x" [1]'])
def test_a_class_of_one_row_has_a_remedy_that_works(clinic, typed, pasted, label):
    clinic.loc[8, "outcome"] = label
    with pytest.raises(InputError, match=r"index 8.*no other row") as error:
        typed(clinic, missing={"pulse": [999]})
    remedy = pasted(error.value, "missing")
    assert "pulse:999" in remedy["missing"]
    assert len(typed(clinic, **remedy).train.labels) == 39


def test_test_labels_are_matched_or_named(clinic, typed):
    data = typed(clinic, test=clinic.assign(outcome=clinic.outcome.str.upper() + "."))
    assert data.test.labels.tolist() == data.train.labels.tolist()
    assert "Matched the labels" in said(data)
    with pytest.raises(InputError, match='index 1, column "outcome": "dead"'):
        typed(clinic, test=clinic.replace("died", "dead"))


def test_groups_are_shared_exact_and_no_predictor(clinic, write, typed):
    owners = [str(10**18 + row // 2) for row in range(38)] + ["", ""]
    path = write(clinic.assign(owner=owners))
    data = typed(path, test=path, group="owner")
    assert len(set(data.train.groups)) == 19 + 2
    assert (data.train.groups == data.test.groups).tolist() == [True] * 38 + [False] * 2
    assert column(data, "owner") is None
    alone = typed(path, test=path)
    assert len({*alone.train.groups, *alone.test.groups}) == 80


def test_any_dtypes_give_the_same_table_and_leave_the_frame_alone(clinic, typed):
    for frame in (
        clinic.astype(object),
        clinic.astype(str),
        clinic.convert_dtypes(),
        clinic.convert_dtypes(dtype_backend="pyarrow"),
        clinic.astype({"pain": "category", "outcome": "category"}).set_axis([7] * 40),
    ):
        before = frame.copy(deep=True)
        assert typed(frame, missing=[999]).digest == typed(clinic).digest
        pd.testing.assert_frame_equal(frame, before)


def test_the_digest_is_fixed_and_follows_the_content(clinic, typed):
    assert typed("admissions", None).digest.startswith("38d89b1534291a79")
    changed = [
        clinic,
        clinic[::-1],
        clinic.replace("Mild", "Low"),
        clinic.assign(pulse=clinic.pulse + 1),
    ]
    digests = {typed(frame).digest for frame in changed} | {typed(clinic, test=clinic).digest}
    assert len(digests) == 5


def test_too_many_encoded_columns(clinic, typed, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ENCODED_COLUMNS", 4)
    with pytest.raises(InputError, match="needs 5 columns"):
        typed(clinic)


@given(st.text("aé1 ,.:'\"\\[]=-#*", min_size=1, max_size=8))
def test_a_suggested_key_survives_a_shell_and_hydra(word):
    [argument] = shlex.split(override("data.missing", [word]))
    [value] = OverridesParser.create().parse_overrides([argument])[0].value()
    assert level_key(str(value)) == level_key(word)
