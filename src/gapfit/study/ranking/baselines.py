"""References on the same folds: knowing nothing, gradient boosting, and the user's classifiers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from gapfit.impute.contract import fit_filler
from gapfit.impute.settings import ImputeSettings
from gapfit.metrics.folds import stratified_folds
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation, Split
from gapfit.study.trial import Losses, held_out_losses
from gapfit.support import custom
from gapfit.support.arrays import Floats
from gapfit.support.threads import parallel_map
from gapfit.tables.table import Dataset, Schema, Table
from gapfit.terms.contract import Rows
from gapfit.terms.design import LINEAR, fit_design, learn_terms

PRIOR, BOOSTING = "class prior", "gradient boosting"
METRIC_NAMES = {PRIOR: "prior", BOOSTING: "boosting"}
MOST_BOOSTED_ROWS = 100_000
MOST_ROUNDS, MOST_TREES = 200, 600  # a round of many classes grows a tree for each

# From the training rows and the held-out values to probabilities, a column for each class.
Classifier = Callable[[Table, Floats], Floats]


def baselines(cv: CrossValidation, settings: Settings) -> dict[str, Losses]:
    data = cv.data
    predictors: dict[str, Classifier] = {PRIOR: _prior}
    if settings.evaluate.boosting:
        import sklearn.ensemble  # noqa: F401  (loads the OpenMP that is to be limited)

        openmp = ThreadpoolController().select(user_api="openmp")
        predictors[BOOSTING] = partial(_boost, data, settings.seed, openmp)
    for name in settings.evaluate.baselines:
        predictors[name] = partial(_baseline, data, settings, name)

    def log_p(predict: Classifier, split: Split) -> Floats:
        p = predict(data.train.take(split.training), data.train.values[split.held_out])
        return np.log(np.maximum(p, 1e-15))

    def losses(predict: Classifier) -> Losses:
        own = cv if predict is _prior else cv.for_baselines
        by_split = parallel_map(partial(log_p, predict), own.splits, data.train.values.size)
        return held_out_losses(own, own.out_of_fold(by_split), settings.evaluate.cutoff)

    return {name: losses(predict) for name, predict in predictors.items()}


def _prior(training: Table, held_out: Floats) -> Floats:
    counts = np.bincount(training.labels, training.weights)
    return np.tile(counts / counts.sum(), (len(held_out), 1))


def _boost(
    data: Dataset, seed: int, openmp: ThreadpoolController, training: Table, held_out: Floats
) -> Floats:
    """Stops once a fifth of the training rows, which it is not fitted to, gains no more."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    random, n_classes = np.random.default_rng(seed), len(data.schema.classes)
    prior = _prior(training, held_out)
    most_rows = MOST_BOOSTED_ROWS * 2 // n_classes
    if len(training.labels) > most_rows:
        training = training.take(random.choice(len(training.labels), most_rows, replace=False))
    if len(np.unique(training.groups)) < 10:
        return prior
    is_watched = stratified_folds(training.labels, training.groups, 5, random) == 0
    is_watched &= np.isin(training.labels, training.labels[~is_watched])
    fitted, watched = training.take(~is_watched), training.take(is_watched)
    columns = np.flatnonzero(np.fmax.reduce(fitted.values) > np.fmin.reduce(fitted.values))
    if not len(columns) or not is_watched.any():
        return prior
    rows, levels = len(fitted.labels), data.schema.levels[columns]
    model = HistGradientBoostingClassifier(
        max_iter=min(MOST_ROUNDS, MOST_TREES // n_classes),
        max_leaf_nodes=int(np.clip(rows // (50 * n_classes), 4, 31)),
        min_samples_leaf=min(20, max(rows // 10, 1)),
        l2_regularization=1.0,
        categorical_features=(levels > 0) & (levels < 255),
        early_stopping=True,
        n_iter_no_change=5,
        random_state=seed,
    )
    with openmp.limit(limits=1):  # the splits share the cores already
        model.fit(
            fitted.values[:, columns],
            fitted.labels,
            fitted.weights,
            X_val=watched.values[:, columns],
            y_val=watched.labels,
            sample_weight_val=watched.weights,
        )
        # A class that the sample missed keeps its prior.
        prior[:, model.classes_] = model.predict_proba(held_out[:, columns]) * (
            prior[0, model.classes_].sum()
        )
    return prior


def _baseline(
    data: Dataset, settings: Settings, name: str, training: Table, held_out: Floats
) -> Floats:
    """It gets standardised numbers and one-hot levels, with the gaps if it takes them."""
    from sklearn.utils.validation import has_fit_parameter

    key = f"evaluate.baselines.{name}"
    model = custom.build(key, settings.evaluate.baselines[name], settings.seed)
    with custom.blamed(key):
        x, new = plain_matrices(data.schema, training.values, held_out, _takes_gaps(model))
        is_weighted = training.weights is not None and has_fit_parameter(model, "sample_weight")
        model.fit(x, training.labels, **{"sample_weight": training.weights} if is_weighted else {})
        p = np.asarray(model.predict_proba(new), float)
        if p.shape != (len(new), len(data.schema.classes)) or not np.isfinite(p).all():
            raise ValueError("predict_proba gave no probability for some row or class")
    return p


def _takes_gaps(model: Any) -> bool:
    first = model.steps[0][1] if hasattr(model, "steps") else model
    return hasattr(first, "__sklearn_tags__") and first.__sklearn_tags__().input_tags.allow_nan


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
