"""The exported SQL in PostgreSQL. The other two databases need no server."""

import pytest

from gapfit.export.formula import formula_of
from gapfit.export.sql import statement
from tests.export import kit

pytestmark = [pytest.mark.cluster, pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.mark.parametrize("keys", kit.MODELS)
def test_the_sql_equals_predict(keys, postgres):
    model, rows = kit.hard_model(*keys), kit.hard_rows()
    sql, uri = statement(formula_of(model), "input"), postgres.replace("+psycopg2", "")
    kit.assert_as_predicted(kit.in_postgresql(sql, rows, uri), model, rows)
