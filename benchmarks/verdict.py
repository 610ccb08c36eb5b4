"""How often the verdict is wrong, on simulated tables whose truth is known.

python -m benchmarks.verdict [TABLES]
"""

import sys

import pandas as pd
from joblib import Parallel, delayed

from gapfit import compare
from tests.simulated import claims, noise_table, redundant_table


def on_noise(seed):
    study = compare(noise_table(seed), "y", seed=seed, boosting=False)
    prior, found = study.choice.baselines[0].log_loss, claims(study)
    return {
        "claims a difference": "difference" in found,
        "claims skill": "skill" in found,
        "claims either": bool(found),
        "winner's loss minus the prior's": study.leaderboard["cv_log_loss"][0] - prior,
        "corrected loss minus the prior's": study.choice.expected["value"][0] - prior,
    }


def on_a_real_difference(seed):
    study = compare(redundant_table(seed), "y", seed=seed, boosting=False)
    rivals = {c.candidate.treatment for c in study.choice.strategies if c.standing != "worse"}
    worse = {"mean", "special", "drop"} - rivals  # in every form
    is_model = study.choice.trial.row["impute"] == "model"
    return {
        "chooses model": is_model,
        "and calls mean worse": is_model and "mean" in worse,
        "and calls mean, special and drop worse": is_model and {"mean", "special", "drop"} <= worse,
    }


if __name__ == "__main__":
    tables = int(sys.argv[1]) if sys.argv[1:] else 200
    for trial in (on_noise, on_a_real_difference):
        results = pd.DataFrame(Parallel(-1)(delayed(trial)(seed) for seed in range(tables)))
        print(f"{trial.__name__}, {tables} tables")
        print(results.astype(float).agg(["mean", "sem"]).T.round(4), end="\n\n", flush=True)
