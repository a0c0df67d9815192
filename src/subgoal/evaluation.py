"""Scores a policy on tasks that it never trained on."""

from dataclasses import dataclass

import numpy as np

from subgoal.policy import Policy
from subgoal.replay import take
from subgoal.types import Simulator, Tasks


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

    @property
    def success(self) -> bool:
        return self.outcome == "arrived" if self.mastered is None else self.mastered


def success_rate(episodes: list[Episode]) -> float:
    return float(np.mean([episode.success for episode in episodes]))


def mean_return(episodes: list[Episode]) -> float:
    return float(np.mean([episode.total_reward or 0 for episode in episodes]))


def play(policy: Policy, simulator: Simulator, tasks: Tasks, limits: np.ndarray) -> list[Episode]:
    """An episode for each task. It ends at the first contact, after which it could be no success."""
    seen, follower = simulator.start(tasks, np.arange(len(limits))), policy.follower(len(limits))
    outcomes, steps = np.full(len(limits), "moving", object), np.zeros(len(limits), int)
    states, rng = [seen.pose], np.random.default_rng(0)
    while (active := outcomes == "moving").any():
        action = follower.act(seen, active)
        outcomes[active] = follower.status[active]
        outcomes[(outcomes == "moving") & (steps >= limits)] = "timeout"
        active = outcomes == "moving"
        seen, contact, *_ = simulator.step(seen, action, np.flatnonzero(active), rng)
        outcomes[active & contact] = "contact"
        steps += active
        states.append(seen.pose)
    paths = np.stack(states, 1)
    return [Episode(*take(tasks, i), paths[i, : steps[i] + 1].copy(), outcomes[i]) for i in range(len(limits))]
