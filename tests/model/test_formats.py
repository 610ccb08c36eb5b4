"""Models saved by each released format. Never regenerate them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gapfit import load_model

FORMAT_1 = Path(__file__).parent / "format_1"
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
