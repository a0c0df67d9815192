"""The family of Gymnasium environments, and its defaults."""

from dataclasses import replace

import numpy as np

from subgoal.config import Config
from subgoal.config.changes import Changes
from subgoal.config.presets import PAPER_ON_LEGS
from subgoal.envs.family import Family, Records, Report, Source
from subgoal.envs.gym.deciding import in_force, measured
from subgoal.envs.gym.environment import GymEnvironment
from subgoal.envs.gym.measures import Measures

UNMAPPED: Changes = {
    "subtask": {"patience": 20, "passing": 3.0, "persist": True},
    "agent": {
        "view": "located",
        "horizon": 13.0,
        "learning_rate": 2e-3,
        "discount": 0.98,
        "hindsight": 0.6,
        "contact_reward": -50.0,
        "progress_reward": 0.3,
        "effort_cost": 0.3,
        "clip_values": False,
    },
    "cost": {"haste": 0.7},
    "planner": {"spacing": 3.0, "links": 3, "surcharge": 100.0, "updates": 200},
    "curriculum": {"kind": "roaming"},
}
"""For a robot that has momentum, no range readings and no map."""
PAPER: Changes = {
    "gym": {"object_goal": False, "action_share": 1.0, "patience": 200},
    "agent": {"task_reward": 1000.0},
    "curriculum": {"robots": 50},
}
SMALL: Changes = {"gym": {"test_tasks": 2}, "planner": {"updates": 10}, "curriculum": {"robots": 2}}


def create(config: Config, source: Source, report: Report) -> GymEnvironment:
    config, measures, subject = measured(config, source, report)
    return GymEnvironment(config, measures, source).adopt(subject)


def reopened(config: Config, records: Records) -> tuple[Config, Measures]:
    """Under format 1 the measures overrode whatever the user gave."""
    measures = records.measures(Measures)
    return config if records.resolved else in_force(replace(config, changed=()), measures), measures


def identify(config: Config, records: Records) -> tuple[str, str] | None:
    """A function's name does not say what it makes, so the environment's own identity decides."""
    measures = records.measures(Measures)
    nameless = "<" in config.task
    if measures.identity is None:
        return None if nameless else ("", repr((measures.step_limit, measures.env_id)))
    behaviour = [f"{number:.3g}" for number in np.round(measures.identity.behaviour or [], 6) + 0.0]
    mark = measures.step_limit, measures.identity.name, measures.identity.arguments, behaviour
    return measures.identity.name if nameless else "", repr(mark)


GYM = Family(
    create=create,
    open=lambda config, records, source: GymEnvironment(*reopened(config, records), source),
    presets={"default": [UNMAPPED], "paper": [PAPER_ON_LEGS, PAPER], "smoke": [UNMAPPED, SMALL]},
    settings=("gym", "env_kwargs", "success_key"),
    task_settings=("env_kwargs", "success_key", "gym.test_tasks", "gym.step_limit"),
    decides=(
        *("agent.view", "agent.entropy", "subtask.patience", "subtask.passing"),
        *("planner.reach", "planner.spacing", "curriculum.robots", "baseline.robots"),
    ),
    tests=("env", "test_env"),
    identify=identify,
)
