"""What we take an action space to be: a box of numbers, or of scores for discrete options."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

from subgoal.core.choices import choices_of
from subgoal.envs.gym.adapter import best_options
from subgoal.errors import InputError

MOST_OPTIONS = 256


def bounds_of(space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Raises InputError for a space that cannot be trained on."""
    if options := sum(choices_of(space)[0]):
        if options > MOST_OPTIONS:
            raise InputError(f"action_space has {options:,} options; the limit is {MOST_OPTIONS}")
        return -np.ones(options), np.ones(options)
    if not isinstance(space, spaces.Box) or not np.issubdtype(space.dtype, np.floating):
        raise InputError(f"action_space is {space}, and must be a Box of floats, Discrete or MultiDiscrete")
    if not space.is_bounded():
        raise InputError("action_space has infinite bounds; give each action a finite low and high")
    return space.low.ravel().astype(float), space.high.ravel().astype(float)


def action_in(space: Any, numbers: np.ndarray) -> np.ndarray | int:
    """As `step` takes it."""
    if not isinstance(space, spaces.Box):
        numbers = best_options(numbers, *choices_of(space))
    return numbers.item() if isinstance(space, spaces.Discrete) else numbers.astype(space.dtype).reshape(space.shape)
