"""Verdicts and pages as MLflow may have them: without a subgroup's name that could be a person's.

Any column but a predictor may hold patients' codes, each with many rows. Such a subgroup, or a very
small one, is called by its row in subgroups.csv.
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from gapfit.advice.study.verdict import advised
from gapfit.advice.validation import AdvisedScreening, AdvisedValidation, advised_check
from gapfit.metrics.judgement import Judgement
from gapfit.metrics.subgroups import Subgroup
from gapfit.report.page import write_report
from gapfit.study.records import Study
from gapfit.tables.columns.bands import FEWEST_ROWS
from gapfit.tables.table import Schema
from gapfit.validation.records import Screening, Validation


def shared_study(study: Study) -> tuple[str, str] | None:
    """Its verdict and its page; None if they name nobody as they stand."""
    if not (choice := study.choice):
        return None
    groups = _renamed(choice.groups, study.cv.data.schema)
    if [own.name for own in groups] == [own.name for own in choice.groups]:
        return None
    shared = advised(replace(study, choice=replace(choice, groups=groups)))
    with TemporaryDirectory() as draft:
        write_report(shared, Path(draft))
        return shared.verdict, Path(draft, "report.html").read_text("utf-8")


def shared_check(facts: Validation | Screening) -> AdvisedValidation | AdvisedScreening:
    schema = facts.model.schema
    if isinstance(facts, Screening):
        rows = enumerate(facts.subgroups[["by", "subgroup", "rows"]].to_numpy(), 1)
        subgroups = facts.subgroups.assign(subgroup=[_shown(schema, n, *own) for n, own in rows])
        return advised_check(replace(facts, subgroups=subgroups))

    def renamed(judged: Judgement) -> Judgement:
        return replace(judged, groups=_renamed(judged.groups, schema))

    new = facts.recalibration
    new = new and replace(new, judged=renamed(new.judged))
    return advised_check(replace(facts, judged=renamed(facts.judged), recalibration=new))


def _renamed(groups: list[Subgroup], schema: Schema) -> list[Subgroup]:
    numbered = enumerate(groups, 1)
    return [replace(own, name=_shown(schema, n, own.by, own.name, own.rows)) for n, own in numbered]


def _shown(schema: Schema, row: int, by: str, name: str, rows: int) -> str:
    is_safe = not by or (rows >= FEWEST_ROWS and any(own.name == by for own in schema.columns))
    return name if is_safe else f"subgroup {row}"
