"""What a model leans on: each column's importance, and the shapes of the leading ones."""

import numpy as np

from gapfit.model.model import Model
from gapfit.study.fitting.plan import narrowed
from gapfit.study.fitting.records import Fit
from gapfit.study.splits import CrossValidation
from gapfit.support.arrays import Floats
from gapfit.support.threads import one_blas_thread
from gapfit.terms.contract import Rows

MOST_ROWS, MOST_CELLS = 10_000, 4_000_000


@one_blas_thread()
def importance(cv: CrossValidation, fit: Fit, model: Model) -> Floats:
    """For each of the table's columns, how far it typically moves the log odds, up or down.

    A pair's share goes half to each of its columns.
    """
    values = narrowed(cv, fit.columns).data.train.values
    count = min(len(values), MOST_ROWS, MOST_CELLS // len(model.design.center))
    values = values[np.arange(count) * len(values) // count]
    x = model.design.matrix(Rows(values, model.filler.fill(values)))
    x -= x.mean(axis=0)
    moves: dict[tuple[int, ...], Floats] = {}
    for term, part in zip(model.design.terms, model.design.parts, strict=True):
        moves[term.sources] = (
            moves.get(term.sources, 0) + x[:, part] @ model.theta[:, 1:][:, part].T
        )
    result = np.zeros(len(cv.data.schema.columns))
    places = np.arange(len(result)) if fit.columns is None else fit.columns
    for sources, move in moves.items():
        result[places[list(sources)]] += abs(move).mean() / len(sources)
    return result.round(6)
