"""Every setting, declared once. Flags, Python arguments and a run's config.json all derive from these fields.

Outside `MazeSettings`, `DriveSettings` and the map's own, a length is a number of steps at full speed.
"""

import json
import math
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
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
Resolution = Annotated[float, Interval(ge=0.001, le=100)]
Radius = Annotated[float, Interval(ge=0, le=8)]
MethodName = Literal["copilot", "sac", "her", "ppo", "sgt-pg", "sorb", "rrt-star", "next", "hrl"]
Preset = Literal["default", "paper", "smoke"]

DRIVE = "maze-drive"
DRIVE_RADIUS = 0.22
MAZE_STEPS = {"maze-point": 100_000, "maze-rigid": 200_000, "maze-snake": 500_000, DRIVE: 200_000}
"""The tasks with a compiled simulator, each with its default budget. Any other is a Gymnasium environment."""
ANT_MAZE = "ant-maze"


def _json_object(text: str) -> str:
    if not isinstance(json.loads(text), dict):
        raise ValueError("input should be a JSON object")
    return text


def _odd(number: int) -> int:
    if number % 2 == 0:
        raise ValueError("input should be odd")
    return number


JsonObject = Annotated[str, pydantic.AfterValidator(_json_object)]


@dataclass(frozen=True)
class MazeSettings:
    """The robot and its tasks. Lengths are in the map's units: cells, or metres on a ROS map."""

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
class DriveSettings:
    """The robot of maze-drive, close to a TurtleBot3 Waffle. Units are metres, radians and seconds."""

    speed: Annotated[float, Interval(ge=0.05, le=3)] = 0.26
    """The fastest that it goes, forwards or backwards."""
    turn_rate: Annotated[float, Interval(ge=0.1, le=10)] = 1.0
    """The fastest that it turns."""
    acceleration: Positive = 2.5
    """The most that its speed changes in a second."""
    turn_acceleration: Positive = 3.2
    """The same for its turn rate."""
    period: Annotated[float, Interval(ge=0.02, le=1)] = 0.2
    """Time between commands."""
    noise: Annotated[float, Interval(ge=0, le=0.3)] = 0.05
    """Standard deviation of the error with which a command is carried out, as a share of it."""
    min_range: NotNegative = 0.16
    """The least that the laser reads."""
    max_range: Annotated[float, Interval(ge=0.5, le=32)] = 3.5
    """The most that it reads."""
    sectors: Annotated[int, Interval(ge=4, le=120)] = 24
    """The scan is cut into this many, and the agent sees the nearest reading in each."""
    tolerance: Positive = 0.25
    """A goal is reached from this distance."""
    heading_tolerance: Positive = 0.25
    """And from this angle, if it has a heading."""
    reversing: NotNegative = 0.5
    """What the agent pays for a step backwards at full speed."""


@dataclass(frozen=True)
class Hardship:
    """What a test of maze-drive may add, and training never does."""

    __pydantic_config__ = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)

    pose_error: Annotated[float, Interval(ge=0, le=1)] = 0.0
    """Root-mean-square error of the position that the policy is told, in metres. It drifts slowly."""
    delay: Annotated[int, Interval(ge=0, le=10)] = 0
    """Steps before a command takes effect."""
    boxes: Annotated[int, Interval(ge=0, le=20)] = 0
    """Boxes that are not on the map, put on each task's first plan where there is room to pass."""


@dataclass(frozen=True)
class GymSettings:
    """For a Gymnasium environment. What is left at None is measured from the first rollouts."""

    tolerance: Positive | None = None
    """A goal is reached from this Euclidean distance, in the goal's own units."""
    goal_scale: tuple[Positive, ...] | None = None
    """How far off each of the goal's numbers may be on arrival, in place of one tolerance."""
    observation_scale: tuple[Positive, ...] | None = None
    """What the observation's numbers are divided by: one value for all, or one each."""
    action_share: Rate | None = None
    """Share of the action range that the agent uses."""
    reach: Positive | None = None
    """Length of a sub-task, in tolerances."""
    patience: Annotated[int, Interval(ge=1, le=10_000)] | None = None
    """Environment steps allowed for a sub-task."""
    landmarks: Size | None = None
    """Landmarks over the region that the first rollouts saw. Later ones keep that spacing."""
    step_limit: Count = 1000
    """Length of an episode, if the environment registers no limit."""
    instances: Size | None = None
    """Copies of the environment that train at once. With 1, tests share it and no other is ever made."""
    workers: Annotated[int, Interval(ge=0, le=256)] | None = None
    """Processes that step the copies; 0 steps them in this one."""
    train_tasks: Size = 50
    """Resets that the paper's curriculum trains on. The default's are all new."""
    test_tasks: Size = 100
    """Unseen resets in the final test. Tests during the run take a fifth of them."""


@dataclass(frozen=True)
class SubtaskSettings:
    """When a sub-task ends."""

    patience: Annotated[int, Interval(ge=1, le=10_000)] = 25
    """Steps allowed for a sub-task of the finest layer (τ_max). For a slow Gymnasium robot it is scaled up."""
    arrival: Rate = 0.8
    """A waypoint is passed from this share of the goal's tolerance."""
    replan: bool = True
    """After a time-out, plan again; otherwise go on to the next waypoint."""
    passing: NotNegative = 0.0
    """A waypoint on the way is also passed from this distance, or from 2.5 times as far by overtaking it."""
    persist: bool = False
    """Never stop acting: hold the goal, aim straight at one with no route, and add noise when slow."""


@dataclass(frozen=True)
class AgentSettings:
    """Goal-conditioned SAC."""

    view: Literal["local", "located", "absolute", "both", "facing"] = "local"
    """Besides its senses the agent sees its posture and the offset to its waypoint; its place too; both poses; both
    and the offset; or, for maze-drive, the offset as seen along its heading."""
    horizon: Positive = 26.0
    """Unless the view is absolute, a waypoint further off looks like one at this distance."""
    width: Size = 128
    """Units in each of two hidden layers."""
    batch: Size = 200
    """Transitions in an update."""
    learning_rate: Rate = 4e-3
    """For Adam, at the start of the run."""
    updates_per_step: Annotated[float, Interval(ge=0, le=100)] = 0.125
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
    widest: Positive = 2.2
    """The most that this distance may be. If it were wide, most hindsight goals would be reached already."""
    step_reward: float = -1.0
    """Reward for every step."""
    contact_reward: float = -10.0
    """Reward for touching a wall, or for ending an episode without success."""
    task_reward: float = 0.0
    """R. Arriving at a waypoint of layer k earns R / 2^k."""
    progress_reward: NotNegative = 0.0
    """Reward for a step at full speed towards the waypoint."""
    effort_cost: NotNegative = 0.0
    """Cost of the mean squared action."""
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
    haste: Share = 0.0
    """Share by which the agent may beat full speed, where that was only estimated."""
    margin: Positive = 1.4
    """Clearance below which a sub-task costs more."""
    squeeze: NotNegative = 20.0
    """What a sub-task with no clearance costs more."""


@dataclass(frozen=True)
class DistanceCostSettings:
    """Distance in place of a learned cost."""

    kind: Literal["distance"] = "distance"
    margin: Positive = OutcomeCostSettings.margin
    """Clearance below which a sub-task costs more."""
    squeeze: NotNegative = OutcomeCostSettings.squeeze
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
    """The longest sub-task."""
    spacing: Annotated[float, Ge(1)] = 4.0
    """Least distance between landmarks."""
    neighbours: Annotated[int, Interval(ge=2, le=256)] = 24
    """Landmarks that each new one is joined to."""
    links: Annotated[int, Interval(ge=2, le=256)] = 24
    """Landmarks that a start or a goal is joined to."""
    surcharge: NotNegative = 26.0
    """What a sub-task costs more for each time that it ran out of time in this episode."""
    doubt: NotNegative = 200.0
    """Without a map, what an edge costs more until a robot has travelled it."""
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
    updates: Annotated[int, Interval(ge=0, le=10**9)] = 400
    """Updates in each lesson. With 0 the network is frozen as it was made."""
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
class OwnPlannerSettings:
    """A planner of your own."""

    kind: str
    """module:name of its class."""
    options: JsonObject = "{}"
    """Arguments for the class, as a JSON object."""


@dataclass(frozen=True)
class OwnCostSettings:
    """A cost model of your own."""

    kind: str
    """module:name of its class."""
    options: JsonObject = "{}"
    """Arguments for the class, as a JSON object."""
    margin: Positive = OutcomeCostSettings.margin
    """Clearance below which a sub-task costs more than your model says."""
    squeeze: NotNegative = OutcomeCostSettings.squeeze
    """What a sub-task with no clearance costs more."""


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
class RoamingSettings:
    """The default curriculum for a simulator that chooses its own tasks: its goal, then the least known places."""

    kind: Literal["roaming"] = "roaming"
    robots: Size = 16
    """Robots that train at once."""
    probes: Annotated[int, Interval(ge=1, le=1000)] = 3
    """Random nearby goals that a robot tries after each journey."""
    spread: Positive = 9.0
    """Typical distance of those goals."""
    levels: Annotated[int, Interval(ge=1, le=8)] = 2
    """Layers to train on, counted from the leaves."""
    mastery: Share = 0.8
    """Success on one layer that opens the next."""
    lesson_every: Count = 3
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
class FlatSettings:
    """SAC, with or without hindsight."""

    kind: Literal["flat"] = "flat"
    robots: Size = 16
    """Robots that train at once."""
    episode: Annotated[int, Interval(ge=1, le=10_000)] = 200
    """On a maze, the steps after which a robot is given a new task."""


@dataclass(frozen=True)
class PPOSettings:
    """PPO. It takes its size, batch, rate, discount and reward from the agent's settings."""

    kind: Literal["ppo"] = "ppo"
    robots: Size = 64
    """Robots that train at once."""
    episode: Annotated[int, Interval(ge=1, le=10_000)] = 200
    """On a maze, the steps after which a robot is given a new task."""
    clip: Rate = 0.2
    """Bound on the probability ratio."""
    trace: Share = 0.95
    """λ of the advantage estimate."""
    entropy_bonus: NotNegative = 0.003
    """Weight of the entropy in the loss."""


@dataclass(frozen=True)
class SoRBSettings:
    """Search on the replay buffer."""

    kind: Literal["sorb"] = "sorb"
    robots: Size = 64
    """Robots that train at once."""
    episode: Annotated[int, Interval(ge=1, le=10_000)] = 50
    """On a maze, the steps after which a robot is put at a new start."""
    nearby: Share = 0.8
    """Share of the training goals that lie near the robot."""
    spread: Positive = 9.0
    """Typical distance of those goals."""
    bins: Annotated[int, Interval(ge=2, le=256)] = 24
    """Step counts that a critic tells apart. The last means that many or more."""
    critics: Annotated[int, Interval(ge=1, le=8)] = 3
    """The most pessimistic of them prices an edge."""
    states: Annotated[int, Interval(ge=2, le=20_000)] = 1000
    """Nodes of the graph, drawn from the replay."""
    cutoff: Positive = 15.0
    """The most predicted steps of an edge."""


@dataclass(frozen=True)
class HRLSettings:
    """A frozen low-level agent, under a high-level one that picks offsets."""

    kind: Literal["hrl"] = "hrl"
    robots: Size = 16
    """Robots that train at once."""
    episode: Annotated[int, Interval(ge=1, le=10_000)] = 300
    """On a maze, the steps after which a robot is given a new task."""
    low_share: Annotated[float, Interval(gt=0, lt=1)] = 0.3
    """Share of the steps that go to the low level, first."""
    reach: Positive = 13.0
    """The largest offset in each coordinate."""
    every: Annotated[int, Interval(ge=1, le=1000)] = 15
    """Steps between the high level's choices. For a slow Gymnasium robot it is scaled up."""
    discount: Rate = 0.95
    """Of the high level, for each choice."""
    hindsight: Share = 0.0
    """Share of the high level's goals that are replaced by a pose reached later. Its authors use none."""


@dataclass(frozen=True)
class SGTSettings:
    """The sub-goal tree with no agent."""

    kind: Literal["sgt-pg"] = "sgt-pg"
    checks: Count = 5_000_000
    """Collision checks to train for."""
    depth: Annotated[int, Interval(ge=1, le=8)] = 3
    """Levels, each with a network of its own."""
    width: Size = 128
    """Units in each of two hidden layers."""
    tasks: Size = 16
    """Tasks in an update."""
    repeats: Annotated[int, Interval(ge=2, le=1024)] = 10
    """Top splits sampled for each."""
    collision: NotNegative = 100.0
    """What a length in collision costs, where a free one costs 1."""
    entropy_bonus: NotNegative = 0.5
    """Weight of the entropy in the loss. The noise that it keeps up is what holds the mean clear of corners."""
    learning_rate: Rate = 0.005
    """For Adam."""


@dataclass(frozen=True)
class RRTSettings:
    """OMPL's RRT*. It learns nothing."""

    kind: Literal["rrt-star"] = "rrt-star"
    checks: Count = 20_000
    """Collision checks for each query."""
    first: bool = False
    """Stop at the first solution."""
    reach: Annotated[float, Interval(ge=1, le=200)] = 10.0
    """The longest motion by which the tree grows."""


@dataclass(frozen=True)
class NEXTSettings:
    """A tree search guided by a network that sees the map."""

    kind: Literal["next"] = "next"
    checks: Count = 300_000
    """Collision checks to train for."""
    samples: Annotated[int, Interval(ge=1, le=10_000)] = 500
    """The most for one query."""
    reach: Positive = 9.0
    """The step by which the tree grows."""
    exploration: NotNegative = 8.0
    """Weight of the bonus for little-known places, in the tree's steps."""
    problems: Size = 32
    """Solved side by side between bouts of learning."""
    updates: Count = 32
    """In each bout."""
    learning_rate: Rate = 3e-3
    """For Adam, at the start of the run."""


Baseline = FlatSettings | PPOSettings | SoRBSettings | HRLSettings | SGTSettings | RRTSettings | NEXTSettings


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
    """maze-point, maze-rigid, maze-snake, maze-drive, ant-maze, a Gymnasium id, module:Id or module:function."""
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
    curriculum: Annotated[MasterySettings | RoamingSettings | BottomUpSettings, pydantic.Discriminator("kind")] = field(
        default_factory=MasterySettings
    )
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

    @property
    def own_parts(self) -> list[str]:
        return [part.kind for part in (self.planner, self.cost) if ":" in part.kind]


def parse(values: dict[str, Any], kind: Any = Config) -> Any:
    """Checks plain values against the fields' types and bounds."""
    try:
        return pydantic.TypeAdapter(kind).validate_python(values)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(str(part) for part in (*fault["loc"][:1], *fault["loc"][1:][-1:]))
        if fault["type"] == "unexpected_keyword_argument":
            raise InputError(f"unknown setting {name}") from None
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{name} cannot be {fault['input']!r}: {cause[0].lower()}{cause[1:]}") from None
