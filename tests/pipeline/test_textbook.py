"""The presets' known right values, and the faults of the widely copied script for the horses."""

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model

from gapfit import LogisticRegression
from gapfit.datasets.load import load
from gapfit.study.settings import Settings
from tests.helpers import QUICK

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def preset(gapfit, tmp_path):
    def run(name, *keys, status=0):
        gapfit("run", f"experiment={name}", *keys, *QUICK, "--out", tmp_path, status=status)
        theta = tmp_path / "model/theta.csv"
        board = pd.read_csv(tmp_path / "leaderboard.csv").set_index("solver")
        return board, pd.read_csv(theta)["theta"].to_numpy() if theta.exists() else None

    return run


@pytest.fixture(scope="module")
def horses():
    data = load(Settings().updated({"data.source": "horse_colic_book"}).data)
    return [(np.nan_to_num(table.values), table.labels) for table in (data.train, data.test)]


def test_book(preset, horses):
    board, theta = preset("book")
    newton = board.loc["newton"]
    assert newton["cost"] == pytest.approx(0.523540, abs=1e-6)
    assert newton["train_error_rate"] == pytest.approx(83 / 299, abs=1e-6)
    assert newton["test_error_rate"] == pytest.approx(19 / 67, abs=1e-6)
    assert board.loc["sag", "status"] == "max_epochs"
    # Fault 2: the error rate is that of θ itself, not of "always lived", which gets 20 wrong.
    x, y = horses[1]
    assert np.count_nonzero((theta[0] + x @ theta[1:] > 0) != y) == 19
    assert np.count_nonzero(y != 1) == 20


def test_book_without_a_penalty(preset):
    newton = preset("book", "train.l2=0", "train.solver=newton")[0].loc["newton"]
    assert newton["cost"] == pytest.approx(0.521699, abs=1e-6)
    assert (newton["train_error_rate"], newton["test_error_rate"]) == pytest.approx(
        (82 / 299, 19 / 67), abs=1e-6
    )


def test_iris(preset, tmp_path):
    board, theta = preset("iris")
    np.testing.assert_allclose(theta, [-0.8928, 3.4572, -5.7131], atol=5e-5)
    assert board.loc["sgd", "test_error_rate"] == 0
    assert "separable" in board.loc["sgd", "reason"]
    assert list(tmp_path.glob("figures/decision*.svg"))


def test_iris_multinomial(preset):
    best = preset("iris_multinomial")[0].iloc[0]
    assert best["cost"] == pytest.approx(0.192575, abs=1e-6)
    assert best["train_error_rate"] == pytest.approx(4 / 150, abs=1e-6)


def test_admissions(preset, tmp_path):
    board, theta = preset("admissions")
    np.testing.assert_allclose(theta, [-47.7704, 0.062456, 0.72253, 1.37612], rtol=1e-5)
    assert board["test_error_rate"].iloc[0] == 0
    assert list(tmp_path.glob("figures/confusion*.svg"))


def test_three_outcomes(preset, tmp_path):
    preset("outcomes", "train.solver=newton", "impute.method=mean")
    theta = pd.read_csv(tmp_path / "model/theta.csv").set_index("class")
    assert theta.index.nunique() == 3
    assert (theta.loc[theta.index[-1], "theta_against_last_class"] == 0).all()


@pytest.mark.parametrize("solver", ["sgd", "bgd", "sag", "newton"])
def test_fault_1_the_penalty_shrinks_theta(horses, solver):
    sizes = [
        np.linalg.norm(LogisticRegression(solver, l2).fit(*horses[0]).coef_) for l2 in (1, 30, 1000)
    ]
    assert sizes[0] > sizes[1] > sizes[2]


def test_fault_3_a_step_that_blows_up_is_not_convergence(preset):
    board, theta = preset("book", "train.solver=sgd", f"train.learning_rate={0.5 / 299}", status=1)
    assert board.loc["sgd", "status"] == "diverged"
    assert theta is None


def test_fault_4_the_history_is_bounded(horses):
    model = LogisticRegression("sgd", max_epochs=20_000, standardize=False).fit(*horses[0])
    assert model.epochs_[-1] == 20_000
    assert len(model.costs_) < 350
    assert (np.diff(model.epochs_) > 0).all()


def test_fault_5_sag_has_one_intercept_and_reports_all_of_theta(horses):
    x, y = horses[0]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    ours = LogisticRegression("sag", tol=1e-12, standardize=False).fit(x, y)
    theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x, y)
    np.testing.assert_allclose(
        [*ours.intercept_, *ours.coef_[0]], [*theirs.intercept_, *theirs.coef_[0]], atol=1e-5
    )
