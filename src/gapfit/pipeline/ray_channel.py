"""Tables and outcomes for Ray workers, which share no folder with the driver."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.queue import Empty, Queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from gapfit.pipeline.jobs import Channel, Job
from gapfit.support.errors import InputError
from gapfit.tables.table import Data


@dataclass(frozen=True)
class RayChannel:
    tables: dict[str, Any]  # references into Ray's object store, by job
    outcomes: Queue

    def data(self, job: Job) -> Data:
        data: Data = ray.get(self.tables[job.key])
        return data

    def deliver(self, key: str, outcome: bytes) -> None:
        self.outcomes.put((key, outcome))


@contextmanager
def ray_channel(init: dict[str, Any], tables: dict[str, Data], home: Channel) -> Iterator[Channel]:
    """Outcomes come `home` one by one, so that a worker's death takes no finished job with it."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        ray.init(**init)
    except (ConnectionError, ValueError) as error:
        raise InputError(
            f"Ray cannot be reached ({error}). Start it, or set RAY_ADDRESS."
        ) from None
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    outcomes = Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})
    stored = {
        digest: ray.put(data) for digest, data in {d.digest: d for d in tables.values()}.items()
    }
    is_over, faults = threading.Event(), []

    def bring_home() -> None:
        try:
            while not (is_over.is_set() and outcomes.empty()):
                with suppress(Empty):
                    home.deliver(*outcomes.get(timeout=0.2))
        except Exception as error:
            faults.append(error)

    carrier = threading.Thread(target=bring_home, daemon=True)
    carrier.start()
    try:
        yield RayChannel({key: stored[data.digest] for key, data in tables.items()}, outcomes)
    finally:
        is_over.set()
        carrier.join()
        ray.shutdown()
    if faults:
        raise faults[0]
