"""Notices an environment that resets itself inside `step`, and so hides the last observation of each episode."""

import numpy as np

from subgoal.core.rows import take
from subgoal.envs.gym.copies import Raw
from subgoal.envs.gym.subject import Subject
from subgoal.errors import SimulatorError

NO_MOTION = 3
"""A change of this many times the largest within an episode is no motion."""
STEPS_TO_JUDGE = 20


class EndWatch:
    def __init__(self, subject: Subject, flagged: bool, threshold: float) -> None:
        self.subject, self.flagged, self.threshold = subject, flagged, threshold
        self._largest = np.zeros(2)  # change of the state, and of the goal
        self._steps = 0

    def check(self, before: Raw, after: Raw) -> None:
        """Takes steps in any order, and raises SimulatorError at one that ends with another episode's observation."""
        state = abs(after.observation - before.observation).sum(1) + abs(after.achieved - before.achieved).sum(1)
        changes = np.stack([state, abs(after.desired - before.desired).sum(1)])
        ended = after.terminated | after.truncated
        self._largest = np.maximum(self._largest, changes[:, ~ended].max(1, initial=0))
        self._steps += int((~ended).sum())
        state_leaps, goal_leaps = changes > NO_MOTION * self._largest[:, None] + 1e-9
        suspects = ended & (state_leaps | goal_leaps)
        if self._steps < STEPS_TO_JUDGE or not suspects.any():
            return
        before = take(before, suspects)
        after = take(after, suspects)
        won = self.subject.flag(after) == 1 if self.flagged else after.reward > self.threshold
        earlier, later = (self.subject.reward(rows.achieved, before.desired) for rows in (before, after))
        # A crash may be a leap, and arriving may bring a new goal. Neither explains these.
        unexplained = np.where(won, (later <= earlier) & (later < after.reward), after.truncated | goal_leaps[suspects])
        if unexplained.any():
            raise SimulatorError(
                "the environment resets itself inside step: an episode's last observation is that of the next one; "
                "leave resetting to the caller, or hand on the true one as info['final_obs']"
            )
