"""Makes the environment of a new run."""

from dataclasses import replace
from typing import cast

from subgoal.config import Config
from subgoal.envs.family import Environment, Report, Source
from subgoal.envs.registry import family_of
from subgoal.logs.episodes import Source as LogSource
from subgoal.logs.episodes import goal_numbers
from subgoal.logs.read import Data, read_logs
from subgoal.runs.folder import RunFolder
from subgoal.runs.run import Run


def new_environment(config: Config, source: Source, report: Report, data: Data | None = None) -> Environment:
    """`data` stands in for the config's, if that came as a list."""
    family = family_of(config.task)
    if config.from_run and family.inherit:
        parts = RunFolder.existing(config.from_run).config().own_parts  # only its settings are read
        return family.inherit(config, source, report, Run.open(config.from_run, parts=parts).environment)
    if config.data is None or family.from_logs is None:
        return family.create(config, source, report)
    logs = logs_of(config, data)
    if config.goal_columns and not all(isinstance(column, int) for column in config.goal_columns):
        config = replace(config, goal_columns=goal_numbers(logs, config.goal_columns))
    return family.from_logs(config, source, logs, report)


def logs_of(config: Config, data: Data | None = None) -> LogSource:
    source = read_logs(cast(str, config.data) if data is None else data, config.columns)
    source.logs.failed[:] &= config.offline.failures
    return source
