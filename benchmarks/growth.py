"""Time and memory at ten times the rows, and the price of sampling kNN's donors."""

import subprocess
import time
from pathlib import Path

import pandas as pd

from benchmarks.everyday import scratch
from benchmarks.timing import table
from gapfit import compare
from gapfit.tables.write.spreadsheet import to_csv
from tests.helpers import BIN

# A child counts its parent's memory at the fork, so a small process starts gapfit and reports.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def growth():
    for rows in (100_000, 1_000_000):
        with scratch():
            Path("table.csv").write_bytes(to_csv(table(rows)))
            run = BIN / "gapfit", "run", "table.csv", "--target", "y", "--out", "out"
            began = time.perf_counter()
            peak = int(subprocess.check_output([BIN / "python", "-c", MEASURED, *run])) * 1024
            took, board = time.perf_counter() - began, pd.read_csv("out/leaderboard.csv")
            note = f"peak {peak / 1e9:.2f} GB; {(board['status'] == 'converged').sum()} converged"
            print(f"| `gapfit run`, {rows:,} × 30 | none | {took:.0f} s | | | {note} |", flush=True)


def donors():
    frame = table(100_000)
    keys = {"method": "knn", "indicator": False, "form": "linear", "boosting": False}
    keys["sample"] = None
    sampled, whole = (
        compare(frame, "y", **keys, **more).leaderboard["cv_log_loss"][0]
        for more in ({}, {"max_donors": len(frame)})
    )
    note = f"log loss {sampled:.4f} against {whole:.4f} ({sampled / whole - 1:+.2%})"
    print(f"| Sampled donors, 100,000 × 30 | all donors | | | | {note} |", flush=True)
