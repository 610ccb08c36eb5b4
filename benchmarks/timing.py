"""Side-by-side timing, and the tables that are timed."""

import time
from statistics import median

import numpy as np
import pandas as pd

LONG = 10  # seconds: work that takes longer is timed once


def seconds(work, clock=time.perf_counter):
    began = clock()
    work()
    return clock() - began


def medians(*works, rounds=5):
    """Each one's median time, taking turns. The first turn only warms up, unless it is long."""
    times = [[seconds(work)] for work in works]
    for _ in range(rounds):
        for work, found in zip(works, times, strict=True):
            if found[0] < LONG and (len(found) < 4 or found[-1] < 1):
                time.sleep(0.15)  # lets the last one's BLAS threads stop spinning
                found.append(seconds(work))
    return [median(found[1:] or found) for found in times]


def row(work, peer, ours, theirs, note=""):
    ratio = f"{theirs / ours:.1f}× faster" if theirs > ours else f"{ours / theirs:.1f}× its time"
    print(f"| {work} | {peer} | {ours:.3g} s | {theirs:.3g} s | {ratio} | {note} |", flush=True)


def versus(work, peer, ours, theirs, note=""):
    row(work, peer, *medians(ours, theirs), note)


def classification(rows, columns, classes=2, correlation=0.5, seed=0):
    """Neighbouring columns are correlated, and the labels follow a logistic model."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(columns, rows))
    for j in range(1, columns):
        x[j] = correlation * x[j - 1] + np.sqrt(1 - correlation**2) * x[j]
    x = np.ascontiguousarray(x.T)
    scores = x @ random.normal(size=(columns, classes)) * 1.5 / np.sqrt(columns)
    return x, (scores + random.gumbel(size=scores.shape)).argmax(axis=1)


def with_gaps(x, share=0.2):
    return np.where(np.random.default_rng(1).random(x.shape) < share, np.nan, x)


def table(rows, columns=30, classes=2, gaps=0.2, categorical=0):
    x, y = classification(rows, columns, classes)
    frame = pd.DataFrame(with_gaps(x, gaps).round(4)).add_prefix("x")
    for name in frame.columns[:categorical]:
        frame[name] = pd.cut(
            frame[name], [-99, -0.8, -0.2, 0.3, 1, 99], labels=list("abcde")
        ).astype(str)
    return frame.assign(y=y)
