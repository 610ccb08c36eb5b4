"""One parent run for a study or sweep, and a child run for each candidate."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Self

from gapfit.model.model import load_model
from gapfit.model.tables import significant
from gapfit.pipeline.project import fingerprint
from gapfit.pipeline.tracking import describe
from gapfit.pipeline.tracking.entries import FOLDER_TAG, RunEntry, TableEntry
from gapfit.pipeline.tracking.names import RunNames
from gapfit.pipeline.tracking.writer import Writer
from gapfit.study import diagnostics
from gapfit.study.settings import Settings
from gapfit.study.trial import Trial
from gapfit.support.stopping import stop_if_asked, stop_signal
from gapfit.support.words import printable
from gapfit.tables.table import Dataset
from gapfit.tables.write.spreadsheet import to_csv

# Only files that hold no row of the table.
PARENT_FILES = (
    *("report.html", "leaderboard.csv", "metrics.json"),
    *("odds_ratios.csv", "shift.csv", "stress.csv"),
)
CHILD_FILES = {"theta.csv": diagnostics.coefficients, "theta_path.csv": diagnostics.theta_path}


class Tracker:
    def __init__(
        self, writer: Writer, key: str, data: Dataset, jobs: list[Settings], folder: str = ""
    ) -> None:
        """`folder` is the identity of the folder of the results, if it has one."""
        self._writer, self._data, self._first = writer, data, jobs[0]
        self._key = fingerprint(key, folder) if folder else key
        self._names, self._folder = RunNames(jobs), {FOLDER_TAG: folder} if folder else {}
        self._tags = describe.origin_tags("dvc repro" if "DVC_ROOT" in os.environ else "gapfit run")
        self._read: dict[str, tuple[Dataset, list[TableEntry]]] = {}  # by their data settings

    def __enter__(self) -> Self:
        [table] = describe.table_entries(replace(self._data, test=None), None)
        entry = RunEntry(
            self._key,
            params={k: v for k, v in self._first.as_cells().items() if k not in self._names.swept},
            tags=self._tags | self._folder | {"data_hash": table.sha256},
            tables=[table],
        )
        self._writer.send("open", entry, self._names.parent(table.name))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        is_stopped = kind is KeyboardInterrupt or stop_signal()
        if is_stopped:
            self._writer.skip_waiting()
        self._writer.send("abandon", "KILLED" if is_stopped else "FAILED")  # unless it is closed
        self._writer.wait()

    def log_trials(self, data: Dataset, trials: list[Trial]) -> None:
        for trial in trials:
            if (key := repr(trial.settings.reading)) not in self._read:
                self._read[key] = (
                    data,
                    describe.table_entries(data, trial.settings.data.test_source),
                )
            tables = self._read[key][1]
            fit, costs, files = trial.fit, {}, {}
            if history := fit.history:
                costs = dict(zip(history.epochs.tolist(), history.costs.tolist(), strict=True))
                for name, tabulate in CHILD_FILES.items():
                    files[name] = to_csv(significant(tabulate(data.schema, fit)))
            tags = {"data_hash": tables[0].sha256, "status": fit.status, "reason": fit.reason}
            entry = RunEntry(
                child_key(trial.settings),
                self._names.child(trial.settings, trial.candidate),
                "FINISHED" if trial.losses else "FAILED",
                trial.settings.as_cells(),
                self._tags | tags,
                trial.row | {"cost": None, "fit_seconds": fit.seconds or None},
                costs,
                files,
                tables,
            )
            self._writer.send("add_child", entry)

    def log_failure(self, settings: Settings, reason: str) -> None:
        tags = self._tags | {"reason": printable(reason)[:4000]}
        name = self._names.child(settings, None)
        entry = RunEntry(child_key(settings), name, "FAILED", settings.as_cells(), tags)
        self._writer.send("add_child", entry)

    def log_model(self, folder: Path, chosen: Trial) -> None:
        candidate = self._names.in_full(chosen.settings, chosen.candidate)
        data, tables = self._read[repr(chosen.settings.reading)]
        name, schema = f"{Path(data.name).stem} {candidate}", load_model(folder).schema
        entry = describe.model_entry(name, folder, schema, data.as_written)
        self._writer.send(
            "add_model", replace(entry, params=chosen.settings.as_cells(), tables=tables)
        )

    def finish(
        self, folder: Path, verdict: str, page: str, chosen: Trial | None, succeeded: bool
    ) -> bool:
        """Attach the results to the parent and close it. Returns whether everything is logged.

        Unless `page` is empty, it stands in for the folder's report.
        """
        metrics = json.loads((folder / "metrics.json").read_bytes())
        scores = metrics.get("yardsticks", {}) | metrics.get("chosen", metrics["best"])
        tags = describe.verdict_tags(verdict)
        if chosen:
            tags["candidate"] = self._names.in_full(chosen.settings, chosen.candidate)
        entry = RunEntry(
            self._key,
            status="FINISHED" if succeeded else "FAILED",
            tags=tags,
            figures=metrics | scores,
            files=describe.results_in(folder, PARENT_FILES)
            | ({"report.html": page.encode()} if page else {}),
            tables=[table for _, tables in self._read.values() for table in tables],
        )
        stop_if_asked()
        self._writer.send("close", entry, chosen and child_key(chosen.settings))
        return self._writer.wait()


def child_key(settings: Settings) -> str:
    return fingerprint(settings.flat())
