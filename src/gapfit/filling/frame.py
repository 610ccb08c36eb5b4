"""`gapfit.fill`: a data frame without its gaps."""

import warnings
from dataclasses import fields
from typing import Any, overload

import pandas as pd

from gapfit.filling.cells import filled_frame
from gapfit.filling.fills import best_fills, check_draws, drawn_fills
from gapfit.filling.gaps import IGNORED, TARGET, find_gaps
from gapfit.filling.not_applicable import not_applicable
from gapfit.filling.summary import left_alone
from gapfit.impute.settings import ImputeSettings
from gapfit.model.model import RawRows, as_frame
from gapfit.support.keys import parse
from gapfit.tables.read.frames import raw_frame
from gapfit.tables.settings import DataSettings


@overload
def fill(frame: RawRows, *, draws: None = None, seed: int = 0, **keys: Any) -> pd.DataFrame: ...
@overload
def fill(frame: RawRows, *, draws: int, seed: int = 0, **keys: Any) -> list[pd.DataFrame]: ...
def fill(
    frame: RawRows, *, draws: int | None = None, seed: int = 0, **keys: Any
) -> pd.DataFrame | list[pd.DataFrame]:
    """A copy of the frame in which only the gaps have changed, or a list of `draws` such copies.

    One copy holds each gap's best guess. Draws are multiple imputations, for pooling by Rubin's
    rules. `keys` are the data and impute keys of params.yaml, by their last name: `target="died"`
    leaves that column alone, and `missing={"pulse": [0]}` adds a code for a gap. A warning names
    each column that keeps its gaps.
    """
    own = {item.name for item in fields(ImputeSettings)}
    impute = parse(ImputeSettings, {k: v for k, v in keys.items() if k in own}, "impute.")
    data = parse(DataSettings, {k: v for k, v in keys.items() if k not in own}, "data.")
    check_draws(draws, impute)
    frame = as_frame(frame)
    gaps = find_gaps(raw_frame(frame, "The data frame", data.decimal), data, draws is not None)
    unfilled = [left for left in gaps.left if left.gaps and left.reason not in (TARGET, IGNORED)]
    for note in (*left_alone(unfilled), *gaps.notes, *not_applicable(gaps)):
        warnings.warn(note, stacklevel=2)
    if draws is None:
        return filled_frame(frame, gaps, best_fills(gaps, impute, seed))
    return [filled_frame(frame, gaps, own) for own in drawn_fills(gaps, draws, impute.rounds, seed)]
