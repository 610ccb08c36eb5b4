"""What the page and its figures say."""

import re
from dataclasses import replace
from html import unescape
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from gapfit.advice.study.verdict import advised
from gapfit.advice.verdict import Advice
from gapfit.pipeline.dvc.facts import facts_of
from gapfit.report import glossary
from gapfit.report.charts.sweep import sweeps
from gapfit.report.drawing.canvas import house_style
from gapfit.report.page import write_report
from gapfit.report.terminal import conclusion, summary
from gapfit.study.records import Study
from gapfit.support import archive
from gapfit.tables.table import Finding

ALWAYS = {
    *("strategies", "confusion", "predictions", "roc", "calibration"),
    *("importance", "shape_1", "shape_2", "coefficients", "convergence", "theta_paths"),
}
TESTED = ALWAYS | {"calibration_test", "decision_curve"}  # two classes and a test table


def words(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def labels(written, figure):
    root = ElementTree.parse(written.folder / f"figures/{figure}.svg")
    return [text.text for text in root.iterfind(".//{*}text")]


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("horses", TESTED | {"gaps", "odds_ratios"}),
        ("pair", TESTED | {"decision"}),
        ("wide", ALWAYS | {"gaps"}),
        ("sweep", TESTED | {"gaps", "sweep_train_learning_rate", "sweep_train_standardize"}),
        ("stress", TESTED | {"gaps", "stress_mcar", "stress_mnar"}),
        ("diverged", {"gaps"}),
    ],
)
def test_each_figure_is_on_the_page_and_in_a_file_with_its_table(report, name, figures):
    written = report(name)
    files = {path.name for path in (written.folder / "figures").iterdir()}
    shapes = written.study.choice.shapes.singles if written.study.choice else []
    figures = figures | {f"shape_{number + 1}" for number in range(len(shapes))}
    assert files == {f"{figure}.{kind}" for figure in figures for kind in ("svg", "csv")}
    captioned = re.findall(
        r'id="figure-(\w+)">\n.*?</svg>\s*(<figcaption>)?', written.page, re.DOTALL
    )
    for figure, caption in captioned:  # the figures of a series share one
        assert caption or re.fullmatch(r"stress_\w+|shape_(?!1$)\d+", figure)
    for figure in figures:
        assert (written.folder / f"figures/{figure}.svg").read_text("utf-8") in written.page


@pytest.mark.parametrize("name", ["horses", "diverged"])
def test_verdict_comes_first_then_findings_then_leaderboard(report, name):
    study, text = report(name).study, words(report(name).page)
    order = [f"{heading} {part}" for heading, part in study.verdict_parts]
    order += [study.findings[0].seen, study.findings[0].remedy, "best first"]
    places = [text.index(part) for part in order]
    assert places == sorted(places)
    assert study.cv.data.credit in text


def test_key_figures_carry_their_intervals(report):
    choice, text = report("horses").study.choice, words(report("horses").page)
    _, value, low, high = choice.expected.iloc[0]
    assert f"Log loss on new rows {value:.3f} {low:.3f} to {high:.3f}" in text
    value, low, high = choice.tested["error_rate"][:3]
    assert f"Test errors {value:.1%} {low:.1%} to {high:.1%}" in text


def test_every_rate_names_its_class_and_every_strategy_is_explained(report):
    text = words(report("horses").page)
    for name in "sensitivity", "specificity", "ppv", "npv":
        label, meaning = glossary.SCORES[name]
        assert f"{label} " + meaning.format('"lived"') in text
    assert "mean: fill each gap with its column's mean" in text


def test_the_test_table_has_its_own_calibration(report):
    written = report("horses")
    bins = pd.read_csv(written.folder / "figures/calibration_test.csv")
    lived = written.study.cv.data.test.labels == written.study.cv.data.schema.positive
    assert bins["rows"].sum() == len(lived)
    assert bins["observed"] @ bins["rows"] == pytest.approx(lived.sum())


def test_the_chosen_row_is_marked_wherever_it_stands(report, tmp_path):
    study = report("horses").study
    board = study.leaderboard.iloc[::-1].reset_index(drop=True)
    longer = pd.concat([board.head(1)] * 30 + [board], ignore_index=True)
    write_report(study := replace(study, leaderboard=longer), tmp_path)
    section = (tmp_path / "report.html").read_text("utf-8").partition('id="leaderboard"')[2]
    [row] = re.findall('<tr class="marked">(.*?)</tr>', section, flags=re.DOTALL)
    own = study.choice.trial.candidate
    assert words(f"<body>{row}").startswith(f"{own.method} false linear {own.solver}")
    assert re.search(rf"\n\* +{own.method} +false +linear +{own.solver}", summary(study))


def test_the_terminal_gives_a_shared_remedy_once():
    findings = [Finding("column", seen, "", "Undo it.") for seen in ("One.", "Two.")]
    assert conclusion(Advice.of({}, findings)) == "note: One.\n      Two.\n      Undo it.\n"


def test_no_gaps_and_one_solver_leave_nothing_to_compare(report):
    written = report("pair")
    text = words(written.page)
    assert "1 candidate," in text and "1 candidate on" in summary(written.study)
    assert not {"mean", "special"} & set(labels(written, "strategies"))
    assert "How the solvers compare" not in text
    assert "converged" not in summary(written.study)
    assert "converged" in summary(report("horses").study)
    assert "How the solvers compare" in report("horses").page


def test_a_validation_shows_its_verdict_subgroups_and_correction(report):
    written = report("validation")
    text = words(written.page)
    assert all(f"{heading} {part}" in text for heading, part in written.study.verdict_parts)
    assert "<script" not in written.page and "<script>alert(1)</script>" in text
    assert "'=cmd()" in pd.read_csv(written.folder / "subgroups.csv")["subgroup"].tolist()
    figures = {path.stem for path in written.folder.glob("figures/*.svg")}
    assert {"precision_recall", "subgroups_sensitivity", "calibration_after"} <= figures


def test_a_validation_on_one_class_leaves_blanks(report):
    written = report("validation_of_one_class")
    assert "0.5 is guessing – –" in words(written.page)
    assert "nan" not in words(written.page).split()
    assert not (written.folder / "figures/roc.svg").exists()


def test_a_model_of_curves_shows_its_shapes_and_pairs_in_place_of_weights(report):
    written = report("curves")
    figures = {path.stem for path in written.folder.glob("figures/*.svg")}
    assert {"importance", "shape_1", "pair_1"} <= figures and "coefficients" not in figures
    assert "<script" not in written.page
    assert "curves: each number gets a curve" in words(written.page)


def test_routine_findings_are_folded_away(report):
    written = report("horses")
    unfolded = words(re.sub(r"<details>.*?</details>", "", written.page, flags=re.DOTALL))
    kinds = {finding.kind for finding in written.study.findings if finding.seen not in unfolded}
    assert kinds and kinds <= {"rows", "rows_dropped", "telling_gaps"}
    assert all(finding.seen in words(written.page) for finding in written.study.findings)


def test_links_and_references_stay_inside_the_page(report):
    page = report("horses").page
    ids = re.findall(r' id="([^"]*)"', page)
    targets = re.findall(r' (?:href|src)="([^"]*)"', page) + re.findall(r"url\((.*?)\)", page)
    assert len(ids) == len(set(ids))
    assert set(targets) - {f"#{name}" for name in ids} == {"data:,"}


@pytest.mark.parametrize("name", ["hostile", "wide"])
def test_names_are_shown_and_never_run(report, name):
    written = report(name)
    assert "<script" not in written.page and "<img" not in written.page
    assert written.page.count("</title>") == written.page.count("<title>")
    shown = labels(written, "coefficients")
    for start in "<script>", r"$\nota", "血压":
        assert any(label.startswith(start) for label in shown)
    assert "'=cmd()" in pd.read_csv(written.folder / "figures/gaps.csv")["column"].tolist()


def test_strategies_figure_stands_alone(report):
    written = report("horses")
    shown, choice = labels(written, "strategies"), written.study.choice
    for contrast in choice.strategies + choice.baselines:
        assert shown[shown.index(contrast.name) + 1] == f"{contrast.log_loss:.3f}"
    assert any(written.study.cv.data.name in label for label in shown)
    background = ElementTree.parse(written.folder / "figures/strategies.svg").find("{*}rect")
    assert background.attrib == {"width": "100%", "height": "100%", "fill": "#ffffff"}


def test_forest_names_references_method_and_what_cannot_be_estimated(report):
    written = report("horses")
    odds, shown = written.study.odds_ratios, labels(written, "odds_ratios")
    known = odds[odds["odds_ratio"].notna()].iloc[0]
    assert f"Odds of {known['class']} against {known['against_class']}" in shown
    assert any(label.startswith(f"method: {known['method']}") for label in shown)
    assert {"numbers, per unit", "surgery, against yes"} <= set(shown)
    assert shown.count("cannot be estimated") == odds["odds_ratio"].isna().sum() > 0


def test_complete_case_estimate_shows_only_where_it_exists(report):
    assert "complete rows only" in labels(report("hostile"), "odds_ratios")
    assert "complete rows only" not in labels(report("horses"), "odds_ratios")


def test_sweep_shows_the_best_run_at_each_value(report):
    written = report("sweep")
    assert {"auto", "0.001", "1000"} <= set(labels(written, "sweep_train_learning_rate"))
    assert "A run that diverged" in written.page
    table = pd.read_csv(written.folder / "figures/sweep_train_standardize.csv")
    best = written.study.leaderboard.groupby("train.standardize")["cv_log_loss"].first()
    shown = table.set_index("train.standardize")["cv_log_loss"]
    assert shown.to_dict() == pytest.approx(best.to_dict(), rel=1e-5)


@pytest.mark.parametrize(("name", "lines"), [("pair", 1), ("horses", 6)])
def test_a_sweep_draws_few_lines_and_no_equal_ones(report, name, lines):
    study = report(name).study
    changes = product(["mean", "knn", "model", "drop"], [False, True], [1, 10])
    board = pd.DataFrame(changes, columns=["impute", "indicator", "train.l2"])
    board = board.assign(**study.leaderboard.iloc[0].drop(["impute", "indicator"]))
    with house_style():
        [chart] = sweeps(replace(study, leaderboard=board, tuned=("train.l2",)))
    assert len(re.findall(">(?:mean|knn|model|drop|linear)[^<]*</text>", chart.svg)) == lines
    assert ("Shown: 6 of 8 lines" in chart.caption) == (lines == 6)


def test_missingness_sweep_gives_its_summary(report):
    assert " ".join(report("stress").study.stress_stories) in words(report("stress").page)


def test_one_wild_value_goes_off_the_scale_and_says_so(report, tmp_path):
    study = report("stress").study
    stress = study.stress.copy()
    stress.loc[0, "cv_log_loss"] = 77
    write_report(replace(study, stress=stress, choice=None), tmp_path)
    note = f"off the scale, up to 77: {stress.loc[0, 'strategy']}"
    assert note in (tmp_path / "report.html").read_text("utf-8")


def test_a_large_table_gives_a_small_page_that_says_what_it_left_out(report):
    page = report("wide").page
    assert len(page.encode()) < 600_000
    assert "Shown: 40 of 100 incomplete columns" in page
    assert "Shown: 25 of 100 terms" in page


def test_a_million_rows_and_a_long_sweep_stay_small(report, tmp_path):
    study, random = report("sweep").study, np.random.default_rng(0)
    data = study.cv.data
    rows = random.integers(len(data.train.labels), size=1_000_000)
    train = replace(data.train, values=data.train.values[rows], labels=data.train.labels[rows])
    board = study.leaderboard.iloc[np.arange(5000) % len(study.leaderboard)]
    board = board.assign(**{"train.learning_rate": 10 ** random.uniform(-4, 1, len(board))})
    cv = replace(study.cv, data=replace(data, train=train))
    write_report(replace(study, cv=cv, leaderboard=board, choice=None), tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert len(page) < 200_000
    assert "4,975 more rows" in page


def test_an_earlier_studys_figures_go_and_other_files_stay(report, tmp_path):
    figures = tmp_path / "figures"
    figures.mkdir()
    (figures / "roc.svg").write_bytes((report("pair").folder / "figures/roc.svg").read_bytes())
    (figures / "roc.csv").write_text("old")
    (figures / "logo.svg").write_text("<svg/>")
    write_report(report("diverged").study, tmp_path)
    assert {path.name for path in figures.iterdir()} == {"gaps.svg", "gaps.csv", "logo.svg"}


@pytest.mark.parametrize("name", ["curves", "hostile", "diverged"])
def test_facts_that_were_kept_on_disk_give_the_same_page(report, name, tmp_path):
    study = report(name).study
    archive.save(facts_of(study), tmp_path / "facts.npz")
    kept = archive.load(Study, tmp_path / "facts.npz")
    choice = kept.choice and replace(kept.choice, model=study.model)
    write_report(advised(replace(kept, cv=study.cv, choice=choice)), tmp_path)
    assert (tmp_path / "report.html").read_text("utf-8") == report(name).page
