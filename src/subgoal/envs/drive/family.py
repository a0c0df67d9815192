"""The family of `maze-drive`, and its environment."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np

from subgoal.config import Config
from subgoal.config.changes import Changes
from subgoal.config.tasks import DRIVE_RADIUS, Disturbances, DriveSettings
from subgoal.core.values import Results, Tasks
from subgoal.core.world import Simulator
from subgoal.envs.drive.adapter import DriveAdapter, PilotAdapter, drive_surroundings
from subgoal.envs.drive.goal_env import DriveEnv
from subgoal.envs.drive.robot import Drive
from subgoal.envs.episodes import Episode
from subgoal.envs.family import Exported, Family, map_name
from subgoal.envs.maze.environment import MapEnvironment
from subgoal.envs.maze.family import OF_A_MAP, OF_ANY_TASK
from subgoal.envs.maze.goal_env import MapEnv
from subgoal.envs.maze.tasks import Split
from subgoal.maps.build import Robot, cropped_map_of
from subgoal.maps.occupancy import Map
from subgoal.navigation.shape import Shape
from subgoal.policy.policy import Policy

NAVIGATOR = "navigator"
DISC = Robot("disc", most_area=20_000, usual_spacing=0.2)
SLOW_TO_TURN: Changes = {"subtask": {"patience": 40}}
"""A sub-task may begin with a half turn."""
DRIVING: Changes = {"subtask": {"passing": 3.0}, "agent": {"view": "facing", "horizon": 13.0}, "cost": {"margin": 3.0}}


class DriveEnvironment(MapEnvironment):
    goal_size = 2

    def __init__(self, config: Config, stored: Map | None = None) -> None:
        robot = config.drive
        lengths = replace(config.maze, step=robot.speed * robot.period, tolerance=robot.tolerance, cells_per_radian=1.0)
        radius = Shape.of(robot, DRIVE_RADIUS).outer if config.radius is None else config.radius
        super().__init__(replace(config, maze=lengths, radius=radius), DISC, stored)
        self.drive = Drive(self.maze, robot)
        self.world = self.drive.world
        self.adapter = (PilotAdapter if config.method == NAVIGATOR else DriveAdapter)(self.drive)

    @cached_property
    def simulator(self) -> Simulator:
        from subgoal.envs.drive.simulator import DriveSimulator

        return DriveSimulator(self.drive, lambda: self.train_tasks)

    def make(self, split: Split = "test", render_mode: str | None = None) -> MapEnv:
        return DriveEnv(self.config, self.source, split, render_mode)

    def exported(self) -> Exported:
        robot = self.config.drive
        manifest = {
            "body": DISC.body,
            "period": robot.period,
            "limits": asdict(robot),
            "observation": ["x", "y", "heading", "speed", "turn_rate", f"{robot.sectors} ranges"],
            "action": {"names": ["speed", "turn_rate"], "units": ["m/s", "rad/s"]},
        }
        return Exported(self.make(), drive_surroundings, manifest)

    def summary(self, episodes: list[Episode], final: bool) -> Results:
        figures = super().summary(episodes, final)
        if episodes[0].vetoes is not None:
            steps = sum(len(episode.states) - 1 for episode in episodes)
            figures["vetoed_share"] = sum(episode.vetoes or 0 for episode in episodes) / max(steps, 1)
        return figures

    def play(self, policy: Policy, tasks: Tasks, limits: np.ndarray, disturbances: Disturbances) -> list[Episode]:
        return self._trial(policy, tasks, limits, disturbances)

    @cached_property
    def _trial(self) -> Callable[..., list[Episode]]:
        from subgoal.envs.drive.trial import RoadTest

        return RoadTest(self.drive)


DRIVE = Family(
    create=lambda config, source, report: DriveEnvironment(config).described(report),
    open=lambda config, records, source: DriveEnvironment(config, records.map()),
    presets={"default": [SLOW_TO_TURN, DRIVING], "smoke": [SLOW_TO_TURN, DRIVING], "paper": [SLOW_TO_TURN]},
    settings=(*OF_A_MAP, *OF_ANY_TASK, "drive", "maze.removed", "maze.train_tasks", "maze.landmarks"),
    task_settings=(
        *OF_ANY_TASK,
        *(f"drive.{name}" for name in asdict(DriveSettings()) if name not in ("sectors", "reversing")),
    ),
    tests=("tasks", *asdict(Disturbances())),
    read_map=cropped_map_of,
    identify=map_name,
    ranges=lambda config: True,
    reused=("radius", "maze", "drive", "subtask"),
    mapped=True,
    steers=True,
    method=NAVIGATOR,
)
