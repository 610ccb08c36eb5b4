"""Models saved by each released format. Never regenerate them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gapfit import load_model

FORMAT_1 = Path(__file__).parent / "format_1"
FORMAT_2 = Path(__file__).parent / "format_2"
FORMAT_3 = Path(__file__).parent / "format_3"
METHODS = ["mean", "special", "drop", "knn", "model"]


@pytest.mark.parametrize("method", METHODS)
def test_a_model_of_format_1_still_gives_its_answers(method):
    rows = pd.read_csv(FORMAT_1 / "rows.csv")
    found = load_model(FORMAT_1 / method).predict_proba(rows)[:, 1]
    np.testing.assert_allclose(found, rows[f"p_{method}"], rtol=0, atol=1e-9)


@pytest.mark.filterwarnings("ignore::UserWarning")  # some of the towns are new
@pytest.mark.parametrize("method", METHODS)
def test_so_does_one_of_four_classes_with_indicators_and_a_checkbox(method, tmp_path):
    rows = pd.read_csv(FORMAT_1 / "four_classes/rows.csv")
    model = load_model(FORMAT_1 / "four_classes" / method)
    model.save(tmp_path)
    for opened in (model, load_model(tmp_path)):
        assert opened.classes_.tolist() == [1, 2, 3, 4]
        expected = rows.filter(like=f"p_{method}_")
        np.testing.assert_allclose(opened.predict_proba(rows), expected, rtol=0, atol=1e-9)


@pytest.mark.filterwarnings("ignore::UserWarning")  # the rows have new levels and wild numbers
@pytest.mark.parametrize("name", ["curves_and_pairs", "trees", "three_classes", "two_columns"])
def test_a_model_of_format_2_still_gives_its_answers(name):
    model, rows = load_model(FORMAT_2 / name), pd.read_csv(FORMAT_2 / "rows.csv")
    found = model.predict_table(rows, explain=True).filter(like="p_")
    expected = pd.read_csv(FORMAT_2 / name / "expected.csv")
    ranges = ["p_low", "p_high"]  # these rest on random draws, which NumPy is free to change
    np.testing.assert_allclose(found[ranges], expected[ranges], rtol=0, atol=0.1)
    found, expected = found.drop(columns=ranges), expected.drop(columns=ranges)
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-9)
    assert model.digest == json.loads((FORMAT_2 / name / "model.json").read_bytes())["digest"]
    assert model.promise.rows > 0


@pytest.mark.filterwarnings("ignore::UserWarning")  # the rows have codes and far numbers
def test_a_model_of_format_3_still_gives_its_answers_and_knows_its_sizes():
    model, rows = load_model(FORMAT_3), pd.read_csv(FORMAT_3 / "rows.csv")
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1], rows["p_yes"], rtol=0, atol=1e-9)
    assert model.schema.columns[0].summary.size == pytest.approx(70, abs=3)
