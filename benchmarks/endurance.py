"""Runs that start at once, runs that are killed, and a long sweep.

    python -m benchmarks.endurance [first_runs] [kills] [long_sweep]

Each part works in a temporary folder, prints what it measured, and fails if a result is wrong.
"""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import psutil

SMALL = [
    *("split.folds=3", "split.repeats=1", "train.solver=newton"),
    *("evaluate.boosting=false", "inference.imputations=0"),
]
ENVIRONMENT = {
    **{k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW_", "DVC_"))},
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "GAPFIT_OFFLINE": "1",
}


def first_runs(scratch: Path, rounds: int = 10) -> bool:
    """Four runs at once on a new store."""
    good = 0
    for number in range(rounds):
        folder = scratch / str(number)
        folder.mkdir()
        command = ["gapfit", "run", *SMALL, "impute.method=mean"]
        processes = [start(command, folder) for _ in range(4)]
        statuses = [process.wait() for process in processes]
        good += statuses == [0] * 4 and finished_runs(folder).total() == 8
    print(f"Four first runs at once: all succeeded and were logged in {good} of {rounds} rounds.")
    return good == rounds


def kills(scratch: Path, each: int = 15) -> bool:
    """SIGKILL at random moments, each time in a new project, and then the same command again."""
    template = scratch / "template"
    finish(["gapfit", "init", str(template), *SMALL, "impute.method=[mean,knn]"], scratch)
    sweep = ["-m", "impute.method=mean,special,knn", "train.l2=0.1,0.3,1,3,10,30"]
    commands = {
        "dvc repro": ["dvc", "repro"],
        "an 18-job sweep": ["gapfit", "run", *sweep, "--out", "reports"],
    }
    chance, all_good = random.Random(0), True
    for name, command in commands.items():
        unbroken = shutil.copytree(template, scratch / name)
        began = time.monotonic()
        finish(command, unbroken)
        seconds, expected = time.monotonic() - began, result(unbroken)
        killed = good = in_creation = 0
        while killed < each:
            folder = shutil.copytree(template, Path(tempfile.mkdtemp(dir=scratch), "project"))
            process = start(command, folder)
            # Creating the store is a small part of the time, so every fifth kill aims at it.
            is_aimed = killed % 5 == 4
            while is_aimed and process.poll() is None and not is_creating_store(folder):
                time.sleep(0.01)
            if not kill_after(process, chance.uniform(0, 0.5 if is_aimed else seconds)):
                continue
            killed += 1
            in_creation += is_creating_store(folder)
            if start(command, folder).wait() == 0 and result(folder) == expected:
                good += 1
            else:
                print(f"Kill {killed} of {name} ended differently:\n{output(folder)}")
        print(
            f"SIGKILL in {name}: the unbroken result, and no duplicate run, {good} times of "
            f"{killed}. {in_creation} kills fell in the store's creation."
        )
        all_good &= good == killed
    return all_good


def long_sweep(scratch: Path, jobs: int = 1000) -> bool:
    """The time and memory of each tenth of a sweep, its logging included."""
    grid = ["impute.method=mean", f"train.l2=range(1,{jobs + 1})"]
    began = time.monotonic()
    process = start(["gapfit", "run", "-m", *SMALL, *grid, "--out", "out"], scratch)
    watched, marks, peak = psutil.Process(process.pid), [], 0
    print("| Jobs done | Clock per job (ms) | CPU per job (ms) | Memory (MB) |\n|---|---|---|---|")
    while process.poll() is None:
        done = len(list(scratch.glob("out/.gapfit/jobs/*.npz")))
        memory = watched.memory_info().rss // 10**6
        peak = max(peak, memory)
        if done >= max(1, len(marks) * jobs // 10):
            marks.append((done, time.monotonic(), sum(watched.cpu_times()[:2])))
            if len(marks) > 1:
                count, clock, cpu = (b - a for a, b in zip(*marks[-2:], strict=True))
                row = done, round(1000 * clock / count), round(1000 * cpu / count), memory
                print("| {:,} | {} | {} | {} |".format(*row))
        time.sleep(0.2)
    logged = finished_runs(scratch).total()
    print(
        f"\n{jobs:,} jobs took {time.monotonic() - began:.0f} s and at most {peak} MB, report "
        f"included, and left {logged:,} finished runs."
    )
    return process.returncode == 0 and logged == jobs + 1


def start(command: list[str], folder: Path) -> subprocess.Popen[bytes]:
    with (folder / "output.txt").open("ab") as log:
        return subprocess.Popen(
            command, cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log, start_new_session=True
        )


def finish(command: list[str], folder: Path) -> None:
    if start(command, folder).wait():
        sys.exit(output(folder))


def kill_after(process: subprocess.Popen[bytes], seconds: float) -> bool:
    """Kill the process and its children. False if it has ended by then."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
        return False
    os.killpg(process.pid, signal.SIGKILL)
    return process.wait() == -signal.SIGKILL


def output(folder: Path) -> str:
    return (folder / "output.txt").read_text()


def is_creating_store(folder: Path) -> bool:
    return any(folder.glob("mlflow.db.*.partial"))


def result(folder: Path) -> tuple[dict[Path, bytes], Counter[str]]:
    """Every output's bytes, and the finished runs."""
    files = [p for p in folder.glob("reports/**/*") if p.is_file() and ".gapfit" not in p.parts]
    return {path.relative_to(folder): path.read_bytes() for path in files}, finished_runs(folder)


def finished_runs(folder: Path) -> Counter[str]:
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        rows = store.execute("select name from runs where status = 'FINISHED'")
        return Counter(name for (name,) in rows)


PARTS: dict[str, Callable[[Path], bool]] = {
    part.__name__: part for part in (first_runs, kills, long_sweep)
}


def main(names: list[str]) -> int:
    if not set(names) <= PARTS.keys():
        sys.exit(f"error: choose from {', '.join(PARTS)}.")
    passed = []
    for name in names or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            passed.append(PARTS[name](Path(scratch)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
