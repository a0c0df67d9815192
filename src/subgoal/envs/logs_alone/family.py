"""The family of a run that has logs and no environment. It trains, plans and exports, and has no success rate."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from subgoal.config import Config
from subgoal.core.rows import take
from subgoal.core.values import Observation, Results, Transitions
from subgoal.envs.episodes import Episode
from subgoal.envs.family import EvalOptions, Report, Source
from subgoal.envs.gym.deciding import measured
from subgoal.envs.gym.environment import GymEnvironment
from subgoal.envs.gym.family import GYM, reopened
from subgoal.envs.gym.logged import Logged, held_out_of, learned_from, transitions
from subgoal.envs.gym.maker import Maker
from subgoal.envs.gym.measures import Measures
from subgoal.envs.logs_alone.replay import Playback
from subgoal.errors import InputError, SimulatorError
from subgoal.logs.episodes import Logs, with_goal_columns
from subgoal.logs.episodes import Source as LogSource
from subgoal.planning.places.planner import PlacePlanner
from subgoal.policy.policy import Policy

MOST_ROUTES = 100
MOST_ACTIONS = 10_000


def _playback(logs: Callable[[], Logs], config: Config, low: ArrayLike, high: ArrayLike) -> Playback:
    held = held_out_of(logs())
    return Playback(logs(), held if held.any() else ~held, config.gym.tolerance or 0, low, high)


class LogsAlone(GymEnvironment):
    def __init__(self, config: Config, measures: Measures, logs: Callable[[], Logs]) -> None:
        logs = cache(logs)
        super().__init__(config, measures.model_copy(update={"identity": None}), None, logs=logs)
        self.make = Maker(partial(_playback, logs, config, measures.action_low, measures.action_high))

    def logged_steps(self) -> Transitions:
        return transitions(learned_from(self.logs(), held_out=True), self.adapter, self.config.offline.jumps)

    def held_out(self, policy: Policy) -> Results:
        """Whether a travelled route joins each episode's ends, and how near the agent's actions are to the logged."""
        logs = self.logs().only(held_out_of(self.logs()))
        if not logs.steps:
            return {"episodes": 0, "routes_found": None, "action_error": None}
        spans = logs.spans[:: -(-logs.episodes // MOST_ROUTES)]
        routes = [policy.plan(logs.achieved[first], logs.achieved[end - 1]).status == "ok" for first, end in spans]
        steps = transitions(logs, self.adapter, self.config.offline.jumps)
        steps = take(steps, slice(None, None, -(-len(steps.later) // MOST_ACTIONS)))
        error = np.sqrt(np.mean((self._actions(policy, steps) - self.adapter.actions(steps.action)) ** 2))
        return {"episodes": len(routes), "routes_found": float(np.mean(routes)), "action_error": float(error)}

    def _actions(self, policy: Policy, steps: Transitions) -> np.ndarray:
        """Towards where each robot really went next."""
        seen = Observation(steps.pose, steps.senses, steps.waypoint)
        aim = steps.waypoint
        if isinstance(policy.planner, PlacePlanner):
            aim = policy.planner.graph.placing.place(aim, steps.senses)
        return policy.control(seen, aim, 0 * steps.action)

    def test(self, policy: Policy, test: EvalOptions) -> list[Episode]:
        raise InputError("this run has only logs, and no environment to be tested in")

    def shown_episodes(self, policy: Policy) -> list[Episode]:
        """Logged ones, beside which the plans are drawn."""
        logs = self.logs()
        paths = [logs.achieved[first:end] for first, end in logs.spans[-4:]]
        return [Episode(path[0], path[-1], path, "logged_episode") for path in paths]

    def film(self, policy: Policy, path: Path) -> None:
        raise SimulatorError("logs hold no pictures")


def _from_logs(config: Config, source: Source, data: LogSource, report: Report) -> LogsAlone:
    logs = with_goal_columns(data, config.goal_columns).logs
    if not logs.achieved.shape[1]:
        raise InputError("with no environment, say which numbers of an observation are the goal: --goal-columns")
    if config.gym.tolerance is None:
        raise InputError("with no environment, say from what distance a goal is reached: --tolerance")
    logged = Logged(data, held_out=True)
    actions = logs.actions[~logs.last]
    playback = partial(_playback, lambda: logs, config, actions.min(0), actions.max(0))
    config, measures, _ = measured(config, playback, report, logged)
    used = logged.logs
    return LogsAlone(config, measures, lambda: used)


LOGS_ALONE = GYM._replace(
    from_logs=_from_logs,
    open=lambda config, records, source: LogsAlone(*reopened(config, records), records.logs),
    settings=("gym", "data", "offline", "goal_columns", "planner.directed", "planner.place"),
    tests=(),
    inherit=None,
)
