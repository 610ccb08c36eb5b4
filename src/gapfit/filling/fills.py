"""What goes into the gaps: the best guess, plausible draws, or a saved model's fills."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from gapfit.filling.gaps import Gaps, LeftAlone
from gapfit.impute import trees
from gapfit.impute.contract import fit_filler
from gapfit.impute.domain import Domain
from gapfit.impute.mean import typical_values
from gapfit.impute.multiple import draw_table
from gapfit.impute.settings import DEFAULT_METHODS, ImputeSettings
from gapfit.model.model import Model
from gapfit.support.arrays import Floats, Ints
from gapfit.support.errors import InputError
from gapfit.support.threads import one_blas_thread
from gapfit.tables.columns.align import find_columns
from gapfit.tables.columns.cells import to_levels
from gapfit.tables.load import values_to_score
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Column

MOST_DRAWS = 1000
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
class Fill:
    """The new cells of one column."""

    column: Column
    rows: Ints
    values: Floats  # numbers, or indices of the column's levels
    method: str
    errors: Errors | None = None


@one_blas_thread()
def best_fills(gaps: Gaps, settings: ImputeSettings, seed: int) -> list[Fill]:
    """By the method that best recovers each column's hidden cells, unless `settings` name one."""
    method = _one_method(settings)
    if not gaps.to_fill:
        return []
    values, levels, domains = _for_prediction(gaps)
    if method == "trees":
        filler, trials = trees.learn(values, levels, gaps.to_fill, seed)
        methods = [_name_blend(own.blend, levels[own.column]) for own in filler.predictors]
        filled = filler.fill(values)
    else:
        trials, methods = _try(method, values, levels, gaps.to_fill, settings, seed), [method]
        filled = fit_filler(method, values, levels, settings, seed).fill(values)
        methods *= len(trials)
    typical, fills = typical_values(values, levels)[0], []
    for j, trial, name in zip(gaps.to_fill, trials, methods, strict=True):
        rows, predicted, plain = gaps.rows(j), trial.predicted, typical[j : j + 1]
        cells = filled[rows, j]
        if j in domains and levels[j]:
            cells = domains[j].values[cells.astype(int)]
        elif j in domains:
            cells, predicted, plain = map(domains[j].nearest, (cells, predicted, plain))
        errors = None
        if len(trial.truth):
            # A rare level is never offered, so the cells that hold one all count as wrong.
            rare = 1 - np.count_nonzero(values[:, j] == values[:, j]) / (len(values) - len(rows))
            own, other = (
                rare + (1 - rare) * trees.error(trial.truth, p, levels[j])
                for p in (predicted, plain)
            )
            errors = Errors(own, other, bool(levels[j]), len(trial.truth))
        fills.append(Fill(gaps.columns[j], rows, cells, name, errors))
    return fills


def check_draws(draws: int | None, settings: ImputeSettings) -> None:
    if draws is None:
        return
    if isinstance(draws, bool) or not isinstance(draws, Integral) or not 1 <= draws <= MOST_DRAWS:
        raise InputError(f"draws cannot be {draws!r}. Give 1 to {MOST_DRAWS}; 20 is usual.")
    if settings.method != DEFAULT_METHODS:
        raise InputError("Draws have a method of their own. Leave impute.method out.")


def drawn_fills(gaps: Gaps, count: int, rounds: int, seed: int) -> Iterator[list[Fill]]:
    """`count` proper multiple imputations. A number is drawn from its column's observed cells."""
    for number in range(count):
        if not gaps.to_fill:
            yield []
            continue
        random = np.random.default_rng([seed, 3, number])
        with one_blas_thread():
            drawn = draw_table(gaps.values, gaps.levels, gaps.groups, rounds, random)
        fills = [
            Fill(gaps.columns[j], gaps.rows(j), drawn[gaps.rows(j), j], "drawn")
            for j in gaps.to_fill
        ]
        yield [_unpooled(gaps.raw, own, random) if own.column.pooled else own for own in fills]


@one_blas_thread()
def model_fills(model: Model, raw: Raw, settings: DataSettings) -> tuple[Gaps, list[Fill]]:
    """The cells that the model takes for gaps, as it fills them before it scores a row."""
    schema, written = model.schema, list(raw.names)
    values = values_to_score(schema, raw, settings)
    places = find_columns(schema, raw, list(model.columns))
    if not raw.has_header and not raw.pairs:
        raw.names = written
    columns = [
        replace(own, name=raw.names[p]) for own, p in zip(schema.columns, places, strict=True)
    ]
    left = [
        LeftAlone(name, 0, "as the model does not use them")
        for p, name in enumerate(raw.names)
        if p not in places
    ]
    to_fill = np.flatnonzero(np.isnan(values).any(axis=0)).tolist()
    notes = [f"{own.seen} {own.remedy}" for own in raw.findings]
    gaps = Gaps(raw, columns, values, to_fill, left, np.arange(len(values)), notes)
    filled = model.filler.fill(values)
    return gaps, [
        Fill(columns[j], gaps.rows(j), filled[gaps.rows(j), j], model.method) for j in to_fill
    ]


def _one_method(settings: ImputeSettings) -> str:
    if settings.method == DEFAULT_METHODS:
        return "trees"
    if len(settings.method) > 1 or settings.method[0] in ("special", "drop"):
        raise InputError(
            f"impute.method cannot be {', '.join(settings.method)} here. Leave it out, so that "
            "each column's method is chosen, or give one of mean, knn, model or your own."
        )
    return settings.method[0]


def _for_prediction(gaps: Gaps) -> tuple[Floats, Ints, dict[int, Domain]]:
    """Rare levels become unknown, and a column of two numbers becomes a category."""
    values, levels, domains = gaps.values.copy(), gaps.levels, {}
    for j in gaps.to_fill:
        cells = values[:, j]
        if gaps.columns[j].pooled:
            cells[cells == levels[j] - 1] = np.nan
        elif not levels[j]:
            domains[j] = Domain.of(cells)
            if len(domains[j].values) == 2:
                levels[j], cells[cells == cells] = 2, cells[cells == cells] == domains[j].values[1]
    return values, levels, domains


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
) -> list[trees.Trial]:
    is_hidden = (np.random.default_rng(seed).random(values.shape) < HIDDEN) & (values == values)
    shown = np.where(is_hidden, np.nan, values)
    filled = fit_filler(method, shown, levels, settings, seed).fill(shown)
    return [trees.Trial(values[is_hidden[:, j], j], filled[is_hidden[:, j], j]) for j in columns]


def _unpooled(raw: Raw, fill: Fill, random: np.random.Generator) -> Fill:
    """Where the pool of rare levels was drawn, one of them is, as often as it was observed."""
    *common, _ = fill.column.levels
    found = to_levels(raw, raw.names.index(fill.column.name), fill.column.missing)
    rare = [place for place, name in enumerate(found.names) if name not in common]
    chances, values = found.counts[rare] / found.counts[rare].sum(), fill.values.copy()
    is_pooled = values == len(common)
    values[is_pooled] += random.choice(len(rare), is_pooled.sum(), p=chances)
    levels = (*common, *(found.names[place] for place in rare))
    return replace(fill, column=replace(fill.column, levels=levels, pooled=False), values=values)
