"""Reads a sweep file into the runs that it asks for. Every one is checked before any starts."""

import hashlib
import itertools
import json
import math
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic
from annotated_types import MinLen

from subgoal.config import Config
from subgoal.config.changes import Changes, differences, nested
from subgoal.core.text import read_text
from subgoal.envs.registry import family_of
from subgoal.errors import InputError
from subgoal.runs.configure import configure, usual_method
from subgoal.runs.creating import logs_of
from subgoal.runs.folder import RunFolder

MOST_RUNS = 10_000
PATHS = "map", "keepout", "from_run", "data"
"""Settings that are relative to the sweep file."""


class Group(pydantic.BaseModel, extra="forbid", frozen=True):
    tasks: Annotated[list[str], MinLen(1)]
    methods: Annotated[list[str], MinLen(1)] = [""]
    """By default the task's own."""
    seeds: Annotated[list[pydantic.StrictInt], MinLen(1)] = [0]
    name: str | None = None
    settings: Changes = {}
    grid: dict[str, Annotated[list[Any], MinLen(1)]] = {}


class Job(NamedTuple):
    name: str
    """Of its folder."""
    config: Config


def read_sweep(path: Path) -> list[Job]:
    text = read_text(path)
    try:
        top = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None
    try:
        groups = _groups(top)
        sizes: list[Any] = [(group.tasks, group.methods, group.seeds, *group.grid.values()) for group in groups]
        if (count := sum(math.prod(map(len, axes)) for axes in sizes)) > MOST_RUNS:
            raise InputError(f"it asks for {count:,} runs; the limit is {MOST_RUNS:,}")
        jobs = [job for group in groups for job in _jobs(group, path.parent)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return list({job.name: job for job in jobs}.values())


def _groups(top: Changes) -> list[Group]:
    """What stands outside any [[group]] holds for all of them."""
    given = top.pop("group", [{}])
    groups = []
    if not isinstance(given, list) or not all(isinstance(own, dict) for own in given):
        raise InputError("write each group as [[group]]")
    for own in given:
        tables = {
            name: _dotted(name, top.get(name, {})) | _dotted(name, own.get(name, {})) for name in ("settings", "grid")
        }
        try:
            groups.append(Group.model_validate(top | own | tables))
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                raise InputError(f"unknown key {name}; a run's settings go under [settings]") from None
            raise InputError(f"{name}: {fault['msg'].lower()}") from None
    return groups


def _dotted(name: str, table: Any) -> Changes:
    """A section's settings get names like agent.width, however they were written."""
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table")
    flat: Changes = {}
    for key, value in table.items():
        section = isinstance(value, dict) and key not in ("env_kwargs", "test_options") and "." not in key
        flat |= {f"{key}.{field}": inner for field, inner in value.items()} if section else {key: value}
    return flat


def _jobs(group: Group, folder: Path) -> Iterator[Job]:
    axes = itertools.product(group.tasks, group.methods, itertools.product(*group.grid.values()), group.seeds)
    for task, named, values, seed in axes:
        varied = dict(zip(group.grid, values, strict=True))
        flat = group.settings | varied
        method = named or usual_method(task, flat.get("preset", "default"))
        if clash := flat.keys() & {"task", "method", "seed", "name"}:
            raise InputError(f"{min(clash)} is not a setting here; use the keys tasks, methods, seeds and name")
        title = [group.name] if group.name and len(group.methods) == 1 else [method, group.name]
        shown = {name: _shown(name, value, group.grid[name]) for name, value in varied.items()}
        label = ", ".join([*filter(None, title), *(f"{name}={value}" for name, value in shown.items())])
        flat |= {"seed": seed, "name": label if group.name or varied else None}
        flat |= {"maze_seed": seed} if flat.get("maze_seed") == "seed" else {}
        flat = ({"gym.workers": 0} if "gym" in family_of(task).settings else {}) | flat  # a run has one core
        whole = {name: str((folder / Path(str(flat[name])).expanduser()).resolve()) for name in PATHS if name in flat}
        try:
            config = configure(task, method=method, **nested(flat | whole))
        except InputError as error:
            raise InputError(f"{label} on {task}: {error}") from None
        # Named by what the file says, so that moving the sweep, or adding to it, renames nothing.
        mark = hashlib.sha256(json.dumps([task, method, flat], sort_keys=True, default=str).encode()).hexdigest()[:8]
        yield Job(f"{_plain(task)}_{_plain(label)}_seed{seed}_{mark}", config)


def _shown(name: str, value: object, choices: list[object]) -> object:
    """Arguments may be secrets, and names are handed on. So those go by their place in the grid."""
    secret = name.endswith(("env_kwargs", "options")) or (isinstance(value, dict) and "options" in value)
    return f"#{choices.index(value) + 1}" if secret else value


def _plain(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text, flags=re.ASCII).strip("-.")[:60]


def what_changed(folder: RunFolder, config: Config) -> str | None:
    """In what a stored run is not the one asked for. Paths may differ, but not what they name."""
    if differences(folder.config(), config).keys() - {*PATHS, "origin_yaw", "changed"}:
        return "other settings"
    read_map = family_of(config.task).read_map
    if read_map and (config.map or config.keepout):
        then = folder.map()
        now = read_map(config)
        if not np.array_equal(then.cells, now.cells) or not np.allclose(
            (then.resolution, *then.origin), (now.resolution, *now.origin), 0
        ):
            return "another map or mask than the files now hold"
    if config.data and folder.measures(dict)["logs"] != logs_of(config).logs.mark:
        return f"other logs than {config.data} now holds"
    if config.from_run and not config.agent.updates_per_step and folder.has_checkpoint:
        runs = folder, RunFolder.existing(config.from_run)
        if not np.array_equal(*(run.restore("weights.actor.biases.2", np.zeros(0)) for run in runs)):
            return f"another agent than {config.from_run} now holds"
    return None
