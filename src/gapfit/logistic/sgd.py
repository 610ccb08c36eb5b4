"""Stochastic gradient descent: for each row, θ ← θ − η [(h − y) x + (λ/m) θ]."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gapfit.logistic.objective import UNWEIGHTED, Problem, to_residuals
from gapfit.logistic.steps import Options, Step, origin
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import fast_kernel

IN_WORDS = "stochastic gradient descent, with one tiny step for each row"
TOLERANCE = 5e-5
LOOK_AHEAD = 8  # rows


def iterate(problem: Problem, options: Options) -> Iterator[Step]:
    """With a number for the rate, exactly the rule above.

    With `auto`, the rate starts at the inverse of a typical row's smoothness. An epoch that raises
    the cost is undone and halves the rate, so the cost never rises; any other lets it grow.
    """
    visited, rate = problem.evened(), options.train.learning_rate
    weights = UNWEIGHTED if visited.weights is None else visited.weights / visited.mean_weight
    adapts = rate == "auto"
    if rate == "auto":
        rate = 1 / (problem.loss_curvature * (1 + problem.mean_square()) + problem.decay)
    ceiling = rate
    random = np.random.default_rng(options.seed)
    order = np.arange(len(visited.y))
    _, theta, cost, _ = origin(problem)
    for epoch in count(1):
        if options.train.shuffle:
            random.shuffle(order)
        moved = theta.copy()
        _run_epoch(visited.x, visited.y, weights, order, moved, rate, problem.decay)
        moved_cost = problem.cost(moved)
        if adapts and not moved_cost < cost:
            rate /= 2
        else:
            theta, cost, rate = moved, moved_cost, min(1.1 * rate, ceiling)
        yield Step(epoch, theta, cost, epoch)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, address: Any) -> Any:
    """Ask the processor to start loading an address. Shuffled rows defeat its own guesses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])

    return types.void(types.intp), generate


@fast_kernel
def _run_epoch(
    x: Floats, y: Ints, weights: Floats, order: Ints, theta: Floats, rate: float, decay: float
) -> None:
    outputs, terms = theta.shape[0], x.shape[1]
    residual, label = np.empty((1, outputs)), np.empty(1, np.int64)
    kept, no_weights = 1 - rate * decay, weights[:0]
    for position in range(len(order)):
        upcoming = order[min(position + LOOK_AHEAD, len(order) - 1)]
        _prefetch(np.intp(y.ctypes.data) + 8 * upcoming)
        for offset in range(0, 8 * terms + 63, 64):
            _prefetch(np.intp(x.ctypes.data) + 8 * terms * upcoming + offset)
        i = order[position]
        label[0], row_rate = y[i], rate * weights[i] if len(weights) else rate
        for k in range(outputs):
            score = theta[k, 0]
            for j in range(terms):
                score += theta[k, 1 + j] * x[i, j]
            residual[0, k] = score
        to_residuals(residual, label, no_weights)
        for k in range(outputs):
            push = row_rate * residual[0, k]
            theta[k, 0] -= push
            for j in range(terms):
                theta[k, 1 + j] = kept * theta[k, 1 + j] - push * x[i, j]
