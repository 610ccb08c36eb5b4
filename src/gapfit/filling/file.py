"""`gapfit fill`: read a file, fill its gaps, and write it under another name."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gapfit.filling.draws import Draws, check_draws
from gapfit.filling.fills import Fill, best_fills, model_fills
from gapfit.filling.gaps import Gaps, find_gaps
from gapfit.impute.settings import ImputeSettings
from gapfit.inference.settings import InferenceSettings
from gapfit.model.model import Model
from gapfit.support.errors import InputError
from gapfit.support.progress import progress_bar
from gapfit.support.written import Output
from gapfit.tables.load import expected_of
from gapfit.tables.read.formats import existing_file, expected_from, read_raw
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.write.changes import changes_of
from gapfit.tables.write.endings import PACKED, UNWRITTEN, check_ending, is_text
from gapfit.tables.write.files import check_fits_sheet, write_frames
from gapfit.tables.write.frames import changed_frame
from gapfit.tables.write.table import frame_of, write_changed
from gapfit.tables.write.text import formulas

LONG_FORM = (".imp", ".id")


@dataclass(frozen=True)
class FilledFile:
    out: Path
    gaps: Gaps
    fills: list[Fill]  # of the first draw, if there are several
    draws: Draws | None
    guarded: list[str]  # the columns in which would-be formulas got an apostrophe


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
) -> FilledFile:
    check_draws(draws, impute, inference)
    table = existing_file(data.source)
    expected = expected_of(model.schema) if model else expected_from(data)
    expected = replace(expected, keeps_bare_rows=True, skips_spacers=not model)
    source = read_raw(table, data, expected).without_blank_tail()
    out = out or _beside(table, source, draws)
    output = Output(out, "fill", force)
    _check_out(output, table, source, draws)
    if model:
        gaps, fills = model_fills(model, source, data, doubtful)
    else:
        gaps = find_gaps(source, data, bool(draws), doubtful)
        fills = [] if draws else best_fills(gaps, impute, seed)
    numeric = {own.name for own in gaps.columns if not own.levels}
    drawn = Draws(gaps, draws, inference, impute.rounds, seed) if draws else None
    if drawn:
        write_frames(output, source, _long_form(frame_of(source, numeric), drawn), gap="NA")
        fills = drawn.first[0]
    else:
        write_changed(output, source, numeric, changes_of(gaps.raw, fills))
    guarded = [source.names[place] for place in formulas(source)] if is_text(out) else []
    return FilledFile(out, gaps, fills, drawn, guarded)


def _beside(table: Path, source: Raw, draws: int | None) -> Path:
    table = table.resolve() if table.is_dir() else table
    table = table.with_suffix("") if table.suffix.lower() in PACKED else table
    origin = source.origin
    ending = ".xlsx" if "sheet" in origin.guesses else origin.native[0] if origin.native else ".csv"
    if source.origin.records and is_text(table) and table.suffix.lower() not in UNWRITTEN:
        ending = table.suffix
    return table.with_name(f"{table.stem}_draws.csv" if draws else f"{table.stem}_filled{ending}")


def _check_out(output: Output, table: Path, source: Raw, draws: int | None) -> None:
    own = source.origin.native[:1] if source.origin.native and not draws else ()
    check_ending(output.path, tuple(dict.fromkeys((".xlsx", ".parquet", ".gz", *own))))
    if draws and set(LONG_FORM) & set(source.names):
        raise InputError(f"{source.source} has a column .imp or .id, which draws need. Rename it.")
    check_fits_sheet(output.path, len(source.rows) * (1 + (draws or 0)), len(source.names))
    output.check(table)


def _long_form(frame: pd.DataFrame, draws: Draws) -> Iterator[pd.DataFrame]:
    """As mice::as.mids reads it: the table with its gaps, then each draw."""

    def numbered(table: pd.DataFrame, number: int) -> pd.DataFrame:
        front = pd.DataFrame({".imp": number, ".id": np.arange(1, len(table) + 1)})
        return pd.concat([front, table], axis=1)

    with progress_bar("Draws", draws.count) as bar:
        for number, fills in enumerate(draws, 1):
            changes = changes_of(draws.gaps.raw, fills)
            table = changed_frame(frame, changes)
            if number == 1:  # masking a draw gives its types to the first block, and no gap codes
                is_gap = np.zeros(frame.shape, bool)
                for change in changes:
                    is_gap[change.new.rows, change.place] = True
                yield numbered(table.mask(is_gap), 0)
            yield numbered(table, number)
            bar.update()
