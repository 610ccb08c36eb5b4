"""The page of `gapfit fill --report`."""

from pathlib import Path

from gapfit.advice.fill import by_column, headline
from gapfit.advice.rules import rules
from gapfit.filling.draws import enough_draws
from gapfit.filling.file import FilledFile
from gapfit.report.charts import fills
from gapfit.report.charts.gaps import gap_map
from gapfit.report.drawing.canvas import house_style
from gapfit.report.files import rendered
from gapfit.report.listings.listing import Listing


def fill_report(done: FilledFile, notes: list[str]) -> bytes:
    gaps, draws = done.gaps, done.draws
    with house_style():
        charts = {
            "gaps": [*gap_map(gaps.columns, gaps.is_gap, "row")],
            "fills": [*fills.observed_and_filled(gaps, draws.first if draws else [done.fills])],
            "chains": [*fills.traces(draws)] if draws else [],
        }
    header, *rows = by_column(done.fills)
    lost = None
    if draws and draws.count > 1 and rows:
        shares = zip(done.fills, draws.missing_information(), strict=True)
        by_row = [share for fill, share in shares if len(fill.rows)]
        header, lost = (*header, "Information missing"), max(by_row)
        rows = [(*row, f"{share:.0%}") for row, share in zip(rows, by_row, strict=True)]
    return rendered(
        "fill.html",
        charts,
        done=done,
        notes=notes,
        name=Path(gaps.raw.source).name,
        headline=headline(done.fills, draws.count if draws else None),
        listing=Listing(header, rows, 1),
        rules=rules(gaps),
        lost=lost,
        enough=None if lost is None else enough_draws(lost),
    )
