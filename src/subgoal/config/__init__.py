"""Every setting, declared once. Flags, Python arguments and a run's config.json all derive from these fields."""

from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, Literal

import pydantic
from annotated_types import Interval

from subgoal.config.baselines import (
    Baseline,
    FlatSettings,
    HRLSettings,
    NEXTSettings,
    PPOSettings,
    RRTSettings,
    SGTSettings,
    SoRBSettings,
)
from subgoal.config.bounds import Count, JsonObject, Radius, Rate, Resolution, Share, Whole
from subgoal.config.parts import (
    AgentSettings,
    BottomUpSettings,
    DistanceCostSettings,
    GaussianPlannerSettings,
    GradedSettings,
    LandmarkPlannerSettings,
    MasterySettings,
    OutcomeCostSettings,
    OwnCostSettings,
    OwnPlannerSettings,
    RoamingSettings,
    StepCostSettings,
    SubtaskSettings,
)
from subgoal.config.tasks import (
    ANT_MAZE,
    BUILT_IN,
    DRIVE,
    DRIVE_RADIUS,
    FIRST_TRAINING_SEED,
    MAZE_STEPS,
    WALKER,
    BodyName,
    DriveSettings,
    GymSettings,
    Hardship,
    MazeSettings,
    WalkerSettings,
)
from subgoal.errors import InputError

__all__ = [
    "ANT_MAZE",
    "BUILT_IN",
    "DRIVE",
    "DRIVE_RADIUS",
    "FIRST_TRAINING_SEED",
    "MAZE_STEPS",
    "WALKER",
    "AgentSettings",
    "Baseline",
    "BodyName",
    "BottomUpSettings",
    "Config",
    "DistanceCostSettings",
    "DriveSettings",
    "FlatSettings",
    "GaussianPlannerSettings",
    "GradedSettings",
    "GymSettings",
    "HRLSettings",
    "Hardship",
    "LandmarkPlannerSettings",
    "MasterySettings",
    "MazeSettings",
    "MethodName",
    "NEXTSettings",
    "OutcomeCostSettings",
    "OwnCostSettings",
    "OwnPlannerSettings",
    "PPOSettings",
    "RRTSettings",
    "Resolution",
    "RoamingSettings",
    "SGTSettings",
    "Share",
    "SoRBSettings",
    "StepCostSettings",
    "SubtaskSettings",
    "WalkerSettings",
    "parse",
    "validator",
]

MethodName = Literal["copilot", "sac", "her", "ppo", "sgt-pg", "sorb", "rrt-star", "next", "hrl"]
Preset = Literal["default", "paper", "smoke"]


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
    """maze-point, maze-rigid, maze-snake, maze-drive, ant-maze, walker, a Gymnasium id, or module:name."""
    method: MethodName = "copilot"
    """Ours, or one of the baselines."""
    name: str | None = None
    """What a report calls this method with these settings."""
    preset: Preset = "default"
    """Where the other settings start from: ours, the paper's, or a check that takes seconds."""
    steps: Count | None = None
    """Environment steps to train for. For a maze, by default 100k to 500k, depending on the robot."""
    seed: Whole = 0
    """Seed of training."""
    map: str | None = None
    """A ROS map's YAML file, an image, or a text or MovingAI map, in place of a generated maze."""
    resolution: Resolution | None = None
    """Metres to a pixel of a bare image, or to a cell of a text map."""
    keepout: str | None = None
    """A mask, in a map's format, that is black where the robot must not go."""
    free_grey: bool = False
    """Let free_thresh decide on grey 205, the map saver's colour for unknown space. Otherwise it is blocked."""
    radius: Radius | None = None
    """Of the robot, in the map's units: 0.22 for maze-drive and 0 for the point. A body is padded by it."""
    from_run: str | None = None
    """A run whose agent is kept, while the cost and the planner are learned for this map."""
    collision_query: bool = True
    """On a maze, whether our method may ask the map about poses and motions."""
    maze_seed: Whole = 0
    """Seed of the generated maze, and of the test tasks in any environment."""
    env_kwargs: JsonObject = "{}"
    """Arguments for gymnasium.make or the function, as a JSON object."""
    success_key: str | None = None
    """The key in a step's info that says whether the goal is reached, if not success or is_success."""
    round_steps: Annotated[int, Interval(ge=1, le=10**6)] = 3200
    """Environment steps between bouts of learning."""
    final_rate: Rate = 0.1
    """Share of each learning rate that is left at the end of the run."""
    evaluations: Count = 8
    """Tests in the course of the run, for the learning curve. Each comes with a checkpoint."""
    maze: MazeSettings = field(default_factory=MazeSettings)
    drive: DriveSettings = field(default_factory=DriveSettings)
    walker: WalkerSettings = field(default_factory=WalkerSettings)
    gym: GymSettings = field(default_factory=GymSettings)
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
        MasterySettings | RoamingSettings | GradedSettings | BottomUpSettings, pydantic.Discriminator("kind")
    ] = field(default_factory=MasterySettings)
    baseline: Annotated[Baseline, pydantic.Discriminator("kind")] | None = None

    @property
    def counted(self) -> Literal["env_steps", "collision_checks", "rounds"]:
        """What the budget is of. The methods that only plan take no steps, and RRT* needs one empty round."""
        if isinstance(self.baseline, RRTSettings):
            return "rounds"
        return "collision_checks" if isinstance(self.baseline, SGTSettings | NEXTSettings) else "env_steps"

    @property
    def budget(self) -> int:
        if isinstance(self.baseline, SGTSettings | NEXTSettings):
            return self.baseline.checks
        return 1 if self.counted == "rounds" else self.steps or MAZE_STEPS.get(self.task, 200_000)

    def seed_of_test(self, number: int) -> int:
        """For a test's reset or track. Training never uses it."""
        return (1000 * self.maze_seed + number) % FIRST_TRAINING_SEED

    @property
    def own_parts(self) -> list[str]:
        return [part.kind for part in (self.planner, self.cost) if ":" in part.kind]


@cache
def validator(kind: Any) -> pydantic.TypeAdapter[Any]:
    """Making one takes far longer than using it."""
    return pydantic.TypeAdapter(kind)


def parse(values: dict[str, Any], kind: Any = Config) -> Any:
    """Checks plain values against the fields' types and bounds."""
    try:
        return validator(kind).validate_python(values)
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
