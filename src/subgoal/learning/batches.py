"""From stored steps to the agent's batches: hindsight, rewards and network inputs, for NumPy and JAX alike."""

from typing import NamedTuple

import numpy as np

from subgoal.config.parts import AgentSettings, SubtaskSettings
from subgoal.core.rows import take
from subgoal.core.shapes import Actions, Features, Flags, Numbers, Poses, Senses
from subgoal.core.space import namespace
from subgoal.core.values import Transitions
from subgoal.core.world import Symmetries, World
from subgoal.experience.replay import Replay
from subgoal.planning.places.placing import SLOTS
from subgoal.policy.actor import view


class Draws(NamedTuple):
    """All the chance in a batch. The host draws it, so a seed picks the same steps on any device."""

    slots: np.ndarray
    ahead: np.ndarray  # rows from each step to the one whose end may replace its waypoint
    hindsight: np.ndarray
    noise: np.ndarray
    borrowed: np.ndarray | None = None  # the steps that take the way to their waypoint from another step
    symmetry: np.ndarray | None = None  # which of the world's each step is seen in

    @classmethod
    def of(
        cls, replay: Replay[Transitions], shape: tuple[int, ...], share: float, span: int, rng: np.random.Generator
    ) -> "Draws":
        slots = replay.draw(shape, rng)
        ahead = rng.integers(np.minimum(replay.rows.later.take(slots) + 1, span))
        hindsight = rng.random((*shape, 1)) < share
        return cls(slots, ahead, hindsight, rng.standard_normal((*shape, replay.rows.action.shape[1]), np.float32))


class Batch(NamedTuple):
    """What an agent learns from. A critic's target is reward + discount · fading · value, unless terminated."""

    features: Features
    action: Actions
    reward: Numbers
    next_features: Features
    terminated: Flags  # by arrival or failure; a time-out says nothing about the state, so it is bootstrapped
    next_noise: Actions
    fading: Numbers  # the discount over the steps that `reward` covers beyond the first
    cloning: Numbers = None  # on logs, the weight of the squared difference from `action` in the actor's loss


def arrival_radius(settings: AgentSettings, subtask: SubtaskSettings, world: World) -> float:
    """It shrinks during a run if the simulator corrects its tolerance."""
    return min(settings.precision * subtask.arrival * world.tolerance, settings.widest)


def rewards(
    settings: AgentSettings, world: World, rows: Transitions, waypoint: Poses, radius: float
) -> tuple[Numbers, Flags]:
    """What each step earns on the way to a waypoint (Eq. 6), and whether it ends the sub-task for good."""
    distance = world.space.distance(rows.next_pose, waypoint)
    before = world.space.distance(rows.pose, waypoint)
    if world.leap < np.inf:  # a jump is aimed at through its entrance, and is no progress towards anything else
        xp = namespace(distance)
        leapt = world.space.distance(rows.pose, rows.next_pose[..., :-SLOTS]) > world.leap
        distance = xp.where(leapt, xp.where(before < world.leap, 0, before), distance)
    arrived = (distance <= radius) & ~rows.contact
    reward = settings.step_reward + settings.contact_reward * rows.contact
    worth = 1 if settings.own_units else rows.worth
    reward += settings.task_reward * worth * arrived + settings.own_reward * rows.penalty
    reward += settings.progress_reward * world.pace * (before - distance)
    if not world.choices:
        reward -= settings.effort_cost * (rows.action**2).mean(-1)
    return reward.astype(np.float32), rows.failed | (arrived & settings.stop_at_waypoint)


def assemble(settings: AgentSettings, world: World, stored: Transitions, draws: Draws, radius: float) -> Batch:
    """Takes the drawn steps, swaps some waypoints for poses reached soon after, and pays `lookahead` rewards."""
    xp = namespace(stored.pose)
    slots, ahead, hindsight, noise, borrowed, symmetry = draws
    unsensed = stored._replace(senses=stored.later, next_senses=stored.later)  # cheaper to take
    rows = take(unsensed, slots)
    waypoint = xp.where(hindsight, stored.next_pose.take(slots + ahead, 0, mode="wrap"), rows.waypoint)
    if borrowed is not None:
        waypoint = xp.where(borrowed, rows.pose + (waypoint - rows.pose)[..., ::-1, :], waypoint)
    reward, terminated = rewards(settings, world, rows, waypoint, radius)
    following = rows
    aim = waypoint
    last = slots
    fading = xp.ones(slots.shape, np.float32)
    for step in range(1, settings.lookahead):
        goes_on = ~terminated & (rows.later >= step)
        following = take(unsensed, last := (last + goes_on) % len(stored.pose))
        aim = xp.where(hindsight, waypoint, following.waypoint)
        more, ends = rewards(settings, world, following, aim, radius)
        fading = xp.where(goes_on, settings.discount * fading, fading)
        reward = reward + goes_on * fading * more
        terminated = terminated | ends
    before = rows.pose, stored.senses.take(slots, 0), waypoint
    after = following.next_pose, stored.next_senses.take(last, 0), aim
    action = rows.action
    if symmetry is not None:
        ways = Symmetries(*(xp.asarray(part).take(symmetry, 0) for part in world.symmetries or ()))
        before, after = _seen_in(ways, *before), _seen_in(ways, *after)
        action = xp.take_along_axis(action, ways.axes, -1) * ways.signs
    features, next_features = (view(settings, world, *seen) for seen in (before, after))
    return Batch(features, action, reward, next_features, terminated, noise, fading)


def _seen_in(ways: Symmetries, pose: Poses, senses: Senses, waypoint: Poses) -> tuple[Poses, Senses, Poses]:
    """The poses may leave the map, of which the local view knows nothing."""
    xp = namespace(pose)
    pose, waypoint = (xp.take_along_axis(each, ways.axes, -1) * ways.signs + ways.shifts for each in (pose, waypoint))
    return pose, xp.take_along_axis(senses, ways.senses, -1), waypoint
