"""Safeguarded Newton. It gives the reference optimum that every other solver is measured against.

The gradient is always exact, so the optimum is too. Only the Hessian is economised on: where it is
dear it comes from a sample of the rows or in Kronecker form, and is reused with L-BFGS corrections
for as long as the steps keep paying.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from gapfit.logistic.curvature import Hessian, KroneckerHessian
from gapfit.logistic.objective import Problem, scores
from gapfit.logistic.steps import Step, origin
from gapfit.support.arrays import Floats

TOLERANCE = 1e-13
MOST_EPOCHS = 2000
SAMPLE_ROWS_PER_WEIGHT = 150
KRONECKER_FROM, KRONECKER_ONLY_FROM = 120, 3000  # weights


@dataclass(frozen=True)
class Optimum:
    steps: list[Step]
    doubt: str  # why the last step is no optimum, if it is not

    @property
    def theta(self) -> Floats:
        return self.steps[-1].theta

    @property
    def cost(self) -> float:
        return self.steps[-1].cost


SEPARABLE = "the classes are separable, so without a penalty there is no optimum"
STALLED = "Newton's method stalled, so the optimum is not known"


def find_optimum(
    problem: Problem, start: Floats | None = None, tolerance: float = TOLERANCE
) -> Optimum:
    """Descend until the Newton decrement, which estimates the gap, is within `tolerance`."""
    compass = _Compass(problem)
    steps = [origin(problem)] if start is None else []
    if start is None and compass.sample is not None:
        start = compass.rough_optimum()
    theta = steps[0].theta if start is None else start
    cost, gradient = problem.cost_and_gradient(theta)
    if steps and start is not None and not cost < steps[0].cost:  # the sample misled
        theta, start = steps[0].theta, None
        cost, gradient = problem.cost_and_gradient(theta)
    if not np.isfinite(gradient).all():
        raise FloatingPointError("the values are not all finite")
    passes = 1

    def record(theta: Floats, cost: float) -> None:
        steps.append(Step(len(steps), theta, cost, passes + compass.work))

    if start is not None:
        record(theta, cost)
    while len(steps) < MOST_EPOCHS:
        direction = compass.direction(theta, gradient)
        gap = -float(np.vdot(gradient, direction)) / 2
        if gap <= (tolerance if problem.l2 else TOLERANCE):
            record(theta + direction, cost - gap)
            # At an optimum the steps vanish. Under separation they stay large while J stands still.
            runs_off = not problem.l2 and np.abs(scores(problem.x, direction)).max() > 0.1
            return Optimum(steps, SEPARABLE if runs_off else "")
        for halvings in range(60):
            move = direction * 0.5**halvings
            new_cost, new_gradient = problem.cost_and_gradient(theta + move)
            passes += 1
            if new_cost <= cost - 1e-4 * gap * 0.5**halvings + 1e-14:
                break
        else:
            break
        compass.learn(move, new_gradient - gradient, overshot=halvings > 1)
        theta, cost, gradient = theta + move, new_cost, new_gradient
        record(theta, cost)
    return Optimum(steps, STALLED)


class _Compass:
    """Points toward the optimum, and decides when a new or a better Hessian is worth its price."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.weights = problem.shape[0] * problem.shape[1]
        self.is_cheap = len(problem.y) * self.weights**2 < 2e7
        self.sample = None if self.is_cheap else _sample(problem)
        self.is_factored = (
            problem.n_classes > 2 and self.weights > KRONECKER_FROM and not self.is_cheap
        )
        self.work = 0.0
        self.hessian: Hessian | KroneckerHessian | None = None
        self.secants: deque[tuple[Floats, Floats, float]] = deque(maxlen=20)
        self.age = self.slow_steps = 0
        self.last_gap = np.inf

    def rough_optimum(self) -> Floats:
        assert self.sample is not None
        # A sample may be separable where the whole is not, so it always gets some penalty.
        sample = Problem(
            self.sample.x, self.sample.y, self.sample.n_classes, max(self.sample.l2, 1)
        )
        optimum = find_optimum(sample, tolerance=1e-3)
        self.work += optimum.steps[-1].work * len(sample.y) / len(self.problem.y)
        return optimum.theta

    def direction(self, theta: Floats, gradient: Floats) -> Floats:
        if self.hessian is not None and not self.is_cheap:
            direction = self._corrected(gradient)
            gap = -float(np.vdot(gradient, direction))
            is_slow, self.last_gap = gap > 0.1 * self.last_gap, gap
            self.slow_steps += is_slow
            if not is_slow or self.age < 1 + self._price(self.sample, self.is_factored) / 3:
                return direction
        self._renew(theta)
        direction = self._corrected(gradient)
        self.last_gap = -float(np.vdot(gradient, direction))
        return direction

    def learn(self, move: Floats, gradient_change: Floats, overshot: bool) -> None:
        self.age += 1
        if (bend := float(np.vdot(move, gradient_change))) > 0:
            self.secants.append((move, gradient_change, bend))
        if overshot:  # as when the sample has missed a rare level
            self.hessian = self.sample = None

    def _renew(self, theta: Floats) -> None:
        # Buy the better Hessian once slow steps have cost about as much as it does.
        if self.slow_steps > self._price(self.sample, False) / 3 + 2:
            self.is_factored &= self.weights > KRONECKER_ONLY_FROM
        if self.slow_steps > self._price(None, self.is_factored) / 3 + 2:
            self.sample = None
        kind = KroneckerHessian if self.is_factored else Hessian
        self.hessian = kind(self.sample or self.problem, theta)
        self.work += self._price(self.sample, self.is_factored)
        self.age = 0
        if not self.is_factored:
            self.secants.clear()

    def _price(self, sample: Problem | None, is_factored: bool) -> float:
        """The arithmetic of building and factoring a Hessian, in passes of the gradient."""
        rows = len((sample or self.problem).y)
        side = self.problem.shape[1] if is_factored else self.weights
        factoring = side * (20 if is_factored else 1 / 3)
        return side**2 * (rows + factoring) / (4 * len(self.problem.y) * self.weights)

    def _corrected(self, gradient: Floats) -> Floats:
        """L-BFGS's two loops around the Hessian."""
        assert self.hessian is not None
        secants = [] if self.is_cheap else self.secants
        direction, shares = -gradient, []
        for move, change, bend in reversed(secants):
            shares.append(np.vdot(move, direction) / bend)
            direction = direction - shares[-1] * change
        direction = self.hessian.solve(direction)
        for move, change, bend in secants:
            direction = direction + (shares.pop() - np.vdot(change, direction) / bend) * move
        return direction


def _sample(problem: Problem) -> Problem | None:
    """Enough rows for a good Hessian, even of the rarest class; None if that is most of them."""
    rows, rarest = len(problem.y), np.bincount(problem.y, minlength=problem.n_classes).min()
    size = int(SAMPLE_ROWS_PER_WEIGHT * problem.shape[1] * rows / max(2 * rarest, 1))
    if 4 * size > rows:
        return None
    stride = rows // size
    # One row from each stretch: spread over a sorted table, yet out of step with a periodic one.
    chosen = np.arange(size) * stride + np.random.default_rng(0).integers(stride, size=size)
    return problem.subset(chosen, problem.decay * size)
