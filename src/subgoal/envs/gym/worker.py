"""A function in a process of its own. Messages go through its standard streams, which every system can hand on."""

import contextlib
import io
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any, NamedTuple

import cloudpickle

from subgoal.errors import SimulatorError

PROGRAM = f"import os; answers = os.dup(1); os.dup2(2, 1); from {__name__} import main; main(answers)"
"""Its standard output is put aside for answers before anything can print."""


class Channel(NamedTuple):
    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, message: object) -> None:
        self.outgoing.write(pickle.dumps(message))
        self.outgoing.flush()

    def receive(self) -> Any:
        return pickle.load(self.incoming)


class Worker:
    """A fresh interpreter that runs `function(channel, *arguments)`.

    Forking would deadlock with JAX's threads, and multiprocessing's spawn would run the user's script again.
    """

    def __init__(self, function: Callable[..., None], *arguments: object, variables: Mapping[str, str] = {}) -> None:
        path = os.pathsep.join(entry or os.curdir for entry in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", PROGRAM],
            env={**variables, **os.environ, "PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdout
        assert self._process.stdin
        self._channel = Channel(self._process.stdout, self._process.stdin)
        self.send(cloudpickle.dumps((function, arguments)))

    def send(self, message: object) -> None:
        with suppress(OSError):  # `receive` reports a worker that has died
            self._channel.send(message)

    def receive(self) -> Any:
        try:
            answer = self._channel.receive()
        except (EOFError, OSError, pickle.UnpicklingError):
            raise SimulatorError(f"a simulator's worker process died with exit code {self._process.wait()}") from None
        if isinstance(answer, SimulatorError):
            raise answer
        return answer

    def close(self) -> None:
        for stream in self._channel:
            with suppress(OSError):
                stream.close()
        try:
            self._process.wait(5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def main(answers: int) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # those are the trainer's to handle; a worker ends with its input
        signal.signal(stop, signal.SIG_IGN)
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(answers, "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # or a simulator that reads its input would take our messages
    with suppress(EOFError, BrokenPipeError):
        try:
            with contextlib.redirect_stderr(io.StringIO()):  # whatever imports print, the trainer has shown once
                function, arguments = pickle.loads(channel.receive())
            function(channel, *arguments)
        except (EOFError, BrokenPipeError):
            raise
        except Exception as error:
            cause = str(error) if isinstance(error, SimulatorError) else f"{type(error).__name__}: {error}"
            channel.send(SimulatorError(cause))
