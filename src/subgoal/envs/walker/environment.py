"""The walker as a run's environment."""

from collections.abc import Iterable
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from subgoal.config import Config
from subgoal.core.extras import require
from subgoal.core.values import Results, Tasks
from subgoal.envs.episodes import Episode, mean_return, success_rate
from subgoal.envs.family import EvalOptions, Exported, History, Stored
from subgoal.envs.walker.adapter import WalkerAdapter
from subgoal.envs.walker.bodies import BODIES
from subgoal.envs.walker.track import FINISH, START, TEST_HEIGHTS, TEST_SPACINGS
from subgoal.errors import InputError
from subgoal.policy.policy import Policy

PAIRS = list(product(TEST_HEIGHTS.tolist(), TEST_SPACINGS.tolist()))
SHOWN = (0.15, 3.0), (0.75, 3.0), (1.35, 3.0), (2.25, 3.0)
"""The tracks in the pictures."""


class WalkerEnvironment:
    """Its simulator imports Box2D, and is made on first use."""

    maze = None
    first_steps = 0
    goal_size = 3
    coordinates: tuple[str, ...] = ("x",)
    example = Tasks(np.array([START, *SHOWN[1]]), np.array([FINISH]))

    def __init__(self, config: Config) -> None:
        self.config = config
        self.adapter = WalkerAdapter(BODIES[config.walker.body])
        self.world = self.adapter.world()
        self.step_limit = config.walker.step_limit

    @cached_property
    def simulator(self) -> Any:
        return require("subgoal.envs.walker.simulator:WalkerSimulator")(self.config.walker, self.adapter)

    def test(self, policy: Policy, test: EvalOptions) -> list[Episode]:
        """Every pair of height and spacing with one seed, then with the next."""
        if test.episodes and test.episodes % len(PAIRS):
            raise InputError(f"the walker's episodes must be a multiple of {len(PAIRS)}, its kinds of test track")
        count = test.episodes // len(PAIRS) if test.episodes else self.config.walker.test_tracks
        seeds = map(self.config.seed_of_test, range(count))
        return self.simulator.play(policy, [(*pair, seed) for seed in seeds for pair in PAIRS])

    def score(self, policy: Policy, final: bool) -> list[Episode]:
        return self.test(policy, EvalOptions(None if final else len(PAIRS)))

    def summary(self, episodes: list[Episode], final: bool) -> Results:
        mastery = [success_rate(episodes[pair :: len(PAIRS)]) for pair in range(len(PAIRS))]
        return {
            "finished_rate": float(np.mean([episode.outcome == "arrived" for episode in episodes])),
            "mean_return": mean_return(episodes),
            "mastery": np.reshape(mastery, (len(TEST_HEIGHTS), -1)).tolist(),
        }

    def demonstrate(self, policy: Policy) -> list[Episode]:
        return self.simulator.play(policy, [(*pair, self.config.seed_of_test(0)) for pair in SHOWN])

    def training_tasks(self) -> Iterable[int]:
        """Its tracks have seeds that no test's has."""
        return ()

    def why_blocked(self, end: str, place: np.ndarray) -> str:
        return f"the {end} is off the track"

    def to_store(self) -> Stored:
        return Stored()

    def draw(self, policy: Policy, history: History, folder: Path) -> list[Path]:
        return require("subgoal.envs.walker.pictures:draw_walker")(self, policy, history, folder)

    def film(self, policy: Policy, path: Path) -> None:
        require("subgoal.envs.walker.pictures:write_video")(path, self, policy)

    def exported(self) -> Exported:
        raise InputError("export does not take tasks that have a context, as the walker does")

    def close(self) -> None:
        """It holds nothing open."""
