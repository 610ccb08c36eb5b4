"""Exports against `predict`, what points lose, and what a true constraint costs.

python -m benchmarks.export FOLDER [POSTGRESQL_URI]
"""

import shutil
import sys
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split

from gapfit import compare
from gapfit.export.formula import formula_of
from gapfit.export.points import points_of
from gapfit.export.sql import statement
from gapfit.report.export import calculator_page, points_page
from tests.export import kit

KEYS = {"method": ["mean", "special", "drop"], "boosting": False, "repeats": 1}
TRUTHS = {
    "a line": lambda a, b, c: a + b,
    "a step": lambda a, b, c: 2 * (a > 0.3) + b,
    "a plateau": lambda a, b, c: 2 * np.minimum(a, 0) + b**2,
    "a pair": lambda a, b, c: np.tanh(a) * (0.2 + 2 * (c > 0)) + b,
    "no effect": lambda a, b, c: b + c,
}


def odd_rows(rows, model, random):
    """With more gaps, unseen levels, and numbers out of range."""
    rows = rows.head(100).reset_index(drop=True).mask(random.random(rows.head(100).shape) < 0.1)
    for column in model.schema.columns:
        odd = (
            ["unseen"] * 3 if column.levels else [column.span[1] * 50 + 1, -999, column.span[0] - 1]
        )
        cells = rows[column.name].astype(object if column.levels else float)
        cells.iloc[random.choice(len(rows), 3, replace=False)] = odd
        rows[column.name] = cells.astype("str") if column.levels else cells
    return rows


def exports(path, page, engines):
    table = pd.read_csv(path, dtype={"target": str})
    training, test = train_test_split(table, test_size=1 / 3, stratify=table.target, random_state=0)
    model = compare(training, "target", **KEYS).model
    rows = odd_rows(test.drop(columns="target"), model, np.random.default_rng(0))
    expected = model.predict_table(rows, allow_shift=model.columns).filter(like="p_")
    sql = statement(formula_of(model), "input")
    found = {
        name: run(sql, rows)[expected.columns].to_numpy(float) for name, run in engines.items()
    }
    errors = {name: abs(own - expected.to_numpy()).max() for name, own in found.items()}
    page.set_content(calculator_page(model).decode())
    expected = expected.iloc[:, [model.schema.positive]] if expected.shape[1] == 2 else expected
    errors["calculator"] = abs(kit.in_browser(page, model, rows) - expected.to_numpy()).max()
    if len(model.classes_) == 2:
        small = compare(training, "target", **KEYS, max_columns=6).model
        points, name = points_of(small), small.schema.classes[small.schema.positive]
        totals, _ = kit.by_points(points_page(small, points).decode(), test)
        scores = small.predict_table(test)[f"p_{name}"], totals
        own, rounded = (roc_auc_score(test.target == name, score) for score in scores)
        errors |= {"AUC lost by points": own - rounded, "said": points.auc_of_model - points.auc}
    return errors


def cost_of_constraint(truth, seed, likeness):
    """On fresh rows, with columns that correlate by `likeness`, and 15% gaps."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(22_000, 3)) + (likeness / (1 - likeness)) ** 0.5 * random.normal(
        size=(22_000, 1)
    )
    x /= x.std()
    frame = pd.DataFrame(x, columns=[*"abc"]).mask(random.random(x.shape) < 0.15)
    frame["y"] = truth(*x.T) + random.logistic(size=len(x)) > 0
    models = (
        compare(frame[:2000], "y", boosting=False, repeats=1, rising=own).model
        for own in (["a"], [])
    )
    held, free = (log_loss(frame.y[2000:], own.predict_proba(frame[2000:])) for own in models)
    return held / free - 1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    engines = {"SQLite": kit.in_sqlite, "DuckDB": kit.in_duckdb}
    if sys.argv[2:]:
        engines["PostgreSQL"] = partial(kit.in_postgresql, uri=sys.argv[2])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in sorted(Path(sys.argv[1]).glob("*.csv")):
            found = exports(path, browser.new_page(), engines)
            print(
                path.stem,
                *(f"{name} {own:.2g}" for name, own in found.items()),
                sep=" | ",
                flush=True,
            )
    for (name, truth), likeness in product(TRUTHS.items(), (0.3, 0.8)):
        costs = [cost_of_constraint(truth, seed, likeness) for seed in range(4)]
        print(
            f"{name}, r = {likeness}: costs {np.mean(costs):.2%} (worst {max(costs):.2%})",
            flush=True,
        )
