"""Makes the environment of a new run."""

from subgoal.config import Config
from subgoal.envs.family import Environment, Report, Source
from subgoal.envs.registry import family_of
from subgoal.logs.read import Data, read_logs


def new_environment(config: Config, source: Source, report: Report, data: Data | None = None) -> Environment:
    """`data` stands in for the config's, if that came as a list."""
    family = family_of(config.task)
    if config.data is None or family.from_logs is None:
        return family.create(config, source, report)
    return family.from_logs(config, source, read_logs(config.data if data is None else data), report)
