"""The `subgoal` command. Exit codes: 0 done, 1 no route or a failed run, 2 bad input, 130 interrupted."""

import contextlib
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import tyro
from tyro.conf import FlagCreatePairsOff, Positional

from subgoal import experiment, inspection
from subgoal.config import BUILT_IN, Config, GymSettings, Hardship
from subgoal.errors import InputError, RunError, SimulatorError
from subgoal.flags import parse_flags, preset_named
from subgoal.run import Run
from subgoal.storage import RunFolder
from subgoal.sweeping import driver
from subgoal.types import Mode
from subgoal.wording import digits, own_flags, quoted, report_training, spent


@dataclass(frozen=True)
class Train(Config):
    """Train an agent, evaluate it and draw it."""

    task: Positional[str] = field(kw_only=True)
    """maze-point, maze-rigid, maze-snake, maze-drive, ant-maze, walker, a Gymnasium id, or module:name."""
    from_run: Annotated[str | None, tyro.conf.arg(name="from")] = None
    """A run whose agent is kept, while the cost and the planner are learned for this map."""
    out: Path | None = None
    """A new folder for the run. By default the first free name under runs/."""
    json: FlagCreatePairsOff[bool] = False
    """Print the results as one JSON object."""

    def __call__(self) -> None:
        settings = {name: value for name, value in asdict(self).items() if name not in ("out", "json")}
        out = RunFolder.unused(self.out, self.task).path
        own = own_flags(self.task if ":" in self.task else None, self.own_parts)
        with _resumable(out, own), _quiet():
            results = experiment.train(out=out, **settings)
        report_training(results, own, self.json)


@dataclass(frozen=True)
class Resume:
    """Go on from the last checkpoint."""

    run: Positional[Path]
    """A run folder."""
    steps: int | None = None
    """A new total of environment steps."""
    env: str | None = None
    """module:function or module:Id, if the run trained on your own code."""
    parts: tuple[str, ...] = ()
    """module:name of each planner or cost model of your own that the run trained with."""
    json: FlagCreatePairsOff[bool] = False
    """Print the results as one JSON object."""

    def __call__(self) -> None:
        own = own_flags(self.env, self.parts)
        with _resumable(self.run, own), _quiet():
            results = experiment.resume(self.run, steps=self.steps, env=self.env, parts=self.parts)
        report_training(results, own, self.json)


@dataclass(frozen=True)
class Eval(Hardship):
    """Score a run on unseen tasks."""

    run: Positional[Path] = field(kw_only=True)
    """A run folder."""
    tasks: Path | None = None
    """A MovingAI .scen or a CSV file, in place of the run's test tasks."""
    episodes: int | None = None
    """How many tasks. By default the run's test tasks, or all in the file."""
    planner: Mode = "full"
    """The planner network with search, the network alone, or the agent alone."""
    trajectories: Path | None = None
    """Write every episode to this JSON file."""
    env: str | None = None
    """module:function or module:Id, if the run trained on your own code."""
    parts: tuple[str, ...] = ()
    """module:name of each planner or cost model of your own that the run trained with."""
    json: FlagCreatePairsOff[bool] = False
    """Print the results as one JSON object."""

    def __call__(self) -> None:
        with _quiet():
            results = experiment.evaluate(**{name: value for name, value in vars(self).items() if name != "json"})
        outcomes = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in results["outcomes"].items())
        text = f"Success {results['success_rate']:.1%} on {results['episodes']} tasks with --planner {self.planner}"
        print(json.dumps(results) if self.json else f"{text} ({outcomes}).\n{spent(results)}")


@dataclass(frozen=True)
class Plan:
    """Plan a route, and print its waypoints."""

    run: Positional[Path]
    """A run folder."""
    start: tuple[float, ...]
    """X Y and any angles in radians, or the numbers of a Gymnasium goal; then the task's context, if it has one."""
    goal: tuple[float, ...]
    """X Y and any angles in radians, or the numbers of a Gymnasium goal."""
    planner: Mode = "full"
    """The planner network with search, the network alone, or a straight line."""
    parts: tuple[str, ...] = ()
    """module:name of each planner or cost model of your own that the run trained with."""
    json: FlagCreatePairsOff[bool] = False
    """Print the plan as one JSON object."""

    def __call__(self) -> None:
        run = Run.open(self.run, parts=self.parts)
        plan = run.policy(self.planner).plan(self.start, self.goal)
        waypoints = [[digits(value) for value in waypoint] for waypoint in plan.waypoints]
        if self.json:
            cost = plan.cost if math.isfinite(plan.cost) else None
            print(
                json.dumps(
                    {"status": plan.status, "waypoints": waypoints, "depths": plan.depths.tolist(), "cost": cost}
                )
            )
        if plan.status in ("start_in_wall", "goal_in_wall"):
            end = plan.status.partition("_")[0]
            raise InputError(run.arena.why_blocked(end, np.array(getattr(self, end))))
        if plan.status != "ok":
            blocked = "the planner's best crosses a wall" if waypoints else "no way that the planner knows joins them"
            raise RunError(f"no route from the start to the goal: {blocked}")
        if not self.json:
            print(f"{len(waypoints)} waypoints, about {plan.cost:.0f} steps")
            space, size = run.arena.world.space, plan.waypoints.shape[1]
            names = (
                space.names[:size]
                if run.config.task in BUILT_IN or space.size == size
                else [f"goal[{number}]" for number in range(size)]
            )
            print(*(f"{name:>8}" for name in (*names, "layer")))
            for waypoint, depth in zip(waypoints, plan.depths, strict=True):
                print(*(f"{value:8.3f}" for value in waypoint), f"{depth:8}")


@dataclass(frozen=True)
class Show:
    """Write the pictures and the animation."""

    run: Positional[Path]
    """A run folder."""
    env: str | None = None
    """module:function or module:Id, if the run trained on your own code."""
    parts: tuple[str, ...] = ()
    """module:name of each planner or cost model of your own that the run trained with."""

    def __call__(self) -> None:
        with _quiet():
            paths = experiment.show(self.run, env=self.env, parts=self.parts)
        print(*paths, sep="\n")


@dataclass(frozen=True)
class Check:
    """Say whether a Gymnasium environment can be trained on, and what to mend."""

    env: Positional[str]
    """A Gymnasium id, module:Id or module:function."""
    env_kwargs: str = "{}"
    """Arguments for gymnasium.make or the function, as a JSON object."""
    success_key: str | None = None
    """The key in a step's info that says whether the goal is reached."""
    gym: GymSettings = field(default_factory=GymSettings)
    json: FlagCreatePairsOff[bool] = False
    """Print the report as one JSON object."""

    def __call__(self) -> None:
        with _quiet():
            report = experiment.check(**{name: value for name, value in asdict(self).items() if name != "json"})
        verdict = f"{self.env} {'can' if report.ok else 'cannot'} be trained on."
        print(json.dumps({"ok": report.ok} | asdict(report)) if self.json else "\n".join([*report.lines(), verdict]))
        if not report.ok:
            raise InputError(report.errors[0])


@dataclass(frozen=True)
class Map:
    """Say how a map is read, and write a preview."""

    file: Positional[Path]
    """A ROS map's YAML file, an image, or a text or MovingAI map."""
    at: tuple[float, float] | None = None
    """Also say whether this x and y is free."""
    radius: float | None = None
    """Of the robot. By default 0.22 m for an image, and 0 for text."""
    resolution: float | None = None
    """Metres to a pixel of a bare image, or to a cell of a text map."""
    keepout: Path | None = None
    """A mask, in a map's format, that is black where the robot must not go."""
    free_grey: FlagCreatePairsOff[bool] = False
    """Let free_thresh decide on grey 205, the map saver's colour for unknown space."""
    out: Path | None = None
    """Where the preview goes. By default NAME-preview.png in the working folder."""
    json: FlagCreatePairsOff[bool] = False
    """Print the facts as one JSON object."""

    def __call__(self) -> None:
        given = {name: value for name, value in vars(self).items() if name != "json"}
        given["out"] = self.out or f"{self.file.stem}-preview.png"
        facts = inspection.inspect_map(**given)
        print(json.dumps(facts) if self.json else inspection.summary(facts))


@dataclass(frozen=True)
class Export:
    """Write a policy that runs on NumPy and onnxruntime."""

    run: Positional[Path]
    """A run folder."""
    out: Path
    """A new folder."""
    env: str | None = None
    """module:function or module:Id, if the run trained on your own code."""
    json: FlagCreatePairsOff[bool] = False
    """Print the result as one JSON object."""

    def __call__(self) -> None:
        with _quiet():
            result = experiment.export(self.run, self.out, env=self.env)
        text = "Its actions match the policy's to within {largest_difference:.2g} over {steps_compared:,} steps."
        print(
            json.dumps(result)
            if self.json
            else f"Wrote {', '.join(result['files'])} to {self.out}.\n{text.format(**result)}"
        )


@dataclass(frozen=True)
class Sweep:
    """Train every run that a TOML file asks for and is not finished."""

    file: Positional[Path]
    """The sweep file."""
    out: Path | None = None
    """The folder for the runs. By default runs/NAME, after the file."""
    workers: int | None = None
    """Runs at once. By default one for each core."""
    ray: str | None = None
    """The address of a Ray cluster to run on."""
    json: FlagCreatePairsOff[bool] = False
    """Print the outcome as one JSON object."""

    def __call__(self) -> None:
        with _quiet():
            result = driver.sweep(self.file, out=self.out, workers=self.workers, ray=self.ray)
        counts = Counter(run["status"] for run in result["runs"])
        text = f"{counts['done']} done, {counts['skipped']} finished before, {counts['failed']} failed."
        print(json.dumps(result) if self.json else f"{text} Next:\n  subgoal report {quoted(Path(result['out']))}")
        if counts["failed"]:
            raise RunError(
                f"{counts['failed']} of {len(result['runs'])} runs failed; the same command tries them again"
            )


@dataclass(frozen=True)
class Report:
    """Write one page that compares runs."""

    runs: Positional[tuple[Path, ...]] = ()
    """Run folders, or folders that hold them."""
    curves: tuple[Path, ...] = ()
    """CSV files of other libraries' curves: method, task, seed, env_steps, success_rate and perhaps seconds."""
    out: Path = Path("report")
    """The folder for the page, its CSV tables and its PDF figures."""
    json: FlagCreatePairsOff[bool] = False
    """Print the outcome as one JSON object."""

    def __call__(self) -> None:
        result = experiment.report(self.runs, self.out, curves=self.curves)
        notes = [
            f"{kind.replace('_', ' ').capitalize()}: {text}"
            for kind in ("unread", "unfinished", "not_comparable")
            for text in result[kind]
        ]
        print(json.dumps(result) if self.json else "\n".join([*notes, result["page"]]))


COMMANDS: dict[str, Any] = {
    command.__name__.lower(): command
    for command in (Train, Resume, Eval, Plan, Show, Check, Map, Export, Sweep, Report)
}


def main(arguments: list[str] | None = None) -> int:
    name, *flags = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        if name in ("-h", "--help"):
            lines = (f"  {command:8}{kind.__doc__}" for command, kind in COMMANDS.items())
            print("usage: subgoal COMMAND [--help]\n", *lines, sep="\n")
        elif name == "--version":
            print(version("subgoal"))
        else:
            _parse(name, flags)()
    except (InputError, RunError, OSError, MemoryError) as error:
        print("subgoal:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parse(name: str, flags: list[str]) -> Any:
    if name not in COMMANDS:
        raise InputError(f"unknown command {name!r}; choose from {', '.join(COMMANDS)}")
    default = Train(**vars(preset_named(flags)) | {"task": tyro.MISSING}) if name == "train" else tyro.MISSING_NONPROP
    return parse_flags(COMMANDS[name], f"subgoal {name}", flags, default)


def _quiet() -> contextlib.AbstractContextManager[Any]:
    """Keeps what an environment prints out of our standard output."""
    return contextlib.redirect_stdout(sys.stderr)


@contextlib.contextmanager
def _resumable(run: Path, own: tuple[str, str]) -> Iterator[None]:
    again = f"To go on: subgoal resume {quoted(run)}{''.join(own)}"
    try:
        yield
    except SimulatorError as error:
        raise RunError(f"{error}. {again}") from error
    except KeyboardInterrupt:
        if RunFolder(run).exists:
            print(f"Interrupted. {again}", file=sys.stderr)
        raise
