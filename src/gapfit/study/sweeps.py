"""What a sweep adds to a study."""

from collections.abc import Iterator
from dataclasses import replace

from gapfit.study.fitting.records import Fit
from gapfit.study.scoring.score import Trial
from gapfit.study.settings import Settings
from gapfit.support.words import listed
from gapfit.tables.table import Finding


def lightened(trial: Trial) -> Trial:
    """The trial without its predictions and history."""
    fit = trial.fit
    return replace(trial, fit=Fit(fit.candidate, fit.status, fit.reason))


def ranked_apart(first: Settings, swept: tuple[str, ...]) -> Iterator[Finding]:
    values = first.as_cells()
    apart = ("seed", "data.", "split.", "evaluate.miss_cost")
    if keys := [key for key in swept if key.startswith(apart)]:
        yield Finding(
            "ranked_apart",
            f"Each value of {listed(keys)} is ranked apart. The verdict and the model are for "
            f"{listed([f'{key}={values[key]}' for key in keys])}.",
            "Their scores cannot be compared: one could win by luck, by a leak or by a lower cost.",
            "For another value's model, list that value first.",
        )


def deciding_keys(peers: list[Trial], swept: tuple[str, ...]) -> tuple[str, ...]:
    """The swept keys that made a difference to the winner."""
    winner, deciding = peers[0].settings.flat(), set()
    for peer in peers if swept else []:
        changed = [key for key, value in peer.settings.flat().items() if value != winner[key]]
        if len(changed) == 1 and peer.row["cv_log_loss"] != peers[0].row["cv_log_loss"]:
            deciding.add(changed[0])
    return tuple(key for key in swept if key in deciding)
