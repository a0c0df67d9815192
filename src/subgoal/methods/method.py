"""What a method is given, and what it offers."""

from typing import Any, Protocol, cast

import numpy as np

from subgoal.config import OFFLINE_ROUND, Config
from subgoal.config.parts import SubtaskSettings
from subgoal.core.plans import Mode
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, Round, Transitions
from subgoal.core.world import Adapter, Simulator, World
from subgoal.experience.episodes import Aim, Episodes
from subgoal.maps.maze import Maze
from subgoal.policy.policy import Policy


class TrainingEnvironment(Protocol):
    """An environment as a method knows it. Its simulator is made on first use, so that a policy loads without."""

    config: Config
    world: World

    @property
    def adapter(self) -> Adapter: ...

    @property
    def maze(self) -> Maze | None:
        """The robot on its map, if it has one."""

    @property
    def simulator(self) -> Simulator: ...

    @property
    def goal_size(self) -> int:
        """Of the goals in training."""

    @property
    def step_limit(self) -> int | None:
        """After which the simulator ends an episode by itself, if it does."""


class Trainer(Protocol):
    """What the loop trains. Its state is all that it keeps between rounds."""

    def init(self, rng: np.random.Generator) -> Tree: ...

    def improve(self, state: Tree, now: Round, rng: np.random.Generator) -> tuple[Tree, int, Metrics]:
        """One round: the new state, the environment steps taken, and what happened."""

    def weights(self, state: Tree) -> Tree:
        """The part of the state that a policy needs."""


class Acting(Protocol):
    """The half of a method that puts its weights to work."""

    def untrained(self, rng: np.random.Generator) -> Tree:
        """Weights of the right structure, for a checkpoint to fill."""

    def policy(self, weights: Tree, mode: Mode) -> Policy: ...


def episodes_in(
    environment: TrainingEnvironment, subtask: SubtaskSettings, lifetime: int, aim: Aim | None = None
) -> Episodes:
    """The lifetime holds only where the simulator ends no episode by itself."""
    return Episodes(
        environment.world, environment.simulator, subtask, None if environment.step_limit else lifetime, aim
    )


def logged_steps(environment: TrainingEnvironment) -> Transitions:
    """For a run with data."""
    return cast(Any, environment).logged_steps()


def updates_on_logs(config: Config, now: Round) -> int:
    """Those that this round makes. 0 once the rounds on logs are over."""
    if now.number >= config.offline_rounds:
        return 0
    return min(config.offline.updates - now.number * OFFLINE_ROUND, OFFLINE_ROUND)
