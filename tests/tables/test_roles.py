"""Times, weights, kept and chosen columns, and the positive class."""

import hashlib

import numpy as np
import pandas as pd
import pytest

from gapfit import InputError

DAYS = np.random.default_rng(0).permutation(40) * 9
DATES = pd.Timestamp("2021-11-03") + pd.to_timedelta(DAYS, "D")


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y", "%d%b%Y"),
        *("%Y-%m-%dT09:30:00+02:00", "%m/%d/%y 09:30 AM", "%Y/%m/%d", "%Y年%m月%d日", "%Y%m%d"),
        *("%d%b%Y:%H:%M:%S", "%a %b %d %H:%M:%S %Y"),
    ],
)
def test_a_date_in_any_spelling_orders_the_rows(clinic, typed, write, spelling):
    data = typed(write(clinic.assign(k=DATES.strftime(spelling))))
    assert data.timed_by == "k" and len(data.schema.columns) == 3
    np.testing.assert_allclose(data.train.times - data.train.times.min(), DAYS, atol=4)


@pytest.mark.parametrize("spelling", ["%b-%y", "%m/%Y", "%Y%m", "%Y-%m", "%G-W%V"])
@pytest.mark.parametrize("time", ["auto", "k"])
def test_months_and_weeks_order_the_rows(clinic, typed, write, spelling, time):
    data = typed(write(clinic.assign(k=DATES.strftime(spelling))), time=time)
    assert data.timed_by == "k" and len(data.schema.columns) == 3
    assert (np.diff(data.train.times[DAYS.argsort()]) >= 0).all()


@pytest.mark.parametrize(("name", "predictors"), [("visit date", 3), ("k", 4)])
def test_a_spreadsheets_day_numbers_order_the_rows(clinic, typed, name, predictors):
    data = typed(clinic.assign(**{name: 44_503 + DAYS}))
    assert data.timed_by == name and len(data.schema.columns) == predictors


def test_births_and_outcomes_do_not_order_the_rows(clinic, typed):
    random = np.random.default_rng(1)
    frame = clinic.assign(
        a=DATES - pd.to_timedelta(random.integers(7000, 30_000, 40), "D"),
        b=DATES + pd.to_timedelta(random.integers(0, 900, 40), "D"),
        c=DATES.where(clinic["outcome"] == "died"),
    )
    assert typed(frame.assign(d=DATES)).timed_by == "d"
    assert typed(frame.drop(columns="b")).timed_by is None
    assert typed(frame.assign(d=DATES), time=None).train.times is None


def test_placeholders_are_no_dates(clinic, typed):
    frame = clinic.assign(k=["9999-12-31", "0001-01-01", *DATES[2:].strftime("%Y-%m-%d")])
    data = typed(frame)
    assert np.ptp(data.train.times) == np.ptp(DAYS[2:])
    assert any("2 rows without a time" in finding.seen for finding in data.findings)


def test_a_named_time_may_be_a_number_and_have_gaps(clinic, typed):
    data = typed(clinic, time="pulse")
    assert [column.name for column in data.schema.columns] == ["temperature", "pain"]
    assert data.train.times.tolist() == clinic["pulse"].fillna(clinic["pulse"].min()).tolist()
    with pytest.raises(InputError, match=r'index 0, column "pain": "None" is not a date|"Mild" is'):
        typed(clinic, time="pain")


def test_rows_that_weigh_nothing_are_left_out(clinic, typed):
    frame = clinic.assign(w=[2, 0, 0.5, 1] * 10)
    data = typed(frame, test=frame, weight="w", keep="pain")
    assert data.train.weights.tolist() == data.test.weights.tolist() == [2, 0.5, 1] * 10
    assert data.train.kept["pain"][:3] == ("None", "Severe", "Mild")
    assert data.train.take(np.array([1])).kept == {"pain": ("Severe",)}
    assert len(data.schema.columns) == 3
    assert data.digest != typed(frame.assign(w=frame["w"] * 2), test=frame, weight="w").digest


@pytest.mark.parametrize(("cell", "said"), [(-1, "is -1"), (None, "is missing"), ("x", "not a")])
def test_a_bad_weight_is_named(clinic, typed, write, cell, said):
    with pytest.raises(InputError, match=rf'line 4, column "w".*{said}.*data.weight'):
        typed(write(clinic.assign(w=[1, 2, cell, *[1] * 37])), weight="w")


def test_unused_columns_still_relate_the_rows_but_cannot_fail(clinic, typed):
    frame = clinic.assign(patient=np.arange(40) // 2, dose=["8o", *range(39)])
    data = typed(frame, use=["pain", "Pulse"])
    assert [column.name for column in data.schema.columns] == ["pulse", "pain"]
    assert data.grouped_by == ("patient",)


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [("survived", "died", "died"), (2, 1, "1"), (1, 0, "1"), ("Yes", "No", "Yes"), ("a", "b", "b")],
)
def test_the_positive_class_is_a_yes_or_else_the_rarer(clinic, typed, common, rare, positive):
    data = typed(clinic.assign(outcome=[common, common, common, rare] * 10))
    assert data.schema.classes[data.schema.positive] == positive
    assert data.is_first_class_guessed == (positive == data.schema.classes[0])


@pytest.mark.parametrize(
    ("third", "missing", "classes"),
    [(0, [0], 3), ("none", ["none"], 3), (999, [999], 2), (0, ["outcome:0"], 2)],
)
def test_a_general_gap_code_deletes_no_class(clinic, typed, third, missing, classes):
    data = typed(clinic.assign(outcome=[1, 2, third, 1] * 10), missing=missing)
    assert len(data.schema.classes) == classes


def test_a_column_of_rows_without_a_target_is_not_called_empty(clinic, typed):
    data = typed(
        clinic.assign(lactate=[*[None] * 36, 1, 2, 3, 4]).assign(outcome=clinic.outcome[:36])
    )
    assert 'only in rows that are left out: "lactate"' in data.findings[-1].seen


def test_the_file_digest_is_the_files_own(clinic, typed, write):
    path = write(clinic)
    assert typed(path).file_digest == hashlib.sha256(path.read_bytes()).hexdigest()
    assert typed(clinic).file_digest == ""
