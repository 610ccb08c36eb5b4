"""Whether the promised loss holds on fresh rows, when a trap is planted in a simulated table.

python -m benchmarks.traps [SEEDS] [TRAP ...] [key=value ...]

Each trap gives a training table and fresh rows from the same source. Gap codes and typos also
give both without the fault: with plain gaps, or with the right numbers. Columns get random names.
"""

import json
import sys
import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import log_loss

from gapfit import compare

FRESH = 3000


class Trap(NamedTuple):
    train: pd.DataFrame
    fresh: pd.DataFrame
    column: str | None = None  # that the verdict or a finding must name
    clean: tuple[pd.DataFrame, pd.DataFrame] | None = None


def patients(random, rows):
    """Independent rows. The class depends most on `lab`."""
    z = random.normal(size=(rows, 4))
    frame = pd.DataFrame(
        {
            "lab": (120 + 24 * z[:, 0]).round(),
            "age": (55 + 11 * z[:, 1]).round(),
            "scale": np.clip((3 + 1.2 * z[:, 2]).round(), 1, 5),
            "marker": np.exp(1 + 0.6 * z[:, 3]).round(2),
        }
    )
    frame["age"] = frame["age"].mask(random.random(rows) < 0.1)
    return frame.assign(y=(z @ [1.3, 0.5, 0.7, 0.4] + random.logistic(size=rows) > 0) * 1)


def both(random, change=None):
    """A training table of 300 to 900 rows, and fresh rows."""
    frames = patients(random, random.integers(300, 900)), patients(random, FRESH)
    return tuple(map(change, frames)) if change else frames


def gap_codes(random, codes):
    share = random.uniform(0.05, 0.25)

    def with_gaps(frame):
        hidden = {name: frame[name].mask(random.random(len(frame)) < share) for name in codes}
        return frame.assign(**hidden)

    def with_codes(frame):
        return frame.fillna({c: pd.Series(random.choice(codes[c], len(frame))) for c in codes})

    clean = both(random, with_gaps)
    return Trap(*map(with_codes, clean), next(iter(codes)), clean)


def typos(random, column):
    train, fresh = both(random)
    dirty, rows = train.copy(), random.choice(len(train), random.integers(2, 7), replace=False)
    dirty.loc[rows, column] *= random.choice([10, 11, 100], len(rows))
    return Trap(dirty, fresh, column, (train, fresh))


def visits(random, cases, spell, each, columns):
    """Each case has a class and a level in each column, but the columns say little of the class."""
    case = np.repeat(np.arange(cases), random.integers(2, 2 * each - 1, cases))
    levels = random.normal(size=(cases, columns))
    labels = 0.5 * levels[:, 0] + random.logistic(size=cases) > 0
    values = levels[case] + 0.4 * random.normal(size=(len(case), columns))
    frame = pd.DataFrame(values.round(2)).add_prefix("v").mask(random.random(values.shape) < 0.05)
    frame = frame.assign(key=spell(random, cases)[case], y=labels[case] * 1)
    return frame.sample(frac=1, random_state=random, ignore_index=True)


def serial(random, cases):
    return 100 + random.permutation(cases)


def long_numbers(random, cases):
    return 4 * 10**18 + random.choice(10**6, cases, replace=False)


def words(random, cases):
    return np.array([random_name(random) for _ in range(cases)])


def with_placeholder(random, cases):
    return serial(random, cases) * (random.random(cases) > 0.12)


def identifier(random, spell, each=5, columns=20):
    train = visits(random, random.integers(50, 120), spell, each, columns)
    return Trap(train, visits(random, FRESH // 2, spell, 2, columns), "key")


def two_identifiers(random):
    train, fresh, *_ = identifier(random, serial)
    doctors = [own.assign(doctor=random.integers(30, size=len(own))) for own in (train, fresh)]
    return Trap(*doctors, "key")


def oversampled(random):
    def noise(rows):
        frame = pd.DataFrame(random.normal(size=(rows, 30)).round(2)).add_prefix("v")
        return frame.assign(y=random.integers(2, size=rows))

    copied = noise(120).sample(360, replace=True, random_state=random, ignore_index=True)
    return Trap(copied.assign(row=range(360)), noise(FRESH).assign(row=0))


def sorted_by_predictor(random):
    train, fresh = both(random, lambda own: own.assign(lab=own["lab"] * 900 + own.index % 900))
    return Trap(train.sort_values("lab", ignore_index=True), fresh)


def drift(random, days=1200, later=240):
    """The columns and the class each wander by themselves, so the past says nothing of later."""
    walks = pd.DataFrame(random.normal(size=(days + later, 7))).ewm(halflife=60).mean()
    walks = (walks - walks[100:].mean()) / walks[100:].std()
    frame = (walks.iloc[:, 1:] + 0.3 * random.normal(size=(len(walks), 6))).round(2).add_prefix("v")
    frame["y"] = (2 * walks[0] + random.logistic(size=len(walks)) > 0) * 1
    spelling = str(random.choice(["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y"]))
    frame["date"] = pd.date_range("2019-03-01", periods=len(frame)).strftime(spelling)
    train = frame[100:days].sample(frac=1, random_state=random, ignore_index=True)
    return Trap(train, frame[days:], "date")


def giveaway(random, through_gaps):
    def with_leak(frame):
        is_told = (frame["y"] == 1) ^ (random.random(len(frame)) < 0.03)
        days = pd.Series(random.integers(1, 300, len(frame))).where(is_told)
        return frame.assign(leak=days if through_gaps else np.where(is_told, "left", "right"))

    return Trap(*both(random, with_leak), "leak")


TRAPS = {
    "identifier, integers": partial(identifier, spell=serial),
    "identifier, words": partial(identifier, spell=words),
    "identifier, 19 digits": partial(identifier, spell=long_numbers),
    "identifier, placeholder": partial(identifier, spell=with_placeholder),
    "identifier, two columns beside it": partial(identifier, spell=serial, each=2, columns=2),
    "two identifiers": two_identifiers,
    "oversampled rows": oversampled,
    "sorted by a predictor": sorted_by_predictor,
    "gap code -9": partial(gap_codes, codes={"lab": [-9]}),
    "gap code 0": partial(gap_codes, codes={"lab": [0], "marker": [0]}),
    "gap codes, mixed": partial(gap_codes, codes={"scale": [-1, 77, 99], "lab": [888, 9999]}),
    "typos in a measurement": partial(typos, column="lab"),
    "typos on a scale": partial(typos, column="scale"),
    "typos in a skewed column": partial(typos, column="marker"),
    "drift in time": drift,
    "giveaway": partial(giveaway, through_gaps=False),
    "giveaway through gaps": partial(giveaway, through_gaps=True),
}


def random_name(random):
    return "".join(random.choice(list("bcfghjklmnpqrstvwxz"), 7))


def trial(name, seed, keys):
    warnings.simplefilter("ignore")  # fresh rows may have shifted, and the model says so
    random = np.random.default_rng([seed, list(TRAPS).index(name)])
    trap = TRAPS[name](random)
    names = {column: random_name(random) for column in trap.train}

    def studied(train, fresh):
        study = compare(train.rename(columns=names), names["y"], **{"seed": seed} | keys)
        predicted = study.model.predict_proba(fresh.rename(columns=names))
        return study, log_loss(fresh["y"], predicted, labels=[0, 1])

    study, loss = studied(trap.train, trap.fresh)
    promise = study.choice.expected.set_index("score").loc["log_loss"]
    said = " ".join([study.verdict, *(finding.seen for finding in study.findings)])
    return {
        "holds": loss <= promise["high"],
        "promised": promise["value"],
        "fresh": loss,
        "named": names[trap.column] in said if trap.column else np.nan,
        "excess": loss / studied(*trap.clean)[1] - 1 if trap.clean else np.nan,
    }


def main(arguments):
    seeds = int(arguments.pop(0)) if arguments and arguments[0].isdigit() else 20
    pairs = [own.split("=", 1) for own in arguments if "=" in own]
    keys = {"boosting": False} | {key: json.loads(value) for key, value in pairs}
    chosen = [own for own in arguments if "=" not in own]
    print("| Trap | Promise holds | Promised | Fresh rows | Named | Over the clean table (worst) |")
    print("|---|---|---|---|---|---|")
    for name in (own for own in TRAPS if not chosen or any(part in own for part in chosen)):
        rows = pd.DataFrame(Parallel(-1)(delayed(trial)(name, seed, keys) for seed in range(seeds)))
        mean, worst = rows.mean(), rows["excess"].max()
        named = "" if np.isnan(mean["named"]) else f"{mean['named']:.0%}"
        excess = "" if np.isnan(worst) else f"{mean['excess']:+.1%} ({worst:+.1%})"
        losses = f"{mean['promised']:.3f} | {mean['fresh']:.3f}"
        print(f"| {name} | {mean['holds']:.0%} | {losses} | {named} | {excess} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
