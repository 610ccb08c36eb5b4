"""A validation's files: report.html with its figures, metrics.json, subgroups.csv and model/."""

import json
from pathlib import Path

from gapfit.advice.validation import AdvisedValidation
from gapfit.report.charts import performance
from gapfit.report.charts.subgroups import subgroups
from gapfit.report.drawing.canvas import house_style
from gapfit.report.files import write_page
from gapfit.report.listings import new_rows, scores
from gapfit.tables.write.spreadsheet import to_csv


def write_validation(validation: AdvisedValidation, folder: Path) -> None:
    found, new = (validation.performance, "these rows"), validation.recalibration
    after = (new.held_out, "recalibrated") if new else None
    with house_style():
        charts = {
            "predictions": [
                *performance.calibration(*found),
                *performance.confusion(*found),
                *performance.roc(*found),
                *performance.precision_recall(*found),
            ],
            "thresholds": [*performance.decision_curve(*(after or found))],
            "subgroups": [*subgroups(validation)],
        }
        if after:
            charts["recalibration"] = [*performance.calibration(*after, "calibration_after")]
    write_page(
        folder, "validation.html", charts, validation=validation, scores=scores, new_rows=new_rows
    )
    (folder / "subgroups.csv").write_bytes(to_csv(validation.subgroups))
    text = json.dumps(validation.scores, indent=2, ensure_ascii=False)
    (folder / "metrics.json").write_bytes(f"{text}\n".encode())
    if new:
        new.model.save(folder / "model")
