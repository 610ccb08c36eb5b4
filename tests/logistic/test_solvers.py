import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit
from sklearn import linear_model
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from gapfit import InputError, KNNImputer, LogisticRegression
from gapfit.logistic import sag
from gapfit.logistic.curvature import Hessian, KroneckerHessian, ScalarHessian
from gapfit.logistic.objective import Problem
from gapfit.logistic.penalty import choose_penalty
from gapfit.logistic.settings import SOLVERS, TrainSettings
from gapfit.logistic.steps import Options
from gapfit.support.threads import one_blas_thread
from tests.helpers import classification


def reference(x, y, l2=1.0):
    return linear_model.LogisticRegression(C=1 / l2, solver="newton-cholesky", tol=1e-12).fit(x, y)


def assert_same_coefficients(ours, theirs):
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-6)


@pytest.fixture
def hessians(monkeypatch):
    """Each Hessian that gets computed, as its class and its number of rows."""
    computed = []
    for form in (Hessian, KroneckerHessian, ScalarHessian):

        def spy(self, problem, *rest, compute=form.__init__):
            computed.append((type(self), len(problem.y)))
            compute(self, problem, *rest)

        monkeypatch.setattr(form, "__init__", spy)
    return computed


@pytest.mark.parametrize(
    ("rows", "columns", "classes", "form", "is_sampled"),
    [
        (200, 5, 2, Hessian, False),
        (200, 5, 4, Hessian, False),
        (40, 100, 2, Hessian, False),
        (70_000, 40, 2, Hessian, True),
        (50_000, 15, 3, Hessian, True),
        (2000, 30, 8, KroneckerHessian, False),
        (80, 600, 2, ScalarHessian, False),
    ],
)
def test_newton_matches_scikit_learn(rows, columns, classes, form, is_sampled, hessians):
    x, y = classification(rows, columns, classes)
    ours = LogisticRegression(l2=2.0, standardize=False).fit(x, y)
    assert ours.status_ == "converged"
    assert {(used, count < rows) for used, count in hessians} == {(form, is_sampled)}
    assert_same_coefficients(ours, reference(x, y, 2.0))


def test_newton_survives_a_sample_that_misses_rare_levels_on_wild_scales(hessians):
    x, y = classification(70_000, 40)
    x[:, :6] = np.random.default_rng(1).random((70_000, 6)) < 1e-4
    x[:, 6:] *= np.logspace(-2, 3, 34)
    assert_same_coefficients(LogisticRegression(standardize=False).fit(x, y), reference(x, y))
    assert hessians[0][1] < 70_000


def test_standardising_reports_theta_in_the_users_units():
    x, y = classification()
    x = x * [1, 10, 100, 0.1, 1000] + 50
    theirs = make_pipeline(StandardScaler(), reference(x, y)).fit(x, y)
    np.testing.assert_allclose(
        LogisticRegression().fit(x, y).predict_proba(x), theirs.predict_proba(x), atol=1e-7
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_reaches_scikit_learns_optimum(solver, classes):
    x, y = classification(classes=classes)
    ours, theirs = LogisticRegression(solver, 5.0, standardize=False).fit(x, y), reference(x, y, 5)
    best = Problem(x, y, classes, 5.0).cost(np.column_stack([theirs.intercept_, theirs.coef_]))
    assert ours.status_ == "converged"
    assert -1e-12 < ours.costs_[-1] - best < (1e-4 if solver == "sgd" else 1e-6)
    assert ours.costs_[0] == pytest.approx(np.log(classes))


@pytest.mark.parametrize("l2", [0.01, 0.1, 1])
@one_blas_thread()  # as in a study
def test_newton_is_quick_on_many_classes_that_nearly_separate(l2):
    x, y = load_digits(return_X_y=True)
    x = scale(x)
    ours = LogisticRegression(l2=l2, standardize=False).fit(x, y)
    theirs = linear_model.LogisticRegression(C=1 / l2, solver="newton-cholesky", tol=1e-12)
    assert (ours.status_, ours.n_iter_ < 150) == ("converged", True)
    np.testing.assert_allclose(ours.predict_proba(x), theirs.fit(x, y).predict_proba(x), atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("scales", [1, np.logspace(-2, 2, 600)], ids=["even", "badly scaled"])
@one_blas_thread()  # as in a study
def test_newton_finds_the_optimum_of_a_table_wider_than_long(classes, scales):
    x, y = classification(80, 600, classes)
    ours = LogisticRegression(standardize=False).fit(x * scales, y)
    theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x * scales, y)
    assert ours.status_ == "converged"
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)


def test_a_numeric_rate_gives_exactly_the_textbook_updates():
    x, y = classification(50, 3)
    rows, penalised = np.column_stack([np.ones(50), x]), np.array([0, 1, 1, 1]) * 4 / 50
    sgd, bgd = np.zeros(4), np.zeros(4)
    for _ in range(3):
        bgd -= 0.1 * (rows.T @ (expit(rows @ bgd) - y) / 50 + penalised * bgd)
        for row, label in zip(rows, y, strict=True):
            sgd -= 0.1 * ((expit(row @ sgd) - label) * row + penalised * sgd)
    for solver, expected in (("sgd", sgd), ("bgd", bgd)):
        with pytest.warns(ConvergenceWarning, match="after 3 epochs"):
            model = LogisticRegression(solver, 4, 0.1, 3, standardize=False, shuffle=False).fit(
                x, y
            )
        np.testing.assert_allclose([*model.intercept_, *model.coef_[0]], expected, atol=1e-12)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("solver", ["sgd", "bgd"])
def test_the_automatic_rate_never_raises_the_cost(solver):
    x, y = classification()
    model = LogisticRegression(solver, standardize=False).fit(x * [1e4, 1, 1, 1e-3, 50] + 300, y)
    assert model.status_ == "max_epochs"
    assert (np.diff(model.costs_) <= 1e-15).all()


def test_sag_in_threads_neither_warns_nor_leaves_a_filter(recwarn):
    x, y = classification(2000)
    problem, before = Problem(x, y, 2, 1.0), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda seed: next(sag.iterate(problem, Options(TrainSettings(), seed))), range(12)
            )
        )
    assert (warnings.filters, len(recwarn)) == (before, 0)


def test_sag_stopping_short_is_not_called_converged():
    x, y = classification()
    with pytest.warns(ConvergenceWarning, match="above the optimum"):
        model = LogisticRegression("sag", standardize=False, max_epochs=100).fit(
            x * [1, 1, 1, 1, 1e3], y
        )
    assert model.status_ == "max_epochs"


@pytest.mark.parametrize("is_complete", [True, False])
def test_separation_without_a_penalty_is_named(is_complete):
    x, y = classification()
    x[:, 0] = y if is_complete else y * (np.arange(200) < 20)
    with pytest.warns(ConvergenceWarning, match="separable"):
        assert LogisticRegression(l2=0).fit(x, y).status_ != "converged"


def test_repeated_and_constant_columns_are_not_mistaken_for_separation():
    x, y = classification()
    model = LogisticRegression(l2=0).fit(np.column_stack([x, x[:, 0], np.full(200, 0.1)]), y)
    assert model.status_ == "converged"
    assert model.costs_[-1] == pytest.approx(LogisticRegression(l2=0).fit(x, y).costs_[-1])


def test_the_automatic_penalty_follows_the_evidence():
    x, y = classification(200, 20)
    noise = np.random.default_rng(0).permutation(y)
    chosen = [
        LogisticRegression(l2="auto").fit(x, labels).l2_ for labels in (x[:, 0] > 0, y, noise)
    ]
    assert chosen[0] < chosen[1] < chosen[2]


def test_copies_within_a_group_do_not_talk_the_penalty_down():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(60, 30)).repeat(5, axis=0), random.integers(2, size=60).repeat(5)
    problem = Problem(x, y, 2, 0.0)
    assert choose_penalty(problem)[0].l2 <= 1
    assert choose_penalty(problem, np.arange(60).repeat(5))[0].l2 >= 100


def test_results_do_not_depend_on_the_thread_count(monkeypatch):
    x, y = classification(70_000, 30)
    found = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(LogisticRegression(l2="auto").fit(x, y).coef_.tobytes())
    assert found[0] == found[1]


def test_bad_parameters_and_gaps_are_refused():
    x, y = classification()
    with pytest.raises(InputError, match='Did you mean "newton"'):
        LogisticRegression("newtn").fit(x, y)
    with pytest.raises(InputError, match="y has gaps"):
        LogisticRegression().fit(x, np.array(["a", "b", "a", None] * 50, object))
    x[3, 1] = np.nan
    for standardize in (True, False):
        with pytest.raises(ValueError, match="NaN"):
            LogisticRegression(standardize=standardize).fit(x, y)


def test_works_inside_a_pipeline_and_a_grid_search():
    x, y = classification()
    x[::7, 0] = np.nan
    grid = {"knnimputer__n_neighbors": np.array([1, 5]), "logisticregression__l2": [1, 1e6]}
    search = GridSearchCV(
        make_pipeline(KNNImputer(), LogisticRegression()), grid, scoring="neg_log_loss"
    )
    assert search.fit(x, y).best_params_["logisticregression__l2"] == 1


def inexact_checks(model):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    reason = "the rows' order differs, and the solver stops within its tolerance of the optimum"
    return dict.fromkeys(checks if model.solver in ("sag", "sgd") else [], reason)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [LogisticRegression(solver) for solver in SOLVERS], expected_failed_checks=inexact_checks
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
