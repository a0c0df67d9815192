"""Records an episode. It runs in a worker, because a renderer without a display can take its process down."""

import contextlib
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from subgoal.envs.gym.maker import Maker
from subgoal.envs.gym.worker import Channel, Worker
from subgoal.errors import InputError, SimulatorError
from subgoal.policy.policy import Policy

MOST_FRAMES = 120
Framing = Callable[[Any, Any], Image.Image]
"""Makes a frame of an observation, and of the environment's picture if it has one."""


def record(make: Maker, policy: Policy, seed: int, limit: int, path: Path, framing: Framing | None = None) -> None:
    """Raises SimulatorError if the environment cannot render, unless `framing` does without its pictures."""
    headless = sys.platform == "linux" and not os.environ.get("DISPLAY")
    drivers = {"MUJOCO_GL": "egl", "SDL_VIDEODRIVER": "offscreen"} if headless else {}

    def attempt(renders: bool) -> None:
        with contextlib.closing(
            Worker(film, make, policy, seed, limit, path, framing, renders, variables=drivers)
        ) as worker:
            worker.receive()

    try:
        attempt(renders=True)
    except SimulatorError:
        if framing is None:
            raise
        attempt(renders=False)


def film(
    channel: Channel,
    make: Maker,
    policy: Policy,
    seed: int,
    limit: int,
    path: Path,
    framing: Framing | None,
    renders: bool,
) -> None:
    """One episode, until the policy has arrived or the episode ends."""
    warnings.filterwarnings("ignore", ".*render_mode")
    try:
        env = make(render_mode="rgb_array") if renders else make()
    except InputError:  # it may take no such argument, and render all the same
        env = make()
    with env:
        observation = env.reset(seed=seed)[0]
        frames = []
        every = 1
        for step in range(limit):
            observation, _, terminated, truncated, _ = env.step(policy.act(observation))
            ended = terminated or truncated or policy.status == "arrived"
            if step % every == 0 or ended:
                picture: Any = _picture(env) if renders else None
                frames.append(framing(observation, picture) if framing else Image.fromarray(picture))
            if ended:
                break
            if len(frames) == MOST_FRAMES:
                frames = frames[::2]
                every = 2 * every
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=[60] * (len(frames) - 1) + [1500], loop=0)
    channel.send(None)


def _picture(env: Any) -> Any:
    """One that states no render modes is asked all the same, since OGBench's arms state none."""
    asked = env.render_mode == "rgb_array" or not env.metadata.get("render_modes")
    with contextlib.suppress(NotImplementedError):
        if asked and np.ndim(picture := env.render()) == 3:
            return picture
    raise SimulatorError("the environment does not render; it must take render_mode='rgb_array'")
