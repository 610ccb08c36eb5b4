"""What keeps a large table quick on its way into Arrow and out of it."""

import codecs
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gapfit.tables.read.dialect import Dialect, TextFile

Result = TypeVar("Result")


def for_columns(work: Callable[[int], Result], places: Iterable[int], rows: int) -> list[Result]:
    """`work` for each place, on several threads if the columns are long enough to pay for them."""
    if rows < 20_000:
        return list(map(work, places))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, places))


def open_stream(file: TextFile, dialect: Dialect, start: int) -> tuple[Any, int]:
    """The file as UTF-8 with single separators, and how many lines are still to be skipped."""
    if dialect.separator != " " and codecs.lookup(file.encoding).name == "utf-8":
        stream = pa.OSFile(os.fsencode(file.path))
        return pa.CompressedInputStream(stream, "gzip") if file.is_gzip else stream, start - 1
    convert = _squeezed if dialect.separator == " " else str.encode
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return pa.BufferReader(b"".join(pool.map(convert, file.lines(start, at_least=2**18)))), 0


def to_numpy(chunks: Iterable[Any]) -> NDArray[Any]:
    """Numbers, with NaN for a null. Arrow's own `to_numpy` would import pandas, which is slow."""
    tensors = (
        pa.RecordBatch.from_arrays([chunk], [""]).to_tensor(null_to_nan=chunk.null_count > 0)
        for chunk in chunks
    )
    return np.concatenate([tensor.to_numpy().ravel() for tensor in tensors] or [np.empty(0)])


def _squeezed(lines: str) -> bytes:
    """The lines with one space between their words, and none around them."""
    space = ord(" ")  # line ends are below it
    text = np.frombuffer(lines.replace("\t", " ").encode(), np.uint8)
    for neighbour in (slice(None, -2), slice(2, None)):  # the one before, then the one after
        is_spare = (text == space) & np.pad(text <= space, 1, constant_values=True)[neighbour]
        text = text.compress(~is_spare) if is_spare.any() else text
    return text.tobytes()
