"""Decides whether a run's goals are about things, and which of their numbers count."""

from dataclasses import replace

import numpy as np

from subgoal.config import Config
from subgoal.config.changes import among
from subgoal.core.things import ABSENT, Things, named
from subgoal.envs.gym import arrival
from subgoal.envs.gym.contract import Findings
from subgoal.envs.gym.copies import Raw, stack
from subgoal.envs.gym.subject import Subject
from subgoal.envs.gym.trials import training_seeds
from subgoal.errors import InputError
from subgoal.logs.episodes import Logs, Source, goal_numbers
from subgoal.logs.things.cutting import moves_in
from subgoal.logs.things.finding import find_things

RESETS = 20
SURELY = 0.9
"""A thing is near within this share of what the environment accepts."""
NOTHING_MOVES = "no thing ever moves in the logs: none of their numbers rests until the robot shifts it"
ONLY_FOR_PLACES = "cost", "planner", "curriculum", "subtask", "agent", "offline", "gym"
ALSO_FOR_THINGS = (
    *("agent.width", "agent.batch", "agent.learning_rate", "agent.updates_per_step", "agent.replay"),
    *("offline.updates", "offline.failures", "gym.tolerance", "gym.goal_scale", "gym.step_limit", "gym.instances"),
    *("gym.workers", "gym.test_tasks"),
)


def things_in(source: Source, config: Config, wanted: tuple[int, ...] = ()) -> Things | None:
    """None unless a thing is moved, or a flag pressed, more than once. `wanted` are columns that must count."""
    settings = config.things
    if settings.plan is False:
        return None
    groups = [goal_numbers(source, _columns(group), "things.columns") for group in settings.columns or ()] or None
    things = find_things(source.logs, groups, goal_numbers(source, settings.robot, "things.robot"), wanted)
    if things and _evident(things, config) and move_counts(things, source.logs).sum() > 1:
        return things
    if any(among(name, ["things"]) for name in config.changed):
        raise InputError(f"{NOTHING_MOVES}, so the things settings do not apply")
    return None


def move_counts(things: Things, logs: Logs) -> np.ndarray:
    return np.bincount(moves_in(things, logs.observations, logs.last).move, minlength=things.moves)


def _evident(things: Things, config: Config) -> bool:
    """A number that rests and follows no hand may be a dial, but as well the place of a robot that often waits."""
    held = things.place_columns[:, things.hand.any(0)]
    counted = things.near[np.append(held[held != ABSENT], things.flag_columns)]
    return bool(counted.any() or config.things.plan or config.things.columns)


def _columns(group: str) -> list[int | str]:
    return [int(word) if word.isdecimal() else word for word in map(str.strip, group.split(","))]


def about(things: Things, source: Source, config: Config, columns: tuple[int, ...]) -> Things | None:
    """With only these columns counting. None if one of them is the robot's, so that the goal is a place to go to."""
    if np.isin(columns, things.posture_columns).any():
        things = things_in(source, config, columns) or things
    counted = [_flag_for(things, source.logs, column) for column in columns]
    chosen = things._replace(near=things.near * np.isin(np.arange(len(things.near)), counted))
    if things.near[counted].all() and len(chosen.goal_columns) and _evident(chosen, config):
        return chosen
    if config.things.plan:
        stray = [column for column in counted if not things.near[column]] or counted
        raise InputError(f"things.plan needs a goal of things that the logs move, and {named(stray)} is none of them")
    return None


def _flag_for(things: Things, logs: Logs, column: int) -> int:
    """The flag that says the same as a column, or else the column itself."""
    some = logs.observations[:: len(logs.last) // 5000 + 1]
    twins = (some[:, things.flag_columns] != some[0, things.flag_columns]) == (some[:, [column]] != some[0, column])
    return int(np.append(things.flag_columns[twins.all(0)], column)[0])


def naming_goal(config: Config, things: Things, logs: Logs, radii: np.ndarray | None) -> tuple[Config, Things]:
    """With the user's tolerance, or else the `radii` that the environment accepts. A flag must be just right."""
    columns = list(config.goal_numbers or things.goal_columns.tolist())
    given = config.gym.goal_scale or config.gym.tolerance
    if config.gym.goal_scale and len(config.gym.goal_scale) != len(columns):
        raise InputError(f"gym.goal_scale needs {len(columns)} numbers, one for each of the goal's")
    near = things.near.copy()
    if given:
        near[columns] = given * np.sign(near[columns])
    elif radii is not None:
        near[columns] = np.where(np.isfinite(radii), SURELY * radii, 0) * np.sign(near[columns])
    near[things.flag_columns] = things.near[things.flag_columns]
    scales = np.where(near[columns] > 0, near[columns], np.ptp(logs.observations[:, columns], axis=0) / 2 + 1e-6)
    gym = replace(config.gym, goal_scale=tuple(scales.tolist()))
    return replace(config, goal_columns=tuple(columns), gym=gym), things._replace(near=near)


def radii_of(subject: Subject, findings: Findings, goals: np.ndarray) -> np.ndarray | None:
    """How far each of the goal's numbers may be off by itself, if the reward says so. Infinite if it is ignored."""
    if not findings.sparse:
        return None
    goal, spread = findings.trial.steps.desired[0], np.ptp(goals, axis=0)

    def inside(offsets: np.ndarray) -> np.ndarray:
        return subject.reward(goal + offsets, goal) >= findings.threshold

    units = zip(np.eye(len(goal)), np.where(spread > 0, spread, 1), strict=True)
    return np.array(
        [
            max(min(arrival.edge(inside, 0 * unit, sign * unit, scale) for sign in (1, -1)), 1e-4 * scale)
            for unit, scale in units
        ]
    )


def resets_of(subject: Subject, rng: np.random.Generator) -> Raw:
    """The beginnings of some tasks. The desired goal is a whole observation if it came as one."""
    rows = []
    for seed in training_seeds(RESETS, rng):
        (row,) = subject.copies.run([(0, seed)])
        rows.append(row._replace(desired=subject.env.get_wrapper_attr("given_goal")) if subject.flat else row)
    return stack(rows)


def columns_holding(observations: np.ndarray, achieved: np.ndarray) -> tuple[int, ...] | None:
    """Where the observation holds the achieved goal, if it does. Of columns that are the same, the first is taken."""
    columns: list[int] = []
    for values in achieved.T:
        same = (abs(observations - values[:, None]) <= 1e-3 * np.ptp(values) + 1e-6 * abs(values).max()).all(0)
        columns += [column for column in np.flatnonzero(same).tolist() if column not in columns][:1]
    return tuple(columns) if len(columns) == achieved.shape[1] else None


def check_settings(config: Config) -> None:
    for name in config.changed:
        if among(name, ONLY_FOR_PLACES) and name not in ALSO_FOR_THINGS and config.baseline is None:
            raise InputError(f"the {name} setting does not apply to things; to use it, pass --things.plan False")
