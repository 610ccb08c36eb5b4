"""What holds for every strategy. A new one is covered as soon as it is listed in METHODS."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapfit.impute.contract import fit_filler, strategy
from gapfit.impute.settings import METHODS, ImputeSettings
from gapfit.support import archive

pytestmark = pytest.mark.parametrize("method", METHODS)


@st.composite
def tables(draw):
    """Training rows and new rows, down to one row, one column, and columns that are all gaps."""
    levels = np.array(draw(st.lists(st.sampled_from([0, 0, 1, 2, 5]), min_size=1, max_size=7)))
    rows, gaps = draw(st.integers(1, 40)), draw(st.sampled_from([0, 0.2, 0.6, 0.95]))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    numbers = random.normal(size=(rows + 9, len(levels))) * 10.0 ** random.integers(
        -3, 6, len(levels)
    )
    values = np.where(levels > 0, random.integers(0, np.maximum(levels, 1), numbers.shape), numbers)
    values[:rows][random.random((rows, len(levels))) < gaps] = np.nan
    values[rows:][random.random((9, len(levels))) < 0.5] = np.nan
    values[-1] = np.nan
    return values[:rows], values[rows:], levels


@given(tables())
def test_fills_every_gap_and_nothing_else(method, table):
    training, new, levels = table
    before = training.copy(), new.copy()
    filler = fit_filler(method, training, levels, ImputeSettings())
    for values, original in zip((training, new), before, strict=True):
        filled = filler.fill(values)
        np.testing.assert_array_equal(values, original)
        assert np.isfinite(filled).all()
        np.testing.assert_array_equal(filled[values == values], values[values == values])


@given(tables())
def test_fills_a_category_only_with_a_level_that_it_has_seen(method, table):
    training, new, levels = table
    filled = fit_filler(method, training, levels, ImputeSettings()).fill(new)
    for j in np.flatnonzero(levels):
        seen = set(training[:, j][~np.isnan(training[:, j])]) or {0}
        assert set(filled[np.isnan(new[:, j]), j]) <= ({levels[j]} if method == "special" else seen)


@given(tables())
def test_gives_a_row_the_same_answer_alone_in_a_batch_and_after_saving(method, table):
    training, new, levels = table
    filler, file = fit_filler(method, training, levels, ImputeSettings()), io.BytesIO()
    archive.save(filler, file)
    file.seek(0)
    loaded = archive.load(strategy(method).Filler, file)
    alone = np.vstack([loaded.fill(row[None].copy()) for row in new])
    np.testing.assert_array_equal(alone, filler.fill(new))


def test_does_not_depend_on_the_thread_count(method, monkeypatch):
    random = np.random.default_rng(0)
    values = random.normal(size=(60_000, 20)) + random.normal(size=(60_000, 1))
    monkeypatch.setattr("gapfit.impute.hiding.MOST_ROWS", 100)
    monkeypatch.setattr("gapfit.impute.learners.forest.TREES", 1)
    values[random.random(values.shape) < 0.3] = np.nan
    settings, found = ImputeSettings(rounds=1, max_donors=200), []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(fit_filler(method, values, np.zeros(20, int), settings).fill(values).tobytes())
    assert found[0] == found[1]
