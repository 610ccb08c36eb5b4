"""The DVC stages. Each loads, calls the library and saves, and imports only what it uses."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gapfit.pipeline.params import read_params
from gapfit.pipeline.project import fingerprint, located
from gapfit.study.settings import Settings
from gapfit.support.command import exit_status
from gapfit.support.files import write_whole, written_whole

if TYPE_CHECKING:
    from gapfit.study.splits import CrossValidation, Split

WORK, REPORTS = Path("data/work"), Path("reports")


def main(stage: str) -> int:
    stages = {run.__name__: run for run in (download, prepare, impute, train, evaluate, track)}
    return exit_status(lambda: stages[stage](read_params(Path())))


def download(settings: Settings) -> None:
    from gapfit.datasets.download import download
    from gapfit.pipeline.dvc.links import make_links

    (WORK / "download").mkdir(parents=True, exist_ok=True)
    (WORK / "download/source.txt").write_bytes(f"{settings.data.source}\n".encode())
    if message := download(settings.data.source, WORK / "download"):
        print(message)
    make_links(settings.data)


def prepare(settings: Settings) -> None:
    from gapfit.datasets.builtin import BUILTIN
    from gapfit.datasets.load import load
    from gapfit.study.splits import prepare

    source, test = settings.data.source, settings.data.test_source
    source = source if source in BUILTIN else str(located(source))
    data = replace(settings.data, source=source, test_source=test and str(located(test)))
    _save(prepare(load(data, WORK / "download"), settings), "dataset.npz")


def impute(settings: Settings) -> None:
    from functools import partial

    from gapfit.study.fitting.fill import fill_split, map_splits
    from gapfit.support.progress import progress_bar

    cv, methods = _cross_validation(), settings.impute.method

    def fill(method: str, split: "Split") -> None:
        _save(fill_split(cv, settings, method, split), f"filled/{method}-{split.name}.npz")

    with progress_bar("Filling", len(methods) * (len(cv.splits) + 1)) as bar:
        for method in methods:
            for _ in map_splits(partial(fill, method), cv):
                bar.update()


def train(settings: Settings) -> None:
    from gapfit.study.fitting.records import Filled
    from gapfit.study.fitting.train import train
    from gapfit.support import archive

    def fills(method: str, split: "Split") -> Filled:
        return archive.load(Filled, WORK / f"filled/{method}-{split.name}.npz")

    fits = train(_cross_validation(), settings, fills)
    _save([replace(fit, seconds=0.0) for fit in fits], "fits.npz")
    # Clock times differ from run to run, so they go in a file that DVC does not know.
    clock = {"fits": _signature(WORK / "fits.npz"), "seconds": [fit.seconds for fit in fits]}
    write_whole(WORK / "clock.json", json.dumps(clock).encode())


def evaluate(settings: Settings) -> None:
    from gapfit.pipeline.dvc.plots import write_plots
    from gapfit.report.page import write_report
    from gapfit.report.terminal import summary
    from gapfit.study.evaluate import evaluate
    from gapfit.study.fitting.records import Fit
    from gapfit.study.outputs import write_outputs
    from gapfit.study.scoring.score import score
    from gapfit.support import archive

    cv, draft = _cross_validation(), WORK / "draft"
    trials = [score(cv, settings, fit) for fit in archive.load(list[Fit], WORK / "fits.npz")]
    study = evaluate(trials, lambda _: cv)
    shutil.rmtree(draft, ignore_errors=True)
    write_outputs(study, draft)
    write_report(study, draft)
    write_plots(study, draft / "plots")
    # DVC wants every declared output, even from a study that has nothing to put in it.
    for name in ("odds_ratios.csv", "out_of_fold.csv", "test_predictions.csv"):
        (draft / name).touch()
    REPORTS.mkdir(exist_ok=True)
    for path in sorted(draft.iterdir()):
        shutil.rmtree(REPORTS / path.name, ignore_errors=True)
        path.replace(REPORTS / path.name)
    draft.rmdir()
    outcome = {"data": cv.data.digest, "verdict": study.verdict, "summary": summary(study)}
    write_whole(WORK / "outcome.json", json.dumps(outcome).encode())


def track(settings: Settings) -> int:
    from gapfit.pipeline.dvc.links import mend_links
    from gapfit.pipeline.tracking.store import next_steps, was_logged

    mend_links(settings.data)  # here, because no other stage always runs
    outcome = json.loads((WORK / "outcome.json").read_bytes())
    key = fingerprint(settings.flat(), outcome["data"])
    is_logged = was_logged(key) or _log(settings, key, outcome["verdict"])
    print(f"\n{outcome['summary']}\n\n{next_steps(REPORTS, is_logged)}")
    return 0 if is_logged else 1


def _log(settings: Settings, key: str, verdict: str) -> bool:
    from gapfit.pipeline.tracking.tracker import Tracker
    from gapfit.study.fitting.records import Fit
    from gapfit.study.scoring.score import score
    from gapfit.support import archive

    cv, fits = _cross_validation(), archive.load(list[Fit], WORK / "fits.npz")
    if (WORK / "clock.json").exists():
        clock = json.loads((WORK / "clock.json").read_bytes())
        if clock["fits"] == _signature(WORK / "fits.npz"):  # not so if DVC restored them
            fits = [replace(f, seconds=s) for f, s in zip(fits, clock["seconds"], strict=True)]
    with Tracker(key, cv.data, [settings]) as tracker:
        tracker.log_trials(key, cv.data, [score(cv, settings, fit) for fit in fits])
        return tracker.finish(REPORTS, verdict)


def _signature(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cross_validation() -> "CrossValidation":
    from gapfit.study.splits import CrossValidation
    from gapfit.support import archive

    return archive.load(CrossValidation, WORK / "dataset.npz")


def _save(value: object, name: str) -> None:
    from gapfit.support import archive

    with written_whole(WORK / name) as file:
        archive.save(value, file)
