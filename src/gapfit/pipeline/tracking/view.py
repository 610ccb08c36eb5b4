"""The table of runs as `gapfit ui` opens it. MLflow's own default shows no score."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow import MlflowClient

WIDTHS = {
    "attributes.`Run Name`": 360,
    "metrics.`cv_log_loss`": 100,
    "metrics.`cv_error_rate`": 110,
    "metrics.`cv_auc`": 85,
    "metrics.`log_loss`": 100,  # of a validation
    "attributes.`Dataset`": 320,
    "attributes.`Models`": 200,
    "tags.`candidate`": 160,
    "attributes.`Source`": 130,
    "attributes.`User`": 100,
}
# The UI keeps both in the browser, where no server can set them.
HINT = (
    'To keep the scores in the table, press "Override saved view" once.\n'
    'If a run opens under "GenAI", press "Model training" once.'
)


def runs_page(client: "MlflowClient", experiment: str) -> str:
    """The page's address on the server. The view is kept as the UI's Share button keeps one."""
    from mlflow import MlflowException

    # Without workflowType, the UI opens on its view for generative models.
    page = f"/#/experiments/{experiment}/runs?workflowType=machine_learning"
    view = {"selectedColumns": [*WIDTHS], "columnOrder": [*WIDTHS], "columnWidths": WIDTHS}
    with suppress(MlflowException):  # the user may be allowed only to read
        client.set_experiment_tag(experiment, "mlflow.sharedViewState.gapfit", json.dumps(view))
        page += "&viewStateShareKey=gapfit"
    return page
