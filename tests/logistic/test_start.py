import numpy as np

from gapfit.logistic.newton import Start, find_optimum
from gapfit.logistic.objective import Problem


def test_a_start_that_moves_all_classes_alike_costs_no_further_steps():
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 20))
    labels = (x[:, :4] + random.gumbel(size=(4000, 4))).argmax(axis=1)
    problem = Problem(x, labels, 4, 1.0)
    optimum = find_optimum(problem)
    moved = find_optimum(problem, Start(optimum.theta + random.normal(size=21)))
    assert len(moved.steps) <= 3
    np.testing.assert_allclose(moved.theta[:, 1:], optimum.theta[:, 1:], atol=1e-6)
