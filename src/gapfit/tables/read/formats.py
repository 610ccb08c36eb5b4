"""Open a table of any supported format, which its first bytes tell."""

import codecs
import glob
import os
import re
from itertools import islice
from os import PathLike
from pathlib import Path

from gapfit.support.errors import InputError, suggest
from gapfit.support.words import tidy
from gapfit.tables.cells.spelling import is_plain_number, name_key
from gapfit.tables.read.header import Expected
from gapfit.tables.read.raw import Raw
from gapfit.tables.read.rows import cases_only, with_records_checked
from gapfit.tables.read.source import Source
from gapfit.tables.read.statistical import read_statistical
from gapfit.tables.read.text.arff import read_arff
from gapfit.tables.read.text.delimited import read_delimited
from gapfit.tables.read.text.dialect import TextFile
from gapfit.tables.read.typed_files import read_json_lines, read_parquet, read_parquet_parts
from gapfit.tables.read.workbook import read_workbook
from gapfit.tables.settings import DataSettings

# By the ending of pyreadstat's reader.
_STATISTICAL = {
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_UNREADABLE = {
    "an R data file": rb"(RD[AX]\d\n)?X\n\x00",
    "a SAS CPORT file": rb"\*\*COMPRESSED\*\*",
    "an SPSS portable file": rb".{40}ASCII SPSS PORT",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "an HDF5 file": rb"\x89HDF",
    "an Arrow (Feather) file": rb"ARROW1\x00|FEA1\x00",
    "a NumPy file": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "an SQLite database": rb"SQLite format 3\x00",
    "an Access database": rb".{4}Standard (Jet|ACE) DB",
    "a PDF document": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a 7z, RAR or zstd archive": rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd",
    "a tar archive": rb".{256}\x00ustar",
    "JSON, but not JSON Lines": rb"\s*\[\s*[{\[]",
    "XML or HTML": rb"(?i)\s*<[?!]?(xml|doctype|html|table)",
}
_SAVE_AS = "Save its table as CSV, Excel or Parquet."


def expected_from(settings: DataSettings) -> Expected:
    """The names that the settings expect in a table."""
    exact = tuple(filter(None, (settings.target, settings.group, *settings.keep)))
    names = [*exact, *settings.use, *settings.ignore, *settings.categorical, *settings.numeric]
    names += [
        name for name in (settings.time, settings.weight, settings.count) if name and name != "auto"
    ]
    words = frozenset(name_key(name) for name in names if not is_plain_number(name))
    return Expected(words, verbatim=exact)


def read_raw(path: str | PathLike[str], settings: DataSettings, expected: Expected) -> Raw:
    path = existing_file(path)
    try:
        raw = _read_by_format(path, settings, expected)
    except (InputError, MemoryError):
        raise
    except BaseException as error:
        # Libraries raise errors of all kinds for a damaged file, and those in Rust may panic.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = getattr(error, "strerror", None) or tidy(str(error)) or type(error).__name__
        raise InputError(
            f"{tidy(path.name)} cannot be read: {cause.rstrip('.')}. If it is damaged or has a "
            "password, save it again."
        ) from error
    return with_records_checked(cases_only(raw, expected), settings)


def _read_by_format(path: Path, settings: DataSettings, expected: Expected) -> Raw:
    if path.is_dir():
        return read_parquet_parts(path.resolve(), files_of(path.resolve()), settings)
    file = Source.of(path).unpacked()
    start = file.start()
    if file.is_workbook():
        return read_workbook(file, settings, expected)
    if re.match(rb"PAR1(?![\w,;|\t\r\n])", start):  # and no column of that name
        return read_parquet(file, settings)
    for kind, magic in _STATISTICAL.items():
        if re.match(magic, start):
            return read_statistical(file, kind, settings)
    return _read_text(file, settings, expected)


def _read_text(file: Source, settings: DataSettings, expected: Expected) -> Raw:
    start, encoding = file.start().removeprefix(codecs.BOM_UTF8), _known_encoding(settings.encoding)
    if encoding == "utf-8" and start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    for kind, magic in _UNREADABLE.items():
        if re.match(magic, start, re.DOTALL):
            raise InputError(f"{file.name} is {kind}, which gapfit cannot read. {_SAVE_AS}")
    text, beginning = TextFile(file, encoding), start.decode(encoding, "replace")
    if beginning.count("\0") > len(beginning) / 3 > 2:
        raise _not_text(text)
    try:
        if re.match(r'\s*\{\s*"', beginning):
            return read_json_lines(text, settings)
        return (read_arff if file.ending == ".arff" else read_delimited)(text, settings, expected)
    except UnicodeError:
        raise _not_text(text) from None


def _not_text(file: TextFile) -> InputError:
    name, start = file.source.name, file.source.start()
    if re.search(rb"[\x00-\x08]", start) and not re.match(rb"\x00?([^\x00]\x00){4}", start):
        return InputError(f"{name} is a binary file of a kind that gapfit cannot read. {_SAVE_AS}")
    return InputError(
        f"{name} is not {file.encoding} text. Save it as UTF-8, or name its encoding: "
        "data.encoding=cp1252 for Excel's CSV in Western Europe and the Americas, "
        "data.encoding=utf-16-le for UTF-16 without a byte-order mark."
    )


def files_of(path: Path) -> list[Path]:
    """The file itself, or a folder's Parquet parts, with part-2 before part-10."""
    if not path.is_dir():
        return [path]
    parts = [
        part
        for part in path.rglob("*.parquet")
        if part.is_file() and not any(n[0] in "._" for n in part.relative_to(path).parts)
    ]
    return sorted(parts, key=lambda part: re.sub(r"\d+", lambda n: n[0].zfill(20), part.as_posix()))


def existing_file(given: str | PathLike[str], others: tuple[str, ...] = ()) -> Path:
    """The path with ~ expanded. If there is no such table, the error offers the nearest name."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111  (pathlib's raises for "~typo")
    if os.path.exists(path):  # noqa: PTH110  (pathlib's raises for a name that is too long)
        if path.is_file() or (path.is_dir() and files_of(path)):
            return path
        raise InputError(
            f"{path} is a stream, or a folder without .parquet parts. Give the path of a table."
        )
    beside = islice(glob.iglob(str(Path(glob.escape(str(path.parent)), "*"))), 1000)  # noqa: PTH207
    otherwise = f"Built-in data sets: {', '.join(others)}." if others else "Check the path."
    hint = suggest(str(given), [*others, *beside], otherwise)
    raise InputError(f"There is no file {tidy(str(path))}. {hint}")


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise InputError(
            f"data.encoding cannot be {name!r}. It is a name such as utf-8, cp1252 or utf-16."
        ) from None
    return name
