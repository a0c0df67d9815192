"""Logs in an environment's terms: checked against its spaces, measured, and turned into steps."""

from functools import partial
from typing import Any

import numpy as np

from subgoal.config import Config
from subgoal.core.rows import join, take
from subgoal.core.values import Transitions
from subgoal.envs.family import Report
from subgoal.envs.gym.actions import choices_of
from subgoal.envs.gym.adapter import GymAdapter
from subgoal.envs.gym.contract import Findings, examine
from subgoal.envs.gym.copies import Raw
from subgoal.envs.gym.measure import measure
from subgoal.envs.gym.measures import Measures
from subgoal.envs.gym.subject import USUAL_STEP_LIMIT, Subject
from subgoal.envs.gym.trials import Trial
from subgoal.errors import InputError
from subgoal.logs.episodes import Logs, Source, with_goal_columns
from subgoal.logs.survey import jump_warnings, jumps, survey

CHECKING_STEPS = 200
"""Taken to see that the environment can serve as a test. Nothing is learned from them."""
PIECES, PIECE = 300, 100
"""The stretches of the logs that are measured, and their rows."""
AIM = 8
"""A logged step is taken to have aimed where the robot was this many steps at full speed later."""
LEEWAY = 1e-4
"""By which an action may pass a bound, as a share of the range."""
CHOSEN = 0.7
"""The score of a discrete option that was taken. The others get its negative."""


class Logged:
    """Measures an environment by its logs. Afterwards `logs` are those that training uses."""

    def __init__(self, source: Source, held_out: bool = False) -> None:
        self.source = source
        self.logs = source.logs
        self._held_out = held_out

    def __call__(self, subject: Subject, config: Config, report: Report, rng: np.random.Generator) -> Measures:
        if subject.context.low.size:
            raise InputError("--data does not take tasks that have a context")
        if config.gym.action_share not in (None, 1):
            raise InputError("gym.action_share does not apply to --data, whose actions have the whole range")
        limit = subject.step_limit or USUAL_STEP_LIMIT
        findings = None if self._held_out else examine(subject, report, CHECKING_STEPS, limit, rng)
        source = _with_goals(self.source, config, findings)
        _check_spaces(source, subject)
        report.facts, lines = survey(source)
        report.notes += lines
        self.logs = _within(source.logs, config.agent.replay, report)
        trial = _trial(learned_from(self.logs, self._held_out), subject)
        findings = findings or Findings(trial, True, False, 0.0, 1.0, 0.0)
        if not (findings.sparse or config.gym.tolerance or config.gym.goal_scale):
            raise InputError("the reward is dense and logs hold no flag of success; say what arriving is: --tolerance")
        measures = measure(subject, findings, config, rng, trial).model_copy(update={"logs": source.logs.mark})
        if not config.offline.jumps:
            report.facts["jumps"], warnings = jump_warnings(source, partial(_distance, GymAdapter(measures)))
            report.warnings += warnings
        return measures


def held_out_of(logs: Logs) -> np.ndarray:
    """Marks every twentieth episode, or the last of fewer. A single one is kept for training."""
    held = np.arange(logs.episodes) % 20 == 19
    held[-1] |= 1 < logs.episodes < 20
    return held


def learned_from(logs: Logs, held_out: bool) -> Logs:
    return logs.only(~held_out_of(logs)) if held_out else logs


def transitions(logs: Logs, adapter: GymAdapter, trust_jumps: bool) -> Transitions:
    """A jump that is not trusted becomes a failure on the spot, so that no edge crosses it and routes keep off it."""
    seen = join([adapter.encode(*_floats(take(logs, part))) for part in logs.parts])
    rows = np.flatnonzero(~logs.last)
    jumped = jumps(adapter.space.distance(seen.pose[rows], seen.pose[rows + 1])) & (not trust_jumps)
    ends = np.flatnonzero(jumped | logs.last[rows + 1])
    steps = np.arange(len(rows))
    later = (ends[ends.searchsorted(steps)] - steps).astype(np.int32)
    after = take(seen, rows + ~jumped)
    aim = after.pose[steps + np.minimum(later, round(AIM * adapter.measures.pace))]
    given = adapter.measures
    action = unit_actions(logs.actions[rows], given.action_low, given.action_high, given.choices, given.first_choices)
    no = np.zeros(len(rows), bool)
    zero = np.zeros(len(rows), np.float32)
    return Transitions(*take(seen, rows)[:2], action, *after[:2], no, jumped, zero, aim, zero + 1, later)


def unit_actions(actions: np.ndarray, low: Any, high: Any, choices: list[int], firsts: list[int]) -> np.ndarray:
    """Between −1 and 1, as an agent has them."""
    if choices:
        parts = zip(actions.T, choices, firsts, strict=True)
        taken = np.hstack([column[:, None] == first + np.arange(size) for column, size, first in parts])
        return np.where(taken, CHOSEN, -CHOSEN).astype(np.float32)
    half = np.maximum(np.subtract(high, low) / 2, 1e-30)
    return ((actions - np.add(high, low) / 2) / half).clip(-1, 1).astype(np.float32)


def _floats(logs: Logs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return logs.observations.astype(float), logs.achieved.astype(float), logs.achieved.astype(float)


def _distance(adapter: GymAdapter, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return adapter.space.distance(adapter.pose(start), adapter.pose(end))


def _with_goals(source: Source, config: Config, findings: Findings | None) -> Source:
    """Flat logs of a goal environment need no columns named, if its observation holds its achieved goal."""
    if config.goal_columns or source.logs.achieved.shape[1] or findings is None:
        return with_goal_columns(source, config.goal_columns)
    steps = findings.trial.steps
    same = np.isclose(steps.achieved[:, :, None], steps.observation[:, None]).all(0)
    if not (same.sum(1) == 1).all():
        raise InputError("cannot tell which numbers of the logs' observations are the goal; pass --goal-columns")
    if source.logs.observations.shape[1] != same.shape[1]:
        return source
    return with_goal_columns(source, same.argmax(1).tolist())


def _check_spaces(source: Source, subject: Subject) -> None:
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
    if (wrong := wrong & ~logs.last[:, None]).any():
        row, number = np.unravel_index(wrong.argmax(), wrong.shape)
        allowed = f"{'whole numbers from ' if choices else ''}{low[number]:g} to {high[number]:g}"
        action = f"number {number} of the action is {logs.actions[row, number]:g}"
        raise InputError(f"{source.where(int(row))}: {action}, which is out of the environment's bounds, {allowed}")


def _within(logs: Logs, most: int, report: Report) -> Logs:
    """Stretches from all through the logs, of at most so many steps together."""
    if logs.steps <= most:
        return logs
    report.warnings.append(f"training uses {most:,} of the {logs.steps:,} steps, from all through  (--agent.replay)")
    longest = max(most // 100, 2)
    last = logs.last.copy()
    last[longest::longest] = True
    pieces = logs._replace(last=last)
    lengths = np.diff(pieces.spans)[:, 0] - 1
    order = np.random.default_rng(0).permutation(len(lengths))
    kept = np.zeros(len(lengths), bool)
    kept[order] = np.cumsum(lengths[order]) <= most
    return pieces.only(kept)


def _trial(logs: Logs, subject: Subject) -> Trial:
    """Stretches of the logs, as if they were the first rollouts."""
    spans = logs.spans
    firsts = np.concatenate([np.arange(first, end - 1, PIECE) for first, end in spans])
    firsts = firsts[:: -(-len(firsts) // PIECES)]
    ends = np.minimum(firsts + PIECE + 1, spans[spans[:, 1].searchsorted(firsts, "right"), 1])
    pieces = [take(logs, slice(first, end)) for first, end in zip(firsts, ends, strict=True)]
    episodes = []
    for piece in pieces:
        no = np.zeros(len(piece.last), bool)
        episodes.append(Raw(*_floats(piece), 0.0 * no, no, no, np.full((len(no), len(subject.keys)), np.nan)))
    actions = np.concatenate([piece.actions[:-1] for piece in pieces])
    return Trial(episodes, unit_actions(actions, *subject.bounds, *choices_of(subject.env.action_space)))
