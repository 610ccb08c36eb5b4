"""How predictions did: key figures, scores and thresholds."""

from collections.abc import Mapping, Sequence

from gapfit.metrics.comparison import Comparison
from gapfit.metrics.performance import Performance
from gapfit.metrics.subgroups import Subgroup
from gapfit.report import glossary
from gapfit.report.formats import NO_FIGURE, column_name, score, short, span
from gapfit.report.listings.listing import KeyFigure, Listing, Noted
from gapfit.study.records import Choice
from gapfit.support.words import called

THRESHOLDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def with_interval(name: str, ends: Sequence[float]) -> Noted:
    """`ends` begin with the value, its low and its high."""
    value, low, high = (score(end, name) for end in ends[:3])
    return Noted(value, span(low, high))


def key_figure(label: str, name: str, found: Performance, meaning: str = "") -> KeyFigure:
    meaning = meaning or glossary.score(name, found)[1]
    return KeyFigure(label, *with_interval(name, found[name]), meaning)


def answers(found: Performance) -> list[KeyFigure]:
    """What the error rate hides: how many of a class are found, and how often that is right."""
    if found.thresholds is None:
        return [key_figure("Found, by class", "balanced_accuracy", found)]
    return [key_figure("Found", "sensitivity", found), key_figure("Alarms right", "ppv", found)]


def key_figures(choice: Choice) -> list[KeyFigure]:
    expected = choice.expected.set_index("score")

    def promised(label: str, name: str) -> KeyFigure:
        ends = with_interval(name, list(expected.loc[name].to_numpy()))
        return KeyFigure(label, *ends, glossary.SCORES[name][1])

    figures = [promised("Errors on new rows", "error_rate"), *answers(choice.held_out)]
    figures += [promised("Log loss on new rows", "log_loss")]
    if choice.tested:
        meaning = "on the test table, which had no say in the choice"
        figures += [key_figure("Test errors", "error_rate", choice.tested, meaning)]
    return figures


def all_scores(columns: Mapping[str, Performance | None], with_rates: bool = True) -> Listing:
    """A column for each set of predictions. The first one names the class."""
    given = {title: found for title, found in columns.items() if found}
    first = next(iter(given.values()))
    same_class = all(found.focus == first.focus for found in given.values())
    hidden = [] if with_rates and same_class else [*glossary.OF_ONE_CLASS]
    if len(first.counts) > 2:
        hidden.append("balanced_accuracy")  # it is the mean sensitivity
    rows = [
        [
            Noted(*glossary.score(name, first)),
            *(with_interval(name, found[name]) for found in given.values()),
        ]
        for name in glossary.SCORES
        if name not in hidden
    ]
    return Listing(["Score", *(Noted(title, "95% interval") for title in given)], rows, 1)


def class_rates(found: Performance) -> Listing:
    rows = [
        [called(name, "class", quotes=False), f"{count:,}", *(score(s, "rate") for s in shares)]
        for name, count, *shares, _ in found.rates.itertuples(index=False)
    ]
    return Listing(["Class", "Rows", "Observed", "Expected"], rows, 1)


def thresholds(found: Performance) -> Listing:
    assert found.thresholds is not None
    table, own = found.thresholds, found.at_threshold["threshold"]
    is_useful = table["threshold"].isin(THRESHOLDS) & (table["found"] > 0)
    is_useful &= table["threshold"] >= min(found["observed_rate"].value / 8, 0.1)
    table = table[is_useful | (table["threshold"] == own)]
    rows = [
        [
            f"{short(100 * row['threshold'])}%",
            *(f"{row[name]:,.0f}" for name in ("found", "missed", "false_alarms")),
            *(score(row[name], name) for name in ("ppv", "npv")),
        ]
        for _, row in table.iterrows()
    ]
    header: list[str | Noted] = ["Act from", "Found", "Missed", "False alarms"]
    header += [Noted("PPV", "alarms right"), Noted("NPV", "all-clears right")]
    return Listing(header, rows, 1, marked=[table["threshold"].tolist().index(own)])


def subgroups(groups: Sequence[Subgroup], found: Performance) -> Listing:
    names = ["observed_rate", "expected_rate", "positive_rate", "error_rate", "log_loss", "auc"]
    if found.thresholds is not None:
        names += ["sensitivity", "specificity", "calibration_slope"]
    rows: list[list[str | Noted]] = []
    for group in groups:
        note, own = f"risks {group.risks}" * group.is_off, group.estimates
        rows.append([Noted(f"{column_name(group.by)}: {group.name}", note), f"{group.rows:,}"])
        rows[-1] += [with_interval(name, own[name]) if own else NO_FIGURE for name in names]
    header: list[str | Noted] = ["Subgroup", "Rows"]
    header += [Noted(*glossary.score(name, found)) for name in names]
    return Listing(header, rows, 1, marked=[row for row, g in enumerate(groups) if g.is_off])


def differences(comparison: Comparison) -> Listing:
    rows: list[list[str | Noted]] = [
        [
            glossary.SCORES[name][0],
            *(with_interval(name, own[name]) for own in (comparison.ours, comparison.theirs)),
            with_interval(name, difference),
        ]
        for name, difference in {"log_loss": comparison.log_loss, "auc": comparison.auc}.items()
    ]
    titles = "This model", "What you have", "Difference"
    return Listing(["Score", *(Noted(title, "95% interval") for title in titles)], rows, 1)
