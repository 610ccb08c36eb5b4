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
from gapfit.impute import trees
from gapfit.impute.contract import fit_filler
from gapfit.impute.estimators import TreeImputer
from gapfit.impute.learners.linear import Expansion, conditional
from gapfit.impute.settings import ImputeSettings
from tests.helpers import PAIN, clinic

IMPUTERS = [MeanImputer(), SpecialValueImputer(), KNNImputer(), ModelImputer(), TreeImputer()]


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
    scores = z @ conditional(z.T @ z, 1e-6, expansion.block(6), True).T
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


@pytest.mark.parametrize("imputer", [MeanImputer(), KNNImputer(), ModelImputer(), TreeImputer()])
def test_a_coded_column_is_filled_with_its_codes(imputer):
    truth, x = correlated(200)
    x[:, 0] = np.where(np.isnan(x[:, 0]), np.nan, 1 + (truth[:, 0] > 0.3))
    x[:, 1] = np.where(np.isnan(x[:, 1]), np.nan, np.take([1, 2, 9], np.digitize(x[:, 1], [-1, 0])))
    filled = imputer.fit_transform(x)
    assert (set(filled[:, 0]), set(filled[:, 1])) == ({1, 2}, {1, 2, 9})


def test_model_does_not_flood_the_gaps_with_a_rare_level():
    # The rows with a gap are poor, and so are only the two rows of the last level.
    random = np.random.default_rng(0)
    wealth = np.r_[random.normal(size=200), -4, -4, random.normal(-4, 1, 600)]
    level = np.r_[random.integers(3, size=200), 3, 3, np.full(600, np.nan)]
    values = np.column_stack([wealth, level])
    filled = fit_filler("model", values, np.array([0, 4]), ImputeSettings()).fill(values)
    assert (filled[:, 1] == 3).sum() == 2
    # With few gaps, the level still gets those that are like it.
    filled = fit_filler("model", values[:205], np.array([0, 4]), ImputeSettings()).fill(
        values[:205]
    )
    assert (filled[200:, 1] == 3).all()


def test_model_finds_the_related_columns_of_a_wide_table_and_ignores_the_rest():
    random = np.random.default_rng(0)
    truth = random.normal(size=(150, 300))
    truth[:, 100:150] = truth[:, :50] + 0.3 * random.normal(size=(150, 50))
    truth[:, 150] = truth[:, 50] > 0
    x = np.where(random.random(truth.shape) < 0.1, np.nan, truth)
    filler = fit_filler("model", x, np.where(np.arange(300) == 150, 2, 0), ImputeSettings())
    error = np.where(np.isnan(x), filler.fill(x) - truth, np.nan)
    assert filler.inputs is not None
    assert np.nanstd(error[:, :50]) < 0.5
    assert np.nanstd(error[:, 200:]) < 1.08
    assert np.nanmean(abs(error[:, 150])) < 0.2
    np.testing.assert_array_equal(filler.fill(x[7:8]), filler.fill(x)[7:8])


def test_trees_find_what_a_line_cannot_and_know_their_own_error():
    random = np.random.default_rng(0)
    a, b, noise = random.uniform(-2, 2, (3, 1500))
    truth = np.column_stack([a, b, noise, a**2 + 0.3 * random.normal(size=1500), a * b > 0])
    x = truth.copy()
    x[:500, 2:] = np.nan
    filler, trials = trees.learn(x, np.array([0, 0, 0, 0, 2]), [2, 3, 4], seed=0)
    error = (filler.fill(x) - truth)[:500]
    assert not filler.predictors[0].blend.any()
    assert error[:, 3].std() < 0.45
    assert abs(error[:, 4]).mean() < 0.08
    assert (trials[1].truth - trials[1].predicted).std() == pytest.approx(
        error[:, 3].std(), rel=0.25
    )
