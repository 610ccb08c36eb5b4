import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gapfit import InputError, load_model
from gapfit.cli import main
from tests.helpers import QUICK, clinic


@pytest.fixture(scope="module")
def model(workplace):
    frame = clinic(classes=("=no", "yes")).assign(patient=[f"P-{n}-secret" for n in range(150)])
    frame.assign(ward=frame["ward"].map({"east": 1, "west": 2})).to_csv("clinic.csv", index=False)
    keys = "impute.method=knn", "data.categorical=[ward]", *QUICK
    assert main(["run", "clinic.csv", "--target", "outcome", "--out", "study", *keys]) == 0
    return workplace / "study/model"


@pytest.fixture
def rows():
    frame = clinic(12, seed=7, gaps=0.3).drop(columns="outcome")
    return frame.assign(ward=[1, 2] * 6, pulse=range(60, 72), note="extra").iloc[:, ::-1]


def probabilities(text):
    return pd.read_csv(io.StringIO(text)).filter(like="p_").to_numpy()


def test_the_command_and_python_agree_on_rows_with_gaps(gapfit, model, rows):
    expected = load_model(model).predict_proba(rows)
    assert np.ptp(expected[:, 0]) > 0.1
    rows.to_csv("new.csv", index=False)
    found = probabilities(gapfit("predict", model, "new.csv").out)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_one_row_with_an_unseen_level_and_a_kept_column(gapfit, model):
    Path("one.csv").write_text("patient,pain,ward,weight,temperature,pulse\n007,awful,2,,,\n")
    printed = gapfit("predict", model, "one.csv", "--keep", "patient")
    header, row = printed.out.splitlines()
    assert header == "patient,prediction,p_=no,p_yes,note"
    assert row.startswith("007,")
    assert '"pain"' in printed.err
    assert "1 row" in printed.err


def test_explain_adds_what_python_adds(gapfit, model, rows):
    rows.to_csv("new.csv", index=False)
    printed = pd.read_csv(io.StringIO(gapfit("predict", model, "new.csv", "--explain").out))
    expected = load_model(model).predict_table(rows, explain=True)
    pd.testing.assert_frame_equal(printed.iloc[:, 1:-1], expected.iloc[:, 1:-1])


def test_a_changed_unit_is_refused_unless_it_is_allowed(gapfit, model):
    rows = clinic(60, seed=3).assign(ward=1, weight=lambda frame: frame["weight"] * 1000)
    rows.to_csv("grams.csv", index=False)
    assert "data.allow_shift" in gapfit("predict", model, "grams.csv", status=2).err
    assert '"weight"' in gapfit("predict", model, "grams.csv", "data.allow_shift=[weight]").err
    with pytest.raises(InputError, match="allow_shift"):
        load_model(model).predict(rows)
    with pytest.warns(UserWarning, match="The data frame"):
        assert len(load_model(model).predict(rows, allow_shift=["weight"])) == 60


def test_the_output_holds_no_live_formula(gapfit, model, rows):
    rows.assign(note="=1+1", pulse=40).to_csv("formulas.csv", index=False)
    output = pd.read_csv(
        io.StringIO(gapfit("predict", model, "formulas.csv", "--keep", "note").out)
    )
    assert set(output["note"]) == {"'=1+1"}
    assert "'=no" in set(output["prediction"])


def test_out_replaces_only_predictions(gapfit, model, rows):
    rows.to_csv("new.csv", index=False)
    for _ in range(2):
        gapfit("predict", model, "new.csv", "--out", "scored.csv")
    pd.read_csv("scored.csv").assign(notes="call back").to_csv("scored.csv", index=False)
    gapfit("predict", model, "new.csv", "--out", "scored.csv", status=2)
    assert pd.read_csv("scored.csv")["notes"].tolist() == ["call back"] * 12
    assert (
        "Choose another --out"
        in gapfit("predict", model, "new.csv", "--out", "clinic.csv", status=2).err
    )


@pytest.mark.parametrize("text", ["\nmy notes\n", ",,\n1,2,3\n", "prediction,p_yes,\nno,0,call\n"])
def test_out_spares_cells_under_a_blank_header(gapfit, model, rows, tmp_path, text):
    rows.to_csv("new.csv", index=False)
    (tmp_path / "mine.csv").write_text(text)
    gapfit("predict", model, "new.csv", "--out", tmp_path / "mine.csv", status=2)
    assert (tmp_path / "mine.csv").read_text() == text


def test_predict_takes_a_threshold_and_refuses_what_it_cannot_change(gapfit, model, rows):
    rows.to_csv("new.csv", index=False)
    printed = gapfit("predict", model, "new.csv", "evaluate.threshold=0.1").out
    scored = pd.read_csv(io.StringIO(printed))
    assert scored["p_yes"].between(0.1, 0.5).any()
    assert ((scored["prediction"] == "yes") == (scored["p_yes"] >= 0.1)).all()
    assert gapfit("predict", model, "new.csv", "evaluate.miss_cost=9").out == printed
    assert "train.l2 was fixed" in gapfit("predict", model, "new.csv", "train.l2=1", status=2).err
    assert "--out p.csv" in gapfit("predict", model, "new.csv", "--out", "p.xlsx", status=2).err
    own = Path(model).with_name("out_of_fold.csv")
    assert "Choose another" in gapfit("predict", model, "new.csv", "--out", own, status=2).err


def test_a_missing_predictor_is_an_error(gapfit, model, rows):
    rows.drop(columns="weight").to_csv("short.csv", index=False)
    assert "weight" in gapfit("predict", model, "short.csv", status=2).err


def test_the_folder_holds_no_identifier_and_no_pickle(model):
    assert {path.name for path in model.iterdir()} == {
        "model.json",
        "arrays.npz",
        "theta.csv",
        "card.md",
        "columns.csv",
        "codes.csv",
        "shapes.csv",
    }
    assert not any(b"secret" in path.read_bytes() for path in model.iterdir())
    assert load_model(model).filler.donors.shape == (150, 5)
    card = (model / "card.md").read_text()
    assert all(
        part in card for part in ("sha256", "95% interval", "nearest rows", "impute.neighbors")
    )


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (
            "model.json",
            lambda b: b.replace(b'"format_version": 4', b'"format_version": 5'),
            "Upgrade",
        ),
        ("model.json", lambda b: b.replace(b'"neighbors": 5', b'"neighbors": 9'), "damaged"),
        ("model.json", lambda b: b[:200], "damaged"),
        ("model.json", lambda b: b"[]", "damaged"),
        ("arrays.npz", lambda b: b[:500], "damaged"),
        ("arrays.npz", lambda b: b[:900] + b"\xff" * 8 + b[908:], "damaged"),
        ("arrays.npz", lambda b: b"", "damaged"),
    ],
)
def test_a_damaged_or_newer_model_gets_a_clear_error(model, tmp_path, name, damage, message):
    copy = shutil.copytree(model, tmp_path / "model")
    (copy / name).write_bytes(damage((copy / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        load_model(copy)
