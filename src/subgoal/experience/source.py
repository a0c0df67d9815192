"""Where our method's experience comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from subgoal.config.parts import SubtaskSettings
from subgoal.core.rows import take
from subgoal.core.values import Attempts, Experience, Transitions
from subgoal.core.world import Simulator, World
from subgoal.experience.replay import Replay
from subgoal.experience.rollout import Explorer, Robots, by_episode, gather

REMEMBERED_STEPS = 150_000


class ExperienceSource(Protocol):
    def collect(
        self, robots: Robots, direct: Callable[[Robots], None], actor: Explorer, steps: int, rng: np.random.Generator
    ) -> tuple[Transitions, Attempts]:
        """Up to `steps` new steps, with those of an episode together, and the sub-tasks that ended."""

    def recent(self, steps: Replay[Transitions], attempts: Replay[Attempts]) -> Experience:
        """What of the stored experience a planner learns from."""


@dataclass(frozen=True, eq=False)
class Rollouts:
    """Robots that move in a simulator."""

    simulator: Simulator
    world: World
    subtask: SubtaskSettings
    round_steps: int

    def collect(
        self, robots: Robots, direct: Callable[[Robots], None], actor: Explorer, steps: int, rng: np.random.Generator
    ) -> tuple[Transitions, Attempts]:
        transitions, episodes, attempts = gather(
            self.simulator, self.world, self.subtask, robots, direct, actor, steps, rng
        )
        return by_episode(transitions, episodes), attempts

    def recent(self, steps: Replay[Transitions], attempts: Replay[Attempts]) -> Experience:
        slots = steps.latest(REMEMBERED_STEPS)
        latest = take(attempts.rows, attempts.latest(4 * self.round_steps))
        return Experience(latest, steps.rows.pose[slots], steps.rows.later[slots])
