"""Every format gives the same table, within limits, and a damaged file gets a plain error."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from gapfit import InputError, read_table
from gapfit.tables import limits
from gapfit.tables.load import read_rows
from gapfit.tables.read import source
from gapfit.tables.read.formats import read_raw
from gapfit.tables.read.header import Expected
from gapfit.tables.read.text import dialect
from gapfit.tables.settings import DataSettings
from gapfit.tables.write.text import with_words


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def as_csv(frame):
    return frame.to_csv(index=False, lineterminator="\n").encode()


def as_arff(frame):
    kinds = ["real", "real", "{None,Mild,Severe}", "{lived,died}"]
    head = "".join(f"@attribute {n} {kind}\n" for n, kind in zip(frame, kinds, strict=True))
    return f"{head}@data\n{frame.to_csv(index=False, header=False, na_rep='?')}".encode()


def save_parts(frame, folder):
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for number, start in enumerate(range(0, len(frame), 3)):
        frame[start : start + 3].to_parquet(folder / f"part-{number}.parquet", index=False)


FORMATS = {
    "a.csv.gz": lambda f, path: path.write_bytes(gzip.compress(as_csv(f), mtime=0)),
    "a.csv.bz2": lambda f, path: path.write_bytes(bz2.compress(as_csv(f))),
    "a.csv.xz": lambda f, path: path.write_bytes(lzma.compress(as_csv(f))),
    "a.zip": lambda f, path: path.write_bytes(
        zipped({"README.txt": "Hello", "d/a.csv": as_csv(f), "__MACOSX/d/._a.csv": "\0"})
    ),
    "parquet.zip": lambda f, path: path.write_bytes(zipped({"a.parquet": f.to_parquet()})),
    "a.arff": lambda f, path: path.write_bytes(as_arff(f)),
    "a.jsonl": lambda f, path: f.to_json(path, orient="records", lines=True),
    "a.xlsx": lambda f, path: f.to_excel(path, index=False),
    "a.parquet": lambda f, path: f.to_parquet(path),
    "parts": save_parts,
    "a.sav": lambda f, path: pyreadstat.write_sav(f, path),
    "a.zsav": lambda f, path: pyreadstat.write_sav(f, path, compress=True),
    "a.dta": lambda f, path: pyreadstat.write_dta(f, path),
    "old.dta": lambda f, path: f.astype({"temperature": "f4"}).to_stata(path, write_index=False),
    "a.sas7bdat": lambda f, path: pyreadstat.write_sas7bdat(f, path),
    "a.xpt": lambda f, path: pyreadstat.write_xport(f, path),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_study_and_the_same_new_rows(clinic, tmp_path, typed, name):
    FORMATS[name](clinic, path := tmp_path / name)
    data = typed(clinic)
    assert typed(path).digest == data.digest
    new = read_rows(data.schema, path, DataSettings())
    np.testing.assert_array_equal(new.values, data.train.values)


def test_parts_may_differ_in_their_columns_and_folders_name_one(tmp_path):
    for site, columns in {"north": {"a": [1]}, "south": {"a": [2.5], "b": ["x"]}}.items():
        (tmp_path / f"site={site}").mkdir()
        parquet.write_table(pa.table(columns), tmp_path / f"site={site}" / "0.parquet")
    assert read_table(tmp_path).fillna("").to_dict("list") == {
        "a": [1, 2.5],
        "site": ["north", "south"],
        "b": ["", "x"],
    }


@pytest.fixture
def survey():
    return pd.DataFrame(
        {
            "smokes": [1.0, 2, 3, 9] * 10,
            "mood": [1.0, 2, 3, 4, 5, 6, 7, 3] * 5,
            "outcome": [0.0, 1, 1, 0, 0] * 8,
        }
    )


def save_labelled(survey, path):
    labels = {
        "smokes": {1: "never", 2: "former", 3: "daily", 9: "refused"},
        "mood": {1: "worst", 7: "best"},
        "outcome": {0: "stayed", 1: "left"},
    }
    pyreadstat.write_sav(survey, path, variable_value_labels=labels, missing_ranges={"smokes": [9]})
    return path


def test_value_labels_are_levels_and_declared_codes_are_gaps(survey, tmp_path, typed):
    path = save_labelled(survey, tmp_path / "a.sav")
    frame = read_table(path)
    assert frame["smokes"].astype(object).fillna("gap")[:4].tolist() == [
        *("never", "former", "daily", "gap")
    ]
    assert frame["mood"].tolist() == survey["mood"].tolist()
    assert typed(path).schema.classes == ("left", "stayed")
    assert read_table(path, numeric="smokes")["smokes"][:3].tolist() == [1, 2, 3]
    assert read_table(path, missing={"smokes": [3]})["smokes"].isna().sum() == 20


def test_statas_own_missing_codes_are_gaps(tmp_path):
    frame = pd.DataFrame({"pay": [3.5, "a", 4.5]})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", missing_user_values={"pay": ["a"]})
    np.testing.assert_array_equal(read_table(tmp_path / "a.dta")["pay"], [3.5, np.nan, 4.5])


@pytest.mark.parametrize("trained_on", ["labels", "codes", "categories"])
@pytest.mark.parametrize("rows", [1, 40])
def test_a_model_takes_labels_or_their_codes(survey, tmp_path, write, typed, trained_on, rows):
    coded = survey.replace({"smokes": {9: np.nan}})
    training = save_labelled(survey, tmp_path / "a.sav") if trained_on == "labels" else coded
    data = typed(training, categorical=["smokes"] * (trained_on == "categories"))
    for path in save_labelled(survey[:rows], tmp_path / "new.sav"), write(coded[:rows]):
        new = read_rows(data.schema, path, DataSettings())
        np.testing.assert_array_equal(new.values, data.train.values[:rows])


def test_long_integers_keep_every_digit_beside_a_null(tmp_path, write):
    ids = [2**62 + 1, None, 2**62 + 2]
    parquet.write_table(pa.table({"id": ids, "n": [1, None, 3]}), tmp_path / "a.parquet")
    write("".join(json.dumps({"id": own, "n": 1}) + "\n" for own in ids), "a.jsonl")
    write(f"id,n\n{ids[0]},1\n,2\n{ids[2]},3\n", "a.csv")
    for path in tmp_path.iterdir():
        assert read_table(path)["id"].fillna("").tolist() == [str(own or "") for own in ids]


def test_json_lines_may_leave_out_keys_and_name_a_faulty_line(write):
    text = '{"a": 1, "b": true}\n\n{"b": false, "a": NaN, "c": [1]}\n{"a": 3}\n'
    frame = read_table(write(text)).astype(object).fillna("")
    assert frame.to_numpy().tolist() == [[1, "True", ""], ["", "False", "[1]"], [3, "", ""]]
    with pytest.raises(InputError, match="line 5 is not one whole JSON object"):
        read_table(write(text + '{"a": 4'))


def test_merged_cells_fill_down_and_durations_are_days(tmp_path):
    book = openpyxl.Workbook()
    rows = [["Stays"], ["ward", "stay", "age"]]
    rows += [["AB"[n // 3] if n % 3 == 0 else None, timedelta(hours=6 * n), n] for n in range(6)]
    for row in rows:
        book.active.append([None, *row])
    for cells in ("B1:D1", "B3:B5", "B6:B8"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    frame = read_table(tmp_path / "a.xlsx")
    assert "".join(frame["ward"]) == "AAABBB"
    assert frame["stay"].tolist() == [0, 0.25, 0.5, 0.75, 1, 1.25]


ARFF = "@attribute n numeric\n@attribute 'a c' {NA,'x y','?',\"it's\"} % no,more\n@data\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1,NA\n0,'x y'\n3,?\n4,'?'\n5,'it\\'s'\n",
        '1,NA % a note, it\'s\n% another\n0, "x y"\n3,?\n4,"?"\n5,"it\'s"\n',
        "1\tNA\n0 'x y'\n3\t ?\n4 '?'\n5 \"it's\"",
        "1,NA,{2}\n0,x y, {0.5}\n3,?\n4 '?' {3}\n5,\"it's\"\n",
        "{0 1}\n{1 'x y'}\n{0 3, 1 ?}\n{0 4,1 '?'}, {3}\n{0 5, 1 \"it's\"}\n",
    ],
)
def test_arff_follows_its_specification(write, rows):
    frame = read_table(write(ARFF + rows, "a.arff")).astype(object).fillna("gap")
    assert frame.to_dict("list") == {"n": [1, 0, 3, 4, 5], "a c": ["NA", "x y", "gap", "?", "it's"]}


def test_arff_weights_dates_and_declared_levels_reach_the_study(write, typed):
    head = "@attribute at {NA,EU}\n@attribute day date yyyyMMdd\n@attribute outcome {a,b}\n@data\n"
    rows = [f"{['NA', 'EU'][n % 2]},202403{n + 10},{'aab'[n % 3]}" for n in range(12)]
    path = write(head + "\n".join([rows[0] + ",{5}", *rows[1:]]), "a.arff")
    assert read_table(path)["day"][0].startswith("2024-03-10")
    data = typed(path)
    assert [column.levels for column in data.schema.columns] == [("EU", "NA")]
    assert data.train.weights.tolist() == [5] + [1] * 11
    assert read_rows(data.schema, write("at\nNA\n"), DataSettings()).values.tolist() == [[1]]


def test_a_format_that_cannot_be_read_is_named(write, tmp_path):
    sqlite3.connect(tmp_path / "a.db").execute("create table a (b)").connection.close()
    pd.DataFrame({"a": [1]}).to_feather(tmp_path / "a.feather")
    for content, kind in [
        ((tmp_path / "a.db").read_bytes(), "SQLite"),
        ((tmp_path / "a.feather").read_bytes(), "Feather"),
        (pickle.dumps([1]), "pickle"),
        (gzip.compress(b"X\n\0\0\0\3\0\4"), "an R data file"),
        (b"%PDF-1.7\n\xe2\xe3", "PDF"),
        (bytes(range(256)), "binary file"),
        (zipped({"a.csv": "", "b.csv": ""}), 'archive of "a.csv" and "b.csv"'),
    ]:
        with pytest.raises(InputError, match=kind) as error:
            read_table(write(content))
        assert "encoding" not in str(error.value)


@pytest.fixture
def small_limits(monkeypatch):
    for module in (limits, source):
        monkeypatch.setattr(module, "FREELY_UNPACKED", 10_000)


def test_what_is_really_unpacked_is_counted(write, small_limits):
    rows = b"1,2\n" * 500_000
    book = zipped({"xl/workbook.xml": "", "xl/sharedStrings.xml": rows})
    for content in (
        gzip.compress(b"a,b\n" + rows) * 2 + gzip.compress(b"1,2\n"),
        zipped({"a.csv": rows}),
        book,
        book.replace(len(rows).to_bytes(4, "little"), bytes([9, 0, 0, 0])),  # a false size
    ):
        with pytest.raises(InputError, match="100 times its packed size"):
            read_table(write(content))


def test_a_large_packed_table_is_streamed(clinic, write, small_limits, monkeypatch):
    frame = pd.concat([clinic] * 20, ignore_index=True)
    packed = write(gzip.compress(as_csv(frame)))
    pd.testing.assert_frame_equal(read_table(packed), frame)
    monkeypatch.setattr(limits, "MOST_CELLS", 1000)
    with pytest.raises(InputError, match="limit is 1,000 cells"):
        read_table(packed)


def test_an_endless_line_is_refused(write, monkeypatch):
    monkeypatch.setattr(dialect, "LONGEST_LINE", 1000)
    with pytest.raises(InputError, match="a line of over 1,000 characters"):
        read_table(write(gzip.compress(b"x" * 5000)))


def test_a_stray_cell_is_refused_but_a_stray_format_is_not(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1, 2], [3, 4]):
        book.active.append(row)
    book.active["CC900000"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").shape == (2, 2)
    book.active["XFD2"], book.active["A800000"] = "x", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="XFD2 and A800000"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        (
            '\ufeffWard 7\r\n\r\na;b;c\r\n1,50;"x\ny";\r\n;"p;q";2\r\n3;;4\r\nSource: us',
            '\ufeffWard 7\r\n\r\na;b;c\r\n1,50;"x\ny";7\r\n;"p;q";2\r\n3;"u; v";4\r\nSource: us',
            encoding,
        )
        for encoding in ("utf-8", "utf-16-le")
    ]
    + [("a  b  c\n 1 é ? \n2 x 2\n3  ?  4", 'a  b  c\n 1 é 7 \n2 x 2\n3  "u; v"  4', "utf-8")],
)
def test_a_text_file_is_written_back_with_only_its_changes(write, before, after, encoding):
    raw = read_raw(write(before.encode(encoding)), DataSettings(), Expected())
    changes = [(1, {2: "7"}), (3, {1: "u; v"})]
    assert b"".join(with_words(raw, changes)) == after.encode(encoding)


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("intact")
    columns = {"pulse": [60, np.nan], "temperature": [37.5, 38], "pain": ["Mild", "None"]}
    frame = pd.DataFrame(columns | {"outcome": ["lived", "died"]})
    for name in FORMATS.keys() - {"parts"}:
        FORMATS[name](frame, folder / name)
    return folder


@settings(max_examples=250, derandomize=True, deadline=None)
@given(
    name=st.sampled_from(sorted(FORMATS.keys() - {"parts"})),
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 8), st.binary(max_size=8)), max_size=3
    ),
    kept=st.just(1) | st.floats(0, 1),
)
def test_a_damaged_file_gives_a_table_or_an_error(intact, name, edits, kept):
    content = bytearray((intact / name).read_bytes())
    for share, length, new in edits:
        start = int(share * len(content))
        content[start : start + length] = new
    path = intact / f"damaged.{name}"
    path.write_bytes(content[: int(kept * len(content))])
    try:
        assert isinstance(read_table(path), pd.DataFrame)
    except InputError as error:
        assert path.name in str(error)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "parts", "a.jsonl"])
def test_the_original_cells_keep_their_types(tmp_path, name):
    FORMATS[name](pd.DataFrame({"mass": [1.5, 2.5], "insured": [True, False]}), tmp_path / name)
    raw = read_raw(tmp_path / name, DataSettings(), Expected())
    assert raw.origin.original().to_numpy().tolist() == [[1.5, True], [2.5, False]]


def test_names_are_remembered_as_pandas_reads_them(write):
    path = write('a, b,  c  d, "e"\n1, 2, 3, 4\n5, 6, 7, 8\n')
    raw = read_raw(path, DataSettings(), Expected())
    assert raw.names == ["a", "b", "c d", "e"]
    assert [field.written or field.name for field in raw.fields] == list(pd.read_csv(path))
