"""What a family of environments offers. Nothing outside its folder asks which family a task is of."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

import gymnasium
import numpy as np

from subgoal.config import Config
from subgoal.config.changes import Changes
from subgoal.config.tasks import Disturbances
from subgoal.core.text import printable
from subgoal.core.things import Things
from subgoal.core.values import Results, Tasks
from subgoal.core.world import Adapter, Simulator, World
from subgoal.envs.episodes import Episode
from subgoal.envs.surroundings import Surroundings
from subgoal.logs.episodes import Logs
from subgoal.logs.episodes import Source as LogSource
from subgoal.maps.maze import Maze
from subgoal.maps.occupancy import Map
from subgoal.policy.policy import Policy

Source = str | Callable[..., gymnasium.Env]
"""A task's name, or a function that makes an environment."""
Kind = TypeVar("Kind")


@dataclass
class Report:
    """What `check` found. Any error rules out training; warnings do not."""

    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    facts: Results = field(default_factory=dict)
    """Of any logs: their episodes, steps, columns and coverage."""

    @property
    def ok(self) -> bool:
        """Whether the environment can be trained on."""
        return not self.errors

    def lines(self) -> list[str]:
        warnings = [f"Warning: {text}" for text in self.warnings]
        return list(map(printable, [*self.notes, *warnings, *(f"Error: {text}" for text in self.errors)]))


class Records(Protocol):
    """What a run keeps of its environment."""

    def map(self) -> Map: ...

    def logs(self) -> Logs: ...

    def things(self) -> Things: ...

    def measures(self, kind: type[Kind]) -> Kind: ...


class Stored(NamedTuple):
    map: Map | None = None
    measures: Results | None = None
    logs: Callable[[], Logs] | None = None
    things: Things | None = None


class EvalOptions(NamedTuple):
    """What a user may ask of a test, beyond the run's own."""

    episodes: int | None = None
    tasks: Path | None = None
    test_env: Source | None = None
    disturbances: Disturbances = Disturbances()
    whole: bool = True
    """Whether an episode that could go on after its success does."""


class History(NamedTuple):
    """What a run has to show besides its policy."""

    trees: list[Results]
    results: Results | None
    visited: np.ndarray
    landmarks: np.ndarray


class Exported(NamedTuple):
    env: gymnasium.Env
    """To record episodes in."""
    surroundings: Callable[..., Surroundings]
    """Joins the runner, and makes the world again from the manifest and the arrays."""
    manifest: Results
    pose_apart: bool = False
    """Whether the model needs the achieved goal, since the observation may leave out the pose."""


class Environment(Protocol):
    """A run's environment: what a method is told of it, its simulator, its tests and its pictures."""

    config: Config
    """The settings in force, with whatever was decided from the map or the first rollouts."""
    world: World
    goal_size: int
    coordinates: tuple[str, ...]
    """The names of a waypoint's numbers, as a user sees them."""
    first_steps: int
    """Taken to check and measure it."""

    @property
    def adapter(self) -> Adapter: ...

    @property
    def maze(self) -> Maze | None: ...

    @property
    def simulator(self) -> Simulator: ...

    @property
    def step_limit(self) -> int | None: ...

    @property
    def example(self) -> Tasks:
        """The task that the pictures show, in the user's frame."""

    def test(self, policy: Policy, test: EvalOptions) -> list[Episode]:
        """In the user's frame."""

    def score(self, policy: Policy, final: bool) -> list[Episode]:
        """A quicker test, of which only success is wanted. Unless `final`, it has fewer tasks."""

    def summary(self, episodes: list[Episode], final: bool) -> Results:
        """What a test reports besides success. That at the end of training may report more."""

    def training_tasks(self) -> Iterable[int]:
        """The `task_id` of each task that training may have met in this process."""

    def why_blocked(self, end: str, place: np.ndarray) -> str:
        """For a start or a goal that a plan found in a wall."""

    def to_store(self) -> Stored: ...

    def draw(self, policy: Policy, history: History, folder: Path) -> list[Path]: ...

    def film(self, policy: Policy, path: Path) -> None:
        """Raises SimulatorError if it cannot render."""

    def exported(self) -> Exported: ...

    def close(self) -> None: ...


class TestedElsewhere(Protocol):
    """An environment of a family that takes the `test_env` setting."""

    def test_in(self, source: Source | None) -> None:
        """Makes the environment for tests, by `source` or else by the id that the run stores."""


@runtime_checkable
class Untestable(Protocol):
    """An environment that is only logs."""

    def held_out(self, policy: Policy) -> Results:
        """What can be said of a policy from episodes that it did not learn from. None of it is a success rate."""


class Family(NamedTuple):
    create: Callable[[Config, Source, Report], Environment]
    """Writes nothing. What it measures and decides goes into the report."""
    open: Callable[[Config, Records, Source | None], Environment]
    presets: Mapping[str, Sequence[Changes]]
    """Its defaults, to be laid over each preset."""
    settings: tuple[str, ...]
    """Those that mean something to it, of those that not every family has. A section stands for all of its own."""
    task_settings: tuple[str, ...]
    """Those that make it another task."""
    refuses: tuple[str, ...] = ()
    """Exceptions to its `settings`."""
    mapped: bool = False
    """Whether its planner knows the ground without visiting it."""
    decides: tuple[str, ...] = ()
    """Settings with a default that it replaces, unless the user gives them."""
    tests: tuple[str, ...] = ()
    """The options of `eval` that it takes, of those that not every family does."""
    read_map: Callable[[Config], Map] | None = None
    """The map that a new run would store. A family with one offers a collision query."""
    identify: Callable[[Config, Records], tuple[str, str] | None] = lambda config, records: ("", "")
    """A name and a mark for whatever else makes it this task. None if no other run can be known to share it."""
    ranges: Callable[[Config], bool] = lambda config: False
    """Whether its agent has range readings of ours."""
    reused: tuple[str, ...] = ()
    """The settings that go with an agent to a new map, if it can be taken to one."""
    inherit: Callable[[Config, Source, Report, Environment], Environment] | None = None
    """In place of `create`, for a run whose agent goes on learning from that of another environment."""
    from_logs: Callable[[Config, Source, LogSource, Report], Environment] | None = None
    """In place of `create`, for a run with data."""
    ours: Sequence[Changes] = ()
    """Further defaults of the default preset, which no baseline gets."""
    baselines: Mapping[str, Changes] | None = None
    """If only some are set up for it, their defaults. These replace their agents' own."""
    slides: bool = False
    """Its robot can follow any straight line."""
    steers: bool = False
    """Its robot goes the way that it faces, and must stop and turn at the goal."""
    method: str = "copilot"
    """Unless the user names one, or asks for the paper's."""


def map_name(config: Config, records: Records) -> tuple[str, str]:
    """With a mark of its content, since two maps may share a name."""
    if config.map is None and config.keepout is None and config.resolution is None:
        removed = config.maze.removed
        return (f"{100 * removed:g}% of the walls removed", repr(removed)) if removed else ("", "")
    own = records.map()
    mark = hashlib.sha256(own.cells.tobytes() + json.dumps([own.cells.shape, own.resolution]).encode()).hexdigest()
    return f"{Path(config.map or 'maze').stem} ({mark[:4]})", mark
