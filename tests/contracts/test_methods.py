"""What every method must do."""

import json

import numpy as np
import pytest
import toys

import subgoal
from subgoal.catalogue import METHODS
from subgoal.checkpoint import flatten
from subgoal.run import Run

BASELINES = [name for name in METHODS if name != "copilot"]


@pytest.mark.parametrize("method", BASELINES)
def test_a_baseline_trains_resumes_exactly_and_loads(method, tmp_path, no_pictures):
    (tmp_path / "room.txt").write_text("...\n.#.\n...\n")
    arguments = {"method": method, "preset": "smoke", "map": tmp_path / "room.txt", "maze": {"step_limit": 60}}
    arguments |= {"baseline": {"checks": 30_000}} if method == "sgt-pg" else {}
    arguments |= {"baseline": {"checks": 200}} if method == "next" else {}
    whole = subgoal.train("maze-point", out=tmp_path / "whole", **arguments)
    subgoal.train("maze-point", out=tmp_path / "broken", on_metrics=lambda _: True, **arguments)
    resumed = subgoal.resume(tmp_path / "broken")
    runs = [Run.open(tmp_path / name) for name in ("whole", "broken")]
    first, second = (flatten(weights=run.weights()) for run in runs)
    assert all(map(np.array_equal, first.values(), second.values()))
    assert whole["path_lengths"] == resumed["path_lengths"]
    assert whole["env_steps"] == (0 if METHODS[method].agent is None else 1600)
    assert (whole["checks_per_task"] > 0) == METHODS[method].query
    untrained = flatten(weights=runs[0].method.weights(runs[0].method.init(np.random.default_rng([0, 3, 0]))))
    assert method == "rrt-star" or not all(map(np.array_equal, first.values(), untrained.values()))
    felt = np.array([0.5, 0.5, *[0.5] * 16])
    assert abs(subgoal.load(tmp_path / "whole").act({"observation": felt, "desired_goal": [2.5, 0.5]})).max() <= 1


@pytest.mark.parametrize("method", ["her", "ppo", "sorb", "hrl"])
def test_a_baseline_that_acts_trains_on_a_gymnasium_environment(method, tmp_path):
    results = subgoal.train(toys.Field, method=method, preset="smoke", out=tmp_path / "run")
    assert (results["env_steps"], results["collision_checks"]) == (1600, 0)
    assert json.loads((tmp_path / "run/config.json").read_text())["method"] == method


@pytest.mark.parametrize(
    ("task", "method", "settings", "cause"),
    [
        ("PointMaze_UMaze-v3", "rrt-star", {}, "needs a collision query"),
        ("maze-drive", "sgt-pg", {}, "any straight line"),
        ("maze-point", "next", {"maze": {"size": 35}}, "at most 1,024"),
        ("maze-point", "her", {"planner": {"depth": 3}}, "planner setting does not apply to her"),
        ("maze-point", "dqn", {}, "unknown method"),
    ],
)
def test_a_method_that_cannot_run_says_so_before_training(tmp_path, task, method, settings, cause):
    with pytest.raises(subgoal.InputError, match=cause):
        subgoal.train(task, method=method, out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_the_ablations_swap_their_parts(smoke, tmp_path):
    ablated = {
        "collision_query": False,
        "cost": "distance",
        "planner": {"updates": 0},
        "maze": {"rays": 0, "step_limit": 50},
    }
    metrics = []
    results = subgoal.train(**smoke[0], out=tmp_path / "run", on_metrics=metrics.append, **ablated)
    assert (results["collision_checks"], set(results["success_by_planner"])) == (0, {"full", "policy", "none"})
    assert metrics[-1]["landmarks"] > 0
    assert not any({"planner_loss", "cost_loss"} & row.keys() for row in metrics)
