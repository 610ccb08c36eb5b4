"""Two references on the same folds: knowing nothing, and a model that need not be linear."""

from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import ThreadpoolController

from gapfit.study.scoring.score import Losses, held_out_losses
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation, Split
from gapfit.support.arrays import Floats, Ints
from gapfit.support.threads import parallel_map

PRIOR, BOOSTING = "class prior", "gradient boosting"
METRIC_NAMES = {PRIOR: "prior", BOOSTING: "boosting"}
MOST_BOOSTED_ROWS = 100_000


def yardsticks(cv: CrossValidation, settings: Settings) -> dict[str, Losses]:
    labels = cv.data.train.labels

    def cross_validate(predict: Callable[[Ints, Ints], Floats]) -> Losses:
        def log_p(split: Split) -> Floats:
            p = predict(np.flatnonzero(split.training), np.flatnonzero(split.held_out))
            return np.log(np.maximum(p, 1e-15))

        out_of_fold = cv.out_of_fold(parallel_map(log_p, cv.splits, cv.data.train.values.size))
        return held_out_losses(cv, out_of_fold, settings.evaluate.threshold)

    found = {PRIOR: cross_validate(lambda rows, _: np.bincount(labels[rows]) / len(rows))}
    if settings.evaluate.boosting:
        import sklearn.ensemble  # noqa: F401  (loads the OpenMP that is to be limited)

        # The splits share the cores. OpenMP's threads on top of that would only wait for them.
        on_one_thread = partial(ThreadpoolController().select(user_api="openmp").limit, limits=1)

        def boost(rows: Ints, held_out: Ints) -> Floats:
            with on_one_thread():
                return _boost(cv, settings.seed, rows, held_out)

        found[BOOSTING] = cross_validate(boost)
    return found


def _boost(cv: CrossValidation, seed: int, rows: Ints, held_out: Ints) -> Floats:
    from sklearn.ensemble import HistGradientBoostingClassifier

    table, levels = cv.data.train, cv.data.schema.levels
    if len(rows) > MOST_BOOSTED_ROWS:
        rows = np.random.default_rng(seed).choice(rows, MOST_BOOSTED_ROWS, replace=False)
    values = table.values[rows]
    columns = np.flatnonzero(~np.isnan(values).all(axis=0))
    # The defaults suit thousands of rows. On hundreds they overfit, and would flatter gapfit.
    is_small = len(rows) < 2000
    model = HistGradientBoostingClassifier(
        max_iter=30 if is_small else 100,
        max_depth=3 if is_small else None,
        min_samples_leaf=min(20, max(len(rows) // 10, 1)),
        l2_regularization=1.0,
        categorical_features=((levels > 0) & (levels < 255))[columns],
        early_stopping=False,
        random_state=seed,
    ).fit(values[:, columns], table.labels[rows])
    p = np.zeros((len(held_out), len(cv.data.schema.classes)))
    p[:, model.classes_] = model.predict_proba(table.values[held_out][:, columns])
    return p
