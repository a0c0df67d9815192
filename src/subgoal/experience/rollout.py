"""Collects experience. Every training step is taken, and counted, here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from subgoal.config.parts import SubtaskSettings
from subgoal.core.rows import join, take
from subgoal.core.space import Space
from subgoal.core.values import Attempts, Observation, Transitions
from subgoal.core.world import Simulator, World
from subgoal.policy.route import Route

Explorer = Callable[[Observation, np.ndarray], np.ndarray]
"""Gives actions between −1 and 1 for what the robots see and their waypoints."""


@dataclass(eq=False)
class Robots:
    """The robots in training. Episodes outlast a round, so all this is checkpointed."""

    seen: Observation
    course: Route
    busy: np.ndarray  # has a sub-task; the others wait for the curriculum
    reached: np.ndarray  # how the last sub-task ended
    worth: np.ndarray  # the sub-task's share of its task's reward
    episode: np.ndarray
    age: np.ndarray  # steps since the episode began
    trail: np.ndarray  # robot, step, pose: where the sub-task has led so far
    contact_at: np.ndarray  # the sub-task's latest step with a contact, or -1

    @classmethod
    def waiting(cls, seen: Observation, most_patience: int) -> "Robots":
        count, size = seen.pose.shape
        return cls(
            seen,
            Route.empty(count, size),
            busy=np.zeros(count, bool),
            reached=np.zeros(count, bool),
            worth=np.ones(count, np.float32),
            episode=np.zeros(count, int),
            age=np.zeros(count, int),
            trail=np.zeros((count, most_patience, size), np.float32),
            contact_at=np.full(count, -1),
        )

    @property
    def episode_numbers(self) -> np.ndarray:
        """No two robots share one."""
        return self.episode * len(self.busy) + np.arange(len(self.busy))

    def stalled(self, space: Space) -> np.ndarray:
        """Marks those whose last sub-task left them where they were. One that came further was only slow."""
        return ~self.reached & (space.distance(self.trail[:, 0], self.seen.pose) < 2)

    def restart(self, which: np.ndarray, seen: Observation) -> None:
        self.seen = self.seen.updated(which, seen)
        self.episode[which] += 1
        self.age[which] = 0

    def abandon(self, which: np.ndarray) -> None:
        """Drops the plans of robots whose episode is over. An attempt cut short says nothing of its cost."""
        self.busy[which] = False
        self.contact_at[which] = -1
        for robot in which:
            self.course.ahead[robot] = self.course.ahead[robot][:0]


def blank(world: World, robots: int, goal_size: int) -> Observation:
    """For robots that have no episode yet."""
    return Observation(*(np.zeros((robots, size), np.float32) for size in (world.space.size, world.senses, goal_size)))


def no_experience(world: World) -> tuple[Transitions, Attempts]:
    """Empty data sets, to start from."""
    pose, senses, action = (np.zeros((0, size), np.float32) for size in (world.space.size, world.senses, world.actions))
    number = np.zeros(0, np.float32)
    flag = np.zeros(0, bool)
    transitions = Transitions(
        pose, senses, action, pose, senses, flag, flag, number, pose, number, np.zeros(0, np.int32)
    )
    return transitions, Attempts(pose, pose, pose, number, flag, flag)


def gather(
    simulator: Simulator,
    world: World,
    settings: SubtaskSettings,
    robots: Robots,
    direct: Callable[[Robots], None],
    actor: Explorer,
    steps: int,
    rng: np.random.Generator,
) -> tuple[Transitions, np.ndarray, Attempts]:
    """Moves the robots for `steps` steps in all, or until `direct` leaves them all waiting.

    Returns the steps in the order of time, the number of each one's episode, and the sub-tasks that ended.
    """
    empty = no_experience(world)
    transitions = [empty[0]]
    attempts = [empty[1]]
    episodes = [np.zeros(0, int)]
    while steps:
        robots.abandon(np.flatnonzero(simulator.over(len(robots.busy))))
        direct(robots)
        moving = np.flatnonzero(robots.busy)[:steps]
        if not len(moving):
            break
        steps -= len(moving)
        episodes.append(robots.episode_numbers[moving])
        transitions.append(_step(simulator, robots, actor(robots.seen, robots.course.waypoint), moving, rng))
        reached, late = robots.course.outcome(world, settings, robots.seen.pose)
        ended = moving[(reached | late)[moving] | transitions[-1].failed]
        attempts.append(_close(robots, ended, reached[ended]))
    return join(transitions), np.concatenate(episodes), join(attempts)


def _step(
    simulator: Simulator, robots: Robots, action: np.ndarray, moving: np.ndarray, rng: np.random.Generator
) -> Transitions:
    before, course = robots.seen, robots.course
    after, contact, failed, penalty = simulator.step(before, action, moving, rng)
    robots.seen = after
    robots.trail[moving, course.clock[moving]] = before.pose[moving]
    robots.contact_at[moving] = np.where(contact, course.clock, robots.contact_at)[moving]
    course.clock[moving] += 1
    robots.age[moving] += 1
    later = np.zeros(len(action), np.int32)
    step = before.pose, before.senses, action, after.pose, after.senses, contact, failed, penalty
    return take(Transitions(*step, course.waypoint, robots.worth, later), moving)


def _close(robots: Robots, ended: np.ndarray, reached: np.ndarray) -> Attempts:
    """Ends the given robots' sub-tasks, and labels every step of them."""
    taken = robots.course.clock[ended]
    attempt, step = np.nonzero(np.arange(robots.trail.shape[1]) < taken[:, None])
    robot = ended[attempt]
    won = reached[attempt] & (step > robots.contact_at[robot])
    robots.busy[ended] = False
    robots.reached[ended] = reached
    robots.contact_at[ended] = -1
    left = (taken[attempt] - step).astype(np.float32)
    return Attempts(
        robots.trail[robot, step], robots.course.waypoint[robot], robots.seen.pose[robot], left, won, step == 0
    )


def by_episode(transitions: Transitions, episodes: np.ndarray) -> Transitions:
    """Puts each episode's steps next to each other, so that hindsight can look ahead."""
    order = np.argsort(episodes, kind="stable")
    later = episodes[order].searchsorted(episodes[order], "right") - 1 - np.arange(len(order))
    return take(transitions, order)._replace(later=later.astype(np.int32))
