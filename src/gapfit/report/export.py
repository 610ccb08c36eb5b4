"""The pages of `gapfit export`: a calculator, and a score of points."""

from dataclasses import asdict
from itertools import chain

from gapfit.advice.export import rounding_cost
from gapfit.export.formula import formula_of, number_codes
from gapfit.export.points import Points
from gapfit.model.card import number
from gapfit.model.model import Model
from gapfit.model.predictions import output_names
from gapfit.report.files import rendered
from gapfit.report.formats import class_name, column_name
from gapfit.support.words import percent
from gapfit.tables.cells.spelling import NUMERIC_GAPS, fold


def calculator_page(model: Model) -> bytes:
    formula = formula_of(model)
    columns = [
        {"name": column_name(own.name), "fill": fill, "codes": [*chain(*number_codes(own))]}
        | {key: getattr(own, key) for key in ("levels", "unit", "span", "clip", "softness")}
        | {"isCheckbox": own.is_checkbox, "words": sorted({*NUMERIC_GAPS, *map(fold, own.missing)})}
        for own, fill in zip(model.schema.columns, formula.fills, strict=True)
    ]
    data = {
        "columns": columns,
        "classes": list(map(class_name, output_names(model.schema))),
        "baselines": formula.baselines,
        "summands": [[asdict(own) for own in output] for output in formula.summands],
    }
    return rendered("calculator.html", {}, model=model, data=data, number=number)


def points_page(model: Model, points: Points) -> bytes:
    cost = rounding_cost(points)
    return rendered("points.html", {}, model=model, points=points, cost=cost, percent=percent)
