from contextlib import ExitStack, closing

import pytest

from subgoal.envs.family import Report
from subgoal.envs.gym.family import GYM
from subgoal.runs.configure import configure


@pytest.fixture
def environment_of():
    with ExitStack() as opened:

        def make(source, task="a:test", settings=None, **gym):
            config = configure(task, gym={"instances": 3} | gym, **settings or {})
            return opened.enter_context(closing(GYM.create(config, source, Report())))

        yield make
