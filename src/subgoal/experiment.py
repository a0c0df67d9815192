"""The public verbs. JAX and matplotlib are imported only by those that need them."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from subgoal import loop
from subgoal.config import configure, parse
from subgoal.envs.maze import Maze
from subgoal.envs.task_files import MOST_TASKS, read_tasks
from subgoal.errors import InputError
from subgoal.evaluation import Episode, success_rate
from subgoal.policy import Policy
from subgoal.progress import progress_bar
from subgoal.replay import take
from subgoal.run import Run
from subgoal.storage import RunFolder
from subgoal.types import Metrics, Mode, Tasks

OnMetrics = Callable[[Metrics], bool | None]
Results = dict[str, Any]


def train(
    task: str,
    *,
    preset: str = "default",
    out: str | Path | None = None,
    on_metrics: OnMetrics | None = None,
    progress: bool = True,
    **settings: Any,
) -> Results:
    """Trains, evaluates and draws. Returns `evaluate`'s results, with `run` and `success_by_planner`.

    `settings` are the fields of `Config`, such as `seed=1, steps=50_000, agent={"width": 64}`. `on_metrics` gets
    each round's metrics; if it returns True the run stops there, and can be resumed.
    """
    config = configure(task, preset, **settings)
    run = Run(RunFolder.unused(out, task), config, Maze.of(config))
    _ = run.test_tasks  # a map that admits no task is refused before anything is written
    run.folder.create(config, run.maze.walls)
    return _finish(run, on_metrics, progress)


def resume(
    run: str | Path, *, steps: int | None = None, on_metrics: OnMetrics | None = None, progress: bool = True
) -> Results:
    """Goes on from the last checkpoint, then evaluates and draws. `steps` is a new total."""
    opened = Run.open(run)
    if steps is not None:
        opened.config = parse(asdict(opened.config) | {"steps": steps})
        if opened.config.budget < (done := loop.spent_on(opened.folder).env_steps):
            raise InputError(f"steps is a new total, and {opened.folder.path} has already taken {done:,}")
    return _finish(opened, on_metrics, progress)


def load(run: str | Path, *, planner: Mode = "full") -> Policy:
    """The policy at the last checkpoint."""
    return Run.open(run).policy(planner)


def evaluate(
    run: str | Path,
    *,
    tasks: str | Path | None = None,
    episodes: int | None = None,
    planner: Mode = "full",
    trajectories: str | Path | None = None,
) -> Results:
    """Scores the last checkpoint on the run's test tasks or on a file's, and may write every episode as JSON."""
    opened = Run.open(run)
    policy, chosen = opened.policy(planner), _tasks(opened, tasks, episodes)
    target = None if trajectories is None else _trajectory_file(opened, trajectories, tasks)
    played = opened.play(policy, chosen)
    if target:
        rows = [{"success": episode.success} | vars(episode) for episode in played]
        target.write_text(json.dumps({"episodes": rows}, default=np.ndarray.tolist))
    return _results(opened, planner, played)


def show(run: str | Path) -> list[Path]:
    """Draws the last checkpoint, and returns the files."""
    from subgoal.pictures import draw

    return draw(Run.open(run))


def _finish(run: Run, on_metrics: OnMetrics | None, progress: bool) -> Results:
    from subgoal.methods.copilot import CoPilot
    from subgoal.pictures import draw

    config, folder = run.config, run.folder
    method = CoPilot(config, run.maze.world, run.simulator)
    with folder.locked():
        with progress_bar(config.task, loop.spent_on(folder).env_steps, config.budget, progress) as display:

            def on_round(metrics: Metrics) -> bool:
                display(metrics)
                return bool(on_metrics and on_metrics(metrics))

            folder.write_config(config)
            loop.run(method, config, folder, run.maze.world.clearance, partial(_test, run), on_round)
        played = {mode: run.play(run.policy(mode), run.test_tasks) for mode in get_args(Mode)}
        results = _results(run, "full", played["full"])
        results["success_by_planner"] = {mode: success_rate(episodes) for mode, episodes in played.items()}
        results["example"] = {end: pose.tolist() for end, pose in take(run.examples, 0)._asdict().items()}
        folder.write_results(results)
        draw(run)
    return {"run": str(folder.path)} | results


def _test(run: Run, weights: Any, env_steps: int) -> Metrics:
    """A point of the learning curve. It also keeps the tree that the network now proposes for the example task."""
    network = run.policy("policy", weights)
    plan = network.plan(*take(run.examples, 0))
    leaves = plan.waypoints[:-1], plan.waypoints[1:]
    tree = {
        "waypoints": plan.waypoints,
        "depths": plan.depths,
        "steps": network.cost.steps(*leaves),
        "free": run.maze.world.clearance(*leaves) > 0,
    }
    run.folder.add_tree({"env_steps": env_steps} | {name: values.tolist() for name, values in tree.items()})
    return {"success_rate": success_rate(run.play(run.policy("full", weights), run.test_tasks))}


def _tasks(run: Run, file: str | Path | None, episodes: int | None) -> Tasks:
    if episodes is not None and not (isinstance(episodes, int) and 1 <= episodes <= MOST_TASKS):
        raise InputError(f"episodes cannot be {episodes!r}: it should be a whole number from 1 to {MOST_TASKS:,}")
    if file is None:
        return run.tasks.draw("test", episodes or run.config.maze.test_tasks)
    tasks = read_tasks(Path(file).expanduser(), run.maze)
    if episodes and episodes > len(tasks.start):
        raise InputError(f"{file} holds {len(tasks.start)} tasks, fewer than the {episodes} episodes asked for")
    return take(tasks, slice(episodes))


def _trajectory_file(run: Run, file: str | Path, tasks: str | Path | None) -> Path:
    """Checked before any episode is played. It must not replace anything that the evaluation reads."""
    path = Path(file).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(
            f"cannot write {path}: " + ("it is a folder" if path.is_dir() else "its folder does not exist")
        )
    if run.folder.owns(path) or (tasks and path.resolve() == Path(tasks).expanduser().resolve()):
        raise InputError(f"the trajectories would overwrite {path}; choose another name")
    return path


def _results(run: Run, planner: Mode, episodes: list[Episode]) -> Results:
    spent = loop.spent_on(run.folder)
    lengths = [len(episode.states) - 1 for episode in episodes if episode.success]
    return {
        "success_rate": success_rate(episodes),
        "episodes": len(episodes),
        "planner": planner,
        "outcomes": dict(Counter(episode.outcome for episode in episodes).most_common()),
        "mean_steps": float(np.mean(lengths)) if lengths else None,
        "env_steps": spent.env_steps,
        "collision_checks": spent.collision_checks,
        "train_seconds": round(spent.train_seconds, 2),
    }
