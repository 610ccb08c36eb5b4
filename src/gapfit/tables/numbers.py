"""Numbers as people write them: 1234.5, 1.234,5, 1 234,5, $1,234.50, 12%."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

Mark = Literal[".", ","]


def _pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"([+-]?)[$€£¥]? ?([+-]?(?:{digits}))([eE][+-]?\d+)? ?([$€£¥%]?)", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


def parse(word: str, mark: Mark) -> float:
    """The number, or NaN if `word` is none with this decimal mark. 12% is 0.12."""
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word) if _is_decimal(word) else word
        word = word.replace("−", "-")
    match = _PATTERNS[mark].fullmatch(word.strip())
    if match is None:
        return math.nan
    sign, digits, exponent, unit = match.groups("")
    try:
        return float(sign + digits.translate(_TO_PLAIN[mark]) + exponent + "e-2" * (unit == "%"))
    except ValueError:  # two signs, or two exponents
        return math.nan


def is_number(word: str) -> bool:
    """With either decimal mark."""
    return not math.isnan(parse(word, ".")) or ("," in word and not math.isnan(parse(word, ",")))


def guess_mark(words: Iterable[str]) -> Mark | None:
    """The decimal mark that more of the words need. 1,234 and 1.234 could have either."""
    lead = sum(
        math.isnan(parse(word, ",")) - math.isnan(parse(word, "."))
        for word in words
        if "." in word or "," in word
    )
    return None if lead == 0 else "." if lead > 0 else ","


def _is_decimal(word: str) -> bool:
    # Normalising would turn 10² into 102.
    return all(letter.isdecimal() for letter in word if letter.isnumeric())
