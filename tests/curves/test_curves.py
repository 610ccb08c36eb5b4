from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from gapfit import compare, load_model
from gapfit.curves.residuals import Residuals
from gapfit.curves.sample import Sample
from gapfit.curves.variances import Posterior
from gapfit.logistic.curvature import information
from gapfit.logistic.objective import scores
from gapfit.study.fitting.train import train
from gapfit.study.settings import Settings
from gapfit.study.splits import prepare
from gapfit.tables.load import from_frame
from gapfit.tables.table import Column, Schema, Table
from gapfit.terms.contract import Rows
from gapfit.terms.curve import Curve
from gapfit.terms.design import unscaled_matrix
from tests.helpers import QUICK_KEYS, classification, clinic

pytestmark = pytest.mark.filterwarnings("ignore:The data frame")

KEYS = QUICK_KEYS | {"folds": 2, "form": "curves", "method": "mean", "indicator": False}


def simulated(truth, rows=1000, seed=0):
    """A table with the class y, and each row's true log odds."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(3), columns=list("abcd"))
    frame["amount"] = np.exp(2 * random.normal(size=rows)).round(3)
    frame["site"] = random.choice(["north", "south", "east"], rows)
    log_odds = truth(frame)
    return frame.assign(y=(random.random(rows) < expit(log_odds)) * 1), log_odds


def excess_loss(model, truth):
    new, log_odds = simulated(truth, 5000, seed=1)
    return log_loss(new["y"], model.predict_proba(new)) - log_loss(new["y"], expit(log_odds))


def mixed(t):
    return t["a"] ** 2 - 1 + 1.5 * t["b"] * np.where(t["site"] == "north", 1, -0.5) + t["c"]


@pytest.fixture(scope="module")
def study():
    frame, _ = simulated(mixed)
    return compare(frame.assign(c=frame["c"].mask(frame.index % 20 == 0)), "y", **KEYS)


def pairs_of(model):
    return [term.label(model.schema) for term in model.design.terms if len(term.sources) == 2]


@pytest.mark.parametrize(
    "truth",
    [
        lambda t: 1.5 * t["a"] ** 2 - 1.5,
        lambda t: np.log(t["amount"]),
        lambda t: np.where(t["a"] > 0.5, 2, -1),
        lambda t: 2 * t["a"] * t["b"],
    ],
    ids=["u", "logarithm", "step", "product"],
)
def test_curves_come_near_a_truth_that_lines_miss(truth):
    study = compare(simulated(truth)[0], "y", **KEYS | {"form": ["linear", "curves"]})
    assert study.leaderboard["form"].tolist() == ["curves", "linear"]
    assert excess_loss(study.model, truth) < 0.03


def test_a_straight_truth_costs_curves_little_and_gets_no_pair_or_bend():
    def truth(t):
        return t["a"] - 0.5 * t["b"]

    frame, (new, _) = simulated(truth)[0], simulated(truth, 5000, seed=1)
    lines, curves = (compare(frame, "y", **KEYS | {"form": f}) for f in ("linear", "curves"))
    losses = [log_loss(new["y"], each.model.predict_proba(new)) for each in (lines, curves)]
    assert losses[1] < 1.01 * losses[0]
    assert not pairs_of(curves.model)
    assert not curves.choice.shapes.bent


def test_the_true_pair_is_found_unless_pairs_are_off(study):
    assert pairs_of(study.model) == ["b × site"]
    assert not pairs_of(compare(simulated(mixed)[0], "y", **KEYS, pairs=0).model)


def test_shapes_follow_the_truth_and_the_model(study):
    shapes = study.choice.shapes
    tables = {shape.column: shape.table for shape in shapes.singles}
    assert shapes.bent == ("a",)
    assert shapes.singles[0].column == "a"
    line = tables["a"].query("-2 < value < 2")
    assert (line["value"] ** 2 - 1 - line["log_odds"]).abs().mean() < 0.25
    rows = simulated(mixed)[0].iloc[[0] * len(line)].assign(a=line["value"].to_numpy())
    p = study.model.predict_proba(rows)
    assert np.ptp(np.log(p[:, 1] / p[:, 0]) - line["log_odds"]) < 1e-4
    assert tables["c"]["role"].iloc[-1] == "gap"
    grid = shapes.pairs[0].grid
    assert grid["north"].iloc[-2] > 1 > -1 > grid["north"].iloc[1]


def test_the_band_of_an_unpenalised_line_is_that_of_statsmodels():
    frame = simulated(lambda t: t["a"] - 1, 300)[0][["a", "b", "y"]]
    study = compare(frame, "y", **KEYS | {"form": "linear", "l2": 0, "positive": 0})
    line = study.choice.shapes.singles[0].table
    peer = sm.Logit(1 - frame["y"], sm.add_constant(frame[["a", "b"]])).fit(disp=0)
    distance = line["value"] - frame["a"].mean()
    np.testing.assert_allclose(line["log_odds"], peer.params["a"] * distance, atol=1e-4)
    np.testing.assert_allclose(
        line["high"] - line["low"], 4 * peer.bse["a"] * abs(distance), atol=1e-4
    )


def test_curves_stay_flat_beyond_the_training_range_and_survive_saving(study, tmp_path):
    rows = simulated(mixed)[0].head(2)
    study.model.save(tmp_path)
    far = load_model(tmp_path).predict_proba(rows.assign(a=[7, -7], b=[-7, 7]))
    near = study.model.predict_proba(rows.assign(a=[4.5, -4.5], b=[-4.5, 4.5]))
    np.testing.assert_array_equal(far, near)


@given(st.lists(st.integers(-50, 50), min_size=2, max_size=300, unique=False))
def test_basis_functions_are_straight_between_knots_and_can_take_any_shape(cells):
    values = np.array([*cells, 51], float)[:, None] ** 3
    (curve,) = Curve.learn(Schema((Column("x"),), "y", ("0", "1")), Rows(values, values), [0])
    knots, new = np.array(curve.knots)[:, None], np.linspace(-2e5, 2e5, 101)[:, None]
    at_knots = unscaled_matrix([curve], Rows(knots, knots))
    expected = np.column_stack([np.interp(new[:, 0], knots[:, 0], wave) for wave in at_knots.T])
    np.testing.assert_allclose(unscaled_matrix([curve], Rows(new, new)), expected, atol=1e-12)
    assert np.linalg.matrix_rank(np.hstack([at_knots, np.ones_like(knots)])) == len(knots)


def test_skew_is_the_numerical_slope_of_the_log_determinant():
    x, y = classification(60, 3)
    table = Table(x, y, np.arange(60), np.arange(60))
    sample = Sample(Schema((Column("x"),) * 3, "y", ("0", "1")), table, y >= 0, 0)
    theta = np.array([[0.3, 1, -0.5, 0.2]])
    residuals = Residuals.of(sample, scores(x, theta))
    posterior = Posterior(x, residuals.curvatures[0], residuals.probabilities[0])
    posterior.under(np.ones(3))
    center = np.average(x, axis=0, weights=residuals.curvatures[0])

    def log_determinant(step):  # the intercept follows, as it does at an optimum
        moved = theta + np.append(-center @ step, step)
        return np.linalg.slogdet(information(x, moved) + np.diag([0, 1, 1, 1]))[1]

    slopes = [(log_determinant(-step) - log_determinant(step)) / 2e-5 for step in np.eye(3) * 1e-5]
    np.testing.assert_allclose(posterior.skew, slopes, atol=1e-6)


def fits_of(frame, **changes):
    keys = {"data.target": "y", "split.folds": 2, "split.repeats": 1, "impute.method": "mean"}
    keys |= {"train.form": "curves", "train.solver": "newton"}
    settings = Settings().updated(keys | {k.replace("_", ".", 1): v for k, v in changes.items()})
    cv = prepare(from_frame(frame, settings.data), settings)
    return cv, settings, train(cv, settings)


@pytest.mark.parametrize("l2", ["auto", 10])
def test_the_fit_is_scikit_learns_on_the_same_columns(l2):
    cv, _, (fit,) = fits_of(simulated(mixed, 400)[0], train_l2=l2)
    table = cv.data.train
    x = fit.design.matrix(Rows(table.values, table.values))
    peer = LogisticRegression(C=1 if l2 == "auto" else 1 / l2, solver="newton-cholesky", tol=1e-12)
    np.testing.assert_allclose(
        fit.on_train, peer.fit(x, table.labels).predict_log_proba(x), atol=1e-6
    )


def test_all_solvers_reach_the_optimum_of_three_classes():
    frame = clinic(120, classes=("a", "b", "c")).rename(columns={"outcome": "y"})
    *_, fits = fits_of(frame, train_solver=["sgd", "bgd", "sag", "newton"])
    assert [fit.status for fit in fits] == ["converged"] * 4


@pytest.mark.parametrize("most", [None, 4])
def test_held_out_rows_change_no_knot_variance_pair_or_choice_of_columns(most):
    frame, _ = simulated(lambda t: mixed(t) + t["b"] + (t["site"] == "east") * 2, 800)
    frame["c"] = frame["c"].mask(frame.index % 7 == 0)
    changes = {"train_form": ["linear", "curves"], "impute_indicator": [False, True]}
    cv, settings, before = fits_of(frame, train_max_columns=most, **changes)
    assert any(len(term.sources) == 2 for term in before[-1].design.terms)
    table = cv.data.train
    witnesses, others = np.split(np.flatnonzero(cv.splits[0].held_out), [20])
    # The rest now have other ranges and gaps, and follow a pair of columns that meant nothing.
    values, labels = table.values.copy(), table.labels.copy()
    values[others, :3] = [40, np.nan, -9]
    labels[others] = (values[others, 3] > 0) == (values[others, 4] > 1)
    altered = replace(cv.data, train=replace(table, values=values, labels=labels))
    for old, new in zip(before, train(replace(cv, data=altered), settings), strict=True):
        np.testing.assert_array_equal(old.out_of_fold[0, witnesses], new.out_of_fold[0, witnesses])
        assert not np.array_equal(old.theta, new.theta)


def test_a_candidate_does_not_depend_on_its_rivals():
    frame = clinic().rename(columns={"outcome": "y"})
    *_, together = fits_of(frame, impute_method=["knn", "special"], impute_indicator=[True, False])
    *_, (alone,) = fits_of(frame, impute_method="special")
    np.testing.assert_array_equal(together[-1].out_of_fold, alone.out_of_fold)


@pytest.mark.parametrize(("form", "expected"), [("linear", {"b", "c"}), ("curves", {"a", "b"})])
def test_max_columns_takes_no_copy_and_needs_no_other_column(form, expected):
    frame, _ = simulated(lambda t: t["a"] ** 2 + 1.5 * t["b"] + 0.6 * t["c"] - 1)
    frame["d"] = frame["b"] + 0.5 * frame["d"]
    frame["b"] = frame["b"].mask(frame.index % 50 == 0)
    keys = KEYS | {"form": form, "method": "model", "max_columns": 2}
    study = compare(frame, "y", frame.head(100), **keys)
    assert set(study.model.columns) == expected
    p = study.model.predict_proba(frame.head(100)[sorted(expected)])
    np.testing.assert_allclose(p[:, 1], study.choice.test_predictions["p_1"], atol=1e-6)


# The variances of curves come from rough fits, whose steps depend on the number of rows.
@pytest.mark.parametrize(("form", "tolerance"), [("linear", 1e-6), ("curves", 1e-2)])
def test_a_weight_of_two_equals_a_repeated_row(form, tolerance):
    frame = simulated(mixed, 400)[0].assign(w=[1, 2] * 200)
    repeated = frame.loc[frame.index.repeat(frame["w"])].drop(columns="w")
    keys = KEYS | {"form": form, "l2": 1}
    weighted, plain = compare(frame, "y", weight="w", **keys), compare(repeated, "y", **keys)
    np.testing.assert_allclose(
        weighted.model.predict_proba(frame), plain.model.predict_proba(frame), atol=tolerance
    )


def test_the_unit_of_the_weights_does_not_change_curves():
    frame = simulated(mixed, 400)[0].assign(w=[1, 3] * 200)
    small, large = (
        compare(frame.assign(w=frame["w"] * unit), "y", weight="w", **KEYS).model
        for unit in (1, 10_000)
    )
    np.testing.assert_allclose(small.predict_proba(frame), large.predict_proba(frame), atol=1e-3)


@pytest.mark.parametrize("form", ["linear", "curves"])
def test_a_doubtful_value_gets_a_term_of_its_own(form):
    frame, _ = simulated(lambda t: np.where(t["a"].round() == 0, 3, t["a"]))
    cv, settings, _ = fits_of(frame.assign(a=frame["a"].round()), train_form=form)
    first, *rest = cv.data.schema.columns
    schema = replace(cv.data.schema, columns=(replace(first, doubtful=(0.0,)), *rest))
    (fit,) = train(replace(cv, data=replace(cv.data, schema=schema)), settings)
    assert fit.history.thetas[-1, 0, 1 + fit.names(schema).index("a is 0")] > 1


@pytest.mark.parametrize("form", ["linear", "curves"])
@pytest.mark.parametrize(("usual", "rare"), [(0, 1), ("", "x"), (None, np.nan)])
def test_a_flag_of_two_rows_cannot_decide_a_prediction(form, usual, rare):
    frame, log_odds = simulated(lambda t: 2 * t["a"] - 3, 600)
    flagged = frame.index.isin(log_odds.nsmallest(60).index[-2:])
    frame["flag"] = np.where(flagged, rare, frame.pop("d") if usual is None else usual)
    frame.loc[flagged, "y"] = 1
    model = compare(frame, "y", **KEYS | {"form": form, "indicator": True}).model
    assert model.predict_proba(frame[flagged])[:, 1].max() < 0.05


def test_a_wide_table_and_many_classes_get_few_columns():
    for shape in (60, 700, 2), (600, 8, 30):
        x, y = classification(*shape)
        *_, (fit,) = fits_of(pd.DataFrame(x).add_prefix("x").assign(y=y))
        assert fit.status == "converged"
        assert fit.figures["terms"] <= 100


@pytest.mark.parametrize("form", ["linear", "curves"])
def test_the_saved_model_fills_a_few_gaps_as_they_were_fitted(form):
    frame, _ = simulated(lambda t: 2 * t["a"], 300)
    frame["a"] = (frame["a"] + 10).mask(frame.index < 8)
    study = compare(frame, "y", **KEYS | {"form": form, "method": "special", "indicator": True})
    fitted = np.exp(study.choice.trial.fit.on_train)
    np.testing.assert_allclose(study.model.predict_proba(frame), fitted, atol=1e-6)


def test_a_few_large_groups_of_unrelated_rows_cost_no_evidence():
    x, y = classification(3000, 3)
    table = Table(x, y, np.arange(3000) % 10, np.arange(3000))
    assert Sample(Schema((Column("x"),) * 3, "y", ("0", "1")), table, y >= 0, 0).design_effect < 2
