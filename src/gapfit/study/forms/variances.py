# mypy: ignore-errors
"""Learn how large each part of each term is, by maximising the evidence.

The update is MacKay's (1992), for overlapping parts as in Wood and Fasiolo (2017). Useless parts
fade by themselves, and columns that are expected to add next to nothing leave the fit.
"""

import numpy as np
from scipy.linalg import lapack

from gapfit.logistic.curvature import weighted_gram
from gapfit.logistic.newton import Start, find_optimum
from gapfit.logistic.objective import Problem, log_probabilities, scores
from gapfit.study.forms.priors import T, parts_for
from gapfit.study.forms.sample import Sample
from gapfit.terms.design import unscaled_matrix


class Evidence:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.terms = sample, []
        rows, self.n_classes = len(sample.labels), len(sample.schema.classes)
        self.weights = np.ones(rows) if sample.rows.weights is None else sample.rows.weights
        self.x = np.empty((rows, 0))
        shares = np.log(np.bincount(sample.labels, self.weights))
        self.intercepts = shares[1:] - shares[0] if self.n_classes == 2 else shares - shares.mean()
        self.theta = np.zeros((len(self.intercepts), 0))
        self.parts, self.columns = [], []
        self.factors = np.empty(0)
        self.most = int(min(max(rows, 100), T["cap"] / len(self.intercepts) ** 0.25))
        self._look(np.tile(self.intercepts, (rows, 1)))

    def add(self, terms, parts=None):
        x = unscaled_matrix(terms, self.sample.rows)
        x -= self.weights @ x / self.weights.sum()
        variances = np.einsum("i,ij,ij->j", self.weights, x, x) / self.weights.sum()
        start, factors = 0, []
        for n, term in enumerate(terms):
            own = parts[n] if parts else parts_for(term, variances[start : start + term.width])
            for part in own:
                self.parts.append(part)
                self.columns.append(self.x.shape[1] + start + np.arange(term.width))
                factors.append(
                    part.factor * (1 if parts else min(1, 20 / len(self.sample.schema.columns)))
                )
            start += term.width
        self.terms += terms
        self.x = np.hstack([self.x, x])
        self.squares = self.x**2
        self.theta = np.hstack([self.theta, np.zeros((len(self.theta), x.shape[1]))])
        self.factors = np.append(self.factors, factors)
        self.column = np.concatenate(self.columns)
        self.part = np.arange(len(self.parts)).repeat([len(c) for c in self.columns])
        self.share = np.concatenate([part.spectrum for part in self.parts])
        self.kinds, self.kind = np.unique([part.kind for part in self.parts], return_inverse=True)

    @property
    def variances(self):
        return np.bincount(self.column, self.factors[self.part] * self.share)

    def _look(self, z):
        h = np.exp(log_probabilities(z))
        K = self.n_classes
        self.residuals = ((self.sample.labels[:, None] == np.arange(K)) - h)[
            :, -z.shape[1] :
        ] * self.weights[:, None]
        c = (h * (1 - h))[:, -z.shape[1] :] * self.weights[:, None]
        if K > 2:
            c *= K / (K - 1)
            if not T["perclass"] or K > 8:
                c = c.mean(axis=1, keepdims=True)
        self.curvatures = c
        self.h = h[:, -z.shape[1] :]
        self.copies = (K - 1) / c.shape[1]

    def active(self, eps):
        info = self.curvatures.T @ self.squares
        d = self.variances
        pull = self.residuals.T @ self.x
        worth = d * info.mean(axis=0) * self.copies * len(info) / (len(self.x) / 1000) ** T["epow"]
        order = np.argsort(-worth.round(9), kind="stable")[: self.most]
        return np.sort(order[: max((worth > eps).sum(), 1)]), info, pull

    def fit(self, active):
        scale = np.sqrt(self.variances[active])
        x = self.x.take(active, axis=1)
        x *= scale
        problem = Problem(x, self.sample.labels, self.n_classes, 1.0, self.sample.rows.weights)
        start = np.column_stack([self.intercepts, self.theta[:, active] / scale])
        theta = find_optimum(problem, Start(start), T["tol"]).theta
        self.intercepts, self.theta = theta[:, 0], np.zeros_like(self.theta)
        self.theta[:, active] = theta[:, 1:] * scale
        self._look(scores(x, theta))
        self.problem = problem
        return x, scale

    def learn(self, outer, inner):
        for _ in range(outer):
            active, _, _ = self.active(T["eps"])
            x, scale = self.fit(active)
            _, info, pull = self.active(T["eps"])
            grams = []
            for c in np.sqrt(self.curvatures.T):
                gram = weighted_gram(x, lambda rows, c=c: c[rows, None], None)
                gram = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0]
                grams.append(gram / np.outer(scale, scale))
            J = len(grams)
            b = (
                np.array([grams[k % J] @ t for k, t in enumerate(self.theta[:, active])])
                + pull[:, active]
            )
            skew, u = np.zeros_like(b), np.zeros_like(self.theta)
            for it in range(inner):
                d = self.variances
                theta, gamma = d * pull / (1 + d * info), d * info / (1 + d * info)
                if T["neutral"]:
                    theta, gamma = 0 * theta, 0 * gamma
                for k, gram in enumerate(grams):
                    precision = gram + np.diag(1 / d[active])
                    factor, _ = lapack.dpotrf(precision.T, lower=True, overwrite_a=True)
                    root, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
                    gamma[k, active] = 1 - np.einsum("ij,ij->j", root, root) / d[active]
                    theta[k::J, active] = b[k::J] @ root.T @ root
                    if T["skew"] and J == len(b):
                        if it == 0:
                            c = self.curvatures[:, k]
                            xc = (x - c @ x / c.sum()) / scale
                            lev = ((xc @ root.T) ** 2).sum(axis=1) + 1 / c.sum()
                            skew[k] = -(lev * c * (1 - 2 * self.h[:, k])) @ xc * self.copies
                        u[k, active] = T["skew"] * skew[k] @ root.T @ root
                self.gamma = gamma.sum(axis=0) * self.copies
                owned = self.factors[self.part] * self.share / d[self.column]
                size = self.factors * np.bincount(
                    self.part, owned * ((theta * (theta + u)).sum(axis=0) / d)[self.column]
                )
                used = np.bincount(self.part, owned * self.gamma[self.column])
                p = T["mean"]
                typical = (np.bincount(self.kind, self.factors**p) / np.bincount(self.kind)) ** (
                    1 / p
                )
                nu = np.where(self.kinds[self.kind] == "pair", T["pnu"], T["nu"])
                self.factors = (np.maximum(size, 0) + nu * typical[self.kind]) / (used + nu)
            self.theta[:, active] = theta[:, active]
