"""From rows and settings to solutions: one penalty and one optimum, shared by all solvers."""

from dataclasses import replace

import numpy as np

from gapfit.logistic.direction import sample_size
from gapfit.logistic.newton import TOLERANCE, Optimum, Start, find_optimum
from gapfit.logistic.objective import Problem
from gapfit.logistic.penalty import choose_penalty
from gapfit.logistic.sparse import sparse_form
from gapfit.logistic.steps import Options
from gapfit.support.arrays import Floats, Ints

LOOSEST = 1e-8  # a loose `tol` loosens the solvers, not the optimum that judges them


def fit_optimum(
    x: Floats,
    y: Ints,
    n_classes: int,
    options: Options,
    groups: Ints | None = None,
    weights: Floats | None = None,
    start: Start | None = None,
) -> tuple[Problem, Optimum]:
    """The problem that the settings describe, without rows of weight 0, and its optimum."""
    train = options.train
    problem = Problem(x, y, n_classes, 0.0 if train.l2 == "auto" else train.l2, weights)
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        problem, groups = problem.subset(rows, problem.l2), None if groups is None else groups[rows]
    # Sparse rows make Hessians cheap. A single fit of a long table has a sample for that.
    needs_hessians = train.l2 == "auto" or not sample_size(problem)
    form = sparse_form(problem.x) if n_classes == 2 and needs_hessians else None
    if form is None:
        return _search(problem, options, groups, start)
    shifted, medians = form
    start = start and Start(unscaled(start.theta, -medians, 1.0))
    found, optimum = _search(replace(problem, x=shifted), options, groups, start)
    steps = [step._replace(theta=unscaled(step.theta, medians, 1.0)) for step in optimum.steps]
    return replace(problem, l2=found.l2), replace(optimum, steps=steps, hessian=None)


def _search(
    problem: Problem, options: Options, groups: Ints | None, start: Start | None
) -> tuple[Problem, Optimum]:
    train = options.train
    if train.l2 == "auto":
        problem, start = choose_penalty(problem, groups)
    tolerance = TOLERANCE if train.tol == "auto" else min(max(train.tol, TOLERANCE), LOOSEST)
    return problem, find_optimum(problem, None if options.wants_curve else start, tolerance)


def unscaled(theta: Floats, center: Floats, scale: Floats | float) -> Floats:
    """The θ, or stack of them, that scores raw columns as `theta` scores (x − center) / scale."""
    weights = theta[..., 1:] / scale
    intercepts = theta[..., :1] - (weights * center).sum(axis=-1, keepdims=True)
    return np.concatenate([intercepts, weights], axis=-1)
