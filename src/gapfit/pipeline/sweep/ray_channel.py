"""Tables and outcomes for Ray workers, which share no folder with the driver."""

import os
import re
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.queue import Queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from gapfit.pipeline.sweep.background import repeating
from gapfit.pipeline.sweep.jobs import Channel, Job
from gapfit.support.errors import InputError
from gapfit.tables.table import Dataset


@dataclass(frozen=True)
class RayChannel:
    tables: dict[str, Any]  # references into Ray's object store, by their data settings
    outcomes: Queue

    def data(self, job: Job) -> Dataset:
        data: Dataset = ray.get(self.tables[repr(job.settings.reading)])
        return data

    def deliver(self, key: str, outcome: bytes) -> None:
        self.outcomes.put((key, outcome))


@contextmanager
def ray_channel(
    init: dict[str, Any], tables: dict[str, Dataset], outbox: Channel
) -> Iterator[Channel]:
    """Outcomes reach the `outbox` one by one, so that a worker's death loses no finished job."""
    _connect(init)
    try:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        outcomes = Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})

        def bring_home(is_over: object = None) -> None:
            for _ in range(outcomes.size()):
                outbox.deliver(*outcomes.get())

        with repeating(bring_home):
            yield RayChannel({key: ray.put(data) for key, data in tables.items()}, outcomes)
        bring_home()
    finally:
        ray.shutdown()


def _connect(init: dict[str, Any]) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        _check_reachable(init.get("address"))
        ray.init(**{"logging_level": "ERROR", **init})
    except (OSError, OverflowError, ValueError) as error:
        raise InputError(
            f"Ray cannot be reached ({error}). Start it, or set RAY_ADDRESS."
        ) from None
    finally:
        signal.signal(signal.SIGTERM, on_sigterm)  # Ray's own would not close runs as KILLED


def _check_reachable(address: str | None) -> None:
    """Fail at once on a head that is down. Ray would keep trying, and be deaf to signals."""
    if address in (None, "auto"):
        address = os.environ.get("RAY_ADDRESS")
    if found := re.fullmatch(r"(?:ray://)?([\w.-]+):(\d+)", address or ""):
        socket.create_connection((found[1], int(found[2])), timeout=5).close()
