"""What a method is told of an environment, and how it acts on one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from .plans import Controller
from .shapes import Actions, Goals, Observations, Poses
from .space import Space
from .values import Observation, Step, Tasks


class CollisionQuery(Protocol):
    calls: int
    """How many poses and motions have been asked about."""

    def __call__(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The clearance, in steps, of each straight motion. Positive only if the motion touches nothing."""

    def overlap(self, start: np.ndarray, end: np.ndarray, margin: float) -> np.ndarray:
        """Roughly the share of each straight motion that lies in a wall, or in part within `margin` steps of one."""

    def scatter(self, spacing: float, rng: np.random.Generator) -> np.ndarray:
        """Free poses all over the map, the best first, to be thinned out to the given spacing."""


class NoMap:
    """The collision query of a task that offers none. It knows of no wall and no free pose."""

    calls = 0

    def __call__(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.full(np.broadcast_shapes(np.atleast_2d(start).shape, end.shape)[0], np.inf, np.float32)

    def overlap(self, start: np.ndarray, end: np.ndarray, margin: float) -> np.ndarray:
        return np.zeros(len(start), np.float32)

    def scatter(self, spacing: float, rng: np.random.Generator) -> np.ndarray:
        return np.zeros((0, 0), np.float32)


class Symmetries(NamedTuple):
    """Ways to make of one step another that could have happened. An action changes as a change of pose does."""

    axes: np.ndarray  # way, coordinate: the one that it is taken from
    signs: np.ndarray
    shifts: np.ndarray
    senses: np.ndarray  # way, sense: the one that it is taken from


@dataclass(eq=False)
class World:
    """All that a method is told about an environment. It holds no simulator."""

    space: Space
    senses: int
    actions: int
    tolerance: float
    """A goal is reached from this distance. Where it had to be guessed, it shrinks as the success flag corrects it."""
    clearance: CollisionQuery
    pace: float = 1.0
    """Environment steps to a step of `space`. More than 1 for a robot that is slow for the size of its goals."""
    sight: float = 0.0
    """Where the collision query scatters its poses thinly over open floor, how far apart two may be and be joined."""
    choices: tuple[int, ...] = ()
    """If the actions are discrete, the size of each choice. An action then scores every option, and the best wins."""
    leap: float = np.inf
    """A move of more steps than this at once is a jump, which lands nowhere near where it was aimed."""
    symmetries: Symmetries | None = None
    usual_start: np.ndarray | None = None
    """The senses with which most episodes begin, where that was measured."""

    @property
    def mapped(self) -> bool:
        return not isinstance(self.clearance, NoMap)

    def unmapped(self) -> "World":
        return replace(self, clearance=NoMap(), sight=0.0)


class Adapter(Protocol):
    """Translates between an environment's own values and a `World`'s."""

    def read(self, observations: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Checks a batch of observations. Returns their three parts, for `encode`."""

    def encode(self, observation: Observations, achieved: Goals, desired: Goals) -> Observation: ...

    def pose(self, goals: Goals) -> Poses:
        """Undoes `outward`."""

    def actions(self, actions: Actions) -> Actions:
        """The environment's actions for some between −1 and 1."""

    def command(self, action: np.ndarray) -> np.ndarray:
        """A batch of those, in the type and shape that the environment takes."""

    def controller(self, follower: Any) -> Controller:
        """What drives this robot, given a `Follower` of plans."""

    def task(self, start: ArrayLike, goal: ArrayLike) -> Tasks:
        """One task from a user's numbers."""

    def outward(self, poses: np.ndarray, goal: ArrayLike) -> np.ndarray:
        """Poses in the environment's coordinates. Those that the world leaves out are taken from `goal`."""


class Simulator(Protocol):
    """Steps a batch of robots. A maze's observation is its whole state; an outside simulator keeps its own."""

    def draw(self, count: int, rng: np.random.Generator) -> Tasks:
        """Tasks to train on."""

    def start(self, tasks: Tasks, robots: np.ndarray) -> Observation:
        """Puts the robots with these numbers at the starts of tasks that `draw` gave."""

    def reset(self, robots: np.ndarray, rng: np.random.Generator) -> Observation:
        """Starts new episodes, on tasks of the simulator's choice."""

    def step(self, seen: Observation, action: np.ndarray, moving: np.ndarray, rng: np.random.Generator) -> Step:
        """Moves the robots with these numbers. The others stay as they are."""

    def over(self, robots: int) -> np.ndarray:
        """Marks the robots whose episode has ended, or was lost with an earlier process."""
