"""The chosen model against scikit-learn's usual pipeline, on rows held out beforehand.

python -m benchmarks.accuracy FOLDER

FOLDER holds, at any depth, the public files named below; those that are absent are skipped.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from gapfit import compare, read_table

SPLITS = 5
AFTER_THE_OUTCOME = ["3", "24", "25", "26", "27", "28"]
# File: the target, columns that would leak, and the reader's keys.
TABLES = {
    "horse-colic.data": ("23", AFTER_THE_OUTCOME, {}),
    "horseColicTraining.txt": ("22", [], {}),
    "admissions.csv": ("admitted", [], {}),
    "hepatitis.data": ("1", [], {}),
    "processed.cleveland.data": ("14", [], {}),
    "crx.data": ("16", [], {}),
    "house-votes-84.data": ("1", [], {}),
    "dermatology.data": ("35", [], {}),
    "adult.data": ("15", [], {}),
    "chronic_kidney_disease_full.arff": ("class", [], {"bad_rows": "skip"}),
    "risk_factors_cervical_cancer.csv": ("Biopsy", [], {}),
    "penguins.csv": ("species", [], {}),
    "penguins_raw.csv": ("Sex", [], {}),
}


def usual_pipeline():
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    levels = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    columns = ColumnTransformer(
        [
            ("numbers", numbers, make_column_selector(dtype_include="number")),
            ("levels", levels, make_column_selector(dtype_exclude="number")),
        ]
    )
    return make_pipeline(columns, LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000))


def held_out_losses(frame, target, seed):
    training, test = train_test_split(
        frame, test_size=1 / 3, random_state=seed, stratify=frame[target]
    )
    ours = compare(training, target, boosting=False).model
    with warnings.catch_warnings(action="ignore"):
        theirs = usual_pipeline().fit(training.drop(columns=target), training[target])
        return [
            log_loss(
                test[target], model.predict_proba(test.drop(columns=target)), labels=model.classes_
            )
            for model in (ours, theirs)
        ]


if __name__ == "__main__":
    print("| Table | gapfit | scikit-learn | Ratio |\n|---|---|---|---|")
    ratios = []
    for name, (target, leaks, keys) in TABLES.items():
        for path in list(Path(sys.argv[1]).rglob(name))[:1]:
            frame = read_table(path, **keys).drop(columns=leaks).dropna(subset=target)
            frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), object))
            ours, theirs = np.mean(
                [held_out_losses(frame, target, s) for s in range(SPLITS)], axis=0
            )
            ratios.append(ours / theirs)
            print(f"| {name} | {ours:.3f} | {theirs:.3f} | {ratios[-1]:.2f} |", flush=True)
    print(f"| Geometric mean | | | {np.exp(np.log(ratios).mean()):.3f} |")
