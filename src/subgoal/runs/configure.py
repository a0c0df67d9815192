"""From a preset, a family's and a method's defaults and a user's changes to a checked config."""

import json
import os
from dataclasses import asdict, replace
from typing import Any

from subgoal.config import IN_MEMORY, NO_ENVIRONMENT, Config
from subgoal.config.changes import Changes, differences, dotted, overlaid, refuse_retired
from subgoal.config.parts import BottomUpSettings, LandmarkPlannerSettings
from subgoal.config.presets import PRESETS
from subgoal.envs.registry import family_of, name_of
from subgoal.errors import InputError
from subgoal.methods.registry import METHODS, SMOKE, method_entry
from subgoal.runs.applying import refusal
from subgoal.runs.folder import RunFolder

PARTS = "cost", "planner", "curriculum"
"""The sections whose settings depend on their kind."""
NEW_MAP_STEPS = 12_800


def configure(task: str, preset: str = "default", method: str | type | None = None, **settings: Any) -> Config:
    """A preset with some settings changed. Those of a section come as a dict: `agent={"width": 64}`."""
    source = None if settings.get("from_run") is None else RunFolder.existing(settings["from_run"]).config()
    usual = defaults(task, preset, usual_method(task, preset, source) if method is None else _name(method))
    given = {name: _plain(name, value) for name, value in settings.items() if (name, value) != ("steps", None)}
    refuse_retired(dotted(given))
    if (tolerance := given.pop("tolerance", None)) is not None:
        if "tolerance" in given.get("gym", {}):
            raise InputError("tolerance and gym.tolerance say the same thing in two ways; give only one")
        given["gym"] = given.get("gym", {}) | {"tolerance": tolerance}
    if given.get("data") is not None:
        usual = overlaid(usual, {"steps": 0} | ({} if given.get("steps") else {"evaluations": 1}))
    base = usual if source is None else _reusing(usual, source)
    config = overlaid(base, given)
    _check(config, base)
    _check_data(config, base)
    changed = {*_changes(config, usual), *dotted(given).keys() & set(family_of(task).decides)}
    return replace(config, changed=tuple(sorted(changed - {"changed"})))


def _changes(config: Config, base: Config) -> list[str]:
    """The names of the settings that differ. The defaults of a part of another kind do not count."""
    swapped = overlaid(base, {part: {"kind": getattr(config, part).kind} for part in PARTS})
    return [*(name for name in differences(swapped, base) if name.endswith(".kind")), *differences(config, swapped)]


def usual_method(task: str, preset: str = "default", source: Config | None = None) -> str:
    """`source` is the run whose agent is reused."""
    if preset == "paper" or (source and source.method == Config.method):
        return Config.method
    return family_of(task).method


def defaults(task: str, preset: str, method: str) -> Config:
    """A baseline keeps the preset's budget, network size and updates per step."""
    if preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    family = family_of(task)
    entry = method_entry(method)
    layers = [{"task": task, "preset": preset, "method": method}, PRESETS[preset], *family.presets.get(preset, ())]
    if entry.steers and not (family.steers and preset in entry.presets):
        raise InputError(f"{method} is for maze-drive, with the preset {' or '.join(entry.presets)}")
    layers.append(entry.presets.get(preset, {}))
    if entry.ours and preset == "default":
        layers += family.ours
    if entry.settings is not None:
        _check_baseline(task, preset, method)
        layers.append({"baseline": asdict(entry.settings)})
        layers.append((family.baselines or {}).get(method, {"agent": entry.agent or {}}))
        if preset == "smoke":
            layers.append({"baseline": {name: value for name, value in SMOKE.items() if hasattr(entry.settings, name)}})
    return overlaid(Config(), *layers)


def _check_baseline(task: str, preset: str, method: str) -> None:
    family = family_of(task)
    if method_entry(method).agent is None and not family.slides:
        raise InputError(
            f"{method} needs a collision query and a robot that can follow any straight line; {task} is not such"
        )
    if family.steers:
        raise InputError(
            f"{method} does not know how to stop and turn at a goal, which {task} asks for; use {family.method}"
        )
    if preset == "paper":
        raise InputError(f"the paper preset is CO-PILOT's; for its network, give {method} --agent.width 256")
    if family.baselines is not None and method in METHODS.keys() - family.baselines.keys():
        raise InputError(f"{method} is not set up for the {task}; choose from copilot, {', '.join(family.baselines)}")


def _check(config: Config, base: Config) -> None:
    """No setting may be given and then ignored."""
    family = family_of(config.task)
    changed = _changes(config, base)
    for name in changed:
        if cause := refusal(config, name):
            raise InputError(cause)
    if "curriculum.kind" in changed:
        fitting = defaults(config.task, "default", config.method).curriculum.kind, BottomUpSettings.kind
        if config.curriculum.kind not in fitting:
            raise InputError(
                f"the {config.curriculum.kind} curriculum does not fit {config.task}; use {' or '.join(fitting)}"
            )
    if "agent.symmetric" in changed and config.agent.symmetric and not (family.slides and config.agent.view == "local"):
        raise InputError("agent.symmetric is for a robot that slides through a maze, with the local view")
    if config.agent.view == "facing" and not family.steers:
        raise InputError("agent.view cannot be 'facing': that is for a robot that steers, such as maze-drive's")


def _check_data(config: Config, base: Config) -> None:
    online = method_entry(config.method).online
    if config.data is None:
        if not online or config.task == NO_ENVIRONMENT:
            raise InputError(f"{config.task if online else config.method} needs --data to learn from")
        if not config.steps:
            raise InputError("steps cannot be 0: there is no --data to learn from")
        if config.offline != base.offline or config.columns != base.columns or config.things != base.things:
            raise InputError(
                "the offline settings, and those of the columns and of things, are for learning from --data"
            )
    elif config.from_run:
        raise InputError("--from and --data are two ways to start; give only one")
    elif config.baseline is None and (config.planner.kind, config.curriculum.kind) != ("landmarks", "roaming"):
        raise InputError("--data needs the default planner and curriculum, which plan over the places in the logs")
    check_steps(config)


def check_steps(config: Config) -> None:
    if config.steps and config.task == NO_ENVIRONMENT:
        raise InputError("steps must be 0: there is no environment to take them in")
    if config.steps and not method_entry(config.method).online:
        raise InputError(f"steps must be 0: {config.method} learns from logs alone")


def _reusing(usual: Config, source: Config) -> Config:
    """The source's agent. For a new map it learns no more, and the run is a short one of planner updates."""
    kept = family_of(source.task).reused
    if not all("from_run" in method_entry(each.method).uses and ":" not in each.agent.kind for each in (usual, source)):
        raise InputError("--from is for runs of copilot with an agent of ours")
    if family_of(usual.task).inherit:
        return overlaid(usual, {"agent": asdict(source.agent)})
    if source.task != usual.task:
        raise InputError(f"--from needs a run of the same robot, and that one is of {source.task}")
    if source.method != usual.method:
        raise InputError(f"--from needs a run of the same method, and that one is of {source.method}")
    if method_entry(source.method).steers:
        frozen = asdict(source.navigator) | {"learning_rate": 0.0}
        robot = {name: value for name, value in asdict(source).items() if name in kept}
        return overlaid(usual, robot, {"navigator": frozen, "steps": NEW_MAP_STEPS, "evaluations": 1})
    if not kept or source.agent.view not in ("local", "facing"):
        raise InputError("--from needs a maze run whose agent relies on its range readings, and not on its position")
    robot = {name: value for name, value in asdict(source).items() if name in (*kept, "agent")}
    if isinstance(usual.planner, LandmarkPlannerSettings) and isinstance(source.planner, LandmarkPlannerSettings):
        # An agent that was given wide routes touches walls on tighter ones.
        robot["planner"] = {"room": source.planner.room}
    steps = min(NEW_MAP_STEPS, usual.steps)
    short: Changes = {"agent": {"updates_per_step": 0.0}, "steps": steps, "evaluations": 2}
    if hasattr(usual.curriculum, "update_every"):
        short["curriculum"] = {"update_every": max(steps // 4 // usual.round_steps, 1)}
    return overlaid(usual, robot, short)


def _plain(name: str, value: Any) -> Any:
    """As JSON would hold it. A part may also be given by its kind alone, or by the user's class."""
    if name in ("env_kwargs", "test_options"):
        return _as_json(name, value)
    if name == "data" and not isinstance(value, str | os.PathLike | None):
        return IN_MEMORY
    if name == "test_env" and value is not None:
        return name_of(value)
    if name in (*PARTS, "agent") and isinstance(value, str | type):
        value = {"kind": value}
    if isinstance(value, dict):
        return {key: _as_json(key, inner) if key == "options" else _name(inner) for key, inner in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _name(value: Any) -> Any:
    if isinstance(value, type) and "<locals>" in value.__qualname__:
        raise InputError(f"{value.__name__} must be defined at the top level of a module, so that a run can name it")
    return name_of(value) if isinstance(value, type) else value


def _as_json(name: str, value: object) -> object:
    try:
        return json.dumps(value) if isinstance(value, dict) else value
    except TypeError as error:
        raise InputError(f"{name} are stored as JSON ({error}); pass a function or a class that holds them") from None
