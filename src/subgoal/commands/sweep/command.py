"""`subgoal sweep`."""

import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from subgoal.commands.command import Command, Outcome
from subgoal.commands.sweep.plan import Job, read_sweep, what_changed
from subgoal.commands.sweep.process import failure, started
from subgoal.commands.wording import quoted
from subgoal.config import Config
from subgoal.core.extras import require
from subgoal.core.machine import usable_cores
from subgoal.core.values import Results
from subgoal.errors import InputError, RunError
from subgoal.runs.checkpoint import DamagedError
from subgoal.runs.folder import RunFolder
from subgoal.runs.signals import on_stop

TrainOne = Callable[[Config, Path, list[Path], Path], str | None]


def sweep(
    file: str | Path,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> Results:
    """Trains every run of a sweep file that is not finished, one to a core, here or on the Ray cluster at an address.

    Returns `out`, and `runs`: each with its `run` folder, a `status` of done, skipped or failed, and any `error`.
    """
    if workers is not None and not (isinstance(workers, int) and workers >= 1):
        raise InputError(f"workers cannot be {workers!r}: it should be a whole number from 1 up")
    path = Path(file).expanduser()
    jobs = read_sweep(path)
    root = Path("runs", path.stem) if out is None else Path(out).expanduser()
    code = [path.resolve().parent, Path.cwd()]
    local = Local()
    with on_stop(), ExitStack() as stack:
        train: TrainOne = local.train
        cores = usable_cores()
        pool = stack.enter_context(ExitStack())
        if ray is not None:
            cluster = require("subgoal.commands.sweep.cluster")
            train = cluster.train
            cores = stack.enter_context(cluster.connected(ray))
        try:
            (root / "logs").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write to {root}: {error.strerror}") from None
        stack.enter_context(RunFolder(root).locked())
        threads = pool.enter_context(ThreadPoolExecutor(workers or cores))
        stack.callback(local.stop)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        futures = [threads.submit(_attend, job, root, code, train) for job in jobs]
        for number, future in enumerate(as_completed(futures), 1):
            if progress and (outcome := future.result())["status"] != "skipped":
                print(f"{number}/{len(jobs)}  {Path(outcome['run']).name}  {_in_words(outcome)}", file=sys.stderr)
    return {"out": str(root), "runs": [future.result() for future in futures]}


class Local:
    def __init__(self) -> None:
        self._processes: list[subprocess.Popen[bytes]] = []
        self._stopped = False

    def train(self, config: Config, folder: Path, code: list[Path], log: Path) -> str | None:
        with started(config, folder, code, log) as process:
            self._processes.append(process)
            if self._stopped:
                process.terminate()
            return failure(process.wait(), log)

    def stop(self) -> None:
        """Each run saves its round first."""
        self._stopped = True
        for process in self._processes:
            process.terminate()


def _attend(job: Job, root: Path, code: list[Path], train: TrainOne) -> Results:
    folder = RunFolder(root / job.name)
    log = root / "logs" / f"{job.name}.log"
    outcome: Results = {"run": str(folder.path), "status": "skipped"}
    try:
        if folder.exists and (change := what_changed(folder, job.config)):
            raise InputError(f"its folder holds a run with {change}; move that away")
        if not _complete(folder):
            if cause := train(job.config, folder.path, code, log):
                return outcome | {"status": "failed", "error": f"{cause} (see {log})"}
            outcome["status"] = "done"
        return outcome | {"success_rate": (folder.results() or {})["success_rate"]}
    except Exception as error:  # whatever befalls one run must spoil no other
        return outcome | {"status": "failed", "error": " ".join(str(error).splitlines())}


def _complete(folder: RunFolder) -> bool:
    try:
        return folder.finished()
    except DamagedError:  # resuming mends it, or says why not
        return False


def _in_words(outcome: Results) -> str:
    if "error" in outcome:
        return f"failed: {outcome['error']}"
    return "no test" if outcome["success_rate"] is None else f"success {outcome['success_rate']:.0%}"


@dataclass(frozen=True, kw_only=True)
class Sweep(Command):
    """Train every run that a TOML file asks for and is not finished."""

    file: Positional[Path]
    """The sweep file."""
    out: Path | None = None
    """The folder for the runs. By default runs/NAME, after the file."""
    workers: int | None = None
    """Runs at once. By default one for each core."""
    ray: str | None = None
    """To run on the Ray cluster that this machine is a node of: auto, or its head's host:port."""

    def __call__(self) -> Outcome:
        result = sweep(**self.arguments)
        counts = Counter(run["status"] for run in result["runs"])
        text = f"{counts['done']} done, {counts['skipped']} finished before, {counts['failed']} failed."
        error = RunError(f"{counts['failed']} of {counts.total()} runs failed; the same command tries them again")
        return Outcome(
            result, f"{text} Next:\n  subgoal report {quoted(Path(result['out']))}", error if counts["failed"] else None
        )
