"""A goal environment of your own, trained and then driven. Run it with `python examples/rooms.py`."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

import subgoal

# x from, x to, y from, y to. Two walls make an S of three rooms.
WALLS = np.array([[3.0, 3.6, 0, 8], [6.4, 7.0, 2, 10]])


def blocked(position):
    x, y = position
    in_wall = (WALLS[:, 0] < x) & (x < WALLS[:, 1]) & (WALLS[:, 2] <= y) & (y <= WALLS[:, 3])
    return in_wall.any() or not (0 <= x <= 10 and 0 <= y <= 10)


class Rooms(gymnasium.Env):
    def __init__(self):
        self.action_space = Box(-1, 1, (2,))
        place = Box(0, 10, (2,), np.float64)
        self.observation_space = Dict(observation=place, achieved_goal=place, desired_goal=place)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        free = (place for place in self.np_random.uniform(0, 10, (100, 2)) if not blocked(place))
        self.position, self.goal = next(free), next(free)
        return self.observe(), {}

    def step(self, action):
        if not blocked(moved := self.position + 0.15 * np.clip(action, -1, 1)):
            self.position = moved
        reward = float(self.compute_reward(self.position, self.goal, {}))
        return self.observe(), reward, reward == 0, False, {"is_success": reward == 0}

    def compute_reward(self, achieved_goal, desired_goal, info):
        return (np.linalg.norm(achieved_goal - desired_goal, axis=-1) < 0.4) - 1.0

    def observe(self):
        return {
            "observation": self.position.copy(),
            "achieved_goal": self.position.copy(),
            "desired_goal": self.goal.copy(),
        }


gymnasium.register("Rooms-v0", Rooms, max_episode_steps=400)


def main(**settings):
    results = subgoal.train("Rooms-v0", **{"steps": 60_000} | settings)
    print(f"{results['success_rate']:.0%} of unseen tasks solved; the pictures are in {results['run']}/pictures")

    policy, env = subgoal.load(results["run"]), gymnasium.make("Rooms-v0")
    observation, _ = env.reset(seed=7)
    policy.reset()
    terminated = truncated = False
    while not (terminated or truncated):
        observation, _, terminated, truncated, info = env.step(policy.act(observation))
    print("Arrived." if info["is_success"] else "Ran out of time.")


if __name__ == "__main__":
    main()
