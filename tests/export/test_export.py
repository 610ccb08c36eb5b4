import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from gapfit import compare
from gapfit.cli import main
from tests.export import kit
from tests.helpers import QUICK_KEYS, clinic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the rows are odd on purpose


def exported(model, folder, to, *more, status=0):
    model.save(folder / "model")
    out = folder / ("score.sql" if to == "sql" else "page.html")
    assert main(["export", str(folder / "model"), "--to", to, "--out", str(out), *more]) == status
    return out


def test_the_hard_model_has_every_kind_of_term():
    kinds = {term.KIND for keys in kit.MODELS for term in kit.hard_model(*keys).design.terms}
    assert kinds == {"number", "curve", "levels", "pair", "indicator", "value"}


@pytest.mark.parametrize("run", [kit.in_sqlite, kit.in_duckdb])
@pytest.mark.parametrize("keys", kit.MODELS)
def test_the_sql_equals_predict(keys, run, tmp_path):
    model, rows = kit.hard_model(*keys), kit.hard_rows()
    kit.assert_as_predicted(run(exported(model, tmp_path, "sql").read_text(), rows), model, rows)


@pytest.mark.parametrize("run", [kit.in_sqlite, kit.in_duckdb])
def test_a_word_among_numbers_gets_no_probability_and_a_lost_column_an_error(run, tmp_path):
    sql, rows = exported(kit.hard_model(), tmp_path, "sql").read_text(), kit.hard_rows()[10:12]
    assert run(sql, rows.assign(share=["8o", "8%"]))["p_a"].isna().tolist() == [True, False]
    with pytest.raises(Exception, match="age"):
        run(sql, rows.drop(columns="age"))


def test_the_tables_name_stays_a_name(tmp_path):
    sql = exported(kit.hard_model(), tmp_path, "sql", "--table", 'main.a"; b').read_text()
    assert sql.endswith('FROM "main"."a""; b" AS r;\n')


def test_what_cannot_be_exported_gets_the_command_for_what_can(tmp_path, capsys):
    exported(
        compare(clinic(), "outcome", **QUICK_KEYS, method="model").model, tmp_path, "sql", status=2
    )
    assert "--target outcome 'impute.method=[mean,special,drop]'" in capsys.readouterr().err
    exported(kit.hard_model(*kit.MODELS[1]), tmp_path, "points", status=2)
    assert "data.positive=CLASS" in capsys.readouterr().err


def test_points_read_off_the_page_come_close_to_the_model(tmp_path):
    def table(seed):
        frame = clinic(3000, seed).drop(columns="weight")
        is_turned = (frame["ward"] == "east") & (frame["pulse"] > 80)
        return frame.assign(outcome=frame["outcome"].mask(is_turned, "no"))

    model = compare(table(0), "outcome", **QUICK_KEYS | {"form": "curves"}, method="mean").model
    html, rows = exported(model, tmp_path, "points").read_text(), table(1)
    (totals, risks), p = kit.by_points(html, rows), model.predict_proba(rows)[:, 1]
    assert "(across)" in html and "What the rounding costs" in html
    assert roc_auc_score(rows["outcome"], totals) > roc_auc_score(rows["outcome"], p) - 0.01
    assert abs(risks - p).mean() < 0.05


@pytest.mark.browser
@pytest.mark.parametrize("keys", kit.MODELS)
def test_the_calculator_equals_predict_offline_and_fits_a_phone(keys, browser, tmp_path):
    model, rows = kit.hard_model(*keys), kit.hard_rows().drop(7)  # it asks about 1,040.5
    page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
    page.goto(exported(model, tmp_path, "calculator").as_uri())
    expected = model.predict_table(rows).filter(like="p_").to_numpy()
    expected = expected[:, [model.schema.positive]] if keys[0] == 2 else expected
    np.testing.assert_allclose(kit.in_browser(page, model, rows), expected, rtol=0, atol=1e-6)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_label("share").fill("8o")
    assert page.inner_text("#p-0") == "–" and "share" in page.inner_text("#problem")
