"""A study's source: the name of a built-in set, or the path of a table."""

import hashlib
from dataclasses import replace
from pathlib import Path

from gapfit.datasets.builtin import BUILTIN
from gapfit.datasets.samples import read_builtin
from gapfit.tables.assemble import assemble
from gapfit.tables.columns.survey import Survey, surveyed
from gapfit.tables.load import expected_of
from gapfit.tables.read.formats import existing_file, expected_from, files_of, read_raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Dataset


def load(
    settings: DataSettings, carried: tuple[str, ...] = (), downloads: Path | None = None
) -> Dataset:
    """Read and type `settings.source`. `downloads` is the folder that `download` filled."""
    training = assemble(survey_source(settings, downloads), carried)
    if settings.test_source is None:
        test = read_builtin(settings.source, downloads)[1] if settings.source in BUILTIN else None
    else:
        exact = expected_from(training.settings).verbatim
        expected = replace(expected_of(training.data.schema), verbatim=exact)
        # What stands above one table says nothing of the other.
        test = read_raw(settings.test_source, replace(settings, skip_rows="auto"), expected)
    data = training.with_test(test)
    if builtin := BUILTIN.get(settings.source):
        return replace(data, credit=builtin.credit)
    return replace(data, file_digest=sha256_of(existing_file(settings.source)))


def sha256_of(path: Path) -> str:
    """Of a file, or of a folder's parts end to end."""
    digest = hashlib.sha256()
    for part in files_of(path):
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def survey_source(settings: DataSettings, downloads: Path | None = None) -> Survey:
    if builtin := BUILTIN.get(settings.source):
        target, group = settings.target or builtin.target, settings.group or builtin.group
        raw = read_builtin(settings.source, downloads)[0]
        return surveyed(raw, replace(settings, target=target, group=group), builtin)
    path = existing_file(settings.source, tuple(BUILTIN))
    return surveyed(read_raw(path, settings, expected_from(settings)), settings)
