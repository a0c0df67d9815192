"""Copies of an environment, in this process or in workers. Nothing resets unless it is asked to."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import cloudpickle
import gymnasium
import numpy as np

from subgoal.errors import SimulatorError
from subgoal.outside.source import Maker

KEYS = "observation", "achieved_goal", "desired_goal"
CONTEXT = "context"
Job = tuple[int, Any]
"""The number of a copy, and a seed to reset it with or an action to step it with."""


class Raw(NamedTuple):
    """What an environment returned, flattened and copied. One row for each copy, once stacked."""

    observation: np.ndarray  # and then the context, if there is one
    achieved: np.ndarray
    desired: np.ndarray
    reward: Any
    terminated: Any
    truncated: Any
    flag: Any  # 1, 0, or NaN where the info has none


def stack(rows: Sequence[Raw]) -> Raw:
    return Raw(*map(np.array, zip(*rows, strict=True)))


class Copies:
    """Makes each copy when it is first used."""

    def __init__(self, make: Maker, flags: tuple[str, ...], made: dict[int, gymnasium.Env]) -> None:
        self.make, self.flags, self.made = make, flags, made

    def run(self, jobs: Sequence[Job]) -> list[Raw]:
        try:
            rows = [self._one(*job) for job in jobs]
        except Exception as error:
            raise SimulatorError(f"the environment raised {type(error).__name__}: {error}") from error
        for name, column in zip((*KEYS, "reward"), zip(*rows, strict=True), strict=False):
            if not np.isfinite(column if name == "reward" else np.concatenate(column)).all():
                raise SimulatorError(f"the environment returned NaN or infinity in its {name}")
        return rows

    def close(self) -> None:
        while self.made:
            self.made.popitem()[1].close()

    def _one(self, number: int, order: Any) -> Raw:
        if number not in self.made:
            self.made[number] = self.make()
        env, outcome = self.made[number], (0.0, False, False)
        if isinstance(order, int):
            observation, info = env.reset(seed=order)
        else:
            space: Any = env.action_space
            observation, reward, terminated, truncated, info = env.step(order.astype(space.dtype).reshape(space.shape))
            outcome = np.asarray(reward, float).item(), bool(terminated), bool(truncated)
        flag = next((float(bool(info[key])) for key in self.flags if key in info), np.nan)
        felt, achieved, desired = (np.array(observation[key], float).ravel() for key in KEYS)
        if CONTEXT in observation:
            felt = np.append(felt, observation[CONTEXT])
        return Raw(felt, achieved, desired, *outcome, flag)


class Pool:
    """Results do not depend on the number of workers, since every reset carries its own seed."""

    def __init__(self, local: Copies, workers: int) -> None:
        self._local = local
        self._workers = [Worker("subgoal.outside.pool:serve", local.make, local.flags) for _ in range(workers)]

    def run(self, jobs: Sequence[Job]) -> Raw:
        if not self._workers:
            return stack(self._local.run(jobs))
        shares: dict[Worker, list[Job]] = {}
        for job in jobs:
            shares.setdefault(self._workers[job[0] % len(self._workers)], []).append(job)
        for worker, share in shares.items():
            worker.send(share)
        rows = {
            job[0]: row for worker, share in shares.items() for job, row in zip(share, worker.receive(), strict=True)
        }
        return stack([rows[number] for number, _ in jobs])

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


class Worker:
    """A fresh interpreter that runs `function(connection, *arguments)`.

    Forking would deadlock with JAX's threads, and multiprocessing's spawn would run the user's script again.
    """

    def __init__(self, function: str, *arguments: Any, environment: dict[str, str] | None = None) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        path = os.pathsep.join(entry or os.curdir for entry in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "subgoal.outside.worker", function, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            env=(environment or {}) | dict(os.environ) | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=2,
            start_new_session=True,  # Ctrl-C is the trainer's to handle; a worker ends when its connection does
        )
        theirs.close()
        self.send(cloudpickle.dumps(arguments))

    def send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # `receive` reports a worker that has died
            self._connection.send(message)

    def receive(self) -> Any:
        try:
            answer = self._connection.recv()
        except (EOFError, OSError):
            raise SimulatorError(f"a simulator's worker process died with exit code {self._process.wait()}") from None
        if isinstance(answer, SimulatorError):
            raise answer
        return answer

    def close(self) -> None:
        self._connection.close()
        try:
            self._process.wait(5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def serve(connection: Connection, make: Maker, flags: tuple[str, ...]) -> None:
    with contextlib.closing(Copies(make, flags, {})) as copies:
        while True:
            connection.send(copies.run(connection.recv()))
