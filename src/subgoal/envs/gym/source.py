"""From a user's name for an environment to a function that makes it."""

import contextlib
import importlib
import importlib.util
import io
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, parse_env_id

from subgoal.core.extras import require
from subgoal.envs.family import Source
from subgoal.errors import InputError

MakeFunction = Callable[..., gymnasium.Env]

KNOWN_REGISTRIES = "gymnasium_robotics", "highway_env", "ogbench"
"""Imported, if installed, for an id that is not registered. The list is fixed, so a run cannot choose an import."""
OGBENCH_MAZES = "pointmaze-", "antmaze-", "humanoidmaze-"
IDS_OF_EXTRAS = {
    "gymnasium_robotics": ("PointMaze", "AntMaze", "Fetch", "Hand"),
    "ogbench": (*OGBENCH_MAZES, "cube-", "scene-", "puzzle-"),
}


def imported(module: str) -> Any:
    with contextlib.redirect_stderr(io.StringIO() if module in KNOWN_REGISTRIES else sys.stderr):  # they print notices
        return require(module)


def resolve(source: Source) -> MakeFunction:
    """Imports the module that the source names, if any."""
    if callable(source):
        return source
    module, _, rest = source.rpartition(":")
    if ":" in module:
        raise InputError(f"{source!r} has two colons; write Id, module:Id or module:function")
    if module and "" not in sys.path:
        sys.path.append("")  # the module may be a file in the working folder. Last, so that it shadows no package
    if module and callable(function := getattr(imported(module), rest, None)):
        return function
    for registry in () if module else KNOWN_REGISTRIES:
        expected = rest.startswith(IDS_OF_EXTRAS.get(registry, ()))
        if _find(rest) is None and (expected or importlib.util.find_spec(registry)):
            imported(registry)
    if (spec := _find(rest)) is None:
        if (kind := re.fullmatch(r"(.+)-(navigate|stitch|explore|play|noisy)(-v\d+)", rest)) and _find(
            kind[1] + kind[3]
        ):
            raise InputError(f"{rest} is a data set of OGBench's; train {kind[1] + kind[3]} with its file as --data")
        versions = [known for known in gymnasium.registry if known.startswith(rest.rpartition("-v")[0] + "-v")]
        own = "those in 'subgoal train --help', a registered Gymnasium id, module:Id or module:function"
        raise InputError(f"unknown task {source!r}; choose from {', '.join(versions) or own}")
    return partial(_make_spec, with_its_class(spec))


def with_its_class(spec: EnvSpec) -> EnvSpec:
    """A worker could not look up a class in the user's script by its name."""
    return replace(spec, entry_point=require(spec.entry_point)) if isinstance(spec.entry_point, str) else spec


def _make_spec(spec: EnvSpec, **kwargs: Any) -> gymnasium.Env:
    """Our own check replaces Gymnasium's, which would warn once for each copy."""
    limit = kwargs.pop("max_episode_steps", None)
    return gymnasium.make(spec, max_episode_steps=limit, disable_env_checker=True, **kwargs)


def _find(name: str) -> EnvSpec | None:
    """The registered spec, or the newest version of an id that gives none."""
    try:
        wanted = parse_env_id(name)
    except gymnasium.error.Error:
        return None
    specs = [spec for spec in gymnasium.registry.values() if (spec.namespace, spec.name) == wanted[:2]]
    return max(
        (spec for spec in specs if wanted[2] in (None, spec.version)), key=lambda spec: spec.version or 0, default=None
    )
