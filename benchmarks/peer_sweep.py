"""A Hydra app of scikit-learn pipelines that logs with MLflow's fluent calls."""

import os
import time
from functools import cache

import hydra
from hydra.core.config_store import ConfigStore

ConfigStore.instance().store("job", {"method": "mean", "solver": "sag", "l2": 1.0, "empty": False})


@cache
def horses():
    from gapfit.datasets.load import load
    from gapfit.study.settings import Settings
    from gapfit.study.splits import prepare

    return prepare(load(Settings().data), Settings())


@hydra.main(config_name="job", version_base="1.3")
def job(config):
    if config.empty:
        return
    import mlflow
    import numpy as np
    from sklearn.model_selection import cross_validate

    from benchmarks.pipelines import Candidate, coded, same_folds
    from gapfit.study.settings import Settings

    x, y, is_category = coded(horses().data)
    solver = "newton-cholesky" if config.solver == "newton" else config.solver
    model, began = Candidate(is_category, config.method, False, config.l2, solver), time.time()
    scoring = ["neg_log_loss", "accuracy", "roc_auc", "neg_brier_score", "balanced_accuracy"]
    scores = cross_validate(model, x, y, cv=same_folds(horses()), scoring=scoring)
    model.fit(x, y)
    if not mlflow.active_run():
        mlflow.start_run()
    # It draws no cost curve, writes no report and saves no model, all of which gapfit does.
    with mlflow.start_run(nested=True):
        mlflow.log_params(Settings().as_cells() | dict(config))
        mlflow.log_metrics({name: np.mean(values) for name, values in scores.items()})
        mlflow.log_metric("fit_seconds", time.time() - began)
        mlflow.log_text("\n".join(map(str, model.model_[-1].coef_[0])), "theta.csv")


if __name__ == "__main__":
    os.environ["MLFLOW_TRACKING_URI"] = "sqlite:///peer.db"
    job()
