"""From a command line to checked jobs: params.yaml, then Hydra's presets, then key=value."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Transformer
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from gapfit.datasets.builtin import BUILTIN
from gapfit.pipeline.project import shipped
from gapfit.study.settings import TABLE_PRESET, Settings
from gapfit.support.errors import InputError, suggest
from gapfit.tables.settings import DataSettings

PRESET_GROUPS = ("experiment", "sweep", "cluster")
MOST_JOBS = 100_000


@dataclass(frozen=True)
class Plan:
    jobs: list[Settings]
    hydra: DictConfig  # the composed config, for the launcher
    loader: ConfigLoader


@contextmanager
def plan(
    root: Path, base: Settings, arguments: list[str], multirun: bool, fixed: Mapping[str, Any]
) -> Iterator[Plan]:
    """`fixed` holds values that never pass through Hydra's grammar, such as a table's path."""
    table = OmegaConf.from_dotlist([f"{key}={value}" for key, value in TABLE_PRESET.items()])
    ConfigStore.instance().store("table", table, group="experiment", package="_global_")
    conf = root / "conf" if (root / "conf/config.yaml").is_file() else shipped("conf")
    with initialize_config_dir(str(conf.resolve()), version_base="1.3", job_name="gapfit"):
        loader = GlobalHydra.instance().config_loader()
        for_hydra = [text for text in arguments if text.lstrip("+~").startswith("hydra")]
        given = choices([argument for argument in arguments if argument not in for_hydra])

        @cache
        def compose(*presets: tuple[str, Any]) -> tuple[DictConfig, dict[str, Any]]:
            return _compose(loader, dict(presets), for_hydra)

        def presets_of(values: Mapping[str, Any]) -> list[tuple[str, Any]]:
            return [(group, str(values[group])) for group in PRESET_GROUPS if group in values]

        for group in ("sweep", "cluster"):
            if len(given.get(group, [])) > 1:
                raise InputError(f"{group} takes one preset. Run a command for each.")
        config, _ = compose(*presets_of({key: values[0] for key, values in given.items()}))
        preset_sweep = (config.hydra.sweeper.get("params") or {}).items()
        grid = choices([f"{key}={values}" for key, values in preset_sweep]) | given
        _check_grid(grid, multirun)
        jobs = []
        for combination in product(*grid.values()):
            values = dict(zip(grid, combination, strict=True))
            changes = {key: value for key, value in values.items() if key not in PRESET_GROUPS}
            jobs.append(_job(base, {**compose(*presets_of(values))[1], **changes, **fixed}))
        yield Plan(jobs, config, loader)


def _job(base: Settings, changes: Mapping[str, Any]) -> Settings:
    source = str(changes.get("data.source"))
    if source in BUILTIN and source != base.data.source:  # it describes its own columns
        base = replace(base, data=DataSettings())
    return base.updated(changes)


def choices(arguments: list[str]) -> dict[str, list[Any]]:
    """Each key's values, in Hydra's grammar: one, or the several of a sweep."""
    parser = OverridesParser.create()
    found: dict[str, list[Any]] = {}
    for argument in arguments:
        key, equals, text = argument.lstrip("+").partition("=")
        if not equals:
            raise InputError(f'"{argument}" is not of the form key=value.')
        try:
            override = parser.parse_overrides([f"key={text}"])[0]
        except HydraException:
            # Hydra refuses accents, brackets and much else that column names hold.
            is_list = text.startswith("[") and text.endswith("]")
            found[key] = [
                [item.strip(" '\"") for item in text[1:-1].split(",")] if is_list else text
            ]
            continue
        if not override.is_sweep_override():
            found[key] = [override.value()]
        elif override.is_discrete_sweep() and not override.value_type.name.startswith("GLOB"):  # type: ignore[union-attr]
            swept = list(islice(override.sweep_iterator(Transformer.encode), MOST_JOBS + 1))
            _check_grid({key: swept}, multirun=True)
            found[key] = [choices([f"key={item}"])["key"][0] for item in swept]
        else:
            raise InputError(f'"{argument}" is no grid. List the values, or use range(...).')
    return found


def single_values(arguments: list[str]) -> dict[str, Any]:
    grid = choices(arguments)
    _check_grid(grid, multirun=False)
    return {key: values[0] for key, values in grid.items()}


def _check_grid(grid: dict[str, list[Any]], multirun: bool) -> None:
    for key, values in grid.items():
        if not values:
            raise InputError(f"The sweep over {key} has no values. Check its range.")
        if len(values) > 1 and not multirun:
            takes_list = isinstance(Settings().flat().get(key), tuple)
            or_list = f", or make them one list, as in {key}=[a,b]" if takes_list else ""
            raise InputError(
                f"{key} has several values. Sweep over them with `gapfit run -m`{or_list}."
            )
    if prod(map(len, grid.values())) > MOST_JOBS:
        raise InputError(f"The sweep has more than {MOST_JOBS:,} jobs. Use a coarser grid.")


def _compose(
    loader: ConfigLoader, presets: dict[str, str], for_hydra: list[str]
) -> tuple[DictConfig, dict[str, Any]]:
    """The composed config, and the values that its presets set, by dotted key."""
    groups = presets | dict(a.partition("=")[::2] for a in for_hydra if a.startswith("hydra/"))
    for group, name in groups.items():
        if name not in (known := loader.get_group_options(group)):
            extras = ' Launchers come with the extras "joblib", "ray" and "slurm".'
            hint = extras if group == "hydra/launcher" else ""
            raise InputError(f'There is no {group} "{name}". {suggest(name, known)}{hint}')
    overrides = [*(f"{group}={name}" for group, name in presets.items()), *for_hydra]
    try:
        config = loader.load_configuration("config", overrides, RunMode.MULTIRUN)
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        nested: Any = OmegaConf.to_container(own, resolve=True)
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        cause = " ".join(str(error).partition("Config search path")[0].split())
        raise InputError(f"Hydra cannot compose {' '.join(overrides)}: {cause}") from None
    if not config.hydra.sweeper._target_.endswith("BasicSweeper"):
        raise InputError(
            "gapfit sweeps over grids, with Hydra's basic sweeper. Drop hydra/sweeper."
        )
    values: dict[str, Any] = {}
    for section, inner in nested.items():
        is_section = isinstance(inner, dict)
        values |= (
            {f"{section}.{k}": v for k, v in inner.items()} if is_section else {section: inner}
        )
    return config, values
