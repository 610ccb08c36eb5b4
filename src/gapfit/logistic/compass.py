"""Newton's direction, from the cheapest Hessian that keeps the steps paying.

A small problem gets a new, exact Hessian at every step. A large one gets it from a sample of the
rows, or in a cheaper form, and reuses it with L-BFGS corrections. Once slow steps have cost about
as much as a newer or a better Hessian would, that one is bought.
"""

from collections import deque

import numpy as np

from gapfit.logistic.curvature import FlatHessian, Hessian, KroneckerHessian
from gapfit.logistic.objective import Problem
from gapfit.support.arrays import Floats

SAMPLE_ROWS_PER_TERM = 150
# Multiplications for one exact Hessian: below the first it is always renewed, and only above the
# second is a cheaper form considered.
TRIVIAL, MODEST = 1e6, 1e8
# Prices above which a problem starts with the Kronecker form, and with the flat one.
DEAR, VERY_DEAR = 20, 200
MOST_WEIGHTS = 3000  # beyond this a Hessian of many classes is never held whole
BLAS_ADVANTAGE = 3  # how much faster a Hessian's arithmetic runs than a gradient's

AnyHessian = Hessian | KroneckerHessian | FlatHessian


class Compass:
    def __init__(self, problem: Problem, hessian: Hessian | None = None) -> None:
        self._problem = problem
        self._weights = problem.shape[0] * problem.shape[1]
        size = len(problem.y) * self._weights**2
        self._is_trivial = size < TRIVIAL
        self.sample = None if hessian or size < MODEST else _sample(problem)
        is_multinomial = problem.n_classes > 2
        self._forms: list[type[AnyHessian]] = [  # the one in use, then the better ones
            KroneckerHessian if is_multinomial and self._weights > MOST_WEIGHTS else Hessian
        ]
        # Without a penalty, rough steps can run off to where no curvature is left to steer by.
        if problem.l2 and not hessian:
            is_dear = size > MODEST and self._price(Hessian, self.sample) > DEAR
            if is_multinomial and is_dear and not self._is_rough:
                self._forms.insert(0, KroneckerHessian)
            if self._price(self._forms[0], self.sample) > VERY_DEAR:
                self._forms.insert(0, FlatHessian)
        self._hessian: AnyHessian | None = hessian
        self._secants: deque[tuple[Floats, Floats, float]] = deque(maxlen=20)
        self._age = self._slow_steps = 0
        self._last_fall = np.inf
        self._is_final = False
        self.work = 0.0  # spent on Hessians, in passes of the gradient

    @property
    def optimism(self) -> float:
        """How many times the fall that a direction promises may understate the gap."""
        if isinstance(self._hessian, FlatHessian):
            return max(self._hessian.overstatement, 10)
        return 10 if self._is_rough or (self._age and self._slow_steps > 2) else 1

    def direction(self, theta: Floats, gradient: Floats) -> Floats:
        direction = None if self._hessian is None else self._corrected(gradient)
        if direction is not None and -np.vdot(gradient, direction) > 0.1 * self._last_fall:
            self._slow_steps += 1
            fair_age = 1 + self._price(self._forms[0], self.sample) / BLAS_ADVANTAGE / 3
            if self._upgrade() or (self._age >= fair_age and not self._is_final):
                direction = None
        if direction is None:
            self._renew(theta)
            direction = self._corrected(gradient)
        self._last_fall = -float(np.vdot(gradient, direction))
        return direction

    def learn(self, move: Floats, gradient_change: Floats, overshot: bool) -> None:
        self._age += 1
        # A sample overshoots where it has missed a rare level. A rough form does so anyway.
        if self._is_trivial or (overshot and (self.sample or not self._is_rough)):
            self._hessian = self.sample = None
        elif (bend := float(np.vdot(move, gradient_change))) > 0:
            self._secants.append((move, gradient_change, bend))

    @property
    def _is_rough(self) -> bool:
        return self._forms[0] is not Hessian

    def _upgrade(self) -> bool:
        """Move on to a better kind of Hessian if the slow steps would have paid for it."""
        wasted = BLAS_ADVANTAGE * (self._slow_steps - 2)
        if self._forms[1:] and wasted > self._price(self._forms[1], self.sample):
            del self._forms[0]
        elif self.sample and wasted > self._price(self._forms[0], None):
            self.sample = None
        else:
            return False
        return True

    def _renew(self, theta: Floats) -> None:
        self._hessian, self._age = self._forms[0](self.sample or self._problem, theta), 0
        self.work += self._price(self._forms[0], self.sample)
        # Away from the origin, a newer rough form only unsettles what L-BFGS has learned.
        self._is_final = self._is_rough and bool(theta.any())
        if not self._is_rough:
            self._secants.clear()

    def _price(self, form: type[AnyHessian], sample: Problem | None) -> float:
        """The arithmetic of building and factoring a Hessian, in passes of the gradient."""
        if form is FlatHessian:
            return 1
        rows = len((sample or self._problem).y)
        side = self._weights if form is Hessian else self._problem.shape[1]
        factoring = side * (1 / 3 if form is Hessian else 60)
        return side**2 * (rows + factoring) / (4 * len(self._problem.y) * self._weights)

    def _corrected(self, gradient: Floats) -> Floats:
        """L-BFGS's two loops around the Hessian."""
        assert self._hessian is not None
        direction, shares = -gradient, []
        for move, change, bend in reversed(self._secants):
            shares.append(np.vdot(move, direction) / bend)
            direction -= shares[-1] * change
        direction = self._hessian.solve(direction)
        if self._is_rough and self._secants:  # the form gives a shape; the last step, its size
            _, change, bend = self._secants[-1]
            direction *= bend / np.vdot(change, self._hessian.solve(change))
        for move, change, bend in self._secants:
            direction += (shares.pop() - np.vdot(change, direction) / bend) * move
        return direction


def _sample(problem: Problem) -> Problem | None:
    """Enough rows for a good Hessian, even of the rarest class; None if that is most of them."""
    rows, rarest = len(problem.y), np.bincount(problem.y, minlength=problem.n_classes).min()
    size = int(SAMPLE_ROWS_PER_TERM * problem.shape[1] * rows / max(2 * rarest, 1))
    if 4 * size > rows:
        return None
    stride = rows // size
    # One row from each stretch: spread over a sorted table, yet out of step with a periodic one.
    chosen = np.arange(size) * stride + np.random.default_rng(0).integers(stride, size=size)
    return problem.subset(chosen, problem.decay * size)
