"""`make bench`, or `make bench ONLY="knn newton"`: prints the table in docs/performance.md."""

import os
import sys
import warnings

from benchmarks import commands, everyday, filling, growth, large, quality, steps, studies
from gapfit.pipeline.tracking.store import ENVIRONMENT

BENCHMARKS = [
    *(steps.knn, steps.model, steps.newton, steps.epochs, steps.pooling, steps.shapes),
    *(studies.linear, large.large, studies.sweep, studies.dvc),
    *(everyday.files, everyday.predict, everyday.outputs),
    *(commands.small_run, commands.every_command, growth.growth, growth.donors),
    *(quality.quality, filling.filling),
]

if __name__ == "__main__":
    # Peers are stopped early on purpose, and say so each time.
    warnings.simplefilter("ignore")
    os.environ.update(ENVIRONMENT, PYTHONWARNINGS="ignore")
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {' '.join(by_name)}")
    print("| Work | Peer | gapfit | Peer's time | Ratio | Note |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
