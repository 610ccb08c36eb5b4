"""Each solver's way to the optimum, on all training rows with the chosen strategy."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gapfit.model.predictions import output_names
from gapfit.report.drawing import marks, palette, scales
from gapfit.report.drawing.canvas import Canvas
from gapfit.report.drawing.chart import Chart
from gapfit.report.drawing.labels import fitted
from gapfit.report.drawing.limits import cut, largest
from gapfit.report.formats import class_name, for_display
from gapfit.study.fitting.records import History
from gapfit.study.fitting.train import COST_DECIMALS
from gapfit.study.records import Choice, Study

SMALLEST_GAP, LARGEST_GAP = 10.0**-COST_DECIMALS, 1e4
HEADROOM = 1.25  # times the starting cost; a solver that blows up leaves the frame


def convergence(choice: Choice) -> Iterator[Chart]:
    histories = _histories(choice)
    statuses = {trial.candidate.solver: trial.fit.status for trial in choice.solvers}
    table = pd.concat(
        pd.DataFrame({"solver": name, "epoch": h.epochs, "cost": h.costs, "gap": h.gaps})
        for name, h in histories.items()
    )
    ceiling = min(table["cost"].max(), HEADROOM * table["cost"].iloc[0])
    floor, gaps = table["cost"].min(), table["gap"].clip(SMALLEST_GAP, LARGEST_GAP)
    margin = max(ceiling - floor, 1e-3) / 20

    canvas = Canvas("The way to the lowest cost")
    looks = palette.by_name(histories)
    canvas.legend(
        (name if statuses[name] == "converged" else f"{name} ({statuses[name]})", look)
        for name, look in looks.items()
    )
    cost_axes = canvas.panel(170, "cost")
    cost_axes.set_ylim(floor - margin, ceiling + margin)
    gap_axes = canvas.panel(190, "gap to the lowest cost")
    scales.logarithmic(gap_axes, "y", gaps.min(), gaps.max())
    for name, history in histories.items():
        costs, gap = history.costs.clip(max=10 * ceiling), history.gaps.clip(SMALLEST_GAP)
        for axes, values in (cost_axes, costs), (gap_axes, gap):
            axes.plot(history.epochs, values, markevery=[-1], **looks[name])
    for axes in cost_axes, gap_axes:
        scales.epochs(axes, table["epoch"].max())
    canvas.x_label("epoch")
    yield canvas.chart(
        "convergence",
        "A marker shows where a solver stopped. The lower panel magnifies what is left to gain."
        + " An epoch of newton is more work than one of the others." * (len(histories) > 1),
        table,
    )


def theta_paths(study: Study, choice: Choice) -> Iterator[Chart]:
    fit, histories = choice.trial.fit, _histories(choice)
    assert fit.history and fit.design
    if fit.candidate.form != "linear":  # a curve's weights mean little one by one
        return
    classes, spread = output_names(study.cv.data.schema), fit.design.spread
    final = fit.history.thetas[-1, :, 1:] * spread
    outputs, terms = np.divmod(largest(abs(final).ravel(), len(palette.COLOURS)), len(spread))
    all_names = fit.names(for_display(study.cv.data.schema))
    names = [all_names[term] for term in terms]
    if len(classes) > 1:
        names = [
            f"{fitted(name, 200)} → {fitted(class_name(classes[output]), 100)}"
            for name, output in zip(names, outputs, strict=True)
        ]
    extent = max(abs(final).max(), 1e-6)

    canvas = Canvas("How θ settles")
    canvas.legend((name, palette.nth(n)) for n, name in enumerate(names))
    last, parts = max(history.epochs[-1] for history in histories.values()), []
    for solver, history in histories.items():
        paths = history.thetas[:, outputs, 1 + terms] * spread[terms]
        axes = canvas.panel(max(200 / len(histories), 62), solver)
        axes.locator_params("y", nbins=4)
        axes.axhline(0, **marks.GUIDE)
        for n, path in enumerate(paths.clip(-5 * extent, 5 * extent).T):
            axes.plot(history.epochs, path, markevery=[-1], linewidth=1.2, **palette.nth(n))
        axes.margins(y=0.1)
        scales.epochs(axes, last)
        steps = pd.DataFrame({"solver": solver, "epoch": history.epochs})
        parts.append(np.column_stack([steps, paths]))
    canvas.x_label("epoch")
    yield canvas.chart(
        "theta_paths",
        "Each line is a weight on its way from zero, per standard deviation if its column "
        "holds numbers. A solver that reaches the lowest cost levels off."
        + cut(len(names), final.size, "weights, the largest"),
        pd.DataFrame(np.vstack(parts), columns=["solver", "epoch", *names]).infer_objects(),
    )


def _histories(choice: Choice) -> dict[str, History]:
    return {
        trial.candidate.solver: trial.fit.history for trial in choice.solvers if trial.fit.history
    }
