"""The `data` section of params.yaml, and what a built-in set knows about its own table."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from gapfit.support.keys import Auto, key

Names = tuple[str, ...]
Codes = Names | dict[str, Names | str]


@dataclass(frozen=True)
class DataSettings:
    source: str = key("horse_colic", "a built-in data set or the path of a table", text=True)
    test_source: str | None = key(None, "the path of a test table, or null", text=True)
    target: str | None = key(None, "the column to predict; built-in sets know theirs", text=True)
    positive: str | None = key(None, "the class to tell from the rest, or null", text=True)
    group: str | None = key(None, "a column whose rows stay in one fold, or null", text=True)
    time: str | None = key(
        "auto", "the column that orders the rows: a name, auto or null", text=True
    )
    weight: str | None = key(None, "a column of survey weights, or null", text=True)
    count: str | None = key(
        None, "a column of how many cases each row stands for, or null", text=True
    )
    keep: Names = key((), "a list of columns to copy beside the predictions", text=True)
    use: Names = key((), "a list of the only predictors; empty for all", text=True)
    ignore: Names = key((), "a list of columns to leave out", text=True)
    categorical: Names = key((), "a list of columns to read as categories", text=True)
    numeric: Names = key((), "a list of columns to read as numbers", text=True)
    missing: Codes = key((), "further codes for a gap: [999], or by column {pulse: [0]}", text=True)
    not_missing: Codes = key(
        (), "values that look like gap codes or slips but are real: [dose:0, region:NA]", text=True
    )
    allow_shift: Names = key(
        (), "a list of columns whose new rows may lie on another scale than training", text=True
    )
    separator: str = key("auto", "the field separator: auto, tab, space or a character", text=True)
    decimal: Literal["auto", ".", ","] = key("auto", 'the decimal mark: auto, "." or ","')
    header: bool | Auto = key("auto", "whether a row names the columns: auto, true or false")
    header_rows: Annotated[int, Meta(ge=1)] | Auto = key(
        "auto", "the number of header rows, of which the first has the names, or auto"
    )
    skip_rows: Annotated[int, Meta(ge=0)] | Auto = key(
        "auto", "the number of lines above the table, or auto"
    )
    encoding: str = key("utf-8", "the encoding of a text file, such as cp1252", text=True)
    sheet: str | None = key(None, "the name of a workbook's sheet, or null", text=True)
    bad_rows: Literal["error", "skip"] = key(
        "error", "what to do with a row of too few or too many fields: error or skip"
    )


@dataclass(frozen=True)
class Codebook:
    target: str
    hindsight: tuple[str, ...] = ()  # columns known only afterwards, which would leak
    classes: dict[str, str] = field(default_factory=dict)  # the class of each target code
    levels: dict[str, dict[str, str]] = field(default_factory=dict)  # by column, then by code
