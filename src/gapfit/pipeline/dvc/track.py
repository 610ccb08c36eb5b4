"""The last stage: it logs the study to MLflow, unless that is done, and prints the result."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gapfit.pipeline.dvc.privacy import push_warning
from gapfit.pipeline.dvc.work import REPORTS, WORK, cross_validation
from gapfit.pipeline.params import study_key
from gapfit.pipeline.tracking.store import next_steps, was_logged
from gapfit.pipeline.tracking.writer import Writer
from gapfit.study.settings import Settings
from gapfit.support import archive
from gapfit.support.written import file_digest

if TYPE_CHECKING:
    from gapfit.study.fitting.records import Fit


def track(settings: Settings) -> int:
    """It also fails for a study without a usable candidate: by now, DVC has kept the outputs."""
    outcome = json.loads((WORK / "outcome.json").read_bytes())
    key = study_key(settings, *outcome["data"])
    is_logged = was_logged(key) or _log(settings, key, outcome)
    print(f"\n{outcome['summary']}\n\n{next_steps(REPORTS, REPORTS / 'model', is_logged)}")
    if warning := push_warning(Path()):
        print(f"\nwarning: {warning}")
    return 0 if is_logged and outcome["has_scores"] else 1


def _log(settings: Settings, key: str, outcome: dict[str, Any]) -> bool:
    with Writer() as writer:  # first, so that MLflow is imported while the rest is
        from gapfit.pipeline.tracking.tracker import Tracker
        from gapfit.study.trial import score

        cv = cross_validation()
        with Tracker(writer, key, cv.data, [settings]) as tracker:
            trials = [score(cv.compared, settings, fit) for fit in _timed_fits()]
            tracker.log_trials(cv.data, trials)
            chosen = next((t for t in trials if t.candidate.name == outcome["chosen"]), None)
            if chosen:
                tracker.log_model(REPORTS / "model", chosen)
            shared = outcome["verdict"], outcome["page"]
            is_logged = tracker.finish(REPORTS, *shared, chosen, outcome["has_scores"])
    for note in writer.notes:
        print(f"note: {note}")
    return is_logged


def _timed_fits() -> "list[Fit]":
    from gapfit.study.fitting.records import Fit

    fits = archive.load(list[Fit], WORK / "fits.npz")
    if (WORK / "clock.json").exists():
        clock = json.loads((WORK / "clock.json").read_bytes())
        if clock["fits"] == file_digest(WORK / "fits.npz"):  # DVC may have restored other fits
            return [replace(f, seconds=s) for f, s in zip(fits, clock["seconds"], strict=True)]
    return fits
