"""The default method on Gymnasium tasks, through the public interface."""

import json
import runpy
from functools import partial
from pathlib import Path

import own_parts
import pytest
from safetensors.numpy import load_file
from toys import Buttons, Field, Optioned, Vault

import subgoal
from subgoal.cli import main
from subgoal.envs.episodes import success_rate
from subgoal.envs.gym.deciding import in_force
from subgoal.envs.gym.measures import Measures
from subgoal.runs.configure import configure
from subgoal.runs.folder import RunFolder
from subgoal.runs.run import Run

SMALL = {
    "agent": {"width": 64},
    "planner": {"width": 64, "updates": 50},
    "gym": {"test_tasks": 20, "action_share": 1.0},
}
SMALL |= {"evaluations": 1, "round_steps": 1600, "progress": False}


@pytest.fixture(scope="module")
def vault(shared):
    settings = SMALL | {"steps": 16_000, "curriculum": {"imitation": 0.14}}  # so that it earns the far head a lesson
    return shared("vault", lambda out: subgoal.train(Vault, out=out, extras=True, **settings))


def test_it_fetches_the_key_with_search_with_the_network_and_alone(vault):
    results = json.loads((vault / "results.json").read_text())
    assert results["success_by_planner"]["full"] >= 0.95
    assert results["success_by_planner"]["policy"] >= 0.85
    assert results["success_by_planner"]["none"] >= 0.7
    with Run.open(vault, Vault) as run:
        near_head = run.policy("none", run.weights()._replace(far=()))
        assert success_rate(run.environment.score(near_head, final=True)) <= 0.3
    assert results["place"]["modes"] == results["place"]["numbers"] == [3]
    assert "diagnosis" not in results
    assert (vault / "pictures/places.png").exists()


def test_a_plan_to_where_no_robot_has_been_is_a_guess(vault, capsys):
    assert subgoal.load(vault).plan((3, 1), (5.5, 1)).status == "ok"
    assert main(["plan", str(vault), "--start", "3", "1", "--goal", "5.5", "9"]) == 0
    assert "This is a guess" in capsys.readouterr().out


def test_an_export_takes_the_same_discrete_actions(vault, tmp_path):
    assert subgoal.export(vault, tmp_path / "out", env=Vault)["largest_difference"] == 0
    runner = runpy.run_path(str(tmp_path / "out/runner.py"))["Runner"](tmp_path / "out")
    assert Vault().action_space.contains(runner.act(Vault().reset(seed=0)[0]))


@pytest.mark.parametrize("method", ["copilot", "her", "ppo"])
def test_a_discrete_action_is_an_int(method, tmp_path):
    subgoal.train(Buttons, method=method, preset="smoke", out=tmp_path, progress=False)
    action = subgoal.load(tmp_path).act(Buttons().reset(seed=0)[0])
    assert type(action) is int
    assert Buttons().action_space.contains(action)


def test_a_batch_acts_as_single_policies_do(vault):
    envs = [Vault() for _ in range(3)]
    singles = [subgoal.load(vault) for _ in envs]
    batch = subgoal.load(vault).batch(len(envs))
    seen = [env.reset(seed=seed)[0] for seed, env in enumerate(envs)]
    for step in range(16):
        if step == 8:
            seen[1] = envs[1].reset(seed=7)[0]
            singles[1].reset()
            batch.reset([False, True, False])
        actions = batch.act({key: [each[key] for each in seen] for key in seen[0]})
        assert actions.tolist() == [policy.act(each).tolist() for policy, each in zip(singles, seen, strict=True)]
        assert batch.status.tolist() == [policy.status for policy in singles]
        seen = [env.step(action)[0] for env, action in zip(envs, actions, strict=True)]
    with pytest.raises(subgoal.InputError, match="first axis of 3"):
        batch.act(seen[0])
    with pytest.raises(subgoal.InputError, match="mask over the 3"):
        batch.reset([5])


def test_a_run_starts_from_the_agent_and_the_scales_of_another(vault, tmp_path):
    frozen = SMALL | {"agent": {"updates_per_step": 0.0}, "planner": {"updates": 0}}
    subgoal.train(Vault, from_run=vault, out=tmp_path / "new", steps=3200, seed=1, **frozen)
    runs = [Run.open(run) for run in (vault, tmp_path / "new")]
    assert runs[0].environment.measures.sense_scale == runs[1].environment.measures.sense_scale
    assert (runs[0].weights().actor.weights[0] == runs[1].weights().actor.weights[0]).all()
    with pytest.raises(subgoal.InputError, match="same spaces"):
        subgoal.train(Field, from_run=vault, out=tmp_path / "other", steps=3200)


@pytest.mark.parametrize(
    ("make", "cause"), [(partial(Vault, key=False), "goal_unseen"), (partial(Vault, 8), "time_limit")]
)
def test_a_failed_run_says_why(make, cause, tmp_path):
    settings = SMALL | {"planner": {"updates": 0}}
    assert subgoal.train(make, out=tmp_path, steps=4800, **settings)["diagnosis"]["cause"] == cause


def test_an_agent_that_cannot_follow_good_plans_is_blamed(tmp_path):
    settings = SMALL | {"planner": {"updates": 0}, "agent": {"updates_per_step": 0.0}}
    results = subgoal.train(
        partial(Field, limit=200),
        out=tmp_path,
        steps=12_800,
        **settings | {"gym": {"test_tasks": 20, "step_limit": 60, "action_share": 1.0}},
    )
    assert results["diagnosis"]["cause"] == "agent"


def test_tests_take_their_own_options_and_environment(quick):
    assert quick(Field, "plain")["success_rate"] == 1
    results = quick(Field, "short", test_env=partial(Field, limit=4))
    assert results["success_rate"] < 0.6
    own = {"env": Field, "parts": [own_parts.Inverse]}
    with pytest.raises(subgoal.InputError, match="--test-env"):
        subgoal.resume(results["run"], steps=900, **own)
    assert subgoal.resume(results["run"], steps=900, test_env=partial(Field, limit=4), **own)["success_rate"] < 0.6
    assert quick(Optioned, "options", test_options={"limit": 4})["success_rate"] < 0.6


def test_a_resumed_run_that_stops_at_the_same_round_ends_with_the_same_graph(tmp_path):
    for out in ("one", "other"):
        subgoal.train(
            Vault, preset="smoke", out=tmp_path / out, on_metrics=lambda row: row["rounds"] == 2, progress=False
        )
        subgoal.resume(tmp_path / out, env=Vault, progress=False)
    one, other = (load_file(Path(tmp_path, out, "checkpoint.safetensors")) for out in ("one", "other"))
    assert all((one[name] == other[name]).all() for name in one if name.startswith("weights"))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"planner": {"place": [9]}}, "the observation has 4"),
        ({"planner": {"place": [3], "directed": False}}, "for directed plans"),
        ({"subtask": {"replan": False}}, "does not apply to places"),
        ({"planner": {"neighbours": 5}}, "does not apply to places"),
        ({"curriculum": {"driven": 3}}, "does not apply to places"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(settings, cause, tmp_path):
    with pytest.raises(subgoal.InputError, match=cause):
        subgoal.train(Vault, preset="smoke", out=tmp_path, **settings)


@pytest.mark.parametrize(
    ("ranges", "tolerance", "places"),
    [([900] * 3, 2, True), ([40, 40, 4, 4], 1.5, True), ([40] * 7, 3, False), ([55, 10, 3, 3], 0.4, False)],
    ids=["few numbers", "few cells", "an arm", "parking"],
)
def test_places_serve_a_goal_of_any_size_whose_cells_robots_can_visit(vault, ranges, tolerance, places):
    size = len(ranges)
    goals = {"extent": [each + 13 for each in ranges], "step": [1] * size, "wraps": [False] * size}
    measures = RunFolder(vault).measures(Measures).model_copy(update=goals | {"tolerance": tolerance, "spacing": 3})
    assert in_force(configure("toys:Vault"), measures).planner.directed == places
