"""How often the odds ratios' 95% intervals hold the true coefficient.

python -m benchmarks.coverage [TABLES [CASE ...]]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

from gapfit import MeanImputer
from gapfit.inference.odds import odds_ratios
from gapfit.study.settings import Settings
from gapfit.tables.load import from_frame
from tests.simulated import TRUE_COEFFICIENTS, simulated_table


def mean_filled(frame):
    imputer = MeanImputer().set_output(transform="pandas")
    return imputer.fit_transform(frame.drop(columns="y")).assign(y=frame["y"])


def surveyed(seed):
    """One class is sampled more often the older a row is, and the weights undo that."""
    frame = simulated_table(seed, rows=1500)
    chance = np.where(frame["y"], 0.15 + 0.5 * special.expit(2 * frame["age"]), 0.3)
    return frame.assign(w=1000 / chance)[np.random.default_rng([seed, 1]).random(1500) < chance]


def visits(seed, gaps=0.3):
    return simulated_table(seed, visits=5, gaps=gaps).assign(patient=np.arange(500) // 5)


def three_visits(seed):
    return simulated_table(seed, rows=900, visits=3).assign(patient=np.arange(900) // 3)


def yes_no(seed):
    """A strong yes/no predictor, 40% of it missing, more often in one class."""
    random = np.random.default_rng(seed)
    z, is_yes = random.normal(size=600), random.random(600) < 0.35
    y = -2 + 3 * is_yes + 0.5 * z > random.logistic(size=600)
    flag = pd.Series(np.where(is_yes, "yes", "no")).mask(y - 0.8 > random.logistic(size=600))
    return pd.DataFrame({"flag": flag, "z": z, "y": y})


def many_levels(seed):
    """Twelve regions, of which every second has 1 added to its log odds."""
    random = np.random.default_rng(seed)
    region = random.integers(12, size=1500)
    z = random.normal(size=1500) + region / 6
    y = -1 + region % 2 + 0.5 * z > random.logistic(size=1500)
    names = pd.Series(region).map("r{}".format).mask(y - 1.3 > random.logistic(size=1500))
    return pd.DataFrame({"region": names, "z": z, "y": y})


# For the cases whose truth is not TRUE_COEFFICIENTS.
TRUTHS = {"yes/no": {"flag=yes": 3}, "12 levels": {f"region=r{n}": 1 for n in range(1, 12, 2)}}
LEVELS = {"inference.reference": ["smoker:no", "pain:absent"]}

# Name: a table for each seed, and the keys that it is read with.
CASES = {
    "pooled": (simulated_table, LEVELS),
    "mean fill": (lambda seed: mean_filled(simulated_table(seed)), LEVELS),
    "80 rows": (lambda seed: simulated_table(seed, rows=80), LEVELS),
    "visits": (visits, {"data.group": "patient", **LEVELS}),
    "visits, no gaps": (partial(visits, gaps=0), {"data.group": "patient", **LEVELS}),
    "300 patients": (three_visits, {"data.group": "patient", **LEVELS}),
    "weighted": (surveyed, {"data.weight": "w", **LEVELS}),
    "yes/no": (yes_no, {}),
    "12 levels": (many_levels, {"inference.reference": "region:r0"}),
}


def covered(case, seed):
    """For each term that got an interval, its estimate, and whether that holds the truth."""
    make, keys = CASES[case]
    settings = Settings().updated({"data.target": "y", **keys})
    data = from_frame(make(seed), settings.data)
    odds = odds_ratios(data, settings.inference, settings.impute.rounds, seed)
    truth = pd.Series(TRUTHS.get(case, TRUE_COEFFICIENTS))
    logs = np.log(odds.set_index("term").reindex(truth.index)[["odds_ratio", "ci_low", "ci_high"]])
    holds = truth.between(logs["ci_low"], logs["ci_high"])
    return pd.DataFrame({"estimate": logs["odds_ratio"], "truth": truth, "holds": holds}).dropna()


if __name__ == "__main__":
    seeds, found = range(int(sys.argv[1]) if sys.argv[1:] else 300), {}
    for case in sys.argv[2:] or CASES:
        results = pd.concat(Parallel(-1)(delayed(covered)(case, seed) for seed in seeds))
        terms = results.groupby(level=0).mean()
        found[case] = {
            "over the truth": terms["estimate"]
            @ terms["truth"]
            / (terms["truth"] @ terms["truth"]),
            "holds it": results["holds"].mean(),
            "worst term": terms["holds"].min(),
            "given": len(results) / len(terms) / len(seeds),
        }
    print(pd.DataFrame(found).T.round(3).to_string())
