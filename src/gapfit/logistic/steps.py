"""What a solver is given and what it yields.

A solver is a module with `IN_WORDS`, which the report prints, `TOLERANCE`, the gap at which it
counts as converged by default, and `iterate(problem, options)`, which yields a `Step` after each
epoch until its caller has had enough.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gapfit.logistic.objective import Problem
from gapfit.logistic.settings import TrainSettings
from gapfit.support.arrays import Floats


@dataclass(frozen=True)
class Options:
    train: TrainSettings
    seed: int = 0
    wants_curve: bool = True  # if not, a solver may skip epochs that it would only run to be drawn


class Step(NamedTuple):
    epoch: int
    theta: Floats
    cost: float
    work: float  # arithmetic so far, in passes of the gradient over all rows


def origin(problem: Problem) -> Step:
    """Where every solver starts: θ = 0, which gives every class the same probability."""
    return Step(0, np.zeros(problem.shape), math.log(problem.n_classes), 0.0)
