"""No command replaces a file unless it wrote that very content, or is forced to.

A hidden folder beside the results holds a record of their digests, one for each command.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gapfit.support.errors import InputError
from gapfit.support.files import write_whole, written_whole

PRIVATE = ".gapfit"


@dataclass(frozen=True)
class Ledger:
    """What one command has written into a folder."""

    folder: Path
    command: str
    force: bool = False

    def check(self, names: Iterable[str]) -> None:
        """Refuse if one of these files or folders holds anything that is not on record."""
        written = self._read()
        for name, digest in {} if self.force else digests(self.folder, names).items():
            if digest not in written.get(name, []):
                raise InputError(
                    f"{self.folder / name} exists. It was not written by `gapfit {self.command}`, "
                    "or has been changed, and would be replaced. "
                    "Choose another --out, or add --force."
                )

    def add(self, new: Mapping[str, str]) -> None:
        """Before the files take their places, so that a kill leaves either version on record."""
        written, present = self._read(), digests(self.folder, new)
        for name, digest in new.items():
            kept = [own for own in written.get(name, []) if own == present.get(name) != digest]
            written[name] = [*kept, digest]
        write_whole(self._file, json.dumps(written).encode())

    @property
    def _file(self) -> Path:
        return (
            self.folder
            / PRIVATE
            / ("written.json" if self.command == "run" else f"{self.command}.json")
        )

    def _read(self) -> dict[str, list[str]]:
        return json.loads(self._file.read_bytes()) if self._file.exists() else {}


@dataclass(frozen=True)
class Output:
    """One file that a command is to write."""

    path: Path
    command: str
    force: bool = False

    def check(self, *inputs: Path) -> None:
        """Not even --force replaces one of the `inputs`."""
        path = self.path
        for own in inputs:
            if (path.exists() and path.samefile(own)) or own.resolve() in path.resolve().parents:
                raise InputError(f"{path} is the table itself or the model. Choose another --out.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file.")
        self._record.check([path.name])

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        with written_whole(self.path) as file:
            yield file
            file.flush()
            self.check()
            self._record.add({self.path.name: file_digest(Path(file.name))})

    @property
    def _record(self) -> Ledger:
        return Ledger(self.path.parent, self.command, self.force)


def digests(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Of these files, and of the files in these folders. An empty file holds nothing to lose."""
    found = {}
    for output in (folder / name for name in names):
        for path in (output, *output.rglob("*")):
            if path.is_symlink() or (path.exists() and not (path.is_dir() or path.is_file())):
                found[path.relative_to(folder).as_posix()] = "link"
            elif path.is_file() and path.stat().st_size:
                found[path.relative_to(folder).as_posix()] = file_digest(path)
    return found


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
