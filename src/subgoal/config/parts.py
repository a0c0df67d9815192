"""The settings of our method's parts. Lengths are in steps at full speed."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Interval, MaxLen

from subgoal.config.bounds import Column, Count, JsonObject, NotNegative, Positive, Rate, Share, Size, Whole


@dataclass(frozen=True)
class SubtaskSettings:
    """When a sub-task ends."""

    patience: Annotated[int, Interval(ge=1, le=10_000)] = 25
    """Steps allowed for a leaf's sub-task (τ_max). Unless changed, it grows for a slow Gymnasium robot."""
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
    """The goal-conditioned agent."""

    kind: str = "sac"
    """sac, or module:Name of your own class."""
    options: JsonObject = "{}"
    """Arguments for your own class, as a JSON object."""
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
    lookahead: Annotated[int, Interval(ge=1, le=32)] = 1
    """Steps of real reward in a critic's target."""
    hindsight: Share = 0.7
    """Share of transitions whose waypoint is replaced by a pose reached soon after."""
    symmetric: bool = False
    """On a maze, with the local view: also learn from each step turned, mirrored and reversed."""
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
    own_units: bool = False
    """The critics value each sub-task in units of its own worth, so that to them every arrival earns R."""
    progress_reward: NotNegative = 0.0
    """Reward for a step at full speed towards the waypoint."""
    effort_cost: NotNegative = 0.0
    """Cost of the mean squared action."""
    own_reward: NotNegative = 1.0
    """Weight of the part of the environment's reward that does not depend on the goal."""
    stop_at_waypoint: bool = True
    """Whether reward beyond the waypoint is ignored. A runner that ignores it learns to dive for the line."""
    clip_values: bool = True
    """Cap the critics' targets at the most that a sub-task can earn."""
    value_limit: NotNegative = 0.0
    """If not 0, the critics' targets are kept within this either way."""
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
    """Gradient steps in each planner update."""
    learning_rate: Rate = 2e-3
    """For Adam, at the start of the run."""
    memory: Count = 100_000
    """Steps of attempts kept. Older ones describe an agent that no longer exists."""
    failure: NotNegative = 15.0
    """Weight of −log P(success)."""
    alpha: Share = 0.0
    """Weight of distance in place of the predicted time. Coordinates move at once, so time alone lets a route wave."""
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
    view: Literal["offset", "ends"] = "offset"
    """The network sees a sub-task's two ends and the offset between them, or the ends alone."""
    width: Size = 64
    """Units in each of two hidden layers."""
    batch: Size = 200
    """Rows in an update."""
    updates: Count = 1000
    """Updates in each episode."""
    learning_rate: Rate = 1e-3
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
    """What a sub-task costs more for each step of its straight segment that lies in a wall."""
    margin: NotNegative = 3.5
    """A segment that comes this near to a wall lies partly in it."""


@dataclass(frozen=True)
class LandmarkPlannerSettings:
    """The default planner: search on a graph, and a network that learns its costs."""

    kind: Literal["landmarks"] = "landmarks"
    directed: bool | None = None
    """Plan over places, by the ways that robots went. By default on most Gymnasium tasks."""
    place: Annotated[tuple[Whole, ...], MaxLen(6)] | None = None
    """Which of the observation's numbers a place holds besides the goal's. By default they are found from the data."""
    depth: Annotated[int, Interval(ge=1, le=16)] = 12
    """The most layers that the network adds to a tree."""
    reach: Positive = 13.0
    """The longest sub-task."""
    leaf_cost: NotNegative = 0.0
    """If not 0, what each sub-task should cost, so that hard stretches are cut finer."""
    spacing: Annotated[float, Ge(1)] = 4.0
    """Least distance between landmarks."""
    neighbours: Annotated[int, Interval(ge=2, le=256)] = 24
    """Landmarks that each new one is joined to."""
    links: Annotated[int, Interval(ge=2, le=256)] = 24
    """Landmarks that a start or a goal is joined to."""
    surcharge: NotNegative = 26.0
    """What a sub-task costs more for each time that it ran out of time in this episode."""
    untravelled_cost: NotNegative = 200.0
    """Without a map, what an edge costs more until a robot has travelled it."""
    room: NotNegative | None = None
    """If given, a route on a map is pulled taut as far as this clearance allows."""
    width: Size = 192
    """Units in each of two hidden layers."""
    groups: Annotated[int, Interval(ge=1, le=64)] = 4
    """The network's distance is a sum of this many Euclidean ones."""
    group_size: Annotated[int, Interval(ge=1, le=256)] = 16
    """Dimensions of each."""
    batch: Annotated[int, Interval(ge=1, le=1024)] = 64
    """Tasks in an update."""
    updates: Annotated[int, Interval(ge=0, le=10**9)] = 400
    """Gradient steps in each bout of the network's learning. With 0 it is frozen as it was made."""
    learning_rate: Rate = 3e-3
    """For Adam, at the start of each bout."""
    hubs: Annotated[int, Interval(ge=2, le=4096)] = 256
    """Nodes from which search measures the costs that the network learns."""


@dataclass(frozen=True)
class GaussianPlannerSettings:
    """The paper's planner: Gaussian midpoints, trained by PPO."""

    kind: Literal["gaussian"] = "gaussian"
    depth: Annotated[int, Interval(ge=1, le=10)] = 5
    """Layers below the task (K)."""
    view: Literal["waves", "ends"] = "waves"
    """The network sees Fourier features of a sub-task's ends and middle, or the plain ends."""
    width: Size = 128
    """Units in each of two hidden layers."""
    updates: Annotated[int, Interval(ge=0, le=10**9)] = 300
    """Top-down passes in each episode. With 0 the network is frozen as it was made."""
    batch: Annotated[int, Interval(ge=1, le=1024)] = 32
    """Tasks in a pass."""
    trees: Annotated[int, Interval(ge=2, le=1024)] = 8
    """Midpoints sampled for each sub-task in a PPO step."""
    passes: Size = 2
    """Gradient steps on each sample."""
    clip: Rate = 0.2
    """PPO's bound on the probability ratio."""
    learning_rate: Rate = 0.002
    """For Adam, at first. It falls to 0 over each episode's passes, and begins each episode lower."""
    evenness: NotNegative = 0.02
    """What a leaf costs more for the square of its length. Without it, one long leaf is as good as many short ones."""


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
    levels: Annotated[int, Interval(ge=1, le=16)] = 16
    """Layers that the agent learns from, counted from the leaves. By default all, up to the whole task."""
    driven: Annotated[int, Interval(ge=1, le=8)] = 3
    """How many of them robots drive. The far head learns the rest by imitation."""
    imitation: Annotated[float, Interval(ge=0, le=100)] = 0.04
    """Updates of the far head for each environment step. With 0 there is no such head."""
    mastery: Share = 0.8
    """Success on one layer that opens the next."""
    update_every: Count = 4
    """Rounds between planner updates."""


@dataclass(frozen=True)
class FrontierSettings:
    """The default curriculum for a simulator that chooses its own tasks: its goal, then the least known places."""

    kind: Literal["roaming"] = "roaming"
    robots: Size = 16
    """Robots that train at once."""
    probes: Annotated[int, Interval(ge=1, le=1000)] = 3
    """Random nearby goals that a robot tries after each journey."""
    spread: Positive = 9.0
    """Typical distance of those goals."""
    levels: Annotated[int, Interval(ge=1, le=16)] = 16
    """Layers that the agent learns from, counted from the leaves. By default all, up to the whole task."""
    driven: Annotated[int, Interval(ge=1, le=8)] = 2
    """How many of them robots drive. The far head learns the rest by imitation."""
    imitation: Annotated[float, Interval(ge=0, le=100)] = 0.04
    """Updates of the far head for each environment step. With 0 there is no such head."""
    mastery: Share = 0.8
    """Success on one layer that opens the next."""
    update_every: Count = 3
    """Rounds between planner updates."""


@dataclass(frozen=True)
class DifficultySettings:
    """The default curriculum for the walker: tasks that the cost model rates as neither mastered nor hopeless."""

    kind: Literal["graded"] = "graded"
    robots: Size = 32
    """Robots that train at once."""
    choices: Size = 16
    """Tasks that each new one is chosen from."""
    uniform: Share = 0.1
    """Share of the tasks that are taken as they come, so that one that was hopeless is rated anew."""
    challenge: Positive = 4.0
    """The likeliest task is one whose sub-tasks cost this much more than their time."""
    probe: Positive = 10.0
    """Length of the sub-task by which a task is rated."""
    misses: Count = 1
    """Time-outs in a row without progress, after which a robot is given a new task."""
    update_every: Count = 8
    """Rounds between planner updates."""


@dataclass(frozen=True)
class BottomUpSettings:
    """The paper's curriculum: every layer in turn, from the leaves to the task."""

    kind: Literal["bottom-up"] = "bottom-up"
    robots: Size = 30
    """Tasks in a batch."""
    episodes: Count = 5
    """Episodes on each batch (b)."""


@dataclass(frozen=True)
class OfflineSettings:
    """Learning from logs, before any step in the environment."""

    updates: Count = 20_000
    """Of the agent. They are made in rounds of a thousand."""
    cloning: NotNegative = 2.0
    """Weight of the squared difference from the logged action, which keeps the agent to what the logs tried. It counts
    for more if an action has more than two numbers."""
    jumps: bool = False
    """Take a jump in the logs for a portal. Otherwise it may be a reset that was not marked, and no plan uses it."""
    failures: bool = True
    """Take a logged episode that terminates with no sign of success for a failure, and keep away from its end."""


@dataclass(frozen=True)
class ThingSettings:
    """Planning over the things that logs show the robot moving."""

    plan: bool | None = None
    """Whether to. By default it does if the logs move things and the goal is about them alone."""
    columns: tuple[str, ...] | None = None
    """Each thing's columns, by number or name, with commas between them: 3,4 5,6. By default they are found."""
    robot: tuple[Column, ...] = ()
    """Columns that are the robot's own, though they rest as a thing's do."""
    rule_updates: Annotated[int, Interval(ge=0, le=10**9)] = 3000
    """Of the network that learns which moves are possible. With 0 it takes all to be."""


@dataclass(frozen=True)
class NavigatorSettings:
    """The default method of maze-drive."""

    width: Size = 128
    """Units in each of the agent's two hidden layers."""
    learning_rate: Share = 2e-3
    """For Adam. With 0 the agent and the prices stay as they are."""
    smoothness: NotNegative = 1.0
    """Weight of the agent's charge for changing its turn rate and its speed."""
    caution: NotNegative = 1.0
    """Weight of its charge for passing near things."""
    prices: Literal["learned", "distance"] = "learned"
    """A route's cost: what passages so narrow cost the agent, or its length."""
