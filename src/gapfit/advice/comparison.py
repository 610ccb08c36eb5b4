"""Whether the model is better than an older one, or than an existing score."""

import math

from gapfit.metrics.comparison import Comparison
from gapfit.metrics.uncertainty import Estimate
from gapfit.support.words import called, counted

ANSWERS = {
    "better": "Yes: it predicts better than {}.",
    "worse": "No: it predicts worse than {}.",
    "as good": "No: it predicts as well as {}, and no better.",
    "mixed": "In part: it beats {} in one score, and loses in the other.",
    "cannot tell": "These rows cannot tell whether it predicts better than {}.",
}
HEADING = "Is it better than what you have?"


def rival_name(comparison: Comparison) -> str:
    return called(comparison.name, "column") if comparison.name else "the other model"


def on_comparison(comparison: Comparison | None) -> list[str]:
    if comparison is None:
        return []

    def beside(score: str, difference: Estimate) -> str:
        value, low, high = (f"{own:+z.3f}" for own in difference[:3])
        ours, theirs = comparison.ours[score].value, comparison.theirs[score].value
        return f"{ours:.3f} against {theirs:.3f} (difference {value}, likely {low} to {high})"

    sentences = [
        ANSWERS[comparison.answer].format(rival_name(comparison)),
        f"Its log loss is {beside('log_loss', comparison.log_loss)}; lower is better.",
    ]
    if not math.isnan(comparison.auc.value):
        sentences.append(f"Its AUC is {beside('auc', comparison.auc)}; higher is better.")
    if comparison.is_converted:
        sentences.append("That score is no risk, so a logistic curve turned it into one.")
    if comparison.left_out:
        sentences.append(f"Both leave out {counted(comparison.left_out, 'row')} without a score.")
    return sentences
