"""A Gymnasium environment as a `Simulator`, and as the judge of a test."""

import os
from collections.abc import Iterator
from functools import cached_property

import cloudpickle
import numpy as np

from subgoal.config import GymSettings
from subgoal.evaluation import Episode
from subgoal.machine import usable_cores
from subgoal.outside.contract import Subject, succeeded
from subgoal.outside.interface import GymInterface
from subgoal.outside.pool import Pool, Raw
from subgoal.outside.trials import training_seeds
from subgoal.policy import Policy
from subgoal.replay import take
from subgoal.types import Observation, Step, Tasks, World

WORTH_A_WORKER = 2e-3
"""Seconds to step every copy once, above which processes repay their messages."""


class GymSimulator:
    """Robot n trains on copy n. Tests have copies of their own, unless there is only one."""

    def __init__(
        self, subject: Subject, interface: GymInterface, world: World, settings: GymSettings, seed: int
    ) -> None:
        self.subject, self.interface, self.world, self.settings, self.seed = subject, interface, world, settings, seed
        self.measures, count = interface.measures, interface.measures.instances
        self.pool = Pool(subject.copies, self._workers())
        self._over, self._age = np.ones(count, bool), np.zeros(count, int)
        self._desired = np.zeros((count, self.measures.goal_size))

    def reset(self, robots: np.ndarray, rng: np.random.Generator) -> Observation:
        return self._begin(robots, training_seeds(len(robots), rng))

    def draw(self, count: int, rng: np.random.Generator) -> Tasks:
        return take(self._tasks[1], rng.choice(len(self._tasks[0]), count, replace=count > len(self._tasks[0])))

    def start(self, tasks: Tasks, robots: np.ndarray) -> Observation:
        """A task is repeated by resetting with its seed."""
        seeds, known = self._tasks
        apart = abs(np.hstack(tasks)[:, None] - np.hstack(known)).sum(-1)
        return self._begin(robots, [seeds[number] for number in apart.argmin(1)])

    def step(self, seen: Observation, action: np.ndarray, moving: np.ndarray, rng: np.random.Generator) -> Step:
        raw = self.pool.run(list(zip(moving.tolist(), self.interface.actions(action[moving]), strict=True)))
        after = seen.updated(moving, self.interface.encode(*raw[:3]))
        failed, penalty = np.zeros(len(action), bool), np.zeros(len(action), np.float32)
        if raw.terminated.any():
            failed[moving] = raw.terminated & ~self._succeeded(raw)
        penalty[moving] = self.subject.penalties(self._desired[moving], raw) / self.measures.reward_gap
        self._correct_tolerance(take(after, moving[raw.flag == 0]))
        self._desired[moving], self._age[moving] = raw.desired, self._age[moving] + 1
        self._over[moving] = raw.terminated | raw.truncated | (self._age[moving] >= self.measures.step_limit)
        return Step(after, failed, failed, penalty)

    def over(self, robots: int) -> np.ndarray:
        return self._over[:robots].copy()

    def play(self, policy: Policy, seeds: list[int], whole: bool) -> list[Episode]:
        """An episode for each seed. Unless `whole`, it stops at its first success."""
        size = self.measures.instances
        batches = (seeds[first : first + size] for first in range(0, len(seeds), size))
        return [episode for batch in batches for episode in self._play(policy, batch, whole)]

    def _play(self, policy: Policy, seeds: list[int], whole: bool) -> Iterator[Episode]:
        copies, follower = np.arange(len(seeds)) + self._first_test_copy(), policy.follower(len(seeds))
        raw = self.pool.run(list(zip(copies.tolist(), seeds, strict=True)))
        starts, goals = self.interface.start_of(raw.observation, raw.achieved), raw.desired.copy()
        states = [[start] for start in raw.achieved.copy()]
        active, ever, last = np.ones(len(seeds), bool), np.zeros(len(seeds), bool), np.zeros(len(seeds), bool)
        returns = np.zeros(len(seeds))
        for _ in range(self.measures.step_limit):
            action = follower.act(self.interface.encode(*raw[:3]), active)
            moving = np.flatnonzero(active)
            new = self.pool.run(list(zip(copies[moving].tolist(), action[moving], strict=True)))
            for column, values in zip(raw, new, strict=True):
                column[moving] = values
            for robot, achieved in zip(moving, new.achieved, strict=True):
                states[robot].append(achieved)
            last[moving] = self._succeeded(new)
            returns[moving] += new.reward
            ever |= last
            active &= ~raw.terminated & ~raw.truncated & (whole | ~ever)
            if not active.any():
                break
        for number, path in enumerate(states):
            outcome = "arrived" if ever[number] else "failed" if raw.terminated[number] else "timeout"
            ends = starts[number], goals[number]
            yield Episode(*ends, np.array(path), outcome, bool(last[number]), float(returns[number]))

    def _first_test_copy(self) -> int:
        """Using the only copy ends the training episode on it, as a time-out would."""
        shared = self.measures.instances == 1
        self._over |= shared
        return 0 if shared else self.measures.instances

    def _begin(self, robots: np.ndarray, seeds: list[int]) -> Observation:
        raw = self.pool.run(list(zip(robots.tolist(), seeds, strict=True)))
        self._over[robots], self._age[robots], self._desired[robots] = False, 0, raw.desired
        return self.interface.encode(*raw[:3])

    @cached_property
    def _tasks(self) -> tuple[list[int], Tasks]:
        seeds = training_seeds(self.settings.train_tasks, np.random.default_rng(self.seed))
        seen = self.interface.encode(*self.resets(seeds)[:3])
        return seeds, Tasks(seen.pose, seen.goal)

    def resets(self, seeds: list[int]) -> Raw:
        rows = [self.pool.run([(self._first_test_copy(), seed)]) for seed in seeds]
        return Raw(*map(np.concatenate, zip(*rows, strict=True)))

    def _succeeded(self, raw: Raw) -> np.ndarray:
        measures = self.measures
        return succeeded(self.subject, raw, measures.flagged, measures.best_reward - measures.reward_gap / 2)

    def _correct_tolerance(self, missed: Observation) -> None:
        """A dense reward does not show where success begins, but each step flagged as no success bounds it."""
        if self.world.tolerance > self.measures.least_tolerance and len(missed.pose):
            nearest = float(self.world.space.distance(missed.pose, missed.goal).min())
            self.world.tolerance = max(min(self.world.tolerance, nearest), self.measures.least_tolerance)

    def _workers(self) -> int:
        measures = self.measures
        cores = usable_cores()
        if measures.instances == 1 or os.name != "posix":
            return 0
        if self.settings.workers is not None:
            return min(self.settings.workers, measures.instances)
        try:
            cloudpickle.dumps(self.subject.copies.make)
        except Exception:  # it holds something, such as a socket, that cannot leave this process
            return 0
        slow = measures.seconds_per_step * measures.instances > WORTH_A_WORKER
        return min(cores, measures.instances) if slow and cores > 1 else 0
