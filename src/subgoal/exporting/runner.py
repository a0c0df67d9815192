"""Runs a policy that `subgoal export` wrote. It needs Python 3.10 or later, NumPy and onnxruntime.

    runner = Runner("path/to/export")
    runner.reset()                      # before each episode
    action = runner.act(observation)    # the environment's own observation and action
    speed, turn_rate = runner.drive(pose, velocity, ranges, goal, angle_min=..., angle_increment=...)  # maze-drive
    runner.status                       # "moving", "arrived", "no_route" or "stuck"

Run as a script, it replays the recorded episodes and says whether this machine gives the same actions.
"""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike

from subgoal.drive.interface import DriveInterface
from subgoal.drive.robot import Drive
from subgoal.envs.interface import MazeInterface
from subgoal.envs.maze import Maze
from subgoal.envs.robots import BODIES
from subgoal.errors import InputError
from subgoal.follower import Status
from subgoal.maps.field import Field
from subgoal.maps.occupancy import Map
from subgoal.networks import MLP
from subgoal.outside.ant_walls import AntClearance
from subgoal.outside.interface import GymInterface
from subgoal.parts import Weights, policy_of
from subgoal.planners.cost import StepCostWeights
from subgoal.planners.landmark import LandmarkWeights
from subgoal.planners.roadmap import Roadmap
from subgoal.types import Interface, NoMap, Observation, Plan, World

EXPORT_FORMAT = 1
AGREEMENT = 1e-4
"""How closely actions must match the recorded ones. For one whose range is wider than ±1, as a share of that."""
PARTS_OF_AN_OBSERVATION = "observation", "achieved_goal", "desired_goal"


class Runner:
    def __init__(self, folder: str | Path | None = None) -> None:
        """By default, the folder that this file is in."""
        self.folder = Path(__file__).parent if folder is None else Path(folder).expanduser()
        text = (self.folder / "manifest.json").read_text("utf-8")
        self.manifest = manifest = json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))
        if manifest.format != EXPORT_FORMAT:
            raise InputError(f"{self.folder} has format version {manifest.format}; use the runner.py that came with it")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(self.folder / "policy.onnx", options, ["CPUExecutionProvider"])
        with np.load(self.folder / "planner.npz") as arrays:
            world, self._interface = _surroundings(manifest, arrays)
            weights = _weights(manifest.config, arrays)
        self._policy = policy_of(manifest.config, world, self._interface, weights, "full", self._control)

    @property
    def status(self) -> Status:
        return self._policy.status

    def reset(self) -> None:
        """Forgets the plan. Call it before each episode, and to try again after "no_route" or "stuck"."""
        self._policy.reset()

    def plan(self, start: ArrayLike, goal: ArrayLike) -> Plan:
        return self._policy.plan(start, goal)

    def act(self, observation: Mapping[str, ArrayLike]) -> np.ndarray:
        """The environment's action for one of its observations."""
        self._raw = self._policy.read(observation)
        return self._policy.act_on(self._raw)

    def drive(
        self,
        pose: ArrayLike,
        velocity: ArrayLike,
        ranges: ArrayLike,
        goal: ArrayLike,
        *,
        angle_min: float,
        angle_increment: float,
    ) -> tuple[float, float]:
        """A speed in m/s and a turn rate in rad/s, both zero unless the status is "moving". Call it once a period.

        `pose` is x, y and heading in the map's frame, and `goal` the same or x and y alone. `velocity` is the present
        speed and turn rate. `ranges` and the angles are those of a LaserScan taken at the robot's centre.
        """
        if not isinstance(self._interface, DriveInterface):
            raise InputError(f"drive is for maze-drive, and this policy is for {self.manifest.config.task}; use act")
        felt = self._interface.from_scan(pose, velocity, ranges, angle_min, angle_increment)
        speed, turn_rate = self.act({"observation": felt, "desired_goal": goal}).tolist()
        return speed, turn_rate

    def replay(self) -> float:
        """The largest difference from the actions that the trained policy took in episodes.npz."""
        with np.load(self.folder / "episodes.npz") as file:
            steps = dict(file)
        scale, worst = np.maximum(abs(np.array([self.manifest.action.low, self.manifest.action.high])).max(0), 1), 0.0
        for number, recorded in enumerate(steps["action"]):
            if steps["first"][number]:
                self.reset()
            action = self.act({name: steps[name][number] for name in PARTS_OF_AN_OBSERVATION})
            worst = np.maximum(worst, (abs(action - recorded).ravel() / scale).max())
        self.reset()
        return float(worst)

    def _control(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        felt, achieved, desired = self._raw
        given = {"observation": felt, "achieved_goal": achieved, "noise": noise}
        given["waypoint"] = self._interface.outward(waypoint, desired)
        inputs = {each.name: given[each.name].astype(float) for each in self._session.get_inputs()}
        return self._session.run(None, inputs)[0]


def _surroundings(manifest: Any, arrays: Mapping[str, np.ndarray]) -> tuple[World, Interface]:
    config, frame, maze = manifest.config, manifest.frame, None
    if "map.cells" in arrays:
        cells = Map(arrays["map.cells"], frame.resolution, tuple(frame.origin), frame.y_axis == "up")
        field, body = Field(arrays["field.squares"], float(arrays["field.pitch"])), BODIES[manifest.body](config.maze)
        maze = Maze(cells, field, body, manifest.radius, config.maze)
    if manifest.measures is not None:
        interface = GymInterface(manifest.measures)
        return interface.world(NoMap() if maze is None else AntClearance(maze, manifest.measures)), interface
    assert maze is not None
    if config.task == "maze-drive":
        drive = Drive(maze, config.drive)
        return drive.world, DriveInterface(drive)
    return maze.world if config.collision_query else maze.world.unmapped(), MazeInterface(maze)


def _weights(config: Any, arrays: Mapping[str, np.ndarray]) -> Weights:
    def net(name: str) -> MLP:
        weights, biases = (tuple(arrays[f"{name}.{part}.{layer}"] for layer in range(3)) for part in MLP._fields)
        return MLP(weights, biases)

    cost: Any = net("cost") if config.cost.kind == "outcome" else ()
    if config.cost.kind == "steps":
        cost = StepCostWeights(net("cost.net"), float(arrays["cost.alpha"]))
    if config.planner.kind == "gaussian":
        return Weights(MLP((), ()), cost, net("planner"))
    roadmap = Roadmap(*(arrays[f"planner.roadmap.{name}"] for name in Roadmap._fields))
    return Weights(MLP((), ()), cost, LandmarkWeights(net("planner.net"), roadmap))


if __name__ == "__main__":
    difference = Runner(*sys.argv[1:2]).replay()
    print(f"The recorded actions are matched to within {difference:.2g}; the bound is {AGREEMENT:g}.")
    sys.exit(not difference <= AGREEMENT)
