"""The family of `ant-maze`: a Gymnasium environment that has a map."""

from functools import partial

import numpy as np

from subgoal.config import Config
from subgoal.config.changes import Changes
from subgoal.envs.ant.goal_env import make
from subgoal.envs.ant.walls import AntClearance, ant_surroundings
from subgoal.envs.family import Report, Source, map_name
from subgoal.envs.gym.deciding import measured
from subgoal.envs.gym.environment import GymEnvironment, KnownWalls
from subgoal.envs.gym.family import GYM
from subgoal.envs.gym.measures import Measures
from subgoal.errors import InputError
from subgoal.maps import grid
from subgoal.maps.build import Robot, map_of, maze_of
from subgoal.maps.occupancy import Map

U_MAZE = np.array([list(row) for row in ("#####", "#...#", "###.#", "#...#", "#####")]) == "#"


MOST_CELLS = 1024
"""Each wall cell is a body in the simulator."""


def walls_of(config: Config) -> np.ndarray:
    if config.map is None:
        return U_MAZE
    found = map_of(config)
    if found.metric:
        raise InputError("ant-maze takes a text or MovingAI map, since each wall cell is a body in its simulator")
    walls = found.blocked
    if walls.size > MOST_CELLS:
        raise InputError(f"the map has {walls.size:,} cells; the limit for ant-maze is {MOST_CELLS:,}")
    if grid.regions(walls).max() > 1 or np.count_nonzero(~walls) < 2:
        raise InputError("ant-maze draws tasks from every free cell, so there must be two or more, all joined")
    return walls if walls[[0, -1]].all() and walls[:, [0, -1]].all() else np.pad(walls, 1, constant_values=True)


MAPPED: Changes = {"steps": 1_000_000, "cost": {"margin": 10.0, "squeeze": 60.0}, "planner": {"links": 24}}
"""A wall ends its episode, so it keeps well clear."""


UNDIRECTED: Changes = {"planner": {"directed": False}}


def read_walls_map(config: Config) -> Map:
    return Map(walls_of(config).astype(np.uint8))


def _environment(config: Config, measures: Measures, walls: Map) -> GymEnvironment:
    maze = maze_of(Config(), Robot("point"), walls)
    known = KnownWalls(maze, AntClearance(maze, measures), ant_surroundings)
    return GymEnvironment(config, measures, partial(make, walls.blocked), known)


def _create(config: Config, source: Source, report: Report) -> GymEnvironment:
    walls = read_walls_map(config)
    config, measures, subject = measured(config, partial(make, walls.blocked), report)
    return _environment(config, measures, walls).adopt(subject)


ANT = GYM._replace(
    create=_create,
    open=lambda config, records, source: _environment(config, records.measures(Measures), records.map()),
    presets={
        **GYM.presets,
        "default": [*GYM.presets["default"], MAPPED, UNDIRECTED],
        "smoke": [*GYM.presets["smoke"], UNDIRECTED],
    },
    settings=("gym", "env_kwargs", "success_key", "map"),
    tests=(),
    from_logs=None,
    inherit=None,
    mapped=True,
    read_map=read_walls_map,
    identify=map_name,
)
