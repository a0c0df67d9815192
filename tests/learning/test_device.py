"""The path that an accelerator takes, here on whatever device JAX has."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from safetensors.numpy import load_file

import subgoal
from subgoal.core.values import Observation, Tasks
from subgoal.experience.replay import Replay
from subgoal.experience.rollout import no_experience
from subgoal.learning import device
from subgoal.learning.agents.sac import SAC
from subgoal.maps.symmetries import symmetries
from subgoal.runs.configure import configure


@pytest.fixture
def accelerate(monkeypatch):
    return lambda on=True: monkeypatch.setattr(device, "accelerated", lambda: on)


def random_steps(world, count, rng):
    """In episodes of ten."""
    rows = no_experience(world)[0]
    rows = type(rows)(*(rng.random((count, *column.shape[1:])).round(2).astype(column.dtype) for column in rows))
    pose, (contact, failed) = world.space.sample(count, rng), rng.random((2, count)) < 0.1
    near = {name: world.space.near(pose, 2, rng) for name in ("next_pose", "waypoint")}
    return rows._replace(pose=pose, contact=contact, failed=failed, later=9 - np.arange(count) % 10, **near)


def test_the_mirror_follows_a_replay_and_is_sent_whole_only_when_that_grows(accelerate, monkeypatch):
    accelerate()
    sent, send = [], device.resident
    monkeypatch.setattr(device, "resident", lambda rows: sent.append(len(rows.start)) or send(rows))
    mirror, replay, rng = device.Mirror(), Replay(Tasks(*np.zeros((2, 0), np.float32)), 0), np.random.default_rng(0)
    for count in (5, 3, 2, 0, 7, 3, 6, 19, 45, 1):
        replay = replay.add(Tasks(*rng.random((2, count), np.float32)), 20)
        assert np.array_equal(mirror(replay), replay.rows)
    assert sent == [5, 10, 20]


@pytest.mark.parametrize("view", ["local", "located", "absolute", "both", "facing"])
def test_batches_and_actions_are_those_of_the_host(maze_of, accelerate, view):
    world, config = maze_of("maze-point" if view == "facing" else "maze-snake").world, configure("maze-point")
    world = replace(world, symmetries=symmetries(world.space.size, world.senses))
    settings = replace(config.agent, width=8, view=view, lookahead=3, widest=9, progress_reward=0.3, effort_cost=0.2)
    steps, results = random_steps(world, 70, np.random.default_rng(0)), []
    for on in (False, True):
        accelerate(on)
        agent, rng = SAC(settings, config.subtask, replace(world)), np.random.default_rng(1)
        state = agent.init(rng)
        replay = state.replay.add(steps, 45)
        first = agent.sampler.batches(replay, (2, 50), rng)
        agent.world.tolerance /= 2  # as a simulator with a dense reward may
        actions = agent.explorer(state, rng)(Observation(steps.pose, steps.senses, steps.pose), steps.waypoint)
        results.append([*first, *agent.sampler.batches(replay, (2, 50), rng), actions])
        assert isinstance(first.features, jax.Array) == on
    for on_host, on_device in zip(*results, strict=True):
        assert np.asarray(on_device) == pytest.approx(on_host, abs=5e-3)  # a GPU multiplies with fewer digits


@pytest.mark.parametrize("method", ["copilot", "ppo"])
def test_a_run_trains_and_resumes(accelerate, hook_map, tmp_path, method):
    accelerate()
    settings = {"preset": "smoke", "method": method, "map": hook_map, "maze": {"step_limit": 20}}
    subgoal.train("maze-point", out=tmp_path / "whole", **settings)
    subgoal.train("maze-point", out=tmp_path / "broken", on_metrics=lambda row: row["rounds"] == 2, **settings)
    accelerate(False)
    subgoal.evaluate(tmp_path / "broken")  # a checkpoint belongs to no device
    accelerate()
    subgoal.resume(tmp_path / "broken")
    whole, broken = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("whole", "broken"))
    assert all(np.array_equal(whole[name], broken[name]) for name in whole if name.startswith("weights"))
