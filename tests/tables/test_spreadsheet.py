import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapfit.tables.write.spreadsheet import to_csv


def cells(frame):
    return list(csv.reader(io.StringIO(to_csv(frame).decode(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =x", "\t=x"])
def test_a_formula_becomes_text_in_a_name_and_in_a_cell(text):
    assert cells(pd.DataFrame({text: [text]})) == [[f"'{text}"], [f"'{text}"]]


@pytest.mark.parametrize("text", ["+", "-", "-1", "+2.5", "-1e-3", "a=b"])
def test_signs_and_numbers_stay_as_they_are(text):
    assert cells(pd.DataFrame({"label": [text]}))[1] == [text]


@given(st.text('ab,"\n é表', min_size=1), st.floats(allow_nan=False))
def test_text_numbers_and_gaps_survive(text, number):
    _, first, second = cells(pd.DataFrame({"text": [text, None], "number": [number, None]}))
    assert (first[0], float(first[1]), second) == (text, number, ["", ""])
