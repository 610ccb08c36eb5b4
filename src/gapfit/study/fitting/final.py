"""A candidate's fit on all training rows, as a model of raw rows."""

from gapfit.model.model import Model
from gapfit.study.fitting.fill import final_filler
from gapfit.study.fitting.plan import narrowed
from gapfit.study.fitting.records import Fit
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation


def final_model(cv: CrossValidation, settings: Settings, fit: Fit) -> Model:
    assert fit.design and fit.theta is not None
    own, method = narrowed(cv, fit.columns), fit.candidate.method
    filler = final_filler(own, settings, method)
    fitted = own.data.schema, method, filler, fit.design, fit.theta, settings.evaluate.cutoff
    return Model.build(*fitted, own.data.train.values, None)
