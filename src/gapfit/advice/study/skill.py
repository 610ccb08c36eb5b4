"""The verdict's first part: how good the model is, in the user's classes and counts."""

import math

import numpy as np

from gapfit.study.records import Choice
from gapfit.study.splits import CrossValidation
from gapfit.support.arrays import Floats
from gapfit.support.words import called, counted
from gapfit.tables.table import Schema

NEAR_PERFECT = 0.25  # of the prior's loss: about 4% errors between even classes


def has_skill(choice: Choice) -> bool:
    prior = choice.prior
    return prior.standing == "worse" and bool(choice.expected["value"][0] < prior.log_loss)


def is_near_perfect(choice: Choice) -> bool:
    return bool(choice.expected["value"][0] < NEAR_PERFECT * choice.prior.log_loss)


def is_missing_most(choice: Choice, schema: Schema) -> bool:
    """Whether, of two classes, most rows of the positive one go unfound."""
    own = _confusion(choice, schema)[schema.positive]
    return len(own) == 2 and bool(own[schema.positive] < own.sum() / 2)


def how_good(choice: Choice, cv: CrossValidation) -> list[str]:
    schema = cv.data.schema
    confusion = _confusion(choice, schema)
    sizes = confusion.sum(axis=1)
    (loss, _, _), (errors, low, high) = choice.expected[["value", "low", "high"]].to_numpy()
    losses = f"log loss {loss:.3f} against {choice.prior.log_loss:.3f}; lower is better"
    likely = _likely(low, high)
    if high - low > 0.5:
        likely = "the table is too small or too changeable to give a range"
    sentences = [
        f"Expect {errors:.1%} errors on new rows ({likely}).",
        f"Always answering {called(schema.classes[sizes.argmax()], 'class')} gives "
        f"{1 - sizes.max() / sizes.sum():.1%} errors.",
        cases_found(confusion, schema),
        *_cost(choice, confusion, schema),
    ]
    guessing = "guessing from the class sizes"
    if has_skill(choice):
        sentences.append(f"Its probabilities beat {guessing} ({losses}).")
    elif loss < choice.prior.log_loss:
        doubt = f"its lead over {guessing} may be chance"
        sentences.insert(0, f"The model shows no skill that can be trusted: {doubt} ({losses}).")
    else:
        sentences.insert(0, f"The model shows no skill: it does not beat {guessing} ({losses}).")
    if cv.is_forward:
        sentences.append("These figures come from predicting later rows from earlier ones.")
    if tested := choice.tested:
        errors, low, high = tested["error_rate"][:3]
        auc = "" if math.isnan(tested["auc"].value) else f", AUC {tested['auc'].value:.2f}"
        sentences.append(
            f"On the test table's {counted(tested.rows, 'row')} it makes {errors:.1%} errors "
            f"({_likely(low, high)}; log loss {tested['log_loss'].value:.3f}{auc})."
        )
    return sentences


def _confusion(choice: Choice, schema: Schema) -> Floats:
    """Held-out rows, as (actual, predicted)."""
    return choice.held_out.confusion["rows"].to_numpy(float).reshape(len(schema.classes), -1)


def cases_found(confusion: Floats, schema: Schema) -> str:
    sizes, hits = confusion.sum(axis=1), confusion.diagonal()
    k = schema.positive
    if len(sizes) > 2:
        k = int(np.argmin(np.where(sizes > 0, hits / np.maximum(sizes, 1e-9), np.inf)))
    name, rows, found = called(schema.classes[k], "class"), round(sizes[k]), round(hits[k])
    if not found:
        return f"It finds none of the {counted(rows, 'row')} of {name}."
    if len(sizes) > 2 and found == rows:
        return "It finds every row of every class."
    if len(sizes) > 2:
        return f"It does worst on {name}: it finds {found:,} of its {counted(rows, 'row')}."
    return (
        f"Of {counted(rows, 'row')} of {name}, it finds {found:,} and misses {rows - found:,}, "
        f"with {counted(round(confusion[1 - k, k]), 'false alarm')}."
    )


def _cost(choice: Choice, confusion: Floats, schema: Schema) -> list[str]:
    evaluate, k = choice.trial.settings.evaluate, schema.positive
    if len(confusion) > 2 or (evaluate.cutoff == 0.5 and evaluate.miss_cost is None):
        return []
    positive = called(schema.classes[k], "class")
    rule = f"It answers {positive} from a probability of {evaluate.cutoff:.1%}."
    if evaluate.miss_cost is None:
        return [rule]
    per_100 = 100 * confusion / confusion.sum()
    own = evaluate.miss_cost * per_100[k, 1 - k] + per_100[1 - k, k]
    return [
        rule,
        f"With a miss worth {evaluate.miss_cost:g} false alarms, expect a cost of {own:.1f} for "
        f"100 rows; treating all costs {per_100[1 - k].sum():.1f}, and treating none "
        f"{evaluate.miss_cost * per_100[k].sum():.1f}.",
    ]


def _likely(low: float, high: float) -> str:
    digits = int(high - low < 0.03)  # whole percents would hide a narrow range
    return f"likely {low:.{digits}%} to {high:.{digits}%}"
