import numpy as np
import pandas as pd
import pytest
from sklearn import impute
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from gapfit import KNNImputer, MeanImputer, ModelImputer, SpecialValueImputer
from gapfit.impute.chain import Conditionals, Expansion
from gapfit.impute.contract import fit_filler
from gapfit.impute.settings import ImputeSettings
from tests.helpers import PAIN, clinic

IMPUTERS = [MeanImputer(), SpecialValueImputer(), KNNImputer(), ModelImputer()]


def correlated(rows=600, columns=7, gaps=0.25):
    random = np.random.default_rng(0)
    truth = random.normal(size=(rows, 2)) @ random.normal(size=(2, columns))
    truth += 0.5 * random.normal(size=truth.shape)
    return truth, np.where(random.random(truth.shape) < gaps, np.nan, truth)


def test_mean_and_special_match_scikit_learn():
    _, x = correlated()
    np.testing.assert_allclose(
        MeanImputer().fit_transform(x), impute.SimpleImputer().fit_transform(x)
    )
    constant = impute.SimpleImputer(strategy="constant", fill_value=-9)
    np.testing.assert_array_equal(
        SpecialValueImputer(-9).fit_transform(x), constant.fit_transform(x)
    )


@pytest.mark.parametrize(("neighbors", "gaps"), [(1, 0.1), (5, 0.25), (12, 0.7), (700, 0.25)])
def test_knn_matches_scikit_learn_on_standardised_columns(neighbors, gaps):
    x = correlated(gaps=gaps)[1] * np.logspace(-2, 4, 7) + 5
    training, new = x[:500], x[500:]
    scaler = StandardScaler().fit(training)
    ours = KNNImputer(neighbors).fit(training)
    theirs = impute.KNNImputer(n_neighbors=neighbors).fit(scaler.transform(training))
    for rows in (training, new):
        expected = theirs.transform(scaler.transform(rows))
        np.testing.assert_allclose(scaler.transform(ours.transform(rows)), expected, atol=1e-9)


def test_knn_votes_on_a_category_and_treats_its_codes_as_names():
    training = np.array([[0, 0], [0, 2], [0, 2], [1, 1], [1, 1], [1, 1], [3, 0.0]])
    filler = fit_filler("knn", training, np.array([4, 3]), ImputeSettings(neighbors=3))
    assert filler.fill(np.array([[0, np.nan]]))[0, 1] == 2  # the mean code would be 1.33
    nearby, far = (
        fit_filler(
            "knn",
            np.array([[code, 0.0, 1], [0, 5, 2], [0, 9, 3]]),
            np.array([9, 0, 0]),
            ImputeSettings(neighbors=1),
        ).fill(np.array([[0, 0, np.nan]]))[0, 2]
        for code in (1, 8)
    )
    assert nearby == far == 2


def test_knn_samples_its_donors_and_forgets_their_order():
    _, x = correlated()
    assert len(KNNImputer(max_donors=100).fit(x).filler_.donors) == 100
    donors = [KNNImputer().fit(rows).filler_.donors for rows in (x, x[::-1])]
    np.testing.assert_array_equal(*donors)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("gaps", [0.2, 0.6])
def test_model_recovers_values_as_well_as_scikit_learn(gaps):
    truth, x = correlated(2000, gaps=gaps)
    ours, theirs = (
        np.sqrt(((imputer.fit_transform(x) - truth) ** 2).mean())
        for imputer in (ModelImputer(), impute.IterativeImputer(Ridge(), tol=0))
    )
    assert ours < 1.02 * theirs


def test_model_fills_a_column_that_was_complete_in_training():
    truth, _ = correlated()
    scaler = StandardScaler().fit(truth[:500])
    z, new = scaler.transform(truth), truth[500:].copy()
    new[:, 0] = np.nan
    expected = Ridge(alpha=6).fit(z[:500, 1:], z[:500, 0]).predict(z[500:, 1:])
    found = scaler.transform(ModelImputer().fit(truth[:500]).transform(new))[:, 0]
    np.testing.assert_allclose(found, expected.clip(z[:500, 0].min(), z[:500, 0].max()), atol=1e-5)


def test_the_model_of_a_category_is_the_linear_discriminant():
    x, _ = correlated()
    level = np.digitize(x[:, 0], [-0.1, 0.1, 0.3])
    values = np.column_stack([x[:, 1:], level])
    expansion = Expansion.of(values, np.array([0] * 6 + [4]))
    z = expansion.expand(values)
    scores = z @ Conditionals(z.T @ z, 1e-6).weights(expansion.block(6), True).T
    expected = (
        LinearDiscriminantAnalysis(solver="lsqr").fit(x[:, 1:], level).decision_function(x[:, 1:])
    )
    np.testing.assert_allclose(scores - scores[:, :1], expected - expected[:, :1], atol=1e-4)


def test_drop_gives_up_columns_first_and_then_rows():
    values = np.ones((10, 3))
    values[:4, 0] = values[7:, 1] = np.nan
    rows, columns = fit_filler("drop", values, np.zeros(3, int), ImputeSettings()).usable(values)
    assert columns.tolist() == [False, True, True]
    assert rows.tolist() == [True] * 7 + [False] * 3


@pytest.mark.parametrize("imputer", IMPUTERS, ids=str)
def test_a_data_frame_keeps_its_names_and_levels(imputer):
    frame = clinic().drop(columns="outcome")
    imputer = type(imputer)().set_output(transform="pandas").fit(frame)
    filled = imputer.transform(frame)
    assert filled.notna().all(axis=None)
    pd.testing.assert_frame_equal(filled.mask(frame.isna()), frame)
    assert set(filled["pain"]) - {"(missing)"} == set(PAIN)
    assert set(imputer.transform(frame.assign(pain="unheard of"))["pain"]) == {"unheard of"}


@parametrize_with_checks(IMPUTERS)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_model_loses_little_by_learning_from_a_sample_of_a_long_table(monkeypatch):
    truth, x = correlated(30_000)
    sampled = np.linalg.norm(ModelImputer().fit_transform(x) - truth)
    monkeypatch.setattr("gapfit.impute.model.ROWS_PER_WEIGHT", 10**9)
    assert 1 < sampled / np.linalg.norm(ModelImputer().fit_transform(x) - truth) < 1.01


def test_a_bad_count_of_neighbours_is_refused():
    with pytest.raises(ValueError, match="neighbors cannot be 0"):
        KNNImputer(n_neighbors=0).fit([[1.0], [2.0]])
