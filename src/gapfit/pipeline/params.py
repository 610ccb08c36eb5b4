"""Reading and writing params.yaml."""

import json
import os
import re
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from gapfit.study.settings import TABLE_PRESET, Settings
from gapfit.support.errors import InputError
from gapfit.support.keys import parse
from gapfit.tables.settings import DataSettings


def read_params(root: Path) -> Settings:
    """params.yaml as DVC reads it (YAML 1.2, no interpolation). Keys left out take defaults."""
    path = root / "params.yaml"
    if not path.exists():
        return Settings()
    try:
        return parse(Settings, YAML(typ="safe", pure=True).load(path.read_bytes()) or {})
    except YAMLError as error:
        detail = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"{os.path.relpath(path)} is not valid YAML: {detail}") from None
    except InputError as error:
        raise InputError(f"{os.path.relpath(path)}: {error}") from None


def starting_settings(root: Path, table: str | None) -> Settings:
    """What `gapfit run` starts from, with the project's paths as seen from the working folder."""
    settings = read_params(root)
    paths = {"data.source": settings.data.source, "data.test_source": settings.data.test_source}
    moved = {k: os.path.relpath(root / p) for k, p in paths.items() if p and (root / p).is_file()}
    settings = settings.updated(moved)
    if table is None:
        return settings
    # What params.yaml says of one table's columns does not hold for another's.
    is_same = Path(table).resolve() == Path(settings.data.source).resolve()
    return (settings if is_same else replace(settings, data=DataSettings())).updated(TABLE_PRESET)


def params_text(section: Any, indent: str = "") -> str:
    """Settings as YAML, with each key's description as its comment."""
    text = ""
    for item in fields(section):
        value = getattr(section, item.name)
        if is_dataclass(value):
            text += f"\n{item.name}:\n{params_text(value, '  ')}"
        else:
            text += f"{f'{indent}{item.name}: {_yaml(value)}':<30}  # {item.metadata['about']}\n"
    return text


def _yaml(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_yaml, value))}]"
    is_word = isinstance(value, str) and re.fullmatch(r"[a-z][a-z0-9_-]+", value)
    reads_as_text = value not in ("null", "true", "false", "yes", "no", "on", "off")
    return str(value) if is_word and reads_as_text else json.dumps(value, ensure_ascii=False)
