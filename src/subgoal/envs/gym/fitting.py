"""Whether logs can have come from an environment."""

import numpy as np

from subgoal.config import Config
from subgoal.core.choices import choices_of
from subgoal.envs.gym.subject import Subject
from subgoal.envs.gym.trials import Trial
from subgoal.errors import InputError
from subgoal.logs.episodes import Source, with_goal_columns
from subgoal.logs.vetting import unexplained, without_outliers

LEEWAY = 1e-4
"""By which an action may pass a bound, as a share of the range."""
FAR_OUT = 0.25
"""By which an observation may."""
MOST_GAIN = 20.0
"""How many times as far, or less far, an action may move the robot in the logs. Every tenth row alone would pass."""


def with_goals_of(source: Source, config: Config, trial: Trial) -> Source:
    """Flat logs of a goal environment need no columns named, if its observation holds its achieved goal."""
    steps = trial.steps
    columns = config.goal_numbers
    if columns and len(columns) == steps.achieved.shape[1] and max(columns) < steps.observation.shape[1]:
        errors = abs(steps.observation[:, list(columns)] - steps.achieved).mean(0)
        if (errors > steps.achieved.std(0) / 4 + 1e-6 * abs(steps.achieved).mean(0)).any():
            raise InputError(
                f"goal_columns names {list(columns)}, but those numbers of the environment's observation are not its "
                "achieved_goal; leave the flag out, or name those that are"
            )
    if columns or source.logs.achieved.shape[1]:
        return with_goal_columns(source, columns)
    if (found := trial.goal_columns) is None:
        raise InputError("cannot tell which numbers of the logs' observations are the goal; pass --goal-columns")
    fits = source.logs.observations.shape[1] == steps.observation.shape[1]
    return with_goal_columns(source, found) if fits else source


def check_spaces(source: Source, subject: Subject) -> None:
    logs = source.logs
    spaces = subject.env.observation_space
    low, high = subject.bounds
    choices, firsts = choices_of(subject.env.action_space)
    if choices:
        low, high = np.array(firsts), np.add(firsts, choices) - 1
    sizes = {
        "observations": (logs.observations.shape[1], np.prod(spaces["observation"].shape)),
        "goals": (logs.achieved.shape[1], np.prod(spaces["achieved_goal"].shape)),
        "actions": (logs.actions.shape[1], len(low)),
    }
    for name, (logged, wanted) in sizes.items():
        if logged != wanted:
            raise InputError(f"the logs' {name} have {logged} numbers, and the environment's have {wanted}")
    leeway = LEEWAY * (high - low)
    wrong = (logs.actions < low - leeway) | (logs.actions > high + leeway)
    wrong |= (logs.actions != logs.actions.round()) if choices else False
    _refuse(source, "action", logs.actions, wrong & ~logs.last[:, None], low, high, bool(choices))


def check_bounds(source: Source, subject: Subject, trial: Trial) -> None:
    """A bound that the environment itself does not keep to says nothing. With none, its resets say where it is."""
    logs, steps = source.logs, trial.steps
    parts = {"observation": (logs.observations, steps.observation), "achieved_goal": (logs.achieved, steps.achieved)}
    for key, (logged, own) in parts.items():
        space = subject.env.observation_space[key]
        low, high = (bound.ravel().astype(float) for bound in (space.low, space.high))
        leeway = np.where(((own >= low) & (own <= high)).all(0), FAR_OUT * (high - low), np.inf)
        _refuse(source, key.replace("_", " "), logged, (logged < low - leeway) | (logged > high + leeway), low, high)
    goals = np.concatenate([steps.achieved, steps.desired])
    lows, highs = (np.array([end(goals, 0), end(logs.achieved, 0)]) for end in (np.min, np.max))
    gaps = lows.max(0) - highs.min(0)
    if gaps.max() > 10 * (highs - lows).max():
        ranges = [
            f"{low:.9g} to {high:.9g}"
            for low, high in zip(lows[:, gaps.argmax()], highs[:, gaps.argmax()], strict=True)
        ]
        raise InputError(
            f"number {gaps.argmax()} of the goal is {ranges[1]} in the logs, and {ranges[0]} in the environment; "
            "give the logs in the environment's frame and units"
        )


def check_motion(logged: Trial, own: Trial) -> None:
    """Where the environment's change is nearly a linear function of its action, the logs must follow the same one."""
    changes, theirs = (without_outliers(each.changes[:, :256]) for each in (own, logged))
    if min(len(changes), len(theirs)) < 20 * own.actions.shape[1]:
        return
    lawful = (unexplained(own.actions, changes) < 0.2) & (unexplained(logged.actions, theirs) < 0.5)
    gains = np.linalg.lstsq(own.actions - own.actions.mean(0), changes[:, lawful], rcond=1e-6)[0]
    expected = (logged.actions - logged.actions.mean(0)) @ gains
    for number, hoped, real in zip(np.flatnonzero(lawful), expected.T, theirs[:, lawful].T, strict=True):
        if np.corrcoef(hoped, real)[0, 1] < 0.2 or not 1 / MOST_GAIN < real.std() / hoped.std() < MOST_GAIN:
            raise InputError(
                f"number {number} of the observation answers to the actions in another way in the logs than in the "
                "environment; see that the rows run forwards in time, and that the columns' order and units are its own"
            )


def _refuse(
    source: Source,
    name: str,
    values: np.ndarray,
    wrong: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    whole: bool = False,
) -> None:
    if wrong.any():
        row, number = np.unravel_index(wrong.argmax(), wrong.shape)
        allowed = f"{'whole numbers from ' * whole}{low[number]:g} to {high[number]:g}"
        value = f"number {number} of the {name} is {values[row, number]:g}"
        raise InputError(f"{source.where(int(row))}: {value}, which is out of the environment's bounds, {allowed}")
