"""Work that goes on while the main thread waits for a launcher."""

import _thread
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gapfit.support.stopping import forget_stop, unbroken


@contextmanager
def repeating(step: Callable[[threading.Event], None]) -> Iterator[None]:
    """Call `step` again and again until the block ends, which sets the event that it is given.

    If `step` fails, the block is interrupted and the error raised in its place.
    """
    is_over = threading.Event()
    faults: list[Exception] = []

    def repeat() -> None:
        try:
            while not is_over.wait(0.2):
                step(is_over)
        except Exception as error:
            faults.append(error)
            if not is_over.is_set():
                _thread.interrupt_main(signal.SIGTERM)  # a background process ignores SIGINT

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        with unbroken():
            is_over.set()
            thread.join()
            if faults:
                forget_stop()  # the signal came from `repeat`, not from the user
                raise faults[0]
