"""Write report.html, one file that needs no network and no script, and its figures as files."""

import re
from os import PathLike
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gapfit.model.tables import significant
from gapfit.report import listings
from gapfit.report.charts.coefficients import coefficients
from gapfit.report.charts.curves import calibration, roc
from gapfit.report.charts.decision import decision_line
from gapfit.report.charts.gaps import gap_map
from gapfit.report.charts.odds import forests
from gapfit.report.charts.predictions import confusion, row_by_row
from gapfit.report.charts.solvers import convergence, theta_paths
from gapfit.report.charts.strategies import strategies
from gapfit.report.charts.stress import stress
from gapfit.report.charts.sweep import sweeps
from gapfit.report.drawing.canvas import Chart, house_style
from gapfit.report.drawing.svg import SIGNATURE
from gapfit.report.terminal import ROUTINE
from gapfit.study.records import Study
from gapfit.support.spreadsheet import to_csv
from gapfit.support.words import counted, listed

MOST_CELLS = 50_000  # of a table that is written beside its figure


def write_report(study: Study, folder: str | PathLike[str]) -> None:
    """Write `folder`/report.html and `folder`/figures/. The same study gives the same bytes."""
    folder = Path(folder)
    with house_style():
        sections = _charts(study)
    _write_figures([chart for charts in sections.values() for chart in charts], folder / "figures")
    (folder / "report.html").write_bytes(_page(study, sections).encode(errors="replace"))


def _charts(study: Study) -> dict[str, list[Chart]]:
    """By the section of the page that they stand in."""
    charts = {
        "gaps": [*gap_map(study)],
        "sweep": [*sweeps(study)],
        "stress": [*stress(study)],
        "odds": [*forests(study)],
    }
    if choice := study.choice:
        charts |= {
            "strategies": [*strategies(study, choice)],
            "predictions": [
                *confusion(study, choice),
                *roc(study, choice),
                *calibration(study, choice),
                *row_by_row(study, choice),
                *decision_line(study, choice),
            ],
            "coefficients": [*coefficients(study, choice)],
            "solvers": [*convergence(choice), *theta_paths(study, choice)],
        }
    return charts


def _write_figures(charts: list[Chart], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # An earlier study's figure would pass for this one's. Files of other makers stay.
    for path in folder.glob("*.svg"):
        if SIGNATURE.encode() in path.read_bytes():
            path.unlink()
            path.with_suffix(".csv").unlink(missing_ok=True)
    for chart in charts:
        (folder / f"{chart.name}.svg").write_bytes(chart.svg.encode())
        if chart.table.size <= MOST_CELLS:
            (folder / f"{chart.name}.csv").write_bytes(to_csv(significant(chart.table, 6)))


def _page(study: Study, charts: dict[str, list[Chart]]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"counted": counted, "listed": listed, "sentences": _sentences}
    return environment.get_template("report.html").render(
        study=study,
        data=study.cv.data,
        choice=study.choice,
        charts=charts,
        listings=listings,
        findings=[finding for finding in study.findings if finding.kind not in ROUTINE],
        routine=[finding for finding in study.findings if finding.kind in ROUTINE],
    )


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z])", text)
