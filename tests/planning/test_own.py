import json
import sys

import numpy as np
import own_parts
import pytest

import subgoal
from subgoal.cli import main
from subgoal.runs.run import Run

NAMES = ["own_parts:Detour", "own_parts:Pace"]


class Forgetful(own_parts.Pace):
    def learn(self, state, attempts, rng):
        return {}


class Negative(own_parts.Pace):
    def cost(self, state, start, end):
        return -np.ones(len(start))


def test_parts_of_ones_own_train_resume_load_and_appear_in_a_report(hook_map, tmp_path, capsys):
    run, own = tmp_path / "run", {"cost": own_parts.Pace, "planner": {"kind": NAMES[0], "options": {"places": 30}}}
    subgoal.train("maze-point", preset="smoke", map=hook_map, maze={"step_limit": 40}, out=run, **own)
    assert main(["resume", str(run), "--steps", "2400", "--json", "--parts", *NAMES]) == 0
    assert json.loads(capsys.readouterr().out)["env_steps"] == 2400
    weights = Run.open(run, parts=NAMES).weights()
    assert (weights.planner["poses"].shape, weights.cost["pace"] > 1) == ((30, 2), True)
    policy = subgoal.load(run, parts=[own_parts.Detour, own_parts.Pace])
    plan = policy.plan([0.5, 0.5], [4.5, 0.5])
    assert (plan.status, len(plan.waypoints)) == ("ok", 3)
    assert plan.cost == pytest.approx(4 / 0.1125 * weights.cost["pace"], rel=0.05)
    assert policy.plan([0.5, 0.5], [5.5, 4.5]).status == "no_route"
    subgoal.report([run], tmp_path / "report")
    assert "planner.kind=own_parts:Detour" in (tmp_path / "report/report.html").read_text()


def test_a_run_never_imports_the_parts_that_it_names(smoke, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "planted.py").write_text("from own_parts import Pace\n")
    flags = f"--preset smoke --map {smoke[0]['map']} --maze.step-limit 9 --cost.kind planted:Pace --out run"
    assert main(["train", "maze-point", *flags.split()]) == 0
    assert "eval run --parts planted:Pace" in capsys.readouterr().out
    del sys.modules["planted"]
    for command in ("eval run", "resume run", "show run", "plan run --start 1 .5 --goal 2 .5", "export run --out x"):
        assert main(command.split()) == 2
    assert main(["report", "run"]) == 0
    assert "planted" not in sys.modules


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ({"cost": "nowhere:Pace"}, "cannot make nowhere:Pace"),
        ({"planner": own_parts.Pace}, "has no plan method"),
        ({"cost": Forgetful}, "must keep the names"),
        ({"cost": Negative}, "a number from 0 up"),
    ],
)
def test_a_part_that_breaks_the_protocol_is_named(smoke, tmp_path, part, cause):
    with pytest.raises((subgoal.InputError, subgoal.RunError), match=cause):
        subgoal.train(**smoke[0], out=tmp_path / "run", **part)
