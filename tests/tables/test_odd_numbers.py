"""Codes for a gap, values that may be one, and slips."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapfit import InputError
from gapfit.tables.checks.numbers import OddNumbers, odd_numbers
from tests.helpers import values_and_findings

COLUMNS = {
    "sodium": lambda random, rows: random.normal(140, 12, rows).round(),
    "scale": lambda random, rows: random.integers(1, 6, rows) + 0.0,
    "count": lambda random, rows: random.poisson(3, rows) + 0.0,
    "skewed": lambda random, rows: random.lognormal(2, 0.7, rows).round(1),
    "signed": lambda random, rows: random.normal(0, 1, rows).round(2),
    "spend": lambda random, rows: (
        random.exponential(90, rows).round() * random.integers(2, size=rows)
    ),
    "balanced": lambda random, rows: random.choice([-2.0, -1, 1, 2], rows),
    "change": lambda random, rows: random.normal(0, 3, rows).round(),
    "dose": lambda random, rows: random.choice([0.0, 5, 10, 20, 50, 100], rows),
}


def cells(kind, rows=400, planted=(), each=12):
    values = COLUMNS[kind](np.random.default_rng(rows), rows)
    values[: each * len(planted)] = np.tile(planted, each)
    return values


@pytest.mark.parametrize("rows", [60, 400, 20_000])
@pytest.mark.parametrize("kind", COLUMNS)
def test_clean_columns_are_left_alone(kind, rows):
    assert odd_numbers(cells(kind, rows)) == OddNumbers()


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        ("sodium", (0,)),
        ("sodium", (-9, 0, 999)),
        ("sodium", (7777, 9999)),
        ("sodium", (32_767,)),
        ("scale", (-1,)),
        ("scale", (8, 9)),
        ("scale", (-8, -7, 77, 99)),
        ("count", (888,)),
        ("skewed", (-1, 999.9)),
        ("signed", (-99,)),
        ("spend", (-9,)),
    ],
)
def test_codes_that_stand_apart_are_gaps(kind, codes):
    assert odd_numbers(cells(kind, planted=codes)) == OddNumbers(gap_codes=codes)


@pytest.mark.parametrize(("kind", "value"), [("skewed", 0), ("count", -1), ("signed", 0)])
def test_a_value_that_may_be_real_is_doubtful(kind, value):
    assert odd_numbers(cells(kind, planted=[value], each=60)) == OddNumbers(doubtful=(value,))


@pytest.mark.parametrize(
    ("kind", "slips"),
    [
        ("sodium", (1410, 13_800, 14_200)),
        ("scale", (10, 20, 30, 40, 55)),
        ("signed", (-120, 85)),
        ("skewed", (3000, 4100, 6200)),
    ],
)
def test_slips_do_not_hide_each_other(kind, slips):
    assert odd_numbers(cells(kind, planted=slips, each=1)) == OddNumbers(wild=slips)


def test_the_end_of_a_tail_is_no_code():
    assert odd_numbers(np.repeat([0.0, 1, 2, 9], [380, 15, 4, 1])).gap_codes == ()
    minutes = np.append(np.random.default_rng(0).normal(10, 2.5, 1500).clip(2).round(1), [0] * 5)
    assert odd_numbers(minutes).gap_codes == ()


@settings(max_examples=60)
@given(st.lists(st.sampled_from([np.nan, -99, -9, -1, 0, 1, 2, 3, 7, 9, 50, 99, 1e9]), max_size=80))
def test_any_column_keeps_two_values_and_one_verdict_for_each(values):
    values = np.array(values, float)
    odd = odd_numbers(values)
    verdicts = [*odd.gap_codes, *odd.wild, *odd.doubtful]
    assert len(set(verdicts)) == len(verdicts)
    left = {*values[~np.isnan(values)]} - {*odd.gap_codes, *odd.wild}
    assert len(left) >= 2 or odd == OddNumbers()


@pytest.fixture
def dirty():
    sodium = cells("sodium", planted=[-9])
    sodium[20] = 1400
    skewed = cells("skewed", planted=[0], each=60)[::-1]
    return pd.DataFrame({"sodium": sodium, "crp": skewed, "outcome": np.arange(400) % 2})


def test_each_decision_is_named_by_line_with_a_key_that_undoes_it(dirty, typed, write, pasted):
    data = typed(path := write(dirty))
    assert np.isnan(data.train.values[:, 0]).sum() == 12
    assert 1 < data.train.values[20, 0] / dirty["sodium"].drop(20).max() < 1.2
    assert data.schema.columns[0].span[1] == 1400
    assert [column.doubtful for column in data.schema.columns] == [(), (0,)]
    code, slip, _ = data.findings
    assert '-9 in "sodium" (12 rows, from line 2 on)' in code.seen
    assert 'a far value in "sodium" (line 22)' in slip.seen and "1400" in slip.cells
    trusted = [own for f in data.findings for own in pasted(f.remedy, "not_missing")["not_missing"]]
    for entries in (trusted, ["sodium", "0"], {"sodium": [-9, 1400], "crp": 0}):
        undone = typed(path, not_missing=entries)
        np.testing.assert_array_equal(undone.train.values, dirty[["sodium", "crp"]])
        assert undone.findings == ()
    with pytest.raises(InputError, match=r'data.not_missing.*Did you mean "sodium"'):
        typed(path, not_missing=["sodum:0"])


def test_new_rows_are_treated_like_the_training_rows(dirty, typed):
    data = typed(dirty)
    np.testing.assert_array_equal(values_and_findings(data.schema, dirty)[0], data.train.values)
    values, findings = values_and_findings(data.schema, dirty[:2].assign(sodium=[-9999, 5000]))
    assert np.isnan(values[0, 0]) and 1 < values[1, 0] / data.train.values[20, 0] < 1.1
    assert "-9999" in findings[0].cells and "5000" in findings[1].cells
