"""One run of a sweep, in a process of its own, so that no failure or setting of it reaches another."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from subgoal.commands.resume import resume
from subgoal.commands.train import train_config
from subgoal.config import Config, parse
from subgoal.errors import InputError, RunError
from subgoal.runs.folder import RunFolder

ONE_CORE = {"PJRT_NPROC": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
"""Sums come out the same on any machine only if they are split among the same number of threads."""
SHARED_GPU = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
"""Or the first run would claim most of its memory."""


@contextmanager
def started(config: Config, folder: Path, code: list[Path], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    """`code` holds the folders where the user's modules are."""
    path = os.pathsep.join([*(entry or os.curdir for entry in sys.path), *map(str, code)])
    with (
        log.open("ab") as output,
        subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main()", folder.resolve()],
            env=SHARED_GPU | dict(os.environ) | ONE_CORE | {"PYTHONPATH": path},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        assert process.stdin
        process.stdin.write(json.dumps(asdict(config)).encode() + b"\n")  # any user can read a command line
        process.stdin.flush()
        yield process


def failure(code: int, log: Path) -> str | None:
    """The cause, in one line."""
    if code < 0:
        return f"its process was killed by signal {-code}"
    return (log.read_text("utf-8", "replace").strip().splitlines() or [f"exit code {code}"])[-1] if code else None


def main() -> None:
    def follow_the_driver() -> None:
        """Its pipe closes however the driver ends. A checkpoint is written atomically, so the run can be resumed."""
        os.read(0, 1)
        os._exit(1)

    config = parse(json.loads(sys.stdin.buffer.readline()), Config)
    folder = RunFolder(Path(sys.argv[1]))
    threading.Thread(target=follow_the_driver, daemon=True).start()
    try:
        if folder.exists:
            resume(folder.path, env=config.task if ":" in config.task else None, parts=config.own_parts, extras=True)
        else:
            train_config(config, config.task, folder.path, extras=True)
    except (InputError, RunError, KeyboardInterrupt) as error:
        sys.exit(" ".join(str(error).splitlines()) or "it was interrupted, and saved")
