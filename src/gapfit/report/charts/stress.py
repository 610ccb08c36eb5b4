"""The missingness sweep: loss and recovery against the share of cells hidden, by mechanism."""

from collections.abc import Iterator

from gapfit.report.drawing import palette, scales
from gapfit.report.drawing.sheet import Chart, Sheet
from gapfit.study.records import Study

MECHANISMS = {
    "mcar": "any cell is as likely to go as any other",
    "mar": "cells go by the value in another column",
    "mnar": "cells go by their own value",
}
PANELS = {
    "cv_log_loss": ("held-out log loss", 160),
    "recovery_error": ("error in hidden numbers, in standard deviations", 100),
    "recovery_wrong": ("hidden categories filled wrongly", 100),
}


def stress(study: Study) -> Iterator[Chart]:
    if study.stress is None:
        return
    whole = study.stress
    looks = {name: palette.of_strategy(name) for name in sorted(set(whole["strategy"]))}
    for mechanism, meaning in MECHANISMS.items():
        table = whole[whole["mechanism"] == mechanism].sort_values(["strategy", "share"])
        if table.empty:
            continue
        sheet = Sheet(f"More gaps under {mechanism}", meaning)
        sheet.legend(looks.items())
        for column, (label, height) in PANELS.items():
            if whole[column].isna().all():
                continue
            axes = sheet.panel(height, label)
            for name, line in table.groupby("strategy"):
                axes.plot(line["share"], line[column], linewidth=1.2, **looks[str(name)])
            # Every mechanism gets the same frame, so that they can be compared by eye.
            shares, values = whole["share"], whole[column]
            axes.update_datalim([(shares.min(), values.min()), (shares.max(), values.max())])
            axes.margins(y=0.08)
            scales.percent(axes.xaxis)
            if column == "recovery_wrong":
                scales.percent(axes.yaxis)
        sheet.x_label("share of observed cells hidden")
        yield sheet.chart(
            f"stress_{mechanism}",
            "Lower is better; where the top panel's lines cross, the ranking changes. Below it is "
            "how far each strategy's fills were from the cells that were hidden.",
            table,
        )
