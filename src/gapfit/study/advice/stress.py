"""What a sweep over hidden cells says about the choice of strategy."""

import pandas as pd

from gapfit.study.ranking.evidence import contrast_strategies
from gapfit.study.scoring.score import Trial
from gapfit.support.words import listed

MECHANISMS = {"mcar": "at random", "mar": "by another column", "mnar": "by their own value"}


def stress_test(trials: list[Trial], test_ratio: float) -> tuple[pd.DataFrame, str]:
    """Each strategy's best row by mechanism and share, and where the lead changes hands."""
    best: dict[str, dict[float, dict[str, Trial]]] = {}
    for trial in trials:
        if trial.losses:
            ampute = trial.settings.ampute
            at_share = best.setdefault(ampute.mechanism, {}).setdefault(ampute.share, {})
            at_share.setdefault(trial.candidate.strategy, trial)
    figures = ("cv_log_loss", "recovery_error", "recovery_wrong")
    rows = [
        (mechanism, share, name, *(trial.row.get(figure) for figure in figures))
        for mechanism, by_share in best.items()
        for share, by_name in by_share.items()
        for name, trial in by_name.items()
    ]
    table = pd.DataFrame(rows, columns=["mechanism", "share", "strategy", *figures])
    summary = " ".join(
        _story(mechanism, by_share, test_ratio) for mechanism, by_share in best.items()
    )
    return table.astype(dict.fromkeys(figures, float)), summary


def _story(mechanism: str, by_share: dict[float, dict[str, Trial]], test_ratio: float) -> str:
    leaders = {share: next(iter(by_name)) for share, by_name in by_share.items()}
    (_, first), *later = leaders.items()
    changes, beaten, leader = [], [], first
    for share, name in later:
        if name != leader:
            changes.append(f"{name} at {share:.0%}")
        leader = name
        contrasts = contrast_strategies(list(by_share[share].values()), test_ratio)
        if not any(c.name == first and c.standing != "worse" for c in contrasts):
            beaten.append(f"{share:.0%}")
    opening = f"Under {mechanism}, which hides cells {MECHANISMS[mechanism]}"
    if not changes:
        return f"{opening}, {first} leads at every share."
    sure = f"is clearly worse at {listed(beaten)}" if beaten else "stays within noise of the lead"
    return f"{opening}, the lead passes from {first} to {listed(changes)}; {first} {sure}."
