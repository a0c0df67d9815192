"""The settings of the tasks."""

import cmath
import math
from dataclasses import dataclass
from typing import Annotated, Literal

import pydantic
from annotated_types import Interval, Len

from subgoal.config.bounds import Count, NotNegative, Positive, Rate, Share, Size

DRIVE_RADIUS = 0.22
MOST_TASKS = 100_000
"""In one test."""
FIRST_TRAINING_SEED = 2**20
"""Tests reset with seeds below this, and everything else with seeds from it on."""
BodyName = Literal["short", "default", "long"]
OriginYaw = Literal["apply", "ignore"]
Metres = Annotated[float, Interval(ge=-8, le=8)]


def _outline(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if len(numbers) == 2 and min(numbers) >= 0.05:
        return numbers
    corners = [complex(x, y) for x, y in zip(numbers[::2], numbers[1::2], strict=False)]
    sides = list(zip(corners, corners[1:] + corners[:1], strict=True))
    if len(numbers) % 2 or len(corners) < 3:
        raise ValueError("input should be a length and a width of at least 0.05, or x and y of three or more corners")
    if any(first == second for first, second in sides):
        raise ValueError("input should name each corner once")
    if 0 in corners or abs(abs(sum(cmath.phase(second / first) for first, second in sides)) - math.tau) > 1e-6:
        raise ValueError("the corners should go in turn round the point that the robot turns about, which is (0, 0)")
    return numbers


def _odd(number: int) -> int:
    if number % 2 == 0:
        raise ValueError("input should be odd")
    return number


@dataclass(frozen=True)
class MazeSettings:
    """The robot and its tasks. Lengths are in the map's units: cells, or metres on a ROS map."""

    size: Annotated[int, Interval(ge=5, le=1023), pydantic.AfterValidator(_odd)] = 15
    """Side of a generated maze; odd."""
    removed: Share = 0.0
    """Share of a generated maze's inner walls that are taken out."""
    step: Annotated[float, Interval(ge=0.01, le=1)] = 0.1125
    """The most that a coordinate moves in one step."""
    tolerance: Positive = 0.375
    """A goal is reached from this distance."""
    cells_per_radian: Annotated[float, Interval(ge=0.1, le=10)] = 0.75
    """What an angle counts for in distances and actions."""
    body_length: Annotated[float, Interval(gt=0, le=8)] = 1.5
    """Length of the rigid body, and of the snake's three links together."""
    body_width: Annotated[float, Interval(ge=0, le=8)] = 0.12
    """Width of the rigid body and the snake."""
    joint_limit: Annotated[float, Interval(gt=0, le=math.pi / 2)] = math.pi / 4
    """How far the snake's joints bend each way, in radians."""
    rays: Annotated[int, Interval(ge=0, le=360)] = 16
    """Number of range readings."""
    ray_range: Annotated[float, Interval(gt=0, le=32)] = 1.5
    """The most that a range reading shows."""
    goal: Literal["pose", "position"] = "pose"
    """Whether a goal gives the whole pose, or x and y alone."""
    step_limit: Count = 1000
    """Steps allowed for a task, unless route_allowance gives more."""
    route_allowance: Annotated[float, Interval(ge=0, le=1000)] | None = None
    """A task may take this many times the steps of its shortest route. By default 3 beyond 15×15 cells, else 0."""
    landmarks: Literal["even", "sparse"] | None = None
    """Evenly spaced, or far apart on open floor. By default sparse for a point or a disc, except in a small maze."""
    train_tasks: Size = 300
    """Number of tasks to train on."""
    test_tasks: Size = 100
    """Number of other tasks to test on."""


@dataclass(frozen=True)
class DriveSettings:
    """The robot of maze-drive, close to a TurtleBot3 Waffle. Units are metres, radians and seconds."""

    speed: Annotated[float, Interval(ge=0.05, le=3)] = 0.26
    """The fastest that it goes."""
    turn_rate: Annotated[float, Interval(ge=0.1, le=10)] = 1.0
    """The fastest that it turns."""
    acceleration: Positive = 2.5
    """The most that its speed changes in a second."""
    turn_acceleration: Positive = 3.2
    """The same for its turn rate."""
    corner_speed: Positive = 0.45
    """The fastest that it closely passes a corner of the map's walls, behind which someone may be walking."""
    period: Annotated[float, Interval(ge=0.02, le=1)] = 0.2
    """Time between commands."""
    noise: Annotated[float, Interval(ge=0, le=0.3)] = 0.05
    """Standard deviation of the error with which a command is carried out, as a share of it."""
    delay: Annotated[float, Interval(ge=0, le=1)] = 0.0
    """From a pose and scan being taken until the command for them takes effect. A longer one is measured."""
    footprint: Annotated[tuple[Metres, ...], Len(2, 64), pydantic.AfterValidator(_outline)] | None = None
    """In place of a disc: a rectangle's length and width, or x and y of each corner, with x forwards from the axle."""
    laser: tuple[Metres, Metres, Annotated[float, Interval(ge=-7, le=7)]] = (0.0, 0.0, 0.0)
    """x, y and yaw of the laser on the robot."""
    field_of_view: Annotated[float, Interval(ge=1.5, le=6.29)] = 2 * math.pi
    """Of the laser in tests, in radians. The runner goes by the scans that it is given."""
    range_noise: Annotated[float, Interval(ge=0, le=0.1)] = 0.0
    """Standard deviation of the laser's readings."""
    min_range: NotNegative = 0.16
    """The least that the laser reads."""
    max_range: Annotated[float, Interval(ge=0.5, le=32)] = 3.5
    """The most that it reads."""
    sectors: Annotated[int, Interval(ge=4, le=120)] = 24
    """The Gymnasium environment, and copilot's agent, see the nearest reading in each of so many."""
    tolerance: Positive = 0.25
    """A goal is reached from this distance."""
    heading_tolerance: Positive = 0.25
    """And from this angle, if it has a heading."""
    reversing: NotNegative = 0.5
    """What copilot's agent pays for a step backwards at full speed."""


@dataclass(frozen=True)
class Disturbances:
    """What a test of maze-drive may add, and training never does."""

    __pydantic_config__ = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)

    pose_error: Annotated[float, Interval(ge=0, le=1)] = 0.0
    """Root-mean-square error of the position that the policy is told, in metres. It drifts slowly."""
    delay: Annotated[int, Interval(ge=0, le=10)] = 0
    """Steps before a command takes effect."""
    boxes: Annotated[int, Interval(ge=0, le=20)] = 0
    """Boxes that are not on the map, put on each task's first plan where there is room to pass."""


Names = Annotated[
    tuple[str, ...], pydantic.BeforeValidator(lambda names: (names,) if isinstance(names, str) else names)
]


@dataclass(frozen=True)
class ColumnSettings:
    """Which columns of the logs hold what, where they have names of their own."""

    episode: Names | None = None
    """Those that together tell one episode from another. With no name, all is one episode."""
    time: str | None = None
    """That of steps or times, which orders an episode's rows."""
    observation: Names | None = None
    """Those of the observation, in order."""
    action: Names | None = None
    """Those of the action, in order."""


@dataclass(frozen=True)
class WalkerSettings:
    """The walker and its tracks."""

    body: BodyName = "default"
    """Two short legs, Gymnasium's two, or four long ones."""
    tracks: Size = 1
    """Training tracks drawn together from each stump height and spacing."""
    test_tracks: Annotated[int, Interval(ge=1, le=1000)] = 10
    """For each of the test's 50 pairs of height and spacing. Tests during the run take one."""
    step_limit: Annotated[int, Interval(ge=1, le=10_000)] = 2000
    """Length of an episode."""


@dataclass(frozen=True)
class GymSettings:
    """For a Gymnasium environment. What is left at None is measured from the first rollouts."""

    tolerance: Positive | None = None
    """A goal is reached from this Euclidean distance, in the goal's own units."""
    goal_scale: tuple[Positive, ...] | None = None
    """How far off each of the goal's numbers may be on arrival, in place of one tolerance."""
    observation_scale: tuple[Positive, ...] | None = None
    """What the observation's numbers are divided by: one value for all, or one each."""
    object_goal: bool | None = None
    """Whether the achieved goal is that of an object, which lies still until the robot touches it."""
    action_share: Rate | None = None
    """Share of the action range that the agent uses."""
    reach: Positive | None = None
    """Length of a sub-task, in tolerances."""
    patience: Annotated[int, Interval(ge=1, le=10_000)] | None = None
    """Environment steps allowed for a sub-task."""
    landmarks: Size | None = None
    """Landmarks over the region that the first rollouts saw. Later ones keep that spacing."""
    step_limit: Count | None = None
    """The most steps of an episode. By default the limit that the environment registers, or else 1,000."""
    instances: Size | None = None
    """Copies of the environment that train at once. With 1, tests share it and no other is ever made."""
    workers: Annotated[int, Interval(ge=0, le=256)] | None = None
    """Processes that step the copies; 0 steps them in this one."""
    train_tasks: Size = 50
    """Resets that the paper's curriculum trains on. The default's are all new."""
    test_tasks: Size = 100
    """Unseen resets in the final test. Tests during the run take a fifth of them."""
