"""Tests whether an environment keeps the contract of a goal environment, and says what to mend."""

import time
from dataclasses import dataclass

import numpy as np

from subgoal.config.tasks import FIRST_TRAINING_SEED
from subgoal.core.rows import join
from subgoal.envs.family import Report
from subgoal.envs.gym.copies import NO_FLAG, Raw, steps_of
from subgoal.envs.gym.ends import EndWatch
from subgoal.envs.gym.subject import Subject
from subgoal.envs.gym.trials import Trial
from subgoal.errors import InputError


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

    @property
    def threshold(self) -> float:
        """Of a sparse reward, above which a step is a success."""
        return self.best_reward - self.reward_gap / 2


def examine(subject: Subject, report: Report, steps: int, limit: int, rng: np.random.Generator) -> Findings:
    """Raises at the first fault that rules out training, and adds the rest to the report."""
    began = time.perf_counter()
    trial = subject.try_out(1.0, steps, min(limit, max(steps // 8, 50)), rng)
    seconds = (time.perf_counter() - began) / steps
    flagged = _vet_flags(subject, trial.steps, report)
    if not flagged and not (trial.steps.terminated | trial.steps.truncated).any():
        whole = subject.try_out(1.0, min(limit, 10_000), limit, rng)  # the flag may come with the last step only
        trial = trial.followed_by(whole)
        flagged = _vet_flags(subject, trial.steps, report)
    findings = Findings(trial, *_reward_shape(subject, trial, flagged, rng), seconds)
    if not flagged and (len(subject.keys) == 1 or not findings.sparse):
        faults = [f"info[{key!r}] is no flag of success" for key in subject.keys if key not in subject.trusted]
        faults = faults or [f"no step's info has {' or '.join(map(repr, subject.keys))}"]
        faults += [] if findings.sparse else ["the reward is not sparse"]
        raise InputError(
            f"cannot tell success: {', and '.join(faults)}; add the flag, or name yours with --success-key"
        )
    before, after = map(join, zip(*map(steps_of, trial.episodes), strict=True))
    EndWatch(subject, flagged, findings.threshold).check(before, after)
    _compare_rewards(subject, findings, report)
    _advise(subject, findings, limit, report)
    return findings


def _vet_flags(subject: Subject, steps: Raw, report: Report) -> bool:
    """Distrusts a key that mostly holds far from the goal, as a solver's does. Returns whether a flag is left."""
    rewards = subject.reward(steps.achieved, steps.desired)
    far = (rewards <= np.median(rewards)) & (rewards < subject.reward(steps.desired, steps.desired))
    for key, flags in zip(subject.keys, steps.flags.T, strict=True):
        said = flags[far & np.isfinite(flags)]
        if key in subject.trusted and ((flags == NO_FLAG).any() or 2 * said.sum() > len(said)):
            subject.trusted.remove(key)
            report.notes.append(f"info[{key!r}] is not taken for success: it is not false far from the goal.")
    return bool(np.isfinite(subject.flag(steps)).any())


def _reward_shape(
    subject: Subject, trial: Trial, flagged: bool, rng: np.random.Generator
) -> tuple[bool, bool, float, float]:
    steps = trial.steps
    some = rng.integers(len(steps.reward), size=200)
    goals = steps.desired[some]
    elsewhere = steps.achieved[rng.permutation(some)]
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
    recomputed = steps.reward - penalties
    differs = penalties != 0
    fix = "if a wrapper changes the goals or the reward, give it a compute_reward to match"
    if findings.sparse:
        paid = recomputed > findings.threshold
        won = subject.flag(steps) == 1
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
        "It defines arrival."
    )
    if differs.any():
        report.notes.append(
            f"{differs.mean():.1%} of step rewards differ from compute_reward, by {penalties[differs].mean():.3g} on "
            "average. That difference is trained on too, whatever the goal."
        )


def _advise(subject: Subject, findings: Findings, limit: int, report: Report) -> None:
    steps = findings.trial.steps
    report.notes.append(f"Success is {subject.flag_names if findings.flagged else 'the sparse reward'}, at any step.")
    if findings.flagged and np.isnan(subject.flag(steps)).mean() > 0.5:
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
        if solved := (subject.reward(starts[:, 0], starts[:, 1]) > findings.threshold).mean():
            report.warnings.append(f"{solved:.0%} of episodes start at their goal, so doing nothing scores that")
