"""Writes an export's files, and tests them against the live policy before they take their place."""

import copy
import json
import runpy
import shutil
import tempfile
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from subgoal.commands.export.graph import trace
from subgoal.commands.export.package import copy_package
from subgoal.commands.wording import without_values
from subgoal.config.parts import ThingSettings
from subgoal.config.tasks import ColumnSettings
from subgoal.core.networks import MLP
from subgoal.core.shapes import Actions, Numbers
from subgoal.core.space import namespace
from subgoal.core.trees import flatten
from subgoal.core.values import Results
from subgoal.envs.family import Environment, Exported
from subgoal.errors import InputError, RunError
from subgoal.navigation.steering import PilotWeights
from subgoal.planning.places.placing import SLOTS
from subgoal.planning.places.planner import PlacePlanner
from subgoal.policy.parts import Weights
from subgoal.policy.policy import Policy
from subgoal.policy.rearranging import ThingWeights
from subgoal.runs.run import Run
from subgoal.runtime.runner import AGREEMENT, EXPORT_FORMAT, FOLLOWING, NAVIGATING, PARTS_OF_AN_OBSERVATION, REARRANGING

EPISODES = 4
LONGEST_EPISODE = 1000


def write(run: Run, out: Path, with_arguments: bool) -> Results:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists; choose another --out")
    environment = run.environment
    policy = run.policy()
    exported = environment.exported()
    steps = record(exported.env, policy)
    manifest = _manifest(environment, exported, with_arguments)
    modules = []
    if isinstance(weights := run.weights(), PilotWeights):
        manifest["acting"] = NAVIGATING
        model = trace(weights.agent, {"view": len(weights.net.weights[0])}, "outputs")
        arrays = {"prices": weights.prices}
    elif isinstance(weights, ThingWeights):
        manifest["acting"] = REARRANGING
        model = trace(weights.skill.net.__call__, {"view": len(weights.skill.net.weights[0])}, "outputs")
        arrays = flatten(things=weights.things, skill=weights.skill._replace(net=MLP((), ())), planner=weights.planner)
    else:
        model = _model(policy, steps, exported.pose_apart)
        modules = [exported.surroundings.__module__]
        arrays = _arrays(environment, weights) | flatten(ground=policy.find_ground())
    arrays |= {"map.cells": environment.maze.map.cells} if environment.maze else {}
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=out.parent)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    with scratch:
        (draft := Path(scratch.name, "export")).mkdir()
        (draft / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
        (draft / "policy.onnx").write_bytes(model)
        copy_package(draft, "subgoal.runtime.runner", f"subgoal.runtime.{manifest['acting']}", *modules)
        np.savez_compressed(draft / "planner.npz", allow_pickle=False, **arrays)
        np.savez_compressed(draft / "episodes.npz", allow_pickle=False, **steps)
        difference = runpy.run_path(str(draft / "runner.py"))["Runner"](draft).replay()
        for compiled in list(draft.rglob("__pycache__")):  # they hold this machine's paths
            shutil.rmtree(compiled)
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
            observation, _, terminated, truncated, _ = env.step(copy.copy(action))
            if terminated or truncated:
                break
    return dict(zip((*PARTS_OF_AN_OBSERVATION, "action", "first"), map(np.array, zip(*rows, strict=True)), strict=True))


def _model(policy: Policy, steps: dict[str, np.ndarray], pose_apart: bool) -> bytes:
    """A maze's observation holds its pose, and its policy adds no noise, so its model has fewer inputs."""
    adapter, world = policy.adapter, policy.world
    observed, achieved, _ = policy.read({name: steps[name][0] for name in PARTS_OF_AN_OBSERVATION})
    widths = {"observation": observed.shape[1], "waypoint": achieved.shape[1] if pose_apart else world.space.size}
    widths |= {"achieved_goal": achieved.shape[1]} if pose_apart else {}
    widths |= {"slots": SLOTS} if isinstance(policy.planner, PlacePlanner) else {}
    widths |= {"noise": world.actions} if policy.subtask.persist else {}

    def act(*inputs: Numbers) -> Actions:
        given = dict(zip(widths, inputs, strict=True))
        seen = adapter.encode(given["observation"], given.get("achieved_goal", given["waypoint"]), given["waypoint"])
        noise = given.get("noise", np.zeros(world.actions)).astype(np.float32)
        waypoint = adapter.pose(given["waypoint"])
        if "slots" in given:
            waypoint = namespace(waypoint).concatenate([waypoint, given["slots"].astype(np.float32)], -1)
        return policy.control(seen, waypoint, noise)

    return trace(act, widths, "action")


def _arrays(environment: Environment, weights: Weights) -> dict[str, np.ndarray]:
    arrays = flatten(cost=weights.cost, planner=weights.planner, far=weights.far)
    return arrays | (flatten(field=environment.maze.field) if environment.maze else {})


def _manifest(environment: Environment, exported: Exported, with_arguments: bool) -> Results:
    """It is made to be handed on, so it holds no path or name of the run's."""
    config = replace(
        environment.config,
        map=None,
        keepout=None,
        from_run=None,
        data=None,
        columns=ColumnSettings(),
        things=ThingSettings(environment.config.things.plan),
        name=None,
        test_env=None,
        test_options="{}",
    )
    if not with_arguments:
        config = replace(config, env_kwargs=without_values(config.env_kwargs))
    manifest: Results = {
        "format": EXPORT_FORMAT,
        "subgoal": version("subgoal"),
        "task": config.task,
        "acting": FOLLOWING,
        "surroundings": f"{exported.surroundings.__module__.removeprefix('subgoal.')}:{exported.surroundings.__name__}",
        "period": getattr(exported.env.unwrapped, "dt", None),
        "frame": None,
        "measures": None,
    }
    if maze := environment.maze:
        config = replace(config, maze=maze.settings)
        manifest["radius"] = maze.radius
        manifest["frame"] = {
            "origin": maze.map.origin,
            "resolution": maze.map.resolution,
            "y_axis": "up" if maze.map.metric else "down",
            "margins": maze.map.margins,
        }
    space: Any = exported.env.action_space
    scores = np.ones(environment.world.actions)
    low, high = (-scores, scores) if environment.world.choices else (space.low, space.high)
    action = {"low": low.ravel().tolist(), "high": high.ravel().tolist(), "shape": space.shape}
    action |= exported.manifest.get("action", {})
    return manifest | exported.manifest | {"action": action, "config": asdict(config)}
