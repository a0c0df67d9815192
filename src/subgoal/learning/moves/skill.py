"""The skill imitates every logged move, each as if its end had been the aim."""

from typing import NamedTuple

import jax
import numpy as np
import optax

from subgoal.core.networks import MLP
from subgoal.core.rows import take
from subgoal.core.things import Things
from subgoal.logs.things.cutting import Moves
from subgoal.policy.skill import CHUNK, view

SOONER = 0.75
"""Each of them counts for this share of the one before."""
LINGERING = 3
"""The steps after a thing has come to rest that still belong to its move, since the robot lets go in them."""
USUAL = 0.75
"""The quantile of the steps that a part of a move usually takes."""
SLOW_APPROACH, SLOW_CARRY = 1.3, 1.5
"""What takes this many times as long as is usual holds a failed try."""
LEAST_BLUR = 0.05
"""In spreads of a number, the noise on a posture. The robot's numbers get twice that, and their change in a step."""
EXACT = 0.1
"""In spreads of an action, the error beyond which the loss grows only linearly, as it should where logs disagree."""


class Play(NamedTuple):
    """Episodes, one after another. An episode's last row has no action."""

    observations: np.ndarray
    actions: np.ndarray  # between −1 and 1
    last: np.ndarray


class Examples(NamedTuple):
    rows: np.ndarray
    moves: np.ndarray
    ends: np.ndarray  # the row at which the move is done
    limits: np.ndarray  # the last row whose action belongs to it


def examples_of(things: Things, play: Play, moves: Moves, logged: Moves) -> Examples:
    """What is usual is what the `logged` moves of each skill take. The examples of a rare skill are repeated."""
    skills = things.skills.argmax(1)
    usual = np.zeros((2, things.moves))
    for skill in np.unique(skills[logged.move]):
        own = take(logged, skills[logged.move] == skill)
        usual[:, skills == skill] = np.quantile([own.start - own.first, own.end - own.start], USUAL, 1)[:, None]
    approach, carry = usual[:, moves.move]
    following = np.append(moves.start[1:], len(play.last))
    moves = moves._replace(first=np.maximum(moves.first, moves.start - np.ceil(SLOW_APPROACH * approach).astype(int)))
    kept = moves.end - moves.start <= SLOW_CARRY * carry
    moves, following = take(moves, kept), following[kept]
    lasts = np.flatnonzero(play.last)
    limits = lasts[lasts.searchsorted(moves.start)] - 1
    stops = np.minimum(
        np.clip(following - 1, moves.end, moves.end + LINGERING * (moves.move < things.size)), limits + 1
    )
    counts = stops - moves.first
    rows = np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())
    examples = Examples(rows, *(np.repeat(each, counts) for each in (moves.move, moves.end, limits)))
    shown = np.bincount(skills[examples.moves])[skills[examples.moves]]
    return take(examples, np.arange(len(rows)).repeat(np.sqrt(shown.max(initial=0) / shown).round().astype(int)))


def batches_of(
    things: Things, play: Play, examples: Examples, spread: np.ndarray, blur: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The skill's inputs, and the actions that it should give."""
    moved = (examples.moves[:, None] == np.arange(things.size))[..., None]
    targets = (things.scaled(play.observations[examples.ends], things.place_columns) * moved).sum(1)
    ahead = np.minimum(examples.rows[:, None] + np.arange(CHUNK), examples.limits[:, None])
    views = view(things, play.observations[examples.rows], examples.moves, targets)
    views[:, : len(blur)] += blur * rng.standard_normal((len(views), len(blur)), np.float32)
    return views, play.actions[ahead] / spread


def blur_of(things: Things, play: Play, rows: np.ndarray) -> np.ndarray:
    """Noise for the first of the skill's inputs, which are the robot's numbers and the thing's posture.

    It is strongest on those that change fast. A skill that can read its last action from its speed only repeats it.
    """
    before, after = (things.scaled(play.observations[each], things.robot) for each in (rows, rows + 1))
    robot = np.hypot((after - before).std(0), 2 * LEAST_BLUR)
    return np.append(robot, np.full(things.posture_columns.shape[1], LEAST_BLUR)).astype(np.float32)


def imitation_loss(net: MLP, batch: tuple[jax.Array, jax.Array], exact: float) -> jax.Array:
    views, actions = batch
    errors = optax.huber_loss(net(views).reshape(actions.shape), actions, delta=exact)
    return (errors * SOONER ** np.arange(CHUNK)[:, None]).mean()


def holding_still(things: Things, play: Play, rows: np.ndarray) -> np.ndarray:
    """Fits the action to the robot's numbers and their change, and keeps the part that is left with no change.

    So it is about 0 for a robot that is told its speed, and its own pose for one that is told where to be.
    """
    before, after = (things.scaled(play.observations[each], things.robot).astype(float) for each in (rows, rows + 1))
    causes = np.column_stack([before, np.ones(len(rows)), after - before])
    return np.linalg.lstsq(causes, play.actions[rows], rcond=1e-4)[0][: before.shape[1] + 1].astype(np.float32)
