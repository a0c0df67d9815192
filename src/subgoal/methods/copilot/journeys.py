"""The default curriculum over places: journeys to the goal or to the edge of what is known, and random aims between.

The state, like the robots', is changed in place.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from subgoal.config.parts import FrontierSettings, SubtaskSettings
from subgoal.core.plans import Cost
from subgoal.core.values import Metrics, PlannerUpdate, Tasks
from subgoal.core.world import Simulator, World
from subgoal.experience.rollout import Robots, blank
from subgoal.learning.places.choosing import PROBE
from subgoal.methods.copilot.frontier import MOST_STALLS
from subgoal.methods.copilot.outskirts import Outskirts
from subgoal.planning.places.placing import SLOTS
from subgoal.planning.places.planner import LEAST_PROGRESS, Journey, PlacePlanner, remoteness

TO_THE_TASK = 0.4
"""The share of the episodes that begin with a journey to the simulator's goal."""
CANDIDATES = 2
"""Random aims, of which a robot tries the least visited."""
LOOK_EVERY = 2
"""Steps at full speed after which a robot on a journey looks up where it is."""


@dataclass(eq=False)
class JourneysState:
    goal: np.ndarray  # robot: where its journey leads; NaN in the slots if any place with that pose will do
    probes: np.ndarray  # robot: random aims left before its next journey, or -1 on a journey
    least: np.ndarray  # the least cost to go that this journey has had
    idle: np.ndarray  # steps since then
    stalls: np.ndarray  # random aims in a row that left it where it was
    arrivals: float  # share of the latest journeys
    fresh: float  # share of the latest episodes that began on new ground


class Journeys:
    def __init__(
        self, settings: FrontierSettings, subtask: SubtaskSettings, world: World, simulator: Simulator
    ) -> None:
        self.settings, self.subtask, self.world, self.simulator = settings, subtask, world, simulator
        self._journey: Callable[[bytes], Journey]
        self._outskirts: Outskirts
        self._planner: PlacePlanner | None = None

    def init(self, rng: np.random.Generator) -> tuple[JourneysState, Robots]:
        count = self.settings.robots
        seen = blank(self.world, count, self.world.space.size - SLOTS)
        probes, idle, stalls = np.zeros((3, count), int)
        state = JourneysState(seen.pose.copy(), probes, np.zeros(count), idle, stalls, 0.0, 1.0)
        return state, Robots.waiting(seen, self.subtask.patience)

    def begin_round(self, state: JourneysState, robots: Robots, last: bool, rng: np.random.Generator) -> PlannerUpdate:
        return PlannerUpdate(Tasks(robots.seen.pose, robots.seen.goal), 0.0)

    def direct(
        self, state: JourneysState, planner: PlacePlanner, cost: Cost, rng: np.random.Generator, robots: Robots
    ) -> None:
        """Gives every waiting robot a sub-task."""
        if robots.busy.all():
            return
        self._use(planner)
        waiting = np.flatnonzero(~robots.busy)
        done = self._reset(state, planner, robots, waiting[state.probes[waiting] >= 0], rng)
        nodes = planner.atlas.node(robots.seen.pose[waiting])
        for robot, node in zip(waiting.tolist(), nodes.tolist(), strict=True):
            if robot in done and self._takes_the_task(planner, robots.seen.goal[robot], rng):
                self._set_out(state, robot, np.pad(robots.seen.goal[robot], (0, SLOTS), constant_values=np.nan))
            elif node < 0 and robot not in done and state.probes[robot] == 0 and len(planner.graph.keys):
                state.probes[robot] = 1  # it is on new ground, which no journey would better
            elif robot in done or state.probes[robot] == 0:
                self._set_out(state, robot, self._outskirts.draw(robots.seen.pose[robot], robots.seen.goal[robot], rng))
            if state.probes[robot] >= 0 or not self._go_on(state, planner, robots, robot, node):
                self._probe(state, planner, robots, robot, rng)
        robots.busy[:] = True

    def metrics(self, state: JourneysState) -> Metrics:
        return {"arrival_rate": state.arrivals}

    def _reset(
        self, state: JourneysState, planner: PlacePlanner, robots: Robots, probed: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Begins new episodes, and says whose. While resets find new ground, one beats a random aim on known ground."""
        state.stalls[probed] = np.where(robots.stalled(self.world.space), state.stalls + 1, 0)[probed]
        over = self.simulator.over(len(robots.busy)) | (state.stalls > MOST_STALLS)
        over[probed] |= (planner.atlas.node(robots.seen.pose[probed]) >= 0) & (rng.random(len(probed)) < state.fresh)
        if len(done := np.flatnonzero(over)):
            robots.restart(done, self.simulator.reset(done, rng))
            state.stalls[done] = 0
            for new in (planner.atlas.node(robots.seen.pose[done]) < 0).tolist():
                state.fresh += (new - state.fresh) / 10
        return done

    def _use(self, planner: PlacePlanner) -> None:
        if planner is self._planner:
            return
        self._planner = planner
        self._outskirts = Outskirts(planner.atlas)

        @lru_cache(4 * self.settings.robots)
        def journey(key: bytes) -> Journey:
            goal = np.frombuffer(key, np.float32)
            return planner.journey(goal[np.isfinite(goal)])

        self._journey = journey

    def _takes_the_task(self, planner: PlacePlanner, goal: np.ndarray, rng: np.random.Generator) -> bool:
        known = len(planner.graph.keys) and planner.atlas.goal_nodes(goal)[1]
        return rng.random() < (TO_THE_TASK if known else TO_THE_TASK / 3)

    def _set_out(self, state: JourneysState, robot: int, goal: np.ndarray) -> None:
        state.goal[robot] = goal
        state.probes[robot] = -1
        state.least[robot] = np.inf
        state.idle[robot] = 0

    def _go_on(self, state: JourneysState, planner: PlacePlanner, robots: Robots, robot: int, node: int) -> bool:
        """Returns whether the journey goes on."""
        journey, place = self._journey(state.goal[robot].tobytes()), robots.seen.pose[robot]
        waypoint, left = planner.aim(journey, place, node)
        distance = self.world.space.distance(place, journey.goal)
        remote = float(remoteness(left, distance))
        look = min(round(LOOK_EVERY * self.world.pace), self.subtask.patience)
        state.idle[robot] = 0 if remote < state.least[robot] - LEAST_PROGRESS else state.idle[robot] + look
        state.least[robot] = min(remote, state.least[robot])
        arrived = distance <= self.world.tolerance
        if arrived or state.idle[robot] > 1.5 * self.subtask.patience:
            state.arrivals += (arrived - state.arrivals) / 100
            state.probes[robot] = self.settings.probes
            return False
        robots.course.follow(robot, waypoint[None], look)
        robots.worth[robot] = 1
        return True

    def _probe(
        self, state: JourneysState, planner: PlacePlanner, robots: Robots, robot: int, rng: np.random.Generator
    ) -> None:
        """The least visited of a few random poses nearby."""
        space, pose = self.world.space, robots.seen.pose[robot]
        size = space.size - SLOTS
        aims = np.tile(pose, (CANDIDATES, 1))
        aims[:, :size] += (
            rng.standard_normal((CANDIDATES, size)) * self.settings.spread / size**0.5 * space.stride[:size]
        )
        aims = space.confine(aims)
        aim = aims[np.append(planner.graph.visits, 0)[planner.atlas.node(aims)].argmin()]
        patience = round((1.2 * space.distance(pose, aim) + 3) * self.world.pace)
        robots.course.follow(robot, aim[None], min(patience, self.subtask.patience))
        robots.worth[robot] = PROBE
        state.probes[robot] -= 1
