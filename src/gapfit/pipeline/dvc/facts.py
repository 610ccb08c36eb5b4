"""The facts that `evaluate` finds, kept so that `report` can draw them again by itself."""

import json
import shutil
from dataclasses import replace
from hashlib import sha256

from gapfit.model.model import load_model
from gapfit.pipeline.dvc.links import mend_links, refresh
from gapfit.pipeline.dvc.work import REPORTS, WORK, cross_validation, save
from gapfit.pipeline.project import code_digest
from gapfit.study.evaluate import evaluate
from gapfit.study.fitting.records import Fit
from gapfit.study.records import Study
from gapfit.study.settings import Settings
from gapfit.study.sweeps import lightened
from gapfit.study.trial import score
from gapfit.support import archive, custom
from gapfit.support.written import file_digest


def evaluated(settings: Settings) -> Study:
    refresh(settings, "evaluate")
    mend_links(settings, ["prepare"])  # it may lack a column that is needed now
    cv = cross_validation()
    trials = [
        score(cv.compared, settings, fit) for fit in archive.load(list[Fit], WORK / "fits.npz")
    ]
    study = evaluate(trials, lambda _: cv)
    shutil.rmtree(WORK / "facts", ignore_errors=True)
    save(facts_of(study), _facts_name(settings))
    return study


def facts_of(study: Study) -> dict[str, object]:
    """The study without its table and its model, which are on disk already."""
    choice = study.choice and vars(study.choice) | {"model": None}
    return vars(study) | {"cv": None, "choice": choice, "peers": [*map(lightened, study.peers)]}


def remembered(settings: Settings) -> Study | None:
    """What `evaluated` found, if that is still up to date."""

    if not (file := WORK / _facts_name(settings)).exists():
        return None
    study = archive.load(Study, file)
    choice = study.choice and replace(study.choice, model=load_model(REPORTS / "model"))
    return replace(study, cv=cross_validation(), choice=choice)


def _facts_name(settings: Settings) -> str:
    """Their last bits differ between processors, so DVC cannot hash them. The name stands in."""
    inputs = [file_digest(WORK / name) for name in ("dataset.npz", "fits.npz")]
    own_code = custom.digest(settings.evaluate.baselines)
    made_from = json.dumps([settings.flat(), inputs, own_code, code_digest(with_report=False)])
    return f"facts/{sha256(made_from.encode()).hexdigest()[:24]}.npz"
