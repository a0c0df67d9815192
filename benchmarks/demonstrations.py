"""What demonstrations are worth on Keys.

The demonstrator is a policy of ours that learned online, with noise added to its actions.
"""

from pathlib import Path

import detours
import gymnasium
import numpy as np
import tyro
from jobs import percent

import subgoal

TASK = "detours:Keys-v0"
NOISE = 0.3
ONLINE = {"steps": 96_000, "evaluations": 30, "progress": False}


def demonstrations(policy: subgoal.Policy, count: int, seed: int) -> list[dict]:
    env, rng = gymnasium.make(TASK), np.random.default_rng(seed)
    episodes = []
    for start in rng.integers(10**6, 10**7, count).tolist():
        seen, actions, over = [env.reset(seed=start)[0]], [], False
        policy.reset()
        while not over:
            actions.append(np.float32((policy.act(seen[-1]) + rng.normal(0, NOISE, 2)).clip(-1, 1)))
            observation, _, terminated, truncated, _ = env.step(actions[-1])
            seen.append(observation)
            over = terminated or truncated
        episodes.append({"observations": seen, "actions": actions})
    return episodes


def steps_to_95(out: Path, seed: int, **settings: object) -> float:
    """At the first test, of 20 tasks, that reaches it."""
    rounds = []
    subgoal.train(TASK, out=out, seed=seed, maze_seed=seed, on_metrics=rounds.append, **ONLINE, **settings)
    return min((row["env_steps"] for row in rounds if row.get("success_rate", 0) >= 0.95), default=np.inf)


def main(seeds: tuple[int, ...] = (0, 1, 2), out: Path = Path("runs/demonstrations")) -> None:
    print("Steps to 95% with none:", [steps_to_95(out / f"none-{seed}", seed) for seed in seeds], flush=True)
    teacher = subgoal.load(out / f"none-{seeds[0]}")
    ten = [steps_to_95(out / f"ten-{seed}", seed, data=demonstrations(teacher, 10, seed)) for seed in seeds]
    print("With 10:", ten, flush=True)
    shares = []
    for seed in seeds:
        data = demonstrations(teacher, 50, seed)
        subgoal.train(TASK, data=data, seed=seed, out=out / f"fifty-{seed}", gym={"test_tasks": 1}, progress=False)
        policy = subgoal.load(out / f"fifty-{seed}")
        shares.append(detours.score(gymnasium.make(TASK), policy.reset, policy.act)[0])
    print("Success from 50 and no steps:", percent(shares))


if __name__ == "__main__":
    tyro.cli(main)
