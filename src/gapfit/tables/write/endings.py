"""Which format a file's name asks for. Every command that writes a table goes by this."""

from pathlib import Path

from gapfit.support.errors import InputError
from gapfit.support.words import listed

TYPED = (".xlsx", ".parquet", ".sav", ".dta")
PACKED = (".gz", ".bz2", ".xz", ".zip")
UNWRITTEN = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".arff", ".json", ".jsonl", ".ndjson", ".html", ".pdf"),
    *(".zsav", ".por", ".sas7bdat", ".xpt", ".rds", ".rdata", ".feather", ".pkl", *PACKED[1:]),
)


def is_text(out: Path) -> bool:
    return out.suffix.lower() not in TYPED


def check_ending(out: Path, allowed: tuple[str, ...]) -> None:
    """Any ending that names no other format means text, and so does .gz after it, if allowed."""
    ending = out.suffix.lower()
    is_packed_twice = ending == ".gz" and Path(out.stem).suffix.lower() in (*TYPED, *UNWRITTEN)
    if is_packed_twice or (ending in (*TYPED, *PACKED, *UNWRITTEN) and ending not in allowed):
        others = f", or the ending {listed(allowed, last='or')}" if allowed else ""
        raise InputError(f"{out} cannot be written. Use --out {out.with_suffix('.csv')}{others}.")
