"""New rows beside the training table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gapfit import InputError
from gapfit.tables.load import read_labelled, read_rows
from gapfit.tables.settings import DataSettings
from tests.helpers import values_and_findings


def patients(rows, seed=1):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "weight": random.normal(75, 12, rows).round(1),
            "fever": random.normal(37.5, 0.8, rows).round(1),
            "change": random.normal(0, 2, rows).round(2),
            "crp": random.lognormal(2, 1, rows).round(1),
            "ward": random.choice(list("abc"), rows),
            "outcome": random.choice(["well", "ill", "dead"], rows),
        }
    )


@pytest.fixture
def schema(typed):
    return typed(patients(400, seed=0)).schema


@pytest.mark.parametrize(
    ("name", "factor", "offset"),
    [
        ("weight", 2.2, 0),
        ("weight", 0.3, 0),
        ("fever", 1.8, 32),
        ("change", 100, 0),
        ("crp", 88, 0),
    ],
)
def test_a_batch_in_another_unit_is_refused(schema, write, pasted, name, factor, offset):
    batch = patients(100)
    batch[name] = batch[name] * factor + offset
    with pytest.raises(InputError, match=rf"\"{name}\".*unit.*allow_shift=\['{name}'\]"):
        values_and_findings(schema, batch)
    with pytest.raises(InputError, match="unit") as error:
        read_rows(schema, write(batch), DataSettings())
    allowed = DataSettings(**pasted(error.value, "allow_shift"))
    assert "outside" in read_rows(schema, write(batch), allowed).findings[0].seen
    assert len(values_and_findings(schema, batch, name.upper())[0]) == 100
    assert len(values_and_findings(schema, batch[:1])[0]) == 1


def test_a_model_that_knows_only_the_range_refuses_what_it_can(schema):
    old = [replace(column, summary=None, clip=None) for column in schema.columns]
    schema = replace(schema, columns=tuple(old))
    assert values_and_findings(schema, patients(100))[1] == []
    with pytest.raises(InputError, match="unit"):
        values_and_findings(schema, patients(100).eval("weight = weight * 1000"))


@pytest.mark.parametrize("rows", [0, 1, 5, 20, 300])
def test_rows_like_the_training_rows_have_not_shifted(schema, rows):
    for seed in range(10):
        assert "shift" not in [
            own.kind for own in values_and_findings(schema, patients(rows, seed))[1]
        ]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"crp": np.nan}, 'Every cell is missing in "crp"'),
        ({"ward": [None, "a", None, "b", None, "c"] * 20}, '"ward" (50%, against 0%)'),
        ({"weight": lambda frame: frame["weight"] + 30}, 'shifted far from training in "weight"'),
        ({"weight": lambda frame: frame["weight"] * 0.45}, 'far from training in "weight"'),
        ({"ward": "a"}, 'shifted far from training in "ward"'),
    ],
)
def test_gaps_and_shifts_are_told_of_new_rows_and_of_a_test_table(typed, change, said):
    batch = patients(120).assign(**change)
    data = typed(patients(400, seed=0), test=batch)
    for findings in (data.findings, values_and_findings(data.schema, batch)[1]):
        assert [said in own.seen for own in findings if own.kind == "shift"] == [True]


def test_labelled_rows_are_described_and_not_refused(typed):
    schema = typed(patients(400, seed=0), positive="ill").schema
    frame = patients(60).drop(columns="crp").eval("weight = weight * 1000")
    table, shifts, *_ = read_labelled(
        schema, pd.concat([frame, frame[:20]]), DataSettings(), ("ward",)
    )
    assert [own.problem for own in shifts] == ["unit", "", "", "absent", ""]
    assert (table.labels[:60] == schema.positive).tolist() == (frame["outcome"] == "ill").tolist()
    assert len({*table.groups}) == 60 and table.kept["ward"][:60] == tuple(frame["ward"])
