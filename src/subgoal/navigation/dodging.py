"""The check against movers, which are taken not to look, and to keep their velocity or turn back at a wall."""

import numpy as np

from .chart import Chart
from .safety import HELD, Safety
from .shape import least_distances, length_of

COURTESY = 0.12
"""In metres, the gap that the robot leaves a mover if it stops for it. To go on, it wants twice that."""
FURTHER = 1.6
"""It looks so many times as far ahead as the agent. Otherwise standing in the way of a distant mover would do."""
MOMENTS = 40
SWERVE_SECONDS = 1.0
TURNS_BACK_WITHIN = 0.4
"""In metres from a wall."""
ESCAPES = np.array([(0, 0), (1, 0), (-1, 0), (1, 0.5), (1, -0.5), (1, 1), (1, -1)])
"""As shares of the limits, the first preferred."""


def dodge(
    safety: Safety, movers: np.ndarray, command: np.ndarray, last: np.ndarray, backing: np.ndarray
) -> np.ndarray | None:
    """The velocity to make for in place of a command that would meet a mover, or None if it would not.

    `backing` is the speed at which the robot may reverse, and how far.
    """
    steering = safety.steering
    times = np.linspace(0, FURTHER * steering.foresight, MOMENTS + 1)[1:]
    escapes = np.maximum(ESCAPES * steering.limits, [-backing[0], -np.inf])
    targets = np.concatenate([[command, command], escapes])
    most = steering.accelerations[0] * times
    covered = (times[0] * np.cumsum(targets[:, :1].clip(last[0] - most, last[0] + most), 1)).clip(-backing[1])
    covered[0] = command[0] * np.minimum(times, steering.stopping(command, HELD * safety.interval))
    heading = safety.pose[2] + targets[:, 1:] * np.minimum(times, SWERVE_SECONDS)
    steps = np.diff(covered, prepend=0)[..., None] * np.stack([np.cos(heading), np.sin(heading)], -1)
    places = safety.pose[:2] + np.cumsum(steps, 1)
    theirs = _ways(safety.memory.chart, movers, times)
    gaps = (length_of(places - theirs[:, :, None]) - movers[:, 4, None, None]).min((0, 1, 3)) - steering.shape.outer
    if gaps[0] >= COURTESY or gaps[1] >= 2 * COURTESY:
        return None
    soon = places[2:, times <= 2 * SWERVE_SECONDS]
    fixed = safety.points[(length_of(safety.points[:, None] - movers[:, :2]) > movers[:, 4] + 0.15).all(1)]
    walled = least_distances(soon.reshape(-1, 2), fixed).reshape(len(soon), -1).min(1) < steering.shape.half_width
    worth = np.minimum(gaps[2:], COURTESY / 2) - 0.003 * np.arange(len(escapes))
    return np.asarray(escapes[np.where(walled & (escapes[:, 0] != 0), -np.inf, worth).argmax()])


def _ways(chart: Chart, movers: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Axes: going on or turning back, mover, time, x and y."""
    places, velocities = movers[:, None, :2], movers[:, None, 2:4]
    feelers = velocities / length_of(velocities)[..., None] * (movers[:, 4, None, None] + TURNS_BACK_WITHIN)
    onward = places + times[:, None] * velocities
    walled = chart.room(onward + feelers) <= length_of(velocities) * times[0] / 2
    walled |= chart.room(onward + feelers / 2) == 0
    turns_at = np.where(walled.any(1), times[walled.argmax(1)] - times[0], np.inf)[:, None]
    return np.stack([onward, places + np.minimum(times, 2 * turns_at - times)[..., None] * velocities])
