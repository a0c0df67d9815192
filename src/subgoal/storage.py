"""The run folder. Nothing else knows its layout, and nothing in it depends on where it lies."""

import csv
import io
import itertools
import json
import os
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from subgoal import checkpoint
from subgoal.config import Config, parse
from subgoal.errors import InputError, RunError
from subgoal.maps.occupancy import Map
from subgoal.types import Metrics

FILES = (
    "config.json",
    "versions.json",
    "map.safetensors",
    "environment.json",
    "checkpoint.safetensors",
    "metrics.csv",
    "results.json",
)
PACKAGES = "subgoal", "jax", "jaxlib", "equinox", "optax", "numpy", "scipy", "gymnasium"


def write_atomically(path: Path, content: bytes) -> None:
    """A crash at any moment leaves the old file or the new one."""
    draft = path.with_name(path.name + ".partial")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _versions() -> dict[str, str]:
    """Of our own dependencies, and of every other package that is imported, such as a simulator's."""
    imported = {name for module, names in packages_distributions().items() if module in sys.modules for name in names}
    return {name: version(name) for name in sorted({*PACKAGES, *imported})}


def _json(value: Any) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def unused(cls, out: str | Path | None, task: str) -> "RunFolder":
        """Where a new run may go: `out`, or else the first free name under runs/."""
        if out is None:
            task = re.sub(r"[^\w-]+", "-", task).strip("-")
            names = (Path("runs", task if number == 1 else f"{task}-{number}") for number in itertools.count(1))
            return cls(next(path for path in names if not path.exists()))
        path = Path(out).expanduser()
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} already exists; choose another --out, or use 'subgoal resume' if it is a run")
        return cls(path)

    @classmethod
    def existing(cls, run: str | Path) -> "RunFolder":
        folder = cls(Path(run).expanduser())
        if not folder.exists:
            raise InputError(f"{folder.path} is not a run folder: it has no config.json")
        return folder

    @property
    def exists(self) -> bool:
        return (self.path / "config.json").is_file()

    def create(self, config: Config, own_map: Map | None, measures: dict[str, Any] | None) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with (self.path / "versions.json").open("xb") as file:  # fails if another process chose this folder too
                file.write(_json({"python": platform.python_version()} | _versions()))
        except OSError as error:
            raise InputError(f"cannot make a run in {self.path}: {error.strerror}") from None
        if own_map is not None:
            write_atomically(self.path / "map.safetensors", checkpoint.encode(map=own_map))
        if measures is not None:
            self.write_measures(measures)
        self.write_config(config)

    def owns(self, path: Path) -> bool:
        """Whether a path is one of the run's own files."""
        return any(path.resolve() == (self.path / name).resolve() for name in FILES)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps a second trainer out. The lock ends with the process, however that ends."""
        try:
            with filelock.FileLock(self.path / ".lock", timeout=0):
                yield
        except filelock.Timeout:
            raise InputError(f"another process is training {self.path}") from None

    def write_config(self, config: Config) -> None:
        write_atomically(self.path / "config.json", _json({"format": checkpoint.FORMAT} | asdict(config)))

    def config(self) -> Config:
        values = self._read("config.json")
        checkpoint.check_format(self.path / "config.json", values.pop("format", None))
        return parse(values)

    def write_measures(self, measures: dict[str, Any]) -> None:
        write_atomically(self.path / "environment.json", _json(measures))

    def measures(self) -> dict[str, Any]:
        return self._read("environment.json")

    def _read(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / name).read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{self.path / name} is damaged: {error}") from None

    def map(self) -> Map:
        return checkpoint.read(self.path / "map.safetensors", "map", Map(np.zeros((0, 0), np.uint8)))

    @property
    def has_checkpoint(self) -> bool:
        return self._checkpoint.exists()

    def save(self, **trees: Any) -> None:
        write_atomically(self._checkpoint, checkpoint.encode(**trees))

    def restore(self, name: str, template: Any) -> Any:
        if not self.has_checkpoint:
            raise InputError(f"{self.path} has no checkpoint yet; 'subgoal resume' trains it")
        return checkpoint.read(self._checkpoint, name, template)

    def metrics(self, rounds: int) -> list[Metrics]:
        """The log of the first `rounds` rounds. A killed run may have logged more than its checkpoint holds."""
        path = self.path / "metrics.csv"
        try:
            rows = csv.DictReader(path.read_text("utf-8-sig").splitlines()[: rounds + 1] if path.exists() else [])
            return [{name: float(value) for name, value in row.items() if value} for row in rows]
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}") from None

    @contextmanager
    def log(self, rounds: int, env_steps: int) -> Iterator["Log"]:
        """Opens the logs to go on from a checkpoint, dropping whatever came after it."""
        from tensorboardX import SummaryWriter  # slow to import, and only training needs it

        with SummaryWriter(str(self.path / "tensorboard"), purge_step=env_steps + 1) as board:
            yield Log(self.path / "metrics.csv", self.metrics(rounds), board)

    def trees(self, env_steps: int) -> list[dict[str, Any]]:
        """The example task's trees, up to a checkpoint."""
        paths = sorted((self.path / "trees").glob("*.json"))
        return [tree for path in paths if (tree := json.loads(path.read_bytes()))["env_steps"] <= env_steps]

    def add_tree(self, tree: dict[str, Any]) -> None:
        (self.path / "trees").mkdir(exist_ok=True)
        write_atomically(self.path / "trees" / f"{tree['env_steps']:010}.json", json.dumps(tree).encode())

    def results(self) -> dict[str, Any] | None:
        """The final evaluation, unless the run has trained on since."""
        if not (self.path / "results.json").exists() or not self.has_checkpoint:
            return None
        results = self._read("results.json")
        return results if results.get("rounds") == self.restore("spent.rounds", 0) else None

    def snapshot(self) -> dict[str, bytes]:
        """Every file, while a trainer may be at work. The checkpoint comes first, so the logs reach as far."""
        files = {}
        for path in sorted(self.path.rglob("*"), key=lambda path: path != self._checkpoint):
            with suppress(FileNotFoundError):
                if path.is_file() and path.suffix != ".partial" and path.name != ".lock":
                    files[path.relative_to(self.path).as_posix()] = path.read_bytes()
        return files

    def receive(self, files: dict[str, bytes]) -> None:
        """Writes a snapshot. What marks a run as begun, saved and finished comes last, in that order."""
        marks = ["", "config.json", "checkpoint.safetensors", "results.json"]
        for name in sorted(files, key=lambda name: marks.index(name) if name in marks else 0):
            if not (path := self.path / name).resolve().is_relative_to(self.path.resolve()):
                raise RunError(f"a worker sent {name!r}, which lies outside the run")
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, files[name])

    def clear_false_start(self) -> None:
        """Removes what `create` had written, if it was killed before it could write the config."""
        for name in () if self.exists else ("versions.json", "map.safetensors", "environment.json", "config.json"):
            for path in (self.path / name, self.path / f"{name}.partial"):
                path.unlink(missing_ok=True)

    def write_results(self, results: dict[str, Any]) -> None:
        write_atomically(self.path / "results.json", _json(results))

    @property
    def pictures(self) -> Path:
        return self.path / "pictures"

    @property
    def _checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"


class Log:
    """Writes each round's metrics as a row of a CSV file, and for TensorBoard."""

    def __init__(self, path: Path, rows: list[Metrics], board: Any) -> None:
        self._path, self._rows, self._board = path, rows, board
        self._columns: dict[str, float] = {}

    def add(self, metrics: Metrics) -> None:
        self._rows.append(metrics)
        if metrics.keys() <= self._columns.keys():
            with self._path.open("a", newline="") as file:
                csv.DictWriter(file, list(self._columns)).writerow(self._cells(metrics))
        else:
            self._rewrite()
        for name, value in metrics.items():
            self._board.add_scalar(name, value, int(metrics["env_steps"]))

    def _rewrite(self) -> None:
        self._columns = {name: value for row in self._rows for name, value in row.items()}
        text = io.StringIO()
        writer = csv.DictWriter(text, list(self._columns))
        writer.writeheader()
        writer.writerows(map(self._cells, self._rows))
        write_atomically(self._path, text.getvalue().encode())

    @staticmethod
    def _cells(metrics: Metrics) -> dict[str, str]:
        return {name: f"{value:.0f}" if value == int(value) else f"{value:.6g}" for name, value in metrics.items()}
