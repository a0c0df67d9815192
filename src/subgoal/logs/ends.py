"""Where logged episodes end, and which of them failed."""

from collections.abc import Callable, Mapping

import numpy as np

from subgoal.errors import InputError
from subgoal.logs.episodes import some_steps

Flags = Mapping[str, np.ndarray]
"""A number for each row, under the keys of `columns.FLAGS`. It is NaN where a row does not say."""
RESET = 2.0
"""After a reset, the observation has changed this many times as much as in a fast step."""


def flagged_ends(flags: Flags, observations: np.ndarray, where: Callable[[int], str]) -> tuple[np.ndarray, Flags]:
    """Marks each episode's last row, where only flags say. Also returns the flags as `failures` must read them.

    OGBench's `terminals` end an episode, and its compact form has `valids` for that. D4RL's `timeouts` do so too.
    Its `terminals` may be falls, or be set on every row near the goal while the robot walks on.
    """
    marked = {name: _binary(name, flags[name], where) for name in flags.keys() - {"reward", "success"}}
    if "valids" in marked:
        return ~marked["valids"], {}
    none = np.zeros(len(observations), bool)
    stops = marked.get("terminals", none) | marked.get("terminated", none)
    closing = stops & ~np.append(stops[1:], False)
    if "truncated" in marked:
        inner = np.flatnonzero((closing & ~marked["truncated"])[:-1])
        stops = stops if 2 * _resets(observations, inner).sum() >= len(inner) else none
        return stops | marked["truncated"], {**flags, "terminated": stops.astype(np.float32), "terminals": none}
    if (stops & ~closing).sum() > closing.sum() / 10:
        inner = np.flatnonzero(closing[:-1])
        stops = closing
        stops[inner] = _resets(observations, inner)
        stops[-1] = True
    return stops, flags


def failures(flags: Flags, last: np.ndarray) -> np.ndarray:
    """Marks the last row of each episode that terminated, and not by its success.

    A flag may stand on the last row, or on that of the last action. With no flag of success, an episode succeeded if
    its last reward is among the best. If all episodes terminate alike, the flag only marks their ends.
    """
    ends = np.flatnonzero(last)
    closing = np.stack([np.where(last[ends - 1], ends, ends - 1), ends])

    def at_the_end(name: str) -> np.ndarray:
        return (flags[name][closing] == 1).any(0) if name in flags else np.zeros(len(ends), bool)

    won = at_the_end("success")
    punished = np.zeros(len(ends), bool)
    if "reward" in flags and len(earlier := np.delete(flags["reward"], closing)) and np.isfinite(earlier).any():
        least, usual, best = np.nanquantile(earlier, [0, 0.5, 0.999])
        final = flags["reward"][closing]
        punished = (final < least - (best - least)).any(0)
        if "success" not in flags:
            won = ((final >= best) & (final > usual)).any(0)
    terminated = at_the_end("terminated")
    only_ends = terminated.all() and not won.any()
    failed = np.zeros(len(last), bool)
    failed[ends] = ~won & ((terminated & ~only_ends) | (punished & (terminated | at_the_end("terminals"))))
    return failed


def _binary(name: str, values: np.ndarray, where: Callable[[int], str]) -> np.ndarray:
    if (odd := (values != 0) & (values != 1) & ~np.isnan(values)).any():
        raise InputError(f"{where(int(odd.argmax()))}: {name} must be a single 0 or 1")
    return values == 1


def _resets(observations: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Marks those of the rows after which the observation leaps."""
    steps = some_steps(np.arange(len(observations)) == len(observations) - 1, 10_000)
    if not len(rows) or not len(steps):
        return np.zeros(len(rows), bool)
    changes, leaps = (abs(observations[each + 1] - observations[each]) for each in (steps, rows))
    fast = np.quantile(changes, 0.9, axis=0)
    scale = np.where(fast > 0, fast, np.inf)
    usual = np.quantile((changes / scale).max(1), 0.9)
    return (leaps / scale).max(1) > RESET * usual
