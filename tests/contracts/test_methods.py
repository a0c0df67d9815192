"""What every method must do."""

import json

import numpy as np
import pytest
import toys
from kills import stored

import subgoal
from subgoal.core.trees import flatten
from subgoal.envs.episodes import success_rate
from subgoal.methods.registry import METHODS
from subgoal.runs.loop import stream
from subgoal.runs.run import Run

BASELINES = [name for name, entry in METHODS.items() if not entry.ours and entry.online]


QUICK_AGENT = {"learning_rate": 5e-3, "updates_per_step": 0.5}
OPEN_ROOM = "..\n..\n", {"steps": 4800, "evaluations": 4, "agent": QUICK_AGENT | {"contact_reward": -1}}
RING = "...\n.#.\n...\n"
EASY = {
    "sgt-pg": (RING, {"evaluations": 4, "baseline": {"checks": 300_000, "width": 32}}),
    "crl": (OPEN_ROOM[0], {"steps": 4800, "evaluations": 4, "agent": QUICK_AGENT | {"discount": 0.9, "batch": 64}}),
    "next": (RING, {"baseline": {"checks": 300}}),
    "rrt-star": (RING, {}),
}
"""A task that each must solve, if it is not the open room."""


@pytest.mark.parametrize("method", BASELINES)
def test_a_baseline_solves_an_easy_task_resumes_exactly_and_loads(method, tmp_path):
    walls, settings = EASY.get(method, OPEN_ROOM)
    (tmp_path / "room.txt").write_text(walls)
    maze = {"step_limit": 80, "test_tasks": 20, "train_tasks": 100, "rays": 0}
    out = tmp_path / "run"
    whole = subgoal.train(
        "maze-point", method=method, preset="smoke", map=tmp_path / "room.txt", maze=maze, out=out, **settings
    )
    entry, run, arrays = METHODS[method], Run.open(out), stored(out)[0]
    assert whole["success_rate"] >= 0.9
    assert whole["env_steps"] == (0 if entry.agent is None else 4800)
    assert (whole["checks_per_task"] > 0) == entry.query

    fresh = run.trainer.weights(run.trainer.init(stream(run.config, 0)))
    if entry.agent is not None:  # a planner's search, or its straight line, solves much of its task untrained
        assert success_rate(run.environment.score(run.policy("full", fresh), final=True)) <= 0.5
    elif entry.unit != "rounds":
        assert not all(map(np.array_equal, *(flatten(weights=each).values() for each in (fresh, run.weights()))))

    if entry.unit != "rounds":
        (out / "checkpoint.safetensors").unlink()  # so that it goes on from the one before
    assert subgoal.resume(out)["path_lengths"] == whole["path_lengths"]
    assert stored(out)[0] == arrays
    assert abs(subgoal.load(out).act({"observation": [0.5, 0.5], "desired_goal": [1.5, 0.5]})).max() <= 1


@pytest.mark.parametrize("method", ["her", "ppo", "sorb", "hrl"])
def test_a_baseline_that_acts_learns_on_a_gymnasium_environment(method, tmp_path):
    steps = 19_200 if method == "ppo" else 4800  # it uses each step once
    settings = {"preset": "smoke", "steps": steps, "evaluations": 1, "agent": QUICK_AGENT, "gym": {"test_tasks": 20}}
    results = subgoal.train(toys.Field, method=method, out=tmp_path, **settings)
    run = Run.open(tmp_path, toys.Field)
    fresh = run.trainer.weights(run.trainer.init(stream(run.config, 0)))
    untrained = success_rate(run.environment.score(run.policy("full", fresh), final=True))
    assert results["success_rate"] >= untrained + 0.15
    assert (results["env_steps"], results["collision_checks"]) == (steps, 0)
    assert json.loads((tmp_path / "config.json").read_text())["method"] == method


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
    results = subgoal.train(**smoke[0] | ablated, out=tmp_path / "run", on_metrics=metrics.append, extras=True)
    assert (results["collision_checks"], set(results["success_by_planner"])) == (0, {"full", "policy", "none"})
    assert metrics[-1]["landmarks"] > 0
    assert not any({"planner_loss", "cost_loss"} & row.keys() for row in metrics)
