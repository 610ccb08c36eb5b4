"""Excel and OpenDocument workbooks."""

import re
import sys
import zipfile
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gapfit.support.errors import InputError, suggest
from gapfit.support.keys import override
from gapfit.support.words import quoted, quoted_list
from gapfit.tables.cells.numbers import chosen_mark
from gapfit.tables.cells.spelling import matches, numbered
from gapfit.tables.cells.text import spell, typed_cells
from gapfit.tables.limits import MOST_EMPTY_CELLS, check_size, check_unpacked
from gapfit.tables.read.first_rows import Record
from gapfit.tables.read.header import MOST_ROWS_ABOVE, SAMPLE_ROWS, Expected, find_top, first_line
from gapfit.tables.read.raw import Origin, Raw
from gapfit.tables.read.source import Source
from gapfit.tables.settings import DataSettings

# The last cell of a row's XML that has any content.
_LAST_CELL = re.compile(rb'.* r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>\s*<(?!/)', re.DOTALL)


def read_workbook(file: Source, settings: DataSettings, expected: Expected) -> Raw:
    source, has_merged_cells = file.name, _look_inside(file)
    with file.open() as stream, CalamineWorkbook.from_filelike(stream) as book:
        sheet, others = _choose_sheet(source, book, settings.sheet, expected, has_merged_cells)
        check_size(source, sheet.height, sheet.width)
        grid = sheet.to_python()
    if grid and has_merged_cells:
        _fill_merged_cells(grid, sheet)
    mark = chosen_mark(settings.decimal)
    rows = dict(enumerate(grid, sheet.start[0] + 1 if grid else 1))
    start = first_line(settings)
    filled = [n for n, row in rows.items() if n >= start and _has_content(row)]
    sample = [Record(n, n, [spell(cell, mark) for cell in rows[n]]) for n in filled[:SAMPLE_ROWS]]
    top = find_top(source, sample, settings, expected)
    lines = [line for line in (rows if expected.keeps_bare_rows else filled) if line >= top.start]
    cells = np.array([rows[line] for line in lines], object).reshape(-1, len(sample[0].cells))
    origin = Origin(
        source,
        lambda row: f"row {lines[row - 1]}",
        guesses={"sheet": sheet.name},
        original=partial(pd.DataFrame, cells, dtype=object),
    )
    header = top.header.cells if top.header else numbered(cells.shape[1])
    columns = [typed_cells(column, mark) for column in cells.T]
    raw = top.noted_in(Raw.of(origin, header, columns, len(lines), mark))
    if mark is None:
        raw = raw.noting_doubtful_point(
            cell for cell in cells[:SAMPLE_ROWS].flat if isinstance(cell, str)
        )
    if others:
        raw = raw.noting(
            f"Read the sheet {quoted(sheet.name)}, not {quoted_list(others)}.",
            "It alone has the expected columns." if expected.names else "It is the largest.",
            f"For another, set {override('data.sheet', others[0])}.",
        )
    return raw


def _look_inside(file: Source) -> bool:
    """Refuse a workbook that would fill the memory, and tell whether it may have merged cells."""
    if not (names := file.members()):
        return True  # the old .xls, which is not packed
    size, has_merged_cells = 0, "xl/workbook.bin" in names
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        check_unpacked(file.name, sum(member.file_size for member in archive.filelist), file.size)
        for member in archive.filelist:
            member.file_size = sys.maxsize  # read to its real end, whatever size it claims
            ends: dict[bytes, bytes] = {}  # for each column in which a row ends, the last such row
            before, rest = size, b""
            with archive.open(member) as part:
                while block := part.read(2**20):
                    size += len(block)
                    check_unpacked(file.name, size, file.size)
                    if member.filename.startswith("xl/worksheets/"):
                        *rows, rest = (rest[-(2**16) :] + block).split(b"row>")
                        ends |= {cell[1]: cell[2] for cell in map(_LAST_CELL.match, rows) if cell}
                        has_merged_cells |= b"mergeCell" in rest
            if ends:
                _check_extent(file.name, ends, size - before)
    return has_merged_cells


def _check_extent(source: str, ends: dict[bytes, bytes], size: int) -> None:
    """Calamine lays out the whole rectangle up to a stray cell. A real cell takes some 30 bytes."""
    widest = max(ends, key=lambda letters: (len(letters), letters))
    lowest = max(ends, key=lambda letters: int(ends[letters]))
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(widest)))
    if width * int(ends[lowest]) > max(MOST_EMPTY_CELLS, size):
        cells = dict.fromkeys((letters + ends[letters]).decode() for letters in (widest, lowest))
        raise InputError(
            f"{source} has a sheet that is nearly empty, yet reaches out to {' and '.join(cells)}. "
            "Delete the stray cells, or save the table as CSV."
        )


def _fill_merged_cells(grid: list[list[Any]], sheet: Any) -> None:
    """Downwards only: what is merged sideways is a title or a note, and no value of each column."""
    top, left = sheet.start
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if top <= first < top + len(grid) and left <= column < left + sheet.width:
            for row in grid[first - top : last - top + 1]:
                row[column - left] = grid[first - top][column - left]


def _has_content(row: list[Any]) -> bool:
    is_first_filled = isinstance(row[0], float)  # which settles most rows at once
    return is_first_filled or any(not isinstance(cell, str) or cell.strip() for cell in row)


def _choose_sheet(
    source: str, book: CalamineWorkbook, wanted: str | None, expected: Expected, merged: bool
) -> tuple[Any, list[str]]:
    """The sheet to read, and the names of those that were passed over."""
    if wanted is not None:
        if not (places := matches(wanted, book.sheet_names)):
            hint = suggest(wanted, book.sheet_names)
            raise InputError(f"{source} has no sheet {quoted(wanted)} (data.sheet). {hint}")
        return book.get_sheet_by_index(places[0], load_merged_cells=merged), []
    visible = [
        book.get_sheet_by_name(about.name, load_merged_cells=merged)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    sheets = [sheet for sheet in visible if sheet.height]
    if not sheets:
        raise InputError(f"{source} is empty. If its table is on a hidden sheet, set data.sheet.")
    best = sheets
    if len(sheets) > 1 and expected.names:
        best = [sheet for sheet in sheets if _has_names(sheet, expected)] or sheets
        if len(best) > 1:
            raise InputError(
                f"{source}: the table could be on any of the sheets "
                f"{quoted_list(sheet.name for sheet in best)}. Choose one, as with "
                f"{override('data.sheet', best[0].name)}."
            )
    chosen = max(best, key=lambda sheet: sheet.height * sheet.width)
    return chosen, [sheet.name for sheet in sheets if sheet is not chosen]


def _has_names(sheet: Any, expected: Expected) -> bool:
    rows = sheet.to_python(nrows=MOST_ROWS_ABOVE)
    hits = [len(expected.hits([spell(cell, None) for cell in row])) for row in rows]
    # A codebook also holds the names, but one in each row.
    return max(hits, default=0) >= min(len(expected.names), 2)
