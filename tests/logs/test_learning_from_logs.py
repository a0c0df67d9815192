"""Training on logs, through the public interface."""

from contextlib import closing

import numpy as np
import pytest
import toys
from log_files import WRITERS, episodes_of, write_npz
from safetensors.numpy import load_file

import subgoal
from subgoal import InputError
from subgoal.cli import main
from subgoal.commands.sweep.plan import what_changed
from subgoal.envs.family import Report
from subgoal.envs.gym.maker import Maker
from subgoal.runs.configure import configure
from subgoal.runs.creating import new_environment
from subgoal.runs.folder import RunFolder

EPISODES = episodes_of()
SMOKE = {"preset": "smoke", "progress": False, "gym": {"test_tasks": 20}}
LEARNS = SMOKE | {"offline": {"updates": 1500}}


class Untouchable(toys.Field):
    """It counts every step of every copy."""

    taken = 0

    def step(self, action):
        Untouchable.taken += 1
        return super().step(action)


def arrays(run):
    return {
        name: array.tobytes()
        for name, array in load_file(run / "checkpoint.safetensors").items()
        if "seconds" not in name
    }


def test_it_learns_with_no_step_in_training_and_a_stop_changes_nothing(tmp_path):
    counts = []
    settings = LEARNS | {"data": EPISODES, "offline": {"updates": 2500}, "evaluations": 1}
    results = subgoal.train(
        Untouchable, out=tmp_path / "a", on_metrics=lambda _: counts.append(Untouchable.taken), **settings
    )
    assert (results["env_steps"], counts[0]) == (0, counts[1])
    assert results["success_rate"] >= 0.9
    assert results["tasks_met_in_training"] is None
    subgoal.train(Untouchable, out=tmp_path / "b", on_metrics=lambda _: True, **settings)
    subgoal.resume(tmp_path / "b", env=Untouchable, progress=False)
    assert arrays(tmp_path / "a") == arrays(tmp_path / "b")
    assert subgoal.resume(tmp_path / "b", steps=400, env=Untouchable, progress=False)["env_steps"] == 400
    assert subgoal.report(tmp_path, tmp_path / "report")["unread"] == []


def test_every_format_gives_the_same_checkpoint(tmp_path):
    runs = []
    for number, data in enumerate([EPISODES[:8], *(write(EPISODES[:8], tmp_path) for write in WRITERS)]):
        subgoal.train(toys.Field, data=data, out=tmp_path / str(number), **SMOKE | {"gym": {"test_tasks": 1}})
        runs.append(arrays(tmp_path / str(number)))
    assert all(run == runs[0] for run in runs)


def test_the_agent_keeps_to_the_actions_that_the_logs_tried(tmp_path):
    """These robots never used more than a third of the range."""
    gentle = episodes_of(share=0.3)
    widest = []
    for cloning in (2.0, 0.0):
        subgoal.train(
            toys.Field, data=gentle, out=tmp_path / str(cloning), **SMOKE, offline={"updates": 1500, "cloning": cloning}
        )
        policy = subgoal.load(tmp_path / str(cloning))
        tasks = [{"observation": [2, 2], "achieved_goal": [2, 2], "desired_goal": [x, 2]} for x in (1, 3)]
        widest.append(max(abs(policy.act(task)[0] - 2.5) / 2.5 for task in tasks))
    assert widest[0] < 0.5 < widest[1]


def test_with_no_environment_it_trains_plans_and_exports_and_claims_no_success(tmp_path, capsys):
    run, data = tmp_path / "run", write_npz(EPISODES, tmp_path)
    flags = ["--data", str(data), "--goal-columns", "0", "1", "--tolerance", "0.3", "--preset", "smoke"]
    assert main(["train", *flags, "--extras", "--out", str(run)]) == 0
    assert "no success rate" in capsys.readouterr().out
    data.unlink()
    results = subgoal.evaluate(run)
    assert (results["success_rate"], results["held_out"]["episodes"]) == (None, 3)
    assert results["held_out"]["routes_found"] > 0
    assert subgoal.load(run).plan([1, 1], [3, 3]).status == "ok"
    assert (run / "pictures/places.png").exists()
    subgoal.export(run, tmp_path / "export")
    assert str(tmp_path) not in (tmp_path / "export/manifest.json").read_text()
    with pytest.raises(InputError, match="no environment to take them in"):
        subgoal.resume(run, steps=100)


@pytest.mark.parametrize("trusted", [False, True])
def test_an_unmarked_reset_is_no_edge(trusted, tmp_path):
    """The robot is always put back from the end of one corridor to the start of another."""
    x = np.tile(np.linspace(0, 3, 16), 2)
    observations = np.tile(np.stack([x, np.repeat([0, 3], 16)], 1), (10, 1))
    data = [{"observations": observations, "actions": np.random.default_rng(0).uniform(-1, 1, (319, 2))}]
    settings = {
        "data": data,
        "goal_columns": (0, 1),
        "tolerance": 0.3,
        "preset": "smoke",
        "offline": {"jumps": trusted},
    }
    assert subgoal.check(**settings).facts.get("jumps") == (None if trusted else 19)
    subgoal.train(out=tmp_path, progress=False, **settings)
    policy = subgoal.load(tmp_path)
    assert policy.plan([0.5, 0], [2.5, 0]).status == "ok"
    assert policy.plan([0.5, 0], [2.5, 3]).status == ("ok" if trusted else "no_route")


def test_a_key_and_discrete_actions_are_learned_from_demonstrations(tmp_path):
    """The episodes are lists of the environment's own observations."""
    env, rng, episodes = toys.Buttons(), np.random.default_rng(0), []
    for seed in range(30):
        seen, actions, over = [env.reset(seed=10**6 + seed)[0]], [], False
        while not over:
            way = seen[-1]["desired_goal"] - seen[-1]["achieved_goal"] if seen[-1]["observation"][3] else [-1, 0]
            move = (np.sign(way) + rng.normal(0, 0.8, 2)).round().clip(-1, 1)
            actions.append(int(10 + 3 * (move[0] + 1) + move[1] + 1))
            observation, _, terminated, truncated, _ = env.step(actions[-1])
            seen.append(observation)
            over = terminated or truncated
        episodes.append({"observations": seen, "actions": actions})
    results = subgoal.train(toys.Buttons, data=episodes, out=tmp_path, **LEARNS)
    assert results["place"]["modes"] == [3]
    assert results["success_rate"] >= 0.85


@pytest.mark.parametrize("method", ["gcbc", "gciql", "crl", "hiql"])
def test_a_baseline_learns_from_demonstrations(method, tmp_path):
    agent = {"learning_rate": 3e-3, "discount": 0.9, "batch": 64, "target_rate": 0.05}
    data = episodes_of(count=200, steps=15, noise=1.0)
    results = subgoal.train(toys.Field, method=method, data=data, out=tmp_path, agent=agent, **LEARNS)
    assert results["env_steps"] == 0
    assert results["success_rate"] >= 0.7
    assert subgoal.evaluate(tmp_path, env=toys.Field)["success_rate"] == results["success_rate"]


def test_crl_also_learns_online(tmp_path):
    agent = {"learning_rate": 3e-3, "discount": 0.9, "batch": 64, "updates_per_step": 0.25}
    assert (
        subgoal.train(toys.Field, method="crl", steps=6400, out=tmp_path, agent=agent, **SMOKE)["success_rate"] >= 0.6
    )


def test_ogbench_is_tested_on_each_of_its_five_tasks_in_turn():
    given = configure("pointmaze-medium-v0", steps=400)
    with closing(new_environment(given, given.task, Report())) as environment:
        config = environment.config
    env = Maker.of(config.task, config)()
    tasks = [env.reset(seed=config.seed_of_test(number)) and env.unwrapped.cur_task_id for number in range(10)]
    assert (tasks, config.gym.test_tasks, env.get_wrapper_attr("tolerance")) == ([1, 2, 3, 4, 5] * 2, 250, 1)
    seen, _ = env.reset(seed=3)
    assert np.array_equal(seen["desired_goal"], env.unwrapped.cur_goal_xy)


def test_more_steps_than_the_replay_holds_are_thinned_and_it_is_said():
    report = subgoal.check(toys.Field, data=EPISODES, agent={"replay": 500})
    assert any("uses 500 of the 1,800 steps" in warning for warning in report.warnings)


def wild(episodes):
    return [episodes[0], episodes[1] | {"actions": episodes[1]["actions"] + np.eye(30, 2, -3)[:, :1] * 9}]


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [
        (toys.Field, {"data": wild(EPISODES)}, "episode 1, step 3: number 0 of the action .* out of .* bounds"),
        (toys.Vault, {"data": EPISODES}, "the logs' observations have 2 numbers"),
        (toys.Field, {"data": EPISODES, "goal_columns": (0, 2)}, "goal_columns names number 2"),
        (toys.Field, {"data": EPISODES, "env_kwargs": {"dense": True}}, "--tolerance"),
        (toys.Field, {"data": EPISODES, "method": "her"}, "data setting does not apply to her"),
        (toys.Field, {"data": EPISODES, "method": "hiql", "steps": 5}, "hiql learns from logs alone"),
        (toys.Field, {"data": EPISODES, "preset": "paper"}, "needs the default planner"),
        (toys.Field, {"method": "gcbc"}, "gcbc needs --data"),
        (toys.Field, {"steps": 0}, "there is no --data"),
        (toys.Field, {"goal_columns": (0, 1)}, "names its own goals"),
        ("maze-point", {"data": EPISODES}, "does not apply to maze-point"),
        (None, {"data": EPISODES, "goal_columns": (0, 1)}, "--tolerance"),
        (None, {"data": EPISODES, "tolerance": 0.3}, "--goal-columns"),
        (None, {"data": "nowhere.npz", "tolerance": 0.3}, "cannot read nowhere.npz"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(task, settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        subgoal.train(task, out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_a_sweep_notices_that_its_logs_have_changed(tmp_path):
    data = write_npz(EPISODES[:8], tmp_path)
    settings = {"data": data, "goal_columns": (0, 1), "tolerance": 0.3, "preset": "smoke"}
    subgoal.train(out=tmp_path / "run", progress=False, **settings)
    folder, config = RunFolder(tmp_path / "run"), configure("logs", **settings)
    assert what_changed(folder, config) is None
    write_npz(EPISODES[1:9], tmp_path)
    assert what_changed(folder, config).startswith("other logs")
