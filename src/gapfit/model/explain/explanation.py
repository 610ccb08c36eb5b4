"""The columns that `gapfit predict --explain` adds."""

import numpy as np
import pandas as pd

from gapfit.model.explain.contributions import Contributions
from gapfit.model.explain.copula import DRAWS, Copula
from gapfit.model.explain.ranges import Ranges
from gapfit.model.explain.reasons import reasons
from gapfit.support.arrays import Floats
from gapfit.support.threads import for_pieces, one_blas_thread
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows

MOST_CELLS = 2**23  # of the contributions that are held at once


@one_blas_thread()
def explanation(
    schema: Schema, contributions: Contributions, copula: Copula | None, rows: Rows, log_p: Floats
) -> pd.DataFrame:
    """What a model of format 1 cannot know stays blank."""
    ranges = None if copula is None else Ranges(schema, contributions, copula)
    step = MOST_CELLS // (len(contributions.parts) * len(contributions.theta))
    blocks = (slice(start, start + step) for start in range(0, max(len(log_p), 1), step))
    tables = (_explain(schema, contributions, ranges, rows.take(own), log_p[own]) for own in blocks)
    return pd.concat(tables, ignore_index=True)


def _explain(
    schema: Schema, contributions: Contributions, ranges: Ranges | None, rows: Rows, log_p: Floats
) -> pd.DataFrame:
    parts = contributions.of(rows)
    known = parts if contributions.is_centred else np.zeros_like(parts)
    table = reasons(schema, list(contributions.parts), rows, known, log_p)

    is_binary, gap_counts = len(schema.classes) == 2, np.isnan(rows.values).sum(axis=1)
    classes = np.full(len(log_p), schema.positive) if is_binary else log_p.argmax(axis=1)
    p = np.exp(np.take_along_axis(log_p, classes[:, None], axis=1))
    ends, to_measure = p.repeat(2, axis=1), np.full(len(p), -1)
    # Rows with as many gaps share their linear algebra.
    incomplete = gap_counts.argsort(kind="stable")[(gap_counts == 0).sum() :]
    if ranges is None:
        ends[incomplete] = np.nan
    elif len(incomplete):

        def piece(part: slice) -> None:
            own = incomplete[part]
            ends[own], to_measure[own] = ranges.of(rows.take(own), parts[own], classes[own])

        cells_per_row = DRAWS * parts.shape[2] * int(gap_counts[incomplete].mean()) // 2
        for_pieces(piece, len(incomplete), cells_per_row)

    # Classes called low or high have taken the usual names.
    prefix = "range" if {"low", "high"} & set(schema.classes) else "p"
    names = np.array([*(column.name for column in schema.columns), None], object)
    return pd.DataFrame(table).assign(
        **{f"{prefix}_low": ends[:, 0], f"{prefix}_high": ends[:, 1]},
        measure_next=pd.Series(names[to_measure], dtype="str"),
    )
