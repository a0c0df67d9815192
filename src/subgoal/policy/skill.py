"""The agent over things: one skill for all moves. It sees the robot, the thing to move and its target, and no other."""

from typing import NamedTuple

import numpy as np

from ..core.networks import MLP
from ..core.shapes import Actions, Features
from ..core.things import Things
from ..planning.moves.rules import WIDE

NO_MOVE = -1
CHUNK = 8
"""The actions that the skill foresees. Learning the later ones makes the first follow a plan, and not the last step."""
SCALES = 6.0, 1.2
"""In steps of the hand, the scales at which it sees how far the thing and its target are from the hand."""
JITTER = 0.3
"""The share of each action's spread in the logs that is added as noise to a slow robot's."""


class Skill(NamedTuple):
    net: MLP  # gives the actions of the next few steps, of which the first is taken
    spread: np.ndarray  # action
    holding_still: np.ndarray  # robot's number and a constant, action: what keeps the robot where it is


def view(things: Things, observations: np.ndarray, moves: np.ndarray, targets: np.ndarray) -> Features:
    robot = things.scaled(observations, things.robot)
    moved = moves[:, None] == np.arange(things.count)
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
        [robot.clip(-6, 6), posture, *ends, *offsets, things.skills[moves], context], 1, dtype=np.float32
    )


def act(
    things: Things, skill: Skill, outputs: np.ndarray, observations: np.ndarray, moves: np.ndarray, noise: Actions
) -> Actions:
    """Actions between −1 and 1, given the network's outputs."""
    still = things.scaled(observations, things.robot) @ skill.holding_still[:-1] + skill.holding_still[-1]
    moving = (outputs[:, : len(skill.spread)] + JITTER * noise) * skill.spread
    return np.where(moves[:, None] == NO_MOVE, still, moving).clip(-1, 1).astype(np.float32)
