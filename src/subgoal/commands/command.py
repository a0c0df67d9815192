"""What every command has: flags, and an outcome that is printed as text or as JSON."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from tyro.conf import FlagCreatePairsOff, Positional

from subgoal.commands.flags import parse_flags
from subgoal.core.values import Results
from subgoal.errors import InputError, RunError


class Outcome(NamedTuple):
    data: Results
    text: str
    error: InputError | RunError | None = None
    """For a failure that still has something to show."""


@dataclass(frozen=True, kw_only=True)
class Command(ABC):
    json: FlagCreatePairsOff[bool] = False
    """Print one JSON object."""

    @abstractmethod
    def __call__(self) -> Outcome: ...

    @classmethod
    def parse(cls, name: str, flags: list[str]) -> Self:
        return parse_flags(cls, name, flags)

    @property
    def arguments(self) -> dict[str, Any]:
        """For the Python function of the same name."""
        return {name: value for name, value in asdict(self).items() if name != "json"}


@dataclass(frozen=True, kw_only=True)
class RunCommand(Command):
    run: Positional[Path]
    """A run folder."""
    parts: tuple[str, ...] = ()
    """module:name of each method, agent, planner or cost model of your own that the run trained with."""


@dataclass(frozen=True, kw_only=True)
class EnvCommand(RunCommand):
    env: str | None = None
    """module:function or module:Id, if the run trained on your own code."""
