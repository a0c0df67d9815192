"""Waypoints from a planner over things. A waypoint is a move and its target, and each move ends in a new plan."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.rows import take
from ..core.things import LETTING_GO, halves
from ..core.values import Observation
from ..core.world import World
from ..planning.moves.model import LEAST_SHIFT, Miss, Step
from ..planning.moves.planner import MovePlanner, Rearrangement
from .route import Route
from .skill import NO_MOVE

if TYPE_CHECKING:
    from subgoal.config.parts import SubtaskSettings

PATIENCE = 2.2
"""A move has failed once it has taken this many times as long as it usually does."""
SETTLING, SETTLED = 2, 10
"""Things have settled once they have rested for the first many steps and been let go, or for the second in any case."""


class Attempt(NamedTuple):
    move: int
    steps: int
    won: bool


class Job(NamedTuple):
    """What one robot is doing."""

    plan: Rearrangement
    missed: list[Miss]


class OverMoves:
    same_goal = 0.1
    tries_straight = False

    def __init__(self, world: World, settings: SubtaskSettings, planner: MovePlanner, robots: int) -> None:
        self.world, self.settings, self.planner, self.things = world, settings, planner, planner.things
        self.route = Route.empty(robots, 1 + self.things.hand.shape[1])
        self.left = np.zeros(robots)
        self.jobs: dict[int, Job] = {}
        self.attempts: list[Attempt] | None = None
        """If it is a list, each move that ends is added to it."""
        self._before = np.zeros((robots, len(self.things.centre)))
        self._on_resting = np.zeros((robots, len(self.things.robot)))  # the robot's numbers
        self._rested = np.zeros(robots, int)  # steps
        self._settled = np.ones(robots, bool)
        self._arrived = np.zeros(robots, bool)

    def distance(self, seen: Observation, active: np.ndarray) -> np.ndarray:
        """0 once everything is near its goal and has been let go, and infinite until then."""
        things, (now, goal) = self.things, halves(seen)
        robot = things.scaled(now, things.robot)
        astir = things.astir(now - self._before).any(1) & active
        self._before[active] = now[active]
        self._on_resting[astir] = robot[astir]
        self._rested = (self._rested + active) * ~astir
        let_go = abs(robot - self._on_resting).max(1, initial=0) > LETTING_GO
        self._settled = (self._rested >= np.where(let_go, SETTLING, SETTLED)) | (self._settled & ~astir)
        self._arrived = self.planner.done(now, goal) & (self._settled | (self.left == 0))
        return np.where(self._arrived, 0, np.inf)

    def set_out(self, robot: int, seen: Observation, misses: int) -> None:
        job = self.jobs.get(robot) if misses else None
        if job and job.plan.steps:
            self._note(robot, won=False)
            step, before = job.plan.steps[0], take(job.plan.arrangements, 0)
            shifts = self.things.arrangement(halves(seen)[0][robot]).places - before.places
            job.missed.append(Miss(step, before, bool(np.linalg.norm(shifts[step.move : step.move + 1]) > LEAST_SHIFT)))
        self._plan(robot, seen, job.missed if job else [], job.plan.steps if job else [])

    def advance(self, robots: np.ndarray, seen: Observation) -> None:
        """A move that ended elsewhere than it should has run out of time, so the follower counts it as a miss."""
        for robot in robots.tolist():
            job = self.jobs[robot]
            if not job.plan.steps:
                continue
            ended, won = self._outcome(robot, job, halves(seen)[0][robot])
            if self._arrived[robot] or (ended and won):
                self._note(robot, won=True)
                self._plan(robot, seen, job.missed, job.plan.steps[1:])
            elif ended:
                self.route.patience[robot] = self.route.clock[robot]

    def _outcome(self, robot: int, job: Job, now: np.ndarray) -> tuple[bool, bool]:
        """Whether its move has ended, and whether things are as the move should have left them."""
        (move, target), before = job.plan.steps[0], take(job.plan.arrangements, 0)
        after = self.things.arrangement(now)
        if move >= self.things.size:
            return (after.flags != before.flags).any(), (after.flags == job.plan.arrangements.flags[1]).all()
        source, place = before.places[move], after.places[move]
        gone, meant, error = np.linalg.norm([place - source, target - source, target - place], axis=1)
        near = self.things.remoteness(target - after.places)[move] <= 1
        return self._settled[robot] and gone > min(LEAST_SHIFT, meant / 2), error < (2 if near else 1) * LEAST_SHIFT

    def _plan(self, robot: int, seen: Observation, missed: list[Miss], earlier: list[Step]) -> None:
        now, goal = (half[robot] for half in halves(seen))
        plan = self.planner(now, goal, missed, earlier)
        if earlier and not (plan.steps or self._settled[robot]):  # all is in place, but not yet let go
            plan = self.jobs[robot].plan
        self.jobs[robot] = Job(plan, missed)
        self.left[robot] = plan.cost
        move, target = plan.steps[0] if plan.steps else (NO_MOVE, np.zeros(self.things.hand.shape[1]))
        patience = PATIENCE * self.planner.model.weights.steps[move] if plan.steps else self.settings.patience
        self.route.follow(robot, np.append(move, target)[None], round(patience) + SETTLED)

    def _note(self, robot: int, won: bool) -> None:
        if self.attempts is not None:
            self.attempts.append(Attempt(self.jobs[robot].plan.steps[0].move, int(self.route.clock[robot]), won))
