# mypy: ignore-errors
"""What is expected of a term before any label is seen.

A term's weights are a sum of independent normal parts. A part has a spectrum, which is the variance
that it gives each of the term's columns, up to one factor that the data set.
"""

from typing import NamedTuple

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.terms.contract import Term
from gapfit.terms.curve import Curve
from gapfit.terms.levels import Levels

T = {
    "smooth": 1.0,
    "sp": 2.0,
    "rough": 2.0,
    "floor": 0.1,
    "v0": 0.1,
    "v1": 0.03,
    "nu": 1.0,
    "mean": -1,
    "eps": 0.2,
    "outer": 4,
    "inner": 3,
    "codes": 0,
    "lev": 1.0,
    "Q": 6,
    "QL": 8,
    "top": 20,
    "gain": 4,
    "add": 8,
    "prounds": 2,
    "pouter": 2,
    "pp": 2.0,
    "most": 16,
    "perclass": 1,
    "cap": 400,
    "pnu": 1.0,
    "tol": 1e-4,
    "l2": 1.0,
    "pline": 0,
    "keep": 0,
    "two": 0,
    "levkind": "line",
    "final": 0.2,
    "pin": 3,
    "pk": 0,
}


class Part(NamedTuple):
    kind: str  # parts of one kind are expected to have similar factors
    spectrum: Floats
    factor: float  # a first guess


def parts_for(term: Term, variances: Floats) -> list[Part]:
    """`variances` are those of the term's columns."""
    if isinstance(term, Levels):
        return [Part(T["levkind"], np.full(term.width, 2.0 * T["lev"]), T["v0"])]
    if not isinstance(term, Curve):
        return [Part("flag", np.full(term.width, 4.0), T["v1"])]
    waves = np.array(term.waves)
    line = Part(
        "line",
        (waves == 0) / max(variances[0], T["floor"] ** 2 if len(waves) > 1 else 0.25 / T["lev"]),
        T["v0"],
    )
    if len(waves) == 1:
        return [line]
    smooth = (waves > 0) / (T["smooth"] + waves**2.0) ** T["sp"]
    rough = (waves > 0) / np.maximum(np.sin(np.pi * waves / 2 / len(waves)), 1e-9) ** T["rough"]
    parts = [
        line,
        Part("smooth", 2 * smooth / smooth.sum(), T["v1"]),
        Part("rough", 2 * rough / rough.sum(), T["v1"]),
    ]
    if T["codes"]:
        parts.append(Part("codes", 2 * (waves > 0) / (len(waves) - 1), T["codes"]))
    return parts

T.update(neutral=0, epow=0, mean=1e-3)
T.update(skew=0, eps=.1, final=.1, epow=.5, nu=2, v0=.3, v1=.06, gain0=1, tries=3, greedy=1, mainv=.3)
T.update(skew=1, spike=0, v0=.1, v1=.03, eps=.15, final=.15)
T.update(spike=3, rough=1.5, pp=1.5, lev=.6)
T.update(fdr=0, v1=.1, gain0=0.3)
