"""A model's folder: model.json, which names the arrays of arrays.npz."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gapfit.model.migrations import MIGRATIONS
from gapfit.support import archive
from gapfit.support.errors import InputError

FORMAT_VERSION = 4
DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile, zlib.error)


def write(model: object, digest: str, files: dict[str, bytes | None], folder: Path) -> None:
    """`files` go beside the model. None removes a file that an earlier model may have left."""
    taken = [name for name in files if (folder / name).exists()]
    if taken and not (folder / "model.json").exists():
        raise InputError(
            f"{folder} holds no model, but a {taken[0]} that saving would replace. Save the model "
            "in a folder of its own."
        )
    folder.mkdir(parents=True, exist_ok=True)
    tree, arrays = archive.split(model)
    np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)
    head = {"format_version": FORMAT_VERSION, "digest": digest, "checksum": _checksum(tree, arrays)}
    text = json.dumps(head | {"model": tree}, indent=1, ensure_ascii=False)
    (folder / "model.json").write_bytes(f"{text}\n".encode())
    for name, content in files.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            (folder / name).write_bytes(content)


@contextmanager
def opened(folder: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The tree in today's format, and its arrays. A fault in the block counts as damage."""
    if not (folder / "model.json").is_file():
        hint = "Give the model folder of a study, such as reports/model."
        if (folder / "model").is_dir():
            hint = f"Did you mean {folder / 'model'}?"
        raise InputError(f"{folder} holds no model: it has no model.json. {hint}")
    try:
        saved = json.loads((folder / "model.json").read_bytes())
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} holds a model of format version {saved['format_version']}, but this "
                f"gapfit reads up to version {FORMAT_VERSION}. Upgrade gapfit."
            )
        with np.load(folder / "arrays.npz", allow_pickle=False) as file:
            tree, arrays = saved["model"], dict(file)
        if _checksum(tree, arrays) != saved["checksum"]:
            raise ValueError("its contents do not match their checksum")
        for version in range(saved["format_version"], FORMAT_VERSION):
            tree = MIGRATIONS[version](tree, arrays)
        yield tree, arrays
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"The model in {folder} is damaged ({error}). Copy it again, or rerun its study."
        ) from None


def _checksum(tree: Any, arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(tree, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}{arrays[name].dtype.str}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
