"""Fit text to a width without asking any font, so that every machine lays it out alike."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate

FONT_SIZE = 11
LONGEST = 200  # characters; no label has room for more


def width(text: str, size: float = FONT_SIZE) -> float:
    return size * sum(map(_ems, text))


def fitted(text: str, room: float, size: float = FONT_SIZE) -> str:
    """One printable line. A long one loses its middle, as names tend to differ at their ends."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    if width(text[:LONGEST], size) <= room and len(text) <= LONGEST:
        return text
    spare = room / size - _ems("…")
    head, tail = _start(text, 0.55 * spare), _start(text[::-1], 0.45 * spare)[::-1]
    return f"{head}…{tail}"


def _start(text: str, ems: float) -> str:
    return text[: bisect_right(list(accumulate(map(_ems, text[:LONGEST]))), ems)]


def _ems(character: str) -> float:
    """A little more than the character takes in Arial, or in a font that stands in for it."""
    if unicodedata.east_asian_width(character) in "WF":
        return 1.3 if unicodedata.category(character) == "So" else 1.02  # emoji are wider still
    if character in " !'(),-./:;I[]fijlrt|":
        return 0.33
    if character in "%@MWmw…":
        return 1.0
    if character.isupper():
        return 0.78
    return 0.58 if character.isascii() else 0.7
