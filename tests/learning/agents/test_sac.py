from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import norm

from subgoal.core.networks import gaussian, mlp
from subgoal.core.values import Transitions
from subgoal.experience.replay import Replay
from subgoal.learning.agents import sac
from subgoal.learning.batches import Batch
from subgoal.runs.configure import configure


def agent_of(world, preset="default", **changes):
    config = configure("maze-point", preset)
    return sac.SAC(replace(config.agent, width=8, **changes), config.subtask, world)


def walk(xs, later, contact=False, failed=False, penalty=0):
    """Steps of 0.1 cells along x, all aimed at x = 1."""
    pose = np.float32([[x, 0.5] for x in xs])
    senses, flags = np.zeros((len(xs), 16), np.float32), np.full(len(xs), contact)
    waypoint, worth = np.float32([[1, 0.5]] * len(xs)), np.full(len(xs), 0.25, np.float32)
    ending = flags, np.full(len(xs), failed), np.full(len(xs), penalty, np.float32)
    return Transitions(
        pose, senses, pose, pose + np.float32([0.1, 0]), senses, *ending, waypoint, worth, np.array(later)
    )


def test_the_log_density_accounts_for_tanh():
    rng = np.random.default_rng(0)
    net, features, noise = mlp(3, 8, 4, rng), rng.normal(size=3), rng.normal(size=2)
    mean, log_std = gaussian(net, features)
    action, log_density = map(np.asarray, sac.sample_action(net, features, noise))
    by_hand = norm.logpdf(np.arctanh(action), mean, np.exp(log_std)) - np.log(1 - action**2)
    assert log_density == pytest.approx(by_hand.sum(), abs=1e-3)


def test_the_target_takes_the_lower_critic_and_stops_at_arrival(maze_of):
    agent = agent_of(maze_of().world, temperature=1e-9)
    networks = agent.init(np.random.default_rng(0)).networks
    for critic, value in zip(networks.targets, (-0.5, -0.7), strict=True):
        critic.weights[-1][:], critic.biases[-1][:] = 0, value
    features, noise = jnp.zeros((3, networks.average_actor.weights[0].shape[0])), jnp.zeros((3, 2))
    batch = Batch(features, noise, jnp.array([-1.0, -1, 9]), features, jnp.array([False, True, False]), noise, None)
    assert np.asarray(sac.soft_target(networks, batch, agent.settings)) == pytest.approx([-1 - 0.97 * 7, -1, 0])


@pytest.mark.parametrize(
    ("preset", "x", "contact", "reward", "terminated"),
    [
        ("paper", 0.6, False, 1, True),
        ("paper", 0.4, True, pytest.approx(-0.05), False),
        ("default", 0.8, False, -1, True),
        ("default", 0.4, True, -11, False),
    ],
)
def test_rewards_are_sparse(maze_of, preset, x, contact, reward, terminated):
    batch = agent_of(maze_of().world, preset, hindsight=0).sampler.batches(
        Replay(walk([x], [0], contact), 1), (1,), np.random.default_rng(0)
    )
    assert (batch.reward[0], batch.terminated[0]) == (reward, terminated)


def test_in_the_tasks_units_a_sub_task_earns_its_share(maze_of):
    sampler = agent_of(maze_of().world, "paper", own_units=False).sampler
    assert sampler.batches(Replay(walk([0.6], [0]), 1), (1,), np.random.default_rng(0)).reward[0] == 0.25


def test_hindsight_looks_only_ahead_in_the_same_episode_even_when_the_ring_wraps(maze_of):
    replay = Replay(walk([0], [0]), 0).add(walk([3, 3.1, 3.2], [2, 1, 0]), 4).add(walk([5, 5.1, 5.2], [2, 1, 0]), 4)
    agent = agent_of(maze_of().world, hindsight=1, view="absolute")
    features = agent.sampler.batches(replay, (500,), np.random.default_rng(0)).features
    pairs = {(round(3.5 * (row[16] + 1), 1), round(3.5 * (row[18] + 1), 1)) for row in features.tolist()}
    assert pairs == {(3.2, 3.3), (5, 5.1), (5, 5.2), (5, 5.3), (5.1, 5.2), (5.1, 5.3), (5.2, 5.3)}


@pytest.mark.parametrize("failed", [False, True])
def test_relabelling_recomputes_arrival_and_keeps_failures_and_penalties(maze_of, failed):
    """Episodes of one step, far from their waypoint. In hindsight each arrives, unless it failed."""
    replay = Replay(walk([3], [0], contact=failed, failed=failed, penalty=-0.5), 1)
    for hindsight in (0, 1):
        batch = agent_of(maze_of().world, hindsight=hindsight).sampler.batches(replay, (1,), np.random.default_rng(0))
        assert batch.terminated[0] == (failed or hindsight)
        assert batch.reward[0] == -1.5 - 10 * failed


@pytest.mark.parametrize("stop", [True, False])
def test_lookahead_sums_rewards_up_to_an_arrival_or_the_episodes_end(maze_of, stop):
    """The step from 0.7 arrives. The ring wraps, and another episode follows."""
    replay = Replay(walk([0], [0]), 0).add(walk([0, 0], [0, 0]), 5).add(walk([0.5, 0.6, 0.7, 0.8], [3, 2, 1, 0]), 5)
    agent = agent_of(maze_of().world, hindsight=0, lookahead=3, discount=0.5, view="absolute", stop_at_waypoint=stop)
    batch = agent.sampler.batches(replay, (200,), np.random.default_rng(0))
    here, there = (3.5 * (rows[:, 16] + 1) for rows in (batch.features, batch.next_features))
    rows = {
        tuple(row)
        for row in np.stack([here, there, batch.reward, batch.fading, batch.terminated], 1, dtype=float)
        .round(2)
        .tolist()
    }
    ended = {(0.6, 0.8, -1.5, 0.5, 1), (0.7, 0.8, -1, 1, 1), (0.8, 0.9, -1, 1, 1)}
    going = {(0.6, 0.9, -1.75, 0.25, 0), (0.7, 0.9, -1.5, 0.5, 0), (0.8, 0.9, -1, 1, 0)}
    assert rows == {(0, 0.1, -1, 1, 0), (0.5, 0.8, -1.75, 0.25, stop)} | (ended if stop else going)
