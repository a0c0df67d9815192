"""SAC as Stable-Baselines3 and SBX have it. Needs `pip install sbx-rl`, which brings both."""

import importlib
import json
import sys
import time
from typing import Any, Literal

import gymnasium
import gymnasium_robotics
import numpy as np
import tyro
from stable_baselines3 import HerReplayBuffer
from stable_baselines3.common.env_util import make_vec_env

from subgoal.runs.configure import configure

Library = Literal["sbx", "stable_baselines3"]
ROBOTS, TESTS, TESTED_AT_ONCE = 16, 100, 20
gymnasium.register_envs(gymnasium_robotics)


def with_hindsight(library: Library, task: str, seed: int, replay: int = 1_000_000, **changes: Any) -> Any:
    """With the settings of our `her`, but for the changes."""
    agent = configure(task, method="her", agent=changes).agent
    return importlib.import_module(library).SAC(
        "MultiInputPolicy",
        make_vec_env(lambda: gymnasium.make(task), ROBOTS, seed=2**20 + ROBOTS * seed),
        learning_rate=agent.learning_rate,
        learning_starts=ROBOTS * (gymnasium.spec(task).max_episode_steps + 1),  # hindsight needs a finished episode
        batch_size=agent.batch,
        tau=agent.target_rate,
        gamma=agent.discount,
        train_freq=25,
        gradient_steps=round(25 * ROBOTS * agent.updates_per_step),
        replay_buffer_class=HerReplayBuffer,
        replay_buffer_kwargs={"n_sampled_goal": 4},
        buffer_size=replay,
        policy_kwargs={"net_arch": [agent.width] * 2},
        seed=seed,
        **{"policy_delay": agent.actor_every} if library == "sbx" else {},
    )


def success(model: Any, task: str, seed: int) -> float:
    """At any step, from the resets that our test uses."""
    envs, missed = [gymnasium.make(task) for _ in range(TESTED_AT_ONCE)], 0
    for first in range(1000 * seed, 1000 * seed + TESTS, len(envs)):
        going = {env: env.reset(seed=first + number)[0] for number, env in enumerate(envs)}
        for _ in range(envs[0].spec.max_episode_steps):
            if going:
                batch = {key: np.array([seen[key] for seen in going.values()]) for key in envs[0].observation_space}
                padded = {key: np.resize(rows, (len(envs), rows.shape[1])) for key, rows in batch.items()}
                actions = model.predict(padded, deterministic=True)[0]  # of one shape, so it is compiled once
                steps = {env: env.step(action) for env, action in zip(going, actions, strict=False)}
                going = {env: step[0] for env, step in steps.items() if not step[4]["success"]}
        missed += len(going)
    return 1 - missed / TESTS


def race(
    library: Library,
    seconds: list[float],
    task: str = "PointMaze_Large-v3",
    seed: int = 0,
    began: float | None = None,
    agent: str = '{"discount": 0.995}',
) -> None:
    """Trains until 90%, with a test at each of `seconds` after the time `began`. Tests stop the clock.

    `agent` holds the changes to our `her`'s settings. The default did best of those in docs/speed.md.
    """
    began = began or time.time()
    model, curve = with_hindsight(library, task, seed, **json.loads(agent)), []
    for due in seconds:
        end = began + due
        model.learn(10**9, lambda *_, end=end: time.time() < end, reset_num_timesteps=False)
        paused = time.time()
        curve.append({"seconds": paused - began, "steps": model.num_timesteps, "success": success(model, task, seed)})
        print(curve[-1], file=sys.stderr)
        began += time.time() - paused
        if curve[-1]["success"] >= 0.9:
            break
    print(json.dumps({"curve": curve}))


if __name__ == "__main__":
    tyro.cli(race)
