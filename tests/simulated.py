"""Simulated tables whose truth is known. The benchmarks use them too."""

import numpy as np
import pandas as pd
from scipy import special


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
    return found | ({"skill"} if study.choice.baselines[0].standing == "worse" else set())


TRUE_COEFFICIENTS = {
    "age": 0.5,
    "pulse": 0.8,
    "weight": -0.5,
    "height": 0.0,
    "smoker=yes": 0.7,
    "pain=mild": 0.4,
    "pain=severe": 0.9,
}


def simulated_table(seed, rows=500, visits=1, gaps=0.3):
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
    is_gap = np.column_stack([np.zeros(rows, bool), urge > np.quantile(urge, 1 - gaps * 6 / 5)])
    return frame.mask(is_gap).assign(y=y)


def cohort(rows, seed):
    """Deaths that follow age and a marker. Also each row's true log odds."""
    random = np.random.default_rng([seed, 2])
    age, marker = random.uniform(50, 95, rows).round(), random.normal(size=rows).round(2)
    log_odds = (age - 78) / 8 + 0.8 * marker
    frame = pd.DataFrame({"age": age, "marker": marker, "sex": random.choice(["F", "M"], rows)})
    return frame.assign(
        site=random.choice([*"abcde"], rows),
        died=1 * (log_odds + random.logistic(size=rows) > 0),
    ), log_odds
