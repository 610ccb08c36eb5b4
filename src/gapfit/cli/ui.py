import os
import socket
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from gapfit.pipeline.tracking.store import connect, tracking_uri, without_credentials
from gapfit.pipeline.tracking.view import HINT, runs_page
from gapfit.support.errors import InputError

EXAMPLES = "\n  gapfit ui --port 5001"
HOST, FIRST_PORT = "127.0.0.1", 5000
LOOP = "gapfit.pipeline.tracking.server:event_loop"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help=f"default: the first free one from {FIRST_PORT}")


def main(arguments: Namespace) -> int:
    uri = tracking_uri()
    try:
        page = runs_page(*connect())
    except Exception as error:
        raise InputError(
            without_credentials(f"Cannot open {uri} ({error}). Check MLFLOW_TRACKING_URI.")
        ) from None
    if uri.startswith("http"):
        print(without_credentials(f"The runs are on your server: {uri.rstrip('/')}{page}"))
        print(HINT)
        return 0
    port = _free_port(arguments.port)
    # Through the environment, because other users can read a command line.
    settings = {
        "MLFLOW_BACKEND_STORE_URI": uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        # A command reports MLflow's errors itself, but the server has only its log.
        "MLFLOW_LOGGING_LEVEL": os.environ["MLFLOW_LOGGING_LEVEL"].replace("CRITICAL", "ERROR"),
        "PYTHONWARNINGS": "ignore",
    }
    options = ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    quiet = ["--uvicorn-opts", f"--log-level warning --loop {LOOP}"]
    print("Starting the MLflow UI...", flush=True)
    command = [sys.executable, "-m", "mlflow", "server", *options, *quiet]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.2)
            if server.poll() is None:
                print(f"Open http://{HOST}:{port}{page}\n{HINT}\nCtrl-C stops it.", flush=True)
            return server.wait()
        except KeyboardInterrupt:
            server.terminate()
            return 0


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else range(FIRST_PORT, FIRST_PORT + 100):
        with suppress(OSError, OverflowError), socket.create_server((HOST, port)):
            return port
    raise InputError(f"Port {wanted or FIRST_PORT} cannot be used. Choose another with --port.")


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
