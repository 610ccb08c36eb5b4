"""When two spellings are the same name, level or gap, and how to show them safely."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from gapfit.support.words import listed

_GAPS = ("", "?", "NA", "N/A", "N.A.", "NaN", "Null", "#N/A", "#NA", "<NA>", "NaT", "-nan")
# Not every letter case: "Na" is sodium and "Nat" is a name.
GAPS = frozenset(
    {*_GAPS, *map(str.lower, _GAPS), "NAN", "NULL", "N/a", "\\N"} - {"nat"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)

# Among numbers these are gaps too, in any letter case. Among words they may well be levels.
NUMERIC_GAPS = frozenset({*map(str.lower, GAPS), "none", "missing", ".", "..", "-", "--", "–", "—"})

_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*[A-Za-z]|[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]"
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.ASCII | re.IGNORECASE)
_NAME_JOINTS = re.compile(r"^# |[ _]|(?<!\d)\.|(?<=[a-z])-(?=[a-z])")
_BARE_IN_HYDRA = re.compile(r"[A-Za-z0-9_][\w.:+-]*|-[\w.]*", re.ASCII)
_TYPED_BY_HYDRA = re.compile(r"null|[\d_]*_[\d_]*", re.IGNORECASE)


def tidy(text: str) -> str:
    """Without outer or doubled spaces, and without anything that a terminal would obey."""
    if not text.isprintable():
        text = _CONTROL.sub(" ", _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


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


def quoted(text: str) -> str:
    shown = tidy(text)
    return f'"{shown if len(shown) <= 60 else shown[:57] + "..."}"'


def quoted_list(texts: Iterable[str]) -> str:
    return listed([quoted(text) for text in texts])


def override(key: str, value: str | Iterable[str]) -> str:
    """`data.key=value`, quoted so that it passes through a shell and Hydra unchanged."""
    text = _literal(value) if isinstance(value, str) else f"[{','.join(map(_literal, value))}]"
    whole = f"data.{key}={text}"
    return whole if re.fullmatch(r"[\w.:+=,\[\]-]+", whole, re.ASCII) else shlex.quote(whole)


def _literal(text: str) -> str:
    if _BARE_IN_HYDRA.fullmatch(text) and not _TYPED_BY_HYDRA.fullmatch(text):
        return text
    escaped = re.sub(r'(\\*)("|\$\{|\Z)', _escape, text)
    return f'"{escaped}"'


def _escape(match: re.Match[str]) -> str:
    # Hydra reads a backslash as an escape only before a quote or an interpolation.
    slashes, special = match.groups()
    return slashes * 2 + (f"\\{special}" if special else "")
