"""`subgoal eval`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from subgoal.commands.command import EnvCommand, Outcome
from subgoal.commands.wording import held_out_in_words, spent_in_words, tested_on
from subgoal.config import parse
from subgoal.config.tasks import MOST_TASKS, Disturbances
from subgoal.core.plans import Mode
from subgoal.core.values import Results
from subgoal.envs.family import EvalOptions, Source, Untestable
from subgoal.envs.registry import FAMILIES, family_of, name_of
from subgoal.errors import InputError
from subgoal.runs.run import Parts, Run
from subgoal.runs.scoring import Played, scored, untested


def evaluate(
    run: str | Path,
    *,
    tasks: str | Path | None = None,
    episodes: int | None = None,
    planner: Mode = "full",
    trajectories: str | Path | None = None,
    env: Source | None = None,
    test_env: Source | None = None,
    parts: Parts = (),
    **disturbances: float,
) -> Results:
    """Scores the last checkpoint on the run's test tasks or on a file's, and may write every episode as JSON.

    `env` must be the environment that the run trained on, and `test_env` may be any with the same spaces.
    For maze-drive, `pose_error`, `delay` and `boxes` make the test harder than training was.
    """
    if episodes is not None and not (isinstance(episodes, int) and 1 <= episodes <= MOST_TASKS):
        raise InputError(f"episodes cannot be {episodes!r}: it should be a whole number from 1 to {MOST_TASKS:,}")
    test = EvalOptions(
        episodes, None if tasks is None else Path(tasks).expanduser(), test_env, parse(disturbances, Disturbances)
    )
    with Run.open(run, env, parts) as opened, threadpool_limits(1, "blas"):
        _check_options(opened.config.task, {"tasks": tasks, "test_env": test_env} | disturbances)
        target = None if trajectories is None else _trajectory_file(opened, Path(trajectories).expanduser(), test.tasks)
        if isinstance(opened.environment, Untestable) and not (target or episodes):
            return untested(opened, opened.environment, planner)
        played = Played.by(opened.policy(planner), opened, test)
        results = scored(opened, planner, played)
    if target:
        rows = [{"success": episode.success} | vars(episode) for episode in played.episodes]
        rows = [{name: value for name, value in row.items() if value is not None} for row in rows]
        target.write_text(json.dumps({"episodes": rows}, default=np.ndarray.tolist))
    return results | ({"test_env": name_of(test_env)} if test_env else {})


def _check_options(task: str, options: Mapping[str, object]) -> None:
    for option, value in options.items():
        if value and option not in family_of(task).tests:
            takers = ", ".join(name for name, family in FAMILIES.items() if option in family.tests)
            flag = "--" + option.replace("_", "-")
            raise InputError(
                f"tests with {flag} are for {takers or 'Gymnasium environments'}, and this run trained on {task}"
            )


def _trajectory_file(run: Run, path: Path, tasks: Path | None) -> Path:
    """Checked before any episode is played. It must not replace anything that the evaluation reads."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: its folder does not exist")
    if run.folder.owns(path) or (tasks and path.resolve() == tasks.resolve()):
        raise InputError(f"the trajectories would overwrite {path}; choose another name")
    return path


@dataclass(frozen=True, kw_only=True)
class Eval(Disturbances, EnvCommand):
    """Score a run on test tasks."""

    tasks: Path | None = None
    """A MovingAI .scen or a CSV file, in place of the run's test tasks."""
    episodes: int | None = None
    """How many tasks. By default the run's test tasks, or all in the file."""
    planner: Mode = "full"
    """The planner network with search, the network alone, or the agent alone."""
    trajectories: Path | None = None
    """Write every episode to this JSON file."""
    test_env: str | None = None
    """Another Gymnasium environment with the same spaces, to be tested on in place of the run's."""

    def __call__(self) -> Outcome:
        results = evaluate(**self.arguments)
        if "held_out" in results:
            return Outcome(results, held_out_in_words(results["held_out"]))
        outcomes = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in results["outcomes"].items())
        where = f", in {self.test_env}," if self.test_env else ""
        text = f"Success {results['success_rate']:.1%} on {tested_on(results)}{where} with --planner {self.planner}"
        return Outcome(results, f"{text} ({outcomes}).\n{spent_in_words(results)}")
