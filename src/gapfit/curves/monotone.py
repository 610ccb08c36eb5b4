"""`train.rising` and `train.falling`: the optimum among the θ with which a score never turns back.

Between two knots, a column's curve and its pairs are straight in it. So the score never falls if no
step from knot to knot does, whatever the pairs' other columns hold. Each such step is linear in θ.
Those that bind are held at 0, which leaves an ordinary problem of fewer weights for any solver.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag, cho_solve, cholesky, null_space, solve_triangular

from gapfit.logistic.curvature import information
from gapfit.logistic.newton import Optimum, Start, find_optimum
from gapfit.logistic.objective import Problem
from gapfit.logistic.solve import Solution
from gapfit.support.arrays import Floats
from gapfit.tables.table import Schema
from gapfit.terms.curve import Curve
from gapfit.terms.design import Design
from gapfit.terms.number import Number
from gapfit.terms.pair import Pair

LEAST_STEP = 1e-6  # so that rounding θ cannot make a flat stretch fall
MOST_ROUNDS, MOST_CUTS = 6, 200


class Steps:
    """The steps of the constrained columns, as weights on θ."""

    def __init__(self, schema: Schema, design: Design, signs: Mapping[int, int]) -> None:
        self._width = 1 + len(design.center)
        # By column and term: the term's places in θ, and (steps, the other side's points, width).
        self._terms: dict[int, list[tuple[slice, Floats]]] = defaultdict(list)
        for term, part in zip(design.terms, design.parts, strict=True):
            for side, column in enumerate(term.sources):
                if column in signs and isinstance(term, Number | Curve | Pair):
                    heights = np.moveaxis(term.at_points(schema) / design.scale[part], side, 0)
                    steps = heights if isinstance(term, Number) else np.diff(heights, axis=0)
                    steps = signs[column] * steps.reshape(len(steps), -1, term.width)
                    self._terms[column].append((slice(1 + part.start, 1 + part.stop), steps))

    def tightest(self, theta: Floats) -> Floats:
        """(steps, weights), of length 1: each with the other columns where it is least."""
        blocks = [np.empty((0, self._width))]
        for terms in self._terms.values():
            blocks.append(np.zeros((len(terms[0][1]), self._width)))
            for part, steps in terms:
                least = (steps @ theta[0, part]).argmin(axis=1)
                blocks[-1][:, part] = steps[np.arange(len(steps)), least]
        rows = np.vstack(blocks)
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    def nearest(self, theta: Floats, root: Floats) -> tuple[Floats, Floats]:
        """The allowed θ that is nearest under the Hessian root rootᵀ, and the steps that bind.

        Least distance programming (Lawson and Hanson 1974), with the broken steps added in turn.
        """
        from scipy.optimize import nnls  # slow to import

        rows, moved, multipliers = np.empty((0, self._width)), theta, np.empty(0)
        for _ in range(MOST_CUTS):
            steps = self.tightest(moved)
            if not len(broken := steps[steps @ moved[0] < LEAST_STEP / 2]):
                return moved, rows[multipliers > 0]
            rows = np.vstack([rows, broken])
            whitened = solve_triangular(root, rows.T, lower=True)
            system = np.vstack([whitened, LEAST_STEP - rows @ theta[0]])
            multipliers = nnls(system, np.eye(len(system))[-1], maxiter=50 * len(rows))[0]
            move = whitened @ multipliers / (1 - system[-1] @ multipliers)
            moved = theta + solve_triangular(root.T, move)
        raise FloatingPointError("no weights keep to train.rising and train.falling")


@dataclass(frozen=True)
class Constrained:
    """A problem in the weights that the binding steps leave free."""

    problem: Problem
    optimum: Optimum
    steps: Steps
    basis: Floats  # (all weights, free weights), orthonormal, so that the penalty stays the same
    root: Floats

    def whole(self, solution: Solution) -> Solution:
        """With all the weights. A solver that stopped short may still have to be put right."""
        *early, last = solution.steps
        steps = [step._replace(theta=step.theta @ self.basis.T) for step in early]
        return replace(solution, steps=[*steps, last._replace(theta=self.allowed(last.theta))])

    def allowed(self, theta: Floats) -> Floats:
        whole = theta @ self.basis.T
        # A θ that has blown up has no digits left for the least step.
        return self.steps.nearest(whole.clip(-1e3, 1e3), self.root)[0]


def constrained(problem: Problem, optimum: Optimum, steps: Steps) -> Constrained:
    """Newton's step is cut back to the allowed θ, until the same steps bind twice."""
    found = Constrained(problem, optimum, steps, np.eye(problem.shape[1]), np.empty(0))
    for number in range(MOST_ROUNDS + 1):
        theta = found.optimum.theta @ found.basis.T
        hessian = information(problem.x, theta, problem.weights) / problem.total_weight
        hessian += np.diag(
            1e-8 * (1 + hessian.diagonal()) + problem.decay * (np.arange(theta.size) > 0)
        )
        found = replace(found, root=cholesky(hessian, lower=True))
        target = theta - cho_solve((found.root, True), problem.cost_and_gradient(theta)[1][0])
        moved, binding = steps.nearest(target, found.root)
        if number == MOST_ROUNDS or np.linalg.norm((moved - theta) @ found.root) < 1e-4:
            break
        free = null_space(binding[:, 1:], 1e-9) if len(binding) else np.eye(theta.size - 1)
        basis = block_diag(1, free if free.size else np.zeros((len(free), 1)))
        reduced = replace(problem, x=np.ascontiguousarray(problem.x @ basis[1:, 1:]))
        found = Constrained(
            reduced, find_optimum(reduced, Start(moved @ basis)), steps, basis, found.root
        )
    return found
