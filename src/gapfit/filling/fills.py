"""What goes into the gaps: the best guess, or a saved model's fills."""

from dataclasses import dataclass, replace

import numpy as np

from gapfit.filling.gaps import Gaps, LeftAlone, Suspects
from gapfit.impute import trees
from gapfit.impute.contract import fit_filler
from gapfit.impute.domain import Domain
from gapfit.impute.mean import typical_values
from gapfit.impute.rules.structure import Structure
from gapfit.impute.settings import DEFAULT_METHODS, ImputeSettings
from gapfit.model.model import Model
from gapfit.support.arrays import Floats, Ints
from gapfit.support.errors import InputError
from gapfit.support.threads import one_blas_thread
from gapfit.tables.columns.values import to_levels
from gapfit.tables.load import values_to_score
from gapfit.tables.new_rows.align import aligned, predictor_places
from gapfit.tables.new_rows.encode import gap_numbers
from gapfit.tables.read.gap_codes import codes_by_column, entries
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.tagged import holds, is_plain_gap
from gapfit.tables.write.changes import NewCells

FEWEST_ROWS, MOST_LEVELS = 2, 120  # of a level that may be guessed, and of such levels
MOST_AVERAGED = 10  # levels of one column, whose shares in the group are inputs
HIDDEN = 0.1  # the share of observed cells on which a method of the user's choice is tried
MINOR = 0.15  # a smaller share of a blend is not named


@dataclass(frozen=True)
class Errors:
    """On hidden cells: the share of wrong levels, or the root mean square error of numbers."""

    own: float
    of_typical: float  # the mean's, or the commonest level's
    are_shares: bool
    cells: int


@dataclass(frozen=True)
class Fill(NewCells):
    """One column's fills, and how they were made."""

    method: str
    errors: Errors | None = None
    certain: int = 0  # how many follow from a rule, or from the group's other rows

    @classmethod
    def of(
        cls, gaps: Gaps, table: Floats, column: int, method: str, errors: Errors | None = None
    ) -> "Fill":
        """A gap that is NaN in `table` too stays empty."""
        rows = np.flatnonzero(gaps.is_gap[:, column] & ~np.isnan(table[:, column]))
        certain = np.count_nonzero(~np.isnan(gaps.structure.values[rows, column]))
        new = gaps.columns[column], rows, table[rows, column], gaps.values[:, column]
        return cls(*new, method, errors, int(certain))


@one_blas_thread()
def best_fills(gaps: Gaps, settings: ImputeSettings, seed: int) -> list[Fill]:
    """By the method that best recovers each column's hidden cells, unless `settings` name one."""
    method = _one_method(settings)
    if not gaps.to_fill:
        return []
    structure = gaps.structure
    values, levels, codes = _for_prediction(structure)
    columns = sorted({*structure.order} & {*gaps.to_fill})
    learned = values if gaps.cases is None else values[gaps.cases]
    if method == "trees":
        filler, trials = trees.learn(learned, levels, columns, seed)
        methods = [_name_blend(own.blend, levels[own.column]) for own in filler.predictors]
        filled = filler.fill(values)
    else:
        trials, methods = _try(method, learned, levels, columns, settings, seed), [method]
        filled = fit_filler(method, learned, levels, settings, seed).fill(values)
        methods *= len(trials)
    proposals = structure.values.copy()
    for j in structure.order:
        cells = filled[:, j]
        proposals[:, j] = (
            codes[j][cells.astype(int)] if levels[j] else Domain.of(values[:, j]).nearest(cells)
        )
    typical = typical_values(learned, levels)[0]
    found = {
        j: (name, _errors(trial, typical[j], values[:, j], structure.values[:, j], levels[j]))
        for j, trial, name in zip(columns, trials, methods, strict=True)
    }
    table = structure.completed(proposals)
    return [Fill.of(gaps, table, j, *found.get(j, ("", None))) for j in gaps.to_fill]


@one_blas_thread()
def model_fills(
    model: Model, raw: Raw, settings: DataSettings, doubtful: bool
) -> tuple[Gaps, list[Fill]]:
    """The gaps, as the model fills them before it scores a row."""
    schema, source, raw = model.schema, raw, aligned(model.schema, raw)
    encoded, places = values_to_score(schema, raw, settings), predictor_places(schema, raw)
    values = encoded.values
    codes = codes_by_column(raw, entries(settings.missing))
    # Notes name a column as the file does.
    names = raw.names if raw.has_header or raw.pairs else source.names
    columns = [replace(own, name=names[p]) for own, p in zip(schema.columns, places, strict=True)]
    left = [
        LeftAlone(name, 0, "as the model does not use them")
        for p, name in enumerate(names)
        if p not in places
    ]
    is_gap, suspects = np.isnan(values), []
    for j, (column, place) in enumerate(zip(columns, places, strict=True)):
        if column.levels:  # a level that the model does not know is a value all the same
            is_gap[:, j] &= doubtful | (
                to_levels(raw, place, (*column.missing, *codes[place])).codes < 0
            )
        elif len(rows := np.flatnonzero(is_gap[:, j] & ~is_plain_gap(values[:, j]))):
            found = [code for code in gap_numbers(column) if holds(values[rows, j], code).any()]
            suspects.append(Suspects(column.name, np.array(found), rows))
            is_gap[rows, j] = doubtful
    to_fill = np.flatnonzero(is_gap.any(axis=0)).tolist()
    new = model.fills(raw, values, is_gap)
    gaps = Gaps(
        replace(raw.with_fields(name=dict(enumerate(names))), findings=tuple(encoded.findings)),
        columns,
        values,
        is_gap,
        to_fill,
        left,
        np.arange(len(values)),
        suspects=suspects,
        fills_doubtful=doubtful,
        is_learned=False,
    )
    return gaps, [Fill(columns[j], new[j].rows, new[j].values, None, model.method) for j in to_fill]


def _one_method(settings: ImputeSettings) -> str:
    if settings.method == DEFAULT_METHODS:
        return "trees"
    if len(settings.method) > 1 or settings.method[0] in ("special", "drop"):
        raise InputError(
            f"impute.method cannot be {', '.join(settings.method)} here. Leave it out, so that "
            "each column's method is chosen, or give one of mean, knn, model or your own."
        )
    return settings.method[0]


def _for_prediction(structure: Structure) -> tuple[Floats, Ints, dict[int, Floats]]:
    """The table to learn from, its levels, and for each category the value behind each level.

    Rare levels become unknown, a column of two numbers becomes a category, and what the other rows
    of a group have on average follows as further columns.
    """
    values, levels, codes = structure.values.copy(), structure.levels.copy(), {}
    for j, cells in enumerate(values.T):
        distinct, counts = np.unique(cells[cells == cells], return_counts=True)
        if levels[j] or (len(distinct) == 2 and j in structure.order):
            commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
            codes[j] = distinct[
                np.sort(commonest[counts[commonest] >= min(FEWEST_ROWS, counts.max())])
            ]
            levels[j] = len(codes[j])
            cells[:] = np.where(np.isin(cells, codes[j]), np.searchsorted(codes[j], cells), np.nan)
    means = []
    for j in structure.varying:
        cells = values[:, j]
        shares = [
            np.where(cells == cells, cells == own, np.nan)
            for own in range(1, min(levels[j], MOST_AVERAGED))
        ]
        means += [
            structure.groups.mean_of_others(own - np.nanmean(own)) for own in shares or [cells]
        ]
    return (
        np.column_stack([values, *means]) if means else values,
        np.pad(levels, (0, len(means))),
        codes,
    )


def _errors(
    trial: trees.Recovery, typical: float, learned: Floats, observed: Floats, levels: int
) -> Errors | None:
    if not len(trial.truth):
        return None
    guesses = [trial.predicted, np.array([typical])]
    guesses = guesses if levels else list(map(Domain.of(learned).nearest, guesses))
    # A rare level is never offered, so the cells that hold one all count as wrong.
    rare = 1 - np.count_nonzero(learned == learned) / np.count_nonzero(observed == observed)
    own, other = (rare + (1 - rare) * trees.error(trial.truth, own, levels) for own in guesses)
    return Errors(own, other, bool(levels), len(trial.truth))


def _name_blend(blend: Floats, levels: int) -> str:
    parts = [
        name
        for name, weight in zip(("trees", "model"), blend, strict=True)
        if weight > MINOR * blend.sum()
    ]
    return " + ".join(parts) or ("commonest" if levels else "mean")


def _try(
    method: str,
    values: Floats,
    levels: Ints,
    columns: list[int],
    settings: ImputeSettings,
    seed: int,
) -> list[trees.Recovery]:
    is_hidden = (np.random.default_rng(seed).random(values.shape) < HIDDEN) & (values == values)
    shown = np.where(is_hidden, np.nan, values)
    filled = fit_filler(method, shown, levels, settings, seed).fill(shown)
    return [trees.Recovery(values[is_hidden[:, j], j], filled[is_hidden[:, j], j]) for j in columns]
