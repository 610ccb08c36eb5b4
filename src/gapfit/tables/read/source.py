"""A table's bytes: those of a file, or those that it holds packed."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from gapfit.support.errors import InputError
from gapfit.support.words import quoted_list, tidy
from gapfit.tables.limits import FREELY_UNPACKED, check_cells, check_unpacked

_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_TABLE_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".data", ".dat", ".arff", ".jsonl", ".ndjson", ".parquet"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"),
)


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    ending: str  # of the table's own name, as ".csv" in a.csv.gz
    size: int
    open: Callable[[], Any]  # a new binary stream

    @classmethod
    def of(cls, path: Path) -> "Source":
        opener = partial(pa.OSFile, os.fsencode(path))
        return cls(tidy(path.name), _ending(path.name), path.stat().st_size, opener)

    def holding(self, content: bytes) -> "Source":
        return replace(self, size=len(content), open=partial(pa.BufferReader, content))

    def start(self) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(1024))

    def members(self) -> list[str]:
        """The names in a zip archive, which a workbook is too."""
        if not self.start().startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return []
        try:
            with self.open() as stream, zipfile.ZipFile(stream) as archive:
                return archive.namelist()
        except (zipfile.BadZipFile, pa.ArrowInvalid):
            raise InputError(
                f"{self.name} is a damaged workbook or zip archive. Save it again."
            ) from None

    def is_workbook(self) -> bool:
        is_xls = self.start().startswith(b"\xd0\xcf\x11\xe0")
        return is_xls or any(n.startswith("xl/") or n == "content.xml" for n in self.members())

    def unpacked(self) -> "Source":
        """What it holds, if it is compressed or is a zip archive of one table."""
        for magic, unpacker in _UNPACKERS.items():
            if self.start().startswith(magic):
                return self._counted(unpacker)
        if (names := self.members()) and not self.is_workbook():
            name = _only_table(self.name, names)
            inner = replace(self, ending=_ending(name))
            return inner._counted(lambda stream: zipfile.ZipFile(stream).open(name))
        return self

    def _counted(self, unpacker: Callable[[Any], Any]) -> "Source":
        """Unpack it once to learn its size, since what an archive says of that may be untrue."""
        kept, size = io.BytesIO(), 0
        with self.open() as packed, unpacker(packed) as stream:
            while block := stream.read(2**20):
                size += len(block)
                check_unpacked(self.name, size, packed.tell())
                if size <= FREELY_UNPACKED:
                    kept.write(block)
                else:  # the rest is probably like this block, so a refusal need not wait for it
                    cells = sum(map(block.count, b",;\t|\n")) * size / len(block)
                    check_cells(self.name, 0.8 * cells * self.size / packed.tell())
        if size <= FREELY_UNPACKED:
            return self.holding(kept.getvalue())
        return replace(self, size=size, open=lambda: unpacker(self.open()))


def _ending(name: str) -> str:
    endings = PurePosixPath(name.lower()).suffixes
    return next((own for own in reversed(endings) if own not in (".gz", ".bz2", ".xz")), "")


def _only_table(source: str, names: list[str]) -> str:
    """The one file in an archive, or its one table beside notes and the like."""
    paths = [PurePosixPath(name) for name in names if not name.endswith("/")]
    files = [str(path) for path in paths if not path.name.startswith(".")]
    tables = [name for name in files if _ending(name) in _TABLE_ENDINGS] or files
    if len(tables) != 1:
        raise InputError(
            f"{source} is a zip archive of {quoted_list(tables) if tables else 'no file'}, not of "
            "one table. Unpack it, and give the path of the table."
        )
    return tables[0]
