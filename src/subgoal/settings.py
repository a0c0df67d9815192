"""From a preset and a user's changes to a checked config."""

import json
import os
from dataclasses import asdict
from operator import attrgetter
from typing import Any

from subgoal.catalogue import METHODS
from subgoal.config import (
    DRIVE,
    MAZE_STEPS,
    WALKER,
    BottomUpSettings,
    Config,
    parse,
)
from subgoal.errors import InputError
from subgoal.presets import for_method, preset_for, reusing
from subgoal.storage import RunFolder


def configure(task: str, preset: str = "default", method: str = "copilot", **settings: Any) -> Config:
    """A preset with some settings changed. Those of a section come as a dict: `agent={"width": 64}`."""
    base = for_method(preset_for(task, preset), method)
    if settings.get("from_run") is not None:
        base = reusing(base, RunFolder.existing(settings["from_run"]).config())
    values = asdict(base)
    if "env_kwargs" in settings:
        settings["env_kwargs"] = _as_json("env_kwargs", settings["env_kwargs"])
    for name, value in settings.items():
        section = values.get(name)
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        if name in ("cost", "planner"):
            value = _part(value)
        if isinstance(section, dict) and isinstance(value, dict):
            kind = value.get("kind", section.get("kind"))
            kept = section if kind == section.get("kind") else ("margin", "squeeze") * (kind != "steps")
            value = {field: section[field] for field in kept if field in section} | value
        values[name] = value
    config = parse(values)
    for owner, names in ((task, _foreign(task)), (method, _unused_by(method))):
        for name in names:
            if attrgetter(name)(config) != attrgetter(name)(base):
                raise InputError(f"the {name} setting does not apply to {owner}")
    if config.baseline is None and config.curriculum.kind not in (fitting := _curricula(task)):
        raise InputError(f"the {config.curriculum.kind} curriculum does not fit {task}; use {' or '.join(fitting)}")
    if config.agent.view == "facing" and task != DRIVE:
        raise InputError(f"agent.view cannot be 'facing': that is for {DRIVE}")
    return config


def _curricula(task: str) -> tuple[str, str]:
    return preset_for(task, "default").curriculum.kind, BottomUpSettings.kind


def _part(value: Any) -> dict[str, Any]:
    """A planner or a cost model may also be given by its kind alone, or by the user's class."""
    fields = dict(value) if isinstance(value, dict) else {"kind": value}
    if isinstance(kind := fields.get("kind"), type):
        if "<locals>" in kind.__qualname__:
            raise InputError(f"{kind.__name__} must be defined at the top level of a module, so that a run can name it")
        fields["kind"] = f"{kind.__module__}:{kind.__qualname__}"
    return fields | ({"options": _as_json("options", fields["options"])} if "options" in fields else {})


def _as_json(name: str, value: Any) -> Any:
    try:
        return json.dumps(value) if isinstance(value, dict) else value
    except TypeError as error:
        raise InputError(f"{name} are stored as JSON ({error}); pass a function or a class that holds them") from None


def _unused_by(method: str) -> list[str]:
    if (entry := METHODS[method]).baseline is None:
        return ["baseline"]
    return [
        "cost",
        "planner",
        "curriculum",
        "from_run",
        "collision_query",
        "baseline.kind",
        *["agent"] * (entry.agent is None),
    ]


def _foreign(task: str) -> list[str]:
    """The settings that mean nothing for a task."""
    of_mazes = ["maze", "drive", "resolution", "keepout", "free_grey", "radius", "collision_query"]
    of_gymnasium = ["gym", "env_kwargs", "success_key"]
    if task not in MAZE_STEPS:
        return of_mazes + (["map", *of_gymnasium] if task == WALKER else ["walker"])
    of_sliders = (
        "step",
        "tolerance",
        "cells_per_radian",
        "body_length",
        "body_width",
        "joint_limit",
        "rays",
        "ray_range",
    )
    return [
        "walker",
        *of_gymnasium,
        *(["collision_query", *(f"maze.{name}" for name in of_sliders)] if task == DRIVE else ["drive"]),
    ]
