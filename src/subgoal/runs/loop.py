"""Rounds, the budget, tests and checkpoints. The loop knows no algorithm."""

import math
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

from subgoal.config import Config
from subgoal.core.trees import Tree
from subgoal.core.values import Budget, Metrics, Round, Spent
from subgoal.envs.family import EvalOptions
from subgoal.errors import RunError, SimulatorError
from subgoal.runs.log import Log
from subgoal.runs.run import Run
from subgoal.runs.scoring import Played, curve_point, has_curve, keep_tree
from subgoal.runs.signals import deferred_stop

SECONDS_BETWEEN_CHECKPOINTS = 60
TRAINING_STREAM = 3


def train_rounds(run: Run, on_round: Callable[[Metrics], bool], final: EvalOptions) -> Played | None:
    """Trains from the last checkpoint, if any, until the budget is spent or `on_round` returns True.

    Each round's randomness depends on the seed and its number alone, so stopping and testing change nothing.
    The curve's last point is the `final` test, which is returned.
    """
    folder, budget = run.folder, run.budget
    state = run.trainer.init(stream(run.config, 0))
    state = folder.restore("state", state) if folder.has_checkpoint else state
    spent = folder.spent()
    spent = spent._replace(env_steps=max(spent.env_steps, run.environment.first_steps))
    saved_at = time.monotonic()
    played = None

    def tests_due(spent: Spent) -> int:
        return spent.of(budget) * run.config.evaluations // budget.total

    with (
        closing(Log(*folder.metric_files, folder.metrics(spent.rounds), spent.env_steps)) as log,
        deferred_stop() as stopped,
    ):
        while spent.of(budget) < budget.total:
            before = spent
            try:
                state, spent, metrics = _round(run, state, spent)
                tested = tests_due(spent) > tests_due(before)
                due = tested or spent.rounds == 1
                if due:
                    keep_tree(run, weights := run.trainer.weights(state), spent)
                if tested and has_curve(run):
                    policy = run.policy("full", weights)
                    played = Played.by(policy, run, final) if spent.of(budget) == budget.total else None
                    metrics |= curve_point(played.episodes if played else run.environment.score(policy, final=False))
            except SimulatorError:
                run.save(state, spent)
                raise
            log.add(metrics)
            stop = True  # should the caller's function raise, the round is still saved
            try:
                stop = on_round(metrics) or stopped.is_set()
            finally:
                if due or stop or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                    run.save(state, spent)
                    saved_at = time.monotonic()
            if stop:
                break
    return played


def _round(run: Run, state: Tree, spent: Spent) -> tuple[Tree, Spent, Metrics]:
    config, query = run.config, run.environment.world.clearance
    began = time.monotonic()
    calls = query.calls
    now = _asked(config, run.budget, spent)
    try:
        state, steps, metrics = run.trainer.improve(state, now, stream(config, spent.rounds + 1))
        if broken := [name for name, value in metrics.items() if not math.isfinite(value)]:
            raise FloatingPointError(f"{broken[0]} is not finite")
        run.trainer.weights(state)  # the last update may have broken them, and no loss shows that yet
    except FloatingPointError as error:
        raise RunError(
            f"{error} in the round after step {spent.env_steps:,}. It was not saved; try a lower learning rate"
        ) from None
    spent = Spent(
        spent.rounds + 1,
        spent.env_steps + steps,
        spent.collision_checks + query.calls - calls,
        spent.train_seconds + time.monotonic() - began,
    )
    return state, spent, spent._asdict() | metrics


def _asked(config: Config, budget: Budget, spent: Spent) -> Round:
    """The rounds on logs have a schedule of their own."""
    done, total, size = spent.of(budget), budget.total, config.round_steps
    if spent.rounds < config.offline_rounds:
        done, total, size = spent.rounds, config.offline_rounds, 1
    cosine = (1 + math.cos(math.pi * done / total)) / 2
    decay = config.final_rate + (1 - config.final_rate) * cosine
    return Round(min(size, total - done), decay, total - done <= size, done / total, spent.rounds)


def stream(config: Config, number: int) -> np.random.Generator:
    return np.random.default_rng([config.seed, TRAINING_STREAM, number])
