"""Sorts stored steps, whose poses are places, into the nodes of a graph."""

import numpy as np

from subgoal.config.parts import LandmarkPlannerSettings
from subgoal.core.values import Transitions
from subgoal.core.world import World
from subgoal.learning.places.walls import with_walls
from subgoal.planning.places.cells import Cells
from subgoal.planning.places.placing import LEAP, MODE_STEPS, SLOTS, Placing

MOST_NODES = 12_000
BEHIND = 0.05
"""How much of the step that brought a robot to a wall counts again while it stays there."""


class Nodes:
    def __init__(self, settings: LandmarkPlannerSettings, world: World, placing: Placing, steps: Transitions) -> None:
        self.settings = settings
        self.world = world
        self.space = world.space
        self.placing = placing
        self.steps = steps
        self.moves = self.space.offset(steps.pose, steps.next_pose)
        lengths = np.linalg.norm(self.moves[:, :-SLOTS], axis=1)
        self.jumps = (lengths > LEAP) | (abs(self.moves[:, -SLOTS:][:, ~placing.modes]) > 2 * LEAP).any(1)
        self.events = (self.jumps | self.moves[:, -SLOTS:][:, placing.modes].any(1)) & ~steps.failed
        points = self.space.lattice(np.concatenate([steps.pose, steps.next_pose]))
        self.cells = self._cells(points)
        self.keys, nodes, self.visits = np.unique(self.cells.of_places(points), return_inverse=True, return_counts=True)
        self.tail, self.head = nodes.reshape(2, -1)
        by_node = points[nodes.argsort(), :-SLOTS]
        firsts = np.cumsum(self.visits) - self.visits
        self.boxes = np.stack([end.reduceat(by_node, firsts) for end in (np.minimum, np.maximum)], 1).astype(np.float32)
        # A robot that is stuck at a wall, or slow in mud, must not draw its cell's middle there.
        weights = np.tile(np.where(self.jumps, 0, lengths) ** 2 + 1e-6, 2)
        middles = np.stack([np.bincount(nodes, weights * column) for column in points.T], 1)
        self.places = (middles / np.bincount(nodes, weights)[:, None] * self.space.step + self.space.low).astype(
            np.float32
        )

    def _cells(self, points: np.ndarray) -> Cells:
        cells = Cells.empty(self.space.size)._replace(modes=self.placing.modes)
        sides = np.full(self.space.size, self.settings.spacing)
        for axis, column in enumerate(points[:: len(points) // 20_000 + 1, :-SLOTS].T):
            values = np.unique(column.round(4))
            if 1 < len(values) < len(column) / 50:  # on a grid, each of its squares
                sides[axis] = min(np.diff(values).min() * 0.999, sides[axis])
        widening = np.append(np.ones(self.space.size - SLOTS, bool), ~self.placing.modes)
        sides[~widening] = MODE_STEPS / 2
        while len(np.unique(cells._replace(sides=sides).of_places(points[:: len(points) // 200_000 + 1]))) > MOST_NODES:
            sides[widening] *= 1.2
        moves = np.where(self.jumps[:, None], 0, self.moves[:, :-SLOTS])
        # A robot that slides along a wall came to it from one side, which may have been in another cell.
        rows = np.arange(len(moves))[:, None]
        latest = np.maximum.accumulate(rows * (moves != 0))
        sliding = moves.any(1, keepdims=True) & (latest < rows) & (self.steps.later[latest] >= rows - latest)
        behind = np.take_along_axis(moves, latest, 0).clip(-BEHIND, BEHIND) * sliding
        return with_walls(cells._replace(sides=sides), points[: len(moves)], moves - behind)
