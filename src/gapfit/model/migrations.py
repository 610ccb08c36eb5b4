"""Each function takes the tree of a model's file from one format version to the next."""

from itertools import groupby
from typing import Any


def from_format_1(tree: Any, arrays: dict[str, Any]) -> Any:
    """Format 1 held a column and a code for each weight: a level, −1 a number, −2 a flag."""
    encoding, terms = tree["encoding"], []
    weights = zip(arrays[encoding["columns"]], arrays[encoding["kinds"]], strict=True)
    for (column, code), run in groupby(weights, lambda pair: (int(pair[0]), min(pair[1], 0))):
        term = {"kind": {0: "levels", -1: "number", -2: "indicator"}[code], "column": column}
        terms.append(term | {"levels": [int(level) for _, level in run]} if code == 0 else term)
    columns = [_renamed(column, is_box="checkbox") for column in tree["schema"]["columns"]]
    return {
        "schema": tree["schema"] | {"columns": columns},
        "strategy": tree["method"],
        "filler": _renamed(tree["filler"], constants="fill_values", kept="kept_columns"),
        "design": {"terms": terms}
        | {name: encoding[name] for name in ("center", "scale", "spread", "size")},
        "theta": tree["theta"],
        "threshold": tree["threshold"],
    }


def _renamed(record: dict[str, Any], **names: str) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in record.items()}


def from_format_2(tree: Any, arrays: dict[str, Any]) -> Any:
    """Format 2 capped far numbers, as a column without `softness` still does."""
    return tree


def from_format_3(tree: Any, arrays: dict[str, Any]) -> Any:
    """Format 3 kept three sizes of a column's numbers, of which the median is used."""
    for column in tree["schema"]["columns"]:
        if sizes := (column.get("profile") or {}).get("sizes"):
            column["profile"]["size"] = sizes[1]
    return tree


MIGRATIONS = {1: from_format_1, 2: from_format_2, 3: from_format_3}
