"""Random worlds to practise in, with routes through them. None is the user's map."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from subgoal.core.shapes import CellNumbers
from subgoal.maps.occupancy import Map
from subgoal.navigation.chart import Chart, pitch_for
from subgoal.navigation.graph import ChartGraph
from subgoal.navigation.routes import NO_MARKS, Course, links, route_down
from subgoal.navigation.shape import rotated
from subgoal.navigation.steering import Steering

ROUTES = 8
"""In each world."""
CELLS = 200
"""Along a world's side."""


class Worlds(NamedTuple):
    nearest: CellNumbers  # by world: the nearest point on the face of an obstacle, as 256 × its row + its column
    courses: Course  # world, route


def draw_worlds(steering: Steering, prices: np.ndarray, count: int, rng: np.random.Generator) -> Worlds:
    nearest, courses = list[np.ndarray](), list[list[Course]]()
    half_width = steering.shape.half_width
    cell = pitch_for(half_width)
    while len(nearest) < count:
        walls = _walls(half_width / cell, cell, rng)
        chart = Chart(Map(walls.astype(np.uint8), cell), half_width, prices)
        if found := _courses(steering, ChartGraph(chart), rng):
            inner = slice(chart.border, chart.border + CELLS + 1)
            surface = chart.surface | _unmapped(chart, found, rng)
            rows, columns = ndimage.distance_transform_edt(~surface[inner, inner], None, False, True)
            nearest.append((256 * rows + columns).astype(np.uint16))
            courses.append(found)
    return Worlds(
        np.stack(nearest),
        Course(*(np.array([[course[part] for course in each] for each in courses], np.float32) for part in range(3))),
    )


def _courses(steering: Steering, graph: ChartGraph, rng: np.random.Generator) -> list[Course]:
    """To one goal, each padded to the same number of points. There are none if the goal has little room."""
    chart = graph.chart
    free = chart.places(*np.nonzero(chart.squares >= chart.least_square))
    if not len(free):
        return []
    goal, *starts = free[rng.integers(len(free), size=1 + 3 * ROUTES)]
    to_go = graph.spread(*links(graph, NO_MARKS, goal))
    most = int(2 * CELLS * chart.pitch / steering.spacing)
    found = []
    for start in starts:
        route = route_down(graph, to_go, links(graph, NO_MARKS, start), start, goal)
        if route and len(route.corners) > 6:
            points, spacing, _ = Course.through(route.corners, steering.spacing)
            points = points[-most:]
            found.append(
                Course(np.pad(points, ((0, most - len(points)), (0, 0)), "edge"), spacing, spacing * (len(points) - 1))
            )
        if len(found) == ROUTES:
            return found
    return []


def _unmapped(chart: Chart, courses: list[Course], rng: np.random.Generator) -> np.ndarray:
    """Posts beside the routes, which the routes know nothing of. They leave room to pass."""
    posts = np.zeros_like(chart.surface)
    for course in courses[: rng.integers(4)]:
        place = course.at(np.array(rng.uniform(0.2, 0.8) * course.length)) + rng.normal(0, 0.7 * chart.half_width, 2)
        if chart.room(place) > chart.half_width + 0.4:
            row, column = chart.indices(place)
            posts[row : row + 3, column : column + 3] = True
    return posts


def _walls(half_width: float, cell: float, rng: np.random.Generator) -> np.ndarray:
    """A mix of rooms, furniture and thickets. Lengths are in cells."""
    image = Image.new("1", (CELLS, CELLS))
    pen = ImageDraw.Draw(image)

    def box(middle: np.ndarray, half: np.ndarray, angle: float, fill: int = 1) -> None:
        corners = middle + rotated(half * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]), np.array(angle))
        pen.polygon(corners.ravel().tolist(), fill)

    rooms, furniture, thicket = rng.random(3) < (0.5, 0.6, 0.35)
    slant = rng.uniform(0, np.pi)
    crowd = (CELLS / max(half_width, 4)) ** 2 / 25 * rng.uniform(0.05, 1) * (0.3 if rooms or thicket else 1)
    for middle in rng.uniform(0, CELLS, (int(crowd) if furniture else 0, 2)):
        half = np.exp(rng.uniform(np.log(0.02), np.log(0.5), 2)) / cell
        if rng.random() < 0.5:
            box(middle, half, slant + rng.choice([0, rng.uniform(0, np.pi)]))
        else:
            pen.ellipse([*(middle - half.min()), *(middle + half.min())], 1)
    partitions = [
        (rng.uniform(0, CELLS, 2), slant + np.pi / 2 * rng.integers(2)) for _ in range(rng.integers(3, 8) * rooms)
    ]
    for middle, angle in partitions:
        box(middle, np.array([2 * CELLS, rng.uniform(0.02, 0.12) / cell]), angle)
    for middle, angle in partitions:
        for along in np.arange(-CELLS, CELLS, CELLS / 4) + rng.uniform(0, CELLS / 8, 8):
            door = half_width + np.exp(rng.uniform(np.log(0.04), np.log(0.6))) / cell + 0.5
            box(middle + rotated(np.array([along, 0]), np.array(angle)), np.array([door, 0.2 / cell]), angle, 0)
    return np.array(image) | (_thicket(half_width, rng) if thicket else False)


def _thicket(half_width: float, rng: np.random.Generator) -> np.ndarray:
    """Ragged blobs, with winding gaps between them."""
    grain = int(rng.integers(1, 5))
    noise = ndimage.gaussian_filter(
        rng.random((-(-CELLS // grain),) * 2), rng.uniform(0.5, 1.6) * max(half_width, 3) / grain
    )
    blobs = noise > np.quantile(noise, rng.uniform(0.78, 0.96))
    return blobs.repeat(grain, 0).repeat(grain, 1)[:CELLS, :CELLS]
