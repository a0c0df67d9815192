"""Episode ends, penalties and workers, with a scripted agent."""

import subprocess
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import toys
from gymnasium.spaces import Box
from toys import Field

from subgoal.envs.gym.deciding import in_force
from subgoal.experience.source import Rollouts
from subgoal.methods.copilot.frontier import Frontier
from subgoal.policy import parts
from subgoal.runs.configure import configure


def gather(environment, steps=600):
    """Experience of robots that head straight for their waypoints."""
    config, world, rng = environment.config, environment.world, np.random.default_rng(0)
    config = replace(config, planner=replace(config.planner, directed=False))
    weights = parts.untrained(config, world)
    planner = parts.planner_for(config, world, weights.planner, parts.cost_model(config, world, weights.cost), "full")
    curriculum = Frontier(config.curriculum, config.subtask, world, environment.simulator)
    state, robots = curriculum.init(rng)

    def actor(seen, waypoint):
        return np.clip(world.space.difference(seen.pose, waypoint) / 0.2, -1, 1)

    direct = partial(curriculum.direct, state, planner, None, rng)
    return Rollouts(environment.simulator, world, config.subtask, steps).collect(robots, direct, actor, steps, rng)


def test_a_time_out_is_no_failure_and_a_reset_is_no_transition(environment_of):
    rows, attempts = gather(environment_of(Field))
    same_episode = rows.later[:-1] > 0
    assert (len(rows.pose), rows.later.max()) == (600, 29)
    assert not rows.failed.any()
    assert not rows.penalty.any()
    assert 0.1 < abs(rows.next_pose - rows.pose).max() <= 0.2001
    assert (rows.next_pose[:-1] == rows.pose[1:])[same_episode].all()
    assert (attempts.steps[attempts.first & ~attempts.won] == 20).all()


def test_there_is_something_to_learn_from_before_any_episode_ends(environment_of):
    rows, attempts = gather(environment_of(lambda: Field(limit=10**9)), 150)
    assert rows.later.tolist() == [*range(49, -1, -1)] * 3
    assert attempts.won.any()


def test_termination_is_a_failure_only_without_success_even_at_the_time_limit(environment_of):
    environment = environment_of(lambda: Field(ends=True, pit=3, limit=1))
    rows, attempts = gather(environment)
    in_pit = rows.next_pose[:, 0] + environment.measures.origin[0] > 3
    arrived = np.linalg.norm(rows.next_pose - rows.waypoint, axis=1) <= 0.3
    assert (in_pit & arrived).any()
    assert (rows.failed == (in_pit & ~arrived)).all()
    assert (rows.penalty == -5 * rows.failed).all()
    assert (~attempts.won).sum() == rows.failed.sum()


def test_a_penalty_that_comes_through_info_is_kept(environment_of):
    rows, _ = gather(environment_of(lambda: Field(effort=0.1)))
    assert rows.penalty == pytest.approx(-0.1 * (rows.action**2).sum(1), abs=1e-4)


def test_a_goal_that_moves_on_arrival_is_followed_and_is_no_penalty(environment_of):
    class Moving(Field):
        def step(self, action):
            _, reward, *rest = super().step(action)
            self.goal = self.np_random.uniform(0, 4, 2) if reward == 0 else self.goal
            return self.observe(), reward, *rest

    rows, _ = gather(environment_of(lambda: Moving(limit=200)))
    assert not rows.penalty.any()


def test_the_flag_corrects_a_tolerance_that_a_dense_reward_left_too_wide(environment_of):
    class Far(Field):
        def reset(self, **kwargs):
            super().reset(**kwargs)
            self.position[:], self.goal = 0, np.array([3.9, 3.9])
            return self.observe(), {}

    environment = environment_of(lambda: Far(dense=True, limit=22), patience=30)
    step = environment.measures.step[0]
    assert environment.world.tolerance * step > 0.6
    gather(environment)
    assert 0.3 <= environment.world.tolerance * step < 0.5


def test_workers_change_nothing(environment_of):
    alone, shared = (gather(environment_of(partial(Field, pit=3), workers=workers), 200)[0] for workers in (0, 2))
    assert all((one == other).all() for one, other in zip(alone, shared, strict=True))


def test_a_worker_is_handed_no_descriptor_but_its_standard_streams(environment_of, monkeypatch):
    """Windows cannot pass any other."""
    calls, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *words, **named: calls.append(named) or start(*words, **named))
    assert len(gather(environment_of(toys.Chatty, workers=1), 30)[0].pose) == 30
    assert [call.get("pass_fds") for call in calls] == [None]


class Wide(Field):
    def __init__(self):
        super().__init__()
        self.observation_space["observation"] = Box(-9, 9, (66,), np.float64)

    def observe(self):
        return super().observe() | {"observation": np.tile(self.position, 33)}


@pytest.mark.parametrize(
    ("source", "settings", "kept"),
    [
        (Wide, {}, 500_000),
        (Field, {}, 10**6),
        (Wide, {"agent": {"replay": 10**6}}, 10**6),
        (Wide, {"method": "her"}, 10**6),
    ],
)
def test_a_new_run_keeps_fewer_wide_steps_and_a_stored_one_keeps_its_ring(environment_of, source, settings, kept):
    environment = environment_of(source, settings=settings)
    assert environment.config.agent.replay == kept
    assert in_force(configure("a:test"), environment.measures).agent.replay == 10**6
