"""`gapfit init`: a DVC project like this repository's, for an installed gapfit."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from gapfit.datasets.builtin import BUILTIN
from gapfit.datasets.load import load
from gapfit.pipeline.params import params_text, read_yaml
from gapfit.pipeline.project import shipped
from gapfit.study.settings import Settings
from gapfit.study.splits import prepare
from gapfit.support.errors import InputError

WRITTEN = ("dvc.yaml", "params.yaml", "conf", ".dvc", "reports", "data/work", "data/links")
COPIED = ("src/stage.py", ".dvc/config", ".dvc/.gitignore", ".dvcignore")
GIT_FILES = (".gitattributes", ".gitignore")  # added to the user's own, if there are any


def init(folder: Path, settings: Settings) -> None:
    prepare(load(*settings.reading), settings)  # a table that cannot be studied is refused up front
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give the project a folder.")
    for name in (*WRITTEN, *COPIED):
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already. Choose a new or an empty folder.")
    for name in (*COPIED, *GIT_FILES):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("ab") as file:
            file.write(b"\n" * bool(file.tell()) + shipped(name).read_bytes())
    with (folder / ".gitignore").open("a") as ignored:
        ignored.write("/data/links/\n")  # one link names the place where gapfit is installed
    if not shutil.which("git") or subprocess.run(["git", "init", "--quiet"], cwd=folder).returncode:
        (folder / ".dvc/config.local").write_text("[core]\n    no_scm = true\n")
    shutil.copytree(shipped("conf"), folder / "conf", ignore=_presets_of_builtin_sets)
    if not (folder / "README.md").exists():
        shutil.copyfile(Path(__file__).with_name("project_readme.md"), folder / "README.md")
    # The installed package is not in the project. data/links stands in for it.
    stages = re.sub(r" +- src/gapfit.*\n", "", shipped("dvc.yaml").read_text("utf-8"))
    (folder / "dvc.yaml").write_bytes(stages.encode())
    paths = {"data.source": settings.data.source, "data.test_source": settings.data.test_source}
    settings = settings.updated({key: _from(folder, path) for key, path in paths.items()})
    (folder / "params.yaml").write_bytes(params_text(settings).encode())


def _presets_of_builtin_sets(folder: str, names: list[str]) -> list[str]:
    presets = [name for name in names if name.endswith(".yaml")]
    return [name for name in presets if "data" in read_yaml(Path(folder, name))]


def _from(folder: Path, source: str | None) -> str | None:
    """The table stays where it is, so that the file which the user edits is the one studied."""
    if source is None or source in BUILTIN:
        return source
    given = Path(source).expanduser()
    path, project = given.resolve(), folder.resolve()
    if given.is_absolute() and not path.is_relative_to(project):
        return str(path)
    return Path(os.path.relpath(path, project)).as_posix()
