"""The first rollouts, with random actions."""

from typing import NamedTuple

import numpy as np

from subgoal.config import FIRST_TRAINING_SEED
from subgoal.outside.interface import scaled
from subgoal.outside.pool import Copies, Raw, stack


class Trial(NamedTuple):
    episodes: list[Raw]
    """Each begins with its reset."""

    @property
    def steps(self) -> Raw:
        return Raw(
            *(np.concatenate([column[1:] for column in columns]) for columns in zip(*self.episodes, strict=True))
        )


def training_seeds(count: int, rng: np.random.Generator) -> list[int]:
    return rng.integers(FIRST_TRAINING_SEED, 2**31, count).tolist()


def try_out(
    copies: Copies,
    bounds: tuple[np.ndarray, np.ndarray],
    share: float,
    steps: int,
    length: int,
    rng: np.random.Generator,
) -> Trial:
    """`steps` steps in episodes of at most `length`. An action is held for a while, or little would move."""
    episodes = []
    while steps > 0:
        rows, change = copies.run([(0, training_seeds(1, rng)[0])]), rng.choice([1 / 2, 1 / 8])
        action = rng.uniform(-1, 1, len(bounds[0]))
        while len(rows) <= min(steps, length) and not (rows[-1].terminated or rows[-1].truncated):
            action = rng.uniform(-1, 1, len(action)) if rng.random() < change else action
            rows += copies.run([(0, scaled(action, *bounds, share))])
        episodes.append(stack(rows))
        steps -= len(rows) - 1
    return Trial(episodes)
