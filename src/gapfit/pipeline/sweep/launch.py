"""Hand jobs to the Hydra launcher that the user chose."""

import os
import signal
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import takewhile
from typing import Any

from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, read_write

from gapfit.pipeline.sweep.background import repeating
from gapfit.pipeline.sweep.jobs import Channel, FolderChannel, Job, Outcome, reason_of, run_job
from gapfit.pipeline.sweep.overrides import Grid
from gapfit.pipeline.sweep.sweep import Collect
from gapfit.support.errors import InputError
from gapfit.support.stopping import stop_if_asked
from gapfit.tables.table import Dataset

# How each engine says that a worker died. By name, because the engines are optional.
WORKER_DEATHS = {
    "TerminatedWorkerError",  # joblib
    "UncompletedJobError",  # submitit
    *("WorkerCrashedError", "NodeDiedError", "OutOfMemoryError"),  # Ray
}


def launch(
    grid: Grid, jobs: list[Job], tables: dict[str, Dataset], outbox: FolderChannel, collect: Collect
) -> None:
    """Returns once every job has an outcome in `outbox`. Calls `collect` as they arrive."""
    if not jobs or grid.hydra.hydra.launcher._target_.endswith("BasicLauncher"):
        # Hydra's basic launcher would do the same, but spend 0.1 s on composing each job.
        for job in jobs:
            run_job(job, outbox, tables[repr(job.settings.reading)], progress=len(grid.jobs) == 1)
            collect([job.key])
        return

    def collect_arrivals(is_over: threading.Event) -> None:
        collect(takewhile(lambda _: not is_over.is_set(), outbox.delivered()))

    deaths: dict[str, str] = {}
    with _channel(grid.hydra.hydra, tables, outbox) as channel, repeating(collect_arrivals):
        # A launcher keeps every job's config until its batch ends, so batches keep memory flat.
        size = grid.hydra.hydra.sweeper.max_batch_size or len(jobs)
        for start in range(0, len(jobs), size):
            deaths |= _launch_batch(grid, jobs[start : start + size], channel, outbox)
    for job in _undelivered(jobs, outbox):
        outbox.deliver(job.key, Outcome([], deaths.get(job.key, "it delivered nothing")).packed())


def _channel(
    hydra: DictConfig, tables: dict[str, Dataset], outbox: FolderChannel
) -> AbstractContextManager[Channel]:
    if hydra.launcher._target_.endswith("RayLauncher"):
        from gapfit.pipeline.sweep.ray_channel import ray_channel

        init: Any = OmegaConf.to_container(hydra.launcher.ray.init, resolve=True)
        return ray_channel(init, tables, outbox)
    with read_write(hydra):  # submitit keeps its scripts and logs there
        hydra.sweep.dir = str(outbox.folder.parent / "launcher").replace("${", r"\${")
    return nullcontext(outbox)


def _launch_batch(
    grid: Grid, jobs: list[Job], channel: Channel, outbox: FolderChannel
) -> dict[str, str]:
    """Returns the reason for each job that took its worker down."""
    if not (jobs := _undelivered(jobs, outbox)):
        return {}
    try:
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(grid.loader, Callback()),  # type: ignore[arg-type]
            task_function=partial(_task, jobs, channel, os.getpid()),
            config=grid.hydra,
        )
        # Hydra composes each job's config anew, and needs the presets again to do so.
        overrides = [[*grid.hydra.hydra.overrides.task, f"+job={n}"] for n in range(len(jobs))]
        for result in launcher.launch(overrides, initial_job_idx=0):
            _ = result.return_value  # raises what the task raised
    except OSError:  # such as a full disk
        raise
    except Exception as error:
        stop_if_asked()  # Ctrl-C reaches the workers too
        reason = " ".join(reason_of(error).split())
        if type(error).__name__ not in WORKER_DEATHS:
            raise InputError(
                f"The launcher failed ({reason}). Put that right and run the same command again."
            ) from None
        if len(jobs) == 1:
            return {jobs[0].key: reason}
        # A dead worker ends the whole batch. Halve what is left until its job stands alone.
        left = _undelivered(jobs, outbox)
        middle = len(left) // 2
        first = _launch_batch(grid, left[:middle], channel, outbox)
        return first | _launch_batch(grid, left[middle:], channel, outbox)
    return {}


def _undelivered(jobs: list[Job], outbox: FolderChannel) -> list[Job]:
    return [job for job in jobs if not outbox.path(job.key).exists()]


def _task(jobs: list[Job], channel: Channel, driver: int, config: DictConfig) -> None:
    if os.getppid() == driver:  # Ctrl-C reaches both, and the driver ends its workers quietly
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    job = jobs[config.job]
    # Slurm goes on with a batch that was given up, so this job may have been done meanwhile.
    if not isinstance(channel, FolderChannel) or _undelivered([job], channel):
        run_job(job, channel)
