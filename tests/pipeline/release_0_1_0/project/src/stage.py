"""What DVC runs: `python src/stage.py STAGE`.

A script finds the package beside it first, so `dvc exp run --temp` runs the experiment's code.
"""

import sys

try:
    from gapfit.pipeline.stages import main
except ModuleNotFoundError as error:
    sys.exit(f"error: {sys.executable} has no {error.name}. Activate gapfit's environment first.")

sys.exit(main(sys.argv[1]))
