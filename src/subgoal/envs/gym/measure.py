"""Measures from the first rollouts what a user would otherwise tune."""

from collections.abc import Iterable

import numpy as np

from subgoal.config import Config
from subgoal.config.tasks import GymSettings
from subgoal.core import motion
from subgoal.core.choices import choices_of
from subgoal.core.rows import join
from subgoal.core.values import Results
from subgoal.envs.gym import arrival
from subgoal.envs.gym.adapter import GymAdapter
from subgoal.envs.gym.contract import Findings
from subgoal.envs.gym.identity import ONE_COPY, can_be_copied, identity_of
from subgoal.envs.gym.measures import Measures
from subgoal.envs.gym.subject import USUAL_STEP_LIMIT, Subject
from subgoal.envs.gym.trials import Trial
from subgoal.errors import InputError
from subgoal.logs.motion import periods_of

SUBTASK_STEPS = 13.0
"""The space is scaled so that a sub-task is this long, as on the mazes."""
MOST_FIRST_LANDMARKS = 600
GENTLE_SHARES = 0.15, 0.3
LYING = 30
"""The last steps of an episode, in which a robot that has fallen keeps its posture."""
STILL = 1e-3
"""A change in one step, as a share of the spread, below which nothing has moved."""


def measure(
    subject: Subject,
    findings: Findings,
    config: Config,
    rng: np.random.Generator,
    logged: Trial | None = None,
    periods: np.ndarray | None = None,
    radii: np.ndarray | None = None,
) -> Measures:
    """With `logged` episodes, the environment says only what its spaces are and what arriving is.

    `periods` are those at which the logs' goals wrap round. `radii` say what arriving is, for a goal of things.
    """
    settings = config.gym
    limit = subject.step_limit or USUAL_STEP_LIMIT
    of_object = _moves_an_object(logged or findings.trial) if settings.object_goal is None else settings.object_goal
    # An object's speed says nothing of the robot's, by which the range would be judged.
    choices, firsts = choices_of(subject.env.action_space)
    given_share = settings.action_share or (1.0 if of_object or choices else None)
    share, trial = (1.0, logged) if logged else _action_share(subject, findings, given_share, rng)
    steps = trial.steps
    everything = steps if logged else findings.trial.followed_by(trial).steps
    goals = np.concatenate([everything.achieved, everything.desired])
    if radii is None:
        shape, guessed = _arrival(subject, findings, settings, goals, rng)
    else:
        shape, guessed = arrival.Arrival(0 * radii, radii, 0 * radii), False
    if settings.tolerance and not settings.goal_scale and radii is None:  # the reward function was not asked what wraps
        rows = join(trial.episodes).achieved
        last = np.isin(np.arange(1, len(rows) + 1), np.cumsum([len(episode.reward) for episode in trial.episodes]))
        shape = shape._replace(period=periods_of(rows, last) if periods is None else periods)
    kept = np.isfinite(shape.radius)
    wraps = shape.period > 0
    speed = _speed(trial, shape)  # in tolerances
    if guessed and speed:  # no success was seen, so the nearest miss is all that is known, and may be far too wide
        shape = shape._replace(radius=shape.radius * min(1, 10 * speed))
        speed = max(speed, 0.1)
    reach = settings.reach or _reach(speed)
    tolerance = SUBTASK_STEPS / reach
    pace = float(np.clip(1 / (speed * tolerance + 1e-9), 1, max(limit / (4 * config.subtask.patience), 1)))
    low, high = goals.min(0), goals.max(0)
    space = subject.env.action_space
    instances = _instances(subject, config)
    paced = config.subtask.patience if "subtask.patience" in config.changed else round(config.subtask.patience * pace)
    measures = Measures(
        env_id=subject.env.unwrapped.spec.id if subject.env.unwrapped.spec else None,
        env_steps=0 if logged else subject.steps_taken,
        step_limit=limit,
        instances=instances,
        identity=identity_of(subject, instances),
        success_keys=subject.trusted,
        seconds_per_step=findings.seconds_per_step,
        flagged=findings.flagged,
        sparse=findings.sparse,
        best_reward=findings.best_reward,
        reward_gap=findings.reward_gap,
        action_shape=space.shape,
        action_type=space.dtype.name,
        action_low=subject.bounds[0].tolist(),
        action_high=subject.bounds[1].tolist(),
        action_share=share,
        choices=choices,
        first_choices=firsts,
        object_goal=of_object,
        **_sense_scales(trial, subject.context.low.size, kept, settings, of_object),
        usual_start=usual_start(trial),
        goal_columns=list(config.goal_numbers) if logged and config.goal_numbers else trial.goal_columns,
        goal_size=len(kept),
        kept=np.flatnonzero(kept).tolist(),
        origin=np.where(wraps, np.where(low < 0, 0, shape.period / 2), (low + high) / 2)[kept].tolist(),
        aim=shape.centre[kept].tolist(),
        extent=np.where(wraps, shape.period, high - low + reach * shape.radius)[kept].tolist(),
        wraps=wraps[kept].tolist(),
        step=(shape.radius[kept] / tolerance).tolist(),
        tolerance=tolerance,
        least_tolerance=tolerance / (1 if findings.sparse or settings.tolerance or settings.goal_scale else 4),
        pace=pace,
        patience=settings.patience or paced,
        spacing=getattr(config.planner, "spacing", 1.0),
        landmarks=0,
        context_low=subject.context.low.ravel().tolist(),
        context_high=subject.context.high.ravel().tolist(),
    )
    if radii is not None:
        return measures.model_copy(update={"of_things": True})
    poses = GymAdapter(measures).encode(*steps[:3]).pose
    most = len(poses) if "planner.spacing" in config.changed or logged else MOST_FIRST_LANDMARKS
    return _spaced(measures, rng.permutation(poses), settings.landmarks, most)


def usual_start(trial: Trial) -> list[float]:
    return np.quantile([episode.observation[0] for episode in trial.episodes], 0.5, 0, method="lower").tolist()


def describe(measures: Measures) -> list[str]:
    """The measures as a user reads them, each with the flag that overrides it."""
    radii = np.full(measures.goal_size, "ignored", object)
    for number, step, extent, wraps in zip(measures.kept, measures.step, measures.extent, measures.wraps, strict=True):
        radii[number] = f"±{measures.tolerance * step:.3g}" + (f" (wraps every {extent:.4g})" if wraps else "")
    scales = measures.sense_scale or [1]
    size = len(measures.context_low)
    reach = SUBTASK_STEPS / measures.tolerance
    spacing = measures.spacing / measures.tolerance
    lines = [
        f"Arrival: {', '.join(radii)}  (--gym.tolerance, --gym.goal-scale)",
        f"Observation scales: {min(scales):.3g} to {max(scales):.3g}  (--gym.observation-scale)",
        f"Action range used: {measures.action_share:.0%}  (--gym.action-share)",
        f"Sub-task: {reach:.3g} tolerances in {measures.patience} steps  (--gym.reach, --gym.patience)",
        f"Landmarks: {measures.landmarks} so far, {spacing:.2g} tolerances apart  (--gym.landmarks)",
        f"Episodes: up to {measures.step_limit:,} steps  (--gym.step-limit)",
        f"Copies that train at once: {measures.instances}  (--gym.instances)",
    ]
    if measures.of_things:
        return lines[-2:]
    if measures.object_goal:
        lines.append("The goal is an object that the robot must move  (--gym.object-goal)")
    if size:
        lines.append(f"Context: {size} numbers, which the agent, the cost model and the planner see")
    return lines


def _moves_an_object(trial: Trial) -> bool:
    """Whether on most steps the robot moves and the achieved goal does not. A robot that is stuck moves in neither."""

    def moving(series: list[np.ndarray]) -> np.ndarray:
        """In a large world every step is small beside the spread, so it is also held against the fastest."""
        speed = np.linalg.norm(_changes(series), axis=1)
        spread = np.linalg.norm(np.concatenate(series).std(0))
        return speed > np.clip(speed.max() / 100, STILL**2 * spread, STILL * spread)

    still = ~moving([episode.achieved for episode in trial.episodes])
    if still.mean() <= 0.5:
        return False
    driven = _driven(_changes(episode.observation for episode in trial.episodes)[still], trial.actions[still])
    return bool((moving([episode.observation[:, driven] for episode in trial.episodes]) & still).mean() > 0.5)


def _driven(changes: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Marks the numbers whose changes follow an action. Those of a clock, or of noise, do not."""
    changes, actions = (
        (rows - rows.mean(0)) / (rows.std(0) + 1e-4 * abs(rows).max(0) + 1e-30) for rows in (changes, actions)
    )
    correlation = abs(changes.T @ actions).max(1) / len(actions)
    return correlation > 0.25 + 3 / np.sqrt(len(actions))


def _action_share(
    subject: Subject, findings: Findings, share: float | None, rng: np.random.Generator
) -> tuple[float, Trial]:
    """A smaller range, if the whole one does lasting harm and a small part of it moves the robot nearly as well."""
    full = findings.trial
    steps = len(full.steps.reward)
    length = max(len(episode.reward) - 1 for episode in full.episodes)
    if share is not None:
        return share, full if share == 1 else subject.try_out(share, steps, length, rng)
    for share in GENTLE_SHARES:
        gentle = subject.try_out(share, steps // 2, length, rng)
        scale = full.steps.achieved.std(0) + 1e-12
        moved = [_changes(e.achieved / scale for e in t.episodes) for t in (gentle, full)]
        gentle_speed, full_speed = (np.median(np.linalg.norm(changes, axis=1)) for changes in moved)
        if not _harms(subject, findings, gentle) or gentle_speed < 1.5 * share * full_speed:
            break
        if gentle_speed > 2.5 * share * full_speed:
            return share, gentle
    return 1.0, full


def _harms(subject: Subject, findings: Findings, gentle: Trial) -> bool:
    """Whether full actions end most episodes in failure, or leave the robot lying as gentle ones never do.

    To have gone further, or to go faster, is no harm. A task may need just that.
    """
    full = findings.trial
    failures = [
        steps.terminated & ~subject.succeeded(steps, findings.flagged, findings.threshold)
        for steps in (full.steps, gentle.steps)
    ]
    if failures[0].sum() >= len(full.episodes) / 2 and failures[0].mean() > 2 * failures[1].mean():
        return True
    low, high = gentle.steps.observation.min(0), gentle.steps.observation.max(0)
    ends = [episode.observation[-LYING:] for episode in full.episodes if len(episode.reward) > LYING]
    lying = np.zeros(len(low), bool)
    for rows in ends:
        beyond = np.maximum(rows.min(0) - high, low - rows.max(0))
        lying |= beyond > np.maximum((high - low) / 2, np.ptp(rows, axis=0)) + 1e-6
    return bool((lying & ~_follows_the_goal(full) & (high > low)).any())


def _follows_the_goal(trial: Trial) -> np.ndarray:
    """Marks the numbers of the observation that only say where the robot is."""
    steps = trial.steps
    seen, goals = ((rows - rows.mean(0)) / (rows.std(0) + 1e-30) for rows in (steps.observation, steps.achieved))
    return abs(seen.T @ goals).max(1) > 0.99 * len(seen)


def _arrival(
    subject: Subject, findings: Findings, settings: GymSettings, goals: np.ndarray, rng: np.random.Generator
) -> tuple[arrival.Arrival, bool]:
    """Also says whether its size is only a guess."""
    size = goals.shape[1]
    steps = findings.trial.steps
    if settings.tolerance and not settings.goal_scale:
        return arrival.Arrival(np.zeros(size), np.full(size, settings.tolerance), np.zeros(size)), False
    threshold = findings.threshold
    guessed = False
    if not findings.sparse:
        rewards = subject.reward(steps.achieved, steps.desired)
        won = subject.flag(steps) == 1
        guessed = not won.any()
        threshold = min(
            rewards.max() if guessed else rewards[won].min(), findings.best_reward - findings.reward_gap / 1e3
        )
    goal = steps.desired[0]
    spread = np.where(np.ptp(goals, axis=0) > 0, np.ptp(goals, axis=0), 1)
    shape = arrival.fit(lambda offsets: subject.reward(goal + offsets, goal) >= threshold, spread, rng)
    if settings.goal_scale:
        if len(settings.goal_scale) != size:
            raise InputError(f"gym.goal_scale needs {size} numbers, one for each of the goal's")
        return shape._replace(radius=np.array(settings.goal_scale)), False
    return shape, guessed


def _speed(trial: Trial, shape: arrival.Arrival) -> float:
    """How many tolerances the faster robots cover in a step."""
    changes = _changes(episode.achieved for episode in trial.episodes)
    changes -= (changes / np.where(shape.period > 0, shape.period, np.inf)).round() * shape.period
    speeds = np.linalg.norm(changes / shape.radius, axis=1)
    least = speeds[speeds > 0].min() if speeds.any() else 0  # on a grid, few random actions move a robot at all
    return float(max(np.quantile(speeds, 0.9), least))


def _reach(speed: float) -> float:
    """A sub-task, in tolerances: four, if that takes 13 to 50 steps, and never under one and a half."""
    return max(float(np.clip(4, SUBTASK_STEPS * speed, 50 * speed)), 1.5)


def _sense_scales(trial: Trial, context: int, kept: np.ndarray, settings: GymSettings, of_object: bool) -> Results:
    observed = trial.episodes[0].observation.shape[1] - context
    series = [np.concatenate([e.observation[:, :observed], e.achieved[:, ~kept]], 1) for e in trial.episodes]
    senses = np.concatenate([values[1:] for values in series])
    centre = senses.mean(0)
    spread = np.ptp(senses, axis=0)
    # Half the range bounds a number that is nearly always 0, such as a contact force. One that never moved is left be.
    rounding = 1e-6 + abs(centre) * np.where((senses == senses.astype(np.float32)).all(0), 1e-6, 1e-12)
    scale = np.where(spread > rounding, np.maximum(2 * senses.std(0), spread / 2), 1 + abs(centre))
    if of_object:  # a touch turns on a step or two of the robot's motion, and not on how far a random arm strays
        usual, fast = np.quantile(abs(_changes(series)), [0.5, 0.9], axis=0)
        centre = np.median(senses, 0)
        scale = np.where(usual > STILL * scale, np.maximum(2 * fast, senses.std(0) / 4), scale)
    if given := settings.observation_scale:
        if len(given) not in (1, observed):
            raise InputError(f"gym.observation_scale needs 1 or {observed} numbers, not {len(given)}")
        scale[:observed] = given
    return {"sense_centre": centre.tolist(), "sense_scale": scale.tolist()}


def _changes(series: Iterable[np.ndarray]) -> np.ndarray:
    """From each step to the next, within each episode."""
    return np.concatenate([np.diff(values, axis=0) for values in series])


def _instances(subject: Subject, config: Config) -> int:
    """As many as the method wants, if the environment can be copied."""
    wanted = config.gym.instances or getattr(config.baseline or config.curriculum, "robots", 1)
    if wanted == 1 or can_be_copied(subject):
        return wanted
    if config.gym.instances or {"curriculum.robots", "baseline.robots"} & set(config.changed):
        raise InputError(f"{wanted} copies cannot train at once: {ONE_COPY}; pass --gym.instances 1")
    return 1


def _spaced(measures: Measures, poses: np.ndarray, wanted: int | None, most: int) -> Measures:
    """Widens the landmarks' spacing until they are few enough. To meet a wanted number, it starts from the finest."""
    space = GymAdapter(measures).space
    spacing = 0.5 if wanted else measures.spacing
    while (count := len(motion.thin_out(space, poses, spacing))) > (wanted or most):
        spacing *= 1.1
    return measures.model_copy(update={"spacing": spacing, "landmarks": count})
