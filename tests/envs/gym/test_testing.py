"""Tests side by side, with scripted agents."""

from functools import partial

import numpy as np
from toys import Field

from subgoal.config.parts import DistanceCostSettings
from subgoal.envs.gym.testing import play
from subgoal.planning.cost import DistanceCost
from subgoal.planning.straight import StraightPlanner
from subgoal.policy.actor import AgentControl
from subgoal.policy.policy import Policy


def scripted(environment, speed, noisy=0.0):
    world, adapter = environment.world, environment.adapter

    def actor(seen, waypoint, noise):
        return np.clip(world.space.difference(seen.pose, waypoint) / 0.2, -speed, speed) + noisy * noise

    cost = DistanceCost(DistanceCostSettings(), world)
    control = AgentControl(actor, adapter)
    return Policy(world, adapter, environment.config.subtask, cost, StraightPlanner(world, cost), control)


def test_an_episode_depends_on_no_other_and_not_on_where_it_stops(environment_of):
    environment = environment_of(partial(Field, limit=40), patience=6)
    policy, seeds = scripted(environment, 0.2, noisy=0.2), list(range(11))
    together = play(environment.simulator, policy, seeds)
    whole = play(environment.simulator, policy, seeds, whole=True)
    assert len({len(episode.states) for episode in together}) > 5
    assert {episode.outcome for episode in together} == {"arrived", "timeout"}
    for seed, episode, longer in zip(seeds, together, whole, strict=True):
        (alone,) = play(environment.simulator, policy, [seed])
        assert episode.outcome == alone.outcome == longer.outcome
        assert np.array_equal(episode.states, alone.states)
        assert np.array_equal(episode.states, longer.states[: len(episode.states)])
        assert len(longer.states) == 41


def test_only_a_test_for_the_curve_gives_up_on_a_robot_that_stays_put(environment_of):
    environment = environment_of(partial(Field, limit=600), test_tasks=5, step_limit=600)
    frozen, slow = scripted(environment, 0.0), scripted(environment, 0.04)
    assert [len(episode.states) for episode in environment.score(frozen, final=False)] == [152]
    assert max(len(episode.states) for episode in environment.score(frozen, final=True)) == 601
    (episode,) = environment.score(slow, final=False)
    assert episode.success
    assert len(episode.states) > 152
