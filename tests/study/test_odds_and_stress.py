from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import chi2_contingency, norm, t
from statsmodels.stats.sandwich_covariance import cov_cluster

from benchmarks.coverage import TRUE_COEFFICIENTS, simulated_table
from gapfit import InputError, compare
from gapfit.impute.multiple import draw_table
from gapfit.inference.odds import BENT, odds_findings, odds_ratios
from gapfit.inference.pooling import rubin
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


def test_none_of_30_against_14_of_70_is_significant():
    sizes = [30, 14, 56]
    frame = pd.DataFrame({"dosed": np.repeat([1, 0, 0], sizes), "y": np.repeat([0, 1, 0], sizes)})
    row = odds_of(frame, "y").iloc[0]
    # In a 2 × 2 table, Firth's test is the likelihood ratio test with a half added to each cell.
    expected = chi2_contingency([[0.5, 30.5], [14.5, 56.5]], False, "log-likelihood").pvalue
    assert row["p_value"] == pytest.approx(expected, rel=1e-3)
    assert row["ci_high"] < 1


@pytest.mark.parametrize("values", [(0, 1), (1, 0), (2.5, 40), ("no", "yes")])
@pytest.mark.parametrize("rows", [1, 4, 5])
def test_a_flag_needs_five_rows_however_it_is_written(values, rows):
    frame = clinic(200, gaps=0).assign(rare=np.repeat(values, [200 - rows, rows]))
    table = odds_of(frame)
    assert table["ci_low"].isna().tolist() == ((table["column"] == "rare") & (rows < 5)).tolist()
    assert ['"rare' in finding.seen for finding in odds_findings(table)] == [True] * (rows < 5)


def test_more_terms_than_rows_of_the_rarest_class_cannot_be_read():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 12))).add_prefix("x")
    table = odds_of(frame.assign(y=np.repeat(list("abc"), [150, 140, 10])), "y")
    assert table["odds_ratio"].isna().all()
    (finding,) = odds_findings(table)
    assert finding.seen.startswith("The odds ratios cannot be read: 12 terms")


def test_a_bent_shape_is_noted_beside_its_ratio():
    data = from_frame(clinic(gaps=0), Settings().updated({"data.target": "outcome"}).data)
    table = odds_ratios(data, 2, 1, 0, bent=["pulse", "pain"])
    assert table.loc[table["note"] == BENT, "term"].tolist() == ["pulse"]


@pytest.mark.parametrize("unit", [0.01, 1000])
def test_weighted_rows_get_statsmodels_survey_errors_in_any_unit(unit):
    frame = clinic(400, gaps=0)
    weights = np.random.default_rng(0).lognormal(size=400)
    data = from_frame(frame, Settings().updated({"data.target": "outcome"}).data)
    table = odds_ratios(replace(data, train=replace(data.train, weights=unit * weights)), 2, 1, 0)
    design = sm.add_constant(pd.get_dummies(frame, prefix_sep="=")[table["term"]].astype(float))
    y = frame["outcome"] == table["class"][0]
    model = sm.GLM(y, design, sm.families.Binomial(), var_weights=weights / weights.mean())
    expected = model.fit(cov_type="HC0")
    wider = np.maximum(expected.bse * np.sqrt(400 / 393), model.fit(tol=1e-12).bse)
    np.testing.assert_allclose(np.log(table["odds_ratio"]), expected.params[1:], atol=1e-6)
    errors = np.log(table["ci_high"] / table["ci_low"]) / (2 * t.ppf(0.975, 393))
    np.testing.assert_allclose(errors, wider[1:], rtol=1e-5)


def test_fills_follow_a_rows_group(monkeypatch):
    random, drawn = np.random.default_rng(0), []
    height = random.normal(size=60).repeat(5)
    frame = pd.DataFrame({"height": height, "y": random.integers(2, size=300)})
    frame = frame.assign(patient=frame.index // 5, other=random.normal(size=300))
    frame.loc[::4, "height"] = np.nan

    def spy(*arguments):
        drawn.append(draw_table(*arguments))
        return drawn[-1]

    monkeypatch.setattr("gapfit.inference.odds.draw_table", spy)
    odds_of(frame, "y", **{"data.group": "patient", "inference.imputations": 2})
    assert np.corrcoef(drawn[0][::4, 0], height[::4])[0, 1] > 0.9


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
