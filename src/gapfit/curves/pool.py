"""Every column that a model might use, and a fit on those that are worth their cost."""

from collections.abc import Sequence

import numpy as np

from gapfit.curves.priors import Component, components_for
from gapfit.curves.residuals import Residuals
from gapfit.curves.sample import Sample
from gapfit.curves.variances import Posterior, Variances
from gapfit.logistic.newton import Start, find_optimum
from gapfit.logistic.objective import Problem, scores
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import column_moments
from gapfit.terms.contract import Term
from gapfit.terms.design import parts_of, unscaled_matrix

LEAST_WORTH = 0.25  # of a column at 1,000 rows: its prior variance times its curvature
MOST_COLUMNS, MOST_WEIGHTS, MOST_CELLS = 250, 900, 100_000_000
TOLERANCE = 3e-3  # rough fits do, as each goes on from the last
UPDATES_PER_FIT = 2


class Pool:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.variances = sample, Variances()
        self.terms: list[Term] = []
        self.x = np.empty((len(sample.labels), 0))  # centred
        self.spreads = np.empty(0)
        self.active = np.empty(0, np.int64)  # the columns of the latest fit
        shares = np.log(np.bincount(sample.labels, sample.worth))
        self.intercepts = np.diff(shares) if len(shares) == 2 else shares - shares.mean()
        self.theta = np.zeros((len(self.intercepts), 0))
        self.residuals = Residuals.of(sample, np.tile(self.intercepts, (len(self.x), 1)))
        # A wide or long table, or one of many classes, can afford only its best columns.
        self._room = min(
            MOST_COLUMNS,
            max(len(self.x), 100),
            max(MOST_WEIGHTS // len(self.theta), 60),
            max(MOST_CELLS // int(sample.training.sum()), 60),
        )

    def add(
        self, terms: Sequence[Term], factors: list[float], components: list[Component] | None = None
    ) -> None:
        """Each term starts at its factor, with the usual components unless it is given one."""
        x = unscaled_matrix(terms, self.sample.rows)
        _, center, spreads = column_moments(x, self.sample.rows.weights)
        x -= center
        placed, firsts = [], []
        for place, (term, own) in enumerate(zip(terms, parts_of(terms), strict=True)):
            variance = spreads[own.start] ** 2
            for component in [components[place]] if components else components_for(term, variance):
                placed.append((len(self.spreads) + own.start, component))
                firsts.append(factors[place])
        self.variances.add(placed, firsts)
        self.x = np.hstack([self.x, x]) if self.terms else x
        self.terms, self.spreads = [*self.terms, *terms], np.append(self.spreads, spreads)
        self.theta = np.hstack([self.theta, np.zeros((len(self.theta), len(spreads)))])
        self.slopes, self.curvatures = self.residuals.moments(self.x)

    def worth(self) -> Floats:
        """How much each column is expected to add. Below 1, that is next to nothing."""
        least = LEAST_WORTH * (self.sample.worth.sum() / 1000) ** 0.5 / self.residuals.freedom
        worth: Floats = (self.variances.by_column * self.curvatures.mean(axis=0) / least).round(9)
        return worth

    def fit(self, active: Ints | None = None) -> Floats:
        """Fit these columns, or else the worthiest. Returns them, scaled by their priors."""
        if active is None:
            worth = self.worth()
            count = min(max(np.count_nonzero(worth > 1), 1), self._room)
            active = np.sort(np.argsort(-worth, kind="stable")[:count])
        sample, scale = self.sample, np.sqrt(self.variances.by_column[active])
        x = self.x.take(active, axis=1)
        x *= scale
        problem = Problem(x, sample.labels, len(sample.schema.classes), 1.0, sample.rows.weights)
        start = np.column_stack([self.intercepts, self.theta[:, active] / scale])
        theta = find_optimum(problem, Start(start), TOLERANCE).theta
        self.active, self.intercepts, self.theta = active, theta[:, 0], np.zeros_like(self.theta)
        self.theta[:, active] = theta[:, 1:] * scale
        self.residuals = Residuals.of(sample, scores(x, theta))
        self.slopes, self.curvatures = self.residuals.moments(self.x)
        return x

    def learn(self, rounds: int) -> None:
        """Fit and update the variances in turn. Useless components fade by themselves."""
        for _ in range(rounds):
            self._update_variances(self.fit())
        self.fit()

    def _update_variances(self, x: Floats) -> None:
        active, count = self.active, len(self.curvatures)
        scale = np.sqrt(self.variances.by_column[active])
        posteriors = [
            Posterior(x, self.residuals.curvatures[k], self.residuals.probabilities[k])
            for k in range(count)
        ]
        targets = self.slopes[:, active] * scale
        for k, posterior in enumerate(posteriors):  # each serves one output, or all
            targets[k::count] += self.theta[k::count, active] / scale @ posterior.information
        for _ in range(UPDATES_PER_FIT):
            # A column outside the fit is judged as if it overlapped with none.
            prior = self.variances.by_column
            remains = 1 / (1 + prior * self.curvatures)
            theta = prior * remains * self.slopes
            shift, relative = np.zeros_like(theta), prior[active] / scale**2
            for k, posterior in enumerate(posteriors):
                posterior.under(relative)
                remains[k, active] = posterior.variances / relative
                theta[k::count, active] = posterior.solve(targets[k::count]) * scale
                if count == len(theta):
                    shift[k, active] = posterior.solve(posterior.skew) * scale
            freedom = self.residuals.freedom
            squares = (theta * (theta + shift * freedom / len(theta))).sum(axis=0)
            self.variances.update(squares, freedom * (1 - remains.mean(axis=0)))
        self.theta[:, active] = theta[:, active]
