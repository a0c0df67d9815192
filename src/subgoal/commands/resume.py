"""`subgoal resume`."""

import sys
from dataclasses import dataclass
from pathlib import Path

from tyro.conf import FlagCreatePairsOff

from subgoal.commands.command import EnvCommand, Outcome
from subgoal.commands.train import OnMetrics, finish, resumable
from subgoal.commands.wording import OwnCode, after_training
from subgoal.core.values import Results
from subgoal.envs.family import Source
from subgoal.errors import InputError
from subgoal.runs.configure import check_steps
from subgoal.runs.run import Parts, Run


def resume(
    run: str | Path,
    *,
    steps: int | None = None,
    env: Source | None = None,
    test_env: Source | None = None,
    parts: Parts = (),
    on_metrics: OnMetrics | None = None,
    progress: bool = True,
    extras: bool = False,
) -> Results:
    """Goes on from the last checkpoint, then tests. `steps` is a new total, and `extras` are those of `train`."""
    with Run.open(run, env, parts, **({} if steps is None else {"steps": steps})) as opened:
        folder = opened.folder
        check_steps(opened.config)
        if steps is not None and opened.entry.unit != "env_steps":
            raise InputError(f"{opened.config.method} takes no steps, so it has no total of them to change")
        with folder.locked():
            if recovered := folder.recover():
                print(recovered, file=sys.stderr)
        done = max(folder.spent().env_steps, opened.environment.first_steps + (opened.config.data is None))
        if opened.config.steps < done:
            raise InputError(f"steps is a new total, and {folder.path} has already taken {done:,}")
        _ = opened.environment.simulator  # another environment is refused before anything is written
        opened.test_in(test_env)
        return finish(opened, on_metrics, progress, extras)


@dataclass(frozen=True, kw_only=True)
class Resume(EnvCommand):
    """Go on from the last checkpoint."""

    steps: int | None = None
    """A new total of environment steps."""
    test_env: str | None = None
    """The run's environment for tests, if that is your own code."""
    extras: FlagCreatePairsOff[bool] = False
    """As for train."""

    def __call__(self) -> Outcome:
        own = OwnCode(self.env, self.parts, self.test_env)
        with resumable(self.run, own):
            results = resume(**self.arguments)
        return Outcome(results, after_training(results, own))
