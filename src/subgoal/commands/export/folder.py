"""An export's folder, as either kind of runner reads it."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnxruntime

from subgoal.errors import InputError

EXPORT_FORMAT = 2
AGREEMENT = 1e-4
"""How closely actions must match the recorded ones. For one whose range is wider than ±1, as a share of that."""
PARTS_OF_AN_OBSERVATION = "observation", "achieved_goal", "desired_goal"


def read_manifest(folder: Path, kind: str) -> Any:
    """With its objects as namespaces."""
    text = (folder / "manifest.json").read_text("utf-8")
    manifest = json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))
    if manifest.format != EXPORT_FORMAT or manifest.surroundings != kind:
        raise InputError(f"{folder} is of another version or kind of task; use the runner.py that came with it")
    return manifest


def open_model(folder: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "policy.onnx", options, ["CPUExecutionProvider"])


def replayed(runner: Any, scaled: bool = True) -> float:
    """The largest difference from the actions that the trained policy took in episodes.npz."""
    with np.load(runner.folder / "episodes.npz") as file:
        steps = dict(file)
    bounds = runner.manifest.action
    scale = np.maximum(abs(np.array([bounds.low, bounds.high])).max(0), 1) if scaled else 1
    worst = 0.0
    for number, recorded in enumerate(steps["action"]):
        if steps["first"][number]:
            runner.reset()
        action = runner.act({name: steps[name][number] for name in PARTS_OF_AN_OBSERVATION})
        worst = np.maximum(worst, (abs(action - recorded).ravel() / scale).max())
    runner.reset()
    return float(worst)


def test_install(runner: Any) -> None:
    difference = runner.replay()
    print(f"The recorded actions are matched to within {difference:.2g}; the bound is {AGREEMENT:g}.")
    sys.exit(not difference <= AGREEMENT)
