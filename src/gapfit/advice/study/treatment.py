"""The verdict's part on the gaps: how to treat them, and how sure that is."""

import numpy as np

from gapfit.impute.contract import filler_class, in_words
from gapfit.study.records import Choice, Contrast, Standing
from gapfit.support.words import called, listed
from gapfit.tables.table import Dataset

# Of one other treatment, and of several.
STANDINGS: dict[Standing, tuple[str, str]] = {
    "equivalent": ("would also do", "would also do"),
    "tied": ("is too close to call", "are too close to call"),
    "worse": ("is clearly worse", "are clearly worse"),
    "better": ("is clearly better", "are clearly better"),
}


def treatment(choice: Choice, data: Dataset) -> list[str]:
    doubtful = [
        called(column.name, "column")
        for column in data.schema.columns
        if column.doubtful or column.gap_codes
    ]
    doubt = [
        f"Some values in {listed(doubtful, 3)} may stand for gaps; the model allows for either."
    ] * bool(doubtful)
    if not np.isnan(data.train.values).any():
        return doubt or ["The table has no gaps, so their treatment makes no difference."]
    own, settings = choice.trial.candidate, choice.trial.settings
    words = in_words(own.method, settings.impute)
    sentences = [f"{words[0].upper()}{words[1:]} (impute.method={own.method})."]
    if own.indicator:
        sentences.append("Also tell the model which cells were missing (impute.indicator=true).")
    return [*sentences, *_rivals(choice), *_withheld(choice), *doubt]


def _rivals(choice: Choice) -> list[str]:
    own = choice.trial.candidate
    best_of: dict[str, Contrast] = {}
    for contrast in choice.strategies:
        rival = contrast.candidate
        if rival and rival.method != own.method and rival.form == own.form:
            best_of.setdefault(rival.method, contrast)
    clauses = []
    for standing, verbs in STANDINGS.items():
        if names := [name for name, rival in best_of.items() if rival.standing == standing]:
            key = f" (impute.method={names[0]})" if len(names) == 1 else ""
            clauses.append(f"{len(names)} {verbs[len(names) > 1]}{key}")
    return [f"Of the other treatments tried, {listed(clauses)}."] if clauses else []


def _withheld(choice: Choice) -> list[str]:
    """What it costs that the best candidate may not be saved, unless that is nothing."""
    best = next(c for c in choice.strategies if c.name == choice.best.candidate.strategy)
    if best.standing == "equivalent" or round(best.difference, 3) >= 0:
        return []
    method = choice.best.candidate.method
    lead = f"{method} scored best, with a log loss lower by {-best.difference:.3f}"
    if filler_class(method).can_be_saved:
        return [
            f"Filling by {lead}, but its model would hold your rows.",
            "To allow that, set impute.save_rows=true.",
        ]
    return [f"Your {lead}, but your own code is never saved in a model."]
