"""`gapfit fill`: read a file, fill its gaps, and write it under another name."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gapfit.filling import summary, write
from gapfit.filling.cells import filled_frame, placed
from gapfit.filling.draws import Draws, check_draws
from gapfit.filling.fills import Fill, best_fills, model_fills
from gapfit.filling.gaps import Gaps, find_gaps
from gapfit.impute.settings import ImputeSettings
from gapfit.inference.settings import InferenceSettings
from gapfit.model.model import Model
from gapfit.support.errors import InputError
from gapfit.support.progress import progress_bar
from gapfit.tables.columns.cells import gap_mask, has_fraction
from gapfit.tables.load import expected_of
from gapfit.tables.read.formats import existing_file, expected_from, read_raw
from gapfit.tables.read.header import Expected
from gapfit.tables.read.raw import Raw, Text
from gapfit.tables.read.words import sort_words
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import NUMERIC_GAPS, is_plain_number, quoted_list

LONG_FORM = (".imp", ".id")
UNWRITTEN = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".arff", ".json", ".jsonl", ".ndjson"),
    *(".sav", ".zsav", ".dta", ".sas7bdat", ".xpt", ".zip", ".bz2", ".xz"),
)


@dataclass(frozen=True)
class Filled:
    out: Path
    gaps: Gaps
    fills: list[Fill]  # of the first draw, if there are several
    draws: Draws | None
    notes: list[str]


def fill_file(
    data: DataSettings,
    impute: ImputeSettings,
    inference: InferenceSettings,
    seed: int,
    out: Path | None = None,
    draws: int | None = None,
    model: Model | None = None,
    doubtful: bool = False,
) -> Filled:
    check_draws(draws, impute, inference)
    table = existing_file(data.source)
    expected = expected_of(model.schema) if model else expected_from(data)
    raw = read_raw(table, data, replace(expected, keeps_bare_rows=True))
    if not model and _has_spacer_rows(raw):
        raw = read_raw(table, data, expected)
    raw.drop_blank_tail()
    source = copy(raw)  # as it was read, for typing changes `raw`
    source.names, source.columns = list(raw.names), list(raw.columns)
    out = out or _beside(table, source, draws)
    _check_out(out, table, source, data, draws)
    if model:
        gaps, fills = model_fills(model, raw, data)
    else:
        gaps = find_gaps(raw, data, bool(draws), doubtful)
        fills = [] if draws else best_fills(gaps, impute, seed)
    drawn = Draws(gaps, draws, inference, impute.rounds, seed) if draws else None
    if drawn:
        write.write_frames(out, source, _long_form(_as_frame(source, gaps), drawn), gap="NA")
        fills = drawn.first[0]
    elif _is_text(out) and source.rewrite and list(map(write.inert, source.names)) == source.names:
        write.write_text(out, source, gaps, fills)
    else:
        write.write_frames(
            out, source, [filled_frame(_as_frame(source, gaps), gaps, fills)], gap=""
        )
    notes = [*summary.notes(gaps, fills, drawn, data, "--doubtful"), *summary.unpredictable(fills)]
    notes += summary.left_alone(gaps.left)
    if _is_text(out) and (guarded := [source.names[place] for place in write.formulas(source)]):
        notes.append(
            f"Put an apostrophe before the text in {quoted_list(guarded)} that a spreadsheet "
            "would run. A workbook or Parquet keeps it as it is."
        )
    return Filled(out, gaps, fills, drawn, notes)


def _has_spacer_rows(raw: Raw) -> bool:
    """Whether its empty rows are no cases, since some column has a value in every other row."""
    if len(raw.names) < 4 or not (is_empty := raw.empty_rows()).any():
        return False
    return any(
        not (gap_mask(own, ())[own.codes] if isinstance(own, Text) else np.isnan(own))[
            ~is_empty
        ].any()
        for own in raw.columns
    )


def _is_text(out: Path) -> bool:
    return out.suffix.lower() not in (".parquet", ".xlsx")


def _beside(table: Path, source: Raw, draws: int | None) -> Path:
    table = table.resolve() if table.is_dir() else table
    if table.suffix.lower() in (".gz", ".bz2", ".xz", ".zip"):
        table = table.with_suffix("")
    ending = table.suffix if source.rewrite or table.suffix == ".parquet" else ".csv"
    if draws or ending.lower() in UNWRITTEN or (source.rewrite and not _is_text(table)):
        ending = ".csv"
    elif "sheet" in source.guesses:
        ending = ".xlsx"
    return table.with_name(f"{table.stem}_{'draws' if draws else 'filled'}{ending}")


def _check_out(out: Path, table: Path, source: Raw, data: DataSettings, draws: int | None) -> None:
    if out.suffix.lower() in UNWRITTEN or out.name.lower().endswith((".xlsx.gz", ".parquet.gz")):
        raise InputError(f"{out} cannot be written. Give --out the ending .csv, .xlsx or .parquet.")
    if out.exists() and (out.samefile(table) or table.resolve() in out.resolve().parents):
        raise InputError(
            f"{out} is the table itself, which is never changed. Choose another --out."
        )
    if draws and set(LONG_FORM) & set(source.names):
        raise InputError(f"{source.source} has a column .imp or .id, which draws need. Rename it.")
    write.check_fits_sheet(out, len(source.rows) * (1 + (draws or 0)), len(source.names))
    if out.exists() and not _is_replaceable(out, source, data):
        raise InputError(
            f"{out} exists, and holds something other than this table. Choose another --out."
        )


def _is_replaceable(out: Path, source: Raw, data: DataSettings) -> bool:
    """Whether it is an earlier output: replacing that loses no column, such as one of notes."""
    if not out.is_file() or not out.stat().st_size:
        return out.is_file()
    for keys in (data, DataSettings()):
        try:
            old = read_raw(out, keys, Expected(keeps_bare_rows=True))
        except InputError:
            continue
        old.drop_blank_tail()
        is_alike = {name.lstrip("'") for name in old.names} <= {*source.names, *LONG_FORM}
        if is_alike and len(old.rows) >= len(source.rows) / 2:
            return True
    return False


def _as_frame(source: Raw, gaps: Gaps) -> pd.DataFrame:
    """The table as it came, in the types that it had or, if it was text, as numbers and text."""
    width, numeric = len(source.names), {own.name for own in gaps.columns if not own.levels}
    if source.original:
        frame = source.original().iloc[source.rows - 1, :width].reset_index(drop=True)
        columns = [_typed(cells) if cells.dtype == object else cells for _, cells in frame.items()]
    else:
        columns = [_column(source, p, name in numeric) for p, name in enumerate(source.names)]
    names = [source.as_written.get(name, name) for name in source.names]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)


def _column(source: Raw, place: int, is_numeric: bool) -> pd.Series:
    cells = source.columns[place]
    if not isinstance(cells, Text):
        return _typed(pd.Series(cells))
    words = [word.strip().replace(source.decimal or ".", ".") for word in cells.words]
    if is_numeric and all(is_plain_number(w) or w.casefold() in NUMERIC_GAPS for w in words):
        return _typed(pd.Series(sort_words(cells, source.decimal, ()).numbers[cells.codes]))
    return pd.Series(pd.array(cells.words, "str").take(cells.codes)).mask(
        gap_mask(cells, ())[cells.codes]
    )


def _typed(cells: pd.Series) -> pd.Series:
    """An empty cell is a gap, and whole numbers are integers."""
    if cells.dtype == object:
        cells = cells.mask(cells.map(lambda cell: isinstance(cell, str) and not cell))
        cells = cells if pd.api.types.infer_dtype(cells) == "integer" else cells.infer_objects()
    if cells.dtype.kind != "f" or has_fraction(cells.to_numpy()) or (cells.abs() >= 2**53).any():
        return cells
    return cells.astype("Int64")


def _long_form(frame: pd.DataFrame, draws: Draws) -> Iterator[pd.DataFrame]:
    """As mice::as.mids reads it: the table with its gaps, then each draw."""

    def numbered(table: pd.DataFrame, number: int) -> pd.DataFrame:
        front = pd.DataFrame({".imp": number, ".id": np.arange(1, len(table) + 1)})
        return pd.concat([front, table], axis=1)

    with progress_bar("Draws", draws.count) as bar:
        for number, fills in enumerate(draws, 1):
            table = filled_frame(frame, draws.gaps, fills)
            if number == 1:  # masking a draw gives its types to the first block, and no gap codes
                is_gap = np.zeros(frame.shape, bool)
                for place, fill in placed(draws.gaps, fills):
                    is_gap[fill.rows, place] = True
                yield numbered(table.mask(is_gap), 0)
            yield numbered(table, number)
            bar.update()
