"""Pilots as a policy's controller, for the Gymnasium environment and for tests."""

from collections.abc import Callable

import numpy as np

from subgoal.core.values import Observation
from subgoal.navigation.pilot import Pilot


class Fleet:
    def __init__(self, pilot: Callable[[], Pilot], robots: int) -> None:
        self.pilots = [pilot() for _ in range(robots)]
        self.status = np.full(robots, "moving", object)

    def act(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """The senses and the goals are the environment's own."""
        return self.each(active, lambda robot, pilot: pilot.act(seen.senses[robot], seen.goal[robot]))

    def each(self, active: np.ndarray, command: Callable[[int, Pilot], np.ndarray]) -> np.ndarray:
        commands = np.zeros((len(active), 2), np.float32)
        for robot in np.flatnonzero(active).tolist():
            commands[robot] = command(robot, self.pilots[robot])
            self.status[robot] = self.pilots[robot].status
        return commands

    def reset(self, robots: np.ndarray) -> None:
        self.status[robots] = "moving"
        for robot in robots:
            self.pilots[robot].reset()
