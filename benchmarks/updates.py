"""SAC updates a second at the paper's settings, drawing of batches included. Needs `pip install sbx-rl`.

The libraries take turns in one process, so that whatever else the machine does slows them alike.
"""

import json
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import jax
import numpy as np
import sbx
import stable_baselines3

from subgoal.envs.maze.environment import MazeEnvironment
from subgoal.experience.rollout import no_experience
from subgoal.learning.agents.sac import SAC
from subgoal.maps.build import Robot
from subgoal.runs.configure import configure

CONFIG = configure("maze-point", "paper")
AGENT, INPUTS, ACTIONS = CONFIG.agent, 4, 2
UPDATES, TURNS, SIDE = 100, 12, 1024


def ours() -> Callable[[], Any]:
    world, rng = MazeEnvironment(CONFIG, Robot("point")).world, np.random.default_rng(0)
    agent, empty = SAC(AGENT, CONFIG.subtask, world), no_experience(world)[0]
    states = [agent.init(rng)]

    def turn() -> None:
        rows = (rng.random((UPDATES, *column.shape[1:])).round(2 * (column.dtype == "f")) for column in empty)
        steps = type(empty)(*(new.astype(column.dtype) for new, column in zip(rows, empty, strict=True)))
        states.append(agent.improve(states.pop(), steps, 1.0, rng)[0])

    return turn


def rival(library: Any, calls: int) -> Callable[[], Any]:
    """As they come, both make a call for each update. Gathering a turn's updates into one call suits SBX better."""
    env = gymnasium.wrappers.FlattenObservation(
        gymnasium.wrappers.FilterObservation(gymnasium.make("subgoal/MazePoint-v0"), ["achieved_goal", "desired_goal"])
    )
    assert (env.observation_space.shape, env.action_space.shape) == ((INPUTS,), (ACTIONS,))
    model = library.SAC("MlpPolicy", env, learning_starts=10**9, policy_kwargs={"net_arch": [AGENT.width] * 2})
    model.learn(500)

    def turn() -> None:
        for _ in range(calls):
            model.train(gradient_steps=UPDATES // calls, batch_size=AGENT.batch)
        jax.block_until_ready(jax.live_arrays())

    return turn


def operations() -> int:
    """In the matrix products that one update needs. A pass back costs one for the inputs and one for the weights."""
    actor, critic = (
        2 * AGENT.batch * AGENT.width * (inputs + AGENT.width + outputs)
        for inputs, outputs in ((INPUTS, 2 * ACTIONS), (INPUTS + ACTIONS, 1))
    )
    return (1 + 3) * actor + 2 * (1 + 3 + 2) * critic


def main() -> None:
    square, product = jax.numpy.ones((SIDE, SIDE)), jax.jit(jax.numpy.matmul)
    turns = {"subgoal": ours(), "sbx": rival(sbx, UPDATES), "sbx, gathered": rival(sbx, 1)}
    turns["stable_baselines3"] = rival(stable_baselines3, 1)
    turns["products"] = lambda: jax.block_until_ready([product(square, square) for _ in range(UPDATES // 10)])
    seconds: dict[str, list[float]] = {name: [] for name in turns}
    for _ in range(1 + TURNS):
        for name, turn in turns.items():
            began = time.perf_counter()
            turn()
            seconds[name].append(time.perf_counter() - began)
    rates = {name: UPDATES / np.median(each[1:]) for name, each in seconds.items()}
    machine = rates.pop("products") / 10 * 2 * SIDE**3
    shares = {name: {"a_second": rate, "share": rate * operations() / machine} for name, rate in rates.items()}
    print(json.dumps(shares | {"gigaflops": machine / 1e9}))


if __name__ == "__main__":
    main()
