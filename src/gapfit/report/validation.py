"""A validation's files: report.html with its figures, metrics.json, subgroups.csv and model/."""

import json
from pathlib import Path

from gapfit.advice.validation import AdvisedScreening, AdvisedValidation
from gapfit.report.charts import performance
from gapfit.report.charts.subgroups import subgroups
from gapfit.report.drawing.canvas import house_style
from gapfit.report.drawing.chart import Chart
from gapfit.report.files import write_page
from gapfit.report.listings import new_rows, scores
from gapfit.tables.write.spreadsheet import to_csv
from gapfit.validation.records import Screening, Validation


def write_validation(result: AdvisedValidation | AdvisedScreening, folder: Path) -> None:
    is_labelled = isinstance(result, Validation)
    with house_style():
        charts = _charts(result) if isinstance(result, Validation) else _spread(result)
    template = "validation.html" if is_labelled else "screening.html"
    write_page(folder, template, charts, validation=result, scores=scores, new_rows=new_rows)
    (folder / "subgroups.csv").write_bytes(to_csv(result.subgroups))
    text = json.dumps(result.scores, indent=2, ensure_ascii=False)
    (folder / "metrics.json").write_bytes(f"{text}\n".encode())
    if result.recalibrated:
        result.recalibrated.save(folder / "model")


def _charts(validation: Validation) -> dict[str, list[Chart]]:
    found, new, rival = (
        (validation.performance, "these rows"),
        validation.recalibration,
        validation.comparison,
    )
    after = (new.judged.performance, "recalibrated") if new else found
    return {
        "predictions": [
            *performance.calibration(*found),
            *performance.confusion(*found),
            *performance.roc(*found),
            *performance.precision_recall(*found),
        ],
        "thresholds": [
            *performance.decision_curve(*(after if validation.usable == "copy" else found))
        ],
        "subgroups": [*subgroups(validation.judged.groups, found[0])],
        "against": [*performance.decision_curve(rival.ours, found[1], rival.theirs)]
        if rival
        else [],
        "recalibration": [
            *performance.calibration(*after, "calibration_after"),
            *subgroups(new.judged.groups, after[0], "_after"),
        ]
        if new
        else [],
    }


def _spread(screening: Screening) -> dict[str, list[Chart]]:
    classes, k = screening.model.schema.classes, screening.focus
    threshold = screening.threshold if len(classes) == 2 else None
    return {"risks": [*performance.spread(screening.probabilities[:, k], classes[k], threshold)]}
