"""What a sweep adds to a study."""

from dataclasses import replace

import pandas as pd

from gapfit.study.fitting.records import Fit
from gapfit.study.ranking.evidence import contrast_strategies
from gapfit.study.records import Lead
from gapfit.study.trial import Trial


def lightened(trial: Trial) -> Trial:
    """The trial without its predictions and history."""
    fit = trial.fit
    return replace(trial, fit=Fit(fit.candidate, fit.status, fit.reason, fit.is_separable))


def deciding_keys(peers: list[Trial], swept: tuple[str, ...]) -> tuple[str, ...]:
    """The swept keys that made a difference to the winner."""
    winner, deciding = peers[0].settings.flat(), set()
    for peer in peers if swept else []:
        changed = [key for key, value in peer.settings.flat().items() if value != winner[key]]
        if len(changed) == 1 and peer.row["cv_log_loss"] != peers[0].row["cv_log_loss"]:
            deciding.add(changed[0])
    return tuple(key for key in swept if key in deciding)


def stress_test(trials: list[Trial], test_ratio: float) -> tuple[pd.DataFrame, list[Lead]]:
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
    leads = [_lead(mechanism, by_share, test_ratio) for mechanism, by_share in best.items()]
    return table.astype(dict.fromkeys(figures, float)), leads


def _lead(mechanism: str, by_share: dict[float, dict[str, Trial]], test_ratio: float) -> Lead:
    leaders = {share: next(iter(by_name)) for share, by_name in by_share.items()}
    (_, first), *later = leaders.items()

    def is_beaten(share: float) -> bool:
        contrasts = contrast_strategies(list(by_share[share].values()), test_ratio)
        return not any(own.name == first and own.standing != "worse" for own in contrasts)

    return Lead(mechanism, leaders, [share for share, _ in later if is_beaten(share)])
