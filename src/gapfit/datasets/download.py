"""Fetch the Horse Colic files, or fall back on the shipped copy. Both leave the same bytes."""

import hashlib
import os
import time
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from gapfit.datasets.builtin import BUILTIN, SHIPPED
from gapfit.support.errors import InputError
from gapfit.support.files import write_whole

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases/horse-colic"
TIMEOUT_SECONDS = 10.0
MOST_BYTES = 2**20

# sha256 of each published file, once its spacing is normalised.
DIGESTS = {
    "horse-colic.data": "9a90d7b0d400d5bd3d6a08c19a57fb88e511ff05a44f9cb5b80bd63d10235012",
    "horse-colic.test": "bac1401e551d671c4e2762ca1082121088b3d14efe6c391288b72cacd79d49b6",
}


def download(source: str, folder: Path, base_url: str = UCI) -> str:
    """Put the files of `source` into `folder`, and return one line that says where they came from.

    The line is empty, and so is the folder, if the source has nothing to download.
    """
    is_horses = source in BUILTIN and BUILTIN[source].origin == "horses"
    files, line = _obtain(base_url) if is_horses else ({}, "")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            write_whole(folder / name, content)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    return line


def is_intact(name: str, content: bytes) -> bool:
    return hashlib.sha256(_normalised(content)).hexdigest() == DIGESTS[name]


def _obtain(base_url: str) -> tuple[dict[str, bytes], str]:
    reason = "GAPFIT_OFFLINE is set"
    if os.environ.get("GAPFIT_OFFLINE", "") in ("", "0"):
        try:
            files = {name: _fetch(base_url, name) for name in DIGESTS}
            return files, f"Downloaded Horse Colic from {base_url} and checked its digests."
        except (OSError, HTTPException, ValueError) as error:
            reason = f"the download failed ({' '.join(str(error).split())})"
    files = {name: (SHIPPED / name).read_bytes() for name in DIGESTS}
    return files, f"Using the shipped copy of Horse Colic: {reason}."


def _fetch(base_url: str, name: str) -> bytes:
    # The socket's time-out alone would let a server drip bytes for ever.
    deadline = time.monotonic() + TIMEOUT_SECONDS
    content = b""
    with urlopen(f"{base_url.rstrip('/')}/{name}", timeout=TIMEOUT_SECONDS) as response:
        while len(content) < MOST_BYTES and (piece := response.read1(2**16)):
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
            content += piece
    if not is_intact(name, content):
        raise ValueError(f"{name} does not match its digest")
    return _normalised(content)


def _normalised(content: bytes) -> bytes:
    return b"".join(
        b" ".join(line.split()) + b"\n" for line in content.splitlines() if line.split()
    )
