"""A command's results: gapfit replaces only what it wrote, and only with whole files."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gapfit.pipeline.project import file_digest
from gapfit.support.errors import InputError
from gapfit.support.files import write_whole

PRIVATE = ".gapfit"
# By command. They are published in this order, so the last appears only once the rest is there.
OUTPUTS = {
    "run": (
        *("model", "figures", "out_of_fold.csv", "test_predictions.csv", "odds_ratios.csv"),
        *("stress.csv", "shift.csv", "report.html", "metrics.json", "leaderboard.csv"),
    ),
    "validate": ("model", "figures", "subgroups.csv", "report.html", "metrics.json"),
}


class OutFolder:
    def __init__(self, path: Path, key: str, command: str = "run") -> None:
        self.path, self.private, self._command = path, path / PRIVATE, command
        self._outputs = OUTPUTS[command]
        # Each command has its own record, so that none replaces another's results.
        self._record = self.private / ("written.json" if command == "run" else f"{command}.json")
        self.jobs = self.private / "jobs"
        self.unfinished = self.private / f"unfinished-{key}"  # stays until all is done and logged

    def identity(self) -> str:
        """Tells this folder's runs from those of another, wherever it is moved."""
        file = self.private / "identity"
        if not file.exists():
            write_whole(file, os.urandom(16).hex().encode())
        return file.read_text()

    def check(self) -> None:
        written = self._written()
        for name, digest in self._digests(self.path).items():
            if digest not in written.get(name, []):
                raise InputError(
                    f"{self.path / name} was not written by `gapfit {self._command}`, or has been "
                    "changed, and this run would replace it. Move it, or choose another --out."
                )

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
        # Both versions are recorded first, so that a kill halfway leaves no file unaccounted for.
        written = {name: [digest] for name, digest in self._digests(self.path).items()}
        for name, digest in self._digests(draft).items():
            written.setdefault(name, []).append(digest)
        write_whole(self._record, json.dumps(written).encode())
        for name in reversed(self._outputs):
            if (self.path / name).exists():
                (self.path / name).replace(old / name)
        for name in self._outputs:
            if (draft / name).exists():
                (draft / name).replace(self.path / name)

    def _written(self) -> dict[str, list[str]]:
        return json.loads(self._record.read_bytes()) if self._record.exists() else {}

    def _digests(self, folder: Path) -> dict[str, str]:
        digests = {}
        for output in (folder / name for name in self._outputs):
            for path in (output, *output.rglob("*")):
                if path.is_symlink():
                    digests[path.relative_to(folder).as_posix()] = "link"
                elif path.is_file():
                    digests[path.relative_to(folder).as_posix()] = file_digest(path)
        return digests


@contextmanager
def claim(out: Path | None, runs: Path, key: str, command: str = "run") -> Iterator[OutFolder]:
    """Hold `out` or, without one, an unfinished folder of this `key` under `runs` or a new one."""
    marks = runs.glob(str(OutFolder(Path("*"), key).unfinished))
    fresh = runs / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{os.urandom(2).hex()}"
    options = [out] if out else [*(mark.parents[1] for mark in marks), fresh]
    for path in options:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Give --out a folder.")
        folder = OutFolder(path, key, command)
        if not folder.private.exists():  # leave no trace in a folder that is refused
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
