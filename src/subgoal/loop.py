"""Rounds, the budget, tests and checkpoints. The loop knows no algorithm."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from subgoal.config import Config
from subgoal.errors import RunError, SimulatorError
from subgoal.log import Log
from subgoal.storage import RunFolder
from subgoal.types import CollisionQuery, Method, Metrics, Round, Spent

SECONDS_BETWEEN_CHECKPOINTS = 60
TRAINING_STREAM = 3


def finished(folder: RunFolder) -> bool:
    """Whether a run has spent its budget and been evaluated."""
    return folder.results() is not None and spent_on(folder).of(config := folder.config()) == config.budget


def spent_on(folder: RunFolder) -> Spent:
    return folder.restore("spent", Spent()) if folder.has_checkpoint else Spent()


def run(
    method: Method,
    config: Config,
    folder: RunFolder,
    query: CollisionQuery,
    test: Callable[[Any, Spent, bool], Metrics],
    on_round: Callable[[Metrics], bool],
    first_steps: int,
) -> None:
    """Trains from the last checkpoint, if any, until the budget is spent or `on_round` returns True.

    Each round's randomness depends on the seed and its number alone, so stopping and testing change nothing.
    `test` is also called after the first round, but told not to play: an untrained agent fails, and slowly.
    `first_steps` were taken to check and measure the environment, and count towards the budget.
    """
    spent, saved_at = spent_on(folder), time.monotonic()
    state = method.init(stream(config, 0))
    state = folder.restore("state", state) if folder.has_checkpoint else state
    spent = spent._replace(env_steps=max(spent.env_steps, first_steps))
    log = Log(*folder.logs, folder.metrics(spent.rounds), spent.env_steps)
    with closing(log), _deferred_interrupt() as interrupted:
        while spent.of(config) < config.budget:
            before = spent
            try:
                state, spent, metrics = _round(method, config, query, state, spent)
                tested = _tests_due(config, spent) > _tests_due(config, before)
                due = tested or spent.rounds == 1
                metrics |= test(method.weights(state), spent, tested) if due else {}
            except SimulatorError:
                folder.save(spent=spent, weights=method.weights(state), state=state)
                raise
            log.add(metrics)
            stop = True  # should the caller's function raise, the round is still saved
            try:
                stop = on_round(metrics) or interrupted.is_set()
            finally:
                if due or stop or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                    folder.save(spent=spent, weights=method.weights(state), state=state)
                    saved_at = time.monotonic()
            if stop:
                break


def _round(
    method: Method, config: Config, query: CollisionQuery, state: Any, spent: Spent
) -> tuple[Any, Spent, Metrics]:
    left, began, calls = config.budget - spent.of(config), time.monotonic(), query.calls
    cosine = (1 + math.cos(math.pi * spent.of(config) / config.budget)) / 2
    decay, progress = config.final_rate + (1 - config.final_rate) * cosine, spent.of(config) / config.budget
    now = Round(min(config.round_steps, left), decay, left <= config.round_steps, progress)
    try:
        state, steps, metrics = method.improve(state, now, stream(config, spent.rounds + 1))
        if broken := [name for name, value in metrics.items() if not math.isfinite(value)]:
            raise FloatingPointError(f"{broken[0]} is not finite")
        method.weights(state)  # the last update may have broken them, and no loss shows that yet
    except FloatingPointError as error:
        raise RunError(
            f"{error} in the round after step {spent.env_steps:,}. It was not saved; try a lower learning rate"
        ) from None
    checks, seconds = query.calls - calls, time.monotonic() - began
    spent = Spent(
        spent.rounds + 1, spent.env_steps + steps, spent.collision_checks + checks, spent.train_seconds + seconds
    )
    return state, spent, spent._asdict() | metrics


def stream(config: Config, number: int) -> np.random.Generator:
    return np.random.default_rng([config.seed, TRAINING_STREAM, number])


def _tests_due(config: Config, spent: Spent) -> int:
    return spent.of(config) * config.evaluations // config.budget


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Holds the first Ctrl-C back, so that the round is finished and saved. A second goes through."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return

    def defer(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, defer)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)
    if pressed.is_set():
        raise KeyboardInterrupt
