"""What is logged, as plain values that can be sent to another process."""

from dataclasses import dataclass, field
from typing import Any

FOLDER_TAG = "gapfit.folder"  # the identity of the folder that holds the run's results


@dataclass(frozen=True)
class TableEntry:
    """A table without its rows."""

    name: str
    sha256: str
    rows: int
    columns: dict[str, str]  # MLflow's type of each
    context: str = "training"

    @property
    def digest(self) -> str:
        return self.sha256[:12]  # MLflow has no room for all of it, so the profile has that


@dataclass(frozen=True)
class ModelEntry:
    name: str
    files: dict[str, bytes]
    inputs: dict[str, bool]  # whether each is required
    outputs: dict[str, str]  # MLflow's type of each
    params: dict[str, Any] = field(default_factory=dict)
    tables: list[TableEntry] = field(default_factory=list)  # its own, then any test table


@dataclass(frozen=True)
class Subject:
    """The model that is validated."""

    name: str  # for want of its run
    saved: bytes  # its model.json
    folder: str | None  # the identity of the folder that holds it


@dataclass(frozen=True)
class RunEntry:
    key: str  # a fingerprint, by which a second attempt finds the run
    name: str = ""
    status: str = "FINISHED"
    params: dict[str, Any] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)  # the numbers among them become metrics
    costs: dict[int, float] = field(default_factory=dict)  # by epoch
    files: dict[str, bytes] = field(default_factory=dict)
    tables: list[TableEntry] = field(default_factory=list)
