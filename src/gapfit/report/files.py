"""Write a page, as one file that needs no network and no script, and its figures as files."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gapfit.advice.verdict import is_routine
from gapfit.model.tables import significant
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.svg import SIGNATURE
from gapfit.support.words import called, counted, listed
from gapfit.tables.write.spreadsheet import to_csv

MOST_CELLS = 50_000  # of a table that is written beside its figure


def write_page(folder: Path, template: str, charts: dict[str, list[Chart]], **values: Any) -> None:
    """`charts` are by the section of the page that they stand in."""
    _write_figures([chart for section in charts.values() for chart in section], folder / "figures")
    (folder / "report.html").write_bytes(rendered(template, charts, **values))


def rendered(template: str, charts: dict[str, list[Chart]], **values: Any) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        optimized=False,  # a template is rendered once, so optimising it only costs time
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "called": called,
        "counted": counted,
        "listed": listed,
    }
    environment.tests["routine"] = is_routine
    page = environment.get_template(template).render(charts=charts, **values)
    return page.encode(errors="replace")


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
