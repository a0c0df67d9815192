"""Writes an export's files, and tests them against the live policy before they take their place."""

import contextlib
import json
import runpy
import tempfile
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from subgoal import checkpoint
from subgoal.arenas.gym import GymArena
from subgoal.arenas.maze import MazeArena
from subgoal.errors import InputError, RunError
from subgoal.exporting.bundle import bundle
from subgoal.exporting.graph import trace
from subgoal.exporting.runner import AGREEMENT, EXPORT_FORMAT, PARTS_OF_AN_OBSERVATION
from subgoal.outside.source import make_one
from subgoal.parts import Weights
from subgoal.policy import Policy
from subgoal.run import Run
from subgoal.space import AnyArray

EPISODES = 4
LONGEST_EPISODE = 1000


def write(run: Run, out: Path) -> dict[str, Any]:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists; choose another --out")
    arena, policy = run.arena, run.policy()
    if not isinstance(arena, MazeArena | GymArena) or arena.world.space.context.any():
        raise InputError(f"export does not take tasks that have a context, as {run.config.task} does")
    with contextlib.closing(make_one(arena.make)) as env:
        steps, manifest = record(env, policy), _manifest(arena, env)
    model = _model(arena, policy, steps)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=out.parent)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    with scratch:
        (draft := Path(scratch.name, "export")).mkdir()
        (draft / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
        (draft / "policy.onnx").write_bytes(model)
        (draft / "runner.py").write_text(bundle(), "utf-8")
        np.savez_compressed(draft / "planner.npz", allow_pickle=False, **_arrays(arena, run.weights()))
        np.savez_compressed(draft / "episodes.npz", allow_pickle=False, **steps)
        difference = runpy.run_path(str(draft / "runner.py"))["Runner"](draft).replay()
        if not difference <= AGREEMENT:
            raise RunError(f"the exported actions differ from the policy's by {difference:.2g}, so nothing was written")
        out.mkdir(exist_ok=True)
        files = sorted(path.replace(out / path.name).name for path in list(draft.iterdir()))
    return {"out": str(out), "files": files, "steps_compared": len(steps["action"]), "largest_difference": difference}


def record(env: gymnasium.Env, policy: Policy, episodes: int = EPISODES) -> dict[str, np.ndarray]:
    """Each step's observation and action, and whether it is the first of its episode."""
    rows = []
    for seed in range(episodes):
        observation, _ = env.reset(seed=seed)
        policy.reset()
        for step in range(LONGEST_EPISODE):
            action = policy.act(observation)
            rows.append([*(np.array(observation[name]) for name in PARTS_OF_AN_OBSERVATION), action, step == 0])
            observation, _, terminated, truncated, _ = env.step(action.copy())
            if terminated or truncated:
                break
    return dict(zip((*PARTS_OF_AN_OBSERVATION, "action", "first"), map(np.array, zip(*rows, strict=True)), strict=True))


def _model(arena: MazeArena | GymArena, policy: Policy, steps: dict[str, np.ndarray]) -> bytes:
    """A maze's observation holds its pose, and its policy adds no noise, so its model has fewer inputs."""
    interface, world = arena.interface, arena.world
    felt, achieved, _ = policy.read({name: steps[name][0] for name in PARTS_OF_AN_OBSERVATION})
    outside = isinstance(arena, GymArena)
    widths = {"observation": felt.shape[1], "waypoint": achieved.shape[1] if outside else world.space.size}
    widths |= {"achieved_goal": achieved.shape[1]} if outside else {}
    widths |= {"noise": world.actions} if arena.config.subtask.persist else {}

    def act(*inputs: AnyArray) -> AnyArray:
        given = dict(zip(widths, inputs, strict=True))
        seen = interface.encode(given["observation"], given.get("achieved_goal", given["waypoint"]), given["waypoint"])
        noise = given.get("noise", np.zeros(world.actions)).astype(np.float32)
        return policy.control(seen, interface.pose(given["waypoint"]), noise)

    return trace(act, widths, "action")


def _arrays(arena: MazeArena | GymArena, weights: Weights) -> dict[str, np.ndarray]:
    arrays = checkpoint.flatten(cost=weights.cost, planner=weights.planner)
    if arena.maze is None:
        return arrays
    return arrays | checkpoint.flatten(field=arena.maze.field) | {"map.cells": arena.maze.map.cells}


def _manifest(arena: MazeArena | GymArena, env: gymnasium.Env) -> dict[str, Any]:
    """It holds no path of the machine that trained."""
    config, maze = replace(arena.config, map=None, keepout=None, from_run=None), arena.maze
    space: Any = env.action_space
    manifest: dict[str, Any] = {
        "format": EXPORT_FORMAT,
        "subgoal": version("subgoal"),
        "task": config.task,
        "period": getattr(env.unwrapped, "dt", None),
        "action": {"low": space.low.ravel().tolist(), "high": space.high.ravel().tolist(), "shape": space.shape},
        "frame": None,
        "measures": None,
    }
    if maze is not None:
        config, own = replace(config, maze=maze.settings), maze.map
        frame = {"origin": own.origin, "resolution": own.resolution, "y_axis": "up" if own.metric else "down"}
        manifest |= {"frame": frame, "radius": maze.radius, "body": config.task}
    if isinstance(arena, GymArena):
        manifest |= {"measures": arena.measures.model_dump(), "body": "maze-point"}
    elif arena.drive:
        observation = ["x", "y", "heading", "speed", "turn_rate", f"{config.drive.sectors} ranges"]
        manifest |= {"period": config.drive.period, "limits": asdict(config.drive), "observation": observation}
        manifest["action"] |= {"names": ["speed", "turn_rate"], "units": ["m/s", "rad/s"]}
    else:
        manifest["observation"] = [*arena.maze.space.names, f"{config.maze.rays} ranges"]
    return manifest | {"config": asdict(config)}
