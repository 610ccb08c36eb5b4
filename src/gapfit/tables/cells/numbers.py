"""Numbers as people write them: 1234.5, 1.234,5, 1 234,5, $1,234.50, (12.50), 12%, 39 mm."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Literal

from gapfit.tables.cells.spelling import is_plain_number

Mark = Literal[".", ","]

_ONE_UNIT = (
    r"[kdcmµμun]?(?:m[2²3³]?|g|[lL]|mol|s|Pa|W|V|Hz)|I?U|mEq|mmHg|bpm|kcal|lbs?|oz|ft|°[CF]?|℃"
    r"|min|h|hrs?|yrs?|(?:hour|day|week|month|year)s?|USD|EUR|GBP|CHF"
)
UNIT = re.compile(rf"(?:{_ONE_UNIT})(?:/(?:{_ONE_UNIT}))?")
_WITH_UNIT = re.compile(rf".*\d ?({UNIT.pattern})")
_ACCOUNTANTS_MINUS = re.compile(r"\((.+)\)|(.+)-")
_DURATION = re.compile(
    r"(?=\d)(?:(\d{1,9}) days?,? ?)?(?:(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?", re.ASCII
)
_ANSWERS = re.compile(r"[1-9]\d?(, ?[1-9]\d?)*", re.ASCII)
_LETTERED = re.compile(r"[A-Z]\d+(\.\d+)?")
_CODE = re.compile(r"(\d{1,100})(?:\.\d+)?", re.ASCII)


def _pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"([+-]?)[$€£¥]? ?([+-]?(?:{digits}))([eE][+-]?\d+)? ?([$€£¥%]?)", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


def parse(word: str, mark: Mark) -> float:
    """The number, or NaN if `word` is none with this decimal mark. 12% is 0.12."""
    if mark == "." and is_plain_number(word):
        return float(word)
    if not word.isascii():
        if all(sign.isdecimal() for sign in word if sign.isnumeric()):  # or 10² would become 102
            word = unicodedata.normalize("NFKC", word)
        word = word.replace("−", "-").replace("–", "-")
    word = word.strip()
    if word.endswith((")", "-")) and (negative := _ACCOUNTANTS_MINUS.fullmatch(word)):
        word = f"-{negative[1] or negative[2]}"
    match = _PATTERNS[mark].fullmatch(word)
    if match is None:
        return math.nan
    sign, digits, exponent, unit = match.groups("")
    try:
        return float(sign + digits.translate(_TO_PLAIN[mark]) + exponent + "e-2" * (unit == "%"))
    except ValueError:  # two signs, or two exponents
        return math.nan


def is_number(word: str) -> bool:
    """With either decimal mark."""
    return (
        is_plain_number(word)
        or not math.isnan(parse(word, "."))
        or ("," in word and not math.isnan(parse(word, ",")))
    )


def chosen_mark(decimal: str) -> Mark | None:
    return "," if decimal == "," else "." if decimal == "." else None


def guess_mark(words: list[str]) -> Mark | None:
    """The decimal mark that the words need, if they agree. 1,234 and 1.234 could have either."""
    commas = sum(_needs(",", ".", word) for word in words if "," in word)
    if not commas:  # the usual case, in which one such word settles it
        return "." if any(_needs(".", ",", word) for word in words) else None
    points = sum(_needs(".", ",", word) for word in words)
    return "," if commas > 5 * points else "." if points > 5 * commas else None


def shared_unit(words: Iterable[str]) -> str:
    """The unit that follows the number in every word, or "" if there is no such unit."""
    units = set()
    for word in words:
        if not (match := _WITH_UNIT.fullmatch(word)):
            return ""
        units.add(match[1])
    return units.pop() if len(units) == 1 else ""


def _needs(mark: Mark, other: Mark, word: str) -> bool:
    return mark in word and math.isnan(parse(word, other)) and not math.isnan(parse(word, mark))


def days(word: str) -> float:
    """A duration as a spreadsheet, Python or pandas writes it, or NaN."""
    if not (match := _DURATION.fullmatch(word)):
        return math.nan
    whole, hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return (whole * 86_400 + hours * 3600 + minutes * 60 + seconds) / 86_400


def are_answers(words: Collection[str]) -> bool:
    """Whether they list the options that were ticked, as 1,3 and 2 and 2,3,5 do."""
    if not all(map(_ANSWERS.fullmatch, words)) or not any("," in word for word in words):
        return False
    lists = [word.replace(" ", "").split(",") for word in words]
    firsts, later = {own[0] for own in lists}, {option for own in lists for option in own[1:]}
    # Decimals would include the likes of 2,2, and their tenths would be unlike their units.
    return all(len(set(own)) == len(own) for own in lists) and 2 * len(later & firsts) >= len(later)


def are_dotted_codes(words: Collection[str]) -> bool:
    """Whether a few of them differ only in their zeros, as the diagnoses 250.0 and 250.00 do."""
    dotted = [word for word in words if "." in word and _CODE.fullmatch(word)]
    has_twins = len(set(map(float, dotted))) < len(dotted)
    has_letters = any(_LETTERED.fullmatch(word) for word in words)
    is_padded = any(word[0] == "0" and word[1].isdigit() for word in dotted)
    return has_twins and (has_letters or is_padded or len(dotted) == len(words) <= 20)


def are_padded_codes(words: Collection[str]) -> bool:
    """Whether they are codes with leading zeros, such as 01001, and not padded measurements."""
    if not any(word[0] == "0" and word[1:2].isdigit() for word in words):
        return False
    wholes = [match[1] for word in words if (match := _CODE.fullmatch(word))]
    if len(set(map(len, wholes))) != 1 or not any(whole[0] == "0" for whole in wholes):
        return False
    numbers, width = list(map(int, wholes)), len(wholes[0])
    # Measurements take many values, which lie close together or leave the first digit unused.
    is_dense = len(numbers) > (max(numbers) - min(numbers)) / 4
    has_room = max(numbers) < 10 ** (width - 1) and len({len(str(own)) for own in numbers}) > 2
    return len(numbers) <= 20 or not (is_dense or has_room)
