from contextlib import closing

import jax.numpy as jnp
import numpy as np
import pytest
import shapely
import toys

from subgoal.config.baselines import NEXTSettings
from subgoal.core.values import Round
from subgoal.envs.family import EvalOptions, Report
from subgoal.envs.gym.family import GYM
from subgoal.envs.registry import FAMILIES
from subgoal.methods.baselines import ppo, sgt, sorb
from subgoal.methods.baselines.flat import Flat
from subgoal.methods.baselines.hrl import HRL
from subgoal.methods.baselines.next_search import search
from subgoal.methods.baselines.rrt import RRTStar
from subgoal.runs.configure import configure


def environment_of(config):
    return FAMILIES[config.task].create(config, config.task, Report())


def test_advantages_stop_at_the_end_of_an_episode():
    sums = ppo.advantages(np.array([1.0, 2, 4, 8]), np.array([True, True, False, False]), 0.5)
    assert sums.tolist() == [3, 4, 4, 8]


def test_a_step_moves_the_distribution_up_and_arrival_is_one_step():
    odds = jnp.tile(jnp.array([0.1, 0.2, 0.3, 0.4]), (1, 3, 1))
    target = sorb.shifted(odds, jnp.array([1, 2, 1]), jnp.array([False, False, True]))[0]
    assert np.allclose(target, [[0, 0.1, 0.2, 0.7], [0, 0, 0.1, 0.9], [1, 0, 0, 0]])


def test_a_length_in_collision_costs_a_hundredfold(maze_of):
    paths = np.float32([[[0.5, 0.5], [0.5, 1.2]], [[2.75, 0.5], [2.75, 1.2]]])
    assert sgt.path_cost(maze_of().world, paths, 100) == pytest.approx([20, 2000])


def test_hindsight_sees_whole_episodes_though_rounds_are_shorter(hook_map):
    flat = Flat(
        environment_of(configure("maze-point", method="her", map=hook_map, baseline={"robots": 2, "episode": 30}))
    )
    crew, rng, stored = flat.init(np.random.default_rng(0)).crew, np.random.default_rng(0), []
    for _ in range(4):
        crew, rows = flat.episodes.whole(crew, lambda seen, _: 0 * seen.pose, 20, rng)
        stored += rows.later.tolist()
    assert (stored, len(crew.episodes)) == (list(range(29, -1, -1)) * 2, 20)


def free_length(maze, waypoints):
    walls = shapely.union_all([shapely.box(c, r, c + 1, r + 1) for r, c in np.argwhere(maze.map.walls)])
    assert not shapely.LineString(waypoints[:, :2]).intersects(walls)
    return shapely.LineString(waypoints[:, :2]).length


def test_rrt_star_keeps_to_its_checks_and_takes_no_near_miss_for_a_route(hook_map):
    environment = environment_of(configure("maze-point", method="rrt-star", map=hook_map, baseline={"checks": 2000}))
    policy = RRTStar(environment).policy((), "full")
    assert 11 < free_length(environment.maze, policy.plan([0.5, 0.5], [0.5, 2.5]).waypoints) < 12.5
    assert 2000 <= policy.checks < 2200
    assert policy.plan([0.5, 0.5], [4.1, 4.5]).status == "no_route"


@pytest.mark.parametrize("task", ["maze-rigid", "maze-snake"])
def test_rrt_star_tests_whole_motions_of_a_body(task):
    environment = environment_of(
        configure(task, method="rrt-star", maze={"size": 5, "test_tasks": 3}, baseline={"checks": 3000})
    )
    assert "contact" not in (
        outcomes := [
            episode.outcome for episode in environment.test(RRTStar(environment).policy((), "full"), EvalOptions())
        ]
    )
    assert "arrived" in outcomes


def test_a_good_guide_saves_next_its_checks(maze_of):
    maze, start, goal = maze_of(text="." * 30), np.float32([[0.5, 0.5]] * 8), np.float32([[29.5, 0.5]] * 8)

    def checks(sign):
        def guide(problems, poses):
            offset = sign * maze.space.offset(poses, goal[:1]) / 9
            return np.linalg.norm(offset, axis=-1) * sign, offset.clip(-1, 1)

        before = maze.world.clearance.calls
        paths = search(maze.world, NEXTSettings(), guide, start, goal, 0.1, np.random.default_rng(0))
        return maze.world.clearance.calls - before, paths

    (guided, paths), (misled, _) = checks(1), checks(-1)
    assert guided < misled / 2
    assert all(28.5 < free_length(maze, path) < 33 for path in paths)


def test_sorb_does_not_call_a_plan_through_a_wall_ok(hook_map):
    environment = environment_of(configure("maze-point", "smoke", "sorb", map=hook_map))
    method = sorb.SoRB(environment)
    weights = method.untrained(np.random.default_rng(0))._replace(
        poses=np.float32([[0.5, 2.5]]), senses=np.zeros((1, 16))
    )
    assert method.policy(weights, "full").plan([0.5, 0.5], [1, 2.5]).status == "crosses_wall"


def test_both_levels_of_hrl_follow_a_corrected_tolerance():
    config = configure("a:b", "smoke", "hrl", agent={"updates_per_step": 0})
    with closing(GYM.create(config, toys.Field, Report())) as environment:
        method, rng = HRL(environment), np.random.default_rng(0)
        environment.world.tolerance /= 2
        method.improve(method.init(rng), Round(40, 1.0, False, progress=0.9), rng)
        assert method.high.world.tolerance == environment.world.tolerance
