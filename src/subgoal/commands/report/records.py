"""What a report knows of one run, be it ours or a curve from another library."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from subgoal.commands.wording import tested_on, without_values
from subgoal.config import OFFLINE_ROUND, Config
from subgoal.config.changes import Changes, dotted
from subgoal.core.values import Results, Spent
from subgoal.envs.registry import family_of
from subgoal.errors import InputError
from subgoal.methods.registry import budget_of, method_entry
from subgoal.runs.folder import FILES, RunFolder

UNNAMED = {"task", "method", "name", "preset", "seed", "maze_seed", "evaluations", "gym.workers", "steps", "changed"}
UNNAMED |= {"map", "keepout", "resolution", "free_grey", "origin_yaw", "maze.removed", "data"}
"""Settings that a label shows otherwise, or that make no other method or task."""
ARGUMENTS = "env_kwargs", "test_options", "agent.options", "cost.options", "planner.options", "baseline.options"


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
    budget: str
    config: Config | None = None
    """None for another library's."""
    results: Results | None = None
    """None while unfinished."""
    settings: str = ""
    """That the user changed."""
    task_key: str = ""
    method_key: str = ""
    """With `task_key`, all that runs must share to be averaged. Neither is ever shown."""
    depth_key: str = ""
    """What the runs of one ablation over the planner's depth share."""
    picture: Path | None = None
    marks: list[str] = field(default_factory=list)

    @property
    def given(self) -> dict[str, bool]:
        """What the method is told beyond poses and goals. Ours reads the map only to place its landmarks."""
        if (config := self.config) is None:
            return {}
        entry = method_entry(config.method)
        family = family_of(config.task)
        query = entry.query and config.collision_query and family.read_map is not None
        return {
            "map": entry.sees_map and query and config.planner.kind == "landmarks",
            "collision_query": query,
            "ranges": entry.agent is not None and family.ranges(config),
        }


def find_runs(paths: Iterable[Path]) -> list[RunFolder]:
    """A folder stands for all below it that hold any file of a run, so that a half-copied one is not missed."""
    found: dict[Path, RunFolder] = {}
    for path in paths:
        runs = []
        seen = set()
        for folder, inner, files in os.walk(path, followlinks=True):
            real = Path(folder).resolve()
            if not set(files).isdisjoint(FILES):
                runs.append((real, RunFolder(Path(folder))))
            inner[:] = [] if real in seen or "versions.json" in files else sorted(inner)
            seen.add(real)
        if not runs:
            raise InputError(f"{path} is not a run folder, and holds none")
        found |= dict(runs)
    return list(found.values())


def read_run(folder: RunFolder, with_arguments: bool = False) -> Record:
    config = folder.config()
    family = family_of(config.task)
    spent = folder.spent()
    results = folder.results() if folder.finished() else None
    if results and results["success_rate"] is None:
        raise InputError("it has only logs and no environment, and so no success to compare")
    metrics = folder.metrics(spent.rounds)
    rows = [(row["env_steps"], row["train_seconds"], row["success_rate"]) for row in metrics if "success_rate" in row]
    if results:  # the final test has more tasks than those before it
        rows[-1:] = [(spent.env_steps, spent.train_seconds, results["success_rate"])]
    settings = {name: value for name, value in dotted(asdict(config)).items() if name not in UNNAMED}
    settings["from_run"] = config.from_run and "another run"
    of_task = {name: settings.pop(name) for name in family.task_settings}
    identity = family.identify(config, folder) or ("", str(folder.path.resolve()))
    picture = folder.pictures / "tree.png"

    def listed(values: Changes) -> str:
        hidden = () if with_arguments else ARGUMENTS
        shown = {name: value for name, value in values.items() if name in config.changed}
        return ", ".join(
            f"{name}={without_values(value) if name in hidden else value}" for name, value in shown.items()
        )

    def public(name: str) -> str:
        """Earlier sweeps wrote the arguments that it varied into its runs' names."""
        return name if with_arguments else re.sub(r"(env_kwargs|[._]options)[=-](?!#?\d+(,|_|$)).*", r"\1", name)

    label = config.method + ("" if config.preset == "default" else f", {config.preset} preset")
    record = Record(
        name=public(folder.path.resolve().name),
        label=public(config.name or label),
        task=", ".join(filter(None, [config.task, identity[0], listed(of_task)])),
        seed=str(config.seed),
        curve=np.array(rows).reshape(-1, 3),
        budget=_budget(config),
        config=config,
        results=results,
        settings=listed(settings),
        task_key=repr((of_task, identity[1])),
        method_key=repr((config.method, config.preset, settings)),
        depth_key=repr((config.method, config.preset, config.steps, settings | {"planner.depth": None})),
        picture=picture if picture.is_file() and not picture.is_symlink() else None,
    )
    if not results:
        record.marks.append(_unfinished(config, spent, record.budget))
    elif results.get("tasks_met_in_training") or results.get("distinct_tasks", math.inf) < results["episodes"]:
        record.marks.append(f"tested on {tested_on(results)}")
    if len(metrics) < spent.rounds:
        record.marks.append("its metrics.csv lacks rounds, so its curve is not whole")
    return record


def _unfinished(config: Config, spent: Spent, budget: str) -> str:
    done = spent.of(budget_of(config)) * (OFFLINE_ROUND if config.data and not config.steps else 1)
    return f"unfinished: {done:,} of {budget}"


def _budget(config: Config) -> str:
    budget = budget_of(config)
    if config.data and not config.steps:
        return f"{config.offline.updates:,} updates on logs"
    if budget.unit == "rounds":
        return f"{getattr(config.baseline, 'checks', 0):,} checks a query"
    return f"{budget.total:,} {budget.noun}"
