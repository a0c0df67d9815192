"""The planner network over things: whether a move is possible, and what else it shifts."""

from typing import NamedTuple

import numpy as np

from ...core.networks import MLP, mlp
from ...core.shapes import Features, Numbers
from ...core.space import namespace
from ...core.things import Arrangement, Things

CLOSE, FAR = 1.5, 6.0
"""In steps of the hand, the two scales at which offsets between things are seen."""
WIDE = 8.0
"""In steps of the hand, the unit of a place itself."""
WIDTH, EMBEDDING = 64, 32


class Rules(NamedTuple):
    """A move is judged by the strongest signs that any one thing gives, so a rule holds for any number of things."""

    relation: MLP  # from how one thing lies to a move, to those signs and to how it is shifted
    verdict: MLP

    def __call__(self, relations: Features) -> tuple[Numbers, Numbers]:
        """Returns the log-odds that each move is possible, and the matrices that take its way to each thing's shift."""
        xp, outputs = namespace(relations), self.relation(relations)
        signs = outputs[..., :EMBEDDING]
        strongest = signs.max(-2)  # softened, or a thing whose signs begin weak would never be learned from
        strongest += xp.log(xp.exp(signs - strongest[..., None, :]).sum(-2))
        return self.verdict(strongest)[..., 0], outputs[..., EMBEDDING:]


def ways(things: Things, before: Arrangement, moves: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each of a batch of moves takes its thing from, and how far. Both are 0 for a press."""
    moved = (moves[:, None] == np.arange(things.size))[..., None] & things.axes
    sources = (before.places * moved).sum(1)
    return sources, (targets - sources) * moved.any(1)


def shifts_by(matrices: Numbers, way: Numbers) -> Numbers:
    """How far each thing goes along with a move, as a cube in a drawer does."""
    axes = way.shape[-1]
    return (matrices.reshape(*matrices.shape[:-1], axes, axes) * way[..., None, None, :]).sum(-1)


def relations(things: Things, before: Arrangement, moves: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For a batch of moves, a row for each thing that says how it lies to the move's two ends, and one for no thing."""
    count, skills = things.size, things.skills
    sources, way = ways(things, before, moves, targets)
    others = moves[:, None] != np.arange(count)
    axes = np.pad(things.axes, ((0, len(things.presses)), (0, 0)))
    shared = axes[moves, None] & things.axes
    parts = [before.places / WIDE, np.tile(np.hstack([skills[:count], np.eye(count)]), (len(moves), 1, 1))]
    for end in sources, sources + way:
        offsets = (before.places - end[:, None]) * shared
        nearness = np.exp(-(offsets**2).sum(-1, keepdims=True) / (2 * CLOSE) ** 2) * shared.any(-1, keepdims=True)
        parts += [np.tanh(offsets / CLOSE), np.tanh(offsets / FAR), nearness]
    of_things = np.pad(np.concatenate(parts, -1, dtype=np.float32) * others[..., None], ((0, 0), (0, 1), (0, 0)))
    levels = before.flags[..., None] == np.arange(1, things.levels.shape[1])
    of_move = [
        sources / WIDE,
        (sources + way) / WIDE,
        skills[moves],
        moves[:, None] == np.arange(count),
        levels.reshape(len(moves), -1) - 0.5,
        before.context,
    ]
    repeated = np.concatenate(of_move, -1, dtype=np.float32)[:, None].repeat(count + 1, 1)
    return np.concatenate([of_things, repeated], -1)


def first_rules(things: Things, rng: np.random.Generator) -> Rules:
    """They allow every move, and shift nothing."""
    nothing = things.arrangement(things.centre[None])
    axes = things.hand.shape[1]
    inputs = relations(things, nothing, np.zeros(1, int), np.zeros((1, axes))).shape[-1]
    relation = mlp(inputs, WIDTH, EMBEDDING + axes**2, rng)
    relation.weights[-1][:, EMBEDDING:] = 0
    return Rules(relation, mlp(EMBEDDING, EMBEDDING, 1, rng, output_scale=0))
