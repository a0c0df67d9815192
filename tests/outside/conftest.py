import pytest

from subgoal.arenas.gym import GymArena
from subgoal.outside.contract import Report
from subgoal.settings import configure


@pytest.fixture
def arena_of():
    arenas = []

    def make(source, task="a:test", **gym):
        arenas.append(GymArena.measured(configure(task, gym={"instances": 3} | gym), source, Report()))
        return arenas[-1]

    yield make
    for arena in arenas:
        arena.close()
