"""A run, opened: its folder, its environment and its latest policy."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import cast

import numpy as np

from subgoal.config import Config
from subgoal.config.changes import overlaid
from subgoal.core.plans import Mode
from subgoal.core.trees import Tree
from subgoal.core.values import Budget, Spent
from subgoal.envs.episodes import UNRECORDED
from subgoal.envs.family import Environment, Source, TestedElsewhere
from subgoal.envs.registry import family_of, name_of
from subgoal.errors import InputError
from subgoal.methods.method import Acting, Trainer
from subgoal.methods.registry import Entry, budget_of, method_entry
from subgoal.planning.ground import Ground
from subgoal.policy.policy import Policy
from subgoal.runs.folder import RunFolder
from subgoal.runs.ground import from_replay

Parts = Iterable[str | type]
"""The user's own method, agent, planner and cost model, as classes or as module:name."""


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    config: Config
    """As it was given. The environment's has what was decided too."""
    environment: Environment

    def __post_init__(self) -> None:
        if self.config.own_parts and "" not in sys.path:
            sys.path.append("")  # a part's module may be a file in the working folder

    @classmethod
    def open(cls, path: str | Path, env: Source | None = None, parts: Parts = (), **changes: object) -> "Run":
        folder = RunFolder.existing(path)
        config = overlaid(folder.config(), changes)
        family = family_of(config.task)
        if set(config.own_parts) - set(map(name_of, [parts] if isinstance(parts, str | type) else parts)):
            names = " ".join(config.own_parts)
            raise InputError(
                f"this run trained with your own code; name it again with --parts {names} (parts= in Python)"
            )
        if env is not None and "env" not in family.tests:
            raise InputError(f"--env is for Gymnasium environments of your own, and this run trained on {config.task}")
        return cls(folder, config, family.open(folder.with_decisions(config), folder, env))

    @property
    def entry(self) -> Entry:
        return method_entry(self.config.method)

    @property
    def budget(self) -> Budget:
        return budget_of(self.config)

    @cached_property
    def trainer(self) -> Trainer:
        """Making it imports JAX."""
        from subgoal.core.compiling import use_cache

        use_cache()
        return self.entry.load(self.entry.trainer)(self.environment)

    @cached_property
    def acting(self) -> Acting:
        return self.entry.load(self.entry.acting)(self.environment) if self.entry.acting else cast(Acting, self.trainer)

    def weights(self) -> Tree:
        """The last checkpoint's."""
        return self.folder.restore("weights", self.acting.untrained(np.random.default_rng(0)))

    def policy(self, planner: Mode = "full", weights: Tree = None) -> Policy:
        """With the given weights, or the last checkpoint's."""
        if planner not in self.entry.modes:
            raise InputError(
                f"unknown planner {planner!r} for {self.config.method}; choose from {', '.join(self.entry.modes)}"
            )
        policy = self.acting.policy(self.weights() if weights is None else weights, planner)
        if not policy.world.mapped:
            stored = self.folder.ground() if weights is None else None
            made = partial(from_replay, self.folder, policy.world, policy.placing)
            policy.find_ground = partial(Ground, *stored) if stored else made
        return policy

    def test_in(self, source: Source | None) -> None:
        """Names the run's environment for tests again. One that does not fit is refused here, before any training."""
        if source is not None and name_of(source) != self.config.test_env:
            raise InputError(
                f"this run is tested in {self.config.test_env or 'its own environment'}, not {name_of(source)}"
            )
        if self.config.test_env or self.config.test_options != "{}":
            cast(TestedElsewhere, self.environment).test_in(source)

    def met(self) -> np.ndarray:
        """The ids of the tasks that training had met by the last checkpoint."""
        if not self.folder.has_checkpoint:
            return np.zeros(0, np.int64)
        return self.folder.restore("met", np.array([UNRECORDED], np.int64))

    def save(self, state: Tree, spent: Spent) -> None:
        if (measures := self.environment.to_store().measures) is not None:
            self.folder.write_measures(measures)
        met = np.union1d(self.met(), np.fromiter(self.environment.training_tasks(), np.int64))
        self.folder.save(spent=spent, weights=self.trainer.weights(state), state=state, met=met)

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.environment.close()
