"""The recipes of docs/architecture.md, followed in a copy of the repository."""

import sys

import pandas as pd

from tests.helpers import QUICK, call, clinic, copy_of_repository
from tests.pipeline.kit import set_params

MEDIAN = """
import numpy as np
from gapfit.impute.mean import Filler

def in_words(settings):
    return "fill each gap with its column's median"

def fit(values, levels, settings, seed):
    return Filler(np.nanquantile(values, 0.5, axis=0, method="lower"))
"""
SQUARE = """
from gapfit.terms.number import Number

class Square(Number):
    KIND = "square"

    def names(self, schema):
        return [f"{self.label(schema)} squared"]

    @classmethod
    def write(cls, terms, rows, x, starts):
        x[:, starts] = rows.filled[:, [term.column for term in terms]] ** 2
"""
MOMENTUM = """
from itertools import count
import numpy as np
from gapfit.logistic.bgd import smoothness
from gapfit.logistic.steps import Step

IN_WORDS = "gradient descent that keeps some of its pace"
TOLERANCE = 1e-5

def iterate(problem, options):
    rate, theta, pace = 1 / smoothness(problem), np.zeros(problem.shape), 0
    for epoch in count(1):
        pace = 0.9 * pace - rate * problem.cost_and_gradient(theta)[1]
        theta = theta + pace
        yield Step(epoch, theta, problem.cost(theta), epoch)
"""
# The new file and its text; the file that lists it, the start of that line, and the entry.
RECIPES = [
    ("impute/median.py", MEDIAN, "impute/settings.py", "SIMPLICITY = {", '"median": 1, '),
    ("terms/square.py", SQUARE, "terms/design.py", "LINEAR = (", '"square", '),
    ("logistic/momentum.py", MOMENTUM, "logistic/settings.py", "SOLVERS = (", '"momentum", '),
]


def test_a_strategy_a_term_and_a_solver_each_take_one_file_and_one_line(tmp_path):
    package = copy_of_repository(tmp_path) / "src/gapfit"
    for new, text, listing, start, entry in RECIPES:
        (package / new).write_text(text)
        (package / listing).write_text(
            (package / listing).read_text().replace(start, start + entry)
        )
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    keys = {"source": "clinic.csv", "target": "outcome", "method": "median", "solver": "momentum"}
    set_params(tmp_path, **keys, **dict(key.partition(".")[2].split("=") for key in QUICK))
    stages = "download", "prepare", "impute", "train", "evaluate", "report"
    run = f"from gapfit.pipeline.stages import main; assert not any(map(main, {stages}))"
    call(sys.executable, "-c", run, cwd=tmp_path, env={"PYTHONPATH": str(package.parent)})

    assert pd.read_csv(tmp_path / "reports/leaderboard.csv")["status"].tolist() == ["converged"]
    page = (tmp_path / "reports/report.html").read_text()
    assert "column&#39;s median" in page and "keeps some of its pace" in page
    predict = "import gapfit; print(gapfit.load_model('reports/model').coefficients())"
    loaded = call(sys.executable, "-c", predict, cwd=tmp_path, env={"PYTHONPATH": "src"})
    assert "pulse squared" in loaded.stdout
