"""Fit text to a width, as measured in Matplotlib's own font, which every machine has."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, takewhile
from pathlib import Path

from matplotlib import font_manager, get_data_path
from matplotlib.ft2font import LoadFlags

FONT = Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf")  # wider than the Arial that is shown
FONT_SIZE = 11
WORD = re.compile(r"[^\W\d_]{3,}")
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


def fitted_apart(texts: Sequence[str], room: float, size: float = FONT_SIZE) -> list[str]:
    """Long texts lose the words that they share first. Any still alike show where they differ."""
    shares = Counter(word for text in set(texts) for word in set(WORD.findall(text[:LONGEST])))
    short = {text: _without_shared(text, shares, room, size) for text in texts}
    if len(set(short.values())) == len(short):
        texts = [short[text] for text in texts]
    alike: dict[str, list[str]] = defaultdict(list)
    for text in dict.fromkeys(texts):
        alike[fitted(text, room, size)].append(text)
    labels: dict[str, str] = {}
    for group in alike.values():
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*group, strict=False))
        head = group[0][: len(list(shared))] if len(group) > 1 else ""
        start = max(head.rfind(" ") + 1, len(head) - 4)  # a little of the word in which they part
        for text in group:
            label = fitted(f"…{text[start:]}" if start else text, room, size)
            is_taken = label in labels.values()
            labels[text] = fitted(f"{len(labels) + 1}: {text}", room, size) if is_taken else label
    return [labels[text] for text in texts]


def _without_shared(text: str, shares: Counter[str], room: float, size: float) -> str:
    """The words that most other texts have go first, for as long as it is too wide."""
    words, shorter = WORD.findall(text[:LONGEST]), text
    rarest = min((shares[word] for word in words), default=0)
    common = sorted(dict.fromkeys(w for w in words if shares[w] > rarest), key=lambda w: -shares[w])
    for word in common:
        if width(shorter[:LONGEST], size) > room:
            shorter = re.sub(rf"(?<![^\W\d_]){word}(?![^\W\d_])", "…", shorter)
            shorter = re.sub(r"…(?:[\W_]*…)+", "…", shorter)
    return shorter


def _start(text: str, ems: float) -> str:
    return text[: bisect_right(list(accumulate(map(_ems, text[:LONGEST]))), ems)]


@cache
def _ems(character: str) -> float:
    font = font_manager.get_font(FONT)
    if not font.get_char_index(ord(character)):
        return 1.3  # the reader's fonts supply it, and an emoji is this wide
    return font.load_char(ord(character), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM
