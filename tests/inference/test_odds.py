from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import chi2_contingency, norm, t
from statsmodels.stats.sandwich_covariance import cov_cluster

from gapfit import InputError, compare
from gapfit.advice.study.odds import odds_findings
from gapfit.inference.odds import odds_ratios
from gapfit.inference.settings import InferenceSettings
from gapfit.inference.support import BENT
from gapfit.study.settings import Settings
from gapfit.tables.load import from_frame
from tests.helpers import clinic
from tests.simulated import TRUE_COEFFICIENTS, simulated_table


def odds_of(frame, target="outcome", **changes):
    return odds_and_findings(frame, target, **changes)[0]


def odds_and_findings(frame, target="outcome", **changes):
    settings = Settings().updated({"data.target": target, **changes})
    data = from_frame(frame, settings.data)
    table = odds_ratios(data, settings.inference, 10, 0)
    return table, list(odds_findings(table, data))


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
    table, findings = odds_and_findings(frame)
    assert table["ci_low"].isna().tolist() == ((table["column"] == "rare") & (rows < 5)).tolist()
    assert ['"rare' in finding.seen for finding in findings] == [True] * (rows < 5)


def test_more_terms_than_rows_of_the_rarest_class_cannot_be_read():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 12))).add_prefix("x")
    table, (finding,) = odds_and_findings(
        frame.assign(y=np.repeat(list("abc"), [150, 140, 10])), "y"
    )
    assert table["odds_ratio"].isna().all()
    assert finding.seen.startswith("The odds ratios cannot be read: 12 terms")


def test_a_bent_shape_is_noted_beside_its_ratio():
    data = from_frame(clinic(gaps=0), Settings().updated({"data.target": "outcome"}).data)
    table = odds_ratios(data, InferenceSettings(2), 1, 0, bent=["pulse", "pain"])
    assert table.loc[table["note"] == BENT, "term"].tolist() == ["pulse"]


@pytest.mark.parametrize("unit", [0.01, 1000])
def test_weighted_rows_get_statsmodels_survey_errors_in_any_unit(unit):
    frame = clinic(400, gaps=0)
    weights = np.random.default_rng(0).lognormal(size=400)
    data = from_frame(frame, Settings().updated({"data.target": "outcome"}).data)
    table = odds_ratios(
        replace(data, train=replace(data.train, weights=unit * weights)), InferenceSettings(2), 1, 0
    )
    design = sm.add_constant(pd.get_dummies(frame, prefix_sep="=")[table["term"]].astype(float))
    y = frame["outcome"] == table["class"][0]
    model = sm.GLM(y, design, sm.families.Binomial(), var_weights=weights / weights.mean())
    expected = model.fit(cov_type="HC0")
    wider = np.maximum(expected.bse * np.sqrt(400 / 393), model.fit(tol=1e-12).bse)
    np.testing.assert_allclose(np.log(table["odds_ratio"]), expected.params[1:], atol=1e-6)
    errors = np.log(table["ci_high"] / table["ci_low"]) / (2 * t.ppf(0.975, 393))
    np.testing.assert_allclose(errors, wider[1:], rtol=1e-5)


def test_a_patients_other_visits_restore_a_ratio_exactly():
    random = np.random.default_rng(0)
    height = random.normal(size=60).repeat(5)
    whole = pd.DataFrame({"height": height, "y": height > random.logistic(size=300)})
    whole = whole.assign(patient=whole.index // 5, other=random.normal(size=300))
    frame = whole.assign(height=whole["height"].mask(whole.index % 4 == 0))
    tables = [odds_of(own, "y", **{"data.group": "patient"}) for own in (whole, frame)]
    np.testing.assert_allclose(tables[0]["odds_ratio"], tables[1]["odds_ratio"])


def test_a_strong_yes_no_column_with_gaps_keeps_its_ratio():
    random = np.random.default_rng(1)
    is_yes = random.random(4000) < 0.3
    whole = pd.DataFrame({"flag": np.where(is_yes, "yes", "no"), "z": random.normal(size=4000)})
    whole["y"] = 4.4 * is_yes - 2.2 > random.logistic(size=4000)
    frame = whole.assign(flag=whole["flag"].mask(random.random(4000) < 0.4))
    before, after = (odds_of(own, "y")["odds_ratio"][0] for own in (whole, frame))
    assert after == pytest.approx(before, rel=0.2)


def test_steps_and_references_only_restate_the_ratios():
    frame = clinic(400, gaps=0)
    usual = odds_of(frame).set_index("term")
    level = usual.query("column == 'pain'").iloc[0]
    keys = {"inference.per": {"Pulse": 10}, "inference.reference": [f"pain:{level['level']}"]}
    asked = odds_of(frame, **keys).set_index("term")
    assert asked.loc["pulse", "per"] == 10
    assert asked.loc["pulse", "ci_low"] == pytest.approx(usual.loc["pulse", "ci_low"] ** 10)
    reverse = asked.loc[f"pain={level['against_level']}"]
    assert reverse["odds_ratio"] == pytest.approx(1 / level["odds_ratio"])
    flipped = odds_of(frame, **{"inference.reference": f"outcome:{level['class']}"})
    np.testing.assert_allclose(flipped["odds_ratio"], 1 / usual["odds_ratio"])
    assert set(flipped["against_class"]) == {level["class"]}


@pytest.mark.parametrize(("unit", "step"), [(1, 1), (1000, 10_000), (0.001, 0.01)])
def test_the_usual_step_suits_the_spread(unit, step):
    frame = clinic(400, gaps=0).assign(size=np.random.default_rng(0).normal(90, 20, 400) * unit)
    assert odds_of(frame).set_index("term").loc["size", "per"] == step


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"per": "puls:10"}, 'Did you mean "pulse"'),
        ({"per": "pulse:0"}, "must be a number above 0"),
        ({"per": "pain:2"}, "is a category"),
        ({"per": "pulse"}, r"Write it as \[age:10\]"),
        ({"reference": "ward:north"}, 'no level "north"'),
        ({"reference": "pulse:70"}, "data.categorical"),
        ({"shift": "ward:2"}, "Name a level"),
        ({"shift": "ward=west:-1"}, "above 0"),
    ],
)
def test_a_wrong_entry_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        compare(clinic(), "outcome", **keys)


def test_ratios_from_too_few_cases_are_not_offered_for_quoting():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(800, 25))).add_prefix("x")
    frame["rare"] = np.arange(800) < 6
    table, findings = odds_and_findings(frame.assign(y=np.arange(800) % 15 == 14), "y")
    assert table["note"].all()
    assert (table["ci_high"] / table["ci_low"]).max() < 100
    assert findings[0].seen.startswith("Do not quote the odds ratios: 26 terms rest on 53 rows")


def test_a_number_that_encodes_a_site_gets_no_ratio():
    random = np.random.default_rng(0)
    site = random.integers(8, size=900)
    frame = pd.DataFrame({"site": [f"s{n}" for n in site], "height": random.random(8)[site]})
    frame = frame.assign(age=random.normal(size=900)).mask(random.random((900, 3)) < 0.2)
    table, (finding,) = odds_and_findings(frame.assign(y=site / 4 > random.logistic(size=900)), "y")
    assert table.dropna(subset="odds_ratio")["term"].tolist() == ["age"]
    assert '"height"' in finding.seen or "more" in finding.seen


def test_too_few_groups_are_blamed_and_no_column():
    frame = clinic(400).assign(centre=np.arange(400) % 4)
    _, (finding,) = odds_and_findings(frame, **{"data.group": "centre"})
    assert finding.seen == 'There are no odds ratios, because "centre" makes only 4 groups.'


def test_ratios_say_when_they_adjust_for_more_than_the_model():
    study = compare(clinic(400), "outcome", method="mean", max_columns=2, per="pulse:10")
    (finding,) = [own for own in study.findings if own.kind == "odds_adjusted"]
    assert "adjust for all 5 predictors" in finding.seen
