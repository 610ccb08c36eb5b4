import numpy as np
import pandas as pd
import pytest

from gapfit import InputError, compare
from gapfit.study.ampute import anchor_column, choose_cells
from gapfit.study.settings import AmputeSettings
from tests.helpers import QUICK_KEYS, clinic


@pytest.mark.parametrize("mechanism", ["mcar", "mar", "mnar"])
def test_each_mechanism_hides_its_share_by_what_its_name_says(mechanism):
    values = np.random.default_rng(0).normal(size=(5000, 4))
    values[::10, 1:] = np.nan
    cells = choose_cells(values, AmputeSettings(mechanism, 0.3), seed=1)
    assert len(set(cells)) == round(0.3 * np.count_nonzero(values == values))
    assert not np.isnan(values.ravel()[cells]).any()
    assert set(choose_cells(values, AmputeSettings(mechanism, 0.1), seed=1)) < set(cells)
    assert set(choose_cells(values, AmputeSettings(mechanism, 0.3), seed=2)) != set(cells)

    hidden = np.isin(np.arange(values.size), cells).reshape(values.shape)
    anchor = anchor_column(values)
    assert hidden[:, anchor].any() == (mechanism != "mar")
    links = pd.DataFrame(values).corrwith(pd.Series(hidden[:, 2] * 1.0)).abs()
    cause = {"mcar": [], "mar": [anchor], "mnar": [2]}[mechanism]
    assert (links[cause] > 0.3).all()
    assert (links.drop(cause) < 0.05).all()


def test_mar_refuses_a_share_that_it_cannot_reach():
    with pytest.raises(InputError, match="Lower it"):
        choose_cells(np.ones((9, 2)), AmputeSettings("mar", 0.8), 0)


def test_recovery_is_scored_against_the_hidden_truth():
    frame = clinic(600, gaps=0).drop(columns="weight")  # nothing predicts the weight
    study = compare(frame, "outcome", share=0.2, indicator=False, **QUICK_KEYS)
    board = study.leaderboard.set_index("impute")
    assert board["recovery_error"]["mean"] == pytest.approx(1, abs=0.1)  # one spread, by definition
    assert board["recovery_error"]["model"] < 0.9
    assert board["recovery_wrong"]["special"] == 1
