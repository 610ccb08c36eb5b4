"""A study's source: the name of a built-in set, or the path of a table."""

import hashlib
from dataclasses import replace
from pathlib import Path

from gapfit.datasets.builtin import BUILTIN
from gapfit.tables.columns.survey import Survey
from gapfit.tables.read.formats import existing_file, expected_from, files_of, read_raw
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Dataset, Schema


def load(settings: DataSettings, downloads: Path | None = None) -> Dataset:
    """Read and type `settings.source`. `downloads` is the folder that `download` filled."""
    from gapfit.tables.columns.assemble import assemble  # these bring pandas, a slow import
    from gapfit.tables.load import expected_of

    survey, own_test = survey_source(settings, downloads)

    def read_test(schema: Schema) -> Raw | None:
        if settings.test_source is None:
            return own_test
        exact = expected_from(survey.settings).verbatim
        # What stands above one table says nothing of the other.
        keys = replace(settings, skip_rows="auto")
        return read_raw(settings.test_source, keys, replace(expected_of(schema), verbatim=exact))

    data = assemble(survey.raw.source, survey, read_test)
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


def survey_source(
    settings: DataSettings, downloads: Path | None = None
) -> tuple[Survey, Raw | None]:
    """The training table, and the test table that a built-in set brings along."""
    if builtin := BUILTIN.get(settings.source):
        from gapfit.datasets.samples import read_builtin  # brings pandas, which is slow to import

        train, test = read_builtin(settings.source, downloads)
        target, group = settings.target or builtin.target, settings.group or builtin.group
        return Survey(train, replace(settings, target=target, group=group), builtin), test
    path = existing_file(settings.source, tuple(BUILTIN))
    return Survey(read_raw(path, settings, expected_from(settings)), settings), None
