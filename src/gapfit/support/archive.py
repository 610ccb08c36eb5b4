"""Dataclasses as JSON and plain arrays: no pickle, and the same bytes for the same values."""

import json
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def split(value: object) -> tuple[Any, dict[str, Any]]:
    """`value` as a tree that JSON can hold, and the arrays that the tree refers to by name."""
    arrays: dict[str, Any] = {}

    def set_aside(item: Any) -> Any:
        if isinstance(item, np.generic):
            return item.item()
        name = f"array_{len(arrays)}"
        arrays[name] = np.ascontiguousarray(item)
        return name

    return msgspec.to_builtins(value, enc_hook=set_aside), arrays


def join(kind: type[T], tree: Any, arrays: Any) -> T:
    """The inverse of `split`, checked against the type `kind`."""
    return msgspec.convert(tree, kind, dec_hook=lambda _, name: arrays[name])


def save(value: object, file: Path | IO[bytes]) -> None:
    """Write `value` as one .npz file."""
    tree, arrays = split(value)
    text = np.frombuffer(json.dumps(tree).encode(), np.uint8)
    np.savez(file, allow_pickle=False, tree=text, **arrays)


def load(kind: type[T], file: Path | IO[bytes]) -> T:
    """Read what `save` wrote."""
    with np.load(file, allow_pickle=False) as arrays:
        return join(kind, json.loads(arrays["tree"].tobytes()), arrays)
