"""`l2: auto`: choose λ from the training rows alone, along a warm-started path."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gapfit.logistic.curvature import Hessian, KroneckerHessian
from gapfit.logistic.direction import APPROXIMATE_ABOVE
from gapfit.logistic.newton import Start, find_optimum
from gapfit.logistic.objective import UNWEIGHTED, Problem, scores, to_residuals
from gapfit.logistic.sparse import is_sparse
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
    is_grouped = groups is not None and np.count_nonzero(np.bincount(groups)) < 0.9 * len(groups)
    unknowns = problem.shape[0] * problem.shape[1]
    is_large = problem.n_classes > 2 and len(problem.y) * unknowns**2 > APPROXIMATE_ABOVE
    if is_grouped or is_large or unknowns > LEAVE_ONE_OUT_UNKNOWNS:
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
    nearest = Start(np.mean([start.theta for start in optima], axis=0), optima[0].hessian)
    return replace(problem, l2=penalties[best]), nearest


def leave_one_out_loss(problem: Problem, theta: Floats, hessian: Hessian, m: float = 0) -> float:
    """The mean loss of left-out rows, by one Newton step from θ (Rad and Maleki 2020).

    If the rows are only a sample of those that θ was fitted to, `m` is the weight of them all.
    """
    weights = UNWEIGHTED if problem.weights is None else problem.weights

    def piece(rows: slice) -> float:
        x, y = problem.x if is_sparse(problem.x) else problem.x[rows], problem.y[rows]
        leverage = hessian.leverages(x) / (m or problem.total_weight)
        if len(weights):
            leverage *= weights[rows, None, None]
        z = scores(x, theta)
        to_residuals(residuals := z.copy(), y, UNWEIGHTED)
        if len(theta) == 1:
            own_weight = np.minimum(leverage[:, 0] * (abs(residuals) - residuals**2), 1 - 1e-9)
            z += leverage[:, 0] * residuals / (1 - own_weight)
        else:
            residuals, identity = residuals[:, :-1], np.eye(len(theta) - 1)
            h = residuals + np.eye(len(theta))[y, :-1]
            curvature = h[:, :, None] * (identity - h[:, None, :])
            system = (1 + 1e-9) * identity - curvature @ leverage
            z[:, :-1] += (leverage @ np.linalg.solve(system, residuals[:, :, None]))[:, :, 0]
        return to_residuals(z, y, weights[rows])

    cells = 0 if is_sparse(problem.x) else theta.size  # sparse rows are one piece
    return sum_pieces(piece, len(problem.y), cells) / problem.total_weight


def _leave_one_out(problem: Problem) -> Scorer:
    sample, rows = problem, len(problem.y)
    if rows > LEFT_OUT_ROWS:
        chosen = np.random.default_rng(0).choice(rows, LEFT_OUT_ROWS, replace=False)
        sample = problem.subset(np.sort(chosen), 0.0)

    def score(l2: float, starts: list[Start] | None) -> tuple[float, list[Start]]:
        penalised = replace(problem, l2=l2)
        optimum = find_optimum(penalised, starts[0] if starts else None, PATH_TOLERANCE)
        theta, known = optimum.theta, starts[0].hessian if starts else None
        # Over many rows, the loss's curvature hardly changes along the path.
        if sample is not problem and isinstance(known, Hessian):
            hessian = known.under(penalised.decay)
        else:
            hessian = Hessian(penalised, theta)
        loss = leave_one_out_loss(sample, theta, hessian, problem.total_weight)
        if sample is not problem:
            fitted_loss = optimum.cost - penalised.decay / 2 * (theta[:, 1:] ** 2).sum()
            loss += fitted_loss - sample.cost(theta)
        return loss, [Start(theta, hessian)]

    return score


def _inner_folds(problem: Problem, groups: Ints | None) -> Scorer:
    if groups is None:
        fold = np.empty(len(problem.y), np.int64)
        fold[np.argsort(problem.y, kind="stable")] = np.arange(len(fold)) % INNER_FOLDS
    else:
        fold = np.unique(groups, return_inverse=True)[1] % INNER_FOLDS
    parts = [
        (problem.subset(np.flatnonzero(fold != k), 0), problem.subset(np.flatnonzero(fold == k), 0))
        # With many log odds to predict, one held-out third is evidence enough.
        for k in range(INNER_FOLDS if len(fold) * (problem.n_classes - 1) < 5000 else 1)
        if 0 < np.count_nonzero(fold == k) < len(fold)
    ]
    if not parts:
        return _leave_one_out(problem)
    tolerance = max(PATH_TOLERANCE, 0.2 / len(fold))  # far below the noise of a held-out loss

    def score(l2: float, starts: list[Start] | None) -> tuple[float, list[Start]]:
        losses, optima, shared = [], [], None
        for k, (part, held_out) in enumerate(parts):
            # A θ from another fold has seen this one's held-out rows, but a Hessian only steers.
            start: Start | None = starts[k] if starts else None
            if shared and not start:
                start = Start(np.zeros(part.shape), shared)
            optimum = find_optimum(replace(part, l2=l2), start, tolerance)
            shared = optimum.hessian if isinstance(optimum.hessian, KroneckerHessian) else None
            losses.append(held_out.cost(optimum.theta))
            optima.append(Start(optimum.theta, shared))
        return float(np.mean(losses)), optima

    return score
