"""Proper multiple imputation: the chained models of `model`, with draws in place of predictions.

It is for intervals only. Its caller includes the outcome, so it must never feed a predictive model.
"""

import numpy as np

from gapfit.impute.chain import Expansion, conditional, narrowed, related
from gapfit.support.arrays import Floats, Ints

DONORS = 6  # three on either side


def draw_table(
    values: Floats, levels: Ints, groups: Ints, rounds: int, random: np.random.Generator
) -> Floats:
    """One plausible complete table. Every column needs at least one observed cell."""
    expansion = Expansion.of(values, levels)
    is_gap = np.isnan(values)
    incomplete = [
        (int(column), np.flatnonzero(is_gap[:, column]), np.flatnonzero(~is_gap[:, column]))
        for column in np.flatnonzero(is_gap.any(axis=0))
    ]
    drawn, n_groups = values.copy(), groups.max() + 1
    for column, gaps, known in incomplete:
        drawn[gaps, column] = values[random.choice(known, len(gaps)), column]
    z = expansion.expand(drawn)
    inputs = related(expansion, expansion.expand(values)) if expansion.is_wide else None
    for _ in range(rounds):
        for column, gaps, known in incomplete:
            block, is_category = expansion.block(column), bool(levels[column])
            x, own, ridge = z, block, expansion.ridge
            if inputs is not None:
                x, own, ridge = narrowed(z, inputs[column], block)
            observed = x.take(known, axis=0)
            # The Bayesian bootstrap (Rubin 1981): weighting the groups at random draws a model.
            scaled = observed * np.sqrt(random.standard_exponential(n_groups))[groups[known], None]
            predicted = (
                x.take(gaps, axis=0) @ conditional(scaled.T @ scaled, ridge, own, is_category).T
            )
            if is_category:
                level = (predicted + random.gumbel(size=predicted.shape)).argmax(1)
                drawn[gaps, column], z[gaps, block] = level, np.eye(levels[column])[level]
            else:
                estimate = conditional(observed.T @ observed, ridge, own, False)
                donors = known[_match(predicted[:, 0], observed @ estimate[0], random)]
                drawn[gaps, column], z[gaps, block] = values[donors, column], z[donors, block]
    return drawn


def _match(wanted: Floats, offered: Floats, random: np.random.Generator) -> Ints:
    """Predictive mean matching (Little 1988): for each wanted mean, a donor ranked next to it."""
    means, wanted = offered.round(9), wanted.round(9)
    order = np.argsort(means, kind="stable")
    ranked, span = means[order], min(DONORS, len(order))
    first = np.clip(np.searchsorted(ranked, wanted) - span // 2, 0, len(order) - span)
    mean = ranked[first + random.integers(span, size=len(wanted))]
    # Donors with the same mean have the same chance, however many they are.
    place = random.integers(np.searchsorted(ranked, mean), np.searchsorted(ranked, mean, "right"))
    donors: Ints = order[place]
    return donors
