from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import permutation_importance
from sklearn.metrics import RocCurveDisplay, get_scorer, roc_auc_score
from sklearn.model_selection import cross_val_score

from gapfit import InputError, compare, load_model
from tests.helpers import PAIN, QUICK_KEYS, clinic


def rows_and_labels(classes=("no", "yes")):
    frame = clinic(120, seed=5, classes=classes)
    return frame.drop(columns="outcome"), frame["outcome"]


@pytest.mark.parametrize("classes", [("no", "yes"), ("no", "Yes"), (0, 1), ("b", "a", "C")])
def test_scikit_learn_scores_and_calibrates_it(model_of, classes):
    model, (rows, labels) = model_of(classes), rows_and_labels(classes)
    table = model.predict_table(rows)
    loss = -np.mean([np.log(table.loc[i, f"p_{label}"]) for i, label in enumerate(labels)])
    assert get_scorer("neg_log_loss")(model, rows, labels) == pytest.approx(-loss)
    assert model.score(rows, labels) == (table["prediction"] == labels.astype(str)).mean()
    calibrated = CalibratedClassifierCV(FrozenEstimator(model)).fit(rows, labels)
    assert abs(calibrated.predict_proba(rows) - model.predict_proba(rows)).mean() < 0.1


def test_scikit_learn_inspects_it_but_cannot_refit_it(model_of):
    from matplotlib.figure import Figure

    model, (rows, labels) = model_of(), rows_and_labels()
    result = permutation_importance(model, rows, labels, scoring="neg_log_loss", random_state=0)
    assert rows.columns[result.importances_mean.argmax()] == "pulse"
    display = RocCurveDisplay.from_estimator(model, rows, labels, ax=Figure().subplots())
    auc = roc_auc_score(labels, model.predict_proba(rows)[:, 1])
    assert display.roc_auc == get_scorer("roc_auc")(model, rows, labels) == pytest.approx(auc)
    with pytest.raises(InputError, match="FrozenEstimator"):
        cross_val_score(model, rows, labels, error_score="raise")


def test_an_older_order_of_classes_is_kept_and_not_passed_to_scikit_learn(model_of):
    model = replace(model_of(("no", "Yes")), sorts_classes=False)
    assert model.classes_.tolist() == ["no", "Yes"]
    with pytest.raises(InputError, match="mix up"):
        get_scorer("neg_log_loss")(model, *rows_and_labels(("no", "Yes")))


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_a_recalibrated_copy_shifts_the_positive_class(model_of, positive, tmp_path):
    model, (rows, _) = model_of(positive=positive), rows_and_labels()
    before = model.predict_table(rows)[f"p_{positive}"]
    model.recalibrated(-1.0, 0.8, model.promise).save(tmp_path)
    copy = load_model(tmp_path)
    after = copy.predict_table(rows)[f"p_{positive}"]
    np.testing.assert_allclose(after, expit(-1 + 0.8 * logit(before)))
    assert copy.recalibrated_from == model.digest != copy.digest
    assert model.predict_table(rows)[f"p_{positive}"].equals(before)


def test_a_recalibrated_copy_of_many_classes(model_of):
    model, (rows, _) = model_of(("a", "b", "c")), rows_and_labels()
    expected = softmax([1, 0, -2] + 0.5 * np.log(model.predict_proba(rows)), axis=1)
    found = model.recalibrated([1, 0, -2], 0.5, model.promise).predict_proba(rows)
    np.testing.assert_allclose(found, expected)


def test_the_promise_and_the_digest_are_saved(tmp_path):
    frame = clinic()
    study = compare(frame, "outcome", method="mean", **QUICK_KEYS)
    study.model.save(tmp_path)
    model = load_model(tmp_path)
    assert model.promise == study.model.promise
    assert model.promise.log_loss.value == study.choice.expected["value"][0]
    assert model.promise.rows == 150
    assert model.digest == study.model.digest
    assert f'"digest": "{model.digest}"' in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize("method", ["mean", "knn", "model"])
@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_transform_changes_only_the_gaps_and_no_prediction(model_of, method, dtype):
    model, (rows, _) = model_of(method=method), rows_and_labels()
    rows = rows.astype({"pain": dtype, "pulse": "Int64"}).assign(note=None).iloc[::-1, ::-1]
    before, filled = rows.copy(), model.transform(rows)
    assert rows.equals(before)
    assert filled.index.equals(rows.index)
    assert filled.columns.equals(rows.columns)
    assert filled.isna().any().to_dict() == {name: name == "note" for name in rows}
    assert (filled == rows)[rows.notna()].fillna(True).all(axis=None)
    assert filled["pain"].dtype == rows["pain"].dtype
    assert set(filled["pain"]) == set(PAIN)
    np.testing.assert_allclose(model.predict_proba(filled), model.predict_proba(rows), atol=1e-12)


@pytest.mark.parametrize("use", [[], ["pressure/2", "pulse"]])
def test_transform_joins_the_halves_of_a_pair_again(use):
    frame = clinic()
    cells = pd.Series([f"{100 + row % 50}/{60 + row % 31}" for row in frame.index], dtype="str")
    frame.insert(0, "pressure", cells.mask(frame.index % 10 == 0))
    frame.loc[[1, 2], "pressure"] = "n/a", "125/?"
    model = compare(frame, "outcome", method="mean", indicator=False, use=use, **QUICK_KEYS).model
    filled = model.transform(frame)
    assert filled.columns.equals(frame.columns)
    assert filled["pressure"][3] == "103/63"
    first, second = zip(*filled["pressure"][:3].str.split("/"), strict=True)
    assert first[2] == "125" and (first[0] == "?") == bool(use)
    assert len(set(second)) == 1 and 70 < float(second[0]) < 80
    np.testing.assert_allclose(model.predict_proba(filled), model.predict_proba(frame))


def test_transform_spells_a_fill_as_its_column_does():
    frame = clinic().assign(
        ward=lambda f: f["ward"].map({"east": 1, "west": 2}),
        pain=lambda f: (f["pain"] == "severe").astype("boolean").mask(f["pain"].isna()),
        weight=lambda f: f["weight"].map("{} kg".format, na_action="ignore").fillna("?"),
        temperature=lambda f: f["temperature"].astype("str").str.replace(".", ","),
    )
    model = compare(frame, "outcome", method="mean", categorical=["ward"], **QUICK_KEYS).model
    filled = model.transform(frame)
    assert filled.dtypes.equals(frame.dtypes)
    assert set(filled["ward"]) == {1, 2}
    assert filled["weight"].str.endswith(" kg").all()
    assert filled["temperature"].str.contains(",").all()
    np.testing.assert_allclose(model.predict_proba(filled), model.predict_proba(frame))
    blank = model.transform(pd.DataFrame(np.nan, index=[7], columns=model.columns))
    assert blank.loc[7, "ward"] in (1, 2)
    assert blank.loc[7, "pulse"] == pytest.approx(frame["pulse"].mean())
