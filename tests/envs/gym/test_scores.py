"""A score is what a plain loop would measure, whatever the environment gets up to."""

import json
import random
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import own_parts
import pytest
import toys
from safetensors.numpy import load_file
from toys import Field, GloballyDrawn, OneTask, Remote, SelfResetting, Solver, Unseeded

import subgoal
from subgoal.commands import wording
from subgoal.runs.run import Run

PARTS = [own_parts.Inverse]


def plain_loop(run, env, episodes=20):
    policy = subgoal.load(run, parts=PARTS)
    won = []
    for seed in range(episodes):
        observation, _ = env.reset(seed=seed)
        policy.reset()
        won.append(False)
        ended = False
        while not ended:
            observation, _, terminated, truncated, info = env.step(policy.act(observation))
            won[-1] |= bool(info.get("is_success", info["success"]))
            ended = terminated or truncated
    return np.mean(won)


def stored(results, name):
    return json.loads(Path(results["run"], name).read_text())


@pytest.mark.parametrize("make", [Remote, lambda: Unseeded(Remote())])
def test_copies_that_share_a_simulator_become_one(quick, make):
    results = quick(make)
    assert (results["success_rate"], stored(results, "environment.json")["instances"]) == (1, 1)
    with pytest.raises(subgoal.InputError, match="share one simulator"):
        quick(make, "other", gym={"instances": 3})


@pytest.mark.parametrize("make", [Field, OneTask, GloballyDrawn, lambda: Unseeded(Field())])
def test_independent_copies_stay_many(environment_of, make):
    assert environment_of(make).measures.instances == 3


@pytest.mark.parametrize(
    ("make", "distinct", "met", "said"),
    [
        (Field, 20, 0, "20 unseen tasks"),
        (OneTask, 1, 1, "20 episodes of 1 distinct task, of which training met 1"),
        (lambda: Unseeded(Field()), 20, 0, "20 unseen tasks"),
    ],
)
def test_a_result_says_how_many_tasks_there_were_and_whether_training_met_them(quick, make, distinct, met, said):
    results = quick(make)
    again = subgoal.evaluate(results["run"], env=make, parts=PARTS)
    assert (again["distinct_tasks"], again["tasks_met_in_training"]) == (distinct, met)
    assert wording.tested_on(results) == said


@pytest.mark.parametrize("says", [True, "optimal", 0.5])
def test_a_solvers_flag_does_not_hide_the_real_one(quick, says):
    make = partial(Solver, says, limit=4)
    results = quick(make)
    assert 0 < results["success_rate"] == plain_loop(results["run"], make()) < 0.6


def test_a_solvers_flag_alone_is_no_success(quick):
    assert "is no flag of success" in subgoal.check(lambda: Solver(flag=None)).errors[0]
    assert quick(lambda: Solver(flag=None, dense=False, limit=4))["success_rate"] < 0.6


def test_flags_that_disagree_are_refused():
    assert "--success-key" in subgoal.check(lambda: Solver(False)).errors[0]
    assert subgoal.check(lambda: Solver(False), success_key="is_success").ok


@pytest.mark.parametrize("settings", [{}, {"ends": True, "limit": 10**9}, {"ends": True, "flag": None}, {"limit": 120}])
def test_an_environment_that_resets_itself_is_refused(quick, settings):
    with pytest.raises((subgoal.InputError, subgoal.RunError), match="resets itself inside step"):
        quick(partial(SelfResetting, **settings))


@pytest.mark.parametrize("key", ["final_obs", "final_observation", "terminal_observation"])
def test_one_that_hands_on_its_last_observation_is_as_one_that_does_not_reset(quick, key):
    tasks = {"resetting": partial(SelfResetting, key, ends=True), "plain": partial(Field, ends=True)}
    runs = [quick(task, name, extras=True) for name, task in tasks.items()]
    one, other = (load_file(Path(results["run"], "checkpoint.safetensors"))["weights[gain]"] for results in runs)
    assert (one == other).all()
    assert runs[0]["mean_return"] == runs[1]["mean_return"]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (OneTask, "it is a OneTask"),
        (lambda: Field(limit=3), "its limit differs"),
        (lambda: Slowed(Field()), "other observations"),
    ],
)
def test_a_run_takes_no_other_environment_for_its_own(quick, tmp_path, other, cause):
    run = Path(quick(Field)["run"])
    before = {path: path.read_bytes() for path in run.glob("*.json")}
    for verb in (subgoal.evaluate, partial(subgoal.resume, steps=900)):
        with pytest.raises(subgoal.InputError, match=cause):
            verb(run, env=other, parts=PARTS)
    assert before == {path: path.read_bytes() for path in run.glob("*.json")}
    assert subgoal.evaluate(run, env="Field-v0", parts=PARTS)["success_rate"] == 1


class Slowed(gymnasium.ActionWrapper):
    def action(self, action):
        return np.float32([2.5, -10]) + (action - np.float32([2.5, -10])) / 8


def test_another_environment_can_be_tested_on_under_its_own_name(quick):
    results = subgoal.evaluate(quick(Field)["run"], test_env=partial(Field, limit=4), parts=PARTS)
    assert (results["test_env"], 0 < results["success_rate"] < 0.6) == ("toys:Field", True)


def test_a_run_of_format_1_takes_no_other_environment_either():
    with pytest.raises(subgoal.InputError, match="not the environment that the run trained on"):
        subgoal.evaluate(Path(__file__).parents[2] / "stored/format-1/gym", env=OneTask)


@pytest.mark.parametrize(("typed", "length"), [(None, 25), (5, 5), (40, 40)])
def test_a_step_limit_that_is_typed_replaces_the_registered_one(quick, tmp_path, typed, length):
    run = quick("LimitedField-v0", gym={"step_limit": typed})["run"]
    subgoal.evaluate(run, trajectories=tmp_path / "out.json", parts=PARTS)
    assert {len(each["states"]) - 1 for each in json.loads((tmp_path / "out.json").read_text())["episodes"]} == {length}


def test_global_generators_follow_our_seeds_and_are_left_as_they_were(quick):
    before = np.random.get_state()[1].tolist(), random.getstate()  # noqa: NPY002
    one, other = (quick(GloballyDrawn, name, extras=True) for name in ("one", "other"))
    assert one["mean_return"] == other["mean_return"]
    assert not any("repeat" in warning for warning in subgoal.check(GloballyDrawn).warnings)
    assert before == (np.random.get_state()[1].tolist(), random.getstate())  # noqa: NPY002


def test_what_was_typed_is_used_and_what_was_decided_is_stored(quick):
    typed = {"agent": {"entropy": -0.5, "view": "both", "updates_per_step": 0}, "subtask": {"patience": 7}}
    plain = {"agent": {"updates_per_step": 0}}
    for out, settings, used in (("typed", typed, ["both", -0.5]), ("plain", plain, ["local", 0.1])):
        results = quick(toys.Puck, out, method="her", steps=2400, gym={"test_tasks": 1}, **settings)
        resolved = stored(results, "resolved.json")
        agent = Run.open(results["run"]).environment.config.agent
        assert (
            [agent.view, agent.entropy] == [resolved["settings"]["agent"][name] for name in ("view", "entropy")] == used
        )
        assert resolved["decided"]["gym.object_goal"]
        assert (resolved["settings"]["subtask"]["patience"] == 7) == (out == "typed")


def test_settings_that_say_the_same_thing_must_agree(environment_of):
    with pytest.raises(subgoal.InputError, match=r"gym.instances and curriculum.robots"):
        environment_of(Field, settings={"curriculum": {"robots": 5}})
