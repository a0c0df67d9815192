"""Logs in an environment's terms: checked, measured, and turned into steps."""

from dataclasses import replace
from typing import Any

import numpy as np

from subgoal.config import Config
from subgoal.core.choices import choices_of
from subgoal.core.rows import join, take
from subgoal.core.values import Transitions
from subgoal.envs.family import Report
from subgoal.envs.gym.adapter import GymAdapter
from subgoal.envs.gym.contract import Findings, examine
from subgoal.envs.gym.copies import Raw
from subgoal.envs.gym.fitting import check_bounds, check_motion, check_spaces, with_goals_of
from subgoal.envs.gym.measure import measure, usual_start
from subgoal.envs.gym.measures import Measures
from subgoal.envs.gym.subject import USUAL_STEP_LIMIT, Subject
from subgoal.envs.gym.things import deciding, describing
from subgoal.envs.gym.trials import Trial
from subgoal.errors import InputError
from subgoal.logs.episodes import Logs, Source, with_goal_columns
from subgoal.logs.motion import jumps, moves_of, periods_of
from subgoal.logs.survey import survey
from subgoal.logs.thinning import shortened, thinned
from subgoal.logs.vetting import vetted

CHECKING_STEPS = 200
"""Taken to see that the environment can serve as a test. Nothing is learned from them."""
PIECES, PIECE = 300, 100
"""The stretches of the logs that are measured, and their rows."""
AIM = 8
"""A logged step is taken to have aimed where the robot was this many steps at full speed later."""
REACH_OF_THINGS = 1.5
"""As `gym.reach`. Over things it only sets the unit of a pose, so that any move counts as progress."""
FURTHEST = 3e5
"""In tolerances, the most that goals may span. Beyond it a 32-bit pose is coarser than a hundredth of one."""
CHOSEN = 0.7
"""The score of a discrete option that was taken. The others get its negative."""


class Logged:
    """Measures an environment by its logs. Afterwards `logs` are those that training uses."""

    def __init__(self, source: Source, config: Config, alone: bool = False) -> None:
        """If `alone`, the environment is a stand-in, and says nothing but its spaces."""
        self.source = source
        self.logs = source.logs
        self.things = deciding.things_in(source, config)
        """None unless the goals are about things."""
        if self.things and config.goal_numbers:
            self.things = deciding.about(self.things, source, config, config.goal_numbers)
        self._alone = alone

    def naming_goal(self, config: Config) -> Config:
        """With the goal's columns and how near is near, which over things need not be given."""
        if self.things is None:
            return config
        return deciding.naming_goal(config, self.things, self.source.logs, None)[0]

    def __call__(self, subject: Subject, config: Config, report: Report, rng: np.random.Generator) -> Measures:
        if subject.context.low.size:
            raise InputError("--data does not take tasks that have a context")
        if config.gym.action_share not in (None, 1):
            raise InputError("gym.action_share does not apply to --data, whose actions have the whole range")
        limit = subject.step_limit or USUAL_STEP_LIMIT
        findings = None if self._alone else examine(subject, report, CHECKING_STEPS, limit, rng)
        own = findings.trial if findings else None
        resets = deciding.resets_of(subject, rng) if self.things and findings else None
        if self.things:
            config = self._with_things(subject, findings, resets, config)
        source = with_goals_of(self.source, config, own) if own else with_goal_columns(self.source, config.goal_numbers)
        check_spaces(source, subject)
        source = vetted(source)
        report.facts, lines, warnings = survey(source, config.offline.jumps, of_things=bool(self.things))
        report.notes += lines
        report.warnings += warnings
        self.logs = logs = source.logs
        names = describing.names_of(source) if self.things else []
        if self.things:
            describing.describe(self.things, source, names, resets, report)
        elif not abs(moves_of(logs.achieved, logs.last)).any():
            raise InputError(f"{deciding.NOTHING_MOVES}, and the goal's numbers never change within an episode")
        if logs.steps > config.agent.replay:
            self.logs = (shortened if self.things else thinned)(logs, config.agent.replay)
            used = f"{self.logs.steps:,} of the {logs.steps:,} steps"
            dropped = "the last" if self.things else "those most like others"
            report.warnings.append(f"training uses {used}, and drops {dropped}  (--agent.replay)")
        trial = _trial(self.logs, subject)
        if own:
            check_bounds(source, subject, own)
            check_motion(trial, own)
        findings = findings or Findings(trial, True, False, 0.0, 1.0, 0.0)
        if not (findings.sparse or config.gym.tolerance or config.gym.goal_scale):
            raise InputError("the reward is dense and logs hold no flag of success; say what arriving is: --tolerance")
        _check_span(source, config.gym.tolerance)
        radii = np.array(config.gym.goal_scale) if self.things else None
        measures = measure(subject, findings, config, rng, trial, periods_of(logs.achieved, logs.last), radii)
        start = (
            usual_start(own)
            if own
            else np.quantile(logs.observations[logs.spans[:, 0]], 0.5, 0, method="lower").tolist()
        )
        return measures.model_copy(update={"logs": self.source.logs.mark, "usual_start": start, "names": names})

    def _with_things(self, subject: Subject, findings: Findings | None, resets: Raw | None, config: Config) -> Config:
        """An environment that names its own goals says which things count, and how near is near."""
        assert self.things
        radii, given = None, config
        if findings and resets and not subject.flat:
            columns = config.goal_numbers or deciding.columns_holding(resets.observation, resets.achieved)
            fits = self.logs.observations.shape[1] == resets.observation.shape[1]
            self.things = deciding.about(self.things, self.source, config, columns) if columns and fits else None
            if self.things is None:
                return config
            given = replace(config, goal_columns=columns)
            radii = deciding.radii_of(subject, findings, self.logs.observations[:, list(columns or ())])
        elif resets and resets.desired.shape != resets.observation.shape and not config.goal_columns:
            raise InputError("reset's goal is no whole observation; say which numbers it gives, with --goal-columns")
        deciding.check_settings(config)
        config, self.things = deciding.naming_goal(given, self.things, self.logs, radii)
        return replace(
            config,
            gym=replace(config.gym, object_goal=False, reach=REACH_OF_THINGS),
            curriculum=replace(config.curriculum, robots=1),
        )


def _check_span(source: Source, tolerance: float | None) -> None:
    goals = source.logs.achieved
    if tolerance and np.ptp(goals, axis=0).max() > FURTHEST * tolerance:
        row = int(abs(goals - np.median(goals, 0)).max(1).argmax())
        raise InputError(
            f"{source.where(row)}: its goal numbers, {goals[row].tolist()}, lie over {FURTHEST:,.0f} tolerances from "
            "others; if that is a fault of the sensor, take the row out"
        )


def transitions(logs: Logs, adapter: GymAdapter, trust_jumps: bool) -> Transitions:
    """A jump that is not trusted becomes a failure on the spot, so that no edge crosses it and routes keep off it."""
    seen = join([adapter.encode(*_floats(take(logs, part))) for part in logs.parts])
    rows = np.flatnonzero(~logs.last)
    jumped = jumps(moves_of(logs.achieved, logs.last))[rows] & (not trust_jumps)
    ends = np.flatnonzero(jumped | logs.last[rows + 1])
    steps = np.arange(len(rows))
    later = (ends[ends.searchsorted(steps)] - steps).astype(np.int32)
    after = take(seen, rows + ~jumped)
    aim = after.pose[steps + np.minimum(later, round(AIM * adapter.measures.pace))]
    given = adapter.measures
    action = unit_actions(logs.actions[rows], given.action_low, given.action_high, given.choices, given.first_choices)
    failed = logs.failed[rows + 1] & ~jumped
    zero = np.zeros(len(rows), np.float32)
    return Transitions(*take(seen, rows)[:2], action, *after[:2], failed, failed | jumped, zero, aim, zero + 1, later)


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
