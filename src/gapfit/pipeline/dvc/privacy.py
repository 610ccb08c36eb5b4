"""Whether `dvc push` would send the table's rows, as it does in a project of gapfit 0.1.0."""

from pathlib import Path

from gapfit.pipeline.params import read_yaml
from gapfit.pipeline.project import is_project
from gapfit.support.words import listed


def push_warning(root: Path) -> str | None:
    stages = read_yaml(root / "dvc.yaml").get("stages", {}) if is_project(root) else {}
    outs = [out for stage in stages.values() for out in stage.get("outs", [])]
    sent = [
        path
        for out in outs
        for path, options in (out if isinstance(out, dict) else {out: {}}).items()
        if path.startswith("data/work") and options.get("cache", True)
    ]
    if not sent:
        return None
    return (
        "`dvc push` in this project can send your table's rows, not only the results. To stop "
        f"that, add `: {{cache: false}}` after {listed(sent)} under `outs` in dvc.yaml. What was "
        "pushed before stays on the remote until you delete it."
    )
