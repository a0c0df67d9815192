"""The family of Gymnasium environments, and its defaults."""

from pathlib import Path

import numpy as np

from subgoal.config import Config
from subgoal.config.changes import Changes
from subgoal.config.presets import PAPER_ON_LEGS
from subgoal.envs.family import Family, Records, Report, Source
from subgoal.envs.gym.deciding import measured
from subgoal.envs.gym.environment import GymEnvironment
from subgoal.envs.gym.inheriting import inherit
from subgoal.envs.gym.logged import Logged
from subgoal.envs.gym.measures import Measures
from subgoal.logs.episodes import Source as LogSource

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
SMALL: Changes = {"gym": {"test_tasks": 2}, "planner": {"updates": 10}, "curriculum": {"robots": 2, "imitation": 0.0}}

OF_THE_TASK = "env_kwargs", "success_key", "test_env", "test_options", "goal_columns"


def create(config: Config, source: Source, report: Report) -> GymEnvironment:
    config, measures, subject = measured(config, source, report)
    return GymEnvironment(config, measures, source).adopt(subject)


def from_logs(config: Config, source: Source, data: LogSource, report: Report) -> GymEnvironment:
    logged = Logged(data, config)
    config, measures, subject = measured(config, source, report, logged, logged.naming_goal(config))
    logs = logged.logs
    return GymEnvironment(config, measures, source, logs=lambda: logs, things=logged.things).adopt(subject)


def opened(config: Config, records: Records, source: Source | None) -> GymEnvironment:
    things = records.things() if config.things.plan else None
    return GymEnvironment(config, records.measures(Measures), source, logs=records.logs, things=things)


def identify(config: Config, records: Records) -> tuple[str, str] | None:
    """A function's name does not say what it makes, so the environment's own identity decides."""
    measures = records.measures(Measures)
    nameless = "<" in config.task
    if measures.identity is None:
        return None if nameless else ("", repr((measures.step_limit, measures.env_id)))
    behaviour = [f"{number:.3g}" for number in np.round(measures.identity.behaviour or [], 6) + 0.0]
    mark = measures.step_limit, measures.identity.name, measures.identity.arguments, behaviour
    names = [measures.identity.name] if nameless else []
    names += [f"from {Path(config.data or '').stem} ({measures.logs[:4]})"] if measures.logs else []
    return ", ".join(names), repr((*mark, measures.logs))


GYM = Family(
    create=create,
    open=opened,
    from_logs=from_logs,
    presets={"default": [UNMAPPED], "paper": [PAPER_ON_LEGS, PAPER], "smoke": [UNMAPPED, SMALL]},
    settings=(*OF_THE_TASK, "gym", "data", "columns", "offline", "things", "planner.directed", "planner.place"),
    task_settings=(*OF_THE_TASK, "gym.test_tasks", "gym.step_limit"),
    decides=(
        *(
            "agent.view",
            "agent.entropy",
            "agent.replay",
            "agent.width",
            "agent.batch",
            "final_rate",
            "subtask.patience",
            "subtask.passing",
        ),
        *("planner.reach", "planner.spacing", "curriculum.robots", "curriculum.imitation", "baseline.robots"),
    ),
    tests=("env", "test_env"),
    identify=identify,
    inherit=inherit,
)
OGBENCH_PROTOCOL: Changes = {"gym": {"test_tasks": 250}}
"""A test on one of its mazes is five tasks of 50 episodes."""
OGBENCH = GYM._replace(presets={name: [OGBENCH_PROTOCOL, *layers] for name, layers in GYM.presets.items()})
