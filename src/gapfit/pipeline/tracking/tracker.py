"""One parent run for a study or sweep, and a child run for each candidate.

Runs carry fingerprints, so logging that was cut short goes on where it stopped, without duplicates.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gapfit import __version__
from gapfit.pipeline.project import home
from gapfit.pipeline.tracking.store import KEY_TAG, connect, tracking_uri, without_credentials
from gapfit.study.candidates import CANDIDATE_KEYS
from gapfit.study.fitting.records import History
from gapfit.study.outputs import significant
from gapfit.study.scoring import diagnostics
from gapfit.study.scoring.score import Trial
from gapfit.study.settings import Settings, swept_keys
from gapfit.support.errors import complain
from gapfit.support.spreadsheet import to_csv
from gapfit.support.stopping import stop_signal, unbroken
from gapfit.support.words import markdown_safe, printable
from gapfit.tables.table import Dataset

if TYPE_CHECKING:
    from mlflow.entities import Run

PARENT_TAG = "mlflow.parentRunId"
PARENT_FILES = ("report.html", "leaderboard.csv", "metrics.json", "odds_ratios.csv", "stress.csv")
CHILD_FILES = {"theta.csv": diagnostics.coefficients, "theta_path.csv": diagnostics.theta_path}


class Tracker:
    """A store that fails is reported once and then left alone, so that the study can go on."""

    def __init__(self, key: str, data: Dataset, jobs: list[Settings]) -> None:
        self.has_failed = False
        self._is_open = False
        self._key, self._data = key, data
        self._swept = swept_keys(jobs)
        self._constants = {k: v for k, v in jobs[0].as_cells().items() if k not in self._swept}
        self._finished_children: set[str] = set()
        self._tags = {"gapfit.version": __version__, **_provenance()}

    def __enter__(self) -> Self:
        try:
            with self._reporting():
                self._open()
        except KeyboardInterrupt:
            self.__exit__(KeyboardInterrupt)
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._is_open and not self.has_failed:
            status = "KILLED" if kind is KeyboardInterrupt or stop_signal() else "FAILED"
            with self._reporting():
                # Searched for, because the signal may have come before the run's id did.
                for parent in self._running(KEY_TAG, self._key):
                    self._kill_children(parent)
                    self._client.set_terminated(parent, status)

    def log_trials(self, job: str, data: Dataset, trials: list[Trial]) -> None:
        for number, trial in enumerate(trials):
            if self._wants(f"{job}/{number}"):
                with self._reporting():
                    self._log_trial(f"{job}/{number}", data, trial)

    def log_failure(self, job: str, settings: Settings, reason: str) -> None:
        if self._wants(job):
            with self._reporting():
                run = self._child(job, "failed job", settings, {"reason": printable(reason)[:4000]})
                self._write(run, settings.as_cells(), {})
                self._client.set_terminated(run, "FAILED")

    def finish(self, folder: Path, verdict: str, succeeded: bool = True) -> bool:
        """Attach the results to the parent and close it. Returns whether everything is logged."""
        if self._is_open and not self.has_failed:
            with self._reporting():
                self._log_results(folder, verdict)
                self._client.set_terminated(self._parent, "FINISHED" if succeeded else "FAILED")
                self._is_open = False
        return not self.has_failed

    def _wants(self, key: str) -> bool:
        return self._is_open and not self.has_failed and key not in self._finished_children

    def _open(self) -> None:
        self._client, self._experiment = connect()
        earlier = list(self._search(f"tags.`{KEY_TAG}` = '{self._key}'"))
        if any(run.info.status == "FINISHED" for run in earlier):
            return
        self._is_open = True
        if earlier:
            self._parent = earlier[0].info.run_id
            self._client.update_run(self._parent, "RUNNING")
            self._kill_children(self._parent)
            finished = self._search(
                f"tags.`{PARENT_TAG}` = '{self._parent}' and status = 'FINISHED'"
            )
            self._finished_children = {run.data.tags.get(KEY_TAG, "") for run in finished}
        else:
            name = f"{self._data.name} {'sweep' if self._swept else 'study'}"
            tags = self._tags | {KEY_TAG: self._key, "data_hash": self._data.digest}
            created = self._client.create_run(self._experiment, tags=tags, run_name=name)
            self._parent = created.info.run_id
        self._write(self._parent, self._constants, {})

    def _kill_children(self, parent: str) -> None:
        for child in self._running(PARENT_TAG, parent):
            self._client.set_terminated(child, "KILLED")

    def _running(self, tag: str, value: str) -> list[str]:
        runs = self._search(f"tags.`{tag}` = '{value}' and status = 'RUNNING'")
        return [run.info.run_id for run in runs]

    def _search(self, condition: str) -> Iterator["Run"]:
        token = None
        while True:
            page = self._client.search_runs(
                [self._experiment], condition, max_results=200, page_token=token
            )
            yield from page
            if not (token := page.token):
                return

    def _child(self, key: str, name: str, settings: Settings, tags: Mapping[str, str]) -> str:
        values = settings.as_cells()
        swept = [
            f"{k.rpartition('.')[2]}={values[k]}" for k in self._swept if k not in CANDIDATE_KEYS
        ]
        tags = {**self._tags, **tags, KEY_TAG: key, PARENT_TAG: self._parent}
        run = self._client.create_run(
            self._experiment, tags=tags, run_name=" ".join([name, *swept])[:250]
        )
        return str(run.info.run_id)

    def _log_trial(self, key: str, data: Dataset, trial: Trial) -> None:
        fit = trial.fit
        tags = {"data_hash": data.digest, "status": fit.status, "reason": fit.reason}
        run = self._child(key, trial.candidate.name, trial.settings, tags)
        figures = trial.row | {"cost": None, "fit_seconds": fit.seconds or None}
        self._write(run, trial.settings.as_cells(), figures, fit.history)
        if fit.history:
            with tempfile.TemporaryDirectory() as folder:
                for name, table in CHILD_FILES.items():
                    Path(folder, name).write_bytes(to_csv(significant(table(data.schema, fit))))
                self._client.log_artifacts(run, folder)
        self._client.set_terminated(run)

    def _log_results(self, folder: Path, verdict: str) -> None:
        from gapfit.pipeline.mlflow_model import save_mlflow_model

        self._client.set_tag(self._parent, "mlflow.note.content", markdown_safe(verdict)[:4000])
        self._client.set_tag(self._parent, "verdict", verdict[:4000])
        metrics = json.loads((folder / "metrics.json").read_bytes())
        self._write(self._parent, {}, metrics | metrics["best"] | metrics.get("yardsticks", {}))
        with tempfile.TemporaryDirectory() as draft:
            for path in (folder / name for name in PARENT_FILES):
                if path.exists() and path.stat().st_size:
                    shutil.copy(path, draft)
            if (folder / "model/model.json").exists():
                save_mlflow_model(folder / "model", Path(draft, "model"))
            self._client.log_artifacts(self._parent, draft)

    def _write(
        self,
        run: str,
        parameters: Mapping[str, Any],
        figures: Mapping[str, Any],
        history: History | None = None,
    ) -> None:
        from mlflow.entities import Metric, Param

        now = int(time.time() * 1000)
        metrics = [Metric(k, v, now, 0) for k, v in figures.items() if type(v) in (int, float)]
        if history:
            curve = zip(history.costs.tolist(), history.epochs.tolist(), strict=True)
            metrics += [Metric("cost", cost, now, epoch) for cost, epoch in curve]
        params = [Param(key, printable(str(value))[:6000]) for key, value in parameters.items()]
        self._client.log_batch(run, metrics, params)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        with unbroken():  # a write that is cut short keeps its lock, and no run could be closed
            try:
                yield
            except Exception as error:
                self.has_failed = True
                store, cause = map(without_credentials, (tracking_uri(), _first_cause(error)))
                complain(
                    f"cannot log to {store} ({' '.join(cause.split())[:400]}). The results are "
                    "kept on disk, and the same command will log them once the store works."
                )


def _first_cause(error: BaseException) -> str:
    """Such as "Connection refused", without the layers of libraries that passed it on."""
    while earlier := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = earlier
    return str(error) or type(error).__name__


def _provenance() -> dict[str, str]:
    tags = {"dvc_experiment": os.environ.get("DVC_EXP_NAME", "")}
    with suppress(OSError):
        git = subprocess.run(
            ["git", "rev-parse", "HEAD"], cwd=home(), capture_output=True, text=True
        )
        tags["mlflow.source.git.commit"] = "" if git.returncode else git.stdout.strip()
    return {name: value for name, value in tags.items() if value}
