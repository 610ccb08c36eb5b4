"""Simulated tables with gaps, each with the analysis that draws must get right untold."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.stats import rankdata

ROWS = 600


@dataclass(frozen=True)
class Analysis:
    """`make` adds y, and may recode x. The first of `terms` is the one in question."""

    make: Callable
    terms: Callable
    truth: float
    hidden: str = "x"
    family: type = sm.families.Gaussian
    keys: dict = field(default_factory=dict)

    def table(self, seed, rows=ROWS):
        """One column loses 40% of its cells by the rank of another, and w 15% at random."""
        random = np.random.default_rng([seed, 19])
        normal = 0.75**0.5 * random.normal(size=(rows, 4)) + 0.5 * random.normal(size=(rows, 1))
        frame = pd.DataFrame(normal, columns=list("xzwv")).assign(arm=random.integers(2, size=rows))
        frame = self.make(frame, random)
        rank = rankdata(frame["z" if self.hidden == "y" else "y"]) / rows
        is_hidden = random.logistic(size=rows) < -0.45 + 1.6 * (rank - 0.5)
        frame[self.hidden] = frame[self.hidden].mask(is_hidden)
        return frame.assign(w=frame["w"].mask(random.random(rows) < 0.15))

    def fit(self, frame):
        design = np.column_stack([*self.terms(frame), frame["w"], np.ones(len(frame))]).astype(
            float
        )
        if "group" in self.keys:
            errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame[self.keys["group"]]}}
            return sm.OLS(frame["y"].to_numpy(), design).fit(**errors)
        return sm.GLM(frame["y"].to_numpy(float), design, self.family()).fit()


def measured(effect, **recoded):
    def make(t, random):
        return t.assign(y=effect(t) + 0.5 * t.w + random.normal(size=len(t)), **recoded)

    return make


def yes_or_no(effect, **recoded):
    def make(t, random):
        return t.assign(y=1 * (effect(t) + 0.5 * t.w > random.logistic(size=len(t))), **recoded)

    return make


def visits(t, random):
    patient = np.arange(len(t)) // 3
    effect = random.normal(size=len(t))[patient]
    return t.assign(y=t.x + 0.5 * t.w + effect + 0.6 * random.normal(size=len(t)), patient=patient)


class Visits(Analysis):
    """The question is how much a patient's visits differ: the standard deviation 0.6."""

    def fit(self, frame):
        own = frame[["y", "x", "w"]]
        within = own - own.groupby(frame["patient"]).transform("mean")
        freedom = len(frame) - frame["patient"].nunique() - 2
        spread = np.sqrt(sm.OLS(within["y"], within[["x", "w"]]).fit().ssr / freedom)
        return [spread], [[spread**2 / (2 * freedom)]]


BINOMIAL = sm.families.Binomial

EIGHT = {
    "slope": Analysis(yes_or_no(lambda t: t.x), lambda t: [t.x], 1, family=BINOMIAL),
    "yes/no": Analysis(
        yes_or_no(lambda t: -2 + 3 * (t.x > 0.4), x=lambda t: np.where(t.x > 0.4, "yes", "no")),
        lambda t: [t.x == "yes"],
        3,
        family=BINOMIAL,
    ),
    "skewed": Analysis(
        yes_or_no(lambda t: t.x, x=lambda t: np.exp(t.x)),
        lambda t: [np.log(t.x)],
        1,
        family=BINOMIAL,
    ),
    "x by arm": Analysis(
        measured(lambda t: 0.3 * t.x + t.x * t.arm), lambda t: [t.x * t.arm, t.x, t.arm], 1
    ),
    "x by z": Analysis(
        measured(lambda t: t.x + 0.7 * t.x * t.z), lambda t: [t.x * t.z, t.x, t.z], 0.7, "y"
    ),
    "square": Analysis(measured(lambda t: 0.3 * t.x + 0.7 * t.x**2), lambda t: [t.x**2, t.x], 0.7),
    "square, yes/no outcome": Analysis(
        yes_or_no(lambda t: -1 + 0.8 * t.x**2), lambda t: [t.x**2, t.x], 0.8, family=BINOMIAL
    ),
    "visits": Visits(visits, None, 0.6, "y", keys={"group": "patient"}),
}

# Known weak points of chained equations, on which the method was also developed.
HARDER = {
    "x by z, x hidden": Analysis(
        measured(lambda t: t.x + 0.7 * t.x * t.z), lambda t: [t.x * t.z, t.x, t.z], 0.7
    ),
    "x by arm, yes/no outcome": Analysis(
        yes_or_no(lambda t: 0.3 * t.x + 0.8 * t.x * t.arm),
        lambda t: [t.x * t.arm, t.x, t.arm],
        0.8,
        family=BINOMIAL,
    ),
    "visits, slope": Analysis(visits, lambda t: [t.x], 1, "y", keys={"group": "patient"}),
    "skewed, as it is": Analysis(
        measured(lambda t: 0.5 * np.exp(t.x), x=lambda t: np.exp(t.x)), lambda t: [t.x], 0.5
    ),
}


def smoking(t, random):
    amount = np.where(t.x > -0.25, np.exp(1 + 0.6 * random.normal(size=len(t))), 0).round(1)
    rate = np.exp(0.6 * (amount > 0) + 0.1 * np.minimum(amount, 10) + 0.5 * t.w)
    return t.assign(x=amount, y=random.poisson(rate))


def survival(t, random):
    death = random.exponential(np.exp(-0.7 * t.x - 0.5 * t.w))
    end = random.exponential(2, len(t))
    return t.assign(y=np.minimum(death, end), died=1 * (death < end))


class Survival(Analysis):
    def fit(self, frame):
        return sm.PHReg(frame["y"], frame[["x", "w"]], frame["died"]).fit()


def three_levels(t):
    return np.array(["low", "middle", "high"])[np.digitize(t.x, [-0.5, 0.5])]


# Written after the method was finished, which was not changed for them.
UNSEEN = {
    "hinge": Analysis(
        measured(lambda t: 1.2 * np.maximum(t.x, 0)), lambda t: [np.maximum(t.x, 0), t.x], 1.2
    ),
    "spike at zero, counts": Analysis(
        smoking, lambda t: [t.x > 0, np.minimum(t.x, 10)], 0.6, family=sm.families.Poisson
    ),
    "level by arm": Analysis(
        measured(lambda t: 0.5 * t.arm + (t.x > 0.5) * (0.3 + t.arm), x=three_levels),
        lambda t: [(t.x == "high") * t.arm, t.x == "high", t.x == "low", t.arm],
        1,
    ),
    "survival": Survival(survival, None, 0.7),
}

ALL = EIGHT | HARDER | UNSEEN
