"""Small helpers for the text that people read."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*[A-Za-z]|[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]"
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def listed(items: Sequence[str], most: int = 6, last: str = "and") -> str:
    """As in "a, b and c", or "a, b and 40 more"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1} more"] if len(items) > most else items
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def called(name: str, noun: str, quotes: bool = True) -> str:
    """A column or a class in a sentence, where a bare number would be taken for a count."""
    if re.fullmatch(r"-?[\d.]+", name):
        return f"{noun} {name}"
    return f'"{name}"' if quotes else name


def printable(text: str) -> str:
    """Text for a terminal: without control characters, and without the credentials of a URL."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", re.sub(r"(?<=://)\S*@", "", text))


def markdown_safe(text: str) -> str:
    """Users' text, with nothing left in it that Markdown would act on."""
    return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", " ".join(text.split()))


def tidy(text: str) -> str:
    """Without outer or doubled spaces, and without anything that a terminal would obey."""
    if not text.isprintable():
        text = _CONTROL.sub(" ", _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


def quoted(text: str) -> str:
    return f'"{shortened(tidy(text), 60)}"'


def quoted_list(texts: Iterable[str]) -> str:
    return listed([quoted(text) for text in texts])


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 or not share else f"{100 * share:.1g}%"


def shortened(text: str, most: int) -> str:
    """Without its middle, as names tend to differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}...{text[most // 2 + 3 - most :]}"
