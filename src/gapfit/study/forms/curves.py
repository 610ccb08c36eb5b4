# mypy: ignore-errors
"""A curve for each number, and the few pairs of columns that the evidence supports."""

from dataclasses import dataclass

import numpy as np

from gapfit.logistic.settings import TrainSettings
from gapfit.study.forms.contract import Layout
from gapfit.study.forms.linear import Linear
from gapfit.study.forms.pairs import best_pairs
from gapfit.study.forms.priors import T
from gapfit.study.forms.sample import Sample
from gapfit.study.forms.variances import Evidence
from gapfit.support.arrays import Floats
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows, Term
from gapfit.terms.design import Design, learn_terms, parts_of, unscaled_matrix
from gapfit.terms.indicator import Indicator
from gapfit.terms.levels import Levels

KINDS = ("curve", "levels", "value", "indicator")


@dataclass(frozen=True)
class Curves:
    schema: Schema
    terms: list[Term]
    scale: Floats  # of each column, so that the ordinary penalty with λ = 1 is the learned prior
    theta: Floats

    def lay_out(self, rows: Rows, columns: list[int], flags: bool) -> Layout:
        usable = set(columns)
        found = [
            self._for_strategy(term, rows, flags) if usable.issuperset(term.sources) else None
            for term in self.terms
        ]
        terms = tuple(term for term in found if term)
        if not terms:
            return Linear(self.schema, standardize=True).lay_out(rows, columns, flags)
        kept = np.repeat([term is not None for term in found], [t.width for t in self.terms])
        x, ones = unscaled_matrix(terms, rows), np.ones(kept.sum())
        center = np.average(x, axis=0, weights=rows.weights).round(6) + 0.0
        design = Design(terms, center, self.scale[kept], ones, ones, 0 * ones)
        return Layout(design, design.scaled(x), T["l2"], self.theta[:, np.append(True, kept)])

    def _for_strategy(self, term: Term, rows: Rows, flags: bool) -> Term | None:
        if flags or not isinstance(term, Indicator):
            return term
        # A strategy may make a level of a category's gaps, which then does the flag's work.
        missing = len(self.schema.columns[term.column].levels)
        is_level = missing and (rows.filled[:, term.column] == missing).any()
        return Levels(term.column, (missing,)) if is_level else None


def learn(sample: Sample, settings: TrainSettings) -> Curves:
    schema = sample.schema
    evidence = Evidence(sample)
    evidence.add(learn_terms(KINDS, schema, sample.rows, list(range(len(schema.columns)))))
    if T["spike"]:
        from gapfit.terms.value import Value
        extra = []
        for t in evidence.terms:
            if t.KIND == "curve" and t.width > 3:
                v = sample.rows.values[:, t.column]
                n = np.array([(v == k).sum() for k in t.points])
                if n.max() > T["spike"] * n.size ** -1 * (v == v).sum() or n.max() > 0.5 * len(v):
                    extra.append(Value(t.column, t.points[n.argmax()]))
        if extra:
            evidence.add(extra)
    evidence.learn(T["outer"], T["inner"])
    room = T["most"] if settings.pairs == "auto" else settings.pairs
    active = evidence.active(T["final"])[0]
    evidence.fit(active)
    for _ in range(T["prounds"]):
        pairs, priors = best_pairs(evidence, min(room, T["add"])) if room else ([], [])
        if not pairs:
            break
        room -= len(pairs)
        evidence.add(pairs, priors)
        evidence.learn(T["pouter"], T["pin"])
        active = evidence.active(T["final"])[0]
        evidence.fit(active)
    is_kept = np.isin(np.arange(evidence.x.shape[1]), active)
    terms = [
        term.keeping(np.flatnonzero(is_kept[part]))
        for term, part in zip(evidence.terms, parts_of(evidence.terms), strict=True)
        if is_kept[part].any()
    ]
    scale = np.sqrt(sample.design_effect / evidence.variances[active])
    scale = np.array([float(f"{value:.4g}") for value in scale])
    theta = np.column_stack([evidence.intercepts, evidence.theta[:, active] * scale])
    return Curves(schema, terms, scale, theta)
