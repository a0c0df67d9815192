"""Settings are used as given, and statuses, counts and diagnoses say what is so."""

import json
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import own_parts
import pytest
import toys
from gymnasium.spaces import Box, Discrete
from log_files import episodes_of, write_npz
from toys import Field, Vault

import subgoal
from subgoal.cli import main
from subgoal.runs.run import Run

STORED = Path(__file__).parents[2] / "stored/format-2"
SMOKE = {"preset": "smoke", "progress": False}
SCREEN = {"from_run": STORED / "places", "steps": 800, "planner": {"updates": 0}} | SMOKE


class Tighter(toys.Screen):
    def compute_reward(self, achieved_goal, desired_goal, info):
        return (np.linalg.norm(achieved_goal - desired_goal, axis=-1) <= 0.1) - 1.0

    def step(self, action):
        seen, reward, _, late, _ = super().step(action)
        return seen, reward, reward == 0, late, {"success": reward == 0}


def arrival(run):
    environment = Run.open(run).environment
    return environment.world.tolerance * environment.world.space.step.max()


def test_what_is_typed_beside_from_stands(tmp_path):
    typed = {"subtask": {"passing": 1.25, "patience": 33}, "planner": {"spacing": 5.0, "updates": 0}, "tolerance": 0.2}
    subgoal.train(toys.Screen, out=tmp_path / "run", **SCREEN | typed)
    config = Run.open(tmp_path / "run").environment.config
    assert (config.subtask.passing, config.subtask.patience, config.planner.spacing) == (1.25, 33, 5)
    assert arrival(tmp_path / "run") == pytest.approx(0.2)
    with pytest.raises(subgoal.InputError, match="directed must be True"):
        subgoal.train(toys.Screen, out=tmp_path / "other", **SCREEN | {"planner": {"directed": False}})


def test_arriving_is_what_the_new_environment_says(tmp_path):
    subgoal.train(Tighter, out=tmp_path, **SCREEN)
    assert (arrival(STORED / "places"), arrival(tmp_path)) == pytest.approx((0.3, 0.1), rel=0.02)
    assert Run.open(tmp_path).environment.measures.step == Run.open(STORED / "places").environment.measures.step


class KeyAtHand(Vault):
    """The key lies two steps from every start, and episodes are long, so robots nearly always hold it."""

    def reset(self, **kwargs):
        super().reset(**kwargs)
        self.position[0] = 1.3
        return self.observe(), {}


def test_a_plan_does_not_take_the_key_to_be_held_unless_the_observation_says_so(tmp_path, capsys):
    settings = {"steps": 8000, "agent": {"updates_per_step": 0.25}, "planner": {"updates": 0}, "evaluations": 1}
    subgoal.train(partial(KeyAtHand, limit=400), out=tmp_path, **SMOKE | settings)
    policy, seen = subgoal.load(tmp_path), {"observation": [1.3, 1, 0, 1], "achieved_goal": [1.3, 1]}
    assert policy.plan((1.3, 1), (5.5, 1)).waypoints[:, 0].min() < 1.1
    assert policy.plan(seen, (5.5, 1)).waypoints[:, 0].min() > 1.2
    assert policy.plan(seen | {"desired_goal": (5.5, 1)}).waypoints[:, 0].min() > 1.2
    assert main(["plan", str(tmp_path), "--start", "1.3", "1", "0", "1", "--goal", "5.5", "1", "--json"]) == 0
    assert np.array(json.loads(capsys.readouterr().out)["waypoints"])[:, 0].min() > 1.2


class Crank(Field):
    """It observes a door that opens by degrees while it stands in the middle, and a number that never varies."""

    def __init__(self):
        super().__init__(limit=100)
        self.observation_space["observation"] = Box(0, 9, (4,), np.float64)

    def observe(self):
        self.door = (
            (self.door + 0.013 * self.position.sum() * (abs(self.position - 2).max() < 0.3)) if self.steps else 0
        )
        return super().observe() | {"observation": np.r_[self.position, self.door, 1]}


def test_a_number_that_seldom_changes_can_be_given_as_part_of_a_place(tmp_path):
    results = subgoal.train(Crank, out=tmp_path, steps=3200, planner={"place": [2, 3], "updates": 0}, **SMOKE)
    assert results["place"]["numbers"] == [2]
    assert "observation[3], which never varied" in results["warnings"][-1]


def hill():
    return subgoal.GoalWrapper(
        gymnasium.make("MountainCarContinuous-v0"), lambda seen: seen[:1], lambda *_: [0.5], 0.05
    )


@pytest.mark.parametrize("steps", [10_000, 40_000])
def test_a_car_that_needs_its_whole_throttle_gets_it_and_every_seed_measures_alike(steps):
    notes = [subgoal.check(hill, steps=steps, seed=seed).notes for seed in (0, 1)]
    assert notes[0] == notes[1]
    assert any(note.startswith("Action range used: 100%") for note in notes[0])


def test_an_environment_far_from_the_origin_is_sensed_as_one_near_it(environment_of):
    class Far(Field):
        def observe(self):
            return super().observe() | {"observation": self.position + 5e6}

    assert environment_of(Far).measures.sense_scale == pytest.approx(environment_of(Field).measures.sense_scale)


def statuses(policy, position, goal):
    """Of a robot that nothing moves."""
    seen = {"observation": position, "achieved_goal": position[:2], "desired_goal": goal}
    return [(policy.act(seen), policy.status)[1] for _ in range(1000)]


@pytest.mark.parametrize(
    ("run", "planner"), [("places", "none"), ("landmarks", "full"), ("gcbc", "full"), ("maze", "none")]
)
def test_a_robot_that_gets_nowhere_does_not_stay_moving(run, planner):
    position = [0.5, 0.5, *[0.5] * 8 * (run == "maze")]
    assert statuses(subgoal.load(STORED / run, planner=planner), position, [3.5, 2.5])[::999] == ["moving", "stuck"]


def test_with_no_route_the_status_says_so(tmp_path):
    episodes = [{"observations": np.linspace((0, y), (4, y), 41), "actions": np.full((40, 2), 0.5)} for y in (0, 9)]
    subgoal.train(data=episodes, goal_columns=(0, 1), tolerance=0.3, out=tmp_path, **SMOKE)
    said = statuses(subgoal.load(tmp_path), [1, 0], [3, 9])
    assert (said[0], set(said[50:])) == ("moving", {"no_route"})


def test_a_straight_line_that_nothing_vouches_for_is_a_guess(quick):
    policy = subgoal.load(quick(toys.Screen)["run"], parts=[own_parts.Inverse])
    assert policy.plan((1, 1), (3, 1)).status == "guess"
    assert subgoal.load(STORED / "landmarks", planner="none").plan((1, 1), (3, 1)).status == "guess"


class Layouts(toys.OneTask):
    """Its tasks differ only in what it observes."""

    def reset(self, *, seed=None, options=None):
        self.layout = np.random.default_rng(seed).random()
        return super().reset()

    def observe(self):
        return super().observe() | {"observation": np.array([self.layout, 0])}


def test_tasks_that_differ_only_in_the_observation_are_distinct(quick):
    results = quick(Layouts)
    assert (results["distinct_tasks"], results["tasks_met_in_training"]) == (20, 0)


def test_warnings_outlast_a_hidden_bar_json_and_a_resume(tmp_path, capsys):
    joined = [
        {
            name: np.concatenate([each[name] for each in episodes_of(6)])[: 180 + (name != "actions")]
            for name in ("observations", "actions")
        }
    ]
    results = subgoal.train(data=joined, goal_columns=(0, 1), tolerance=0.3, out=tmp_path / "run", **SMOKE)
    assert "of the steps jump" in results["warnings"][0]
    assert "Warning: " + results["warnings"][0] in capsys.readouterr().err
    assert main(["resume", str(tmp_path / "run"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["warnings"] == results["warnings"]


def test_a_test_environment_must_have_the_same_kind_of_action(quick):
    class Level(gymnasium.ActionWrapper):
        def __init__(self, space):
            super().__init__(Field())
            self.action_space = space

        def action(self, action):
            return np.float32(np.resize(action, 2) + np.array([2.5, -10]))

    with pytest.raises(subgoal.InputError, match=r"its actions are Discrete\(2\)"):
        quick(partial(Level, Box(-1, 1, (2,))), test_env=partial(Level, Discrete(2)))


def test_logs_that_lack_the_goal_are_not_told_to_train_longer(tmp_path):
    corner = [each | {"observations": each["observations"] / 4} for each in episodes_of(20)]
    settings = SMOKE | {"gym": {"test_tasks": 20}, "offline": {"updates": 1}}
    results = subgoal.train(Field, data=write_npz(corner, tmp_path), out=tmp_path / "run", **settings)
    assert results["diagnosis"]["said"].startswith("the logs never come near the goal")


@pytest.mark.parametrize(("make", "cause"), [(toys.Screen, "stops_short"), (partial(Field, limit=3), "time_limit")])
def test_a_baseline_is_told_what_its_episodes_show(quick, make, cause):
    assert quick(make)["diagnosis"]["cause"] == cause


def test_a_report_keeps_the_options_of_the_tests_to_itself(quick, tmp_path):
    subgoal.report(quick(toys.Optioned, test_options={"token": "hunter2"})["run"], tmp_path / "report")
    texts = [path.read_text(errors="ignore") for path in (tmp_path / "report").rglob("*.*")]
    assert (any("token" in text for text in texts), any("hunter2" in text for text in texts)) == (True, False)


def test_show_says_that_an_environment_does_not_render(tmp_path, capsys):
    subgoal.train("rooms:Rooms-v0", out=tmp_path, steps=400, gym={"step_limit": 20}, **SMOKE)
    subgoal.show(tmp_path, env="rooms:Rooms-v0")
    assert "No video: the environment does not render" in capsys.readouterr().err
