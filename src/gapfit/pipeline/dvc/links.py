"""Links to what a study reads from outside the project's code.

dvc.yaml cannot depend on `data.source`, which need not be a path. DVC hashes through links, so
these make an edit of the user's table, or an upgrade of gapfit, rerun the study.
"""

import filecmp
import os
from pathlib import Path

from gapfit.datasets.builtin import BUILTIN
from gapfit.pipeline.project import PACKAGE, located
from gapfit.support.errors import InputError
from gapfit.support.files import write_whole
from gapfit.tables.settings import DataSettings

LINKS = Path("data/links")
README = b"Links to the study's tables. `dvc repro` rewrites this folder.\n"


def make_links(data: DataSettings) -> None:
    write_whole(LINKS / "README", README)
    for link, target in _targets(data).items():
        _link(link, target)


def mend_links(data: DataSettings) -> None:
    """A copy of the project may hold a file in place of a link, which hides edits from DVC."""
    outdated = []
    for link, target in _targets(data).items():
        if not (link.exists() and link.samefile(target)):
            if not (link.exists() and filecmp.cmp(link, target, shallow=False)):
                outdated.append(target)
            _link(link, target)
    if outdated:
        raise InputError(
            f"The results are out of date: DVC missed a change to {outdated[0]}, because {LINKS} "
            "no longer led to it. That is mended. Run `dvc repro` again."
        )


def _targets(data: DataSettings) -> dict[Path, Path]:
    sources = {"source": data.source, "test_source": data.test_source}
    targets = {key: located(name) for key, name in sources.items() if name and name not in BUILTIN}
    for target in targets.values():
        if not target.is_file():  # DVC would record the stage as done, and never link it later
            from gapfit.tables.read.formats import existing_file

            existing_file(target, tuple(BUILTIN))
    if not Path("src/gapfit").exists():
        targets["gapfit"] = PACKAGE / "__init__.py"
    return {LINKS / name: target for name, target in targets.items()}


def _link(link: Path, target: Path) -> None:
    link.unlink(missing_ok=True)
    try:
        link.symlink_to(target if target.is_absolute() else os.path.relpath(target, link.parent))
    except OSError as error:
        raise InputError(
            f"{link} cannot be made a link to {target} ({error.strerror}), so DVC would miss its "
            "changes. On Windows, turn on Developer Mode. `gapfit run` needs no links."
        ) from None
