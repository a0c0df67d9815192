"""Plays the episodes of a test side by side. A copy that ends one begins the next at once."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from subgoal.core.rows import put, take
from subgoal.envs.episodes import Episode
from subgoal.envs.gym.copies import Raw
from subgoal.envs.gym.simulator import GymSimulator
from subgoal.policy.policy import Policy

HOPELESS_SHARE, HOPELESS_STEPS = 0.25, 100
"""A robot that has stayed on one spot for this share of the step limit, and for so many steps, is taken to be stuck."""


@dataclass(eq=False)
class Running:
    """An episode that has not ended."""

    number: int
    start: np.ndarray
    goal: np.ndarray
    observation: np.ndarray
    states: list[np.ndarray]


class Test:
    """Unless `whole`, an episode stops at its first success. If `hasty`, it also stops once it is hopeless."""

    def __init__(self, simulator: GymSimulator, policy: Policy, seeds: list[int], whole: bool, hasty: bool) -> None:
        self.simulator, self.whole = simulator, whole
        limit = simulator.measures.step_limit
        count = min(simulator.copies, len(seeds))
        self._most_still = max(HOPELESS_SHARE * limit, HOPELESS_STEPS) if hasty else limit
        self._waiting = deque(enumerate(seeds))
        self._copies = np.arange(count) + simulator.first_test_copy()
        self._controller = policy.follower(count)
        self._running: dict[int, Running] = {}
        self._ended: dict[int, Episode] = {}
        self._active = np.zeros(count, bool)
        self._arrived = np.zeros(count, bool)
        self._returns = np.zeros(count)
        self._age = np.zeros(count, int)
        self._still = np.zeros(count, int)  # steps within a tolerance of its spot
        self._spot = np.zeros((count, simulator.world.space.size), np.float32)
        self._raw = self._begin(np.arange(count))

    def episodes(self) -> list[Episode]:
        while self._active.any():
            self._step()
            if len(free := np.flatnonzero(~self._active)[: len(self._waiting)]):
                put(self._raw, free, self._begin(free))
        return [self._ended[number] for number in sorted(self._ended)]

    def _begin(self, robots: np.ndarray) -> Raw:
        numbers, seeds = zip(*(self._waiting.popleft() for _ in robots), strict=True)
        raw = self.simulator.pool.run(list(zip(self._copies[robots].tolist(), seeds, strict=True)))
        starts = self.simulator.adapter.start_of(raw.observation, raw.achieved)
        for row, robot in enumerate(robots.tolist()):
            seen = self.simulator.adapter.sensed(raw.observation[row]).copy()
            states = [raw.achieved[row].copy()]
            self._running[robot] = Running(numbers[row], starts[row], raw.desired[row].copy(), seen, states)
        self._controller.reset(robots)
        self._active[robots] = True
        self._spot[robots] = np.nan
        for tally in (self._arrived, self._returns, self._age):
            tally[robots] = 0
        return raw

    def _step(self) -> None:
        simulator = self.simulator
        seen = simulator.adapter.encode(*self._raw[:3])
        moving = np.flatnonzero(self._active)
        action = self._controller.act(seen, self._active)
        raw = simulator.pool.run(list(zip(self._copies[moving].tolist(), action[moving], strict=True)))
        simulator.watch.check(take(self._raw, moving), raw)
        put(self._raw, moving, raw)
        for robot, achieved in zip(moving.tolist(), raw.achieved, strict=True):
            self._running[robot].states.append(achieved)
        success = simulator.succeeded(raw)
        self._arrived[moving] |= success
        self._returns[moving] += raw.reward
        self._age[moving] += 1
        over = (self._age >= simulator.measures.step_limit) | self._hopeless(seen.pose)
        ended = raw.terminated | raw.truncated | over[moving] | success & (not self.whole)
        for row in np.flatnonzero(ended):
            self._end(int(moving[row]), bool(success[row]), raw.terminated[row])

    def _hopeless(self, poses: np.ndarray) -> np.ndarray:
        world = self.simulator.world
        stays = world.space.distance(poses, self._spot) <= world.tolerance
        self._spot[~stays] = poses[~stays]
        self._still = (self._still + 1) * stays
        return self._still >= self._most_still

    def _end(self, robot: int, success: bool, terminated: bool) -> None:
        self._active[robot] = False
        running = self._running.pop(robot)
        outcome = "arrived" if self._arrived[robot] else "failed" if terminated else "timeout"
        episode = Episode(
            running.start, running.goal, np.array(running.states), outcome, observation=running.observation
        )
        episode = replace(
            episode, final_success=success if self.whole else None, total_reward=float(self._returns[robot])
        )
        self._ended[running.number] = episode


def play(
    simulator: GymSimulator, policy: Policy, seeds: list[int], whole: bool = False, hasty: bool = False
) -> list[Episode]:
    return Test(simulator, policy, seeds, whole, hasty).episodes()
