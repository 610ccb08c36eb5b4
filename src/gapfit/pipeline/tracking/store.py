"""Where runs are logged. MLflow takes seconds to import, so it is imported only on need."""

import glob
import os
import re
import shlex
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from gapfit.pipeline.project import home
from gapfit.pipeline.tracking.moves import ARTIFACTS, KEY_TAG, follow_move
from gapfit.support.words import printable

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT_TAG = "dvc_experiment"
CONNECT_SECONDS, FIRST_REPLY_SECONDS = 5, 15

ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",  # it logs a traceback with each error that it raises
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # the URL may hold credentials
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_UV_AUTO_DETECT": "false",  # it would copy the working folder's files into the model
    # A reply may take MLflow's two minutes, but a server that is gone is not retried for as long.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "PGCONNECT_TIMEOUT": str(CONNECT_SECONDS),
}


def set_environment() -> None:
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)


def own_store() -> Path | None:
    """The project's mlflow.db, unless the user has named another store."""
    return None if os.environ.get("MLFLOW_TRACKING_URI") else home() / "mlflow.db"


def tracking_uri() -> str:
    store = own_store()
    return _sqlite_uri(store) if store else os.environ["MLFLOW_TRACKING_URI"]


def without_credentials(text: str) -> str:
    """`text` without the store's password or token, even where an error quotes only a part."""
    uri = tracking_uri()
    secrets = re.findall(r"://[^:]*:(.*)@", uri)
    secrets += re.findall(r"(?i)[?&;]\w*(?:pass|pwd|token|secret|key)\w*=([^&;]*)", uri)
    # A URL parser cuts a password at these characters, unless the user has escaped them.
    parts = [part for secret in secrets for part in re.split(r"[/?#@:\[\]\s]", secret)]
    forms = {form for part in (*secrets, *parts) for form in (part, unquote(part)) if form}
    for form in sorted(forms, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", "***", text, flags=re.I)
    return printable(text)


def was_logged(key: str) -> bool:
    """Whether the project's own store has a finished run of this fingerprint and DVC experiment."""
    store = own_store()
    if not store or not store.exists():
        return False
    try:
        follow_move(store)
        with closing(sqlite3.connect(store, timeout=60)) as database:
            query = """select own.key, own.value from runs join tags using (run_uuid)
                       join tags as own using (run_uuid) where tags.key = ? and tags.value = ?
                       and status = 'FINISHED' and lifecycle_stage = 'active'"""
            tags = database.execute(query, (KEY_TAG, key)).fetchall()
    except sqlite3.Error:  # logging will meet the same fault, and report it
        return False
    names = [value for tag, value in tags if tag.startswith(EXPERIMENT_TAG)]
    return bool(tags) and os.environ.get("DVC_EXP_NAME", "") in ("", *names)


def connect() -> tuple["MlflowClient", str]:
    """A client of the store, which is created if need be, and the id of gapfit's experiment."""
    set_environment()
    from filelock import FileLock
    from mlflow import MlflowClient

    uri, store = tracking_uri(), own_store()
    if not uri.startswith("sqlite:///"):
        if uri.startswith(("postgres", "mysql", "mssql")):
            _check_reachable(uri)
        elif uri.startswith("http"):
            _check_answers(uri)
        client = MlflowClient(uri)
        return client, _experiment(client, None)
    file = store or Path(uri.removeprefix("sqlite:///").partition("?")[0])
    with FileLock(f"{file}.lock"):
        if not file.exists():
            _create(file)
        _check_reachable(uri)
        if store:
            follow_move(store)
        client = MlflowClient(uri)
        return client, _experiment(client, (file.resolve().parent / ARTIFACTS).as_uri())


def next_steps(folder: Path, model: Path | None, is_logged: bool) -> str:
    lines = [f"Report:  {folder / 'report.html'}"]
    if model and (model / "model.json").exists():
        lines.append(f"Predict: gapfit predict {shlex.quote(str(model))} TABLE")
    lines.append("Runs:    gapfit ui" if is_logged else "Runs:    not logged; see the error above")
    return "\n".join(lines)


def _sqlite_uri(file: Path) -> str:
    # SQLAlchemy misreads % and ?, which the path from inside the project does not have.
    if {"%", "?"} & set(str(file)):
        file = Path(os.path.relpath(file))
    return f"sqlite:///{file.as_posix()}"


def _check_reachable(uri: str) -> None:
    """Fail at once on a database that cannot be opened. MLflow would keep trying for minutes."""
    from sqlalchemy import NullPool, create_engine

    create_engine(uri, poolclass=NullPool).connect().close()


def _check_answers(uri: str) -> None:
    """Fail soon on a server that is down or silent. Once it has answered, replies may be slow."""
    import requests

    patience = float(os.environ.get("MLFLOW_HTTP_REQUEST_TIMEOUT", FIRST_REPLY_SECONDS))
    with suppress(requests.exceptions.SSLError):  # certificates are MLflow's to judge
        url = f"{uri.rstrip('/')}/health"
        requests.get(url, timeout=(CONNECT_SECONDS, patience), allow_redirects=False)


def _create(file: Path) -> None:
    """Under another name first: a kill halfway would leave a store that cannot be opened."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    partial = file.with_name(f"{file.name}.{os.urandom(4).hex()}.partial")
    for leftover in file.parent.glob(f"{glob.escape(file.name)}.*.partial*"):
        leftover.unlink()
    artifacts = (file.resolve().parent / ARTIFACTS).as_uri()
    _check_reachable(_sqlite_uri(partial))
    SqlAlchemyStore(_sqlite_uri(partial), artifacts).engine.dispose()
    # A journal left by a deleted store would be played back into this one.
    Path(f"{file}-journal").unlink(missing_ok=True)
    partial.replace(file)


def _experiment(client: "MlflowClient", artifacts: str | None) -> str:
    from mlflow import MlflowException

    name = stem = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "gapfit"
    number = 1
    # A deleted experiment keeps its name.
    while (found := client.get_experiment_by_name(name)) and found.lifecycle_stage != "active":
        number += 1
        name = f"{stem}-{number}"
    if found:
        return str(found.experiment_id)
    try:
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return client.create_experiment(name, artifacts, kind)
    except MlflowException:
        if found := client.get_experiment_by_name(name):  # a teammate was quicker
            return str(found.experiment_id)
        raise
