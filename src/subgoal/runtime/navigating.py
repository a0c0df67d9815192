"""An exported navigator, which takes any map."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.plans import Plan
from ..core.space import numbers
from ..errors import InputError
from ..maps.files import read_floor, with_keepout
from ..maps.occupancy import Map
from ..navigation.chart import Chart
from ..navigation.graph import ChartGraph
from ..navigation.laser import Scan
from ..navigation.pilot import Pilot
from ..navigation.query import goal_of, plan_on
from ..navigation.shape import Shape
from ..navigation.steering import Steering

if TYPE_CHECKING:
    from subgoal.config.tasks import OriginYaw


class Acting:
    pilot: Pilot

    def __init__(self, manifest: Any, arrays: Mapping[str, np.ndarray], model: Any, planner: str) -> None:
        """It has no pilot until it has a map."""
        if planner != "full":
            raise InputError(f"unknown planner {planner!r} for the navigator; it has only full")
        self._model = model
        self._steering = Steering(manifest.limits, Shape.of(manifest.limits, manifest.radius))
        self._prices = arrays["prices"]
        self._trained_on = Map.in_frame(arrays["map.cells"], manifest.frame)
        self._map: Map | None = None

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
        """With no map, that of the run."""
        if map is None and resolution is origin is keepout is None:
            return self._use(self._trained_on)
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
        return self.pilot.status

    def reset(self) -> None:
        self.pilot.reset()

    def route(self) -> np.ndarray:
        guide = self.pilot.guide
        points = guide.course.points[int(guide.along / guide.course.spacing) :] if guide.course else np.zeros((0, 2))
        return self.pilot.graph.chart.map.outward(points.copy())

    def plan(self, start: ArrayLike, goal: ArrayLike) -> Plan:
        own = self.pilot.graph.chart.map
        first, last = (own.inward(goal_of(place, end)[:2]) for end, place in {"start": start, "goal": goal}.items())
        plan = plan_on(self.pilot.graph, self._steering, first, last)
        return replace(plan, waypoints=own.outward(plan.waypoints))

    def act(self, observation: Mapping[str, ArrayLike], goal: ArrayLike | None) -> np.ndarray:
        return self.pilot.act(observation["observation"], observation["desired_goal"] if goal is None else goal)

    def drive(
        self, pose: ArrayLike, velocity: ArrayLike, scan: tuple[Any, ...], goal: ArrayLike, stamp: float | None
    ) -> tuple[float, float]:
        mount = self._steering.settings.laser
        speed, turn_rate = self.pilot.command(pose, velocity, Scan(*scan), goal, stamp, mount).tolist()
        return speed, turn_rate

    def _use(self, own: Map) -> None:
        if self._map and self._map.same_as(own):
            return
        graph = ChartGraph(Chart(own, self._steering.shape.half_width, self._prices))
        if self._map:
            self.pilot.use(graph, self._map.may_become(own))
        else:
            self.pilot = Pilot(self._steering, self._agent, graph)
        self._map = own

    def _agent(self, view: np.ndarray) -> np.ndarray:
        return self._model.run(None, {"view": view[None].astype(float)})[0][0]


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
