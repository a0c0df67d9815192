"""The settings of the baselines. Lengths are in steps at full speed."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from subgoal.config.bounds import Count, JsonObject, NotNegative, Positive, Rate, Share, Size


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
    shaped: bool = False
    """Train the agent by SAC on its whole reward, and only onwards. The critics that count steps then just price."""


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


@dataclass(frozen=True)
class LoggedSettings:
    """What the baselines for logs share. They take their width, batch, rate and discount from the agent's settings."""

    layers: Annotated[int, Interval(ge=1, le=16)] = 3
    """Hidden layers of each network."""


@dataclass(frozen=True)
class GCBCSettings(LoggedSettings):
    """Goal-conditioned behavioural cloning."""

    kind: Literal["gcbc"] = "gcbc"


@dataclass(frozen=True)
class GCIQLSettings(LoggedSettings):
    """Goal-conditioned implicit Q-learning."""

    kind: Literal["gciql"] = "gciql"
    expectile: Rate = 0.9
    """Of Q, that V is fitted to."""
    cloning: NotNegative = 0.003
    """Weight of the logged action's log-likelihood, beside Q over its mean size."""
    random_goals: Share = 0.0
    """Share of the actor's goals that come from any episode. OGBench takes 0.5 for stitching."""


@dataclass(frozen=True)
class CRLSettings(LoggedSettings):
    """Contrastive reinforcement learning."""

    kind: Literal["crl"] = "crl"
    embedding: Size = 64
    """Size of the two embeddings whose inner product is the critic."""
    cloning: NotNegative = 0.03
    """On logs, the weight of the logged action's log-likelihood, beside the critic over its mean size."""
    random_goals: Share = 0.0
    """Share of the actor's goals that come from any episode. OGBench takes 0.5 for stitching."""
    noise: NotNegative = 0.5
    """Deviation of the actions in training."""
    robots: Size = 16
    """Robots that train at once."""
    episode: Annotated[int, Interval(ge=1, le=10_000)] = 200
    """On a maze, the steps after which a robot is given a new task."""


@dataclass(frozen=True)
class HIQLSettings(LoggedSettings):
    """Hierarchical implicit Q-learning."""

    kind: Literal["hiql"] = "hiql"
    expectile: Rate = 0.7
    """Of the targets, that V is fitted to."""
    sharpness: NotNegative = 3.0
    """Factor on the advantage in the weights of both policies' examples."""
    ahead: Count = 25
    """Steps to a sub-goal."""
    embedding: Size = 10
    """Size of a sub-goal's representation."""
    random_goals: Share = 0.0
    """Share of the high level's goals that come from any episode. OGBench takes 0.5 for stitching."""


@dataclass(frozen=True)
class OwnMethodSettings:
    """A method of your own."""

    kind: Literal["own"] = "own"
    options: JsonObject = "{}"
    """Arguments for the class, as a JSON object."""
    robots: Size = 16
    """Robots that train at once."""
    episode: Annotated[int, Interval(ge=1, le=10_000)] = 200
    """On a maze, the steps after which a robot is given a new task."""


Baseline = (
    FlatSettings
    | PPOSettings
    | SoRBSettings
    | HRLSettings
    | SGTSettings
    | RRTSettings
    | NEXTSettings
    | GCBCSettings
    | GCIQLSettings
    | CRLSettings
    | HIQLSettings
    | OwnMethodSettings
)
