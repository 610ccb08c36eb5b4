"""The mean, or the vote, of the nearest rows that have the value (Troyanskaya et al. 2001).

Distance is the mean squared difference over the standardised columns that both rows have.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gapfit.impute.contract import BaseFiller
from gapfit.impute.mean import typical_values
from gapfit.impute.settings import ImputeSettings
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import kernel
from gapfit.support.threads import for_pieces

TILE = 256  # donors that stay in cache while a batch of rows is measured against them
BATCH = 64
MISMATCH = 2.0  # between different levels: the mean squared difference of two standardised numbers


@dataclass(frozen=True)
class Filler(BaseFiller):
    donors: Floats = saved("donors")
    levels: Ints = saved("levels")
    typical: Floats = saved("typical")  # for a row that shares no column with any donor
    spread: Floats = saved("spread")
    neighbors: int = saved("neighbors")

    holds_rows = True

    def fill(self, values: Floats) -> Floats:
        filled = values.copy()
        tiles, neighbors = self._tiles, min(self.neighbors, len(self.donors))
        caps = np.where(self.levels > 0, MISMATCH, np.inf)

        def piece(rows: slice) -> None:
            points = self._points(values[rows])
            nearest = _nearest_donors(points, tiles, caps, neighbors)
            _pool_donors(filled[rows], nearest, self.donors, self.levels, self.typical)

        for_pieces(piece, len(values), max(self.donors.size // 128, values.shape[1] * neighbors))
        return filled

    def describe(self) -> str:
        return (
            f"A gap takes the mean, or the vote, of the {self.neighbors} nearest rows that have "
            f"the value. For this the model holds the predictors of {len(self.donors)} rows."
        )

    def _points(self, values: Floats) -> Floats:
        return (values - self.typical) / np.where(self.levels > 0, 1 / MISMATCH, self.spread)

    @cached_property
    def _tiles(self) -> Floats:
        """The donors as (tiles, columns, TILE), padded with empty rows."""
        padded = np.full((-(-len(self.donors) // TILE) * TILE, len(self.levels)), np.nan)
        padded[: len(self.donors)] = self._points(self.donors)
        return padded.reshape(-1, TILE, len(self.levels)).transpose(0, 2, 1).copy()


def in_words(settings: ImputeSettings) -> str:
    rows = (
        "most similar row" if settings.neighbors == 1 else f"{settings.neighbors} most similar rows"
    )
    return f"fill each gap from the {rows}"


def fit(values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    typical, spread = typical_values(values, levels)
    random = np.random.default_rng(seed)
    key_weights = random.random(len(levels)) / spread
    if len(values) > settings.max_donors:
        values = values[random.choice(len(values), settings.max_donors, replace=False)]
    # Order donors by content: the order of a sorted file would give their labels away.
    keys = np.nan_to_num((values - typical) * key_weights, nan=0.1).sum(axis=1)
    donors = values[np.argsort(keys, kind="stable")]
    return Filler(donors, levels, typical, spread, settings.neighbors)


@kernel
def _nearest_donors(points: Floats, tiles: Floats, caps: Floats, neighbors: int) -> Ints:
    """For each gap, row by row: the nearest donors that have its column, or −1."""
    rows, width = points.shape
    columns = np.empty((rows, width), np.int64)  # a row's observed columns, then its gaps
    observed = np.zeros(rows, np.int64)
    first_gap = np.zeros(rows + 1, np.int64)
    for i in range(rows):
        gaps = 0
        for j in range(width):
            if points[i, j] == points[i, j]:
                columns[i, observed[i]] = j
                observed[i] += 1
            else:
                columns[i, width - 1 - gaps] = j
                gaps += 1
        first_gap[i + 1] = first_gap[i] + gaps
    nearest = np.full((first_gap[rows], neighbors), -1)
    distances = np.full((first_gap[rows], neighbors), np.inf)
    radius = np.full(rows, np.inf)  # no donor beyond it can improve any of the row's gaps
    distance, shared = np.empty(TILE), np.empty(TILE)
    for batch in range(0, rows, BATCH):
        for number in range(len(tiles)):
            tile = tiles[number]
            for i in range(batch, min(batch + BATCH, rows)):
                if observed[i] == width:
                    continue
                _measure(points[i], columns[i, : observed[i]], tile, caps, distance, shared)
                limit = radius[i]
                for t in range(TILE):
                    if not distance[t] < limit:
                        continue
                    limit = 0.0
                    for gap in range(first_gap[i], first_gap[i + 1]):
                        offered = tile[columns[i, width - 1 - gap + first_gap[i]], t]
                        place = neighbors - 1
                        if offered == offered and distance[t] < distances[gap, place]:
                            while place and distance[t] < distances[gap, place - 1]:
                                distances[gap, place] = distances[gap, place - 1]
                                nearest[gap, place] = nearest[gap, place - 1]
                                place -= 1
                            distances[gap, place] = distance[t]
                            nearest[gap, place] = number * TILE + t
                        limit = max(limit, distances[gap, neighbors - 1])
                radius[i] = limit
    return nearest


@kernel
def _measure(
    point: Floats, columns: Ints, tile: Floats, caps: Floats, distance: Floats, shared: Floats
) -> None:
    """One row's distance to each donor of a tile; NaN where they share no column."""
    for t in range(TILE):
        distance[t] = shared[t] = 0.0
    last = len(columns) - 1
    # Four columns a pass keep the sums in registers. NaN pads the last pass.
    for at in range(0, len(columns), 4):
        a, b = columns[at], columns[min(at + 1, last)]
        c, d = columns[min(at + 2, last)], columns[min(at + 3, last)]
        own = (
            point[a],
            point[b] if at + 1 <= last else np.nan,
            point[c] if at + 2 <= last else np.nan,
            point[d] if at + 3 <= last else np.nan,
        )
        cap = caps[a], caps[b], caps[c], caps[d]
        for t in range(TILE):
            total, count = distance[t], shared[t]
            theirs = tile[a, t], tile[b, t], tile[c, t], tile[d, t]
            for n in range(4):
                square = (own[n] - theirs[n]) * (own[n] - theirs[n])
                is_shared = square == square
                total = total + (square if square < cap[n] else cap[n]) if is_shared else total
                count = count + 1.0 if is_shared else count
            distance[t], shared[t] = total, count
    for t in range(TILE):
        distance[t] /= shared[t]


@kernel
def _pool_donors(
    filled: Floats, nearest: Ints, donors: Floats, levels: Ints, typical: Floats
) -> None:
    gap = 0
    for i in range(len(filled)):
        for j in range(len(levels)):
            if filled[i, j] == filled[i, j]:
                continue
            found, total, most_votes = 0, 0.0, 0
            filled[i, j] = typical[j]
            for donor in nearest[gap]:
                if donor < 0:
                    break
                found, total = found + 1, total + donors[donor, j]
                if not levels[j]:
                    filled[i, j] = total / found
                    continue
                votes = 0
                for other in nearest[gap]:
                    votes += other >= 0 and donors[other, j] == donors[donor, j]
                if votes > most_votes:  # so a tie goes to the nearer donor
                    filled[i, j], most_votes = donors[donor, j], votes
            gap += 1
