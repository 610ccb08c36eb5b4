from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from gapfit.cli import COMMANDS
from gapfit.pipeline.params import params_text, read_params
from gapfit.pipeline.sweep.overrides import plan
from gapfit.pipeline.tracking.names import RunNames
from gapfit.study.candidates import candidates
from gapfit.study.settings import KEYS, Settings
from tests.helpers import QUICK, ROOT, clinic, logged_runs, mlflow_client
from tests.pipeline.kit import SMALLEST


def test_a_sweep_logs_a_child_for_each_job_and_ends_in_one_leaderboard(gapfit, workplace):
    grid = "impute.method=mean,knn", "train.solver=sgd,bgd,sag", "train.l2=0.1,1,10"
    gapfit("run", "-m", *grid, *QUICK, "--out", "sweep")
    board = pd.read_csv("sweep/leaderboard.csv")
    assert (
        len(board.drop_duplicates(["impute.method", "train.solver", "train.l2"]))
        == len(board)
        == 18
    )
    (parent,), children = logged_runs(workplace)
    client = mlflow_client(workplace)
    assert {run.data.tags["mlflow.parentRunId"] for run in children} == {parent.info.run_id}
    assert sorted(run.data.metrics["cv_log_loss"] for run in children) == sorted(
        board["cv_log_loss"]
    )
    for run in children:
        assert run.info.status == "FINISHED"
        assert set(run.data.params) == set(KEYS)
        assert {"train_error_rate", "test_error_rate", "fit_seconds"} <= set(run.data.metrics)
        steps = [point.step for point in client.get_metric_history(run.info.run_id, "cost")]
        assert len(set(steps)) == len(steps) > 3
        assert max(steps) == run.data.metrics["epochs"]
        assert {a.path for a in client.list_artifacts(run.info.run_id)} == {
            "theta.csv",
            "theta_path.csv",
        }
    artifacts = {artifact.path for artifact in client.list_artifacts(parent.info.run_id)}
    assert {"report.html", "leaderboard.csv", "model"} <= artifacts
    assert parent.data.tags["verdict"].startswith("Expect ")
    assert len({run.info.run_name.removeprefix("★ ") for run in children}) == 18


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train.l3=1"], 'Did you mean "train.l2"'),
        (["+typo=1"], 'Unknown key "typo"'),
        (["impute.method=knm"], 'Did you mean "knn"'),
        (["train.l2=-1"], "train.l2 cannot be -1"),
        (["train.l2=nan"], "train.l2 cannot be nan"),
        (["split.folds=2.5"], "split.folds cannot be 2.5"),
        (["inference.imputations=1"], "2 or more"),
        (["experiment=bok"], 'Did you mean "book"'),
        (["data.source=horse_colik"], "horse_colic"),
        (["train.l2=1,2"], "gapfit run -m"),
        (["sweep=penalty"], "gapfit run -m"),
        (["-m", "train.l2=1,10,-1"], "train.l2 cannot be -1"),
        (["-m", "seed=range(1000000000)"], "more than 100,000 jobs"),
        (["-m", "sweep=penalty,neighbors"], "one preset"),
        (["-m", "train.l2=interval(0,1)"], "no grid"),
        (["-m", "hydra/launcher=jobib"], 'Did you mean "joblib"'),
        (["hydra.job.chdir=true"], "no effect"),
        (["hydra.run.dir=elsewhere"], "two folders"),
        (["hydra.no_such_key=1"], "Hydra cannot compose"),
        (["absent.csv", "--target", "y"], "absent.csv"),
        (["seed=1", "stray"], "key=value"),
    ],
)
def test_bad_input_stops_before_any_work(gapfit, workplace, arguments, message):
    printed = gapfit("run", *arguments, "--out", "never", status=2)
    assert message in printed.err
    assert printed.err.count("error:") == 1
    assert not (workplace / "never").exists()


def test_a_sweep_recommends_no_lucky_seed_and_no_key_that_made_no_difference(gapfit):
    grid = "seed=3,2,1,0", "train.l2=0.1,10", "impute.neighbors=1,5"
    printed = gapfit(
        "run", "-m", *grid, "impute.method=mean", "train.solver=newton", *QUICK, "--out", "seeds"
    )
    assert (
        pd.read_csv("seeds/leaderboard.csv")["seed"].tolist()
        == [3] * 4 + [2] * 4 + [1] * 4 + [0] * 4
    )
    assert "the best was train.l2=10." in " ".join(printed.out.split())


def test_awkward_paths_and_names_stay_text(gapfit, workplace):
    target, folder = "résultat, 结果 [${x}]", workplace / "a=b, (c) ${d} é"
    folder.mkdir()
    frame = clinic().rename(columns={"outcome": target, "weight": "Poids (kg) é"})
    frame.to_csv(folder / "表=1,2.csv", index=False)
    keys = "-m", "train.l2=1,2", "data.ignore=[Poids (kg) é]", *QUICK
    printed = gapfit(
        "run", folder / "表=1,2.csv", "--target", target, "--out", folder / "${o}", *keys
    )
    assert "4 predictors, 20 candidates" in printed.out
    assert (
        len(gapfit("predict", folder / "${o}/model", folder / "表=1,2.csv").out.splitlines()) == 151
    )


def test_the_missingness_sweep_compares_strategies_on_a_users_table(gapfit):
    clinic().to_csv("clinic.csv", index=False)
    keys = "sweep=missingness", "ampute.share=0,0.3", "impute.method=[mean,model]", *QUICK
    printed = gapfit("run", "-m", "clinic.csv", "--target", "outcome", *keys, "--out", "stress")
    table = pd.read_csv("stress/stress.csv")
    assert len(table) == 3 * 2 * 2
    losses = table.groupby("share")["cv_log_loss"].mean()
    assert losses[0.3] > losses[0]
    assert pd.read_csv("stress/leaderboard.csv")["ampute.share"][0] == 0
    assert "Under mnar" in " ".join(printed.out.split())


def test_a_sweep_over_shifts_says_where_a_conclusion_tips(gapfit):
    random = np.random.default_rng(0)
    dose, ward = random.normal(size=600), random.choice(["east", "west"], 600)
    is_ill = 0.6 * dose > random.logistic(size=600)
    frame = pd.DataFrame({"dose": dose, "ward": ward, "ill": is_ill})
    is_lost = random.random(600) < 0.05 + 0.4 * is_ill
    frame.assign(dose=frame["dose"].mask(is_lost)).to_csv("doses.csv", index=False)
    keys = "inference.shift=[dose:1],[dose:-4]", "inference.imputations=5", "impute.method=mean"
    printed = gapfit("run", "-m", "doses.csv", "--target", "ill", *QUICK, *keys, "--out", "shifts")
    ratios = pd.read_csv("shifts/shift.csv").query("term == 'dose'").set_index("amount")
    assert ratios.index.tolist() == [-4, 0, 1]
    assert ratios["odds_ratio"].is_monotonic_increasing
    assert pd.read_csv("shifts/odds_ratios.csv")["odds_ratio"][0] == ratios["odds_ratio"][0]
    assert '"dose" tips at the shift dose:-4' in " ".join(printed.out.split())
    assert "shift of dose" in Path("shifts/report.html").read_text("utf-8")


def test_a_sweep_says_which_threshold_and_which_folds_its_model_has(gapfit):
    keys = "impute.method=mean", "train.solver=newton", "evaluate.threshold=0.1,0.4", "seed=1,0"
    printed = " ".join(gapfit("run", "-m", *keys, *QUICK).out.split())
    assert "from a probability of 40.0%" in printed
    assert "the model are for seed=1" in printed


def test_a_preset_drops_what_params_yaml_says_of_another_table(gapfit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text("data: {source: loans.csv, target: default}")
    assert "target: null" in gapfit("run", "experiment=iris", "--keys").out


@pytest.mark.parametrize("preset", sorted(path.stem for path in (ROOT / "conf/sweep").iterdir()))
def test_every_sweep_preset_composes(gapfit, preset):
    assert (
        "solver: [sgd, bgd, sag, newton]"
        not in gapfit("run", "-m", f"sweep={preset}", "--keys").out
    )


@pytest.mark.parametrize(
    "grid",
    [
        ["train.learning_rate=0.0001,0.001", "train.solver=[sgd,bgd]"],
        ["ampute.mechanism=mcar,mar,mnar", "ampute.share=0.1,0.2", "impute.method=[mean,knn]"],
        ["+impute.custom.own._target_=sklearn.impute.KNNImputer", "impute.custom.own.k=3,5"],
    ],
)
def test_children_are_named_by_what_sets_them_apart(grid, tmp_path):
    with plan(tmp_path, Settings(), [*SMALLEST, "train.solver=newton", *grid], True, {}) as planned:
        names = RunNames(planned.jobs)
    shown = [names.child(job, own) for job in planned.jobs for own in candidates(job)]
    assert len(set(shown)) == len(shown) > 1
    assert all("=" in name.split()[0] for name in shown)


def test_a_sweep_over_tables_logs_each_and_names_its_model_by_its_own(gapfit, workplace):
    clinic(gaps=0.6).to_csv("sparse.csv", index=False)
    clinic(gaps=0).to_csv("whole.csv", index=False)
    keys = "data.source=sparse.csv,whole.csv", "data.target=outcome", "train.solver=newton"
    gapfit("run", "-m", *keys, *SMALLEST, "train.l2=7")
    parent = logged_runs(workplace)[0][0]
    assert {"l2=7", "source", "sweep"} < set(parent.info.run_name.split())
    tables = sorted(logged.dataset.name for logged in parent.inputs.dataset_inputs)
    assert tables == ["sparse.csv", "whole.csv"]
    model = mlflow_client(workplace).get_logged_model(parent.outputs.model_outputs[0].model_id)
    source = model.params["data.source"]
    assert {metric.dataset_name for metric in model.metrics} == {source}
    assert model.name.startswith(Path(source).stem)


def test_params_yaml_lists_every_key_with_a_comment():
    text = (ROOT / "params.yaml").read_text()
    sections = YAML(typ="safe").load(text)
    listed = [f"{name}.{key}" for name, keys in sections.items() if name != "seed" for key in keys]
    assert ["seed", *listed] == list(KEYS)
    assert text.count("  # ") == len(KEYS)


def test_settings_survive_params_yaml(tmp_path):
    names = ["no", "010", "${x}", "a: b #c", "é", "null", "1e3"]
    settings = Settings().updated(
        {"data.ignore": names, "data.missing": {"a b": [0]}, "train.tol": 1e-9}
    )
    (tmp_path / "params.yaml").write_text(params_text(settings), encoding="utf-8")
    assert read_params(tmp_path) == settings


def test_broken_params_yaml_names_its_line(gapfit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text("seed: 0\ntrain:\n\tl2: 1\n")
    assert "line 3" in gapfit("run", status=2).err


@pytest.mark.parametrize("command", COMMANDS)
def test_help_gives_an_example(gapfit, capsys, command):
    with pytest.raises(SystemExit):
        gapfit(command, "--help")
    assert f"\n  gapfit {command} " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("argument", "offers_list"), [("sweep=penalty", False), ("train.solver=sgd,bgd", True)]
)
def test_a_list_is_offered_only_for_keys_that_take_one(gapfit, argument, offers_list):
    message = gapfit("run", argument, status=2).err
    assert "gapfit run -m" in message and ("[a,b]" in message) == offers_list
