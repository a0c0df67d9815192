"""The options of a discrete action space."""

import numpy as np
from gymnasium import Space, spaces


def choices_of(space: Space) -> tuple[list[int], list[int]]:
    """The number of options of each choice, and its first. Both are empty for a Box."""
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
        return np.ravel(sizes).tolist(), np.ravel(space.start).tolist()
    return [], []
