import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary
from toys import Field

import subgoal


def changed(base=None, **attributes):
    def make():
        env = Field(**base or {})
        for name, value in attributes.items():
            setattr(env, name, value)
        return env

    return make


def spaces(**parts):
    return changed(observation_space=Dict(dict(Field().observation_space) | parts))


class Shrunk(gymnasium.ObservationWrapper):
    def __init__(self, env, factor):
        super().__init__(env)
        self.factor = factor

    def observation(self, observation):
        return {key: self.factor * values for key, values in observation.items()}


class NeedsInfo(Field):
    def compute_reward(self, achieved_goal, desired_goal, info):
        return info["success"] - 1.0


class ScalarOnly(Field):
    def compute_reward(self, achieved_goal, desired_goal, info):
        return 0.0 if np.hypot(*(achieved_goal - desired_goal)) <= 0.3 else -1.0


class Beyond(Field):
    """Asymmetric: x may overshoot the goal by 0.9, but fall short by only 0.1."""

    def compute_reward(self, achieved_goal, desired_goal, info):
        error = achieved_goal - desired_goal
        return ((error[..., 0] >= -0.1) & (error[..., 0] <= 0.9) & (abs(error[..., 1]) <= 0.3)) - 1.0


class FlagAtTheEnd(Field):
    def step(self, action):
        *outcome, info = super().step(action)
        return *outcome, info if outcome[3] else {}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (changed(action_space=MultiBinary(4)), "Discrete or MultiDiscrete"),
        (changed(action_space=Discrete(400)), "400 options"),
        (changed(action_space=Box(-np.inf, np.inf, (2,))), "infinite bounds"),
        (spaces(observation=Box(0, 255, (8, 8, 3), np.uint8)), "images are not supported"),
        (spaces(desired_goal=Dict(door=Box(0, 1))), "desired_goal is a nested Dict"),
        (spaces(observation=Box(0, 1, (5,))), r"shape (2,), but observation_space declares (5,)"),
        ("Pendulum-v1", "subgoal.GoalWrapper"),
        (changed({"flag": None, "dense": True}), "cannot tell success"),
        (changed(step=lambda action: (None, 0, False, {})), "step five values"),
        (NeedsInfo, "not by info"),
        (lambda: Shrunk(Field(), 10), "if a wrapper changes the goals"),
        (lambda: Shrunk(Field(), 0.1), "if a wrapper changes the goals"),
        (lambda: Shrunk(Field(dense=True), 0.1), "if a wrapper changes the goals"),
        (lambda: Shrunk(Field(), np.nan), "NaN or infinity in its observation"),
        (lambda: 3, "must return one gymnasium.Env"),
        ("Field-v9", "choose from Field-v0"),
        ("no_such_module:make", "cannot import no_such_module"),
        ("a:b:c", "two colons"),
    ],
)
def test_a_broken_contract_is_an_error_that_says_what_to_mend(make, cause, tmp_path):
    report = subgoal.check(make)
    assert not report.ok
    assert cause in report.errors[0]
    with pytest.raises(subgoal.InputError):
        subgoal.train(make, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("make", "settings", "said"),
    [
        ("toys:Field", {}, "Arrival: ±0.3, ±0.3"),
        ("toys:Field-v0", {"env_kwargs": {"flag": None}}, "Success is the sparse reward"),
        ("Field", {"env_kwargs": {"flag": "won", "dense": True}, "success_key": "won"}, "Success is info['won']"),
        ("Field-v0", {"env_kwargs": {"pit": 3}}, "differ from compute_reward, by -5"),
        (ScalarOnly, {}, "Warning: compute_reward does not take batches"),
        (lambda: FlagAtTheEnd(dense=True, limit=900), {}, "Warning: most steps have no success flag"),
        (lambda: Field(limit=10**9), {}, "Warning: no step limit"),
        (Field, {"gym": {"tolerance": 0.2}}, "Arrival: ±0.2, ±0.2"),
        (Field, {"gym": {"goal_scale": [0.1, 0.2]}}, "Arrival: ±0.1, ±0.2"),
        (Field, {"gym": {"action_share": 0.5}}, "Action range used: 50%"),
        (Field, {"gym": {"reach": 6, "patience": 9}}, "Sub-task: 6 tolerances in 9 steps"),
        (Field, {"gym": {"observation_scale": [7]}}, "Observation scales: 7 to 7"),
        (Field, {"gym": {"landmarks": 1}}, "Landmarks: 1 so far"),
    ],
)
def test_a_usable_environment_is_described(make, settings, said):
    report = subgoal.check(make, **settings)
    assert report.errors == []
    assert said in "\n".join(report.lines())


def test_a_flag_that_was_named_must_exist():
    assert "no step's info has 'won'" in subgoal.check(Field, success_key="won").errors[0]


def test_the_reward_is_asked_with_the_achieved_goal_first(environment_of):
    assert environment_of(lambda: Beyond(flag=None)).measures.aim == pytest.approx([0.4, 0], abs=1e-3)


def test_a_flat_environment_can_be_wrapped():
    def make():
        env = gymnasium.make("MountainCarContinuous-v0")
        return subgoal.GoalWrapper(env, lambda state: state[:1], lambda state, info: [0.45], tolerance=0.05)

    assert "Arrival: ±0.05" in "\n".join(subgoal.check(make).lines())
