"""Imports what may be missing, and says how to install it."""

import importlib
from typing import Any

from subgoal.errors import InputError

EXTRAS = {"gymnasium_robotics": "robotics", "mujoco": "mujoco", "onnx": "export", "onnxruntime": "export"}
EXTRAS |= {"ompl": "ompl", "ray": "ray", "rliable": "report", "jinja2": "report", "Box2D": "box2d"}
EXTRAS |= {"minari": "data", "pyarrow": "data", "h5py": "data", "ogbench": "ogbench"}
"""Modules that an extra of ours installs."""


def require(name: str) -> Any:
    """A module, or with module:name something in it."""
    module, _, attribute = name.partition(":")
    try:
        found = importlib.import_module(module)
    except Exception as error:
        extra = EXTRAS.get(str(getattr(error, "name", "")))
        fix = f'; in the subgoal folder, run: pip install ".[{extra}]"' if extra else ""
        raise InputError(f"cannot import {module} ({type(error).__name__}: {error}){fix}") from error
    return getattr(found, attribute) if attribute else found
