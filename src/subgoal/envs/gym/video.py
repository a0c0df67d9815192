"""Records an episode. It runs in a worker, because a renderer without a display can take its process down."""

import contextlib
import os
import sys
from pathlib import Path

from PIL import Image

from subgoal.envs.gym.maker import Maker
from subgoal.envs.gym.worker import Channel, Worker
from subgoal.errors import InputError, SimulatorError
from subgoal.policy.policy import Policy

MOST_FRAMES = 120


def record(make: Maker, policy: Policy, seed: int, limit: int, path: Path) -> None:
    """Raises SimulatorError if the environment cannot render."""
    headless = sys.platform == "linux" and not os.environ.get("DISPLAY")
    drivers = {"MUJOCO_GL": "egl", "SDL_VIDEODRIVER": "offscreen"} if headless else {}
    with contextlib.closing(Worker(film, make, policy, seed, limit, path, variables=drivers)) as worker:
        worker.receive()


def film(channel: Channel, make: Maker, policy: Policy, seed: int, limit: int, path: Path) -> None:
    """One episode, until the policy has arrived or the episode ends."""
    try:
        env = make(render_mode="rgb_array")
    except InputError:  # it may take no such argument, and render all the same
        env = make()
    with env:
        if env.render_mode != "rgb_array":
            raise SimulatorError("the environment does not render; it must take render_mode='rgb_array'")
        observation = env.reset(seed=seed)[0]
        frames = []
        every = 1
        for step in range(limit):
            observation, _, terminated, truncated, _ = env.step(policy.act(observation))
            ended = terminated or truncated or policy.status == "arrived"
            if step % every == 0 or ended:
                frames.append(Image.fromarray(env.render()))  # type: ignore[arg-type]
            if ended:
                break
            if len(frames) == MOST_FRAMES:
                frames = frames[::2]
                every = 2 * every
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=[60] * (len(frames) - 1) + [1500], loop=0)
    channel.send(None)
