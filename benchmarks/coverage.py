"""How often the odds ratios' 95% intervals hold the true coefficient.

python -m benchmarks.coverage [TABLES]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

from gapfit import MeanImputer
from gapfit.study.odds import odds_ratios
from gapfit.study.settings import Settings
from gapfit.tables.load import from_frame

TRUE_COEFFICIENTS = {
    "age": 0.5,
    "pulse": 0.8,
    "weight": -0.5,
    "height": 0.0,
    "smoker=yes": 0.7,
    "pain=mild": 0.4,
    "pain=severe": 0.9,
}


def simulated_table(seed, rows=500):
    """30% of the predictors' cells are missing at random: by age, and by the outcome."""
    random = np.random.default_rng(seed)
    latent = (random.normal(size=(rows, 6)) + 0.8 * random.normal(size=(rows, 1))) / np.hypot(
        1, 0.8
    )
    frame = pd.DataFrame(latent[:, :4], columns=["age", "pulse", "weight", "height"])
    frame["smoker"] = np.where(latent[:, 4] > 0.4, "yes", "no")
    frame["pain"] = np.array(["absent", "mild", "severe"])[np.digitize(latent[:, 5], [0.0, 0.7])]
    terms = pd.get_dummies(frame, prefix_sep="=")[list(TRUE_COEFFICIENTS)].astype(float)
    y = random.random(rows) < special.expit(terms @ pd.Series(TRUE_COEFFICIENTS) - 0.6)
    urge = (0.7 * frame["age"] + 0.7 * y).to_numpy()[:, None] + random.logistic(size=(rows, 5))
    is_gap = np.column_stack([np.zeros(rows, bool), urge > np.quantile(urge, 1 - 0.3 * 6 / 5)])
    return frame.mask(is_gap).assign(y=y)


def covered(seed):
    frame, settings = simulated_table(seed), Settings().updated({"data.target": "y", "seed": seed})
    filled = MeanImputer().set_output(transform="pandas").fit_transform(frame.drop(columns="y"))
    truth, found = np.exp(pd.Series(TRUE_COEFFICIENTS)), {}
    for name, table in (("pooled", frame), ("mean fill", filled.assign(y=frame["y"]))):
        odds = odds_ratios(from_frame(table, settings.data), settings).set_index("term")
        odds = odds.reindex(truth.index)
        found[name] = (odds["ci_low"] <= truth) & (truth <= odds["ci_high"])
        found[f"{name}, bias"] = np.log(odds["odds_ratio"] / truth)
    return pd.DataFrame(found)


if __name__ == "__main__":
    tables = int(sys.argv[1]) if sys.argv[1:] else 500
    results = pd.concat(Parallel(-1)(delayed(covered)(seed) for seed in range(tables)))
    print(results.groupby(level=0, sort=False).mean().round(3))
    print(results[["pooled", "mean fill"]].mean().round(3).to_string())
