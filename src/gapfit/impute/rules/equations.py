"""Columns that are computed from others: totals and conversions or, in logarithms, products."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from gapfit.impute.domain import Domain
from gapfit.impute.rules.rule import SURE, Part, Rule
from gapfit.support.arrays import Floats, Ints

CANDIDATES = 24  # for each column: those that correlate most with it
MOST_PARTS = 16
LEAST_GAIN = 0.05  # of what is left unexplained; each of sixteen equal parts explains more
SHARP = 0.25  # the most that rounding may blur a part, in its standard deviations


def equations(values: Floats, domains: Mapping[int, Domain]) -> Iterator[Rule]:
    """Each number is regressed on others, one more at a time, until only rounding is left."""
    found: list[set[int]] = []
    for is_log in (False, True):
        columns = np.array(
            [
                j
                for j, own in domains.items()
                if not is_log or (own.values[0] >= 0 and len(own.values) > 2)
            ],
            np.int64,
        )
        if len(columns) < 2:
            continue
        x = Part(0, 1, is_log).of(values[:, columns])
        rounding = _rounding(values, columns, domains, is_log)
        is_known = ~np.isnan(x)
        z = np.nan_to_num(x - np.nansum(x, axis=0) / np.maximum(is_known.sum(axis=0), 1))
        z /= np.maximum(np.linalg.norm(z, axis=0), 1e-300)
        likeness = abs(z.T @ z).round(9) - 2 * np.eye(len(columns))
        chance = np.sqrt(2 * np.log(10 * len(columns) ** 2) / len(z))
        for target in np.flatnonzero(likeness.max(axis=1) > min(chance, 0.5)):
            near = np.argsort(-likeness[target], kind="stable")[: min(CANDIDATES, len(columns) - 1)]
            chosen = _forward(x, z, rounding, int(target), near)
            named = set(columns[chosen].tolist())
            if not chosen or any(own <= named for own in found):
                continue
            if rule := _equation(x[:, chosen], rounding[:, chosen], columns[chosen], is_log):
                found.append(named)
                yield rule


def _forward(x: Floats, z: Floats, rounding: Floats, target: int, near: Ints) -> list[int]:
    """The target and the fewest columns that give it exactly, or nothing."""
    chosen = [target, int(near[0])]
    while (rows := np.flatnonzero(~np.isnan(x[:, chosen]).any(axis=1))).size > len(chosen) + SURE:
        basis = np.linalg.qr(np.column_stack([np.ones(len(rows)), z[rows][:, chosen[1:]]]))[0]
        left = z[rows][:, [target, *near]]
        left -= basis @ (basis.T @ left)
        if (
            left[:, 0] @ left[:, 0] < SHARP**2
            and _weights(x[:, chosen], rounding[:, chosen]) is not None
        ):
            for spare in chosen[:0:-1]:
                fewer = [own for own in chosen if own != spare]
                if len(fewer) > 1 and _weights(x[:, fewer], rounding[:, fewer]) is not None:
                    chosen = fewer
            return chosen
        is_known = ~np.isnan(x[rows][:, near])
        others = left[:, 1:] * is_known
        sizes = (others**2).sum(axis=0) * (left[:, 0] ** 2 @ is_known)
        gains = (left[:, 0] @ others) ** 2 / (sizes + 1e-30) * ~np.isin(near, chosen)
        gains[is_known.sum(axis=0) <= len(chosen) + 1 + SURE] = 0
        if gains.max() < max(LEAST_GAIN, 10 / len(rows)) or len(chosen) > MOST_PARTS:
            break
        chosen.append(int(near[gains.round(9).argmax()]))
    return []


def _weights(x: Floats, rounding: Floats) -> Floats | None:
    """The roundest weights, one of them being −1, whose sum varies no more than by rounding."""
    is_whole = ~np.isnan(x).any(axis=1)
    x, rounding = x[is_whole], rounding[is_whole]
    trust = 1 / rounding.sum(axis=1, keepdims=True)
    centred = x - np.average(x, 0, trust[:, 0] ** 2)
    slopes = np.linalg.lstsq(centred[:, 1:] * trust, centred[:, 0] * trust[:, 0])[0]
    spreads = x.std(axis=0)
    exact = np.append(-1, slopes * (abs(slopes) * spreads[1:] > 1e-9 * spreads[0]))
    for digits, unit in product(range(1, 13), exact[exact != 0][:2]):
        weights = np.array([float(f"{-weight / unit:.{digits}g}") for weight in exact])
        low, high = _constants(x, rounding, weights)
        if low <= high:
            # In coarse columns, rounding would excuse a mere resemblance.
            is_sharp = (x @ weights).std() <= SHARP / 2 * abs(spreads * weights)[exact != 0].min()
            return weights if is_sharp else None
    return None


def _constants(x: Floats, rounding: Floats, weights: Floats) -> tuple[float, float]:
    """The least and the greatest constant that every row's sum could be, but for rounding."""
    sums, slack = x @ weights, rounding @ abs(weights) * (1 + 1e-6) + 1e-12 * abs(x) @ abs(weights)
    return float(np.nanmax(sums - slack)), float(np.nanmin(sums + slack))


def _equation(x: Floats, rounding: Floats, columns: Ints, is_log: bool) -> Rule | None:
    """None if too few rows put it to the test. A total may have parts that are seldom there."""
    weights = _weights(x, rounding)
    assert weights is not None
    used = weights != 0
    x, rounding, columns, weights = x[:, used], rounding[:, used], columns[used], weights[used]
    whole = x[~np.isnan(x).any(axis=1)]
    sums = whole @ weights
    is_tested = (whole != np.median(whole, axis=0)).sum(axis=0) >= SURE + len(weights)
    if is_tested.sum() < 2 or (abs(weights[~is_tested]) != 1).any():
        return None
    parts = tuple(Part(int(j), float(w), is_log) for j, w in zip(columns, weights, strict=True))
    low, high = _constants(x, rounding, weights)
    constant = _roundest(np.median(sums), low, high, is_log)
    return Rule("equation", parts, constant, constant)


def _roundest(usual: float, low: float, high: float, is_log: bool) -> float:
    """The constant with the fewest digits, as a factor if the sum is one of logarithms."""
    if low <= 0 <= high:
        return 0.0
    middle = float(np.clip(usual, low, high))
    for digits in range(1, 16 if abs(middle) < 700 or not is_log else 0):
        constant = float(f"{np.exp(abs(middle)) if is_log else middle:.{digits}g}")
        if low <= (constant := np.sign(middle) * np.log(constant) if is_log else constant) <= high:
            return float(constant)
    return middle


def holds_but_for_rounding(rule: Rule, values: Floats, domains: Mapping[int, Domain]) -> bool:
    x = np.column_stack([replace(part, weight=1).of(values[:, part.column]) for part in rule.parts])
    rounding = _rounding(values, np.array(rule.columns), domains, rule.parts[0].is_log)
    low, high = _constants(x, rounding, np.array([part.weight for part in rule.parts]))
    return low <= high


def _rounding(values: Floats, columns: Ints, domains: Mapping[int, Domain], is_log: bool) -> Floats:
    """How far each cell, or its logarithm, may be from the number that it was rounded from."""
    half = np.tile([domains[j].step / 2 for j in columns], (len(values), 1))
    return half / np.maximum(values[:, columns] - half, half) if is_log else half
