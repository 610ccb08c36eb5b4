"""What was decided about a table's columns on the user's behalf, and how to say so."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from gapfit.support.words import listed
from gapfit.tables.columns import useless
from gapfit.tables.read.gap_codes import as_missing
from gapfit.tables.read.raw import Raw, spell
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import override, quoted, quoted_list
from gapfit.tables.table import Finding

POOLED = "(other)"
_IF_EMPTY = "If it should hold values, check the export and data.missing."
_TO_USE = "To use one anyway, list it in data.numeric or data.categorical."

# For each kind of decision: what was done, why, and how to undo it.
_DECISIONS = {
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
    "unit": (
        "Dropped the unit beside the numbers in {}.",
        "It is the same in every cell.",
        "If they are codes, list the column in data.categorical.",
    ),
    "days": (
        "Read {} as numbers, though a spreadsheet writes dates that way.",
        "New rows have new dates, so a model should not lean on them.",
        "If they are dates, list the column in data.ignore.",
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


@dataclass
class Decisions:
    raw: Raw
    settings: DataSettings
    set_aside: dict[str, str] = field(default_factory=dict)  # the reason, by column
    items: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by decision
    wild: list[tuple[int, int, float]] = field(default_factory=list)  # row, place and value
    repeating: dict[int, int] = field(default_factory=dict)  # by identifier: its rows that repeat

    def group(self) -> int | None:
        """The place of the identifier that stands in for data.group.

        A patient's rows are more alike than a doctor's, so a subject's comes first.
        """
        ranks = {
            place: (useless.names_a_subject(self.raw.names[place]), repeats)
            for place, repeats in self.repeating.items()
        }
        return max(ranks, key=ranks.__getitem__, default=None)

    def findings(self) -> Iterator[Finding]:
        """One for each kind of decision, however many columns it concerns."""
        if self.wild:
            yield self._wild_numbers()
        for reason, why in useless.WHY.items():
            if names := [name for name, own in self.set_aside.items() if own == reason]:
                seen = f"Set aside as {reason}: {quoted_list(names)}."
                remedy = _IF_EMPTY if reason == useless.EMPTY else _TO_USE
                yield Finding("column", seen, why, remedy)
        if (place := self.group()) is not None:
            yield self._grouping(place)
        aside = set(map(quoted, self.set_aside))
        for decision, (seen, why, remedy) in _DECISIONS.items():
            if items := [item for item in self.items[decision] if item not in aside]:
                yield Finding("column", seen.format(listed(items)), why, remedy)

    def _grouping(self, place: int) -> Finding:
        seen = f"Kept rows that share a value of {quoted(self.raw.names[place])} in one fold."
        remedy = "If they are unrelated, list the column in data.ignore."
        if others := [self.raw.names[other] for other in self.repeating if other != place]:
            remedy += f" To go by {quoted(others[0])} instead, set {override('group', others[0])}."
        return Finding("rows", seen, "One row would give away the class of the others.", remedy)

    def _wild_numbers(self) -> Finding:
        cells = [(self.raw.names[place], spell(value, None)) for _, place, value in self.wild]
        others = listed([f"{word} in {quoted(name)}" for name, word in cells[1:]])
        key = as_missing(self.settings, [f"{name}:{word}" for name, word in cells[:6]])
        return Finding(
            "wild_number",
            f"{self.raw.place(*self.wild[0][:2])}: {cells[0][1]} is far from the other values"
            + (f". So is {others}." if others else "."),
            "A slip, or a code for a gap, can decide both the comparison and the model.",
            f"If it is no measurement, set {key}.",
        )
