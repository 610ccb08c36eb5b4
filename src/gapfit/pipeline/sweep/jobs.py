"""A job: one study's candidates, fitted and scored, wherever a launcher puts it."""

import io
import zipfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from gapfit.datasets.load import load
from gapfit.pipeline.params import study_key
from gapfit.pipeline.project import allow_imports, project_root
from gapfit.study.fitting.fill import Filled, fill_split
from gapfit.study.run import run_trials
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation, Split, prepare
from gapfit.study.trial import Trial
from gapfit.support import archive
from gapfit.support.custom import digest
from gapfit.support.errors import InputError
from gapfit.support.files import write_whole
from gapfit.support.stopping import stop_if_asked
from gapfit.tables.table import Dataset

KEPT_GAPS = 2_000_000  # the most filled values that are cached for one strategy


@dataclass(frozen=True)
class Job:
    key: str  # the fingerprint of its settings, data and code
    settings: Settings


@dataclass(frozen=True)
class Outcome:
    trials: list[Trial]
    failure: str = ""

    def packed(self) -> bytes:
        file = io.BytesIO()
        archive.save(self, file)
        return file.getvalue()


class Channel(Protocol):
    """How a job gets its table and hands in its outcome."""

    def data(self, job: Job) -> Dataset: ...

    def deliver(self, key: str, outcome: bytes) -> None: ...


@dataclass(frozen=True)
class FolderChannel:
    """For workers that see the driver's files."""

    folder: Path
    working_folder: Path = field(default_factory=Path.cwd)

    def data(self, job: Job) -> Dataset:
        with chdir(self.working_folder):  # a reused worker may have started elsewhere
            allow_imports(self.working_folder)
            allow_imports(project_root())
            return load(*job.settings.reading)

    def deliver(self, key: str, outcome: bytes) -> None:
        write_whole(self.path(key), outcome)

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def trials(self, key: str) -> list[Trial]:
        return outcome.trials if (outcome := self.outcome(key)) else []

    def delivered(self) -> list[str]:
        return [path.stem for path in self.folder.glob("*.npz")]

    def outcome(self, key: str) -> Outcome | None:
        """None if there is none yet, or only the torn file that a power cut can leave."""
        try:
            return archive.load(Outcome, self.path(key))
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            return None


def run_job(
    job: Job, channel: Channel, data: Dataset | None = None, progress: bool = False
) -> None:
    """Deliver the job's trials or, if it fails, the reason."""
    try:
        settings, data = job.settings, data or channel.data(job)
        if study_key(settings, data.digest) != job.key:
            raise InputError(
                "this worker's table or code differs from the one that began the sweep"
            )
        cv = prepare(data, settings).compared
        outcome = Outcome(run_trials(cv, settings, _shared_fills(cv, settings), progress))
    except Exception as error:
        outcome = Outcome([], reason_of(error))
    stop_if_asked()  # a job that was stopped has not failed
    channel.deliver(job.key, outcome.packed())


def reason_of(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _shared_fills(cv: CrossValidation, settings: Settings) -> Callable[[str, Split], Filled]:
    """Jobs that differ only in how they train fill each fold once."""
    folds = cv.data.digest, settings.data, settings.seed, settings.split, settings.ampute
    impute = replace(settings.impute, method=(), indicator=())
    kept = _kept_fills(repr((folds, impute, digest(impute.custom))))

    def fill(method: str, split: Split) -> Filled:
        filled = kept.get((method, split.name)) or fill_split(cv, settings, method, split)
        if (len(filled.fills) + len(filled.rows)) * (len(cv.splits) + 1) < KEPT_GAPS:
            kept[method, split.name] = filled
        return filled

    return fill


@lru_cache(maxsize=4)
def _kept_fills(conditions: str) -> dict[tuple[str, str], Filled]:
    return {}
