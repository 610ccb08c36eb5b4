"""Errors that users can put right themselves, and how they are told."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches

from gapfit.support.words import printable


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the known name nearest to `name`. Else `otherwise`, or a list."""
    names = list(known)
    if nearest := get_close_matches(name, names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return otherwise or f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"


def complain(message: str) -> None:
    print(f"error: {printable(message)}", file=sys.stderr, flush=True)
