"""From named columns to episodes: puts the rows in order, and cuts them where an episode ends."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from subgoal.errors import InputError
from subgoal.logs.columns import STEPS, Roles
from subgoal.logs.ends import Flags, failures, flagged_ends
from subgoal.logs.episodes import Logs, Source, side_by_side

GAP = 4.0
"""Rows are missing where two are this many times as far apart in time as is usual."""
Where = Callable[[int], str]


def from_columns(roles: Roles, columns: Mapping[str, np.ndarray], where: Where, header: Sequence[str]) -> Source:
    """Each column has two axes. Those of episodes hold a number for each name, and one that cannot be read is absent.

    A column named `next_observations` gives each episode its last observation.
    """
    observations, names = side_by_side("the observation", {name: columns[name] for name in roles.observation})
    actions, _ = side_by_side("the action", {name: columns[name] for name in roles.action})
    flags: Flags = {flag: _single(name, columns[name]) for flag, name in roles.flags.items() if name in columns}
    used = set(columns)
    ignored = [name for name in header if name and name not in used]
    if not len(observations):
        return Source(Logs.empty(), where, names)
    if roles.episode is None:
        last, flags = flagged_ends(flags, observations, where)
        if not last[-1] and roles.flags.keys().isdisjoint({"truncated", "valids"}):
            first = int(np.flatnonzero(last).max(initial=-1)) + 1
            raise InputError(f"the episode from {where(first)} on has no end; set terminals to 1 on each last row")
        labels = np.cumsum(last) - last
    else:
        labels = _labels([columns[name] for name in roles.episode], len(observations))
    times = _single(roles.time, columns[roles.time]) if roles.time and roles.time in columns else None
    if roles.episode is None and times is not None and (np.diff(times)[np.diff(labels) == 0] < 0).any():
        raise InputError(f"its {roles.time} runs backwards; sort the rows, or add a column of episodes")
    order = _as_they_stand(labels, where) if times is None else _by_time(labels, times, str(roles.time), where)
    last = np.append(np.diff(labels[order]) != 0, True)
    failed = failures({name: values[order] for name, values in flags.items()}, last)
    gaps = np.zeros(len(last), bool) if times is None else _gaps(times[order], last)
    rows = np.arange(len(last))[order]
    warnings = [
        f"rows are missing in {gaps.sum():,} places by its {roles.time}, first after "
        f"{where(int(rows[gaps.argmax()]))}. The episodes are cut there"
    ]
    logs = Logs(observations[order], observations[:, :0], actions[order], last | gaps, failed)
    if (following := columns.get("next_observations")) is not None and following.shape == observations.shape:
        logs, rows = _with_last_observations(logs, rows, following)
    return Source(
        logs, lambda row: where(int(rows[row])), names, ignored, warnings * bool(gaps.any()), times is not None
    )


def _single(name: str, column: np.ndarray) -> np.ndarray:
    if column.shape[1] != 1:
        raise InputError(f"{name} must be a single number in each row")
    return column[:, 0]


def _labels(columns: list[np.ndarray], rows: int) -> np.ndarray:
    labels = np.zeros(rows, np.int64)
    for column in columns:
        labels = np.unique(labels * rows + np.unique(column[:, 0], return_inverse=True)[1], return_inverse=True)[1]
    return labels


def _as_they_stand(labels: np.ndarray, where: Where) -> slice:
    firsts = np.flatnonzero(np.append(True, np.diff(labels) != 0))
    if len(again := np.setdiff1d(np.arange(len(firsts)), np.unique(labels[firsts], return_index=True)[1])):
        raise InputError(
            f"{where(firsts[again[0]])}: its episode had ended before; keep an episode's rows together, "
            "or name a column of steps or times with --columns.time"
        )
    return slice(None)


def _by_time(labels: np.ndarray, times: np.ndarray, name: str, where: Where) -> np.ndarray:
    """Neighbouring rows may share a time, as under a coarse clock. They keep the file's order, be it newest first."""
    if not np.isfinite(times).all():
        raise InputError(f"{where(int(np.isfinite(times).argmin()))}: its {name} is missing")
    together = np.argsort(labels, kind="stable")
    ways = np.sign(np.diff(times[together]))[np.diff(labels[together]) == 0]
    newest_first = (ways < 0).sum() > 3 * (ways > 0).sum()
    rows = np.arange(len(labels))[:: -1 if newest_first else 1]
    _, firsts, episodes = np.unique(labels[rows], return_index=True, return_inverse=True)
    order = rows[np.lexsort((times[rows], firsts[episodes]))]
    twins = (np.diff(labels[order]) == 0) & (np.diff(times[order]) == 0)
    if name not in STEPS:
        twins &= abs(np.diff(np.argsort(together)[order])) > 1
    if twins.any():
        one, other = sorted(order[twins.argmax() :][:2].tolist())
        raise InputError(
            f"{where(one)} and {where(other)} have the same episode and the same {name}; if they are of two robots "
            "or runs, name every column that tells those apart with --columns.episode"
        )
    return order


def _gaps(times: np.ndarray, last: np.ndarray) -> np.ndarray:
    intervals = np.append(np.diff(times), 0) * ~last
    return intervals > (GAP * np.median(intervals[intervals > 0]) if intervals.any() else 0)


def _with_last_observations(logs: Logs, rows: np.ndarray, following: np.ndarray) -> tuple[Logs, np.ndarray]:
    """Also returns each row's place in the file."""
    twice = np.repeat(np.arange(len(rows)), 1 + logs.last)
    added = np.append(False, np.diff(twice) == 0)
    observations = logs.observations[twice]
    observations[added] = following[rows[logs.last]]
    return Logs(observations, observations[:, :0], logs.actions[twice], added, logs.failed[twice] & added), rows[twice]
