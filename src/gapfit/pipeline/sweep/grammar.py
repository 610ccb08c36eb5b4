"""key=value on the command line, in Hydra's grammar. Keys that hold names keep their text."""

import re
from collections.abc import Mapping
from itertools import islice
from math import prod
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Transformer
from hydra.errors import HydraException

from gapfit.pipeline.params import holds_names, with_environment
from gapfit.study.settings import Settings
from gapfit.support.errors import InputError

MOST_JOBS = 100_000
# Whatever is not the grammar's own punctuation, nor escaped by a backslash.
WORD = re.compile(r"""(\\\W)|([^\[\]{},:'"\\\s]+)""")


def choices(arguments: list[str]) -> dict[str, list[Any]]:
    """Each key's values: one, or the several of a sweep."""
    found: dict[str, list[Any]] = {}
    for argument in arguments:
        key, equals, text = argument.lstrip("+").partition("=")
        if not equals:
            raise InputError(f'"{argument}" is not of the form key=value.')
        text = with_environment(text, key)
        try:
            found[key] = _names(key, text) if holds_names(key) else _values(key, text)
        except HydraException:  # such as a name with brackets or an apostrophe
            is_list = text.startswith("[") and text.endswith("]")
            found[key] = [[n.strip(" '\"") for n in text[1:-1].split(",")] if is_list else text]
    return found


def single_values(arguments: list[str]) -> dict[str, Any]:
    grid = choices(arguments)
    check_grid(grid, multirun=False)
    return {key: values[0] for key, values in grid.items()}


def check_grid(grid: dict[str, list[Any]], multirun: bool) -> None:
    for key, values in grid.items():
        if not values:
            raise InputError(f"The sweep over {key} has no values. Check its range.")
        if len(values) > 1 and not multirun:
            takes_list = isinstance(Settings().flat().get(key), tuple)
            or_list = f", or make them one list, as in {key}=[a,b]" if takes_list else ""
            raise InputError(
                f"{key} has several values. Sweep over them with `gapfit run -m`{or_list}."
            )
    if prod(map(len, grid.values())) > MOST_JOBS:
        raise InputError(f"The sweep has more than {MOST_JOBS:,} jobs. Use a coarser grid.")


def changed(base: Settings, changes: Mapping[str, Any]) -> Settings:
    """`Settings.updated`, with keys that lead into a mapping: impute.custom.median.strategy."""
    values = base.flat()
    whole = {}
    for key, value in changes.items():
        section, _, rest = key.partition(".")
        name, _, inner = rest.partition(".")
        if inner and (outer := f"{section}.{name}") in values:
            # A column's name may hold dots.
            path = [inner] if holds_names(outer) else inner.split(".")
            key, value = outer, _with_entry(outer, values[outer], path, value)
        values[key] = whole[key] = value
    return base.updated(whole)


def _with_entry(key: str, mapping: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    if mapping and not isinstance(mapping, Mapping):
        raise InputError(f'{key} is {mapping!r}, which has no entry "{path[0]}". Set all of {key}.')
    entries = dict(mapping or {})
    return entries | {path[0]: _with_entry(key, entries.get(path[0]), path[1:], value)}


def _values(key: str, text: str) -> list[Any]:
    override = OverridesParser.create().parse_overrides([f"key={text}"])[0]
    if not override.is_sweep_override():
        return [override.value()]
    if not override.is_discrete_sweep() or text.startswith("glob("):
        raise InputError(f'"{key}={text}" is no grid. List the values, or use range(...).')
    swept = list(islice(override.sweep_iterator(Transformer.encode), MOST_JOBS + 1))
    check_grid({key: swept}, multirun=True)
    return [_values(key, str(item))[0] for item in swept]


def _names(key: str, text: str) -> list[Any]:
    """Hydra reads 1.10 as 1.1 and refuses accents, so it sees a placeholder for each word."""
    if text.startswith("range("):
        return _values(key, text)
    words: list[str] = []

    def hide(found: re.Match[str]) -> str:
        is_null = found[0] == "null" and not set(text) & set("[{")
        if found[1] or is_null:
            return found[0]
        words.append(found[0])
        return f"word{len(words) - 1}_"

    def reveal(value: Any) -> Any:
        if isinstance(value, dict):
            return {reveal(name): reveal(item) for name, item in value.items()}
        if isinstance(value, list):
            return [reveal(item) for item in value]
        return value and re.sub(r"word(\d+)_", lambda found: words[int(found[1])], value)

    listed = text[len("choice(") : -1] if re.fullmatch(r"choice\(.*\)", text) else text
    return [reveal(value) for value in _values(key, WORD.sub(hide, listed))]
