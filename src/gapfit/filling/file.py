"""`gapfit fill`: read a file, fill its gaps, and write it under another name."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gapfit.filling import native, summary, write
from gapfit.filling.cells import filled_frame, placed
from gapfit.filling.draws import Draws, check_draws
from gapfit.filling.fills import Fill, best_fills, model_fills
from gapfit.filling.gaps import Gaps, find_gaps
from gapfit.impute.settings import ImputeSettings
from gapfit.inference.settings import InferenceSettings
from gapfit.model.model import Model
from gapfit.support.errors import InputError
from gapfit.support.progress import progress_bar
from gapfit.support.spreadsheet import inert
from gapfit.support.written import Output
from gapfit.tables.columns.cells import gap_mask, has_fraction
from gapfit.tables.endings import PACKED, UNWRITTEN, check_ending, is_text
from gapfit.tables.load import expected_of
from gapfit.tables.read.formats import existing_file, expected_from, read_raw
from gapfit.tables.read.raw import Raw, Text
from gapfit.tables.read.words import sort_words
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import NUMERIC_GAPS, is_plain_number, quoted_list

LONG_FORM = (".imp", ".id")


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
    force: bool = False,
) -> Filled:
    check_draws(draws, impute, inference)
    table = existing_file(data.source)
    expected = expected_of(model.schema) if model else expected_from(data)
    raw = read_raw(table, data, replace(expected, keeps_bare_rows=True, skips_spacers=not model))
    raw.drop_blank_tail()
    source = copy(raw)  # as it was read, for typing changes `raw`
    source.names, source.columns = list(raw.names), list(raw.columns)
    out = out or _beside(table, source, draws)
    output = Output(out, "fill", force)
    _check_out(output, table, source, draws)
    if model:
        gaps, fills = model_fills(model, raw, data, doubtful)
    else:
        gaps = find_gaps(raw, data, bool(draws), doubtful)
        fills = [] if draws else best_fills(gaps, impute, seed)
    drawn = Draws(gaps, draws, inference, impute.rounds, seed) if draws else None
    if drawn:
        write.write_frames(output, source, _long_form(_as_frame(source, gaps), drawn), gap="NA")
        fills = drawn.first[0]
    else:
        _write(output, source, gaps, fills)
    notes = [*summary.notes(gaps, fills, drawn, data, "--doubtful"), *summary.unpredictable(fills)]
    notes += summary.left_alone(gaps.left)
    if is_text(out) and (guarded := [source.names[place] for place in write.formulas(source)]):
        notes.append(
            f"Put an apostrophe before the text in {quoted_list(guarded)} that a spreadsheet "
            "would run. A workbook or Parquet keeps it as it is."
        )
    return Filled(out, gaps, fills, drawn, notes)


def _write(output: Output, source: Raw, gaps: Gaps, fills: list[Fill]) -> None:
    out = output.path
    is_native = source.native and source.native[0] == out.suffix.lower()
    if is_text(out) and source.rewrite and list(map(inert, source.names)) == source.names:
        write.write_text(output, source, gaps, fills)
    elif is_native and out.suffix.lower() != ".parquet":
        with output.opened() as file:
            native.write_statistical(file, source, gaps, fills)
    else:
        frame = _with_other_rows(filled_frame(_as_frame(source, gaps), gaps, fills), source)
        if not is_native or source.repeated:
            write.write_frames(output, source, [frame], gap="")
            return
        with output.opened() as file:
            native.write_parquet(file, source, frame, [place for place, _ in placed(gaps, fills)])


def _with_other_rows(frame: pd.DataFrame, source: Raw) -> pd.DataFrame:
    """A typed file's rows that are no cases, such as blank ones and totals, go back in place."""
    if not source.original or len(whole := source.original()) == len(frame):
        return frame
    others = (
        whole.iloc[:, : frame.shape[1]]
        .set_axis(frame.columns, axis=1)
        .drop(whole.index[source.rows - 1])
    )
    return pd.concat([frame.set_axis(source.rows - 1), others.replace("", None)]).sort_index()


def _beside(table: Path, source: Raw, draws: int | None) -> Path:
    table = table.resolve() if table.is_dir() else table
    table = table.with_suffix("") if table.suffix.lower() in PACKED else table
    ending = ".xlsx" if "sheet" in source.guesses else source.native[0] if source.native else ".csv"
    if source.rewrite and is_text(table) and table.suffix.lower() not in UNWRITTEN:
        ending = table.suffix
    return table.with_name(f"{table.stem}_draws.csv" if draws else f"{table.stem}_filled{ending}")


def _check_out(output: Output, table: Path, source: Raw, draws: int | None) -> None:
    own = source.native[:1] if source.native and not draws else ()
    check_ending(output.path, tuple(dict.fromkeys((".xlsx", ".parquet", ".gz", *own))))
    if draws and set(LONG_FORM) & set(source.names):
        raise InputError(f"{source.source} has a column .imp or .id, which draws need. Rename it.")
    write.check_fits_sheet(output.path, len(source.rows) * (1 + (draws or 0)), len(source.names))
    output.check(table)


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
