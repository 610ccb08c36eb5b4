"""Small steps that tests of DVC projects share."""

import re

from tests.helpers import QUICK, call

SMALLEST = [*QUICK, "impute.method=mean", "impute.indicator=false"]


def stages_run(result):
    return re.findall(r"Running stage '(\w+)'", result.stdout)


def set_params(project, **changes):
    text = (project / "params.yaml").read_text()
    for key, value in changes.items():
        text = re.sub(rf"(?m)^( *{key}): .*$", rf"\1: {value}", text)
    (project / "params.yaml").write_text(text)


def commit(project):
    call("git", "add", "--all", cwd=project)
    call("git", "commit", "--quiet", "--message", "Run", cwd=project)
