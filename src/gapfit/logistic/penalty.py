"""`l2: auto`: choose λ from the training rows alone, along a warm-started path."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gapfit.logistic.curvature import Hessian
from gapfit.logistic.newton import Start, find_optimum
from gapfit.logistic.objective import Problem, log_probabilities, scores
from gapfit.support.arrays import Floats, Ints
from gapfit.support.threads import sum_pieces

PENALTIES = [float(f"{digit}e{power}") for power in range(-3, 6) for digit in (1, 3)]
FIRST = PENALTIES.index(10)
LEAST_GAIN = 2e-5  # in held-out loss, for the path to go on
PATH_TOLERANCE = 1e-5
LEFT_OUT_ROWS = 8000  # of a larger table, a sample shows how much leaving a row out costs
LEAVE_ONE_OUT_UNKNOWNS = 400  # beyond this, refitting on inner folds is cheaper
INNER_FOLDS = 3

# From λ and the optima of a neighbouring λ to the held-out loss and the optima of this λ.
Scorer = Callable[[float, list[Start] | None], tuple[float, list[Start]]]


def choose_penalty(problem: Problem, groups: Ints | None = None) -> tuple[Problem, Start]:
    """The problem under its best λ, and a θ near that optimum."""
    # Leaving out one row tells little if a near copy from its group stays in.
    is_grouped = groups is not None and len(np.unique(groups)) < 0.9 * len(groups)
    if is_grouped or np.prod(problem.shape) > LEAVE_ONE_OUT_UNKNOWNS:
        score = _inner_folds(problem, groups if is_grouped else None)
    else:
        score = _leave_one_out(problem)
    # Weights in the thousands, as in a survey, need penalties in the thousands.
    penalties = [l2 * 10.0 ** round(np.log10(problem.mean_weight)) for l2 in PENALTIES]
    best = FIRST
    loss, optima = score(penalties[best], None)
    for direction in (-1, 1):
        while 0 <= best + direction < len(PENALTIES):
            next_loss, next_optima = score(penalties[best + direction], optima)
            # Too small a penalty does more harm than too large a one, so it must gain clearly.
            margin = min(0.5 / len(problem.y), loss / 20) if direction < 0 else 0
            if not next_loss < loss - LEAST_GAIN - margin:
                break
            best, loss, optima = best + direction, next_loss, next_optima
        if best != FIRST:
            break
    return replace(problem, l2=penalties[best]), optima[0]


def leave_one_out_loss(problem: Problem, theta: Floats, hessian: Hessian) -> float:
    """The mean loss of left-out rows, by one Newton step from θ (Rad and Maleki 2020)."""
    m, identity = len(problem.y), np.eye(len(theta))
    sample = problem
    if m > LEFT_OUT_ROWS:
        sample = problem.subset(np.random.default_rng(0).choice(m, LEFT_OUT_ROWS, replace=False), 0)

    def piece(rows: slice) -> float:
        x, y = sample.x[rows], sample.y[rows]
        z = scores(x, theta)
        h = np.exp(log_probabilities(z))
        weights = np.ones(len(y)) if sample.weights is None else sample.weights[rows]
        leverage = hessian.leverages(x) * (weights / problem.total_weight)[:, None, None]
        if len(theta) == 1:
            own_weight = np.minimum(leverage[:, 0] * h[:, :1] * h[:, 1:], 1 - 1e-9)
            z += leverage[:, 0] * (h[:, 1:] - y[:, None]) / (1 - own_weight)
        else:
            curvature = h[:, :, None] * (identity - h[:, None, :])
            residual = (h - identity[y])[:, :, None]
            pull = np.linalg.solve((1 + 1e-9) * identity - curvature @ leverage, residual)
            z += (leverage @ pull)[:, :, 0]
        return -float(log_probabilities(z)[np.arange(len(y)), y] @ weights)

    loss = sum_pieces(piece, len(sample.y), theta.size * len(theta)) / sample.total_weight
    if sample is problem:
        return loss
    return loss - sample.cost(theta) + replace(problem, l2=0.0).cost(theta)


def _leave_one_out(problem: Problem) -> Scorer:
    def score(l2: float, starts: list[Start] | None) -> tuple[float, list[Start]]:
        penalised = replace(problem, l2=l2)
        theta = find_optimum(penalised, starts[0] if starts else None, PATH_TOLERANCE).theta
        hessian = Hessian(penalised, theta)
        return leave_one_out_loss(penalised, theta, hessian), [Start(theta, hessian)]

    return score


def _inner_folds(problem: Problem, groups: Ints | None) -> Scorer:
    if groups is None:
        fold = np.empty(len(problem.y), np.int64)
        fold[np.argsort(problem.y, kind="stable")] = np.arange(len(fold)) % INNER_FOLDS
    else:
        fold = np.unique(groups, return_inverse=True)[1] % INNER_FOLDS
    parts = [
        (problem.subset(np.flatnonzero(fold != k), 0), problem.subset(np.flatnonzero(fold == k), 0))
        # On many rows, one held-out third is evidence enough.
        for k in range(INNER_FOLDS if len(fold) < 5000 else 1)
        if 0 < np.count_nonzero(fold == k) < len(fold)
    ]
    if not parts:
        return _leave_one_out(problem)

    def score(l2: float, starts: list[Start] | None) -> tuple[float, list[Start]]:
        thetas = [
            find_optimum(replace(part, l2=l2), starts[k] if starts else None, PATH_TOLERANCE).theta
            for k, (part, _) in enumerate(parts)
        ]
        losses = [held.cost(theta) for (_, held), theta in zip(parts, thetas, strict=True)]
        return float(np.mean(losses)), [Start(theta) for theta in thetas]

    return score
