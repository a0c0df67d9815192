import numpy as np

import subgoal
from subgoal.envs.episodes import success_rate
from subgoal.envs.family import EvalOptions
from subgoal.runs.run import Run


def test_planning_solves_the_hook_with_search_and_without(trained):
    success = {mode: subgoal.evaluate(trained, planner=mode)["success_rate"] for mode in ("full", "policy")}
    assert success["full"] >= 0.9
    assert success["policy"] >= 0.9


def test_an_untrained_agent_fails_with_the_same_planner(trained):
    run = Run.open(trained)
    weights = run.weights()._replace(actor=run.acting.untrained(np.random.default_rng(0)).actor)
    assert success_rate(run.environment.test(run.policy("full", weights), EvalOptions(10))) <= 0.3
