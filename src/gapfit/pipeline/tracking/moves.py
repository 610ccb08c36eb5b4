"""MLflow records absolute paths of artifacts. After a move, ours are pointed at the new place."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

ARTIFACTS = "mlartifacts"
KEY_TAG = "gapfit.fingerprint"

# The folder of a run or a logged model, within any folder of that name.
OWN_FOLDER = re.compile(rf"file:.*/{ARTIFACTS}(/(?:models/)?(?P<id>[\w-]+)/artifacts(?:/.*)?)")
PATH_COLUMNS = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
OUR_EXPERIMENTS = f"""
    select experiment_id, artifact_location from experiments as e
    where artifact_location like 'file:%/{ARTIFACTS}' and (name = 'gapfit' or exists (
        select 1 from runs join tags using (run_uuid)
        where runs.experiment_id = e.experiment_id and key = '{KEY_TAG}'))"""
OWNERS = """select run_uuid from runs where experiment_id = :id
            union select model_id from logged_models where experiment_id = :id"""


def follow_move(store: Path) -> None:
    here = store.resolve().parent / ARTIFACTS
    with closing(sqlite3.connect(store, timeout=60)) as database, database:
        for experiment, location in database.execute(OUR_EXPERIMENTS).fetchall():
            owners = {owner for (owner,) in database.execute(OWNERS, {"id": experiment})}
            if location != here.as_uri():
                there = Path(url2pathname(urlparse(location).path))
                if any((there / run).exists() and not (here / run).exists() for run in owners):
                    continue  # its artifacts were never beside the store
                update = "update experiments set artifact_location = ? where experiment_id = ?"
                database.execute(update, (here.as_uri(), experiment))
            _point_at(database, here.as_uri(), owners)


def _point_at(database: sqlite3.Connection, here: str, owners: set[str]) -> None:
    for table, column in PATH_COLUMNS:
        elsewhere = f"select rowid, {column} from {table} where instr({column}, ?) != 1"
        for row, path in database.execute(elsewhere, (f"{here}/",)).fetchall():
            if (found := OWN_FOLDER.fullmatch(path)) and found["id"] in owners:
                update = f"update {table} set {column} = ? where rowid = ?"
                database.execute(update, (here + found[1], row))
