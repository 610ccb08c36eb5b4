"""A model with every kind of cell and term, and rows that try each of them."""

import re
import sqlite3
from functools import cache
from html import unescape

import duckdb
import numpy as np
import pandas as pd

from gapfit import compare
from gapfit.tables.new_rows.align import aligned
from gapfit.tables.new_rows.encode import encode_raw, new_rows
from tests.helpers import QUICK_KEYS

MODELS = [(2, "curves", "mean"), (3, "curves", "special"), (2, "linear", "drop")]
NASTY = """it's "x"; -- </script><b>"""
LEVELS = ["None", "O'Brien", "Ärger", "</script>", "%s \\"]


def hard_table(rows=1500, classes=2, seed=0):
    random = np.random.default_rng(seed)
    age, dose, share = (
        random.uniform(20, 90, rows),
        random.lognormal(size=rows),
        random.random(rows),
    )
    kind, high = random.integers(len(LEVELS), size=rows), random.normal(130, 15, rows).round()
    score = (
        np.sin(age / 9) + 2.5 * (age > 55) * (kind == 1) + np.log(dose) * (age - 55) / 15 + share
    )
    frame = pd.DataFrame(
        {
            "age": np.where(random.random(rows) < 0.05, 999, age.round()),
            NASTY: dose.round(2),
            "share": [f"{100 * own:.1f}%" for own in share],
            "size": [f"{own:.1f} mm" for own in random.normal(40, 5, rows) + score],
            "pressure": [
                f"{own:.0f}/{own - 40 + 9 * random.normal():.0f}" for own in high + 4 * score
            ],
            "kind": np.where(random.random(rows) < 0.004, np.arange(rows), np.take(LEVELS, kind)),
            "grade": random.choice(["1", "2", "3+"], rows),
        }
    )
    frame = frame.mask(random.random(frame.shape) < 0.1)
    frame["ticked"] = np.where(score + random.normal(size=rows) > 1.5, "x", None)
    labels = pd.qcut(score + random.logistic(size=rows) / 2, classes, [*"ab'c"[:classes]])
    return frame.assign(y=labels.astype(str))


@cache
def hard_model(classes=2, form="curves", method="mean"):
    keys = QUICK_KEYS | {"form": form, "method": method, "indicator": True}
    return compare(hard_table(classes=classes), "y", **keys).model


def hard_rows():
    rows = hard_table(60, seed=1).drop(columns="y")
    rows.loc[0] = None
    rows.loc[1:4, "age"] = [-9, 9999, 5000, 1]
    rows.loc[1:3, NASTY] = [1e6, -50, 0]
    rows.loc[5:9, "kind"] = ["unseen", " o'brien", "ÄRGER", "NA", ""]
    rows.loc[5:7, "grade"] = ["4", "1.0", "?"]
    rows.loc[5:7, "pressure"] = ["120/?", "NA", "150 / 95"]
    rows.loc[5:7, "size"] = ["<30 mm", "missing", "1,040.5 mm"]
    return rows


def in_sqlite(sql, rows):
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("input", database, index=False)
        return pd.read_sql(sql, database)


def in_duckdb(sql, rows):
    with duckdb.connect() as database:
        database.register("input", rows.assign(place=range(len(rows))))
        return database.execute(sql).df().sort_values("place").drop(columns="place")


def in_postgresql(sql, rows, uri):
    import psycopg2

    names = ('"{}"'.format(name.replace('"', '""')) for name in rows)
    types = ("double precision" if own.kind in "if" else "text" for own in rows.dtypes)
    with psycopg2.connect(uri) as database, database.cursor() as cursor:
        cursor.execute(
            f"create temp table input ({', '.join(map(' '.join, zip(names, types, strict=True)))})"
        )
        cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
        cursor.executemany(f"insert into input values ({', '.join(['%s'] * rows.shape[1])})", cells)
        cursor.execute(sql)
        return pd.DataFrame(cursor.fetchall(), columns=[own.name for own in cursor.description])


def in_browser(page, model, rows):
    """Each row's probabilities, once its cells are typed in or chosen."""
    fill_in = """(rows) => rows.map((cells) => {
        cells.forEach((cell, place) => { document.getElementById(`value-${place}`).value = cell; });
        document.getElementById("form").dispatchEvent(new Event("input"));
        return [...document.querySelectorAll("output")].map((own) => Number(own.dataset.p));
    })"""
    raw = aligned(model.schema, new_rows(model.schema, rows, "rows"))
    values, typed = encode_raw(model.schema, raw).values, []
    for column, cells in zip(model.schema.columns, values.T, strict=True):
        text = raw.text(raw.names.index(column.name))
        chosen = ["" if np.isnan(cell) else f"{cell:.0f}" for cell in cells]
        typed.append(chosen if column.levels else [text.words[code] for code in text.codes])
    return np.array(page.evaluate(fill_in, [list(own) for own in zip(*typed, strict=True)]))


def assert_as_predicted(found, model, rows):
    expected = model.predict_table(rows).filter(like="p_")
    assert list(found) == [*rows, *expected]
    np.testing.assert_allclose(found[expected.columns].astype(float), expected, rtol=0, atol=1e-6)


def by_points(html, rows):
    """Each row's total and risk, as a reader would find them on the page."""

    def band_of(cell, bands):
        if pd.isna(cell) or isinstance(cell, str):
            return bands.index(
                cell
                if cell in bands
                else "(other)"
                if "(other)" in bands and pd.notna(cell)
                else "not known"
            )
        limits = [float(own.rpartition("under ")[2]) for own in bands if "under " in own]
        return (
            bands.index(exact)
            if (exact := f"exactly {cell:g}") in bands
            else np.searchsorted(limits, cell, "right")
        )

    totals = np.zeros(len(rows), int)
    for title, table in re.findall(r"<h3>(.*?)</h3>(.*?)</table>", html, re.S):
        names = title.removesuffix(" (across)").split(" (down) with ")
        sides = [
            list(map(unescape, re.findall(pattern, table)))
            for pattern in ("<th>(.*?)</th>", '<th class="n">(.*?)</th>')
        ]
        points = np.array(re.findall(r'<td class="n">(\d+)', table), int)
        points = points.reshape([len(own) for own in sides if own])
        totals += points[
            tuple(
                [band_of(cell, bands) for cell in rows[name]]
                for name, bands in zip(names, sides, strict=False)
            )
        ]
    risks = np.array(re.findall(r"(\d+)</dt><dd>([\d.e-]+)%", html), float)
    return totals, np.interp(totals, risks[:, 0], risks[:, 1] / 100)
