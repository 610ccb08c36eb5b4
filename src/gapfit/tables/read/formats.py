"""Open a table of any supported format."""

import glob
import os
import re
import zlib
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa

from gapfit.support.errors import InputError, suggest
from gapfit.support.words import counted
from gapfit.tables.limits import check_size
from gapfit.tables.read.arff import read_arff
from gapfit.tables.read.delimited import read_delimited
from gapfit.tables.read.dialect import TextFile
from gapfit.tables.read.header import Expected
from gapfit.tables.read.raw import Raw, Text
from gapfit.tables.read.workbook import read_workbook
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import fold, is_plain_number, name_key, quoted, tidy, tidy_all

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|合计|总计|合計|итого):?")


def expected_from(settings: DataSettings) -> Expected:
    """The names that the settings expect in a table."""
    exact = tuple(name for name in (settings.target, settings.group) if name is not None)
    names = (*exact, *settings.ignore, *settings.categorical, *settings.numeric)
    words = frozenset(name_key(name) for name in names if not is_plain_number(name))
    return Expected(words, verbatim=exact)


def read_raw(path: str | PathLike[str], settings: DataSettings, expected: Expected) -> Raw:
    raw = _read_by_format(existing_file(path), settings, expected)
    _drop_repeated_header(raw)
    last = len(raw.rows) - 1
    if expected.keeps_bare_rows and (is_empty := raw.empty_rows()).any():
        last -= int(is_empty[::-1].argmin())
        raw.note(
            f"Kept {counted(int(is_empty.sum()), 'row')} of nothing but gaps, from "
            f"{raw.locate(int(raw.rows[is_empty.argmax()]))} on.",
            "Each row of the input has its row in the output.",
            "Delete such rows if they are no cases.",
            kind="rows",
        )
    _drop_totals(raw, last, expected)
    return raw


def _drop_repeated_header(raw: Raw) -> None:
    """Files that were joined end to end each bring their own."""
    named = [
        (name, cells)
        for name, cells in zip(raw.names, raw.columns, strict=True)
        if not name.startswith("Unnamed: ") and not is_plain_number(name)
    ]
    holds_name = []
    for name, cells in named:
        if not isinstance(cells, Text) or name not in (words := tidy_all(cells.words)):
            return
        holds_name.append(np.array([word == name for word in words])[cells.codes])
    is_header = np.all(holds_name, axis=0)
    # A ticked checkbox may hold its column's name, but then it does so in other rows too.
    if len(named) > 1 and is_header.any() and any((own == is_header).all() for own in holds_name):
        raw.note(
            f"Skipped the header where it stands again, from "
            f"{raw.locate(int(raw.rows[is_header.argmax()]))} on.",
            "It holds names, not values.",
            "Delete it there to be rid of this note.",
            kind="rows",
        )
        raw.keep_rows(~is_header)


def _drop_totals(raw: Raw, last: int, expected: Expected) -> None:
    """Leave out the last row if it is labelled "Total", unless other rows are labelled so too."""
    for cells in raw.columns[:3] if last >= 2 else []:
        if not isinstance(cells, Text):
            continue
        word = cells.words[cells.codes[last]]
        is_total = _TOTAL.fullmatch(fold(word)) and fold(word) not in expected.levels
        if is_total and cells.counts()[cells.codes[last]] == 1:
            raw.note(
                f"Left out the last row, labelled {quoted(word)}.",
                "A row of totals is no case.",
                "If it is a case, move it up.",
                kind="rows",
            )
            raw.keep_rows(np.arange(len(raw.rows)) != last)
            return


def _read_by_format(path: Path, settings: DataSettings, expected: Expected) -> Raw:
    source = tidy(path.name)
    try:
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PAR1":
            return _read_parquet(source, path, settings)
        if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return read_workbook(source, path, settings, expected)
        text = TextFile(source, path, _known_encoding(settings.encoding), magic[:2] == b"\x1f\x8b")
        is_arff = path.name.lower().removesuffix(".gz").endswith(".arff")
        return (read_arff if is_arff else read_delimited)(text, settings, expected)
    except UnicodeError:
        raise InputError(
            f"{source} is not {settings.encoding} text. Save it as UTF-8, or name its encoding: "
            "data.encoding=cp1252 for Excel's CSV in Western Europe and the Americas, "
            "data.encoding=utf-16 for its Unicode text."
        ) from None
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or tidy(str(error))
        raise InputError(f"{source} cannot be read: {cause.rstrip('.')}. Save it again.") from None


def existing_file(given: str | PathLike[str], others: tuple[str, ...] = ()) -> Path:
    """The path with ~ expanded. If there is no such file, the error offers the nearest name."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111  (pathlib's raises for "~typo")
    if os.path.isfile(path):  # noqa: PTH113  (pathlib's raises for a name that is too long)
        return path
    if os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{path} is a folder or a stream, not a file. Give the path of a table.")
    beside = islice(glob.iglob(str(Path(glob.escape(str(path.parent)), "*"))), 1000)  # noqa: PTH207
    hint = suggest(str(given), [*others, *beside])
    if not hint.startswith("Did you"):
        hint = f"Built-in data sets: {', '.join(others)}." if others else "Check the path."
    raise InputError(f"There is no file {tidy(str(path))}. {hint}")


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise InputError(
            f"data.encoding cannot be {name!r}. It is a name such as utf-8, cp1252 or utf-16."
        ) from None
    return name


def _read_parquet(source: str, path: Path, settings: DataSettings) -> Raw:
    # These are slow to import, and seldom needed.
    from pyarrow import parquet

    from gapfit.tables.read.frames import raw_frame

    with pa.OSFile(os.fsencode(path)) as file:
        reader = parquet.ParquetFile(file)
        check_size(source, reader.metadata.num_rows, reader.metadata.num_columns)
        frame = reader.read().to_pandas(split_blocks=True, self_destruct=True)
    # A named index is a column like any other, and may be the one to carry through.
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    raw = raw_frame(frame, source, settings.decimal)
    raw.locate = "row {}".format
    return raw
