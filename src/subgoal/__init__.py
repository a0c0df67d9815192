"""Reach distant goals from sparse reward, with a sub-goal planner and an agent that train each other."""

from subgoal import registry
from subgoal.errors import InputError, RunError
from subgoal.experiment import check, evaluate, export, load, report, resume, show, train
from subgoal.inspection import inspect_map
from subgoal.outside.wrapper import GoalWrapper
from subgoal.planners.own import CostModel, SubgoalPlanner
from subgoal.policy import Policy
from subgoal.sweeping.driver import sweep
from subgoal.types import Plan, World

__all__ = [
    "CostModel",
    "GoalWrapper",
    "InputError",
    "Plan",
    "Policy",
    "RunError",
    "SubgoalPlanner",
    "World",
    "check",
    "evaluate",
    "export",
    "inspect_map",
    "load",
    "report",
    "resume",
    "show",
    "sweep",
    "train",
]

registry.register()
