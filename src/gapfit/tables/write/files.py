"""Frames as a file, in the format that its name asks for."""

import gzip
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from gapfit.support.errors import InputError
from gapfit.support.written import Output
from gapfit.tables.cells.text import spell
from gapfit.tables.read.raw import Raw
from gapfit.tables.write.spreadsheet import inert

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384


def write_frames(output: Output, source: Raw, frames: Iterable[pd.DataFrame], gap: str) -> None:
    """One below the other. `gap` is what a text file gets for one."""
    out = output.path
    with opened(output) as file:
        if out.suffix.lower() == ".parquet":
            whole = pd.concat(frames, ignore_index=True)
            for place, (_, cells) in enumerate(whole.items()):
                if pd.api.types.infer_dtype(cells).startswith("mixed"):  # Parquet has no such type
                    whole.isetitem(place, _as_words(cells))  # type: ignore[arg-type]
            whole.to_parquet(file, index=False)
        elif out.suffix.lower() == ".xlsx":
            _write_workbook(file, frames)
        else:
            _write_delimited(file, out, source, frames, gap)


def check_fits_sheet(out: Path, rows: int, columns: int) -> None:
    if out.suffix.lower() == ".xlsx" and (rows >= SHEET_ROWS or columns > SHEET_COLUMNS):
        raise InputError(
            f"{rows:,} rows do not fit on a sheet. Use --out {out.with_suffix('.parquet')}."
        )


def _as_words(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    if cells.map(pd.api.types.is_list_like).any():
        return cells
    return cells.map(lambda cell: spell(cell, None), na_action="ignore").astype("str")


def _write_delimited(
    file: IO[bytes], out: Path, source: Raw, frames: Iterable[pd.DataFrame], gap: str
) -> None:
    usual = "\t" if ".tsv" in out.name.lower() else ";" if source.decimal == "," else ","
    separator = source.origin.guesses.get("separator", usual)
    options = {
        "sep": {"tab": "\t", "space": " "}.get(separator, separator),
        "decimal": source.decimal or ".",
    }

    def word(cell: object) -> str:
        return inert(cell) if isinstance(cell, str) else spell(cell, source.decimal)

    for number, frame in enumerate(frames):
        frame = frame.rename(columns=inert)
        for place, (_, cells) in enumerate(frame.items()):
            if cells.dtype.kind in "OU":
                frame.isetitem(place, cells.map(word, na_action="ignore"))  # type: ignore[arg-type]
        text = frame.to_csv(
            index=False, header=not number, na_rep=gap, lineterminator="\n", **options
        )  # type: ignore[call-overload]
        file.write(text.encode())


def _write_workbook(file: IO[bytes], frames: Iterable[pd.DataFrame]) -> None:
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet("filled")

    def cell(value: Any) -> Any:
        if value is None or _fits_cell(value):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        text.data_type = "s"  # or else =1+1 would become a formula
        return text

    for number, frame in enumerate(frames):
        if not number:
            sheet.append(list(map(cell, frame.columns)))
        for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
            sheet.append(list(map(cell, row)))
    book.save(file)


def _fits_cell(value: Any) -> bool:
    """A sheet keeps 15 digits of a number, and knows no time zones."""
    if isinstance(value, Integral):
        return abs(int(value)) < 10**15
    is_time = isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)
    return is_time or isinstance(value, Real | Decimal | np.bool_)


@contextmanager
def opened(out: Output) -> Iterator[IO[bytes]]:
    with out.opened() as file:
        if out.path.suffix.lower() != ".gz":
            yield file
            return
        with io.BufferedWriter(gzip.GzipFile("", "wb", 6, file, mtime=0)) as packed:
            yield packed
