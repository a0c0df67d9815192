"""The walker's world. A pose is how far along it is, then the context: the stumps' mean height and their spacing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from subgoal.core.plans import Controller
from subgoal.core.space import Space, numbers, rows_of
from subgoal.core.values import Observation, Tasks
from subgoal.core.world import NoMap, World
from subgoal.envs.walker.bodies import PIXELS, Body
from subgoal.envs.walker.track import END, HARDEST, RAY_ANGLES, RAY_RANGE
from subgoal.errors import InputError

STEP = 0.5
PACE = 5.0
"""A brisk walker covers half a unit in five steps."""
_LOW, _HIGH, _STEP = np.array([[0], [END], [STEP]], np.float32)
SPACE = Space(("x",), _LOW, _HIGH, np.zeros(1, bool), _STEP, np.ones(1, bool))
SPACE = SPACE.with_context(["height", "spacing"], [0, 0], HARDEST)


class OpenTrack:
    """In place of a collision query. It knows how long the track is, and nothing of its stumps."""

    calls = 0

    def __call__(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return NoMap()(start, end)

    def overlap(self, start: np.ndarray, end: np.ndarray, margin: float) -> np.ndarray:
        return NoMap().overlap(start, end, margin)

    def scatter(self, spacing: float, rng: np.random.Generator) -> np.ndarray:
        return np.pad(np.arange(0, END, 1.001 * spacing * STEP, dtype=np.float32)[:, None], ((0, 0), (0, 2)))


@dataclass(frozen=True)
class WalkerAdapter:
    body: Body

    def world(self) -> World:
        return World(SPACE, self.body.readings, self.body.joints, 1.0, OpenTrack(), PACE)

    def read(self, observations: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sizes = {"observation": self.body.readings, "context": 2, "achieved_goal": 1, "desired_goal": 1}
        observed, context, achieved, desired = (rows_of(key, observations[key], size) for key, size in sizes.items())
        return np.concatenate([observed, context], 1), achieved, desired

    def encode(self, observation: np.ndarray, achieved: np.ndarray, desired: np.ndarray) -> Observation:
        """A low stump hardly changes a range, so each ray gives instead how far above the first one's end it ends."""
        feeling, free, context = np.split(observation, [-12, -2], -1)
        drops = free * (RAY_RANGE * np.cos(RAY_ANGLES))
        crouch = drops[:, :1] - 2 * self.body.leg[1] / PIXELS
        rises = drops[:, :1] - drops[:, 1:]
        senses = np.concatenate([2 * feeling[:, :4], feeling[:, 4:], 2 * crouch, 2 * rises], -1, dtype=np.float32)
        pose, goal = (np.concatenate([x, context], -1, dtype=np.float32) for x in (achieved, desired))
        return Observation(pose, senses, goal)

    def pose(self, goals: np.ndarray) -> np.ndarray:
        return goals

    def actions(self, actions: np.ndarray) -> np.ndarray:
        return actions

    def command(self, action: np.ndarray) -> np.ndarray:
        return action.astype(np.float32)

    def controller(self, follower: Controller) -> Controller:
        return follower

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        pose = numbers("start (x, then the stumps' height and spacing)", start, 3)
        (end,) = numbers("goal", goal, 1)
        for name, value, most in zip(
            ("start", *SPACE.names[1:], "goal"), (*pose, end), (END, *HARDEST, END), strict=True
        ):
            if not 0 <= value <= most:
                raise InputError(f"the {name} must be from 0 to {most:.4g}, not {value:g}")
        if end < pose[0]:
            raise InputError("the goal lies behind the start, and the walker only learns to go forwards")
        return Tasks(pose.astype(np.float32), np.array([end, *pose[1:]], np.float32))

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        return poses[:, :1]
