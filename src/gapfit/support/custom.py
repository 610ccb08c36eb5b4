"""The user's own scikit-learn estimators, by name: how they are given, built and recognised.

An entry is a mapping of Hydra's `_target_` and its arguments or, in Python, the estimator itself.
"""

import ast
import hashlib
import pkgutil
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from gapfit.support.errors import InputError
from gapfit.support.keys import key

TARGET = "_target_"


class Given(str):
    """An estimator that was given as an object. Wherever settings are written, it is its repr."""

    estimator: Any

    @classmethod
    def of(cls, estimator: object) -> Self:
        text = cls(" ".join(repr(estimator).split()))
        text.estimator = estimator
        return text


def custom_key(about: str) -> Any:
    """Declare a key of type `dict[str, Any]`. Its section passes the value through `checked`."""
    return field(default_factory=dict, metadata=key(None, about).metadata)


def checked(path: str, entries: Mapping[str, Any], taken: tuple[str, ...]) -> dict[str, Any]:
    """The entries of the key `path`, in a form that JSON can hold. `taken` are our own names."""
    for name, entry in entries.items():
        if name.lower() in taken or not re.fullmatch(r"[^\W\d_][\w-]{0,39}", name):
            raise InputError(
                f'{path} cannot have the name "{name}". Use up to 40 letters, digits and '
                f"underscores, a letter first, and none of {', '.join(taken)}."
            )
        is_recipe = isinstance(entry, dict) and isinstance(entry.get(TARGET), str)
        is_object = hasattr(entry, "fit") and not isinstance(entry, type)
        if not (is_recipe or is_object or isinstance(entry, Given)):
            raise InputError(
                f"{path}.{name} cannot be {entry!r}. Give a class with its arguments, as in "
                f"{{{TARGET}: package.Class, argument: 1}}, or in Python an estimator, Class()."
            )
    return {name: Given.of(own) if hasattr(own, "fit") else own for name, own in entries.items()}


def build(path: str, entry: Any, seed: int) -> Any:
    """A new, unfitted estimator. Each `random_state` that is None becomes `seed`."""
    from sklearn.base import clone  # slow to import

    with blamed(path):
        estimator = clone(entry.estimator, safe=False) if isinstance(entry, Given) else _make(entry)
        for name, value in getattr(estimator, "get_params", dict)().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{name: seed})
    return estimator


@contextmanager
def blamed(path: str) -> Iterator[None]:
    """An error in the user's code becomes a message that names its entry."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"{path} failed: {type(error).__name__}: {cause}. Mend that entry, or take it out."
        ) from error


def digest(entries: Mapping[str, Any]) -> str:
    """Changes with the code of each `_target_`'s package, and of the user's modules it imports."""
    hashes = sorted(
        hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest() + file.name
        for file in _code_files(entries)
    )
    return hashlib.sha256("\n".join(hashes).encode()).hexdigest()[:24] if entries else ""


def local_files(entries: Mapping[str, Any]) -> list[Path]:
    """The files behind `digest` that belong to no installed package."""
    return sorted(file for file in _code_files(entries) if not _is_installed(file))


def _code_files(entries: Mapping[str, Any]) -> Iterator[Path]:
    named = {target.partition(".")[0].partition(":")[0] for target in _targets(dict(entries))}
    waiting, seen = set(named), set()
    while waiting:
        _allow_local_modules()
        seen.add(package := waiting.pop())
        for file in _source_files(package, even_if_installed=package in named):
            yield file
            if not _is_installed(file):
                waiting |= _imported_packages(file.read_bytes()) - seen


def _make(node: Any) -> Any:
    if isinstance(node, list):
        return [_make(item) for item in node]
    if not isinstance(node, dict):
        return node
    arguments = {name: _make(item) for name, item in node.items() if name != TARGET}
    if TARGET not in node:
        return arguments
    _allow_local_modules()
    # Without this import, scikit-learn hides IterativeImputer.
    import sklearn.experimental.enable_iterative_imputer  # noqa: F401

    return pkgutil.resolve_name(node[TARGET])(*arguments.pop("_args_", ()), **arguments)


def _allow_local_modules() -> None:
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)


def _targets(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from [str(node[TARGET])] if TARGET in node else []
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from _targets(item)


def _source_files(package: str, even_if_installed: bool) -> list[Path]:
    is_known = package.isidentifier() and package not in {*sys.stdlib_module_names, "__main__"}
    if not is_known or not (spec := find_spec(package)):
        return []
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    places = [place for place in places if even_if_installed or not _is_installed(place)]
    return [file for at in places for file in ([at] if at.is_file() else at.rglob("*.py"))]


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _imported_packages(source: bytes) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # `build` reports it
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    return {name.partition(".")[0] for name in names}
