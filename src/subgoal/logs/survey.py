"""Says what logs hold."""

import numpy as np

from subgoal.core.values import Results
from subgoal.logs.episodes import SAMPLE, Logs, Source, listed
from subgoal.logs.motion import jumps, moves_of

GRID = 20
"""Cells along each side of the box by which coverage is told."""


def survey(source: Source, trust_jumps: bool = False, of_things: bool = False) -> tuple[Results, list[str], list[str]]:
    """Figures, the same in words, and warnings."""
    logs = source.logs
    lengths = np.diff(logs.spans)[:, 0] - 1
    span = f"{lengths.min():,}" + (f" to {lengths.max():,}" if np.ptp(lengths) else "")
    sizes = {"observation": logs.observations.shape[1], "action": logs.actions.shape[1]}
    facts = {"episodes": logs.episodes, "steps": logs.steps, "failures": int(logs.failed.sum()), "columns": sizes}
    facts |= {"ignored": list(source.ignored), "coverage": None}
    lines = [
        f"Logs: {logs.episodes:,} episodes of {span} steps, and {logs.steps:,} in all",
        f"Observations of {sizes['observation']} numbers ({listed(source.aliases or source.names, 4)}): "
        + _ranges(logs.observations),
        f"Actions of {sizes['action']} numbers: {_ranges(logs.actions, ~logs.last)}",
        *([f"Not read: {listed(source.ignored)}"] if source.ignored else []),
    ]
    warnings = list(source.warnings)
    if logs.failed.any():
        warnings.append(
            f"{logs.failed.sum():,} of the episodes terminate with no sign of success, the first at "
            f"{source.where(int(logs.failed.argmax()))}. Each is taken for a failure, and plans keep away from where "
            "it ended. If they are no failures, pass --offline.no-failures"
        )
    if of_things:
        return facts, lines, warnings
    if not logs.achieved.shape[1]:
        return facts, [*lines, "To see the coverage, name the goal's numbers  (--goal-columns)"], warnings
    facts["coverage"] = share = _coverage(logs)
    lines.append(f"Goals: {_ranges(logs.achieved)}. The logs cover {share:.0%} of that box, by its first two numbers")
    if not trust_jumps:
        facts["jumps"] = len(rows := np.flatnonzero(jumps(moves_of(logs.achieved, logs.last))))
        warnings += [
            f"{len(rows):,} of the steps jump, the first at {source.where(int(row))}. Each is taken to end its "
            "episode, and plans keep off them. Mark any resets as ends; if the rest are portals, pass --offline.jumps"
            for row in rows[:1]
        ]
    return facts, lines, warnings


def _ranges(values: np.ndarray, rows: np.ndarray | bool = True, most: int = 4) -> str:
    """With digits enough to tell the two ends apart."""
    ranges = []
    for column in values.T[:most]:
        low, high = float(column.min(where=rows, initial=np.inf)), float(column.max(where=rows, initial=-np.inf))
        digits = 3 + (int(np.log10(max(abs(low) / (high - low), 1))) if high > low else 0)
        ranges.append(f"{low:.{digits}g} to {high:.{digits}g}")
    return ", ".join(ranges) + (", …" if values.shape[1] > most else "")


def _coverage(logs: Logs) -> float:
    goals = logs.achieved[:: len(logs.last) // (10 * SAMPLE) + 1, :2]
    return float((np.histogramdd(goals - goals.min(0), GRID)[0] > 0).mean())
