"""Names that tell runs apart in the UI, whose column shows 15 to 20 letters."""

import re
from pathlib import Path

from gapfit.study.candidates import CANDIDATE_KEYS, Candidate, candidates
from gapfit.study.settings import Settings, swept_keys

ROOM = 15


def short_name(table: str) -> str:
    """Files often differ only at the end, by a year or a version, so the middle is left out."""
    stem, half = Path(table).stem, ROOM // 2 - 1
    return stem if len(stem) < ROOM else f"{stem[:half]}…{stem[-half:]}"


class RunNames:
    """A child is named by what sets it apart from the other children."""

    def __init__(self, jobs: list[Settings]) -> None:
        self.swept = swept_keys(jobs)
        cells = [job.as_cells() for job in jobs] if self.swept else []
        keys = [key for key in self.swept if key not in CANDIDATE_KEYS]
        self._values = {key: _shortened({str(job[key]) for job in cells}) for key in keys}
        labels = {tuple(_label(candidate)) for job in jobs for candidate in candidates(job)}
        self._is_telling = [len(set(words)) > 1 for words in zip(*labels, strict=True)]
        self._is_telling[0] |= not keys
        # The parent's name has the keys, so a child without room for them shows only the values.
        widest = [f"{_last(k)}={max(v.values(), key=len)}" for k, v in self._values.items()]
        self._shows_keys = len(" ".join(widest)) <= ROOM - 5 * sum(self._is_telling)

    def parent(self, table: str, experiment: str | None) -> str:
        kind = [*map(_last, self.swept), "sweep"] if self.swept else ["study"]
        return " ".join(filter(None, [experiment, short_name(table), *kind]))

    def child(self, settings: Settings, candidate: Candidate | None) -> str:
        words = self._swept_values(settings, self._shows_keys)
        if candidate is None:
            return " ".join([*words, "failed"])
        label = zip(_label(candidate), self._is_telling, strict=True)
        return " ".join(words + [word for word, is_telling in label if word and is_telling])

    def in_full(self, settings: Settings, candidate: Candidate) -> str:
        return " ".join(filter(None, _label(candidate) + self._swept_values(settings, True)))

    def _swept_values(self, settings: Settings, with_keys: bool) -> list[str]:
        cells = settings.as_cells()
        shown = {key: values[str(cells[key])] for key, values in self._values.items()}
        return [f"{_last(key)}={value}" if with_keys else value for key, value in shown.items()]


def _label(candidate: Candidate) -> list[str]:
    form = "" if candidate.form == "linear" else candidate.form
    return [candidate.method + "+ind" * candidate.indicator, form, candidate.solver]


def _last(key: str) -> str:
    return key.rpartition(".")[2]


def _shortened(values: set[str]) -> dict[str, str]:
    """A long value, such as a path or a mapping, keeps only the words in which it differs."""
    words = {value: re.findall(r"[\w.+-]+", value) for value in values}
    shared = set.intersection(*map(set, words.values()))
    own = {value: " ".join(word for word in words[value] if word not in shared) for value in values}
    return {v: (len(v) > ROOM and own[v]) or v.removesuffix(".0") for v in values}
