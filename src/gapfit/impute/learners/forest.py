"""Extremely randomised trees (Geurts et al. 2006) that predict one column, as plain arrays.

Each tree learns from a sample of the rows and is tried on the rest, so a forest knows its own
error. A split sends gaps to one side (Twala et al. 2008). The libraries' forests cost too much a
call for one forest a column: here a node tries all its candidate splits in one vectorised pass.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import kernel

Singles: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.uint32]

TREES = 32
# Each kind of tree's candidate splits at a node, and the share of them that goes to the features
# which served earlier trees. The narrow trees must often do without those, as rows with gaps do.
KINDS = (64, 0.7), (16, 0.3)
SAMPLE = 0.63  # the share of rows that a tree learns from, as in a bootstrap sample
MOST_LEAVES = 2000


@dataclass(frozen=True)
class Forest:
    """The trees' nodes in a row. An input is twice its feature's index, plus 1 if gaps go right."""

    roots: Ints = saved("roots")
    inputs: Indices = saved("inputs")
    values: Singles = saved("values")  # a threshold, or a leaf's number or level
    children: Indices = saved("children")  # from the root to the left child; 0 at a leaf

    def predict(self, features: Singles, levels: int) -> Floats:
        """(rows, 1): the trees' mean, or (rows, levels): their shares of the vote."""
        rows, sums = np.arange(len(features)), np.zeros((len(features), max(levels, 1)))
        for root in self.roots:
            _vote(
                features, rows, self.inputs[root:], self.values[root:], self.children[root:], sums
            )
        return sums / len(self.roots)


def grow(
    features: Singles, target: Floats, levels: int, random: np.random.Generator
) -> tuple[Forest, Floats]:
    """A forest for standardised numbers or for levels, and each row's out-of-bag prediction."""
    rows, width = len(target), max(levels, 1)
    # A level counts 1 towards its own sum, and a number itself towards the only one. So one
    # formula gives the gain in Gini impurity and in squared error.
    slots = (target if levels else np.zeros(rows)).astype(np.uint32)
    amounts = (np.ones(rows) if levels else target).astype(np.float32)
    size = max(int(SAMPLE * rows), 1)
    smallest_leaf = max(1 if levels else 3, size // MOST_LEAVES)
    gains = np.full(features.shape[1], 1e-9)
    sums, votes, trees = np.zeros((rows, width)), np.zeros(rows), []
    for number in range(TREES * (2 if levels else 1)):  # a vote says less than a mean
        order = random.permutation(rows)
        sample, rest = order[:size], order[size:]
        inputs = _choose_inputs(gains, *KINDS[number % len(KINDS)], random)
        tree = _grow(features, sample, inputs, slots, amounts, width, smallest_leaf, gains)
        answers = np.zeros((len(rest), width))
        _vote(features, rest, *tree, answers)
        sums[rest] += answers
        votes[rest] += 1
        trees.append(tree)
    roots = np.cumsum([0, *(len(tree[0]) for tree in trees[:-1])])
    forest = Forest(roots, *map(np.concatenate, zip(*trees, strict=True)))
    return forest, sums / np.maximum(votes, 1)[:, None]


def _choose_inputs(gains: Floats, count: int, focus: float, random: np.random.Generator) -> Indices:
    chances = (1 - focus) / len(gains) + focus * gains / gains.sum()
    marks = (np.arange(count) + random.random()) / count
    chosen = np.searchsorted(chances.cumsum()[:-1], marks)
    return (2 * chosen + (random.random(count) < 0.5)).astype(np.uint32)


@kernel
def _grow(
    features: Singles,
    sample: Ints,
    inputs: Indices,
    slots: Indices,
    amounts: Singles,
    width: int,
    smallest_leaf: int,
    gains: Floats,
) -> tuple[Indices, Singles, Indices]:
    """One tree, breadth first. Adds to `gains` what each feature's splits gained."""
    x = np.empty((len(features), len(inputs)), np.float32)
    rows, spare = sample.astype(np.uint32), np.empty(len(sample), np.uint32)
    for row in rows:
        for k in range(len(inputs)):
            cell, gap = features[row, inputs[k] >> 1], np.inf if inputs[k] & 1 else -np.inf
            x[row, k] = cell if cell == cell else gap
    most = 2 * len(rows)
    chosen, children = np.zeros(most, np.uint32), np.zeros(most, np.uint32)
    values = np.zeros(most, np.float32)
    starts, stops = np.zeros(most, np.int64), np.zeros(most, np.int64)
    cuts, scores = np.empty(len(inputs), np.float32), np.empty(len(inputs), np.float32)
    totals, right = np.empty(width, np.float32), np.empty((width + 1, len(inputs)), np.float32)
    count, stops[0] = 1, len(rows)
    for node in range(most):
        if node == count:
            break
        own = rows[starts[node] : stops[node]]
        totals[:] = 0
        for row in own:
            totals[slots[row]] += amounts[row]
        top = totals.argmax()
        values[node] = top if width > 1 else totals[0] / len(own)
        if len(own) < 2 * smallest_leaf or (width > 1 and totals[top] == len(own)):
            continue
        _draw_cuts(x, own, node, cuts)
        _score_cuts(x, own, slots, amounts, totals, cuts, smallest_leaf, right, scores)
        best = int(scores.argmax())
        if scores[best] < 1e-6:
            continue
        middle = starts[node] + _partition(x, own, best, cuts[best], spare)
        chosen[node], values[node], children[node] = inputs[best], cuts[best], count
        starts[count], stops[count] = starts[node], middle
        starts[count + 1], stops[count + 1] = middle, stops[node]
        gains[inputs[best] >> 1] += scores[best]
        count += 2
    return chosen[:count].copy(), values[:count].copy(), children[:count].copy()


@kernel
def _draw_cuts(x: Singles, rows: Indices, node: int, cuts: Singles) -> None:
    """For each input, the middle between two of the rows, which stand in random order."""
    for k in range(len(cuts)):
        place = np.uint64((37 * k + 11 * node) % 64 * (len(rows) - 1) // 64)
        a, b = x[rows[place], k], x[rows[place + np.uint64(1)], k]
        a = b if abs(a) == np.inf else a
        b = a if abs(b) == np.inf else b
        # Just short of the middle, so that two ones of a one-hot column part it from its zeros.
        # Two gaps part the gaps from the rest.
        cuts[k] = min(max((a + b) * np.float32(0.4999995), np.float32(-1e30)), np.float32(1e30))


@kernel
def _score_cuts(
    x: Singles,
    rows: Indices,
    slots: Indices,
    amounts: Singles,
    totals: Singles,
    cuts: Singles,
    smallest_leaf: int,
    right: Singles,
    scores: Singles,
) -> None:
    """`right` gets each slot's sum to the right of each cut, and in its last row the counts."""
    zero, one, size, counts = np.float32(0), np.float32(1), np.float32(len(rows)), len(totals)
    right[:], scores[:] = zero, zero
    for row in rows:
        slot, amount = slots[row], amounts[row]
        for k in range(len(cuts)):
            goes_right = one if x[row, k] > cuts[k] else zero
            right[counts, k] += goes_right
            right[slot, k] += goes_right * amount
    for slot in range(len(totals)):
        mean = totals[slot] / size
        for k in range(len(cuts) if mean else 0):
            excess = right[slot, k] - mean * right[counts, k]
            scores[k] += excess * excess
    for k in range(len(cuts)):
        a, b = right[counts, k], size - right[counts, k]
        scores[k] = scores[k] * size / (a * b) if min(a, b) >= np.float32(smallest_leaf) else zero


@kernel
def _partition(x: Singles, rows: Indices, k: int, cut: float, spare: Indices) -> int:
    """Put the rows that go left first, keep their order, and return their number."""
    left = right = 0
    for row in rows:
        rows[np.uint64(left)] = spare[np.uint64(right)] = row
        goes_right = int(x[row, np.uint64(k)] > cut)
        left, right = left + 1 - goes_right, right + goes_right
    for place in range(right):
        rows[left + place] = spare[place]
    return left


@kernel
def _vote(
    features: Singles, rows: Ints, inputs: Indices, values: Singles, children: Indices, sums: Floats
) -> None:
    """Add one tree's answer for each of `rows` to `sums`."""
    for place in range(len(rows)):
        row, node = np.uint64(rows[place]), np.uint64(0)
        while children[node]:
            cell, gaps_go_right = features[row, np.uint64(inputs[node] >> 1)], inputs[node] & 1
            node = np.uint64(
                children[node] + ((cell > values[node]) | ((cell != cell) & gaps_go_right))
            )
        if sums.shape[1] > 1:
            sums[place, int(values[node])] += 1
        else:
            sums[place, 0] += values[node]
