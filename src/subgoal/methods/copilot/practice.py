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
DARING = 0.15
"""How often, beside others, it tries a move that the rules do not allow. If that succeeds, they learn better."""
TRIES = 2
"""After so many misses a robot takes another task."""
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
    """Takes exactly so many steps. Returns the tasks that it solved, and how each move went."""
    simulator, world, config = environment.simulator, environment.world, environment.config
    robots = np.arange(simulator.copies)
    model = MoveModel(weights.things, weights.planner)
    follower: Any = follower_of(world, config.subtask, MovePlanner(model, "policy"), weights.skill, len(robots))
    attempts = follower.source.attempts = []
    seen = simulator.reset(robots, rng)
    goals = halves(seen)[0].copy()
    solved = [Play(goals[:0], np.zeros((0, world.actions), np.float32), np.zeros(0, bool))]
    rows: list[list[Play]] = [[] for _ in robots]
    idle = np.ones(len(robots), bool)
    while steps:
        active = robots < steps
        now = halves(seen)[0]
        for robot in robots[idle]:
            goals[robot], rows[robot] = _task(model, logged, now[robot], rng), []
        follower.reset(robots[idle])
        aimed = environment.adapter.encode(
            np.hstack([now, goals]), *(each[:, environment.measures.goal_columns] for each in (now, goals))
        )
        noise = EXPLORING * weights.skill.spread * rng.standard_normal((len(robots), world.actions), np.float32)
        actions = (follower.act(aimed, active) + noise).clip(-1, 1)
        arrived = follower.status == "arrived"
        for robot in robots[active]:
            rows[robot].append(Play(now[[robot]], actions[[robot]], arrived[[robot]]))
            solved += rows[robot] if arrived[robot] and len(rows[robot]) > 1 else []
            job = follower.source.jobs[robot]
            idle[robot] = arrived[robot] or not job.plan.steps or len(job.missed) >= TRIES
        seen = simulator.step(seen, actions, robots[active], rng).seen
        steps -= int(active.sum())
        if (over := simulator.over(len(robots)) & active).any() and steps:
            put(seen, robots[over], simulator.reset(robots[over], rng))
            idle |= over
    return join(solved), attempts


def _task(model: MoveModel, logged: LoggedMoves, now: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The observation after one of the logged moves is made from here."""
    things = model.things
    some = rng.integers(len(logged.moves), size=CHOICES)
    before = things.arrangement(np.tile(now, (CHOICES, 1)))
    options, after = model.outcomes(before, logged.moves[some], logged.targets[some])
    worth = (1 - model.weights.odds[options.moves] + CURIOSITY) * np.where(options.log_odds > UNLIKELY, 1, DARING)
    return things.observations(take(after, rng.choice(CHOICES, 1, p=worth / worth.sum())), now)[0]
