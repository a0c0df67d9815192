import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from subgoal import InputError

IDS = ["subgoal/MazePoint-v0", "subgoal/MazeRigid-v0", "subgoal/MazeSnake-v0"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("goal", ["pose", "position"])
@pytest.mark.parametrize("name", IDS)
def test_gymnasium_accepts_the_environment(name, goal, hook_map):
    env = gymnasium.make(name, map=hook_map, goal=goal, train_tasks=8).unwrapped
    check_env(env)
    env.reset(seed=0)
    steps = [env.step(env.action_space.sample()) for _ in range(5)]
    achieved, desired = (np.stack([step[0][key] for step in steps]) for key in ("achieved_goal", "desired_goal"))
    assert env.compute_reward(achieved, desired, None).tolist() == [step[1] for step in steps]
    assert env.compute_reward(achieved, achieved, None).tolist() == [0] * 5


@pytest.mark.parametrize("bump", [False, True])
def test_arriving_is_a_success_only_without_contact(hook_map, bump):
    env = gymnasium.make(IDS[0], map=hook_map)
    env.reset(options={"start": [0.5, 0.95], "goal": [1.0, 0.95]})
    if bump:
        observation, *_, info = env.step([0, 1])
        assert info["contact"]
        assert observation["achieved_goal"] == pytest.approx([0.5, 0.95])
    assert env.step([1, 0])[1:4] == (-1, False, False)
    assert env.step([1, 0])[1:] == (0, True, False, {"is_success": not bump, "contact": False})


def test_time_runs_out_as_a_truncation(hook_map):
    env = gymnasium.make(IDS[0], map=hook_map, step_limit=3)
    env.reset(seed=0)
    assert [env.step([0, 0])[2:4] for _ in range(3)] == [(False, False), (False, False), (False, True)]


def test_headings_wrap_and_count_three_quarters_of_a_cell_per_radian(hook_map):
    env = gymnasium.make(IDS[1], map=hook_map, train_tasks=1).unwrapped
    goals = np.array([[1, 1, -np.pi + 0.24], [1, 1, -np.pi + 0.26]])
    assert env.compute_reward(np.array([[1, 1, np.pi - 0.25]] * 2), goals, None).tolist() == [0, -1]


def test_bad_starts_and_actions_are_refused(hook_map):
    env = gymnasium.make(IDS[0], map=hook_map).unwrapped
    with pytest.raises(InputError, match="inside a wall"):
        env.reset(options={"start": [0.5, 1.5]})
    env.reset(seed=0)
    with pytest.raises(InputError, match="2 finite numbers"):
        env.step([np.nan, 0])
