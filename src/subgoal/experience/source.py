"""Where our method's experience comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, cast

import numpy as np

from subgoal.config.parts import SubtaskSettings
from subgoal.core.rows import put, take
from subgoal.core.values import Attempts, Experience, Observation, Step, Transitions
from subgoal.core.world import Simulator, World
from subgoal.experience.replay import Replay
from subgoal.experience.rollout import Explorer, Robots, by_episode, gather
from subgoal.planning.places.placing import SLOTS, Placing, world_of_places

REMEMBERED_STEPS = 150_000


class ExperienceSource(Protocol):
    @property
    def world(self) -> World: ...

    @property
    def simulator(self) -> Simulator: ...

    def collect(
        self, robots: Robots, direct: Callable[[Robots], None], actor: Explorer, steps: int, rng: np.random.Generator
    ) -> tuple[Transitions, Attempts]:
        """Up to `steps` new steps, with those of an episode together, and the sub-tasks that ended."""

    def recent(self, steps: Replay[Transitions], attempts: Replay[Attempts]) -> Experience:
        """What of the stored experience a planner learns from."""

    def aligned(self, steps: Replay[Transitions], robots: Robots, planner: Any) -> Replay[Transitions]:
        """The stored steps and the robots, with their poses as the planner now understands them."""


@dataclass(frozen=True, eq=False)
class Rollouts:
    """Robots that move in a simulator."""

    simulator: Simulator
    world: World
    subtask: SubtaskSettings
    round_steps: int

    def collect(
        self, robots: Robots, direct: Callable[[Robots], None], actor: Explorer, steps: int, rng: np.random.Generator
    ) -> tuple[Transitions, Attempts]:
        transitions, episodes, attempts = gather(
            self.simulator, self.world, self.subtask, robots, direct, actor, steps, rng
        )
        return by_episode(transitions, episodes), attempts

    def recent(self, steps: Replay[Transitions], attempts: Replay[Attempts]) -> Experience:
        slots = steps.latest(REMEMBERED_STEPS)
        latest = take(attempts.rows, attempts.latest(4 * self.round_steps))
        return Experience(latest, steps.rows.pose[slots], steps.rows.later[slots], added=steps.added)

    def aligned(self, steps: Replay[Transitions], robots: Robots, planner: Any) -> Replay[Transitions]:
        return steps


def with_slots(steps: Transitions) -> Transitions:
    """Steps between poses, as steps between places that hold nothing else yet."""
    pose, next_pose, waypoint = (
        np.pad(each, ((0, 0), (0, SLOTS))) for each in (steps.pose, steps.next_pose, steps.waypoint)
    )
    return steps._replace(pose=pose, next_pose=next_pose, waypoint=waypoint)


def placed_again(steps: Transitions, placing: Placing) -> Transitions:
    """With the places that another choice of numbers gives. A waypoint asks nothing of a number that is new."""
    pose = placing.place(steps.pose[:, :-SLOTS], steps.senses)
    next_pose = placing.place(steps.next_pose[:, :-SLOTS], steps.next_senses)
    return steps._replace(
        pose=pose, next_pose=next_pose, waypoint=np.where((pose != steps.pose).any(0), pose, steps.waypoint)
    )


class PlaceRollouts:
    """Robots that move in a simulator, and whose poses are places. To a curriculum it is that simulator."""

    def __init__(self, simulator: Simulator, world: World, subtask: SubtaskSettings, round_steps: int) -> None:
        self._inner, self._poses = simulator, world
        self.world = world_of_places(world)
        self.simulator = cast(Simulator, self)  # no curriculum over places chooses its tasks
        self._rollouts = Rollouts(self.simulator, self.world, subtask, round_steps)
        self._placing: Placing | None = None

    def collect(
        self, robots: Robots, direct: Callable[[Robots], None], actor: Explorer, steps: int, rng: np.random.Generator
    ) -> tuple[Transitions, Attempts]:
        collected = self._rollouts.collect(robots, direct, actor, steps, rng)
        self.world.tolerance = self._poses.tolerance
        return collected

    def recent(self, steps: Replay[Transitions], attempts: Replay[Attempts]) -> Experience:
        stored = take(steps.rows, slice(steps.size) if steps.added <= steps.room else steps.latest(steps.size))
        return self._rollouts.recent(steps, attempts)._replace(steps=stored)

    def aligned(self, steps: Replay[Transitions], robots: Robots, planner: Any) -> Replay[Transitions]:
        placing = planner.graph.placing
        if self._placing is not None and all(map(np.array_equal, placing, self._placing)):
            return steps
        self._placing = placing
        robots.seen = self._placed(robots.seen._replace(pose=robots.seen.pose[:, :-SLOTS]))
        stored = take(steps.rows, slice(steps.size))
        put(stored, slice(None), placed_again(stored, placing))
        return Replay(Transitions(*steps.rows), steps.added)

    def reset(self, robots: np.ndarray, rng: np.random.Generator) -> Observation:
        return self._placed(self._inner.reset(robots, rng))

    def step(self, seen: Observation, action: np.ndarray, moving: np.ndarray, rng: np.random.Generator) -> Step:
        step = self._inner.step(seen._replace(pose=seen.pose[:, :-SLOTS]), action, moving, rng)
        return step._replace(seen=self._placed(step.seen))

    def over(self, robots: int) -> np.ndarray:
        return self._inner.over(robots)

    def _placed(self, seen: Observation) -> Observation:
        assert self._placing is not None
        return self._placing.seen(seen)
