"""What was decided about a table's columns on the user's behalf, and how to say so."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.support.keys import override
from gapfit.support.words import counted, listed, quoted, quoted_list
from gapfit.tables.cells.text import spell
from gapfit.tables.checks import useless
from gapfit.tables.checks.numbers import OddNumbers
from gapfit.tables.read.gap_codes import as_missing, entries
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Finding

POOLED = "(other)"
MOST_NAMED = 12
QUOTED_FROM = 3  # rows: a value of fewer could tell whose it is

_TO_USE = "To use one anyway, list it in data.numeric or data.categorical."

# For each reason to set a column aside: why, and how to undo it.
_SET_ASIDE = {
    useless.EMPTY: (
        "There is nothing to learn from.",
        "If it should hold values, check the export and data.missing.",
    ),
    useless.UNLABELLED: (
        "No row has both a value there and a target.",
        "If one case takes several rows, join them into one.",
    ),
    useless.CONSTANT: ("One value throughout tells no rows apart.", _TO_USE),
    useless.ROW_NUMBER: ("In a sorted table they give the class away.", _TO_USE),
    useless.IDENTIFIER: ("New rows are new cases, of which these say nothing.", _TO_USE),
    useless.DATES: ("New rows have new dates. An age or a duration would carry over.", _TO_USE),
    useless.TIMES: ("An hour as a number would carry over to new rows.", _TO_USE),
    useless.FREE_TEXT: ("Sentences are neither numbers nor levels.", _TO_USE),
}

# For each kind of decision: what was done, why, and how to undo it.
_DECISIONS = {
    "grouped": (
        "Kept rows that share a value of {} in one fold.",
        "Otherwise one row would give away the class of the others.",
        "If they are unrelated, list the column in data.ignore, data.numeric or data.categorical.",
    ),
    "identified": (
        "Set aside as identifiers: {}. Kept rows that share one in one fold.",
        "One row would give away the class of the others, and new rows are new cases.",
        _TO_USE,
    ),
    "too_wide": (
        "Did not keep rows that share a value of {} in one fold.",
        "Too few groups would be left, so the scores hold for values like those of this table.",
        "To judge the model on new values, set data.group to it, and data.ignore to the others.",
    ),
    "copies": (
        "Kept {} in the same fold as the original.",
        "A copy in another fold would give the class away.",
        "If they come from a slip or from oversampling, delete them.",
    ),
    "time": (
        "Took {} for the order of the rows in time.",
        "If the table drifts, only later rows show how a model will do.",
        "Name another column in data.time, or set data.time=null.",
    ),
    "undated": (
        "Counted {} without a time as the earliest.",
        "They can be learnt from, but not held out as later rows.",
        "Fill in their times, or set data.time=null.",
    ),
    "pooled": (
        f"Pooled rare levels as {POOLED} in {{}}.",
        "A few rows cannot show a level's effect.",
        "Merge them yourself if some belong together.",
    ),
    "merged": (
        "Merged spellings in {}.",
        "They differ only in letter case, Unicode form or a final full stop.",
        "Rename them if they are different levels.",
    ),
    "mixed": (
        "Read {} as categories.",
        "Numbers stand there beside many words.",
        "If the words mean gaps, list them in data.missing.",
    ),
    "codes": (
        "Read the numbers in {} as categories.",
        "The source declares them so, or their name says that they identify something.",
        "List a column in data.numeric to read it as numbers.",
    ),
    "gaps": (
        "Counted words among the numbers as gaps in {}.",
        "They usually mean that nothing was measured.",
        "If one means zero, write 0 in its cells.",
    ),
    "limits": (
        "Read values beyond a limit as the limit itself in {}.",
        "They are known to be low or high, so they are no gaps.",
        "To use another value, such as half the limit, write it in those cells.",
    ),
    "unit": (
        "Dropped the unit beside the numbers in {}.",
        "It is the same in every cell.",
        "If they are codes, list the column in data.categorical.",
    ),
    "days": (
        "Read {} as numbers, though a spreadsheet writes dates that way.",
        "New rows have new dates, so a model should not lean on them.",
        "If they are dates, name the column in data.time.",
    ),
    "checkbox": (
        "Read a blank in {} as an answer, and not as a gap.",
        "Every other cell there holds the same mark, as with a box to tick.",
        "If a blank means unknown, write the other answer out.",
    ),
    "mark": (
        "Read {} with another decimal mark than the rest of the table.",
        "Its cells are numbers only that way.",
        "If they are codes, list the column in data.categorical.",
    ),
}


_OF_ROWS = ("grouped", "identified", "too_wide", "copies", "time", "undated")

# For each kind of odd number: what was done, why, and what to do if it is wrong.
_ODD = {
    "gap_code": (
        "Read {} as gaps, each with a term of its own.",
        "Such a value stands apart, as a code for a gap does. Its term learns what it means.",
        "If they are measurements, set {not_missing}.",
    ),
    "wild_number": (
        "Limited the leverage of {}.",
        "So far from the others, a slip would decide the model. They keep their order.",
        "Fix such cells. If they are right, set {not_missing}.",
    ),
    "doubtful_value": (
        "Gave {} a term of its own.",
        "Many rows share it. It may be a measurement or a code for a gap, and the term fits both.",
        "If it means a gap, set {missing}. If not, {not_missing}.",
    ),
}


@dataclass(frozen=True)
class OddValue:
    place: int
    word: str
    rows: int
    first_row: int


@dataclass
class Decisions:
    raw: Raw
    settings: DataSettings
    # By decision: the column that it is about, or "" for rows, and how to list it.
    items: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    cells: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # as examples
    odd: dict[str, list[OddValue]] = field(default_factory=lambda: defaultdict(list))  # by kind

    def add(self, decision: str, place: int, detail: str = "", cell: str = "") -> None:
        name = self.raw.names[place]
        self.items[decision].append((name, quoted(name) + (f" ({detail})" if detail else "")))
        self.cells[decision] += [cell] if cell else []

    def add_rows(self, decision: str, count: int, noun: str) -> None:
        self.items[decision] += [("", counted(count, noun))] if count else []

    def add_odd(self, place: int, cells: Floats, odd: OddNumbers) -> None:
        for kind, values in zip(_ODD, (odd.gap_codes, odd.wild, odd.doubtful), strict=True):
            if values:
                rows = np.flatnonzero(np.isin(cells, values))
                for value, first, count in zip(
                    *np.unique(cells[rows], True, False, True), strict=True
                ):
                    self.odd[kind].append(OddValue(place, spell(value, None), count, rows[first]))

    def findings(self, set_aside: Mapping[int, str], used: Collection[int]) -> Iterator[Finding]:
        """One for each kind of decision, however many columns it concerns."""
        yield from (self._odd_values(kind) for kind in _ODD if self.odd[kind])
        names, told = self.raw.names, dict(self.items["identified"])
        for reason, (why, remedy) in _SET_ASIDE.items():
            aside = [names[place] for place, own in set_aside.items() if own == reason]
            if aside := [name for name in aside if name not in told]:
                seen = f"Set aside as {reason}: {quoted_list(aside)}."
                yield Finding("column", seen, why, remedy)
        predictors = {names[place] for place in used}
        for decision, (seen, why, remedy) in _DECISIONS.items():
            kind = "rows" if decision in _OF_ROWS else "column"
            items = [own for n, own in self.items[decision] if kind == "rows" or n in predictors]
            if items:
                cells = _as_in(self.cells[decision])
                yield Finding(kind, seen.format(listed(items)), why, remedy, cells)

    def _odd_values(self, kind: str) -> Finding:
        raw, settings, (seen, why, remedy) = self.raw, self.settings, _ODD[kind]
        items, pairs, cells = [], [], []
        for (place, word), alike in groupby(
            self.odd[kind], lambda own: (own.place, own.word if own.rows >= QUOTED_FROM else "")
        ):
            odd, name = list(alike), raw.names[place]
            rows, first = sum(own.rows for own in odd), min(own.first_row for own in odd)
            line = raw.line(first)
            where = line if rows == 1 else f"{counted(rows, 'row')}, from {line} on"
            what = word or ("a far value" if rows == 1 else "far values")
            items.append(f"{what} in {quoted(name)} ({where})")
            pairs.append(f"{name}:{word}" if word else name)  # a name stands for all its values
            cells += [] if word else [own.word for own in odd]
        trusted = list(entries(settings.not_missing))
        names = [raw.names[odd.place] for odd in self.odd[kind]]
        remedy = remedy.format(
            missing=as_missing(settings, [own for own in pairs if own not in names][:MOST_NAMED]),
            not_missing=override(
                "data.not_missing",
                dict.fromkeys(trusted + (names if len(pairs) > MOST_NAMED else pairs)),
            ),
        )
        return Finding(kind, seen.format(listed(items, MOST_NAMED)), why, remedy, _as_in(cells))


def _as_in(cells: list[str]) -> str:
    return f"The cells: {listed(cells, MOST_NAMED)}." if cells else ""
