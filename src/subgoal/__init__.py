"""Reach distant goals from sparse reward, with a sub-goal planner and an agent that train each other."""

from subgoal import gym_ids
from subgoal.commands.check import check
from subgoal.commands.evaluate import evaluate
from subgoal.commands.export.command import export
from subgoal.commands.map import inspect_map
from subgoal.commands.plan import load
from subgoal.commands.report.command import report
from subgoal.commands.resume import resume
from subgoal.commands.show import show
from subgoal.commands.sweep.command import sweep
from subgoal.commands.train import train
from subgoal.core.plans import Plan
from subgoal.core.world import World
from subgoal.envs.gym.wrapper import GoalWrapper
from subgoal.errors import InputError, RunError
from subgoal.methods.own import Method
from subgoal.planning.own import CostModel, SubgoalPlanner
from subgoal.policy.actor import Agent
from subgoal.policy.policy import Policy

__all__ = [
    "Agent",
    "CostModel",
    "GoalWrapper",
    "InputError",
    "Method",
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

gym_ids.register()
