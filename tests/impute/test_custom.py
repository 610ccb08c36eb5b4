import json
import sys

import numpy as np
import pytest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import gapfit
from gapfit.impute.contract import fit_filler
from gapfit.impute.settings import ImputeSettings
from gapfit.study.settings import Settings
from gapfit.support.custom import digest

MEDIAN = {"_target_": "sklearn.impute.SimpleImputer", "strategy": "median"}
SCALED_KNN = {
    "_target_": "sklearn.pipeline.make_pipeline",
    "_args_": [
        {"_target_": "sklearn.preprocessing.StandardScaler"},
        {"_target_": "sklearn.impute.KNNImputer"},
    ],
}


def table():
    random = np.random.default_rng(0)
    values = random.lognormal(size=(80, 3)) * [1, 10, 1000]
    return np.where(random.random(values.shape) < 0.2, np.nan, values)


def filled(entry, values, levels=(0, 0, 0)):
    settings = ImputeSettings(custom={"own": entry})
    return fit_filler("own", values, np.array(levels), settings).fill(values)


@pytest.mark.parametrize("entry", [MEDIAN, SimpleImputer(strategy="median")])
def test_a_transformer_is_given_by_its_target_or_as_an_object(entry):
    values = table()
    expected = np.where(np.isnan(values), np.nanmedian(values, axis=0), values)
    np.testing.assert_array_equal(filled(entry, values), expected)
    assert not hasattr(entry, "statistics_")


@pytest.mark.parametrize("entry", [SCALED_KNN, make_pipeline(StandardScaler(), KNNImputer())])
def test_a_scaler_in_front_of_it_is_undone(entry):
    values = table()
    np.testing.assert_allclose(filled(entry, values), gapfit.KNNImputer().fit_transform(values))


def test_a_category_gets_a_level_and_an_empty_column_stays_in_place():
    values = np.array([[np.nan, 0, 1], [np.nan, 2, 2], [np.nan, 2, 6], [np.nan, np.nan, np.nan]])
    assert filled(SimpleImputer(), values, (0, 3, 0))[-1].tolist() == [0, 1, 3]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("median", "Give a class with its arguments"),
        (SimpleImputer, "Give a class with its arguments"),
        ({"_target_": "sklearn.impute.Simple"}, "own failed: AttributeError"),
        (MEDIAN | {"strategy": "middle"}, "own failed: .*'middle'"),
        (SimpleImputer(add_indicator=True), "impute.indicator"),
        (StandardScaler(), "leaves gaps"),
        (make_pipeline(SimpleImputer(), FunctionTransformer(np.fliplr)), "order of the columns"),
    ],
)
def test_a_faulty_entry_is_named(entry, message):
    with pytest.raises(gapfit.InputError, match=message):
        filled(entry, table())


def test_its_name_joins_the_default_methods_but_not_a_chosen_one():
    settings = Settings().updated({"impute.custom": {"median": SimpleImputer(strategy="median")}})
    assert settings.impute.method[-2:] == ("model", "median")
    assert settings.updated({"impute.method": "mean"}).impute.method == ("mean",)
    assert "strategy='median'" in json.dumps(settings.updated({"seed": 1}).flat())
    with pytest.raises(gapfit.InputError, match='Did you mean "median"'):
        settings.updated({"impute.method": "mediane"})
    with pytest.raises(gapfit.InputError, match='cannot have the name "mean"'):
        settings.updated({"impute.custom": {"mean": MEDIAN}})


def test_the_digest_follows_the_users_code_through_its_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "own_filler.py").write_text("import numpy\ndef make():\n    import own_helper\n")
    entries, found = {"own": {"_target_": "own_filler.make"}}, []
    for name, text in [("own_helper", "x = 1"), ("unused", "x = 1"), ("own_helper", "x = 2")]:
        (tmp_path / f"{name}.py").write_text(text)
        found.append(digest(entries))
    assert found[0] == found[1] != found[2]
