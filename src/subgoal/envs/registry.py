"""Our tasks by name. Any other name is that of a Gymnasium environment."""

from subgoal.config import NO_ENVIRONMENT
from subgoal.envs.ant.family import ANT
from subgoal.envs.drive.family import DRIVE
from subgoal.envs.family import Family, Source
from subgoal.envs.gym.family import GYM, OGBENCH
from subgoal.envs.gym.source import OGBENCH_MAZES
from subgoal.envs.logs_alone.family import LOGS_ALONE
from subgoal.envs.maze.family import maze_family
from subgoal.envs.walker.family import WALKER
from subgoal.errors import InputError
from subgoal.maps.build import Robot

FAMILIES: dict[str, Family] = {
    "maze-point": maze_family(Robot("point", most_area=100_000), steps=100_000),
    "maze-rigid": maze_family(Robot("rigid", most_area=2500), steps=200_000),
    "maze-snake": maze_family(Robot("snake", most_area=1000), steps=500_000),
    "maze-drive": DRIVE,
    "ant-maze": ANT,
    "walker": WALKER,
    NO_ENVIRONMENT: LOGS_ALONE,
}
FAMILY_SETTINGS = {name for family in (*FAMILIES.values(), GYM) for name in family.settings}


def family_of(task: str) -> Family:
    return FAMILIES.get(task, OGBENCH if task.startswith(OGBENCH_MAZES) else GYM)


def name_of(source: Source | type) -> str:
    """How a run records its environment, or a part. A colon marks the user's own code."""
    if isinstance(source, str):
        return source
    if not callable(source):
        raise InputError(f"the task must be a name or a function that makes an environment, not {source!r}")
    function = getattr(source, "func", source)
    return f"{function.__module__}:{getattr(function, '__qualname__', type(function).__qualname__)}"
