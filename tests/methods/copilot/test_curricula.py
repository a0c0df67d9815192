"""The curricula and the rollout, with a scripted agent and straight trees in an open room."""

from functools import partial

import numpy as np
import pytest

from subgoal.config.parts import BottomUpSettings, MasterySettings, SubtaskSettings
from subgoal.core.plans import Plan
from subgoal.core.rows import join
from subgoal.core.values import Tasks
from subgoal.envs.maze.simulator import MazeSimulator
from subgoal.experience.source import Rollouts
from subgoal.methods.copilot.bottom_up import BottomUp
from subgoal.methods.copilot.mastery import Mastery
from subgoal.planning.tree import full_depths

TASK = Tasks(np.float32([[0.5, 0.5]]), np.float32([[8.5, 0.5]]))


@pytest.fixture(scope="module")
def simulator(maze_of):
    return MazeSimulator(maze_of(text="........."), lambda: TASK)


def straight(start, goal, missed):
    return Plan("ok", np.linspace(start, goal, 9), full_depths(3), 0)


def able(seen, waypoint):
    return np.clip((waypoint - seen.pose) / 0.1125, -1, 1)


def rounds(kind, settings, simulator, actor, count, steps):
    world, rng = simulator.maze.world, np.random.default_rng(0)
    curriculum = kind(settings, SubtaskSettings(), world, simulator)
    state, robots = curriculum.init(rng)
    for _ in range(count):
        update = curriculum.begin_round(state, robots, False, rng)
        direct = partial(curriculum.direct, state, straight, None, rng)
        yield update, *Rollouts(simulator, world, SubtaskSettings(), steps).collect(robots, direct, actor, steps, rng)


def test_the_paper_goes_from_the_leaves_up_and_restarts_each_layer(simulator):
    ((_, transitions, attempts),) = rounds(BottomUp, BottomUpSettings(robots=1), simulator, able, 1, 10_000)
    first = attempts.first
    assert attempts.waypoint[first, 0].tolist() == [*np.arange(1.5, 9), 2.5, 4.5, 6.5, 8.5, 4.5, 8.5, 8.5]
    assert np.flatnonzero(attempts.pose[first, 0] == 0.5).tolist() == [0, 8, 12, 14]
    assert (attempts.pose[first][1:8] == attempts.end[first][:7]).all()
    assert attempts.won[first].tolist() == [True] * 12 + [False] * 3
    assert attempts.steps[first][12:].tolist() == [25] * 3
    assert attempts.steps[first].sum() == len(transitions.pose)
    assert transitions.worth[transitions.later == 0].tolist() == [1 / 8, 1 / 4, 1 / 2, 1]


def test_the_paper_has_one_lesson_for_each_episode_and_alpha_restarts_with_each_batch(simulator):
    lessons = [update for update, *_ in rounds(BottomUp, BottomUpSettings(robots=1), simulator, able, 14, 150)]
    assert [update and update.stage for update in lessons[::2]] == [0, 0.25, 0.5, 0.75, 1, 0, 0.25]
    assert lessons[1::2] == [None] * 7


@pytest.mark.parametrize(("actor", "shares"), [(able, {1 / 8, 1 / 4, 1 / 2}), (lambda seen, _: 0 * seen.pose, {1 / 8})])
def test_coarser_layers_open_only_with_success(simulator, actor, shares):
    settings = MasterySettings(robots=16, explorers=0)
    first, *rest = (transitions for _, transitions, _ in rounds(Mastery, settings, simulator, actor, 20, 803))
    assert set(first.worth) == {1 / 8}
    assert set(join(rest).worth) == shares
    assert {len(transitions.pose) for transitions in rest} == {803}


def test_only_the_steps_after_a_contact_count_as_won(simulator):
    actions = iter([[0, 1]] * 5 + [[0, -1]] * 4 + [[1, 0]] * 7)
    ((_, transitions, attempts),) = rounds(
        BottomUp, BottomUpSettings(robots=1), simulator, lambda *_: np.float32([next(actions)]), 1, 16
    )
    assert np.flatnonzero(transitions.contact).tolist() == [4]
    assert attempts.won.tolist() == [False] * 5 + [True] * 11
    assert attempts.steps.tolist() == list(range(16, 0, -1))
