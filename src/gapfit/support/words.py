"""Small pieces of English for verdicts and findings."""

from collections.abc import Sequence


def listed(items: Sequence[str], most: int = 6) -> str:
    """As in "a, b and c", or "a, b and 40 more"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1} more"] if len(items) > most else items
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
