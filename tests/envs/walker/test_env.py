import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from subgoal import InputError
from subgoal.envs.walker.bodies import BODIES
from subgoal.envs.walker.physics import Walk, observe
from subgoal.envs.walker.track import GROUND, MOST_STUMPS, START, Track

FLAT = Track(0, 0, np.zeros(MOST_STUMPS + 1))


class Push:
    """Stands in for a random generator, so that both walkers get the same first push."""

    def uniform(self, low, high):
        return 2.0 if (low, high) == (-5, 5) else 0.0

    def integers(self, low, high):
        return low


def beside_gymnasium(seed, steps, one_edge):
    """The largest differences in place, joint angles and reward while both stand. No random number lifts its ground."""
    theirs, ours = gymnasium.make("BipedalWalker-v3").unwrapped, Walk(BODIES["default"], FLAT, steps, Push())
    theirs.np_random = Push()
    if one_edge:
        edge = {"vertices": [(0, GROUND), (200 * 14 / 30, GROUND)], "friction": 2.5}
        theirs._generate_terrain = lambda _: theirs.world.CreateStaticBody().CreateEdgeFixture(**edge)
    theirs.reset()
    gaps = []
    for action in np.random.default_rng(seed).uniform(-1, 1, (steps // 5, 4)).repeat(5, 0):
        (seen, reward, ended, *_), (own, _) = theirs.step(action), ours.step(action.tolist())
        gap = abs(observe([ours])[0][0, :24] - seen)
        gaps.append([abs(np.subtract(ours.place, theirs.hull.position)).max(), gap.max(), abs(own - reward)])
        assert ended == (ours.outcome == "fell") or not one_edge
        if ended or ours.outcome == "fell":
            break
    return np.max(gaps, 0)


@pytest.mark.parametrize("seed", range(3))
def test_on_flat_ground_the_default_body_moves_as_gymnasiums(seed):
    assert beside_gymnasium(seed, 300, one_edge=True).max() < 1e-6
    assert beside_gymnasium(seed, 25, one_edge=False)[0] < 0.3


@pytest.mark.parametrize(("body", "joints", "readings"), [("short", 4, 24), ("default", 4, 24), ("long", 8, 34)])
def test_each_body_keeps_gymnasiums_contract(body, joints, readings):
    env = gymnasium.make("subgoal/Walker-v0", body=body, render_mode="rgb_array").unwrapped
    check_env(env, skip_render_check=True)
    seen, _ = env.reset(seed=0, options={"height": 1.2, "spacing": 3, "goal": 30})
    assert (env.action_space.shape, seen["observation"].shape) == ((joints,), (readings,))
    assert (seen["context"].tolist(), seen["desired_goal"].tolist()) == (pytest.approx([1.2, 3]), [30])
    assert env.render().std() > 10
    assert env.compute_reward(np.array([[29.0], [31]]), np.array([[30.0], [30]]), None).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("settings", "action", "ending"),
    [
        ({}, [0, 0, 0, 0], {"terminated", "fell"}),
        ({"goal": START + 0.2}, [-1, 1, -1, 1], {"terminated", "success"}),
        ({"step_limit": 10}, [0, 0, 0, 0], {"truncated"}),
    ],
)
def test_a_fall_a_finish_and_a_time_out_are_told_apart(settings, action, ending):
    env = gymnasium.make("subgoal/Walker-v0", reward_type="dense", **settings)
    env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        _, reward, terminated, truncated, info = env.step(np.float32(action))
    flags = {"terminated": terminated, "truncated": truncated, "fell": info["fell"], "success": info["success"]}
    assert {name for name, raised in flags.items() if raised} == ending
    assert (reward == -100) == ("fell" in ending)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"body": "tall"}, "body cannot be"), ({"height": 4}, "height must be from 0 to 3"), ({"goal": "x"}, "numbers")],
)
def test_a_bad_argument_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make("subgoal/Walker-v0", **settings)
