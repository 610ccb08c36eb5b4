"""Runs any solver, keeps its history, and judges it by its gap to the optimum."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

import numpy as np

from gapfit.logistic import newton
from gapfit.logistic.newton import Optimum
from gapfit.logistic.objective import Problem
from gapfit.logistic.steps import Options, Step, origin

STATUSES = ("converged", "max_epochs", "diverged", "not_fitted")  # best first
FULL_HISTORY = 200  # epochs; later ones are kept at ever wider intervals


@dataclass(frozen=True)
class Solution:
    steps: list[Step]  # thinned; the first is the start and the last is the result
    status: str
    reason: str  # why the status is not "converged"
    gap: float
    is_separable: bool = False  # so that there is no optimum to reach


def solver_module(name: str) -> ModuleType:
    return import_module(f"gapfit.logistic.{name}")


def solve(problem: Problem, solver: str, options: Options, optimum: Optimum) -> Solution:
    """Run `solver` from zero. For `newton`, the way to `optimum` is that run."""
    train, rate = options.train, options.train.learning_rate
    hint = "" if rate == "auto" else f"; a learning_rate of {rate:g} is too large"
    module = solver_module(solver)
    tolerance = module.TOLERANCE if train.tol == "auto" else max(train.tol, newton.TOLERANCE)
    can_stop_early = module is not newton and not optimum.failure
    steps = [origin(problem)]
    with np.errstate(all="ignore"):  # a blow-up is reported through the status
        for step in optimum.steps[1:] if module is newton else module.iterate(problem, options):
            if not step.cost < 1e100:
                reason = f"the cost overflowed in epoch {step.epoch}{hint}"
                return Solution(steps, "diverged", reason, steps[-1].cost - optimum.cost)
            if len(steps) > FULL_HISTORY + 1 and steps[-1].epoch < 1.05 * steps[-2].epoch:
                steps.pop()
            steps.append(step)
            has_arrived = can_stop_early and step.cost - optimum.cost <= tolerance
            if has_arrived or step.epoch >= train.max_epochs:
                break
    last = steps[-1]
    gap = max(last.cost - optimum.cost, 0.0)
    if gap <= tolerance and not optimum.failure:
        return Solution(steps, "converged", "", gap)
    if last.cost > origin(problem).cost:
        reason = f"the cost ended at {last.cost:.3g}, above where it began{hint}"
        return Solution(steps, "diverged", reason, gap)
    reason = optimum.failure or f"still {gap:.2g} above the optimum after {last.epoch} epochs"
    return Solution(steps, "max_epochs", reason, gap, optimum.is_separable)
