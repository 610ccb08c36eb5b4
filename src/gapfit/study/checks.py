"""What a table shows of itself that bears on a study's scores."""

import numpy as np
from scipy.special import chdtrc

from gapfit.tables.checks.groups import hash_rows
from gapfit.tables.table import Dataset, Table

FEWEST_GAPS = 10  # and as many observed cells, for a column to be tested


def shared_with_test(data: Dataset) -> tuple[int, int]:
    """The test rows that repeat a training row, and those of a group that is in training too."""
    if data.test is None:
        return 0, 0
    known, tested = (hash_rows(list(own.values.T), own.labels) for own in (data.train, data.test))
    # Where few rows are distinct, as with a few categories, independent rows coincide.
    repeats = int(np.isin(tested, known).sum()) if len(np.unique(known)) > 0.8 * len(known) else 0
    return repeats, int(np.isin(data.test.groups, data.train.groups).sum())


def telling_gaps(table: Table) -> list[int]:
    """The columns whose gaps go with the class: Pearson's test, with Bonferroni's correction."""
    labels, is_gap = table.labels, np.isnan(table.values)
    sizes = np.bincount(labels)[:, None]
    gaps = np.array([is_gap[labels == k].sum(axis=0) for k in range(len(sizes))])
    share = gaps.sum(axis=0) / len(labels)
    tested = np.flatnonzero(np.minimum(share, 1 - share) * len(labels) >= FEWEST_GAPS)
    expected = sizes * share[tested]
    chi_squared = ((gaps[:, tested] - expected) ** 2 / (expected * (1 - share[tested]))).sum(axis=0)
    columns: list[int] = tested[chdtrc(len(sizes) - 1, chi_squared) * len(tested) < 0.05].tolist()
    return columns


def candidate_parameters(data: Dataset, with_flags: bool) -> int:
    """Before any selection: one for each number, further level, suspected code and flag."""
    columns = data.schema.columns
    own = sum(max(len(c.levels) - 1, 1) + len(c.gap_codes) + len(c.doubtful) for c in columns)
    flags = int(np.isnan(data.train.values).any(axis=0).sum()) if with_flags else 0
    return (own + flags) * (len(data.schema.classes) - 1)
