"""What a report knows of one run, be it ours or a curve from another library."""

import csv
import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from subgoal.catalogue import given
from subgoal.config import Config
from subgoal.errors import InputError
from subgoal.loop import finished, spent_on
from subgoal.maps.text import read_lines
from subgoal.settings import configure
from subgoal.storage import RunFolder
from subgoal.tables import Row, Table

OF_THE_TASK = "env_kwargs", "success_key", "radius", "drive.", "gym.test_tasks", "gym.step_limit", "maze.", "walker."
NOT_OF_THE_TASK = "maze.rays", "maze.ray_range", "maze.train_tasks", "drive.sectors", "drive.reversing", "walker.tracks"
UNNAMED = {"task", "method", "name", "preset", "seed", "maze_seed", "evaluations", "gym.workers", "steps"}
UNNAMED |= {"map", "keepout", "resolution", "free_grey"}
COLUMNS = ["method", "task", "seed", "env_steps", "success_rate"]


@dataclass(eq=False)
class Record:
    name: str
    label: str
    """The method, with whatever sets it apart."""
    task: str
    """The task, with whatever makes it another."""
    seed: str
    curve: np.ndarray
    """Rows of steps, seconds and success. Seconds are NaN where they are not known."""
    config: Config | None = None
    """None for another library's."""
    results: dict[str, Any] | None = None
    """None while unfinished."""
    settings: str = ""
    """That differ from the method's own. Runs are averaged together only if they agree."""
    picture: Path | None = None
    marks: list[str] = field(default_factory=list)

    @property
    def budget(self) -> str:
        if self.config is None:
            return f"{self.curve[-1, 0]:,.0f} steps"
        if self.config.counted == "rounds":
            return f"{getattr(self.config.baseline, 'checks', 0):,} checks a query"
        return f"{self.config.budget:,} {self.config.counted.rpartition('_')[2]}"

    @property
    def given(self) -> dict[str, bool]:
        return given(self.config) if self.config else {}


def find_runs(paths: Iterable[str | Path]) -> list[RunFolder]:
    """A folder stands for all the runs below it."""
    found: dict[Path, RunFolder] = {}
    for path in (Path(path).expanduser() for path in paths):
        below = [path] if RunFolder(path).exists else sorted(file.parent for file in path.rglob("versions.json"))
        if not (runs := [run for run in map(RunFolder, below) if run.exists]):
            raise InputError(f"{path} is not a run folder, and holds none")
        found |= {run.path.resolve(): run for run in runs}
    return list(found.values())


def read_run(folder: RunFolder) -> Record:
    config, spent = folder.config(), spent_on(folder)
    changed = _changed(config)
    of_task = {
        name: value for name, value in changed.items() if name.startswith(OF_THE_TASK) and name not in NOT_OF_THE_TASK
    }
    settings = _listed({name: value for name, value in changed.items() if name not in of_task and name not in UNNAMED})
    method = config.method + f", {config.preset} preset" * (config.preset != "default")
    results = folder.results() if finished(folder) else None
    rows = (row for row in folder.metrics(spent.rounds) if "success_rate" in row)
    curve = np.array([(row["env_steps"], row["train_seconds"], row["success_rate"]) for row in rows]).reshape(-1, 3)
    if results:  # the final test has more tasks than those before it
        curve = np.vstack([curve[:-1], [spent.env_steps, spent.train_seconds, results["success_rate"]]])
    task = ", ".join(filter(None, [config.task, _map_name(folder, config), _listed(of_task)]))
    picture = folder.pictures / "tree.png"
    shown = picture if picture.is_file() and not picture.is_symlink() else None
    record = Record(
        folder.path.resolve().name,
        config.name or method,
        task,
        str(config.seed),
        curve,
        config,
        results,
        settings,
        shown,
    )
    record.marks += [] if results else [f"unfinished: {spent.of(config):,} of {record.budget}"]
    return record


def read_curves(path: Path) -> list[Record]:
    """A CSV file with `COLUMNS`, and perhaps seconds."""
    lines = read_lines(path)
    curves: dict[tuple[str, ...], dict[float, Any]] = defaultdict(dict)
    spellings: dict[str, str] = {}

    def spelled(name: str) -> str:
        """As it first was, so that a slip of case does not split a curve."""
        return spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)

    try:
        if (table := Table.find(lines, "success_rate")) is None:
            raise InputError(f"expected a CSV with the header {','.join(COLUMNS)}")
        table.require(COLUMNS)
        for row in table.rows():
            key, point = (
                (spelled(row.text("method")), spelled(row.text("task")), row.text("seed").removesuffix(".0")),
                _point(row),
            )
            if not all(key):
                raise InputError(f"line {row.line}: {COLUMNS[key.index('')]} is empty")
            if curves[key].setdefault(point[0], point)[2] != point[2]:
                raise InputError(f"line {row.line}: this run already has another success rate at {point[0]:,.0f} steps")
        if not curves:
            raise InputError("it holds no curve")
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    return list(_outside_records(path, curves))


def _outside_records(path: Path, curves: dict[tuple[str, ...], dict[float, Any]]) -> Iterator[Record]:
    for (method, task, seed), points in curves.items():
        curve = np.array(sorted(points.values()))
        results = {"success_rate": curve[-1, 2], "env_steps": curve[-1, 0], "train_seconds": curve[-1, 1]}
        marks = ["from a CSV file: its test tasks and its machine are not known"]
        yield Record(path.name, method, task, seed, curve, None, results, marks=marks)


def _point(row: Row) -> tuple[float, float, float]:
    grouped = re.fullmatch(r"[1-9]\d{0,2}(?:([,.'\s])\d{3})(?:\1\d{3})*", row.text("env_steps"))  # steps are whole
    steps = float(re.sub(r"\D", "", grouped[0])) if grouped else row.number("env_steps")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", row.text("seconds")):
        raise InputError(
            f"line {row.line}: the comma in {row.text('seconds')} seconds could mean two things; leave it out"
        )
    seconds, success = (
        row.number("seconds") if row.text("seconds") else np.nan,
        row.number("success_rate", percent=True),
    )
    if not 0 <= success <= 1:
        raise InputError(f"line {row.line}: success_rate must be from 0 to 1, or carry a % sign; it is {success:g}")
    if not 0 <= steps < 1e15 or seconds < 0 or seconds > 1e15:
        raise InputError(f"line {row.line}: env_steps and seconds must be finite and not negative")
    return steps, seconds, success


def _changed(config: Config) -> dict[str, Any]:
    def dotted(config: Config) -> dict[str, Any]:
        sections = {name: value if isinstance(value, dict) else {"": value} for name, value in asdict(config).items()}
        return {
            f"{name}.{key}".rstrip("."): value for name, fields in sections.items() for key, value in fields.items()
        }

    kinds: Any = {part: getattr(config, part).kind for part in ("planner", "cost") if config.baseline is None}
    own = partial(configure, config.task, config.preset, config.method)
    usual, swapped = dotted(own()), dotted(own(**kinds))
    usual = swapped | {name: value for name, value in usual.items() if name.endswith(".kind")}
    changed = {name: value for name, value in dotted(config).items() if value != usual.get(name)}
    return changed | ({"from_run": "another run"} if config.from_run else {})


def _listed(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def _map_name(folder: RunFolder, config: Config) -> str:
    """With a mark of its content, since two maps may share a name."""
    if config.map is None and config.keepout is None and config.resolution is None:
        return ""
    own = folder.map()
    mark = hashlib.sha256(own.cells.tobytes() + json.dumps([own.cells.shape, own.resolution]).encode()).hexdigest()
    return f"{Path(config.map or 'maze').stem} ({mark[:4]})"
