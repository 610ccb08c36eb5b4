"""Reading and writing params.yaml."""

import json
import os
import re
from collections.abc import Callable
from configparser import ConfigParser
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from gapfit.datasets.builtin import BUILTIN
from gapfit.pipeline.project import fingerprint, is_project
from gapfit.study.settings import TABLE_PRESET, Settings
from gapfit.support import custom
from gapfit.support.errors import InputError
from gapfit.support.keys import parse, text_paths
from gapfit.tables.settings import DataSettings

ENVIRONMENT_VARIABLE = re.compile(r"\$\{oc\.env:\s*(\w+)\s*(?:,\s*([^}]*))?\}")
# A name in JSON that YAML would take for a number or a constant, other than a plain whole number.
MISREAD = re.compile(r'"((?!-?[1-9]\d*"|0")[-+]?\.?\d[\d_.e+-]*|null|true|false)"', re.I)
NAME_KEYS = text_paths(Settings)


def read_params(root: Path, under_dvc: bool = False) -> Settings:
    """params.yaml as DVC reads it (YAML 1.2), but for names. Keys left out take defaults."""
    path = root / "params.yaml"
    if not path.exists():
        return Settings()
    values = read_yaml(path, _refuse_environment if under_dvc else with_environment)
    try:
        settings = parse(Settings, values)
        _check_not_emptied(root, values)
        check_threshold(settings)
    except InputError as error:
        raise InputError(f"{os.path.relpath(path)}: {error}") from None
    # gapfit 0.1.0 knew no miss_cost, and wrote 0.5 into every project.
    is_old_default = settings.evaluate.threshold == 0.5 and "miss_cost" not in values["evaluate"]
    return settings.updated({"evaluate.threshold": "auto"}) if is_old_default else settings


def check_threshold(settings: Settings) -> None:
    """A threshold of 0.5 in the file may be meant, or a default that was left there."""
    if settings.evaluate.threshold == 0.5 and (cost := settings.evaluate.miss_cost or 1) != 1:
        raise InputError(
            f"evaluate.threshold is 0.5, but evaluate.miss_cost={cost:g} calls for "
            f"{1 / (1 + cost):.3g}. Set evaluate.threshold to auto, or evaluate.miss_cost to null."
        )


def read_yaml(path: Path, expand: Callable[[str, str], str] = lambda text, key: text) -> Any:
    """Under a key that holds names, 1.10, 007 and NULL stay as typed. `expand` sees each value."""

    def visit(node: Node, key: str, is_whole_value: bool) -> None:
        if isinstance(node, MappingNode):
            for name, value in node.value:
                visit(name, key, False)
                visit(value, f"{key}.{name.value}".lstrip("."), not holds_names(key))
        elif isinstance(node, SequenceNode):
            for item in node.value:
                visit(item, key, False)
        else:
            if (text := expand(node.value, key)) != node.value:
                node.value, node.tag = text, yaml.resolver.resolve(ScalarNode, text, (True, False))
            if holds_names(key) and not (is_whole_value and text in ("", "~", "null")):
                node.tag = "tag:yaml.org,2002:str"

    yaml = YAML(typ="safe", pure=True)
    try:
        if (tree := yaml.compose(path.read_bytes())) is None:
            return {}
        visit(tree, "", True)
        return yaml.constructor.construct_document(tree) or {}
    except YAMLError as error:
        detail = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"{os.path.relpath(path)} is not valid YAML: {detail}") from None


def holds_names(key: str) -> bool:
    return ".".join(key.split(".")[:2]) in NAME_KEYS


def misread_names(settings: Settings) -> dict[str, list[str]]:
    """The names that DVC cannot tell from others, such as 1.10 from 1.1, unless they are quoted."""
    values = settings.flat()
    found = {key: MISREAD.findall(json.dumps(values[key])) for key in NAME_KEYS}
    return {key: names for key, names in found.items() if names}


def with_environment(text: str, key: str) -> str:
    """Resolve Hydra's ${oc.env:NAME} and ${oc.env:NAME,default}. Any other ${...} is text."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ and found[2] is None:
            raise InputError(f"{key} needs the environment variable {found[1]}, which is not set.")
        return os.environ.get(found[1], (found[2] or "").strip(" '\""))

    return ENVIRONMENT_VARIABLE.sub(value, text)


def _refuse_environment(text: str, key: str) -> str:
    if found := ENVIRONMENT_VARIABLE.search(text):
        raise InputError(
            f"params.yaml: {key} is taken from {found[1]}, whose changes DVC would miss. Write the "
            f'value there, or use `dvc exp run -S "{key}=${found[1]}"`.'
        )
    return text


def _check_not_emptied(root: Path, values: dict[str, Any]) -> None:
    if not is_project(root) or "source" in (values.get("data") or {}):
        return
    config = ConfigParser(strict=False, interpolation=None)
    config.read([root / ".dvc/config", root / ".dvc/config.local"], "utf-8")
    if not values or config.getboolean("hydra", "enabled", fallback=False):
        raise InputError(
            "the settings are gone. `dvc exp run` replaces them when DVC's hydra.enabled is on. "
            "Run `dvc config hydra.enabled false`, and restore the file: "
            "`git checkout HEAD params.yaml`."
        )


def study_key(settings: Settings, *data_digests: str) -> str:
    """The fingerprint of a study: its settings, its data, the user's own code and gapfit's."""
    own_code = map(custom.digest, (settings.impute.custom, settings.evaluate.baselines))
    return fingerprint(settings.flat(), data_digests, *own_code)


def starting_settings(root: Path, table: str | None) -> Settings:
    """What `gapfit run` starts from, with the project's paths as seen from the working folder."""
    settings = read_params(root)
    paths = {"data.source": settings.data.source, "data.test_source": settings.data.test_source}
    moved = {k: os.path.relpath(root / p) for k, p in paths.items() if p and _is_table(root, p)}
    settings = settings.updated(moved)
    if table is None:
        return settings
    # What params.yaml says of one table's columns does not hold for another's.
    is_same = Path(table).resolve() == Path(settings.data.source).resolve()
    return (settings if is_same else replace(settings, data=DataSettings())).updated(TABLE_PRESET)


def _is_table(root: Path, source: str) -> bool:
    return source not in BUILTIN and (root / source).exists()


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
