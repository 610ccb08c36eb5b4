"""Writes entries to MLflow: a parent run with its children, or a run of its own.

Runs carry fingerprints, so logging that was cut short goes on where it stopped, without duplicates.
"""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow import MlflowException, entities
from mlflow.entities import Metric, Param, Run, RunTag

from gapfit.pipeline.tracking.entries import FOLDER_TAG, ModelEntry, RunEntry, Subject, TableEntry
from gapfit.pipeline.tracking.moves import KEY_TAG
from gapfit.pipeline.tracking.names import rarest_first
from gapfit.pipeline.tracking.packaging import save_mlflow_model
from gapfit.pipeline.tracking.store import EXPERIMENT_TAG, connect
from gapfit.support.words import printable

PARENT_TAG = "mlflow.parentRunId"
MODEL_TAG = "gapfit.model_sha256"  # of model.json
STAR = "★ "
RECENT = 50  # runs, from which a new one's name is to stand out

Scored = tuple[str, list[TableEntry]]  # a model's id; the table of its scores, then any test table


class Logbook:
    def __init__(self) -> None:
        self._client, self._experiment = connect()
        self._parent = ""  # while it is open
        self._model: Scored | None = None  # what its scores belong to
        self._children: dict[str, str] = {}  # the ids of the complete ones, by key

    def open(self, entry: RunEntry, name_parts: list[str]) -> str | None:
        """Begin or resume the parent run. Returns a note for the user, if there is one."""
        earlier = list(self._search(f"tags.`{KEY_TAG}` = '{entry.key}'"))
        if finished := [run for run in earlier if run.info.status == "FINISHED"]:
            return self._add_experiment(finished[0], entry.tags.get(EXPERIMENT_TAG))
        if not earlier:
            studies = self._search("tags.verdict != '' and tags.data_hash != ''")
            name = rarest_first(name_parts, [run.info.run_name for run in islice(studies, RECENT)])
            name = f"{entry.tags.get(EXPERIMENT_TAG, '')} {name}".lstrip()
            self._parent = self._create(replace(entry, name=name))
        else:
            self._parent = earlier[0].info.run_id
            self._client.update_run(self._parent, "RUNNING")
            self._kill_children()
            for child in self._search(f"tags.`{PARENT_TAG}` = '{self._parent}'"):
                if "status" in child.data.tags and child.info.status != "KILLED":
                    self._children[child.data.tags[KEY_TAG]] = child.info.run_id
                if "chosen" in child.data.tags:
                    self._client.delete_tag(child.info.run_id, "chosen")
                    name = child.info.run_name.removeprefix(STAR)
                    self._client.update_run(child.info.run_id, name=name)
        self._write(self._parent, entry)
        return None

    def add_child(self, entry: RunEntry) -> None:
        if self._parent and entry.key not in self._children:
            run = self._create(entry, {PARENT_TAG: self._parent})
            self._write(run, entry)
            self._client.set_terminated(run, entry.status)
            self._children[entry.key] = run

    def add_model(self, model: ModelEntry) -> None:
        if self._parent:
            self._model = self._log_model(self._parent, model), model.tables

    def close(self, entry: RunEntry, chosen: str | None) -> None:
        """Add the results to the parent run. `chosen` is the key of a child."""
        if not self._parent:
            return
        if child := self._children.get(chosen or ""):
            self._client.set_tag(child, "chosen", "true")
            self._client.update_run(child, name=STAR + self._client.get_run(child).info.run_name)
        self._write(self._parent, entry, self._model)
        self._client.log_batch(self._parent, tags=[RunTag(*tag) for tag in entry.tags.items()])
        self._client.set_terminated(self._parent, entry.status)
        self._parent = ""

    def abandon(self, status: str) -> None:
        if self._parent:
            self._client.set_terminated(self._parent, status)

    def add_validation(
        self, entry: RunEntry, subject: Subject, recalibrated: ModelEntry | None
    ) -> str | None:
        """A run that is linked to the model's own. `entry` has the name of the table."""
        study = self._study_of(subject)
        # A recalibrated model's run is a validation, whose name is that of another model.
        is_named = study and "standing" not in study.data.tags
        model = study.info.run_name if study and is_named else subject.name
        name = f"{entry.tags['standing']}: {model} on {entry.name}"
        links = {"model": model} | ({"model_run": study.info.run_id} if study else {})
        run = self._create(replace(entry, name=name), links)
        # The last one counts, since a resumed sweep may have logged a second.
        models = study.outputs.model_outputs[-1:] if study and study.outputs else []
        if models:
            self._client.log_inputs(run, models=[entities.LoggedModelInput(models[0].model_id)])
        self._write(run, entry)
        if recalibrated:
            scores = {f"recalibrated_{k}": v for k, v in entry.figures["recalibrated"].items()}
            copy = self._log_model(run, recalibrated), recalibrated.tables
            self._write(run, RunEntry(entry.key, figures=scores), copy)
        self._client.set_terminated(run)
        return None if study else "The model's own run is not in this store, so none is linked."

    def _study_of(self, subject: Subject) -> Run | None:
        """Of the runs with an equal model: its folder's, else one of no known folder, else any."""
        saved = subject.saved
        equal = list(self._search(f"tags.`{MODEL_TAG}` = '{sha256(saved).hexdigest()}'"))
        for folder in (subject.folder, None):
            for run in equal:
                if run.data.tags.get(FOLDER_TAG) == folder:
                    return run
        if equal:
            return equal[0]
        for run in self._search("tags.`gapfit.version` = '0.1.0' and tags.verdict != ''"):
            with TemporaryDirectory() as folder, suppress(OSError, MlflowException):
                logged = self._client.download_artifacts(
                    run.info.run_id, "model/model.json", folder
                )
                if Path(logged).read_bytes() == saved:  # these have no tag
                    return run
        return None

    def _add_experiment(self, run: Run, name: str | None) -> str | None:
        """Let a DVC experiment that repeats a logged result be found by its own name."""
        known = [value for tag, value in run.data.tags.items() if tag.startswith(EXPERIMENT_TAG)]
        if not name or name in known:
            return None
        tag = f"{EXPERIMENT_TAG}_{len(known) + 1}" if known else EXPERIMENT_TAG
        self._client.set_tag(run.info.run_id, tag, name)
        self._client.update_run(run.info.run_id, name=f"{name} = {run.info.run_name}"[:250])
        return (
            f'This result was logged before, as "{run.info.run_name}". That run now has the name '
            f'"{name}" too.'
        )

    def _kill_children(self) -> None:
        running = f"tags.`{PARENT_TAG}` = '{self._parent}' and status = 'RUNNING'"
        for child in list(self._search(running)):
            self._client.set_terminated(child.info.run_id, "KILLED")

    def _search(self, condition: str) -> Iterator[Run]:
        token = None
        while True:
            page = self._client.search_runs(
                [self._experiment], condition, max_results=200, page_token=token
            )
            yield from page
            if not (token := page.token):
                return

    def _create(self, entry: RunEntry, links: dict[str, str] | None = None) -> str:
        tags = entry.tags | (links or {}) | {KEY_TAG: entry.key}
        run = self._client.create_run(self._experiment, tags=tags, run_name=entry.name[:250])
        return str(run.info.run_id)

    def _write(self, run: str, entry: RunEntry, model: Scored | None = None) -> None:
        if entry.tables:
            tables = {(table.name, table.sha256): table for table in reversed(entry.tables)}
            self._client.log_inputs(run, [_dataset(table) for table in reversed(tables.values())])
        now = int(time.time() * 1000)
        if entry.files:
            with TemporaryDirectory() as folder:
                for name, content in entry.files.items():
                    Path(folder, name).write_bytes(content)
                self._client.log_artifacts(run, folder)
        numbers = {name: v for name, v in entry.figures.items() if type(v) in (int, float)}
        metrics = [
            Metric(name, value, now, 0, *_owner(name, model)) for name, value in numbers.items()
        ]
        metrics += [Metric("cost", cost, now, epoch) for epoch, cost in entry.costs.items()]
        params = [Param(*param) for param in _texts(entry.params).items()]
        self._client.log_batch(run, metrics, params)

    def _log_model(self, run: str, model: ModelEntry) -> str:
        created = self._client.create_logged_model(
            self._experiment, model.name, run, params=_texts(model.params)
        )
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "model")
            save_mlflow_model(model, folder, run, created.model_id)
            self._client.log_model_artifacts(created.model_id, str(folder))
            self._client.log_artifacts(run, str(folder), "model")  # for runs:/RUN_ID/model
        self._client.finalize_logged_model(created.model_id, "READY")
        self._client.log_outputs(run, [entities.LoggedModelOutput(created.model_id, 0)])
        self._client.set_tag(run, MODEL_TAG, sha256(model.files["model.json"]).hexdigest())
        return str(created.model_id)


def _texts(params: dict[str, Any]) -> dict[str, str]:
    return {key: printable(str(value))[:6000] for key, value in params.items()}


def _owner(metric: str, model: Scored | None) -> tuple[str, ...]:
    """A metric's model and data set. MLflow knows a model's data sets only from its metrics."""
    if not model:
        return ()
    table = model[1][-1 if metric.startswith("test_") else 0]
    return model[0], table.name, table.digest


def _dataset(table: TableEntry) -> entities.DatasetInput:
    columns = [{"type": kind, "name": name} for name, kind in table.columns.items()]
    dataset = entities.Dataset(
        name=table.name,
        digest=table.digest,
        source_type="local",
        source=json.dumps({"uri": table.name}),
        schema=json.dumps({"mlflow_colspec": columns}),
        profile=json.dumps({"num_rows": table.rows, "sha256": table.sha256}),
    )
    return entities.DatasetInput(dataset, [entities.InputTag("mlflow.data.context", table.context)])
