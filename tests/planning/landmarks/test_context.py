import numpy as np
import pytest
import toys

import subgoal
from subgoal.core.values import Experience, PlannerUpdate, Tasks
from subgoal.envs.walker.adapter import SPACE
from subgoal.envs.walker.environment import WalkerEnvironment
from subgoal.experience.rollout import no_experience
from subgoal.learning.landmark import LandmarkLearner
from subgoal.planning.gaussian import midpoint
from subgoal.policy import parts
from subgoal.runs.configure import configure


class Uphill:
    """A step costs one more for each unit of the stumps' height."""

    def __call__(self, start, end, clearance=None):
        return SPACE.distance(start, end) * (1 + start[:, 1])

    steps = __call__


@pytest.mark.parametrize("mode", ["full", "policy"])
def test_sub_goals_come_closer_where_the_context_makes_the_going_hard(mode):
    world, rng = (
        WalkerEnvironment(config := configure("walker", planner={"updates": 100})).world,
        np.random.default_rng(0),
    )
    learner, tasks = LandmarkLearner(config.planner, world), SPACE.sample(32, rng)
    nothing = Experience(no_experience(world)[1], tasks[:0], np.zeros(0, int))
    update = PlannerUpdate(Tasks(tasks, tasks), 1, last=True)
    state, _ = learner.improve(learner.init(rng), Uphill(), update, nothing, 1, rng)
    planner = parts.planner_for(config, world, learner.weights(state), Uphill(), mode)
    for height in (0, 1, 3):
        waypoints = planner(*np.float32([[5, height, 2], [85, height, 2]]), np.zeros((0, 2, 3))).waypoints
        assert (waypoints[:, 1:] == [height, 2]).all()
        assert len(waypoints) - 1 == pytest.approx(160 * (1 + height) / config.planner.leaf_cost, rel=0.35)


def test_nothing_moves_a_context_or_measures_it():
    start, end = np.float32([[[5, 1, 2]], [[9, 1, 2]]])
    moved = SPACE.near(start, 9, np.random.default_rng(0)), midpoint(SPACE, start, end, np.ones((1, 3)))
    assert [pose[0, 1:].tolist() for pose in moved] == [[1, 2]] * 2
    assert SPACE.distance(start, end + np.float32([0, 1, 1])) == 8
    assert SPACE.index(np.float32([[5, 3, 6], [6, 1, 2]])).query(SPACE.lattice(start))[1] == 0


def test_a_gymnasium_environment_may_carry_a_context(tmp_path):
    results = subgoal.train(toys.Windy, preset="smoke", out=tmp_path)
    policy, (seen, _) = subgoal.load(tmp_path), toys.Windy().reset(seed=0)
    calm, gale = (policy.plan([1, 1, wind], [3, 3]) for wind in (0, 1))
    assert len(results["example"]["start"]) == 3
    assert calm.waypoints[-1] == pytest.approx([3, 3])
    assert calm.cost != gale.cost
    assert (policy.act(seen | {"context": [0]}) != policy.act(seen | {"context": [1]})).all()
    with pytest.raises(subgoal.InputError, match="no 'context'"):
        policy.act({name: value for name, value in seen.items() if name != "context"})
    assert subgoal.evaluate(tmp_path, env=toys.Windy)["episodes"] == 2
