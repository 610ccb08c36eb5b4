"""Ctrl-C and SIGTERM, as a `KeyboardInterrupt` that can wait and cannot get lost.

Python raises it wherever the main thread happens to be. There a finaliser may drop it, a library
may turn it into another error, or a database may be left locked. So the request is also remembered.
"""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

PATIENCE = 2.0  # seconds in which further signals count as echoes: `timeout` sends two


@dataclass
class _Request:
    number: int = 0
    since: float = 0.0
    holds: int = 0


_request = _Request()


@contextmanager
def stoppable() -> Iterator[None]:
    with ExitStack() as undo:
        undo.callback(forget_stop)
        undo.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        undo.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _on_signal))
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a background job
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, _on_signal))
        yield


@contextmanager
def unbroken() -> Iterator[None]:
    """A stop waits for the end of this block, unless the user insists."""
    if threading.current_thread() is not threading.main_thread():  # no signal comes there
        yield
        return
    _request.holds += 1
    try:
        yield
    finally:
        _request.holds -= 1
    if not _request.holds:
        stop_if_asked()


@contextmanager
def interrupt_unmasked() -> Iterator[None]:
    """An error that follows a stop is that stop in disguise."""
    try:
        yield
    except Exception:
        stop_if_asked()
        raise


def stop_signal() -> int:
    """The signal that has asked for a stop, or 0."""
    return _request.number


def stop_if_asked() -> None:
    if _request.number:
        raise KeyboardInterrupt


def forget_stop() -> None:
    _request.number = 0


def _on_signal(number: int, _: object) -> None:
    if not _request.number:
        _request.number, _request.since = number, time.monotonic()
        sys.unraisablehook = lambda _: None  # objects left half made complain as they go
        if not _request.holds:
            raise KeyboardInterrupt
    elif time.monotonic() - _request.since > PATIENCE:
        raise KeyboardInterrupt
