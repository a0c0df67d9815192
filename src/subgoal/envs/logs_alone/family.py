"""The family of a run that has logs and no environment. It trains, plans and exports, and has no success rate."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from subgoal.config import Config
from subgoal.core.rows import take
from subgoal.core.things import Things
from subgoal.core.values import Observation, Results, Tasks, Transitions
from subgoal.envs.episodes import Episode
from subgoal.envs.family import EvalOptions, Records, Report, Source
from subgoal.envs.gym.deciding import measured
from subgoal.envs.gym.environment import GymEnvironment
from subgoal.envs.gym.family import GYM
from subgoal.envs.gym.logged import Logged, transitions
from subgoal.envs.gym.maker import Maker
from subgoal.envs.gym.measures import Measures
from subgoal.envs.gym.things.deciding import NOTHING_MOVES
from subgoal.envs.logs_alone.stand_in import StandIn, action_space_of
from subgoal.errors import InputError, SimulatorError
from subgoal.experience.ground import ground_of
from subgoal.logs.episodes import GoalUnsaidError, Logs, with_goal_columns
from subgoal.logs.episodes import Source as LogSource
from subgoal.logs.vetting import options_in
from subgoal.policy.policy import Policy

MOST_ROUTES = 100
MOST_ACTIONS = 10_000
EVERY = 20
"""One in so many episodes is looked for in the others."""


class LogsAlone(GymEnvironment):
    def __init__(self, config: Config, measures: Measures, logs: Callable[[], Logs], things: Things | None) -> None:
        super().__init__(config, measures.model_copy(update={"identity": None}), None, logs=cache(logs), things=things)
        sides = np.array([[-1], [1]])
        seen = measures.sense_centre + sides * measures.sense_scale
        goals = measures.origin + sides * measures.extent / 4
        bounds = measures.action_low, measures.action_high, measures.action_type
        actions = action_space_of(*bounds, measures.choices, measures.first_choices)
        self.make = Maker(partial(StandIn, seen, goals, actions, config.gym.tolerance or config.gym.goal_scale))

    @cached_property
    def example(self) -> Tasks:
        """The ends of the episode whose ends lie furthest apart."""
        logs = self.logs()
        starts, goals = logs.achieved[logs.spans[:, 0]].astype(float), logs.achieved[logs.last].astype(float)
        furthest = self.world.space.distance(self.adapter.pose(starts), self.adapter.pose(goals)).argmax()
        start = logs.observations[logs.spans[furthest, 0]].astype(float) if self.things else starts[furthest]
        return Tasks(start, goals[furthest])

    def held_out(self, policy: Policy) -> Results:
        """For some episodes: whether the others alone join their ends, and how near the agent's actions are."""
        logs = self.logs()
        held = np.arange(logs.episodes) % EVERY == EVERY - 1
        held[-1] |= 1 < logs.episodes < EVERY
        own = logs.only(held)
        if not own.steps or own.steps == logs.steps or self.things:
            return {"episodes": 0, "routes_found": None, "action_error": None}
        others, steps = (transitions(each, self.adapter, self.config.offline.jumps) for each in (logs.only(~held), own))
        ground = ground_of(self.world, others, policy.placing)
        spans = own.spans[:: -(-own.episodes // MOST_ROUTES)] - [0, 1]
        starts, ends = (self.adapter.encode(own.observations[r], own.achieved[r], own.achieved[r]) for r in spans.T)
        routes = list(map(partial(ground.joins, self.world.space), policy.place(starts), ends.pose))
        steps = take(steps, slice(None, None, -(-len(steps.later) // MOST_ACTIONS)))
        return {"episodes": len(routes), "routes_found": float(np.mean(routes)), **self._error(policy, steps)}

    def _error(self, policy: Policy, steps: Transitions) -> Results:
        """Of an agent that aims where each robot really went next."""
        seen = Observation(steps.pose, steps.senses, steps.waypoint)
        actions = policy.control(seen, policy.place(seen._replace(pose=steps.waypoint)), 0 * steps.action)
        own, logged = (self.adapter.command(each) for each in (actions, self.adapter.actions(steps.action)))
        errors = own != logged if self.world.choices else own - logged
        return {"action_error": float(np.sqrt(np.mean(errors.astype(float) ** 2)))}

    def test(self, policy: Policy, test: EvalOptions) -> list[Episode]:
        raise InputError("this run has only logs, and no environment to be tested in")

    def shown_episodes(self, policy: Policy) -> list[Episode]:
        """Logged ones, beside which the plans are drawn."""
        logs = self.logs()
        shown = [take(logs, slice(first, end)) for first, end in logs.spans[-4:]]
        return [
            Episode(
                each.achieved[0], each.achieved[-1], each.achieved, "logged_episode", observation=each.observations[0]
            )
            for each in shown
        ]

    def shown_tasks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        seen = self.logs().observations
        return [(seen[first], seen[end - 1]) for first, end in self.logs().spans[-4:]]

    def film(self, policy: Policy, path: Path) -> None:
        raise SimulatorError("logs hold no pictures")


def _from_logs(config: Config, source: Source, data: LogSource, report: Report) -> LogsAlone:
    logged = Logged(data, config, alone=True)
    named = logged.naming_goal(config)
    logs = with_goal_columns(data, named.goal_columns).logs
    if not logs.achieved.shape[1]:
        raise GoalUnsaidError(
            f"{NOTHING_MOVES}. If the goal is a place, say which numbers hold it: --goal-columns", data
        )
    if not (tolerance := config.gym.tolerance or (logged.things and named.gym.goal_scale)):
        raise GoalUnsaidError("with no environment, say from what distance a goal is reached: --tolerance", data)
    taken = logs.actions[~logs.last]
    actions = action_space_of(taken.min(0), taken.max(0), taken.dtype, *options_in(data))
    seen, goals = (np.zeros((2, part.shape[1])) for part in logs[:2])
    config, measures, _ = measured(config, partial(StandIn, seen, goals, actions, tolerance), report, logged)
    used = logged.logs
    return LogsAlone(config, measures, lambda: used, logged.things)


def _opened(config: Config, records: Records, source: Source | None) -> LogsAlone:
    return LogsAlone(config, records.measures(Measures), records.logs, records.things() if config.things.plan else None)


LOGS_ALONE = GYM._replace(
    from_logs=_from_logs,
    open=_opened,
    settings=("gym", "data", "columns", "offline", "things", "goal_columns", "planner.directed", "planner.place"),
    tests=(),
    inherit=None,
)
