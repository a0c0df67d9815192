"""The mazes' family. The presets are made for it."""

from subgoal.config.changes import Changes
from subgoal.config.tasks import MazeSettings
from subgoal.envs.family import Family, map_name
from subgoal.envs.maze.environment import MazeEnvironment
from subgoal.maps.build import Robot, cropped_map_of

OF_A_MAP = "map", "resolution", "keepout", "free_grey", "origin_yaw", "radius"
OF_ANY_TASK = "radius", "maze.size", "maze.goal", "maze.step_limit", "maze.route_allowance", "maze.test_tasks"
OF_A_SLIDER = "step", "tolerance", "cells_per_radian", "body_length", "body_width", "joint_limit"
LACKS = {"point": ("cells_per_radian", "body_length", "body_width", "joint_limit"), "rigid": ("joint_limit",)}
OURS: Changes = {
    "round_steps": 1600,
    "agent": {"symmetric": True, "average_rate": 0.03},
    "cost": {"alpha": 0.7},
    "planner": {"room": 0.6},
    "curriculum": {"update_every": 8},
}
OF_A_POINT: Changes = {
    "agent": {"entropy": -2.0, "target_rate": 0.05},
    "planner": {"room": 0.9},
    "curriculum": {"explorers": 0.6},
}
"""With less noise it learns to go flat out, and so wants more room. A body would be slow to learn where it fits."""
PAPER: Changes = {
    "maze": {"removed": 0.5, "rays": MazeSettings.rays},
    "agent": {"view": "located", "own_units": True, "clip_values": True, "contact_reward": -0.05, "temperature": 0.01},
}
OF_A_BODY: Changes = {"agent": {"view": "local", "discount": 0.92, "contact_reward": -0.2}}
"""A body seldom arrives by chance, and most of its plans graze a wall. So what it learns must serve everywhere."""


def maze_family(robot: Robot, steps: int) -> Family:
    paper = [PAPER] if robot.body == "point" else [PAPER, OF_A_BODY]
    return Family(
        create=lambda config, source, report: MazeEnvironment(config, robot).described(report),
        open=lambda config, records, source: MazeEnvironment(config, robot, records.map()),
        presets={"default": [{"steps": steps}], "paper": paper},
        ours=[OURS, OF_A_POINT] if robot.body == "point" else [OURS],
        settings=(*OF_A_MAP, "maze", "collision_query"),
        task_settings=(*OF_ANY_TASK, *(f"maze.{name}" for name in OF_A_SLIDER)),
        tests=("tasks",),
        read_map=cropped_map_of,
        identify=map_name,
        ranges=lambda config: config.maze.rays > 0,
        reused=("radius", "maze", "subtask"),
        refuses=tuple(f"maze.{name}" for name in LACKS.get(robot.body, ())),
        mapped=True,
        slides=True,
    )
