"""scikit-learn's stochastic average gradient (Schmidt, Le Roux and Bach 2017).

It is refitted at growing epoch budgets, because a warm start would drop its stored gradients.
"""

import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from gapfit.logistic.objective import Problem
from gapfit.logistic.steps import Options, Step

IN_WORDS = "stochastic average gradient, with a step for each row and a memory of the others"
TOLERANCE = 1e-7

_lock = threading.Lock()
_running: list[ExitStack] = []


def iterate(problem: Problem, options: Options) -> Iterator[Step]:
    # scikit-learn's step size takes no account of weights, so they are brought to at most 1.
    visited, unit = problem.evened(), problem.mean_weight
    weights = None if visited.weights is None else visited.weights / unit
    budget, growth = (1, 1.5) if options.wants_curve else (40, 5)
    while True:
        budget = min(budget, options.train.max_epochs)
        model = LogisticRegression(
            solver="sag",
            C=unit / problem.l2 if problem.l2 else np.inf,
            tol=0,
            max_iter=budget,
            random_state=options.seed,
        )
        with _quiet(), config_context(assume_finite=True, skip_parameter_validation=True):
            model.fit(visited.x, visited.y, weights)
        theta = np.column_stack([model.intercept_, model.coef_])
        yield Step(budget, theta, problem.cost(theta), budget)
        budget = math.ceil(budget * growth)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the warning that a fit used up its budget. Filters are global, so threads share one."""
    with _lock:
        _running.append(stack := ExitStack())
        if len(_running) == 1:
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r".*\._sag$")
    try:
        yield
    finally:
        with _lock:
            _running.pop().close()
