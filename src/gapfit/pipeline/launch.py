"""Hand jobs to the Hydra launcher that the user chose."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, read_write

from gapfit.pipeline.jobs import Channel, FolderChannel, Job, Outcome, packed, reason_of, run_job
from gapfit.pipeline.overrides import Plan
from gapfit.tables.table import Data


def launch(plan: Plan, jobs: list[Job], tables: dict[str, Data], home: FolderChannel) -> None:
    """Returns once every job has an outcome in `home`."""
    config = plan.hydra
    launcher = config.hydra.launcher._target_
    if launcher.endswith("BasicLauncher"):
        # That launcher is this loop, with a tenth of a second of composing added to each job.
        for job in jobs:
            run_job(job, home, tables[job.key], progress=len(plan.jobs) == 1)
        return
    opened: AbstractContextManager[Channel] = nullcontext(home)
    if launcher.endswith("RayLauncher"):
        from gapfit.pipeline.ray_channel import ray_channel

        init: Any = OmegaConf.to_container(config.hydra.launcher.ray.init, resolve=True)
        opened = ray_channel(init, tables, home)
    with read_write(config.hydra):
        config.hydra.sweep.dir = str(home.folder.parent / "launcher").replace("${", r"\${")
    errors: dict[str, str] = {}

    def is_pending(job: Job) -> bool:
        return not home.path(job.key).exists()

    with opened as channel:
        # A launcher keeps every job's config until its batch ends, so batches keep memory flat.
        size = config.hydra.sweeper.max_batch_size or len(jobs)
        for start in range(0, len(jobs), size):
            errors |= _launch_batch(plan, jobs[start : start + size], channel, is_pending)
    for job in filter(is_pending, jobs):
        home.deliver(job.key, packed(Outcome([], errors.get(job.key, "the job delivered nothing"))))


def _launch_batch(
    plan: Plan, jobs: list[Job], channel: Channel, is_pending: Callable[[Job], bool]
) -> dict[str, str]:
    """Returns the reason for each job that took its worker down."""
    if not jobs:
        return {}
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(plan.loader, Callbacks(plan.hydra)),
        task_function=partial(_task, jobs, channel),
        config=plan.hydra,
    )
    try:
        for result in launcher.launch([[f"+job={n}"] for n in range(len(jobs))], initial_job_idx=0):
            _ = result.return_value
    except OSError:  # a full disk is no job's fault
        raise
    except Exception as error:
        if len(jobs) == 1:
            return {jobs[0].key: reason_of(error)}
        # A dead worker ends the whole batch. Halve what is left until its job stands alone.
        left = list(filter(is_pending, jobs))
        halves = left[: len(left) // 2], left[len(left) // 2 :]
        return {
            k: v
            for half in halves
            for k, v in _launch_batch(plan, half, channel, is_pending).items()
        }
    return {}


def _task(jobs: list[Job], channel: Channel, config: DictConfig) -> None:
    run_job(jobs[config.job], channel)
