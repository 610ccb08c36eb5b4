"""What the stages hand each other in data/work, and what they publish in reports/."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gapfit.support import archive
from gapfit.support.files import written_whole

if TYPE_CHECKING:
    from gapfit.study.splits import CrossValidation

WORK, REPORTS = Path("data/work"), Path("reports")


def cross_validation() -> "CrossValidation":
    from gapfit.study.splits import CrossValidation

    return archive.load(CrossValidation, WORK / "dataset.npz")


def save(value: object, name: str) -> None:
    with written_whole(WORK / name) as file:
        archive.save(value, file)


@contextmanager
def publishing() -> Iterator[Path]:
    """A draft folder, whose files replace those in reports/ once all are written."""
    shutil.rmtree(draft := WORK / "draft", ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    REPORTS.mkdir(exist_ok=True)
    for path in sorted(draft.iterdir()):
        shutil.rmtree(REPORTS / path.name, ignore_errors=True)
        path.replace(REPORTS / path.name)
    draft.rmdir()
