"""Real servers, which only ever start in a network namespace that has nothing but loopback."""

import os
import socket
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.helpers import BIN
from tests.pipeline.faults.kit import wait_until

ENVIRONMENT = {
    **{k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW_", "DVC_", "RAY_"))},
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    "GAPFIT_OFFLINE": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": os.urandom(32).hex(),  # for this cluster alone
}


def require_isolation():
    """Ray picks the machine's outer address, and may contact outside hosts."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.fail("These tests need a namespace with only loopback: use `make test-cluster`.")


@contextmanager
def running(command, log, env=None, **options):
    """A process, which is killed with all its descendants when the block ends."""
    require_isolation()
    with log.open("w") as file:
        process = psutil.Popen(
            list(map(str, command)),
            env=ENVIRONMENT | (env or {}),
            stdout=file,
            stderr=subprocess.STDOUT,
            **{"cwd": log.parent} | options,
        )
    try:
        yield process
    finally:
        kill_tree(process)


def kill_tree(process):
    if process.poll() is None:
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def wait_for(process, log, condition):
    """Wait for `condition`, which the process must live to see."""
    wait_until(lambda: condition() or process.poll() is not None)
    assert process.poll() is None, log.read_text()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def ray_node(log, *options, hidden=None):
    """`ray start`. To this node, the folder `hidden` is empty and cannot be written."""
    command = ["ray", "start", "--block", "--disable-usage-stats", "--node-ip-address=127.0.0.1"]
    command += ["--object-store-memory=100000000", *options]
    if hidden:
        hide = 'mount -t tmpfs -o ro none "$0" && exec "$@"'
        command = ["unshare", "--mount", "sh", "-c", hide, hidden, *command]
    with running(command, log, {"PYTHONUNBUFFERED": "1"}) as node:
        wait_for(node, log, lambda: "Ray runtime started" in log.read_text())
        yield node
