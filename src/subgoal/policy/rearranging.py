"""The policy of a run that plans over things."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.plans import Controller, Mode, Plan
from ..core.rows import take
from ..core.things import Things, named
from ..core.values import Observation
from ..core.world import World
from ..errors import InputError
from ..planning.moves.model import MoveModel, MoveWeights
from ..planning.moves.planner import MovePlanner, Rearrangement
from ..planning.tree import regrow
from .actor import AgentControl
from .follower import Follower
from .over_moves import OverMoves, halves
from .policy import Policy, Seen
from .skill import Skill, act, view

if TYPE_CHECKING:
    from subgoal.config import Config


class ThingWeights(NamedTuple):
    things: Things
    skill: Skill
    planner: MoveWeights


@dataclass(frozen=True, eq=False)
class SkillControl:
    things: Things
    skill: Skill
    net: Callable[[np.ndarray], np.ndarray]
    """The skill's own, or an export's model of it."""

    def __call__(self, seen: Observation, waypoint: np.ndarray, noise: np.ndarray) -> np.ndarray:
        now, moves = halves(seen)[0], waypoint[:, 0].astype(int)
        return act(self.things, self.skill, self.net(view(self.things, now, moves, waypoint[:, 1:])), now, moves, noise)


class MovePolicy(Policy):
    planner: Any
    adapter: Any

    @classmethod
    def of(
        cls, config: Config, world: World, adapter: Any, weights: ThingWeights, mode: Mode, net: Any = None
    ) -> MovePolicy:
        skill = SkillControl(weights.things, weights.skill, net or weights.skill.net)
        planner: Any = MovePlanner(MoveModel(weights.things, weights.planner), mode)
        policy = cls(world, adapter, config.subtask, planner, planner, AgentControl(skill, adapter))
        policy.query_seconds = planner.seconds
        return policy

    def plan(self, start: Seen, goal: ArrayLike | None = None) -> Plan:
        """Its waypoints are one move apart. They are whole observations if the goal is one, and else goals."""
        if (whole := self._named(start, goal, True)) is None:
            raise InputError("a plan needs a goal, or an observation that has a 'desired_goal'")
        now, wanted = (half[0] for half in halves(self.adapter.encode(*self.read(whole))))
        found = self.planner(now, wanted)
        if np.isinf(found.cost):
            return Plan("no_route", np.zeros((0, len(now))), np.zeros(0, int), np.inf, obstacle=self._obstacle(found))
        states = self.planner.things.observations(found.arrangements, now)[
            [0] * (not found.steps) + [*range(len(found.steps) + 1)]
        ]
        costs = self.planner.model.prices[[step.move for step in found.steps]] if found.steps else np.zeros(1)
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
        return Follower(
            self.world, self.subtask, OverMoves(self.world, self.subtask, self.planner, robots), self.control
        )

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
            if move < things.count:
                decimals = np.ceil(1 - np.log10(abs(things.scale[columns]))).clip(0).astype(int)
                place = ", ".join(f"{value:.{each}f}" for value, each in zip(state[columns], decimals, strict=True))
                lines.append(f"move {things.title(columns, names)} to ({place})")
            else:
                lines.append(
                    f"switch {named(columns, names)} to ({', '.join(f'{value:g}' for value in state[columns])})"
                )
        return tuple(lines)
