"""The DVC stages. Each loads, calls the library and saves, and imports only what it uses."""

import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gapfit.datasets.builtin import BUILTIN
from gapfit.pipeline.dvc.links import make_links, mend_links, refresh
from gapfit.pipeline.dvc.privacy import push_warning
from gapfit.pipeline.params import read_params, study_key
from gapfit.pipeline.project import allow_imports, home, located
from gapfit.pipeline.tracking.store import next_steps, was_logged
from gapfit.pipeline.tracking.writer import Writer
from gapfit.study import splits
from gapfit.study.settings import Settings
from gapfit.support import archive
from gapfit.support.command import exit_status
from gapfit.support.files import write_whole, written_whole
from gapfit.support.written import file_digest

if TYPE_CHECKING:
    from gapfit.study.fitting.records import Fit

WORK, REPORTS = Path("data/work"), Path("reports")


def main(stage: str) -> int:
    stages = {run.__name__: run for run in (download, prepare, impute, train, evaluate, track)}
    allow_imports(Path.cwd())
    allow_imports(home())  # an experiment's temporary copy lacks what git does not track
    return exit_status(lambda: stages[stage](read_params(Path(), under_dvc=True)))


def download(settings: Settings) -> None:
    from gapfit.datasets.download import download

    (WORK / "download").mkdir(parents=True, exist_ok=True)
    (WORK / "download/source.txt").write_bytes(f"{settings.data.source}\n".encode())
    if message := download(settings.data.source, WORK / "download"):
        print(message)
    make_links(settings)


def prepare(settings: Settings) -> None:
    from gapfit.datasets.load import load

    refresh(settings, "prepare")
    source, test = settings.data.source, settings.data.test_source
    source = source if source in BUILTIN else str(located(source))
    data, carried = settings.reading
    data = replace(data, source=source, test_source=test and str(located(test)))
    _save(splits.prepare(load(data, carried, WORK / "download"), settings), "dataset.npz")


def impute(settings: Settings) -> None:
    from gapfit.study.fitting.fill import fill_split, map_splits
    from gapfit.support.progress import progress_bar

    refresh(settings, "impute")
    cv, methods = _cross_validation(), settings.impute.method

    def fill(method: str, split: splits.Split) -> None:
        _save(fill_split(cv, settings, method, split), f"filled/{method}-{split.name}.npz")

    with progress_bar("Filling", len(methods) * (len(cv.splits) + 1)) as bar:
        for method in methods:
            for _ in map_splits(partial(fill, method), cv):
                bar.update()


def train(settings: Settings) -> None:
    from gapfit.curves.monotone import check_directions
    from gapfit.study.fitting.records import Filled
    from gapfit.study.fitting.train import train

    def fills(method: str, split: splits.Split) -> Filled:
        return archive.load(Filled, WORK / f"filled/{method}-{split.name}.npz")

    cv = _cross_validation()
    check_directions(cv.data.schema, settings.train)
    fits = train(cv, settings, fills)
    _save([replace(fit, seconds=0.0) for fit in fits], "fits.npz")
    # Clock times differ from run to run, so they go in a file that DVC does not know.
    clock = {"fits": file_digest(WORK / "fits.npz"), "seconds": [fit.seconds for fit in fits]}
    write_whole(WORK / "clock.json", json.dumps(clock).encode())


def evaluate(settings: Settings) -> None:
    from gapfit.advice.study.verdict import advised
    from gapfit.pipeline.dvc.plots import write_plots
    from gapfit.report.outputs import write_outputs
    from gapfit.report.page import write_report
    from gapfit.report.terminal import summary
    from gapfit.study.evaluate import evaluate
    from gapfit.study.fitting.records import Fit
    from gapfit.study.trial import score

    refresh(settings, "evaluate")
    mend_links(settings, ["prepare"])  # it may lack a column that is needed now
    cv, draft = _cross_validation(), WORK / "draft"
    trials = [score(cv, settings, fit) for fit in archive.load(list[Fit], WORK / "fits.npz")]
    study = advised(evaluate(trials, lambda _: cv))
    shutil.rmtree(draft, ignore_errors=True)
    write_outputs(study, draft)
    write_report(study, draft)
    write_plots(study, draft / "plots")
    # DVC wants every declared output, even from a study that has nothing to put in it.
    for name in ("odds_ratios.csv", "subgroups.csv", "out_of_fold.csv", "test_predictions.csv"):
        (draft / name).touch()
    REPORTS.mkdir(exist_ok=True)
    for path in sorted(draft.iterdir()):
        shutil.rmtree(REPORTS / path.name, ignore_errors=True)
        path.replace(REPORTS / path.name)
    draft.rmdir()
    outcome = {
        "data": [cv.data.digest, cv.data.file_digest],
        "verdict": study.verdict,
        "summary": summary(study),
        "chosen": study.choice.trial.candidate.name if study.choice else None,
        "has_scores": study.has_scores,
    }
    write_whole(WORK / "outcome.json", json.dumps(outcome).encode())


def track(settings: Settings) -> int:
    """It also fails for a study without a usable candidate: by now, DVC has kept the outputs."""
    mend_links(settings)  # only this stage always runs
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

        cv = _cross_validation()
        with Tracker(writer, key, cv.data, [settings]) as tracker:
            trials = [score(cv, settings, fit) for fit in _timed_fits()]
            tracker.log_trials(cv.data, trials)
            chosen = next((t for t in trials if t.candidate.name == outcome["chosen"]), None)
            if chosen:
                tracker.log_model(REPORTS / "model", chosen)
            is_logged = tracker.finish(REPORTS, outcome["verdict"], chosen, outcome["has_scores"])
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


def _cross_validation() -> splits.CrossValidation:
    return archive.load(splits.CrossValidation, WORK / "dataset.npz")


def _save(value: object, name: str) -> None:
    with written_whole(WORK / name) as file:
        archive.save(value, file)
