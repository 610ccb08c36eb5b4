"""The life of a command: exit statuses, and no time lost on the way in or out."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable

from gapfit.support.errors import InputError, complain
from gapfit.support.stopping import interrupt_unmasked, stop_signal, stoppable


@stoppable()
def exit_status(command: Callable[[], int | None]) -> int:
    """Run a command, and turn what users can mend into a message in place of a traceback."""
    # The libraries import many objects that live to the end. Searching them for garbage
    # again and again, and once more on exit, costs most of a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with interrupt_unmasked():
            return command() or 0
    except InputError as error:
        complain(str(error))
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        complain(
            f"{place}{error.strerror or error}. Put that right and run the same command again."
        )
        return 1
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        return 128 + (stop_signal() or signal.SIGINT)
