"""A place is a pose, and whichever of the observation's numbers decide where the robot can go next."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...core.plans import Control
from ...core.shapes import Poses, Senses, Slots
from ...core.space import namespace
from ...core.values import Observation
from ...core.world import World

SLOTS = 6
"""The most numbers that a place adds to a pose. They follow it, in steps, and are 0 where unused."""
MODE_STEPS = 6.0
"""How far apart two values of a mode lie."""
LEAP = 6.0
"""A move of more steps than this at once is a jump, such as a portal's."""


class Placing(NamedTuple):
    numbers: np.ndarray  # slot: which of the senses
    weights: np.ndarray  # slot: steps for each unit of it, or 0
    modes: np.ndarray  # slot: it has few values and seldom changes, as a key does

    @classmethod
    def empty(cls) -> "Placing":
        return cls(np.zeros(SLOTS, np.int32), np.zeros(SLOTS, np.float32), np.zeros(SLOTS, bool))

    @property
    def momentum(self) -> bool:
        """Whether it holds a slow number, such as a car's heading."""
        return bool(self.weights[~self.modes].any())

    def slots(self, senses: Senses) -> Slots:
        return senses[..., self.numbers] * self.weights

    def place(self, pose: Poses, senses: Senses) -> Poses:
        return namespace(senses).concatenate([pose, self.slots(senses)], -1)

    def seen(self, seen: Observation) -> Observation:
        """The goal stays a pose, and so stands for every place that has it."""
        return seen._replace(pose=self.place(seen.pose, seen.senses))


def world_of_places(world: World) -> World:
    names = [f"slot[{slot}]" for slot in range(SLOTS)]
    return replace(world, space=world.space.longer(names, np.full(SLOTS, -20), np.full(SLOTS, 20), 1.0), leap=LEAP)


@dataclass(frozen=True, eq=False)
class PlacedControl:
    """An agent that aims at places, for a robot that reports a pose."""

    control: Control
    placing: Placing

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self.control(self.placing.seen(seen), waypoint, noise)
