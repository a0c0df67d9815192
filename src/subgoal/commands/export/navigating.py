"""Runs a navigator that `subgoal export` wrote. It needs Python 3.10 or later, NumPy and onnxruntime.

    runner = Runner(map="yard.yaml")    # any map; reading a ROS map's files needs PyYAML and Pillow
    speed, turn_rate = runner.drive(pose, velocity, ranges, goal, angle_min=..., angle_increment=...)
    runner.status                       # "moving", "arrived", or why it has stopped

Run as a script, it replays the recorded episodes and says whether this machine gives the same actions.
"""

import math
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from subgoal.commands.export.folder import open_model, read_manifest, replayed, test_install
from subgoal.config.tasks import OriginYaw
from subgoal.core.plans import Plan
from subgoal.core.space import numbers
from subgoal.errors import InputError
from subgoal.maps.files import read_floor, with_keepout
from subgoal.maps.occupancy import Map
from subgoal.navigation.chart import Chart
from subgoal.navigation.graph import Graph
from subgoal.navigation.laser import Scan
from subgoal.navigation.pilot import Pilot
from subgoal.navigation.query import goal_of, plan_on
from subgoal.navigation.shape import Shape
from subgoal.navigation.steering import Steering

NAVIGATING = "navigator"


class Runner:
    def __init__(self, folder: str | Path | None = None, *, map: Any = None, **reading: Any) -> None:
        """By default, the folder that this file is in, and the map of the run. The rest is as for `set_map`."""
        self.folder = Path(__file__).parent if folder is None else Path(folder).expanduser()
        self.manifest = manifest = read_manifest(self.folder, NAVIGATING)
        self._session = open_model(self.folder)
        self._steering = Steering(manifest.limits, Shape.of(manifest.limits, manifest.radius))
        with np.load(self.folder / "planner.npz") as arrays:
            self._prices = arrays["prices"]
            cells = arrays["map.cells"]
        self._pilot: Pilot
        if map is None and not reading:
            self._use(Map.in_frame(cells, manifest.frame))
        else:
            self.set_map(map, **reading)

    def set_map(
        self,
        map: Any,
        *,
        resolution: float | None = None,
        origin: ArrayLike | None = None,
        keepout: str | Path | None = None,
        origin_yaw: OriginYaw | None = None,
        free_grey: bool = False,
    ) -> None:
        """Takes a map's file, or an array that is true where it is blocked, laid out as ROS's OccupancyGrid is.

        It may be called with every message of a live map: on one of the same place it keeps what it has seen, and
        its goal. If the map is refused, the last one stays.
        """
        if resolution is not None and not 0.001 <= (resolution := numbers("resolution", resolution, 1)[0]) <= 100:
            raise InputError(f"the resolution must be from 0.001 to 100 metres, not {resolution:g}")
        if origin_yaw not in (None, "apply", "ignore"):
            raise InputError(f"origin_yaw must be 'apply' or 'ignore', not {origin_yaw!r}")
        try:
            if not isinstance(map, str | os.PathLike):
                own = _from_array(map, resolution, origin, origin_yaw)
            elif origin is None:
                own = read_floor(Path(map).expanduser(), resolution, free_grey, origin_yaw)
            else:
                raise InputError("an origin is for an array; a map's file has its own")
            own = own if keepout is None else with_keepout(own, Path(keepout).expanduser(), origin_yaw)
        except ModuleNotFoundError as error:
            raise InputError(f"reading a map's files needs {error.name}; run: pip install pyyaml pillow") from None
        self._use(own.cropped())

    @property
    def status(self) -> str:
        return self._pilot.status

    @property
    def vetoed_share(self) -> float:
        """Of the agent's commands since the last reset, those that the safety check changed."""
        return self._pilot.vetoes / max(self._pilot.commands, 1)

    @property
    def delay(self) -> float:
        """The seconds that it allows for: the robot's setting, or more if the velocities show more."""
        return self._pilot.lag.delay

    @property
    def route(self) -> np.ndarray:
        """x and y of what is left of the route."""
        guide = self._pilot.guide
        points = guide.course.points[int(guide.along / guide.course.spacing) :] if guide.course else np.zeros((0, 2))
        return self._map.outward(points.copy())

    def reset(self) -> None:
        """Forgets the route and all that it has seen. A new goal needs no reset."""
        self._pilot.reset()

    def plan(self, start: ArrayLike, goal: ArrayLike) -> Plan:
        """On the map alone."""
        first, last = (
            self._map.inward(goal_of(place, end)[:2]) for end, place in {"start": start, "goal": goal}.items()
        )
        plan = plan_on(self._pilot.graph, self._steering, first, last)
        return replace(plan, waypoints=self._map.outward(plan.waypoints))

    def act(self, observation: Mapping[str, ArrayLike]) -> np.ndarray:
        """The Gymnasium environment's action for one of its observations."""
        return self._pilot.act(observation["observation"], observation["desired_goal"])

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

        `pose` is x, y and heading in the map's frame when the scan was taken, and `goal` the same or x and y alone.
        `velocity` is the measured speed and turn rate. `ranges`, the angles and the limits are those of a LaserScan,
        in the laser's own frame, and `stamp` is its time in seconds. Without a stamp, each call counts as one period.
        """
        robot = self.manifest.limits
        scan = Scan(ranges, angle_min, angle_increment, robot.min_range if range_min is None else range_min, range_max)
        speed, turn_rate = self._pilot.command(pose, velocity, scan, goal, stamp, robot.laser).tolist()
        return speed, turn_rate

    def replay(self) -> float:
        """The largest difference from the actions that the trained policy took in episodes.npz, on the run's map."""
        return replayed(Runner(self.folder))

    def _use(self, own: Map) -> None:
        known = getattr(self, "_map", None)
        if known and known.same_as(own):
            return
        graph = Graph(Chart(own, self._steering.shape.half_width, self._prices))
        self._map = own
        if known:
            self._pilot.use(graph, known.may_become(own))
        else:
            self._pilot = Pilot(self._steering, self._agent, graph)

    def _agent(self, view: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"view": view[None].astype(float)})[0][0]


def _from_array(
    values: ArrayLike, resolution: float | None, origin: ArrayLike | None, origin_yaw: OriginYaw | None
) -> Map:
    """Whatever is not zero is blocked, as an OccupancyGrid's unknown −1 is."""
    given = np.asarray(values)
    if given.ndim != 2 or given.dtype.kind not in "biuf":
        raise InputError(
            "a map is the path of a file, or an array of rows and columns that is true where it is blocked"
        )
    if resolution is None:
        raise InputError("a map that is an array needs its resolution, in metres a cell")
    if given.all():
        raise InputError("the map has no free cell; it is true where it is blocked")
    x, y, yaw = np.append(goal_of((0, 0) if origin is None else origin, "origin"), 0)[:3].tolist()
    return Map(
        (given != 0).astype(np.uint8), float(resolution), (x, y, 0.0 if origin_yaw == "ignore" else yaw), metric=True
    )


if __name__ == "__main__":
    test_install(Runner(sys.argv[1] if sys.argv[1:] else None))
