"""How often the verdict is wrong, on simulated tables whose truth is known.

python -m benchmarks.verdict [TABLES]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from gapfit import compare


def noise_table(seed):
    """Labels that have nothing to do with the columns, on tables of varied size and balance."""
    random = np.random.default_rng([seed, 0])
    rows, columns = random.integers(80, 400), random.integers(3, 12)
    values = random.normal(2, 1, (rows, columns)) + random.normal(size=(rows, 1))
    frame = pd.DataFrame(values).add_prefix("x").assign(kind=random.choice(list("abc"), rows))
    frame = frame.mask(random.random(frame.shape) < random.uniform(0.05, 0.3))
    return frame.assign(y=random.random(rows) < random.uniform(0.25, 0.5))


def redundant_table(seed, rows=400):
    """The class follows the small difference between two sets of near-copies.

    Only a fill that uses the other columns keeps that difference, so `model` is truly much better
    than `mean`, `special` and `drop`.
    """
    random = np.random.default_rng([seed, 1])
    signal, nuisance = random.normal(size=(2, rows, 1))
    first = signal + 3 * nuisance + 0.2 * random.normal(size=(rows, 3))
    second = 3 * nuisance + 0.2 * random.normal(size=(rows, 3))
    frame = pd.DataFrame(np.hstack([first, second]) + 10).add_prefix("x")
    frame = frame.mask(random.random(frame.shape) < 0.25)
    return frame.assign(y=3 * signal[:, 0] + random.logistic(size=rows) > 0)


def claims(study):
    """What the verdict asserts: a difference between strategies, or skill over the prior."""
    found = {"difference" for c in study.choice.strategies if c.standing in ("worse", "better")}
    return found | ({"skill"} if study.choice.yardsticks[0].standing == "worse" else set())


def on_noise(seed):
    study = compare(noise_table(seed), "y", seed=seed, boosting=False)
    prior, found = study.choice.yardsticks[0].log_loss, claims(study)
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
