"""`subgoal sweep`."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from subgoal.checkpoint import DamagedError
from subgoal.config import Config
from subgoal.errors import InputError
from subgoal.extras import require
from subgoal.loop import finished
from subgoal.machine import usable_cores
from subgoal.storage import RunFolder
from subgoal.sweeping.plan import Job, read_sweep, same_settings
from subgoal.sweeping.process import failure, started

Train = Callable[[Config, Path, list[Path], Path], str | None]


def sweep(
    file: str | Path,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Trains every run of a sweep file that is not finished, one to a core, here or on the Ray cluster at an address.

    Returns `out`, and `runs`: each with its `run` folder, a `status` of done, skipped or failed, and any `error`.
    """
    if workers is not None and not (isinstance(workers, int) and workers >= 1):
        raise InputError(f"workers cannot be {workers!r}: it should be a whole number from 1 up")
    path = Path(file).expanduser()
    jobs, root = read_sweep(path), Path("runs", path.stem) if out is None else Path(out).expanduser()
    code, local = [path.resolve().parent, Path.cwd()], Local()
    with ExitStack() as stack:
        train: Train = local.train
        cores = usable_cores()
        pool = stack.enter_context(ExitStack())
        if ray is not None:
            cluster = require("subgoal.sweeping.cluster")
            train, cores = cluster.train, stack.enter_context(cluster.connected(ray))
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
        self._processes: list[Any] = []
        self._stopped = False

    def train(self, config: Config, folder: Path, code: list[Path], log: Path) -> str | None:
        with started(config, folder, code, log) as process:
            self._processes.append(process)
            if self._stopped:
                process.kill()
            return failure(process.wait(), log)

    def stop(self) -> None:
        self._stopped = True
        for process in self._processes:
            process.kill()


def _attend(job: Job, root: Path, code: list[Path], train: Train) -> dict[str, Any]:
    folder, log = RunFolder(root / job.name), root / "logs" / f"{job.name}.log"
    outcome: dict[str, Any] = {"run": str(folder.path), "status": "skipped"}
    try:
        if folder.exists and not same_settings(folder.config(), job.config):
            raise InputError("its folder holds a run with other settings; move that away")
        if not _complete(folder):
            if cause := train(job.config, folder.path, code, log):
                return outcome | {"status": "failed", "error": f"{cause} (see {log})"}
            outcome["status"] = "done"
        return outcome | {"success_rate": (folder.results() or {})["success_rate"]}
    except Exception as error:  # whatever befalls one run must spoil no other
        return outcome | {"status": "failed", "error": " ".join(str(error).splitlines())}


def _complete(folder: RunFolder) -> bool:
    try:
        return finished(folder)
    except DamagedError:  # resuming mends it, or says why not
        return False


def _in_words(outcome: dict[str, Any]) -> str:
    return f"failed: {outcome['error']}" if "error" in outcome else f"success {outcome['success_rate']:.0%}"
