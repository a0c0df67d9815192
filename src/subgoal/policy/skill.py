"""The agent over things: one skill for all moves. It sees the robot, the thing to move and its target, and no other."""

from typing import NamedTuple

import numpy as np

from ..core.networks import MLP
from ..core.shapes import Features
from ..core.things import ABSENT, Things, halves
from ..core.values import Observation
from ..planning.moves.rules import WIDE
from .route import Route

NO_MOVE = -1
CHUNK = 8
"""The actions that the skill foresees. Learning the later ones makes the first follow a plan, and not the last step."""
ACTED = 3
SCALES = 6.0, 1.2
"""In steps of the hand, the scales at which it sees how far the thing and its target are from the hand."""
MOST_SIDES = 4
JITTER = 0.3
"""The share of each action's spread in the logs that is added as noise to a slow robot's."""


class Skill(NamedTuple):
    net: MLP  # gives the actions of the next few steps
    spread: np.ndarray  # action
    holding_still: np.ndarray  # robot's number and a constant, action: what keeps the robot where it is


def view(things: Things, observations: np.ndarray, moves: np.ndarray, targets: np.ndarray) -> Features:
    robot = things.scaled(observations, things.robot)
    moved = moves[:, None] == np.arange(things.size)
    axes = moved @ things.axes
    place, posture = (
        (things.scaled(observations, columns) * moved[..., None]).sum(1)
        for columns in (things.place_columns, things.posture_columns)
    )
    hand = robot @ things.hand
    offsets = [np.tanh((end - hand) / scale) * axes for end in (place, targets) for scale in SCALES]
    ends = place / WIDE, targets / WIDE, np.tanh((targets - place) / SCALES[0])
    context = things.scaled(observations, things.context)
    return np.concatenate(
        [
            robot.clip(-6, 6),
            posture,
            *ends,
            *offsets,
            _turn(things, observations, moved),
            things.skills[moves],
            context,
        ],
        1,
        dtype=np.float32,
    )


def _turn(things: Things, observations: np.ndarray, moved: np.ndarray) -> Features:
    """Waves of the angle between the hand and the thing, up to that of a thing with four like sides."""
    turns = things.turn_columns[:, 0] != ABSENT
    values = (observations[:, things.turn_columns] - things.turn_centres) / things.turn_scales
    angles = np.arctan2(values[..., 1], values[..., 0]) - np.arctan2(values[..., 3], values[..., 2])
    phases = (angles * moved).sum(1, keepdims=True) * np.arange(1, 1 + MOST_SIDES * turns.any())
    return np.hstack([np.cos(phases), np.sin(phases)]) * (moved & turns).any(1, keepdims=True)


class SkillControl:
    """Takes `ACTED` of the foreseen actions before it looks again. One that looks at every step tends to dither."""

    def __init__(self, things: Things, skill: Skill, route: Route) -> None:
        self.things, self.skill, self.route = things, skill, route
        self._foreseen = np.zeros((len(route.clock), CHUNK, len(skill.spread)), np.float32)

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Actions between −1 and 1."""
        things, skill, now = self.things, self.skill, halves(seen)[0]
        moves, turn = waypoint[:, 0].astype(int), (self.route.clock - 1) % ACTED
        if len(due := np.flatnonzero((turn == 0) & (moves != NO_MOVE))):
            outputs = skill.net(view(things, now[due], moves[due], waypoint[due, 1:]))
            self._foreseen[due] = outputs.reshape(len(due), CHUNK, -1)
        actions = (self._foreseen[np.arange(len(turn)), turn] + JITTER * noise) * skill.spread
        if len(idle := np.flatnonzero(moves == NO_MOVE)):
            actions[idle] = things.scaled(now[idle], things.robot) @ skill.holding_still[:-1] + skill.holding_still[-1]
        return actions.clip(-1, 1)
