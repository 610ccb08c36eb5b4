"""Labels, numbers and ticks."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapfit.report.drawing.labels import fitted, width
from gapfit.report.drawing.scales import MOST_TICKS, log_ticks
from gapfit.report.formats import exact, score, short


@given(st.text(max_size=300), st.integers(20, 300))
def test_any_text_becomes_one_printable_line_that_fits(text, room):
    label = fitted(text, room)
    assert label.isprintable()
    assert width(label) <= room + 1e-9


def test_long_names_that_differ_at_the_end_stay_distinct():
    labels = {fitted(f"systolic blood pressure at visit {n}", 100) for n in range(100)}
    assert len(labels) == 100


@given(st.floats(-12, 3), st.floats(0.35, 20))
def test_a_log_axis_gets_a_few_ticks_inside_its_range(start, decades):
    low, high = 10**start, 10 ** (start + decades)
    ticks = log_ticks(low, high)
    assert 1 <= len(ticks) <= MOST_TICKS
    assert low <= min(ticks) and max(ticks) <= high


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (short(1.23456e-7), "1.23e−7"),
        (short(-0.0), "0"),
        (short(pd.NA), "–"),
        (exact(True), "true"),
        (exact(4_000_000_001), "4000000001"),
        (score(-1e-9), "0.000"),
        (score(0.2985, "cv_error_rate"), "29.8%"),
        (score(3.2e45), "3.2e45"),
        (score(None), "–"),
    ],
)
def test_numbers_read_plainly(text, expected):
    assert text == expected
