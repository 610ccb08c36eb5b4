"""However a table is saved, it reads the same, or the message says what to do."""

import csv
import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapfit import InputError, read_table
from gapfit.report.inspection import describe
from gapfit.tables import limits
from gapfit.tables.cells.numbers import parse
from gapfit.tables.settings import DataSettings
from tests.helpers import call


def saved(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def with_line(frame, index, line):
    lines = saved(frame).splitlines()
    return "\n".join([*lines[:index], line, *lines[index:]])


WAYS = {
    "crlf": lambda f: saved(f, lineterminator="\r\n"),
    "cr": lambda f: saved(f, lineterminator="\r"),
    "byte-order mark": lambda f: "\ufeff" + saved(f, quoting=csv.QUOTE_ALL),
    "utf-16": lambda f: saved(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16, big end first": lambda f: ("\ufeff" + saved(f)).encode("utf-16-be"),
    "gzip": lambda f: gzip.compress(saved(f).encode()),
    "tabs": lambda f: saved(f, sep="\t"),
    "bars": lambda f: saved(f, sep="|", na_rep="null"),
    "runs of spaces": lambda f: f.to_string(index=False),
    "spaces and tabs around": lambda f: f.to_string(index=False).replace("\n", " \t\r\n\t "),
    "decimal commas": lambda f: saved(f, sep=";", decimal=",", na_rep="#N/A"),
    "quoted decimal commas": lambda f: saved(f, decimal=","),
    "spaces around cells": lambda f: saved(f, na_rep="?").replace(",", " , "),
    "spaces before quotes": lambda f: saved(f, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "upper case": lambda f: saved(f, na_rep="NA").upper(),
    "trailing separator": lambda f: saved(f).replace("\n", ",\n"),
    "trailing separator in rows": lambda f: saved(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "trailing separator in header": lambda f: saved(f).replace("\n", ",\n", 1),
    "title": lambda f: "Colic, a report\n\n" + saved(f),
    "padded export details": lambda f: "Ward 7,,,\nRows,40,,\nTarget,outcome,,\n,,,\n" + saved(f),
    "group names": lambda f: "signs,signs,signs,result\n" + saved(f),
    "excel's hint": lambda f: "sep=;\n" + saved(f, sep=";"),
    "code fence": lambda f: f"```csv\n{saved(f)}```\n",
    "blank line": lambda f: with_line(f, 9, "  "),
    "bare separators": lambda f: with_line(f, 9, ",,,") + "\n,,,\n",
    "units row": lambda f: with_line(f, 1, "(1/min),°C,,"),
    "questions row": lambda f: with_line(f, 1, "Heart rate?,How warm?,Any pain?,Did it live?"),
    "totals row": lambda f: saved(f) + "Total,1500,,\n",
    "pandas' index": lambda f: saved(f, index=True),
    "R's row names": lambda f: saved(f, index=True, index_label=False),
}


@pytest.mark.parametrize("way", WAYS)
def test_any_way_of_saving_gives_the_same_table(clinic, write, typed, way):
    path = write(WAYS[way](clinic))
    assert typed(path).digest == typed(clinic).digest
    unaided = read_table(path).rename(columns=str.lower)
    np.testing.assert_array_equal(unaided[["pulse", "temperature"]], clinic.iloc[:, :2])


def test_other_formats_give_the_same_table(clinic, tmp_path, write, typed):
    clinic.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    clinic.to_parquet(tmp_path / "a.parquet")
    declared = "@attribute pulse real\n@attribute 'temperature' real\n@attribute pain string\n"
    rows = saved(clinic, header=False, na_rep="?").replace("Mild", "'Mild'")
    write(f"% Ward 7\n{declared}@ATTRIBUTE outcome {{a,b}}\n@data\n%1,2,a,b\n{rows}", "a.arff")
    for name in ("a.xlsx", "a.parquet", "a.arff"):
        assert typed(tmp_path / name).digest == typed(clinic).digest


def test_arff_honours_declared_levels_and_ignores_empty_fields(write, typed):
    head = "@attribute grade {1,2}\n@attribute outcome {a,b}\n@data\n"
    data = typed(write(head + "1,a\n2,,b\n1,\tb,\n2,a\n", "a.arff"))
    assert data.schema.columns[0].levels == ("1", "2")
    assert data.train.labels.tolist() == [0, 1, 1, 0]
    assert "(5 and 6)" in data.findings[0].seen


def test_a_workbook_of_several_sheets(clinic, tmp_path, typed, pasted):
    path = tmp_path / "a.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["hello"]}).to_excel(book, sheet_name="Read me")
        clinic.to_excel(book, sheet_name="Year 1", index=False)
    assert '"Year 1"' in typed(path).findings[0].seen
    with pd.ExcelWriter(path, mode="a") as book:
        clinic[:20].to_excel(book, sheet_name="Year 2", index=False)
    with pytest.raises(InputError, match="any of the sheets") as error:
        typed(path)
    assert len(typed(path, **pasted(error.value, "sheet")).train.labels) == 40


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("1,2,3\n4,5,6\n", (2, 3)),
        ("?,?,?\n4,5,6\n7,8,9\n", (3, 3)),
        (",,,1\n4,5,6,0\n7,8,9,1\n", (3, 4)),
        ("rare,1.5,a\n" + "x,2.5,a\ny,3.5,b\n" * 5, (11, 3)),
        ("yes,n,y\nno,y,y\nno,n,n\nyes,y,n\n" * 3, (12, 3)),
        ("YES,N,Y\n" + "no,y,y\nno,n,n\nyes,y,n\n" * 3, (10, 3)),
        ("1,5;2,5;3\n4,5;1,5;2\n", (2, 3)),
        ("|1x3 Cross validator\n25, Private, a\n38, State, b\n", (2, 3)),
        ("7\n8\n9\n", (3, 1)),
    ],
)
def test_a_file_without_a_header_loses_no_row(write, text, shape):
    frame = read_table(write(text))
    assert frame.shape == shape
    assert frame.columns[0] == "1"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("party,vote\n" + "left,y\nright,n\nleft,n\n" * 4, ["party", "vote"]),
        ("0,1,2,3,4,5\n3,1,4,1,5,9\n2,7,1,8,2,8\n", list("012345")),
        ('"a","b"\n"1","x;y"\n"2","x;y"\n', ["a", "b"]),
        ("body mass\n3.5\n4.5\n", ["body mass"]),
        ("a,a,\n1,2,3\n4,5,6\n", ["a", "a.1", "Unnamed: 2"]),
        ('"two\nlines",b\n1,2\n3,4\n', ["two lines", "b"]),
        ("name,town\n" + '"Li, Mei",New York\n"Roy, Al",Old Town\n' * 3, ["name", "town"]),
    ],
)
def test_headers(write, text, names):
    assert list(read_table(write(text)).columns) == names


def test_a_point_that_could_mark_thousands_is_noted(write, typed):
    def notes(rows):
        found = typed(write("mass,outcome\n" + rows * 3)).findings
        return [finding for finding in found if "thousands" in finding.why]

    assert notes("3.750,a\n4.200,b\n")
    assert not notes("3.750,a\n4.2,b\n")


def test_files_joined_end_to_end_read_as_one(write, clinic):
    joined = saved(clinic[:15]) + "\ufeff" + saved(clinic[15:])
    pd.testing.assert_frame_equal(read_table(write(joined)), read_table(write(clinic)))
    boxes = "tea,milk\ntea,milk\ntea,\n,milk\n"
    assert len(read_table(write(boxes), header=True)) == 3


def test_the_target_marks_a_header_of_numbers(write, typed):
    text = "400,410,420,outcome\n" + "1.5,2.5,3.5,a\n2.5,1.5,0.5,b\n" * 3
    assert [column.name for column in typed(write(text)).schema.columns] == ["400", "410", "420"]


@pytest.mark.parametrize(
    ("content", "message", "keys", "first"),
    [
        ("ann,red\nbob,tan\ncy,blue\n", "data.header=false", {"header": False}, "ann"),
        ('a,b\n"1,234",1\n"2,500",2\n', 'line 2, column "a".*data.decimal', {"decimal": "."}, 1234),
        ("a;b\n1,234;1\n2,500;2\n", "data.decimal", {"decimal": ","}, 1.234),
        ("a,b\n1.200,1\n950,2\n", 'line 2, column "a".*data.decimal', {"decimal": ","}, 1200),
        ("a;b\n1.200;1\n950;2\n", "could mark decimals or thousands", {"decimal": "."}, 1.2),
        ("a,b\né,1\n".encode("cp1252"), "data.encoding=cp1252", {"encoding": "cp1252"}, "é"),
        ("a\tb\né\t1\n".encode("utf-16-le"), "=utf-16-le", {"encoding": "utf-16-le"}, "é"),
        ("a,b\n1,2,3\n4,5\n6,7\n8,9\n", "line 2 has 3 fields.*bad_rows", {"bad_rows": "skip"}, 4),
        ("a,b,c\n1,2\n4,5,6\n6,7,8\n", "line 2 has 2 fields.*bad_rows", {"bad_rows": "skip"}, 4),
    ],
)
def test_an_error_names_the_key_that_settles_it(write, content, message, keys, first):
    with pytest.raises(InputError, match=message):
        read_table(write(content))
    assert read_table(write(content), **keys).iloc[0, 0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ('a,b\n1,x\n2,"y\n3,z\n4,z\n', "line 3: a quote"),
        ('[{"a": 1, "b": 2}]', "JSON"),
        (b"PK\x03\x04 cut short", "workbook"),
        (b"PAR1 cut short", "cannot be read"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "cannot be read"),
        ("a,b\n1,2\n".encode("utf-16-le"), "utf-16"),
        ("a,b\n1,2\n1e999,3\n", 'line 3, column "a": inf'),
    ],
)
def test_faulty_files(write, content, message):
    with pytest.raises(InputError, match=message):
        read_table(write(content))


def test_faulty_paths_and_keys(write, tmp_path, monkeypatch):
    path = write("a,b\n1,2\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert read_table("~/table.csv").shape == (1, 2)
    for given_path, keys, message in [
        (tmp_path / "tabel.csv", {}, 'Did you mean ".*table.csv"'),
        (tmp_path, {}, "folder"),
        (path, {"seperator": ","}, 'Did you mean "separator"'),
        (path, {"separator": "::"}, "data.separator"),
        (path, {"encoding": "hex"}, "data.encoding"),
        (path, {"skip_rows": 5}, "data.skip_rows"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(given_path, **keys)


def test_a_stray_word_far_down_is_named_by_its_true_line(write, pasted):
    rows = [f"{row}.5,x" for row in range(900)]
    path = write("\n".join(["Report", "", "pulse,note", '1,"two\nlines"', "", *rows, "8o,x"]))
    with pytest.raises(InputError, match='line 907, column "pulse": "8o"') as error:
        read_table(path)
    assert read_table(path, **pasted(error.value, "missing"))["pulse"].isna().sum() == 1
    assert read_table(path, **pasted(error.value, "categorical"))["pulse"].dtype == "category"


def test_read_table_gives_plain_dtypes(write):
    frame = read_table(write("n,x,pain,long\n1,?,None,12345678901234567891\n2,2.5,N/A,7\n"))
    assert frame.dtypes.astype(str).tolist() == ["int64", "float64", "str", "str"]
    assert frame["pain"].isna().tolist() == [False, True]
    frame.iloc[0, 1] = 1.5  # not a view of memory that is read-only


@pytest.mark.parametrize(
    ("word", "mark", "number"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u202f234,5", ",", 1234.5),
        ("−1e-3", ".", -0.001),
        ("($1,200)", ".", -1200),
        ("12,5 %", ",", 0.125),
        ("1,23", ".", np.nan),
        ("10²", ".", np.nan),
        ("1_000", ".", np.nan),
    ],
)
def test_numbers_as_people_write_them(word, mark, number):
    np.testing.assert_equal(parse(word, mark), number)


def test_a_table_beyond_the_limit_is_refused_before_it_is_parsed(write, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 1000)
    with pytest.raises(InputError, match="limit is 1,000 cells"):
        read_table(write("a,b\n" + "1,2\n" * 5000 + "a,ragged,row\n"))
    with pytest.raises(InputError, match="limit is 10,000"):
        read_table(write(",".join(["1"] * 10_001)))


@pytest.mark.parametrize("separator", [",", " "])
def test_a_table_long_enough_for_blocks_and_threads(clinic, write, separator):
    frame = pd.concat([clinic] * 2000, ignore_index=True)
    text = saved(frame, sep=separator, na_rep="?", lineterminator="\r\n")
    pd.testing.assert_frame_equal(read_table(write(text.replace(" ", "  "))), frame)


@pytest.mark.parametrize("header", [True, False])
def test_a_table_wider_than_the_columns_that_judge_its_header(write, header):
    frame = pd.DataFrame(np.arange(3000).reshape(6, 500) / 8).add_prefix("x")
    np.testing.assert_array_equal(read_table(write(saved(frame, header=header))), frame)


def test_numbers_that_may_be_dates_are_named(clinic, typed):
    frame = clinic.assign(visit=[45300, 45410, 45350, 45600] * 10, pay=[35000, 52000] * 20)
    [finding] = typed(frame).findings
    assert finding.seen.startswith('Read "visit" as numbers')
    assert not typed(frame, numeric="visit").findings


def test_inspect_escapes_what_the_terminal_cannot_show(clinic, write, tmp_path):
    path = write(clinic.rename(columns={"pulse": "脉搏"}))
    shown = call("gapfit", "inspect", path, cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})
    assert r"\u8109\u640f" in shown.stdout


def test_inspect_shows_guesses_columns_and_problems(clinic, write):
    clinic = clinic.astype(object).assign(ward="\x1b[31mA\x07", id=range(40))
    clinic.loc[7, "pulse"] = "8o"
    text = describe(DataSettings(source=str(write(saved(clinic, sep="\t"))), target="outcome"))
    for line in [
        "table.csv: 40 rows, 6 columns",
        "Separator +tab +data.separator=tab",
        "Header +true +data.header=true",
        r"pain +categorical +1 \(2%\) +3 levels: Mild, None and Severe",
        r"outcome +target +died \(16\) and lived \(24\); positive: died",
        "ward +set aside +constant",
        'problem: table.csv line 9, column "pulse"',
    ]:
        assert re.search(f"^{line}", text, re.MULTILINE), line
    assert text.replace("\n", "").isprintable()


@given(
    st.lists(
        st.tuples(
            st.floats(-1e9, 1e9), st.sampled_from(["a b", "c,d", 'e"f', "g;h", "i\tj", "k|l", "é"])
        ),
        min_size=2,
        max_size=30,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, rows, separator, end, quoting):
    frame = pd.DataFrame(rows, columns=["number", "word"])
    path = tmp_path_factory.mktemp("saved") / "table.txt"
    path.write_bytes(saved(frame, sep=separator, lineterminator=end, quoting=quoting).encode())
    back = read_table(path)
    assert back["number"].tolist() == frame["number"].tolist()
    assert back["word"].tolist() == [word.replace("\t", " ") for word in frame["word"]]


@given(st.text(',;\t "\n\r\0.-?12ab', max_size=60))
def test_any_text_is_described_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("noise") / "table.csv"
    path.write_bytes(text.encode())
    try:
        answer = describe(DataSettings(source=str(path)))
    except InputError as error:
        answer = str(error)
    assert answer.startswith("table.csv")
