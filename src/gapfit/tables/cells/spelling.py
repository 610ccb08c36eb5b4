"""When two spellings are the same name, level or gap."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from gapfit.support.words import tidy

_GAPS = ("", "?", "NA", "N/A", "N.A.", "NaN", "Null", "#N/A", "#NA", "<NA>", "NaT", "-nan")
# Not every letter case: "Na" is sodium and "Nat" is a name.
GAPS = frozenset(
    {*_GAPS, *map(str.lower, _GAPS), "NAN", "NULL", "N/a", "\\N"} - {"nat"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)

# Among numbers these are gaps too, in any letter case. Among words they may well be levels.
NUMERIC_GAPS = frozenset({*map(str.lower, GAPS), "none", "missing", ".", "..", "-", "--", "–", "—"})

PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_NAME_JOINTS = re.compile(r"^# |[ _]|(?<!\d)\.|(?<=[a-z])-(?=[a-z])")


def tidy_all(words: list[str]) -> list[str]:
    """`tidy` for each word, at no cost if a million identifiers are tidy already."""
    joined = f"|{'|'.join(words)}|"
    has_spare_space = any(spare in joined for spare in ("  ", " |", "| "))
    is_tidy = joined.isascii() and joined.isprintable() and not has_spare_space
    return words if is_tidy else list(map(tidy, words))


def fold(text: str) -> str:
    """The same for spellings that differ only in letter case, spacing or Unicode form."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def name_key(name: str) -> str:
    """The same for body_mass, Body Mass, body.mass and bodyMass."""
    return _NAME_JOINTS.sub("", fold(name))


def level_key(word: str) -> str:
    """`fold`, and the same for 1, 1.0 and 01, and with or without a final full stop."""
    folded = fold(word)
    folded = folded.removesuffix(".") or folded
    if len(folded) > 100 or not is_plain_number(folded):
        return folded
    if folded.lstrip("+-").isdigit():
        return str(int(folded))  # exact, however long the identifier
    number = float(folded)
    return str(int(number)) if number.is_integer() else repr(number)


def level_keys(levels: Collection[str]) -> dict[str, str]:
    """Each level's key. They are known to differ, so 250.0 and 250.00 keep their spellings."""
    keys = {level: level_key(level) for level in levels}
    shares = Counter(keys.values())
    return {level: key if shares[key] == 1 else level for level, key in keys.items()}


def is_plain_number(word: str) -> bool:
    return PLAIN_NUMBER.fullmatch(word) is not None


def matches(name: str, names: Sequence[str]) -> list[int]:
    """The places of `name` among `names`: exact ones if there are any, or else ever looser."""
    if name in names:
        return [names.index(name)]
    for key in (tidy, fold, name_key):
        wanted = key(name)
        if places := [place for place, other in enumerate(names) if key(other) == wanted]:
            return places
    return []


def numbered(width: int) -> list[str]:
    """The names of a table without a header."""
    return [str(place + 1) for place in range(width)]
