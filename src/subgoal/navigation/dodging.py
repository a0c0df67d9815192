"""The check against movers, which are taken to keep their velocity and not to look."""

import numpy as np

from subgoal.navigation.safety import HELD, Safety
from subgoal.navigation.shape import least_distances, length_of

COURTESY = 0.12
"""In metres, the gap that the robot leaves a mover if it stops for it. To go on, it wants twice that."""
MOMENTS = 24
SWERVE_SECONDS = 1.0
ESCAPES = np.array([(0, 0), (-1, 0), (1, 0), (1, 0.5), (1, -0.5), (1, 1), (1, -1)])
"""As shares of the limits, the first preferred."""


def dodge(
    safety: Safety, movers: np.ndarray, command: np.ndarray, last: np.ndarray, backing: np.ndarray
) -> np.ndarray | None:
    """The velocity to make for in place of a command that would meet a mover, or None if it would not.

    `backing` is the speed at which the robot may reverse, and how far.
    """
    steering = safety.steering
    times = np.linspace(0, steering.foresight, MOMENTS + 1)[1:]
    escapes = np.maximum(ESCAPES * steering.limits, [-backing[0], -np.inf])
    targets = np.concatenate([[command, command], escapes])
    most = steering.accelerations[0] * times
    travel = np.diff(
        np.cumsum(targets[:, :1].clip(last[0] - most, last[0] + most), 1).clip(-backing[1] / times[0]), prepend=0
    )
    travel[0] = (
        np.diff(np.minimum(times, steering.stopping(command, HELD * safety.interval)), prepend=0)
        * command[0]
        / times[0]
    )
    heading = safety.pose[2] + targets[:, 1:] * np.minimum(times, SWERVE_SECONDS)
    steps = times[0] * travel[..., None] * np.stack([np.cos(heading), np.sin(heading)], -1)
    places = safety.pose[:2] + np.cumsum(steps, 1)
    theirs = movers[:, None, None, :2] + times[:, None] * movers[:, None, None, 2:4]
    gaps = (length_of(places - theirs) - movers[:, 4, None, None]).min((0, 2)) - steering.shape.outer
    if gaps[0] >= COURTESY or gaps[1] >= 2 * COURTESY:
        return None
    soon = places[2:, times <= 2 * SWERVE_SECONDS]
    walled = (
        least_distances(soon.reshape(-1, 2), safety.points).reshape(len(soon), -1).min(1) < steering.shape.half_width
    )
    worth = np.minimum(gaps[2:], COURTESY / 2) - 0.003 * np.arange(len(escapes))
    return np.asarray(escapes[np.where(walled & escapes[:, 0].astype(bool), -np.inf, worth).argmax()])
