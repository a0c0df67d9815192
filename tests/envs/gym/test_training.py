import csv
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import own_parts
import pytest
import toys
from PIL import Image
from safetensors.numpy import load_file
from toys import Field

import subgoal
from subgoal.cli import main


@pytest.fixture(scope="module")
def field_run(shared):
    settings = {"preset": "smoke", "steps": 12_000, "agent": {"updates_per_step": 0.5}}
    return shared("field", lambda out: subgoal.train("toys:Chatty", out=out, **settings))


def test_it_learns_and_reports_both_kinds_of_success(field_run, capsys):
    assert main(["eval", str(field_run), "--env", "toys:Chatty", "--episodes", "20", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    assert results["success_rate"] >= results["final_success_rate"] >= 0.8
    assert -20 < results["mean_return"] < 0
    assert (results["env_steps"], results["collision_checks"]) == (12_000, 0)


def test_landmarks_that_were_visited_lead_to_the_goal(tmp_path):
    """The agent is that of a stored run, and the landmarks are new."""
    stored = Path(__file__).parents[2] / "stored/format-2/landmarks"
    settings = {"from_run": stored, "steps": 12_800, "round_steps": 1600, "gym": {"test_tasks": 20}, "evaluations": 1}
    results = subgoal.train(toys.Screen, out=tmp_path, planner={"updates": 0}, progress=False, **settings)
    assert len(load_file(tmp_path / "checkpoint.safetensors")["weights.planner.roadmap.landmarks"]) > 20
    assert results["success_rate"] >= 0.85


def test_a_loaded_policy_acts_in_the_environments_units_and_follows_a_new_goal(field_run):
    env, policy = Field(), subgoal.load(field_run)
    observation, _ = env.reset(seed=1)
    for goal in ([3.5, 3.5], [0.5, 1.0]):
        env.goal = observation["desired_goal"] = np.array(goal)
        for _ in range(40):
            observation, *_, info = env.step(policy.act(observation))
        assert (info["success"], policy.status) == (True, "arrived")
    assert policy.plan([0.5, 0.5], [3.5, 3.5]).waypoints[[0, -1]].ravel() == pytest.approx(
        [0.5, 0.5, 3.5, 3.5], abs=1e-3
    )


def test_a_goal_that_no_place_joins_is_aimed_at_straight(field_run):
    policy = subgoal.load(field_run)
    action = policy.act({"observation": [2, 2], "achieved_goal": [2, 2], "desired_goal": [30, 2]})
    assert (policy.plan([2, 2], [30, 2]).status, policy.status) == ("guess", "moving")
    assert action[0] > 4


def test_a_run_imports_nothing_by_itself(field_run):
    script = """
import sys, subgoal
subgoal.load(sys.argv[1]).act(dict.fromkeys(["observation", "achieved_goal", "desired_goal"], [1, 1]))
try:
    subgoal.evaluate(sys.argv[1])
except subgoal.InputError as error:
    print(error, {"toys", "jax", "mujoco"} & set(sys.modules))
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script, field_run], text=True, cwd=Path(toys.__file__).parent
    )
    assert (
        printed == "this run trained on your own code, toys:Chatty; name it again with --env (env= in Python) set()\n"
    )


def test_show_films_where_it_can_and_draws_anyway(field_run, capsys):
    assert [path.name for path in subgoal.show(field_run, env=lambda: toys.Chatty())] == [
        "curve.png",
        "paths.png",
        "tree.png",
        "places.png",
    ]
    assert "No video" in capsys.readouterr().err
    with Image.open(subgoal.show(field_run, env=toys.Chatty)[-1]) as video:
        assert (video.size, video.n_frames > 1) == ((41, 41), True)


@pytest.mark.parametrize(
    ("fault", "cause"), [("crash", "died with exit code 9"), ("nan", "NaN or infinity in its observation")]
)
def test_a_failing_simulator_leaves_its_cause_and_a_checkpoint_that_resumes(tmp_path, fault, cause):
    def sabotage(metrics):
        if metrics["rounds"] == 3:  # no test is due, so this round is not yet saved
            (tmp_path / fault).touch()

    settings = {"env_kwargs": {"fault": str(tmp_path / fault)}, "gym": {"workers": 1}, "evaluations": 1}
    with pytest.raises(subgoal.RunError, match=cause):
        subgoal.train("Field-v0", preset="smoke", out=tmp_path / "run", on_metrics=sabotage, **settings)
    (tmp_path / fault).unlink()
    rounds = []
    assert (
        subgoal.resume(tmp_path / "run", on_metrics=lambda metrics: rounds.append(metrics["rounds"]))["env_steps"]
        == 1600
    )
    stored = load_file(tmp_path / "run/checkpoint.safetensors")
    pose, next_pose, later = (
        stored[f"state.agent.replay.rows.{name}"][:1400] for name in ("pose", "next_pose", "later")
    )
    assert rounds == [4]
    assert abs(next_pose - pose).max() <= 0.2001  # no episode from before the failure runs into one from after it
    assert (next_pose[:-1] == pose[1:])[later[:-1] > 0].all()


def test_one_copy_is_enough_and_every_step_of_training_is_counted(tmp_path):
    class Counting(Field):
        trained = 0

        def reset(self, *, seed=None, options=None):
            self.training = seed >= 2**20
            return super().reset(seed=seed)

        def step(self, action):
            self.trained += self.training
            return super().step(action)

    only = Counting(limit=10**9)
    results = subgoal.train(lambda: only, preset="smoke", gym={"step_limit": 300}, out=tmp_path)
    assert only.trained == results["env_steps"] == 1600


def test_the_same_seed_gives_the_same_run_however_often_it_is_tested(tmp_path):
    for evaluations in (1, 4):
        subgoal.train(Field, preset="smoke", evaluations=evaluations, out=tmp_path / str(evaluations))
    one, other = (load_file(tmp_path / name / "checkpoint.safetensors")["weights.actor.weights.0"] for name in "14")
    assert (one == other).all()


def test_workers_serve_an_id_registered_in_a_script_without_a_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        Path(toys.__file__).read_text()
        + """
import subgoal
gymnasium.register("Mine-v0", "__main__:Field", max_episode_steps=20)
for task in ("Mine-v0", lambda: gymnasium.make("Mine-v0")):
    print(subgoal.train(task, method="own_parts:Inverse", preset="smoke", steps=200, gym={"workers": 1})["run"])
"""
    )
    shutil.copy(own_parts.__file__, tmp_path)
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    assert printed == "runs/Mine-v0\nruns/__main__-lambda\n"


def test_the_example_runs(tmp_path, capsys):
    import rooms

    rooms.main(preset="smoke", steps=400, out=tmp_path)
    assert "of unseen tasks solved" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "code"), [("check toys:Chatty", 0), ("check CartPole-v1", 2), ("check Field-v0 --env-kwargs '[1]'", 2)]
)
def test_check_gives_its_verdict_as_json_and_an_exit_code(command, code, capsys):
    assert main([*shlex.split(command), "--json"]) == code
    assert json.loads(capsys.readouterr().out)["ok"] == (code == 0)


def test_the_metrics_show_what_the_agent_learns(field_run):
    *_, last = csv.DictReader((field_run / "metrics.csv").read_text().splitlines())
    assert -20 < float(last["mean_return"]) < 0
    assert float(last["actor_loss"]) == pytest.approx(-float(last["mean_q"]), abs=1.5)
    assert float(last["mean_q"]) < -0.5
