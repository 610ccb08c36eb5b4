"""How a chart stays legible and small on a large table, and says what it left out."""

import numpy as np

from gapfit.study.records import Study
from gapfit.support.arrays import Floats, Ints

MOST_CLASSES = 20


def largest(sizes: Floats | Ints, most: int) -> Ints:
    """The places of the largest sizes, largest first. Near ties keep their order everywhere."""
    return np.argsort(-sizes.astype(np.float32), kind="stable")[:most]


def evenly(count: int, most: int) -> Ints:
    """At most `most` places among `count`, evenly spread."""
    kept = min(count, most)
    return np.arange(kept) * count // max(kept, 1)


def commonest(counts: Ints) -> Ints:
    """The classes that charts have room for, in their usual order."""
    return np.sort(largest(counts, MOST_CLASSES))


def commonest_classes(study: Study) -> list[str]:
    data = study.cv.data
    return [data.schema.classes[place] for place in commonest(np.bincount(data.train.labels))]


def cut(shown: int, count: int, which: str) -> str:
    """A sentence for the caption, if something was left out."""
    return f" Shown: {shown:,} of {count:,} {which}." if shown < count else ""
