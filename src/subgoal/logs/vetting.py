"""Refuses logs whose rows cannot be what they seem: out of order, of several robots at once, or in mixed units."""

import numpy as np

from subgoal.errors import InputError
from subgoal.logs.episodes import Logs, Source, some_steps
from subgoal.logs.motion import moves_of

ROWS = 20_000
MOST_NUMBERS = 256
"""Of the observation and of the action, that are compared."""
MOST_OPTIONS = 32
"""Whole actions with more values are taken to be amounts."""
LEAST_STEPS = 20
"""Of an episode, for its motion to be judged."""
UNIT_RATIOS = np.array([2.54, 3.281, 10, 25.4, 30.48, 39.37, 57.3, 100, 304.8, 1000])
"""Between inches, feet, metres, their tenths, hundredths and thousandths; and between degrees and radians."""


def vetted(source: Source) -> Source:
    """Where the rows are known to be in order and each action stands a row late, they are moved to their own."""
    logs = source.logs
    goals = logs.achieved if logs.achieved.shape[1] else logs.observations[:, :MOST_NUMBERS]
    moves = moves_of(goals, logs.last)
    _check_units(source, goals, moves)
    own, following = _explained(logs)
    if own < 0.2:
        _check_continuity(source, goals, moves)
    if following < max(0.2, 2 * own):
        return source
    if not source.timed:
        raise InputError(
            "each row's motion follows the action in the next row, and not its own: the rows are newest first, or "
            "the actions stand a row late; put them in order, or name a column of steps or times with --columns.time"
        )
    actions = np.roll(logs.actions, -1, 0)
    last = logs.last | np.roll(logs.last, -1)  # the action on an episode's last row is not kept
    actions[last] = 0
    shifted = logs._replace(actions=actions, last=last, failed=np.roll(logs.failed, -1) & ~logs.last)
    kept = np.flatnonzero(~logs.last)
    warning = "each action stands in the row that it led to, and is read as that of the row before"
    return source._replace(
        logs=Logs(*(column[kept] for column in shifted)),
        where=lambda row: source.where(int(kept[row])),
        warnings=[*source.warnings, warning],
    )


def options_in(source: Source) -> tuple[list[int], list[int]]:
    """The number of options of each discrete action, and its first: as stated, or if all are a few whole numbers."""
    if source.options is not None:
        return source.options
    actions = source.logs.actions[~source.logs.last]
    low, high = actions.min(0), actions.max(0)
    if (high - low >= MOST_OPTIONS).any() or (high - low + 1).sum() > 8 * MOST_OPTIONS or (actions % 1).any():
        return [], []
    return (high - low + 1).astype(int).tolist(), low.astype(int).tolist()


def unexplained(causes: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """For each column of changes, the share of its variance that no linear function of the causes accounts for."""
    causes, changes = (rows - rows.mean(0) for rows in (causes.astype(float), changes.astype(float)))
    rest = changes - causes @ np.linalg.lstsq(causes, changes, rcond=1e-6)[0]
    return np.where(changes.any(0), rest.var(0) / np.maximum(changes.var(0), 1e-300), 1)


def without_outliers(changes: np.ndarray) -> np.ndarray:
    return changes.clip(*np.quantile(changes, [0.02, 0.98], axis=0))


def _explained(logs: Logs) -> tuple[float, float]:
    """The most that a row's own action adds to the next row's in explaining any number's change; and the reverse."""
    rows = some_steps(logs.last | np.roll(logs.last, -1), ROWS)
    own, following = np.split(action_features(logs.actions[np.append(rows, rows + 1), :MOST_NUMBERS]), 2)
    if len(rows) < 50 * own.shape[1]:
        return 0, 0
    seen = logs.observations[:, :MOST_NUMBERS], logs.achieved
    changes = without_outliers(np.hstack([values[rows + 1] - values[rows] for values in seen]))
    both = unexplained(np.hstack([own, following]), changes)
    gains = [
        ((alone - both) / (alone + 1e-3)).max() for alone in (unexplained(each, changes) for each in (following, own))
    ]
    return gains[0], gains[1]


def action_features(actions: np.ndarray) -> np.ndarray:
    """A discrete action has one for each of its options."""
    if not len(actions) or (actions % 1).any() or np.ptp(actions, axis=0).sum() > 2 * MOST_OPTIONS:
        return actions
    return np.hstack([column[:, None] == np.unique(column) for column in actions.T]).astype(np.float32)


def _check_continuity(source: Source, goals: np.ndarray, moves: np.ndarray) -> None:
    """A robot is nearer to where it just was than to its other places, unless it only trembles on one spot."""
    spans = source.logs.spans
    counts = np.diff(spans)[:, 0]
    spreads = np.array([goals[first:end].var(0, float) for first, end in spans[counts > LEAST_STEPS]])
    if not len(spreads):
        return
    steps = (np.add.reduceat(moves**2, spans[:, 0]) / np.maximum(counts - 1, 1)[:, None])[counts > LEAST_STEPS]
    wide = spreads > goals[some_steps(source.logs.last)].var(0, float) / 20
    broken = wide.any(1) & ((steps > 1.5 * spreads) | ~wide).all(1)
    if broken.mean() > 0.5:
        raise InputError(
            f"from {source.where(int(spans[counts > LEAST_STEPS][broken.argmax(), 0]))} on, a row lies no nearer to "
            "the next than to any other: the rows are shuffled, or are of several robots in turn; name the columns "
            "that order them and tell them apart with --columns.time and --columns.episode"
        )


def _check_units(source: Source, goals: np.ndarray, moves: np.ndarray) -> None:
    """In another unit, an episode's places and steps are larger by one ratio, though its actions are not."""
    logs = source.logs
    spans = logs.spans[np.diff(logs.spans)[:, 0] > LEAST_STEPS]
    figures = []
    for first, end in spans[:: len(spans) // 5000 + 1]:
        lengths = np.sort(np.linalg.norm(moves[first : end - 1], axis=1))
        fast = lengths[len(lengths) * 9 // 10]
        if 0 < 3 * fast < np.linalg.norm(np.ptp(goals[first:end], axis=0)):
            figures.append([fast, abs(goals[first:end]).mean(), abs(logs.actions[first:end]).mean() + 1e-30, first])
    if len(figures) < 2:
        return
    ranked = np.array(sorted(figures))
    widening = ranked[1:, 0] / ranked[:-1, 0]
    small, large = np.split(ranked, [widening.argmax() + 1])
    steps, places, actions = np.median(large[:, :3], 0) / np.median(small[:, :3], 0)
    unit = UNIT_RATIOS[abs(np.log(UNIT_RATIOS / steps)).argmin()]
    if widening.max() > 2 and abs(np.log(steps / unit)) < 0.2 and 0.5 < places / steps < 2 and actions < steps**0.5:
        ends = [source.where(int(group[:, 3].min())) for group in (large, small)]
        raise InputError(
            f"its episodes are in two units: in that from {ends[0]} on, places and steps are about {unit:g} times "
            f"those in that from {ends[1]} on; give all in one unit"
        )
