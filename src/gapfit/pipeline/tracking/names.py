"""Names that tell runs apart. What differs comes first, as the UI cuts a long name short."""

from itertools import compress
from pathlib import Path

from gapfit.datasets.builtin import BUILTIN
from gapfit.study.candidates import CANDIDATE_KEYS, Candidate, candidates
from gapfit.study.settings import TABLE_PRESET, Settings, swept_keys


class RunNames:
    def __init__(self, jobs: list[Settings]) -> None:
        self.swept, self._first = swept_keys(jobs), jobs[0]
        labels = {_label(candidate) for job in jobs for candidate in candidates(job)}
        self._is_telling = [len(set(words)) > 1 for words in zip(*labels, strict=True)]
        self._keys = [key for key in self.swept if key not in CANDIDATE_KEYS]
        self._is_telling[0] |= not self._keys

    def parent(self, table: str) -> list[str]:
        """The parts of its name: the table, what is swept, and the settings that were changed."""
        usual = Settings().updated({} if self._first.data.source in BUILTIN else TABLE_PRESET)
        cells, unnamed = usual.as_cells(), (*self.swept, "data.source", "data.test_source")
        changed = [
            _setting(key, value).replace('"', "")
            for key, value in self._first.as_cells().items()
            if value != cells[key] and key not in unnamed
        ]
        changed.sort(key=lambda part: part.startswith("target="))  # nearly every study has one
        sweep = [" ".join([*map(_last, self.swept), "sweep"])] if self.swept else []
        return [Path(table).stem, *([*sweep, *changed] or ["study"])]

    def child(self, settings: Settings, candidate: Candidate | None) -> str:
        """By what sets it apart from the other children."""
        words = compress(_label(candidate), self._is_telling) if candidate else ["failed"]
        return " ".join(filter(None, [*self._values(settings), *words]))

    def in_full(self, settings: Settings, candidate: Candidate) -> str:
        return " ".join(filter(None, [*_label(candidate), *self._values(settings)]))

    def _values(self, settings: Settings) -> list[str]:
        cells = settings.as_cells()
        return [_setting(key, cells[key]) for key in self._keys]


def rarest_first(parts: list[str], earlier: list[str]) -> str:
    """One name of `parts`, which begins with those that the fewest `earlier` names have."""
    return " ".join(sorted(parts, key=lambda part: sum(f" {part} " in f" {n} " for n in earlier)))


def _setting(key: str, value: object) -> str:
    return f"{_last(key)}={value}".removesuffix(".0")


def _label(candidate: Candidate) -> tuple[str, ...]:
    form = "" if candidate.form == "linear" else candidate.form
    return candidate.method + "+ind" * candidate.indicator, form, candidate.solver


def _last(key: str) -> str:
    return key.rpartition(".")[2]
