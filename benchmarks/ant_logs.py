"""Logs of OGBench's Ant, by its recipe for stitching, but from a walker that our own method trains.

They are not OGBench's data, so a figure on them cannot be set beside a published one.
"""

from pathlib import Path

import gymnasium
import numpy as np
import tyro
from make_logs import write
from ogbench.locomaze.ant import AntEnv

import subgoal

NOISE = 0.2
AHEAD = 4.0
"""How far off the walker is told that its goal is."""


class OpenFloor(gymnasium.Wrapper):
    """The Ant with no maze. It starts facing any way, and an episode ends if it turns over."""

    def reset(self, *, seed=None, options=None):
        self.env.reset(seed=seed)
        ant, (turn, way) = self.unwrapped, self.np_random.uniform(0, 2 * np.pi, 2)
        pose = np.r_[ant.data.qpos[:3], np.cos(turn / 2), 0, 0, np.sin(turn / 2), ant.data.qpos[7:]]
        ant.set_state(pose, ant.data.qvel)
        return ant.get_ob(), {"goal": 15 * np.array([np.cos(way), np.sin(way)])}

    def step(self, action):
        seen, reward, _, truncated, info = self.env.step(action)
        return seen, reward, bool(seen[4] ** 2 + seen[5] ** 2 > 0.5), truncated, info


def open_floor() -> gymnasium.Env:
    env = gymnasium.wrappers.TimeLimit(OpenFloor(AntEnv(render_mode=None)), 200)
    env = subgoal.GoalWrapper(env, lambda seen: seen[:2], lambda seen, info: info["goal"], 0.5)
    space = env.observation_space["observation"]
    env = gymnasium.wrappers.TransformObservation(
        env, lambda seen: seen | {"observation": seen["observation"][2:]}, None
    )
    env.observation_space = gymnasium.spaces.Dict(
        {
            **env.env.observation_space,
            "observation": gymnasium.spaces.Box(space.low[2:], space.high[2:], dtype=space.dtype),
        }
    )
    return env


def walker(run: Path) -> subgoal.Policy:
    if not run.exists():
        agent = {"view": "local", "updates_per_step": 0.25}
        alone = {"planner": {"directed": False}, "curriculum": {"imitation": 0.0}, "evaluations": 1}
        subgoal.train(
            open_floor, out=run, steps=400_000, gym={"action_share": 1.0, "test_tasks": 10}, agent=agent, **alone
        )
    return subgoal.load(run, planner="none")


def make(maze: str = "large", out: Path = Path("runs/logs"), episodes: int = 5000) -> Path:
    """A file that exists is kept."""
    if (path := out / f"antmaze-{maze}-stitch.npz").exists():
        return path
    policy = walker(out / "walker")

    def act(seen: np.ndarray, heading: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        goal = AHEAD * heading[None]
        told = policy.adapter.encode(seen[None, 2:], 0 * goal, goal)
        return policy.control(told, told.goal, np.zeros((1, 8), np.float32))[0] + rng.normal(0, NOISE, 8)

    return write(path, f"antmaze-{maze}-v0", act, True, episodes, 201)


if __name__ == "__main__":
    tyro.cli(make)
