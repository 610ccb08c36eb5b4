"""Where a project is, and which code is running."""

import hashlib
import json
import os
import sys
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def project_root() -> Path:
    """The nearest gapfit project at or above the working folder, or else the working folder."""
    here = Path.cwd()
    return next(filter(is_project, (here, *here.parents)), here)


def is_project(folder: Path) -> bool:
    return all((folder / name).is_file() for name in ("params.yaml", "dvc.yaml", "src/stage.py"))


def allow_imports(project: Path) -> None:
    """Let a `_target_` name a module in the project or its src/, from any working folder."""
    for folder in (str(project), str(project / "src")):
        if folder not in sys.path:
            sys.path.append(folder)


def home() -> Path:
    """The real project, even while `dvc exp run --temp` works in a copy of it."""
    return Path(os.environ.get("DVC_ROOT") or project_root())


def located(source: str) -> Path:
    """An experiment's temporary copy lacks what git ignores; the real project has it."""
    path = Path(source).expanduser()
    return home() / path if not path.exists() and (home() / path).exists() else path


def shipped(name: str) -> Path:
    """One of this repository's own project files, which a wheel carries inside the package."""
    packed = PACKAGE / "pipeline/template" / name
    return packed if packed.exists() else PACKAGE.parents[1] / name


def fingerprint(*parts: object) -> str:
    """Names a result by what it was made from: `parts`, and the code."""
    return hashlib.sha256(json.dumps([parts, code_digest()]).encode()).hexdigest()[:24]


@cache
def code_digest(with_report: bool = True) -> str:
    modules = {*PACKAGE.glob("*/**/*.py"), *PACKAGE.glob("report/templates/*")}
    modules -= {*PACKAGE.glob("pipeline/template/**/*.py")}  # only a wheel has these
    modules -= set() if with_report else {*PACKAGE.glob("report/**/*")}
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(modules))).hexdigest()
