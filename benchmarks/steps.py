"""Filling, fitting and pooling, each against its fastest peer at equal quality."""

from contextlib import suppress

import numpy as np
import pandas as pd
from sklearn import impute, linear_model
from sklearn.datasets import load_digits
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.preprocessing import StandardScaler, scale

from benchmarks.timing import classification, medians, row, seconds, table, versus, with_gaps
from gapfit import KNNImputer, LogisticRegression, MeanImputer, ModelImputer
from gapfit.inference.odds import odds_ratios
from gapfit.logistic.objective import Problem
from gapfit.study.settings import Settings
from gapfit.tables.load import from_frame

GAP = 1e-8


def fill(work, ours, theirs, rows, columns, gaps=0.2):
    truth = classification(rows, columns)[0]
    scaler = StandardScaler().fit(with_gaps(truth, gaps))
    truth, x = scaler.transform(truth), scaler.transform(with_gaps(truth, gaps))
    filled = {}
    times = medians(*(lambda i=i: filled.update({i: i.fit_transform(x)}) for i in (ours, theirs)))
    errors = [np.linalg.norm(filled[imputer] - truth) for imputer in (ours, theirs)]
    is_same = np.allclose(filled[ours], filled[theirs], atol=1e-9)
    note = "same values" if is_same else f"error {errors[0] / errors[1] - 1:+.2%}"
    row(f"{work} fill, {rows:,} × {columns}, {gaps:.0%} gaps", type(theirs).__name__, *times, note)


def chained():
    return impute.IterativeImputer(linear_model.Ridge(), max_iter=10, tol=0)


def knn():
    fill("kNN", KNNImputer(), impute.KNNImputer(), 10_000, 30)


def model():
    fill("Model (learned from a sample of the rows)", ModelImputer(), chained(), 100_000, 30)


def solvers(classes):
    """Each peer as a function of its tolerance, under the same cost with λ = 1."""
    names = ("lbfgs", "newton-cholesky", "newton-cg", "sag")  # liblinear penalises the intercept
    found = {
        name: lambda tol, _, name=name: linear_model.LogisticRegression(
            solver=name, tol=tol, max_iter=20 if name == "sag" else 500
        )
        for name in names
    }
    with suppress(ImportError):  # it is built for x86-64 only
        from sklearnex.linear_model import LogisticRegression as Intel

        for name in ("lbfgs", "newton-cg"):
            found[f"intelex {name}"] = lambda tol, _, name=name: Intel(
                solver=name, tol=tol, max_iter=500
            )
    if classes == 2:
        from glum import GeneralizedLinearRegressor

        found["glum"] = lambda tol, rows: GeneralizedLinearRegressor(
            family="binomial", alpha=1 / rows, l1_ratio=0, gradient_tol=tol
        )
    return found


def fit(work, x, y, skip=()):
    problem = Problem(x, y, y.max() + 1, 1.0)

    def cost(fitted):
        return problem.cost(
            np.column_stack([np.ravel(fitted.intercept_), np.atleast_2d(fitted.coef_)])
        )

    best = cost(LogisticRegression(standardize=False).fit(x, y))
    ours = LogisticRegression(standardize=False, tol=GAP)
    assert cost(ours.fit(x, y)) - best <= GAP
    # Each peer gets the loosest tolerance that reaches the gap, unless it is already far behind.
    fastest = np.inf, None, None
    for name, make in solvers(problem.n_classes).items():
        for tol in [] if name in skip else 10.0 ** -np.arange(3, 9.5, 0.5):
            peer = make(tol, len(y))
            took = seconds(lambda peer=peer: peer.fit(x, y))
            if cost(peer) - best <= GAP:
                took = min(took, seconds(lambda peer=peer: peer.fit(x, y)))
                fastest = min(fastest, (took, name, peer))
                break
            if took > 2 * fastest[0] or np.max(peer.n_iter_) >= peer.max_iter:
                break
    _, name, peer = fastest
    versus(f"Fit to a gap of 1e-8, {work}", name, lambda: ours.fit(x, y), lambda: peer.fit(x, y))


def newton():
    fit("500,000 × 50", *classification(500_000, 50))
    fit("100,000 × 30, 5 classes", *classification(100_000, 30, 5))


def epochs():
    x, y = classification(200_000, 50)
    ours = LogisticRegression("sgd", learning_rate=0.001, max_epochs=10, tol=0, standardize=False)
    theirs = linear_model.SGDClassifier(
        "log_loss", alpha=1 / len(y), learning_rate="constant", eta0=0.001, max_iter=10, tol=None
    )
    work = "10 shuffled SGD epochs, 200,000 × 50"
    versus(
        work, "SGDClassifier", lambda: ours.fit(x, y), lambda: theirs.fit(x, y), "costs recorded"
    )

    x, y = classification(500_000, 50)
    short, long = (
        LogisticRegression("bgd", learning_rate=0.01, max_epochs=n, standardize=False)
        for n in (1, 41)
    )
    w = np.ones(50)
    times = medians(
        lambda: short.fit(x, y), lambda: long.fit(x, y), lambda: [x @ w for _ in range(40)]
    )
    row("BGD epoch, 500,000 × 50", "one `X @ w`", (times[1] - times[0]) / 40, times[2] / 40)


def pooling():
    import statsmodels.api as sm
    from statsmodels.imputation.mice import MICE, MICEData

    frame, settings = table(2000, 8), Settings().updated({"data.target": "y"})
    formula = "y ~ " + " + ".join(frame.columns[:-1])
    versus(
        "20 imputations of 10 rounds, pooled, 2,000 × 8",
        "statsmodels MICE",
        lambda: odds_ratios(from_frame(frame, settings.data), 20, 10, 0),
        lambda: MICE(formula, sm.Logit, MICEData(frame), n_skip=9, fit_kwds={"disp": 0}).fit(0, 20),
    )


def shapes():
    """Long, wide, ill-conditioned and many-class tables. The code was tuned on some of them."""
    fill("Mean", MeanImputer(), impute.SimpleImputer(), 200_000, 30)
    fill("kNN", KNNImputer(), impute.KNNImputer(), 4000, 30, gaps=0.6)
    fill("kNN", KNNImputer(), impute.KNNImputer(), 2000, 500)
    fill("Model", ModelImputer(), chained(), 20_000, 30, gaps=0.6)
    fill("Model", ModelImputer(), chained(), 2000, 200)
    slow = ("newton-cholesky", "sag")
    fit("300 × 20", *classification(300, 20))
    fit("5,000 × 200", *classification(5000, 200))
    fit("300 × 3,000", *classification(300, 3000), skip=(*slow, "glum"))
    digits = load_digits()
    fit("digits, 1,797 × 64, 10 classes", scale(digits.data), digits.target, skip=("sag",))
    fit("20,000 × 500", *classification(20_000, 500))
    fit("30,000 × 30, 20 classes", *classification(30_000, 30, 20), skip=slow)
    fit("10,000 × 500, 20 classes", *classification(10_000, 500, 20), skip=slow)
    x, y = classification(100_000, 40, correlation=0.95)
    fit(
        "100,000 × 40, badly scaled and correlated",
        x * np.logspace(-2, 3, 40) + 10,
        y,
        skip=("sag",),
    )
    frame = table(100_000, 20, gaps=0, categorical=18)
    x = pd.get_dummies(frame.drop(columns="y")).to_numpy(float)
    fit("100,000 × 20, mostly categorical", np.ascontiguousarray(x), frame["y"].to_numpy())
