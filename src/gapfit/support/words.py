"""Small helpers for the text that people read."""

import re
from collections.abc import Sequence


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
