"""The arena of the walker."""

from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from subgoal.config import Config, Hardship
from subgoal.errors import InputError
from subgoal.evaluation import Episode, mean_return, success_rate
from subgoal.extras import require
from subgoal.policy import Policy
from subgoal.storage import RunFolder
from subgoal.types import Tasks
from subgoal.walker.bodies import BODIES
from subgoal.walker.interface import WalkerInterface
from subgoal.walker.track import FINISH, START, TEST_HEIGHTS, TEST_SPACINGS

PAIRS = list(product(TEST_HEIGHTS.tolist(), TEST_SPACINGS.tolist()))
SHOWN = (0.15, 3.0), (0.75, 3.0), (1.35, 3.0), (2.25, 3.0)
"""The tracks in the pictures."""


class WalkerArena:
    """Its simulator imports Box2D, and is made on first use."""

    maze = None
    first_steps = 0
    goal_size = 3
    example = Tasks(np.array([START, *SHOWN[1]]), np.array([FINISH]))

    def __init__(self, config: Config) -> None:
        self.config, self.interface = config, WalkerInterface(BODIES[config.walker.body])
        self.world, self.step_limit = self.interface.world(), config.walker.step_limit

    def create(self, folder: RunFolder) -> None:
        folder.create(self.config, None, None)

    @cached_property
    def simulator(self) -> Any:
        return require("subgoal.walker.simulator").WalkerSimulator(self.config.walker, self.interface)

    def test(
        self, policy: Policy, episodes: int | None = None, file: Path | None = None, hardship: Hardship | None = None
    ) -> list[Episode]:
        """Every pair of height and spacing with one seed, then with the next."""
        if file is not None:
            raise InputError("--tasks is for the mazes; the walker has its own test tracks")
        if episodes and episodes % len(PAIRS):
            raise InputError(f"the walker's episodes must be a multiple of {len(PAIRS)}, its kinds of test track")
        seeds = range(episodes // len(PAIRS) if episodes else self.config.walker.test_tracks)
        return self.simulator.play(
            policy, [(*pair, self.config.seed_of_test(number)) for number in seeds for pair in PAIRS]
        )

    def score(self, policy: Policy, final: bool) -> list[Episode]:
        return self.test(policy, None if final else len(PAIRS))

    def summary(self, episodes: list[Episode]) -> dict[str, Any]:
        mastery = [success_rate(episodes[pair :: len(PAIRS)]) for pair in range(len(PAIRS))]
        return {
            "finished_rate": float(np.mean([episode.outcome == "arrived" for episode in episodes])),
            "mean_return": mean_return(episodes),
            "mastery": np.reshape(mastery, (len(TEST_HEIGHTS), -1)).tolist(),
        }

    def demonstrate(self, policy: Policy) -> list[Episode]:
        return self.simulator.play(policy, [(*pair, self.config.seed_of_test(0)) for pair in SHOWN])

    def why_blocked(self, end: str, place: np.ndarray) -> str:
        return f"the {end} is off the track"

    def keep(self, folder: RunFolder) -> None:
        """Training changes nothing here."""

    def close(self) -> None:
        """It holds nothing open."""
