"""Makes the user's own classes, and checks the states that they return."""

import json
import pkgutil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, RunError
from .trees import flatten, map_leaves

State = dict[str, Any]
"""All that a user's class learns, as arrays by name. We checkpoint it."""


def own_part(kind: str, options: str, last: str, *arguments: object) -> Any:
    """`last` is the method that it needs besides `init` and `learn`."""
    try:
        part = pkgutil.resolve_name(kind)(*arguments, **json.loads(options))
    except Exception as error:
        raise InputError(f"cannot make {kind} ({type(error).__name__}: {error})") from error
    if lacking := [name for name in ("init", "learn", last) if not callable(getattr(part, name, None))]:
        raise InputError(f"{kind} has no {lacking[0]} method")
    return part


def checked_state(kind: str, state: State, first: State | None = None) -> State:
    """For a state whose values are arrays."""
    if isinstance(state, dict):
        state = {str(name): np.asarray(value) for name, value in state.items()}
    return checked_tree(kind, state, first)


def checked_tree(kind: str, state: State, first: State | None = None) -> State:
    """A checkpoint is read into the first state, so later ones keep its names and each array's number of axes."""
    arrays = flatten(state=state)
    if not isinstance(state, dict) or any(array.dtype.kind not in "biuf" for array in arrays.values()):
        raise InputError(f"the state of {kind} must be a dict of arrays of numbers")
    axes = {name: array.ndim for name, array in arrays.items()}
    wanted = axes if first is None else {name: array.ndim for name, array in flatten(state=first).items()}
    if axes != wanted:
        raise InputError(f"{kind}.learn must keep the names and numbers of axes that init gave: {wanted}, not {axes}")
    return map_leaves(lambda name, _: arrays[name], "state", state)


def checked_actions(kind: str, actions: ArrayLike, noise: np.ndarray) -> np.ndarray:
    actions = np.asarray(actions, np.float32)
    if actions.shape != noise.shape or not np.isfinite(actions).all():
        raise RunError(f"{kind}.act must return {noise.shape[-1]} finite numbers for each robot")
    return actions.clip(-1, 1)
