"""Delimited text again, byte for byte but for the new cells."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import numpy as np

from gapfit.tables.cells.text import Text
from gapfit.tables.read.raw import Raw
from gapfit.tables.write.changes import Change
from gapfit.tables.write.spreadsheet import inert

ROWS_AT_ONCE = 20_000
_QUOTED = '"(?:[^"]|"")*"'


def formulas(source: Raw) -> dict[int, Text]:
    """The columns that hold such a word, by their place, with every word made inert."""
    texts = {p: cells for p, cells in enumerate(source.columns) if isinstance(cells, Text)}
    guarded = {place: Text(own.codes, list(map(inert, own.words))) for place, own in texts.items()}
    return {place: own for place, own in guarded.items() if own.words != texts[place].words}


def rewritten(source: Raw, changes: list[Change]) -> Iterator[bytes]:
    return with_words(source, _by_row(source, changes))


def with_words(source: Raw, rows: Iterable[tuple[int, dict[int, str]]]) -> Iterator[bytes]:
    """The file with new words, given in order by row and column."""
    assert source.origin.records
    body, indices = source.origin.records
    file, encode = body.file, codecs.getincrementalencoder(body.file.encoding)().encode
    if file.source.start().startswith(codecs.BOM_UTF8) and file.encoding != "utf-8-sig":
        yield codecs.BOM_UTF8
    lines, records, done = file.lines(), enumerate(body.records()), 0
    for row, words in rows:
        wanted = int(indices[row - 1])
        record = next(record for index, record in records if index == wanted)
        yield from map(encode, islice(lines, record.line - 1 - done))
        text = "".join(islice(lines, record.last_line - record.line + 1))
        yield encode(_changed(text, body.dialect.separator, words))
        done = record.last_line
    yield from map(encode, lines)


def _by_row(source: Raw, columns: list[Change]) -> Iterator[tuple[int, dict[int, str]]]:
    """The rows that change, in order, with their new words by column."""
    guarded = formulas(source)
    for start in range(0, len(source.rows), ROWS_AT_ONCE):
        stop = min(start + ROWS_AT_ONCE, len(source.rows))
        changes: list[dict[int, str]] = [{} for _ in range(start, stop)]
        for place, text in guarded.items():
            written = source.text(place).words
            for change, code in zip(changes, text.codes[start:stop].tolist(), strict=True):
                if text.words[code] != written[code]:
                    change[place] = text.words[code]
        for own in columns:
            place, new = own.place, own.new
            part = slice(*np.searchsorted(new.rows, [start, stop]))
            words = own.in_words(new.values[part])
            words = list(map(inert, words)) if place in guarded or new.column.levels else words
            for row, word in zip(new.rows[part].tolist(), words, strict=True):
                changes[row - start][place] = word
        numbered = zip(source.rows[start:stop].tolist(), changes, strict=True)
        yield from ((row, change) for row, change in numbered if change)


def _changed(text: str, separator: str, words: Mapping[int, str]) -> str:
    """A record's text with these words in their places, and all else as it was."""
    row = text.rstrip(None if separator == " " else "\r\n")
    if separator == " ":  # each cell with the spaces before it
        cells, joint = re.findall(rf"\s*(?:{_QUOTED}|\S+)", row), ""
    elif '"' in row:
        mark = re.escape(separator)
        cells = re.findall(f"{mark}((?: *{_QUOTED})?[^{mark}]*)", separator + row)
        joint = separator
    else:
        cells, joint = row.split(separator), separator
    cells += ["" if joint else " "] * (max(words) + 1 - len(cells))
    for place, word in words.items():
        if separator in word or '"' in word or "\n" in word:
            word = '"{}"'.format(word.replace('"', '""'))
        cells[place] = cells[place].removesuffix(cells[place].lstrip()) + word
    return joint.join(cells) + text[len(row) :]
