"""Says what logs hold."""

from collections.abc import Callable

import numpy as np

from subgoal.core.values import Results
from subgoal.logs.episodes import Logs, Source

JUMP = 4.0
"""A step is a jump if it is this many times as long as a fast one."""
SAMPLE = 10**6
GRID = 20
"""Cells along each side of the box by which coverage is told."""


def jumps(lengths: np.ndarray) -> np.ndarray:
    """Marks the steps that no robot could have driven: a reset that was not marked, or a portal."""
    sample = lengths[:: len(lengths) // SAMPLE + 1]
    return lengths > (JUMP * np.quantile(sample[sample > 0], 0.9) if sample.any() else np.inf)


def jump_warnings(source: Source, distance: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> tuple[int, list[str]]:
    """`distance` is between two batches of achieved goals. Also returns the number of jumps."""
    logs = source.logs
    lengths = np.zeros(len(logs.last) - 1, np.float32)
    for part in logs.parts:
        lengths[part] = distance(logs.achieved[:-1][part], logs.achieved[1:][part]) * ~logs.last[:-1][part]
    if not len(rows := np.flatnonzero(jumps(lengths))):
        return 0, []
    return len(rows), [
        f"{len(rows):,} of the steps jump, the first at {source.where(int(rows[0]))}. Each is taken to end its "
        "episode, and plans keep off them. Mark any resets as ends; if the rest are portals, pass --offline.jumps"
    ]


def survey(source: Source) -> tuple[Results, list[str]]:
    """Figures, and the same in words."""
    logs = source.logs
    lengths = np.diff(logs.spans)[:, 0] - 1
    span = f"{lengths.min():,}" + (f" to {lengths.max():,}" if np.ptp(lengths) else "")
    sizes = {"observation": logs.observations.shape[1], "action": logs.actions.shape[1]}
    facts = {"episodes": logs.episodes, "steps": logs.steps, "columns": sizes, "ignored": list(source.ignored)}
    lines = [
        f"Logs: {logs.episodes:,} episodes of {span} steps, and {logs.steps:,} in all",
        f"Observations of {sizes['observation']} numbers: {_ranges(logs.observations)}",
        f"Actions of {sizes['action']} numbers: {_ranges(logs.actions, ~logs.last)}",
        *([f"Not read: {', '.join(source.ignored)}"] if source.ignored else []),
    ]
    if not logs.achieved.shape[1]:
        return facts | {"coverage": None}, [*lines, "To see the coverage, name the goal's numbers  (--goal-columns)"]
    share = _coverage(logs)
    lines.append(f"Goals: {_ranges(logs.achieved)}. The logs cover {share:.0%} of that box, by its first two numbers")
    return facts | {"coverage": share}, lines


def _ranges(values: np.ndarray, rows: np.ndarray | bool = True, most: int = 4) -> str:
    ranges = [
        f"{column.min(where=rows, initial=np.inf):.3g} to {column.max(where=rows, initial=-np.inf):.3g}"
        for column in values.T[:most]
    ]
    return ", ".join(ranges) + (", …" if values.shape[1] > most else "")


def _coverage(logs: Logs) -> float:
    return float((np.histogramdd(logs.achieved[:: len(logs.last) // SAMPLE + 1, :2], GRID)[0] > 0).mean())
