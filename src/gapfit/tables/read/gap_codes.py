"""The user's own codes for a gap: data.missing."""

from gapfit.support.keys import override
from gapfit.support.words import tidy
from gapfit.tables.cells.spelling import GAPS, is_plain_number, matches
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import Codes, DataSettings


def codes_by_column(raw: Raw, given: Codes, key: str = "data.missing") -> list[tuple[str, ...]]:
    """Each column's codes. In a list, 999 is for every column, and pulse:0 for one."""
    codes: list[list[str]] = [[] for _ in raw.names]
    for name in given if isinstance(given, dict) else ():
        raw.find(name, key)  # refuses a column that is not there
    for entry in entries(given):
        places, code = _split(entry, raw.names)
        for place in places:
            codes[place].append(code)
    return [tuple(own) for own in codes]


def entries(given: Codes) -> tuple[str, ...]:
    """data.missing or data.not_missing in the form of a list, which may name absent columns."""
    if not isinstance(given, dict):
        return given
    return tuple(
        f"{name}:{code}"
        for name, codes in given.items()
        for code in ([codes] if isinstance(codes, str) else codes)
    )


def as_missing(settings: DataSettings, words: list[str], column: str | None = None) -> str:
    """The override that makes gaps of `words` too, in one column or in all."""
    added = [f"{column}:{tidy(word)}" if column else tidy(word) for word in words]
    return override("data.missing", dict.fromkeys([*entries(settings.missing), *added]))


def gap_words(settings: DataSettings) -> frozenset[str]:
    """The words that mean a gap in every column, so that a parser can apply them at once."""
    return GAPS | {
        own for own in entries(settings.missing) if ":" not in own and not is_plain_number(own)
    }


def _split(entry: str, names: list[str]) -> tuple[list[int], str]:
    # Names and codes may hold colons themselves, so try each from the right.
    for colon in reversed(range(len(entry))):
        if entry[colon] == ":" and (places := matches(entry[:colon], names)):
            return places, entry[colon + 1 :]
    return list(range(len(names))), entry
