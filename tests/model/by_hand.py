"""A prediction from the tables of a model's folder, as its card describes it, without gapfit."""

from pathlib import Path

import numpy as np
import pandas as pd

GAP = "(missing)"


def probabilities(folder, rows):
    """For each of `rows`, dicts of cells as text, the probability of each class in shapes.csv."""
    files = {
        file.stem: pd.read_csv(file, dtype=str, keep_default_na=False).to_dict("records")
        for file in Path(folder).glob("*.csv")
    }
    results = []
    for row in rows:
        cells = {column["column"]: read(column, row, files) for column in files["columns"]}
        filled = fill(cells, files)
        classes = [line["class"] for line in files["shapes"] if line["rule"] == "intercept"]
        odds = np.exp([score(name, row, cells, filled, files) for name in classes])
        p = odds / (1 + odds if len(classes) == 1 else odds.sum())
        results.append(dict(zip(classes, p, strict=True)))
    return pd.DataFrame(results)


def read(column, row, files):
    name = column["column"]
    codes = {line["cell"]: line["counts_as"] for line in files["codes"] if line["column"] == name}
    cell = codes.get(row[name], row[name] or GAP)
    if column["type"] == "number":
        low, high = float(column["clip_low"] or "-inf"), float(column["clip_high"] or "inf")
        if cell == GAP:
            return cell
        held, softness = min(max(float(cell), low), high), float(column["softness"] or 0)
        beyond = float(cell) - held
        return held + (softness and np.sign(beyond) * softness * np.log1p(abs(beyond) / softness))
    is_unknown = column["type"] == "checkbox" if cell == GAP else row[name] not in codes
    return column["other_levels"] if is_unknown else cell


def fill(cells, files):
    columns, filled = {column["column"]: column for column in files["columns"]}, dict(cells)
    gaps = [name for name, cell in cells.items() if cell == GAP]
    for name in gaps:
        start = columns[name]["fill"]
        filled[name] = float(start) if columns[name]["type"] == "number" else start
    steps = grouped(files.get("fills", []), "round", "column")
    for (_, name), lines in steps.items():
        if name in gaps:
            sums = {
                level: sum(float(line["weight"]) * input_of(line, filled) for line in own)
                for (level,), own in grouped(lines, "level").items()
            }
            if "" in sums:
                bounds = (float(columns[name][end]) for end in ("fill_low", "fill_high"))
                filled[name] = np.clip(sums[""], *bounds)
            else:
                filled[name] = max(sums, key=sums.get)
    return filled


def input_of(line, filled):
    if line["input"] == "(intercept)":
        return 1
    cell = filled[line["input"]]
    return cell == line["input_level"] if line["input_level"] else cell


def score(name, row, cells, filled, files):
    total = 0
    for (column, rule, own), lines in grouped(files["shapes"], "column", "rule", "class").items():
        points = {line["value"]: float(line["log_odds"]) for line in lines}
        if own != name:
            continue
        if rule in ("point", "level"):
            total += look_up(points, filled[column])
        elif rule == "per_unit":
            total += sum(points.values()) * filled[column]
        elif rule == "equals":
            total += sum(
                odds
                for value, odds in points.items()
                if float(row[column] or "nan") == float(value)
            )
        elif rule == "intercept" or cells[column] == GAP:
            total += sum(points.values())
    pairs = grouped(files.get("pairs", []), "column_1", "column_2", "class")
    for (first, second, own), lines in pairs.items():
        if own == name:
            along_second = {
                value: look_up({x["value_2"]: float(x["log_odds"]) for x in part}, filled[second])
                for (value,), part in grouped(lines, "value_1").items()
            }
            total += look_up(along_second, filled[first])
    return total


def look_up(points, cell):
    if isinstance(cell, str):
        return points[cell]
    return np.interp(cell, [float(value) for value in points], list(points.values()))


def grouped(lines, *keys):
    groups = {}
    for line in lines:
        groups.setdefault(tuple(line[key] for key in keys), []).append(line)
    return groups
