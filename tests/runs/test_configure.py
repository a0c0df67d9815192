import json
from dataclasses import asdict

import pytest

from subgoal import InputError
from subgoal.config import Config, parse
from subgoal.config.presets import PRESETS
from subgoal.runs.configure import configure


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_survives_being_saved(preset):
    config = configure("maze-point", preset, agent={"width": 7})
    assert parse(json.loads(json.dumps(asdict(config))), Config) == config


def test_the_paper_preset_has_the_papers_numbers():
    config = configure("maze-point", "paper")
    agent, planner, curriculum = config.agent, config.planner, config.curriculum
    assert (config.steps, config.subtask.patience, config.maze.rays, config.final_rate) == (1_800_000, 25, 16, 1)
    assert (agent.width, agent.batch, agent.learning_rate, agent.replay) == (256, 200, 3e-4, 10**6)
    assert (agent.discount, agent.target_rate, agent.updates_per_step, agent.hindsight) == (0.99, 0.005, 1, 0)
    assert (planner.depth, planner.clip, config.maze.removed) == (5, 0.2, 0.5)
    assert (curriculum.robots, curriculum.episodes) == (30, 5)


def test_a_section_changes_in_part_or_swaps_whole():
    config = configure("maze-point", "paper", agent={"width": 8}, planner={"kind": "landmarks", "reach": 9})
    assert (config.agent.width, config.agent.discount) == (8, 0.99)
    assert (config.planner.reach, config.planner.learning_rate) == (9, configure("maze-point").planner.learning_rate)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"stepz": 1}, "unknown setting stepz"),
        ({"planner": {"clip": 0.1}}, "unknown setting planner.clip"),
        ({"planner": {"queries": "network"}}, "planner.queries setting is gone"),
        ({"steps": 0}, "steps cannot be 0"),
        ({"seed": 1.5}, "seed cannot be 1.5"),
        ({"agent": {"step_reward": float("nan")}}, "agent.step_reward cannot be nan"),
        ({"maze": {"size": 14}}, "maze.size cannot be 14: input should be odd"),
        ({"map": "a.txt", "maze": {"size": 9}}, "maze.size .* does not apply to a map"),
        ({"agent": {"options": {"a": 1}}}, "are for an agent of your own"),
        ({"method": "ppo", "agent": "td3:TD3"}, "agent.kind setting does not apply to ppo"),
        ({"maze": {"joint_limit": 1}}, "joint_limit setting does not apply to maze-point"),
        ({"planner": {"untravelled_cost": 1}}, "is for a task with no map"),
        ({"planner": {"doubt": 1}}, "now called planner.untravelled_cost"),
        ({"preset": "fast"}, "unknown preset 'fast'"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        configure("maze-point", **settings)
