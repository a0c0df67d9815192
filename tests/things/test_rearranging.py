import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import tabletop
from PIL import Image

import subgoal
from subgoal.cli import main
from subgoal.learning.moves.skill import Play, holding_still
from subgoal.planning.moves.model import Miss, MoveModel
from subgoal.planning.moves.planner import MovePlanner
from subgoal.runs.run import Run

TOWER = [3, 3, -1, 1, 1, 1, 3, 1, 5]
MOVED = [5, 1, 5, 3, 5, 5]
HUMBLE = Path(__file__).parents[2] / ".venv/humble/bin/python"


def solves(policy, seed, meddle=lambda table, step: None, table="Hanoi"):
    env = gymnasium.make(f"{table}-v0")
    seen, _ = env.reset(seed=seed)
    policy.reset()
    for step in range(tabletop.STEPS):
        meddle(env.unwrapped, step)
        seen, *_, info = env.step(policy.act(seen["observation"], seen["desired_goal"]))
        if info["success"]:
            return True
    return False


def test_the_towers_are_solved_from_play_and_not_without_search(hanoi):
    assert json.loads((hanoi / "results.json").read_text())["success_rate"] >= 0.9
    assert subgoal.evaluate(hanoi, planner="policy")["success_rate"] <= 0.6


def test_a_plan_is_the_shortest_and_keeps_rules_that_differ_between_things_of_one_shape(hanoi):
    plan = subgoal.load(hanoi).plan(TOWER, MOVED)
    pegs = plan.waypoints[:, ::2] // 2
    assert (plan.status, len(plan.moves)) == ("ok", 7)
    assert (np.diff(pegs, axis=0) != 0).argmax(1).tolist() == [0, 1, 0, 2, 0, 1, 0]
    assert plan.waypoints[[0, -1]] == pytest.approx(np.array([TOWER[3:], MOVED]), abs=0.35)
    assert subgoal.load(hanoi).plan(TOWER, [0, 0, 1, *MOVED]).waypoints.shape == (8, 9)


def test_a_flag_that_a_move_needs_is_set_first_and_put_back(gate):
    plan = subgoal.load(gate).plan([3, 3, -1, 1, 3, 2, 5, 0], [3, 3, -1, 5, 3, 2, 5, 0])
    assert [move.split()[0] for move in plan.moves] == ["switch", "move", "switch"]
    assert sum(solves(subgoal.load(gate), seed, table="Gate") for seed in range(5)) >= 4


def test_a_goal_that_no_move_leads_to_names_what_is_in_the_way(gate, capsys):
    start, goal = [3, 3, -1, 1, 3, 2, 5, 0], [2, 5.1, 2, 5, 0]
    policy = subgoal.load(gate)
    policy.act(start, goal)
    assert policy.status == "no_route"
    assert policy.obstacle == policy.plan(start, goal).obstacle
    assert main(["plan", str(gate), "--start", *map(str, start), "--goal", *map(str, goal)]) == 1
    assert "in the way is thing" in capsys.readouterr().err
    with pytest.raises(
        subgoal.InputError, match="whole observation of 8 numbers, or the 5 of them that count; it has 4"
    ):
        policy.act(start, goal[:4])


def test_things_that_the_goal_leaves_out_are_moved_out_of_the_way(hanoi):
    planner = subgoal.load(hanoi).planner
    things = planner.things._replace(near=planner.things.near * (np.arange(9) >= 7))
    plan = MovePlanner(MoveModel(things, planner.model.weights), "full")(
        np.array(TOWER, float), np.array([0, 0, 0, *MOVED], float)
    )
    assert [step.move for step in plan.steps] == [0, 1, 0, 2]
    assert np.isfinite(plan.cost)


def test_a_robot_that_starts_at_its_goal_has_arrived_at_once(hanoi):
    policy = subgoal.load(hanoi)
    policy.act(TOWER, TOWER)
    assert policy.status == "arrived"
    assert policy.plan(TOWER, TOWER).waypoints.shape == (2, 9)


def test_the_command_prints_moves_in_words(hanoi, capsys):
    assert main(["plan", str(hanoi), "--start", *map(str, TOWER), "--goal", *map(str, MOVED)]) == 0
    assert "  1. move thing 1 (observation[3-4]) to (5.0" in capsys.readouterr().out


def test_it_recovers_when_a_thing_is_knocked_out_of_its_hand(gate):
    def knock(table, step):
        if table.held is not None and step < 40:
            table.places[table.held], table.held, table.grip = table.origin, None, -1.0

    assert sum(solves(subgoal.load(gate), seed, knock, "Gate") for seed in range(5)) >= 4


def test_a_move_that_keeps_failing_gives_way_to_another_plan(hanoi):
    planner = subgoal.load(hanoi).planner
    start, goal = np.array(TOWER, float), np.array([3, 3, -1, 5, 1, 1, 3, 1, 5.0])
    (straight,) = planner(start, goal).steps
    miss = Miss(straight, planner.things.arrangement(start), budged=True)
    assert len(planner(start, goal, [miss]).steps) == 1
    assert [step.move for step in planner(start, goal, [miss] * 3).steps] == [0, 0]


def test_a_robot_that_has_arrived_leaves_things_be(hanoi):
    policy, env = subgoal.load(hanoi), gymnasium.make("Hanoi-v0")
    seen, _ = env.reset(seed=3)
    for _ in range(400):
        seen, *_, info = env.step(policy.act(seen))
    assert (policy.status, policy.moves, info["success"]) == ("arrived", (), True)


def test_a_robot_that_is_told_where_to_be_holds_still_at_its_own_pose(hanoi):
    with Run.open(hanoi) as run:
        things, logs = run.environment.things, run.environment.logs()
    told = Play(logs.observations, np.roll(logs.observations[:, :2], -1, 0) / 6, logs.last)
    weights = holding_still(things, told, np.flatnonzero(~logs.last))
    assert things.scaled(np.array(TOWER), things.robot) @ weights[:-1] + weights[-1] == pytest.approx(
        [0.5, 0.5], abs=0.01
    )


def test_practice_takes_its_steps_and_the_prices_follow(hanoi, tmp_path):
    run = shutil.copytree(hanoi, tmp_path / "run")
    rounds = []
    results = subgoal.resume(run, steps=1501, on_metrics=rounds.append, progress=False)
    before, after = (subgoal.load(each).planner.model.prices for each in (hanoi, run))
    assert results["env_steps"] == 1501
    assert results["success_rate"] >= 0.9
    assert rounds[-1]["move_success"] > 0.7
    assert (before != after).any()


def test_an_export_solves_the_towers_without_jax(hanoi, tmp_path):
    subgoal.export(hanoi, tmp_path / "policy")
    runner = runpy.run_path(str(tmp_path / "policy/runner.py"))["Runner"]()
    assert solves(runner, 1)
    assert len(runner.plan(TOWER, MOVED).moves) == 7
    python = HUMBLE if HUMBLE.exists() else sys.executable
    assert subprocess.run([python, "-I", tmp_path / "policy/runner.py"]).returncode == 0


def test_show_draws_the_things_and_films_an_episode_beside_its_moves(hanoi, tmp_path):
    run = shutil.copytree(hanoi, tmp_path / "run")
    measures = json.loads((run / "environment.json").read_text())
    (run / "environment.json").write_text(json.dumps(measures | {"step_limit": 4}))
    assert {path.name for path in subgoal.show(run)} >= {"things.png", "episode.gif"}
    assert Image.open(run / "pictures/episode.gif").n_frames > 1


def test_a_baseline_is_told_which_numbers_count(logs_of, tmp_path):
    settings = {"preset": "smoke", "progress": False, "gym": {"step_limit": 10}}
    subgoal.train("Sort-v0", data=logs_of("Sort", 10), method="gcbc", out=tmp_path, **settings)
    decided = json.loads((tmp_path / "resolved.json").read_text())["decided"]
    assert decided["goal_columns"] == [3, 4, 5, 6, 7, 8]
    assert subgoal.load(tmp_path).act(TOWER, MOVED).shape == (3,)
