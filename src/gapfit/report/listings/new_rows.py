"""What only a validation has: the promise beside its scores, and shifted columns."""

from functools import partial

from gapfit.advice.validation import CHANGES
from gapfit.report import glossary
from gapfit.report.formats import column_name, score, short, span
from gapfit.report.listings.listing import Formats, KeyFigure, Listing, Noted, of_frame
from gapfit.report.listings.scores import answers, key_figure
from gapfit.support.words import called
from gapfit.validation.records import Check, Screening, Validation

MOST_COLUMNS = 200


def key_figures(validation: Validation) -> list[KeyFigure]:
    found, promise = validation.performance, validation.model.promise

    def beside_promise(name: str) -> KeyFigure:
        label, meaning = glossary.score(name, found)
        is_as_promised = name == "log_loss" or found.threshold == validation.model.threshold
        if is_as_promised and (own := getattr(promise, name, None)):
            meaning += f" (promised: {span(score(own.low, name), score(own.high, name))})"
        return key_figure(label, name, found, meaning)

    name = called(found.schema.classes[found.focus], "class")
    rate = f"share that is {name} (expected: {score(found['expected_rate'].value, 'rate')})"
    return [
        key_figure("Observed rate", "observed_rate", found, rate),
        beside_promise("error_rate"),
        *answers(found),
        beside_promise("log_loss"),
    ]


def shifts(validation: Check) -> Listing:
    shown = sorted(validation.shifts, key=lambda shift: not shift.problem)[:MOST_COLUMNS]
    rows: list[list[str | Noted]] = [
        [
            Noted(column_name(shift.column), CHANGES.get(shift.problem, "")),
            *(score(share, "rate") for share in (shift.gaps_before, shift.gaps_now)),
            *(short(mean, 4) for mean in (shift.mean_before, shift.mean_now)),
        ]
        for shift in shown
    ]
    times = [Noted(what, when) for what in ("Gaps", "Mean") for when in ("in training", "here")]
    marked = [row for row, shift in enumerate(shown) if shift.problem]
    return Listing(["Column", *times], rows, 1, len(validation.shifts) - len(rows), marked)


def predicted(screening: Screening) -> Listing:
    formats: Formats = {"by": str, "subgroup": str, "rows": "{:,}".format}
    formats |= dict.fromkeys(["expected_rate", "positive_rate"], partial(score, name="rate"))
    return of_frame(screening.subgroups, formats, 2, MOST_COLUMNS)
