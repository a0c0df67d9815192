"""Runs on Ray. A worker shares no disk with the driver, so all that it needs and all that it makes travels as bytes."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import ray
import yaml

from subgoal.commands.sweep.plan import PATHS
from subgoal.commands.sweep.process import failure, started
from subgoal.config import Config
from subgoal.core.text import read_text
from subgoal.errors import InputError
from subgoal.maps.files import files_of
from subgoal.maps.ros import describe
from subgoal.runs.folder import RunFolder

SECONDS_BETWEEN_SNAPSHOTS = 120.0
ATTEMPTS = 4
"""For a run whose worker dies. Each goes on from the last snapshot."""


DEATHS = (
    ray.exceptions.WorkerCrashedError,
    ray.exceptions.OutOfMemoryError,
    ray.exceptions.NodeDiedError,
    ray.exceptions.LocalRayletDiedError,
    ray.exceptions.ObjectLostError,
)


class News(NamedTuple):
    files: dict[str, bytes]
    log: bytes
    failure: str | None = None
    killed: bool = False


@contextmanager
def connected(address: str) -> Iterator[int]:
    """Gives the cluster's number of cores."""
    if "://" in address:
        raise InputError(
            f"{address} is an address for Ray Client, which cannot stream a run's files back; "
            "start the sweep on a node of the cluster, with --ray auto or --ray HOST:PORT"
        )
    own = not ray.is_initialized()
    try:
        if own:
            ray.init(address, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot reach Ray at {address}: {error}") from None
    try:
        yield max(int(ray.cluster_resources().get("CPU", 1)), 1)
    finally:
        if own:
            ray.shutdown()


def train(config: Config, folder: Path, code: list[Path], log: Path) -> str | None:
    run = RunFolder(folder)
    earlier = log.read_bytes() if log.exists() else b""
    for _ in range(ATTEMPTS):
        sent, files = _parcel(config, run, code)
        with suppress(*DEATHS):
            references: Any = _work.remote(sent, files, SECONDS_BETWEEN_SNAPSHOTS)
            for reference in references:
                news: News = ray.get(reference)
                run.receive(news.files)
                log.write_bytes(earlier + news.log)
            if not news.killed:
                return news.failure
    return f"its worker died {ATTEMPTS} times"


def _parcel(config: Config, run: RunFolder, code: list[Path]) -> tuple[Config, dict[str, bytes]]:
    """The files, by their paths in the worker's scratch folder, and a config that names them there."""
    files = {f"run/{name}": content for name, content in run.snapshot().items()}
    for name in (config.task, *config.own_parts):
        module = name.partition(":")[0].partition(".")[0]
        for root in code if ":" in name else ():
            for path in (*root.glob(f"{module}.py"), *root.glob(f"{module}/**/*.py")):
                files.setdefault(f"code/{path.relative_to(root).as_posix()}", path.read_bytes())
    if run.exists:
        return config, files
    moved: Any = {}
    if config.from_run:
        files |= {f"from/{name}": content for name, content in RunFolder(Path(config.from_run)).snapshot().items()}
        moved["from_run"] = "from"
    if config.data:
        data = Path(config.data)
        moved["data"] = f"data/{data.name}"
        for path in filter(Path.is_file, [data, *data.rglob("*")]):
            files[f"data/{path.relative_to(data.parent).as_posix()}"] = path.read_bytes()
    for setting in ("map", "keepout"):
        if named := getattr(config, setting):
            path, *images = files_of(Path(named))
            moved[setting] = f"{setting}/{path.name}"
            files[moved[setting]] = path.read_bytes()
            for image in images:
                fields = describe(path, read_text(path))._asdict() | {"image": "image"}
                files |= {moved[setting]: yaml.safe_dump(fields).encode(), f"{setting}/image": image.read_bytes()}
    return replace(config, **moved), files


@ray.remote(num_cpus=1, max_retries=0)
def _work(config: Config, files: dict[str, bytes], seconds: float) -> Iterator[News]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        RunFolder(root).receive(files)
        paths: Any = {name: str(root / getattr(config, name)) for name in PATHS if getattr(config, name)}
        run = RunFolder(root / "run")
        log = root / "log"
        with started(replace(config, **paths), run.path, [root / "code"], log) as process:
            while process.returncode is None:
                try:
                    process.wait(seconds)
                except subprocess.TimeoutExpired:
                    yield News(run.snapshot(), log.read_bytes())
        yield News(run.snapshot(), log.read_bytes(), failure(process.returncode, log), process.returncode < 0)
