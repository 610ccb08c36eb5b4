import subprocess

import pytest

from tests.helpers import call, clinic, logged_runs
from tests.pipeline.cluster.machines import require_isolation
from tests.pipeline.faults.kit import STUDY, leaderboard, outcomes, statuses

pytestmark = pytest.mark.cluster

JOBS = 12
SWEEP = ["gapfit", *STUDY, "-m", f"train.l2=range(0,{JOBS})"]


@pytest.fixture
def disk(tmp_path):
    """A file system of its own."""
    require_isolation()
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "none", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def resize(disk, size):
    subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)


@pytest.mark.parametrize("launcher", ["basic", "joblib"])
def test_a_disk_that_fills_under_the_results(disk, launcher):
    command = [*SWEEP, f"hydra/launcher={launcher}", "--out", disk]
    resize(disk, "120k")
    assert "No space left on device" in call(*command, cwd=disk.parent, status=1).stderr
    kept = outcomes(disk)
    assert 0 < len(kept) < JOBS
    assert [path.name for path in disk.iterdir()] == [".gapfit"]

    resize(disk, "50m")
    assert f"Skipping {len(kept)} finished" in call(*command, cwd=disk.parent).stdout
    assert len(leaderboard(disk).splitlines()) == 1 + JOBS
    parents, children = logged_runs(disk.parent)
    assert statuses(parents + children) == ["FINISHED"] * (1 + JOBS)


def test_a_disk_that_fills_under_the_store(disk):
    out = disk.parent / "out"
    command = [*SWEEP, "--out", out]
    (disk / "clinic.csv").symlink_to(disk.parent / "clinic.csv")
    for size, has_store in (("100k", False), ("1300k", True)):
        resize(disk, size)
        errors = call(*command, cwd=disk, status=1).stderr
        assert errors.count("cannot log to") == 1
        assert "disk is full" in errors or "No space left" in errors
        assert (disk / "mlflow.db").exists() == has_store
        assert len(leaderboard(out).splitlines()) == 1 + JOBS

    resize(disk, "50m")
    assert f"Skipping {JOBS} finished" in call(*command, cwd=disk).stdout
    parents, children = logged_runs(disk)
    assert statuses(parents) == ["FINISHED"]
    assert statuses(children).count("FINISHED") == JOBS
