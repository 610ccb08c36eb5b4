"""Where runs are logged. MLflow takes seconds to import, so it is imported only on need."""

import glob
import os
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from gapfit.pipeline.project import home
from gapfit.support.words import printable

if TYPE_CHECKING:
    from mlflow import MlflowClient

KEY_TAG = "gapfit.fingerprint"
ARTIFACTS = "mlartifacts"

ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",  # it logs a traceback with each error that it raises
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # the URL may hold credentials
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # By default a server that is down is retried for minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
    "PGCONNECT_TIMEOUT": "5",
}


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
    """Whether the project's own store has a finished run of this fingerprint."""
    store = own_store()
    if not store or not store.exists():
        return False
    try:
        _follow_move(store)
        with closing(sqlite3.connect(store, timeout=60)) as database:
            query = """select 1 from runs join tags using (run_uuid) where key = ? and value = ?
                       and status = 'FINISHED' and lifecycle_stage = 'active'"""
            return database.execute(query, (KEY_TAG, key)).fetchone() is not None
    except sqlite3.Error:  # logging will meet the same fault, and report it
        return False


def connect() -> tuple["MlflowClient", str]:
    """A client of the store, which is created if need be, and the id of gapfit's experiment."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    from filelock import FileLock
    from mlflow import MlflowClient

    uri, store = tracking_uri(), own_store()
    if not uri.startswith("sqlite:///"):
        if uri.startswith(("postgres", "mysql", "mssql")):
            _check_reachable(uri)
        client = MlflowClient(uri)
        return client, _experiment(client, None)
    file = store or Path(uri.removeprefix("sqlite:///").partition("?")[0])
    with FileLock(f"{file}.lock"):
        if not file.exists():
            _create(file)
        _check_reachable(uri)
        if store:
            _follow_move(store)
        client = MlflowClient(uri)
        return client, _experiment(client, (file.resolve().parent / ARTIFACTS).as_uri())


def next_steps(folder: Path, is_logged: bool) -> str:
    lines = [f"Report:  {folder / 'report.html'}"]
    if (folder / "model/model.json").exists():
        lines.append(f"Predict: gapfit predict {shlex.quote(str(folder / 'model'))} TABLE")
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


def _follow_move(store: Path) -> None:
    """MLflow records absolute artifact paths. Point them at where the project is now."""
    here = (store.resolve().parent / ARTIFACTS).as_uri()
    with closing(sqlite3.connect(store, timeout=60)) as database, database:
        query = "select artifact_location from experiments where artifact_location like ?"
        for (old,) in database.execute(query, (f"file:%/{ARTIFACTS}",)).fetchall():
            for table, column in _ARTIFACT_COLUMNS if old != here else ():
                database.execute(
                    f"update {table} set {column} = :here || substr({column}, length(:old) + 1) "
                    f"where substr({column}, 1, length(:old)) = :old",
                    {"here": here, "old": old},
                )


_ARTIFACT_COLUMNS = (("experiments", "artifact_location"), ("runs", "artifact_uri"))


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
