"""How often `validate` raises an alarm, on rows from the model's own source and on changed rows.

python -m benchmarks.validation [SIMULATIONS [FOLDER_WITH_FLCHAIN]]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from gapfit import compare, validate

KEYS = {"method": "mean", "indicator": False, "form": "linear", "repeats": 1, "boosting": False}


def source(seed):
    """A way to draw rows. Sources differ in size of effect, balance, classes and related rows."""
    random = np.random.default_rng([seed, 0])
    columns, classes = random.integers(3, 12), random.choice([2, 2, 2, 4])
    weights = random.normal(size=(columns, classes)) * random.uniform(0.4, 1.5) / columns**0.5
    rarity, visits = random.uniform(0, 2.2), random.choice([1, 1, 1, 4])

    def draw(rows, shift=0.0, slope=1.0):
        patient = np.arange(rows) // visits
        x = random.normal(size=(rows, columns))[patient]
        scores = slope * x @ weights
        scores[:, -1] += shift - rarity
        labels = (softmax(scores, axis=1).cumsum(axis=1) < random.random((rows, 1))).sum(axis=1)
        frame = pd.DataFrame(x + 0.3 * random.normal(size=x.shape)).add_prefix("x")
        frame = frame.mask(random.random(frame.shape) < 0.1)
        frame["site"] = random.choice(list("abcde"), rows)[patient]
        frame["patient"] = [f"P{number}" for number in patient]
        return frame.assign(y=labels[patient])

    return draw, *(int(10 ** random.uniform(low, 3.5)) for low in (2.6, 2.2))


def simulate(seed):
    draw, training_rows, new_rows = source(seed)
    model = compare(draw(training_rows), "y", ignore=["site"], group="patient", **KEYS).model
    same = draw(new_rows)
    result = validate(model, same, by="site")  # the patients are left to be found
    by_three = validate(model, same, by=["site", "x0", "x1"])
    return {
        "own source: alarm": result.holds is False,
        "own source, by three columns: alarm": by_three.holds is False,
        "two equal models: called different": equal_pair(seed) not in ("as good", "cannot tell"),
        "own source: a subgroup or a column is flagged": result.subgroups["differs"].any()
        or any(shift.problem for shift in result.shifts),
        "own source, no promise saved: alarm": validate(replace(model, promise=None), same).holds
        is False,
        "1,000 rows, odds of a class cut to a third: alarm": not validate(
            model, draw(1000, shift=-1.1)
        ).holds,
        "1,000 rows, effects cut to a third: alarm": not validate(
            model, draw(1000, slope=1 / 3)
        ).holds,
    }


def equal_pair(seed):
    """One model, and its mirror image, which reads another measurement of the same quality."""
    random, rows = np.random.default_rng([seed, 1]), 200 * (1 + seed % 10)

    def draw(rows):
        truth = random.normal(size=rows)
        a, b = truth + random.normal(size=(2, rows))
        return pd.DataFrame({"a": a, "b": b, "y": 2 * truth + random.logistic(size=rows) > 1})

    training = draw(500).drop(columns="b")
    ours, theirs = (
        compare(t, "y", **KEYS).model for t in (training, training.rename(columns={"a": "b"}))
    )
    return validate(ours, draw(rows), against=theirs).comparison.answer


def case_control(path):
    """Develop on a 1:1 sample, validate on the other rows, and try the correction on fresh ones."""
    table = pd.read_csv(path, dtype={"target": str})
    sample = table.groupby("target").sample(
        table["target"].value_counts().min() // 2, random_state=0
    )
    model, others = compare(sample, "target", boosting=False).model, table.drop(sample.index)
    print(validate(model, others, recalibrate=True).verdict)
    half = others.sample(frac=0.5, random_state=0)
    corrected = validate(model, half, recalibrate=True).recalibrated
    scores = validate(corrected, others.drop(half.index)).scores
    print("Corrected on half, on the other half:", scores["expected_rate"], scores["observed_rate"])


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    for name, share in pd.DataFrame(map(simulate, range(count))).mean().items():
        print(f"| {name} | {share:.1%} of {count} |")
    for folder in sys.argv[2:]:
        case_control(Path(folder, "flchain.csv"))
