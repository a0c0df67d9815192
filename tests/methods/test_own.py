"""Whole methods and agents of the user's own."""

import shutil
from pathlib import Path

import numpy as np
import own_parts
import pytest
import td3
import toys

import subgoal
from subgoal.cli import main


class Silent(own_parts.Inverse):
    def act(self, state, seen, noise):
        return np.zeros(3)


def test_a_method_gets_the_loop_checkpoints_tests_sweeps_and_the_report(tmp_path):
    shutil.copy(own_parts.__file__, tmp_path)
    (tmp_path / "sweep.toml").write_text(
        'tasks = ["maze-point"]\nmethods = ["own_parts:Inverse"]\nsettings = { preset = "smoke", map = "room.txt" }'
    )
    (tmp_path / "room.txt").write_text("...\n...\n")
    (outcome,) = subgoal.sweep(tmp_path / "sweep.toml", out=tmp_path / "runs")["runs"]
    assert outcome["success_rate"] == 1
    assert main(["eval", outcome["run"]]) == 2
    assert subgoal.resume(outcome["run"], steps=2000, parts=[own_parts.Inverse])["env_steps"] == 2000
    assert "own_parts:Inverse" in Path(subgoal.report(tmp_path / "runs", tmp_path / "report")["page"]).read_text()


def test_td3_learns_as_our_methods_agent_and_resumes(tmp_path):
    agent = {"kind": td3.TD3, "updates_per_step": 0.5, "options": {"exploration": 0.5}}
    settings = {"preset": "smoke", "steps": 3600, "evaluations": 1, "gym": {"test_tasks": 20}, "out": tmp_path}
    assert subgoal.train(toys.Field, agent=agent, on_metrics=lambda _: True, **settings)["success_rate"] < 0.7
    assert subgoal.resume(tmp_path, env=toys.Field, parts=["td3:TD3"])["success_rate"] >= 0.9
    with pytest.raises(subgoal.InputError, match="--parts td3:TD3"):
        subgoal.load(tmp_path)
    with pytest.raises(subgoal.InputError, match="an agent of ours"):  # or that run would choose an import
        subgoal.train("maze-point", from_run=tmp_path)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "nowhere:Method"}, "cannot make nowhere:Method"),
        ({"method": own_parts.Pace}, "has no act method"),
        ({"method": Silent}, "must return 2 finite numbers"),
        ({"method": "her", "agent": "dqn"}, "agent.kind cannot be 'dqn'"),
    ],
)
def test_one_that_breaks_the_protocol_is_named(quick, settings, cause):
    with pytest.raises((subgoal.InputError, subgoal.RunError), match=cause):
        quick(toys.Field, **settings)
