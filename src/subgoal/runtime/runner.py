"""The one class that an export offers."""

import json
import math
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, get_args

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike

from ..core.plans import Mode, Plan
from ..errors import InputError

EXPORT_FORMAT = 3
AGREEMENT = 1e-4
"""How closely actions must match the recorded ones. For one whose range is wider than ±1, as a share of that."""
PARTS_OF_AN_OBSERVATION = "observation", "achieved_goal", "desired_goal"
NAVIGATING, FOLLOWING, REARRANGING = "navigating", "following", "rearranging"
"""The modules beside this one, of which an export has one."""


class Runner:
    """Acts as the loaded policy does. That of a navigator also has `drive` and `set_map`."""

    def __init__(self, folder: str | Path | None = None, planner: Mode = "full", *, map: Any = None, **reading: Any):
        """By default, the folder that it came in. `map` and `reading` are as for `set_map`."""
        self.folder = Path(__file__).parents[2] if folder is None else Path(folder).expanduser()
        text = (self.folder / "manifest.json").read_text("utf-8")
        self.manifest = manifest = json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))
        if manifest.format != EXPORT_FORMAT:
            raise InputError(f"{self.folder} is of another version; use the runner.py that came with it")
        if planner not in get_args(Mode):
            raise InputError(f"unknown planner {planner!r}; choose from {', '.join(get_args(Mode))}")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = onnxruntime.InferenceSession(self.folder / "policy.onnx", options, ["CPUExecutionProvider"])
        try:
            module = import_module(f".{manifest.acting}", __package__)
            with np.load(self.folder / "planner.npz") as arrays:
                self._acting = module.Acting(manifest, arrays, model, planner)
        except ModuleNotFoundError:
            raise InputError(f"{self.folder} is of another kind of task; use the runner.py that came with it") from None
        if manifest.acting == NAVIGATING or map is not None or reading:
            self.set_map(map, **reading)

    @property
    def status(self) -> str:
        """After the latest action: moving, arrived, or why it has stopped."""
        return self._acting.status

    @property
    def obstacle(self) -> str | None:
        """Over things, what is in the way while the status is "no_route"."""
        return getattr(self._acting, "obstacle", None)

    def reset(self) -> None:
        """Forgets the plan, and all that a navigator has seen. Call it before each episode."""
        self._acting.reset()

    def plan(self, start: Any, goal: ArrayLike | None = None) -> Plan:
        """As `Policy.plan`. A navigator's goes by the map alone."""
        return self._acting.plan(start, goal)

    def act(self, observation: Any, goal: ArrayLike | None = None) -> np.ndarray:
        """The environment's action for one of its observations. A flat one needs the goal beside it."""
        return self._acting.act(observation, goal)

    def set_map(self, map: Any, **reading: Any) -> None:
        """Takes a map's file, or an array that is true where it is blocked, laid out as ROS's OccupancyGrid is.

        `reading` may have `resolution`, `origin`, `keepout`, `origin_yaw` and `free_grey`. On a newer map of the same
        place the robot keeps what it has seen, and its goal. If the map is refused, the last one stays.
        """
        self._navigator.set_map(map, **reading)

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
        navigator = self._navigator
        least = self.manifest.limits.min_range if range_min is None else range_min
        return navigator.drive(pose, velocity, (ranges, angle_min, angle_increment, least, range_max), goal, stamp)

    @property
    def vetoed_share(self) -> float:
        """Of the agent's commands since the last reset, those that the safety check changed."""
        return self._navigator.pilot.vetoes / max(self._navigator.pilot.commands, 1)

    @property
    def delay(self) -> float:
        """The seconds that a navigator allows for: the robot's setting, or more if the velocities show more."""
        return self._navigator.pilot.lag.delay

    @property
    def route(self) -> np.ndarray:
        """x and y of what is left of a navigator's route."""
        return self._navigator.route()

    def replay(self) -> float:
        """The largest difference from the actions that the trained policy took in episodes.npz."""
        fresh = Runner(self.folder)
        with np.load(self.folder / "episodes.npz") as file:
            steps = dict(file)
        bounds = self.manifest.action
        scale = np.maximum(abs(np.array([bounds.low, bounds.high])).max(0), 1)
        scale = scale if steps["action"].dtype.kind == "f" else 1
        worst = 0.0
        for number, recorded in enumerate(steps["action"]):
            if steps["first"][number]:
                fresh.reset()
            action = fresh.act({name: steps[name][number] for name in PARTS_OF_AN_OBSERVATION})
            worst = np.maximum(worst, (abs(action - recorded).ravel() / scale).max())
        return float(worst)

    @property
    def _navigator(self) -> Any:
        if self.manifest.acting != NAVIGATING:
            raise InputError(
                f"only the navigator drives from a scan and takes maps, and this is {self.manifest.config.method} on "
                f"{self.manifest.task}; use act, or train maze-drive with its default method"
            )
        return self._acting


def main(folder: str | None = None) -> None:
    """Tests an install."""
    difference = Runner(folder).replay()
    print(f"The recorded actions are matched to within {difference:.2g}; the bound is {AGREEMENT:g}.")
    sys.exit(not difference <= AGREEMENT)
