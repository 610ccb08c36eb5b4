# mypy: ignore-errors
"""Find the pairs of columns that explain what single columns leave over."""

import numpy as np

from gapfit.study.forms.priors import Part, T
from gapfit.terms.curve import Curve
from gapfit.terms.design import parts_of, unscaled_matrix
from gapfit.terms.levels import Levels
from gapfit.terms.pair import Pair

FACTORS = (0.01, 0.04, 0.15, 0.6)


def best_pairs(evidence, count):
    rows = evidence.sample.rows
    sides, spectra, strengths = [], [], []
    for term, part in zip(evidence.terms, parts_of(evidence.terms), strict=False):
        if isinstance(term, Curve | Levels):
            strengths.append(
                (
                    -float(
                        (evidence.theta[:, part] ** 2 @ evidence.squares[:, part].sum(axis=0)).sum()
                    ),
                    term.column,
                    term,
                    part,
                )
            )
    for _, _, term, part in sorted(sorted(strengths)[: T["top"]], key=lambda s: s[1]):
        if isinstance(term, Levels):
            keep = np.sort(
                np.argsort(-evidence.squares[:, part].sum(axis=0).round(6), kind="stable")[
                    : T["QL"] if term.width > 2 else 1
                ]
            )
            s = np.full(len(keep), 2.0 if term.width > 2 else 4.0)
        elif term.width == 1:
            keep, s = np.arange(1), np.full(1, 4.0)
        else:
            keep = np.arange(1, min(term.width, T["Q"] + 1))
            s = keep ** -T["pp"]
            s = 2 * s / s.sum()
            if T["pline"]:
                keep = np.append(0, keep)
                s = np.append(
                    T["pline"] / max(evidence.squares[:, part.start].mean(), 0.01),
                    (1 - T["pline"]) * s,
                )
        sides.append(term.keeping(keep))
        spectra.append(s)
    if len(sides) < 2:
        return [], []
    u = unscaled_matrix(sides, rows)
    w = evidence.curvatures.sum(axis=1) if T["pk"] else evidence.weights
    centers = (w @ u / w.sum()).round(4)
    u -= centers
    squares = u * u
    pulls = np.array([(u.T * r) @ u for r in evidence.residuals.T]) ** 2
    info = np.array([(squares.T * c) @ squares for c in evidence.curvatures.T])
    prior = np.outer(*[np.concatenate(spectra)] * 2)
    parts = parts_of(sides)
    starts = [p.start for p in parts]
    gains = []
    for factor in FACTORS:
        d = factor * prior
        gain = (
            (pulls * d / (1 + d * info)).sum(axis=0)
            - evidence.copies * np.log1p(d * info).sum(axis=0)
        ) / 2
        gains.append(np.add.reduceat(np.add.reduceat(gain, starts, 0), starts, 1))
    gain, which = np.triu(np.max(gains, axis=0), 1), np.argmax(gains, axis=0)
    known = {t.sources for t in evidence.terms}
    pairs, priors, tried = [], [], 0
    residuals, curvatures = evidence.residuals.copy(), evidence.curvatures
    J = curvatures.shape[1]
    grid = 0.003 * 2.0 ** np.arange(11)
    order = np.argsort(-gain.round(6), axis=None, kind="stable")
    for a, b in zip(*np.unravel_index(order, gain.shape), strict=True):
        if gain[a, b] < T["gain0"] or len(pairs) == count or tried == T["tries"] * count:
            break
        if (sides[a].column, sides[b].column) in known:
            continue
        tried += 1
        s = prior[parts[a], parts[b]].ravel()
        x = (u[:, parts[a], None] * u[:, None, parts[b]]).reshape(len(u), -1) * np.sqrt(s)
        mains = np.column_stack([np.ones(len(u)), u[:, parts[a]], u[:, parts[b]]])
        c = curvatures.mean(axis=1)
        wm = mains.T * c
        ridge = np.append(0, 1 / (T["mainv"] * np.append(spectra[a], spectra[b])))
        A = wm @ mains + np.diag(ridge)
        B = wm @ x
        co = np.linalg.solve(A, B)
        lam, vec = np.linalg.eigh((x.T * c) @ x - B.T @ co)
        g = residuals.T @ x @ vec
        dl = 1 + grid[:, None] * lam
        exact = ((g**2).sum(axis=0) * grid[:, None] / dl - evidence.copies * J * np.log(dl)).sum(axis=1) / 2
        best = exact.argmax()
        if exact[best] < T["gain"] / (1 + T["fdr"] * (len(pairs) + sum(len(k) > 1 for k in known))):
            continue
        if T["greedy"]:
            t = vec @ (g * grid[best] / dl[best]).T
            residuals -= T["greedy"] * c[:, None] * (x @ t - mains @ (co @ t))
        firsts, seconds = np.indices((sides[a].width, sides[b].width)).reshape(2, -1)
        both = np.append(centers[parts[a]], centers[parts[b]])
        pairs.append(
            Pair(
                sides[a].column,
                (sides[a], sides[b]),
                tuple(both.tolist()),
                tuple(firsts.tolist()),
                tuple((seconds + sides[a].width).tolist()),
            )
        )
        priors.append([Part("pair", s, grid[best])])
        if T["two"]:
            r = s ** T["two"]
            priors[-1].append(Part("pair2", r * s.sum() / r.sum(), grid[best] / 3))
    return pairs, priors
