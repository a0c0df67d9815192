"""Walkers as a `Simulator`, and on the test tracks."""

import zlib
from collections.abc import Sequence

import numpy as np

from subgoal.config.tasks import FIRST_TRAINING_SEED, WalkerSettings
from subgoal.core.values import Observation, Step, Tasks
from subgoal.envs.episodes import Episode
from subgoal.envs.walker.adapter import WalkerAdapter
from subgoal.envs.walker.physics import Walk, observe
from subgoal.envs.walker.track import FINISH, HARDEST, START, Track
from subgoal.policy.policy import Policy

MASTERY = 230
BATCH = 250
TrackName = tuple[float, float, int]
"""A height, a spacing and a seed."""


class WalkerSimulator:
    def __init__(self, settings: WalkerSettings, adapter: WalkerAdapter) -> None:
        self.settings, self.adapter = settings, adapter
        self._walks: dict[int, Walk] = {}

    def draw(self, count: int, rng: np.random.Generator) -> Tasks:
        contexts = rng.uniform(0, HARDEST, (count, 2))[np.arange(count) // self.settings.tracks]
        return Tasks(*(np.insert(contexts, 0, x, 1).astype(np.float32) for x in (START, FINISH)))

    def start(self, tasks: Tasks, robots: np.ndarray) -> Observation:
        """A track follows from the task and the robot's number, so a robot that repeats a task repeats its track."""
        for robot, pose in zip(robots.tolist(), tasks.start, strict=True):
            seed = FIRST_TRAINING_SEED + zlib.crc32(pose.tobytes(), robot)
            self._walks[robot] = self.walk(float(pose[1]), float(pose[2]), seed)
        return self.adapter.encode(*observe([self._walks[robot] for robot in robots.tolist()]))

    def reset(self, robots: np.ndarray, rng: np.random.Generator) -> Observation:
        return self.start(self.draw(len(robots), rng), robots)

    def step(self, seen: Observation, action: np.ndarray, moving: np.ndarray, rng: np.random.Generator) -> Step:
        walks = [self._walks[robot] for robot in moving.tolist()]
        fell = np.zeros(len(action), bool)
        penalty = np.zeros(len(action), np.float32)
        penalty[moving] = [walk.step(own)[1] for walk, own in zip(walks, action[moving].tolist(), strict=True)]
        fell[moving] = [walk.outcome == "fell" for walk in walks]
        return Step(seen.updated(moving, self.adapter.encode(*observe(walks))), fell, fell, penalty)

    def over(self, robots: int) -> np.ndarray:
        return np.array([robot not in self._walks or self._walks[robot].outcome != "moving" for robot in range(robots)])

    def walk(self, height: float, spacing: float, seed: int) -> Walk:
        """As the registered environment begins it after a reset with this seed."""
        rng = np.random.default_rng(seed)
        return Walk(self.adapter.body, Track.draw(height, spacing, rng), self.settings.step_limit, rng)

    def play(self, policy: Policy, tracks: Sequence[TrackName]) -> list[Episode]:
        batches = (tracks[first : first + BATCH] for first in range(0, len(tracks), BATCH))
        return [episode for batch in batches for episode in self._play(policy, batch)]

    def _play(self, policy: Policy, tracks: Sequence[TrackName]) -> list[Episode]:
        walks = [self.walk(*name) for name in tracks]
        follower = policy.follower(len(walks))
        seen = self.adapter.encode(*observe(walks))
        paths = [[walk.place[:1]] for walk in walks]
        while (active := np.array([walk.outcome == "moving" for walk in walks])).any():
            moving = np.flatnonzero(active)
            for robot, action in zip(moving.tolist(), follower.act(seen, active)[moving].tolist(), strict=True):
                walks[robot].step(action)
                paths[robot].append(walks[robot].place[:1])
            seen = seen.updated(moving, self.adapter.encode(*observe([walks[robot] for robot in moving])))
        return [
            Episode(
                np.array([*path[0], *walk.track[:2]]),
                np.array([walk.goal]),
                np.array(path),
                walk.outcome,
                total_reward=walk.total,
                mastered=walk.total > MASTERY,
                seed=seed,
            )
            for walk, path, (_, _, seed) in zip(walks, paths, tracks, strict=True)
        ]
