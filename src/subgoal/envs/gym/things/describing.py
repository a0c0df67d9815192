"""Tells a user which things were found, and what the tasks need that the logs do not show."""

import numpy as np

from subgoal.core.things import ABSENT, Things, named
from subgoal.envs.family import Report
from subgoal.envs.gym.copies import Raw
from subgoal.envs.gym.things.deciding import columns_holding, move_counts
from subgoal.errors import InputError
from subgoal.logs.episodes import Source


def names_of(source: Source) -> list[str]:
    """Empty if the logs only number their columns."""
    names = list(source.aliases or source.names)
    return [] if len({name.rstrip("0123456789]") for name in names}) == 1 else names


def describe(things: Things, source: Source, names: list[str], resets: Raw | None, report: Report) -> None:
    """Says what was found. It refuses tasks that all need something that the logs never moved."""
    counts = move_counts(things, source.logs)
    lines = [f"The robot: {named(things.robot, names)}  (--things.robot)"]
    facts = []
    for thing in range(things.size):
        columns, posture = np.sort(things.columns_of(thing)), things.posture_columns[thing]
        posture = np.sort(posture[posture != ABSENT])
        near = ", ".join(f"±{radius:.2g}" if radius else "any" for radius in things.near[columns])
        alike = f"; like thing {things.shapes[thing] + 1}" if things.shapes[thing] != thing else ""
        rest = f"; not counting {named(posture, names)}" if len(posture) else ""
        lines.append(
            f"{things.title(columns, names).replace('t', 'T', 1)}: {counts[thing]:,} moves; near is {near}{alike}{rest}"
        )
        facts.append({"place": columns.tolist(), "posture": posture.tolist(), "moves": int(counts[thing])})
    if len(things.presses):
        presses = f"{len(things.presses)} kinds of press, made {counts[things.size :].sum():,} times"
        lines.append(f"Flags: {named(things.flag_columns, names)}; {presses}")
    report.notes += [
        *lines,
        "Goals are arrangements of these  (--things.columns, --goal-columns, --tolerance, --things.plan)",
    ]
    report.facts |= {"robot": things.robot.tolist(), "things": facts, "flags": things.flag_columns.tolist()}
    if resets is not None:
        _check_goals(things, counts, names, resets, report)


def _check_goals(things: Things, counts: np.ndarray, names: list[str], resets: Raw, report: Report) -> None:
    goals = resets.desired
    if goals.shape != resets.observation.shape:
        goals = resets.observation.copy()
        goals[:, columns_holding(resets.observation, resets.achieved)] = resets.desired
    unmoved = np.concatenate([things.fixed, *map(things.columns_of, np.flatnonzero(counts == 0).tolist())])
    needed = (abs(goals - resets.observation) > things.near)[:, unmoved] & (things.near[unmoved] > 0)
    if needed.any():
        fault = f"{named(unmoved[needed.any(0)], names)} changed, which the logs never move; log some moves of it"
        if needed.any(1).all():
            raise InputError(f"the environment's goals need {fault}")
        report.warnings.append(f"{needed.any(1).mean():.0%} of the environment's goals need {fault}")
