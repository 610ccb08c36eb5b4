"""What a wrong guess costs: held-out log loss, over that of the study with no guess forced.

python -m benchmarks.guesses FOLDER   FOLDER holds CSV files whose class is `target`

The strongest numeric column gets its commonest value taken for a code, or its top 3% for wild.
"""

import sys
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from gapfit import compare
from gapfit.tables.checks.numbers import OddNumbers, odd_numbers

QUICK = {"boosting": False, "repeats": 1}


def as_code(cells):
    return OddNumbers(gap_codes=(float(cells.mode()[0]),))


def as_wild(cells):
    return OddNumbers(wild=tuple(np.unique(cells[cells > cells.quantile(0.97)]).tolist()))


def costs(path):
    warnings.simplefilter("ignore")
    table = pd.read_csv(path)
    train, test = train_test_split(table, test_size=1 / 3, stratify=table.target, random_state=0)

    def studied():
        study = compare(train, "target", **QUICK)
        model = study.model
        return study, log_loss(test["target"], model.predict_proba(test), labels=model.classes_)

    study, loss = studied()
    ranked = (study.cv.data.schema.columns[j] for j in np.argsort(-study.choice.importance))
    name = next(own.name for own in ranked if not own.levels and train[own.name].nunique() > 3)
    found = {"column": name, "loss": loss}
    for guess in (as_code, as_wild):

        def forced(cells, *others, guess=guess):
            is_it = np.array_equal(cells, train[name], equal_nan=True)
            return guess(train[name]) if is_it else odd_numbers(cells, *others)

        with patch("gapfit.tables.columns.kinds.odd_numbers", forced):
            found[guess.__name__] = studied()[1] / loss
    return found


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).glob("*.csv"))
    results = pd.DataFrame(Parallel(-1)(map(delayed(costs), paths)), [own.stem for own in paths])
    results.loc["all"] = np.exp(np.log(results.drop(columns="column")).mean())
    print(results.round(4).to_string())
