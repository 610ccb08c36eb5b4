import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.pipeline.cluster.machines import (
    free_port,
    ray_node,
    require_isolation,
    running,
    wait_for,
)


@pytest.fixture(scope="session")
def servers():
    """The servers' folder. Its path is short, for Ray's sockets, and open to PostgreSQL's user."""
    require_isolation()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def postgres(servers):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    data, log, port = servers / "postgres", servers / "postgres.log", free_port()
    data.mkdir()
    shutil.chown(data, "postgres")
    create = [programs / "initdb", "--auth=trust", "--no-sync", "--encoding=UTF8", data]
    subprocess.run(create, user="postgres", cwd=data, check=True, capture_output=True)
    command = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", data]
    ask = [programs / "pg_isready", "--quiet", "--host=127.0.0.1", f"--port={port}"]
    with running(command, log, user="postgres") as server:
        wait_for(server, log, lambda: subprocess.run(ask).returncode == 0)
        yield f"postgresql+psycopg2://postgres@127.0.0.1:{port}/postgres"


@pytest.fixture(scope="session")
def mlflow_server(servers, postgres):
    log, port = servers / "mlflow.log", free_port()
    command = ["mlflow", "server", "--host=127.0.0.1", f"--port={port}", "--workers=1"]
    command += ["--backend-store-uri", postgres, "--artifacts-destination", servers / "artifacts"]
    env = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
    }
    url = f"http://127.0.0.1:{port}"

    def answers():
        with suppress(OSError), urlopen(f"{url}/api/2.0/mlflow/experiments/get?experiment_id=0"):
            return True

    with running(command, log, env) as server:
        wait_for(server, log, answers)
        yield url


@pytest.fixture(scope="session")
def ray_head(servers):
    """The address of a head that has no cores to offer, so that every job goes to a worker."""
    port = free_port()
    options = ["--head", f"--port={port}", "--num-cpus=0", "--include-dashboard=false"]
    with ray_node(servers / "head.log", *options, f"--temp-dir={servers / 'ray'}"):
        yield f"127.0.0.1:{port}"
