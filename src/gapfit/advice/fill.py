"""What `gapfit fill` says that it did."""

from collections.abc import Iterator

import numpy as np

from gapfit.advice.rules import not_applicable, rules
from gapfit.filling.draws import Draws
from gapfit.filling.file import FilledFile
from gapfit.filling.fills import Fill
from gapfit.filling.gaps import Gaps, LeftAlone
from gapfit.support.keys import override
from gapfit.support.words import called, counted, listed, quoted, quoted_list, tidy
from gapfit.tables.cells.text import spell
from gapfit.tables.read.gap_codes import entries
from gapfit.tables.settings import DataSettings

FEWEST_TRIED = 10  # hidden cells: fewer say little about the error
CLEAR_GAIN = 0.02
MOST_RULES = 8  # in a note; the page has them all


def headline(fills: list[Fill], draws: int | None) -> str:
    counts = [len(fill.rows) for fill in fills if len(fill.rows)]
    if not counts:
        return "Filled no gap" if fills else "Found no gap to fill"
    times = f", {counted(draws, 'time')} over" if draws else ""
    return f"Filled {counted(sum(counts), 'gap')} in {counted(len(counts), 'column')}{times}"


def by_column(fills: list[Fill]) -> list[tuple[str, ...]]:
    """The rows of a table, under its header."""
    rows = [
        (tidy(fill.column.name), f"{len(fill.rows):,}", _method(fill), *_errors(fill))
        for fill in fills
        if len(fill.rows)
    ]
    header = ("Column", "Gaps", "Method", "Error to expect", "With the mean or commonest")
    width = len(header) if any(fill.errors for fill in fills) else 3
    return [row[:width] for row in (header, *rows)]


def notes(
    gaps: Gaps, fills: list[Fill], draws: Draws | None, settings: DataSettings, flag: str
) -> Iterator[str]:
    """What is in doubt. `flag` fills the doubtful cells."""
    if gaps.suspects:
        yield _suspects(gaps, settings, flag)
    yield from (own.in_terminal for own in gaps.raw.findings)
    if not (gaps.to_fill and gaps.is_learned):
        return
    left = {
        own.column.name: len(gaps.rows(j)) - len(own.rows)
        for j, own in zip(gaps.to_fill, fills, strict=True)
    }
    for names, condition in not_applicable(gaps):
        if count := sum(left.get(name, 0) for name in names):
            yield (
                f"Left {counted(count, 'gap')} empty in {quoted_list(names)}, never observed where "
                f'{condition}: they may mean "does not apply". To fill them, add {flag}.'
            )
    if draws and draws.unmixed:
        yield (
            f"The chains did not mix in {quoted_list(draws.unmixed)}: those draws still resemble "
            "their random start, and understate how the columns go together. Raise impute.rounds."
        )


def obeyed(gaps: Gaps) -> list[str]:
    found = rules(gaps)
    more = f"; and {len(found) - MOST_RULES} more" if len(found) > MOST_RULES else ""
    note = f"The fills obey what every observed row does: {'; '.join(found[:MOST_RULES])}{more}."
    return [note] if found else []


def _suspects(gaps: Gaps, settings: DataSettings, flag: str) -> str:
    items, trusted = [], list(entries(settings.not_missing))
    for own in gaps.suspects:
        words = [spell(value, None) for value in own.values.tolist()]
        is_short = len(words) <= 3
        values = listed(words) if is_short else f"values from {words[0]} to {words[-1]}"
        items.append(f"{values} in {quoted(own.name)} ({counted(len(own.rows), 'row')})")
        trusted += [f"{own.name}:{word}" for word in words] if is_short else [own.name]
    done = "Filled as gaps" if gaps.fills_doubtful else "Left as written, and not learned from"
    to_fill = "" if gaps.fills_doubtful else f" To fill them, add {flag}."
    to_trust = f" If they are measurements, set {override('data.not_missing', trusted)}."
    seen = f"{done}: {listed(items, 20)}. They look like codes for a gap, or slips."
    return seen + to_fill + to_trust * gaps.is_learned


def unpredictable(fills: list[Fill]) -> list[str]:
    names = [
        called(fill.column.name, "column")
        for fill in fills
        if (own := fill.errors) and own.of_typical and own.own > (1 - CLEAR_GAIN) * own.of_typical
    ]
    note = f"Nothing beats the mean or the commonest level by {CLEAR_GAIN:.0%} in {listed(names)}."
    return [f"{note} Those fills say little about their rows."] if names else []


def left_alone(columns: list[LeftAlone]) -> list[str]:
    """A note for each reason, with the columns that keep gaps first."""
    by_reason: dict[str, list[str]] = {}
    for own in sorted(columns, key=lambda own: not own.gaps):
        count = f" ({counted(own.gaps, 'gap')})" if own.gaps else ""
        by_reason.setdefault(own.reason, []).append(quoted(own.name) + count)
    return [f"Left alone, {reason}: {listed(names, 20)}." for reason, names in by_reason.items()]


def _method(fill: Fill) -> str:
    if fill.certain == len(fill.rows):
        return "by rule"
    return fill.method + (f" ({fill.certain:,} by rule)" if fill.certain else "")


def _errors(fill: Fill) -> tuple[str, str]:
    if fill.certain == len(fill.rows):
        return "none", ""
    if (errors := fill.errors) is None or errors.cells < FEWEST_TRIED:
        return "too few cells to tell", ""
    if errors.are_shares:
        return f"{errors.own:.1%} wrong", f"{errors.of_typical:.1%} wrong"
    own, other = (
        np.format_float_positional(error, 3, fractional=False, trim="-")
        for error in (errors.own, errors.of_typical)
    )
    return f"±{own}", f"±{other}"


def notes_on_file(done: FilledFile, settings: DataSettings) -> list[str]:
    found = [*notes(done.gaps, done.fills, done.draws, settings, "--doubtful")]
    found += unpredictable(done.fills) + left_alone(done.gaps.left)
    if done.guarded:
        found.append(
            f"Put an apostrophe before the text in {quoted_list(done.guarded)} that a spreadsheet "
            "would run. A workbook or Parquet keeps it as it is."
        )
    return found
