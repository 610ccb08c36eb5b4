"""Safeguarded Newton. It gives the reference optimum that every other solver is measured against.

The gradient is always exact, so the optimum is too. Only the Hessian may be approximate.
Steps are halved until they meet Armijo's condition (Boyd and Vandenberghe 2004, section 9.5).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gapfit.logistic.curvature import Hessian, KroneckerHessian
from gapfit.logistic.direction import AnyHessian, NewtonDirection
from gapfit.logistic.objective import Problem, scores
from gapfit.logistic.steps import Step, origin
from gapfit.support.arrays import Floats

IN_WORDS = "Newton's method, with a few large steps"
TOLERANCE = 1e-13
MOST_EPOCHS = 2000

SEPARABLE = "the classes are separable, so without a penalty there is no optimum"
STALLED = "Newton's method stalled, so the optimum is not known"


class Start(NamedTuple):
    """A θ near the optimum. If a Hessian comes with it, θ is the optimum under its penalty."""

    theta: Floats
    hessian: Hessian | KroneckerHessian | None = None

    def under(self, decay: float) -> "Start":
        """One Newton step on, to another penalty. The gradient is known without a pass."""
        if not self.hessian:
            return self
        gradient = (decay - self.hessian.decay) * self.theta
        gradient[:, 0] = 0
        hessian = self.hessian.under(decay)
        return Start(self.theta - hessian.solve(gradient), hessian)


@dataclass(frozen=True)
class Optimum:
    steps: list[Step]
    failure: str  # why the last step is no optimum, if it is not
    hessian: AnyHessian | None = None  # the last that was used
    is_separable: bool = False

    @property
    def theta(self) -> Floats:
        return self.steps[-1].theta

    @property
    def cost(self) -> float:
        return self.steps[-1].cost


def find_optimum(
    problem: Problem, start: Start | None = None, tolerance: float = TOLERANCE
) -> Optimum:
    """Descend until the Newton decrement, which estimates the gap, is within `tolerance`."""
    start = start.under(problem.decay) if start else None
    newton, steps = NewtonDirection(problem, start.hessian if start else None), [origin(problem)]
    theta, passes = start.theta if start else steps[0].theta, 1.0
    if len(theta) > 1:
        # Moving all classes alike only adds to the penalty, and the Hessian would undo it slowly.
        theta = np.column_stack([theta[:, 0], theta[:, 1:] - theta[:, 1:].mean(axis=0)])
    if not start and (sample := newton.sample):
        # A sample may be separable where the whole is not, so it always gets some penalty.
        sample = replace(sample, l2=max(sample.l2, sample.mean_weight))
        first = find_optimum(sample, tolerance=1e-3).steps[-1]
        theta, passes = first.theta, passes + first.work * len(sample.y) / len(problem.y)
    cost, gradient = problem.cost_and_gradient(theta)
    if not np.isfinite(gradient).all():
        raise FloatingPointError("the values are not all finite")

    def record(theta: Floats, cost: float) -> None:
        steps.append(Step(len(steps), theta, cost, passes + newton.work))

    if theta.any() and cost < steps[0].cost:
        record(theta, cost)
    elif theta.any():  # the start is worse than none
        theta = steps[0].theta
        cost, gradient = problem.cost_and_gradient(theta)
    while len(steps) < MOST_EPOCHS:
        direction = newton.at(theta, gradient)
        gap = -float(np.vdot(gradient, direction)) / 2
        if gap * newton.gap_margin <= (tolerance if problem.l2 else TOLERANCE):
            record(theta + direction, cost - gap)
            # At an optimum the steps vanish. Under separation they stay large while J stands still.
            is_separable = not problem.l2 and np.abs(scores(problem.x, direction)).max() > 0.1
            return Optimum(steps, SEPARABLE if is_separable else "", newton.hessian, is_separable)
        for halvings in range(60):
            move = direction * 0.5**halvings
            new_cost, new_gradient = problem.cost_and_gradient(theta + move)
            passes += 1
            if new_cost <= cost - 1e-4 * gap * 0.5**halvings + 1e-14:
                break
        else:
            break
        newton.update(move, new_gradient - gradient, overshot=halvings > 1)
        theta, cost, gradient = theta + move, new_cost, new_gradient
        record(theta, cost)
    return Optimum(steps, STALLED)
