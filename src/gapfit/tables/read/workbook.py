"""Excel and OpenDocument workbooks."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gapfit.support.errors import InputError, suggest
from gapfit.tables.limits import check_size
from gapfit.tables.read.header import (
    MOST_ROWS_ABOVE,
    SAMPLE_ROWS,
    Expected,
    Record,
    find_top,
    first_line,
)
from gapfit.tables.read.numbers import Mark, chosen_mark
from gapfit.tables.read.raw import Cells, Raw, Text, matches, numbered, spell
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import GAPS, override, quoted, quoted_list


def read_workbook(source: str, path: Path, settings: DataSettings, expected: Expected) -> Raw:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet, others = _choose_sheet(source, book, settings.sheet, expected)
            check_size(source, sheet.height, sheet.width)
            grid = sheet.to_python()
    except CalamineError as error:
        raise InputError(
            f"{source} cannot be read as a workbook ({error}). Save it again as .xlsx or CSV, "
            "without a password. A zip archive must be unpacked first."
        ) from None
    mark = chosen_mark(settings.decimal)
    rows = dict(enumerate(grid, sheet.start[0] + 1 if grid else 1))
    start = first_line(settings)
    filled = [n for n, row in rows.items() if n >= start and any(str(c).strip() for c in row)]
    sample = [Record(n, n, [spell(cell, mark) for cell in rows[n]]) for n in filled[:SAMPLE_ROWS]]
    top = find_top(source, sample, settings, expected)
    lines = [line for line in (rows if expected.keeps_bare_rows else filled) if line >= top.start]
    cells = np.array([rows[line] for line in lines], object).reshape(-1, len(sample[0].cells))
    raw = Raw(
        source,
        top.header.cells if top.header else numbered(cells.shape[1]),
        [_cells(column, mark) for column in cells.T],
        np.arange(1, len(lines) + 1),
        lambda row: f"row {lines[row - 1]}",
        decimal=mark,
        guesses={"sheet": sheet.name},
    )
    top.record_in(raw)
    if mark is None:
        raw.note_doubtful_point(cell for cell in cells[:SAMPLE_ROWS].flat if isinstance(cell, str))
    if others:
        raw.note(
            f"Read the sheet {quoted(sheet.name)}, not {quoted_list(others)}.",
            "It alone has the expected columns." if expected.names else "It is the largest.",
            f"For another, set {override('sheet', others[0])}.",
        )
    return raw


def _choose_sheet(
    source: str, book: CalamineWorkbook, wanted: str | None, expected: Expected
) -> tuple[Any, list[str]]:
    """The sheet to read, and the names of those that were passed over."""
    if wanted is not None:
        if not (places := matches(wanted, book.sheet_names)):
            hint = suggest(wanted, book.sheet_names)
            raise InputError(f"{source} has no sheet {quoted(wanted)} (data.sheet). {hint}")
        return book.get_sheet_by_index(places[0], load_merged_cells=False), []
    visible = [
        book.get_sheet_by_name(about.name, load_merged_cells=False)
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
                f"{override('sheet', best[0].name)}."
            )
    chosen = max(best, key=lambda sheet: sheet.height * sheet.width)
    return chosen, [sheet.name for sheet in sheets if sheet is not chosen]


def _has_names(sheet: Any, expected: Expected) -> bool:
    rows = sheet.to_python(nrows=MOST_ROWS_ABOVE)
    hits = [len(expected.hits([spell(cell, None) for cell in row])) for row in rows]
    # A codebook also holds the names, but one in each row.
    return max(hits, default=0) >= min(len(expected.names), 2)


def _cells(column: Any, mark: Mark | None) -> Cells:
    is_number = np.array([type(cell) in (float, int) for cell in column], bool)
    if is_number.any() and set(column[~is_number]) <= GAPS:
        return np.where(is_number, column, np.nan).astype(np.float64)
    return Text.of(column, partial(spell, mark=mark))
