"""A command's results: gapfit replaces only what it wrote, and only with whole files."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gapfit.support.errors import InputError
from gapfit.support.files import write_whole
from gapfit.support.written import PRIVATE, Ledger, digests

# By command. They are published in this order, so the last appears only once the rest is there.
OUTPUTS = {
    "run": (
        *("model", "figures", "out_of_fold.csv", "test_predictions.csv", "odds_ratios.csv"),
        *(
            "stress.csv",
            "shift.csv",
            "subgroups.csv",
            "report.html",
            "metrics.json",
            "leaderboard.csv",
        ),
    ),
    "validate": ("model", "figures", "subgroups.csv", "report.html", "metrics.json"),
}
IDENTITY = f"{PRIVATE}/identity"


def identity_of(folder: Path) -> str | None:
    """None for a folder that is no --out, such as DVC's reports/."""
    return (folder / IDENTITY).read_text() if (folder / IDENTITY).exists() else None


class OutFolder:
    def __init__(self, path: Path, key: str, command: str = "run", force: bool = False) -> None:
        self.path, self.private = path, path / PRIVATE
        self._outputs, self._record = OUTPUTS[command], Ledger(path, command, force)
        self.jobs = self.private / "jobs"
        self.unfinished = self.private / f"unfinished-{key}"  # stays until all is done and logged

    def identity(self) -> str:
        """Tells this folder's runs from those of another, wherever it is moved."""
        if identity := identity_of(self.path):
            return identity
        write_whole(self.path / IDENTITY, os.urandom(16).hex().encode())
        return self.identity()

    def check(self) -> None:
        self._record.check(self._outputs)

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """A folder to write the outputs in. They take their places when all are complete."""
        draft, old = self.private / "draft", self.private / "old"
        for folder in (draft, old):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        try:
            yield draft
            self.check()
            self._swap(draft, old)
        finally:
            for folder in (draft, old):
                shutil.rmtree(folder, ignore_errors=True)

    def _swap(self, draft: Path, old: Path) -> None:
        self._record.add(digests(draft, self._outputs))
        for name in reversed(self._outputs):
            # A recalibrated model may be in use, so only another replaces it.
            is_kept = name == "model" and not (draft / name).exists()
            if (self.path / name).exists() and not is_kept:
                (self.path / name).replace(old / name)
        for name in self._outputs:
            if (draft / name).exists():
                (draft / name).replace(self.path / name)


@contextmanager
def claim(
    out: Path | None, runs: Path, key: str, command: str = "run", force: bool = False
) -> Iterator[OutFolder]:
    """Hold `out` or, without one, an unfinished folder of this `key` under `runs` or a new one."""
    marks = runs.glob(str(OutFolder(Path("*"), key).unfinished))
    fresh = runs / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{os.urandom(2).hex()}"
    options = [out] if out else [*(mark.parents[1] for mark in marks), fresh]
    for path in options:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give --out a folder.")
        folder = OutFolder(path, key, command, force)
        if not folder.jobs.exists():  # leave no trace in a folder that is refused
            folder.check()
        folder.jobs.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder.private / "lock").acquire(timeout=0)
        except Timeout:
            continue
        with lock:
            folder.check()
            folder.unfinished.touch()
            yield folder
        return
    raise InputError(f"Another gapfit run is using {out}. Wait for it, or choose another --out.")
