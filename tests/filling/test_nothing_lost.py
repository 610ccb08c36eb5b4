"""`fill` changes no observed cell in any format, and no command replaces another's file."""

import tempfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import gapfit
from gapfit.cli import main
from tests.helpers import clinic


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gapfit.impute.learners.forest.TREES", 8)


def read_csv(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


# For each ending: how to write a frame, and how to read what `fill` makes of it.
FORMATS = {
    "csv": (lambda frame, path: frame.to_csv(path, index=False), read_csv),
    "csv.gz": (lambda frame, path: frame.to_csv(path, index=False), read_csv),
    "xlsx": (lambda frame, path: frame.to_excel(path, index=False), pd.read_excel),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "jsonl": (lambda frame, path: frame.to_json(path, orient="records", lines=True), read_csv),
    "sav": (pyreadstat.write_sav, lambda path: pyreadstat.read_sav(path)[0]),
    "dta": (pyreadstat.write_dta, lambda path: pyreadstat.read_dta(path)[0]),
    "xpt": (pyreadstat.write_xport, read_csv),
}


@pytest.mark.parametrize("ending", FORMATS)
@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([0, -9, 365, 999, 12345.5]), st.integers(1, 25))
def test_no_observed_cell_changes(ending, seed, odd, count):
    frame = clinic(80, seed).astype({"pain": object, "ward": object})
    frame.loc[: count - 1, "weight"] = odd
    write, read = FORMATS[ending]
    with tempfile.TemporaryDirectory() as folder:
        write(frame, path := f"{folder}/in.{ending}")
        assert main(["fill", path]) == 0
        filled = read(next(Path(folder).glob("in_filled.*")))
    assert filled.columns.equals(frame.columns)
    assert filled["pulse"].notna().all() and filled["pain"].isin(frame["pain"].dropna()).all()
    for name, cells in frame.items():
        kept, observed = filled[name][cells.notna()].tolist(), cells.dropna().tolist()
        assert kept == (
            pytest.approx(observed, rel=1e-14)
            if ending == "xpt" and cells.dtype.kind == "f"
            else observed
        )


def test_spss_comes_back_with_its_labels_codes_dates_and_durations():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "mood": np.r_[[np.nan] * 5, random.integers(1, 4, 55)],
            "stay": np.r_[random.integers(2, 90, 55) * 3600.0, [np.nan] * 5],
            "seen": np.r_[1.38e10 + 86_400 * np.arange(59), 9e11],
            "y": [-9, *random.integers(2, size=59)],
        }
    )
    about = {
        "variable_value_labels": {"mood": {1: "None", 2: "N/A", 3: "High"}},
        "variable_format": {"stay": "TIME8", "seen": "DATE11"},
        "missing_ranges": {"y": [-9]},
        "column_labels": {"mood": "How do you feel?"},
    }
    pyreadstat.write_sav(frame, "in.sav", **about)
    table = gapfit.read_table("in.sav")
    assert table["mood"].isna().sum() == 5
    np.testing.assert_allclose(table["stay"], frame["stay"] / 86_400)
    assert main(["fill", "in.sav", "--target", "y"]) == 0
    (old, before), (new, after) = (
        pyreadstat.read_sav(path, user_missing=True, disable_datetime_conversion=True)
        for path in ("in.sav", "in_filled.sav")
    )
    pd.testing.assert_frame_equal(new.where(old.notna()), old)
    assert new["mood"].isin([1, 2, 3]).all() and new["stay"].between(7200, 324_000).all()
    for part in (
        "variable_value_labels",
        "original_variable_types",
        "missing_ranges",
        "column_labels",
    ):
        assert getattr(after, part) == getattr(before, part)


@pytest.mark.parametrize(
    ("write", "shown_as", "number"),
    [
        (pyreadstat.write_dta, "%tdnn/dd/CCYY", 21_929),
        (pyreadstat.write_dta, "%tcDDmonCCYY_HH:MM", 21_929 * 86_400_000),
        (pyreadstat.write_dta, "%tm", 720),
        (pyreadstat.write_sav, "MOYR8", 13_798_425_600),
        (pyreadstat.write_xport, "MONYY7.", 21_929),
    ],
)
def test_every_format_of_dates_gives_a_date(write, shown_as, number):
    write(pd.DataFrame({"seen": [number + 0.0], "x": 1}), "in", variable_format={"seen": shown_as})
    assert gapfit.read_table("in")["seen"][0].startswith("2020-01-")


def test_parquet_keeps_its_types_far_dates_and_partition_keys():
    table = pa.table(
        {
            "beds": pa.array([None, 3, 4, 5] * 10, pa.int16()),
            "price": pa.array([Decimal("1.10"), Decimal("2.25")] * 20),
            "born": [date(1950, 1, n + 1) for n in range(20)] * 2,
            "ends": [datetime(9999, 12, 31), datetime(2020, 1, 1)] * 20,
        }
    )
    for key in ("007", "012"):
        Path(f"parts/site={key}").mkdir(parents=True)
        parquet.write_table(
            table, f"parts/site={key}/0.parquet", use_deprecated_int96_timestamps=True
        )
    assert main(["fill", "parts"]) == 0
    filled = parquet.read_table("parts_filled.parquet")
    assert filled.drop_columns(["beds", "site"])[:40].equals(table.drop_columns("beds"))
    assert filled["beds"].type == pa.int16() and not filled["beds"].null_count
    assert set(filled["site"].to_pylist()) == {"007", "012"}


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("ms")])
def test_one_date_out_of_range_refuses_no_file(kind):
    days = pa.array([18_000 + n for n in range(29)] + [4_000_000], pa.date32()).cast(kind)
    parquet.write_table(pa.table({"seen": days, "dose": [1.5, None, 2.5] * 10}), "in.parquet")
    assert main(["fill", "in.parquet"]) == 0
    assert parquet.read_table("in_filled.parquet")["seen"].equals(pa.chunked_array([days]))


def test_a_workbooks_blank_rows_stay_where_they_were():
    frame = clinic(40)
    frame.reindex([*range(20), -1, *range(20, 40)]).to_excel("in.xlsx", index=False)
    assert main(["fill", "in.xlsx"]) == 0
    rows = list(openpyxl.load_workbook("in_filled.xlsx").active.values)
    assert [number for number, row in enumerate(rows) if None in row] == [21]
    assert set(rows[21]) == {None}


def test_only_what_the_command_wrote_is_replaced_unless_it_is_forced(capsys):
    clinic(60).to_csv("in.csv", index=False)
    clinic(90, 1).to_csv("master.csv", index=False)
    gapfit.compare(clinic(), "outcome", method="mean", boosting=False, repeats=1).model.save(
        "model"
    )
    for command in (["fill", "in.csv"], ["predict", "model", "in.csv"]):
        before = Path("master.csv").read_bytes()
        assert main([*command, "--out", "master.csv"]) == 2
        assert "--force" in capsys.readouterr().err
        assert main([*command, "--out", "in.csv", "--force"]) == 2
        assert main([*command, "--out", "new.sav"]) == 2
        assert Path("master.csv").read_bytes() == before
        assert main([*command, "--out", "master.csv", "--force"]) == 0
        assert main([*command, "--out", "master.csv"]) == 0
        Path("master.csv").write_bytes(Path("master.csv").read_bytes().replace(b"1", b"2", 1))
        assert main([*command, "--out", "master.csv"]) == 2


def test_a_models_fills_spare_codes_and_unseen_levels_unless_asked(capsys):
    gapfit.compare(clinic(), "outcome", method="mean", boosting=False, repeats=1).model.save(
        "model"
    )
    clinic(3, gaps=0).assign(pulse=[9999, None, 70], ward=["moon", None, "east"]).to_csv(
        "in.csv", index=False
    )
    assert main(["fill", "in.csv", "--model", "model"]) == 0
    assert '9999 in "pulse" (1 row)' in capsys.readouterr().out
    filled = read_csv("in_filled.csv")
    assert filled.notna().all(axis=None) and filled.loc[0, ["pulse", "ward"]].tolist() == [
        9999,
        "moon",
    ]
    assert main(["fill", "in.csv", "--model", "model", "--doubtful"]) == 0
    assert read_csv("in_filled.csv")["pulse"].max() < 100


def test_a_delta_table_and_a_library_of_data_sets_are_refused():
    Path("lake/_delta_log").mkdir(parents=True)
    clinic().to_parquet("lake/0.parquet")
    with pytest.raises(gapfit.InputError, match="Delta Lake"):
        gapfit.read_table("lake")
    pyreadstat.write_xport(clinic()[["pulse"]], "one.xpt", file_format_version=5)
    one = Path("one.xpt").read_bytes()
    Path("two.xpt").write_bytes(one + one[240:])
    with pytest.raises(gapfit.InputError, match="several data sets"):
        gapfit.read_table("two.xpt")


@pytest.mark.parametrize(
    ("gap", "keys", "is_level"),
    [
        ("", {}, True),
        ("NA", {}, False),
        ("NA", {"not_missing": ["region:NA"]}, True),
        ("", {"missing": ["region:NA"]}, False),
    ],
)
def test_na_among_words_is_a_level_where_gaps_are_written_another_way(gap, keys, is_level):
    Path("in.csv").write_text("region,age\n" + f"EU,30\nNA,41\nAS,{gap}\n" * 5)
    assert gapfit.read_table("in.csv", **keys)["region"].notna().all() == is_level


@pytest.mark.parametrize("others", [["401.9", "401.1"], ["E11.9", "038.9", "38.9"]])
def test_codes_that_differ_in_their_zeros_stay_apart(others):
    codes = ["410.0", "410.00", *others] * 6
    pd.DataFrame({"code": codes, "x": range(len(codes))}).to_csv("in.csv", index=False)
    assert gapfit.read_table("in.csv")["code"].tolist() == codes


@pytest.mark.parametrize(
    "top",
    [
        "A,B,C\nA,Why?,Why?\n{'ImportId': 'a'},{'ImportId': 'b'},{'ImportId': 'c'}\n",
        "A,B,C\n,Response,Response\n",
    ],
)
def test_a_surveys_further_header_rows_are_no_data(top):
    Path("in.csv").write_text(top + "".join(f"{n},Yes,No\n" for n in range(100, 106)))
    table = gapfit.read_table("in.csv")
    assert (list(table), len(table)) == (["A", "B", "C"], 6)
