"""Puts array work where it is quickest: compiled on an accelerator, and plain NumPy where there is none.

The functions that are placed so find their library through `space.namespace`, so each is written once.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic

import jax
import jax.numpy as jnp
import numpy as np

from subgoal.core.rows import Rows, take
from subgoal.experience.replay import Replay


def accelerated() -> bool:
    return jax.default_backend() != "cpu"


def placed(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keep the result, or it is compiled again. What may change between calls must be an argument."""
    return jax.jit(function) if accelerated() else function


def resident(tree: Any) -> Any:
    """A copy where placed functions run, for what many calls will read."""
    return jax.tree.map(jnp.array, tree) if accelerated() else tree


@partial(jax.jit, donate_argnums=0)
def _overwritten(rows: Rows, slots: np.ndarray, new: Rows) -> Rows:
    return jax.tree.map(lambda column, values: column.at[slots].set(values), rows, new)


class Mirror(Generic[Rows]):
    """A replay's rows for a placed function. The host's stay the ones that are checkpointed and searched."""

    def __init__(self) -> None:
        self._last: Replay[Rows] | None = None
        self._copy: Any = None

    def __call__(self, replay: Replay[Rows]) -> Rows:
        """Sends only the rows that are new since the last call, unless the replay has grown or is another."""
        if not accelerated():
            return replay.rows
        last, self._last = self._last, replay
        if last is None or last.rows is not replay.rows:
            self._copy = resident(replay.rows)
        elif new := min(replay.added - last.added, replay.room):
            count = 1 << (new - 1).bit_length()  # few sizes to compile for, at the price of some old rows
            slots = np.arange(replay.added - count, replay.added) % replay.room
            self._copy = _overwritten(self._copy, slots, take(replay.rows, slots))
        return self._copy
