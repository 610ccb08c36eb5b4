import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from gapfit.pipeline.tracking import store
from gapfit.pipeline.tracking.store import connect, without_credentials
from tests.helpers import call, logged_runs, mlflow_client
from tests.pipeline.faults.kit import STUDY, exit_code, outcomes, start, statuses


@pytest.fixture
def port():
    """A socket that holds a port. It refuses connections until it listens, and never answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def test_four_first_runs_at_once_share_one_new_store(folder):
    (folder / "mlflow.db").unlink()
    processes = [start(*STUDY) for _ in range(4)]
    assert [exit_code(process) for process in processes] == [0] * 4
    parents, children = logged_runs(folder)
    assert statuses(parents) == statuses(children) == ["FINISHED"] * 4
    assert len(list(folder.glob("reports/runs/*/report.html"))) == 4


def test_a_closed_server_is_reported_without_credentials_and_logged_later(folder, gapfit, port):
    address = f"127.0.0.1:{port.getsockname()[1]}"
    env = {"MLFLOW_TRACKING_URI": f"http://annika:hunter2@{address}"}
    result = call("gapfit", *STUDY, cwd=folder, env=env, status=1)

    assert f"cannot log to http://{address}" in result.stderr
    assert "refused" in result.stderr
    [out] = folder.glob("reports/runs/*")
    assert (out / "report.html").exists()
    assert len(outcomes(out)) == 1
    written = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    for secret in ("annika", "hunter2"):
        assert secret not in result.stdout + result.stderr
        assert secret.encode() not in written

    assert "Skipping 1 finished job" in gapfit(*STUDY)
    assert [statuses(runs) for runs in logged_runs(folder)] == [["FINISHED"], ["FINISHED"]]
    assert list(folder.glob("reports/runs/*")) == [out]


def test_a_silent_server_is_given_up_within_seconds_and_logged_later(
    folder, gapfit, monkeypatch, port
):
    port.listen()
    assert store.CONNECT_SECONDS + store.FIRST_REPLY_SECONDS <= 20
    monkeypatch.setattr(store, "FIRST_REPLY_SECONDS", 0.2)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port.getsockname()[1]}")
    assert "timed out" in gapfit(*STUDY, "--out", "out", status=1)

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert "Skipping 1 finished job" in gapfit(*STUDY, "--out", "out")
    assert [statuses(runs) for runs in logged_runs(folder)] == [["FINISHED"], ["FINISHED"]]


class SlowServer(BaseHTTPRequestHandler):
    """Knows every experiment, and takes its time to say so."""

    def do_GET(self):
        time.sleep(0 if self.path == "/health" else 0.5)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"experiment": {"experiment_id": "7", "lifecycle_stage": "active"}}')


def test_a_server_that_has_answered_may_take_longer_to_reply(folder, monkeypatch):
    from mlflow.environment_variables import MLFLOW_HTTP_REQUEST_TIMEOUT

    monkeypatch.setattr(store, "FIRST_REPLY_SECONDS", 0.4)
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        try:
            assert connect()[1] == "7"
        finally:
            server.shutdown()
    assert MLFLOW_HTTP_REQUEST_TIMEOUT.get() >= 60


def test_a_damaged_store_is_reported_and_left_as_it_is(folder, gapfit):
    Path("mlflow.db").write_text("no database " * 100)
    printed = gapfit(*STUDY, "--out", "out", status=1)
    assert "file is not a database" in printed
    assert Path("out/report.html").exists()
    assert Path("mlflow.db").read_text() == "no database " * 100


@pytest.mark.parametrize(
    ("uri", "quoted"),
    [
        ("http://ann:hunter2@127.0.0.1", "hunter2"),
        ("http://hunter2@127.0.0.1", ""),
        ("http://ann:hunter2/more@127.0.0.1", "the port 'hunter2' is no number"),
        ("http://ann:[hunter2 x@y@127.0.0.1", "'[hunter2 x'"),
        ("postgresql://ann:hunter%32@127.0.0.1/runs", "hunter2"),
        ("postgresql://127.0.0.1/runs?user=ann&password=hunter2", "hunter2"),
    ],
)
def test_credentials_are_hidden_however_an_error_quotes_them(monkeypatch, uri, quoted):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    shown = without_credentials(f"{uri} failed: {quoted}")
    assert "hunter" not in shown
    assert "127.0.0.1" in shown


def test_a_moved_project_keeps_its_artifacts_and_leaves_those_of_others(
    folder, gapfit, monkeypatch, tmp_path_factory
):
    gapfit(*STUDY)
    client, _ = connect()
    [run], _ = logged_runs(folder)
    model = run.outputs.model_outputs[0].model_id
    client.create_registered_model("risk")
    for source in (f"{run.info.artifact_uri}/model", f"models:/{model}"):
        client.create_model_version("risk", source, run.info.run_id)
    theirs = (tmp_path_factory.mktemp("team") / "mlartifacts").as_uri()
    other = client.create_run(client.create_experiment("theirs", theirs)).info
    client.create_model_version("risk", f"{other.artifact_uri}/model")
    moved = folder.rename(folder.with_name("étude 100%25 #2"))
    monkeypatch.chdir(moved)
    gapfit(*STUDY)

    client, _ = connect()
    runs = client.search_runs([connect()[1]])
    names = [{file.path for file in client.list_artifacts(run.info.run_id)} for run in runs]
    assert sum("report.html" in files for files in names) == 2
    assert sum("theta.csv" in files for files in names) == 2
    here = (moved / "mlartifacts").as_uri()
    assert client.get_logged_model(model).artifact_location.startswith(here)
    versions = [client.get_model_version_download_uri("risk", number) for number in "123"]
    assert [uri.startswith(here) for uri in versions] == [True, True, False]
    assert client.get_model_version("risk", "1").source.startswith(here)
    assert client.get_experiment(other.experiment_id).artifact_location == theirs
    assert client.get_run(other.run_id).info.artifact_uri == other.artifact_uri
    assert (moved / "mlflow.db").stat().st_size
    assert list(moved.parent.iterdir()) == [moved]


def test_a_deleted_experiment_makes_way_for_a_new_one(folder):
    client, deleted = connect()
    client.delete_experiment(deleted)
    assert mlflow_client(folder).get_experiment(connect()[1]).name == "gapfit-2"
