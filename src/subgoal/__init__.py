"""Reach distant goals from sparse reward, with a sub-goal planner and an agent that train each other."""

import gymnasium

from subgoal.config import DEFAULT_STEPS
from subgoal.errors import InputError, RunError
from subgoal.experiment import evaluate, load, resume, show, train
from subgoal.policy import Policy
from subgoal.types import Plan

__all__ = ["InputError", "Plan", "Policy", "RunError", "evaluate", "load", "resume", "show", "train"]

for _task in DEFAULT_STEPS:
    gymnasium.register(
        f"subgoal/{_task.title().replace('-', '')}-v0", "subgoal.envs.goal_env:MazeEnv", kwargs={"task": _task}
    )
