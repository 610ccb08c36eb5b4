"""The shapes of the columns and pairs that a model leans on most.

Everything is in log odds against the average training row, toward the positive class of two.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gapfit.study.fitting.effects import Effects
from gapfit.support.arrays import Floats, Ints
from gapfit.tables.tagged import holds, is_plain_gap
from gapfit.terms.contract import Rows
from gapfit.terms.curve import Curve

MOST_LINES, MOST_SHAPES, MOST_PAIRS = 4, 8, 4
LINE_POINTS, GRID_POINTS, GRID_LEVELS, BINS = 21, 10, 16, 40
LEAST_BEND = 0.15  # log odds, and a third of the whole shape, and twice its own standard error


@dataclass(frozen=True)
class Shape:
    column: str
    # role, value, place, class, log_odds, low, high. The role is "point" on a number's line,
    # "level", "code" for a possible code, or "gap". A number's place runs from 0 to 1.
    # Of many classes it holds the few that the column moves most, the most moved first.
    table: pd.DataFrame
    shares: Floats  # of the rows: in equal bins of place or, for a category, by level
    is_stretched: bool  # places are spread by the rows, because a long tail would hide the rest


@dataclass(frozen=True)
class PairShape:
    columns: tuple[str, ...]
    outcome: str  # the class that it moves most
    grid: pd.DataFrame  # what the two add to their own shapes; NaN where no row is near
    left_out: int  # rare levels


@dataclass(frozen=True)
class Shapes:
    singles: list[Shape]  # the most important first
    pairs: list[PairShape]
    pair_count: int
    bent: tuple[str, ...]  # the numeric columns whose shape is clearly no straight line


def shapes(effects: Effects, form: str) -> Shapes:
    model = effects.model
    ranked = np.argsort(-effects.importance, kind="stable").tolist()
    most = MOST_LINES if form == "linear" else MOST_SHAPES
    leading = [column for column in ranked if effects.sizes.get((column,))][:most]
    # Of many classes, each gets the column that moves it most, however little that matters overall.
    columns = [sources[0] for sources in effects.sizes if len(sources) == 1]
    moves = np.array([abs(effects.moves((column,))).mean(axis=0) for column in columns]).round(9)
    favourites = []
    if columns:  # rather one that moves no other class more
        moves += moves.max() * (moves == moves.max(axis=1, keepdims=True))
        favourites = [columns[place] for place in moves.argmax(axis=0)[:MOST_SHAPES]]
    leading = [own for own in ranked if own in leading or own in favourites]
    pairs = sorted((s for s in effects.sizes if len(s) == 2), key=lambda s: -effects.sizes[s])
    curves = [term for term in model.design.terms if isinstance(term, Curve)]
    return Shapes(
        [
            _shape(effects, own, [k for k, f in enumerate(favourites) if f == own])
            for own in leading
        ],
        [_pair(effects, sources) for sources in pairs[:MOST_PAIRS]],
        len(pairs),
        tuple(term.label(model.schema) for term in curves if _is_bent(effects, term)),
    )


def _shape(effects: Effects, column: int, outputs: list[int]) -> Shape:
    about, cells = effects.model.schema.columns[column], effects.rows.values[:, column]
    is_gap = np.isnan(cells)
    seen = cells[~is_gap & ~np.isin(cells, about.doubtful)]
    points = (
        np.arange(len(about.levels), dtype=float)
        if about.levels
        else _points(effects, column, seen)
    )
    # Flags look at a cell as it came. A point of the line must raise none, not even at a doubtful
    # value, so it comes as infinity.
    came = np.concatenate([np.full(len(points), np.inf), about.doubtful])
    filled = np.concatenate([points, about.doubtful])
    roles = ["level" if about.levels else "point"] * len(points) + ["code"] * len(about.doubtful)
    probes = effects.rows.take(np.zeros(len(came), np.int64))
    probes.values[:, column], probes.filled[:, column] = came, filled
    x = effects.matrix(Rows(probes.values, probes.filled))
    shown = [*about.untamed(points).round(9), *about.doubtful]
    kinds = [("code", code, holds(cells, code)) for code in about.gap_codes]
    for role, code, rows in (*kinds, ("gap", None, is_plain_gap(cells))):
        if rows.any():
            x, roles = np.vstack([x, effects.x[rows].mean(axis=0)]), [*roles, role]
            filled = np.append(filled, effects.rows.filled[rows, column].mean())
            shown.append(filled[-1].round(9) if code is None else code)

    places, is_stretched = (points - points[0]) / (np.ptp(points) or 1), False
    values: list[str] | list[float]
    if about.levels:
        values = [*about.levels, ""][: len(roles)]
        shares = np.bincount(seen.astype(int), minlength=len(points))
    else:
        values, is_stretched = shown, _is_crowded(seen, points)
        is_stretched |= len(points) > 4 and bool((about.untamed(points) != points).any())
        places = np.linspace(0, 1, len(points)) if is_stretched else places
        shares, _ = np.histogram(np.interp(seen, points, places).round(9), BINS, (0, 1))
    own, parts = effects.places[column,], []
    spots = {"role": roles, "value": values, "place": np.interp(filled, points, places)}
    for output in dict.fromkeys([*effects.outputs((column,)), *outputs]):
        middle = x[:, own] @ effects.theta[output, own]
        half_width = 2 * np.sqrt(effects.variances(x[:, own], own, output))
        band = {"log_odds": middle, "low": middle - half_width, "high": middle + half_width}
        parts.append(pd.DataFrame(spots | {"class": effects.outcome(output)} | band))
    table = pd.concat(parts, ignore_index=True).round(dict.fromkeys(["place", *band], 5))
    return Shape(about.name, table, (shares / len(cells)).round(6), is_stretched)


def _points(effects: Effects, column: int, seen: Floats) -> Floats:
    for term in effects.model.design.terms:
        if isinstance(term, Curve) and term.column == column:
            return np.array(term.knots)
    shares = np.linspace(0, 1, LINE_POINTS)
    return np.unique(np.quantile(seen if len(seen) else [0.0], shares, method="nearest"))


def _is_crowded(seen: Floats, points: Floats) -> bool:
    """Whether most rows would fall into a fifth of an even axis."""
    return len(points) > 4 and bool(np.ptp(np.quantile(seen, [0.2, 0.8])) < np.ptp(points) / 5)


def _pair(effects: Effects, sources: tuple[int, ...]) -> PairShape:
    model, own = effects.model, effects.places[sources]
    term = next(term for term in model.design.terms if term.sources == sources)
    output = effects.outputs(sources)[0]
    grid = term.at_points(model.schema) @ (effects.theta[output, own] / model.design.scale[own])
    kept, nearest, labels, left_out = [], [], [], 0
    for source, axis in zip(sources, term.axes(model.schema), strict=True):
        cells = effects.rows.filled[:, source]
        if model.schema.columns[source].levels:
            counts = np.bincount(cells.astype(int))
            places = np.argsort(-counts, kind="stable")[: min(GRID_LEVELS, (counts > 0).sum())]
            left_out += int((counts > 0).sum()) - len(places)
            kept.append(np.sort(places))
            nearest.append(cells[:, None] == kept[-1])
        else:
            kept.append(_where_rows_are(np.array(axis), cells))
            distances = abs(cells[:, None] - np.array(axis)[kept[-1]])
            nearest.append(distances == distances.min(axis=1, keepdims=True))
        labels.append([axis[place] for place in kept[-1]])
        if not model.schema.columns[source].levels:
            labels[-1] = model.schema.columns[source].untamed(np.array(labels[-1])).tolist()
    has_rows = nearest[0].T @ nearest[1]
    shown = np.where(has_rows, grid[np.ix_(*kept)], np.nan).round(5)
    names = tuple(model.schema.columns[source].name for source in sources)
    return PairShape(
        names, effects.outcome(output), pd.DataFrame(shown, labels[0], labels[1]), left_out
    )


def _where_rows_are(knots: Floats, cells: Floats) -> Ints:
    """The places of a few knots. Again and again, the inner one that fewest rows lie near goes."""
    places = np.arange(len(knots))
    while len(places) > GRID_POINTS:
        middles = (knots[places[1:]] + knots[places[:-1]]) / 2
        rows = np.bincount(np.searchsorted(middles, cells), minlength=len(places))
        places = np.delete(places, 1 + rows[1:-1].argmin())
    return places


def _is_bent(effects: Effects, curve: Curve) -> bool:
    cells, own = effects.rows.values[:, curve.column], effects.places[curve.column,]
    inside = (cells >= curve.knots[0]) & (cells <= curve.knots[-1])
    if len(curve.knots) == 2 or len(np.unique(cells[inside])) < 3:
        return False
    x, line = effects.x[:, own][inside], cells[inside] - cells[inside].mean()
    x = x - x.mean(axis=0)
    bends = x - np.outer(line, line @ x / (line @ line))
    for output in effects.outputs(curve.sources):
        weights = effects.theta[output, own]
        error = np.sqrt(effects.variances(bends, own, output).mean())
        if (bends @ weights).std() > max(LEAST_BEND, (x @ weights).std() / 3, 2 * error):
            return True
    return False
