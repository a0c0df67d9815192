"""A Gymnasium environment as a `Simulator`."""

from functools import cached_property

import cloudpickle
import numpy as np

from subgoal.config.tasks import GymSettings
from subgoal.core.machine import usable_cores
from subgoal.core.rows import join, put, take
from subgoal.core.values import Observation, Step, Tasks
from subgoal.core.world import World
from subgoal.envs.episodes import task_id
from subgoal.envs.gym.adapter import GymAdapter
from subgoal.envs.gym.copies import Raw, steps_of
from subgoal.envs.gym.ends import EndWatch
from subgoal.envs.gym.identity import ONE_COPY, probe
from subgoal.envs.gym.pool import Pool
from subgoal.envs.gym.subject import Subject
from subgoal.envs.gym.trials import training_seeds
from subgoal.errors import InputError

WORTH_A_WORKER = 2e-3
"""Seconds to step every copy once, above which processes repay their messages."""


class GymSimulator:
    """Robot n trains on copy n. Tests have copies of their own, unless there is only one."""

    def __init__(
        self, subject: Subject, adapter: GymAdapter, world: World, settings: GymSettings, seed: int, copies: int
    ) -> None:
        self.subject, self.adapter, self.world, self.settings, self.seed = subject, adapter, world, settings, seed
        self.measures = adapter.measures
        self.copies = copies
        self.pool = Pool(subject.copies, self._workers())
        self.met: set[int] = set()
        """The tasks of its training episodes."""
        self._threshold = self.measures.best_reward - self.measures.reward_gap / 2
        self.watch = EndWatch(subject, self.measures.flagged, self._threshold)
        for episode in probe(subject):
            self.watch.check(*steps_of(episode))
        self._last = take(episode, np.zeros(copies, int))  # what each robot's copy returned; any rows will do at first
        self._over = np.ones(self.measures.instances, bool)
        self._age = np.zeros(copies, int)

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
        raw = self.pool.run(list(zip(moving.tolist(), self.adapter.actions(action[moving]), strict=True)))
        before = take(self._last, moving)
        self.watch.check(before, raw)
        after = seen.updated(moving, self.adapter.encode(*raw[:3]))
        failed = np.zeros(len(action), bool)
        if raw.terminated.any():
            failed[moving] = raw.terminated & ~self.succeeded(raw)
        penalty = np.zeros(len(action), np.float32)
        penalty[moving] = self.subject.penalties(before.desired, raw) / self.measures.reward_gap
        self._correct_tolerance(take(after, moving[self.subject.flag(raw) == 0]))
        put(self._last, moving, raw)
        self._age[moving] += 1
        self._over[moving] = raw.terminated | raw.truncated | (self._age[moving] >= self.measures.step_limit)
        return Step(after, failed, failed, penalty)

    def over(self, robots: int) -> np.ndarray:
        return self._over[:robots].copy()

    def first_test_copy(self) -> int:
        """Using the only copy ends the training episode on it, as a time-out would."""
        shared = self.copies == 1
        self._over |= shared
        return 0 if shared else self.copies

    def _begin(self, robots: np.ndarray, seeds: list[int]) -> Observation:
        if self.copies < self.measures.instances:
            raise InputError(f"this run trained with {self.measures.instances} copies, but {ONE_COPY}; train a new one")
        raw = self.pool.run(list(zip(robots.tolist(), seeds, strict=True)))
        put(self._last, robots, raw)
        self._over[robots] = False
        self._age[robots] = 0
        starts = self.adapter.start_of(raw.observation, raw.achieved)
        self.met.update(map(task_id, starts, raw.desired, [None] * len(starts), self.adapter.sensed(raw.observation)))
        return self.adapter.encode(*raw[:3])

    @cached_property
    def _tasks(self) -> tuple[list[int], Tasks]:
        seeds = training_seeds(self.settings.train_tasks, np.random.default_rng(self.seed))
        seen = self.adapter.encode(*self.resets(seeds)[:3])
        return seeds, Tasks(seen.pose, seen.goal)

    def resets(self, seeds: list[int]) -> Raw:
        rows = [self.pool.run([(self.first_test_copy(), seed)]) for seed in seeds]
        return join(rows)

    def succeeded(self, raw: Raw) -> np.ndarray:
        return self.subject.succeeded(raw, self.measures.flagged, self._threshold)

    def _correct_tolerance(self, missed: Observation) -> None:
        """A dense reward does not show where success begins, but each step flagged as no success bounds it."""
        if self.world.tolerance > self.measures.least_tolerance and len(missed.pose):
            nearest = float(self.world.space.distance(missed.pose, missed.goal).min())
            self.world.tolerance = max(min(self.world.tolerance, nearest), self.measures.least_tolerance)

    def _workers(self) -> int:
        measures = self.measures
        cores = usable_cores()
        if self.copies == 1:
            return 0
        if self.settings.workers is not None:
            return min(self.settings.workers, measures.instances)
        try:
            cloudpickle.dumps(self.subject.copies.make)
        except Exception:  # it holds something, such as a socket, that cannot leave this process
            return 0
        slow = measures.seconds_per_step * measures.instances > WORTH_A_WORKER
        return min(cores, measures.instances) if slow and cores > 1 else 0
