"""The public verbs. JAX and matplotlib are imported only by those that need them."""

import json
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from subgoal import loop
from subgoal.arenas.gym import GymArena
from subgoal.config import BUILT_IN, DRIVE, Hardship, parse
from subgoal.envs.task_files import MOST_TASKS
from subgoal.errors import InputError
from subgoal.extras import require
from subgoal.files import writing
from subgoal.maps.survey import notes
from subgoal.outside.contract import Report
from subgoal.outside.source import Source, name_of
from subgoal.policy import Policy
from subgoal.progress import progress_bar
from subgoal.run import Parts, Run
from subgoal.scoring import Results, curve_point, final_results, scored
from subgoal.settings import configure
from subgoal.storage import RunFolder
from subgoal.types import Metrics, Mode, Spent

OnMetrics = Callable[[Metrics], bool | None]


def train(
    task: Source,
    *,
    method: str = "copilot",
    preset: str = "default",
    out: str | Path | None = None,
    on_metrics: OnMetrics | None = None,
    progress: bool = True,
    **settings: Any,
) -> Results:
    """Trains, evaluates and draws. Returns `evaluate`'s results, with `run` and `success_by_planner`.

    `task` is a name, or a function that makes a Gymnasium goal environment. `settings` are the fields of `Config`,
    such as `seed=1, steps=50_000, agent={"width": 64}`. `on_metrics` gets each round's metrics; if it returns True
    the run stops there, and can be resumed.
    """
    config, report = configure(name_of(task), preset, method, **settings), Report()
    folder = RunFolder.unused(out, config.task)
    with Run.new(folder, config, task, report) as run:
        arena = run.arena
        run.method.init(loop.stream(config, 0))  # a method that cannot run says so before anything is written
        _reused(run)  # so does an agent that does not fit
        arena.create(folder)
        lines = report.lines() + (notes(arena.maze.map) if arena.maze else [])
        for line in lines if progress else []:
            print(line, file=sys.stderr)
        return _finish(run, on_metrics, progress)


def check(env: Source, **settings: Any) -> Report:
    """Tests a Gymnasium environment as `train` would, and says what was measured and what to mend."""
    config, report = configure(name_of(env), **settings), Report()
    if config.task in BUILT_IN:
        return Report(notes=[f"{env} is built in, and needs no check."])
    try:
        GymArena.measured(config, env, report).close()
    except InputError as error:
        report.errors.append(str(error))
    return report


def resume(
    run: str | Path,
    *,
    steps: int | None = None,
    env: Source | None = None,
    parts: Parts = (),
    on_metrics: OnMetrics | None = None,
    progress: bool = True,
) -> Results:
    """Goes on from the last checkpoint, then evaluates and draws. `steps` is a new total."""
    with Run.open(run, env, parts, **({} if steps is None else {"steps": steps})) as opened:
        if steps is not None and opened.config.counted != "env_steps":
            raise InputError(f"{opened.config.method} takes no steps, so it has no total of them to change")
        with opened.folder.locked():
            if recovered := opened.folder.recover():
                print(recovered, file=sys.stderr)
        if opened.config.budget < (done := max(loop.spent_on(opened.folder).env_steps, opened.arena.first_steps + 1)):
            raise InputError(f"steps is a new total, and {opened.folder.path} has already taken {done:,}")
        return _finish(opened, on_metrics, progress)


def load(run: str | Path, *, planner: Mode = "full", parts: Parts = ()) -> Policy:
    """The policy at the last checkpoint. It makes no environment."""
    return Run.open(run, parts=parts).policy(planner)


def evaluate(
    run: str | Path,
    *,
    tasks: str | Path | None = None,
    episodes: int | None = None,
    planner: Mode = "full",
    trajectories: str | Path | None = None,
    env: Source | None = None,
    parts: Parts = (),
    **hardship: float,
) -> Results:
    """Scores the last checkpoint on the run's test tasks or on a file's, and may write every episode as JSON.

    For maze-drive, `pose_error`, `delay` and `boxes` make the test harder than training was.
    """
    added = parse(hardship, Hardship)
    if episodes is not None and not (isinstance(episodes, int) and 1 <= episodes <= MOST_TASKS):
        raise InputError(f"episodes cannot be {episodes!r}: it should be a whole number from 1 to {MOST_TASKS:,}")
    with Run.open(run, env, parts) as opened, threadpool_limits(1, "blas"):
        if added != Hardship() and opened.config.task != DRIVE:
            raise InputError(
                f"pose_error, delay and boxes are for {DRIVE}, and this run trained on {opened.config.task}"
            )
        file = None if tasks is None else Path(tasks).expanduser()
        target = None if trajectories is None else _trajectory_file(opened, Path(trajectories).expanduser(), file)
        played, results = scored(opened, planner, episodes, file, added)
    if target:
        rows = [{"success": episode.success} | vars(episode) for episode in played]
        rows = [{name: value for name, value in row.items() if value is not None} for row in rows]
        target.write_text(json.dumps({"episodes": rows}, default=np.ndarray.tolist))
    return results


def show(run: str | Path, *, env: Source | None = None, parts: Parts = ()) -> list[Path]:
    """Draws the last checkpoint, films a Gymnasium environment if it can render, and returns the files."""
    from subgoal.pictures import draw, film

    with Run.open(run, env, parts) as opened:
        return draw(opened) + film(opened)


def export(run: str | Path, out: str | Path, *, env: Source | None = None) -> Results:
    """Writes a policy that runs on NumPy and onnxruntime. Raises RunError if its actions differ from the live one's."""
    exporting = require("subgoal.exporting.writing")
    config = RunFolder.existing(run).config()
    if config.method != "copilot" or config.own_parts:
        raise InputError("export is for runs of copilot with a planner and a cost model of ours")
    with Run.open(run, env) as opened, threadpool_limits(1, "blas"):
        return exporting.write(opened, Path(out).expanduser())


def report(
    runs: Iterable[str | Path] | str | Path, out: str | Path = "report", *, curves: Iterable[str | Path] = ()
) -> Results:
    """Writes a page that compares runs, and other libraries' `curves`. A folder stands for all the runs below it."""
    runs, curves = ([paths] if isinstance(paths, str | Path) else paths for paths in (runs, curves))
    return require("subgoal.reporting.files").write(runs, curves, Path(out).expanduser())


def _reused(run: Run) -> dict[str, Any] | None:
    """A first checkpoint that holds another run's agent, if one is due. From then on the other run is not needed."""
    if run.config.from_run is None or run.folder.has_checkpoint:
        return None
    method: Any = run.method  # ours, since no baseline takes --from
    source = RunFolder.existing(run.config.from_run)
    state = method.with_agent_of(method.init(loop.stream(run.config, 0)), source.restore)
    return {"spent": Spent(), "weights": method.weights(state), "state": state}


def _finish(run: Run, on_metrics: OnMetrics | None, progress: bool) -> Results:
    from subgoal.pictures import draw

    config, folder, arena = run.config, run.folder, run.arena
    # NumPy's products are small here, and its idle threads would spin on the cores that JAX needs.
    with folder.locked(), threadpool_limits(1, "blas"):
        if first := _reused(run):
            folder.save(**first)
        with progress_bar(config, loop.spent_on(folder).of(config), progress) as display:

            def on_round(metrics: Metrics) -> bool:
                arena.keep(folder)
                display(metrics)
                return bool(on_metrics and on_metrics(metrics))

            folder.write_config(config)
            test = partial(curve_point, run)
            loop.run(run.method, config, folder, arena.world.clearance, test, on_round, arena.first_steps)
        results = final_results(run)
        folder.write_results(results)
        with writing(folder.pictures):
            draw(run)
    return {"run": str(folder.path)} | results


def _trajectory_file(run: Run, path: Path, tasks: Path | None) -> Path:
    """Checked before any episode is played. It must not replace anything that the evaluation reads."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(
            f"cannot write {path}: " + ("it is a folder" if path.is_dir() else "its folder does not exist")
        )
    if run.folder.owns(path) or (tasks and path.resolve() == tasks.resolve()):
        raise InputError(f"the trajectories would overwrite {path}; choose another name")
    return path
