"""Parallel work whose results do not depend on the number of threads.

Work is cut into pieces by the shape of the data alone, and the pieces are combined in order. BLAS
stays on one thread meanwhile, because it would add up in an order that depends on its threads.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, reduce
from operator import add
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that it is limited too)
from threadpoolctl import ThreadpoolController

A = TypeVar("A")
B = TypeVar("B")

CELLS_PER_PIECE = 2**19
SMALL_TABLE = 50_000  # cells: below this, threads would mostly queue for the interpreter

_local = threading.local()
_lock = threading.Lock()
_blas_limits: list[Any] = []


def thread_count() -> int:
    """OMP_NUM_THREADS, which joblib and Ray set for their workers, or else every usable core."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdigit() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread until the last of the nested or concurrent holders leaves."""
    with _lock:
        _blas_limits.append(
            None if _blas_limits else _controller().limit(limits=1, user_api="blas")
        )
    try:
        yield
    finally:
        with _lock:
            if first := _blas_limits.pop():
                first.restore_original_limits()


def parallel_map(
    function: Callable[[A], B], items: Iterable[A], cells: int = CELLS_PER_PIECE
) -> Iterator[B]:
    """`map` on the shared threads, for work on a table of `cells`. Nested calls run in place."""
    items = list(items)
    if (
        len(items) < 2
        or cells < SMALL_TABLE
        or getattr(_local, "is_worker", False)
        or thread_count() == 1
    ):
        return map(function, items)
    return _pool(thread_count(), os.getpid()).map(function, items)


def for_pieces(function: Callable[[slice], B], rows: int, cells_per_row: int) -> list[B]:
    """Call `function` on consecutive slices of `rows` rows."""
    return list(parallel_map(function, _pieces(rows, cells_per_row)))


def sum_pieces(function: Callable[[slice], B], rows: int, cells_per_row: int) -> B:
    """Add up `function` over consecutive slices of `rows` rows."""
    if rows * cells_per_row < 2 * CELLS_PER_PIECE:  # one piece; small tables come here very often
        return function(slice(0, rows))
    return reduce(add, parallel_map(function, _pieces(rows, cells_per_row)))


def _pieces(rows: int, cells_per_row: int) -> list[slice]:
    count = min(rows // 64, rows * cells_per_row // CELLS_PER_PIECE)
    if count < 2:
        return [slice(0, rows)]
    count += count % 2
    return [slice(rows * piece // count, rows * (piece + 1) // count) for piece in range(count)]


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # One pool a process: threads do not survive a fork.
    return ThreadPoolExecutor(threads, initializer=setattr, initargs=(_local, "is_worker", True))
