"""Environments that test what the standard ones hide. Train one with `subgoal train variations:NAME`."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

import subgoal


def point_maze():
    return gymnasium.make("gymnasium_robotics:PointMaze_Large-v3")


class Corners(gymnasium.Wrapper):
    """Every episode starts in the top left cell of PointMaze_Large-v3, with the goal in the bottom right."""

    def __init__(self):
        super().__init__(point_maze())

    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed, options={"reset_cell": np.array([1, 1]), "goal_cell": np.array([7, 10])})


class Rescaled(gymnasium.Wrapper):
    """PointMaze_Large-v3 with positions times 100 and shifted, and actions in [0, 5] × [−30, 10]."""

    SHIFT = np.array([5000.0, -12000.0])

    def __init__(self):
        super().__init__(point_maze())
        self.action_space = Box(np.float32([0, -30]), np.float32([5, 10]))

    def reset(self, *, seed=None, options=None):
        observation, info = self.env.reset(seed=seed)
        return self._rescaled(observation), info

    def step(self, action):
        low, high = self.action_space.low, self.action_space.high
        observation, *rest = self.env.step(2 * (action - low) / (high - low) - 1)
        return self._rescaled(observation), *rest

    def compute_reward(self, achieved_goal, desired_goal, info):
        return self.unwrapped.compute_reward(
            (achieved_goal - self.SHIFT) / 100, (desired_goal - self.SHIFT) / 100, info
        )

    def _rescaled(self, observation):
        return {key: np.r_[100 * values[:2] + self.SHIFT, values[2:]] for key, values in observation.items()}


class Turret(gymnasium.Env):
    """A cart on a rail with a turret. The goal is a place, an angle that wraps, and a number that does not count."""

    def __init__(self):
        self.action_space, state = Box(-1, 1, (2,)), Box(-np.inf, np.inf, (3,), np.float64)
        self.observation_space = Dict(observation=state, achieved_goal=state, desired_goal=state)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.goal = self.np_random.uniform([0, -np.pi, -50], [10, np.pi, 50], (2, 3))
        self.steps = 0
        return self._observe(), {}

    def step(self, action):
        place, angle, noise = self.state + np.r_[np.clip(action, -1, 1) * [0.15, 0.05], self.np_random.normal()]
        self.state, self.steps = np.array([np.clip(place, 0, 10), _wrapped(angle), noise]), self.steps + 1
        reward = float(self.compute_reward(self.state, self.goal, {}))
        # 80 steps turn it by 4 radians, so a policy that never crosses ±π misses many goals.
        return self._observe(), reward, False, self.steps >= 80, {"is_success": reward == 0}

    def compute_reward(self, achieved_goal, desired_goal, info):
        error = achieved_goal - desired_goal
        return ((abs(error[..., 0]) < 0.3) & (abs(_wrapped(error[..., 1])) < 0.1)) - 1.0

    def _observe(self):
        return {"observation": self.state.copy(), "achieved_goal": self.state.copy(), "desired_goal": self.goal.copy()}


def _wrapped(angle):
    return (angle + np.pi) % (2 * np.pi) - np.pi


def ogbench_giant():
    """A reset draws one of its five tasks."""
    env = gymnasium.make("ogbench:pointmaze-giant-v0")
    return subgoal.GoalWrapper(env, lambda state: state[:2], lambda state, info: info["goal"][:2], tolerance=1.0)


class DoorKeyState(gymnasium.ObservationWrapper):
    """MiniGrid's DoorKey with one layout. It observes position, direction, the key in hand and the open door."""

    def __init__(self, env, layout):
        super().__init__(env)
        self.layout = layout
        self.observation_space = gymnasium.spaces.Box(0, 8, (5,), np.float64)

    def reset(self, *, seed=None, options=None):
        """The seed picks the start, on the key's side of the wall."""
        self.env.reset(seed=self.layout)
        world = self.unwrapped
        world.np_random = np.random.default_rng(seed)
        self.door = next(thing for thing in world.grid.grid if thing and thing.type == "door")
        world.place_agent(size=(world.grid.grid.index(self.door) % world.width, world.height))
        return self.observation(None), {}

    def observation(self, observation):
        world = self.unwrapped
        return np.array([*world.agent_pos, world.agent_dir, world.carrying is not None, self.door.is_open], float)


def door_key(layout=0):
    env = DoorKeyState(gymnasium.make("minigrid:MiniGrid-DoorKey-8x8-v0"), layout)
    return subgoal.GoalWrapper(env, lambda state: state[:2], lambda state, info: (6, 6), tolerance=0.5)
