"""What a fit leaves over, and how much evidence further columns would gain from it.

Near a fit the summed log loss is a quadratic, known from each row's residual and curvature. Gains
are in nats of log evidence under that quadratic. Classes are treated one by one.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gapfit.curves.sample import Sample
from gapfit.logistic.objective import log_probabilities
from gapfit.support.arrays import Floats
from gapfit.support.kernels import fast_kernel

MOST_SEPARATE_CLASSES = 8  # more share their mean curvature
FACTORS = 0.003 * 2.0 ** np.arange(11)  # those that a new component is tried at


class Gain(NamedTuple):
    nats: float
    factor: float  # the best of FACTORS
    explained: Floats  # what the residuals would lose


@dataclass(frozen=True)
class Residuals:
    probabilities: Floats  # (outputs, rows)
    values: Floats  # (outputs, rows): w (y − h)
    curvatures: Floats  # (outputs or 1, rows): w h (1 − h)
    freedom: int  # the outputs that are free: one less than the classes

    @classmethod
    def of(cls, sample: Sample, scores: Floats) -> Self:
        classes, outputs = len(sample.schema.classes), scores.shape[1]
        h = np.exp(log_probabilities(scores)).T[-outputs:].copy()
        values = ((np.arange(classes)[-outputs:, None] == sample.labels) - h) * sample.worth
        # The softmax has an output too many, so the others bend more along the free directions.
        curvatures = h * (1 - h) * sample.worth * (outputs / (classes - 1)) + 1e-12
        if classes > MOST_SEPARATE_CLASSES:
            curvatures = curvatures.mean(axis=0, keepdims=True)
        return cls(h, values, curvatures, classes - 1)

    def moments(self, x: Floats) -> tuple[Floats, Floats]:
        """The loss's slope downhill along each column, and its curvature there."""
        return self.values @ x, _weighted_squares(self.curvatures, x)

    def rough_gains(self, slopes: Floats, curvatures: Floats, variances: Floats) -> Floats:
        """Each column's gain at its prior variance, as if no two columns overlapped."""
        fit = (slopes**2 * variances / (1 + variances * curvatures)).sum(axis=0)
        gains: Floats = (fit - self.freedom * np.log1p(variances * curvatures).mean(axis=0)) / 2
        return gains

    def gain(self, x: Floats, given: Floats) -> Gain:
        """The gain of columns `x` beside those `given`. All are scaled to a prior variance of 1."""
        curvature = self.curvatures.mean(axis=0)
        root, count = np.sqrt(curvature)[:, None], 1 + given.shape[1]
        both = np.hstack([np.ones_like(root), given, x]) * root
        gram = both.T @ both
        prior = np.diag(np.arange(count) > 0)
        overlap = np.linalg.solve(gram[:count, :count] + prior, gram[:count, count:])
        bends, directions = np.linalg.eigh(gram[count:, count:] - gram[count:, :count] @ overlap)
        slopes = self.values @ x @ directions
        gains = self.rough_gains(slopes[:, None], bends[None, None], FACTORS[:, None]).sum(axis=1)
        best = gains.round(6).argmax()
        theta = slopes * FACTORS[best] / (1 + FACTORS[best] * bends) @ directions.T
        explained = np.hstack([-theta @ overlap.T, theta]) @ both.T * root.T
        return Gain(round(gains[best], 6), FACTORS[best], explained)


@fast_kernel
def _weighted_squares(weights: Floats, x: Floats) -> Floats:
    sums = np.zeros((len(weights), x.shape[1]))
    for i in range(len(x)):
        row = x[i]
        for k in range(len(weights)):
            weight, own = weights[k, i], sums[k]
            for j in range(len(row)):
                own[j] += weight * row[j] * row[j]
    return sums
