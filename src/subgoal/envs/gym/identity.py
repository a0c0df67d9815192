"""Tells by a few fixed episodes whether two environments are the same task, and whether two copies are independent.

Nothing is learned from them, so they count as tests.
"""

import inspect
import zlib
from contextlib import suppress

import numpy as np

from subgoal.config.tasks import FIRST_TRAINING_SEED
from subgoal.core.rows import take
from subgoal.envs.gym.adapter import scaled
from subgoal.envs.gym.copies import Raw, stack
from subgoal.envs.gym.measures import Identity
from subgoal.envs.gym.subject import Subject
from subgoal.errors import InputError, SimulatorError

PROBE_SEEDS = range(FIRST_TRAINING_SEED - 8, FIRST_TRAINING_SEED)
PROBE_STEPS = 5
SECOND = 1
"""The number of the copy that the first is compared with."""
ONE_COPY = "this environment cannot be made twice, or its copies share one simulator"
NOT_OF_THE_TASK = "seed", "render_mode"


def probe(subject: Subject, copy: int = 0) -> list[Raw]:
    return [_episode(subject, copy, seed, PROBE_STEPS) for seed in PROBE_SEEDS]


def can_be_copied(subject: Subject) -> bool:
    """Not if a second copy cannot be made, or if moving it disturbs the first, as where both talk to one simulator."""
    try:
        second = subject.copies.make()
    except InputError:
        return False
    if second.unwrapped is subject.env.unwrapped:
        return False
    subject.copies.made[SECOND] = second  # closing it now might disconnect the first
    try:
        return not _entangled(subject)
    except SimulatorError:
        return False


def identity_of(subject: Subject, copies: int) -> Identity:
    behaviours = [_behaviour(subject, copy) for copy in (0, SECOND if copies > 1 else 0)]
    repeats = _alike(*behaviours)
    return Identity(
        name=_class_name(subject), arguments=_arguments(subject), behaviour=behaviours[0] if repeats else None
    )


def difference(subject: Subject, known: Identity) -> str | None:
    """In what the subject is not the known environment."""
    if (name := _class_name(subject)) != known.name:
        return f"it is a {name}, not a {known.name}"
    for argument, mark in _arguments(subject).items():
        if known.arguments.get(argument, mark) != mark:
            return f"its {argument} differs"
    if known.behaviour is None or _alike(behaviour := _behaviour(subject, 0), known.behaviour):
        return None
    by_chance = not _alike(behaviour, _behaviour(subject, 0))  # it may draw, if seldom, from a source of its own
    return None if by_chance else "the same seeds and actions lead to other observations or rewards"


def _class_name(subject: Subject) -> str:
    return type(subject.env.unwrapped).__name__


def _arguments(subject: Subject) -> dict[str, str]:
    """A mark of each argument that it keeps under its own name. Text is left out: paths, hosts and keys may change."""
    env = subject.env.unwrapped
    marks = {}
    for name in inspect.signature(type(env).__init__).parameters:
        value = vars(env).get(name, "")
        if name not in NOT_OF_THE_TASK and isinstance(value, int | float | np.number | np.ndarray | tuple | None):
            with suppress(TypeError, ValueError):
                marks[name] = f"{zlib.crc32(np.array(value, float).tobytes()):08x}"
    return marks


def _episode(subject: Subject, copy: int, seed: int, steps: int) -> Raw:
    action = scaled(np.random.default_rng(seed).uniform(-1, 1, len(subject.bounds[0])), *subject.bounds, 1.0)
    rows = subject.copies.run([(copy, seed)])
    while len(rows) <= steps and not (rows[-1].terminated or rows[-1].truncated):
        rows += subject.copies.run([(copy, action)])
    return stack(rows)


def _behaviour(subject: Subject, copy: int) -> list[float]:
    numbers = []
    for episode in probe(subject, copy):
        numbers += [*episode.achieved[0], *episode.desired[0], *(episode.achieved[-1] - episode.achieved[0])]
        numbers += [abs(episode.observation).sum(), episode.reward.sum(), len(episode.reward)]
    return list(map(float, numbers))


def _alike(one: list[float], other: list[float]) -> bool:
    """As nearly as another processor would repeat them."""
    return len(one) == len(other) and np.allclose(one, other, rtol=1e-3, atol=1e-6)


def _entangled(subject: Subject) -> bool:
    """The first copy takes one step, twice alone and then after the second has moved.

    If the step repeats, it must do so again. If not, it must at least end nearer its start than to the second copy.
    """
    rest = scaled(np.zeros(len(subject.bounds[0])), *subject.bounds, 1.0)
    disturbed = 0
    drawn_over = np.zeros(3)
    for seed in PROBE_SEEDS:
        _, alone, _, again, start = subject.copies.run([(0, seed), (0, rest), (0, seed), (0, rest), (0, seed)])
        other = take(_episode(subject, SECOND, seed - len(PROBE_SEEDS), 2 * PROBE_STEPS), -1)
        (after,) = subject.copies.run([(0, rest)])
        if not _apart(alone, again).any():
            disturbed += bool(_apart(alone, after).any() or alone[3:6] != after[3:6])
        else:
            drawn_over += _apart(after, other) < _apart(after, start) / 2
    return bool(disturbed >= 2 or drawn_over.max() > len(PROBE_SEEDS) / 2)


def _apart(one: Raw, other: Raw) -> np.ndarray:
    """By the observation, the achieved goal and the desired one."""
    return np.array([np.linalg.norm(own - theirs) for own, theirs in zip(one[:3], other[:3], strict=True)])
