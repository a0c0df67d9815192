"""Task files: MovingAI's `.scen`, and CSV with a header."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from subgoal.config.tasks import MOST_TASKS
from subgoal.core.tables import Lines, Table
from subgoal.core.text import read_lines
from subgoal.core.values import Tasks
from subgoal.envs.maze.tasks import TaskSource
from subgoal.errors import InputError
from subgoal.maps.maze import Maze

Row = tuple[int, list[float], list[float]]
"""A line's number, its start and its goal."""


def read_tasks(path: Path, source: TaskSource, count: int | None = None) -> Tasks:
    """The first `count` tasks, or all. Any in the file that cannot be attempted is an error that names its line."""
    lines = read_lines(path)
    if len(lines) > MOST_TASKS + 1:
        raise InputError(f"{path} has {len(lines):,} lines; the limit is {MOST_TASKS:,} tasks")
    scenario = bool(lines) and re.match(r"\s*version\s+\d", lines[0][1], re.IGNORECASE)
    try:
        rows = list(_scenario(lines[1:], source.maze) if scenario else _table(lines, source.maze))
        if not rows:
            raise InputError("it holds no task")
        if count and count > len(rows):
            raise InputError(f"it holds {len(rows)} tasks, fewer than the {count} episodes asked for")
        for number in _doubtful(rows, source):
            _checked(rows[number], source)
        tasks = [_checked(row, source) for row in rows[:count]]
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    return Tasks(*map(np.stack, zip(*tasks, strict=True)))


def _doubtful(rows: list[Row], source: TaskSource) -> np.ndarray:
    """The rows that a quick look at them all does not pass. Checking each in full can take minutes."""
    _, starts, goals = zip(*rows, strict=True)
    start, start_free = source.plainly_free(np.array(starts))
    goal, goal_free = source.plainly_free(np.array(goals))
    sound = start_free & goal_free
    sound[sound] = source.same_region(start[sound], goal[sound])
    return np.flatnonzero(~sound)


def _scenario(lines: Lines, maze: Maze) -> Iterator[Row]:
    if maze.map.metric:
        raise InputError("a scenario counts cells, and this map is in metres; use a CSV file")
    for number, line in lines:
        fields = line.split()
        if len(fields) < 9 or not all(re.fullmatch(r"-?\d{1,9}", field) for field in fields[-7:-1]):
            raise InputError(f"line {number}: expected bucket, map, width, height, start x y, goal x y and length")
        width, height, *cells = map(int, fields[-7:-1])
        if (height, width) != maze.map.cells.shape:
            own = "×".join(map(str, maze.map.cells.shape[::-1]))
            raise InputError(f"line {number}: the task is for a {width}×{height} map, but the run's is {own}")
        centres = [(cell + 0.5) * maze.map.resolution for cell in cells]
        yield number, centres[:2], centres[2:]


def _table(lines: Lines, maze: Maze) -> Iterator[Row]:
    if (table := Table.find(lines, "start_x")) is None:
        raise InputError("expected a MovingAI scenario, or a CSV with the header start_x,start_y,goal_x,goal_y")
    columns = [_columns(table, end, maze.space.names) for end in ("start", "goal")]
    for row in table.rows():
        start, goal = ([row.number(name) for name in names] for names in columns)
        yield row.line, start, goal


def _columns(table: Table, end: str, coordinates: tuple[str, ...]) -> list[str]:
    """The columns of a start or a goal: a position, or if any angle is given, a whole pose."""
    names = [f"{end}_{coordinate}" for coordinate in coordinates]
    names = names if any(name in table.header for name in names[2:]) else names[:2]
    table.require(names)
    return names


def _checked(row: Row, source: TaskSource) -> tuple[np.ndarray, np.ndarray]:
    try:
        _, start = source.fitted("start", row[1])
        goal, at_goal = source.fitted("goal", row[2])
        if not source.same_region(start, at_goal):
            raise InputError("no route joins the start and the goal: they lie in separate regions")
    except InputError as error:
        raise InputError(f"line {row[0]}: {error}") from None
    return start, goal
