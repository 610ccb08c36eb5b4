"""New rows meet a schema: as frames, and as files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gapfit import InputError, compare, read_table
from gapfit.cli import main
from gapfit.tables.load import read_rows
from gapfit.tables.settings import DataSettings
from tests.helpers import values_and_findings

NAN = np.nan


def rows_of(schema, path, keep=(), **keys):
    return read_rows(schema, path, DataSettings(**keys), keep)


def test_columns_in_any_order_or_case_with_extras(clinic, typed):
    data = typed(clinic)
    frame = clinic.iloc[:, ::-1].rename(columns=str.upper).assign(note="hello")
    values, findings = values_and_findings(data.schema, frame)
    assert_array_equal(values, data.train.values)
    assert findings == [] and values.flags.c_contiguous


def test_each_row_reads_alone_as_in_a_batch(clinic, typed, write):
    data = typed(clinic)
    for row in (0, 3, 5):
        one = clinic[row : row + 1]
        for header in (True, False):
            path = write(one.to_csv(index=False, header=header))
            assert_array_equal(rows_of(data.schema, path)[0], data.train.values[row : row + 1])
        assert_array_equal(
            values_and_findings(data.schema, one)[0], data.train.values[row : row + 1]
        )


def test_records_with_any_spelling(clinic, typed):
    frame = clinic.assign(grade=[1, 2] * 20, smokes=[True, False] * 20)
    schema = typed(frame, categorical="grade", missing={"pulse": [999]}).schema
    records = [
        ["70", None, " mild", 1.0, "true"],
        [999, None, "Extreme", "2", False],
        [70.0, None, None, "01", 1],
    ]
    values, [note] = values_and_findings(
        schema, pd.DataFrame(records, columns=frame.columns.drop("outcome"))
    )
    assert_array_equal(values, [[70, NAN, 0, 0, 1], [NAN, NAN, NAN, 1, 0], [70, NAN, NAN, 0, 1]])
    assert '"pain" (1 row)' in note.seen


def test_an_unseen_level_joins_the_pool(clinic, typed):
    clinic.loc[0, "pain"] = "Odd"
    values, [note] = values_and_findings(typed(clinic).schema, clinic[:2].assign(pain="New"))
    assert values[:, 2].tolist() == [3, 3] and '"pain" (2 rows)' in note.seen


def test_a_model_warns_of_what_predict_would_note(clinic):
    model = compare(clinic, "outcome", boosting=False).model
    with pytest.warns(UserWarning, match=r'unseen or rare in training stand in "pain" \(1 row'):
        model.predict_proba(clinic[:1].assign(pain="New"))


def test_one_record_is_one_row_and_a_path_is_no_table(clinic):
    model = compare(clinic, "outcome", boosting=False).model
    for record in (clinic.iloc[3], clinic.iloc[3].to_dict()):
        assert_array_equal(model.predict_proba(record), model.predict_proba(clinic[3:4]))
    with pytest.raises(InputError, match="read_table"):
        model.predict_proba("clinic.csv")


@pytest.mark.parametrize("tick", [1, "x", "Diabetes"])
def test_a_box_is_ticked_or_not_however_that_is_spelled(clinic, typed, tick):
    data = typed(clinic.assign(diabetes=[tick, None, None, None] * 10))
    assert data.train.values[:4, 3].tolist() == [0, 1, 1, 1]
    new = clinic[:6].assign(diabetes=[tick, "Yes", True, None, 0, "no"])
    values, findings = values_and_findings(data.schema, new)
    assert values[:, 3].tolist() == [0, 0, 0, 1, 1, 1] and findings == []


@pytest.mark.parametrize(
    ("mark", "blanks", "notes"), [("No", [0, 1, 1, 1, 0], 0), ("absent", [0, 1, 1, 1, 1], 1)]
)
def test_a_yes_does_not_pass_for_a_mark_that_denies(clinic, typed, mark, blanks, notes):
    schema = typed(clinic.assign(reflex=[mark, None] * 20)).schema
    values, findings = values_and_findings(
        schema, clinic[:5].assign(reflex=[mark, "Yes", 1, None, 0])
    )
    assert values[:, 3].tolist() == blanks and len(findings) == notes


def test_a_gap_code_casts_no_doubt_on_the_decimal_point(typed, write):
    path = write("gravity,outcome\n" + "1.010,a\n1.025,b\n888,a\n1.020,b\n" * 3)
    data = typed(path, missing=["gravity:888"])
    assert_array_equal(data.train.values[:3, 0], [1.01, 1.025, NAN])
    assert_array_equal(rows_of(data.schema, path).values, data.train.values)


def test_a_duration_reads_the_same_from_a_frame_and_from_its_file(clinic, typed, write):
    frame = clinic.assign(stay=pd.to_timedelta(clinic["pulse"], "D"))
    data = typed(frame)
    assert_array_equal(
        values_and_findings(data.schema, read_table(write(frame)))[0], data.train.values
    )


def test_a_last_row_of_a_known_level_is_no_total(clinic, typed, write):
    schema = typed(clinic.replace({"Severe": "Total"})).schema
    text = "pain,pulse,temperature\nMild,70,38\nMild,80,38\nTotal,90,38\n"
    assert len(rows_of(schema, write(text)).values) == 3


def test_only_the_trainings_unit_is_dropped(clinic, typed):
    schema = typed(clinic.assign(pulse=["60 mm", "70mm"] * 20)).schema
    assert values_and_findings(schema, clinic[:2].assign(pulse=["65 mm", 66]))[0][
        :, 0
    ].tolist() == [
        65,
        66,
    ]
    with pytest.raises(InputError, match='"5 cm" is not a number'):
        values_and_findings(schema, clinic.assign(pulse="5 cm"))


def test_faulty_rows(clinic, typed, write):
    schema = typed(clinic).schema
    with pytest.raises(InputError, match=r'lacks the column "pulse".*Did you mean "puls"'):
        values_and_findings(schema, clinic.rename(columns={"pulse": "puls"}))
    with pytest.raises(InputError, match="more than one column"):
        values_and_findings(schema, clinic[["pulse", *clinic]])
    with pytest.raises(InputError, match='line 3, column "pulse": "fast"'):
        rows_of(schema, write("pain,pulse,temperature\nMild,1,2\nMild,fast,2\n"))
    with pytest.raises(InputError, match="no rows"):
        rows_of(schema, write("pain,pulse,temperature\n"))


@pytest.mark.parametrize("target_place", [0, 2, 3])
def test_without_a_header_nothing_is_shifted(clinic, typed, write, target_place):
    clinic.insert(target_place, "outcome", clinic.pop("outcome"))
    data = typed(write(clinic.to_csv(index=False, header=False)), target_place + 1)
    for frame in (clinic, clinic.drop(columns="outcome")):
        for end in ("\n", ",\n"):
            path = write(
                frame.to_csv(index=False, header=False, lineterminator="\n").replace("\n", end)
            )
            assert_array_equal(rows_of(data.schema, path)[0], data.train.values)
        assert_array_equal(
            values_and_findings(data.schema, pd.DataFrame(frame.values))[0], data.train.values
        )
    dropped = pd.DataFrame(clinic.values).drop(columns=target_place)
    assert_array_equal(values_and_findings(data.schema, dropped)[0], data.train.values)

    with_index = write(clinic.drop(columns="outcome").to_csv(header=False))
    with pytest.raises(InputError, match="does not hold classes"):
        rows_of(data.schema, with_index)
    with pytest.raises(InputError, match="no header and 2 columns"):
        rows_of(data.schema, write("1,2\n"))


def test_an_ambiguous_layout_is_refused(typed, write):
    schema = typed(write("0,1,5.5\n1,1,6.5\n0,0,7.5\n1,0,8.5\n"), 1).schema
    with pytest.raises(InputError, match="more than one way"):
        rows_of(schema, write("1,0,\n"))


def test_kept_columns_are_as_written_and_rows_of_gaps_stay(clinic, typed, write):
    text = "id,pulse,temperature,pain\n007,70,38.50,Mild\n?,?,?,?\n\n,,,\n1e3,,,\n,,,\n"
    values, *_, kept = rows_of(typed(clinic).schema, write(text), keep=("ID", "temperature"))
    assert kept.to_dict("list") == {
        "id": ["007", "?", "", "1e3", ""],
        "temperature": ["38.50", "?", "", "", ""],
    }
    assert np.isnan(values).all(axis=1).tolist() == [False, True, True, True, True]


@pytest.mark.parametrize("header", ["pulse,temperature,pain\n", ""])
@pytest.mark.parametrize("row", ["70,38,Mild\n", '70,38, "Mild"\n'], ids=["fast", "careful"])
def test_bare_separators_are_a_row_wherever_they_stand(clinic, typed, write, header, row):
    rows = rows_of(typed(clinic).schema, write(f"{header},,\n{row}\n,,\n{row},,\n\n"))
    assert np.isnan(rows.values).all(axis=1).tolist() == [True, False, True, False, True]
    [finding] = rows.findings
    assert f"Kept 3 rows of nothing but gaps, from line {1 + bool(header)} on" in finding.seen


def test_an_empty_row_of_a_sheet_or_of_a_single_column_is_kept(clinic, typed, write, tmp_path):
    frame = clinic[:3].reindex([0, -1, 2])
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    values = rows_of(typed(clinic).schema, tmp_path / "a.xlsx").values
    assert np.isnan(values).all(axis=1).tolist() == [False, True, False]
    schema = typed(clinic[["pulse", "outcome"]]).schema
    assert_array_equal(rows_of(schema, write("pulse\n70\n\n80\n")).values, [[70], [NAN], [80]])


@pytest.mark.parametrize(
    ("above", "units", "below", "note"),
    [
        ("Ward 7\n", "", "", 'Skipped 1 line above the table. The first is "Ward 7"'),
        ("", ",bpm,°C,\n", "", "Skipped line 2, below the header"),
        ("", "", "Source: the ward\n", "Skipped line 8, below the table"),
        ("", "", "Total,420,228,\n", 'Left out the last row, labelled "Total"'),
    ],
)
def test_each_skipped_line_is_reported(clinic, typed, write, above, units, below, note):
    rows = "".join(f"P{number},70,38,Mild\n" for number in range(6))
    path = write(f"{above}id,pulse,temperature,pain\n{units}{rows}{below}")
    found = rows_of(typed(clinic).schema, path)
    assert len(found.values) == 6
    assert [note in finding.in_terminal for finding in found.findings] == [True]


def test_predict_prints_what_it_skipped(clinic, write, tmp_path, capsys):
    compare(clinic, target="outcome").model.save(tmp_path / "model")
    path = write(f"Ward 7\n{clinic.to_csv(index=False)}Source: the ward\n")
    capsys.readouterr()
    assert main(["predict", str(tmp_path / "model"), str(path)]) == 0
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 41
    assert "note: table.csv: Skipped 1 line above the table" in printed.err
    assert "note: table.csv: Skipped line 43, below the table" in printed.err


def test_totals_above_bare_separators_are_left_out(clinic, typed, write):
    text = "id,pulse,temperature,pain\na,70,38,Mild\nb,80,39,Mild\nTotal,150,77,\n,,,\n"
    assert_array_equal(rows_of(typed(clinic).schema, write(text)).values[:, 0], [70, 80, NAN])


def test_a_test_file_is_read_with_what_training_taught(clinic, typed, write):
    test = write("junk\n" + clinic[:1].to_csv(index=False, header=False, sep=";"), "test.csv")
    data = typed(write(clinic), test=test)
    assert_array_equal(data.test.values, data.train.values[:1])


def test_the_trainings_decimal_comma_settles_a_short_file(clinic, typed, write):
    clinic["pulse"] *= 8
    schema = typed(write(clinic.to_csv(index=False, sep=";", decimal=","))).schema
    values, *_ = rows_of(schema, write("pulse;temperature;pain\n1.200;38,125;Mild\n"))
    assert values.tolist() == [[1200, 38.125, 0]]


@pytest.mark.parametrize(("cell", "number"), [("1,250", 1250), ("$1,250", 1250), ("90,250", None)])
def test_the_training_table_settles_a_comma_where_its_reading_fits(clinic, typed, cell, number):
    schema = typed(clinic.assign(cost=np.linspace(200.5, 3000, 40))).schema
    row = clinic[:1].assign(cost=cell)
    if number:
        assert values_and_findings(schema, row)[0][0, -1] == number
    else:
        with pytest.raises(InputError, match="could mark decimals or thousands"):
            values_and_findings(schema, row)
