"""From log probabilities to classes."""

import math

import numpy as np
import pandas as pd

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.table import Schema


def decide(log_p: Floats, positive: int, threshold: float) -> Ints:
    """The predicted class: the likeliest or, of two, the positive one from `threshold` up."""
    if log_p.shape[-1] > 2:
        return np.asarray(log_p.argmax(axis=-1))
    log_odds = log_p[..., positive] - log_p[..., 1 - positive]
    return np.where(log_odds >= math.log(threshold / (1 - threshold)), positive, 1 - positive)


def prediction_table(schema: Schema, log_p: Floats, threshold: float) -> pd.DataFrame:
    predicted = decide(log_p, schema.positive, threshold)
    table = pd.DataFrame(np.exp(log_p), columns=[f"p_{name}" for name in schema.classes])
    table.insert(0, "prediction", class_names(schema, predicted))
    return table


def class_names(schema: Schema, labels: Ints) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(labels, pd.Index(schema.classes)))


def output_names(schema: Schema) -> list[str]:
    """The classes that θ has a row for: the positive one of two, or else all."""
    return [schema.classes[schema.positive]] if len(schema.classes) == 2 else list(schema.classes)


def toward_positive(schema: Schema) -> int:
    """θ is fitted for the second of two classes. This sign turns it to the positive one."""
    return -1 if len(schema.classes) == 2 and schema.positive == 0 else 1
