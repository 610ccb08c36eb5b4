"""The user's own codes for a gap: data.missing."""

from gapfit.support.keys import override
from gapfit.support.words import tidy
from gapfit.tables.cells.spelling import GAPS, is_plain_number, matches
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings


def codes_by_column(raw: Raw, settings: DataSettings) -> list[tuple[str, ...]]:
    """Each column's codes. In a list, 999 is for every column, and pulse:0 for one."""
    codes: list[list[str]] = [[] for _ in raw.names]
    for name in settings.missing if isinstance(settings.missing, dict) else ():
        raw.find(name, "data.missing")  # refuses a column that is not there
    for entry in entries(settings):
        places, code = _split(entry, raw.names)
        for place in places:
            codes[place].append(code)
    return [tuple(own) for own in codes]


def entries(settings: DataSettings) -> list[str]:
    """data.missing in the form of a list."""
    if not isinstance(settings.missing, dict):
        return list(settings.missing)
    return [
        f"{name}:{code}"
        for name, given in settings.missing.items()
        for code in ([given] if isinstance(given, str) else given)
    ]


def as_missing(settings: DataSettings, words: list[str], column: str | None = None) -> str:
    """The override that makes gaps of `words` too, in one column or in all."""
    added = [f"{column}:{tidy(word)}" if column else tidy(word) for word in words]
    return override("data.missing", dict.fromkeys(entries(settings) + added))


def gap_words(settings: DataSettings) -> frozenset[str]:
    """The words that mean a gap in every column, so that a parser can apply them at once."""
    return GAPS | {own for own in entries(settings) if ":" not in own and not is_plain_number(own)}


def _split(entry: str, names: list[str]) -> tuple[list[int], str]:
    # Names and codes may hold colons themselves, so try each from the right.
    for colon in reversed(range(len(entry))):
        if entry[colon] == ":" and (places := matches(entry[:colon], names)):
            return places, entry[colon + 1 :]
    return list(range(len(names))), entry
