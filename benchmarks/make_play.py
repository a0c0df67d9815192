"""Makes OGBench's manipulation logs again, with the scripted oracles in its package, by its published recipe."""

from pathlib import Path
from typing import Literal

import gymnasium
import numpy as np
import ogbench.manipspace  # noqa: F401
import tyro
from ogbench.manipspace.oracles.markov.cube_markov import CubeMarkovOracle
from ogbench.manipspace.oracles.plan.button_plan import ButtonPlanOracle
from ogbench.manipspace.oracles.plan.cube_plan import CubePlanOracle
from ogbench.manipspace.oracles.plan.drawer_plan import DrawerPlanOracle
from ogbench.manipspace.oracles.plan.window_plan import WindowPlanOracle

ROWS = 1001
STACKING = {
    "cube-single": (0, 0),
    "cube-double": (0, 0.25),
    "cube-triple": (0.05, 0.35),
    "cube-quadruple": (0.1, 0.5),
    "cube-octuple": (0, 0.35),
}
"""Each episode draws from this range how often a cube is put on another."""
RANDOM_SHARE, MOST_NOISE, NOISE_OF_ACTIONS = 0.1, 0.1, np.array([1, 1, 1, 3, 10])
"""Of the `noisy` recipe for cubes."""


def out_of_view(info: dict) -> bool:
    """The recipe drops the scene's episodes in which the cube leaves the picture, unless it is in the drawer."""
    _, across, height = info["privileged/block_0_pos"]
    return across >= 0.29 or (across <= -0.3 and not 0.06 <= height <= 0.08)


def episode(env: gymnasium.Env, name: str, noisy: bool, rng: np.random.Generator) -> tuple[list, list] | None:
    oracles = {
        "cube": CubeMarkovOracle(env=env, min_norm=0.4) if noisy else CubePlanOracle(env=env),
        "button": ButtonPlanOracle(env=env, gripper_always_closed=name.startswith("puzzle")),
        "drawer": DrawerPlanOracle(env=env),
        "window": WindowPlanOracle(env=env),
    }

    def oracle_for(seen, info):
        oracle = oracles[info["privileged/target_task"]]
        oracle.reset(seen, info)
        return oracle

    seen, info = env.reset(seed=int(rng.integers(2**31)))
    oracle = oracle_for(seen, info)
    stacking = rng.uniform(*STACKING.get(name, (0.5, 0.5)))
    noise = noisy * rng.uniform(0, MOST_NOISE) * NOISE_OF_ACTIONS
    observations, actions = [], []
    for _ in range(ROWS):
        at_random = noisy and rng.random() < RANDOM_SHARE
        action = rng.uniform(-1, 1, 5) if at_random else oracle.select_action(seen, info) + rng.normal(0, noise)
        observations.append(seen)
        actions.append(action.clip(-1, 1))
        seen, *_, info = env.step(actions[-1])
        if oracle.done:
            oracle = oracle_for(*env.unwrapped.set_new_target(p_stack=stacking))
        if name == "scene" and out_of_view(info):
            return None
    return observations, actions


def make(
    name: str, episodes: int, /, kind: Literal["play", "noisy"] = "play", out: Path = Path("runs/logs"), seed: int = 0
) -> Path:
    """`name` is such as cube-triple, scene or puzzle-4x6. An episode has 1,000 steps. A file that exists is kept."""
    path = out / f"{name}-{kind}-{episodes}{f'-seed{seed}' if seed else ''}.npz"
    if path.exists():
        return path
    np.random.seed(seed)  # noqa: NPY002  # the oracles draw from the global generator
    rng = np.random.default_rng(seed)
    env = gymnasium.make(f"{name}-v0", terminate_at_goal=False, mode="data_collection", max_episode_steps=ROWS)
    kept = []
    while len(kept) < episodes:
        if played := episode(env, name, kind == "noisy", rng):
            kept.append([np.float32(column) for column in played])
    observations, actions = map(np.concatenate, zip(*kept, strict=True))
    out.mkdir(parents=True, exist_ok=True)
    np.savez(path, observations=observations, actions=actions, terminals=np.arange(len(actions)) % ROWS == ROWS - 1)
    return path


if __name__ == "__main__":
    tyro.cli(make)
