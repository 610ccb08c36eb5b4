"""A study's files: the leaderboard, the metrics, the predictions and the model with its card."""

import json
from pathlib import Path
from typing import Any

from gapfit.model.tables import significant as significant
from gapfit.study.ranking.yardsticks import METRIC_NAMES
from gapfit.study.records import Choice, Study
from gapfit.study.scoring.score import rounded
from gapfit.support.spreadsheet import to_csv
from gapfit.support.words import markdown_safe


def write_outputs(study: Study, folder: Path) -> None:
    choice = study.choice
    tables = {"leaderboard.csv": study.leaderboard, "stress.csv": study.stress}
    if study.odds_ratios is not None:
        tables["odds_ratios.csv"] = significant(study.odds_ratios, 8)
    (folder / "model").mkdir(parents=True, exist_ok=True)
    if choice:
        choice.model.save(folder / "model")
        tables["out_of_fold.csv"] = choice.out_of_fold
        tables["test_predictions.csv"] = choice.test_predictions
    for name, table in tables.items():
        if table is not None:
            (folder / name).write_bytes(to_csv(table))
    card = _card(study, choice) if choice else f"# No model\n\n{markdown_safe(study.verdict)}\n"
    (folder / "model/card.md").write_bytes(card.encode())
    text = json.dumps(metrics(study), indent=2, ensure_ascii=False)
    (folder / "metrics.json").write_bytes(f"{text}\n".encode())


def metrics(study: Study) -> dict[str, Any]:
    """What metrics.json holds."""
    best = json.loads(study.leaderboard.head(1).to_json(orient="records", double_precision=15))[0]
    if study.choice is None:
        return {"best": best, "corrected_log_loss": None}
    expected = study.choice.expected
    return {
        "best": best | study.choice.trial.row,
        **{f"corrected_{s}": v for s, v in zip(expected["score"], expected["value"], strict=True)},
        "yardsticks": {
            f"{METRIC_NAMES[contrast.name]}_log_loss": rounded(contrast.log_loss)
            for contrast in study.choice.yardsticks
        },
    }


def _card(study: Study, choice: Choice) -> str:
    data, trial = study.cv.data, choice.trial
    scores = [(f"expected {row[0]}", *row[1:]) for row in choice.expected.to_numpy()]
    if choice.test_scores is not None:
        scores += [(f"test {row[0]}", *row[1:]) for row in choice.test_scores.dropna().to_numpy()]
    # Paths and the names of other columns say nothing about the model, and may say who made it.
    keys = {key: v for key, v in trial.settings.as_cells().items() if not key.startswith("data.")}
    flags = (
        " Each incomplete column also has a was-missing flag." if trial.candidate.indicator else ""
    )
    classes = markdown_safe(", ".join(data.schema.classes))
    lines = [
        f"# Model of {markdown_safe(data.schema.target)}",
        "",
        f"Logistic regression for the classes {classes}, fitted on "
        f"{trial.row['rows_used']} rows of {markdown_safe(data.name)} "
        f"with l2 = {trial.figure('l2'):g} "
        f"(status: {trial.fit.status}). Use it with `gapfit predict FOLDER TABLE`.",
        "",
        f"Data hash (sha256): `{data.digest}`",
        *(["", markdown_safe(data.credit)] if data.credit else []),
        *["", "## Verdict", "", markdown_safe(study.verdict)],
        *["", "## How gaps are filled", "", choice.model.filler.describe() + flags],
        *["", "## Scores", "", "| Score | Value | 95% interval |", "|---|---|---|"],
        *(
            f"| {name.replace('_', ' ')} | {v:.3f} | {low:.3f} to {high:.3f} |"
            for name, v, low, high in scores
        ),
        *["", "## Predictors", "", "| Column | Holds |", "|---|---|"],
        *(
            f"| {markdown_safe(c.name)} | {markdown_safe(', '.join(c.levels)) or 'numbers'} |"
            for c in data.schema.columns
        ),
        *["", "## Parameters", "", "| Key | Value |", "|---|---|"],
        *(f"| `{key}` | {value} |" for key, value in keys.items()),
    ]
    return "\n".join(lines) + "\n"
