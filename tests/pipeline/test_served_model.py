"""What MLflow holds of a study, and its model as MLflow loads, serves and scores it."""

import ast
import io
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from gapfit.cli import main
from gapfit.model.model import Model
from gapfit.support.written import file_digest
from tests.helpers import BIN, call, clinic, logged_runs, mlflow_client
from tests.pipeline.faults.kit import wait_until
from tests.pipeline.kit import SMALLEST

BASELINE = "+evaluate.baselines.guess._target_=sklearn.dummy.DummyClassifier"
OPTIONS = ["--test", "held.csv", "--target", "outcome", "--keep", "patient", BASELINE]
OPTIONS += [*SMALLEST, "impute.method=[mean,knn]"]


@pytest.fixture(scope="module")
def frame():
    """Integer classes, a level that pandas takes for a gap, and a name that gets tidied."""
    frame = clinic(classes=(2, 10)).rename(columns={"pulse": " pulse  rate"})
    frame["pain"] = frame["pain"].replace("slight", "None")
    return frame.assign(patient=[f"P-{n // 2}-secret" for n in range(150)])


@pytest.fixture(scope="module")
def run(workplace, frame):
    frame.to_csv("clinic.csv", index=False)
    frame[:40].to_csv("held.csv", index=False)
    assert main(["run", "clinic.csv", *OPTIONS, "hydra.run.dir=study"]) == 0
    return logged_runs(workplace)[0][0]


@pytest.fixture
def expected(run, gapfit):
    return pd.read_csv(io.StringIO(gapfit("predict", "study/model", "clinic.csv").out))


def assert_same(predicted, expected):
    assert predicted["prediction"].tolist() == expected["prediction"].tolist()
    np.testing.assert_allclose(predicted[["p_2", "p_10"]], expected[["p_2", "p_10"]], atol=1e-12)


def test_a_run_names_its_table_user_model_and_chosen_candidate(run, workplace):
    tables = {logged.tags[0].value: logged.dataset for logged in run.inputs.dataset_inputs}
    table, test = tables["training"], tables["test"]
    assert (table.name, test.name, len(run.inputs.dataset_inputs)) == ("clinic.csv", "held.csv", 2)
    assert json.loads(test.profile)["sha256"] == file_digest(workplace / "held.csv")
    assert json.loads(table.profile)["sha256"] == file_digest(workplace / "clinic.csv")
    assert run.data.tags["data_hash"] == file_digest(workplace / "clinic.csv")
    assert "temperature" in table.schema
    assert run.info.user_id != "unknown"
    assert "guess_log_loss" in run.data.metrics
    model = mlflow_client(workplace).get_logged_model(run.outputs.model_outputs[0].model_id)
    assert (model.name, model.status) == ("clinic mean newton", "READY")
    assert model.params["impute.method"] == "mean"
    scored_on = {metric.key: metric.dataset_name for metric in model.metrics}
    assert (scored_on["cv_auc"], scored_on["test_auc"]) == ("clinic.csv", "held.csv")
    children = {child.info.run_name: child for child in logged_runs(workplace)[1]}
    assert children.keys() == {"★ mean", "knn"}
    assert run.data.metrics["cv_log_loss"] == children["★ mean"].data.metrics["cv_log_loss"]


def test_no_patients_code_or_row_is_logged(run, workplace):
    assert b"secret" in (workplace / "study/out_of_fold.csv").read_bytes()
    logged = [workplace / "mlflow.db", *workplace.glob("mlartifacts/**/*.*")]
    assert len(logged) > 20
    assert not [path for path in logged if b"-secret" in path.read_bytes()]
    for path in workplace.glob("mlartifacts/**/arrays.npz"):
        assert all(150 not in array.shape for array in np.load(path).values())


def test_the_model_carries_its_code_and_names_what_that_imports(run, workplace):
    model = workplace / f"mlartifacts/{run.info.run_id}/artifacts/model"
    required = set(re.findall(r"(?m)^[\w-]+", (model / "requirements.txt").read_text()))
    libraries = packages_distributions()
    for file in model.glob("code/**/*.py"):
        for node in ast.parse(file.read_text()).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", node.names[0].name)
                top = name.partition(".")[0]
                if top.startswith("gapfit"):
                    home = model / "code" / name.replace(".", "/")
                    assert home.is_dir() or home.with_suffix(".py").exists(), (file, name)
                elif top not in sys.stdlib_module_names:
                    assert {"llvmlite", *required} & set(libraries[top]), (file, name)


def test_a_loaded_model_hides_no_installed_gapfit_and_needs_none(run, workplace):
    script = f"""
import sys, mlflow.pyfunc, pandas
sys.modules["gapfit"] = None
loaded = mlflow.pyfunc.load_model("mlartifacts/{run.info.run_id}/artifacts/model")
assert len(loaded.get_raw_model().predict(pandas.read_csv("held.csv"))) == 40
del sys.modules["gapfit"]
import gapfit
gapfit.compare
"""
    call(sys.executable, "-c", script, cwd=workplace)


def test_mlflow_loads_and_evaluates_it_on_the_frame_that_it_was_trained_on(
    run, frame, expected, workplace, monkeypatch
):
    import mlflow

    # MLflow puts the model's copy of gapfit on the path, which later tests' workers would inherit.
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{workplace / 'mlflow.db'}")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "evaluations")
    uri = f"models:/{run.outputs.model_outputs[0].model_id}"
    loaded = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert {"weight", "pulse rate"} < set(loaded.metadata.signature.inputs.input_names())
    assert_same(loaded.predict(frame), expected)
    assert_same(loaded.predict(frame.rename(columns={" pulse  rate": "pulse rate"})), expected)
    model = mlflow.pyfunc.load_model(uri).get_raw_model()
    assert isinstance(model, Model)
    scores = mlflow.models.evaluate(
        data=frame.assign(prediction=model.predict(frame))[["prediction", "outcome"]],
        predictions="prediction",
        targets="outcome",
        model_type="classifier",
    ).metrics
    assert scores["accuracy_score"] == accuracy_score(frame["outcome"], expected["prediction"])
    auc = roc_auc_score(frame["outcome"], model.predict_proba(frame)[:, 1])
    assert auc == pytest.approx(roc_auc_score(frame["outcome"], expected["p_10"]))


def test_the_server_answers_json_and_csv_as_gapfit_predict_does(run, frame, expected, gapfit):
    def ask(body, kind):
        request = Request(f"http://127.0.0.1:{port}/invocations", body, {"Content-Type": kind})
        return pd.DataFrame(json.load(urlopen(request, timeout=120))["predictions"])

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    logged = f"{run.info.artifact_uri}/model"
    command = ["mlflow", "models", "serve", "-m", logged, "-p", str(port), "--env-manager", "local"]
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    server = subprocess.Popen(command, env=os.environ | path, start_new_session=True)
    try:
        wait_until(is_listening)
        records = json.dumps({"dataframe_records": json.loads(frame.to_json(orient="records"))})
        assert_same(ask(records.encode(), "application/json"), expected)
        assert_same(ask(Path("clinic.csv").read_bytes(), "text/csv"), expected)
        header, rows = Path("clinic.csv").read_text().split("\n", 1)
        for text in (
            f"{header}\n{rows}\n",
            f"{header.upper()}\n{rows}",
            f"{header}\n\n{rows},,,,,,\n\n",
            f"{header}\n{rows}".replace(",", ";").replace(".", ","),
        ):
            Path("asked.csv").write_text(text)
            printed = gapfit("predict", "study/model", "asked.csv").out
            answer = ask(text.encode(), "text/csv")
            own = pd.read_csv(io.StringIO(printed), keep_default_na=False)
            assert_same(answer, own)
            assert answer["note"].tolist() == own["note"].tolist()
        with pytest.raises(HTTPError, match="400") as refusal:
            ask(f"{header.replace('ward', 'x')}\n{rows}".encode(), "text/csv")
        assert 'lacks the column "ward"' in json.load(refusal.value)["message"]
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_the_servers_parser_is_replaced_only_for_this_model(run, monkeypatch):
    from mlflow.pyfunc import load_model, scoring_server
    from mlflow.types import ColSpec, Schema

    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(scoring_server, "parse_csv_input", scoring_server.parse_csv_input)
    own = load_model(f"{run.info.artifact_uri}/model").metadata.get_input_schema()
    text = Path("clinic.csv").read_text()
    for schema in (own, Schema([ColSpec("double", "weight")]), None):
        read = scoring_server.parse_csv_input(io.StringIO(text), schema)
        assert ("None" in set(read["pain"])) == (schema is own)


def test_a_validation_is_linked_to_the_run_of_its_models_folder(run, gapfit, workplace):
    gapfit("run", "clinic.csv", *OPTIONS, "--out", "twin")
    assert file_digest(Path("twin/model/model.json")) == file_digest(Path("study/model/model.json"))
    shutil.copytree("study", "moved")
    gapfit("validate", "moved/model", "clinic.csv", "--recalibrate", "--out", "checked")
    [own] = [other for other in logged_runs(workplace)[0] if "model_run" in other.data.tags]
    own = mlflow_client(workplace).get_run(own.info.run_id)
    assert own.data.tags["model_run"] == run.info.run_id
    assert own.info.run_name == f"holds: {run.info.run_name} on clinic"
    assert own.inputs.model_inputs[0].model_id == run.outputs.model_outputs[0].model_id
    [copy] = own.outputs.model_outputs
    copy = mlflow_client(workplace).get_logged_model(copy.model_id)
    assert {metric.dataset_name for metric in copy.metrics} == {"clinic.csv"}
    assert own.data.metrics["auc"] == json.loads(Path("checked/metrics.json").read_text())["auc"]


@pytest.mark.parametrize("dropped", [[], ["outcome"]])
def test_a_validation_by_subgroup_logs_its_verdict_and_page_but_names_nobody(
    run, frame, gapfit, workplace, dropped
):
    frame = frame.assign(patient=[f"P-{n // 30}-secret" for n in range(150)])
    frame.loc[frame.index[frame["pain"] == "severe"][3:], "pain"] = "mild"
    frame.drop(columns=dropped).to_csv("visits.csv", index=False)
    gapfit(
        "validate", "study/model", "visits.csv", "--by", "patient", "--by", "pain", "--out", "by"
    )
    own = logged_runs(workplace)[0][0]
    page = Path(f"mlartifacts/{own.info.run_id}/artifacts/report.html").read_text("utf-8")
    for name in ("-secret", "severe"):
        assert name in Path("by/report.html").read_text("utf-8")
        assert name not in page + own.data.tags["verdict"]
    assert "mild" in page and "subgroup 2" in page
    assert b"-secret" not in (workplace / "mlflow.db").read_bytes()


def test_a_study_by_subgroup_names_nobody_in_the_store(gapfit, workplace):
    clinic().assign(case=[f"P-{n // 30}-private" for n in range(150)]).to_csv(
        "cases.csv", index=False
    )
    keys = "--by", "case", "data.ignore=[case]", *SMALLEST
    gapfit("run", "cases.csv", "--target", "outcome", *keys, "--out", "cases")
    own = logged_runs(workplace)[0][0]
    page = Path(f"mlartifacts/{own.info.run_id}/artifacts/report.html").read_text("utf-8")
    assert "-private" in Path("cases/report.html").read_text("utf-8")
    assert "subgroup 2" in page and "-private" not in page + own.data.tags["verdict"]
