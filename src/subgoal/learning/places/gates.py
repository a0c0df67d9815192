"""Gates: what a robot aims at to make a jump or to change a mode, and what comes of it."""

import numpy as np
from scipy.sparse import csr_array

from subgoal.learning.places.nodes import Nodes
from subgoal.planning.places.cells import keys_of
from subgoal.planning.places.graph import Edges
from subgoal.planning.places.placing import MODE_STEPS, SLOTS

THROUGH = 3.0
"""How far beyond a jump's entrance a robot aims."""
WAITING = 0.5
"""What a gate costs for each step that robots spend before it, for each time that it opens."""
BORROWED = 4
"""How many jumps those from the gates beside one count for."""


def gates_of(nodes: Nodes) -> tuple[np.ndarray, np.ndarray]:
    """The gate of each step, or -1, and the gates' places. A gate is one kind of event out of one node."""
    steps, rows = nodes.steps, np.flatnonzero(nodes.events)
    modes = np.where(nodes.placing.modes, nodes.moves[rows, -SLOTS:], 0)
    _, gate = np.unique(
        keys_of(np.column_stack([nodes.tail[rows], nodes.jumps[rows], modes.round()])), return_inverse=True
    )
    onward = np.where(
        nodes.jumps[rows, None], nodes.moves[rows - 1] * (steps.later[rows - 1] > 0)[:, None], nodes.moves[rows]
    )
    onward[:, -SLOTS:] = 0
    onward /= np.linalg.norm(onward, axis=1, keepdims=True) + 1e-9
    aims = np.where(
        nodes.jumps[rows, None],
        steps.pose[rows] + THROUGH * onward * nodes.space.step,
        steps.next_pose[rows] + 0.5 * onward * nodes.space.step,
    )
    gate_of = np.full(len(nodes.events), -1)
    gate_of[rows] = len(nodes.keys) + gate
    places = np.stack([np.bincount(gate, column) for column in aims.T], 1) / np.bincount(gate)[:, None]
    return gate_of, places.astype(np.float32)


def outcomes(nodes: Nodes, places: np.ndarray, gate_of: np.ndarray) -> Edges:
    """A jump that was seldom made is taken to end as those beside it did, or a lucky one would look safe."""
    shape = len(places), len(places)
    counts = csr_array((np.ones(nodes.events.sum()), (gate_of[nodes.events], nodes.head[nodes.events])), shape)
    leaps = np.unique(gate_of[nodes.events & nodes.jumps])
    pairs = nodes.space.index(places[leaps]).query_pairs(MODE_STEPS - 0.5, output_type="ndarray")
    beside = csr_array((np.ones(len(pairs)), tuple(leaps[pairs.T])), shape)
    odds = _shares(counts + BORROWED * _shares((beside + beside.T) @ counts)).tocoo()
    # A gate that seldom opens for the robots that are there depends on something that no place holds.
    waits = np.zeros(len(places))
    waits[gate_of[nodes.events]] = nodes.visits[nodes.tail[nodes.events]] / 2 / nodes.world.pace
    costs = 1 + WAITING * waits[odds.row] / counts.sum(1)[odds.row]
    return Edges(odds.row, odds.col, costs, np.ones(odds.nnz), odds.data)


def _shares(counts: csr_array) -> csr_array:
    return csr_array(counts / np.maximum(counts.sum(1), 1)[:, None])
