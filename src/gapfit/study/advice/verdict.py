"""The evidence in three plain sentences: the strategy, what to expect, the solver."""

from gapfit.study.ranking.yardsticks import BOOSTING, PRIOR
from gapfit.study.records import Choice, Contrast
from gapfit.study.scoring.score import Trial
from gapfit.support.words import counted, listed

EXACT = 1e-6  # the gap within which a solver has reached the optimum itself
CLOSE = 0.05  # of the log loss: a wider difference may be unproven, but is not worth the risk


def verdict(choice: Choice, has_gaps: bool, swept: tuple[str, ...]) -> str:
    return " ".join([_strategy(choice, has_gaps, swept), _expectation(choice), _solver(choice)])


def no_verdict(first: Trial) -> str:
    own = f"{first.candidate.strategy} and {first.candidate.solver}"
    return f"No candidate gave a usable model. With {own}, {first.fit.reason}."


def _strategy(choice: Choice, has_gaps: bool, swept: tuple[str, ...]) -> str:
    chosen, *others = choice.strategies
    values = choice.trial.settings.as_cells()
    tuned = [f"{key}={_typed(values[key])}" for key in swept]
    at = f" with {listed(tuned)}" if tuned else ""
    loss = f"cross-validated log loss {choice.trial.figure('cv_log_loss'):.3f}"
    if not has_gaps:
        return f"The table has no gaps, so the strategy makes no difference ({loss}{at})."
    if not others:
        return f"Only {chosen.name} was scored ({loss}{at})."
    tied = [other.name for other in others if other.standing != "worse"]
    worse = [other for other in others if other.standing == "worse"]
    clauses = [f"Use {chosen.name}{at} ({loss})"]
    if tied:
        margin = max(CLOSE * chosen.log_loss, 0.01)
        close = [c for c in others if c.name in tied and c.difference <= margin]
        simplest = min([chosen, *close], key=lambda contrast: contrast.complexity).name
        also = "" if simplest == chosen.name else f", so {simplest}, the simplest, would also do"
        rivals = f"the other {len(tied)}" if len(tied) > 4 and not worse else listed(tied, 5)
        clauses.append(f"{rivals} cannot be told apart from it{also}")
    if worse:
        margins = [f"{c.name} (by {_margin(c)})" for c in worse]
        clauses.append(f"{listed(margins, 4)} {'is' if len(worse) == 1 else 'are'} worse")
    return "; ".join(clauses) + "."


def _expectation(choice: Choice) -> str:
    loss, errors = choice.expected["value"]
    yardsticks = {contrast.name: contrast for contrast in choice.yardsticks}
    prior, boosting = yardsticks[PRIOR], yardsticks.get(BOOSTING)
    relation = {"worse": "beats", "tied": "cannot be told apart from", "better": "is worse than"}
    standing = "tied" if prior.standing == "worse" and loss >= prior.log_loss else prior.standing
    threshold = choice.model.threshold
    is_moved = threshold != 0.5 and len(choice.model.schema.classes) == 2
    at = f" at a threshold of {threshold:g}" if is_moved else ""
    sentence = (
        f"On new rows, allowing for the choice, expect {errors:.1%} errors{at} and a log loss of "
        f"{loss:.3f}, which {relation[standing]} always answering the commonest class "
        f"(log loss {prior.log_loss:.3f})"
    )
    if boosting and boosting.standing == "better":
        sentence += (
            f"; gradient boosting gets {boosting.log_loss:.3f}, so a linear model is the limit"
        )
    return sentence + "."


def _solver(choice: Choice) -> str:
    own, reason = choice.trial.candidate, choice.trial.fit.reason
    converged = [trial for trial in choice.solvers if trial.fit.status == "converged"]
    if not converged:
        return f"No solver reached an optimum; the model comes from {own.solver}: {reason}."
    exact = [trial for trial in converged if trial.figure("optimality_gap") <= EXACT]
    least = min(exact or converged, key=lambda trial: trial.figure("work"))
    if len(choice.solvers) == 1:
        return (
            f"The {own.solver} solver converged in {counted(int(least.figure('epochs')), 'epoch')}."
        )
    source = "" if least is choice.trial else f"; the model comes from {own.solver}, the most exact"
    return (
        f"Of the solvers, {least.candidate.solver} reaches the optimum with least work "
        f"({least.figure('work'):.0f} passes over the rows){source}."
    )


def _typed(value: object) -> str:
    """As on the command line."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def _margin(contrast: Contrast) -> str:
    digits = 3 if contrast.low >= 0.001 else 4
    by, low, high = (f"{x:.{digits}f}" for x in (contrast.difference, contrast.low, contrast.high))
    return f"{by}, 95% interval {low} to {high}"
