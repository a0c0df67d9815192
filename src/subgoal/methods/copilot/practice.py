"""Practice over things: each robot sets itself one move after another, most often those that it is worst at."""

from typing import Any, NamedTuple

import numpy as np

from subgoal.core.rows import join, put, take
from subgoal.core.things import halves
from subgoal.learning.moves.rules import LoggedMoves
from subgoal.learning.moves.skill import Play
from subgoal.planning.moves.model import UNLIKELY, MoveModel
from subgoal.planning.moves.planner import MovePlanner
from subgoal.policy.over_moves import Attempt
from subgoal.policy.rearranging import ThingWeights, follower_of

TRUSTED_TRIES = 4.0
"""The logs count as so many successful tries of each move."""
FORGETTING = 0.98
"""What is left of a move's record after one more try, since the agent changes."""
CURIOSITY = 0.05
"""Even a move that never fails is practised as if it failed this often."""
CHOICES = 32
"""Logged moves, of which each practice task is one."""
EXPLORING = 0.1
"""The share of each action's spread in the logs that is added as noise."""


class Record(NamedTuple):
    """How each move has gone for this agent."""

    tries: np.ndarray
    wins: np.ndarray
    steps: np.ndarray  # of the tries that were won

    @classmethod
    def empty(cls, moves: int) -> "Record":
        return cls(*np.zeros((3, moves)))

    def after(self, attempts: list[Attempt]) -> "Record":
        columns = np.array(self)
        for move, steps, won in attempts:
            columns[:, move] = FORGETTING * columns[:, move] + [1, won, won * steps]
        return Record(*columns)

    def prices(self, logged_steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each move's steps and odds."""
        wins = self.wins + TRUSTED_TRIES
        return (self.steps + TRUSTED_TRIES * logged_steps) / wins, wins / (self.tries + TRUSTED_TRIES)


def practise(
    environment: Any, weights: ThingWeights, logged: LoggedMoves, steps: int, rng: np.random.Generator
) -> tuple[Play, list[Attempt]]:
    """Takes exactly so many steps, in episodes of its own. Returns them, and how each move went."""
    simulator, world, config = environment.simulator, environment.world, environment.config
    robots = np.arange(simulator.copies)
    model = MoveModel(weights.things, weights.planner)
    follower: Any = follower_of(world, config.subtask, MovePlanner(model, "full"), weights.skill, len(robots))
    attempts = follower.source.attempts = []
    seen = simulator.reset(robots, rng)
    goals = halves(seen)[0].copy()
    episodes: list[list[Play]] = [[] for _ in robots]
    idle = np.ones(len(robots), bool)
    while steps:
        active = robots < steps
        now = halves(seen)[0]
        for robot in robots[idle]:
            goals[robot] = _task(model, logged, now[robot], rng)
        follower.reset(robots[idle])
        aimed = environment.adapter.encode(
            np.hstack([now, goals]), *(each[:, environment.measures.goal_columns] for each in (now, goals))
        )
        noise = EXPLORING * weights.skill.spread * rng.standard_normal((len(robots), world.actions), np.float32)
        actions = (follower.act(aimed, active) + noise).clip(-1, 1)
        idle = follower.status != "moving"
        seen = simulator.step(seen, actions, robots[active], rng).seen
        steps -= int(active.sum())
        over = simulator.over(len(robots)) & active
        for robot in robots[active]:
            episodes[robot].append(Play(now[[robot]], actions[[robot]], np.zeros(1, bool)))
        for robot in robots[over | (not steps)]:
            episodes[robot].append(Play(halves(seen)[0][[robot]], 0 * actions[[robot]], np.ones(1, bool)))
        if over.any() and steps:
            put(seen, robots[over], simulator.reset(robots[over], rng))
            idle |= over
    return join([row for rows in episodes for row in rows]), attempts


def _task(model: MoveModel, logged: LoggedMoves, now: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The observation after a logged move that is possible here, and changes something."""
    things = model.things
    some = rng.integers(len(logged.moves), size=CHOICES)
    before = things.arrangement(np.tile(now, (CHOICES, 1)))
    options, after = model.outcomes(before, logged.moves[some], logged.targets[some])
    worth = (1 - model.weights.odds[options.moves] + CURIOSITY) * (options.log_odds > UNLIKELY / 2) + 1e-9
    return things.observations(take(after, rng.choice(CHOICES, 1, p=worth / worth.sum())), now)[0]
