"""Batch gradient descent: one step along the full gradient per epoch."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from gapfit.logistic.curvature import weighted_gram
from gapfit.logistic.objective import Problem
from gapfit.logistic.steps import Options, Step

IN_WORDS = "batch gradient descent, with one small step for each pass over the rows"
TOLERANCE = 1e-7


def iterate(problem: Problem, options: Options) -> Iterator[Step]:
    rate = options.train.learning_rate
    if rate == "auto":
        # 1/L never overshoots on a smooth convex cost, so the default cannot diverge.
        rate = 1 / smoothness(problem)
    theta = np.zeros(problem.shape)
    _, gradient = problem.cost_and_gradient(theta)
    for epoch in count(1):
        theta = theta - rate * gradient
        cost, gradient = problem.cost_and_gradient(theta)
        yield Step(epoch, theta, cost, epoch)


def smoothness(problem: Problem) -> float:
    """L: the most that J can curve, anywhere and in any direction."""
    ones = np.ones((len(problem.x), 1))
    gram = weighted_gram(problem.x, lambda rows: ones[rows], problem.weights) / problem.total_weight
    return problem.loss_curvature * float(np.linalg.eigvalsh(gram)[-1]) + problem.decay
