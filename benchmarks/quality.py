"""The default study's model against CatBoost and InterpretML's EBM: held-out loss and CPU time.

    python -m benchmarks.quality FOLDER [--peers CSV] [--time] [--only TABLE ...]

FOLDER holds CSV files whose last column is `target`. A third of each is held out: five times under
1,000 rows, three times under 3,000, else once. The peers' losses come from `--peers`, with the
columns table, catboost and ebm, and perhaps others; without it they are computed, which takes
hours. `--time` fits CatBoost on each table's first split, and EBM on the smallest tables.
"""

import argparse
import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from benchmarks.timing import table
from gapfit import compare
from gapfit.study.fitting.fill import fill_split
from gapfit.study.fitting.plan import plan_forms
from gapfit.study.fitting.split_fit import fit_split, with_gaps_filled
from gapfit.study.settings import Settings
from gapfit.study.splits import prepare
from gapfit.tables.load import from_frame

EBM_SECONDS = 120  # once its fits have taken this long, it is timed on no further table


def splits(path):
    rows = pd.read_csv(path, dtype={"target": str})
    for seed in range(5 if len(rows) < 1000 else 3 if len(rows) < 3000 else 1):
        yield train_test_split(rows, test_size=1 / 3, stratify=rows["target"], random_state=seed)


def predictors(rows):
    """As the peers take them: a gap among words is a word."""
    x = rows.drop(columns="target")
    words = x.select_dtypes(exclude="number").columns
    return x.assign(**{name: x[name].fillna("missing").astype(object) for name in words})


def study(training):
    return compare(training, "target", boosting=False).model


def one_curves_fit(training):
    """From the frame to the weights: typing, chained filling, knots, variances and pairs."""
    keys = {"data.target": "target", "train.form": "curves", "train.solver": "newton"}
    settings = Settings().updated(keys | {"impute.method": "model", "impute.indicator": True})
    cv = prepare(from_frame(training, settings.data), settings)
    (plan,) = plan_forms(cv, settings, cv.final).values()
    filled = fill_split(cv, settings, "model", cv.final)
    rows = with_gaps_filled(cv.data.train, filled.fills)
    return fit_split(cv, settings, cv.final, filled, rows, plan.recipe, flags=True)


def catboost(training):
    from catboost import CatBoostClassifier

    x = predictors(training)
    words = list(x.select_dtypes(exclude="number"))
    model = CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False)
    return model.fit(x, training["target"], cat_features=words)


def ebm(training):
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(outer_bags=4, n_jobs=1)
    return model.fit(predictors(training), training["target"])


def timed(fit, training):
    began = time.process_time()
    return fit(training), time.process_time() - began


def loss_and_seconds(fit, path):
    losses, seconds = [], []
    for training, test in splits(path):
        model, spent = timed(fit, training)
        p = model.predict_proba(test if fit is study else predictors(test))
        losses.append(log_loss(test["target"], p, labels=model.classes_.astype(str)))
        seconds.append(spent)
    return np.mean(losses), seconds[0]


def measure(paths, peers, with_times):
    """A row for each table: our loss, and our figures over the peers'."""
    ebm_seconds = 0
    for path in paths:
        loss, seconds = loss_and_seconds(study, path)
        if peers is None:
            theirs = {fit.__name__: loss_and_seconds(fit, path)[0] for fit in (catboost, ebm)}
        else:
            theirs = peers.loc[path.stem].to_dict()
        row = {"log loss": loss, "CPU seconds": seconds}
        row |= {f"loss / {name}": loss / value for name, value in theirs.items()}
        if with_times:
            training, _ = next(splits(path))
            row["study's CPU / catboost"] = seconds / timed(catboost, training)[1]
            if ebm_seconds < EBM_SECONDS and training["target"].nunique() == 2:
                spent = timed(ebm, training)[1]
                ebm_seconds += spent
                row["one fit's CPU / ebm"] = timed(one_curves_fit, training)[1] / spent
        yield pd.Series(row, name=path.stem)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--only", nargs="+")
    asked = parser.parse_args(arguments)
    warnings.simplefilter("ignore")
    paths = sorted(asked.folder.glob("*.csv"), key=lambda path: path.stat().st_size)
    paths = [path for path in paths if not asked.only or path.stem in asked.only]
    peers = asked.peers and pd.read_csv(asked.peers, index_col="table")
    # Imports and compiling are not what is timed.
    warm_up = table(1000, columns=4, categorical=1).rename(columns={"y": "target"})
    compare(
        warm_up.assign(target=warm_up["x1"] * warm_up["x2"] > 0),
        "target",
        repeats=1,
        boosting=False,
    )
    rows = pd.DataFrame(measure(paths, peers, asked.time))
    summary = pd.DataFrame({"geometric mean": np.exp(np.log(rows).mean()), "worst": rows.max()})
    print(pd.concat([rows, summary.T]).to_string(float_format="{:.3f}".format, na_rep=""))


def quality():
    """For `make bench`: quality/ in the folder TABLES, with quality-peers.csv if that is there."""
    if "TABLES" in os.environ:
        peers = Path(os.environ["TABLES"], "quality-peers.csv")
        known = ["--peers", str(peers)] if peers.exists() else []
        main([str(peers.with_name("quality")), "--time", *known])


if __name__ == "__main__":
    main()
