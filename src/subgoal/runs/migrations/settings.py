"""Brings the settings of an earlier format up to date."""

import json
from dataclasses import asdict
from importlib.resources import files

from subgoal.config import Config
from subgoal.config.changes import REMOVED, RENAMED, WALL_CHARGES, Changes, dotted

AS_FORMAT_1_HAD_THEM: dict[tuple[str, str], Changes] = {
    ("cost", "steps"): {"view": "ends"},
    ("planner", "gaussian"): {"view": "ends", "updates": 1},
}
"""For each kind of part, the settings that came later."""


def current(values: Changes, stored_as: int) -> Changes:
    """What a config.json holds."""
    values = _from_format_1(values) if stored_as == 1 else values
    return _from_format_2(values) if stored_as <= 2 else values


def decided_in_format_1(config: Config, measures: Changes) -> Changes:
    """It stored no decisions. What it had measured overrode the settings, and no plan was directed."""
    own = dotted(asdict(config))
    decided = {f"gym.{name}": measures[name] for name in ("action_share", "patience", "step_limit", "instances")}
    decided |= dict.fromkeys(["curriculum.robots", "baseline.robots"], measures["instances"])
    decided |= {
        "gym.object_goal": measures["object_goal"],
        "subtask.patience": measures["patience"],
        "planner.directed": False,
        "planner.spacing": measures["spacing"],
        "planner.reach": max(own.get("planner.reach", 0), 3 * measures["spacing"]),
    }
    if measures["action_share"] < 1:
        decided["subtask.passing"] = 1.5 * config.subtask.passing
    if measures["object_goal"]:
        decided["agent.entropy"] = max(config.agent.entropy, 0.1)
        decided["agent.view"] = "local" if config.agent.view in ("located", "both") else config.agent.view
    return {name: value for name, value in decided.items() if name in own}


def _from_format_2(values: Changes) -> Changes:
    """Two settings had other names, and two more are gone. Only where search planned alone was a route pulled taut."""
    for section in ("planner", "curriculum"):
        if isinstance(part := values.get(section), dict):
            part = part | {"room": None} if part.get("queries") == "network" else part
            names = {key: RENAMED.get(f"{section}.{key}", str(key)).rpartition(".")[2] for key in part}
            values = values | {section: {names[key]: part[key] for key in part if f"{section}.{key}" not in REMOVED}}
    if isinstance(changed := values.get("changed"), list):
        values = values | {"changed": [RENAMED.get(str(name), name) for name in changed if str(name) not in REMOVED]}
    return values


def _from_format_1(values: Changes) -> Changes:
    """That format left the steps to the task, and did not say which settings were the user's."""
    flat = dotted(values)
    usual = _defaults(flat)
    changed = [name for name, value in flat.items() if value != usual.get(name, value)]
    changed += [name for name in flat.keys() - usual.keys() if name.endswith(".options") and flat[name] != "{}"]
    values = values | {"steps": values.get("steps") or usual["steps"], "changed": sorted(changed)}
    if flat.get("gym.step_limit") == usual["gym.step_limit"]:  # it stood for the environment's own
        values["gym"] = values["gym"] | {"step_limit": None}
    for (part, kind), then in AS_FORMAT_1_HAD_THEM.items():
        if flat.get(f"{part}.kind") == kind:
            values[part] = values[part] | then
    if "curriculum.levels" in flat:  # robots drove every layer that the agent learned from
        values["curriculum"] = values["curriculum"] | {"driven": flat["curriculum.levels"], "imitation": 0.0}
    return values


def _defaults(flat: Changes) -> Changes:
    """As that release had them for the run's task, preset, method and parts. They never follow today's."""
    table = json.loads(files(__package__).joinpath("defaults_of_format_1.json").read_text("utf-8"))
    task, preset, method = (flat.get(name) for name in ("task", "preset", "method"))
    of_task = table.get(f"{task} {preset}") or table.get(f"gym {preset}") or table["gym default"]
    usual = table[""] | of_task | table.get(f"{method} {preset} {task}", table.get(f"{method} {preset}", {}))
    for part in ("cost", "planner", "curriculum"):
        kind = flat.get(f"{part}.kind")
        fresh = table.get(f"{part} {kind}", {})
        if kind == usual[f"{part}.kind"]:
            usual = fresh | usual
        else:
            kept = [f"{part}.{name}" for name in ("kind", *WALL_CHARGES)]
            usual |= {name: value for name, value in fresh.items() if name not in kept or name not in usual}
    return usual
