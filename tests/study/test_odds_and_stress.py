import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm, t
from statsmodels.stats.sandwich_covariance import cov_cluster

from benchmarks.coverage import TRUE_COEFFICIENTS, simulated_table
from gapfit import InputError, compare
from gapfit.inference.odds import odds_ratios, rubin
from gapfit.inference.unpenalised import Estimate
from gapfit.study.ampute import anchor_column, choose_cells
from gapfit.study.settings import AmputeSettings, Settings
from gapfit.tables.load import from_frame
from tests.helpers import QUICK_KEYS, clinic


def odds_of(frame, target="outcome", **changes):
    settings = Settings().updated({"data.target": target, **changes})
    return odds_ratios(from_frame(frame, settings.data), settings.inference.imputations, 10, 0)


def coefficients_and_errors(table):
    errors = np.log(table["ci_high"] / table["ci_low"]) / (2 * norm.ppf(0.975))
    return np.log(table["odds_ratio"]), errors


@pytest.mark.parametrize("classes", [("no", "yes"), ("a", "b", "c")])
def test_complete_data_matches_statsmodels(classes):
    frame = clinic(400, gaps=0, classes=classes)
    table = odds_of(frame)
    terms, reference = table["term"].unique(), table["against_class"][0]
    design = sm.add_constant(pd.get_dummies(frame, prefix_sep="=")[terms].astype(float))
    order = [reference, *table["class"].unique()]
    model = sm.Logit if len(classes) == 2 else sm.MNLogit
    expected = model(frame["outcome"].map(order.index), design).fit(disp=0, tol=1e-12)
    coefficients, errors = coefficients_and_errors(table)
    for found, truth in (
        (coefficients, expected.params),
        (errors, expected.bse),
        (table["p_value"], expected.pvalues),
    ):
        np.testing.assert_allclose(found, truth.to_numpy()[1:].T.ravel(), atol=1e-6)
    assert (table["missing_information"] == 0).all()


@pytest.mark.parametrize("classes", [("no", "yes"), ("a", "b", "c")])
def test_grouped_rows_get_statsmodels_cluster_robust_errors(classes):
    frame = clinic(120, gaps=0, classes=classes).loc[np.arange(360) // 3]
    table = odds_of(frame.reset_index(names="patient"), **{"data.group": "patient"})
    design = sm.add_constant(pd.get_dummies(frame, prefix_sep="=")[table["term"].unique()])
    order = [table["against_class"][0], *table["class"].unique()]
    model = sm.MNLogit(frame["outcome"].map(order.index).to_numpy(), design.to_numpy(float))
    plain = model.fit(disp=0, tol=1e-12)
    expected = cov_cluster(plain, frame.index.to_numpy()).diagonal() ** 0.5
    errors = np.log(table["ci_high"] / table["ci_low"]) / (2 * t.ppf(0.975, 119))
    np.testing.assert_allclose(errors, expected.reshape(len(order) - 1, -1)[:, 1:].ravel(), 1e-6)


def test_a_level_of_few_groups_gets_no_interval_however_many_rows_it_has():
    frame = clinic(600, gaps=0).assign(site=np.arange(600) // 30)
    frame["scanner"] = np.where(frame["site"] < 2, "new", "old")
    table = odds_of(frame, **{"data.group": "site"}).set_index("term")
    assert table.index[table["ci_low"].isna()].tolist() == ["scanner=new"]


def test_rubins_rules_on_a_worked_example():
    estimates = [Estimate(np.array([q]), np.array([0.5])) for q in (1.0, 2.0, 3.0)]
    coefficient, error, freedom, _ = rubin(estimates, freedom=17)
    # Between 4/3, total 11/6, share 8/11; old freedom 121/32, observed 0.9 * 17 * 3/11.
    assert (coefficient[0], error[0] ** 2) == pytest.approx((2, 11 / 6))
    assert freedom[0] == pytest.approx(1 / (32 / 121 + 11 / 45.9))


def test_pooling_recovers_true_coefficients_and_beats_complete_cases():
    table = odds_of(simulated_table(0, rows=3000), "y", **{"inference.imputations": 8})
    table = table.set_index("term").loc[list(TRUE_COEFFICIENTS)]
    coefficients, errors = coefficients_and_errors(table)
    assert (abs(coefficients - pd.Series(TRUE_COEFFICIENTS)) < 3 * errors).all()
    assert table["missing_information"].between(0.05, 0.9).all()
    alone = np.log(table["complete_case_ci_high"] / table["complete_case_ci_low"])
    assert (np.log(table["ci_high"] / table["ci_low"]) < alone).all()


def test_separation_gets_firth_and_a_hopeless_term_gets_no_interval():
    frame = clinic(300, gaps=0)
    frame["sign"] = (frame["outcome"] == "yes") & (frame.index < 40)
    frame["twice"] = 2 * frame["weight"]
    table = odds_of(frame).set_index("term")
    sign = table[table.index.str.startswith("sign")].iloc[0]
    assert sign["method"] == "Firth"
    assert 1 < sign["ci_low"] < sign["ci_high"] < 1e5
    assert table.loc[["weight", "twice"], "method"].eq("cannot be estimated").all()
    assert table.loc[["weight", "twice"], "ci_low"].isna().all()


@pytest.mark.parametrize("mechanism", ["mcar", "mar", "mnar"])
def test_each_mechanism_hides_its_share_by_what_its_name_says(mechanism):
    values = np.random.default_rng(0).normal(size=(5000, 4))
    values[::10, 1:] = np.nan
    cells = choose_cells(values, AmputeSettings(mechanism, 0.3), seed=1)
    assert len(set(cells)) == round(0.3 * np.count_nonzero(values == values))
    assert not np.isnan(values.ravel()[cells]).any()
    assert set(choose_cells(values, AmputeSettings(mechanism, 0.1), seed=1)) < set(cells)
    assert set(choose_cells(values, AmputeSettings(mechanism, 0.3), seed=2)) != set(cells)

    hidden = np.isin(np.arange(values.size), cells).reshape(values.shape)
    anchor = anchor_column(values)
    assert hidden[:, anchor].any() == (mechanism != "mar")
    links = pd.DataFrame(values).corrwith(pd.Series(hidden[:, 2] * 1.0)).abs()
    cause = {"mcar": [], "mar": [anchor], "mnar": [2]}[mechanism]
    assert (links[cause] > 0.3).all()
    assert (links.drop(cause) < 0.05).all()


def test_mar_refuses_a_share_that_it_cannot_reach():
    with pytest.raises(InputError, match="Lower it"):
        choose_cells(np.ones((9, 2)), AmputeSettings("mar", 0.8), 0)


def test_recovery_is_scored_against_the_hidden_truth():
    frame = clinic(600, gaps=0).drop(columns="weight")  # nothing predicts the weight
    study = compare(frame, "outcome", share=0.2, indicator=False, **QUICK_KEYS)
    board = study.leaderboard.set_index("impute")
    assert board["recovery_error"]["mean"] == pytest.approx(1, abs=0.1)  # one spread, by definition
    assert board["recovery_error"]["model"] < 0.9
    assert board["recovery_wrong"]["special"] == 1
