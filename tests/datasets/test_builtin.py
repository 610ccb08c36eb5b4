import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gapfit.datasets.builtin import BUILTIN, HORSE_COLUMNS, SHIPPED
from gapfit.datasets.load import load
from gapfit.support import archive
from gapfit.support.errors import InputError
from gapfit.tables.load import read_rows
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Schema
from tests.helpers import values_and_findings


@pytest.mark.parametrize(
    ("name", "shape", "test_rows", "classes"),
    [
        ("horse_colic", (299, 21), 67, ("died", "lived")),
        ("horse_colic_outcomes", (299, 21), 67, ("died", "euthanised", "lived")),
        ("horse_colic_book", (299, 21), 67, ("died", "lived")),
        ("iris", (150, 4), None, ("setosa", "versicolor", "virginica")),
        ("iris_pair", (70, 2), 30, ("setosa", "versicolor")),
        ("admissions", (30, 3), 10, ("0", "1")),
    ],
)
def test_each_set_has_its_shape(name, shape, test_rows, classes):
    data = load(DataSettings(source=name))
    assert data.train.values.shape == shape
    assert (data.test and len(data.test.labels)) == test_rows
    assert (data.name, data.schema.classes, data.credit) == (name, classes, BUILTIN[name].credit)
    assert archive.join(Schema, *archive.split(data.schema)) == data.schema


def test_the_horses_match_their_published_description():
    data = load(DataSettings())
    assert (data.schema.levels == 0).sum() == 7
    assert np.isnan([*data.train.values, *data.test.values]).mean() == pytest.approx(
        0.249, abs=0.001
    )
    assert (~np.isnan(data.train.values).any(axis=1)).sum() == 6
    assert (data.test.labels == 0).sum() == 20
    assert len(set(data.train.groups)) == 299 - 16
    assert len(set(data.train.groups) & set(data.test.groups)) == 3


def test_the_books_horses_are_the_codes_as_numbers():
    data = load(DataSettings(source="horse_colic_book"))
    first = [2, 1, 38.5, 66, 28, 3, 3, 0, 2, 5, 4, 4, 0, 0, 0, 3, 5, 45, 8.4, 0, 0]
    assert np.nan_to_num(data.train.values[0]).tolist() == first
    assert data.train.labels[:3].tolist() == [0, 0, 1]


def test_fixed_splits():
    assert load(DataSettings(source="iris_pair")).train.rows[:3].tolist() == [61, 81, 91]
    assert load(DataSettings(source="admissions")).test.rows[:3].tolist() == [5, 11, 12]


def test_the_users_keys_apply_on_top(typed):
    data = typed("horse_colic", None, ignore="age", numeric="pain", positive="died")
    columns = {column.name: column for column in data.schema.columns}
    assert "age" not in columns
    assert columns["pain"].levels == ()
    assert data.schema.positive == 0
    other = typed("horse_colic", "surgical_lesion").schema
    assert "outcome" not in [column.name for column in other.columns]


def test_new_horses_come_as_codes_or_as_names():
    data = load(DataSettings())
    values, _, _, findings, _ = read_rows(data.schema, SHIPPED / "horse-colic.test", DataSettings())
    np.testing.assert_array_equal(values[data.test.rows - 1], data.test.values)
    assert findings == []
    row = dict.fromkeys(HORSE_COLUMNS)
    both, _ = values_and_findings(
        data.schema, pd.DataFrame([row | {"age": 9}, row | {"age": "Young"}])
    )
    assert both[:, 1].tolist() == [1, 1]


def test_a_misspelt_source_gets_the_nearest_name():
    with pytest.raises(InputError, match='Did you mean "horse_colic"'):
        load(DataSettings(source="horse_colik"))


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [("datasets.download", "numpy"), ("report.inspection", "sklearn")],
)
def test_imports_stay_light(modules, heavy):
    code = f"import sys; import gapfit.{modules}; sys.exit('{heavy}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
