"""From a command line to checked jobs: params.yaml, then Hydra's presets, then key=value."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from gapfit.datasets.builtin import BUILTIN
from gapfit.pipeline.params import check_threshold, holds_names, read_yaml
from gapfit.pipeline.project import shipped
from gapfit.pipeline.sweep.grammar import changed, check_grid, choices
from gapfit.study.settings import TABLE_PRESET, Settings
from gapfit.support.errors import InputError, suggest
from gapfit.tables.settings import DataSettings

PRESET_GROUPS = ("experiment", "sweep", "cluster")
NOT_SETTINGS = ("hydra", "dvc_guard")  # the other top-level keys of conf/config.yaml


@dataclass(frozen=True)
class Grid:
    jobs: list[Settings]
    hydra: DictConfig  # the composed config, for the launcher
    loader: ConfigLoader
    out: Path | None  # from hydra.run.dir or hydra.sweep.dir

    def hydra_text(self) -> str:
        return OmegaConf.to_yaml(OmegaConf.masked_copy(self.hydra, "hydra"))


@contextmanager
def plan(
    root: Path, base: Settings, arguments: list[str], multirun: bool, fixed: Mapping[str, Any]
) -> Iterator[Grid]:
    """`fixed` holds values that never pass through Hydra's grammar, such as a table's path."""
    table = OmegaConf.from_dotlist([f"{key}={value}" for key, value in TABLE_PRESET.items()])
    ConfigStore.instance().store("table", table, group="experiment", package="_global_")
    conf = root / "conf" if (root / "conf/config.yaml").is_file() else shipped("conf")
    with initialize_config_dir(str(conf.resolve()), version_base="1.3", job_name="gapfit"):
        loader = GlobalHydra.instance().config_loader()
        for_hydra = [text for text in arguments if text.lstrip("+~").startswith("hydra")]
        given = choices([argument for argument in arguments if argument not in for_hydra])

        @cache
        def compose(*presets: tuple[str, str]) -> tuple[DictConfig, dict[str, Any]]:
            return _compose(loader, conf, dict(presets), for_hydra)

        def presets_of(values: Mapping[str, Any]) -> list[tuple[str, str]]:
            chosen = [group for group in PRESET_GROUPS if values.get(group) is not None]
            return [(group, str(values[group])) for group in chosen]

        for group in ("sweep", "cluster"):
            if len(given.get(group, [])) > 1:
                raise InputError(f"{group} takes one preset. Run a command for each.")
        check_grid(given, multirun=True)
        config, _ = compose(*presets_of({key: values[0] for key, values in given.items()}))
        multirun |= config.hydra.mode == RunMode.MULTIRUN
        preset_sweep: Any = OmegaConf.to_container(config.hydra.sweeper)
        swept = [f"{key}={values}" for key, values in (preset_sweep["params"] or {}).items()]
        grid = choices(swept) | given
        check_grid(grid, multirun)
        jobs = []
        for combination in product(*grid.values()):
            values = dict(zip(grid, combination, strict=True))
            changes = {key: value for key, value in values.items() if key not in PRESET_GROUPS}
            jobs.append(_job(base, {**compose(*presets_of(values))[1], **changes, **fixed}))
        yield Grid(jobs, config, loader, _out_folder(config.hydra, for_hydra, multirun))


def _job(base: Settings, changes: Mapping[str, Any]) -> Settings:
    source = str(changes.get("data.source"))
    if source in BUILTIN and source != base.data.source:  # it describes its own columns
        base = replace(base, data=DataSettings())
    job = changed(base, changes)
    if "evaluate.threshold" not in changes:
        check_threshold(job)
    return job


def _out_folder(hydra: DictConfig, for_hydra: list[str], multirun: bool) -> Path | None:
    typed = {text.lstrip("+").partition("=")[0] for text in for_hydra}
    unresolved: Any = OmegaConf.to_container(hydra)
    unset = ".", "outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}"
    for mode in ("sweep", "run") if multirun else ("run", "sweep"):
        if f"hydra.{mode}.dir" in typed or unresolved[mode]["dir"] not in unset:
            try:
                return Path(hydra[mode].dir).expanduser()
            except OmegaConfBaseException as error:
                cause = str(error).splitlines()[0]
                raise InputError(f"hydra.{mode}.dir is no folder ({cause}). Use --out.") from None
    return None


def _compose(
    loader: ConfigLoader, conf: Path, presets: dict[str, str], for_hydra: list[str]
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
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key not in NOT_SETTINGS])
        values = _dotted(OmegaConf.to_container(own, resolve=True))
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        cause = " ".join(str(error).partition("Config search path")[0].split())
        raise InputError(f"Hydra cannot compose {' '.join(overrides)}: {cause}") from None
    _refuse_unsupported(config.hydra)
    if any(map(holds_names, values)):  # OmegaConf has read 1.10 as 1.1, so they are read again
        defaults = loader.compute_defaults_list("config", overrides, RunMode.MULTIRUN).defaults
        files = [conf / f"{default.config_path}.yaml" for default in defaults]
        values |= _names_in([file for file in files if file.is_file()])
    return config, values


def _refuse_unsupported(hydra: DictConfig) -> None:
    if not hydra.sweeper._target_.endswith("BasicSweeper"):
        raise InputError(
            "gapfit sweeps over grids, with Hydra's basic sweeper. Drop hydra/sweeper."
        )
    for key, is_set in {"job.chdir": hydra.job.chdir, "callbacks": hydra.callbacks}.items():
        if is_set:
            raise InputError(f"hydra.{key} has no effect on gapfit's jobs. Drop it.")


def _names_in(files: list[Path]) -> dict[str, Any]:
    """What the files give to the keys that hold names, as typed. Interpolations are Hydra's."""
    names: dict[str, Any] = {}
    for file in files:
        for key, value in _dotted(read_yaml(file)).items():
            is_merged = isinstance(value, dict) and isinstance(names.get(key), dict)
            names[key] = names[key] | value if is_merged else value
    return {key: v for key, v in names.items() if holds_names(key) and "${" not in str(v)}


def _dotted(nested: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for section, inner in nested.items():
        if isinstance(inner, dict):
            values |= {f"{section}.{key}": value for key, value in inner.items()}
        else:
            values[section] = inner
    return values
