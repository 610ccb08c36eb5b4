"""The plainest design matrix, for the models that a study only measures itself against."""

import numpy as np

from gapfit.impute.contract import fit_filler
from gapfit.impute.settings import ImputeSettings
from gapfit.support.arrays import Floats
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows
from gapfit.terms.design import LINEAR, fit_design, learn_terms


def plain_matrices(
    schema: Schema, training: Floats, new: Floats, with_gaps: bool = False
) -> tuple[Floats, Floats]:
    """Standardised numbers and one-hot levels. A gap is at its column's mean, or stays NaN."""
    filler = fit_filler("mean", training, schema.levels, ImputeSettings())
    rows = Rows(training, filler.fill(training))
    terms = learn_terms(LINEAR, schema, rows, list(range(training.shape[1])))
    design, x = fit_design(terms, rows, standardize=True)
    x_new = design.matrix(Rows(new, filler.fill(new)))
    if with_gaps:
        sources = np.repeat([term.column for term in terms], [term.width for term in terms])
        x[np.isnan(training)[:, sources]] = x_new[np.isnan(new)[:, sources]] = np.nan
    return x, x_new
