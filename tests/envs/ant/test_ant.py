import numpy as np
import pytest

import subgoal
from subgoal.envs.ant.family import U_MAZE as WALLS
from subgoal.envs.ant.goal_env import make


@pytest.mark.parametrize(
    ("pose", "reason"),
    [
        ([0, 4, 0.75, 1, 0], None),
        ([0, 2.3, 0.75, 1, 0], "contact"),
        ([0, 4, 0.75, 0.5, 0.866], "fallen"),
        ([4, 0.9, 0.75, 1, 0], "success"),
    ],
)
def test_a_wall_a_fall_and_the_goal_each_end_the_ants_episode(pose, reason):
    env = make(WALLS)
    env.reset(seed=0)
    env.unwrapped.goal, env.unwrapped.data.qpos[:5] = np.array([4.0, 0]), pose
    _, reward, terminated, _, info = env.step(np.zeros(8))
    assert [name for name, happened in info.items() if happened] == ([reason] if reason else [])
    assert (reward, terminated) == (0 if reason == "success" else -1, reason is not None)


def test_the_ants_maze_is_gymnasiums():
    from gymnasium_robotics.envs.maze.maps import U_MAZE

    assert WALLS.astype(int).tolist() == U_MAZE


@pytest.mark.parametrize("preset", ["smoke", "paper"])
def test_ant_maze_trains_on_a_map_and_plans_in_the_simulators_frame(tmp_path, preset):
    (tmp_path / "ell.txt").write_text("...\n.##\n")
    small = {
        "agent": {"width": 8, "batch": 8},
        "cost": {"width": 8, "updates": 2},
        "planner": {"width": 8, "depth": 2, "updates": 3},
    }
    gym = {"instances": 2, "test_tasks": 1, "train_tasks": 4, "patience": 10, "workers": 0}
    arguments = {"map": tmp_path / "ell.txt", "env_kwargs": {"max_episode_steps": 40}, "out": tmp_path / "run"}
    assert subgoal.train("ant-maze", preset=preset, steps=400, gym=gym, **small, **arguments)["collision_checks"] > 0
    straight = subgoal.load(tmp_path / "run", planner="none")
    statuses = [straight.plan([-4, -2], goal).status for goal in ([-4, 2], [4, 2], [4, -2])]
    assert statuses == ["ok", "crosses_wall", "goal_in_wall"]


def test_a_touch_that_ends_within_a_step_is_a_contact():
    env, rng = make(WALLS), np.random.default_rng(0)
    data, model = env.unwrapped.data, env.unwrapped.model
    passing = 0
    for seed in range(60):
        env.reset(seed=seed)
        data.qpos[:2], data.qvel[1] = [0, rng.uniform(2.6, 2.9)], 3
        contact = env.step(rng.uniform(-1, 1, 8))[4]["contact"]
        lasting = any(model.geom(number).name.startswith("block") for number in data.contact.geom.ravel())
        assert contact or not lasting
        passing += contact and not lasting
    assert passing > 0
