"""Newton's direction, from the cheapest Hessian that still gives good steps.

A small problem gets a new, exact Hessian at every step. A large one gets it from a sample of the
rows (Byrd et al. 2011), or in an approximate form, and reuses it with L-BFGS corrections. A newer
or better Hessian is computed once the slow steps have cost about as much as it would.
"""

from collections import deque
from dataclasses import replace

import numpy as np
from scipy.linalg.blas import daxpy, ddot

from gapfit.logistic.curvature import Hessian, KroneckerHessian, ScalarHessian
from gapfit.logistic.objective import Problem
from gapfit.logistic.sparse import is_sparse
from gapfit.support.arrays import Floats

SAMPLE_ROWS_PER_TERM = 150
RENEW_BELOW, APPROXIMATE_ABOVE = 1e6, 1e8  # multiplications for one exact Hessian
KRONECKER_ABOVE, SCALAR_ABOVE = 20, 200  # the work of a better Hessian, in passes of the gradient
MOST_UNKNOWNS = 3000  # beyond this a Hessian of many classes is never held whole
BLAS_ADVANTAGE = 3  # how much faster a Hessian's arithmetic runs than a gradient's

AnyHessian = Hessian | KroneckerHessian | ScalarHessian


class NewtonDirection:
    def __init__(self, problem: Problem, hessian: Hessian | KroneckerHessian | None = None) -> None:
        self._problem = problem
        self._unknowns = problem.shape[0] * problem.shape[1]
        self._cells = problem.x.size / len(problem.y) + 1  # of a row; if sparse, those it holds
        size = len(problem.y) * (problem.shape[0] * self._cells) ** 2
        self._always_renews = size < RENEW_BELOW and not hessian
        is_exact = isinstance(hessian, Hessian)
        self.sample = None if is_exact or size < APPROXIMATE_ABOVE else _sample(problem)
        is_multinomial = problem.n_classes > 2
        best = KroneckerHessian if is_multinomial and self._unknowns > MOST_UNKNOWNS else Hessian
        self._forms: list[type[AnyHessian]] = [best]  # the one in use, then the better ones
        # Without a penalty, inexact steps can reach probabilities of 0 or 1, where J is flat.
        if problem.l2 and not is_exact and not is_sparse(problem.x):
            is_slow = self._work_of(Hessian, self.sample) > KRONECKER_ABOVE
            is_large = is_multinomial and size > APPROXIMATE_ABOVE and is_slow
            if (is_large or hessian) and not self._is_approximate:
                self._forms.insert(0, KroneckerHessian)
            if not hessian and self._work_of(self._forms[0], self.sample) > SCALAR_ABOVE:
                self._forms.insert(0, ScalarHessian)
        self.hessian: AnyHessian | None = hessian
        self._secants: deque[tuple[Floats, Floats, float]] = deque(maxlen=20)
        self._age = self._slow_steps = 0
        self._last_decrement = np.inf
        self._is_final = bool(hessian) and not is_exact
        self.work = 0.0  # spent on Hessians, in passes of the gradient

    @property
    def gap_margin(self) -> float:
        """The factor by which the Newton decrement may understate the gap to the optimum."""
        if isinstance(self.hessian, ScalarHessian):
            return max(self.hessian.overstatement, 10)
        return 10 if self._is_approximate or (self._age and self._slow_steps > 2) else 1

    def at(self, theta: Floats, gradient: Floats) -> Floats:
        direction = None if self.hessian is None else self._corrected(gradient)
        if direction is not None and -np.vdot(gradient, direction) > 0.1 * self._last_decrement:
            self._slow_steps += 1
            oldest = 1 + self._work_of(self._forms[0], self.sample) / BLAS_ADVANTAGE / 3
            if self._upgrade() or (self._age >= oldest and not self._is_final):
                direction = None
        if direction is None:
            self._renew(theta)
            direction = self._corrected(gradient)
        self._last_decrement = -float(np.vdot(gradient, direction))
        return direction

    def update(self, move: Floats, gradient_change: Floats, overshot: bool) -> None:
        self._age += 1
        # A sample overshoots if it lacks a rare level; an approximate form does so routinely.
        if self._always_renews or (overshot and (self.sample or not self._is_approximate)):
            self.hessian = self.sample = None
        elif (curvature := float(np.vdot(move, gradient_change))) > 0:
            self._secants.append((move.ravel(), gradient_change.ravel(), curvature))

    @property
    def _is_approximate(self) -> bool:
        return self._forms[0] is not Hessian

    def _upgrade(self) -> bool:
        """Move on to a better kind of Hessian if the slow steps have cost more than it would."""
        wasted = BLAS_ADVANTAGE * (self._slow_steps - 2)
        if self._forms[1:] and wasted > self._work_of(self._forms[1], self.sample):
            del self._forms[0]
        elif self.sample and wasted > self._work_of(self._forms[0], None):
            self.sample = None
        else:
            return False
        return True

    def _renew(self, theta: Floats) -> None:
        self.hessian, self._age = self._forms[0](self.sample or self._problem, theta), 0
        self.work += self._work_of(self._forms[0], self.sample)
        # Renewing an approximate form again would only spoil the L-BFGS corrections to it.
        self._is_final = self._is_approximate and bool(theta.any())
        if not self._is_approximate:
            self._secants.clear()

    def _work_of(self, form: type[AnyHessian], sample: Problem | None) -> float:
        """The arithmetic of building and factoring a Hessian, in passes of the gradient."""
        if form is ScalarHessian:
            return 1
        rows = len((sample or self._problem).y)
        side = self._unknowns if form is Hessian else self._problem.shape[1]
        factoring = side * (1 / 3 if form is Hessian else 60)
        density = self._cells / self._problem.shape[1]
        one_pass = 4 * len(self._problem.y) * self._unknowns * density
        return side**2 * (rows * density**2 + factoring) / one_pass

    def _corrected(self, gradient: Floats) -> Floats:
        """The two-loop recursion of L-BFGS (Nocedal 1980), starting from the Hessian."""
        assert self.hessian is not None
        direction, shares = -gradient.ravel(), []
        for move, change, curvature in reversed(self._secants):
            shares.append(ddot(move, direction) / curvature)
            direction = daxpy(change, direction, a=-shares[-1])
        direction = self.hessian.solve(direction.reshape(gradient.shape)).ravel()
        if self._is_approximate and self._secants:  # scale it to the latest curvature
            _, change, curvature = self._secants[-1]
            solved = self.hessian.solve(change.reshape(gradient.shape))
            direction *= curvature / np.vdot(change, solved)
        for move, change, curvature in self._secants:
            direction = daxpy(move, direction, a=shares.pop() - ddot(change, direction) / curvature)
        return direction.reshape(gradient.shape)


def sample_size(problem: Problem) -> int:
    """Enough rows for a good Hessian, even of the rarest class; 0 if that is most of them."""
    rows, rarest = len(problem.y), np.bincount(problem.y, minlength=problem.n_classes).min()
    size = int(SAMPLE_ROWS_PER_TERM * problem.shape[1] * rows / max(2 * rarest, 1))
    return size if 4 * size <= rows else 0


def _sample(problem: Problem) -> Problem | None:
    if not (size := sample_size(problem)):
        return None
    stride = len(problem.y) // size
    # One row from each stretch: spread over a sorted table, yet out of step with a periodic one.
    chosen = np.arange(size) * stride + np.random.default_rng(0).integers(stride, size=size)
    sample = problem.subset(chosen, 0.0)
    return replace(sample, l2=problem.decay * sample.total_weight)
