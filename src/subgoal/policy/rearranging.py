"""The policy of a run that plans over things."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.plans import Controller, Mode, Plan
from ..core.rows import take
from ..core.things import Things, halves, named
from ..core.world import World
from ..errors import InputError
from ..planning.ground import Ground
from ..planning.moves.model import MoveModel, MoveWeights
from ..planning.moves.planner import MovePlanner, Rearrangement
from ..planning.tree import regrow
from .actor import AgentControl
from .follower import Follower
from .over_moves import OverMoves
from .policy import Policy, Seen
from .skill import Skill, SkillControl

if TYPE_CHECKING:
    from subgoal.config import Config


class ThingWeights(NamedTuple):
    things: Things
    skill: Skill
    planner: MoveWeights


def follower_of(
    world: World, subtask: Any, planner: MovePlanner, skill: Skill, robots: int, adapter: Any = None
) -> Follower:
    """Its actions are between −1 and 1, unless an `adapter` makes them the environment's."""
    source = OverMoves(world, subtask, planner, robots)
    control = SkillControl(planner.things, skill, source.route)
    return Follower(world, subtask, source, AgentControl(control, adapter) if adapter else control)


class MovePolicy(Policy):
    planner: Any
    adapter: Any

    def __init__(self, config: Config, world: World, adapter: Any, weights: ThingWeights, mode: Mode) -> None:
        self.world, self.adapter, self.subtask, self.skill = world, adapter, config.subtask, weights.skill
        self.planner = MovePlanner(MoveModel(weights.things, weights.planner), mode)
        self.query_seconds, self.checks = self.planner.seconds, 0
        self.find_ground = Ground.empty
        self.reset()

    def plan(self, start: Seen, goal: ArrayLike | None = None) -> Plan:
        """Its waypoints are one move apart. They are whole observations if the goal is one, and else goals."""
        if (whole := self._named(start, goal, True)) is None:
            raise InputError("a plan needs a goal, or an observation that has a 'desired_goal'")
        now, wanted = (half[0] for half in halves(self.adapter.encode(*self.read(whole))))
        found = self.planner(now, wanted)
        if np.isinf(found.cost):
            return Plan("no_route", np.zeros((0, len(now))), np.zeros(0, int), np.inf, obstacle=self._obstacle(found))
        states = self.planner.things.observations(found.arrangements, now)
        costs = self.planner.model.prices[[step.move for step in found.steps]]
        if not found.steps:  # a plan always has a start and a goal
            states, costs = states.repeat(2, 0), np.zeros(1)
        waypoints = states if "whole_goal" in whole else states[:, self.adapter.measures.goal_columns]
        return Plan("ok", waypoints, regrow(costs), found.cost, self._in_words(found))

    @property
    def moves(self) -> tuple[str, ...]:
        """The moves that `act` is making and still means to make, in words."""
        return self._in_words(plan) if (plan := self._latest) else ()

    @property
    def obstacle(self) -> str | None:
        """What is in the way, while the status is "no_route"."""
        return self._obstacle(plan) if (plan := self._latest) and np.isinf(plan.cost) else None

    def follower(self, robots: int) -> Controller:
        return follower_of(self.world, self.subtask, self.planner, self.skill, robots, self.adapter)

    @property
    def _latest(self) -> Rearrangement | None:
        follower: Any = self._robot.controller
        return job.plan if (job := follower.source.jobs.get(0)) else None

    def _obstacle(self, plan: Rearrangement) -> str:
        return self.planner.things.title(plan.obstacle, self.adapter.measures.names)

    def _in_words(self, plan: Rearrangement) -> tuple[str, ...]:
        things, names = self.planner.things, self.adapter.measures.names
        states = things.observations(take(plan.arrangements, slice(1, None)), things.centre)
        lines = []
        for (move, _), state in zip(plan.steps, states, strict=True):
            columns = np.sort(things.columns_of(move))
            if move < things.size:
                decimals = np.ceil(1 - np.log10(abs(things.scale[columns]))).clip(0).astype(int)
                place = ", ".join(
                    f"{round(value, each) + 0:.{each}f}" for value, each in zip(state[columns], decimals, strict=True)
                )
                lines.append(f"move {things.title(columns, names)} to ({place})")
            else:
                lines.append(
                    f"switch {named(columns, names)} to ({', '.join(f'{value:g}' for value in state[columns])})"
                )
        return tuple(lines)
