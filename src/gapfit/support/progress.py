"""A progress bar that shows only on a terminal, and only once the work has proved slow."""

from threading import RLock
from typing import NoReturn

from tqdm import tqdm

tqdm.set_lock(RLock())  # its own lock spans processes, and a worker that is stopped would leak it


def progress_bar(what: str, total: int, visible: bool = True) -> "tqdm[NoReturn]":
    return tqdm(
        desc=what,
        total=total,
        disable=None if visible else True,
        delay=1,
        leave=False,
        bar_format="{desc} {percentage:3.0f}%|{bar}| {n}/{total}, {remaining} left",
    )
