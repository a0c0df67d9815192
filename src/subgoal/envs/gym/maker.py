"""Makes copies of an environment that follow our seeds and our step limit, here or in a worker."""

import copy
import json
import pickle
import random
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from subgoal.config import Config
from subgoal.envs.family import Source
from subgoal.envs.gym.flat import with_flat_goals
from subgoal.envs.gym.source import MakeFunction, resolve, with_its_class
from subgoal.errors import InputError


@dataclass(frozen=True)
class Maker:
    function: MakeFunction
    step_limit: int | None = None
    options: str = "{}"
    """For every reset, as JSON."""

    @classmethod
    def of(cls, source: Source, config: Config) -> "Maker":
        function = partial(resolve(source), **json.loads(config.env_kwargs))
        if config.goal_numbers:
            function = partial(
                with_flat_goals, function, config.goal_numbers, config.gym.tolerance or config.gym.goal_scale
            )
        return cls(function, config.gym.step_limit)

    def __call__(self, **kwargs: object) -> gymnasium.Env:
        try:
            env = self.function(**kwargs)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"making the environment raised {type(error).__name__}: {error}") from error
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"the function must return one gymnasium.Env, not {type(env).__name__}")
        env = Seeded(env, json.loads(self.options))
        if self.step_limit:
            env.set_wrapper_attr("_max_episode_steps", self.step_limit)
        return env

    def __reduce__(self) -> tuple[Callable[..., "Maker"], tuple[object, ...]]:
        """The function may make an id that only this process has registered."""
        specs = {}
        for name, spec in gymnasium.registry.items():
            with suppress(Exception):  # one that cannot travel fails in the worker, if it is wanted there
                in_script = str(spec.entry_point).startswith("__main__:")
                specs[name] = cloudpickle.dumps(with_its_class(spec) if in_script else spec)
        return _arrived, (self.function, self.step_limit, self.options, specs)


def _arrived(function: MakeFunction, step_limit: int | None, options: str, specs: dict[str, bytes]) -> Maker:
    warnings.filterwarnings("ignore", ".*Overriding environment")
    for name in specs.keys() - gymnasium.registry.keys():
        with suppress(Exception):
            gymnasium.registry[name] = pickle.loads(specs[name])
    return Maker(function, step_limit, options)


class Seeded(gymnasium.Wrapper):
    """A reset's seed also seeds what some environments, such as OGBench's, draw from in place of `np_random`.

    Those are their action space and the global generators, which are left to the rest of the process as they were.
    """

    def __init__(self, env: gymnasium.Env, options: dict[str, Any]) -> None:
        super().__init__(env)
        self._options = {"options": options} if options else {}
        self._generator = np.random.MT19937(0)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._generator = np.random.MT19937(seed)
        self.unwrapped.action_space.seed(seed)
        theirs = random.getstate()
        random.seed(seed)
        try:
            return self._drawing(
                self.env.reset, seed=seed, **copy.deepcopy({"options": options} if options else self._options)
            )
        finally:
            random.setstate(theirs)

    def step(self, action: Any) -> Any:
        return self._drawing(self.env.step, action)

    def _drawing(self, function: Callable[..., Any], *arguments: object, **keywords: object) -> Any:
        theirs = get_bit_generator()
        set_bit_generator(self._generator)
        try:
            return function(*arguments, **keywords)
        finally:
            set_bit_generator(theirs)
