"""One 18-job sweep under every launcher, logged to an MLflow server on PostgreSQL."""

import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.helpers import QUICK, clinic
from tests.pipeline.cluster.machines import free_port, kill_tree, ray_node, running, wait_for
from tests.pipeline.faults.kit import leaderboard, outcomes, statuses, wait_until

pytestmark = pytest.mark.cluster

SWEEP = [
    *("gapfit", "run", "clinic.csv", "--target", "outcome", *QUICK, "impute.indicator=false"),
    *("-m", "impute.method=mean,knn", "train.solver=sgd,bgd,sag", "train.l2=0.1,1,10"),
]
PASSWORD = "hunter2"


class Team:
    """A project and its server. Each --out has an experiment of its own name."""

    def __init__(self, project, server, ray_head):
        self.project, self.server, self.ray_head = project, server, ray_head
        self.log = project / "output.txt"

    def start(self, out, *keys):
        env = {
            "MLFLOW_TRACKING_URI": self.server.replace("://", f"://ann:{PASSWORD}@"),
            "MLFLOW_EXPERIMENT_NAME": out,
            "RAY_ADDRESS": self.ray_head,
        }
        return running([*SWEEP, *keys, "--out", out], self.log, env)

    def sweep(self, out, *keys):
        with self.start(out, *keys) as driver:
            return self.ended(driver, 0)

    def ended(self, driver, status):
        assert driver.wait(400) == status, self.log.read_text()
        printed = self.log.read_text()
        assert "Traceback" not in printed
        assert PASSWORD not in printed
        return printed

    def await_jobs(self, driver, out, count):
        wait_for(driver, self.log, lambda: len(outcomes(self.project / out)) >= count)

    @contextmanager
    def ray_worker(self):
        log = self.project.with_name("worker.log")
        with ray_node(
            log, f"--address={self.ray_head}", "--num-cpus=1", hidden=self.project
        ) as node:
            yield node

    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(self.server)

    def runs(self, out):
        client = self.client()
        runs = client.search_runs([client.get_experiment_by_name(out).experiment_id])
        [parent] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
        return parent, [run for run in runs if run is not parent]

    def has_finished_child(self, out):
        """Logging goes on in the background, so even the experiment may not be there yet."""
        found = self.client().get_experiment_by_name(out)
        return found and self.client().search_runs([found.experiment_id], "status = 'FINISHED'")

    def check(self, out):
        """One parent, a finished child for each job, and the basic launcher's results."""
        assert leaderboard(self.project / out) == leaderboard(self.project / "basic")
        parent, children = self.runs(out)
        assert parent.info.status == "FINISHED"
        finished = [run for run in children if run.info.status == "FINISHED"]
        assert len(finished) == len({run.info.run_name for run in finished}) == 18
        assert set(statuses(children)) <= {"FINISHED", "KILLED"}
        assert PASSWORD not in repr([parent, *children])
        files = {file.path for file in self.client().list_artifacts(parent.info.run_id)}
        assert {"report.html", "leaderboard.csv", "model"} <= files


@pytest.fixture(scope="module")
def team(tmp_path_factory, mlflow_server, ray_head):
    project = tmp_path_factory.mktemp("team") / "project"
    project.mkdir()
    clinic().to_csv(project / "clinic.csv", index=False)
    team = Team(project, mlflow_server, ray_head)
    team.sweep("basic")
    return team


def test_the_basic_launcher_logs_everything_to_the_server(team):
    team.check("basic")
    assert len(leaderboard(team.project / "basic").splitlines()) == 1 + 18
    assert not (team.project / "mlflow.db").exists()


def test_joblib(team):
    team.sweep("joblib", "cluster=joblib", "hydra.launcher.n_jobs=2")
    team.check("joblib")


def test_submitit_in_local_mode(team):
    # That mode starts a whole batch at once.
    team.sweep("submitit", "hydra/launcher=submitit_local", "hydra.sweeper.max_batch_size=6")
    team.check("submitit")


def test_ray_with_a_worker_that_cannot_see_the_project(team):
    with team.ray_worker() as worker:
        assert not list(Path(f"/proc/{worker.pid}/root{team.project}").iterdir())
        team.sweep("ray", "cluster=ray")
    team.check("ray")


def test_a_ray_head_that_is_down_is_reported(team):
    address = f"hydra.launcher.ray.init.address=127.0.0.1:{free_port()}"
    with team.start("ray-down", "cluster=ray", address) as driver:
        assert "Ray cannot be reached" in team.ended(driver, 2)


def test_a_killed_ray_worker_loses_no_finished_job(team):
    out = team.project / "ray-killed"
    with team.ray_worker() as worker, team.start(out.name, "cluster=ray") as driver:
        team.await_jobs(driver, out.name, 1)
        kill_tree(worker)
        # With no worker left, Ray waits for a new one.
        wait_until(lambda: team.has_finished_child(out.name))
        driver.send_signal(signal.SIGTERM)
        team.ended(driver, 128 + signal.SIGTERM)
    finished = outcomes(out)
    assert 0 < len(finished) < 18
    assert team.runs(out.name)[0].info.status == "KILLED"

    with team.ray_worker():
        assert f"Skipping {len(finished)} finished" in team.sweep(out.name, "cluster=ray")
    assert finished.items() < outcomes(out).items()
    team.check(out.name)


def test_a_job_that_takes_its_worker_down_fails_alone_and_is_tried_again(team):
    keys = ["impute.method=mean", "train.solver=sag", "train.l2=1,2"]
    keys += ["hydra/launcher=submitit_local", "hydra.sweeper.max_batch_size=1"]

    def workers():
        return [p for p in driver.children(True) if "submitit.core._submit" in p.cmdline()]

    with team.start("submitit-killed", *keys) as driver:
        wait_for(driver, team.log, workers)
        workers()[0].kill()
        assert "the job train.l2=1.0 failed: UncompletedJobError" in team.ended(driver, 1)
    parent, children = team.runs("submitit-killed")
    assert (parent.info.status, statuses(children)) == ("FAILED", ["FAILED", "FINISHED"])

    assert "Skipping 1 finished job" in team.sweep("submitit-killed", *keys)
    assert team.runs("submitit-killed")[0].info.status == "FINISHED"


def test_a_killed_joblib_worker_is_replaced(team):
    with team.start("joblib-killed", "cluster=joblib", "hydra.launcher.n_jobs=2") as driver:
        team.await_jobs(driver, "joblib-killed", 1)
        workers = [child for child in driver.children() if "popen_loky" in str(child.cmdline())]
        workers[0].kill()
        assert len(outcomes(team.project / "joblib-killed")) < 18
        team.ended(driver, 0)
    team.check("joblib-killed")
