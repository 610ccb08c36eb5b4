"""How often the odds ratios' 95% intervals hold the true coefficient.

python -m benchmarks.coverage [TABLES]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

from gapfit import MeanImputer
from gapfit.inference.odds import odds_ratios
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


def simulated_table(seed, rows=500, visits=1):
    """30% of the predictors' cells are missing at random: by age, and by the outcome.

    Each run of `visits` rows is one patient, who accounts for 80% of the variance.
    """
    random = np.random.default_rng(seed)

    def normal(columns):
        patients = random.normal(size=(rows // visits, columns)).repeat(visits, axis=0)
        return np.sqrt(0.8) * patients + np.sqrt(0.2) * random.normal(size=(rows, columns))

    latent = (normal(6) + 0.8 * normal(1)) / np.hypot(1, 0.8)
    frame = pd.DataFrame(latent[:, :4], columns=["age", "pulse", "weight", "height"])
    frame["smoker"] = np.where(latent[:, 4] > 0.4, "yes", "no")
    frame["pain"] = np.array(["absent", "mild", "severe"])[np.digitize(latent[:, 5], [0.0, 0.7])]
    terms = pd.get_dummies(frame, prefix_sep="=")[list(TRUE_COEFFICIENTS)].astype(float)
    y = special.ndtr(normal(1)[:, 0]) < special.expit(terms @ pd.Series(TRUE_COEFFICIENTS) - 0.6)
    urge = (0.7 * frame["age"] + 0.7 * y).to_numpy()[:, None] + random.logistic(size=(rows, 5))
    is_gap = np.column_stack([np.zeros(rows, bool), urge > np.quantile(urge, 1 - 0.3 * 6 / 5)])
    return frame.mask(is_gap).assign(y=y)


def covered(seed):
    frame, visits = simulated_table(seed), simulated_table(seed, visits=5)
    filled = MeanImputer().set_output(transform="pandas").fit_transform(frame.drop(columns="y"))
    truth, found = np.exp(pd.Series(TRUE_COEFFICIENTS)), {}
    for name, table, group in (
        ("pooled", frame, None),
        ("mean fill", filled.assign(y=frame["y"]), None),
        ("visits, grouped", visits.assign(patient=visits.index // 5), "patient"),
        ("visits, not grouped", visits, None),
    ):
        settings = Settings().updated({"data.target": "y", "data.group": group, "seed": seed})
        odds = odds_ratios(from_frame(table, settings.data), settings).set_index("term")
        odds = odds.reindex(truth.index)
        found[name] = (odds["ci_low"] <= truth) & (truth <= odds["ci_high"])
    return pd.DataFrame(found)


if __name__ == "__main__":
    tables = int(sys.argv[1]) if sys.argv[1:] else 500
    results = pd.concat(Parallel(-1)(delayed(covered)(seed) for seed in range(tables)))
    print(results.groupby(level=0, sort=False).mean().round(3).to_string())
    print(results.mean().round(3).to_string())
