"""Dataclasses as JSON and plain arrays: no pickle, and the same bytes for the same values."""

import json
from collections.abc import Sequence
from dataclasses import MISSING, Field, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar, cast, get_args, get_origin

import msgspec
import numpy as np

T = TypeVar("T")


def saved(name: str, default: Any = MISSING) -> Any:
    """Declare a field's name in a saved model. The field may be renamed; this name may not."""
    return field(default=default, metadata={"saved": name})


def split(value: object) -> tuple[Any, dict[str, Any]]:
    """`value` as a tree that JSON can hold, and its arrays, each named by its place in the tree."""
    arrays: dict[str, Any] = {}

    def visit(item: Any, path: str) -> Any:
        if _is_frame(type(item)):
            columns = [
                own.values if own.dtype == float else own.tolist() for _, own in item.items()
            ]
            axes, types = [item.index.tolist(), item.columns.tolist()], map(str, item.dtypes)
            item = [*axes, list(types), columns]
        if is_dataclass(item):
            kind = {"kind": item.KIND} if hasattr(item, "KIND") else {}
            item = kind | {_name(own): getattr(item, own.name) for own in fields(item)}
        if isinstance(item, dict):
            return {name: visit(part, f"{path}.{name}") for name, part in item.items()}
        if isinstance(item, list | tuple):
            return [visit(part, f"{path}.{place}") for place, part in enumerate(item)]
        if isinstance(item, np.ndarray):
            arrays[path[1:]] = np.ascontiguousarray(item)
            return path[1:]
        return item.item() if isinstance(item, np.generic) else item

    return visit(value, ""), arrays


def join(kind: type[T], tree: Any, arrays: Any) -> T:
    """The inverse of `split`. A base class finds its subclasses through `of_kind`."""
    hint: Any = kind
    if tree is None:
        return cast(T, None)
    if _is_frame(hint):
        index, names, types, columns = tree
        cells = (arrays[own] if isinstance(own, str) else own for own in columns)
        frame = hint(dict(enumerate(cells)), index, dtype=object).astype(dict(enumerate(types)))
        return cast(T, frame.set_axis(names, axis=1))
    if not _holds_records(hint):
        return msgspec.convert(tree, kind, dec_hook=lambda _, name: arrays[name])
    if not is_dataclass(hint):  # a list or a tuple of records, or an optional one
        inner, container = get_args(hint)[0], get_origin(hint)
        if container in (list, tuple, Sequence):
            parts = [join(inner, part, arrays) for part in tree]
            return cast(T, tuple(parts) if container is tuple else parts)
        return cast(T, join(inner, tree, arrays))
    record: Any = hint.of_kind(tree["kind"]) if hasattr(hint, "of_kind") else hint
    given: list[Any] = [own for own in fields(record) if _name(own) in tree]
    return cast(T, record(**{own.name: join(own.type, tree[_name(own)], arrays) for own in given}))


def save(value: object, file: Path | IO[bytes]) -> None:
    """Write `value` as one .npz file."""
    tree, arrays = split(value)
    text = np.frombuffer(json.dumps(tree).encode(), np.uint8)
    np.savez(file, allow_pickle=False, tree=text, **arrays)


def load(kind: type[T], file: Path | IO[bytes]) -> T:
    """Read what `save` wrote."""
    with np.load(file, allow_pickle=False) as arrays:
        return join(kind, json.loads(arrays["tree"].tobytes()), arrays)


def _name(own: Field[Any]) -> str:
    return str(own.metadata.get("saved", own.name))


@cache
def _holds_records(hint: Any) -> bool:
    return is_dataclass(hint) or _is_frame(hint) or any(map(_holds_records, get_args(hint)))


def _is_frame(kind: object) -> bool:
    return getattr(kind, "__name__", "") == "DataFrame"  # by name, as pandas is slow to import
