"""The DVC stages. Each loads, calls the library and saves, and imports only what it uses."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gapfit.datasets.builtin import BUILTIN
from gapfit.pipeline.dvc.links import make_links, mend_links, refresh
from gapfit.pipeline.dvc.work import WORK, cross_validation, publishing, save
from gapfit.pipeline.params import read_params, read_yaml
from gapfit.pipeline.project import allow_imports, home, located
from gapfit.study.settings import Settings
from gapfit.support import archive
from gapfit.support.command import exit_status
from gapfit.support.files import write_whole
from gapfit.support.written import file_digest

if TYPE_CHECKING:
    from gapfit.study.splits import Split


def main(stage: str) -> int:
    stages = {
        run.__name__: run for run in (download, prepare, impute, train, evaluate, report, track)
    }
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
    from gapfit.study import splits

    refresh(settings, "prepare")
    source, test = settings.data.source, settings.data.test_source
    source = source if source in BUILTIN else str(located(source))
    data, carried = settings.reading
    data = replace(data, source=source, test_source=test and str(located(test)))
    save(splits.prepare(load(data, carried, WORK / "download"), settings), "dataset.npz")


def impute(settings: Settings) -> None:
    from gapfit.study.fitting.fill import fill_split, map_splits
    from gapfit.support.progress import progress_bar

    refresh(settings, "impute")
    cv, methods = cross_validation().compared, settings.impute.method

    def fill(method: str, split: "Split") -> None:
        save(fill_split(cv, settings, method, split), f"filled/{method}-{split.name}.npz")

    with progress_bar("Filling", len(methods) * (len(cv.splits) + 1)) as bar:
        for method in methods:
            for _ in map_splits(partial(fill, method), cv):
                bar.update()


def train(settings: Settings) -> None:
    from gapfit.curves.directions import check_directions
    from gapfit.study.fitting.fill import Filled
    from gapfit.study.fitting.train import train

    def fills(method: str, split: "Split") -> Filled:
        return archive.load(Filled, WORK / f"filled/{method}-{split.name}.npz")

    cv = cross_validation().compared
    check_directions(cv.data.schema, settings.train)
    fits = train(cv, settings, fills)
    save([replace(fit, seconds=0.0) for fit in fits], "fits.npz")
    # Clock times differ from run to run, so they go in a file that DVC does not know.
    clock = {"fits": file_digest(WORK / "fits.npz"), "seconds": [fit.seconds for fit in fits]}
    write_whole(WORK / "clock.json", json.dumps(clock).encode())


def evaluate(settings: Settings) -> None:
    from gapfit.advice.study.verdict import advised
    from gapfit.pipeline.dvc.facts import evaluated
    from gapfit.pipeline.dvc.plots import write_plots
    from gapfit.report.outputs import write_outputs

    study = advised(evaluated(settings))
    with publishing() as draft:
        write_outputs(study, draft)
        write_plots(study, draft / "plots")
        # DVC wants every declared output, even from a study that has nothing to put in it.
        for name in ("odds_ratios.csv", "out_of_fold.csv", "test_predictions.csv"):
            (draft / name).touch()
        if study.subgroups is None:  # the usual case, in which DVC should warn of no empty file
            (draft / "subgroups.csv").write_bytes(b"by,subgroup,rows\n")
    if "report" not in read_yaml(Path("dvc.yaml"))["stages"]:  # a project from before 0.3.0
        report(settings)


def report(settings: Settings) -> None:
    from gapfit.advice.study.verdict import advised
    from gapfit.pipeline.dvc.facts import evaluated, remembered
    from gapfit.pipeline.tracking.anonymous import shared_study
    from gapfit.report.page import write_report
    from gapfit.report.terminal import summary

    study = advised(facts := remembered(settings) or evaluated(settings))
    with publishing() as draft:
        write_report(study, draft)
    verdict, page = shared_study(facts) or (study.verdict, "")
    outcome = {
        "data": [study.cv.data.digest, study.cv.data.file_digest],
        "verdict": verdict,
        "page": page,
        "summary": summary(study),
        "chosen": study.choice.trial.candidate.name if study.choice else None,
        "has_scores": study.has_scores,
    }
    write_whole(WORK / "outcome.json", json.dumps(outcome).encode())


def track(settings: Settings) -> int:
    from gapfit.pipeline.dvc.track import track

    mend_links(settings)  # only this stage always runs
    return track(settings)
