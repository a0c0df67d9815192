"""Reach distant goals from sparse reward, with a sub-goal planner and an agent that train each other."""

from subgoal import registry
from subgoal.errors import InputError, RunError
from subgoal.experiment import check, evaluate, export, load, resume, show, train
from subgoal.inspection import inspect_map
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
    "export",
    "inspect_map",
    "load",
    "resume",
    "show",
    "train",
]

registry.register()
