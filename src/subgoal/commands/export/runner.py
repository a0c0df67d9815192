"""Runs a policy that `subgoal export` wrote. It needs Python 3.10 or later, NumPy and onnxruntime.

    runner = Runner("path/to/export")
    runner.reset()                      # before each episode
    action = runner.act(observation)    # the environment's own observation and action
    speed, turn_rate = runner.drive(pose, velocity, ranges, goal, angle_min=..., angle_increment=...)  # maze-drive
    runner.status                       # "moving", "arrived", or why it has stopped

Run as a script, it replays the recorded episodes and says whether this machine gives the same actions.
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from subgoal.commands.export.folder import open_model, read_manifest, replayed, test_install
from subgoal.core.networks import MLP
from subgoal.core.plans import Mode, Plan
from subgoal.core.values import Observation
from subgoal.envs.surroundings import Arrays, Manifest, Surroundings
from subgoal.errors import InputError
from subgoal.planning.cost import StepCostWeights
from subgoal.planning.ground import Ground
from subgoal.planning.landmark import LandmarkWeights
from subgoal.planning.places.cells import Cells
from subgoal.planning.places.graph import PlaceGraph
from subgoal.planning.places.placing import SLOTS, Placing
from subgoal.planning.places.planner import PlaceWeights
from subgoal.planning.places.ways import PlaceNetwork
from subgoal.planning.roadmap import Roadmap
from subgoal.policy.parts import Weights, directed, has_far_head, policy_of
from subgoal.policy.policy import Seen

surroundings: Callable[[Manifest, Arrays], Surroundings]
"""The family's own, which the export puts before this."""


class Runner:
    def __init__(self, folder: str | Path | None = None, planner: Mode = "full") -> None:
        """By default, the folder that this file is in. With `planner="none"` the agent acts alone."""
        if planner not in get_args(Mode):
            raise InputError(f"unknown planner {planner!r}; choose from {', '.join(get_args(Mode))}")
        self.folder = Path(__file__).parent if folder is None else Path(folder).expanduser()
        self.manifest = manifest = read_manifest(self.folder, surroundings.__name__)  # noqa: F821
        self._session = open_model(self.folder)
        with np.load(self.folder / "planner.npz") as arrays:
            world, self._adapter, driver = surroundings(manifest, arrays)  # noqa: F821
            weights = _weights(manifest.config, arrays)
            ground = [arrays[f"ground.{name}"] for name in Ground._fields]
        self._policy = policy_of(manifest.config, world, self._adapter, weights, planner, self._control)
        self._policy.find_ground = partial(Ground, *ground)
        self._driver = driver and driver(self._policy, self._act)
        self._in_charge: Any = self._policy

    @property
    def status(self) -> str:
        return self._in_charge.status

    def reset(self) -> None:
        """Forgets the plan. Call it before each episode, and to try again after "no_route" or "stuck"."""
        self._policy.reset()
        if self._driver:
            self._driver.reset()

    def plan(self, start: Seen, goal: ArrayLike | None = None) -> Plan:
        return self._policy.plan(start, goal)

    def act(self, observation: Seen, goal: ArrayLike | None = None) -> np.ndarray:
        """The environment's action for one of its observations. A flat one needs the goal beside it."""
        self._in_charge = self._policy
        return self._act(observation, 1, goal)

    def drive(
        self,
        pose: ArrayLike,
        velocity: ArrayLike,
        ranges: ArrayLike,
        goal: ArrayLike,
        *,
        angle_min: float,
        angle_increment: float,
        range_min: float | None = None,
        range_max: float = math.inf,
        stamp: float | None = None,
    ) -> tuple[float, float]:
        """A speed in m/s and a turn rate in rad/s, both zero unless the status is "moving".

        `pose` is x, y and heading in the map's frame, and `goal` the same or x and y alone. `velocity` is the present
        speed and turn rate. `ranges`, the angles and the limits are those of a LaserScan taken at the robot's centre,
        and `stamp` is its time in seconds. Without a stamp, each call counts as one period.
        """
        if self._driver is None:
            raise InputError(f"drive is for maze-drive, and this policy is for {self.manifest.task}; use act")
        least = self.manifest.limits.min_range if range_min is None else range_min
        self._in_charge = self._driver
        return self._driver.command(pose, velocity, (ranges, angle_min, angle_increment, least, range_max), goal, stamp)

    def replay(self) -> float:
        """The largest difference from the actions that the trained policy took in episodes.npz."""
        return replayed(self, scaled=not self._policy.world.choices)

    def _act(self, observation: Seen, ticks: int, goal: ArrayLike | None = None) -> np.ndarray:
        self._raw = self._policy.read(observation, goal)
        return self._policy.act_on(self._raw, ticks)

    def _control(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        observed, achieved, desired = self._raw
        given = {"observation": observed, "achieved_goal": achieved, "noise": noise, "slots": waypoint[:, -SLOTS:]}
        given["waypoint"] = self._adapter.outward(waypoint, desired)
        inputs = {each.name: given[each.name].astype(float) for each in self._session.get_inputs()}
        return self._session.run(None, inputs)[0]


def _weights(config: Manifest, arrays: Arrays) -> Weights:
    def net(name: str) -> MLP:
        weights, biases = (tuple(arrays[f"{name}.{part}.{layer}"] for layer in range(3)) for part in MLP._fields)
        return MLP(weights, biases)

    far = net("far") if has_far_head(config) else ()
    if directed(config):
        return Weights(
            MLP((), ()),
            (),
            PlaceWeights(PlaceNetwork(arrays["planner.network.waves"], net("planner.network.net")), _graph(arrays)),
            far,
        )
    cost: Any = net("cost") if config.cost.kind == "outcome" else ()
    if config.cost.kind == "steps":
        cost = StepCostWeights(net("cost.net"), float(arrays["cost.alpha"]))
    if config.planner.kind == "gaussian":
        return Weights(MLP((), ()), cost, net("planner"))
    roadmap = Roadmap(*(arrays[f"planner.roadmap.{name}"] for name in Roadmap._fields))
    return Weights(MLP((), ()), cost, LandmarkWeights(net("planner.net"), roadmap), far)


def _graph(arrays: Arrays) -> PlaceGraph:
    placing = Placing(*(arrays[f"planner.graph.placing.{name}"] for name in Placing._fields))
    cells = Cells(*(arrays[f"planner.graph.cells.{name}"] for name in Cells._fields))
    return PlaceGraph(placing, cells, *(arrays[f"planner.graph.{name}"] for name in PlaceGraph._fields[2:]))


if __name__ == "__main__":
    test_install(Runner(sys.argv[1] if sys.argv[1:] else None))
