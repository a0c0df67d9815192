"""Every setting, declared once. Flags, Python arguments and a run's config.json all derive from these fields.

Outside `MazeSettings`, a length is a number of steps at full speed.
"""

import math
import os
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Literal

import pydantic
from annotated_types import Ge, Gt, Interval

from subgoal.errors import InputError

Whole = Annotated[int, Interval(ge=0, lt=2**63)]
Count = Annotated[int, Interval(ge=1, le=10**9)]
Size = Annotated[int, Interval(ge=1, le=4096)]
Positive = Annotated[float, Gt(0)]
NotNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Interval(ge=0, le=1)]
Rate = Annotated[float, Interval(gt=0, le=1)]
Preset = Literal["default", "paper", "smoke"]

DEFAULT_STEPS = {"maze-point": 100_000, "maze-rigid": 200_000, "maze-snake": 500_000}
"""The tasks, each with its default budget."""


def _known_task(task: str) -> str:
    if task not in DEFAULT_STEPS:
        raise ValueError(f"unknown task; choose from {', '.join(DEFAULT_STEPS)}")
    return task


def _odd(number: int) -> int:
    if number % 2 == 0:
        raise ValueError("input should be odd")
    return number


@dataclass(frozen=True)
class MazeSettings:
    """The robot and its tasks. Lengths are in cells."""

    size: Annotated[int, Interval(ge=5, le=1023), pydantic.AfterValidator(_odd)] = 15
    """Side of a generated maze; odd."""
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
    """Steps allowed for a task. On a map larger than 15×15, three times its shortest route if that is more."""
    train_tasks: Size = 300
    """Number of tasks to train on."""
    test_tasks: Size = 100
    """Number of other tasks to test on."""


@dataclass(frozen=True)
class SubtaskSettings:
    """When a sub-task ends."""

    patience: Annotated[int, Interval(ge=1, le=10_000)] = 25
    """Steps allowed for a sub-task of the finest layer (τ_max)."""
    arrival: Rate = 0.8
    """A waypoint is passed from this share of the goal's tolerance."""
    replan: bool = True
    """After a time-out, plan again; otherwise go on to the next waypoint."""


@dataclass(frozen=True)
class AgentSettings:
    """Goal-conditioned SAC."""

    view: Literal["local", "absolute"] = "local"
    """Besides range readings, the agent sees its posture and the offset to its waypoint, or both poses."""
    width: Size = 128
    """Units in each of two hidden layers."""
    batch: Size = 200
    """Transitions in an update."""
    learning_rate: Rate = 4e-3
    """For Adam, at the start of the run."""
    updates_per_step: Annotated[float, Interval(gt=0, le=100)] = 0.125
    """Critic updates for each environment step."""
    actor_every: Annotated[int, Interval(ge=1, le=16)] = 2
    """Critic updates for each actor update."""
    discount: Rate = 0.97
    """Of future reward, for each step."""
    target_rate: Rate = 0.02
    """How fast the target critics follow the critics."""
    average_rate: Rate = 0.01
    """How fast the actor that is tested and saved follows the one that trains."""
    replay: Count = 1_000_000
    """Transitions kept."""
    hindsight: Share = 0.7
    """Share of transitions whose waypoint is replaced by a pose reached soon after."""
    precision: Rate = 0.8
    """The agent is rewarded within this share of the distance at which a waypoint is passed."""
    step_reward: float = -1.0
    """Reward for every step."""
    contact_reward: float = -10.0
    """Reward for touching a wall."""
    task_reward: float = 0.0
    """R. Arriving at a waypoint of layer k earns R / 2^k."""
    clip_values: bool = True
    """Cap the critics' targets at the most that a sub-task can earn."""
    value_scale: Positive = 10.0
    """Factor on the critics' outputs."""
    temperature: Positive = 0.37
    """First weight of the entropy bonus."""
    entropy: float = -0.5
    """Entropy for each action coordinate, which the temperature is tuned to keep."""


@dataclass(frozen=True)
class OutcomeCostSettings:
    """The default cost model: how long an attempt takes, and how likely it is to succeed."""

    kind: Literal["outcome"] = "outcome"
    width: Size = 64
    """Units in each of two hidden layers."""
    batch: Size = 256
    """Rows in an update."""
    updates: Count = 300
    """Updates in each lesson."""
    learning_rate: Rate = 2e-3
    """For Adam, at the start of the run."""
    memory: Count = 100_000
    """Steps of attempts kept. Older ones describe an agent that no longer exists."""
    failure: NotNegative = 15.0
    """Weight of −log P(success)."""
    margin: Positive = 1.4
    """Clearance below which a sub-task costs more."""
    squeeze: NotNegative = 20.0
    """What a sub-task with no clearance costs more."""


@dataclass(frozen=True)
class StepCostSettings:
    """The paper's cost model: steps taken, blended with distance."""

    kind: Literal["steps"] = "steps"
    width: Size = 256
    """Units in each of two hidden layers."""
    batch: Size = 200
    """Rows in an update."""
    updates: Count = 200
    """Updates for each layer of a top-down pass."""
    learning_rate: Rate = 3e-4
    """For Adam."""
    memory: Count = 1_000_000
    """Rows of D_τ kept."""
    first_pairs: Count = 50_000
    """Pairs labelled by distance that D_τ starts with."""
    first_alpha: Share = 0.9
    """Weight of distance in the first episode on a batch of tasks."""
    last_alpha: Share = 0.1
    """Weight of distance in the last."""
    obstacle: NotNegative = 10.0
    """Added to τ where the straight segment crosses a wall."""


@dataclass(frozen=True)
class LandmarkPlannerSettings:
    """The default planner: a softmax over landmarks, with search as its critic."""

    kind: Literal["landmarks"] = "landmarks"
    depth: Annotated[int, Interval(ge=1, le=16)] = 12
    """The most layers that the network adds to a tree."""
    reach: Positive = 13.0
    """The longest leaf."""
    spacing: Annotated[float, Ge(1)] = 4.0
    """Least distance between landmarks."""
    neighbours: Annotated[int, Interval(ge=2, le=256)] = 24
    """Landmarks that each new one is joined to."""
    slack: Annotated[float, Interval(ge=0, lt=1)] = 0.05
    """Search keeps the network's leaves unless it finds a way cheaper by this share."""
    width: Size = 192
    """Units in each of two hidden layers."""
    groups: Annotated[int, Interval(ge=1, le=64)] = 4
    """The network's distance is a sum of this many Euclidean ones."""
    group_size: Annotated[int, Interval(ge=1, le=256)] = 16
    """Dimensions of each."""
    batch: Annotated[int, Interval(ge=1, le=1024)] = 64
    """Tasks in an update."""
    updates: Count = 400
    """Updates in each lesson."""
    learning_rate: Rate = 3e-3
    """For Adam, at the start of the run."""
    hubs: Annotated[int, Interval(ge=2, le=4096)] = 256
    """Landmarks that search measures from in each lesson; the lesson's tasks run between them."""


@dataclass(frozen=True)
class GaussianPlannerSettings:
    """The paper's planner: Gaussian midpoints, trained by PPO."""

    kind: Literal["gaussian"] = "gaussian"
    depth: Annotated[int, Interval(ge=1, le=10)] = 5
    """Layers below the task (K)."""
    width: Size = 256
    """Units in each of two hidden layers."""
    trees: Annotated[int, Interval(ge=2, le=1024)] = 16
    """Trees sampled for each task in a PPO step."""
    passes: Size = 4
    """Gradient steps on each sample of trees."""
    clip: Rate = 0.2
    """PPO's bound on the probability ratio."""
    learning_rate: Rate = 0.005
    """For Adam."""


@dataclass(frozen=True)
class MasterySettings:
    """The default curriculum: a coarser layer opens when the agent has mastered the one below."""

    kind: Literal["mastery"] = "mastery"
    robots: Size = 64
    """Robots that train at once."""
    explorers: Share = 0.4
    """Share of them that try random nearby goals."""
    spread: Positive = 9.0
    """Typical distance of those goals."""
    lifetime: Count = 200
    """Steps after which a robot is given a new task."""
    explorer_lifetime: Count = 50
    """The same for explorers. Starts are often cramped, and so worth practising."""
    levels: Annotated[int, Interval(ge=1, le=8)] = 3
    """Layers to train on, counted from the leaves."""
    mastery: Share = 0.8
    """Success on one layer that opens the next."""
    lesson_every: Count = 4
    """Rounds between the planner's lessons."""


@dataclass(frozen=True)
class BottomUpSettings:
    """The paper's curriculum: every layer in turn, from the leaves to the task."""

    kind: Literal["bottom-up"] = "bottom-up"
    robots: Size = 30
    """Tasks in a batch."""
    episodes: Count = 5
    """Episodes on each batch (b)."""


@dataclass(frozen=True)
class Config:
    """Everything that decides a run."""

    __pydantic_config__ = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)

    task: Annotated[str, pydantic.AfterValidator(_known_task)] = "maze-point"
    """maze-point, maze-rigid or maze-snake."""
    method: Literal["copilot"] = "copilot"
    """The training method."""
    preset: Preset = "default"
    """Where the other settings start from: ours, the paper's, or a check that takes seconds."""
    steps: Count | None = None
    """Environment steps to train for. By default 100k for the point, 200k for the rigid body, 500k for the snake."""
    seed: Whole = 0
    """Seed of training."""
    map: str | None = None
    """A text or MovingAI map, in place of a generated maze."""
    maze_seed: Whole = 0
    """Seed of the generated maze, and of the tasks on any map."""
    round_steps: Annotated[int, Interval(ge=1, le=10**6)] = 3200
    """Environment steps between bouts of learning."""
    final_rate: Rate = 0.1
    """Share of each learning rate that is left at the end of the run."""
    evaluations: Count = 8
    """Tests in the course of the run, for the learning curve. Each comes with a checkpoint."""
    maze: MazeSettings = field(default_factory=MazeSettings)
    subtask: SubtaskSettings = field(default_factory=SubtaskSettings)
    agent: AgentSettings = field(default_factory=AgentSettings)
    cost: Annotated[OutcomeCostSettings | StepCostSettings, pydantic.Discriminator("kind")] = field(
        default_factory=OutcomeCostSettings
    )
    planner: Annotated[LandmarkPlannerSettings | GaussianPlannerSettings, pydantic.Discriminator("kind")] = field(
        default_factory=LandmarkPlannerSettings
    )
    curriculum: Annotated[MasterySettings | BottomUpSettings, pydantic.Discriminator("kind")] = field(
        default_factory=MasterySettings
    )

    @property
    def budget(self) -> int:
        return self.steps or DEFAULT_STEPS[self.task]


PRESETS: dict[str, Config] = {
    "default": Config(),
    "paper": Config(
        preset="paper",
        steps=1_800_000,
        round_steps=750,
        final_rate=1.0,
        maze=MazeSettings(rays=0),
        subtask=SubtaskSettings(arrival=1.0, replan=False),
        agent=AgentSettings(
            view="absolute",
            width=256,
            learning_rate=3e-4,
            updates_per_step=1.0,
            actor_every=1,
            discount=0.99,
            target_rate=0.005,
            average_rate=1.0,
            hindsight=0.0,
            precision=1.0,
            step_reward=0.0,
            contact_reward=0.0,
            task_reward=1.0,
            clip_values=False,
            value_scale=1.0,
            temperature=0.001,
            entropy=-1.0,
        ),
        cost=StepCostSettings(),
        planner=GaussianPlannerSettings(),
        curriculum=BottomUpSettings(),
    ),
    "smoke": Config(
        preset="smoke",
        steps=1600,
        round_steps=400,
        evaluations=2,
        maze=MazeSettings(train_tasks=16, test_tasks=4),
        agent=AgentSettings(width=32, batch=32),
        cost=OutcomeCostSettings(width=16, batch=32, updates=20),
        planner=LandmarkPlannerSettings(width=32, batch=8, updates=20, hubs=16),
        curriculum=MasterySettings(robots=8, lesson_every=2),
    ),
}


def parse(values: dict[str, Any]) -> Config:
    """Checks plain values against the fields' types and bounds."""
    try:
        return pydantic.TypeAdapter(Config).validate_python(values)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(str(part) for part in (*fault["loc"][:1], *fault["loc"][1:][-1:]))
        if fault["type"] == "unexpected_keyword_argument":
            raise InputError(f"unknown setting {name}") from None
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{name} cannot be {fault['input']!r}: {cause[0].lower()}{cause[1:]}") from None


def configure(task: str, preset: str = "default", **settings: Any) -> Config:
    """A preset with some settings changed. Those of a section come as a dict: `agent={"width": 64}`."""
    if preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    values = asdict(PRESETS[preset]) | {"task": task}
    for name, value in settings.items():
        section = values.get(name)
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        if isinstance(section, dict) and isinstance(value, dict):
            same_part = value.get("kind", section.get("kind")) == section.get("kind")
            value = section | value if same_part else value
        values[name] = value
    return parse(values)
