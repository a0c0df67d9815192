"""The episodes of a test."""

import hashlib
from dataclasses import dataclass

import numpy as np

UNRECORDED = 0
"""Among the tasks that training met, it stands for those that nobody recorded, as in logs."""


@dataclass(frozen=True, eq=False)
class Episode:
    start: np.ndarray
    goal: np.ndarray
    states: np.ndarray
    """The pose at the start and after every step."""
    outcome: str
    """One of arrived, contact, timeout, no_route and stuck; elsewhere arrived, failed (or fell) and timeout."""
    final_success: bool | None = None
    """Whether a Gymnasium environment reported success at the last step."""
    total_reward: float | None = None
    mastered: bool | None = None
    """The walker's success, which goes by its reward."""
    seed: int | None = None
    """Of what tells its task from others with the same start and goal."""
    vetoes: int | None = None
    """The steps at which the navigator's safety check changed the agent's command."""
    observation: np.ndarray | None = None
    """The first, of a Gymnasium environment. It may hold a layout, or a key."""

    @property
    def task(self) -> int:
        return task_id(self.start, self.goal, self.seed, self.observation)

    @property
    def whole_start(self) -> np.ndarray:
        """For a plan that assumes nothing."""
        return self.start if self.observation is None else np.concatenate([self.observation, self.start])

    @property
    def success(self) -> bool:
        return self.outcome == "arrived" if self.mastered is None else self.mastered


def task_id(start: np.ndarray, goal: np.ndarray, seed: int | None = None, observation: np.ndarray | None = None) -> int:
    """A number that is the same for the same task, and never 0."""
    numbers = np.concatenate([start, goal, [seed or 0]], dtype=float).round(6) + 0.0  # −0 has other bytes
    seen = b"" if observation is None else (np.concatenate([observation, start, goal], dtype=float) + 0.0).tobytes()
    return int.from_bytes(hashlib.blake2b(numbers.tobytes() + seen, digest_size=7).digest()) + 1


def success_rate(episodes: list[Episode]) -> float:
    return float(np.mean([episode.success for episode in episodes]))


def mean_return(episodes: list[Episode]) -> float:
    """A maze pays −1 for each step but that of arriving."""
    returns = [
        episode.success + 1 - len(episode.states) if episode.total_reward is None else episode.total_reward
        for episode in episodes
    ]
    return float(np.mean(returns))
