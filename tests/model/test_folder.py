import io
import json

import numpy as np
import pandas as pd
import pytest

from gapfit import InputError, compare, load_model
from gapfit.report.outputs import write_outputs
from tests.helpers import QUICK_KEYS, clinic
from tests.model import by_hand

pytestmark = pytest.mark.filterwarnings("ignore:The data frame")


def untidy(rows, classes=2, seed=0):
    """With gaps, a gap code, a doubtful zero, a typo, a checkbox, rare levels and two pairs."""
    random = np.random.default_rng(seed)
    age, dose = random.normal(60, 10, rows).round(), random.normal(size=rows).round(2)
    side, smokes = random.choice(["left", "right"], rows), random.random(rows) < 0.3
    score = dose * (age - 60) / 5 + np.where(side == "left", 2, -2) * dose + smokes
    frame = pd.DataFrame({"age": age, "dose": dose, "side": side})
    frame["town"] = [f"village {i}" if i % 50 == 0 else "ABC"[i % 3] for i in range(rows)]
    frame["insulin"] = random.lognormal(4, 0.6, rows).round() * (random.random(rows) < 0.7)
    frame = frame.mask(random.random(frame.shape) < 0.1)
    frame.loc[random.random(rows) < 0.05, "age"] = -9
    frame.loc[1, "dose"] = 412
    frame["smokes"] = np.where(smokes, "x", None)
    return frame.assign(y=pd.qcut(score + random.logistic(size=rows), classes, labels=False))


@pytest.mark.parametrize(
    ("method", "form", "classes", "keys"),
    [
        ("mean", "linear", 2, {"positive": 0, "standardize": False}),
        ("special", "linear", 3, {}),
        ("drop", "linear", 2, {"missing": {"town": ["C"]}}),
        ("model", "curves", 2, {}),
        ("special", "curves", 3, {}),
    ],
)
def test_the_tables_alone_give_the_predictions(method, form, classes, keys, tmp_path):
    keys = QUICK_KEYS | keys | {"method": method, "form": form, "indicator": True, "l2": 1}
    model = compare(untidy(700, classes), "y", **keys).model
    model.save(tmp_path)
    columns = {column.name: column for column in model.schema.columns}
    assert columns["age"].gap_codes == (-9,)
    assert columns["insulin"].doubtful
    assert columns["town"].pooled
    assert columns["smokes"].is_checkbox
    assert (tmp_path / "pairs.csv").exists() == (form == "curves")
    new = untidy(25, seed=1)
    new.loc[2:5, "age"] = [-9, 9999, 3000, 18]
    new.loc[6:7, ["side", "town"]] = "unheard of"
    text = new.to_csv(index=False, float_format="%g")
    cells = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False).to_dict("records")
    found = by_hand.probabilities(tmp_path, cells).add_prefix("p_")
    np.testing.assert_allclose(found, model.predict_table(new)[found.columns], rtol=0, atol=1e-6)


def test_a_later_model_leaves_no_table_of_an_earlier_one(model_of, tmp_path):
    model_of(method="model").save(tmp_path)
    assert (tmp_path / "fills.csv").exists()
    model_of(method="knn").save(tmp_path)
    assert not (tmp_path / "fills.csv").exists()
    assert "suffice for a complete row only" in (tmp_path / "card.md").read_text()


def test_saving_replaces_no_file_of_the_user(model_of, tmp_path):
    (tmp_path / "codes.csv").write_text("mine")
    with pytest.raises(InputError, match="a folder of its own"):
        model_of().save(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_model_of_few_columns_needs_no_others(model_of):
    model, rows = model_of(max_columns=2, method="model"), clinic(30, seed=2)
    assert len(model.columns) == 2
    few = rows[list(model.columns)]
    assert model.predict_table(few, explain=True).equals(model.predict_table(rows, explain=True))
    assert model.transform(rows).notna().all().sum() == 3  # and the outcome


def test_a_recalibrated_copy_has_a_whole_folder(model_of, tmp_path):
    model = model_of()
    model.save(tmp_path / "old")
    model.recalibrated(-1, 1, model.promise).save(tmp_path / "new")
    old, new = (pd.read_csv(tmp_path / name / "shapes.csv")["log_odds"] for name in ("old", "new"))
    np.testing.assert_allclose(new - old, [-1] + [0] * (len(old) - 1), atol=1e-8)
    assert f"copy of `{model.digest}`" in (tmp_path / "new/card.md").read_text()


@pytest.fixture(scope="module")
def patients():
    frame = clinic(200).assign(patient=[f"{n:05}-secret" for n in range(200)], fold="mine")
    frame.loc[3, "outcome"] = None
    return frame


def outputs(patients, folder, **keys):
    keys |= QUICK_KEYS | {"method": "mean", "indicator": False}
    write_outputs(compare(patients[:150], "outcome", test=patients[150:], **keys), folder)


def test_the_card_names_each_fill_and_describes_the_classes(patients, tmp_path):
    outputs(patients, tmp_path)
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.rglob("*.*"))
    card, train = (tmp_path / "model/card.md").read_text(), patients[:150].drop(index=3)
    lines = {line.split(" | ")[0]: line for line in reversed(card.splitlines())}
    assert lines["| pulse"].endswith(f"| {train['pulse'].mean():.4g} |")
    assert lines["| pain"].endswith(f"| {train['pain'].mode()[0]} |")
    ill = train[train["outcome"] == "yes"]
    assert "{:g} ({:g} to {:g}) |\n".format(*ill["pulse"].quantile([0.5, 0.25, 0.75])) in card
    is_east = ill["ward"] == "east"
    assert lines["| ward: east"].endswith(f"| {is_east.sum()} ({is_east.mean():.0%}) |")
    assert f"{train['outcome'].value_counts().min() / 6:.1f} events for each parameter" in card
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["chosen"] == metrics["best"]


def test_kept_columns_reach_the_predictions_and_not_the_model(patients, tmp_path):
    outputs(patients, tmp_path, keep=["patient", "fold"])
    for name, first in (("out_of_fold.csv", 0), ("test_predictions.csv", 150)):
        written = pd.read_csv(tmp_path / name)
        assert (
            written["patient"].tolist() == patients["patient"][written["row"] - 1 + first].tolist()
        )
    assert pd.read_csv(tmp_path / "out_of_fold.csv")["fold (kept)"].eq("mine").all()
    assert not any(b"secret" in file.read_bytes() for file in (tmp_path / "model").iterdir())
    assert "patient" not in load_model(tmp_path / "model").columns
