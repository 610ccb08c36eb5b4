"""A sweep's jobs, and what has come of them so far."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from gapfit.datasets.load import load
from gapfit.pipeline.params import study_key
from gapfit.pipeline.sweep.jobs import FolderChannel, Job
from gapfit.pipeline.tracking.tracker import Tracker
from gapfit.study.evaluate import evaluate
from gapfit.study.records import Study
from gapfit.study.settings import Settings, swept_keys
from gapfit.study.splits import CrossValidation, prepare
from gapfit.study.sweeps import lightened
from gapfit.study.trial import Trial
from gapfit.support.errors import InputError
from gapfit.support.progress import progress_bar
from gapfit.support.words import counted
from gapfit.tables.table import Dataset

Collect = Callable[[Iterable[str]], None]


class Sweep:
    def __init__(self, planned: list[Settings]) -> None:
        self.jobs: dict[str, Job] = {}
        self.tables: dict[str, Dataset] = {}  # by their data settings
        self.finished: set[str] = set()  # their trials wait on disk, so memory stays flat
        self.failures: dict[str, str] = {}
        self._swept = swept_keys(planned)
        can_start = False
        for settings in planned:
            try:
                key = study_key(settings, self._data(settings).digest)
                if not can_start:
                    self._cross_validation(settings)
                    can_start = True
            except InputError as error:
                key = study_key(settings, "")
                self.failures[key] = str(error)
            self.jobs[key] = Job(key, settings)
        if not can_start:  # then the input is at fault, and no single job
            raise InputError(next(iter(self.failures.values())))

    @contextmanager
    def collecting(
        self, outbox: FolderChannel, tracker: Tracker
    ) -> Iterator[tuple[list[Job], Collect]]:
        """The jobs still to run, and a function that takes in and logs jobs' outcomes, by key."""
        for key, reason in self.failures.items():
            settings = self.jobs[key].settings
            is_read = repr(settings.reading) in self.tables  # if not, the reason may quote a cell
            tracker.log_failure(settings, reason if is_read else "The table could not be read.")
        waiting = {key: job for key, job in self.jobs.items() if key not in self.failures}
        pending = []
        for key, job in waiting.items():
            if not outbox.trials(key):
                outbox.path(key).unlink(missing_ok=True)  # a failed job gets another try
                pending.append(job)
        if done := len(waiting) - len(pending):
            print(f"Skipping {counted(done, 'finished job')} of {len(self.jobs):,}.", flush=True)

        def collect(keys: Iterable[str]) -> None:
            for key in keys:
                if key in waiting and (outcome := outbox.outcome(key)):
                    settings = waiting.pop(key).settings
                    if outcome.failure:
                        self.failures[key] = outcome.failure
                        tracker.log_failure(settings, outcome.failure)
                    else:
                        self.finished.add(key)
                        tracker.log_trials(self._data(settings), outcome.trials)
                    bar.update()

        with progress_bar("Jobs", len(waiting), visible=len(waiting) > 1) as bar:
            collect(self.jobs)
            yield pending, collect
            collect(self.jobs)

    def conclude(self, outbox: FolderChannel) -> Study:
        def in_full(trial: Trial) -> Trial:
            key, number = origins[id(trial)]
            return outbox.trials(key)[number]

        trials, origins = [], {}
        # In the order of the plan, not of arrival, so that ties always fall the same way.
        for key in filter(self.finished.__contains__, self.jobs):
            for number, trial in enumerate(map(lightened, outbox.trials(key))):
                trials.append(trial)
                origins[id(trial)] = key, number
        return evaluate(trials, self._cross_validation, self._swept, in_full)

    def described_failures(self) -> Iterator[str]:
        for key, job in self.jobs.items():
            if key in self.failures:
                values = job.settings.as_cells()
                name = "".join(f" {swept}={values[swept]}" for swept in self._swept)
                yield f"the job{name} failed: {self.failures[key]}"

    def _data(self, settings: Settings) -> Dataset:
        if (key := repr(settings.reading)) not in self.tables:
            self.tables[key] = load(*settings.reading)
        return self.tables[key]

    def _cross_validation(self, settings: Settings) -> CrossValidation:
        return prepare(self._data(settings), settings)
