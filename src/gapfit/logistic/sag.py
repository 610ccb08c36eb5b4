"""scikit-learn's stochastic average gradient, refitted from zero at growing epoch budgets.

A warm start would drop its stored gradients and draw a false curve.
"""

import math
import threading
import warnings
from collections.abc import Iterator

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from gapfit.logistic.objective import Problem
from gapfit.logistic.steps import Options, Step

TOLERANCE = 1e-7

_filters_lock = threading.Lock()


def iterate(problem: Problem, options: Options) -> Iterator[Step]:
    # Every fit here is meant to use up its budget; the gap to the optimum judges it instead.
    with _filters_lock:
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r".*\._sag$")
    budget, growth = (1, 1.5) if options.wants_curve else (40, 5)
    while True:
        budget = min(budget, options.train.max_epochs)
        model = LogisticRegression(
            solver="sag",
            C=1 / problem.l2 if problem.l2 else np.inf,
            tol=0,
            max_iter=budget,
            random_state=options.seed,
        )
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model.fit(problem.x, problem.y)
        theta = np.column_stack([model.intercept_, model.coef_])
        yield Step(budget, theta, problem.cost(theta), budget)
        budget = math.ceil(budget * growth)
