"""Names that tell runs apart. What differs comes first, as the UI cuts a long name short."""

from itertools import compress
from pathlib import Path

from gapfit.study.candidates import CANDIDATE_KEYS, Candidate, candidates
from gapfit.study.settings import Settings, swept_keys


class RunNames:
    def __init__(self, jobs: list[Settings]) -> None:
        self.swept = swept_keys(jobs)
        labels = {_label(candidate) for job in jobs for candidate in candidates(job)}
        self._is_telling = [len(set(words)) > 1 for words in zip(*labels, strict=True)]
        self._keys = [key for key in self.swept if key not in CANDIDATE_KEYS]
        self._is_telling[0] |= not self._keys

    def parent(self, table: str, experiment: str | None) -> str:
        kind = [*map(_last, self.swept), "sweep"] if self.swept else ["study"]
        return " ".join(filter(None, [experiment, Path(table).stem, *kind]))

    def child(self, settings: Settings, candidate: Candidate | None) -> str:
        """By what sets it apart from the other children."""
        words = compress(_label(candidate), self._is_telling) if candidate else ["failed"]
        return " ".join(filter(None, [*self._values(settings), *words]))

    def in_full(self, settings: Settings, candidate: Candidate) -> str:
        return " ".join(filter(None, [*_label(candidate), *self._values(settings)]))

    def _values(self, settings: Settings) -> list[str]:
        cells = settings.as_cells()
        return [f"{_last(key)}={cells[key]}".removesuffix(".0") for key in self._keys]


def _label(candidate: Candidate) -> tuple[str, ...]:
    form = "" if candidate.form == "linear" else candidate.form
    return candidate.method + "+ind" * candidate.indicator, form, candidate.solver


def _last(key: str) -> str:
    return key.rpartition(".")[2]
