"""Work that is begun in a forked process before its result is asked for."""

import multiprocessing
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")


def can_fork() -> bool:
    """Only on Linux, and only before these libraries can have started threads that hold locks."""
    return sys.platform == "linux" and not {"sklearn", "mlflow"} & sys.modules.keys()


@contextmanager
def ahead(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """A function that waits for the result. If the process fails, it does the work itself."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def deliver() -> None:
        receiver.close()
        with suppress(BaseException):  # the command will meet the same error or signal
            sender.send(work())

    def result() -> T:
        with suppress(EOFError, OSError):
            delivered: T = receiver.recv()
            return delivered
        return work()

    process = context.Process(target=deliver, daemon=True)
    # Python warns because of the thread that feeds MLflow, whose locks the work never takes.
    with sender, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process.start()
    try:
        yield result
    finally:
        process.kill()
        process.join()
        receiver.close()
