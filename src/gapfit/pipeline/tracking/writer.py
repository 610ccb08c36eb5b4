"""Logging in the background. MLflow takes as long to import as a small study takes to run.

Calls to the logbook wait in a queue, and a process of its own carries them out in order. No signal
can cut a write short there, which would leave the store locked.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Queue
from typing import Any, Self

from gapfit.pipeline.tracking.store import set_environment, tracking_uri, without_credentials
from gapfit.support.errors import complain

Call = tuple[str, tuple[Any, ...]]  # a method of the logbook, and its arguments
Reply = tuple[str | None, str]  # a note for the user, and the cause of a failure
MOST_WAITING = 200  # calls; with more, the study waits for the store


class Writer:
    """A store that fails is reported once and then left alone, so that the study can go on."""

    def __init__(self) -> None:
        self.has_failed = False
        self.notes: list[str] = []
        self._calls: Queue[Call | None] = Queue(MOST_WAITING)
        self._skipped: tuple[str, ...] = ()
        set_environment()
        # A process would gain nothing where MLflow is imported already.
        self._executor = _InThisProcess() if "mlflow" in sys.modules else _InOwnProcess()
        threading.Thread(target=self._work, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.has_failed = True  # what is cut off now needs no report
        self._executor.close()
        self._calls.put(None)

    def send(self, method: str, *arguments: object) -> None:
        self._calls.put((method, arguments))

    def wait(self) -> bool:
        """Returns whether everything was logged."""
        self._calls.join()
        return not self.has_failed

    def skip_waiting(self) -> None:
        """Leave the children and results that still wait to the next attempt."""
        self._skipped = ("add_child", "add_model", "close")

    def _work(self) -> None:
        while call := self._calls.get():
            try:
                if not self.has_failed and call[0] not in self._skipped:
                    self._take_in(*self._executor.answer(call))
            finally:
                self._calls.task_done()

    def _take_in(self, note: str | None, failure: str) -> None:
        self.notes += [note] if note else []
        if failure and not self.has_failed:
            self.has_failed = True
            store, cause = map(without_credentials, (tracking_uri(), failure))
            complain(
                f"cannot log to {store} ({' '.join(cause.split())[:400]}). The results are "
                "kept on disk, and the same command will log them once the store works."
            )


class _InThisProcess:
    _logbook: object = None

    def answer(self, call: Call) -> Reply:
        try:
            from gapfit.pipeline.tracking.logbook import Logbook

            self._logbook = self._logbook or Logbook()
            return getattr(self._logbook, call[0])(*call[1]), ""
        except Exception as error:
            return None, _first_cause(error)

    def close(self) -> None:
        pass


class _InOwnProcess:
    """Hands calls to a process that runs `_serve`."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def answer(self, call: Call) -> Reply:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(call, self._process.stdin)
            self._process.stdin.flush()
            reply: Reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError):
            return None, "the process that logs has ended"
        return reply

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


def _serve() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the command decides how to stop
        signal.signal(number, signal.SIG_IGN)
    gc.set_threshold(100_000)
    calls: Queue[Call] = Queue()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr

    def listen() -> None:
        with suppress(Exception):
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the command was killed

    threading.Thread(target=listen, daemon=True).start()
    import gapfit.pipeline.tracking.logbook  # noqa: F401  (before the first call comes)

    executor = _InThisProcess()
    while True:
        pickle.dump(executor.answer(calls.get()), replies)
        replies.flush()


def _first_cause(error: BaseException) -> str:
    """Such as "Connection refused", without the layers of libraries that passed it on."""
    while earlier := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = earlier
    return str(error) or type(error).__name__


if __name__ == "__main__":
    _serve()
