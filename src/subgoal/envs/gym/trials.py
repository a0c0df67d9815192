"""The first rollouts, with random actions."""

from typing import NamedTuple

import numpy as np

from subgoal.config.tasks import FIRST_TRAINING_SEED
from subgoal.core.rows import join, take
from subgoal.envs.gym.adapter import scaled
from subgoal.envs.gym.copies import Copies, Raw, stack, steps_of


class Trial(NamedTuple):
    episodes: list[Raw]
    """Each begins with its reset."""
    actions: np.ndarray
    """Of the steps, between −1 and 1."""

    @property
    def steps(self) -> Raw:
        return join([steps_of(episode)[1] for episode in self.episodes])

    @property
    def changes(self) -> np.ndarray:
        """Of the observation, in each step."""
        return np.concatenate([np.diff(episode.observation, axis=0) for episode in self.episodes])

    @property
    def goal_columns(self) -> list[int] | None:
        """Where the observation holds the achieved goal, if in just one place."""
        steps = take(self.steps, slice(None, None, len(self.actions) // 200 + 1))
        leeway = 1e-3 * np.ptp(steps.achieved, axis=0) + 1e-7 * abs(steps.achieved).max(0)
        same = np.array(
            [
                (abs(steps.observation - own[:, None]) <= most).all(0)
                for own, most in zip(steps.achieved.T, leeway, strict=True)
            ]
        )
        return same.argmax(1).tolist() if (same.sum(1) == 1).all() else None

    def followed_by(self, other: "Trial") -> "Trial":
        return Trial(self.episodes + other.episodes, np.concatenate([self.actions, other.actions]))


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
    actions = []
    while steps > 0:
        rows = copies.run([(0, training_seeds(1, rng)[0])])
        change = rng.choice([1 / 2, 1 / 8])
        action = rng.uniform(-1, 1, len(bounds[0]))
        while len(rows) <= min(steps, length) and not (rows[-1].terminated or rows[-1].truncated):
            action = rng.uniform(-1, 1, len(action)) if rng.random() < change else action
            actions.append(action)
            rows += copies.run([(0, scaled(action, *bounds, share))])
        episodes.append(stack(rows))
        steps -= len(rows) - 1
    return Trial(episodes, np.array(actions))
