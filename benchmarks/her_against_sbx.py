"""Our `her` beside SBX's SAC with hindsight, at equal settings. Needs `pip install sbx-rl`.

It writes SBX's curve as a CSV file, which `subgoal report OUT --curves OUT/sbx.csv` draws beside ours.
"""

import time
from pathlib import Path

import gymnasium
import gymnasium_robotics
import numpy as np
import tyro
from sbx import SAC
from stable_baselines3 import HerReplayBuffer
from stable_baselines3.common.env_util import make_vec_env

import subgoal
from subgoal.presets import configure

TASK, STEPS, TESTS = "PointMaze_Medium-v3", 100_000, 100
gymnasium.register_envs(gymnasium_robotics)


def success(model: SAC, first_seed: int) -> float:
    """At any step, from the resets that our test uses."""
    envs = [gymnasium.make(TASK) for _ in range(TESTS)]
    going = {env: env.reset(seed=first_seed + number)[0] for number, env in enumerate(envs)}
    for _ in range(envs[0].spec.max_episode_steps):
        if going:
            batch = {key: np.array([seen[key] for seen in going.values()]) for key in envs[0].observation_space}
            padded = {key: np.resize(rows, (TESTS, rows.shape[1])) for key, rows in batch.items()}  # one compilation
            steps = {
                env: env.step(action)
                for env, action in zip(going, model.predict(padded, deterministic=True)[0], strict=False)
            }
            going = {env: step[0] for env, step in steps.items() if not step[4]["success"]}
    return 1 - len(going) / TESTS


def main(seed: int = 0, out: Path = Path("runs/her-against-sbx")) -> None:
    config = configure(TASK, method="her")
    agent, robots = config.agent, 16
    ours = subgoal.train(
        TASK, method="her", steps=STEPS, seed=seed, maze_seed=seed, evaluations=1, out=out / f"her-{seed}"
    )
    model = SAC(
        "MultiInputPolicy",
        make_vec_env(lambda: gymnasium.make(TASK), robots, seed=2**20 + robots * seed),
        learning_rate=agent.learning_rate,
        learning_starts=robots * 601,  # hindsight needs a finished episode
        batch_size=agent.batch,
        tau=agent.target_rate,
        gamma=agent.discount,
        train_freq=25,
        gradient_steps=round(25 * robots * agent.updates_per_step),
        policy_delay=agent.actor_every,
        replay_buffer_class=HerReplayBuffer,
        replay_buffer_kwargs={"n_sampled_goal": 4},
        buffer_size=2 * STEPS,
        policy_kwargs={"net_arch": [agent.width] * 2},
        seed=seed,
    )
    began = time.monotonic()
    model.learn(STEPS)
    seconds, theirs = time.monotonic() - began, success(model, 1000 * seed)
    (out / "sbx.csv").write_text(
        f"method,task,seed,env_steps,seconds,success_rate\nSBX,{TASK},{seed},{STEPS},{seconds:.0f},{theirs}\n"
    )
    print(f"her {ours['success_rate']:.0%} in {ours['train_seconds']:.0f} s; SBX {theirs:.0%} in {seconds:.0f} s")


if __name__ == "__main__":
    tyro.cli(main)
