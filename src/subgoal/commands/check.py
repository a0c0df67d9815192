"""`subgoal check`."""

from dataclasses import asdict, dataclass, field
from typing import Any

from tyro.conf import Positional

from subgoal.commands.command import Command, Outcome
from subgoal.config.tasks import GymSettings
from subgoal.envs.family import Report, Source
from subgoal.envs.registry import family_of, name_of
from subgoal.errors import InputError, SimulatorError
from subgoal.runs.configure import configure


def check(env: Source, **settings: Any) -> Report:
    """Tests an environment as `train` would, and says what was measured and what to mend."""
    config = configure(name_of(env), **settings)
    report = Report()
    try:
        family_of(config.task).create(config, env, report).close()
    except (InputError, SimulatorError) as error:
        report.errors.append(str(error))
    return report


@dataclass(frozen=True, kw_only=True)
class Check(Command):
    """Say whether a Gymnasium environment can be trained on, and what to mend."""

    env: Positional[str]
    """A Gymnasium id, module:Id or module:function."""
    env_kwargs: str = "{}"
    """Arguments for gymnasium.make or the function, as a JSON object."""
    success_key: str | None = None
    """The key in a step's info that says whether the goal is reached."""
    gym: GymSettings = field(default_factory=GymSettings)

    def __call__(self) -> Outcome:
        report = check(**self.arguments)
        verdict = f"{self.env} {'can' if report.ok else 'cannot'} be trained on."
        error = None if report.ok else InputError(report.errors[0])
        return Outcome({"ok": report.ok} | asdict(report), "\n".join([*report.lines(), verdict]), error)
