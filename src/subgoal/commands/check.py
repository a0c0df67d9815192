"""`subgoal check`."""

from dataclasses import asdict, dataclass, field
from typing import Any

from tyro.conf import Positional

from subgoal.commands.command import Command, Outcome
from subgoal.config import NO_ENVIRONMENT, Config
from subgoal.config.parts import ThingSettings
from subgoal.config.tasks import ColumnSettings, GymSettings
from subgoal.envs.family import Report, Source
from subgoal.envs.registry import name_of
from subgoal.errors import InputError, SimulatorError
from subgoal.logs.episodes import GoalUnsaidError, with_goal_columns
from subgoal.logs.read import Data
from subgoal.logs.survey import survey
from subgoal.logs.vetting import vetted
from subgoal.runs.configure import configure
from subgoal.runs.creating import new_environment


def check(env: Source | None = None, **settings: Any) -> Report:
    """Tests an environment, its `data` or both as `train` would, and says what was measured and what to mend."""
    source = NO_ENVIRONMENT if env is None else env
    if env is None and settings.get("data") is None:
        raise InputError("name an environment to check, or logs with --data")
    config = configure(name_of(source), **settings)
    report = Report()
    try:
        _look(config, source, report, settings.get("data"))
    except (InputError, SimulatorError) as error:
        report.errors.append(str(error))
    return report


def _look(config: Config, source: Source, report: Report, data: Data | None) -> None:
    """Logs alone are surveyed even if nothing says what their goals are."""
    try:
        new_environment(config, source, report, data).close()
    except GoalUnsaidError as error:
        if config.gym.tolerance:
            raise
        logs = vetted(with_goal_columns(error.source, config.goal_columns))
        report.facts, report.notes, report.warnings = survey(logs, config.offline.jumps)


@dataclass(frozen=True, kw_only=True)
class Check(Command):
    """Say whether a Gymnasium environment or logs can be trained on, and what to mend."""

    env: Positional[str | None] = None
    """A Gymnasium id, module:Id or module:function."""
    data: str | None = None
    """Logs: a .npz, HDF5, CSV or Parquet file, or the folder of a Minari or LeRobot data set."""
    goal_columns: tuple[int | str, ...] | None = None
    """Which numbers of a flat observation are the goal: their places from 0, or their names in the logs."""
    tolerance: float | None = None
    """Short for --gym.tolerance."""
    env_kwargs: str = "{}"
    """Arguments for gymnasium.make or the function, as a JSON object."""
    success_key: str | None = None
    """The key in a step's info that says whether the goal is reached."""
    columns: ColumnSettings = field(default_factory=ColumnSettings)
    things: ThingSettings = field(default_factory=ThingSettings)
    gym: GymSettings = field(default_factory=GymSettings)

    def __call__(self) -> Outcome:
        given = {name: value for name, value in self.arguments.items() if value is not None}
        usual = asdict(GymSettings())
        given["gym"] = {name: value for name, value in given["gym"].items() if value != usual[name]}
        report = check(**given)
        verdict = f"{self.env or self.data} {'can' if report.ok else 'cannot'} be trained on."
        error = None if report.ok else InputError(report.errors[0])
        findings = {"ok": report.ok, "errors": report.errors, "warnings": report.warnings, "notes": report.notes}
        return Outcome(findings | report.facts, "\n".join([*report.lines(), verdict]), error)
