"""Grids of cells. `walls[row, column]` covers x in [column, column + 1] and y in [row, row + 1]."""

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from subgoal.maps.field import Field
from subgoal.maps.occupancy import in_blocks


def backtracker(size: int, rng: np.random.Generator) -> np.ndarray:
    """A maze with no loop. Rooms lie on odd rows and columns, so `size` is odd."""
    walls = np.ones((size, size), bool)
    trail = [tuple(2 * rng.integers(size // 2, size=2) + 1)]
    walls[trail[0]] = False
    while trail:
        row, column = trail[-1]
        rooms = [(row + down, column + right) for down, right in ((-2, 0), (2, 0), (0, -2), (0, 2))]
        unvisited = [room for room in rooms if min(room) > 0 and max(room) < size and walls[room]]
        if unvisited:
            room = unvisited[rng.integers(len(unvisited))]
            walls[room] = walls[(row + room[0]) // 2, (column + room[1]) // 2] = False
            trail.append(room)
        else:
            trail.pop()
    return walls


def thinned(walls: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Without a share of the wall cells that are not on the border."""
    inner = rng.permutation(np.argwhere(walls[1:-1, 1:-1]) + 1)
    kept = walls.copy()
    kept[tuple(inner[: round(share * len(inner))].T)] = False
    return kept


def cells(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of points on the map."""
    return points[..., 1].astype(int), points[..., 0].astype(int)


def regions(walls: np.ndarray) -> np.ndarray:
    """Numbers the free cells, alike where a point can pass between them. Walls get 0."""
    return ndimage.label(~walls)[0]


def roomy_regions(field: Field, radius: float) -> np.ndarray:
    """Numbers the lattice points where a disc fits, alike where it can pass between them. The others get 0."""
    return regions(field.squares <= (radius / field.pitch) ** 2 + 0.5)


def distance_field(walls: np.ndarray, cell: float, parts: int) -> Field:
    """On a lattice that cuts each side of a cell into `parts`."""
    fine = np.pad(walls.repeat(parts, 0).repeat(parts, 1), 1, constant_values=True)
    touching = fine[:-1, :-1] | fine[:-1, 1:] | fine[1:, :-1] | fine[1:, 1:]
    return Field((ndimage.distance_transform_edt(~touching) ** 2).round().astype(np.float32), cell / parts)


def coarsened(walls: np.ndarray, side: int) -> np.ndarray:
    """Blocks of cells, each a wall only if all of its cells are. No route gets longer by it."""
    return np.asarray(in_blocks(walls, side).all((1, 3)))


def fewest_moves(walls: np.ndarray, starts: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """King's moves from the cell of each start to that of its goal, cutting no corner."""
    free = ~walls
    number = np.arange(walls.size).reshape(walls.shape)
    across = free[:, :-1] & free[:, 1:]
    down = free[:-1] & free[1:]
    square = across[:-1] & across[1:]
    moves = [
        (number[:, :-1][across], number[:, 1:][across]),
        (number[:-1][down], number[1:][down]),
        (number[:-1, :-1][square], number[1:, 1:][square]),
        (number[:-1, 1:][square], number[1:, :-1][square]),
    ]
    tails, heads = np.concatenate(moves, axis=1)
    graph = csr_array((np.ones(len(tails)), (tails, heads)), (walls.size, walls.size))
    graph += graph.T
    tasks = zip(number[cells(starts)], number[cells(goals)], strict=True)
    return np.array([dijkstra(graph, indices=start)[goal] for start, goal in tasks])
