"""`gapfit run`: a study is a sweep of one job, and a sweep goes on from wherever it was stopped."""

import os
from pathlib import Path

from gapfit.advice.study.verdict import advised
from gapfit.pipeline.dvc.privacy import push_warning
from gapfit.pipeline.out_folder import claim
from gapfit.pipeline.project import fingerprint
from gapfit.pipeline.sweep.jobs import FolderChannel
from gapfit.pipeline.sweep.launch import launch
from gapfit.pipeline.sweep.overrides import Grid
from gapfit.pipeline.sweep.sweep import Sweep
from gapfit.pipeline.tracking.anonymous import shared_study
from gapfit.pipeline.tracking.store import next_steps
from gapfit.pipeline.tracking.tracker import Tracker
from gapfit.pipeline.tracking.writer import Writer
from gapfit.report.outputs import write_outputs
from gapfit.report.page import write_report
from gapfit.report.terminal import summary
from gapfit.support.errors import complain


def run(grid: Grid, root: Path, out: Path | None, writer: Writer, force: bool = False) -> int:
    sweep = Sweep(grid.jobs)
    key = fingerprint(list(sweep.jobs))
    first = next(iter(sweep.tables.values()))
    files = [table.file_digest for table in sweep.tables.values()]
    with (
        claim(out, Path(os.path.relpath(root / "reports/runs")), key, force=force) as folder,
        Tracker(writer, fingerprint(key, files), first, grid.jobs, folder.identity()) as tracker,
    ):
        outbox = FolderChannel(folder.jobs.resolve())
        with sweep.collecting(outbox, tracker) as (pending, collect):
            launch(grid, pending, sweep.tables, outbox, collect)
        is_logged = succeeded = False
        if sweep.finished:
            study = advised(facts := sweep.conclude(outbox))
            chosen = study.choice.trial if study.choice else None
            with folder.publishing() as draft:
                write_outputs(study, draft)
                if chosen:  # now, so that it is logged while the report is drawn
                    tracker.log_model(draft / "model", chosen)
                write_report(study, draft)
            succeeded = study.has_scores and not sweep.failures
            verdict, page = shared_study(facts) or (study.verdict, "")
            is_logged = tracker.finish(folder.path, verdict, page, chosen, succeeded)
            steps = next_steps(folder.path, folder.path / "model", is_logged)
            print(f"{summary(study)}\n\n{steps}", flush=True)
        if warning := push_warning(root):
            print(f"\nwarning: {warning}")
        for failure in sweep.described_failures():
            complain(failure)
        if not (succeeded and is_logged):
            return 1
        folder.unfinished.unlink()
        if len(sweep.jobs) == 1:  # nothing is left to resume, and a large table's outcome is large
            outbox.path(next(iter(sweep.jobs))).unlink()
    return 0
