"""Every setting, declared once. Flags, Python arguments and a run's config.json all derive from these fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, Literal, TypeVar, cast

import pydantic
from annotated_types import Interval, Len

from subgoal.config.baselines import Baseline
from subgoal.config.bounds import Column, Count, JsonObject, Radius, Rate, Resolution, Whole
from subgoal.config.parts import (
    AgentSettings,
    BottomUpSettings,
    DifficultySettings,
    DistanceCostSettings,
    FrontierSettings,
    GaussianPlannerSettings,
    LandmarkPlannerSettings,
    MasterySettings,
    NavigatorSettings,
    OfflineSettings,
    OutcomeCostSettings,
    OwnCostSettings,
    OwnPlannerSettings,
    StepCostSettings,
    SubtaskSettings,
    ThingSettings,
)
from subgoal.config.tasks import (
    FIRST_TRAINING_SEED,
    ColumnSettings,
    DriveSettings,
    GymSettings,
    MazeSettings,
    OriginYaw,
    WalkerSettings,
)
from subgoal.errors import InputError

Preset = Literal["default", "paper", "smoke"]
Settings = TypeVar("Settings")
OFFLINE_ROUND = 1000
"""Updates in a round of learning from logs."""
NO_ENVIRONMENT = "logs"
"""The task of a run that has only its data."""
IN_MEMORY = "episodes in memory"
"""What a config calls data that came as a list."""


def _one_of(own: type, *ours: Any) -> Any:
    """A part's settings, told apart by `kind`. One with a colon names the user's class."""

    def tag(values: Any) -> str | None:
        kind = values.get("kind") if isinstance(values, dict) else getattr(values, "kind", None)
        return "module:name" if ":" in str(kind) else kind

    choices = [Annotated[part, pydantic.Tag(getattr(part, "kind", "module:name"))] for part in (*ours, own)]
    return pydantic.GetPydanticSchema(
        lambda _, handler: handler(Annotated[reduce(or_, choices), pydantic.Discriminator(tag)])
    )


COSTS = OutcomeCostSettings, DistanceCostSettings, StepCostSettings
PLANNERS = LandmarkPlannerSettings, GaussianPlannerSettings


@dataclass(frozen=True)
class Config:
    """Everything that decides a run."""

    __pydantic_config__ = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)

    task: str = "maze-point"
    """One of ours, such as maze-point; a Gymnasium id; or module:name."""
    method: str = "copilot"
    """Ours (copilot, or on maze-drive navigator), a baseline such as her, or module:Name of your own."""
    name: str | None = None
    """What a report calls this method with these settings."""
    preset: Preset = "default"
    """Where the other settings start from: ours, the paper's, or a check that takes seconds."""
    steps: Annotated[int, Interval(ge=0, le=10**9)] = 200_000
    """Environment steps to train for. With data they come after it, and are 0 by default."""
    seed: Whole = 0
    """Seed of training."""
    map: str | None = None
    """A ROS map's YAML file, an image, or a text or MovingAI map, in place of a generated maze."""
    resolution: Resolution | None = None
    """Metres to a pixel of a bare image, or to a cell of a text map."""
    keepout: str | None = None
    """A mask, in a map's format, that is painted where the robot must not go."""
    origin_yaw: OriginYaw | None = None
    """For a map whose origin has a yaw: apply it, as RViz does, or ignore it, as Nav2's costmaps and AMCL do."""
    free_grey: bool = False
    """Let free_thresh decide on grey 205, the map saver's colour for unknown space. Otherwise it is blocked."""
    radius: Radius | None = None
    """Of the robot, in the map's units: 0.22 for maze-drive and 0 for the point. A body is padded by it."""
    from_run: str | None = None
    """A run whose agent this one starts from. On a map it is kept as it is, and only the planner and cost learn."""
    collision_query: bool = True
    """On a maze, whether our method may ask the map about poses and motions."""
    maze_seed: Whole = 0
    """Seed of the generated maze, and of the test tasks in any environment."""
    env_kwargs: JsonObject = "{}"
    """Arguments for gymnasium.make or the function, as a JSON object."""
    test_env: str | None = None
    """Another Gymnasium environment with the same spaces, for every test: an id, or module:name."""
    test_options: JsonObject = "{}"
    """The options that each test's reset gets, as a JSON object."""
    success_key: str | None = None
    """The key in a step's info that says whether the goal is reached, if not success or is_success."""
    data: str | None = None
    """Logs to learn from: a .npz, HDF5, CSV or Parquet file, or the folder of a Minari or LeRobot data set."""
    goal_columns: Annotated[tuple[Column, ...], Len(1, 64)] | None = None
    """Which numbers of a flat observation are the goal: their places from 0, or their names in the logs."""
    round_steps: Annotated[int, Interval(ge=1, le=10**6)] = 3200
    """Environment steps between bouts of learning."""
    final_rate: Rate = 0.1
    """Share of each learning rate that is left at the end of the run."""
    evaluations: Count = 8
    """Tests in the course of the run, for the learning curve. Each comes with a checkpoint."""
    columns: ColumnSettings = field(default_factory=ColumnSettings)
    maze: MazeSettings = field(default_factory=MazeSettings)
    drive: DriveSettings = field(default_factory=DriveSettings)
    walker: WalkerSettings = field(default_factory=WalkerSettings)
    gym: GymSettings = field(default_factory=GymSettings)
    navigator: NavigatorSettings = field(default_factory=NavigatorSettings)
    offline: OfflineSettings = field(default_factory=OfflineSettings)
    things: ThingSettings = field(default_factory=ThingSettings)
    subtask: SubtaskSettings = field(default_factory=SubtaskSettings)
    agent: AgentSettings = field(default_factory=AgentSettings)
    cost: Annotated[
        OutcomeCostSettings | DistanceCostSettings | StepCostSettings | OwnCostSettings,
        _one_of(OwnCostSettings, *COSTS),
    ] = field(default_factory=OutcomeCostSettings)
    planner: Annotated[
        LandmarkPlannerSettings | GaussianPlannerSettings | OwnPlannerSettings, _one_of(OwnPlannerSettings, *PLANNERS)
    ] = field(default_factory=LandmarkPlannerSettings)
    curriculum: Annotated[
        MasterySettings | FrontierSettings | DifficultySettings | BottomUpSettings, pydantic.Discriminator("kind")
    ] = field(default_factory=MasterySettings)
    baseline: Annotated[Baseline | None, pydantic.Discriminator("kind")] = None
    changed: tuple[str, ...] = ()
    """The dotted names of the settings that the user changed. No measure overrides them, and a report lists them."""

    def seed_of_test(self, number: int) -> int:
        """For a test's reset or track. Training never uses it."""
        return (1000 * self.maze_seed + number) % FIRST_TRAINING_SEED

    @property
    def goal_numbers(self) -> tuple[int, ...] | None:
        """`goal_columns`, once any names have been looked up in the logs."""
        if names := [column for column in self.goal_columns or () if isinstance(column, str)]:
            raise InputError(f"goal_columns names {names[0]!r}, and only the columns of --data have names")
        return cast(tuple[int, ...] | None, self.goal_columns)

    @property
    def offline_rounds(self) -> int:
        """The first of a run's rounds, which learn from its logs and take no step."""
        return -(-self.offline.updates // OFFLINE_ROUND) if self.data else 0

    @property
    def own_parts(self) -> list[str]:
        """The user's classes that the run needs."""
        return [name for name in (self.method, self.agent.kind, self.planner.kind, self.cost.kind) if ":" in name]


@cache
def validator(kind: Any) -> pydantic.TypeAdapter[Any]:
    """Making one takes far longer than using it."""
    return pydantic.TypeAdapter(kind)


def parse(values: Mapping[str, object], kind: type[Settings]) -> Settings:
    """Checks plain values against the fields' types and bounds."""
    try:
        return validator(cast(Any, kind)).validate_python(values)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(str(part) for part in (*fault["loc"][:1], *fault["loc"][1:][-1:]))
        if fault["type"] == "unexpected_keyword_argument":
            raise InputError(f"unknown setting {name}") from None
        if fault["type"] == "union_tag_invalid":
            raise InputError(
                "{}.kind cannot be {tag!r}; choose from {expected_tags}".format(name, **fault["ctx"])
            ) from None
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{name} cannot be {fault['input']!r}: {cause[0].lower()}{cause[1:]}") from None
