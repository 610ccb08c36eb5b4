"""Settings as dataclasses: each key has a type, a range, a default and a one-line description."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import field, fields, is_dataclass
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta

from gapfit.support.errors import InputError, suggest

T = TypeVar("T")

Auto = Literal["auto"]
Count = Annotated[int, Meta(ge=1, le=10**9)]
Finite = Annotated[float, Meta(ge=-1e100, le=1e100)]
NonNegative = Annotated[float, Meta(ge=0, le=1e100)]
Positive = Annotated[float, Meta(gt=0, le=1e100)]
Share = Annotated[float, Meta(ge=0, le=1)]


_BARE_IN_HYDRA = re.compile(r"[A-Za-z0-9_][\w.:+-]*|-[\w.]*", re.ASCII)
_TYPED_BY_HYDRA = re.compile(r"null|[\d_]*_[\d_]*", re.IGNORECASE)


def key(default: Any, about: str, *, text: bool = False, names: tuple[str, ...] = ()) -> Any:
    """Declare a key.

    `about` is its comment in params.yaml and its help in errors. A `text` key holds names of
    columns, classes or files, which stay as typed where YAML and Hydra would see numbers. `names`
    lists the only values allowed.
    """
    return field(default=default, metadata={"about": about, "text": text, "names": names})


def parse(section: type[T], given: object, prefix: str = "") -> T:
    """Build `section` from plain values, with defaults for keys left out, or say what is wrong."""
    if not isinstance(given, Mapping):
        raise InputError(f"{prefix.rstrip('.') or 'The settings'} must hold keys, not {given!r}.")
    declared = {item.name: item for item in fields(section)}  # type: ignore[arg-type]
    values: dict[str, Any] = {}
    for name, value in given.items():
        path = f"{prefix}{name}"
        if name not in declared:
            raise InputError(f'Unknown key "{path}". {suggest(path, paths(section, prefix))}')
        item = declared[name]
        if isinstance(item.type, type) and is_dataclass(item.type):
            values[name] = parse(item.type, {} if value is None else value, f"{path}.")
        else:
            values[name] = _parse_value(path, value, item.type, **item.metadata)
    return section(**values)


def paths(section: Any, prefix: str = "") -> tuple[str, ...]:
    """The dotted name of every key in a section."""
    found: list[str] = []
    for item in fields(section):
        path = prefix + item.name
        found += paths(item.type, f"{path}.") if is_dataclass(item.type) else [path]
    return tuple(found)


def text_paths(section: Any, prefix: str = "") -> tuple[str, ...]:
    """The dotted name of every `text` key in a section."""
    found: list[str] = []
    for item in fields(section):
        if is_dataclass(item.type):
            found += text_paths(item.type, f"{prefix}{item.name}.")
        elif item.metadata["text"]:
            found.append(prefix + item.name)
    return tuple(found)


def _parse_value(
    path: str, given: Any, kind: Any, about: str, text: bool, names: tuple[str, ...]
) -> Any:
    value = _plain(given, text)
    takes_many = any(get_origin(option) is tuple for option in (kind, *get_args(kind)))
    if takes_many and not isinstance(value, list | dict):
        value = [] if value is None else [value]
    try:
        value = msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise InputError(f"{path} cannot be {given!r}. It is {about}.") from None
    if names:
        for name in value if takes_many else [value]:
            if name not in names:
                raise InputError(f'{path} cannot be "{name}". {suggest(name, names)}')
    return tuple(dict.fromkeys(value)) if isinstance(value, tuple) else value


def _plain(value: Any, text: bool) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _plain(item, text) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, text) for item in value]
    if hasattr(value, "tolist"):  # NumPy's numbers, as in a parameter grid
        return _plain(value.tolist(), text)
    return str(value) if text and value is not None else value


def override(key: str, value: str | Iterable[str]) -> str:
    """`key=value`, quoted so that it passes through a shell and Hydra unchanged."""
    text = _literal(value) if isinstance(value, str) else f"[{','.join(map(_literal, value))}]"
    whole = f"{key}={text}"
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
