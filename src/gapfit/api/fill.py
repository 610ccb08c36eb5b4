"""`gapfit.fill`: a data frame without its gaps."""

import warnings
from dataclasses import fields
from typing import Any, overload

import pandas as pd

from gapfit.advice.fill import left_alone, notes, obeyed
from gapfit.filling.draws import Draws, check_draws
from gapfit.filling.fills import best_fills
from gapfit.filling.gaps import IGNORED, TARGET, find_gaps
from gapfit.impute.settings import ImputeSettings
from gapfit.inference.settings import InferenceSettings
from gapfit.model.model import RawRows, as_frame
from gapfit.support.keys import parse
from gapfit.tables.read.frames import raw_frame
from gapfit.tables.settings import DataSettings
from gapfit.tables.write.changes import changes_of
from gapfit.tables.write.frames import changed_frame


@overload
def fill(frame: RawRows, *, draws: None = None, **keys: Any) -> pd.DataFrame: ...
@overload
def fill(frame: RawRows, *, draws: int, **keys: Any) -> list[pd.DataFrame]: ...
def fill(
    frame: RawRows, *, draws: int | None = None, doubtful: bool = False, seed: int = 0, **keys: Any
) -> pd.DataFrame | list[pd.DataFrame]:
    """A copy of the frame in which only the gaps have changed, or a list of `draws` such copies.

    One copy holds each gap's best guess. Draws are multiple imputations, for `pool`. `doubtful`
    also fills suspected codes and slips, and gaps that may mean "does not apply". `keys` are the
    data and impute keys of params.yaml, and `shift`, by their last name: `target="died"` leaves
    that column alone, and `missing={"pulse": [0]}` adds a code for a gap. Warnings name what stays
    empty, and the rules that the fills obey.
    """
    own = {item.name for item in fields(ImputeSettings)}
    inference = parse(InferenceSettings, {"shift": keys.pop("shift", ())}, "inference.")
    impute = parse(ImputeSettings, {k: v for k, v in keys.items() if k in own}, "impute.")
    data = parse(DataSettings, {k: v for k, v in keys.items() if k not in own}, "data.")
    check_draws(draws, impute, inference)
    frame = as_frame(frame)
    gaps = find_gaps(raw_frame(frame, "The data frame", data.decimal), data, bool(draws), doubtful)
    drawn = Draws(gaps, draws, inference, impute.rounds, seed) if draws else None
    tables = list(drawn) if drawn else [best_fills(gaps, impute, seed)]
    unfilled = [left for left in gaps.left if left.gaps and left.reason not in (TARGET, IGNORED)]
    for note in (
        *notes(gaps, tables[0], drawn, data, "doubtful=True"),
        *obeyed(gaps),
        *left_alone(unfilled),
    ):
        warnings.warn(note, stacklevel=2)
    frames = [changed_frame(frame, changes_of(gaps.raw, fills)) for fills in tables]
    return frames if draws else frames[0]
