"""Labels, numbers and ticks."""

import string

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from gapfit.report.drawing.labels import fitted, fitted_apart
from gapfit.report.drawing.scales import MOST_TICKS, log_ticks
from gapfit.report.formats import exact, score, short


@given(st.text(max_size=300), st.integers(20, 300))
def test_any_text_becomes_one_printable_line(text, room):
    assert fitted(text, room).isprintable()


@given(st.text(string.printable + "äéñßΩж", min_size=1, max_size=100), st.integers(20, 300))
def test_a_label_as_matplotlib_draws_it_stays_within_its_room(text, room):
    label, font = fitted(f"x{text}", room), FontProperties(family="DejaVu Sans", size=11)
    drawn = TextToPath().get_text_width_height_descent(label, font, ismath=False)[0]
    assert drawn <= room + 2  # a letter's ink may overhang its place
    assert "…" not in label or drawn > 0.8 * room - 22


def test_long_names_that_differ_at_the_end_stay_distinct():
    labels = {fitted(f"systolic blood pressure at visit {n}", 100) for n in range(100)}
    assert len(labels) == 100


def test_long_names_that_differ_in_the_middle_show_where():
    names = [f"systolic pressure at {visit} visit, sitting, left arm" for visit in ("1st", "2nd")]
    first, second = fitted_apart(names, 100)
    assert "1st" in first and "2nd" in second


@given(st.lists(st.text("ab ", max_size=60), unique=True, max_size=30))
def test_shortened_labels_stay_distinct(texts):
    assert len(set(fitted_apart(texts, 80))) == len(texts)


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
