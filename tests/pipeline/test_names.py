"""Where values come from: names as typed, mappings, and Hydra's conventions."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapfit.pipeline.params import params_text, read_params
from gapfit.pipeline.sweep.grammar import choices
from gapfit.study.settings import Settings
from tests.helpers import ROOT, clinic

NAMES = ["1.10", "1.1", "2024_01", "NULL", "007", "null", "1e3", "true", "-0.50", "é 1.0"]
MEDIAN = {"_target_": "sklearn.impute.SimpleImputer", "strategy": "median"}


@pytest.fixture
def settings(gapfit, tmp_path, monkeypatch):
    """What `gapfit run` makes of its arguments, in a folder with presets."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "conf", "conf")
    (tmp_path / "shown").mkdir()

    def resolve(*arguments):
        printed = gapfit("run", *arguments, "--cfg", "job").out
        (tmp_path / "shown/params.yaml").write_text(printed, "utf-8")
        return read_params(tmp_path / "shown")

    return resolve


@pytest.mark.parametrize("place", ["command line", "params.yaml", "preset"])
def test_names_keep_their_text(settings, tmp_path, place):
    values = {"ignore": f"[{', '.join(NAMES)}]", "target": "1.10", "group": "NULL"}
    values |= {"time": "null", "missing": "{1.10: [007], é: -9}"}
    text = "data:\n" + "".join(f"  {key}: {value}\n" for key, value in values.items())
    arguments = [f"data.{key}={value}" for key, value in values.items()]
    if place == "params.yaml":
        arguments = []
        (tmp_path / place).write_text(text, "utf-8")
    elif place == "preset":
        arguments = ["experiment=own"]
        (tmp_path / "conf/experiment/own.yaml").write_text(f"# @package _global_\n{text}", "utf-8")
    data = settings(*arguments).data
    assert (data.ignore, data.target, data.group, data.time) == ((*NAMES,), "1.10", "NULL", None)
    assert data.missing == {"1.10": ("007",), "é": "-9"}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("[1.10],[1.1]", [["1.10"], ["1.1"]]),
        ("1.10,null,007", ["1.10", None, "007"]),
        ("choice(1.10,2)", ["1.10", "2"]),
        ("range(1,3)", [1, 2]),
        ("['a,b',c\\,d,dose:0]", [["a,b", "c,d", "dose:0"]]),
        ("[Crohn's,1.10]", [["Crohn's", "1.10"]]),
        ("Weight [kg]", ["Weight [kg]"]),
        ("C:\\data\\1.10", ["C:\\data\\1.10"]),
        ("'null'", ["null"]),
        ("${x}", ["${x}"]),
    ],
)
def test_names_in_hydras_grammar(text, values):
    assert choices([f"data.ignore={text}"])["data.ignore"] == values


@given(st.lists(st.text("0123456789._-+eNULé(%", min_size=1), min_size=1, unique=True))
def test_any_bare_name_survives_the_command_line_and_params_yaml(tmp_path_factory, names):
    [typed] = choices([f"data.use=[{','.join(names)}]"])["data.use"]
    folder = tmp_path_factory.mktemp("names")
    text = params_text(Settings().updated({"data.use": typed}))
    (folder / "params.yaml").write_text(text, "utf-8")
    assert list(read_params(folder).data.use) == names


def test_init_writes_names_as_typed(gapfit, tmp_path):
    table = tmp_path / "survey.csv"
    clinic().rename(columns={"pulse": "1.10", "weight": "1.1"}).to_csv(table, index=False)
    gapfit("init", tmp_path / "new", table, "--target", "outcome", "data.ignore=[1.10]")
    assert 'ignore: ["1.10"]' in (tmp_path / "new/params.yaml").read_text()


def test_mappings_come_from_params_yaml_presets_and_the_command_line(settings, tmp_path):
    whole = "{median: {_target_: sklearn.impute.SimpleImputer, strategy: median}}"
    parts = [f"+impute.custom.median.{key}={value}" for key, value in MEDIAN.items()]
    preset = f"# @package _global_\nimpute:\n  custom: {whole}\n"
    (tmp_path / "conf/experiment/own.yaml").write_text(preset)
    for arguments in ([f"impute.custom={whole}"], parts, ["experiment=own"]):
        assert settings(*arguments).impute.custom == {"median": MEDIAN}
    (tmp_path / "params.yaml").write_text(preset)
    changed = settings("+impute.custom.median.copy=false", "+data.missing.1.10=[0]")
    assert changed.impute.custom == {"median": MEDIAN | {"copy": False}}
    assert changed.data.missing == {"1.10": ("0",)}


def test_hydras_conventions(settings, gapfit, tmp_path, monkeypatch):
    monkeypatch.setenv("PENALTY", "3")
    monkeypatch.setenv("COLUMN", "1.10")
    (tmp_path / "params.yaml").write_text("seed: ${oc.env:PENALTY}\n")
    keys = "train.l2=${oc.env:PENALTY}", "data.group=${oc.env:COLUMN}", "split.folds=${oc.env:NO,4}"
    found = settings("experiment=null", *keys)
    assert (found.seed, found.train.l2, found.data.group, found.split.folds) == (3, 3, "1.10", 4)
    assert "NO, which is not set" in gapfit("run", "seed=${oc.env:NO}", status=2).err
    assert "max_batch_size: 200" in gapfit("run", "--cfg", "hydra").out
    assert settings("experiment=curves").train.form == ("linear", "curves")


def test_a_threshold_in_the_file_that_conflicts_with_the_cost_is_an_error(
    settings, gapfit, tmp_path
):
    for cost, keys in ("3", []), ("null", ["evaluate.miss_cost=3"]):
        (tmp_path / "params.yaml").write_text(f"evaluate: {{threshold: 0.5, miss_cost: {cost}}}")
        assert (
            "is 0.5, but evaluate.miss_cost=3 calls for 0.25" in gapfit("run", *keys, status=2).err
        )


def test_an_old_projects_threshold_does_not_overrule_the_cost_of_a_miss(settings, tmp_path):
    (tmp_path / "params.yaml").write_text("evaluate: {threshold: 0.5}")
    assert settings("evaluate.miss_cost=3").evaluate.cutoff == 0.25
