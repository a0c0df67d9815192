"""Tests whether an environment keeps the contract of a goal environment, and says what to mend."""

import copy
import time
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from subgoal.config import FIRST_TRAINING_SEED
from subgoal.errors import InputError, SimulatorError
from subgoal.outside.pool import CONTEXT, KEYS, Copies, Raw
from subgoal.outside.source import Maker, make_one
from subgoal.outside.trials import Trial, try_out

MOST_GOAL_NUMBERS = 64
MOST_OBSERVATION_NUMBERS = 4096


@dataclass
class Report:
    """What `check` found. Any error rules out training; warnings do not."""

    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.errors

    def lines(self) -> list[str]:
        return [
            *self.notes,
            *(f"Warning: {text}" for text in self.warnings),
            *(f"Error: {text}" for text in self.errors),
        ]


class Subject:
    """The one copy of an environment that lives in this process, and its reward function."""

    def __init__(self, make: Maker, success_key: str | None) -> None:
        self.env = make_one(make)
        self.copies = Copies(make, (success_key,) if success_key else ("success", "is_success"), {0: self.env})
        _check_spaces(self.env)
        action: Any = self.env.action_space
        self.bounds = action.low.ravel().astype(float), action.high.ravel().astype(float)
        parts: Any = self.env.observation_space
        self.context: Any = parts.get(CONTEXT, spaces.Box(0, 1, (0,)))
        self.step_limit = _step_limit(self.env)
        self.steps_taken = 0
        self._shape = self.env.observation_space["desired_goal"].shape  # type: ignore[index]
        self._info = self._reference_info()

    def reward(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        """`compute_reward`, row by row. The info is always the same, so whatever depends on it counts as a penalty."""
        pairs = zip(*(rows.reshape(-1, *self._shape) for rows in np.broadcast_arrays(achieved, desired)), strict=True)
        try:
            return np.array([np.asarray(self._compute(a.copy(), d.copy(), self._info), float).item() for a, d in pairs])
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise SimulatorError(f"compute_reward(achieved_goal, desired_goal, info) raised {cause}") from error

    def batch_agrees(self, achieved: np.ndarray, desired: np.ndarray) -> bool:
        goals = (rows.reshape(-1, *self._shape).copy() for rows in (achieved, desired))
        try:
            batched = np.asarray(self._compute(*goals, np.array([self._info] * len(achieved))), float)
        except Exception:
            return False
        return batched.shape == (len(achieved),) and np.allclose(batched, self.reward(achieved, desired))

    def penalties(self, before: np.ndarray, steps: Raw) -> np.ndarray:
        """Step reward less `compute_reward`. Where the goal changed, it may have been paid for the one `before`."""
        extra = steps.reward - self.reward(steps.achieved, steps.desired)
        changed = np.flatnonzero((before != steps.desired).any(1))
        older = steps.reward[changed] - self.reward(steps.achieved[changed], before[changed])
        extra[changed] = np.where(abs(older) < abs(extra[changed]), older, extra[changed])
        return np.where(abs(extra) > 1e-5 * (1 + abs(steps.reward)), extra, 0)

    def try_out(self, share: float, steps: int, length: int, rng: np.random.Generator) -> Trial:
        self.steps_taken += steps
        return try_out(self.copies, self.bounds, share, steps, length, rng)

    def _reference_info(self) -> dict[str, Any]:
        try:
            self._compute = self.env.get_wrapper_attr("compute_reward")
        except AttributeError:
            raise InputError(
                "the environment has no compute_reward(achieved_goal, desired_goal, info); add one"
            ) from None
        try:
            observation, _ = self.env.reset(seed=FIRST_TRAINING_SEED)
            space: Any = self.env.action_space
            _, _, _, _, info = self.env.step(((space.low + space.high) / 2).astype(space.dtype))
            keys = *KEYS, *[CONTEXT] * (self.context.low.size > 0)
            shapes = {key: (np.shape(observation[key]), self.env.observation_space[key].shape) for key in keys}  # type: ignore[index]
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(
                f"reset(seed=…) must return (observation, info), and step five values ({cause})"
            ) from error
        self.steps_taken += 1
        for key, (real, declared) in shapes.items():
            if real != declared:
                raise InputError(f"reset returned {key} of shape {real}, but observation_space declares {declared}")
        return copy.deepcopy(info)


@dataclass(frozen=True, eq=False)
class Findings:
    """What the check learned, for measuring to go on from."""

    trial: Trial
    sparse: bool
    flagged: bool
    best_reward: float
    reward_gap: float
    """How much more a step at the goal earns than a typical step elsewhere."""
    seconds_per_step: float

    def succeeded(self, subject: Subject, steps: Raw) -> np.ndarray:
        return succeeded(subject, steps, self.flagged, self.best_reward - self.reward_gap / 2)


def succeeded(subject: Subject, steps: Raw, flagged: bool, threshold: float) -> np.ndarray:
    """The success flag, or where there is none, the sparse reward."""
    return steps.flag == 1 if flagged else subject.reward(steps.achieved, steps.desired) > threshold


def examine(subject: Subject, report: Report, steps: int, limit: int, rng: np.random.Generator) -> Findings:
    """Raises at the first fault that rules out training, and adds the rest to the report."""
    began = time.perf_counter()
    trial = subject.try_out(1.0, steps, min(limit, max(steps // 8, 50)), rng)
    seconds = (time.perf_counter() - began) / steps
    flagged = bool(np.isfinite(trial.steps.flag).any())
    if not flagged and not any(episode.terminated[-1] or episode.truncated[-1] for episode in trial.episodes):
        whole = subject.try_out(1.0, min(limit, 10_000), limit, rng)  # the flag may come with the last step only
        trial, flagged = Trial(trial.episodes + whole.episodes), bool(np.isfinite(whole.steps.flag).any())
    findings = Findings(trial, *_reward_shape(subject, trial, flagged, rng), seconds)
    if not flagged and (len(subject.copies.flags) == 1 or not findings.sparse):
        raise InputError(
            f"cannot tell success: no step's info has {' or '.join(map(repr, subject.copies.flags))}"
            + ("" if findings.sparse else ", and the reward is not sparse")
            + "; add the flag, or name yours with --success-key"
        )
    _compare_rewards(subject, findings, report)
    _advise(subject, findings, limit, report)
    return findings


def _check_spaces(env: gymnasium.Env) -> None:
    action, observation = env.action_space, env.observation_space
    if not isinstance(action, spaces.Box) or not np.issubdtype(action.dtype, np.floating):
        raise InputError(f"discrete actions are not supported: action_space is {action}, and must be a Box of floats")
    if not action.is_bounded():
        raise InputError("action_space has infinite bounds; give each action a finite low and high")
    parts = dict(observation.items()) if isinstance(observation, spaces.Dict) else {"observation": observation}
    for key, part in parts.items():
        if key in KEYS and isinstance(part, spaces.Box) and len(part.shape) >= (2 if part.dtype == np.uint8 else 3):
            raise InputError(f"images are not supported: {key} has shape {part.shape}; give the state as a vector")
    if not set(KEYS) <= parts.keys():
        raise InputError(
            f"observation_space must be a Dict of {', '.join(KEYS)}; subgoal.GoalWrapper makes one from a Box"
        )
    for key in (*KEYS, *[CONTEXT] * (CONTEXT in parts)):
        most = MOST_OBSERVATION_NUMBERS if key == "observation" else MOST_GOAL_NUMBERS
        if not isinstance(parts[key], spaces.Box):
            kind = "a nested Dict" if isinstance(parts[key], spaces.Dict) else type(parts[key]).__name__
            raise InputError(f"{key} is {kind}, which is not supported; it must be a Box")
        if spaces.flatdim(parts[key]) > most:
            raise InputError(f"{key} has {spaces.flatdim(parts[key]):,} numbers; the limit is {most:,}")
    if isinstance(context := parts.get(CONTEXT), spaces.Box) and not context.is_bounded():
        raise InputError("context has infinite bounds; give each of its numbers a finite low and high")
    if parts["achieved_goal"].shape != parts["desired_goal"].shape:
        raise InputError("achieved_goal and desired_goal must have the same shape")


def _step_limit(env: gymnasium.Env) -> int | None:
    try:
        return env.get_wrapper_attr("_max_episode_steps")
    except AttributeError:
        return None


def _reward_shape(
    subject: Subject, trial: Trial, flagged: bool, rng: np.random.Generator
) -> tuple[bool, bool, float, float]:
    steps = trial.steps
    some = rng.integers(len(steps.reward), size=200)
    goals, elsewhere = steps.desired[some], steps.achieved[rng.permutation(some)]
    at_goal = subject.reward(goals, goals)
    away = subject.reward(np.concatenate([elsewhere, 4 * elsewhere - 3 * goals]), np.tile(goals, (2, 1)))
    if not np.isfinite([*at_goal, *away]).all():
        raise InputError("compute_reward returned NaN or infinity")
    best = float(np.median(at_goal))
    if not (worse := away[away < best - 1e-9 * (1 + abs(best))]).size:
        raise InputError(
            "compute_reward pays no more at the goal than far from it; it must judge by its achieved_goal and "
            "desired_goal arguments, not by info or the simulator's state"
        )
    sparse = len(np.unique(np.concatenate([at_goal, away]).astype(np.float32))) == 2
    return sparse, flagged, best, best - float(np.median(worse))


def _compare_rewards(subject: Subject, findings: Findings, report: Report) -> None:
    steps = findings.trial.steps
    before = np.concatenate([episode.desired[:-1] for episode in findings.trial.episodes])
    penalties = subject.penalties(before, steps)
    recomputed, differs = steps.reward - penalties, penalties != 0
    fix = "if a wrapper changes the goals or the reward, give it a compute_reward to match"
    if findings.sparse:
        paid, won = recomputed > findings.best_reward - findings.reward_gap / 2, steps.flag == 1
        if won.any() and paid[won].mean() < 0.5:
            raise InputError(f"compute_reward does not pay on steps that are flagged as a success; {fix}")
        if paid.sum() >= 5 and np.median(penalties[paid]) <= -findings.reward_gap and differs[~paid].mean() < 0.5:
            raise InputError(f"compute_reward pays on steps that the environment does not pay for; {fix}")
    elif (
        differs.mean() > 0.5
        and min(penalties.std(), recomputed.std()) > 0
        and abs(np.corrcoef(penalties, recomputed)[0, 1]) > 0.8
    ):
        raise InputError(f"the step reward differs from compute_reward by an amount that follows the goal; {fix}")
    report.notes.append(
        f"compute_reward is {'sparse' if findings.sparse else 'dense'}, and {findings.best_reward + 0:g} at the goal. "
        "It defines arrival; the agent trains on the time to arrive, its progress, and any failure."
    )
    if differs.any():
        report.notes.append(
            f"{differs.mean():.1%} of step rewards differ from compute_reward, by {penalties[differs].mean():.3g} on "
            "average. That difference is trained on too, whatever the goal."
        )


def _advise(subject: Subject, findings: Findings, limit: int, report: Report) -> None:
    steps, keys = findings.trial.steps, " or ".join(f"info[{key!r}]" for key in subject.copies.flags)
    report.notes.append(f"Success is {keys if findings.flagged else 'the sparse reward'}, at any step.")
    if findings.flagged and np.isnan(steps.flag).mean() > 0.5:
        report.warnings.append("most steps have no success flag, so success on them is not seen; give it at every step")
    if not subject.batch_agrees(steps.achieved[:7], steps.desired[-7:]):
        report.warnings.append(
            "compute_reward does not take batches; we call it row by row, but other libraries do not"
        )
    if subject.step_limit is None and not steps.truncated.any():
        report.warnings.append(f"no step limit is registered, so episodes are cut at {limit:,} (--gym.step-limit)")
    first, second = subject.copies.run([(0, FIRST_TRAINING_SEED)] * 2)
    if not all(np.allclose(one, other) for one, other in zip(first[:3], second[:3], strict=True)):
        report.warnings.append("reset(seed=…) does not repeat, so neither will runs; draw from self.np_random")
    if findings.sparse and len(findings.trial.episodes) >= 4:
        starts = np.array([[episode.achieved[0], episode.desired[0]] for episode in findings.trial.episodes])
        if solved := (
            subject.reward(starts[:, 0], starts[:, 1]) > findings.best_reward - findings.reward_gap / 2
        ).mean():
            report.warnings.append(f"{solved:.0%} of episodes start at their goal, so doing nothing scores that")
