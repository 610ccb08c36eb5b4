"""Errors that users can put right themselves, and how they are told."""

import os
import signal
import sys
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from gapfit.support.words import printable


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `name`, or else lists them."""
    names = list(known)
    if nearest := get_close_matches(name, names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"


def exit_status(command: Callable[[], int | None]) -> int:
    """Run a command, and turn what users can mend into a message in place of a traceback."""
    stopped_by = signal.SIGINT

    def stop(*_: object) -> None:
        nonlocal stopped_by
        stopped_by = signal.SIGTERM
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGTERM, stop)
    try:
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
        return 128 + stopped_by
    finally:
        signal.signal(signal.SIGTERM, previous)


def complain(message: str) -> None:
    print(f"error: {printable(message)}", file=sys.stderr, flush=True)
