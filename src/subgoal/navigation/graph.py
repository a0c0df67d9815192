"""The graph that routes are found on. Each block of the chart's lattice has one node, at its roomiest point.

So nodes lie down the middle of a narrow door, and the graph can be coarse without shutting it.
"""

import copy

import numpy as np

from .chart import Chart, Window, squares_to
from .shape import length_of

MOVES = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (1, 2), (2, 1), (2, -1), (1, -2)])
"""Rows and columns to half of a block's neighbours. The others lie opposite."""
SHARES = np.linspace(0, 1, 7)
"""Where along an edge its price is looked up."""
TOLL = 30.0
"""What a metre costs more about a place, each time that the robot has got no further there."""
BAND_OF_BLOCKS = 64
"""Rows that are laid at once, which bounds the memory."""


class ChartGraph:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.blocks = tuple(size // chart.side for size in chart.squares.shape)
        self.spots = np.zeros((*self.blocks, 2), np.int32)  # each node's row and column on the lattice
        self.costs = np.full((*self.blocks, 2 * len(MOVES)), np.inf, np.float32)
        self.offsets = np.concatenate([MOVES, -MOVES]) @ [self.blocks[1], 1]
        self._marks = np.zeros(0, int)
        self._tolls = np.zeros(0, int)
        self._lay_blocks(np.zeros(2, int), np.array(self.blocks))

    def copied(self) -> "ChartGraph":
        twin = copy.copy(self)
        twin.spots = self.spots.copy()
        twin.costs = self.costs.copy()
        return twin

    def mark(self, points: np.ndarray, tolls: np.ndarray) -> None:
        """Sets the obstacles that are not on the map, and the places where the robot got no further.

        Only the blocks about a change are laid again.
        """
        chart = self.chart
        marks, charged = (np.ravel_multi_index(chart.indices(each), chart.squares.shape) for each in (points, tolls))
        news = np.append(
            np.setxor1d(marks, self._marks), () if np.array_equal(charged, self._tolls) else [*charged, *self._tolls]
        )
        changed = np.array(np.unravel_index(news.astype(int), chart.squares.shape))
        self._marks = marks
        self._tolls = charged
        if changed.size:
            self._lay_blocks(
                (changed.min(1) - chart.reach) // chart.side, (changed.max(1) + chart.reach) // chart.side + 1
            )

    def places(self, nodes: np.ndarray) -> np.ndarray:
        return self.chart.places(*self.spots.reshape(-1, 2)[nodes].T)

    def around(self, place: np.ndarray) -> np.ndarray:
        """The nodes within two blocks."""
        row, column = (
            np.clip(index // self.chart.side + np.arange(-2, 3), 2, size - 3)
            for index, size in zip(self.chart.indices(place), self.blocks, strict=True)
        )
        return np.unique(row[:, None] * self.blocks[1] + column)

    def spread(
        self, nodes: np.ndarray, costs: np.ndarray, until: tuple[np.ndarray, np.ndarray] | None = None
    ) -> np.ndarray:
        """The least cost from each node to the goal, given that from a few.

        `until` has the nodes that a start can reach, and at what cost. The search then leans towards them as A* does,
        and ends once the start's cost is known. It takes a whole band of nodes at a time.
        """
        edges = self.costs.reshape(-1, len(self.offsets))
        to_go = np.full(len(edges), np.inf)
        to_go[nodes] = costs
        block = self.chart.side * self.chart.pitch
        waiting = nodes[np.isfinite(costs)]
        while len(waiting):
            hopes = to_go[waiting]
            if until:
                hopes = hopes + np.maximum(
                    length_of(self.places(waiting) - self.places(until[0]).mean(0)) - 4 * block, 0
                )
                if hopes.min() >= (to_go[until[0]] + until[1]).min():
                    break
            now = hopes <= 1.05 * hopes.min() + 4 * block
            tails = waiting[now]
            heads = tails[:, None] + self.offsets
            heads = np.unique(heads[to_go[tails, None] + edges[tails] < to_go[heads]])
            to_go[heads] = np.minimum((to_go[heads[:, None] + self.offsets] + edges[heads]).min(1), to_go[heads])
            waiting = np.union1d(waiting[~now], heads)
        return to_go

    def descend(self, to_go: np.ndarray, node: int) -> np.ndarray:
        """The nodes from this one down to one that `spread` began with."""
        edges = self.costs.reshape(-1, len(self.offsets))
        nodes = [node]
        while True:
            offers = to_go[node + self.offsets] + edges[node]
            best = offers.argmin()
            if offers[best] > to_go[node] + 1e-6:
                return np.array(nodes)
            node += self.offsets[best]
            nodes.append(node)

    def _lay_blocks(self, first: np.ndarray, last: np.ndarray) -> None:
        """With the edges that pass through them. The two outer rings of blocks are wall, and have none."""
        most = np.array(self.blocks) - 2
        (top, left), (bottom, right) = np.clip(first - 2, 2, most), np.clip(last + 2, 2, most)
        for row in range(top, bottom, BAND_OF_BLOCKS):
            self._lay(row, min(row + BAND_OF_BLOCKS, bottom), left, right)

    def _lay(self, top: int, bottom: int, left: int, right: int) -> None:
        side = self.chart.side
        corner = np.array([top - 2, left - 2]) * side
        prices = self._prices((slice(corner[0], (bottom + 2) * side), slice(corner[1], (right + 2) * side)))
        spots = _cheapest(prices, side)
        self.spots[top - 2 : bottom + 2, left - 2 : right + 2] = spots + corner
        rows, columns = bottom - top, right - left
        own = spots[2:-2, 2:-2]
        others = np.stack([spots[2 + down :, 2 + across :][:rows, :columns] for down, across in MOVES])
        way = (others - own).astype(np.float32)
        shares = SHARES.astype(np.float32)[:, None, None, None]
        row, column = ((own[..., axis] + np.rint(shares * way[..., axis]).astype(np.int32)) for axis in (0, 1))
        costs = prices.take(row * prices.shape[1] + column).mean(0) * length_of(way) * self.chart.pitch
        for move, (down, across) in enumerate(MOVES):
            self.costs[top:bottom, left:right, move] = costs[move]
            self.costs[top + down : bottom + down, left + across : right + across, len(MOVES) + move] = costs[move]

    def _prices(self, window: Window) -> np.ndarray:
        chart = self.chart
        squares = mapped = chart.squares[window]
        rows, columns = (
            index - part.start + chart.reach
            for index, part in zip(np.unravel_index(self._marks, chart.squares.shape), window, strict=True)
        )
        height, width = np.add(mapped.shape, 2 * chart.reach)
        if (near := (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)).any():
            marked = np.zeros((height, width), bool)
            marked[rows[near], columns[near]] = True
            inner = slice(chart.reach, -chart.reach)
            squares = np.minimum(mapped, squares_to(marked, chart.reach)[inner, inner])
        prices = np.where(mapped >= chart.least_square, chart.price_of_square.take(squares), np.float32(np.inf))
        rows, columns = np.ogrid[window]
        for row, column in zip(*np.unravel_index(self._tolls, chart.squares.shape), strict=True):
            prices[(rows - row) ** 2 + (columns - column) ** 2 <= min(1.5 * chart.side, chart.reach) ** 2] += TOLL
        return prices


def _cheapest(prices: np.ndarray, side: int) -> np.ndarray:
    """The row and column of each block's cheapest point. Of equals it is the one nearest to the middle."""
    within = np.argwhere(np.ones((side, side))).astype(np.int32)
    within = within[np.argsort(((within - (side - 1) / 2) ** 2).sum(1), kind="stable")]
    blocks = np.stack([prices[row::side, column::side] for row, column in within], -1)
    return within[blocks.argmin(-1)] + side * np.indices(blocks.shape[:2], np.int32).transpose(1, 2, 0)
