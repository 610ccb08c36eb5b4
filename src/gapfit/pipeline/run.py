"""`gapfit run`: a study is a sweep of one job, and a sweep goes on from wherever it was stopped."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gapfit.pipeline.jobs import FolderChannel, Job, job_key
from gapfit.pipeline.launch import launch
from gapfit.pipeline.out_folder import claim
from gapfit.pipeline.overrides import Plan
from gapfit.pipeline.project import fingerprint
from gapfit.pipeline.store import next_steps
from gapfit.pipeline.tracking import Tracker
from gapfit.report.page import write_report
from gapfit.report.terminal import summary
from gapfit.study.evaluate import evaluate, lightened
from gapfit.study.outputs import write_outputs
from gapfit.study.prepare import prepare
from gapfit.study.records import Dataset, Study, Trial
from gapfit.study.settings import Settings, swept_keys
from gapfit.support.errors import InputError, complain
from gapfit.support.progress import progress_bar
from gapfit.support.words import counted
from gapfit.tables.load import load
from gapfit.tables.table import Data


def run(plan: Plan, root: Path, out: Path | None) -> int:
    sweep = _Sweep(plan.jobs)
    key, swept = fingerprint(list(sweep.jobs)), swept_keys(plan.jobs)
    first_table = next(iter(sweep.tables.values()))
    with (
        claim(out, Path(os.path.relpath(root / "reports/runs")), key) as folder,
        Tracker(fingerprint(key, folder.identity()), first_table, plan.jobs) as tracker,
    ):
        home = FolderChannel(folder.jobs.resolve())
        with sweep.collecting(home, tracker) as pending:
            launch(plan, pending, sweep.tables, home)
        is_logged = False
        if sweep.trials:
            study = sweep.conclude(home, swept)
            with folder.publishing() as draft:
                write_outputs(study, draft)
                write_report(study, draft)
            is_logged = tracker.finish(folder.path, study.verdict, succeeded=not sweep.failures)
            print(f"{summary(study)}\n\n{next_steps(folder.path, is_logged)}")
        for job, reason in sweep.failures.items():
            values = sweep.jobs[job].settings.as_cells()
            complain(
                " ".join(["the job", *(f"{k}={values[k]}" for k in swept), f"failed: {reason}"])
            )
        if sweep.failures or not is_logged:
            return 1
        folder.unfinished.unlink()
        if len(sweep.jobs) == 1:  # nothing is left to resume, and a large table's outcome is large
            home.path(next(iter(sweep.jobs))).unlink()
    return 0


class _Sweep:
    """The jobs, and what has come of them so far."""

    def __init__(self, planned: list[Settings]) -> None:
        self.jobs: dict[str, Job] = {}
        self.tables: dict[str, Data] = {}
        self.trials: dict[str, list[Trial]] = {}
        self.failures: dict[str, str] = {}
        self._read: dict[str, Data] = {}
        for settings in planned:
            try:
                data = self._data(settings)
                if not self.tables:
                    prepare(data, settings)  # at least one job must be able to start
            except InputError as error:
                key = job_key(settings, "")
                self.failures[key] = str(error)
            else:
                key = job_key(settings, data.digest)
                self.tables[key] = data
            self.jobs[key] = Job(key, settings)
        if not self.tables:  # bad input, rather than one job's bad luck
            raise InputError(next(iter(self.failures.values())))

    @contextmanager
    def collecting(self, home: FolderChannel, tracker: Tracker) -> Iterator[list[Job]]:
        """Yields the jobs still to run, and meanwhile logs each outcome as it arrives."""
        for key, reason in self.failures.items():
            tracker.log_failure(key, self.jobs[key].settings, reason)
        for key in self.tables:
            if not ((outcome := home.outcome(key)) and outcome.trials):
                home.path(key).unlink(missing_ok=True)
        pending = [self.jobs[key] for key in self.tables if not home.path(key).exists()]
        if done := len(self.tables) - len(pending):
            print(f"Skipping {counted(done, 'finished job')} of {len(self.jobs):,}.", flush=True)
        waiting, is_over = dict.fromkeys(self.tables), threading.Event()
        bar = progress_bar("Jobs", len(waiting), visible=len(waiting) > 1)

        def collect(until: threading.Event) -> None:
            arrived = {path.stem for path in home.folder.iterdir()}
            for key in [key for key in waiting if key in arrived]:
                if not until.is_set() and (outcome := home.outcome(key)):
                    if outcome.failure:
                        self.failures[key] = outcome.failure
                        tracker.log_failure(key, self.jobs[key].settings, outcome.failure)
                    else:
                        self.trials[key] = [lightened(trial) for trial in outcome.trials]
                        tracker.log_trials(key, self.tables[key], outcome.trials)
                    del waiting[key]
                    bar.update()

        def keep_collecting() -> None:
            while not is_over.wait(0.2):
                collect(is_over)

        collector = threading.Thread(target=keep_collecting, daemon=True)
        with bar:
            if len(pending) > 1:
                collector.start()
            try:
                yield pending
            finally:
                is_over.set()
                if collector.is_alive():
                    collector.join()
            collect(threading.Event())

    def conclude(self, home: FolderChannel, swept: tuple[str, ...]) -> Study:
        # In the order of the plan, not of arrival, so that ties always fall the same way.
        origins = {
            id(t): (key, n) for key in self.jobs for n, t in enumerate(self.trials.get(key, []))
        }

        def in_full(trial: Trial) -> Trial:
            key, number = origins[id(trial)]
            outcome = home.outcome(key)
            assert outcome is not None
            return outcome.trials[number]

        trials = [self.trials[key][number] for key, number in origins.values()]
        return evaluate(trials, self._dataset, swept, in_full)

    def _data(self, settings: Settings) -> Data:
        if (name := repr(settings.data)) not in self._read:
            self._read[name] = load(settings.data)
        return self._read[name]

    def _dataset(self, settings: Settings) -> Dataset:
        return prepare(self._data(settings), settings)
