import csv
import gzip
import io
import re
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gapfit
from gapfit.cli import main
from tests.helpers import PAIN, QUICK_KEYS, clinic


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gapfit.impute.learners.forest.TREES", 8)
    return tmp_path


def written(seed, mark, gap):
    """A table as the words of a text file, with the look that each column's cells must have."""
    frame = clinic(40, seed)
    number = re.escape(mark)
    columns = {
        "case": ([f"{n:05}" for n in range(40)], r"\d{5}"),
        "pulse": (frame["pulse"].map("{:.0f}".format), r"\d+"),
        "temperature": (frame["temperature"].map("{:.2f}".format), rf"3\d({number}\d0?)?"),
        "weight": (frame["weight"].map("{:.1f} kg".format), rf"\d+({number}\d)? kg"),
        "share": (frame["weight"].map("{:.0f}%".format), r"\d+%"),
        "pressure": ([f"{p + 50:.0f}/{p:.0f}" for p in frame["pulse"]], r"\d+/\d+"),
        "pain": (frame["pain"].fillna("nan"), "|".join(PAIN)),
        "seen": ([f"2021-03-{n % 28 + 1:02}" for n in range(40)], ".+"),
        "note": ([f'said "so; {n}", née Å, +44 {n}' for n in range(40)], ".+"),
    }
    rows = zip(*(cells for cells, _ in columns.values()), strict=True)
    body = [[gap if "nan" in cell else cell.replace(".", mark) for cell in row] for row in rows]
    return [list(columns), *body], [look for _, look in columns.values()]


@settings(max_examples=15)
@given(
    seed=st.integers(0, 99),
    form=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", "."), (",", ",")]),
    gap=st.sampled_from(["", "?", "NA"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Ward report\n\n"]),
    is_packed=st.booleans(),
)
def test_a_text_file_changes_only_in_its_gaps(
    tmp_path_factory, seed, form, gap, quoting, line_end, encoding, title, is_packed
):
    (separator, mark), folder = form, tmp_path_factory.mktemp("form")
    rows, looks = written(seed, mark, gap)
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end).writerows(rows)
    content = (title + text.getvalue()).encode(encoding)
    table = folder / ("in.csv.gz" if is_packed else "in.csv")
    table.write_bytes(gzip.compress(content) if is_packed else content)
    assert main(["fill", str(table), *["data.encoding=cp1252"] * (encoding == "cp1252")]) == 0
    result = (folder / "in_filled.csv").read_bytes().decode(encoding)
    assert result.startswith(title)
    assert result.count("\r") == text.getvalue().count("\r")
    filled = list(csv.reader(io.StringIO(result.removeprefix(title)), delimiter=separator))
    for old, new in zip(rows, filled, strict=True):
        for before, after, look in zip(old, new, looks, strict=True):
            assert re.fullmatch(look, after) if before == gap else after == before


@settings(max_examples=12)
@given(
    seed=st.integers(0, 99),
    source=st.sampled_from(["xlsx", "parquet", "jsonl", "csv"]),
    out=st.sampled_from(["xlsx", "parquet", "csv"]),
)
def test_no_observed_cell_changes_from_one_format_to_another(tmp_path_factory, seed, source, out):
    folder, frame = tmp_path_factory.mktemp("format"), clinic(40, seed)
    frame["case"] = [f"{10**18 + 7 * n}" for n in range(40)]
    frame["zip"] = [f"0{1000 + n % 3}" for n in range(40)]
    table = folder / f"in.{source}"
    if source == "jsonl":
        frame.to_json(table, orient="records", lines=True)
    else:
        getattr(frame, "to_excel" if source == "xlsx" else f"to_{source}")(table, index=False)
    assert main(["fill", str(table), "--out", str(folder / f"out.{out}")]) == 0
    texts = {"dtype": {"case": str, "zip": str}} if out != "parquet" else {}
    texts |= {"engine": "openpyxl"} if out == "xlsx" else {}
    filled = getattr(pd, "read_excel" if out == "xlsx" else f"read_{out}")(
        folder / f"out.{out}", **texts
    )
    assert filled.notna().all(axis=None)
    pd.testing.assert_frame_equal(
        filled.mask(frame.isna()), frame, check_dtype=False, check_exact=True
    )


def test_a_workbook_keeps_its_dates_and_text_never_becomes_a_formula(folder, capsys):
    notes = ["=1+1", "@SUM(A1)", "-2+3", "+44 (0)20 7946", "++", "-1e+5", "-/-"]
    frame = clinic(35).assign(seen=pd.date_range("2020-01-01", periods=35), note=notes * 5)
    frame.to_parquet("in.parquet")
    assert main(["fill", "in.parquet", "--out", "a.xlsx"]) == 0
    assert main(["fill", "a.xlsx"]) == 0
    cells = list(openpyxl.load_workbook("a_filled.xlsx").active.iter_rows(min_row=2, max_row=8))
    assert [(row[-1].value, row[-1].data_type) for row in cells] == [(note, "s") for note in notes]
    assert cells[0][-2].value == datetime(2020, 1, 1)
    frame.to_csv("in.csv", index=False)
    for table in ("a.xlsx", "in.csv"):
        assert main(["fill", table, "--out", "out.csv"]) == 0
        assert list(pd.read_csv("out.csv")["note"][:7]) == [f"'{n}" for n in notes[:3]] + notes[3:]
        assert 'apostrophe before the text in "note"' in capsys.readouterr().out


def test_the_printed_error_holds_even_where_columns_are_missing_together(capsys):
    random = np.random.default_rng(0)
    a, b, noise = random.normal(size=(3, 900))
    c = b + 0.5 * a + random.normal(0, 0.05, 900)
    whole = pd.DataFrame({"a": a, "twin": 2 * a, "b": b, "c": c, "noise": noise}).round(2)
    frame = whole.copy()
    frame.loc[:299, ["a", "twin", "c"]] = frame.loc[::3, "noise"] = np.nan
    frame.loc[300:599, "b"] = np.nan
    frame.to_csv("in.csv", index=False)
    assert main(["fill", "in.csv"]) == 0
    text, errors = capsys.readouterr().out, pd.read_csv("in_filled.csv") - whole
    for name in whole:
        printed = re.search(rf"^{name} +300 .*?±([\d.]+)", text, re.MULTILINE)[1]
        found = np.sqrt((errors[name][frame[name].isna()] ** 2).mean())
        assert float(printed) == pytest.approx(found, rel=0.2, abs=0.06)
    assert re.search('Nothing beats the mean.*"noise"', text)


def test_an_empty_row_is_filled_only_where_it_could_be_a_case(folder):
    for frame, is_case in ((clinic(30), False), (clinic(30).drop(columns="outcome"), True)):
        bare = "," * (frame.shape[1] - 1) + "\n"
        (folder / "in.csv").write_text(frame.to_csv(index=False) + bare)
        assert main(["fill", "in.csv", "--out", f"{is_case}.csv"]) == 0
        assert pd.read_csv(f"{is_case}.csv").iloc[30].notna().tolist() == [is_case] * frame.shape[1]


def test_draws_come_in_the_long_form_of_mice():
    frame = clinic(60)
    frame.fillna({"pulse": -1}).to_csv("in.csv", index=False, sep=";", decimal=",")
    assert main(["fill", "in.csv", "--draws", "3", "data.missing=[-1]"]) == 0
    long = pd.read_csv("in_draws.csv", sep=";", decimal=",", keep_default_na=False, na_values="NA")
    assert list(long) == [".imp", ".id", *frame]
    assert long[".imp"].tolist() == np.repeat(range(4), 60).tolist()
    assert long[".id"].tolist() == [*range(1, 61)] * 4
    pd.testing.assert_frame_equal(long.iloc[:60, 2:], frame)
    drawn = pd.concat(gapfit.fill(frame, draws=3))
    assert long.iloc[60:, 2:].to_numpy().tolist() == drawn.to_numpy().tolist()


@pytest.mark.parametrize("method", ["special", "trees"])
def test_a_saved_model_fills_a_file_as_it_fills_a_frame(method):
    keys = QUICK_KEYS | {"method": method, "indicator": False, "form": "linear"}
    model, new = gapfit.compare(clinic(), "outcome", **keys).model, clinic(30, seed=1)
    model.save("model")
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    assert main(["fill", "new.csv", "--model", "model"]) == 0
    filled = pd.read_csv("new_filled.csv")[list(new)]
    pd.testing.assert_frame_equal(filled, model.transform(new), check_dtype=False, check_exact=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "./in.csv"], "is the table itself"),
        (["--out", "notes.csv"], "was not written by"),
        (["--out", "out.sav"], "cannot be written"),
        (["--target", "outcom"], 'Did you mean "outcome"'),
        (["--draws", "-1"], "draws cannot be -1"),
        (["--draws", "2", "--model", "m"], "not both"),
        (["train.l2=1"], "train.l2 has no effect"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(folder, capsys, arguments, message):
    clinic(30).to_csv("in.csv", index=False)
    clinic(30).assign(mine="x").to_csv("notes.csv", index=False)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["fill", "in.csv", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("options", [[], ["--draws", "3", "inference.shift=[ward=west:2]"]])
def test_the_report_shows_gaps_fills_rules_and_chains(options):
    frame = clinic().rename(columns={"pulse": "<b>pulse"})
    frame.assign(pounds=(frame["weight"] * 2)).to_csv("in.csv", index=False)
    assert main(["fill", "in.csv", "--report", "fills.html", *options]) == 0
    page = Path("fills.html").read_text("utf-8")
    assert "<b>pulse" not in page
    assert page.count('<figure id="figure-fill_') == 6
    for words in ("Where the gaps are", "&lt;b&gt;pulse", "pounds&#34; = 2 × &#34;weight"):
        assert words in page
    assert ("The chains mixed" in page) == ("3 draws are too few" in page) == bool(options)
