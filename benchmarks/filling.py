"""`fill` beside missForest and miceforest, and its time at large sizes.

python -m benchmarks.filling peers FOLDER [PEER...]   FOLDER holds CSV files; `target` is left out
python -m benchmarks.filling long [ROWS]
python -m benchmarks.filling wide [COLUMNS]

In `make bench`, the folder is quality/ in the one that TABLES names.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from threadpoolctl import threadpool_limits

import gapfit
from benchmarks.timing import classification, seconds, table, with_gaps

HIDDEN = 0.2
MOST_ROWS = 2000
MOST_COLUMNS = 100  # missForest would take many minutes on a wider table


def is_category(cells):
    return cells.dtype.kind not in "if" or cells.nunique() == 2


def typical(cells):
    return cells.mode().iloc[0] if is_category(cells) else cells.mean()


def miss_forest(frame):
    """Stekhoven and Bühlmann (2012), with scikit-learn's forests: 100 trees, 4 rounds."""
    levels = {n: pd.Index(own.dropna().unique()) for n, own in frame.items() if is_category(own)}
    start = frame.fillna({name: typical(cells) for name, cells in frame.items()})
    x = start.assign(**{n: own.get_indexer(start[n]) for n, own in levels.items()}).to_numpy(float)
    x, is_gap = x.copy(), frame.isna().to_numpy()
    for _ in range(4):
        for j in np.argsort(is_gap.sum(axis=0)):
            others, gaps = np.delete(x, j, axis=1), is_gap[:, j]
            kind = RandomForestClassifier if frame.columns[j] in levels else RandomForestRegressor
            if gaps.any():
                forest = kind(100, max_features="sqrt", random_state=0)
                x[gaps, j] = forest.fit(others[~gaps], x[~gaps, j]).predict(others[gaps])
    filled = pd.DataFrame(x, columns=frame.columns)
    return filled.assign(**{n: own[filled[n].astype(int)] for n, own in levels.items()})


def mice_forest(frame):
    """Without mean matching, which is its setting for the least error."""
    import miceforest

    coded = frame.astype({n: "category" for n, own in frame.items() if is_category(own)})
    coded.columns = [f"x{j}" for j in range(frame.shape[1])]
    kernel = miceforest.ImputationKernel(coded, mean_match_candidates=0, random_state=0)
    kernel.mice(4, num_threads=1)
    return kernel.complete_data().set_axis(frame.columns, axis=1).astype(frame.dtypes)


FILLERS = {"fill": gapfit.fill, "missForest": miss_forest, "miceforest": mice_forest}


def hide(frame, mechanism, random):
    """At random given others: a third of the columns stay whole, and each steers two others."""
    urge = random.logistic(size=frame.shape)
    if mechanism == "given other columns":
        order = random.permutation(frame.shape[1])
        whole, rest = np.split(order, [max(len(order) // 3, 1)])
        ranks = frame.rank(pct=True).fillna(0.5).to_numpy()
        urge[:, rest] += 4 * ranks[:, np.resize(whole, len(rest))]
        urge[:, whole] = -np.inf
    return (urge > np.quantile(urge, 1 - HIDDEN)) & frame.notna()


def errors(truth, is_hidden, filled):
    """Over those of the mean and the commonest level: of standardised numbers, and of levels."""
    sums = np.zeros((2, 2))
    for name, cells in truth.items():
        rows, guess = is_hidden[name], filled[name]
        plain = typical(cells[~rows].dropna())
        guess = guess.fillna(plain)  # a column that was left alone
        if is_category(cells):
            sums[1] += (guess != cells)[rows].sum(), (cells != plain)[rows].sum()
        else:
            guess = guess.round() if (cells.dropna() % 1 == 0).all() else guess
            sums[0] += [((own - cells)[rows] ** 2).sum() / cells.var() for own in (guess, plain)]
    return np.sqrt(sums[0, 0] / sums[0, 1]), sums[1, 0] / sums[1, 1]


def tables(folder, seed):
    for path in sorted(Path(folder).glob("*.csv")):
        frame = pd.read_csv(path).drop(columns="target", errors="ignore")
        frame = frame.sample(min(len(frame), MOST_ROWS), random_state=seed, ignore_index=True)
        if frame.shape[1] <= MOST_COLUMNS:
            yield path.stem, frame.loc[:, frame.nunique() > 1]


def peers(folder, *names, seed=0):
    """Geometric means over the tables, on one thread. Then `fill` against missForest by table."""
    gapfit.fill(table(100, 5, categorical=2))  # loads the kernels
    found = {}
    for mechanism in ("completely at random", "given other columns"):
        for name, frame in tables(folder, seed):
            is_hidden = hide(frame, mechanism, np.random.default_rng(seed))
            for filler in names or FILLERS:
                with threadpool_limits(1):
                    began = time.process_time()
                    filled = FILLERS[filler](frame.mask(is_hidden))
                    spent = time.process_time() - began
                found[mechanism, filler, name] = *errors(frame, is_hidden, filled), spent
    results = pd.DataFrame(found, ["numbers", "categories", "CPU seconds"]).T
    print(np.exp(np.log(results).groupby(level=[0, 1], sort=False).mean()).round(3).to_string())
    if {"fill", "missForest"} <= set(names or FILLERS):
        ratios = results.xs("fill", level=1) / results.xs("missForest", level=1)
        print(ratios.groupby(level=0).agg(["min", "median", "max"]).round(3).to_string())


def long(rows=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.csv"
        table(int(rows), 30, categorical=5).drop(columns="y").to_csv(path, index=False)
        command = [Path(sys.executable).with_name("gapfit"), "fill", path]
        spent = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"gapfit fill, {int(rows):,} × 30: {spent:.0f} s, {used.ru_utime + used.ru_stime:.0f} CPU "
        f"seconds, {used.ru_maxrss / 2**20:.2f} GB"
    )


def wide(columns=2000):
    def one_fit(width):
        x = with_gaps(classification(160, width)[0])
        return min(seconds(lambda: gapfit.ModelImputer().fit(x)) for _ in range(3))

    for width in (int(columns) // 200, int(columns) // 100, int(columns) // 10):
        ratio = one_fit(10 * width) / one_fit(width)
        print(f"model, 160 rows: {10 * width} columns take {ratio:.0f} times as long as {width}")
    frame = table(200, int(columns))
    print(f"Default study, 200 × {columns}: {seconds(lambda: gapfit.compare(frame, 'y')):.0f} s")


def filling():
    if "TABLES" in os.environ:
        peers(Path(os.environ["TABLES"], "quality"))
    for benchmark in (long, wide):
        benchmark()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {own.__name__: own for own in (peers, long, wide)}[sys.argv[1]](*sys.argv[2:])
