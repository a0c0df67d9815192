"""`subgoal train`."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Self

import tyro
from threadpoolctl import threadpool_limits
from tyro.conf import FlagCreatePairsOff, Positional, Suppress

from subgoal.commands.command import Command, Outcome
from subgoal.commands.flags import parse_flags, setting_of, showing, switches
from subgoal.commands.progress import progress_bar
from subgoal.commands.wording import OwnCode, after_training, quoted
from subgoal.config import NO_ENVIRONMENT, Config
from subgoal.config.changes import among, dotted, nested, refuse_retired
from subgoal.core.trees import Tree
from subgoal.core.values import Metrics, Results, Spent
from subgoal.envs.family import EvalOptions, Report, Source
from subgoal.envs.registry import FAMILIES, name_of
from subgoal.errors import InputError, RunError, SimulatorError
from subgoal.logs.read import Data
from subgoal.runs import pictures
from subgoal.runs.applying import refusal
from subgoal.runs.configure import PARTS, configure
from subgoal.runs.creating import new_environment
from subgoal.runs.folder import RunFolder
from subgoal.runs.loop import stream, train_rounds
from subgoal.runs.run import Run
from subgoal.runs.scoring import final_results

OnMetrics = Callable[[Metrics], bool | None]
TAKE_NAMES = (
    "goal_columns",
    "columns.episode",
    "columns.observation",
    "columns.action",
    "things.columns",
    "things.robot",
)
"""The flags that take any number of words."""
USUAL = (
    *("task", "method", "preset", "steps", "seed", "out", "from_run", "extras", "json", "evaluations", "maze_seed"),
    *("map", "resolution", "keepout", "origin_yaw", "radius"),
    *(f"maze.{name}" for name in ("size", "removed", "goal", "step_limit", "test_tasks")),
    *(f"drive.{name}" for name in ("speed", "turn_rate", "acceleration", "period", "footprint", "laser")),
    *("env_kwargs", "test_env", "test_options", "success_key", "tolerance", "planner.place"),
    *(f"gym.{name}" for name in ("step_limit", "instances", "test_tasks")),
    *(
        "data",
        "goal_columns",
        "columns",
        "offline.updates",
        "offline.jumps",
        "things.plan",
        "things.columns",
        "things.robot",
    ),
    *("walker", "agent.width", "agent.learning_rate", "agent.updates_per_step"),
)
"""What `--help` shows, of the settings that apply."""
OURS = [name for name in FAMILIES if name != NO_ENVIRONMENT]
TASKS = f"{', '.join(OURS)}, a Gymnasium or OGBench id, or module:name. With --data it may be left out."


def train(
    task: Source | None = None,
    *,
    method: str | type | None = None,
    preset: str = "default",
    out: str | Path | None = None,
    on_metrics: OnMetrics | None = None,
    progress: bool = True,
    extras: bool = False,
    **settings: Any,
) -> Results:
    """Trains and tests. Returns the test's results, with `run`.

    With `extras` it also tests the other planner modes, plays a Gymnasium task's episodes to their ends, and draws.

    `task` is a name, or a function that makes a Gymnasium goal environment. `settings` are the fields of `Config`,
    such as `seed=1, steps=50_000, agent={"width": 64}`. `on_metrics` gets each round's metrics; if it returns True
    the run stops there, and can be resumed. `data` is a path to logs, or a list of episodes; with it the task may be
    left out.
    """
    task = NO_ENVIRONMENT if task is None else task
    config = configure(name_of(task), preset, method, **settings)
    return train_config(config, task, out, on_metrics, progress, extras, settings.get("test_env"), settings.get("data"))


def train_config(
    config: Config,
    source: Source,
    out: str | Path | None,
    on_metrics: OnMetrics | None = None,
    progress: bool = True,
    extras: bool = False,
    test_source: Source | None = None,
    data: Data | None = None,
) -> Results:
    folder = RunFolder.unused(out, config.task)
    report = Report()
    environment = new_environment(config, source, report, data)
    with Run(folder, config, environment) as run:
        run.test_in(test_source or config.test_env)
        if environment.first_steps >= config.steps > 0:
            raise InputError(f"steps must exceed the {environment.first_steps:,} that measuring this environment takes")
        _first_state(run)  # a method that cannot run, or an agent that does not fit, says so before anything is written
        folder.create(config, environment.config, environment.to_store(), report.warnings)
        for line in (report if progress else Report(warnings=report.warnings)).lines():
            print(line, file=sys.stderr)
        return finish(run, on_metrics, progress, extras)


def finish(run: Run, on_metrics: OnMetrics | None, progress: bool, extras: bool) -> Results:
    """Trains what is left of the budget, and tests."""
    folder = run.folder
    # NumPy's products are small here, and its idle threads would spin on the cores that JAX needs.
    with folder.locked(), threadpool_limits(1, "blas"):
        if run.config.from_run and not folder.has_checkpoint:  # from now on the other run is not needed
            run.save(_first_state(run), Spent())
        with progress_bar(run.config.task, run.budget, folder.spent().of(run.budget), progress) as display:

            def on_round(metrics: Metrics) -> bool:
                display(metrics)
                return bool(on_metrics and on_metrics(metrics))

            folder.write_config(run.config, run.environment.config)
            played = train_rounds(run, on_round, EvalOptions(whole=extras))
        if not run.environment.world.mapped:
            folder.write_ground(run.policy().find_ground())
        results = final_results(run, extras, played)
        folder.write_results(results)
        if extras:
            pictures.draw(run)
    return {"run": str(folder.path)} | results


def _first_state(run: Run) -> Tree:
    trainer: Any = run.trainer
    state = trainer.init(stream(run.config, 0))
    if run.config.from_run is None:
        return state
    return trainer.with_agent_of(state, RunFolder.existing(run.config.from_run).restore)


@contextmanager
def resumable(run: Path, own: OwnCode) -> Iterator[None]:
    """Says how to go on, if training is cut short."""
    again = f"To go on: subgoal resume {quoted(run)}{own.flags}"
    try:
        yield
    except SimulatorError as error:
        raise RunError(f"{error}. {again}") from error
    except KeyboardInterrupt:
        if RunFolder(run).exists:
            print(f"Interrupted. {again}", file=sys.stderr)
        raise


def _in_help(config: Config, everything: bool, name: str) -> bool:
    """The flags for logs come with --data, as those of a baseline come with its name."""
    if among(name, ["offline", "columns", "things"]) and not (config.data or everything):
        return False
    return refusal(config, "gym.tolerance" if name == "tolerance" else name) is None and (
        everything or among(name, USUAL)
    )


def _loose(words: list[str], bare: set[str]) -> Iterator[str]:
    """The words that are no flag and no flag's value. `bare` are the flags that take none."""
    flag = ""
    for before, word in pairwise(["", *words]):
        flag = word if word.startswith("--") else flag
        taken = (before == flag and flag and setting_of(flag) not in bare) or setting_of(flag) in TAKE_NAMES
        if not (taken or word.startswith("-") or re.fullmatch(r"[\d.e]+", word)):
            yield word


@dataclass(frozen=True, kw_only=True)
class Train(Config, Command):
    """Train an agent and test it. --help shows a task's usual flags, and --help-all every one that applies."""

    task: Annotated[str, Positional, tyro.conf.arg(help=TASKS)] = field()
    from_run: Annotated[str | None, tyro.conf.arg(name="from")] = None
    """A run whose agent this one starts from. On a map it is kept as it is, and only the planner and cost learn."""
    out: Path | None = None
    """A new folder for the run. By default the first free name under runs/."""
    tolerance: float | None = None
    """Short for --gym.tolerance."""
    extras: FlagCreatePairsOff[bool] = False
    """Then test the other planner modes, play a Gymnasium task's episodes to their ends, and draw."""
    changed: Suppress[tuple[str, ...]] = ()

    @classmethod
    def parse(cls, name: str, flags: list[str]) -> Self:
        """The task, the method, the preset, a run to reuse and the parts decide the flags and their defaults."""
        words = [word for flag in flags for word in (flag.split("=", 1) if flag.startswith("--") else [flag])]
        given = {setting_of(flag): value for flag, value in pairwise([*words, ""]) if flag.startswith("--")}
        bare = set(switches(cls))
        named = next(_loose(words, bare), None)
        task = named or (NO_ENVIRONMENT if "data" in given else Config.task)
        flags = [task, *flags] if named is None and "data" in given else flags
        deciding = "preset", "method", "from_run", "data", *(f"{part}.kind" for part in PARTS)
        usual = configure(task, **nested({name: given[name] for name in deciding if name in given}))
        refuse_retired(given)
        default = cls(**vars(usual) | {"task": tyro.MISSING})
        if {"-h", "--help", "--help-all"} & set(flags):
            default = showing(default, partial(_in_help, usual, "--help-all" in flags))
            flags = ["--help"]
        typed = parse_flags(type(default), name, flags, default)
        return replace(typed, changed=tuple(given))

    def __call__(self) -> Outcome:
        settings = {name: value for name, value in dotted(self.arguments).items() if name in self.changed}
        settings["out"] = RunFolder.unused(self.out, self.task).path
        own = OwnCode(self.task if ":" in self.task else None, self.own_parts, self.test_env)
        with resumable(settings["out"], own):
            results = train(self.task, **nested(settings))
        return Outcome(results, after_training(results, own))
