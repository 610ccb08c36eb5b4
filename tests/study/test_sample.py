"""A long table's candidates are compared on a sample, and the chosen one sees every row."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from gapfit import compare
from gapfit.report.page import write_report
from gapfit.study.settings import Settings
from gapfit.study.splits import prepare
from gapfit.tables.load import from_frame
from tests.helpers import clinic

KEYS = {"method": ["mean", "special"], "indicator": False, "form": "linear", "repeats": 1}


def test_the_chosen_model_and_its_scores_are_those_of_all_rows(tmp_path):
    frame = clinic(3000)
    study = compare(frame, "outcome", sample=500, **KEYS)
    method = study.choice.trial.candidate.method
    whole = compare(frame, "outcome", sample=None, **KEYS | {"method": method})
    assert study.leaderboard["rows_used"].between(500, 520).all()
    assert study.model.digest == whole.model.digest
    assert study.choice.trial.row == whole.choice.trial.row
    assert study.model.promise == whole.model.promise
    rows = study.choice.out_of_fold
    measured = log_loss(rows["actual"], rows.filter(like="p_"))
    assert study.choice.trial.row["cv_log_loss"] == pytest.approx(measured, abs=1e-5)
    boosting, in_full = study.choice.baselines[1], whole.choice.baselines[1]
    assert boosting.low < in_full.difference < boosting.high
    write_report(study, tmp_path)
    assert "of the 3,000 rows" in (tmp_path / "report.html").read_text("utf-8")
    assert "random" not in whole.verdict


def test_the_rows_that_drop_loses_are_counted_in_the_whole_table():
    frame, keys = clinic(1500), KEYS | {"method": "drop", "boosting": False}
    sampled, whole = (
        [own.seen for own in compare(frame, "outcome", sample=size, **keys).findings]
        for size in (300, None)
    )
    assert sampled == whole and any("drop lost" in seen for seen in whole)


def prepared(labels, **keys):
    x = np.random.default_rng(0).normal(size=len(labels))
    settings = Settings().updated({"data.source": "frame", "data.target": "y"} | keys)
    return prepare(from_frame(pd.DataFrame({"x": x, "y": labels}), settings.data), settings)


@pytest.mark.parametrize(
    ("rows", "share", "size"),
    [(39_000, 0.5, None), (41_000, 0.5, 20_000), (90_000, 0.1, 40_000), (90_000, 0.02, None)],
)
def test_the_rarer_the_cases_the_larger_the_sample(rows, share, size):
    sample = prepared(np.random.default_rng(0).permutation(rows) < share * rows).sample
    assert (sample if size is None else round(len(sample), -2)) == size


def test_a_rare_class_and_the_hidden_cells_follow_into_every_split():
    labels = np.random.default_rng(0).permutation(np.repeat([*"abc"], [2500, 2490, 10]))
    cv = prepared(labels, **{"split.sample": 100, "ampute.share": 0.2})
    small = cv.compared
    assert all(len({*small.data.train.labels[split.training]}) == 3 for split in small.splits)
    assert np.array_equal(np.flatnonzero(np.isnan(small.data.train.values)), small.hidden_cells)
    truth = dict(zip(cv.hidden_cells, cv.hidden_values, strict=True))
    assert [truth[row] for row in cv.sample[small.hidden_cells]] == [*small.hidden_values]
