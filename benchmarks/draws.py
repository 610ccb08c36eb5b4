"""`fill(draws=...)`: how often pooled intervals hold the truth, and how it compares with R's mice.

python -m benchmarks.draws coverage [TABLES [NAME...]]   the analyses of tests/analyses.py
python -m benchmarks.draws widths [TABLES]               the first three, beside mice
python -m benchmarks.draws energy FOLDER                 FOLDER holds CSV files

The last two need Rscript on PATH, with the packages mice and rpart.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.spatial.distance import cdist

import gapfit
from tests.analyses import ALL, EIGHT

ROWS, COLUMNS, HIDDEN, SAMPLES = 600, 10, 0.25, 3


def mice(frames, method, draws):
    """For each frame: its draws, and the seconds that R took for them."""
    with tempfile.TemporaryDirectory() as folder:
        for number, frame in enumerate(frames):
            frame.to_csv(Path(folder, f"{number}.csv"), index=False)
        script = Path(__file__).with_name("mice.R")
        subprocess.run(["Rscript", script, folder, method, str(draws)], check=True)
        longs = [pd.read_csv(Path(folder, f"{n}.{method}")) for n in range(len(frames))]
    return [
        ([own[frame.columns] for _, own in long.groupby(".imp")], long[".seconds"].iloc[0])
        for frame, long in zip(frames, longs, strict=True)
    ]


def scored(analysis, draws):
    found = gapfit.pool(map(analysis.fit, draws)).iloc[0]
    return {
        "over the truth": found.estimate / analysis.truth,
        "holds it": found.ci_low <= analysis.truth <= found.ci_high,
        "width": found.ci_high - found.ci_low,
    }


def ours(name, count):
    def one(seed):
        warnings.simplefilter("ignore")
        analysis = ALL[name]
        draws = gapfit.fill(analysis.table(seed), draws=10, seed=seed, **analysis.keys)
        return scored(analysis, draws)

    return pd.DataFrame(Parallel(-1)(delayed(one)(seed) for seed in range(int(count)))).mean()


def coverage(count=300, *names):
    print(pd.DataFrame({name: ours(name, count) for name in names or ALL}).T.round(3).to_string())


def widths(count=300):
    found = {}
    for name, analysis in list(EIGHT.items())[:3]:
        theirs = mice([analysis.table(seed) for seed in range(int(count))], "default", 10)
        found[name, "mice"] = pd.DataFrame(scored(analysis, own) for own, _ in theirs).mean()
        found[name, "gapfit"] = ours(name, count)
    print(pd.DataFrame(found).T.round(3).to_string())


def samples(folder):
    """Complete rows of a few columns, and the same with cells hidden at random."""
    for path in sorted(Path(folder).glob("*.csv")):
        table = pd.read_csv(path, dtype={"target": str})
        table = table.loc[:, table.isna().mean() < 0.1].dropna()
        for seed in range(SAMPLES):
            rows = table.sample(min(len(table), ROWS), random_state=seed, ignore_index=True)
            rows = rows.loc[:, [_suits_mice(cells) for _, cells in rows.items()]]
            rows = rows.sample(min(rows.shape[1], COLUMNS), axis=1, random_state=seed)
            truth = pd.DataFrame({f"x{j}": _plain(own) for j, (_, own) in enumerate(rows.items())})
            is_hidden = np.random.default_rng(seed).random(truth.shape) < HIDDEN
            yield path.stem, truth, truth.mask(is_hidden)


def _suits_mice(cells):
    """Its default refuses many levels, and drops a column that hardly varies."""
    has_few_levels = cells.dtype.kind in "if" or cells.nunique() <= 20
    return has_few_levels and cells.value_counts().iloc[1:].sum() >= 20


def _plain(cells):
    """Categories as words that R reads as factors."""
    if cells.dtype.kind in "if" and cells.nunique() > 2:
        return cells
    return pd.Series(cells.factorize()[0]).map("level{}".format)


def energy_distance(truth, drawn):
    """Of standardised numbers and one-hot levels (Grzesiak et al. 2025)."""
    numbers = truth.select_dtypes("number")
    both = pd.concat([truth, drawn], ignore_index=True)
    both[numbers.columns] = (both[numbers.columns] - numbers.mean()) / numbers.std()
    x, y = np.split(pd.get_dummies(both).to_numpy(float), 2)
    return 2 * cdist(x, y).mean() - cdist(x, x).mean() - cdist(y, y).mean()


def timed(frame):
    began = time.perf_counter()
    return gapfit.fill(frame, draws=5, doubtful=True), time.perf_counter() - began


def energy(folder):
    """Five draws of each sample. Ratios to mice's cart, as geometric means within each table."""
    names, truths, frames = zip(*samples(folder), strict=True)
    timed(frames[0])  # loads the kernels
    results = {method: mice(frames, method, 5) for method in ("cart", "default")}
    results["gapfit"] = list(map(timed, frames))
    found = {}
    for method, own in results.items():
        found["energy", method] = [
            np.mean([energy_distance(truth, drawn) for drawn in draws])
            for truth, (draws, _) in zip(truths, own, strict=True)
        ]
        found["seconds", method] = [seconds for _, seconds in own]
    logs = np.log(pd.DataFrame(found, names)).groupby(level=0).mean().sort_index(axis=1)
    logs["energy"] = logs["energy"].sub(logs["energy", "cart"], axis=0)
    logs.loc["all"] = logs.mean()
    print(np.exp(logs).round(3).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {own.__name__: own for own in (coverage, widths, energy)}[sys.argv[1]](*sys.argv[2:])
