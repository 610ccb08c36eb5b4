"""Headers, cells and rows as surveys and clinics export them, in training and in new rows."""

import numpy as np
import pandas as pd
import pytest

from gapfit import InputError, read_table
from gapfit.tables.load import read_rows
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Column, Schema

PRESSURES = [f"{100 + n * n % 47}/{60 + 5 * n % 31}" for n in range(60)]


def with_cells(cells, rows=60):
    frame = pd.DataFrame({"mass": np.random.default_rng(0).normal(70, 9, rows).round(1)})
    return frame.assign(x=np.resize(cells, rows), outcome=np.resize(list("aaabbab"), rows))


def assert_new_rows_are_read_alike(data, frame, write):
    for rows in (frame, *(frame[n : n + 1] for n in range(4))):
        for header in (True, False):
            path = write(rows.to_csv(index=False, header=header), "new.csv")
            new = read_rows(data.schema, path, DataSettings())
            np.testing.assert_array_equal(new.values, data.train.values[rows.index])


@pytest.mark.parametrize(
    "cells",
    [
        ["7", "8", "9", "10"] * 7 + ["ungraded"],
        ["0", "1", "2", ">2"],
        ["<50", ">=50"],
        ["02134", "10001", "60614", "00501"],
        ["042.1", "428.0", "V45.8", "003.2"],
        ["2,4", "1", "1,2", "4", "2"],
        ["1,2,6", "2", "2,6", "6"],
        ["1/2", "3/4", "1/4"],
    ],
)
def test_cells_that_are_levels(write, typed, cells):
    frame = with_cells(cells)
    data = typed(write(frame))
    assert set(data.schema.columns[1].levels) == set(cells)
    assert_new_rows_are_read_alike(data, frame, write)


def test_codes_that_are_equal_as_numbers_stay_apart(write, typed):
    frame = with_cells(["401.10", "401.1", "038.9"])
    data = typed(write(frame))
    assert data.schema.columns[1].levels == ("038.9", "401.1", "401.10")
    new = read_rows(data.schema, write(frame[:2]), DataSettings())
    assert new.values[:, 1].tolist() == [2, 1]


def test_a_leading_zero_far_down_is_seen(write):
    frame = with_cells(["35004", "99501"] * 200 + ["06001"], rows=401)
    assert set(read_table(write(frame))["x"]) == {"35004", "99501", "06001"}


def test_answers_are_no_decimals_in_a_file_without_any(write):
    assert read_table(write(with_cells(["1,3", "3", "1"]).round()))["x"][0] == "1,3"


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["<0.3", ">90", "≤ 2", "< 0.3", "1.4", "2.5", "0.9"], [0.3, 90, 2, 0.3]),
        (["<5 mg/L", *(f"{n} mg/L" for n in range(6, 90, 4))], [5, 6, 10, 14]),
        (["30:00:00", "6:00:00", "1 days 12:00:00", "2 days, 0:00:00"], [1.25, 0.25, 1.5, 2]),
        ([f"{n**2:05}" for n in range(2, 40)], [4, 9, 16, 25]),
        ([f"{n:03}" for n in range(130, 80, -2)], [130, 128, 126, 124]),
        (["0000", "0250", "0000", "1200"], [0, 250, 0, 1200]),
        (["37,5", "38,2", "36,9", "37"], [37.5, 38.2, 36.9, 37]),
    ],
)
def test_cells_that_are_numbers(write, typed, cells, first):
    frame = with_cells(cells)
    data = typed(write(frame), not_missing={"x": first})
    assert data.train.values[:4, 1].tolist() == first
    assert_new_rows_are_read_alike(data, frame, write)


def test_a_limit_is_noted_and_a_slip_is_still_an_error(write, typed):
    found = typed(write(with_cells(["<0.3", "1.4", "2.5"]))).findings
    assert any('limit itself in "x". The cells: "<0.3"' in finding.in_terminal for finding in found)
    with pytest.raises(InputError, match='"3o" is not a number'):
        typed(write(with_cells(["1", "2", "3"] * 19 + ["3o"])))


def test_times_of_day_and_months_are_no_numbers(write):
    for cells in (["08:30", "17:05"], [f"{n % 12 + 1:02}/{n + 10}" for n in range(20)]):
        assert read_table(write(with_cells(cells)))["x"][0] == cells[0]


def test_a_pair_is_two_numbers(write, typed):
    frame = with_cells(["", "0/0", "135 / 85 mmHg", *PRESSURES])
    data = typed(write(frame), missing={"x": ["0/0"]})
    assert [column.name for column in data.schema.columns] == ["mass", "x/1", "x/2"]
    expected = [[np.nan, np.nan], [np.nan, np.nan], [135, 85], [100, 60]]
    np.testing.assert_array_equal(data.train.values[:4, 1:], expected)
    assert_new_rows_are_read_alike(data, frame, write)
    both = typed(frame, test=frame, missing=["0/0"], use=["x"])
    np.testing.assert_array_equal(both.test.values, data.train.values[:, 1:])
    assert len(typed(frame, ignore=["x"]).schema.columns) == 1


def test_a_model_that_took_codes_for_numbers_still_does(write):
    columns = (Column("zip"), Column("race"), Column("bp", ("120/80", "90/60")))
    path = write('zip,race,bp,mass\n01001,"1,3",90/60,2.5\n36061,3,120/80,3.5\n')
    new = read_rows(Schema(columns, "y", ("a", "b")), path, DataSettings())
    assert new.values.tolist() == [[1001, 1.3, 1], [36061, 3, 0]]


QUESTIONS = "Your body mass?,Which do you like?,Will you be back?"
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(3))


@pytest.mark.parametrize("more", [[QUESTIONS], [QUESTIONS, IMPORT_IDS], ["Mass,x,End", IMPORT_IDS]])
def test_further_header_rows_are_skipped(write, typed, more):
    def export(rows):
        names, *lines = rows.to_csv(index=False).splitlines()
        return write("\n".join([names, *more, *lines]).replace("Mass,x,", "Weight,Tea,"))

    frame = with_cells(["tea", "coffee"])
    data = typed(export(frame))
    assert data.digest == typed(frame).digest
    assert list(read_table(export(frame))) == list(frame)
    new = read_rows(data.schema, export(frame[:1]), DataSettings())
    np.testing.assert_array_equal(new.values, data.train.values[:1])


def test_a_key_counts_the_header_rows(write, pasted):
    path = write("a,b\nAge,Mass\n" + "".join(f"{n},{n}.5\n" for n in range(30)))
    with pytest.raises(InputError, match='"Age" is not a number') as error:
        read_table(path)
    frame = read_table(path, **pasted(error.value, "header_rows"))
    assert (list(frame), len(frame)) == (["a", "b"], 30)


def test_a_first_row_of_refusals_is_no_header(write):
    path = write("a,b,c\nnot known,not known,left\n" + "1,2,left\n2,1,right\n" * 9)
    assert len(read_table(path, missing=["not known"])) == 19
    assert len(read_table(path)) == 19


@pytest.mark.parametrize("mark", ["redcap_repeat_instrument", "redcap_event_name", "Event Name"])
def test_the_rows_of_a_redcap_record_must_be_joined(write, typed, mark):
    rows = [f"{n},first,{30 + n * n % 23},{n % 2},\n{n},labs,,,{n * 3 % 17}.5\n" for n in range(30)]
    path = write(f"study_no,{mark},age,outcome,urea\n" + "".join(rows))
    with pytest.raises(InputError, match=r'"urea"\. Join the rows') as error:
        typed(path)
    assert f"table.drop(columns=['{mark}']).groupby('study_no').first()" in str(error.value)
    joined = read_table(path).drop(columns=[mark]).groupby("study_no").first()
    assert [column.name for column in typed(joined).schema.columns] == ["age", "urea"]
    assert "several rows" in typed(path, ignore=["urea"]).findings[0].seen


def test_a_label_may_repeat_its_name(write):
    rows = "".join(f"{n},{n * 7},{'ab'[n % 2]}\n" for n in range(9))
    frame = read_table(write("Progress,Q1,Q2\nProgress,Your age?,Your team?\n" + rows))
    assert (list(frame), len(frame)) == (["Progress", "Q1", "Q2"], 9)
