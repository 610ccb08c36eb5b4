"""data/links, through which DVC sees what a study reads from outside dvc.yaml and params.yaml.

dvc.yaml cannot depend on `data.source` or a `_target_`, which need not be paths. DVC hashes through
links, so these make an edit of the user's table or code, or an upgrade of gapfit, rerun the study.

What no link can show is written there as text. A stage that runs refreshes its own part. If a part
is stale at the end, DVC has skipped a stage that it should have run.
"""

import filecmp
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from gapfit.datasets.builtin import BUILTIN
from gapfit.pipeline.params import misread_names
from gapfit.pipeline.project import PACKAGE, located
from gapfit.study.settings import Settings
from gapfit.support import custom
from gapfit.support.errors import InputError, suggest
from gapfit.support.files import write_whole
from gapfit.support.written import file_digest

LINKS = Path("data/links")
README = b"Links to the study's tables. `dvc repro` rewrites this folder.\n"
STAGES = ("prepare", "impute", "evaluate")  # those that read something from outside


def make_links(settings: Settings) -> None:
    write_whole(LINKS / "README", README)
    for stage in STAGES:
        refresh(settings, stage)


def mend_links(settings: Settings, stages: Sequence[str] = STAGES) -> None:
    if changes := [change for stage in stages for change in refresh(settings, stage)]:
        raise InputError(
            f"The results are out of date: DVC missed a change to {changes[0]}, because {LINKS} "
            "did not show it. That is mended. Run `dvc repro` again."
        )


def refresh(settings: Settings, stage: str) -> list[str]:
    """Bring a stage's links and text up to date. Returns what had changed unseen."""
    if stage == "prepare":
        subject, (targets, text) = "the table or a name in params.yaml", _tables(settings)
    else:
        subject = "impute.custom" if stage == "impute" else "evaluate.baselines"
        entries = settings.flat()[subject]
        targets = {f"{stage}-{n}": file for n, file in enumerate(custom.local_files(entries))}
        text = custom.digest(entries)
    changes = [str(target) for name, target in targets.items() if _relink(LINKS / name, target)]
    note = LINKS / f"{stage}.txt"
    if text != (note.read_text("utf-8") if note.exists() else ""):
        changes.append(subject)
        write_whole(note, text.encode())
    return changes


def _tables(settings: Settings) -> tuple[dict[str, Path], str]:
    sources = {"source": settings.data.source, "test_source": settings.data.test_source}
    targets = {key: located(name) for key, name in sources.items() if name and name not in BUILTIN}
    unseen: dict[str, object] = {**misread_names(settings)}
    if carried := settings.reading[1]:  # the stages of an older project do not list these keys
        unseen["carried"] = [carried, settings.evaluate.against]
    for key, target in targets.items():
        if not target.exists():
            raise InputError(_absent(key, target))
        if not target.is_file():
            from gapfit.tables.read.formats import existing_file, files_of  # slow to import

            parts = files_of(existing_file(target, tuple(BUILTIN)))
            unseen[key] = {part.relative_to(target).as_posix(): file_digest(part) for part in parts}
    if "source" not in targets:  # dvc.yaml names it, so it must exist
        (LINKS / "source").unlink(missing_ok=True)
        write_whole(LINKS / "source", b"A built-in data set.\n")
    if not Path("src/gapfit").exists():
        targets["gapfit"] = PACKAGE / "__init__.py"
    return targets, json.dumps(unseen) if unseen else ""


def _absent(key: str, table: Path) -> str:
    """A missing table must fail at once, or DVC would record the stage as done without it."""
    near = suggest(str(table), [*BUILTIN, *map(str, table.parent.glob("*"))], "Is it a teammate's?")
    return (
        f"There is no file {table}, which params.yaml names as data.{key}. {near}\n"
        "A table is not shared with its project unless its owner keeps it inside and runs "
        f"`dvc add` on it; then `dvc pull` fetches it. Otherwise set data.{key} to your own copy. "
        "To read the results, `dvc pull` is enough."
    )


def _relink(link: Path, target: Path) -> bool:
    """Whether it showed other content. A copy of the project may hold a file in a link's place."""
    if link.exists() and link.samefile(target):
        return False
    was_same = target.is_dir() or (link.is_file() and filecmp.cmp(link, target, shallow=False))
    if link.is_dir() and not link.is_symlink():
        shutil.rmtree(link)
    link.unlink(missing_ok=True)
    # Relative within the project, so that git can keep it and the project can move.
    is_outside = target.is_absolute() and not target.is_relative_to(Path.cwd())
    try:
        LINKS.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target if is_outside else os.path.relpath(target, LINKS), target.is_dir())
    except OSError as error:
        raise InputError(
            f"{link} cannot be made a link to {target} ({error.strerror}), so DVC would miss its "
            "changes. On Windows, turn on Developer Mode. `gapfit run` needs no links."
        ) from None
    return not was_same
