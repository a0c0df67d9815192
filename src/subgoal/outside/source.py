"""From a user's name for an environment to a function that makes it."""

import contextlib
import importlib
import importlib.util
import io
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import parse_env_id

from subgoal.config import ANT_MAZE, MAZE_STEPS, WALKER
from subgoal.errors import InputError
from subgoal.extras import EXTRAS, require

Maker = Callable[..., gymnasium.Env]
Source = str | Maker

KNOWN_REGISTRIES = "gymnasium_robotics", "highway_env"
"""Imported, if installed, for an id that is not registered. The list is fixed, so a run cannot choose an import."""
ROBOTICS_IDS = "PointMaze", "AntMaze", "Fetch", "Hand"


def name_of(source: Source) -> str:
    """How a run records its environment. A colon marks the user's own code."""
    if isinstance(source, str):
        return source
    if not callable(source):
        raise InputError(f"the task must be a name or a function that makes an environment, not {source!r}")
    function = getattr(source, "func", source)
    return f"{function.__module__}:{getattr(function, '__qualname__', type(function).__qualname__)}"


def maker(source: Source, kwargs: str) -> Maker:
    """Imports the module that `source` names, if any. The result can be sent to a worker process."""
    make = source if callable(source) else _resolve(source)
    return partial(make, **json.loads(kwargs))


def make_one(make: Maker, **kwargs: Any) -> gymnasium.Env:
    try:
        env = make(**kwargs)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"making the environment raised {type(error).__name__}: {error}") from error
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"the function must return one gymnasium.Env, not {type(env).__name__}")
    return env


def imported(module: str) -> Any:
    with contextlib.redirect_stderr(io.StringIO() if module in KNOWN_REGISTRIES else sys.stderr):  # they print notices
        return require(module)


def _resolve(name: str) -> Maker:
    module, _, rest = name.rpartition(":")
    if ":" in module:
        raise InputError(f"{name!r} has two colons; write Id, module:Id or module:function")
    if module and "" not in sys.path:
        sys.path.append("")  # the module may be a file in the working folder. Last, so that it shadows no package
    if module and callable(function := getattr(imported(module), rest, None)):
        return function
    if not module and _find(rest) is None:
        for registry in KNOWN_REGISTRIES:
            if importlib.util.find_spec(registry) or (registry in EXTRAS and rest.startswith(ROBOTICS_IDS)):
                imported(registry)
    if (spec := _find(rest)) is None:
        versions = [known for known in gymnasium.registry if known.startswith(rest.rpartition("-v")[0] + "-v")]
        own = f"{', '.join(MAZE_STEPS)}, {ANT_MAZE}, {WALKER}, a registered Gymnasium id, module:Id or module:function"
        raise InputError(f"unknown task {name!r}; choose from {', '.join(versions) or own}")
    if isinstance(spec.entry_point, str):  # a worker could not look up one in the user's script by its name
        module, _, attribute = spec.entry_point.partition(":")
        spec = replace(spec, entry_point=getattr(require(module), attribute))
    return partial(_make_spec, spec)


def _make_spec(spec: gymnasium.envs.registration.EnvSpec, **kwargs: Any) -> gymnasium.Env:
    """Our own check replaces Gymnasium's, which would warn once for each copy."""
    limit = kwargs.pop("max_episode_steps", None)
    return gymnasium.make(spec, max_episode_steps=limit, disable_env_checker=True, **kwargs)


def _find(name: str) -> gymnasium.envs.registration.EnvSpec | None:
    """The registered spec, or the newest version of an id that gives none."""
    try:
        wanted = parse_env_id(name)
    except gymnasium.error.Error:
        return None
    specs = [spec for spec in gymnasium.registry.values() if (spec.namespace, spec.name) == wanted[:2]]
    return max(
        (spec for spec in specs if wanted[2] in (None, spec.version)), key=lambda spec: spec.version or 0, default=None
    )
