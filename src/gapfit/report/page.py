"""A study's report.html."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from gapfit.advice.study.verdict import AdvisedStudy
from gapfit.report import glossary
from gapfit.report.charts import performance
from gapfit.report.charts.coefficients import coefficients
from gapfit.report.charts.decision import decision_line
from gapfit.report.charts.gaps import gap_map
from gapfit.report.charts.odds import forests
from gapfit.report.charts.predictions import row_by_row
from gapfit.report.charts.shapes import importance, shapes
from gapfit.report.charts.shift import shifts
from gapfit.report.charts.solvers import convergence, theta_paths
from gapfit.report.charts.strategies import strategies
from gapfit.report.charts.stress import stress
from gapfit.report.charts.subgroups import subgroups
from gapfit.report.charts.sweep import sweeps
from gapfit.report.drawing.canvas import house_style
from gapfit.report.drawing.chart import Chart
from gapfit.report.files import write_page
from gapfit.report.listings import candidates, predictors, scores
from gapfit.study.records import Choice


def write_report(study: AdvisedStudy, folder: str | PathLike[str]) -> None:
    """Write `folder`/report.html and `folder`/figures/. The same study gives the same bytes."""
    with house_style():
        charts = _charts(study)
    write_page(
        Path(folder),
        "study.html",
        charts,
        study=study,
        data=study.cv.data,
        choice=study.choice,
        glossary=glossary,
        candidates=candidates,
        predictors=predictors,
        scores=scores,
    )


def _charts(study: AdvisedStudy) -> dict[str, list[Chart]]:
    data = study.cv.data
    charts = {
        "gaps": [*gap_map(data.schema.columns, np.isnan(data.train.values), "training row")],
        "sweep": [*sweeps(study)],
        "stress": [*stress(study)],
        "odds": [*forests(study)],
        "shift": [*shifts(study)],
    }
    if choice := study.choice:
        rows, rival = glossary.held_out(study), choice.comparison
        charts |= {
            "predictions": [*_predictions(study, choice)],
            "thresholds": [*performance.decision_curve(choice.held_out, rows)],
            "subgroups": [*subgroups(choice.groups, choice.held_out)],
            "against": [*performance.decision_curve(rival.ours, rows, rival.theirs)]
            if rival
            else [],
            "predictors": [*importance(study, choice), *shapes(choice)],
            "weights": [*coefficients(choice)],
            "strategies": [*strategies(study, choice)],
            "solvers": [*convergence(choice), *theta_paths(study, choice)],
        }
    return charts


def _predictions(study: AdvisedStudy, choice: Choice) -> Iterator[Chart]:
    held_out = choice.held_out, glossary.held_out(study)
    tested = (choice.tested, "the test table") if choice.tested else None
    yield from performance.confusion(*(tested or held_out))
    yield from performance.calibration(*held_out)
    if tested:
        yield from performance.calibration(*tested, "calibration_test")
    yield from performance.roc(*held_out)
    yield from row_by_row(study, choice)
    yield from decision_line(study, choice)
