"""MuJoCo's environments. `make test` installs them."""

import numpy as np
import pytest

import subgoal
from subgoal.outside import ant


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("PointMaze_Large-v3", ["Arrival: ±0.45, ±0.45", "Action range used: 100%"]),
        ("FetchReach-v4", ["Arrival: ±0.05, ±0.05, ±0.05", "Action range used: 100%"]),
        ("FetchPush-v4", ["The goal is an object", "Action range used: 100%"]),
        ("AntMaze_UMaze-v5", ["Action range used: 15%"]),
    ],
)
def test_what_is_measured(name, said):
    text = "\n".join(subgoal.check(name).lines())
    assert [line for line in said if line not in text] == []
    assert ("object" in text) == (name == "FetchPush-v4")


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
    env = ant.make(ant.U_MAZE)
    env.reset(seed=0)
    env.unwrapped.goal, env.unwrapped.data.qpos[:5] = np.array([4.0, 0]), pose
    _, reward, terminated, _, info = env.step(np.zeros(8))
    assert [name for name, happened in info.items() if happened] == ([reason] if reason else [])
    assert (reward, terminated) == (0 if reason == "success" else -1, reason is not None)


def test_the_ants_maze_is_gymnasiums():
    from gymnasium_robotics.envs.maze.maps import U_MAZE

    assert ant.U_MAZE.astype(int).tolist() == U_MAZE


@pytest.mark.parametrize("preset", ["smoke", "paper"])
def test_ant_maze_trains_on_a_map_and_plans_in_the_simulators_frame(tmp_path, preset):
    (tmp_path / "ell.txt").write_text("...\n.##\n")
    small = {"agent": {"width": 8, "batch": 8}, "cost": {"width": 8, "updates": 2}, "planner": {"width": 8, "depth": 2}}
    gym = {"instances": 2, "test_tasks": 1, "train_tasks": 4, "patience": 10, "workers": 0}
    arguments = {"map": tmp_path / "ell.txt", "env_kwargs": {"max_episode_steps": 40}, "out": tmp_path / "run"}
    assert subgoal.train("ant-maze", preset=preset, steps=400, gym=gym, **small, **arguments)["collision_checks"] > 0
    straight = subgoal.load(tmp_path / "run", planner="none")
    statuses = [straight.plan([-4, -2], goal).status for goal in ([-4, 2], [4, 2], [4, -2])]
    assert statuses == ["ok", "crosses_wall", "goal_in_wall"]
