"""A small goal environment with a switch for each way that real ones differ or go wrong."""

import os
import random
from typing import ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete


class Field(gymnasium.Env):
    """A point in a 4 × 4 field, which moves 0.2 a step and must come within 0.3 of its goal."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self, flag="success", dense=False, ends=False, pit=None, effort=0, limit=30, fault=None, render_mode=None
    ):
        self.flag, self.dense, self.ends, self.pit, self.effort, self.limit = flag, dense, ends, pit, effort, limit
        self.fault, self.render_mode = fault, render_mode
        self.action_space, place = Box(np.float32([0, -30]), np.float32([5, 10])), Box(-9, 9, (2,), np.float64)
        self.observation_space = Dict(observation=place, achieved_goal=place, desired_goal=place)
        self.position = np.zeros(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position[:], self.goal = self.np_random.uniform(0, 4, (2, 2))
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        move = (action - [2.5, -10]) / [2.5, 20]
        self.position[:], self.steps = (self.position + 0.2 * move).clip(0, 4), self.steps + 1
        if self.fault and os.path.exists(self.fault):  # noqa: PTH110
            if self.fault.endswith("crash"):
                os._exit(9)
            self.position[0] = np.nan
        arrived, late = np.linalg.norm(self.position - self.goal) <= 0.3, self.steps >= self.limit
        fell = self.pit is not None and self.position[0] > self.pit and not arrived
        info = {"effort": self.effort * (move**2).sum()} | ({self.flag: arrived} if self.flag else {})
        reward = self.compute_reward(self.position, self.goal, info) - 5 * fell
        return self.observe(), reward, bool(fell or (arrived and self.ends)), late, info

    def compute_reward(self, achieved_goal, desired_goal, info):
        distance = np.linalg.norm(achieved_goal - desired_goal, axis=-1)
        return (-distance if self.dense else (distance <= 0.3) - 1.0) - (info["effort"] if self.effort else 0)

    def observe(self):
        """It hands out its own array, which it then changes, as careless environments do."""
        return {"observation": self.position, "achieved_goal": self.position, "desired_goal": self.goal}

    def render(self):
        image = np.zeros((41, 41, 3), np.uint8)
        image[tuple((10 * self.position).astype(int))] = 255
        return image


class Chatty(Field):
    def reset(self, **kwargs):
        print("reset!")
        return super().reset(**kwargs)


class Puck(Field):
    """The point must push a puck to the goal. It observes the puck's offset from itself."""

    def step(self, action):
        before = self.position.copy()
        _, _, *ending, _ = super().step(action)
        self.puck = self.puck + (self.position - before) * (np.linalg.norm(self.position - self.puck) < 0.3)
        reward = self.compute_reward(self.puck, self.goal, {})
        return self.observe(), reward, *ending, {"success": reward == 0}

    def observe(self):
        self.puck = self.puck if self.steps else self.np_random.uniform(0, 4, 2)
        return super().observe() | {"observation": self.puck - self.position, "achieved_goal": self.puck}


class Prairie(Field):
    """The field lies anywhere within 1,000 of the origin, and the point observes only its place within it."""

    def observe(self):
        self.corner = self.corner if self.steps else self.np_random.uniform(-1000, 1000, 2)
        return {
            "observation": self.position,
            "achieved_goal": self.corner + self.position,
            "desired_goal": self.corner + self.goal,
        }


class Bogged(Field):
    """The point sticks fast after its third step."""

    def step(self, action):
        return super().step(action if self.steps < 3 else np.float32([2.5, -10]))


class Windy(Field):
    """Each episode has a wind of its own along x, which is its context."""

    def __init__(self):
        super().__init__()
        self.observation_space["context"] = Box(0, 1, (1,), np.float64)

    def step(self, action):
        self.position[0] += 0.1 * self.wind
        return super().step(action)

    def observe(self):
        self.wind = self.wind if self.steps else self.np_random.random()
        return super().observe() | {"context": np.array([self.wind])}


gymnasium.register("Field-v0", Field)


class Remote(Field):
    """Every copy is a client of one simulator."""

    state: ClassVar = {}

    def reset(self, **kwargs):
        outcome = super().reset(**kwargs)
        self.state.update(position=self.position.copy(), goal=self.goal)
        return outcome

    def step(self, action):
        self.position[:], self.goal = self.state["position"], self.state["goal"]
        outcome = super().step(action)
        self.state["position"] = self.position.copy()
        return outcome


class Unseeded(gymnasium.Wrapper):
    def reset(self, *, seed=None, options=None):
        return self.env.reset()


class OneTask(Field):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=7)


class Solver(Field):
    """Its info's `success` is about something else."""

    def __init__(self, says=True, **kwargs):
        super().__init__(**{"flag": "is_success", "dense": True} | kwargs)
        self.says = says

    def step(self, action):
        *outcome, info = super().step(action)
        return *outcome, info | {"success": self.says}


class SelfResetting(Field):
    def __init__(self, key=None, **kwargs):
        super().__init__(**kwargs)
        self.key = key

    def step(self, action):
        observation, reward, terminated, truncated, info = super().step(action)
        if terminated or truncated:
            info |= {self.key: {name: part.copy() for name, part in observation.items()}}
            observation, _ = self.reset()
        return observation, reward, terminated, truncated, info


class Gridded(Field):
    """It moves only for a strong action, and observes a clock and noise."""

    def __init__(self):
        super().__init__()
        self.observation_space["observation"] = Box(-99, 99, (4,), np.float64)

    def step(self, action):
        strong = (abs((action - [2.5, -10]) / [2.5, 20]) > 0.8).any()
        return super().step(action if strong else np.float32([2.5, -10]))

    def observe(self):
        return super().observe() | {"observation": np.r_[self.position, self.steps / 30, self.np_random.normal()]}


class GloballyDrawn(Field):
    """It draws as OGBench does."""

    def reset(self, **kwargs):
        super().reset(**kwargs)
        self.goal = np.random.uniform(0, 3, 2) + random.random() + self.action_space.sample() / 1000  # noqa: NPY002
        return self.observe(), {}

    def step(self, action):
        self.position += np.random.normal(0, 0.01, 2)  # noqa: NPY002
        return super().step(action)


gymnasium.register("LimitedField-v0", Field, max_episode_steps=25, kwargs={"limit": 10**9})


class Vault(gymnasium.Env):
    """The goal lies to the right, behind a door of no thickness. The key lies to the left."""

    def __init__(self, limit=120, key=True):
        self.limit, self.has_key = limit, key
        place = Box(0, 6, (2,), np.float64)
        self.observation_space = Dict(
            observation=Box(0, 999, (4,), np.float64), achieved_goal=place, desired_goal=place
        )
        self.action_space = MultiDiscrete([3, 3], start=[-1, -1])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.goal = self.np_random.uniform([2.5, 0], [3.5, 2]), self.np_random.uniform([5, 0], [6, 2])
        self.key, self.clock = (options or {}).get("key", False), 0
        return self.observe(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        moved = (self.position + 0.2 * action).clip(0, [6, 2])
        self.position = moved if self.key or moved[0] < 4 else self.position
        self.key |= self.has_key and self.position[0] < 1
        self.clock += 1
        reward = self.compute_reward(self.position, self.goal, {})
        return self.observe(), reward, bool(reward == 0), self.clock >= self.limit, {"success": reward == 0}

    def compute_reward(self, achieved_goal, desired_goal, info):
        return (np.linalg.norm(achieved_goal - desired_goal, axis=-1) <= 0.4) - 1.0

    def observe(self):
        observation = np.array([*self.position, self.clock, self.key], float)
        return {"observation": observation, "achieved_goal": self.position.copy(), "desired_goal": self.goal.copy()}


class Buttons(gymnasium.ActionWrapper):
    def __init__(self):
        super().__init__(Vault())
        self.action_space = Discrete(9, start=10)

    def action(self, action):
        assert type(action) is int
        return np.array(divmod(action - 10, 3)) - 1


class Optioned(Field):
    def reset(self, *, seed=None, options=None):
        self.limit = (options or {}).get("limit", 30)
        return super().reset(seed=seed)


class Screen(Field):
    """A wall at x = 2 leaves a gap only above y = 3, and every goal lies on its other side."""

    def __init__(self, limit=80):
        super().__init__(limit=limit, ends=True)

    def reset(self, **kwargs):
        super().reset(**kwargs)
        ends = self.np_random.uniform([[0, 0], [2.5, 0]], [[1.5, 2], [4, 2]])
        self.position[:], self.goal = self.np_random.permutation(ends)
        return self.observe(), {}

    def step(self, action):
        x, y = self.position + 0.2 * (action - [2.5, -10]) / [2.5, 20]
        return super().step(np.float32([2.5, -10]) if abs(x - 2) < 0.25 and y < 3 else action)
