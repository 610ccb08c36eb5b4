"""A study's files: the leaderboard, the metrics, the predictions and the model with its card."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from gapfit.advice.study.card import study_sections
from gapfit.advice.study.verdict import AdvisedStudy
from gapfit.metrics.subgroups import with_ends
from gapfit.metrics.uncertainty import rounded
from gapfit.model.tables import significant
from gapfit.study.ranking.baselines import METRIC_NAMES
from gapfit.support.words import markdown_safe
from gapfit.tables.table import Table
from gapfit.tables.write.spreadsheet import to_csv


def write_outputs(study: AdvisedStudy, folder: Path) -> None:
    choice = study.choice
    tables = {"leaderboard.csv": study.leaderboard, "stress.csv": study.stress}
    if choice and choice.groups:
        tables["subgroups.csv"] = study.subgroups
    for name, ratios in {"odds_ratios.csv": study.odds_ratios, "shift.csv": study.shifted}.items():
        tables[name] = None if ratios is None else significant(ratios, 8)
    (folder / "model").mkdir(parents=True, exist_ok=True)
    (folder / "model/card.md").unlink(missing_ok=True)
    if choice:
        choice.model.save(folder / "model", study_sections(study, choice))
        data = study.cv.data
        tables["out_of_fold.csv"] = _with_kept(choice.out_of_fold, data.train, data.copied)
        if data.test and choice.test_predictions is not None:
            tables["test_predictions.csv"] = _with_kept(
                choice.test_predictions, data.test, data.copied
            )
    else:
        card = f"# No model\n\n{markdown_safe(study.verdict)}\n"
        (folder / "model/card.md").write_bytes(card.encode())
    for name, table in tables.items():
        if table is not None:
            (folder / name).write_bytes(to_csv(table))
    text = json.dumps(metrics(study), indent=2, ensure_ascii=False)
    (folder / "metrics.json").write_bytes(f"{text}\n".encode())


def metrics(study: AdvisedStudy) -> dict[str, Any]:
    """What metrics.json holds: `best` leads the leaderboard, and `chosen` is the saved model."""
    best = json.loads(study.leaderboard.head(1).to_json(orient="records", double_precision=15))[0]
    if study.choice is None:
        return {"best": best, "corrected_log_loss": None}
    expected = study.choice.expected
    return {
        "chosen": study.choice.trial.row,
        "best": best | study.choice.best.row,
        **{f"corrected_{s}": v for s, v in zip(expected["score"], expected["value"], strict=True)},
        **with_ends(study.choice.comparison.differences if study.choice.comparison else {}),
        "yardsticks": {
            f"{METRIC_NAMES.get(contrast.name, contrast.name)}_log_loss": rounded(contrast.log_loss)
            for contrast in study.choice.baselines
        },
    }


def _with_kept(predictions: pd.DataFrame, table: Table, copied: tuple[str, ...]) -> pd.DataFrame:
    """The columns of `data.keep` come first."""
    if not copied:
        return predictions
    kept = pd.DataFrame(table.kept, index=table.rows).iloc[:, : len(copied)]
    kept = kept[~kept.index.duplicated()].loc[predictions["row"]]  # data.count repeats rows
    kept = kept.rename(columns={name: f"{name} (kept)" for name in predictions})
    return pd.concat([kept.set_axis(predictions.index), predictions], axis=1)
