"""The run folder. Nothing else knows its layout, and nothing in it depends on where it lies."""

import csv
import itertools
import json
import math
import platform
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any, TypeVar

import filelock
import numpy as np
import pydantic

from subgoal.config import Config, parse, validator
from subgoal.config.changes import differences, nested, overlaid
from subgoal.core.files import PARTIAL, replacing, write_atomically
from subgoal.core.things import Things
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, Results, Spent
from subgoal.envs.family import Stored
from subgoal.errors import InputError, RunError
from subgoal.logs.episodes import Logs
from subgoal.maps.occupancy import Map
from subgoal.methods.registry import budget_of
from subgoal.planning.ground import Ground
from subgoal.runs import checkpoint
from subgoal.runs.migrations.arrays import ADDED_LATER, whole_logs
from subgoal.runs.migrations.settings import current, decided_in_format_1
from subgoal.runs.schemas import MeasuresOfFormat1, Resolved, StoredResults, StoredTree

CHECKPOINT = "checkpoint.safetensors"
PREVIOUS = "previous.safetensors"
GROUND = "ground.safetensors"
FIRST_FILES = (
    *("versions.json", "warnings.json", "map.safetensors", "logs.safetensors", "things.safetensors"),
    *("environment.json", "resolved.json", "config.json"),
)
FILES = *FIRST_FILES, CHECKPOINT, PREVIOUS, GROUND, "metrics.csv", "results.json"
Kind = TypeVar("Kind")
PACKAGES = "subgoal", "jax", "jaxlib", "equinox", "optax", "numpy", "scipy", "gymnasium"


def _versions() -> dict[str, str]:
    """Of our own dependencies, and of every other package that is imported, such as a simulator's."""
    imported = {name for module, names in packages_distributions().items() if module in sys.modules for name in names}
    return {name: version(name) for name in sorted({*PACKAGES, *imported})}


def _json(value: object) -> bytes:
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
        folder = cls(Path(out).expanduser())
        folder._require_unused()
        return folder

    @classmethod
    def existing(cls, run: str | Path) -> "RunFolder":
        folder = cls(Path(run).expanduser())
        if not folder.exists:
            raise InputError(f"{folder.path} is not a run folder: it has no config.json")
        return folder

    @property
    def exists(self) -> bool:
        return (self.path / "config.json").is_file()

    def create(self, config: Config, in_force: Config, stored: Stored, warnings: Sequence[str] = ()) -> None:
        """The config comes last, and makes the folder a run."""
        versions = _json({"python": platform.python_version()} | _versions())
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make a run in {self.path}: {error.strerror}") from None
        with self.locked():
            self._require_unused()  # another process may have chosen this folder too
            (self.path / ".new").touch()
            write_atomically(self.path / "versions.json", versions)
            if warnings:
                write_atomically(self.path / "warnings.json", _json(warnings))
            for name, tree in {
                "map": stored.map,
                "logs": stored.logs and stored.logs(),
                "things": stored.things,
            }.items():
                if tree is not None:
                    with replacing(self.path / f"{name}.safetensors") as draft:
                        checkpoint.write(draft, **{name: tree})
            if stored.measures is not None:
                self.write_measures(stored.measures)
            self.write_config(config, in_force)
            (self.path / ".new").unlink()

    def _require_unused(self) -> None:
        """A folder whose `create` was killed holds its mark, and nothing of worth."""
        names = {path.name.removesuffix(PARTIAL) for path in self.path.glob("*")} - {".lock"}
        false_start = ".new" in names and names <= {".new", *FIRST_FILES} and not self.exists
        if self.path.exists() and (not self.path.is_dir() or (names and not false_start)):
            raise InputError(
                f"{self.path} already exists; choose another --out, or use 'subgoal resume' if it is a run"
            )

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

    def write_config(self, config: Config, in_force: Config) -> None:
        resolved = {"decided": differences(in_force, config), "settings": asdict(in_force)}
        write_atomically(self.path / "resolved.json", _json(resolved))
        write_atomically(self.path / "config.json", _json({"format": checkpoint.FORMAT} | asdict(config)))

    def config(self) -> Config:
        """As it was given."""
        values = self._read("config.json")
        stored_as = values.pop("format", None)
        checkpoint.check_format(self.path / "config.json", stored_as)
        with self._blaming("config.json"):
            return parse(current(values, int(stored_as)), Config)

    def with_decisions(self, config: Config) -> Config:
        """A config with what was decided when the run began."""
        decided = {}
        if (self.path / "resolved.json").exists() or str(self._read("config.json").get("format")) != "1":
            decided = self._read("resolved.json", Resolved)["decided"]
        elif (self.path / "environment.json").exists():
            decided = decided_in_format_1(config, self._read("environment.json", MeasuresOfFormat1))
        with self._blaming("resolved.json"):
            return overlaid(config, nested(decided))

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path / name}: {error}") from None

    def write_measures(self, measures: Results) -> None:
        write_atomically(self.path / "environment.json", _json(measures))

    def measures(self, kind: type[Kind]) -> Kind:
        return self._read("environment.json", kind)

    def _read(self, name: str, kind: Any = dict[str, Any]) -> Any:
        try:
            return validator(kind).validate_json((self.path / name).read_text("utf-8-sig"))
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            place = "".join(f"{part}: " for part in fault["loc"][:1])
            raise InputError(f"{self.path / name} is damaged: {place}{fault['msg'].lower()}") from None
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"cannot read {self.path / name}: {getattr(error, 'strerror', error)}") from None

    def map(self) -> Map:
        return checkpoint.read(self.path / "map.safetensors", "map", Map(np.zeros((0, 0), np.uint8)))

    def logs(self) -> Logs:
        return whole_logs(checkpoint.read(self.path / "logs.safetensors", "logs", Logs.empty()))

    def things(self) -> Things:
        return checkpoint.read(self.path / "things.safetensors", "things", Things.empty())

    def warnings(self) -> list[str]:
        """What was said of the data or the environment when the run began."""
        return self._read("warnings.json", list[str]) if (self.path / "warnings.json").exists() else []

    def ground(self) -> Ground | None:
        """None unless it was made of the last checkpoint's steps."""
        with suppress(InputError):  # it can be made again
            if checkpoint.read(self.path / GROUND, "rounds", 0) == self.spent().rounds:
                return checkpoint.read(self.path / GROUND, "ground", Ground.empty())
        return None

    def write_ground(self, ground: Ground) -> None:
        with replacing(self.path / GROUND) as draft:
            checkpoint.write(draft, ground=ground, rounds=self.spent().rounds)

    @property
    def has_checkpoint(self) -> bool:
        return self._checkpoint.exists()

    def require_checkpoints(self) -> None:
        """The first round is always saved, so a run that has logged more once had a checkpoint."""
        if not self.has_checkpoint and ((self.path / "results.json").exists() or len(self._logged()) > 2):
            raise InputError(
                f"{self.path} has been trained, but its {CHECKPOINT} is gone; put it back, or train a new run"
            )

    def spent(self) -> Spent:
        self.require_checkpoints()
        return self.restore("spent", Spent()) if self.has_checkpoint else Spent()

    def finished(self) -> bool:
        """Whether the run has spent its budget and been evaluated."""
        spent = self.spent()
        return self.results() is not None and spent.of(budget := budget_of(self.config())) == budget.total

    def save(self, **trees: Tree) -> None:
        with replacing(self.path / CHECKPOINT, self.path / PREVIOUS) as draft:
            checkpoint.write(draft, **trees)

    def restore(self, name: str, template: Tree, optional: bool = False) -> Tree:
        self.require_checkpoints()
        if not self.has_checkpoint:
            raise InputError(f"{self.path} has no checkpoint yet; 'subgoal resume' trains it")
        try:
            return checkpoint.read(self._checkpoint, name, template, [name] if optional else ADDED_LATER)
        except checkpoint.DamagedError as error:
            way_on = f"; 'subgoal resume' goes on from {PREVIOUS}" if self._has_spare else ""
            raise checkpoint.DamagedError(f"{error}{way_on}") from None

    def recover(self) -> str | None:
        """Sets a damaged checkpoint aside if the one before it is sound, and says so. It needs the lock."""
        if not self._has_spare:
            return None
        try:
            checkpoint.verify(self._checkpoint)
        except checkpoint.DamagedError as error:
            checkpoint.verify(self.path / PREVIOUS)
            self._checkpoint.replace(self.path / "damaged.safetensors")
            return f"{error}. It is now damaged.safetensors, and the run goes on from {PREVIOUS}."
        return None

    def metrics(self, rounds: int) -> list[Metrics]:
        """The log of the first `rounds` rounds. A killed run may have logged more than its checkpoint holds."""
        path = self.metric_files[0]
        try:
            rows = csv.DictReader(self._logged()[: rounds + 1])
            metrics = [{name: float(value) for name, value in row.items() if value} for row in rows]
        except (ValueError, TypeError, csv.Error) as error:
            raise InputError(f"{path} is damaged: {error}") from None
        for line, row in enumerate(metrics, 2):
            if not (row.keys() >= set(Spent._fields) and all(map(math.isfinite, row.values()))):
                raise InputError(f"{path} is damaged: line {line} lacks a count, or has a number that is not finite")
        return metrics

    def _logged(self) -> list[str]:
        return (
            self.metric_files[0].read_text("utf-8-sig", "replace").splitlines() if self.metric_files[0].exists() else []
        )

    def trees(self, env_steps: int) -> list[Results]:
        """The example task's trees, up to a checkpoint."""
        trees = (self._read(f"trees/{path.name}", StoredTree) for path in sorted(self.path.glob("trees/*.json")))
        return [tree for tree in trees if tree["env_steps"] <= env_steps]

    def add_tree(self, tree: Results) -> None:
        (self.path / "trees").mkdir(exist_ok=True)
        write_atomically(self.path / "trees" / f"{tree['env_steps']:010}.json", json.dumps(tree).encode())

    def results(self) -> Results | None:
        """The final evaluation, unless the run has trained on since."""
        if not (self.path / "results.json").exists() or not self.has_checkpoint:
            return None
        results = self._read("results.json", StoredResults)
        return results if results["rounds"] == self.restore("spent.rounds", 0) else None

    def snapshot(self) -> dict[str, bytes]:
        """Every file, while a trainer may be at work. The checkpoint comes first, so the logs reach as far."""
        files = {}
        for path in sorted(self.path.rglob("*"), key=lambda path: path != self._checkpoint):
            with suppress(FileNotFoundError):
                if path.is_file() and path.parent.suffix != PARTIAL and path.name not in (".lock", PREVIOUS):
                    files[path.relative_to(self.path).as_posix()] = path.read_bytes()
        return files

    def receive(self, files: dict[str, bytes]) -> None:
        """Writes a snapshot. What marks a run as begun, saved and finished comes last, in that order."""
        marks = ["", "config.json", CHECKPOINT, "results.json"]
        for name in sorted(files, key=lambda name: marks.index(name) if name in marks else 0):
            if not (path := self.path / name).resolve().is_relative_to(self.path.resolve()):
                raise RunError(f"a worker sent {name!r}, which lies outside the run")
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, files[name])

    def write_results(self, results: Results) -> None:
        write_atomically(self.path / "results.json", _json(results))

    @property
    def metric_files(self) -> tuple[Path, Path]:
        """The table of metrics, and TensorBoard's folder."""
        return self.path / "metrics.csv", self.path / "tensorboard"

    @property
    def pictures(self) -> Path:
        return self.path / "pictures"

    @property
    def _checkpoint(self) -> Path:
        """The previous one stands in for a latest that was set aside, or that a kill kept from taking its place."""
        latest = self.path / CHECKPOINT
        return latest if latest.exists() or not (self.path / PREVIOUS).exists() else self.path / PREVIOUS

    @property
    def _has_spare(self) -> bool:
        return (self.path / CHECKPOINT).exists() and (self.path / PREVIOUS).exists()
