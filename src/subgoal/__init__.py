"""Reach distant goals from sparse reward, with a sub-goal planner and an agent that train each other."""

import gymnasium

from subgoal.config import MAZE_STEPS
from subgoal.errors import InputError, RunError
from subgoal.experiment import check, evaluate, load, resume, show, train
from subgoal.outside.wrapper import GoalWrapper
from subgoal.policy import Policy
from subgoal.types import Plan

__all__ = [
    "GoalWrapper",
    "InputError",
    "Plan",
    "Policy",
    "RunError",
    "check",
    "evaluate",
    "load",
    "resume",
    "show",
    "train",
]

for _task in MAZE_STEPS:
    gymnasium.register(
        f"subgoal/{_task.title().replace('-', '')}-v0", "subgoal.envs.goal_env:MazeEnv", kwargs={"task": _task}
    )
